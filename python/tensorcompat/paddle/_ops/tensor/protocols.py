"""NumPy's functions on a tensor, and Python functions over elements."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import host

from ._reading import read

__builtins__ = PORTED


class _Absent:
    """Paddle turns NumPy's functions away with `__array_ufunc__ = None`, and PyTorch does not."""

    def __get__(self, instance: object, owner: object = None) -> NoReturn:
        raise AttributeError("__array_ufunc__")


define("Tensor.__array_ufunc__", _Absent())
define("Tensor.__array_priority__", 1000)


def _mapped(api: str, function: Callable[..., Any], *tensors: Tensor) -> Tensor:
    target = tensors[0]
    if any(tensor.requires_grad for tensor in tensors):
        raise RuntimeError(f"{api} cannot be used on a tensor that requires grad: use detach()")
    spread = (np.broadcast_to(host.values(x), target.shape) for x in tensors)
    values = list(map(function, *(array.ravel().tolist() for array in spread)))
    return target.copy_(read(values, target.dtype).view(target.shape)) if values else target


@covers("Tensor.apply_")
def apply_(self: Tensor, callable: Callable[..., Any]) -> Tensor:
    return _mapped("Tensor.apply_", callable, self)


@covers("Tensor.map_")
def map_(self: Tensor, other: Tensor, callable: Callable[..., Any]) -> Tensor:
    if other.dtype is not self.dtype:
        raise TypeError("Tensor.map_ needs two tensors of one dtype")
    return _mapped("Tensor.map_", callable, self, other)
