"""Random tensors, with no gradient. Those of floats are float32 or float64.

On the CPU each is what PyTorch draws, by the method of `RandomStream` (csrc/cpu/random.cpp) with
the kernel's name. Elsewhere it has the same distribution, from Paddle's generator for the device.
"""

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias

from paddle import _C_ops

from tensorcompat._core import RandomStream
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dtypes import float64, int64

from . import arithmetic, comparisons, creation, elementwise, scans, sorting, views, writing
from .buffers import blank, buffer_of, dense
from .casts import cast
from .generators import Generator, drawing_on, stream_of
from .kernel import Kernel, kernel, on_accelerator, on_cpu
from .places import device_of, place_of

P = ParamSpec("P")
Shape: TypeAlias = Sequence[int]
Source: TypeAlias = Generator | None


def _of_shape(portable: Callable[P, Tensor]) -> Kernel[P, Tensor]:
    """A kernel of a shape, a dtype, a device, a generator and the numbers of its distribution."""
    made, fill = kernel(portable), getattr(RandomStream, portable.__name__)

    @on_cpu(made)
    def from_stream(
        shape: Shape, dtype: DType, where: device, generator: Source, *numbers: Any
    ) -> Tensor:
        stream, result = stream_of(generator), blank(shape, dtype)
        if 0 not in shape:
            fill(stream, buffer_of(result), *numbers)
        return result

    @on_accelerator(made)
    def seeded(
        shape: Shape, dtype: DType, where: device, generator: Source, *numbers: Any
    ) -> Tensor:
        with drawing_on(where, generator):
            if 0 in shape:
                return creation.empty(shape, dtype, where)
            return made.portable(shape, dtype, where, generator, *numbers)

    return made


def _of_tensors(portable: Callable[P, Tensor]) -> Kernel[P, Tensor]:
    """A kernel of a generator and untracked float64 tensors of one shape, and then any numbers."""
    made, fill = kernel(portable), getattr(RandomStream, portable.__name__)

    @on_cpu(made)
    def from_stream(generator: Source, *parameters: Any) -> Tensor:
        stream, result = stream_of(generator), blank(parameters[0].shape, float64)
        if 0 not in result.shape:
            held = [dense(x) if isinstance(x, Tensor) else x for x in parameters]
            lent = [buffer_of(x) if isinstance(x, Tensor) else x for x in held]
            fill(stream, buffer_of(result), *lent)
        return result

    @on_accelerator(made)
    def seeded(generator: Source, *parameters: Any) -> Tensor:
        with drawing_on(device_of(parameters[0]), generator):
            return made.portable(generator, *parameters)

    return made


@_of_shape
def uniform(
    shape: Shape, dtype: DType, where: device, generator: Source, low: float, high: float
) -> Tensor:
    unit = _C_ops.uniform(shape, dtype, 0.0, 1.0, 0, place_of(where))
    return arithmetic.scale(unit, high - low, low)  # Paddle would round the bounds to float32


@_of_shape
def normal(
    shape: Shape,
    dtype: DType,
    where: device,
    generator: Source,
    mean: float,
    std: float,
    contiguous: bool,
    half: bool,
) -> Tensor:
    """PyTorch's values depend on the layout and the precision of the tensor that they fill."""
    return arithmetic.scale(_C_ops.gaussian(shape, 0.0, 1.0, 0, dtype, place_of(where)), std, mean)


@_of_shape
def bernoulli(
    shape: Shape, dtype: DType, where: device, generator: Source, p: float, success: float
) -> Tensor:
    """`success` with probability `p`, and else 0."""
    unit = uniform(shape, dtype, where, generator, 0, 1)
    return arithmetic.scale(cast(comparisons.less(unit, p), dtype), success)


@_of_shape
def exponential(
    shape: Shape, dtype: DType, where: device, generator: Source, rate: float
) -> Tensor:
    negated = uniform(shape, dtype, where, generator, 0, -1)
    return arithmetic.scale(elementwise.log1p(negated), -1 / rate)


@_of_shape
def integers(
    shape: Shape,
    dtype: DType,
    where: device,
    generator: Source,
    low: int,
    high: int,
    two_words: bool,
) -> Tensor:
    """Of int64, with `high` included. PyTorch makes each from one 32-bit word or from two."""
    count = high - low + 1
    if count < 2**31:
        return arithmetic.add(_C_ops.randint(0, count, shape, dtype, place_of(where)), low)
    # Paddle's bounds have 32 bits. Halves keep the widest range within int64.
    halves = uniform(shape, float64, where, generator, low / 2, high / 2)
    even = arithmetic.multiply(cast(elementwise.floor(halves), dtype), 2)
    drawn = arithmetic.add(even, integers(shape, dtype, where, generator, 0, 1, False))
    return arithmetic.minimum(arithmetic.maximum(drawn, low), high)


@_of_shape
def permutation(shape: Shape, dtype: DType, where: device, generator: Source) -> Tensor:
    """A vector of int64."""
    return _C_ops.randperm(shape[0], dtype, place_of(where))


@kernel
def refill_(target: Tensor, draw: Kernel[..., Tensor], generator: Source, *numbers: Any) -> Tensor:
    """Overwrite a contiguous tensor with one of the draws above, and leave its history as it is."""
    drawn = draw(target.shape, target.dtype, device_of(target), generator, *numbers)
    return writing.overwrite(target, drawn)


@on_cpu(refill_)
def _refill_on_cpu(
    target: Tensor, draw: Kernel[..., Tensor], generator: Source, *numbers: Any
) -> Tensor:
    """New memory and a copy would cost as much as the draw."""
    fill = getattr(stream_of(generator), draw.__name__)
    if 0 not in target.shape:
        fill(buffer_of(target), *numbers)
    target._bump_inplace_version()
    return target


@kernel
def categories(generator: Source, weights: Tensor, count: int) -> Tensor:
    """For each row of a matrix that has elements, `count` positions drawn with replacement."""
    rows, width = weights.shape
    edges = scans.cumsum(weights, 1)
    unit = uniform([rows, count], weights.dtype, device_of(weights), generator, 0, 1)
    points = arithmetic.multiply(unit, views.narrow(edges, 1, width - 1, width))
    return arithmetic.minimum(sorting.searchsorted(edges, points, True), width - 1)


@on_cpu(categories)
def _categories_on_cpu(generator: Source, weights: Tensor, count: int) -> Tensor:
    weights, result = dense(weights), blank([weights.shape[0], count], int64)
    stream_of(generator).categories(buffer_of(result), buffer_of(weights))
    return result


def _natively(draw: Callable[..., Tensor], *parameters: Tensor) -> Tensor:
    shape, where = parameters[0].shape, device_of(parameters[0])
    if 0 in shape:
        return creation.empty(shape, float64, where)
    return cast(draw(*map(views.contiguous, parameters)), float64)


@_of_tensors
def gamma(generator: Source, concentration: Tensor) -> Tensor:
    return _natively(_C_ops.standard_gamma, concentration)


@_of_tensors
def poisson(generator: Source, rate: Tensor) -> Tensor:
    return _natively(_C_ops.poisson, rate)


@_of_tensors
def binomial(generator: Source, count: Tensor, probability: Tensor) -> Tensor:
    return _natively(_C_ops.binomial, count, probability)


@_of_tensors
def leaky_slopes(generator: Source, x: Tensor, low: float, high: float) -> Tensor:
    """The factors of `rrelu`: uniform where `x` is not positive, and 1 elsewhere."""
    slopes = uniform(x.shape, float64, device_of(x), generator, low, high)
    return arithmetic.where(comparisons.less_equal(x, 0), slopes, 1)
