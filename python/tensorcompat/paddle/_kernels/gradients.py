"""Python code in Paddle's backward pass."""

import functools
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.classes import DType
from tensorcompat.paddle._base.dtypes import bool_, info

from . import arithmetic, creation, reductions, views
from .casts import cast, widen
from .grads import detach, grad_enabled, tracked
from .places import CPU, device_of

SECOND_PASS = (
    "Trying to backward through the graph a second time, after its saved tensors were freed: "
    "give retain_graph=True to the first call"
)
CHANGED_IN_PLACE = (
    "a tensor that the backward pass needs has been modified by an inplace operation: "
    "clone() it first, or use the form that returns a new tensor"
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


def with_gradient(
    result: Any, inputs: Sequence[Tensor | None], backward: Callable[..., Any], *saved: Any
) -> Any:
    """`result`, a tensor or a tuple of them, with a gradient by formula.

    `backward(grad, needed, *saved)` returns a gradient, or None, for each of `inputs`. `grad` is
    laid out like `result`, with None in a tuple for an unused item, and `needed` says which inputs
    want a gradient. Changing a saved tensor in place fails the backward pass. If the formula is
    written in kernels, there are second derivatives, through saved results too.
    """
    needed = [x is not None and tracked(x) for x in inputs]
    if not any(needed):
        return result
    single = isinstance(result, Tensor)
    results = (result,) if single else result
    sources = [x for x, wanted in zip(inputs, needed, strict=True) if wanted]
    positions = [next((at for at, y in enumerate(results) if y is x), None) for x in saved]
    versions = [(x, x.inplace_version) for x in saved if isinstance(x, Tensor)]
    if any(at is not None for at in positions):  # their histories as they are now
        inputs = [
            views.reshape(x, x.shape) if w else x for x, w in zip(inputs, needed, strict=True)
        ]
    else:
        inputs, result = (), None

    def step(*grads: Tensor | None) -> list[Tensor | None]:
        if all(grad is None for grad in grads):
            return [None] * sum(needed)
        if any(x.inplace_version != version for x, version in versions):
            raise RuntimeError(CHANGED_IN_PLACE)
        values = saved
        if inputs and grad_enabled():  # holding the attached results would be a cycle
            again = with_gradient(result, inputs, backward, *saved)
            again = (again,) if single else again
            values = tuple(
                x if at is None else again[at] for x, at in zip(saved, positions, strict=True)
            )
        found = backward(grads[0] if single else grads, needed, *values)
        return [grad for grad, wanted in zip(found, needed, strict=True) if wanted]

    attached = attach(sources, results, step, backward.__name__.strip("_<>"))
    return attached[0] if single else attached


def constant(shape: Sequence[int], value: complex, dtype: DType, *sources: Tensor | None) -> Tensor:
    """A result that no element of `sources` affects, yet that requires grad when they do."""
    given = [x for x in sources if x is not None]
    where = device_of(given[0])
    result = creation.full(shape, value, info(dtype).wide, where)
    for x in filter(tracked, given):
        total = cast(reductions.sum(widen(x), list(range(len(x.shape))), False), result.dtype)
        never = creation.full([], False, bool_, where)
        result = arithmetic.add(result, arithmetic.where(never, total, creation.scalar(0, total)))
    return cast(result, dtype)
