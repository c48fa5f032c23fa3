"""Steps of the backward pass that may give no gradient at all, as a user's function may.

They are Paddle's `PyLayer`s, which cost more than `with_gradient` does.
"""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor

from . import arithmetic, creation, meta_device
from .grads import detach, grad_enabled, has_no_data
from .passes import SECOND_PASS, callback, empty_at_end
from .placement import bring_back
from .places import device_of
from .saved import can_pass, same

# The steps that can still run. Paddle frees one in `backward`, even with `retain_graph=True`.
LIVE_STEPS: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def handed_over(grad: Tensor | None) -> Tensor | None:
    """A gradient as user code expects it: Paddle's require grad even without a history."""
    if grad is None or (grad_enabled() and not grad.stop_gradient):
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
    shape, dtype, where, is_leaf = input.shape, input.dtype, device_of(input), input.is_leaf
    devices = list(map(device_of, outputs))

    @callback
    def step(*grads: Tensor | None) -> Tensor | None:
        for grad, device in zip(grads, devices, strict=True):
            if grad is not None:
                bring_back(grad, device)
        grad = backward(*grads)
        # Paddle's kernels crash on an absent gradient.
        return creation.full(shape, 0, dtype, where) if grad is None and not is_leaf else grad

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
    # A partial pass would take the gradient of one result of a step for that of all.
    return tuple(same(x) if len(results) > 1 and can_pass(x) else x for x in results)


def attach(
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    backward: Callable[..., Sequence[Tensor | None]],
    name: str = "Function",
) -> tuple[Tensor, ...]:
    """New tensors on the memory of `outputs`, whose gradients `backward` takes to `inputs`.

    All of `inputs` require grad. `backward` gets and gives None for a gradient that is absent.
    """
    if has_no_data(outputs[0]):
        return tuple(meta_device.with_history(detach(x), inputs) for x in outputs)
    if len(inputs) == 1:
        return _step(name, inputs[0], outputs, lambda *grads: backward(*grads)[0])
    # `paddle.grad` refuses a gradient for an input that it was not asked about, and does not say
    # which those are. So each input has a step of its own, which collects its gradient if it runs.
    waiting: dict[int, Tensor | None] = {}

    def share(*grads: Tensor | None) -> None:
        empty_at_end(waiting)
        waiting.update(enumerate(backward(*grads)))

    token = [creation.full([], 0, paddle.float32, device_of(inputs[0]))]
    tokens = [
        _step(name, input, token, lambda _, at=at: waiting.pop(at))[0]
        for at, input in enumerate(inputs)
    ]
    return _step(name, functools.reduce(arithmetic.add, tokens), outputs, share)
