"""The backward pass: `backward` and `grad`."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels import grads
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import grad_enabled
from tensorcompat.paddle._kernels.passes import RUNNING, SECOND_PASS, Pass
from tensorcompat.paddle._kernels.places import CPU

from .grad_mode import enable_grad, set_grad_enabled
from .graph import has_python_steps, leaf_addresses, leaves_under
from .hooks import RETAINING, run_late_hooks, through_hooks

_core = paddle.base.core


def _listed(tensors: Any) -> list[Any]:
    if isinstance(tensors, Mapping):
        return list(tensors.values())
    return [tensors] if tensors is None or isinstance(tensors, Tensor) else list(tensors)


def _check_required(tensors: Sequence[Any], role: str) -> None:
    for index, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{role} {index} must be a tensor, not {type(tensor).__name__}")
        if tensor.stop_gradient:
            raise RuntimeError(f"{role} {index} does not require grad and does not have a grad_fn")


def _seeds(outputs: list[Tensor], given: Any) -> list[Tensor]:
    """The gradient with which each output starts."""
    _check_required(outputs, "output")
    seeds = [None] * len(outputs) if given is None else _listed(given)
    if len(seeds) != len(outputs):
        raise RuntimeError(f"got {len(seeds)} gradients for {len(outputs)} tensors")
    return [_seed(output, seed) for output, seed in zip(outputs, seeds, strict=True)]


def _seed(output: Tensor, seed: Tensor | None) -> Tensor:
    is_complex = kind(output) == Kind.COMPLEX
    if seed is None:
        if math.prod(output.shape) != 1 or is_complex:
            raise RuntimeError("grad can be implicitly created only for real scalar outputs")
        return _C_ops.full(output.shape, 1, output.dtype, CPU)
    if not isinstance(seed, Tensor):
        raise TypeError(f"a gradient must be a tensor or None, not {type(seed).__name__}")
    if seed.shape != output.shape or (kind(seed) == Kind.COMPLEX) != is_complex:
        raise RuntimeError(
            f"a gradient must have the shape of its output, {list(output.shape)}, and be complex "
            f"if that is: got one of shape {list(seed.shape)}"
        )
    return cast(seed, output.dtype)


def _run(this: Pass, create_graph: bool, engine: Callable[..., Any], *args: Any) -> Any:
    """Run a backward pass, and raise what PyTorch would."""
    if RETAINING:
        for tensor in list(RETAINING.values()):
            grads.current_grad(tensor)  # before this pass replaces it
    recording = grad_enabled()
    outer, RUNNING.current = RUNNING.current, this
    _core._set_has_grad(create_graph)
    try:
        return engine(*args)
    except Exception as error:
        raised, RUNNING.error = RUNNING.error, None
        if raised is not None and type(raised).__name__ in str(error):
            raise raised from raised.__cause__
        if "retain_graph" in str(error):
            raise RuntimeError(SECOND_PASS) from None
        if re.search(r"doesn't have any grad op|double_grad` is not registered", str(error)):
            raise unsupported(
                "autograd.grad", "create_graph=True", "a kernel used has no higher derivative"
            ) from error
        raise
    finally:
        RUNNING.current = outer
        _core._set_has_grad(recording)


@enable_grad()
def _apart(outputs: list[Tensor]) -> list[Tensor]:
    """Paddle takes no output twice, and stops at one that is also an input."""
    return [_C_ops.assign(output) for output in outputs]


def _partial(
    outputs: list[Tensor], inputs: list[Tensor], seeds: list[Tensor], retain: Any, create: bool
) -> list[Tensor | None]:
    """The gradient of each input, with None for one that the outputs do not depend on."""
    distinct = list({id(tensor): tensor for tensor in inputs}.values())
    retain, create = bool(create if retain is None else retain), bool(create)
    sources = leaf_addresses([*outputs, *seeds]) if create else set()
    outputs = _apart(outputs)
    seeds = [seed.detach() if seed.stop_gradient else seed for seed in seeds]
    found = _run(
        Pass(retain, True),
        create,
        paddle.grad,
        outputs,
        distinct,
        seeds,
        retain,
        create,
        True,
        True,
    )
    by_id = {}
    for tensor, grad in zip(distinct, found, strict=True):
        if grad is not None:
            # Paddle has a gradient require grad even when it is a constant.
            varies = create and not sources.isdisjoint(leaf_addresses([grad]))
            with set_grad_enabled(create):
                if grad.shape != tensor.shape:  # some kernels give a 0-d tensor one dimension
                    grad = _C_ops.reshape(grad, tensor.shape)
                by_id[id(tensor)] = through_hooks(tensor, grad if varies else grads.detach(grad))
    return [by_id.get(id(tensor)) for tensor in inputs]


@covers("torch.autograd.backward")
def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Any = None,
    inputs: Any = None,
) -> None:
    if grad_variables is not None and grad_tensors is not None:
        raise RuntimeError("give grad_tensors or grad_variables, its old name, but not both")
    outputs = _listed(tensors)
    seeds = _seeds(outputs, grad_variables if grad_tensors is None else grad_tensors)
    # `paddle.grad` works on a copy of the graph, which spares the steps that are written in Python.
    if inputs is None and (create_graph or (retain_graph and has_python_steps(outputs))):
        inputs = leaves_under(outputs)
    if inputs is not None:
        _accumulate(outputs, _listed(inputs), seeds, retain_graph, bool(create_graph))
    elif create_graph:
        raise unsupported(
            "backward",
            "create_graph=True, when Paddle code made a leaf",
            "Paddle builds a graph only for named tensors: give inputs=, or use autograd.grad",
        )
    else:
        outputs = _apart(outputs) if len(outputs) > 1 else outputs
        _run(
            Pass(bool(retain_graph), False),
            False,
            _core.eager.run_backward,
            outputs,
            seeds,
            bool(retain_graph),
            None,
        )


def _accumulate(
    outputs: list[Tensor], inputs: list[Tensor], seeds: list[Tensor], retain: Any, create: bool
) -> None:
    inputs = list({id(tensor): tensor for tensor in inputs}.values())
    if not inputs:
        raise RuntimeError("the inputs of backward() cannot be empty")
    _check_required(inputs, "input")
    for tensor, new in zip(inputs, _partial(outputs, inputs, seeds, retain, create), strict=True):
        if new is not None and (tensor.is_leaf or id(tensor) not in RETAINING):
            old = grads.current_grad(tensor)
            old = old.detach() if old is not None and old.is_leaf else old
            with set_grad_enabled(create):
                grads.store_grad(tensor, _C_ops.assign(new) if old is None else old + new)
                run_late_hooks(tensor)


@covers("Tensor.backward")
def _backward(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    backward(self, gradient, retain_graph, create_graph, inputs=inputs)


@covers("torch.autograd.grad")
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,  # PyTorch ignores it too
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    if materialize_grads and allow_unused is False:
        raise ValueError("materialize_grads=True needs allow_unused to be True or left out")
    names = list(inputs) if isinstance(inputs, Mapping) else None
    outputs, inputs = _listed(outputs), _listed(inputs)
    _check_required(inputs, "input")
    if is_grads_batched:
        rows = [
            _partial(outputs, inputs, _seeds(outputs, seeds), True, create_graph)
            for seeds in zip(*[seed.unbind(0) for seed in _listed(grad_outputs)], strict=True)
        ]
        found = [None if row[0] is None else paddle.stack(row) for row in zip(*rows, strict=True)]
    else:
        found = _partial(outputs, inputs, _seeds(outputs, grad_outputs), retain_graph, create_graph)
    for index, tensor in enumerate(inputs):
        if found[index] is None and materialize_grads:
            found[index] = zeros = paddle.zeros_like(tensor)
            zeros.stop_gradient = not create_graph
        elif found[index] is None and not allow_unused:
            raise RuntimeError(
                f"input {index} appears to not have been used in the graph: give "
                "allow_unused=True to get None for it"
            )
    return tuple(found) if names is None else dict(zip(names, found, strict=True))
