"""Parameters, which are Paddle's own, and buffers."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import ParameterBase, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import as_device, default_device
from tensorcompat.paddle._base.dims import any_negative, integers
from tensorcompat.paddle._base.dispatch import refuse_real_tensors
from tensorcompat.paddle._base.dtypes import Default, Kind, as_dtype, info
from tensorcompat.paddle._base.members import Members
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.overrides import DISABLED
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.meta_device import MetaParameter
from tensorcompat.paddle._kernels.parameters import parameter
from tensorcompat.paddle._ops.tensor.classes import STAND_IN
from tensorcompat.paddle._ops.tensor.copying import is_users
from tensorcompat.paddle._ops.tensor.subclasses import checked_class

__builtins__ = PORTED


class _ParameterClass(type(STAND_IN)):  # type: ignore[misc]
    """An instance of another subclass of Tensor may count as a parameter too."""

    def __instancecheck__(cls, instance: object) -> bool:
        if cls is not Parameter:
            return bool(super().__instancecheck__(instance))
        return isinstance(instance, ParameterBase) or (
            isinstance(instance, Members) and vars(instance).get("_is_param", False)
        )


@covers("nn.Parameter")
class Parameter(STAND_IN, ParameterBase, metaclass=_ParameterClass):
    """A leaf tensor on the memory of `data`, which a module registers when it is assigned."""

    _stands_for = ParameterBase, MetaParameter
    __torch_function__ = DISABLED

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Any:
        data = _tensor_or_empty(data)
        if isinstance(data, Members) and not isinstance(data, ParameterBase):
            return _of_own_class(data, requires_grad)
        if requires_grad and info(data.dtype).kind < Kind.FLOAT:
            raise RuntimeError(
                f"only floating point and complex tensors can require gradients, not "
                f"{info(data.dtype).name}: pass requires_grad=False"
            )
        return parameter(
            data, bool(requires_grad), ParameterBase if cls is Parameter else checked_class(cls)
        )


def made_by_class(data: Any = None, requires_grad: bool = True, **state: Any) -> Any:
    """`type(p)(data, **vars(p))`, by which libraries make a parameter like another."""
    made = Parameter(data, requires_grad)
    if names := [name for name in state if is_users(made, name)]:
        raise TypeError(f"Parameter takes data and requires_grad, not {', '.join(names)}")
    return made


def _of_own_class(data: Tensor, requires_grad: bool) -> Tensor:
    """An instance of a subclass of Tensor keeps its class, and counts as a parameter."""
    made = data.detach().requires_grad_(requires_grad)
    if type(made) is not type(data):
        raise RuntimeError(
            f"a parameter cannot be made of a {type(data).__name__}: its detach() must give that "
            f"class, not {type(made).__name__}"
        )
    made._is_param = True
    return made


class _BufferClass(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return buffer_persistence(instance) is not None


@covers("nn.Buffer")
class Buffer(metaclass=_BufferClass):
    """A tensor that a module registers as a buffer when it is assigned."""

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        data = _tensor_or_empty(data)
        buffer = data.detach().requires_grad_(data.requires_grad)
        vars(buffer).update(_is_buffer=True, persistent=persistent)
        return buffer


def buffer_persistence(value: object) -> bool | None:
    """What `Buffer` was told, or None for any other value."""
    marked = isinstance(value, Tensor) and "_is_buffer" in vars(value)
    return vars(value)["persistent"] if marked else None


def empty_parameter(shape: int | Sequence[int], device: Any = None, dtype: Any = None) -> Tensor:
    """A parameter for a layer to initialise, given the layer's `device` and `dtype` arguments."""
    where = as_device("a layer of torch.nn", device) or default_device()
    sizes = integers(shape)
    if any_negative(sizes):
        raise RuntimeError(f"a parameter cannot have a negative size: {sizes}")
    return Parameter(creation.empty(sizes, as_dtype(dtype, Default.dtype), where))


def _tensor_or_empty(data: object) -> Tensor:
    if data is None:
        return torch.empty(0)
    if not isinstance(data, Tensor):
        refuse_real_tensors(data)
        raise TypeError(f"data must be a tensor, not {type(data).__name__}")
    return data
