"""Quantiles, covariances and correlations."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, floating, info, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import complex_numbers, elementwise, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import is_zero, refuse
from tensorcompat.paddle._kernels.reductions import reduced_shape

from ..rules.operation import operation
from ..rules.pointwise import Function, tensor_argument
from ..rules.promotion import as_tensor, operand, promote_types, result_type
from ..rules.reduction import flag, reduced_axes, rows

__builtins__ = PORTED

_ROUNDINGS: dict[str, Function] = {
    "linear": elementwise.floor,
    "midpoint": elementwise.floor,
    "lower": elementwise.floor,
    "higher": elementwise.ceil,
    "nearest": elementwise.round,
}


def _levels(q: Tensor | float, input: Tensor) -> Tensor:
    if input.dtype is not float32 and input.dtype is not float64:
        raise RuntimeError(f"quantiles need float32 or float64, not {info(input.dtype).name}")
    if isinstance(q, Tensor) and (q.dtype is not input.dtype or q.ndim > 1):
        raise RuntimeError("q must have the dtype of the input, and at most one dimension")
    levels = as_tensor(operand(q), input.dtype, input.device)
    refuse(~((levels >= 0) & (levels <= 1)), "q must be between 0 and 1")
    return levels


def _quantile(*, skips_nan: bool) -> Function:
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
        over = reduced_axes(None if dim is None else integer(dim), input.ndim)
        lines = rows(input, over).sort().values
        last = lines.shape[1] - 1
        missing = lines.isnan().sum(1, True)  # NaN is sorted last
        ranks = levels.reshape(1, -1) * (last - missing)
        ranks = where(missing > (last if skips_nan else 0), last, ranks)
        rounded = _ROUNDINGS[interpolation](ranks.detach())
        result = lines.gather(1, rounded.long())
        if interpolation in ("linear", "midpoint"):
            weight = ranks - rounded if interpolation == "linear" else 0.5
            result = result.lerp(lines.gather(1, ranks.detach().ceil().long()), weight)
        shape = [*levels.shape, *reduced_shape(input.shape, over, flag(keepdim, "keepdim"))]
        return views.reshape(views.clone(result.T), shape)

    return apply


operation("quantile", out=True)(_quantile(skips_nan=False))
operation("nanquantile", out=True)(_quantile(skips_nan=True))


def _weights(name: str, given: Tensor, expected: Kind, x: Tensor) -> Tensor:
    if kind(given) != expected or given.ndim > 1 or given.numel() != x.shape[1]:
        raise RuntimeError(f"{name} must hold one {expected.name.lower()} for each observation")
    refuse(~(given >= 0), f"{name} cannot be negative")
    return cast(given, x.dtype)


@operation("cov")
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    if tensor_argument(input).ndim > 2 or kind(input) == Kind.BOOL:
        raise RuntimeError("cov takes a tensor of numbers with at most two dimensions")
    dtype = floating(result_type(*[t for t in (input, aweights) if t is not None]))
    x = torch.atleast_2d(widen(cast(input, dtype)))
    weight = importance = x.new_ones(x.shape[1])
    if fweights is not None:
        weight = weight * _weights("fweights", fweights, Kind.INTEGER, x)
    if aweights is not None:
        importance = _weights("aweights", aweights, Kind.FLOAT, x)
        weight = weight * importance
    total = weight.sum()
    if x.shape[1]:
        refuse(is_zero(total), "the weights add up to zero")
    lost = integer(correction) * (1 if aweights is None else (weight * importance).sum() / total)
    freedom = complex_numbers.real(total - lost).clamp(min=0)
    centred = x - (x * weight).sum(1, True) / total
    return cast((centred @ (centred * weight).conj().T / freedom).squeeze(), dtype)


@operation("corrcoef")
def corrcoef(input: Tensor) -> Tensor:
    # In double precision, as the gradient of a coefficient near 1 is a difference of near equals.
    dtype = floating(tensor_argument(input).dtype)
    c = cov(input if kind(input) == Kind.BOOL else cast(input, promote_types(dtype, float64)))
    if not c.shape:
        return cast(c / c, dtype)
    spread = complex_numbers.real(c.diagonal()).sqrt()
    c = c / spread[:, None] / spread
    if c.is_complex():  # rounding may leave a coefficient just outside its range
        return cast(torch.complex(c.real.clamp(-1, 1), c.imag.clamp(-1, 1)), dtype)
    return cast(c.clamp(-1, 1), dtype)
