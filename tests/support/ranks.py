"""Running one script on two processes, under torchrun and under `tensorcompat run`, on loopback."""

import os
import socket
import subprocess
import sys

import numpy as np

RUN = [sys.executable, "-m", "tensorcompat", "run"]
SECONDS = 600  # after which a launch has hung
# Real torch sometimes aborts while Python shuts down, so its ranks leave when the script is done.
_THEN_LEAVE = """
import os, runpy, sys
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
os._exit(0)
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def finished(*command, **variables):
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **variables}
    return subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, timeout=SECONDS
    )


def succeeded(*command, **variables):
    result = finished(*command, **variables)
    assert result.returncode == 0, result.stderr
    return result


def assert_same_as_under_torchrun(script, folder):
    """Each rank of the script writes RANK.npz in the folder that is its argument. Returns ours."""
    theirs, ours = folder / "torch", folder / "port"
    theirs.mkdir(), ours.mkdir()
    address = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    torchrun = [sys.executable, "-m", "torch.distributed.run", *address]
    each_rank = ["--no-python", sys.executable, "-c", _THEN_LEAVE, script, theirs]
    succeeded(*torchrun, "--nproc-per-node", 2, *each_rank, GLOO_SOCKET_IFNAME="lo")
    succeeded(*RUN, "--nproc-per-node", 2, script, ours)
    found = [dict(np.load(ours / f"{rank}.npz")) for rank in range(2)]
    for rank, got in enumerate(found):
        want = dict(np.load(theirs / f"{rank}.npz"))
        assert got.keys() == want.keys()
        for name in want:
            np.testing.assert_allclose(got[name], want[name], rtol=1e-4, atol=1e-5, err_msg=name)
    return found
