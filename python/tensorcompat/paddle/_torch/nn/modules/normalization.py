"""Normalization layers."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.normalization import (
    batch_norm,
    group_norm,
    instance_norm,
    layer_norm,
    rms_norm,
)

from .. import init
from ..parameter import empty_parameter
from .module import Module

__builtins__ = PORTED


class _Affine(Module):
    """A layer that may scale and shift its result."""

    def _add_parameters(self, shape: Any, device: Any, dtype: Any, **wanted: bool) -> None:
        for name, present in wanted.items():
            self.register_parameter(
                name, empty_parameter(shape, device, dtype) if present else None
            )

    def reset_parameters(self) -> None:
        if self.weight is not None:
            init.ones_(self.weight)
        if getattr(self, "bias", None) is not None:
            init.zeros_(self.bias)


@covers("torch.nn.modules.batchnorm._NormBase")
class _NormBase(_Affine):
    _version = 2
    _ranks: tuple[int, ...]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self._add_parameters(num_features, device, dtype, weight=affine, bias=affine and bias)
        for name, shape, kind in [
            ("running_mean", [num_features], dtype),
            ("running_var", [num_features], dtype),
            ("num_batches_tracked", [], torch.int64),
        ]:
            buffer = torch.zeros(shape, dtype=kind, device=device)
            self.register_buffer(name, buffer if track_running_stats else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            init.zeros_(self.running_mean)
            init.ones_(self.running_var)
            init.zeros_(self.num_batches_tracked)

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        super().reset_parameters()

    def _check_input_dim(self, input: Tensor) -> None:
        if not hasattr(self, "_ranks"):
            raise NotImplementedError(f"{type(self).__name__} must define _check_input_dim")
        if input.ndim not in self._ranks:
            ranks = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(f"expected {ranks} input (got {input.ndim}D input)")

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, local_metadata: Any, *rest: Any
    ) -> None:
        # Checkpoints without a version may be older than the counter.
        if self.track_running_stats and (local_metadata.get("version") or 0) < 2:
            state_dict.setdefault(f"{prefix}num_batches_tracked", self.num_batches_tracked)
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *rest)


@covers("torch.nn.modules.batchnorm._BatchNorm")
class _BatchNorm(_NormBase):
    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        training, momentum = self.training, self.momentum
        average, variance = self.running_mean, self.running_var
        if training and not self.track_running_stats:
            average = variance = None
        elif training and (seen := self.num_batches_tracked) is not None:
            _C_ops.increment_(seen, 1.0)
            if momentum is None:  # the plain average of all batches
                momentum = 1 / seen.item()
        from_batch = training or (average is None and variance is None)
        return batch_norm(
            input, average, variance, self.weight, self.bias, from_batch, momentum or 0.0, self.eps
        )


@covers("nn.BatchNorm1d")
class BatchNorm1d(_BatchNorm):
    _ranks = (2, 3)


@covers("nn.BatchNorm2d")
class BatchNorm2d(_BatchNorm):
    _ranks = (4,)


@covers("nn.BatchNorm3d")
class BatchNorm3d(_BatchNorm):
    _ranks = (5,)


@covers("nn.SyncBatchNorm")
class SyncBatchNorm(_BatchNorm):
    """Ported code is one process, so there is nothing to synchronise."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )
        self.process_group = process_group

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim < 2:
            raise ValueError(f"expected at least 2D input (got {input.ndim}D input)")

    @classmethod
    def convert_sync_batchnorm(cls, module: Any, process_group: Any = None) -> Any:
        result = module
        if isinstance(module, _BatchNorm):
            settings = module.eps, module.momentum, module.affine, module.track_running_stats
            result = SyncBatchNorm(module.num_features, *settings, process_group)
            for name in (*module._parameters, *module._buffers, "training"):
                setattr(result, name, getattr(module, name))
        for name, child in module.named_children():
            result.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return result


@covers("torch.nn.modules.instancenorm._InstanceNorm")
class _InstanceNorm(_NormBase):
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
        result = instance_norm(batch, *tensors, from_input, self.momentum or 0.0, self.eps)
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


@covers("nn.GroupNorm")
class GroupNorm(_Affine):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            raise ValueError(f"{num_channels} channels cannot be split into {num_groups} groups")
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self._add_parameters(num_channels, device, dtype, weight=affine, bias=affine and bias)
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return (
            f"{self.num_groups}, {self.num_channels}, eps={self.eps}, affine={self.affine}, "
            f"bias={self.bias is not None}"
        )


class _OverLastDimensions(_Affine):
    def __init__(
        self, shape: Any, eps: float | None, affine: bool, device: Any, dtype: Any, **others: bool
    ) -> None:
        super().__init__()
        self.normalized_shape = (shape,) if isinstance(shape, Integral) else tuple(shape)
        self.eps: Any = eps
        self.elementwise_affine = affine
        self._add_parameters(self.normalized_shape, device, dtype, weight=affine, **others)
        self.reset_parameters()

    def extra_repr(self) -> str:
        affine = self.elementwise_affine
        return f"{self.normalized_shape}, eps={self.eps}, elementwise_affine={affine}"


@covers("nn.LayerNorm")
class LayerNorm(_OverLastDimensions):
    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        bias = elementwise_affine and bias
        super().__init__(normalized_shape, eps, elementwise_affine, device, dtype, bias=bias)

    def forward(self, input: Tensor) -> Tensor:
        return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, bias={self.bias is not None}"


@covers("nn.RMSNorm")
class RMSNorm(_OverLastDimensions):
    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(normalized_shape, eps, elementwise_affine, device, dtype)

    def forward(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)
