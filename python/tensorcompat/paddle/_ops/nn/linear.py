"""Linear and bilinear maps."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import (
    bool_,
)
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import products
from tensorcompat.paddle._kernels.casts import cast, widen

from ..products.matrices import matmul
from ..rules.operation import operation
from ._arguments import check_same_dtype

__builtins__ = PORTED


@operation("F.linear", out=True)
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    shape, sizes, dtype = input.shape, weight.shape, input.dtype
    if (
        len(sizes) == 2
        and shape
        and shape[-1] == sizes[1]
        and weight.dtype is dtype is not bool_
        and (bias is None or (bias.dtype is dtype and bias.ndim == 1 and bias.shape[0] == sizes[0]))
        and not (input.is_sparse or weight.is_sparse)
    ):
        return products.linear(input, weight, bias)
    if len(sizes) not in (1, 2):
        raise RuntimeError(f"linear: weight must be a vector or a matrix, not of shape {sizes}")
    product = matmul(input, weight.t())
    if bias is None:
        return product
    if len(shape) == 2:
        check_same_dtype(input, bias)
    return cast(product + bias.expand_as(product), dtype)


@operation("F.bilinear torch.bilinear")
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    first, second, sizes = input1.shape, input2.shape, weight.shape
    if len(sizes) != 3 or first[:-1] != second[:-1] or first[-1:] + second[-1:] != sizes[1:]:
        raise RuntimeError(
            f"bilinear: inputs of shapes {first} and {second} do not fit a weight of shape {sizes}"
        )
    if bias is not None and bias.shape != sizes[:1]:
        raise RuntimeError(f"bilinear: expected a bias of shape {sizes[:1]}, not {bias.shape}")
    check_same_dtype(input1, input2, weight)
    pairs = (widen(input1).unsqueeze(-1) * widen(input2).unsqueeze(-2)).flatten(-2)
    bias = None if bias is None else widen(bias)
    return cast(linear(pairs, widen(weight).flatten(1), bias), input1.dtype)
