"""Draws from distributions: into a tensor, or with parameters that are tensors."""

import functools
import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Default, Kind, info, kind
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.generators import drawing_from
from tensorcompat.paddle._kernels.gradients import attach
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.places import CPU

from ..rules.factory import factory
from ..rules.operation import operation
from ..rules.pointwise import broadcast
from ..rules.promotion import as_tensor
from ..rules.writing import store, write
from ..tensor._reading import number, sizes
from ._draws import check_inexact, exact_range, integers_between, standard_normal, unit_uniform

float64 = paddle.float64


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise RuntimeError(f"expected {what}")


def _affine(draw: Tensor, scale: Any, shift: Any) -> Tensor:
    """Paddle's own parameters of a distribution are rounded to float32."""
    if scale != 1:
        draw = _C_ops.multiply(draw, as_tensor(scale, draw.dtype))
    return _C_ops.add(draw, as_tensor(shift, draw.dtype)) if shift else draw


def _unit(shape: list[int]) -> Tensor:
    return unit_uniform(shape, float64)


def _exponential(shape: list[int]) -> Tensor:
    return -_C_ops.log1p(-_unit(shape))


def _fills(draw: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Cover the method that fills a tensor with what `draw` gives for it."""

    @functools.wraps(draw)
    def fill(self: Tensor, *args: Any, generator: Any = None, **kwargs: Any) -> Tensor:
        if "from" in kwargs:  # PyTorch's name, which no Python parameter can have
            kwargs["from_"] = kwargs.pop("from")
        with drawing_from(generator):
            return write(self, draw(self, *args, **kwargs))

    return covers(f"Tensor.{draw.__name__}")(fill)


@_fills
def uniform_(self: Tensor, from_: Any = 0.0, to: Any = 1.0) -> Tensor:
    low, high = number(from_), number(to)
    check_inexact(self.dtype)
    _require(0 <= high - low < math.inf, f"finite bounds with from <= to, not {low} and {high}")
    shift = complex(low, low) if kind(self) == Kind.COMPLEX else low
    values = cast(
        _affine(widen(unit_uniform(self.shape, self.dtype)), high - low, shift), self.dtype
    )
    if kind(self) == Kind.COMPLEX or not values.size:
        return values
    # Rounding can reach the upper bound, which is not in the range.
    values, low, high = (widen(as_tensor(value, self.dtype)) for value in (values, low, high))
    return _C_ops.where(_C_ops.less_than(values, high), values, low.expand_as(values))


@_fills
def normal_(self: Tensor, mean: Any = 0.0, std: Any = 1.0) -> Tensor:
    return _normal(self.shape, number(mean), number(std), self.dtype)


def _normal(shape: list[int], mean: Any, std: Any, dtype: paddle.dtype) -> Tensor:
    check_inexact(dtype)
    _require(std >= 0, f"std >= 0, not {std}")
    shift = complex(mean, mean) if info(dtype).kind == Kind.COMPLEX else mean
    return cast(_affine(standard_normal(shape, info(dtype).wide), std, shift), dtype)


@_fills
def log_normal_(self: Tensor, mean: Any = 1.0, std: Any = 2.0) -> Tensor:
    check_inexact(self.dtype)
    _require(std > 0, f"std > 0, not {std}")
    return _C_ops.exp(_normal(self.shape, number(mean), number(std), float64))


@_fills
def exponential_(self: Tensor, lambd: Any = 1.0) -> Tensor:
    _require(kind(self) == Kind.FLOAT, "a floating point tensor")
    _require(lambd > 0, f"lambd > 0, not {lambd}")
    return _affine(_exponential(self.shape), 1 / number(lambd), 0)


@_fills
def cauchy_(self: Tensor, median: Any = 0.0, sigma: Any = 1.0) -> Tensor:
    _require(kind(self) == Kind.FLOAT, "a floating point tensor")
    _require(sigma > 0, f"sigma > 0, not {sigma}")
    angles = _affine(_unit(self.shape), math.pi, -math.pi / 2)
    return _affine(_C_ops.tan(angles), number(sigma), number(median))


@_fills
def geometric_(self: Tensor, p: Any) -> Tensor:
    _require(0 < p < 1, f"0 < p < 1, not {p}")
    return _C_ops.floor(_affine(_exponential(self.shape), -1 / math.log1p(-number(p)), 1))


@_fills
def random_(self: Tensor, *args: Any, **bounds: Any) -> Tensor:
    names = ("to",) if len(args) + len(bounds) == 1 and "from_" not in bounds else ("from_", "to")
    free = [name for name in names if name not in bounds]
    if len(args) > len(free) or bounds.keys() - names:
        raise TypeError("Tensor.random_ takes no bounds, or to, or from and to")
    bounds.update(zip(free, args, strict=False))
    low, high = integer(bounds.get("from_", 0)), bounds.get("to")
    high = exact_range(self.dtype)[1] + 1 if high is None else integer(high)
    return integers_between(self.shape, low, high, self.dtype)


def _chances(p: Any, shape: list[int]) -> Tensor:
    if isinstance(p, Tensor):
        check_inexact(p.dtype)
    p = as_tensor(p.detach() if isinstance(p, Tensor) else number(p), float64)
    _require(((p >= 0) & (p <= 1)).all(), "probabilities between 0 and 1")
    found = _C_ops.less_than(_unit(shape), p)
    _require(found.shape == shape, f"probabilities that broadcast to the shape {list(shape)}")
    return found


@_fills
def bernoulli_(self: Tensor, p: Any = 0.5) -> Tensor:
    return _chances(p, self.shape)


def _constant_in(values: Tensor, *parameters: Any) -> Tensor:
    """A draw requires grad if its parameters do, and its gradient is zero."""
    sources = [x for x in parameters if isinstance(x, Tensor) and tracked(x)]
    if not sources:
        return values
    forms = [(x.shape, x.dtype) for x in sources]
    return attach(sources, [values], lambda _: [_C_ops.full(s, 0, d, CPU) for s, d in forms])[0]


@operation("torch.bernoulli Tensor.bernoulli", out=True)
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    with drawing_from(generator):
        found = _chances(input if p is None else p, input.shape)
    return _constant_in(cast(found, input.dtype), input)


@operation("torch.poisson")
def poisson(input: Tensor, generator: Any = None) -> Tensor:
    check_inexact(input.dtype)
    rates = cast(input.detach(), float64)
    _require((rates >= 0).all(), "rates that are not negative")
    with drawing_from(generator):
        counts = _C_ops.poisson(_C_ops.assign(rates)) if rates.size else rates
    return _constant_in(cast(counts, input.dtype), input)


@covers("torch.binomial")
def binomial(count: Tensor, prob: Tensor, generator: Any = None) -> Tensor:
    _require(kind(count) == Kind.FLOAT and count.dtype is prob.dtype, "one floating point dtype")
    trials, chances = broadcast(*(cast(x.detach(), float64) for x in (count, prob)))
    if trials.size:
        with drawing_from(generator):
            trials = _C_ops.binomial(_C_ops.assign(trials), _C_ops.assign(chances))
    return _constant_in(cast(trials, count.dtype), count, prob)


@operation("torch.multinomial Tensor.multinomial", out=True)
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    count, shape = integer(num_samples), input.shape
    _require(
        kind(input) == Kind.FLOAT and len(shape) in (1, 2), "floating point weights, 1-d or 2-d"
    )
    _require(count > 0 and shape[-1], "at least one sample and one category")
    _require(replacement or count <= shape[-1], "no more samples than categories")
    if 0 in shape:
        return _C_ops.full([0, count], 0, paddle.int64, CPU)
    weights = _C_ops.assign(cast(input.detach(), float64))
    totals = weights.sum(-1, keepdim=True)
    valid = (weights >= 0).all() & ((totals > 0) & totals.isfinite()).all()
    _require(valid, "weights that are finite, not negative, and not all zero")
    with drawing_from(generator):
        if replacement or count == 1:
            edges = weights.cumsum(-1)
            points = _unit([*shape[:-1], count]) * edges[..., -1:]
            return _C_ops.searchsorted(edges, points, False, True)
        # Each category waits an exponential time, and the first to come are drawn.
        return (weights / _exponential(shape)).topk(count)[1]


@factory
def _of_size(mean: Any, std: Any, size: Any, *, generator: Any = None, dtype: Any = None) -> Tensor:
    with drawing_from(generator):
        return _normal(sizes((size,)), number(mean), number(std), dtype or Default.dtype)


@covers("torch.normal")
def normal(mean: Any, std: Any = 1.0, size: Any = None, **options: Any) -> Tensor:
    if size is not None:
        return _of_size(mean, std, size, **options)
    return _of_tensors(mean, std, **options)


def _of_tensors(mean: Any, std: Any, *, generator: Any = None, out: Any = None) -> Tensor:
    tensors = [x for x in (mean, std) if isinstance(x, Tensor)]
    if not tensors:
        raise TypeError("torch.normal needs a size when mean and std are both numbers")
    dtype = tensors[0].dtype
    check_inexact(dtype)
    wide = info(dtype).wide
    center, spread = (
        as_tensor(x.detach() if isinstance(x, Tensor) else number(x), wide) for x in (mean, std)
    )
    _require((spread.real() >= 0).all() if spread.is_complex() else (spread >= 0).all(), "std >= 0")
    with drawing_from(generator):
        noise = standard_normal(paddle.broadcast_shape(center.shape, spread.shape), wide)
    result = _constant_in(cast(noise * spread + center, dtype), *tensors)
    return result if out is None else store(result, out, "torch.normal")


_of_size.__qualname__ = _of_tensors.__qualname__ = "normal"
