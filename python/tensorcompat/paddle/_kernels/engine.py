"""Running Paddle's backward pass: to the leaves, or to named tensors."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import paddle
from paddle import Tensor

from tensorcompat.paddle._base.errors import unsupported

from . import aliasing, arithmetic, graph, hooks, views
from .grads import LEAVES, current_grad, detach, grad_mode, store_grad
from .kernel import spanning_devices
from .passes import RUNNING, SECOND_PASS, Pass
from .placement import bring_back
from .places import device_of
from .python_steps import LIVE_STEPS

_eager = paddle.base.core.eager
# Paddle keeps the state of a partial pass in one object, for all threads.
_ONE_PARTIAL_PASS = threading.RLock()
# Paddle's steps with several results. A partial pass takes the gradient of one for that of all.
_SEVERAL_RESULTS = re.compile("Split|Unbind|Unstack|Meshgrid|BroadcastTensors|Rnn|Svd|Qr|Eig")
_NO_HIGHER_DERIVATIVE = re.compile(
    "doesn't have any grad op|double_grad` is not registered|grad grad only supports"
)


@contextlib.contextmanager
def _running(this: Pass, creates: bool) -> Iterator[None]:
    """A block in which hooks and callbacks run as a part of this pass."""
    outer, RUNNING.current = RUNNING.current, this
    try:
        with grad_mode(creates):
            yield
    finally:
        RUNNING.current = outer


def _run(this: Pass, creates: bool, engine: Callable[..., Any], *args: Any) -> Any:
    """Run a backward pass, and raise what PyTorch would."""
    hooks.keep_retained()
    outer, RUNNING.current = RUNNING.current, this
    try:
        with grad_mode(creates):
            return engine(*args)
    except Exception as error:
        raised, RUNNING.error = RUNNING.error, None
        if raised is not None and type(raised).__name__ in str(error):
            raise raised from raised.__cause__
        if "retain_graph" in str(error):
            raise RuntimeError(SECOND_PASS) from None
        if _NO_HIGHER_DERIVATIVE.search(str(error)):
            raise unsupported(
                "autograd.grad", "create_graph=True", "a kernel used has no higher derivative"
            ) from error
        raise
    finally:
        RUNNING.current = outer
        for table in this.tables:
            table.clear()


def _finish(this: Pass, creates: bool) -> None:
    with _running(this, creates):  # a callback may queue another
        for function in this.at_end:
            function()


def _apart(outputs: Sequence[Tensor]) -> list[Tensor]:
    """Paddle takes no output twice, and stops at one that is also an input."""
    with grad_mode(True):
        return list(map(views.clone, outputs))


@spanning_devices
def backward(outputs: Sequence[Tensor], seeds: Sequence[Tensor], retains: bool) -> None:
    """Add to the gradient of every leaf. Without `seeds`, each output starts with ones."""
    # A partial pass works on a copy of the graph, which spares the steps that Paddle would free.
    if retains and LIVE_STEPS and _has_python_steps(outputs) and graph.leaves_under(outputs):
        return accumulate(outputs, None, seeds, True, False)
    this = Pass(retains, False)
    outputs = _apart(outputs) if len(outputs) > 1 else outputs
    _run(this, False, _eager.run_backward, outputs, seeds, retains, None)
    return _finish(this, False) if this.at_end else None


def _has_python_steps(outputs: Sequence[Tensor]) -> bool:
    return any("PyLayer" in node.name() for _, node in graph.steps_under(outputs))


@spanning_devices
def accumulate(
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor] | None,
    seeds: Sequence[Tensor],
    retains: bool,
    creates: bool,
) -> None:
    """Add to the gradients of `inputs`, or of every leaf."""
    this = Pass(retains, inputs is not None)
    inputs = _distinct(_leaves(outputs) if inputs is None else inputs)
    found = _partial(this, outputs, inputs, seeds, creates)
    with _running(this, creates):
        for x, new in zip(inputs, found, strict=True):
            if new is not None and not hooks.retains_grad(x):
                old = current_grad(x)
                old = old.detach() if old is not None and old.is_leaf else old
                store_grad(x, views.clone(new) if old is None else _sum(old, new))
                hooks.run_late_hooks(x)
    _finish(this, creates)


def _sum(old: Tensor, new: Tensor) -> Tensor:
    return arithmetic.add(old, new) if old.is_dense() and new.is_dense() else old + new


@spanning_devices
def gradients(
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor],
    seeds: Sequence[Tensor],
    retains: bool,
    creates: bool,
) -> list[Tensor | None]:
    """The gradient of each input, with None for one that the outputs do not depend on."""
    this, distinct = Pass(retains, True), _distinct(inputs)
    found = _partial(this, outputs, distinct, seeds, creates)
    by_id = dict(zip(map(id, distinct), found, strict=True))
    _finish(this, creates)
    return [by_id[id(x)] for x in inputs]


def _distinct(tensors: Sequence[Tensor]) -> list[Tensor]:
    return list({id(x): x for x in tensors}.values())


def _leaves(outputs: Sequence[Tensor]) -> list[Tensor]:
    if (leaves := graph.leaves_under(outputs)) is None:
        raise unsupported(
            "this backward pass",
            "a leaf that Paddle made",
            "it needs the leaves by name: give inputs=, or use autograd.grad",
        )
    return leaves


def _partial(
    this: Pass,
    outputs: Sequence[Tensor],
    inputs: list[Tensor],
    seeds: Sequence[Tensor],
    creates: bool,
) -> list[Tensor | None]:
    forward = dict(graph.steps_under([*outputs, *seeds])) if creates else {}
    seeds = [seed.detach() if seed.stop_gradient else seed for seed in seeds]
    run = _within_partial_pass if RUNNING.in_partial_pass else _by_paddle
    found = run(this, _apart(outputs), inputs, seeds, creates)
    if creates:
        graph.note_constants((grad for grad in found if grad is not None), forward)

    def finished(x: Tensor, grad: Tensor) -> Tensor:
        if grad.shape != x.shape:  # some kernels give a 0-d tensor one dimension
            grad = views.reshape(grad, x.shape)
        bring_back(grad, device_of(x))
        # Paddle has a gradient require grad even when it is a constant.
        varies = creates and any(address in forward for address, _ in graph.steps_under([grad]))
        grad = grad if varies else detach(grad)
        return hooks.through_hooks(x, grad) if run is _by_paddle else grad

    with _running(this, creates):
        return [g if g is None else finished(x, g) for x, g in zip(inputs, found, strict=True)]


@contextlib.contextmanager
def _watching(tensors: Sequence[Tensor]) -> Iterator[dict[int, Tensor]]:
    """The gradients that reach these tensors, which are no leaves, by their ids."""
    found: dict[int, Tensor] = {}

    def keep(key: int, grad: Tensor | None) -> None:
        if grad is not None:
            found[key] = views.clone(grad)

    added = [(x, x._register_grad_hook(partial(keep, id(x)))) for x in tensors]
    try:
        yield found
    finally:
        for x, key in added:
            x._remove_grad_hook(key)


def _is_one_of_several(x: Tensor) -> bool:
    return not x.is_leaf and bool(_SEVERAL_RESULTS.match(graph.node_of(x).name()))


def _tensor_under(x: Tensor) -> Tensor:
    base = aliasing.base_of(x)
    return _leaves([x])[0] if base.stop_gradient or _is_one_of_several(base) else base


def _by_paddle(
    this: Pass, outputs: list[Tensor], inputs: list[Tensor], seeds: list[Tensor], creates: bool
) -> list[Tensor | None]:
    watched = list(filter(_is_one_of_several, inputs))
    asked = [x for x in inputs if all(x is not other for other in watched)]
    if watched:  # the pass goes on to a tensor under each, so that their hooks run
        asked = _distinct([*asked, *map(_tensor_under, watched)])
        this.retains = True
    options: tuple[Any, ...] = this.retains, creates, True, True, [], None
    with _ONE_PARTIAL_PASS, _watching(watched) as found:
        RUNNING.in_partial_pass = True
        try:
            given = _run(this, creates, _eager.run_partial_grad, outputs, asked, seeds, *options)
        finally:
            RUNNING.in_partial_pass = False
    found |= zip(map(id, asked), given, strict=True)
    return [found.get(id(x)) for x in inputs]


def _within_partial_pass(
    this: Pass, outputs: list[Tensor], inputs: list[Tensor], seeds: list[Tensor], creates: bool
) -> list[Tensor | None]:
    """Paddle's partial passes do not nest. So this is a whole one, with the gradients put aside."""
    if creates:
        raise unsupported(
            "autograd.grad",
            "create_graph=True, inside another autograd.grad",
            "Paddle builds one graph of gradients at a time",
        )
    this.retains = True
    LEAVES.update({id(x): x for x in inputs if x.is_leaf})
    aside = [(x, current_grad(x)) for x in graph.ported_leaves_under(outputs)]
    aside = [(x, old.detach() if old is not None and old.is_leaf else old) for x, old in aside]
    for x, _ in aside:
        store_grad(x, None)
    try:
        with _watching([x for x in inputs if not x.is_leaf]) as found:
            _run(this, False, _eager.run_backward, outputs, seeds, True, None)
        found |= {id(x): new.detach() for x, _ in aside if (new := x.grad) is not None}
    finally:
        for x, old in aside:
            store_grad(x, old)
    return [found.get(id(x)) for x in inputs]
