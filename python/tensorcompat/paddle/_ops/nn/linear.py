"""Linear and bilinear maps."""

import math

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast, widen

from ..linalg._basics import same_dtype
from ..linalg.products import matmul
from ..rules.operation import operation

float32 = paddle.float32


@operation("F.linear", out=True)
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    shape, sizes = input.shape, weight.shape
    plain = len(shape) > 1 and len(sizes) == 2 and shape[-1] == sizes[1] and 0 not in shape + sizes
    if plain and input.dtype is weight.dtype is float32:
        if bias is None:
            return _C_ops.matmul(input, weight, False, True)
        if bias.dtype is float32 and bias.shape == sizes[:1]:
            return _C_ops.linear_v2(input, weight, bias, True)
    if len(sizes) not in (1, 2):
        raise RuntimeError(f"linear: weight must be a vector or a matrix, not of shape {sizes}")
    product = matmul(input, torch.t(weight))
    if bias is not None and bias.dtype is not product.dtype and len(shape) == 2:
        raise RuntimeError("linear: bias must have the dtype of input and weight")
    return product if bias is None else torch.add(product, bias)


@operation("F.bilinear torch.bilinear")
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    first, second, sizes = list(input1.shape), list(input2.shape), list(weight.shape)
    if len(sizes) != 3 or first[:-1] != second[:-1] or first[-1:] + second[-1:] != sizes[1:]:
        raise RuntimeError(
            f"bilinear: inputs of shapes {first} and {second} do not fit a weight of shape {sizes}"
        )
    if bias is not None and bias.shape != sizes[:1]:
        raise RuntimeError(f"bilinear: expected a bias of shape {sizes[:1]}, not {bias.shape}")
    dtype = same_dtype("bilinear", input1, input2, weight)
    pairs = matmul(torch.unsqueeze(widen(input1), -1), torch.unsqueeze(widen(input2), -2))
    pairs = torch.reshape(pairs, [*first[:-1], math.prod(sizes[1:])])
    bias = None if bias is None else widen(bias)
    return cast(linear(pairs, torch.flatten(widen(weight), 1), bias), dtype)
