"""The options that every function which makes a tensor takes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import ACCELERATORS, as_device
from tensorcompat.paddle._base.dims import any_negative, packed
from tensorcompat.paddle._base.dtypes import as_dtype, info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.grads import Inference, set_requires_grad, tracked

from . import layouts
from .writing import store

__builtins__ = PORTED

PINNED = "_is_pinned"  # a key in a tensor's `__dict__`
_OPTIONS = {"layout": None, "device": None, "requires_grad": False, "pin_memory": False}


def factory(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Add `out`, `layout`, `device`, `requires_grad` and `pin_memory` to a maker of tensors.

    The function has the keyword `dtype=None`. It gets one of Paddle's dtypes there (that of `out`,
    if there is one), or None to choose for itself. The same goes for `device`, if it has that.
    """
    api = f"torch.{function.__name__}"
    signature = inspect.signature(function)
    takes_device = "device" in signature.parameters

    @functools.wraps(function)
    def make(*args: Any, **kwargs: Any) -> Tensor:
        return with_options(*args, **kwargs) if kwargs or Inference.used else function(*args)

    def with_options(
        *args: Any,
        out: Tensor | None = None,
        dtype: Any = None,
        layout: Any = None,
        device: Any = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
        **kwargs: Any,
    ) -> Tensor:
        if layout is not None or pin_memory:
            check_placement(api, layout, device, pin_memory)
        if device is not None and (device := as_device(api, device)) and takes_device:
            kwargs["device"] = device
        if out is None:
            tensor = function(*args, dtype=as_dtype(dtype), **kwargs)
        else:
            tensor = store(function(*args, dtype=_out_dtype(api, out, dtype), **kwargs), out, api)
        if pin_memory:
            pinned(api, tensor)
        if requires_grad is not False and requires_grad is not None:
            set_requires_grad(tensor, requires_grad)
        if Inference.used:
            Inference.mark(tensor)
        return tensor

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in {"out": None, **_OPTIONS}.items()
        if name not in signature.parameters
    ]
    parameters = sorted([*signature.parameters.values(), *added], key=lambda found: found.kind)
    vars(make)["__signature__"] = signature.replace(parameters=parameters)
    return make


def pinned(api: str, tensor: Tensor) -> Tensor:
    """Mark a new tensor. Its memory need not be locked, since every copy to a device blocks."""
    check_placement(api, None, None, True)
    if not tensor.is_cpu:
        raise RuntimeError(f"{api}: only a tensor on the CPU can be pinned")
    vars(tensor)[PINNED] = True
    return tensor


def check_placement(api: str, layout: Any, device: Any, pin_memory: bool = False) -> None:
    """Check the layout, which is always strided, and that the device is there."""
    as_device(api, device)
    if layout is not None and layout is not layouts.layout.strided:
        if not isinstance(layout, layouts.layout):
            raise TypeError(f"{api}: expected a layout such as torch.strided, not {layout!r}")
        raise unsupported(api, f"layout={layout}", "only strided tensors are made this way")
    if pin_memory and not ACCELERATORS:
        raise RuntimeError(f"{api}: pinned memory needs an accelerator, and there is none")


def _out_dtype(api: str, out: Tensor, dtype: Any) -> Any:
    if not isinstance(out, Tensor):
        raise TypeError(f"{api}: out must be a tensor, not {type(out).__name__}")
    if tracked(out):
        raise RuntimeError(f"{api}: out cannot be a tensor that requires grad")
    if as_dtype(dtype, out.dtype) is not out.dtype:
        raise RuntimeError(f"{api}: dtype is {info(dtype).name}, but out is {info(out.dtype).name}")
    return out.dtype


def sizes(values: tuple[Any, ...], keyword: Any = None) -> list[int]:
    """The shape of a new tensor, from `*size` or `size=`."""
    if not values and keyword is None:
        raise TypeError("the size is missing: give integers, or () for a 0-d tensor")
    shape = packed(values, keyword)
    if any_negative(shape):
        raise RuntimeError(f"a tensor cannot have a negative size: got {shape}")
    return shape
