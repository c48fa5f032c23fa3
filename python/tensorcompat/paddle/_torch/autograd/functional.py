"""Derivatives of a function: Jacobians, Hessians and their products with a vector."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .derivatives import Tensors, jacobians, pull, push, variable
from .grad_mode import enable_grad

__builtins__ = PORTED


def _as_tuple(value: Any, what: str) -> Tensors:
    values = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(item, Tensor) for item in values):
        raise TypeError(f"{what} must be a tensor or a tuple of tensors")
    return values


def _shaped_as(model: Any, values: Any) -> Any:
    return tuple(values) if isinstance(model, tuple) else values[0]


def _vector(v: Any, models: Tensors) -> Tensors:
    if v is None:
        if len(models) != 1 or models[0].numel() != 1:
            raise RuntimeError("v can be left out only where it would have a single element")
        return (torch.ones_like(models[0]),)
    vector = _as_tuple(v, "v")
    if [x.shape for x in vector] != [x.shape for x in models]:
        raise RuntimeError(f"v must have the shapes {[list(x.shape) for x in models]}")
    return vector


class _Call:
    """A function, called on its inputs so that it can be differentiated."""

    def __init__(self, func: Any, inputs: Any, create_graph: bool, strict: bool) -> None:
        self.options, self.given = (create_graph, strict), inputs
        self.inputs = [variable(x, create_graph) for x in _as_tuple(inputs, "inputs")]
        self.returned = func(*self.inputs)
        self.outputs = _as_tuple(self.returned, "the result of the function")

    def gradient(self) -> Tensors:
        if isinstance(self.returned, tuple) or self.returned.numel() != 1:
            raise RuntimeError("the function must return one tensor with a single element")
        return pull(self.outputs, self.inputs, [None], True, self.options[1])

    def jacobian(self, outputs: Tensors) -> list[Any]:
        return [_shaped_as(self.given, jacobians(x, self.inputs, *self.options)) for x in outputs]

    def with_value(self, model: Any, product: Tensors) -> tuple[Any, Any]:
        value = self.outputs if self.options[0] else [x.detach() for x in self.outputs]
        return _shaped_as(self.returned, value), _shaped_as(model, product)


@covers("torch.autograd.functional.vjp")
@enable_grad()
def vjp(
    func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    call = _Call(func, inputs, create_graph, strict)
    product = pull(call.outputs, call.inputs, _vector(v, call.outputs), create_graph, strict)
    return call.with_value(inputs, product)


@covers("torch.autograd.functional.jvp")
@enable_grad()
def jvp(
    func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    call = _Call(func, inputs, create_graph, strict)
    product = push(call.outputs, call.inputs, _vector(v, call.inputs), create_graph, strict)
    return call.with_value(call.returned, product)


@covers("torch.autograd.functional.vhp torch.autograd.functional.hvp")
@enable_grad()
def vhp(
    func: Any, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """A Hessian is symmetric, and `push` would need third derivatives of Paddle's kernels."""
    call = _Call(func, inputs, create_graph, strict)
    product = pull(call.gradient(), call.inputs, _vector(v, call.inputs), create_graph, strict)
    return call.with_value(inputs, product)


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
