"""The names that dropout.py imports."""

from ._arguments import applied, check_floating, scalar

__all__ = ["applied", "check_floating", "scalar"]
