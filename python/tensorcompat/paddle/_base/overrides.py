"""The `__torch_function__` protocol: modes and the classes of arguments take calls over.

A dispatcher with `Mode.FUNCTION_MODE` among its modes sends such a call to `_route`.
"""

import inspect
import threading
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat._core import active_modes, describe_overrides, set_thread_mode

from .classes import Tensor
from .dispatch import Arguments, Keywords, Mode, dispatched
from .ported import PORTED
from .registry import TENSOR

__builtins__ = PORTED

# The functions that can be overridden though they are no operations.
_FUNCTIONS = """arange as_tensor asarray empty_strided eye full linspace logspace rand randint randn
    randperm range result_type scalar_tensor sparse_coo_tensor sparse_csr_tensor tensor
    nn.init.constant_ nn.init.kaiming_uniform_ nn.init.normal_ nn.init.uniform_"""
_FUNCTION_PATHS = {f"torch.{name}" for name in _FUNCTIONS.split()}
# All methods can be, but for these.
_APART = "__delattr__ __deepcopy__ __reduce_ex__ __setattr__ __str__ as_subclass"
# The operators that an override is shown as a method, and that method.
_OPERATORS = """add=add radd=add iadd=add_ sub=sub isub=sub_ mul=mul rmul=mul imul=mul_ truediv=div
    itruediv=div_ ifloordiv=floor_divide_ mod=remainder imod=remainder_ pow=pow ipow=pow_
    matmul=matmul rand=bitwise_and ror=bitwise_or rxor=bitwise_xor ne=ne lt=lt le=le gt=gt ge=ge
    neg=neg pos=positive abs=abs"""
_METHOD_OF = {
    f"__{operator}__": method
    for operator, method in (pair.split("=") for pair in _OPERATORS.split())
}


class _Disabled:
    """The `__torch_function__` of a class that takes no calls. It never binds."""

    def __call__(
        self, func: Any, types: Any, args: Arguments = (), kwargs: Keywords | None = None
    ) -> Any:
        with switched(Mode.NO_SUBCLASS_OVERRIDES, True):
            return func(*args, **(kwargs or {}))


class _State(threading.local):
    def __init__(self) -> None:
        self.modes: list[Any] = []  # the innermost last
        self.disabled = False

    def changed(self) -> None:
        set_thread_mode(Mode.FUNCTION_MODE, bool(self.modes) and not self.disabled)


DISABLED, STATE = _Disabled(), _State()


class switched:
    """A block in which a mode of this thread's dispatchers is on, or off."""

    def __init__(self, mode: Mode, on: bool) -> None:
        self._mode, self._on = mode, on

    def __enter__(self) -> None:
        self._before = set_thread_mode(self._mode, self._on)

    def __exit__(self, *error: object) -> None:
        set_thread_mode(self._mode, self._before)


def overriding(values: Iterable[Any]) -> list[Any]:
    """One value of each class that takes calls over: a subclass before its base, else in order."""
    found: list[Any] = []
    if active_modes() & Mode.NO_SUBCLASS_OVERRIDES.value:
        return found
    for value in values:
        cls = type(value)
        if getattr(cls, "__torch_function__", DISABLED) is DISABLED:
            continue
        if all(type(other) is not cls for other in found):
            bases = (at for at, other in enumerate(found) if issubclass(cls, type(other)))
            found.insert(next(bases, len(found)), value)
    return found


def mode_is_on() -> bool:
    return bool(STATE.modes) and not STATE.disabled


def hand_over(function: Any, values: Iterable[Any], args: Arguments, kwargs: Keywords) -> Any:
    """The answer of the innermost mode, or of the first class of the values that has one."""
    takers = overriding(values)
    types = tuple(map(type, takers))
    if mode_is_on():
        mode = STATE.modes.pop()
        STATE.changed()
        try:
            result = mode.__torch_function__(function, types, args, kwargs)
        finally:
            STATE.modes.append(mode)
            STATE.changed()
        if result is not NotImplemented:
            return result
    for taker in takers:
        result = taker.__torch_function__(function, types, args, kwargs)
        if result is not NotImplemented:
            return result
    raise _NotTaken(
        f"no implementation found for {getattr(function, '__name__', function)!r}: each "
        f"__torch_function__ gave NotImplemented, among the modes and the types {list(types)}"
    )


class _NotTaken(TypeError):
    pass


def _route(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    values = [
        item
        for value in (*args, *kwargs.values())
        for item in (value if isinstance(value, list | tuple) else (value,))
    ]
    name = called.__name__
    shown = TENSOR[_METHOD_OF[name]] if name in _METHOD_OF else getattr(called, "shown_as", called)
    try:
        return hand_over(shown, values, args, kwargs)
    except _NotTaken as error:
        if hasattr(Tensor, f"__r{name[2:]}"):  # Python then asks the other operand
            return NotImplemented
        raise TypeError(*error.args) from None


def overridable(function: Callable[..., Any], name: str) -> Any:
    """A dispatcher that calls `function` unless the call is taken over."""
    made = dispatched(function, _run, Mode.FUNCTION_MODE)
    made.__name__ = name
    return made


def _run(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    return called.function(*args, **kwargs)


def can_be_overridden(path: str, value: object) -> bool:
    owner, _, name = path.rpartition(".")
    is_method = owner == "torch.Tensor" and name not in _APART.split()
    is_listed = path in _FUNCTION_PATHS or path.startswith("torch._foreach_")
    return inspect.isfunction(value) and (is_method or is_listed)


describe_overrides(_route, DISABLED, Mode.FUNCTION_MODE, Mode.NO_SUBCLASS_OVERRIDES)
