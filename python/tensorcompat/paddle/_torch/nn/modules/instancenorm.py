"""Instance normalization layers."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import batchnorm

__builtins__ = PORTED

F = torch.nn.functional


@covers("torch.nn.modules.instancenorm._InstanceNorm")
class _InstanceNorm(batchnorm._NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        unbatched = input.ndim == self._ranks[0]
        batch = input.unsqueeze(0) if unbatched else input
        if self.affine and batch.shape[1] != self.num_features:
            raise ValueError(f"expected {self.num_features} channels, not {batch.shape[1]}")
        tensors = self.running_mean, self.running_var, self.weight, self.bias
        from_input = self.training or not self.track_running_stats
        result = F.instance_norm(batch, *tensors, from_input, self.momentum or 0.0, self.eps)
        return result.squeeze(0) if unbatched else result


@covers("nn.InstanceNorm1d")
class InstanceNorm1d(_InstanceNorm):
    _ranks = (2, 3)


@covers("nn.InstanceNorm2d")
class InstanceNorm2d(_InstanceNorm):
    _ranks = (3, 4)


@covers("nn.InstanceNorm3d")
class InstanceNorm3d(_InstanceNorm):
    _ranks = (4, 5)
