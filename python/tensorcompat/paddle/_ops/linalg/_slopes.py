"""Gradients by formula, for routines whose own in Paddle are wrong or missing."""

import functools
from collections.abc import Callable
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._torch.autograd.function import Function

Results = Callable[..., tuple[Any, ...]]


class Linalg(Function):
    @staticmethod
    def forward(ctx: Any, compute: Results, slope: Results, *inputs: Tensor) -> Any:
        results = compute(*(x.detach() for x in inputs))
        ctx.slope = slope
        ctx.save_for_backward(*inputs, *results)
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> Any:
        if all(grad is None for grad in grads):
            return (None,) * len(ctx.needs_input_grad)
        return None, None, *ctx.slope(*ctx.saved_tensors, *grads)


def gradient(slope: Results) -> Callable[[Results], Results]:
    """Differentiate a function from tensors to a tuple of tensors by a formula.

    `slope` takes the inputs, the results and the results' gradients (None for those not used),
    then the function's keyword options. It returns the gradients of the inputs.
    """

    def decorate(compute: Results) -> Results:
        @functools.wraps(compute)
        def call(*inputs: Tensor, **options: Any) -> Any:
            if not any(map(tracked, inputs)):
                return compute(*inputs, **options)
            steps = (functools.partial(step, **options) for step in (compute, slope))
            return Linalg.apply(*steps, *inputs)

        return call

    return decorate
