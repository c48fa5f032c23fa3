"""Covering PyTorch's names with an operation on tensors."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar

from tensorcompat._core import active_modes
from tensorcompat._engine import accepts, signatures
from tensorcompat.paddle._base.declare import paths_of, register
from tensorcompat.paddle._base.dispatch import Arguments, Keywords, Mode, dispatched, subclass_hook
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import paddle_state

from .autocast import run_with_autocast
from .writing import in_place, with_out

__builtins__ = PORTED

Function = TypeVar("Function", bound=Callable[..., Any])
# A function that gives the whole result when the call is this many float32 tensors and no more.
Shortcut = tuple[Callable[..., Any], int]

# PyTorch's built-in operations also take NumPy's words for these parameters, and their own `self`.
_NUMPY_NAMES = {
    "input": ("x", "a", "x1", "self"),
    "other": ("x2",),
    "dim": ("axis",),
    "keepdim": ("keepdims",),
}
Out = bool | Literal["exact"]


def operation(
    names: str, *, out: Out = False, shortcut: Shortcut | None = None
) -> Callable[[Function], Function]:
    """Cover the names with a function on tensors that has PyTorch's parameters.

    A name that ends in `_` gets the in-place form, unless the function's own name ends so. With
    `out`, the names that are not methods take `out=`, and with "exact" only in the result's dtype.
    The function itself is returned as it was, for other operations to call.
    """

    def decorate(function: Function) -> Function:
        paths = paths_of(names)
        if "<" in function.__qualname__:  # made by a rule, whose name would show in errors
            function.__name__ = function.__qualname__ = paths[0].rpartition(".")[2]
        for path in paths:
            register(path, partial(_variant, function, path, out, shortcut))
        return function

    return decorate


def declare(
    names: str, target: Callable[..., Any], signature: str, /, *, out: Out = False, **sources: Any
) -> None:
    """Cover the names with a kernel or operation that is only called differently.

    `signature` and `sources` are those of `accepts`.
    """

    def make(path: str) -> Any:
        adapter = accepts(signature, **sources).exclusive()(target)
        made = _variant(adapter, path, out, None)
        made.__signature__ = signatures(adapter)[-1]
        return made

    for path in paths_of(names):
        register(path, partial(make, path))


def _variant(function: Callable[..., Any], path: str, out: Out, shortcut: Shortcut | None) -> Any:
    """The operation in the form that `path` names: in place, with `out=`, or as it is."""
    special = path.endswith("__")
    if path.endswith("_") and not special and not function.__name__.endswith("_"):
        function, shortcut = in_place(function, path), None
    if not special:
        function = _with_numpy_names(function)
    if out and not path.startswith("torch.Tensor.") and not path.endswith("_"):
        function = with_out(function, path, out != "exact")
    made = dispatched(function, _route, Mode.UNFIT_PADDLE | Mode.AUTOCAST | Mode.FUNCTION_MODE)
    made.path, made.__name__ = path, path.rpartition(".")[2]
    if shortcut:
        made.shortcut, made.operands = shortcut
    return made


def _with_numpy_names(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters
    aliases = {
        name: free
        for name, words in _NUMPY_NAMES.items()
        if name in parameters
        and parameters[name].kind is not inspect.Parameter.VAR_POSITIONAL
        and (free := tuple(word for word in words if word not in parameters))
    }
    return accepts(**aliases)(function) if aliases else function


def _route(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    if active_modes() & Mode.UNFIT_PADDLE:
        paddle_state.check()
    if hook := subclass_hook("_run_operation", args, kwargs):
        return hook(called, args, kwargs)
    if active_modes() & Mode.AUTOCAST:
        return run_with_autocast(called, args, kwargs)
    return called.function(*args, **kwargs)
