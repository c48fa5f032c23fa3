"""The back ends: "gloo" for the CPU, and "nccl" for the accelerator's own collectives."""

import os
from typing import Any, ClassVar

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import channels

__builtins__ = PORTED


@covers("torch.distributed.Backend")
class Backend(str):
    UNDEFINED, GLOO, NCCL, UCC, MPI, XCCL = "undefined", "gloo", "nccl", "ucc", "mpi", "xccl"
    default_device_backend_map: ClassVar = {"cpu": GLOO, "cuda": NCCL, "xpu": XCCL, "mps": GLOO}

    def __new__(cls, name: str) -> Any:
        if not isinstance(name, str):
            raise ValueError(f"a backend is named by a string such as 'gloo', not {name!r}")
        return name.lower()


@covers("torch.distributed.is_available")
def is_available() -> bool:
    return True


@covers("torch.distributed.is_gloo_available")
def is_gloo_available() -> bool:
    return channels.has_gloo()


@covers("torch.distributed.is_nccl_available")
def is_nccl_available() -> bool:
    return channels.accelerator_backend() is not None and torch.cuda.is_available()


@covers("torch.distributed.is_backend_available")
def is_backend_available(backend: str) -> bool:
    checks = {"gloo": is_gloo_available, "nccl": is_nccl_available}
    return all(name in checks and checks[name]() for name in backends_in(Backend(backend)))


@covers("torch.distributed.get_default_backend_for_device")
def get_default_backend_for_device(device: Any) -> str:
    kind = torch.device(device).type
    if kind not in Backend.default_device_backend_map:
        raise ValueError(f"no backend is the default for the device {kind!r}")
    return Backend.default_device_backend_map[kind]


@covers("torch.distributed.is_torchelastic_launched")
def is_torchelastic_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def backends_in(backend: str) -> list[str]:
    """Those of a name such as "gloo" or "cpu:gloo,cuda:nccl"."""
    if backend == Backend.UNDEFINED:
        return ["gloo", "nccl"] if is_nccl_available() else ["gloo"]
    return [part.rpartition(":")[2] for part in backend.split(",")]


def checked_backend(backend: str) -> str:
    backend = Backend(backend)
    for name in backends_in(backend):
        if name in (Backend.MPI, Backend.UCC, Backend.XCCL):
            raise unsupported("init_process_group", f"backend={name!r}", "use 'gloo' or 'nccl'")
        if name not in (Backend.GLOO, Backend.NCCL):
            raise ValueError(f"there is no backend {name!r}: use 'gloo' or 'nccl'")
        if name == Backend.NCCL and not is_nccl_available():
            raise RuntimeError("'nccl' needs an accelerator, and Paddle has none here: use 'gloo'")
    if not is_gloo_available():
        raise RuntimeError("this build of Paddle has no gloo, which every process group needs")
    return backend
