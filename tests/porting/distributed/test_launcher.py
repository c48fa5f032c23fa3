"""`tensorcompat run --nproc-per-node`."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support.ranks import (
    RUN,
    SECONDS,
    assert_same_as_under_torchrun,
    finished,
    free_port,
    succeeded,
)
from tensorcompat._cli import main

SCRIPTS = Path(__file__).with_name("scripts")


def test_a_script_gives_the_weights_that_it_gives_under_torchrun(tmp_path):
    first, second = assert_same_as_under_torchrun(SCRIPTS / "train.py", tmp_path)
    np.testing.assert_array_equal(first["module.0.weight"], second["module.0.weight"])


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_none_is_left(folder, ranks):
    processes = [word for file in folder.glob("*.pids") for word in file.read_text().split()]
    assert len(processes) == 2 * ranks
    eventually(lambda: not any(map(is_running, processes)))


@pytest.mark.parametrize(
    ("way", "shown"),
    [
        (
            "raises",
            ["rank 1 failed:\nTraceback", "fails.py", "ZeroDivisionError: the fault of rank 1"],
        ),
        ("is killed", ["rank 1 was ended by signal 9"]),
    ],
)
def test_when_one_rank_fails_all_stop_and_the_launcher_says_why(way, shown, tmp_path):
    result = finished(*RUN, "--nproc-per-node", 3, SCRIPTS / "fails.py", way, tmp_path)
    summary = result.stderr.partition("tensorcompat run: ")[2]
    assert result.returncode == 1
    assert summary.startswith(shown[0]) and all(text in summary for text in shown), result.stderr
    assert_none_is_left(tmp_path, 3)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_ranks_end_with_the_launcher(number, tmp_path):
    command = [*RUN, "--nproc_per_node=2", SCRIPTS / "fails.py", "never", tmp_path]
    with subprocess.Popen(command) as launcher:
        try:
            eventually(lambda: len(list(tmp_path.glob("*.pids"))) == 2)
        finally:
            launcher.send_signal(number)
        assert launcher.wait(SECONDS) == (-number if number == signal.SIGKILL else 128 + number)
    assert_none_is_left(tmp_path, 2)


def test_the_flags_for_several_machines_number_the_ranks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shows.py").write_text(
        "import json, os, sys; json.dump([sys.argv[1:], dict(os.environ)], open(os.environ['RANK'], 'w'))"
    )
    port = free_port()
    flags = f"--nnodes 3 --node_rank 1 --nproc-per-node 2 --rdzv-endpoint localhost:{port} --rdzv-id job"
    succeeded(*RUN, *flags.split(), "-m", "shows", "--nnodes", "--", "x")
    for local, rank in enumerate("23"):
        arguments, variables = json.loads(Path(rank).read_text())
        want = {
            "LOCAL_RANK": str(local),
            "WORLD_SIZE": "6",
            "GROUP_RANK": "1",
            "TORCHELASTIC_RUN_ID": "job",
        }
        want |= {"MASTER_ADDR": "localhost", "MASTER_PORT": str(port)}
        assert arguments == ["--nnodes", "--", "x"]
        assert {name: variables[name] for name in want} == want


def test_a_job_is_started_again_as_often_as_is_allowed(tmp_path):
    script = tmp_path / "flaky.py"
    script.write_text(
        "import os; raise SystemExit(3 * (os.environ['TORCHELASTIC_RESTART_COUNT'] == '0'))"
    )
    assert "rank 0 exited with status 3" in succeeded(*RUN, "--max-restarts", 1, script).stderr
    assert finished(*RUN, "--standalone", script).returncode == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--nproc-per-node 0", "an integer from 1 up"),
        ("--nnodes 1:4", "is fixed"),
        ("--nnodes 2 --node-rank 2", "below --nnodes"),
        ("--nnodes 2 --standalone", "for one machine"),
        ("--nnodes 2 --rdzv-backend c10d", "--node-rank"),
        ("--rdzv-backend etcd", "static or c10d"),
        ("--rdzv-endpoint localhost:x", "HOST:PORT"),
        ("--master-port 70000", "from 1 to 65535"),
    ],
)
def test_bad_flags_start_nothing(flags, message, capsys, tmp_path):
    (script := tmp_path / "empty.py").touch()
    try:
        status = main(["run", *flags.split(), str(script)])
    except SystemExit as stop:
        status = stop.code
    assert status == 2
    assert message in capsys.readouterr().err
