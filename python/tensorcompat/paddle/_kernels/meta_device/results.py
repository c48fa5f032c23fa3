"""The rules of kernels that make new tensors: their shapes and dtypes, from `csrc/shapes`.

A rule here gets a NativeMetaTensor in place of each tensor, and returns one for each result.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from tensorcompat import _shapes
from tensorcompat._core import NativeMetaTensor
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dispatch import tensors_in
from tensorcompat.paddle._base.dtypes import DTYPES, complex_of, from_numpy_dtype, real_of

from .dispatch import Rule, rule
from .tensors import dense, describe, described_by, with_history, with_layout

Described: TypeAlias = NativeMetaTensor


def result(kernels: str) -> Callable[[Rule], Rule]:
    def decorate(infer: Rule) -> Rule:
        @rule(kernels)
        def run(*args: Any, **kwargs: Any) -> Any:
            found = infer(*map(_described, args), **{k: _described(v) for k, v in kwargs.items()})
            made = [
                with_history(with_layout(dense(each)), tensors_in(args, kwargs))
                for each in ([found] if isinstance(found, Described) else found)
            ]
            return made[0] if isinstance(found, Described) else tuple(made)

        return infer

    return decorate


def _described(value: Any) -> Any:
    if type(value) in (list, tuple):
        return [describe(item) if isinstance(item, Tensor) else item for item in value]
    return describe(value) if isinstance(value, Tensor) else value


def shaped(x: Described, *shape: int) -> Described:
    return Described(x.dtype, shape)


def resized(x: Described, axis: int, size: int) -> Described:
    return shaped(x, *x.shape[:axis], size, *x.shape[axis:][1:])


def indices(x: Described) -> Described:
    return Described("int64", x.shape)


def real(x: Described) -> Described:
    return described_by(x.shape, real_of(DTYPES[str(x.dtype)]))


def complex_(x: Described) -> Described:
    return described_by(x.shape, complex_of(DTYPES[str(x.dtype)]))


@result("""views.clone indexing.triangle complex_numbers.conj lapack.cholesky special.polygamma
    activations.hardtanh activations.relu activations.leaky_relu activations.hardswish
    activations.silu activations.gelu arithmetic.scale arithmetic.clip comparisons.bitwise_not
    normalization.layer_norm normalization.group_norm normalization.batch_norm softmax.softmax
    softmax.log_softmax scans.cumsum scans.cumprod scans.logcumsumexp fourier.complex_to_complex""")
def same(x: Described, *args: Any, **kwargs: Any) -> Described:
    return x


@result("pointwise.* binary_functions.* arithmetic.where special.gammaincc")
def _pointwise(*operands: Any, **options: Any) -> Described:
    """The operands are of one dtype, but for a condition, which comes first."""
    given = [x for x in operands if isinstance(x, Described)]
    return shaped(given[-1], *_shapes.broadcast_shapes(*(x.shape for x in given)))


@result("""pointwise.less pointwise.less_equal pointwise.greater pointwise.greater_equal
    pointwise.equal pointwise.isnan pointwise.isinf pointwise.isfinite""")
def _comparison(*operands: Any) -> Described:
    return Described("bool", _pointwise(*operands).shape)


@result("reductions.sum reductions.mean reductions.amax reductions.amin reductions.any")
def _reduction(x: Described, axes: Sequence[int], keepdim: bool) -> Described:
    return shaped(x, *_shapes.any(Described("bool", x.shape), axes, keepdim).shape)


@rule("sorting.rank_rows sorting.bincount")
def _depends_on_values(*args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError("the shape of this result depends on values, which meta tensors lack")


@result("indexing.nonzero")
def _nonzero(mask: Described, count: int | None = None) -> Described:
    return _depends_on_values() if count is None else Described("int64", [count, mask.ndim])


@result("indexing.take")
def _take(x: Described, dim: int, at: Sequence[Described], from_end: bool = True) -> Described:
    sizes = _shapes.broadcast_shapes(*(index.shape for index in at))
    return shaped(x, *x.shape[:dim], *sizes, *x.shape[dim + len(at) :])


@result("products.matmul")
def _matmul(
    x: Described, y: Described, transpose_x: bool = False, transpose_y: bool = False
) -> Described:
    x, y = (
        shaped(z, *z.shape[:-2], *z.shape[:-3:-1]) if transpose else z
        for z, transpose in ((x, transpose_x), (y, transpose_y))
    )
    return _shapes.matmul(x, y)


@result("attention.attention")
def _attention(query: Described, key: Described, value: Described, *options: Any) -> Described:
    return _shapes.scaled_dot_product_attention(query, key, value, options[0])


@result("convolution.convolution")
def _convolution(x: Described, weight: Described, bias: Any, geometry: Any) -> Described:
    stride, padding, dilation, groups, extra = geometry
    if extra is None:
        convolve = getattr(_shapes, f"conv{len(stride)}d")
        return convolve(x, weight, bias, stride, padding, dilation, groups)
    convolve = getattr(_shapes, f"conv_transpose{len(stride)}d")
    return convolve(x, weight, bias, stride, padding, extra, groups, dilation)


@result("convolution.unfold")
def _unfold(x: Described, kernel_size: list[int], geometry: Any) -> Described:
    blocks = math.prod(geometry.result_size(x.shape[2:], kernel_size))
    return shaped(x, x.shape[0], x.shape[1] * math.prod(kernel_size), blocks)


@result("convolution.fold")
def _fold(x: Described, size: list[int], kernel_size: list[int], geometry: Any) -> Described:
    return shaped(x, x.shape[0], x.shape[1] // math.prod(kernel_size), *size)


@result("pooling.adaptive_avg_pool interpolation.interpolate interpolation.interpolate_bytes")
def _resampled(x: Described, counts: Sequence[int], *args: Any, **kwargs: Any) -> Described:
    return shaped(x, *x.shape[:2], *counts)


@result("pooling.avg_pool pooling.max_pool")
def _pool(x: Described, windows: Any, divisor: int | None = None) -> Described:
    return _resampled(x, windows.counts(x.shape[2:]))


@result("pooling.window_argmax")
def _window_argmax(x: Described, bounds: Sequence[Described], *options: Any) -> Described:
    return Described("int64", [x.shape[0], *(ends.shape[1] for ends in bounds)])


@result("padding.pad_with_zeros padding.pad_with_edges")
def _pad(x: Described, sides: Sequence[tuple[int, int]], mode: str = "constant") -> Described:
    return _shapes.pad(x, [amount for both in reversed(sides) for amount in both])


@result("normalization.batch_norm_training")
def _batch_norm_training(x: Described, *args: Any) -> tuple[Described, ...]:
    return x, shaped(x, x.shape[1]), shaped(x, x.shape[1])


@result("recurrent.recurrence")
def _recurrence(mode: str, x: Described, state: Any, weights: Any) -> tuple[Described, ...]:
    return shaped(x, x.shape[0], *state[0].shape), *state


@result("lapack.lu")
def _lu(a: Described) -> tuple[Described, ...]:
    batch = a.shape[:-2]
    return a, Described("int32", [*batch, min(a.shape[-2:])]), Described("int32", batch)


@result("lapack.qr")
def _qr(a: Described, complete: bool) -> tuple[Described, ...]:
    inner = a.shape[-2] if complete else min(a.shape[-2:])
    return resized(a, -1, inner), resized(a, -2, inner)


@result("lapack.svd")
def _svd(a: Described, complete: bool) -> tuple[Described, ...]:
    *batch, rows, columns = a.shape
    rank = min(rows, columns)
    u, vh = (
        resized(a, -1, rows if complete else rank),
        resized(a, -2, columns if complete else rank),
    )
    return u, real(shaped(a, *batch, rank)), vh


_SHORT_RULES: dict[str, Callable[..., Any]] = {
    "creation.empty draws.*": lambda shape, dtype, *_, **__: described_by(shape, dtype),
    "draws.categories": lambda generator, weights, count: indices(resized(weights, 1, count)),
    "draws.gamma draws.poisson draws.binomial draws.leaky_slopes": (
        lambda generator, x, *_: Described("float64", x.shape)
    ),
    "creation.full": lambda shape, value, dtype, where: described_by(shape, dtype),
    "creation.from_host": lambda array, _: described_by(array.shape, from_numpy_dtype(array.dtype)),
    "creation.arange": lambda start, stop, step, where: _shapes.arange(start, stop, step),
    "casts.convert": lambda x, dtype: described_by(x.shape, dtype),
    "views.expand": _shapes.expand,
    "views.concat": _shapes.concat,
    "views.stack": _shapes.stack,
    "pointwise.abs complex_numbers.real complex_numbers.imag": real,
    "complex_numbers.from_parts": lambda *parts: complex_(_pointwise(*parts)),
    "reductions.arg_extreme": lambda x, axis, keep, *_, **__: indices(_reduction(x, [axis], keep)),
    "sorting.argsort scans.running_extreme": lambda x, *_, **__: indices(x),
    "sorting.topk": lambda x, k, axis, *_, **__: _shapes.topk(indices(x), k, axis)[1],
    "sorting.kth": lambda x, rank, axis: indices(resized(x, axis, 1)),
    "sorting.mode": lambda x, axis: indices(resized(x, axis, 1)),
    "sorting.searchsorted": lambda lines, values, *_, **__: indices(values),
    "indexing.gather": lambda x, dim, index: _shapes.gather(x, index, dim),
    "embedding._rows": _shapes.embedding,
    "embedding.add_rows": lambda at, rows, count: shaped(rows, count, rows.shape[-1]),
    "products.linear": _shapes.linear,
    "interpolation.sample_bilinear": lambda x, grid, *_: _resampled(x, grid.shape[1:-1]),
    "lapack.solve_triangular": lambda a, b, *_, **__: b,
    "lapack.permutation": lambda factors, pivots: resized(factors, -1, factors.shape[-2]),
    "lapack.eigh": lambda a, triangle: (real(shaped(a, *a.shape[:-1])), a),
    "lapack.eig": lambda a: (complex_(shaped(a, *a.shape[:-1])), complex_(a)),
    "fourier.real_to_half": lambda x, axis, *_: complex_(resized(x, axis, x.shape[axis] // 2 + 1)),
    "fourier.half_to_real": lambda x, axis, length, *_: real(resized(x, axis, length)),
    "likelihood.nll_loss": lambda x, *_, **__: shaped(x),
    "likelihood.sum_paths": lambda emitted, skips: resized(emitted, 0, emitted.shape[0] + 1),
}
for _kernels, _infer in _SHORT_RULES.items():
    result(_kernels)(_infer)
