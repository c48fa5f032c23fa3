"""What a tensor says about itself."""

import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor

from tensorcompat._core import shape_getter
from tensorcompat.paddle._base.attributes import delete_attribute, set_attribute
from tensorcompat.paddle._base.declare import covers, define, leave_out
from tensorcompat.paddle._base.devices import CPU_DEVICE, device
from tensorcompat.paddle._base.dims import Size, axis, size_of
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.errors import unsupported

from ..rules.layouts import layout
from ..rules.operation import operation

define("torch.Size", Size)
define("torch.device", device)
define("Tensor.__setattr__", set_attribute)
define("Tensor.__delattr__", delete_attribute)
define("Tensor.dtype", property(vars(paddle.Tensor)["dtype"].__get__))
define("Tensor.device", property(lambda self: CPU_DEVICE))
define("Tensor.shape", property(shape_getter(vars(paddle.Tensor)["shape"], Size)))
define("Tensor.ndim", property(lambda self: len(self.shape)))


@operation("Tensor.size")
def size(input: Tensor, dim: int | None = None) -> Any:
    shape = input.shape
    if dim is None:
        return size_of(shape)
    if not shape:
        raise IndexError(f"dimension {dim} is out of range: a 0-d tensor has no sizes")
    return shape[axis(dim, len(shape))]


@covers("Tensor.dim Tensor.ndimension")
def dim(input: Tensor) -> int:
    return len(input.shape)


@operation("torch.numel Tensor.numel Tensor.nelement")
def numel(input: Tensor) -> int:
    return math.prod(input.shape)


def _layout(self: Tensor) -> layout:
    if self.is_dense():
        return layout.strided
    return layout.sparse_coo if self.is_sparse_coo() else layout.sparse_csr


def _constant(value: object) -> property:
    return property(lambda self: value)


define("Tensor.layout", property(_layout))
define("Tensor.is_sparse", property(Tensor.is_sparse_coo))
define("Tensor.is_sparse_csr", property(Tensor.is_sparse_csr))
define("Tensor.is_cpu", _constant(True))
for name in ("cuda", "meta", "mps", "xpu", "xla", "mkldnn", "nested", "quantized"):
    define(f"Tensor.is_{name}", _constant(False))
define("Tensor.itemsize", property(lambda self: info(self.dtype).itemsize))
define("Tensor.nbytes", property(lambda self: numel(self) * info(self.dtype).itemsize))
define("Tensor._version", property(lambda self: self.inplace_version))
define("Tensor.element_size", lambda self: info(self.dtype).itemsize)
define("Tensor.data_ptr", lambda self: self.data_ptr() if numel(self) else 0)
define("Tensor.is_pinned", lambda self, device=None: False)
define("Tensor.is_shared", lambda self: False)
define("torch.is_tensor", lambda obj: isinstance(obj, Tensor))

_QUESTIONS: dict[str, Callable[..., Any]] = {
    "get_device": lambda input: -1,
    "is_floating_point": lambda input: kind(input) == Kind.FLOAT,
    "is_complex": lambda input: kind(input) == Kind.COMPLEX,
    "is_signed": lambda input: info(input.dtype).name not in ("bool", "uint8"),
    "is_same_size": lambda input, other: input.shape == other.shape,
}
for name, question in _QUESTIONS.items():
    operation(f"torch.{name} Tensor.{name}")(question)


leave_out(
    "Tensor.storage Tensor.untyped_storage torch.Storage torch.UntypedStorage",
    "Paddle has no storage objects: data_ptr() tells whether memory is shared",
)
leave_out("Tensor.as_subclass Tensor._make_subclass", "Paddle's operations give plain tensors only")


@covers("Tensor.share_memory_")
def share_memory_(self: Tensor) -> Tensor:
    raise unsupported("Tensor.share_memory_", "any tensor", "processes cannot share a tensor")
