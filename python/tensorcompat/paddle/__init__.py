"""Run PyTorch code on Paddle, unchanged."""

from ._hook.install import install, uninstall

__all__ = ["install", "uninstall"]
