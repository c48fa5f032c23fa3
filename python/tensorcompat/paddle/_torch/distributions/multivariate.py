"""Normal distributions of vectors, and distributions of their covariances."""

# ruff: noqa: RUF012

import math
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import Distribution, ExponentialFamily, Parametric
from .continuous import LOG_2PI
from .gamma import Beta, standard_gamma
from .utils import lazy_property, public

__builtins__ = PORTED

_COVARIANCES = {
    "covariance_matrix": constraints.positive_definite,
    "precision_matrix": constraints.positive_definite,
    "scale_tril": constraints.lower_cholesky,
}


def whitened(factor: Tensor, columns: Tensor) -> Tensor:
    """The sum of squares of `inverse(factor) @ columns`."""
    return torch.linalg.solve_triangular(factor, columns, upper=False).square().sum((-2, -1))


def half_log_det(factor: Tensor) -> Tensor:
    return factor.diagonal(0, -2, -1).log().sum(-1)


class _Covariance(Parametric):
    """A distribution with a covariance matrix, which is kept as its Cholesky factor."""

    has_rsample = True
    _unbroadcasted_scale_tril: Tensor

    def _set_covariance(
        self, batch: Sequence[int], event_rank: int, validate_args: bool | None, *forms: Any
    ) -> None:
        given = {name: x for name, x in zip(_COVARIANCES, forms, strict=True) if x is not None}
        if len(given) != 1:
            raise ValueError(f"exactly one of {', '.join(_COVARIANCES)} must be given")
        ((name, matrix),) = given.items()
        if matrix.ndim < 2:
            raise ValueError(f"{name} must have at least two dimensions")
        batch = torch.broadcast_shapes(batch, matrix.shape[:-2])
        for other, constraint in self.arg_constraints.items():
            if other in vars(self):
                value = getattr(self, other)
                setattr(
                    self,
                    other,
                    value.expand(*batch, *value.shape[value.ndim - constraint.event_dim :]),
                )
        setattr(self, name, matrix.expand(*batch, -1, -1))
        Distribution.__init__(self, Size(batch), matrix.shape[-event_rank:], validate_args)
        if name == "precision_matrix":  # reversed, so that the inverse of its factor is lower
            factor = torch.linalg.cholesky(matrix.flip(-2, -1)).flip(-2, -1).mT
            eye = torch.eye(matrix.shape[-1], dtype=matrix.dtype, device=matrix.device)
            matrix = torch.linalg.solve_triangular(factor, eye, upper=False)
        elif name == "covariance_matrix":
            matrix = torch.linalg.cholesky(matrix)
        self._unbroadcasted_scale_tril = matrix

    _factor = property(lambda self: self._unbroadcasted_scale_tril)

    def _batched(self, matrix: Tensor) -> Tensor:
        return matrix.expand(*self._batch_shape, -1, -1)

    scale_tril = lazy_property(lambda self: self._batched(self._factor))
    covariance_matrix = lazy_property(lambda self: self._batched(self._factor @ self._factor.mT))
    precision_matrix = lazy_property(lambda self: self._batched(self._factor.cholesky_inverse()))


class Gaussian(_Covariance):
    """What follows for a normal vector from three facts about its covariance."""

    support = constraints.real_vector
    loc: Tensor
    mean = mode = property(lambda self: self.loc)
    variance = property(lambda self: self._root().square().sum(-1).expand(self._extended_shape()))

    def _root(self) -> Tensor:
        """A matrix R whose `R @ R.mT` is the covariance."""
        return self._factor

    def _half_log_det(self) -> Tensor:
        return half_log_det(self._factor)

    def _whitened(self, columns: Tensor) -> Tensor:
        """The trace of `columns.mT @ precision @ columns`."""
        return whitened(self._factor, columns)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = torch.randn(
            self._extended_shape(sample_shape), dtype=self.loc.dtype, device=self.loc.device
        )
        return self.loc + (self._factor @ noise.unsqueeze(-1)).squeeze(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        distance = self._whitened((self._checked(value) - self.loc).unsqueeze(-1))
        return -(distance + self._event_shape[0] * LOG_2PI) / 2 - self._half_log_det()

    def entropy(self) -> Tensor:
        standard = self._event_shape[0] * (1 + LOG_2PI) / 2
        return (standard + self._half_log_det()).expand(self._batch_shape)


@public
class MultivariateNormal(Gaussian):
    arg_constraints = {"loc": constraints.real_vector, **_COVARIANCES}

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not loc.ndim:
            raise ValueError("loc must have at least one dimension")
        self.loc = loc
        self._set_covariance(
            loc.shape[:-1], 1, validate_args, covariance_matrix, precision_matrix, scale_tril
        )
        self._event_shape = loc.shape[-1:]


@public
class LowRankMultivariateNormal(Gaussian):
    """The covariance is `cov_factor @ cov_factor.mT + diag(cov_diag)`; densities never form it."""

    arg_constraints = {
        "loc": constraints.real_vector,
        "cov_factor": constraints.independent(constraints.real, 2),
        "cov_diag": constraints.independent(constraints.positive, 1),
    }

    def __init__(
        self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None
    ) -> None:
        event = loc.shape[-1:]
        if not event or cov_factor.shape[-2:-1] != event or cov_diag.shape[-1:] != event:
            raise ValueError("loc, cov_factor and cov_diag must have shapes (n,), (n, r) and (n,)")
        batch = torch.broadcast_shapes(loc.shape[:-1], cov_factor.shape[:-2], cov_diag.shape[:-1])
        self.loc, self.cov_diag = loc.expand(*batch, -1), cov_diag.expand(*batch, -1)
        self.cov_factor = cov_factor.expand(*batch, -1, -1)
        super().__init__(Size(batch), event, validate_args)
        self._deviation = cov_diag.sqrt().unsqueeze(-1)
        self._scaled = cov_factor / self._deviation
        eye = torch.eye(cov_factor.shape[-1], dtype=cov_factor.dtype, device=cov_factor.device)
        self._capacitance = torch.linalg.cholesky(eye + self._scaled.mT @ self._scaled)

    _factor = property(lambda self: torch.linalg.cholesky(self.covariance_matrix))
    variance = property(lambda self: self.cov_factor.square().sum(-1) + self.cov_diag)
    scale_tril: Any = _factor
    covariance_matrix: Any = property(
        lambda self: self.cov_factor @ self.cov_factor.mT + self.cov_diag.diag_embed()
    )
    precision_matrix: Any = property(lambda self: self._factor.cholesky_inverse())

    def _root(self) -> Tensor:
        return torch.cat([self.cov_factor, self.cov_diag.sqrt().diag_embed()], -1)

    def _half_log_det(self) -> Tensor:
        return half_log_det(self._capacitance) + self._deviation.log().sum((-2, -1))

    def _whitened(self, columns: Tensor) -> Tensor:
        scaled = columns / self._deviation
        return scaled.square().sum((-2, -1)) - whitened(self._capacitance, self._scaled.mT @ scaled)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        shared = self.loc.new_empty(*shape[:-1], self.cov_factor.shape[-1], 1).normal_()
        own = self.loc.new_empty(shape).normal_() * self.cov_diag.sqrt()
        return self.loc + (self.cov_factor @ shared).squeeze(-1) + own


@public
class Wishart(_Covariance, ExponentialFamily):
    arg_constraints = {**_COVARIANCES, "df": constraints.greater_than(0)}
    support = constraints.positive_definite

    def __init__(
        self,
        df: Any,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.df = torch.as_tensor(df)
        self._set_covariance(
            self.df.shape, 2, validate_args, covariance_matrix, precision_matrix, scale_tril
        )
        if not isinstance(df, Tensor):
            self.df = self._factor.new_full(self._batch_shape, df)
        self._check("parameter df", self.df, constraints.greater_than(self._size - 1))

    _size = property(lambda self: self._event_shape[-1])
    mean = property(lambda self: self.df[..., None, None] * self.covariance_matrix)

    @property
    def mode(self) -> Tensor:
        excess = (self.df - self._size - 1)[..., None, None]
        return excess.masked_fill(excess <= 0, math.nan) * self.covariance_matrix

    @property
    def variance(self) -> Tensor:
        own = self.covariance_matrix.diagonal(0, -2, -1).unsqueeze(-1)
        return self.df[..., None, None] * (self.covariance_matrix**2 + own * own.mT)

    def _log_volume(self) -> Tensor:
        spread = self._size * math.log(2) / 2 + half_log_det(self._factor)
        return self.df * spread + (self.df / 2).mvlgamma(self._size)

    def _half_degrees(self) -> Tensor:
        return (self.df.unsqueeze(-1) - torch.arange(self._size, device=self.df.device)) / 2

    def rsample(
        self, sample_shape: Sequence[int] = (), max_try_correction: int | None = None
    ) -> Tensor:
        """By Bartlett's decomposition. Samples that round to singular ones are drawn again."""
        shape, dtype = self._extended_shape(sample_shape), self._factor.dtype
        rows, columns = torch.tril_indices(self._size, self._size, -1, device=self.df.device)

        def draw() -> Tensor:
            lengths = (2 * standard_gamma(self._half_degrees().expand(shape[:-1]))).sqrt().to(dtype)
            triangle = lengths.diag_embed()
            triangle[..., rows, columns] = lengths.new_empty(*shape[:-2], len(rows)).normal_()
            root = self._factor @ triangle
            return root @ root.mT

        sample, tries = draw(), 10 if max_try_correction is None else max_try_correction
        if tries:  # PyTorch spends the first on drawing every sample again
            sample = draw()
        for _ in range(tries - 1):
            if (regular := self.support.check(sample)).all():
                break
            sample = torch.where(regular[..., None, None], sample, draw())
        return sample

    def log_prob(self, value: Tensor) -> Tensor:
        volume = (self.df - self._size - 1) * self._checked(value).slogdet().logabsdet
        trace = value.cholesky_solve(self._factor).diagonal(0, -2, -1).sum(-1)
        return (volume - trace) / 2 - self._log_volume()

    def entropy(self) -> Tensor:
        mean_log_det = (self._half_degrees().digamma() + math.log(2)).sum(-1)
        mean_log_det = mean_log_det + 2 * half_log_det(self._factor)
        return (
            self._log_volume()
            + (self.df * self._size - (self.df - self._size - 1) * mean_log_det) / 2
        )


@public
class LKJCholesky(Parametric):
    """Cholesky factors of correlation matrices. Row i has a squared length off the diagonal
    that is beta distributed, and a uniform direction."""

    arg_constraints = {"concentration": constraints.positive}
    support = constraints.corr_cholesky
    concentration: Tensor

    def __init__(
        self, dim: int, concentration: Any = 1.0, validate_args: bool | None = None
    ) -> None:
        if dim < 2:
            raise ValueError(f"dim must be 2 or more, not {dim}")
        self.dim = dim
        super().__init__(self._keep(concentration=concentration), Size([dim, dim]), validate_args)

    def _rows(self) -> tuple[Tensor, Tensor]:
        """The parameters of the beta distributions of the rows after the first."""
        half = (
            torch.arange(
                1, self.dim, dtype=self.concentration.dtype, device=self.concentration.device
            )
            / 2
        )
        return half, self.concentration.unsqueeze(-1) + (self.dim - 1) / 2 - half

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        # With PyTorch's parameters, which from the third row on are not those of `log_prob`.
        half, rest = self._rows()
        rows = [0, *range(self.dim - 1)]  # the first has a draw too, which goes unused
        shares = Beta(2 * half[rows] - 0.5, rest[..., rows]).sample(sample_shape)[..., 1:]
        noise = shares.new_empty(self._extended_shape(sample_shape)).normal_().tril(-1)[..., 1:, :]
        below = noise * (shares.sqrt() / noise.norm(dim=-1)).unsqueeze(-1)
        diagonal = torch.cat([torch.ones_like(shares[..., :1]), (1 - shares).sqrt()], -1)
        return torch.cat([torch.zeros_like(below[..., :1, :]), below], -2) + diagonal.diag_embed()

    def log_prob(self, value: Tensor) -> Tensor:
        half, rest = self._rows()
        diagonal = self._checked(value).diagonal(0, -2, -1)[..., 1:]
        volume = half * math.log(math.pi) + rest.lgamma() - (half + rest).lgamma()
        return (2 * (rest - 1) * diagonal.log() - volume).sum(-1)
