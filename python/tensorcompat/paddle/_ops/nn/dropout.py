"""Dropout: of elements or of whole channels, to zero or to SELU's floor."""

from collections.abc import Callable

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic

from ..random import values
from ..rules.operation import operation
from ._arguments import applied, check_floating, scalar

__builtins__ = PORTED

_SELU_FLOOR = -1.7580993408473766


def probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"the dropout probability must be between 0 and 1, not {p}")
    return float(scalar(p))


def _kept(input: Tensor, p: float, dims: int | None, scale: float = 1.0) -> Tensor:
    """`scale` or 0 for each element, or for each position in the first `dims` dimensions."""
    check_floating(input, "dropout")
    shape, order = input.shape, None
    if dims is None:
        order = values.memory_order(input)
    elif input.ndim < dims:
        raise RuntimeError(f"dropout of channels needs {dims} dimensions, not {input.ndim}")
    else:
        shape = (*shape[:dims], *[1] * (input.ndim - dims))
    form = shape, input.dtype, input.device, None
    return values.in_order(order, values.bernoulli, *form, 1 - p, scale)


def _to_zero(input: Tensor, p: float, dims: int | None) -> Tensor:
    return arithmetic.multiply(input, _kept(input, p, dims, 1 / (1 - p)))


def _to_floor(input: Tensor, p: float, dims: int | None) -> Tensor:
    kept = _kept(input, p, dims)
    # An affine map brings the mean back to 0 and the variance to 1.
    scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    shift = -_SELU_FLOOR * scale
    return input * (kept * scale) + ((kept - 1) * shift + shift * p)


def _drop(
    kernel: Callable[..., Tensor],
    input: Tensor,
    p: float,
    training: bool,
    inplace: bool,
    dims: int | None,
) -> Tensor:
    p = probability(p)
    if not training or p == 0 or 0 in input.shape:
        return input
    if p == 1:
        return applied(lambda x: x * x.new_zeros(()), input, inplace)
    return applied(kernel, input, inplace, p, dims)


def _variant(
    name: str, kernel: Callable[..., Tensor], default: bool, dims: Callable[[int], int | None]
) -> Callable[..., Tensor]:
    """A function of `nn.functional`. `dims` gives, from the rank, how many dimensions draw."""

    def apply(
        input: Tensor, p: float = 0.5, training: bool = default, inplace: bool = False
    ) -> Tensor:
        return _drop(kernel, input, p, training, inplace, dims(input.ndim))

    return operation(f"F.{name}")(apply)


def _builtin(names: str, kernel: Callable[..., Tensor], dims: int | None) -> None:
    def apply(input: Tensor, p: float, train: bool) -> Tensor:
        return _drop(kernel, input, p, train, False, dims)

    operation(names)(apply)


def _channels_of_sequences(rank: int) -> int:
    if rank not in (2, 3):
        raise RuntimeError(f"dropout1d takes 2 or 3 dimensions, not {rank}")
    return rank - 1


dropout = _variant("dropout", _to_zero, True, lambda rank: None)
dropout1d = _variant("dropout1d", _to_zero, True, _channels_of_sequences)
dropout2d = _variant("dropout2d", _to_zero, True, lambda rank: 2)
dropout3d = _variant("dropout3d", _to_zero, True, lambda rank: 2 if rank == 5 else 1)
alpha_dropout = _variant("alpha_dropout", _to_floor, False, lambda rank: None)
feature_alpha_dropout = _variant("feature_alpha_dropout", _to_floor, False, lambda rank: 2)

_builtin("torch.dropout torch.dropout_", _to_zero, None)
_builtin("torch.feature_dropout torch.feature_dropout_", _to_zero, 2)
_builtin("torch.alpha_dropout torch.alpha_dropout_", _to_floor, None)
_builtin("torch.feature_alpha_dropout torch.feature_alpha_dropout_", _to_floor, 2)
