"""What each run does with what it sees: PyTorch's writes it down, and Paddle's compares."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .journal import MAX_BYTES, Journal, Settings
from .summary import Array, Difference, Summary, difference, sample_of, size_of

# The spacing of the narrow floats, which widens the tolerance from their first use on.
_ROUNDING = {"bfloat16": 2.0**-7, "float16": 2.0**-10}


class Stop(BaseException):
    """Ends the script."""


@dataclass
class Call:
    key: Hashable
    layer: str  # its path in the model, and its class
    line: str
    is_model: bool = False
    inputs: str = "agreed"


class Forward(NamedTuple):
    inputs: list[Summary]
    weights: list[Summary]
    outputs: list[Summary]


class Weight(NamedTuple):
    before: Array  # a sample, from before the step
    read: Callable[[], Array]
    write: Callable[[Array], object]


class Recorder:
    name = "PyTorch"

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.settings: Settings = journal.get("settings")
        self.calls = self.gradients = self.steps = 0
        self.reached: set[tuple[str, str]] = set()  # weights with a gradient since the last step

    def before_call(self) -> None:
        if self.calls >= self.settings.calls:
            self._stop(f"after {self.calls} calls: --calls allows more")
        self._check_room(0)

    def _check_room(self, needed: int) -> None:
        if self.journal.written + needed > MAX_BYTES:
            self._stop(f"as its record would have passed {MAX_BYTES // 2**20} MB")

    def _stop(self, reason: str) -> None:
        self.journal.put("stopped early", reason)
        raise Stop

    def forward(self, call: Call, seen: Forward) -> None:
        self.journal.put(call.key, seen)
        self._count(calls=1)

    def gradient(self, key: Hashable, what: str, calls: Sequence[Call], seen: Summary) -> None:
        self.journal.put(key, seen)
        self._count(gradients=1)

    def step(self, call: Call, weights: Sequence[Weight]) -> None:
        self.end_of_pass()
        for number, weight in enumerate(weights):
            self._check_room((values := weight.read()).nbytes)
            self.journal.put((call.key, number), values)
        self.journal.put(call.key, len(weights))

    def end_of_pass(self) -> None:
        self.journal.put(("reached", self.steps), self.reached)
        self.reached, self.steps = set(), self.steps + 1

    def _count(self, calls: int = 0, gradients: int = 0) -> None:
        self.calls, self.gradients = self.calls + calls, self.gradients + gradients
        self.journal.put(f"calls on {self.name}", (self.calls, self.gradients))


class Checker(Recorder):
    name = "Paddle"

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.recorded: int = journal.get("calls on PyTorch")[0]
        self.is_whole = not journal.get("stopped early")
        self.tolerance, self.has_differed = self.settings.tolerance, False
        self.kink = self.largest_gradient = 0.0
        self.last_call: dict[str, Call] = {}

    def before_call(self) -> None:
        if self.has_differed or (self.calls >= self.recorded and not self.is_whole):
            raise Stop

    def forward(self, call: Call, seen: Forward) -> None:
        # PyTorch fuses some layers, so only the call of a whole model must have its like.
        if (want := self.journal.get(call.key)) is None:
            if call.is_model and self.is_whole:
                self._report("the call", [call], "PyTorch's run did not make it")
            return
        self._count(calls=1)
        self.last_call[call.layer] = call
        for output in want.outputs:
            self.tolerance = max(self.tolerance, 8 * _ROUNDING.get(output.kind.split()[0], 0))
        inputs, weights, outputs = map(_worst, seen, want)
        if inputs.relative > self.tolerance:
            call.inputs = f"already differed ({inputs.text}), so the cause lies before this layer"
        if weights.relative > self.tolerance:
            call.inputs += f"; its weights differed ({weights.text})"
        if outputs.relative > self.tolerance:
            self._report("the output", [call], outputs.text)

    def gradient(self, key: Hashable, what: str, calls: Sequence[Call], seen: Summary) -> None:
        if self.has_differed or (want := self.journal.get(key)) is None:
            return
        self._count(gradients=1)
        # The gradient of a bias before a norm is nothing but rounding.
        self.largest_gradient = max(self.largest_gradient, size_of(want.sample))
        found = difference(seen, want, self.largest_gradient / 100 if "bias" in what else 0)
        allowed = self.tolerance + self.kink
        # Rounding may put an element of a large tensor on the other side of a ReLU or a maximum.
        # That changes a few elements of one gradient, and then all that follow from it a little.
        is_kink = want.size > 2000 and found.relative * math.sqrt(want.size) < 10
        if is_kink and found.typical < min(allowed, found.relative / 10):
            self.kink = max(self.kink, 10 * found.relative)
        elif found.relative > allowed:
            self._report(f"the gradient of {what}", calls, found.text)

    def step(self, call: Call, weights: Sequence[Weight]) -> None:
        self.end_of_pass()
        if self.has_differed or (count := self.journal.get(call.key)) is None:
            if not self.has_differed and self.is_whole:
                self._report("the step", [call], "PyTorch's run did not take it")
            raise Stop
        if count != len(weights):
            self._report("the step", [call], f"it changes {len(weights)} tensors, not {count}")
            raise Stop
        moves, errors = [np.zeros(0)], [np.zeros(0)]
        for number, weight in enumerate(weights):
            want = self.journal.get((call.key, number))
            got, wanted = sample_of(weight.read().reshape(-1)), sample_of(want.reshape(-1))
            moves.append(wanted - weight.before)
            errors.append(np.abs(got - wanted) - np.abs(wanted) * self.tolerance / 1000)
            weight.write(want)
        # Adam makes whole steps of gradients that are only rounding, so a few may differ.
        move, error = (
            size_of(np.concatenate(moves)),
            np.quantile(np.concatenate([*errors, [0]]), 0.5),
        )
        if error > move * 10 * (self.tolerance + self.kink):
            self._report("the step", [call], f"{error:.3g} in changes of size {move:.3g}")
            raise Stop
        self.kink = self.largest_gradient = 0.0

    def end_of_pass(self) -> None:
        for layer, name in sorted(
            (self.journal.get(("reached", self.steps)) or set()) - self.reached
        ):
            if layer in self.last_call:
                self._report(f"the gradient of {name}", [self.last_call[layer]], "there is none")
        self.reached, self.steps = set(), self.steps + 1

    def _report(self, what: str, calls: Sequence[Call], size: str) -> None:
        if self.has_differed:
            return
        self.has_differed = True
        lines = [
            f"First difference: {what} of {calls[0].layer}",
            f"  at {calls[0].line}",
            *(
                f"  or of {call.layer}, which took the same tensor at {call.line}"
                for call in calls[1:]
            ),
            f"  difference: {size}",
            f"  its inputs {calls[0].inputs}",
        ]
        self.journal.put("difference", "\n".join(lines))


def _worst(got: Sequence[Summary], want: Sequence[Summary]) -> Difference:
    if len(got) != len(want):
        return Difference(math.inf, math.inf, f"{len(got)} tensors, and on PyTorch {len(want)}")
    return max(map(difference, got, want), default=Difference(0, 0, "none"))
