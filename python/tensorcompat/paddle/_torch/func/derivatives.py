"""`torch.func`'s derivatives, by the backward pass."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.graph import has_other_leaves, noting_constants

from ..autograd.derivatives import jacobians, pull, push, variable
from ..utils.pytree import TreeSpec, tree_flatten, tree_map, tree_map_only
from .vmap import check_options, with_randomness

__builtins__ = PORTED

Function = Callable[..., Any]
Argnums = int | tuple[int, ...]


def _tensors(tree: Any, what: str) -> tuple[list[Tensor], TreeSpec]:
    leaves, spec = tree_flatten(tree)
    for leaf in leaves:
        if not isinstance(leaf, Tensor):
            raise RuntimeError(f"{what} must be tensors, not {type(leaf).__name__}")
    return leaves, spec


class _Call:
    """A function, called on tensors of its own so that it can be differentiated by them."""

    def __init__(self, func: Function, primals: Sequence[Any], has_aux: bool) -> None:
        self.is_recorded = torch.is_grad_enabled()
        leaves, self.input_spec = _tensors(tuple(primals), "the arguments to differentiate by")
        with torch.enable_grad(), noting_constants() as self.constants:
            self.inputs = [variable(x, self.is_recorded) for x in leaves]
            returned = func(*self.input_spec.unflatten(self.inputs))
        if has_aux and not (isinstance(returned, tuple) and len(returned) == 2):
            raise RuntimeError("with has_aux=True, the function must return a pair: (output, aux)")
        self.returned, *aux = returned if has_aux else (returned,)
        self.outputs, self.output_spec = _tensors(self.returned, "the function's outputs")
        if not self.outputs:
            raise RuntimeError("the function returned no tensor to differentiate")
        self.creates = self.is_watched(*self.outputs)
        self.aux = self.released(aux)

    def is_watched(self, *tensors: Tensor) -> bool:
        """Whether an outer transform or backward pass may ask for the gradients of these."""
        return self.is_recorded and has_other_leaves(tensors, self.inputs, self.constants)

    def released(self, tree: Any) -> Any:
        return tree_map_only(Tensor, lambda x: x if self.is_watched(x) else x.detach(), tree)

    def with_aux(self, result: Any) -> Any:
        return (result, *self.aux) if self.aux else result


def _by_argnums(
    func: Function, args: Sequence[Any], kwargs: dict[str, Any], argnums: Argnums, has_aux: bool
) -> tuple[_Call, Callable[[Sequence[Any]], Any]]:
    """The call, and what lays out a value for each of its inputs as `argnums` asks."""
    chosen = argnums if isinstance(argnums, tuple) else (argnums,)
    if not chosen or not all(isinstance(n, int) and -len(args) <= n < len(args) for n in chosen):
        raise RuntimeError(
            f"argnums must be the position of one of the {len(args)} positional arguments, or a "
            f"tuple of them, not {argnums!r}"
        )
    places = [n % len(args) for n in chosen]
    if len(set(places)) < len(places):
        raise RuntimeError(f"argnums names an argument twice: {argnums}")

    def of_chosen(*primals: Any) -> Any:
        given = dict(zip(places, primals, strict=True))
        return func(*(given.get(n, arg) for n, arg in enumerate(args)), **kwargs)

    def laid_out(values: Sequence[Any]) -> Any:
        found = call.input_spec.unflatten(values)
        return found if isinstance(argnums, tuple) else found[0]

    call = _Call(of_chosen, [args[n] for n in places], has_aux)
    return call, laid_out


def _like(tree: Any, spec: TreeSpec, models: Sequence[Tensor], what: str) -> list[Tensor]:
    leaves, given = _tensors(tree, what)
    if given != spec or [x.shape for x in leaves] != [x.shape for x in models]:
        shapes = spec.unflatten(list(x.shape) for x in models)
        raise RuntimeError(f"{what} must be laid out as tensors of the shapes {shapes}")
    return leaves


@covers("torch.func.grad_and_value")
def grad_and_value(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    @functools.wraps(func, updated=())
    def transformed(*args: Any, **kwargs: Any) -> Any:
        call, laid_out = _by_argnums(func, args, kwargs, argnums, has_aux)
        if not isinstance(call.returned, Tensor) or call.returned.ndim:
            raise RuntimeError(
                "grad needs a function that returns one 0-d tensor: use vjp or jacrev for others"
            )
        found = pull(call.outputs, call.inputs, [None], call.creates, retains=call.creates)
        return laid_out(found), call.with_aux(call.released(call.returned))

    return transformed


@covers("torch.func.grad")
def grad(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    @functools.wraps(func, updated=())
    def transformed(*args: Any, **kwargs: Any) -> Any:
        found, value = grad_and_value(func, argnums, has_aux)(*args, **kwargs)
        return (found, value[1]) if has_aux else found

    return transformed


@covers("torch.func.vjp")
def vjp(func: Function, *primals: Any, has_aux: bool = False) -> Any:
    call = _Call(func, primals, has_aux)
    if not all(x.is_floating_point() or x.is_complex() for x in call.outputs):
        raise RuntimeError("vjp needs a function whose outputs are floating point or complex")

    def product(
        cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None
    ) -> Any:
        seeds = _like(cotangents, call.output_spec, call.outputs, "the cotangents")
        creates = torch.is_grad_enabled() if create_graph is None else create_graph
        creates = creates and (call.creates or any(seed.requires_grad for seed in seeds))
        found = pull(call.outputs, call.inputs, seeds, creates, retains=retain_graph or creates)
        return call.input_spec.unflatten(found)

    return call.released(call.returned), product, *call.aux


@covers("torch.func.jvp")
def jvp(
    func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False
) -> Any:
    if not isinstance(primals, tuple):
        raise RuntimeError(f"primals must be a tuple of arguments, not {type(primals).__name__}")
    call = _Call(func, primals, has_aux)
    vector = _like(tangents, call.input_spec, call.inputs, "the tangents")
    if strict and not all(x.requires_grad for x in call.outputs):
        raise RuntimeError("an output is independent of the inputs, which strict=True forbids")
    creates = call.creates or (call.is_recorded and any(x.requires_grad for x in vector))
    found = push(call.outputs, call.inputs, vector, creates)
    return call.released(call.returned), call.output_spec.unflatten(found), *call.aux


@covers("torch.func.jacrev")
def jacrev(
    func: Function,
    argnums: Argnums = 0,
    *,
    has_aux: bool = False,
    chunk_size: int | None = None,
    _preallocate_and_copy: bool = False,
) -> Function:
    """The rows are found one at a time, so the last two options have no memory to save."""
    check_options(chunk_size=chunk_size)

    @functools.wraps(func, updated=())
    def transformed(*args: Any) -> Any:
        call, laid_out = _by_argnums(func, args, {}, argnums, has_aux)
        if any(x.is_complex() for x in (*call.inputs, *call.outputs)):
            raise RuntimeError("a Jacobian needs real inputs and outputs: use view_as_real")
        return call.with_aux(
            tree_map(lambda x: laid_out(jacobians(x, call.inputs, call.creates)), call.returned)
        )

    return transformed


@covers("torch.func.jacfwd")
def jacfwd(
    func: Function, argnums: Argnums = 0, has_aux: bool = False, *, randomness: str = "error"
) -> Function:
    """The same matrix as `jacrev` gives, and found in the same way."""
    check_options(randomness=randomness)
    # Each column would have draws of its own, which one call of the function cannot give.
    return jacrev(with_randomness(func, randomness == "same"), argnums, has_aux=has_aux)


@covers("torch.func.hessian")
def hessian(func: Function, argnums: Argnums = 0) -> Function:
    return jacfwd(jacrev(func, argnums), argnums)
