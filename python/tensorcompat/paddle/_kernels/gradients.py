"""Gradients by formula.

Paddle lets a hook replace the gradient that reaches a step, by one of any shape. So a step that
changes nothing is recorded on the input, is given the result's memory, and has the formula as its
hook. Where there are several inputs or results, 0-d tokens tie their steps into the right order,
and the gradients go from hook to hook in Python.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import compress
from typing import Any, NoReturn

from paddle import Tensor

from tensorcompat.paddle._base.classes import DType
from tensorcompat.paddle._base.dtypes import bool_, float32, info
from tensorcompat.paddle._base.errors import unsupported

from . import arithmetic, creation, meta_device, reductions, views
from .casts import cast, widen
from .grads import grad_enabled, has_no_data, set_grad_enabled, tracked
from .passes import RUNNING, SECOND_PASS, empty_at_end
from .places import device_of
from .python_steps import attach
from .saved import History, can_pass, same, save

_TOKENS: dict[tuple[int, object], Tensor] = {}


def with_gradient(
    result: Any, inputs: Sequence[Tensor | None], backward: Callable[..., Any], *saved: Any
) -> Any:
    """`result`, a tensor or a tuple of them, with a gradient by formula.

    `backward(grad, needed, *saved)` returns a gradient, or None, for each of `inputs`. `grad` is
    laid out like `result`, with None in a tuple for an unused item, and `needed` says which inputs
    want a gradient. Changing a saved tensor in place fails the backward pass. Only what is in
    `saved` is freed by checkpointing, so `backward` should close over no large tensor. If the
    formula is written in kernels, there are second derivatives, through saved results too.
    """
    needed = [x is not None and not x.stop_gradient for x in inputs]
    if True not in needed or not grad_enabled():
        return result
    single = isinstance(result, Tensor)
    results = (result,) if single else result
    if has_no_data(results[0]):
        for x in results:
            meta_device.with_history(x, inputs)
        return result
    sources: list[Tensor] = list(compress(inputs, needed))
    step = _Step(backward, needed, single, saved)
    if saved and (positions := _positions(saved, results)):
        step.again = partial(_again, positions, len(results), list(map(History, sources)))
    if not all(map(can_pass, (*sources, *results))):
        attached = attach(sources, results, step.gradients, backward.__name__.strip("_<>"))
    elif single and len(sources) == 1 and (x := sources[0]).dtype is result.dtype:
        return same(_hooked(same(x), partial(step.only_gradient, x.shape), result))
    else:
        attached = _tied(sources, results, step)
    return attached[0] if single else attached


class _Step:
    """One recorded call. It holds no result that has this step as its history: that is a cycle."""

    __slots__ = ("again", "backward", "needed", "restore", "single")

    def __init__(self, backward: Any, needed: list[bool], single: bool, saved: Any) -> None:
        self.backward, self.needed, self.single = backward, needed, single
        self.restore = save(saved) if saved else None
        self.again: Callable[[_Step, Sequence[Any]], Sequence[Any]] | None = None

    def gradients(self, *grads: Tensor | None) -> list[Tensor | None]:
        """The gradients of the sources, each with memory of its own, as Paddle adds in place."""
        if self.backward is None:
            raise RuntimeError(SECOND_PASS)
        if grads[0] is None and all(grad is None for grad in grads):
            return [None] * sum(self.needed)
        saved = self.restore() if self.restore else ()
        if self.again and grad_enabled():
            saved = self.again(self, saved)
        found = self.backward(grads[0] if self.single else grads, self.needed, *saved)
        if grad_enabled():
            sources = [x for x in (*grads, *saved) if isinstance(x, Tensor)]
            found = [_or_refusal(grad, sources) for grad in found]
        running = RUNNING.current
        if running and not running.retains and (saved or not running.has_inputs):
            self.backward = self.restore = self.again = None
        owned: list[Tensor | None] = []
        for grad in compress(found, self.needed):
            owned.append(grad if grad is None else _unshared(grad, (*saved, *owned)))
        return owned

    def from_hook(self, grads: Sequence[Tensor | None], creates: bool) -> list[Tensor | None]:
        recording = grad_enabled()  # which follows `create_graph` in our own passes only
        creates = creates or (recording and RUNNING.current is not None)
        set_grad_enabled(creates)
        try:
            if not creates:  # Paddle's gradients all require grad
                grads = [grad if grad is None else grad.detach() for grad in grads]
            return self.gradients(*grads)
        except BaseException as error:
            RUNNING.error = error
            raise
        finally:
            set_grad_enabled(recording)

    def only_gradient(self, shape: Sequence[int], grad: Tensor) -> Tensor:
        """A gradient that has come through a step has a history only under `create_graph`."""
        return _fitted(self.from_hook((grad,), not grad.is_leaf)[0], shape, grad)


def _positions(saved: Sequence[Any], results: Sequence[Tensor]) -> dict[int, int]:
    """For each saved value that is a result, which one it is."""
    return {n: at for n, x in enumerate(saved) for at, y in enumerate(results) if x is y}


def _again(
    positions: dict[int, int], count: int, sources: list[History], step: _Step, saved: Sequence[Any]
) -> list[Any]:
    """The saved values, with the step recorded once more for those that are results."""
    histories = iter(sources)
    inputs = [next(histories).on() if wanted else None for wanted in step.needed]
    kept = {at: saved[n] for n, at in positions.items()}
    # A result that was not saved gets no gradient, so any tensor can stand for it.
    results = [kept[at] if at in kept else kept[min(kept)].detach() for at in range(count)]
    again = with_gradient(results[0] if step.single else results, inputs, step.backward, *saved)
    again = (again,) if step.single else again
    return [again[positions[n]] if n in positions else x for n, x in enumerate(saved)]


def _or_refusal(grad: Tensor | None, sources: Sequence[Tensor]) -> Tensor | None:
    """A formula is linear in the gradient that it gets, so only a zero may come without a history.

    Any other was computed outside the graph, and a second pass must not take it for a constant.
    """
    if grad is None or not grad.stop_gradient or not grad.is_dense() or 0 in grad.shape:
        return grad
    return with_gradient(grad, sources, _refusal) if (widen(grad) != 0).any() else grad


def _refusal(grad: Tensor, needed: list[bool]) -> NoReturn:
    raise unsupported("a second derivative", "this operation", "its gradient has no formula")


def _unshared(grad: Tensor, others: Sequence[Any]) -> Tensor:
    if not grad.is_dense():
        return grad
    for other in others:
        if isinstance(other, Tensor) and grad._is_shared_buffer_with(other):
            return views.clone(grad)
    return grad if grad.is_contiguous() else views.clone(grad)


def _hooked(new: Tensor, hook: Callable[[Tensor], Tensor | None], memory: Tensor) -> Tensor:
    """Move a new tensor to `memory`. `hook` gets its gradient, in the dtype that it had before."""
    new._register_grad_hook(hook)
    new._set_impl(memory)
    return new


def _fitted(grad: Tensor | None, shape: Sequence[int], given: Tensor) -> Tensor:
    """What a hook must return: a tensor, of the dtype that it was given."""
    if grad is None:
        return creation.full(shape, 0, given.dtype, device_of(given))
    return cast(grad, given.dtype)


def _token(dtype: DType, like: Tensor) -> Tensor:
    key = id(dtype), id(where := device_of(like))
    if key not in _TOKENS:
        _TOKENS[key] = creation.full([], 0, dtype, where)
    return _TOKENS[key]


def _tied(sources: Sequence[Tensor], results: Sequence[Tensor], step: _Step) -> tuple[Tensor, ...]:
    """Each result's hook leaves its gradient, the formula runs, and each source's hook collects."""
    found: dict[int, Tensor | None] = {}
    arrived: dict[int, Tensor] = {}
    count, token = len(results), _token(float32, results[0])

    def arrive(at: int, grad: Tensor) -> Tensor:
        arrived[at] = grad
        empty_at_end(arrived, found)
        if count == 1:
            run(grad)
        return _token(grad.dtype, grad).detach()

    def run(_: Tensor) -> None:
        creates = not next(iter(arrived.values())).is_leaf
        grads = [arrived.pop(at, None) for at in range(count)]
        found.update(enumerate(step.from_hook(grads, creates)))

    def collect(at: int, shape: Sequence[int], given: Tensor) -> Tensor:
        return _fitted(found.pop(at), shape, given)

    taps = [_hooked(same(x), partial(collect, n, x.shape), token) for n, x in enumerate(sources)]
    joined = same(taps[0]) if len(taps) == 1 else reduce(arithmetic.add, taps)
    if count == 1 and len(taps) > 1 and results[0].dtype is float32:
        return (same(_hooked(joined, partial(arrive, 0), results[0])),)
    if count > 1:
        joined._register_grad_hook(run)
    attached = []
    for at, result in enumerate(results):
        joined._set_impl(_token(result.dtype, result))
        attached.append(same(_hooked(same(joined), partial(arrive, at), result)))
    return tuple(attached)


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
