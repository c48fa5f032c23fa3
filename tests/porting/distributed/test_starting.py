"""Starting a process group, and the errors when that or a collective cannot work."""

import re
from pathlib import Path

import pytest
from oracle.snippets import agree, port, run_ported
from support.ranks import RUN, succeeded

TROUBLES = Path(__file__).with_name("scripts") / "troubles.py"
ALONE = "torch.distributed.init_process_group('gloo', 'tcp://127.0.0.1:0', rank=0, world_size=1)"


def test_troubles_between_ranks_get_clear_errors():
    cases = re.findall(r"^def (?!start)(\w+)\(rank, port\)", TROUBLES.read_text(), re.M)
    assert succeeded(*RUN, TROUBLES, *cases).stdout.split() == cases


@pytest.mark.parametrize("missing", ["RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"])
def test_a_missing_variable_is_named(missing, monkeypatch):
    for name, value in {
        "RANK": "0",
        "WORLD_SIZE": "1",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": "0",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv(missing)
    with pytest.raises(ValueError, match=f"variable {missing} is not set"):
        port.distributed.init_process_group("gloo")
    assert not port.distributed.is_initialized()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"backend": "nccl"}, "needs an accelerator"),
        ({"backend": "mpi"}, "use 'gloo' or 'nccl'"),
        ({"backend": "glue"}, "no backend 'glue'"),
        ({"init_method": "127.0.0.1:0"}, "must be env://, tcp:// or file://"),
        ({"init_method": "tcp://127.0.0.1"}, "tcp://HOST:PORT"),
        ({"world_size": 2}, "port must be from 1"),
        ({"rank": 1}, "not 1 of 1"),
        ({"rank": -1}, "needs the argument rank"),
        ({"timeout": 60}, "timedelta"),
        ({"store": object()}, "give an init_method"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        port.distributed.init_process_group(
            **{"init_method": "tcp://127.0.0.1:0", "rank": 0, "world_size": 1, **arguments}
        )
    assert not port.distributed.is_initialized()


def test_a_file_with_other_contents_is_left_alone(tmp_path):
    (file := tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="holds something else"):
        port.distributed.init_process_group("gloo", file.as_uri(), rank=0, world_size=2)
    assert file.read_text() == "mine"


def test_a_group_of_one(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    agree(f"""
        import uuid
        dist = torch.distributed
        dist.init_process_group(init_method=f"{tmp_path.as_uri()}/{{uuid.uuid4()}}?rank=0&world_size=1")
        try:
            torch.manual_seed(0)
            model = nn.parallel.DistributedDataParallel(nn.Linear(6, 2))
            model(x).sum().backward()
            dist.all_reduce(x), dist.all_gather([y], x), dist.scatter(v, [x[0]]), dist.barrier()
            dist.all_to_all_single(p, x), dist.all_gather_object(objects := [None], "a")
            backend = dist.get_backend()
        finally:
            dist.destroy_process_group()
        model.module.weight.grad, objects, backend
    """)


@pytest.mark.parametrize(
    "call",
    [
        "torch.distributed.all_reduce(x.to_sparse())",
        "torch.distributed.all_reduce(x.to('meta'))",
        "torch.distributed.barrier(async_op=True).get_future()",
        "wrap(nn.Linear(2, 2)).join()",
        "wrap(nn.Linear(2, 2)).register_comm_hook(None, print)",
        "wrap(nn.Linear(2, 2), device_mesh=1)",
    ],
)
def test_what_is_not_written_says_so(call):
    try:
        with pytest.raises(NotImplementedError, match="not supported on Paddle"):
            run_ported(f"{ALONE}; wrap = nn.parallel.DistributedDataParallel; {call}")
    finally:
        port.distributed.destroy_process_group()
