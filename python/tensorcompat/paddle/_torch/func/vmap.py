"""`vmap`, as a loop over the batch."""

import functools
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..utils.pytree import TreeSpec, tree_flatten

__builtins__ = PORTED

Function = Callable[..., Any]


def check_options(randomness: str = "error", chunk_size: int | None = None) -> None:
    if randomness not in ("error", "different", "same"):
        raise RuntimeError(f"randomness is 'error', 'different' or 'same', not {randomness!r}")
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"chunk_size must be None or at least 1, not {chunk_size}")


def with_randomness(func: Function, allowed: bool) -> Function:
    """`func`, which fails if it draws a random number when that is not allowed."""

    @functools.wraps(func, updated=())
    def guarded(*args: Any, **kwargs: Any) -> Any:
        before = torch.get_rng_state()
        returned = func(*args, **kwargs)
        if not torch.equal(before, torch.get_rng_state()):
            raise RuntimeError(
                "the mapped function drew random numbers: give vmap randomness='different' or "
                "'same', or jacfwd randomness='same', or draw them outside"
            )
        return returned

    return func if allowed else guarded


def _for_each_leaf(dims: Any, spec: TreeSpec, name: str) -> list[int | None]:
    """A dimension for each leaf, from one for the whole tree or for each of its branches."""
    if dims is None or isinstance(dims, int):
        return [dims] * spec.num_leaves
    branches, own = tree_flatten(dims, lambda node: node is not dims)
    if isinstance(dims, dict) and spec.type is type(dims) and set(dims) == set(spec.context):
        branches = [dims[key] for key in spec.context]
    elif own.is_leaf() or own.type is not spec.type or own.context != spec.context:
        branches = []
    if len(branches) != spec.num_children or spec.is_leaf():
        raise ValueError(f"{name} must be integers or None, laid out like {spec}, not {dims!r}")
    pairs = zip(branches, spec.children(), strict=True)
    return [dim for branch, child in pairs for dim in _for_each_leaf(branch, child, name)]


def _batch_size(leaves: list[Any], dims: list[int | None]) -> int:
    sizes = set()
    for leaf, dim in zip(leaves, dims, strict=True):
        if dim is None:
            continue
        if not isinstance(leaf, Tensor):
            raise ValueError(f"vmap cannot map over a {type(leaf).__name__}: give it in_dims None")
        if not -leaf.ndim <= dim < leaf.ndim:
            raise ValueError(f"in_dims has {dim} for a tensor of {leaf.ndim} dimensions")
        sizes.add(leaf.shape[dim])
    if len(sizes) != 1:
        raise ValueError(f"vmap needs mapped dimensions, all of one size, not {sorted(sizes)}")
    return sizes.pop()


def _items(leaf: Any, dim: int | None, size: int) -> Any:
    """An empty batch gets one item of zeros, from which the function's result has its shape."""
    if dim is None:
        return [leaf] * max(size, 1)
    return leaf.unbind(dim) if size else [leaf.sum(dim, dtype=leaf.dtype)]


def _joined(items: tuple[Any, ...], dim: int | None, size: int) -> Any:
    first = items[0]
    if dim is None:
        if isinstance(first, Tensor) and not all(x is first or x.equal(first) for x in items):
            raise ValueError("out_dims has None for an output that varies over the batch")
        return first
    if not isinstance(first, Tensor):
        raise ValueError(f"vmap cannot stack a {type(first).__name__}: give it out_dims None")
    stacked = torch.stack(items, dim)
    return stacked if size else stacked.narrow(dim, 0, 0)


@covers("torch.vmap torch.func.vmap")
def vmap(
    func: Function,
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Function:
    """One item is computed at a time, so `chunk_size` has no memory to save."""
    check_options(randomness, chunk_size)

    @functools.wraps(func, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, spec = tree_flatten(args)
        dims = _for_each_leaf(in_dims, spec, "in_dims")
        size = _batch_size(leaves, dims)
        columns = [_items(leaf, dim, size) for leaf, dim in zip(leaves, dims, strict=True)]
        state = torch.get_rng_state() if randomness == "same" else None

        def call(*items: Any) -> tuple[list[Any], TreeSpec]:
            if state is not None:
                torch.set_rng_state(state)
            return tree_flatten(func(*spec.unflatten(items), **kwargs))

        rows, layouts = zip(*map(call, *columns), strict=True)
        layout = layouts[0]
        if any(other != layout for other in layouts):
            raise RuntimeError("the mapped function must return the same structure for each item")
        is_one = layout.is_leaf() and isinstance(out_dims, tuple) and len(out_dims) == 1
        dims = _for_each_leaf(out_dims[0] if is_one else out_dims, layout, "out_dims")
        pairs = zip(zip(*rows, strict=True), dims, strict=True)
        return layout.unflatten(_joined(items, dim, size) for items, dim in pairs)

    return with_randomness(mapped, randomness != "error")
