"""The names that dropout.py imports."""

from tensorcompat.paddle._base.dtypes import float32

from ._arguments import applied, in_floats, scalar

__all__ = ["applied", "float32", "in_floats", "scalar"]
