"""Run PyTorch code on Paddle, unchanged."""

from ._base import paths as _paths
from ._hook.install import install, uninstall

__all__ = ["install", "uninstall"]

_paths.add_modules()
