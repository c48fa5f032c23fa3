"""Converting all the tensors of a module at once."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import DType, Layer, Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dtypes import DTYPES, Kind, info
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.tensor.conversion import read_destination

__builtins__ = PORTED


@covers("nn.Module._apply")
def _apply(self: Layer, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Layer:
    for child in self.children() if recurse else ():
        child._apply(fn)
    # Parameters stay the same objects, as optimizers and tied weights rely on.
    for name, parameter in self._parameters.items():
        if parameter is not None:
            with torch.no_grad():
                data, grad = fn(parameter), parameter.grad
                grad = None if grad is None else fn(grad)
            if data.is_meta != parameter.is_meta:  # but none moves to or from the meta device
                self._parameters[name] = torch.nn.Parameter(data, parameter.requires_grad)
                self._parameters[name].grad = grad
            elif data is not parameter:
                parameter.grad = None
                parameter.data = data
                parameter.grad = grad
    for name, buffer in self._buffers.items():
        if buffer is not None:
            self._buffers[name] = fn(buffer)
    return self


@covers("nn.Module.to")
def to(self: Layer, *args: Any, **kwargs: Any) -> Layer:
    if "copy" in kwargs:
        raise RuntimeError("Module.to() takes no copy argument: use copy.deepcopy")
    memory_format = kwargs.pop("memory_format", None)
    where, dtype, _ = read_destination(*args, **kwargs)
    if dtype is not None and info(dtype).kind < Kind.FLOAT:
        raise TypeError(f"Module.to() takes floating point and complex dtypes, not {dtype}")

    def convert(tensor: Tensor) -> Tensor:
        tensor = tensor.to(where, dtype if info(tensor.dtype).kind >= Kind.FLOAT else None)
        if memory_format is not None and tensor.dim() in (4, 5):
            tensor = tensor.to(memory_format=memory_format)
        return tensor

    return self._apply(convert)


def _cast_floats(dtype: DType) -> Callable[[Layer], Layer]:
    def cast(self: Layer) -> Layer:
        return self._apply(
            lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor
        )

    return cast


_FLOATS = {"half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64"}
for _method, _dtype in _FLOATS.items():
    define(f"nn.Module.{_method}", _cast_floats(DTYPES[_dtype]))


@covers("nn.Module.type")
def cast_all(self: Layer, dst_type: Any) -> Layer:
    return self._apply(lambda tensor: tensor.type(dst_type))


@covers("nn.Module.to_empty")
def to_empty(self: Layer, *, device: Any, recurse: bool = True) -> Layer:
    return self._apply(lambda tensor: torch.empty_like(tensor, device=device), recurse=recurse)


@covers("nn.Module.cpu")
def cpu(self: Layer) -> Layer:
    return self._apply(lambda tensor: tensor.cpu())


@covers("nn.Module.cuda")
def cuda(self: Layer, device: Any = None) -> Layer:
    return self._apply(lambda tensor: tensor.cuda(device))


@covers("nn.Module.xpu")
def xpu(self: Layer, device: Any = None) -> Layer:
    return self._apply(lambda tensor: tensor.to("xpu"))


@covers("nn.Module.share_memory")
def share_memory(self: Layer) -> Layer:
    return self._apply(lambda tensor: tensor.share_memory_())


@covers("nn.Module.compile")
def compile_in_place(self: Layer, *args: Any, **kwargs: Any) -> None:
    """Compiling changes no result, so the module runs as it is, once the options are checked."""
    torch.compile(self, *args, **kwargs)
