"""Layers that normalize each sample by itself."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .. import init
from ..parameter import empty_parameter
from ._layers import layer
from .module import Module

__builtins__ = PORTED

F = torch.nn.functional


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
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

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
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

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
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)


layer(
    "LocalResponseNorm",
    F.local_response_norm,
    "size, alpha=0.0001, beta=0.75, k=1.0",
    shows="{size}, alpha={alpha}, beta={beta}, k={k}",
)
