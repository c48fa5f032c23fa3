"""The class `torch.Tensor`, and what a tensor says about itself."""

import math
from typing import Any

import paddle
from paddle import Tensor

from .._declare import covers, define, operation
from .._registry import TENSOR
from .._rules.devices import CPU_DEVICE, device
from .._rules.dims import Size, axis
from .._tensor_lookup import set_attribute


class _TensorClass(type):
    """Stands for `paddle.Tensor`, whose own class attributes must keep Paddle's meaning."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, Tensor)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is Tensor

    def __hash__(cls) -> int:
        return hash(Tensor)

    def __getattr__(cls, name: str) -> Any:
        return TENSOR[name]

    def __setattr__(cls, name: str, value: object) -> None:
        TENSOR[name] = value


define("torch.Tensor", _TensorClass("Tensor", (), {"__module__": "torch"}))
define("torch.Size", Size)
define("torch.device", device)
define("Tensor.__setattr__", set_attribute)
define("Tensor.dtype", property(vars(paddle.Tensor)["dtype"].__get__))
define("Tensor.device", property(lambda self: CPU_DEVICE))
define("Tensor.shape", property(lambda self: Size(self.shape)))
define("Tensor.ndim", property(lambda self: len(self.shape)))


@operation("Tensor.size")
def size(input: Tensor, dim: int | None = None) -> Any:
    shape = input.shape
    if dim is None:
        return Size(shape)
    if not shape:
        raise IndexError(f"dimension {dim} is out of range: a 0-d tensor has no sizes")
    return shape[axis(dim, len(shape))]


@covers("Tensor.dim Tensor.ndimension")
def dim(input: Tensor) -> int:
    return len(input.shape)


@operation("torch.numel Tensor.numel Tensor.nelement")
def numel(input: Tensor) -> int:
    return math.prod(input.shape)
