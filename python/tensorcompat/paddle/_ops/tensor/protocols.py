"""Copying and pickling a tensor, NumPy's functions on one, and Python functions over elements."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import paddle
from paddle import Tensor

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.grads import detach

from ..rules.writing import overwrite
from ._reading import read, values_of


class _Absent:
    """Paddle turns NumPy's functions away with `__array_ufunc__ = None`, and PyTorch does not."""

    def __get__(self, instance: object, owner: object = None) -> NoReturn:
        raise AttributeError("__array_ufunc__")


define("Tensor.__array_ufunc__", _Absent())
define("Tensor.__array_priority__", 1000)


@covers("Tensor.__deepcopy__")
def _deepcopy(self: Tensor, memo: dict[int, Any]) -> Tensor:
    if not self.is_leaf and not self.stop_gradient:
        raise RuntimeError("only leaf tensors can be deep-copied: use detach() or clone()")
    return memo[id(self)] if id(self) in memo else self.__deepcopy__(memo)


@covers("Tensor.__reduce_ex__")
def _reduce_ex(self: Tensor, proto: int) -> Any:
    if isinstance(self, paddle.base.framework.EagerParamBase):
        return torch.nn.Parameter, (detach(self), not self.stop_gradient)
    return self.__reduce_ex__(proto)


def _mapped(api: str, function: Callable[..., Any], *tensors: Tensor) -> Tensor:
    target = tensors[0]
    if not all(tensor.stop_gradient for tensor in tensors):
        raise RuntimeError(f"{api} cannot be used on a tensor that requires grad: use detach()")
    spread = (np.broadcast_to(values_of(x), target.shape) for x in tensors)
    values = list(map(function, *(array.ravel().tolist() for array in spread)))
    return overwrite(target, read(values, target.dtype).reshape(target.shape)) if values else target


@covers("Tensor.apply_")
def apply_(self: Tensor, callable: Callable[..., Any]) -> Tensor:
    return _mapped("Tensor.apply_", callable, self)


@covers("Tensor.map_")
def map_(self: Tensor, other: Tensor, callable: Callable[..., Any]) -> Tensor:
    if other.dtype is not self.dtype:
        raise TypeError("Tensor.map_ needs two tensors of one dtype")
    return _mapped("Tensor.map_", callable, self, other)
