"""Python code in Paddle's backward pass."""

import functools
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor

from .grads import detach

SECOND_PASS = (
    "Trying to backward through the graph a second time, after its saved tensors were freed: "
    "give retain_graph=True to the first call"
)


class _Failure(threading.local):
    """What a callback last raised. Paddle turns it into an OSError with only its text."""

    error: BaseException | None = None


FAILURE = _Failure()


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
    def forward(ctx: Any, outputs: Callable[[], Any], backward: Any, *inputs: Tensor) -> Any:
        ctx.set_materialize_grads(False)
        ctx.step = backward
        return outputs()

    def backward(ctx: Any, *grads: Tensor | None) -> Any:
        return tuple(ctx.step(*map(handed_over, grads)))

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type(paddle.autograd.PyLayer)(name, (paddle.autograd.PyLayer,), methods)


def attach(
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    backward: Callable[..., Sequence[Tensor | None]],
    name: str = "Function",
) -> tuple[Tensor, ...]:
    """New tensors on the memory of `outputs`, whose gradients `backward` takes to `inputs`.

    All of `inputs` require grad. `backward` gets and gives None for a gradient that is absent.
    """
    step = callback(backward)
    alive = weakref.ref(step)

    @callback
    def guard(grad: Tensor) -> None:
        if alive() is None:  # Paddle has freed the step, and would crash
            raise RuntimeError(SECOND_PASS)

    results = _layer(name).apply(lambda: tuple(map(detach, outputs)), step, *inputs)
    results = results if isinstance(results, tuple) else (results,)
    for result in results:
        result._register_grad_hook(guard)
    return results
