"""Writing a result into an existing tensor: in-place operations and `out=`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tensorcompat._engine import accepts
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import storage, strides, views
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.writing import direct as direct
from tensorcompat.paddle._kernels.writing import overwrite as overwrite
from tensorcompat.paddle._kernels.writing import write as write

from .promotion import can_cast

__builtins__ = PORTED


def in_place(function: Callable[..., Tensor], api: str) -> Callable[..., Tensor]:
    """The form of `function` that stores its result in its first argument."""

    @functools.wraps(function)
    def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        source = input
        given = [x for x in (input, *args, *kwargs.values()) if isinstance(x, Tensor)]
        if any(map(tracked, given)):
            # The backward pass may need the values that are about to be overwritten.
            source = views.clone(input)
            args = tuple(_spared(value, input) for value in args)
            kwargs = {name: _spared(value, input) for name, value in kwargs.items()}
        result = function(source, *args, **kwargs)
        if result.dtype is not input.dtype:
            _check_cast(result, input, api)
        if result.shape != input.shape:
            raise RuntimeError(
                f"{api}: a result of shape {list(result.shape)} cannot be stored in a tensor "
                f"of shape {list(input.shape)}"
            )
        return write(input, result)

    return update


def with_out(function: Callable[..., Any], api: str, casts: bool = True) -> Callable[..., Any]:
    """The form of `function` that takes `out=`: a tensor, or one for each of its results."""
    signature = inspect.signature(function)
    out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
    parameters = sorted([*signature.parameters.values(), out], key=lambda found: found.kind)
    form = inspect.Signature([found if found is out else _bare(found) for found in parameters])

    def finish(result: Any, out: Any) -> Any:
        if out is None:
            return result
        if not casts and isinstance(out, Tensor) and out.dtype is not result.dtype:
            raise RuntimeError(f"{api}: out must be {result.dtype}, not {out.dtype}")
        return store(result, out, api)

    declaration = accepts(str(form)[1:-1].replace("=Ellipsis", "=...")).returns(finish)
    if parameters[-1].kind is out.VAR_KEYWORD:  # which would take `out` as its own
        declaration = declaration.exclusive()
    adapter = declaration(function)
    vars(adapter)["__signature__"] = signature.replace(parameters=parameters)
    return adapter


def _bare(parameter: inspect.Parameter) -> inspect.Parameter:
    """As a declaration writes it: with no annotation, and `...` for the function's own default."""
    empty = parameter.empty
    return parameter.replace(annotation=empty, default=empty if parameter.default is empty else ...)


def store(result: Any, out: Any, api: str) -> Any:
    """Fill `out` with a result, resizing it if need be, and return it as the call would."""
    if isinstance(result, Tensor):
        _check_out(result, out, api)
        return _fill(out, result)
    if not isinstance(out, tuple | list) or len(out) != len(result):
        raise TypeError(f"{api}: out must be a tuple of {len(result)} tensors")
    pairs = list(zip(result, out, strict=True))
    for item, target in pairs:
        _check_out(item, target, api)
    return getattr(type(result), "_make", tuple)([_fill(target, item) for item, target in pairs])


def _fill(out: Tensor, result: Tensor) -> Tensor:
    if out.shape != result.shape:
        storage.resize(out, result.shape)
    return write(out, result)


def _spared(value: Any, target: Tensor) -> Any:
    shared = isinstance(value, Tensor) and strides.shares_memory(value, target)
    return views.clone(value) if shared else value


def _check_out(result: Tensor, out: Any, api: str) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"{api}: out must be a tensor, not {type(out).__name__}")
    _check_cast(result, out, api)
    if tracked(out) or tracked(result):
        raise RuntimeError(
            f"{api}: a call with out= cannot be differentiated, but an argument requires grad"
        )


def _check_cast(result: Tensor, target: Tensor, api: str) -> None:
    if not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{api}: a {info(result.dtype).name} result cannot be stored in a "
            f"{info(target.dtype).name} tensor"
        )
