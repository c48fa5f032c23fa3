"""The backward pass that is running, as the Python code inside it sees it."""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

SECOND_PASS = (
    "cannot go backward through the graph a second time, as the first pass freed what it had "
    "saved: give that pass retain_graph=True"
)


@dataclass(slots=True)
class Pass:
    retains: bool  # whether saved tensors outlive it
    has_inputs: bool  # whether the caller named the tensors whose gradients it wants
    at_end: list[Callable[[], object]] = field(default_factory=list)
    tables: list[dict[int, Any]] = field(default_factory=list)
    outer: "Pass | None" = field(default_factory=lambda: RUNNING.current)  # as for a checkpoint


class _Running(threading.local):
    current: Pass | None = None  # None too in a pass that Paddle code began
    in_partial_pass = False  # of Paddle's, which finds the gradients of some tensors only
    error: BaseException | None = None  # Paddle turns it into an OSError with only its text


RUNNING: _Running = _Running()


def callback(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function for Paddle's engine to call, whose exception `backward` will raise again."""

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        try:
            return function(*args)
        except BaseException as error:
            RUNNING.error = error
            raise

    return call


def empty_at_end(*tables: dict[int, Any]) -> None:
    """Tables of gradients on their way. One that no step collects would keep the graph alive."""
    if running := RUNNING.current:
        running.tables += tables


def queue_callback(function: Callable[[], object]) -> None:
    """Call `function` when the running backward pass has stored all its gradients."""
    if RUNNING.current is None:
        raise RuntimeError("a callback can be queued only during a backward pass, as from a hook")
    RUNNING.current.at_end.append(function)


def outermost() -> Pass:
    """The pass that the user began, inside which any others run."""
    if (found := RUNNING.current) is None:
        raise RuntimeError("this backward pass was begun by Paddle code: begin it in ported code")
    while found.outer:
        found = found.outer
    return found
