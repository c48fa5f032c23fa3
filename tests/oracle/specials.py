"""The operations and layers that cannot be compared number by number, each with its reason."""

from collections.abc import Callable
from typing import NamedTuple

from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


class Special(NamedTuple):
    """How an operation departs from a plain comparison."""

    values: bool = True  # False for uninitialised results
    tolerance: float | None = None
    # (torch, result, *args, **kwargs) -> what is unique in a result, such as |U| of an SVD.
    canonical: Callable | None = None
    # A way that is not tried: a scale at which huge terms cancel, or a layout that torch fails on.
    skips: str = ""
    terms: float = 0  # the size of the terms that cancel at other inputs than small ones


def _eigen(torch, result, *args, **kwargs):
    """An eigenvector is unique but for its sign or phase."""
    return result.eigenvalues, result.eigenvectors.abs()


def _singular(torch, result, *args, **kwargs):
    """So is a singular vector, while those that only complete a basis are not unique at all."""
    U, S, V = result
    V = V.mH if hasattr(result, "Vh") else V
    rank = S.shape[-1]
    return U.shape, V.shape, S, U[..., :rank].abs(), V[..., :rank].abs()


def _indexed(torch, result, input, k, dim=-1, keepdim=False, **_):
    """Which of several equal elements is named is not specified, so long as it is one of them."""
    values, index = result
    index = index if keepdim or not input.shape else torch.unsqueeze(index, dim)
    return values, torch.gather(input, dim, index)


def _on_any_branch(torch, result, *args, **kwargs):
    """A complex logarithm is unique but for whole turns."""
    return (result.real, result.imag.cos(), result.imag.sin()) if result.is_complex() else result


def _unless_left_empty(torch, result, input, s=None, dim=None, norm=None, out=None):
    """Over a single dimension, torch's ihfftn and ihfft2 forget to fill `out`."""
    single = input.ndim == 1 or isinstance(dim, int) or len(dim or s or "many") == 1
    return None if single and out is not None else result


_UNINITIALISED = """empty empty_like empty_permuted empty_strided new_empty new_empty_strided
    resize_ resize_as_"""

# By the name in op_db, with or without its variant.
SPECIALS = {
    **dict.fromkeys(_UNINITIALISED.split(), Special(values=False)),
    # Paddle's LAPACK puts the eigenvalues of a tiny matrix in another order.
    "linalg.eig": Special(canonical=_eigen, skips="small"),
    "linalg.eigvals": Special(skips="small"),
    "linalg.eigh": Special(canonical=_eigen),
    "linalg.svd": Special(canonical=_singular),
    "svd": Special(canonical=_singular),
    "nn.functional.cosine_similarity": Special(skips="small"),
    "nn.functional.normalize": Special(skips="small"),
    # Inputs up to 9 saturate the softmax, and leave differences of sums of their products.
    "nn.functional.scaled_dot_product_attention": Special(terms=256, skips="large"),
    "nn.functional.gelu": Special(terms=4),  # x * (1 + tanh), far below 0
    "nn.functional.soft_margin_loss": Special(skips="large"),  # torch's exp overflows
    "log_softmax": Special(terms=1),  # the logarithm of a sum that is nearly 1
    "special.ndtr": Special(terms=1),  # torch's is 1 + erf
    "prod": Special(skips="large"),  # which overflows
    "linalg.norm.subgradients_at_zero": Special(skips="second derivatives"),  # there are none
    "linalg.lu_factor": Special(terms=64),
    "tanh": Special(terms=4),
    "nn.GRU": Special(terms=8),
    "nn.MultiheadAttention": Special(terms=128),
    "nn.CTCLoss": Special(skips="stepped"),  # torch reads joined targets from the wrong places
    "nn.NLLLoss": Special(skips="transposed"),
    "nn.LocalResponseNorm": Special(skips="transposed"),
    # Cubic weights of both signs, times pixels and the size of the picture.
    "nn.functional.grid_sample": Special(skips="small"),
    "grid_sampler_2d": Special(terms=256),
    # A complex conjugate is a copy here, so a write to it does not reach the input.
    **dict.fromkeys(["conj", "H", "mH"], Special(skips="changed")),
    "qr": Special(skips="small"),
    "linalg.qr": Special(skips="small"),
    "kthvalue": Special(canonical=_indexed),
    "fft.ihfft2": Special(canonical=_unless_left_empty),
    "fft.ihfftn": Special(canonical=_unless_left_empty),
    "nn.functional.hardsigmoid": Special(tolerance=1e-6),  # torch's 1/6 is a float32 in float64 too
    # Its ends are 0, which torch's sum in float32 misses by 1.5e-8.
    "signal.windows.blackman": Special(tolerance=1e-6),
    "matrix_exp": Special(tolerance=1e-3),  # torch squares in float32, and is the less exact
    # Against float64, torch's gradient is off by up to 2e-2 here, and ours by 2e-4.
    "linalg.householder_product": Special(tolerance=5e-3),
    # At inputs near 10,000, float32 leaves either library three digits of the gradient.
    "logcumsumexp": Special(tolerance=1e-2, canonical=_on_any_branch),
}
