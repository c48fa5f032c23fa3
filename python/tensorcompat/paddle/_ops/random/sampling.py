"""Draws from distributions whose parameters are tensors."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dims import broadcast_shape, integer
from tensorcompat.paddle._base.dtypes import Default, Kind, int64, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import draws
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import refuse
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.factory import factory, sizes
from ..rules.operation import operation
from ..rules.promotion import number
from ..rules.writing import store
from . import values
from .in_place import bernoulli_
from .values import require

__builtins__ = PORTED


def _constant_in(drawn: Tensor, *parameters: Tensor) -> Tensor:
    """A draw requires grad if its parameters do, and its gradient is zero."""
    if not any(map(tracked, parameters)):
        return drawn
    return drawn + constant([], 0, drawn.dtype, *parameters)


@operation("torch.bernoulli Tensor.bernoulli", out=True)
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    result = input.new_empty(input.shape)
    return _constant_in(bernoulli_(result, input if p is None else p, generator=generator), input)


@operation("torch.poisson")
def poisson(input: Tensor, generator: Any = None) -> Tensor:
    values.check_inexact(input.dtype)
    rates = input.detach().double()
    refuse(~(rates >= 0), "expected rates that are not negative")
    return _constant_in(cast(draws.poisson(generator, rates), input.dtype), input)


@operation("torch.binomial")
def binomial(count: Tensor, prob: Tensor, generator: Any = None) -> Tensor:
    require(kind(count) == Kind.FLOAT and count.dtype is prob.dtype, "one floating point dtype")
    parameters = torch.broadcast_tensors(count.detach().double(), prob.detach().double())
    return _constant_in(cast(draws.binomial(generator, *parameters), count.dtype), count, prob)


@operation("torch.multinomial Tensor.multinomial", out="exact")
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    count, shape = integer(num_samples), input.shape
    require(
        kind(input) == Kind.FLOAT and len(shape) in (1, 2), "floating point weights, 1-d or 2-d"
    )
    require(count > 0 and shape[-1], "at least one sample and one category")
    require(replacement or count <= shape[-1], "no more samples than categories")
    if 0 in shape:
        return input.new_zeros((0, count), dtype=int64)
    weights = input.detach()
    least, greatest = weights.aminmax(dim=-1)
    valid = (least >= 0) & (greatest > 0) & (greatest < math.inf)
    refuse(~valid, "expected weights that are finite, not negative, and not all zero")
    if replacement and count > 1:
        rows = widen(weights).reshape(-1, shape[-1])
        return draws.categories(generator, rows, count).reshape(*shape[:-1], count)
    # Each category waits an exponential time, and the first to come are drawn.
    form = shape, input.dtype, input.device, generator
    speeds = weights / values.in_order(values.memory_order(input), values.exponential, *form, 1.0)
    return speeds.argmax(-1, keepdim=True) if count == 1 else speeds.topk(count).indices


@operation("torch.normal")
def normal(mean: Any, std: Any = 1.0, size: Any = None, **options: Any) -> Tensor:
    if size is not None:
        return _of_size(mean, std, size, **options)
    return _of_tensors(mean, std, **options)


@factory
def _of_size(
    mean: Any, std: Any, size: Any, *, generator: Any = None, dtype: Any = None, device: Any = None
) -> Tensor:
    # Alone among the factories, it takes no notice of the default device.
    form = sizes((size,)), dtype or Default.dtype, device or CPU_DEVICE
    return values.normal(*form, generator, number(mean), number(std))


def _of_tensors(mean: Any, std: Any, *, generator: Any = None, out: Any = None) -> Tensor:
    tensors = [x for x in (mean, std) if isinstance(x, Tensor)]
    if not tensors:
        raise TypeError("torch.normal needs a size when mean and std are both numbers")
    dtype = tensors[0].dtype
    # With a number for std, PyTorch also broadcasts the mean to `out`.
    shaping = tensors if out is None or isinstance(std, Tensor) else [mean, out]
    form = broadcast_shape(*(x.shape for x in shaping)), dtype, tensors[0].device, generator
    if isinstance(std, Tensor):
        require(not std.is_complex(), "a std that is not complex")
        refuse(~(std >= 0), "expected std >= 0")
        noise = values.normal(*form) * std.detach()
    else:
        noise = values.normal(*form, 0.0, number(std))
    centre = mean.detach() if isinstance(mean, Tensor) else number(mean)
    result = _constant_in(cast(noise + centre, dtype), *tensors)
    return result if out is None else store(result, out, "torch.normal")


_of_size.__qualname__ = _of_tensors.__qualname__ = "normal"
