"""Batch normalization layers."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .. import init
from . import normalization

__builtins__ = PORTED

F = torch.nn.functional


@covers("torch.nn.modules.batchnorm._NormBase")
class _NormBase(normalization._Affine):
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
            seen.add_(1)
            if momentum is None:  # the plain average of all batches
                momentum = 1 / seen.item()
        from_batch = training or (average is None and variance is None)
        return self._normalize(input, average, variance, from_batch, momentum or 0.0)

    def _normalize(
        self, input: Tensor, average: Any, variance: Any, from_batch: bool, momentum: float
    ) -> Tensor:
        return F.batch_norm(
            input, average, variance, self.weight, self.bias, from_batch, momentum, self.eps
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
    """In training, its batch is those of all ranks together. It works on the CPU too."""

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

    def _normalize(
        self, input: Tensor, average: Any, variance: Any, from_batch: bool, momentum: float
    ) -> Tensor:
        distributed, group = torch.distributed, self.process_group
        if not (self.training and distributed.is_initialized()) or (
            distributed.get_world_size(group) <= 1
        ):
            return super()._normalize(input, average, variance, from_batch, momentum)
        x = input.to(torch.promote_types(input.dtype, torch.float32))
        axes, shape = [0, *range(2, x.ndim)], [-1, *[1] * (x.ndim - 2)]
        own = torch.cat([x.sum(axes), x.new_full([1], x.numel() // x.shape[1])])
        sums = distributed.nn.all_reduce(own, group=group)
        count = sums[-1].detach()
        mean = sums[:-1] / count
        centered = x - mean.view(shape)
        squares = distributed.nn.all_reduce(centered.square().sum(axes), group=group)
        for running, value in [(average, mean), (variance, squares / (count - 1))]:
            if running is not None:
                running.lerp_(value.detach().to(running.dtype), momentum)
        scale = (squares / count + self.eps).rsqrt()
        result = centered * (scale if self.weight is None else scale * self.weight).view(shape)
        return (result if self.bias is None else result + self.bias.view(shape)).to(input.dtype)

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
