"""Products of matrices. Operands have one dtype.

Paddle's BLAS takes three times as long as PyTorch's on some processors, and copies every strided
operand. So on the CPU, NumPy's multiplies all but the small ones.
"""

import math
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, bfloat16, float16, float32, float64, info, kind

from . import arithmetic, reductions, views
from .buffers import Array, array_of, blank, buffer_of, dense
from .casts import cast, widen
from .complex_numbers import from_parts, imag, real
from .gradients import constant, with_gradient
from .grads import tracked
from .kernel import kernel, on_accelerator, on_cpu
from .places import IS_GPU

# The multiplications at which NumPy's speed repays its call, and a gradient in Python too.
_LARGE, _LARGE_WITH_GRADIENT = 150_000, 2_000_000
# Up to so many rows, a product is bound by reading the other matrix.
_FEW_ROWS = 2
_FEW_ROWS_IN_BFLOAT16 = 16


def _result_shape(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> list[int]:
    left, right = x.shape, y.shape
    batch = left[:-2] if len(right) <= 2 else broadcast_shape(left[:-2], right[:-2])
    rows = [left[-1 if transpose_x else -2]] if len(left) > 1 else []
    return batch + rows + ([right[-2 if transpose_y else -1]] if len(right) > 1 else [])


def _paddle_matmul(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    return _C_ops.matmul(x, y, transpose_x, transpose_y)


@kernel
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    """Batches broadcast, and either operand may be a vector."""
    left, right = x.shape, y.shape
    shape = _result_shape(x, y, transpose_x, transpose_y)
    if 0 in left or 0 in right:
        return constant(shape, 0, x.dtype, x, y)
    if kind(x) is Kind.COMPLEX and (tracked(x) or tracked(y)):
        return _complex_product(x, y, transpose_x, transpose_y)
    if len(right) <= 2 or left[:-2] == right[:-2]:
        return _paddle_matmul(x, y, transpose_x, transpose_y)
    # Paddle's backward pass fails on some batches that it has to broadcast.
    batch = broadcast_shape(left[:-2], right[:-2])
    x, y = views.expand(x, batch + [1, *left][-2:]), views.expand(y, batch + right[-2:])
    return views.reshape(_paddle_matmul(x, y, transpose_x and len(left) > 1, transpose_y), shape)


def _complex_product(x: Tensor, y: Tensor, *transposes: bool) -> Tensor:
    """From real products, as Paddle's second derivative of a complex one lacks a conjugate."""
    (a, b), (c, d) = ((real(z), imag(z)) for z in (x, y))
    ac, bd, ad, bc = (matmul(*pair, *transposes) for pair in ((a, c), (b, d), (a, d), (b, c)))
    return from_parts(arithmetic.subtract(ac, bd), arithmetic.add(ad, bc))


@on_accelerator(matmul)
def _matmul_on_accelerator(
    x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False
) -> Tensor:
    """Only the GPU is sure to multiply 16-bit floats, and no device narrow integers."""
    if IS_GPU and (x.dtype is float16 or x.dtype is bfloat16):
        return matmul.portable(x, y, transpose_x, transpose_y)
    return cast(matmul.portable(widen(x), widen(y), transpose_x, transpose_y), x.dtype)


def _suits_paddle(x: Tensor, y: Tensor, size: int, inner: int, columns: int) -> bool:
    """For `size` elements of `x`, in rows of `inner`."""
    work = size * columns
    if not (work and x.is_contiguous() and y.is_contiguous()):
        return False
    if work < _LARGE or size <= inner * _FEW_ROWS:
        return True
    return work < _LARGE_WITH_GRADIENT and (tracked(x) or tracked(y))


@on_cpu(matmul)
def _matmul_on_cpu(
    x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False
) -> Tensor:
    left, right, dtype = x.shape, y.shape, x.dtype
    if dtype is float32 or dtype is float64:
        if len(right) == 2 or (len(right) > 2 and left[:-2] == right[:-2]):
            columns = right[-2 if transpose_y else -1]
            if _suits_paddle(x, y, math.prod(left), right[-1 if transpose_y else -2], columns):
                return _paddle_matmul(x, y, transpose_x, transpose_y)
    elif dtype is bfloat16 and len(right) == 2 and transpose_y and not transpose_x:
        return linear(x, y, None)
    elif info(dtype).kind is Kind.FLOAT:
        return cast(matmul(widen(x), widen(y), transpose_x, transpose_y), dtype)
    if 0 in left or 0 in right or info(dtype).kind is Kind.COMPLEX:
        return matmul.portable(x, y, transpose_x, transpose_y)
    shape = _result_shape(x, y, transpose_x, transpose_y)
    if len(left) == 1 or len(right) == 1:
        if len(left) == 1:
            x, transpose_x = views.reshape(x, [1, *left]), False
        if len(right) == 1:
            y, transpose_y = views.reshape(y, [*right, 1]), False
        return views.reshape(matmul(x, y, transpose_x, transpose_y), shape)
    return _numpy_product(x, y, None, transpose_x, transpose_y, shape)


def matrices_of(x: Tensor, transpose: bool = False) -> Array:
    """An array that BLAS can read, which is a copy only if neither rows nor columns are dense."""
    array = array_of(x)
    if not x.is_contiguous() and min(x.strides[-2:]) != 1:
        array = np.ascontiguousarray(array)
    return array.swapaxes(-1, -2) if transpose else array


def _numpy_product(
    x: Tensor,
    y: Tensor,
    bias: Tensor | None,
    transpose_x: bool,
    transpose_y: bool,
    shape: list[int],
) -> Tensor:
    """Exact for integers too, which Paddle's kernel rounds to float64."""
    result = blank(shape, x.dtype)
    a, b, out = matrices_of(x, transpose_x), matrices_of(y, transpose_y), array_of(result)
    inner, columns = b.shape[-2:]
    folded = b.size == inner * columns and not transpose_x  # one product serves the whole batch
    if folded:
        a, b, out = a.reshape(-1, inner), b.reshape(inner, columns), out.reshape(-1, columns)
    with np.errstate(all="ignore"):
        np.matmul(a, b, out)
        if bias is not None:
            out += array_of(bias)
    x_shape, y_shape = x.shape, y.shape

    def mm(grad: Tensor, needed: list[bool], x: Any, y: Any) -> list[Tensor | None]:
        found: list[Tensor | None] = [None] * 3
        if needed[0]:
            flags = (transpose_y, True) if transpose_x else (False, not transpose_y)
            found[0] = _summed_to(matmul(*(y, grad) if transpose_x else (grad, y), *flags), x_shape)
        if folded:
            grad = views.reshape(grad, [math.prod(shape[:-1]), columns])
        if needed[1]:
            x = views.reshape(x, [grad.shape[0], inner]) if folded else x
            flags = (True, transpose_x) if transpose_y else (not transpose_x, False)
            found[1] = _summed_to(matmul(*(grad, x) if transpose_y else (x, grad), *flags), y_shape)
        if needed[2]:
            found[2] = reductions.sum(grad, [0], False)
        return found

    saved = x if tracked(y) else None, y if tracked(x) else None
    return with_gradient(result, [x, y, bias], mm, *saved)


def _summed_to(grad: Tensor, shape: list[int]) -> Tensor:
    """The gradient of an operand that was broadcast."""
    padded = ([1] * len(grad.shape) + shape)[-len(grad.shape) :]
    return grad if grad.shape == shape else views.reshape(reductions.sum_to(grad, padded), shape)


@kernel
def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`x @ weight.T + bias`, for a matrix of weights and a vector of biases."""
    product = matmul(x, weight, False, True)
    return product if bias is None else arithmetic.add(product, bias)


@on_cpu(linear)
def _linear_on_cpu(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    sizes, (columns, inner), dtype = x.shape, weight.shape, x.dtype
    size = math.prod(sizes)
    if dtype is float32 or dtype is float64:
        if bias is not None and len(sizes) > 1:
            if _suits_paddle(x, weight, size, inner, columns):
                if tracked(x) or tracked(weight) or tracked(bias):  # its second derivative fails
                    return arithmetic.add(_paddle_matmul(x, weight, False, True), bias)
                return _C_ops.linear_v2(x, weight, bias, True)
            if size and columns:
                return _numpy_product(x, weight, bias, False, True, [*sizes[:-1], columns])
    elif info(dtype).kind is Kind.FLOAT:
        bias = None if bias is None else widen(bias)
        few = dtype is bfloat16 and columns and 0 < size <= inner * _FEW_ROWS_IN_BFLOAT16
        if not (few and weight.is_contiguous()) or tracked(x) or tracked(weight):
            return cast(linear(widen(x), widen(weight), bias), dtype)
        product, x = blank([*sizes[:-1], columns], float32), dense(widen(x))
        _core.linear_bfloat16(buffer_of(x), buffer_of(weight), buffer_of(product))
        return cast(product if bias is None else arithmetic.add(product, bias), dtype)
    return linear.portable(x, weight, bias)
