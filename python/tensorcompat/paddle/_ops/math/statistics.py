"""Quantiles, covariances and correlations."""

from collections.abc import Callable

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, floating, info, kind, real_of
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import Kernel, select, tensor_argument
from ..rules.promotion import as_tensor, operand, result_type
from ..rules.reduction import flag, reduced_axes, reduced_shape, rows
from ..rules.spellings import pure
from .arithmetic import lerp
from .comparison import everywhere
from .reductions import sum
from .selection import clamp
from .sorting import sort

_ROUNDINGS: dict[str, Kernel] = {
    "linear": _C_ops.floor,
    "midpoint": _C_ops.floor,
    "lower": _C_ops.floor,
    "higher": _C_ops.ceil,
    "nearest": lambda ranks: _C_ops.round(ranks, 0),
}


def _levels(q: Tensor | float, input: Tensor) -> Tensor:
    if not any(input.dtype is dtype for dtype in (paddle.float32, paddle.float64)):
        raise RuntimeError(f"quantiles need float32 or float64, not {info(input.dtype).name}")
    if isinstance(q, Tensor) and (q.dtype is not input.dtype or len(q.shape) > 1):
        raise RuntimeError("q must have the dtype of the input, and at most one dimension")
    levels = as_tensor(operand(q), input.dtype)
    if not everywhere((levels >= 0) & (levels <= 1)):
        raise RuntimeError(f"q must be between 0 and 1, not {levels.tolist()}")
    return levels


def _quantile(*, skips_nan: bool) -> Callable[..., Tensor]:
    def apply(
        input: Tensor,
        q: Tensor | float,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        if interpolation not in _ROUNDINGS:
            raise RuntimeError(f"interpolation is one of {list(_ROUNDINGS)}, not {interpolation!r}")
        if 0 in tensor_argument(input).shape:
            raise RuntimeError("an empty tensor has no quantiles")
        levels = _levels(q, input)
        over = reduced_axes(None if dim is None else integer(dim), len(input.shape))
        lines = sort(rows(input, over)).values
        last = lines.shape[1] - 1
        missing = cast(sum(_C_ops.isnan(lines), 1, True), input.dtype)  # NaN is sorted last
        ranks = _C_ops.reshape(levels, [1, -1]) * (last - missing)
        ranks = select(missing > (last if skips_nan else 0), last, ranks)

        def at(places: Tensor) -> Tensor:
            return _C_ops.take_along_axis(lines, cast(places.detach(), paddle.int64), 1)

        rounded = _ROUNDINGS[interpolation](ranks.detach())
        result = at(rounded)
        if interpolation in ("linear", "midpoint"):
            weight = ranks - rounded if interpolation == "linear" else 0.5
            result = lerp(result, at(_C_ops.ceil(ranks)), weight)
        shape = [*levels.shape, *reduced_shape(input.shape, over, flag(keepdim, "keepdim"))]
        return _C_ops.reshape(_C_ops.assign(_C_ops.transpose(result, [1, 0])), shape)

    return apply


operation(pure("quantile"), out=True)(_quantile(skips_nan=False))
operation(pure("nanquantile"), out=True)(_quantile(skips_nan=True))


def _weights(name: str, given: Tensor, expected: Kind, x: Tensor) -> Tensor:
    if kind(given) != expected or len(given.shape) > 1 or given.size != x.shape[1]:
        raise RuntimeError(f"{name} must hold one {expected.name.lower()} for each observation")
    if not everywhere(widen(given) >= 0):
        raise RuntimeError(f"{name} cannot be negative")
    return cast(given, x.dtype)


@operation(pure("cov"))
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    if len(tensor_argument(input).shape) > 2 or kind(input) == Kind.BOOL:
        raise RuntimeError("cov takes a tensor of numbers with at most two dimensions")
    dtype = floating(result_type(*[t for t in (input, aweights) if t is not None]))
    x = widen(cast(input, dtype))
    x = paddle.atleast_2d(x)
    weight = importance = paddle.ones([x.shape[1]], x.dtype)
    if fweights is not None:
        weight = weight * _weights("fweights", fweights, Kind.INTEGER, x)
    if aweights is not None:
        importance = _weights("aweights", aweights, Kind.FLOAT, x)
        weight = weight * importance
    total = sum(weight)
    if x.shape[1] and everywhere(exact.zero(total)):
        raise RuntimeError("the weights add up to zero")
    freedom = total - integer(correction) * (
        1 if aweights is None else sum(weight * importance) / total
    )
    freedom = cast(clamp(cast(freedom, real_of(x.dtype)), 0), x.dtype)
    centred = x - sum(x * weight, 1, True) / total
    products = _C_ops.matmul(centred, _C_ops.conj(centred * weight), False, True)
    return cast(_C_ops.squeeze(products / freedom, []), dtype)


@operation(pure("corrcoef"))
def corrcoef(input: Tensor) -> Tensor:
    covariance = cov(input)
    c = widen(covariance)
    if not c.shape:
        return cast(c / c, covariance.dtype)
    variances = paddle.diagonal(c)
    spread = cast(exact.sqrt(_C_ops.real(variances) if c.is_complex() else variances), c.dtype)
    c = c / _C_ops.unsqueeze(spread, [1]) / spread
    if c.is_complex():  # rounding may leave a coefficient just outside its range
        return _C_ops.complex(clamp(_C_ops.real(c), -1, 1), clamp(_C_ops.imag(c), -1, 1))
    return cast(clamp(c, -1, 1), covariance.dtype)
