"""Transforms onto simplices and onto sets of matrices."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import floating
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .maps import SigmoidTransform
from .transforms import Transform, at_least
from .utils import public, softplus, triangle_side, tril_matrix_to_vec, vec_to_tril_matrix

__builtins__ = PORTED


def _shifted(products: Tensor) -> Tensor:
    """Running products with a 1 put in front, so that each leaves out its own factor."""
    return torch.cat([products.new_ones((*products.shape[:-1], 1)), products], -1)


def _ending(shape: Any, count: int, *sizes: int) -> Any:
    """The shape, of the type that it came in, with other sizes for its last `count`."""
    return type(shape)([*shape[:-count], *sizes])


class _OntoSimplex(Transform):
    domain, codomain = constraints.real_vector, constraints.simplex
    _settings = ()
    _growth = 0

    def forward_shape(self, shape: Any) -> Any:
        return _ending(shape, 1, at_least(shape, 1)[-1] + self._growth)

    def inverse_shape(self, shape: Any) -> Any:
        return _ending(shape, 1, at_least(shape, 1)[-1] - self._growth)


@public
class SoftmaxTransform(_OntoSimplex):
    def _call(self, x: Tensor) -> Tensor:
        return x.to(floating(x.dtype)).softmax(-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()


@public
class StickBreakingTransform(_OntoSimplex):
    """Each element breaks a share off what is left of a stick. Zeros give equal pieces."""

    bijective = True
    _growth = 1

    @staticmethod
    def _offsets(x: Tensor) -> Tensor:
        return torch.arange(x.shape[-1], 0, -1, dtype=x.dtype, device=x.device).log()

    def _call(self, x: Tensor) -> Tensor:
        shares = SigmoidTransform()(x - self._offsets(x))
        left = _shifted((1 - shares).cumprod(-1))
        return torch.cat([shares * left[..., :-1], left[..., -1:]], -1)

    def _inverse(self, y: Tensor) -> Tensor:
        pieces = y[..., :-1]
        left = (1 - pieces.cumsum(-1)).clamp(min=torch.finfo(y.dtype).tiny)
        return pieces.log() - left.log() + self._offsets(pieces)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (y[..., :-1].log() - softplus(x - self._offsets(x))).sum(-1)


@public
class LowerCholeskyTransform(Transform):
    domain, codomain = constraints.independent(constraints.real, 2), constraints.lower_cholesky
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        return x.tril(-1) + x.diagonal(0, -2, -1).exp().diag_embed()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.tril(-1) + y.diagonal(0, -2, -1).log().diag_embed()


@public
class PositiveDefiniteTransform(Transform):
    domain, codomain = constraints.independent(constraints.real, 2), constraints.positive_definite
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        factor = LowerCholeskyTransform()(x)
        return factor @ factor.mT

    def _inverse(self, y: Tensor) -> Tensor:
        return LowerCholeskyTransform().inv(torch.linalg.cholesky(y))


@public
class CorrCholeskyTransform(Transform):
    """Each element, squashed by tanh, takes a signed share of what is left of its row's length."""

    bijective = True
    domain, codomain = constraints.real_vector, constraints.corr_cholesky

    @staticmethod
    def _left(y: Tensor) -> Tensor:
        """The squared length that each element below the diagonal found left in its row."""
        return tril_matrix_to_vec(_shifted(1 - y.square().cumsum(-1))[..., :-1], -1)

    def _call(self, x: Tensor) -> Tensor:
        most = 1 - torch.finfo(x.dtype).eps
        shares = vec_to_tril_matrix(x.tanh().clamp(-most, most), -1)
        left = _shifted((1 - shares.square()).sqrt().cumprod(-1))[..., :-1]
        return (shares + torch.eye(shares.shape[-1], dtype=x.dtype, device=x.device)) * left

    def _inverse(self, y: Tensor) -> Tensor:
        return (tril_matrix_to_vec(y, -1) / self._left(y).sqrt()).atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor, intermediates: Any = None) -> Tensor:
        squashing = math.log(4) - softplus(2 * x) - softplus(-2 * x)
        return (squashing + self._left(y).log() / 2).sum(-1)

    def forward_shape(self, shape: Any) -> Any:
        size = triangle_side(at_least(shape, 1)[-1]) + 1
        if size * (size - 1) // 2 != shape[-1]:
            raise ValueError(f"{shape[-1]} elements do not fill the lower triangle of a matrix")
        return _ending(shape, 1, size, size)

    def inverse_shape(self, shape: Any) -> Any:
        if at_least(shape, 2)[-2] != shape[-1]:
            raise ValueError(f"expected square matrices, not shape {list(shape)}")
        return _ending(shape, 2, shape[-1] * (shape[-1] - 1) // 2)
