"""What the routines for matrices share."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, info, int32, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..products.matrices import common_dtype
from ..rules.pointwise import tensor_argument

__builtins__ = PORTED


def check_inexact(api: str, x: Tensor) -> None:
    if kind(tensor_argument(x)) < Kind.FLOAT:
        raise RuntimeError(
            f"{api}: expected a floating point or complex tensor, not {info(x.dtype).name}"
        )


def check_shape(api: str, matrix: Tensor, square: bool) -> None:
    shape = tensor_argument(matrix).shape
    if len(shape) < 2 or (square and shape[-1] != shape[-2]):
        wanted = "square matrices" if square else "matrices"
        raise RuntimeError(f"{api}: expected {wanted}, not a tensor of shape {list(shape)}")


def check_matrices(api: str, matrix: Tensor, *others: Tensor, square: bool = False) -> None:
    """Check the first argument of a factorization, and that the others have its dtype."""
    check_shape(api, matrix, square)
    found = info(common_dtype(api, matrix, *map(tensor_argument, others)))
    if found.kind < Kind.FLOAT or found.wide is not found.dtype:
        raise RuntimeError(
            f"{api}: expected float32, float64 or complex matrices, not {found.name}"
        )


def holds_anywhere(condition: Tensor) -> bool:
    """For the checks that read values, which PyTorch leaves out on the meta device."""
    return not condition.is_meta and bool(condition.any())


def no_failures(like: Tensor) -> Tensor:
    """LAPACK's `info` for each matrix, when all went well."""
    return like.new_zeros(like.shape[:-2], dtype=int32)


def identity(like: Tensor, rows: int, columns: int) -> Tensor:
    """An identity matrix for each matrix of `like`."""
    eye = torch.eye(rows, columns, dtype=like.dtype, device=like.device)
    return eye if like.ndim == 2 else eye.expand(*like.shape[:-2], rows, columns).contiguous()


def on_diagonal(size: int, like: Tensor) -> Tensor:
    return torch.eye(size, dtype=torch.bool, device=like.device)


def row_numbers(matrices: Tensor) -> Tensor:
    """0, 1, 2 and so on, as a column."""
    return torch.arange(matrices.shape[-2], device=matrices.device).unsqueeze(-1)
