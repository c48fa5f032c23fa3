"""Dropout: of elements or of whole channels, to zero or to SELU's floor."""

from collections.abc import Callable

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ._floats import applied, float32, in_floats, scalar

_SELU_FLOOR = -1.7580993408473766


def _probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"the dropout probability must be between 0 and 1, not {p}")
    return float(scalar(p))


def _kept(input: Tensor, p: float, dims: int) -> Tensor:
    """1 or 0 for each position in the first `dims` dimensions."""
    if input.ndim < dims:
        raise RuntimeError(f"dropout of channels needs {dims} dimensions, not {input.ndim}")
    shape = [*input.shape[:dims], *[1] * (input.ndim - dims)]
    ones = _C_ops.full(shape, 1, input.dtype, input.place)
    return _C_ops.dropout(ones, None, p, False, "downgrade_in_infer", 0, False)


@in_floats
def _to_zero(input: Tensor, p: float, dims: int | None) -> Tensor:
    if p == 1:
        return input * 0
    if dims is None and input.dtype is float32:
        return _C_ops.dropout(input, None, p, False, "upscale_in_train", 0, False)
    return input * (_kept(input, p, input.ndim if dims is None else dims) / (1 - p))


@in_floats
def _to_floor(input: Tensor, p: float, dims: int | None) -> Tensor:
    if p == 1:
        return input * 0
    kept = _kept(input, p, input.ndim if dims is None else dims)
    # An affine map then brings the mean back to 0 and the variance to 1.
    scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    return (input * kept + (1 - p - kept) * _SELU_FLOOR) * scale


def _drop(
    kernel: Callable[..., Tensor],
    input: Tensor,
    p: float,
    training: bool,
    inplace: bool,
    dims: int | None,
) -> Tensor:
    p = _probability(p)
    if not training or p == 0 or 0 in input.shape:
        return input
    if p == 1 and not input.is_floating_point():
        return applied(lambda x: cast(widen(x) * 0, x.dtype), input, inplace)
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


def _builtin(name: str, kernel: Callable[..., Tensor], dims: int | None) -> None:
    def apply(input: Tensor, p: float, train: bool) -> Tensor:
        return _drop(kernel, input, p, train, False, dims)

    operation(f"torch.{name} torch.{name}_")(apply)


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

_builtin("dropout", _to_zero, None)
_builtin("feature_dropout", _to_zero, 2)
_builtin("alpha_dropout", _to_floor, None)
_builtin("feature_alpha_dropout", _to_floor, 2)


def _check(settings: Settings) -> None:
    _probability(settings["p"])


def _never_in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """PyTorch's alpha dropout layers store `inplace`, and leave their input alone."""
    return lambda input, p, training: function(input, p, training)


_DropoutNd = layer(
    "_DropoutNd", None, "p=0.5, inplace=False", shows="p={p}, inplace={inplace}", prepare=_check
)
define("torch.nn.modules.dropout._DropoutNd", _DropoutNd)
layer("Dropout", dropout, base=_DropoutNd)
layer("Dropout1d", dropout1d, base=_DropoutNd)
layer("Dropout2d", dropout2d, base=_DropoutNd)
layer("Dropout3d", dropout3d, base=_DropoutNd)
layer("AlphaDropout", _never_in_place(alpha_dropout), base=_DropoutNd)
layer("FeatureAlphaDropout", _never_in_place(feature_alpha_dropout), base=_DropoutNd)
