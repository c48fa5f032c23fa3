"""Running the model itself at several sizes, for a program to be compared with."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.frames import users_line
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recording import Assumption

from .inputs import Values, shown
from .structure import CONSTANTS, leaves
from .tracing import Trace

__builtins__ = PORTED

_REACH = 64  # how far beyond twice its value a size is moved, to find one that is allowed
_FARTHEST, _MOST_ELEMENTS = 2**13, 2**22  # of a size, and of the inputs, to take the other branch


@dataclass
class Trial:
    values: Values
    inputs: list[Tensor]
    expected: list[Any]  # the leaves of the result

    def difference(self, result: Any) -> str | None:
        found = leaves(result)
        problems = map(_difference, found, self.expected)
        problem = next(filter(None, problems), None)
        if len(found) != len(self.expected):
            problem = f"{len(found)} results in place of {len(self.expected)}"
        return problem and f"{problem} at {shown(self.values) or 'the example'}"


def _difference(found: Any, expected: Any) -> str | None:
    if not (isinstance(found, Tensor) and isinstance(expected, Tensor)):
        are_constants = isinstance(found, CONSTANTS) and isinstance(expected, CONSTANTS)
        is_same = are_constants and (found is expected or found == expected)
        return None if is_same else f"{found!r} in place of {expected!r}"
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return (
            f"{found.dtype} {list(found.shape)} in place of {expected.dtype} {list(expected.shape)}"
        )
    if not expected.is_floating_point() and not expected.is_complex():
        return None if torch.equal(found, expected) else "other integers or bools"
    share = max(1e-3, 4 * torch.finfo(expected.dtype).eps)
    if not expected.is_complex() and expected.element_size() < 4:
        found, expected = found.float(), expected.float()
    sample = expected.flatten()[:: expected.numel() // 4096 + 1].abs()
    sample = sample[sample.isfinite() & (sample > 0)]
    usual = sample.median().item() if sample.numel() else 0.0
    if torch.allclose(found, expected, share, share * usual + 1e-5, equal_nan=True):
        return None
    return f"values that differ by {(found - expected).abs().max().item():.3g}"


class Trials:
    def __init__(self, model: Callable[..., Any], trace: Trace, example: list[Tensor]) -> None:
        self._model, self._trace, self._example = model, trace, example
        self._done: dict[str, Trial | None] = {}
        self._error: Exception | None = None

    def run(self, values: Values) -> Trial:
        arguments = self._trace.arguments
        result = arguments.call(self._model, arguments.resized(self._example, values))
        return Trial(values, arguments.resized(self._example, values), leaves(result))

    def _attempt(self, values: Values) -> Trial | None:
        """None at sizes that the model itself refuses."""
        if (key := shown(values)) not in self._done:
            try:
                self._done[key] = self.run(values)
            except Exception as error:
                self._done[key], self._error = None, error
        return self._done[key]

    def _groups(self, names: Iterable[str]) -> list[list[str]]:
        """Each name, and then those with equal values together, as a model may need them so."""
        typical, names = self._trace.typical, sorted(names)
        equal = [[other for other in typical if typical[other] == typical[name]] for name in names]
        return [[name] for name in names] + [group for group in equal if len(group) > 1]

    def _moved(self, choices: Callable[[int, int], Iterable[int]]) -> Values:
        """Sizes that the program allows, each the first of its choices that can be."""
        typical = self._trace.typical
        values = dict(typical)
        for at, group in enumerate(self._groups(typical)):
            if all(values[name] == typical[name] for name in group):
                options = (
                    {**values, **dict.fromkeys(group, n)} for n in choices(values[group[0]], at)
                )
                values = next(filter(self._is_allowed, options), values)
        return values

    def _is_allowed(self, values: Values) -> bool:
        return all(each.holds(values) for each in self._trace.assumptions)

    def at_several_sizes(self) -> list[Trial]:
        """At the example's, at larger, smaller and the least ones, and at the example's again."""
        own = self._trace.arguments.values(self._example)
        trials = [self.run(own)]
        others = [
            self._moved(
                lambda n, at: [*range(n + 1 + 2 * at, 2 * n + _REACH), *range(n + 1, n + 9)]
            ),
            self._moved(lambda n, at: range(max(n * 2 // 3 - at, min(n - 1, 2)), 0, -1)),
            self._moved(lambda n, at: range(1, n)),
            self._moved(lambda n, at: range(n - 1, 0, -1)),
        ]
        for values in others:
            is_new = all(values != trial.values for trial in trials)
            if is_new and len(trials) < 4 and (trial := self._attempt(values)):
                trials.append(trial)
        for name, value in own.items():
            if all(trial.values[name] == value for trial in trials):
                trials.append(self._with_other(name, own))
        return [*trials, self.run(own)]  # a model that keeps a state now gives another result

    def _with_other(self, name: str, own: Values) -> Trial:
        """A trial in which only this size has changed, or the error that it is not free."""
        value = own[name]
        for other in (2 * value, value + 1, value - 1):
            values = {**own, name: other}
            if other and self._is_allowed(values) and (trial := self._attempt(values)):
                return trial
        broken = [
            each for each in self._trace.assumptions if not each.holds({**own, name: value + 1})
        ]
        cause = None if broken else self._error
        line = broken[0].line if broken else users_line(cause)
        raise NotImplementedError(
            f"cannot export {line}\n  the model fixes the free size {name}, as it "
            + (f"assumes that {broken[0]}" if broken else f"fails at others ({cause})")
            + ": leave that size out of dynamic_shapes"
        ) from cause

    def against(self, assumption: Assumption) -> Iterator[Trial]:
        """Trials in which the model's own test goes the other way, and the model still works."""
        typical, arguments = self._trace.typical, self._trace.arguments
        needed = [each for each in self._trace.assumptions if not each.is_branch]
        for group in self._groups(assumption.names):
            value = typical[group[0]]
            sizes = sorted(range(1, max(_FARTHEST, 4 * value)), key=lambda n: abs(n - value))
            options = ({**typical, **dict.fromkeys(group, size)} for size in sizes)
            breaking = (values for values in options if not assumption.holds(values))
            nearest = [values for values, _ in zip(breaking, range(8), strict=False)]
            nearest = [values for values in nearest if all(each.holds(values) for each in needed)]
            for values in nearest[:1] + nearest[1:][-1:]:
                count = sum(math.prod(arguments.shape(each, values)) for each in arguments.inputs)
                if count > max(_MOST_ELEMENTS, 4 * sum(x.numel() for x in self._example)):
                    break
                if not (trial := self._attempt(values)):
                    break
                yield trial
