"""Derivatives for kernels whose own are missing, or differ from PyTorch's."""

from collections.abc import Callable

from paddle import Tensor, _C_ops

from tensorcompat.paddle._kernels.aliasing import on_memory_of
from tensorcompat.paddle._kernels.gradients import attach
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.memory import alias

from ..rules.pointwise import Kernel, broadcast

# Takes the gradient of the result and the operands, and gives the gradient of one operand.
Backward = Callable[..., Tensor]


def with_gradients(kernel: Kernel, *rules: Backward) -> Kernel:
    """A pointwise kernel with one backward rule for each of its operands."""

    def apply(*inputs: Tensor) -> Tensor:
        if not any(map(tracked, inputs)):
            return kernel(*inputs)
        # Copies, so that a later change in place cannot reach the backward pass.
        saved = [_C_ops.assign(x) for x in broadcast(*inputs)]
        needed = [(rule, x) for rule, x in zip(rules, saved, strict=True) if not x.stop_gradient]

        def backward(grad: Tensor | None) -> list[Tensor | None]:
            return [None if grad is None else rule(grad, *saved) for rule, _ in needed]

        result = kernel(*[x.detach() for x in saved])
        return attach([x for _, x in needed], [result], backward, "Pointwise")[0]

    apply.__name__ = kernel.__name__
    return apply


def flat(grad: Tensor, *_: Tensor) -> Tensor:
    """The backward rule of a step function."""
    return _C_ops.full_like(grad, 0, grad.dtype, grad.place)


def unshared(x: Tensor) -> Tensor:
    """An input for a kernel that saves it where PyTorch's does not, as in `x -= x.max(0)[0]`."""
    return _C_ops.assign(x) if tracked(x) else x


def _unwatched(x: Tensor) -> Tensor:
    """The same memory and history under a new version counter, for values that are never read."""
    if not tracked(x) or x.is_leaf or 0 in x.shape:
        return x
    return on_memory_of(alias(x), _C_ops.unsqueeze(x, []))


# Beside a constant, PyTorch does not save the other operand, as `z[0] = z[0] * anchors` relies on.
def multiply(x: Tensor, y: Tensor) -> Tensor:
    if x.stop_gradient is y.stop_gradient:
        return _C_ops.multiply(x, y)
    return _C_ops.multiply(_unwatched(x), _unwatched(y))


def divide(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.divide(_unwatched(x) if y.stop_gradient and not x.stop_gradient else x, y)
