"""The adapter again, as a Python function. Tracers cannot see into C, so they follow this."""

from __future__ import annotations

import builtins
import inspect
import warnings
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from .guards import holds
from .plan import Operand, Plan
from .planner import Planner

Arguments = tuple[list[Any], dict[str, Any]]


def make_twin(planner: Planner) -> FunctionType:
    """A function of the same kind as the planner's. Tracers need it to have no closure."""
    function = planner.function
    template: Callable[..., Any] = _function
    if inspect.iscoroutinefunction(function):
        template = _coroutine
    elif inspect.isgeneratorfunction(function):
        template = _generator
    elif inspect.isasyncgenfunction(function):
        template = _async_generator
    # Globals with a __name__ would be taken for those of the module that has that name.
    scope = {
        "__builtins__": builtins,
        "rearrange": rearrange,
        "_planner": planner,
        "_target": function,
    }
    return FunctionType(template.__code__.replace(), scope)


def rearrange(
    planner: Planner, args: tuple[Any, ...], kwargs: dict[str, Any], warn: bool = True
) -> Arguments:
    """The arguments of the native call."""
    values = [*args, *kwargs.values()]
    answers: tuple[bool, ...] = ()
    reply = planner(len(args), tuple(kwargs), answers)
    while not isinstance(reply, Plan):
        answer = all(holds(g, v) for start, stop, g in reply.checks for v in values[start:stop])
        answers = (*answers, answer)
        reply = planner(len(args), tuple(kwargs), answers)
    size = len(values)
    for function, operands, keywords in reply.steps:
        positional, named = _gather(values, operands, keywords)
        values.append(positional if function is None else function(*positional, **named))
    for message, category in reply.warnings if warn else ():
        warnings.warn(message, category, stacklevel=3)
    return _gather(
        values, range(size) if reply.operands is None else reply.operands, reply.keywords
    )


def _gather(values: list[Any], operands: Sequence[Operand], keywords: tuple[str, ...]) -> Arguments:
    found = [values[operand] if isinstance(operand, int) else operand[0] for operand in operands]
    count = len(found) - len(keywords)
    return found[:count], dict(zip(keywords, found[count:], strict=True))


# The templates. Each twin has its own globals, where these two names are bound.
_planner: Planner
_target: Callable[..., Any]


def _function(*args: Any, **kwargs: Any) -> Any:
    positional, named = rearrange(_planner, args, kwargs)  # noqa: F821
    return _target(*positional, **named)  # noqa: F821


def _generator(*args: Any, **kwargs: Any) -> Any:
    positional, named = rearrange(_planner, args, kwargs)  # noqa: F821
    return (yield from _target(*positional, **named))  # noqa: F821


async def _coroutine(*args: Any, **kwargs: Any) -> Any:
    positional, named = rearrange(_planner, args, kwargs)  # noqa: F821
    return await _target(*positional, **named)  # noqa: F821


async def _async_generator(*args: Any, **kwargs: Any) -> Any:
    positional, named = rearrange(_planner, args, kwargs)  # noqa: F821
    async for item in _target(*positional, **named):  # noqa: F821
        yield item
