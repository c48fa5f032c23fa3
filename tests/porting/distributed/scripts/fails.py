"""Rank 1 fails in the way that is named, while rank 0 waits for it and rank 2 is busy."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

way, folder, rank = sys.argv[1], Path(sys.argv[2]), int(os.environ["RANK"])
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
(folder / f"{rank}.new").write_text(f"{os.getpid()} {child.pid}")
(folder / f"{rank}.new").rename(folder / f"{rank}.pids")
while len(list(folder.glob("*.pids"))) < int(os.environ["WORLD_SIZE"]):
    time.sleep(0.05)
if rank == 2 or way == "never":
    time.sleep(600)

import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402

dist.init_process_group("gloo", world_size=2)
dist.barrier()
if rank == 0:
    dist.all_reduce(torch.ones(1))
elif way == "raises":
    dist.irecv(torch.ones(1), 0)
    raise ZeroDivisionError("the fault of rank 1")
else:
    os.kill(os.getpid(), signal.SIGKILL)
