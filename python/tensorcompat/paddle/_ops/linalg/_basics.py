"""Small steps that the families of linear algebra share, right for empty and complex tensors."""

from collections.abc import Callable, Sequence

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.exact import nonzero
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.places import CPU

from ..rules.pointwise import select


def full(shape: Sequence[int], value: complex, dtype: paddle.dtype) -> Tensor:
    return _C_ops.full(list(shape), value, dtype, CPU)


def number(value: complex, like: Tensor) -> Tensor:
    """A 0-d tensor. Paddle's own scalar arguments are often rounded to float32."""
    return _C_ops.full([], value, like.dtype, CPU)


def times(x: Tensor, factor: complex) -> Tensor:
    return x if factor == 1 else _C_ops.multiply(x, number(factor, x))


def is_complex(x: Tensor) -> bool:
    return kind(x) is Kind.COMPLEX


def conj(x: Tensor) -> Tensor:
    return _C_ops.conj(x) if is_complex(x) else x


def real(x: Tensor) -> Tensor:
    return _C_ops.real(x) if is_complex(x) else x


def constant(shape: Sequence[int], value: float, dtype: paddle.dtype, *sources: Tensor) -> Tensor:
    """A result that no element of `sources` affects, yet that requires grad when they do."""
    result = full(shape, value, info(dtype).wide)
    for source in filter(tracked, sources):
        nothing = select(
            full([], False, paddle.bool), _C_ops.sum(widen(source), [], None, False), 0
        )
        result = _C_ops.add(result, cast(nothing, result.dtype))
    return cast(result, dtype)


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    if 0 in shape:  # which to Paddle means "as it was"
        return constant(shape, 0, x.dtype, x)
    return x if x.shape == list(shape) else _C_ops.reshape(x, list(shape))


def expand(x: Tensor, shape: Sequence[int]) -> Tensor:
    if x.shape == list(shape):
        return x
    if broadcast_shape(x.shape, shape) != list(shape):
        raise RuntimeError(f"a tensor of shape {x.shape} cannot be expanded to {list(shape)}")
    return constant(shape, 0, x.dtype, x) if 0 in shape else _C_ops.expand(x, list(shape))


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    return x if list(order) == sorted(order) else _C_ops.transpose(x, list(order))


def narrow(x: Tensor, dim: int, start: int, stop: int) -> Tensor:
    shape = list(x.shape)
    if stop - start == shape[dim]:
        return x
    shape[dim] = stop - start
    if 0 in shape:
        return constant(shape, 0, x.dtype, x)
    return _C_ops.slice(x, [dim % len(shape)], [start], [stop], [1], [])


def reduced_shape(shape: Sequence[int], dims: Sequence[int], keepdim: bool) -> list[int]:
    return [1 if at in dims else n for at, n in enumerate(shape) if keepdim or at not in dims]


def total(x: Tensor, dims: Sequence[int], keepdim: bool = False) -> Tensor:
    """The sum over exactly these dimensions, which may be none."""
    if not dims or not x.shape:
        return x
    dims = [dim % len(x.shape) for dim in dims]
    if 0 in x.shape:
        return constant(reduced_shape(x.shape, dims, keepdim), 0, x.dtype, x)
    return cast(_C_ops.sum(x, dims, None, keepdim), x.dtype)


def guarded(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """A function that is 0 at 0 but has no finite slope there, with PyTorch's gradient of 0."""
    if not tracked(x):
        return function(x)
    usable = nonzero(x)
    return select(usable, function(select(usable, x, 1.0)), 0.0)


def same_dtype(api: str, *tensors: Tensor) -> paddle.dtype:
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{api}: expected a tensor, not {type(tensor).__name__}")
        if tensor.dtype is not tensors[0].dtype:
            first, other = info(tensors[0].dtype).name, info(tensor.dtype).name
            raise RuntimeError(f"{api}: expected tensors of one dtype, not {first} and {other}")
    return tensors[0].dtype


def check_ranks(api: str, ranks: Sequence[int], *tensors: Tensor) -> None:
    if [len(tensor.shape) for tensor in tensors] != list(ranks):
        raise RuntimeError(
            f"{api}: expected tensors of {' and '.join(map(str, ranks))} dimensions, "
            f"not of shapes {' and '.join(str(tensor.shape) for tensor in tensors)}"
        )


def check_inexact(api: str, x: Tensor) -> None:
    if kind(x) < Kind.FLOAT:
        raise RuntimeError(
            f"{api}: expected a floating point or complex tensor, not {info(x.dtype).name}"
        )
