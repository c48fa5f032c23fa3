"""Python code in Paddle's backward pass."""

import functools
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from .grads import detach
from .promotion import CPU

SECOND_PASS = (
    "Trying to backward through the graph a second time, after its saved tensors were freed: "
    "give retain_graph=True to the first call"
)


class _Failure(threading.local):
    """What a callback last raised. Paddle turns it into an OSError with only its text."""

    error: BaseException | None = None


FAILURE = _Failure()
# The steps that can still run. Paddle frees one in `backward`, even with `retain_graph=True`.
LIVE_STEPS: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def callback(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function for Paddle's engine to call, whose exception `backward` will raise again."""

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        try:
            return function(*args)
        except BaseException as error:
            FAILURE.error = error
            raise

    return call


def handed_over(grad: Tensor | None) -> Tensor | None:
    """A gradient as user code expects it: Paddle's require grad even without a history."""
    if grad is None or (paddle.is_grad_enabled() and not grad.stop_gradient):
        return grad
    return grad.detach()


@functools.cache
def _layer(name: str) -> Any:
    def forward(ctx: Any, outputs: Callable[[], Any], step: Any, input: Tensor) -> Any:
        ctx.set_materialize_grads(False)
        ctx.step = step
        return outputs()

    def backward(ctx: Any, *grads: Tensor | None) -> Any:
        return ctx.step(*map(handed_over, grads))

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type(paddle.autograd.PyLayer)(name, (paddle.autograd.PyLayer,), methods)


def _step(name: str, input: Tensor, outputs: Sequence[Tensor], backward: Any) -> tuple[Tensor, ...]:
    """One step with one input."""
    shape, dtype, is_leaf = input.shape, input.dtype, input.is_leaf

    @callback
    def step(*grads: Tensor | None) -> Tensor | None:
        grad = backward(*grads)
        # Paddle's kernels crash on an absent gradient.
        return _C_ops.full(shape, 0, dtype, CPU) if grad is None and not is_leaf else grad

    alive = weakref.ref(step)
    LIVE_STEPS.add(step)

    @callback
    def guard(grad: Tensor) -> None:
        if alive() is None:  # Paddle has freed the step, and would crash
            raise RuntimeError(SECOND_PASS)

    results = _layer(name).apply(lambda: tuple(map(detach, outputs)), step, input)
    results = results if isinstance(results, tuple) else (results,)
    for result in results:
        result._register_grad_hook(guard)
    return results


def attach(
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    backward: Callable[..., Sequence[Tensor | None]],
    name: str = "Function",
) -> tuple[Tensor, ...]:
    """New tensors on the memory of `outputs`, whose gradients `backward` takes to `inputs`.

    All of `inputs` require grad. `backward` gets and gives None for a gradient that is absent.
    """
    if len(inputs) == 1:
        return _step(name, inputs[0], outputs, lambda *grads: backward(*grads)[0])
    # `paddle.grad` refuses a gradient for an input that it was not asked about, and does not say
    # which those are. So each input has a step of its own, which collects its gradient if it runs.
    waiting: dict[int, Tensor | None] = {}

    def share(*grads: Tensor | None) -> None:
        waiting.update(enumerate(backward(*grads)))

    token = [_C_ops.full([], 0, paddle.float32, CPU)]
    tokens = [
        _step(name, input, token, lambda _, at=at: waiting.pop(at))[0]
        for at, input in enumerate(inputs)
    ]
    return _step(name, functools.reduce(_C_ops.add, tokens), outputs, share)
