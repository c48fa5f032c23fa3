"""Making an instance of a subclass of `torch.Tensor`, and the calls that it takes by default."""

from typing import Any

from tensorcompat.paddle._base.classes import ParameterBase, Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dispatch import Arguments, Keywords, Mode, refuse_real_tensors
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.members import Members, property_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.overrides import DISABLED, STATE, switched
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.grads import set_requires_grad
from tensorcompat.paddle._kernels.parameters import parameter
from tensorcompat.paddle._kernels.subclasses import with_class

__builtins__ = PORTED


@covers("torch._C.DisableTorchFunctionSubclass")
class DisableTorchFunctionSubclass(switched):
    """A block in which no class takes a call over. Modes still do."""

    def __init__(self) -> None:
        super().__init__(Mode.NO_SUBCLASS_OVERRIDES, True)


@covers("torch._C.DisableTorchFunction")
class DisableTorchFunction(switched):
    """A block in which neither a class nor a mode takes a call over."""

    def __init__(self) -> None:
        super().__init__(Mode.NO_SUBCLASS_OVERRIDES, True)

    def __enter__(self) -> None:
        super().__enter__()
        self._was_disabled, STATE.disabled = STATE.disabled, True
        STATE.changed()

    def __exit__(self, *error: object) -> None:
        STATE.disabled = self._was_disabled
        STATE.changed()
        super().__exit__()


define("torch._C._disabled_torch_function_impl", DISABLED)


def class_of(tensor: Tensor) -> Any:
    """The class that the user knows, whichever one stands for it."""
    if not isinstance(tensor, Members):
        return torch.nn.Parameter if isinstance(tensor, ParameterBase) else torch.Tensor
    return getattr(type(tensor), "_class_with_data", type(tensor))


def checked_class(cls: Any) -> Any:
    """The class of the instances of a class that the user names."""
    if not isinstance(cls, type) or not issubclass(cls, Tensor):
        raise TypeError(f"expected torch.Tensor or a subclass of it, not {cls!r}")
    if hasattr(cls, "__torch_dispatch__"):
        raise unsupported(cls.__name__, "__torch_dispatch__", "override __torch_function__ instead")
    if issubclass(cls, ParameterBase) and cls == torch.nn.Parameter:
        return ParameterBase
    return Tensor if cls == torch.Tensor else cls


def of_class(made: Tensor, cls: Any) -> Tensor:
    if cls is Tensor:
        return made
    if made.layout is not torch.strided:
        raise unsupported(cls.__name__, "a sparse tensor", "only dense tensors have subclasses")
    return with_class(made, cls)


@covers("Tensor.as_subclass")
def as_subclass(self: Tensor, cls: Any) -> Tensor:
    with DisableTorchFunction():
        return of_class(self[...] if self.layout is torch.strided else self, checked_class(cls))


def _make_subclass(
    cls: Any, data: Tensor, require_grad: bool = False, *, requires_grad: bool | None = None
) -> Tensor:
    """A leaf on the memory of `data`."""
    cls, wanted = checked_class(cls), require_grad if requires_grad is None else requires_grad
    if not isinstance(data, Tensor):
        raise TypeError(f"data must be a tensor, not {type(data).__name__}")
    with DisableTorchFunction():
        is_parameter = issubclass(cls, ParameterBase)
        made = parameter(data, False, cls) if is_parameter else of_class(data.detach(), cls)
        set_requires_grad(made, wanted)
    return made


define("Tensor._make_subclass", staticmethod(_make_subclass))


_UNWRAPPED = {property_of(name).__get__ for name in ("_base", "grad", "_grad")}


@covers("torch.overrides.get_default_nowrap_functions")
def get_default_nowrap_functions() -> set[Any]:
    """The calls whose results keep their class."""
    return set(_UNWRAPPED)


@covers("torch._tensor._convert")
def _convert(ret: Any, cls: Any) -> Any:
    if cls == torch.Tensor:
        return ret
    if isinstance(ret, Tensor):
        return (
            ret if isinstance(ret, getattr(cls, "_class_with_data", cls)) else ret.as_subclass(cls)
        )
    if isinstance(ret, tuple | list):
        items = [_convert(item, cls) for item in ret]
        if any(new is not old for new, old in zip(items, ret, strict=True)):
            return getattr(type(ret), "_make", type(ret))(items)
    return ret


def _torch_function(
    cls: Any, func: Any, types: Any, args: Arguments = (), kwargs: Keywords | None = None
) -> Any:
    refuse_real_tensors(*args, **(kwargs or {}))  # whose functions ask our tensors too
    if not all(issubclass(cls, other) for other in types):
        return NotImplemented
    with DisableTorchFunctionSubclass():
        result = func(*args, **(kwargs or {}))
        return result if func in _UNWRAPPED else _convert(result, cls)


define("Tensor.__torch_function__", classmethod(_torch_function))
