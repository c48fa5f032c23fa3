"""The rules of the backward pass: each tensor that it reaches gets a gradient of its own shape."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor

from .dispatch import rule
from .tensors import MetaTensor, dense, describe, with_history, with_layout

rule("grads.current_grad grads.grad_of")(lambda x: x.grad)
rule("graph.last_step")(lambda x: ("MetaBackward0", 0))
rule("grads.store_grad")(lambda x, grad: vars(x).update(_gradient=grad))


def _reached(outputs: Sequence[Tensor]) -> dict[int, MetaTensor]:
    found: dict[int, MetaTensor] = {}
    waiting = list(outputs)
    while waiting:
        x = waiting.pop()
        if isinstance(x, MetaTensor) and id(x) not in found:
            found[id(x)] = x
            waiting += x._sources
    return found


@rule("engine.gradients")
def _gradients(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], seeds: Any, retains: bool, creates: bool
) -> list[Tensor | None]:
    reached, sources = _reached(outputs), outputs if creates else ()
    return [
        with_history(with_layout(dense(describe(x))), sources) if id(x) in reached else None
        for x in inputs
    ]


@rule("engine.accumulate")
def _accumulate(outputs: Sequence[Tensor], inputs: Sequence[Tensor] | None, *options: Any) -> None:
    if inputs is None:
        inputs = [x for x in _reached(outputs).values() if x.is_leaf or "retains_grad" in vars(x)]
    for x, gradient in zip(inputs, _gradients(outputs, inputs, *options), strict=True):
        if x.grad is None:
            vars(x)["_gradient"] = gradient


rule("engine.backward")(lambda outputs, *options: _accumulate(outputs, None, *options, False))
