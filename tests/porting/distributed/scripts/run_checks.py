"""Runs checks.py on forked ranks, which spares them the import. Each writes a file of results."""

import contextlib
import pickle
import sys
import warnings
from pathlib import Path

import torch


def plain(value):
    if isinstance(value, torch.Tensor):
        values = value.detach().to(torch.complex128 if value.is_complex() else torch.float64)
        return {"dtype": str(value.dtype), "values": values.numpy().copy()}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, type | Exception):
        return getattr(value, "__name__", type(value).__name__)
    return value


def main(rank, folder, side):
    file = Path(__file__).with_name("checks.py")
    scope, recording, names = {"__name__": "checks"}, contextlib.nullcontext(), set()
    if side == "port":
        sys.path.insert(0, str(file.parents[3]))
        from oracle import ledger

        scope["__builtins__"], recording, names = ledger.PORTED, ledger.recording(), ledger.NAMES
    sys.modules["checks"] = module = type(sys)("checks")
    vars(module).update(scope)
    with recording:
        exec(compile(file.read_text(), file, "exec"), vars(module))
        found = module.run(rank, (folder / "meeting").as_uri())
    (folder / str(rank)).write_bytes(pickle.dumps((plain(found), names)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.ones(1)
    if sys.argv[2] == "torch":
        import torch._dynamo  # which each rank would import for itself
    arguments = Path(sys.argv[1]), sys.argv[2]
    torch.multiprocessing.start_processes(main, arguments, 3, start_method="fork")
