"""The adapter again, as a Python function. Tracers cannot see into C, so they follow this.

What they follow is kept to plain loops and indexing, which is all that Paddle's understands.
"""

from __future__ import annotations

import builtins
import inspect
import warnings
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, TypeVar

from .._core import call_untraced
from .guards import holds
from .plan import Check, Operand, Step
from .planner import Planner

F = TypeVar("F")
Arguments = tuple[list[Any], dict[str, Any]]
# The arguments, the function of `.calls`, the finishers, and the values that those may take.
NativeCall = tuple[
    list[Any], dict[str, Any], Callable[..., Any] | None, tuple[Step, ...], list[Any]
]

_MAX_REPLIES = 512


def make_twin(planner: Planner) -> FunctionType:
    """A function of the same kind as the planner's. Tracers need it to have no closure."""
    function = planner.function
    template = template_for(function) or _function
    # Globals with a __name__ would be taken for those of the module that has that name.
    scope = {
        "__builtins__": builtins,
        "rearrange": rearrange,
        "finish": finish,
        "_replies": Replies(planner),
        "_target": function,
    }
    # Tracers keep what they compile on the code object, so each twin needs its own.
    return FunctionType(template.__code__.replace(), scope)


def template_for(function: Any) -> Callable[..., Any] | None:
    """The twin of a generator or a coroutine function; None for one that simply returns."""
    if type(function) is FunctionType and not function.__code__.co_flags & _SUSPENDS:
        return None
    return next((template for is_kind, template in _KINDS if is_kind(function)), None)


class Replies:
    """The planner's replies, as attributes whose names spell a call's shape and the answers.

    No tracer could follow the planner, and none needs to, as it never sees a value. Paddle's
    reads an attribute without looking inside; PyTorch's looks, and stops at `_learn`.
    """

    __slots__ = ("known", "planner")

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.known = _Known()

    def __getattr__(self, key: str) -> Any:
        if key[0] != "#":
            raise AttributeError(key)
        reply = None
        while reply is None:  # another thread may have made room in between
            _learn(self, key)
            reply = getattr(self.known, key, None)
        return reply


class _Known:
    """Holds replies as attributes, since torch.compile would not see a dict grow."""


def _run_while_tracing(function: F) -> F:
    """What `torch.compiler.assume_constant_result` does, without importing torch."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


@_run_while_tracing
def _learn(replies: Replies, key: str) -> None:
    call_untraced(_plan, replies, key)


def _plan(replies: Replies, key: str) -> None:
    """Plan for a key such as ``#2 3 dim4 name yn``: positionals, sized keywords, answers."""
    known = vars(replies.known)  # setattr would intern the key, in Python 3.12 for good
    if key in known:
        return
    start = key.index(" ") + 1
    count, keywords = int(key[1:start]), []
    while key[start] != " ":
        middle = key.index(" ", start) + 1
        start = middle + int(key[start:middle])
        keywords.append(key[middle:start])
    reply = replies.planner(count, tuple(keywords), tuple(a == "y" for a in key[start + 1 :]))
    if len(known) >= _MAX_REPLIES:
        known.clear()
    known[key] = reply


@_run_while_tracing
def _warn(message: str, category: type[Warning]) -> None:
    warnings.warn(message, category, stacklevel=4)


def rearrange(
    replies: Replies, args: tuple[Any, ...], kwargs: dict[str, Any], warn: bool = True
) -> NativeCall:
    """Everything up to the native call."""
    values = list(args)
    key = "#" + str(len(args)) + " "
    for name, value in kwargs.items():
        values.append(value)
        key += str(len(name)) + " " + name
    key += " "
    reply = getattr(replies, key)
    while len(reply) == 1:  # a Question
        key += "y" if _all_hold(reply[0], values) else "n"
        reply = getattr(replies, key)
    steps, notices, operands, keywords, callee, finishers = reply
    if operands is None:
        operands = range(len(values))
    for function, step_operands, step_keywords in steps:
        positional, named = _gather(values, step_operands, step_keywords)
        values.append(positional if function is None else function(*positional, **named))
    if warn:
        for message, category in notices:
            _warn(message, category)
    positional, named = _gather(values, operands, keywords)
    return positional, named, callee, finishers, values


def finish(result: Any, finishers: tuple[Any, ...], values: list[Any]) -> Any:
    """What the caller gets for the `result` of the native call."""
    for function, operands, keywords in finishers:
        values.append(result)
        positional, named = _gather(values, operands, keywords)
        result = function(*positional, **named)
    return result


def _all_hold(checks: tuple[Check, ...], values: list[Any]) -> bool:
    for start, stop, guard in checks:
        for index in range(start, stop):
            if not holds(guard, values[index]):
                return False
    return True


def _gather(values: list[Any], operands: Sequence[Operand], keywords: tuple[str, ...]) -> Arguments:
    positional: list[Any] = []
    named: dict[str, Any] = {}
    count = len(operands) - len(keywords)
    for operand in operands:
        value = values[operand] if isinstance(operand, int) else operand[0]
        if len(positional) < count:
            positional.append(value)
        else:
            named[keywords[len(named)]] = value
    return positional, named


# The templates. Each twin has its own globals, where these two names are bound.
_replies: Replies
_target: Callable[..., Any]


def _function(*args: Any, **kwargs: Any) -> Any:
    positional, named, callee, finishers, values = rearrange(_replies, args, kwargs)  # noqa: F821
    function = _target if callee is None else callee  # noqa: F821
    return finish(function(*positional, **named), finishers, values)


def _generator(*args: Any, **kwargs: Any) -> Any:
    positional, named, callee, _, _ = rearrange(_replies, args, kwargs)  # noqa: F821
    return (yield from (callee or _target)(*positional, **named))  # noqa: F821


async def _coroutine(*args: Any, **kwargs: Any) -> Any:
    positional, named, callee, _, _ = rearrange(_replies, args, kwargs)  # noqa: F821
    return await (callee or _target)(*positional, **named)  # noqa: F821


async def _async_generator(*args: Any, **kwargs: Any) -> Any:
    positional, named, callee, _, _ = rearrange(_replies, args, kwargs)  # noqa: F821
    async for item in (callee or _target)(*positional, **named):  # noqa: F821
        yield item


_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_KINDS: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = [
    (inspect.iscoroutinefunction, _coroutine),
    (inspect.isgeneratorfunction, _generator),
    (inspect.isasyncgenfunction, _async_generator),
]
