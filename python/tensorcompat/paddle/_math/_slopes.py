"""Derivatives for kernels whose own are missing, or differ from PyTorch's."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor, _C_ops
from paddle.autograd import PyLayer

from .._rules.pointwise import Kernel, broadcast
from .._rules.writing import tracked

# Takes the gradient of the result and the operands, and gives the gradient of one operand.
Backward = Callable[..., Tensor]


class _Derived(PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, kernel: Kernel, rules: tuple[Backward, ...], *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        ctx.rules = [None if x.stop_gradient else r for r, x in zip(rules, inputs, strict=True)]
        return kernel(*[x.detach() for x in inputs])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensor()
        return tuple(rule and rule(grad, *inputs) for rule in ctx.rules)


def with_gradients(kernel: Kernel, *rules: Backward) -> Kernel:
    """A pointwise kernel with one backward rule for each of its operands."""

    def apply(*inputs: Tensor) -> Tensor:
        if not any(map(tracked, inputs)):
            return kernel(*inputs)
        return _Derived.apply(kernel, rules, *broadcast(*inputs))

    apply.__name__ = kernel.__name__
    return apply


def flat(grad: Tensor, *_: Tensor) -> Tensor:
    """The backward rule of a step function."""
    return _C_ops.full_like(grad, 0, grad.dtype, grad.place)
