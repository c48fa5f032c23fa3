"""What can go wrong without a launcher. Each case has forked ranks, and asserts for itself."""

import atexit
import os
import socket
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
import torch
import torch.distributed as dist

SHORT, LONG = timedelta(seconds=0.3), timedelta(minutes=5)


def start(rank, port, timeout=LONG, size=2):
    dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", timeout, size, rank)


def a_peer_never_comes(rank, port):
    if rank == 0:
        with pytest.raises(dist.DistStoreError, match=r"for ranks \[1, 2\], which never came"):
            start(0, port, SHORT, 3)
        assert not dist.is_initialized()


def rank_0_never_comes(rank, port):
    if rank == 1:
        with pytest.raises(dist.DistNetworkError, match=f"{port} for rank 0, which never came"):
            start(1, port, SHORT)


def the_port_is_busy(rank, port):
    with socket.create_server(("127.0.0.1", 0)) as other:
        message = ["cannot listen on port", "another program has that port"][rank]
        with pytest.raises(dist.DistError, match=message):
            start(rank, other.getsockname()[1], SHORT)


def a_peer_ends(rank, port):
    start(rank, port)
    if rank == 0:
        with pytest.raises(dist.DistBackendError, match="has ended"):
            dist.all_reduce(torch.ones(1), async_op=True).wait()


def the_timeout_is_the_groups(rank, port):
    start(rank, port)
    pair = dist.new_group()
    if rank == 0:
        with pytest.raises(dist.DistBackendError, match=r"within 0\.3 seconds"):
            dist.barrier(pair, timeout=SHORT)
    dist.barrier()


def sizes_differ(rank, port):
    start(rank, port)
    with pytest.raises(RuntimeError, match=r"different models.* of weight"):
        torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2 + rank))
    with pytest.raises(RuntimeError, match="sends 1 elements to rank 1, which expects 2"):
        dist.all_to_all_single(torch.ones(2 + 2 * rank), torch.ones(2))
    if rank == 0:
        dist.send(torch.ones(3), 1)
    else:
        with pytest.raises(RuntimeError, match="received 12 bytes for a tensor that takes 8"):
            dist.recv(torch.ones(2))
    dist.barrier()


def what_torchs_gloo_lacks(rank, port):
    start(rank, port)
    x = torch.tensor([[1, 2], [3, 4]], dtype=torch.int16).t()
    dist.all_reduce(x)
    assert (x.dtype, x.tolist()) == (torch.int16, [[2, 6], [4, 8]])


def a_group_starts_again(rank, port):
    for _ in range(2):
        start(rank, port)
        dist.all_reduce(x := torch.ones(1))
        assert x.item() == 2
        dist.destroy_process_group()


def rank_0_ends_before_two_others_talk(rank, port):
    start(rank, port, size=3)
    if rank:
        time.sleep(0.3)
        x = torch.full([1], rank)
        (dist.send if rank == 1 else dist.recv)(x, 3 - rank)
        assert x.item() == 1


def only_loopback_is_listened_on(rank, port):
    start(rank, port)
    dist.barrier()
    listeners = 0
    for entry in list(Path("/proc/self/fd").iterdir()):
        if entry.is_socket():
            with socket.socket(fileno=os.dup(int(entry.name))) as own:
                if own.family == socket.AF_UNIX:
                    continue
                interface = own.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
                assert interface == b"lo\0" or own.getsockname()[0] in ("127.0.0.1", "::1"), own
                listeners += own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
    assert listeners or rank
    dist.barrier()


def run(rank, case, port):
    case(rank, port)
    atexit._run_exitfuncs()  # which a forked process would leave out


if __name__ == "__main__":
    torch.ones(1)
    for case in map(globals().get, sys.argv[1:]):
        with socket.socket() as held:  # bound, so that no other program gets the port
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            held.bind(("127.0.0.1", 0))
            size = 3 if case is rank_0_ends_before_two_others_talk else 2
            torch.multiprocessing.spawn(
                run, (case, held.getsockname()[1]), size, start_method="fork"
            )
        print(case.__name__)
