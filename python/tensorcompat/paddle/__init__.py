"""Run PyTorch code on Paddle, unchanged."""

import typing as _typing

from ._base import paths as _paths
from ._hook.install import install, uninstall

if _typing.TYPE_CHECKING:
    from ._torch.exporting.export import export

__all__ = ["export", "install", "uninstall"]

_paths.add_modules()


def __getattr__(name: str) -> object:
    if name != "export":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._torch.exporting.export import export  # which loads most kernels

    return export
