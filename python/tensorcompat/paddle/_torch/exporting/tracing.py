"""Running a model once on tensors that have no values, to record its program."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.frames import users_line
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recording import Assumption, Program, Recorder, Sizes
from tensorcompat.paddle._kernels.recording.recorder import Unrecordable

from .inputs import Arguments, Values
from .structure import CONSTANTS, Slot, leaves, split

__builtins__ = PORTED


@dataclass
class Trace:
    arguments: Arguments
    typical: Values  # the sizes at which its questions were answered
    program: Program
    outline: Any  # of the result
    assumptions: list[Assumption]


@contextlib.contextmanager
def attributes_kept() -> Iterator[None]:
    """Put back the attributes of each module that is called, such as a table that it caches."""
    saved: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}

    def save(module: Any, args: Any) -> None:
        if id(vars(module)) not in saved:
            for each in module.modules():
                for state in (vars(each), each._buffers, each._parameters):
                    saved.setdefault(id(state), (state, dict(state)))

    with torch.nn.modules.module.register_module_forward_pre_hook(save):
        try:
            yield
        finally:
            for state, before in saved.values():
                state.clear()
                state.update(before)


def _record(model: Callable[..., Any], arguments: Arguments, example: list[Tensor]) -> Trace:
    # A size of 1 is seldom typical: models treat it apart, to broadcast or to skip a mask.
    typical = {name: max(value, 2) for name, value in arguments.values(example).items()}
    recorder = Recorder(sizes := Sizes(typical))
    with attributes_kept(), recorder.recording():
        inputs = [recorder.add_input(x.name, x.shape, x.dtype) for x in arguments.inputs]
        tensors, outline = split(arguments.call(model, inputs))
        for leaf in leaves(outline):
            if not isinstance(leaf, (Slot, *CONSTANTS)):
                raise Unrecordable(
                    f"the result holds a {type(leaf).__name__}: return tensors, in tuples, "
                    "lists, dicts or dataclasses"
                )
        if not tensors:
            raise Unrecordable("the result holds no tensor")
        recorder.add_outputs(tensors)
    return Trace(arguments, typical, recorder.program, outline, list(sizes.assumptions.values()))


def _in_multiples(model: Callable[..., Any], arguments: Arguments, example: list[Tensor]) -> Any:
    """A trace for sizes that are multiples of something, as patches and windows need, or None."""
    values = arguments.values(example)

    def attempt(steps: Values) -> Trace | None:
        sizes = {
            name: step * Dim(f"{name}_over_{step}") for name, step in steps.items() if step > 1
        }
        with contextlib.suppress(Exception):
            return _record(model, arguments.with_sizes(sizes), example)
        return None

    steps = dict(values)
    if max(values.values(), default=1) == 1 or (found := attempt(steps)) is None:
        return None
    for name, value in values.items():
        for step in (step for step in range(1, value) if value % step == 0):
            if trace := attempt({**steps, name: step}):
                found, steps[name] = trace, step
                break
    return found


def trace(model: Callable[..., Any], arguments: Arguments, example: list[Tensor]) -> Trace:
    values = arguments.values(example)
    try:
        return _record(model, arguments, example)
    except Unrecordable as error:
        raise NotImplementedError(f"cannot export {users_line(error)}\n  {error}") from error
    except Exception as error:
        if found := _in_multiples(model, arguments, example):
            return found
        advice = (
            f"\n  If this line needs one of the free sizes {list(values)} as a number, or works "
            "at one size only, leave that size out of dynamic_shapes. x.shape[0] can be free, "
            "and len(x) cannot; a free size takes + - * // and %, and no floats."
        )
        reason = f"{type(error).__name__}: {error}{advice if values else ''}"
        raise NotImplementedError(f"cannot export {users_line(error)}\n  {reason}") from error
