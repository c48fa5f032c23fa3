"""How a family says which of PyTorch's names it covers.

Names are given as one string, split at spaces. `Tensor.`, `nn.` and `F.` stand for `torch.Tensor.`,
`torch.nn.` and `torch.nn.functional.`.
"""

import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from .._engine import accepts
from ._registry import DEFINITIONS, GAPS, PLACEHOLDERS, Definition, not_covered
from ._rules.writing import in_place, with_out

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

_PREFIXES = {"Tensor": "torch.Tensor", "nn": "torch.nn", "F": "torch.nn.functional"}
# PyTorch's built-in operations also take NumPy's words for these parameters, and their own `self`.
_NUMPY_NAMES = {
    "input": ("x", "a", "x1", "self"),
    "other": ("x2",),
    "dim": ("axis",),
    "keepdim": ("keepdims",),
}


def define(names: str, value: object) -> None:
    """Cover the names with `value` as it is: a constant, a property, an object."""
    for path in _paths(names):
        _register(path, lambda: value)


def covers(names: str) -> Callable[[T], T]:
    """`define`, as a decorator for a class or a function."""

    def decorate(value: T) -> T:
        define(names, value)
        return value

    return decorate


def operation(names: str, *, out: bool = False) -> Callable[[Function], Function]:
    """Cover the names with a function on tensors that has PyTorch's parameters.

    A name that ends in `_` gets the in-place form, unless the function's own name ends so. With
    `out`, the names that are not methods take `out=`. The function itself is returned as it was,
    for other families to call.
    """

    def decorate(function: Function) -> Function:
        paths = _paths(names)
        if "<" in function.__qualname__:  # made by a rule, whose name would show in errors
            function.__name__ = function.__qualname__ = paths[0].rpartition(".")[2]
        for path in paths:
            _register(path, partial(_variant, function, path, out))
        return function

    return decorate


def declare(
    names: str, target: Callable[..., Any], signature: str, /, *, out: bool = False, **sources: Any
) -> None:
    """Cover the names with a Paddle function that differs only in how it is called.

    `signature` and `sources` are those of `accepts`.
    """

    @cache
    def adapted() -> Any:
        adapter = accepts(signature, **sources).exclusive()(target)
        adapter.__module__ = __name__
        return adapter

    def make(path: str) -> Any:
        return _written(adapted(), path, out)

    for path in _paths(names):
        _register(path, partial(make, path))


def leave_out(names: str, reason: str) -> None:
    """Record why names are not covered, for their AttributeError and the coverage page."""
    GAPS.update(dict.fromkeys(_paths(names), reason))


def import_only(names: str, reason: str) -> None:
    """`leave_out`, for names that a script imports at its top but may never call."""
    leave_out(names, reason)
    for path in _paths(names):
        PLACEHOLDERS[path] = type(path.rpartition(".")[2], (_Placeholder,), {"path": path})


class _Placeholder:
    path: str

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(str(not_covered(cls.path)))


def _paths(names: str) -> list[str]:
    parts = (name.partition(".") for name in names.split())
    return [f"{_PREFIXES.get(head, head)}.{rest}" for head, _, rest in parts]


def _register(path: str, make: Callable[[], Any]) -> None:
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    family = frame.f_globals["__name__"].removeprefix(f"{__package__}.")
    if path in DEFINITIONS and DEFINITIONS[path].family != family:
        raise RuntimeError(f"{path} is defined by both {DEFINITIONS[path].family} and {family}")
    DEFINITIONS[path] = Definition(family, cache(lambda: _findable(make(), path)))


def _written(function: Callable[..., Any], path: str, out: bool) -> Callable[..., Any]:
    """The function in the form that `path` names: in place, with `out=`, or as it is."""
    if path.endswith("_") and not path.endswith("__") and not function.__name__.endswith("_"):
        return in_place(function, path)
    if out and not path.startswith("torch.Tensor."):
        return with_out(function, path)
    return function


def _variant(function: Callable[..., Any], path: str, out: bool) -> Callable[..., Any]:
    written = _written(function, path, out)
    parameters = inspect.signature(written).parameters
    aliases = {
        name: free
        for name, words in _NUMPY_NAMES.items()
        if name in parameters
        and parameters[name].kind is not inspect.Parameter.VAR_POSITIONAL
        and (free := tuple(word for word in words if word not in parameters))
    }
    return accepts(**aliases)(written) if aliases and not path.endswith("__") else written


def _findable(value: Any, path: str) -> Any:
    """Give one of our wrappers a name under which pickle finds it, and not what it wraps."""
    namespace = f"{__package__}._namespace"
    module = value.__module__ if inspect.isfunction(value) else ""
    ours = module.startswith(f"{__package__}.") and module != namespace
    if ours and getattr(sys.modules[module], value.__qualname__, None) is not value:
        value.__module__, value.__qualname__ = namespace, path
    return value
