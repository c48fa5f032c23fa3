"""What the planner answers. csrc/engine/plan.cpp and the twin read these tuples by position."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .guards import Guard

# An int counts through the call's positionals, its keyword values, then the results of the steps.
# A finisher's count goes on through the call's result and those of earlier finishers.
# A 1-tuple holds a constant.
Operand = int | tuple[object]


class Check(NamedTuple):
    """A guard on the call's values from `start` up to `stop`."""

    start: int
    stop: int
    guard: Guard


class Question(NamedTuple):
    """The planner must know whether all these checks hold before it can say more."""

    checks: tuple[Check, ...]


class Step(NamedTuple):
    """A call whose last operands go by `keywords`. With no function, a list of the operands."""

    function: Callable[..., Any] | None
    operands: tuple[Operand, ...]
    keywords: tuple[str, ...] = ()


class Plan(NamedTuple):
    """How to make the native call for every call of one shape."""

    steps: tuple[Step, ...]
    warnings: tuple[tuple[str, type[Warning]], ...]
    operands: tuple[Operand, ...] | None  # None leaves the values as they are
    keywords: tuple[str, ...]  # the names of the last operands
    callee: Callable[..., Any] | None = None  # in place of the adapted function
    finishers: tuple[Step, ...] = ()  # run after the call; the caller gets the last one's result
