"""Run PyTorch code on Paddle, unchanged."""

from ._install import install, uninstall

__all__ = ["install", "uninstall"]
