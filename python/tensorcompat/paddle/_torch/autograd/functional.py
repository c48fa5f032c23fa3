"""Derivatives of a function: Jacobians, Hessians and their products with a vector."""

import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers, leave_out
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import detach
from tensorcompat.paddle._kernels.memory import alias
from tensorcompat.paddle._kernels.places import CPU
from tensorcompat.paddle._ops.rules.writing import overwrite

from .backward import grad
from .grad_mode import enable_grad

Tensors = tuple[Tensor, ...]

leave_out("torch.vmap torch.func", "Paddle has no function transforms: use autograd.functional")


def _as_tuple(value: Any, what: str) -> Tensors:
    values = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(item, Tensor) for item in values):
        raise TypeError(f"{what} must be a tensor or a tuple of tensors")
    return values


def _shaped_as(model: Any, values: Any) -> Any:
    return tuple(values) if isinstance(model, tuple) else values[0]


def _variable(tensor: Tensor, create_graph: bool) -> Tensor:
    """A tensor of its own to differentiate by, even if one input is given twice."""
    if create_graph and not tensor.stop_gradient:
        return _C_ops.assign(tensor)
    if kind(tensor) < Kind.FLOAT:
        raise RuntimeError("only floating point and complex tensors can require grad")
    tensor = detach(tensor)
    tensor.stop_gradient = False
    return tensor


def _zeros(tensor: Tensor) -> Tensor:
    return _C_ops.full(tensor.shape, 0, tensor.dtype, CPU)


class _Call:
    """A function, called on its inputs so that it can be differentiated."""

    def __init__(self, func: Any, inputs: Any, create_graph: bool, strict: bool) -> None:
        self.create_graph, self.strict, self.given = create_graph, strict, inputs
        self.inputs = tuple(_variable(x, create_graph) for x in _as_tuple(inputs, "inputs"))
        self.returned = func(*self.inputs)
        self.outputs = _as_tuple(self.returned, "the result of the function")

    def pull(self, outputs: Any, inputs: Any, seeds: Any, graph: bool | None = None) -> Tensors:
        """The gradients of `inputs`, with zeros for those that the outputs do not depend on."""
        graph = self.create_graph if graph is None else graph
        pairs = [pair for pair in zip(outputs, seeds, strict=True) if not pair[0].stop_gradient]
        found = [None] * len(inputs)
        if pairs:
            live, weights = zip(*pairs, strict=True)
            found = grad(live, inputs, weights, True, graph, allow_unused=True)
        if self.strict and (len(pairs) < len(outputs) or any(x is None for x in found)):
            raise RuntimeError("an output is independent of an input, which strict=True forbids")
        return tuple(
            _zeros(x) if slope is None else slope for x, slope in zip(inputs, found, strict=True)
        )

    def push(self, outputs: Tensors, vector: Tensors) -> Tensors:
        """The Jacobian times a vector, as the gradient of `pull`, which is linear in its seeds."""
        seeds = tuple(_variable(_zeros(output), False) for output in outputs)
        return self.pull(self.pull(outputs, self.inputs, seeds, True), seeds, vector)

    def gradient(self) -> Tensors:
        if isinstance(self.returned, tuple) or math.prod(self.returned.shape) != 1:
            raise RuntimeError("the function must return one tensor with a single element")
        return self.pull(self.outputs, self.inputs, [None], True)

    def vector(self, v: Any, models: Tensors) -> Tensors:
        if v is None:
            if len(models) != 1 or math.prod(models[0].shape) != 1:
                raise RuntimeError("v can be left out only where it would have a single element")
            return (paddle.ones_like(models[0]),)
        vector = _as_tuple(v, "v")
        if [x.shape for x in vector] != [x.shape for x in models]:
            raise RuntimeError(f"v must have the shapes {[list(x.shape) for x in models]}")
        return vector

    def jacobian(self, outputs: Tensors) -> list[Any]:
        blocks = []
        for output in outputs:
            count = math.prod(output.shape)
            basis = cast(paddle.eye(count, dtype="float32"), output.dtype)
            seeds = (basis[at].reshape(output.shape) for at in range(count))
            rows = [self.pull([output], self.inputs, [seed]) for seed in seeds]
            row = [
                paddle.stack([found[at] for found in rows]).reshape(output.shape + x.shape)
                if rows
                else _C_ops.full(output.shape + x.shape, 0, x.dtype, CPU)
                for at, x in enumerate(self.inputs)
            ]
            blocks.append(self.finished(self.given, row))
        return blocks

    def finished(self, model: Any, tensors: Any) -> Any:
        return _shaped_as(model, tensors if self.create_graph else list(map(detach, tensors)))

    def with_value(self, model: Any, product: Tensors) -> tuple[Any, Any]:
        return self.finished(self.returned, self.outputs), self.finished(model, product)


def _product(compute: Callable[[_Call, Any], tuple[Any, Tensors]]) -> None:
    @enable_grad()
    def product(
        func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
    ) -> Any:
        call = _Call(func, inputs, create_graph, strict)
        return call.with_value(*compute(call, v))

    product.__name__ = product.__qualname__ = compute.__name__
    covers(f"torch.autograd.functional.{compute.__name__}")(product)


@_product
def vjp(call: _Call, v: Any) -> tuple[Any, Tensors]:
    return call.given, call.pull(call.outputs, call.inputs, call.vector(v, call.outputs))


@_product
def jvp(call: _Call, v: Any) -> tuple[Any, Tensors]:
    return call.returned, call.push(call.outputs, call.vector(v, call.inputs))


@_product
def vhp(call: _Call, v: Any) -> tuple[Any, Tensors]:
    return call.given, call.pull(call.gradient(), call.inputs, call.vector(v, call.inputs))


@_product
def hvp(call: _Call, v: Any) -> tuple[Any, Tensors]:
    """A Hessian is symmetric, and `push` would need third derivatives of Paddle's kernels."""
    return call.given, call.pull(call.gradient(), call.inputs, call.vector(v, call.inputs))


def _check_strategy(strategy: str, vectorize: bool, strict: bool, create_graph: bool) -> None:
    """The strategies differ in speed alone, but PyTorch refuses some of their combinations."""
    if strategy not in ("forward-mode", "reverse-mode"):
        raise AssertionError(f"the strategy is 'forward-mode' or 'reverse-mode', not {strategy!r}")
    if strategy == "forward-mode" and (create_graph or not vectorize):
        raise NotImplementedError("forward-mode needs vectorize=True and create_graph=False")
    if strict and vectorize:
        raise RuntimeError("strict=True and vectorize=True cannot be combined")


@covers("torch.autograd.functional.jacobian")
@enable_grad()
def jacobian(
    func: Any,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    _check_strategy(strategy, vectorize, strict, create_graph)
    call = _Call(func, inputs, create_graph, strict)
    return _shaped_as(call.returned, call.jacobian(call.outputs))


class GradcheckError(RuntimeError):
    pass


@covers("torch.autograd.gradcheck")
def gradcheck(
    func: Any,
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """Compare the Jacobian with central differences. Inputs are changed in place, and put back.

    The whole dense Jacobian is taken once, so the options that relax that have nothing to relax.
    """
    further = check_grad_dtypes or check_batched_grad or check_batched_forward_grad
    if further or check_forward_ad or not check_backward_ad:
        raise unsupported("gradcheck", "its further checks", "only the backward pass is compared")
    inputs = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    varied = [x for x in inputs if isinstance(x, Tensor) and not x.stop_gradient]
    if not varied:
        raise ValueError("gradcheck needs at least one input that requires grad")

    def outputs() -> Tensor:
        returned = func(*inputs)
        found = returned if isinstance(returned, tuple | list) else (returned,)
        if any(kind(x) == Kind.COMPLEX for x in (*found, *varied)):
            raise unsupported("gradcheck", "complex tensors", "only real differences are taken")
        return paddle.concat([cast(x, paddle.float64).flatten() for x in found])

    def moved(input: Tensor, step: Tensor) -> Tensor:
        kept = _C_ops.assign(input.detach())
        overwrite(alias(input), kept + step)
        try:
            return outputs().detach()
        finally:
            overwrite(alias(input), kept)

    for index, input in enumerate(varied):
        steps = (cast(paddle.eye(input.size, dtype="float64") * eps, input.dtype)).unbind(0)
        steps = [step.reshape(input.shape) for step in steps]
        numerical = paddle.stack([moved(input, s) - moved(input, -s) for s in steps], 1) / (2 * eps)
        with enable_grad():
            flat = outputs()
            rows = [
                _zeros(input)
                if x.stop_gradient
                else grad(x, input, None, True, materialize_grads=True)[0]
                for x in flat.unbind(0)
            ]
        analytical = cast(paddle.stack(rows).reshape(numerical.shape), paddle.float64)
        if not ((analytical - numerical).abs() <= atol + rtol * numerical.abs()).all():
            if raise_exception:
                raise GradcheckError(f"Jacobian mismatch with respect to input {index}")
            return False
    return True


@covers("torch.autograd.functional.hessian")
@enable_grad()
def hessian(
    func: Any,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    _check_strategy(outer_jacobian_strategy, vectorize, strict, create_graph)
    call = _Call(func, inputs, create_graph, strict)
    return _shaped_as(inputs, call.jacobian(call.gradient()))
