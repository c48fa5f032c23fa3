"""What a tensor says about itself."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat._core import shape_getter
from tensorcompat.paddle._base.attributes import delete_attribute, set_attribute
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dims import Size, axis
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import memory, places

from ..rules.layouts import layout
from ..rules.operation import operation

__builtins__ = PORTED

define("torch.Size", Size)
define("torch.device", device)
define("Tensor.__setattr__", set_attribute)
define("Tensor.__delattr__", delete_attribute)
define("Tensor.dtype", vars(Tensor)["dtype"])
define("Tensor.device", property(places.device_of))
define("Tensor.shape", property(shape_getter(vars(Tensor)["shape"], Size)))
define("Tensor.ndim", property(lambda self: len(self.shape)))


@operation("Tensor.size")
def size(input: Tensor, dim: int | None = None) -> Any:
    shape = input.shape
    if dim is None:
        return shape
    if type(dim) is int and -len(shape) <= dim < len(shape):
        return shape[dim]
    if not shape:
        raise IndexError(f"dimension {dim} is out of range: a 0-d tensor has no sizes")
    return shape[axis(dim, len(shape))]


@covers("Tensor.dim Tensor.ndimension")
def dim(input: Tensor) -> int:
    return len(input.shape)


@operation("torch.numel Tensor.numel Tensor.nelement")
def numel(input: Tensor) -> int:
    return math.prod(input.shape)


# Paddle's own methods, which ported code cannot reach on a tensor.
_is_dense, _is_coo, _is_csr = Tensor.is_dense, Tensor.is_sparse_coo, Tensor.is_sparse_csr


def _layout(self: Tensor) -> layout:
    if _is_dense(self):
        return layout.strided
    return layout.sparse_coo if _is_coo(self) else layout.sparse_csr


def _is_on(device_type: str) -> property:
    return property(lambda self: self.device.type == device_type)


define("Tensor.layout", property(_layout))
define("Tensor.is_sparse", property(_is_coo))
define("Tensor.is_sparse_csr", property(_is_csr))
for name in ("is_cpu", "is_cuda", "is_meta", "is_mps", "is_xpu", "is_xla"):
    define(f"Tensor.{name}", _is_on(name.removeprefix("is_")))
define("Tensor.is_mkldnn Tensor.is_nested Tensor.is_quantized", property(lambda self: False))
define("Tensor.itemsize", property(lambda self: info(self.dtype).itemsize))
define("Tensor.nbytes", property(lambda self: numel(self) * info(self.dtype).itemsize))
define("Tensor._version", property(memory.version))
define("Tensor.element_size", lambda self: info(self.dtype).itemsize)
define("Tensor.data_ptr", lambda self: memory.address(self))
define("Tensor.is_shared", lambda self: False)
define("torch.is_tensor", lambda obj: isinstance(obj, Tensor))

_QUESTIONS: dict[str, Callable[..., Any]] = {
    "get_device": lambda input: input.device.index if input.is_cuda else -1,
    "is_floating_point": lambda input: kind(input) == Kind.FLOAT,
    "is_complex": lambda input: kind(input) == Kind.COMPLEX,
    "is_signed": lambda input: info(input.dtype).name not in ("bool", "uint8"),
    "is_same_size": lambda input, other: input.shape == other.shape,
}
for name, question in _QUESTIONS.items():
    operation(f"torch.{name} Tensor.{name}")(question)


@covers("Tensor.share_memory_")
def share_memory_(self: Tensor) -> Tensor:
    raise unsupported("Tensor.share_memory_", "any tensor", "processes cannot share a tensor")
