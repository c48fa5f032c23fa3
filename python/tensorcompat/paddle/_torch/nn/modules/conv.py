"""Convolution layers."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.convolution import check_named_padding, same_padding
from tensorcompat.paddle._ops.nn.spatial import Sizes, repeater

from .. import init
from ..parameter import empty_parameter
from .module import Module

__builtins__ = PORTED

F = torch.nn.functional
_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


@covers("torch.nn.modules.utils._reverse_repeat_tuple")
def _reverse_repeat_tuple(t: Sequence[Any], n: int) -> tuple[Any, ...]:
    return tuple(item for item in reversed(t) for _ in range(n))


@covers("torch.nn.modules.utils._ntuple")
def _ntuple(n: int, name: str = "parse") -> Any:
    return repeater(n, name)


define("torch.nn.modules.utils._single", repeater(1, "_single"))
define("torch.nn.modules.utils._pair", repeater(2, "_pair"))
define("torch.nn.modules.utils._triple", repeater(3, "_triple"))
define("torch.nn.modules.utils._quadruple", repeater(4, "_quadruple"))


@covers("torch.nn.modules.conv._ConvNd")
class _ConvNd(Module):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        transposed: bool,
        output_padding: Any,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if groups <= 0 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"groups ({groups}) must be a positive divisor of in_channels ({in_channels}) "
                f"and out_channels ({out_channels})"
            )
        if padding_mode not in _PADDING_MODES:
            raise ValueError(f"padding_mode must be one of {_PADDING_MODES}, not {padding_mode!r}")
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.dilation, self.transposed, self.output_padding = dilation, transposed, output_padding
        self.groups, self.padding_mode = groups, padding_mode
        sides: Sequence[int]
        if isinstance(padding, str):
            check_named_padding(padding, stride, ValueError)
            same = same_padding(kernel_size, dilation)
            sides = same if padding == "same" else [0] * len(same)
        else:
            sides = _reverse_repeat_tuple(padding, 2)
        self._reversed_padding_repeated_twice = sides
        whole, grouped = (in_channels, out_channels) if transposed else (out_channels, in_channels)
        self.weight = empty_parameter([whole, grouped // groups, *kernel_size], device, dtype)
        self.register_parameter(
            "bias", empty_parameter(out_channels, device, dtype) if bias else None
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.fan_in_uniform_(self.weight, self.bias)

    def extra_repr(self) -> str:
        rank = len(self.kernel_size)
        shown = [f"{self.in_channels}, {self.out_channels}"]
        for name, default in [
            ("kernel_size", ...),
            ("stride", ...),
            ("padding", (0,) * len(self.padding)),
            ("dilation", (1,) * len(self.dilation)),
            ("output_padding", (0,) * rank),
            ("groups", 1),
            ("bias", True),
            ("padding_mode", "zeros"),
        ]:
            value = self.bias is not None if name == "bias" else getattr(self, name)
            if value != default:
                shown.append(f"{name}={value}")
        return ", ".join(shown)


class _Conv(_ConvNd):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        each = repeater(self._rank)
        amounts = padding if isinstance(padding, str) else each(padding)
        sizes: Any = each(kernel_size), each(stride), amounts, each(dilation)
        rest: Any = False, each(0), groups, bias, padding_mode, device, dtype
        super().__init__(in_channels, out_channels, *sizes, *rest)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = 0
        conv = getattr(F, f"conv{self._rank}d")
        return conv(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


@covers("torch.nn.modules.conv._ConvTransposeNd")
class _ConvTransposeNd(_ConvNd):
    def _output_padding(
        self,
        input: Tensor,
        output_size: Sequence[int] | None,
        stride: Sequence[int],
        padding: Sequence[int],
        kernel_size: Sequence[int],
        num_spatial_dims: int,
        dilation: Sequence[int] | None = None,
    ) -> list[int]:
        """The output padding that gives `output_size`, or the layer's own."""
        if output_size is None:
            return list(self.output_padding)
        rank = num_spatial_dims
        if len(output_size) not in (rank, input.ndim):
            raise ValueError(f"output_size needs {rank} or {input.ndim} sizes, not {output_size}")
        found = []
        for at in range(-rank, 0):
            reach = (dilation[at] if dilation else 1) * (kernel_size[at] - 1) + 1
            least = (input.shape[at] - 1) * stride[at] - 2 * padding[at] + reach
            if not least <= output_size[at] < least + stride[at]:
                raise ValueError(
                    f"a size of {input.shape[at]} gives {least} to {least + stride[at] - 1}, "
                    f"not the {output_size[at]} in output_size"
                )
            found.append(output_size[at] - least)
        return found


class _ConvTranspose(_ConvTransposeNd):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        if padding_mode != "zeros":
            raise ValueError(f"a transposed convolution pads with zeros, not {padding_mode!r}")
        each = repeater(self._rank)
        sizes: Any = each(kernel_size), each(stride), each(padding), each(dilation)
        rest: Any = True, each(output_padding), groups, bias, padding_mode, device, dtype
        super().__init__(in_channels, out_channels, *sizes, *rest)

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        stride, padding, dilation, rank = self.stride, self.padding, self.dilation, self._rank
        extra = self._output_padding(
            input, output_size, stride, padding, self.kernel_size, rank, dilation
        )
        conv = getattr(F, f"conv_transpose{rank}d")
        return conv(input, self.weight, self.bias, stride, padding, extra, self.groups, dilation)


@covers("nn.Conv1d")
class Conv1d(_Conv):
    _rank = 1


@covers("nn.Conv2d")
class Conv2d(_Conv):
    _rank = 2


@covers("nn.Conv3d")
class Conv3d(_Conv):
    _rank = 3


@covers("nn.ConvTranspose1d")
class ConvTranspose1d(_ConvTranspose):
    _rank = 1


@covers("nn.ConvTranspose2d")
class ConvTranspose2d(_ConvTranspose):
    _rank = 2


@covers("nn.ConvTranspose3d")
class ConvTranspose3d(_ConvTranspose):
    _rank = 3
