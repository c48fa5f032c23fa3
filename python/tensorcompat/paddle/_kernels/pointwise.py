"""What all pointwise kernels share: narrow dtypes, numbers, broadcasting and gradient formulas.

The operands of a pointwise kernel have one dtype, and broadcast. All but one may be Python numbers.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import ACCELERATORS, CPU_DEVICE
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import DTYPES, Kind, bfloat16, bool_, float32, info

from .kernel import Kernel, kernel, on_cpu
from .placement import together

Operand: TypeAlias = Tensor | complex
Native = Callable[..., Tensor]
# Takes the gradient of the result and the saved tensors, and gives the gradient of one operand.
Formula = Callable[..., Tensor]

MAX_RANK = 6  # of Paddle's kernels that broadcast or reduce
LONG_SUM = 4096  # Paddle adds float32 numbers one by one, and its error shows beyond this many
WIDE = frozenset(id(dtype) for dtype in DTYPES.values() if info(dtype).wide is dtype)
_COMPLEX = frozenset(id(dtype) for dtype in DTYPES.values() if info(dtype).kind is Kind.COMPLEX)
_WIDE_REAL = WIDE - _COMPLEX


def unary(
    name: str, native: Native, *, tests: bool = False, if_complex: Native | None = None
) -> Kernel[[Tensor], Tensor]:
    """A kernel from a function of one tensor of a wide dtype. One that `tests` gives bools.

    Paddle's second derivatives of complex numbers lack a conjugate, so a `native` that relies on
    them comes with the same function under a gradient formula, `if_complex`.
    """
    of_complex = if_complex or native

    def portable(x: Tensor) -> Tensor:
        if id(dtype := x.dtype) in WIDE:
            return of_complex(x) if id(dtype) in _COMPLEX else native(x)
        result = native(casts.widen(x))
        return result if tests else casts.cast(result, dtype)

    def cpu_form(x: Tensor) -> Tensor:
        if not x.is_contiguous():  # Paddle's own copy of a view is slow
            return portable(views.clone(x))
        return native(x) if x.dtype is float32 else portable(x)

    return _named(name, portable, cpu_form)


def binary(
    name: str,
    native: Native,
    ufunc: Any = None,
    *,
    widens: bool = True,
    compares: bool = False,
    large: Native | None = None,
    if_complex: Native | None = None,
) -> Kernel[[Operand, Operand], Tensor]:
    """A kernel from a function of two tensors, which have a wide dtype if it `widens`.

    `ufunc` is the same function in NumPy, which is faster to broadcast and to read a view.
    `large` is faster still at that. It takes two float32 tensors and the shape of the result.
    `if_complex` is as for `unary`.
    """
    widens = widens and not compares
    of_complex = if_complex or native

    def run(x: Operand, y: Operand, prepare: Callable[..., Tensor]) -> Tensor:
        dtype = (x if isinstance(x, Tensor) else y).dtype  # type: ignore[union-attr]
        if id(dtype) in WIDE or not widens:
            function = of_complex if id(dtype) in _COMPLEX else native
            return function(prepare(x, y, dtype), prepare(y, x, dtype))
        wide = info(dtype).wide
        if info(dtype).kind < Kind.FLOAT:  # a number wraps around first
            x, y = prepare(x, y, dtype), prepare(y, x, dtype)
        return casts.cast(native(prepare(x, y, wide), prepare(y, x, wide)), dtype)

    def portable(x: Operand, y: Operand) -> Tensor:
        return run(x, y, _as_tensor)

    def cpu_form(x: Any, y: Any) -> Tensor:
        if not isinstance(x, Tensor):
            shape = y.shape
        elif not isinstance(y, Tensor):
            shape = x.shape
            if x.dtype is float32 and math.prod(shape) <= LONG_SUM and len(shape) <= MAX_RANK:
                return native(x, _as_cpu_tensor(y, x, float32))
        elif (shape := x.shape) != y.shape:
            shape = broadcast_shape(shape, y.shape)
        elif x.is_contiguous() and y.is_contiguous():
            return native(x, y) if id(x.dtype) in _WIDE_REAL else run(x, y, _as_cpu_tensor)
        size = math.prod(shape)
        recorded = not compares and (_tracked(x) or _tracked(y))
        if size <= (LONG_SUM if recorded or large else arrays.LARGE) and len(shape) <= MAX_RANK:
            return run(x, y, _as_cpu_tensor)
        dtype = (x if isinstance(x, Tensor) else y).dtype
        if large and dtype is float32 and len(shape) <= MAX_RANK:
            return large(_as_cpu_tensor(x, y, dtype), _as_cpu_tensor(y, x, dtype), shape)
        if ufunc and not recorded and (id(dtype) in WIDE or (dtype is not bfloat16 and not widens)):
            operands = _as_cpu_tensor(x, y, dtype), _as_cpu_tensor(y, x, dtype)
            return arrays.compute(ufunc, shape, bool_ if compares else dtype, *operands)
        return run(x, y, lambda x, y, dtype: broadcast(_as_cpu_tensor(x, y, dtype), shape))

    return _named(name, portable, cpu_form)


def _named(name: str, portable: Native, cpu_form: Native) -> Any:
    portable.__name__ = portable.__qualname__ = name
    made = kernel(portable)
    on_cpu(made)(cpu_form)
    return made


def untracked(x: Tensor) -> Tensor:
    """An operand to be read without a record for the backward pass."""
    return grads.detach(x) if grads.tracked(x) else x


def _tracked(x: Operand) -> bool:
    return isinstance(x, Tensor) and grads.tracked(x)


def _as_tensor(x: Operand, other: Any, dtype: DType) -> Tensor:
    if isinstance(x, Tensor):
        return casts.cast(x, dtype)
    return creation.full([], x, dtype, places.device_of(other))


def _as_cpu_tensor(x: Operand, other: Any, dtype: DType) -> Tensor:
    if isinstance(x, Tensor):
        return casts.cast(x, dtype)
    return _constant(x, x or str(x), info(dtype).name)


@functools.lru_cache(256, typed=True)
def _constant(value: complex, tells_signed_zeros_apart: object, dtype: str) -> Tensor:
    """Making a 0-d tensor costs as much as a small kernel. These are only ever read."""
    return creation.full([], value, DTYPES[dtype], CPU_DEVICE)


@kernel
def broadcast(x: Tensor, shape: Sequence[int]) -> Tensor:
    """An operand at a larger shape, to be read only. It may be `x` itself."""
    return x if x.shape == list(shape) else views.expand(x, shape)


@on_cpu(broadcast)
def _broadcast_on_cpu(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Paddle is slow to spread many elements, and slow and inexact to sum their gradients."""
    own, dtype = x.shape, x.dtype
    if own == list(shape):
        return x if x.is_contiguous() else views.clone(x)
    if (size := math.prod(shape)) == 0 or (size <= LONG_SUM and len(shape) <= MAX_RANK):
        return views.expand(x, shape)
    if dtype is bfloat16:
        return casts.cast(broadcast(casts.widen(x), shape), dtype)
    result = creation.empty(shape, dtype, CPU_DEVICE)
    np.copyto(memory.to_array(result), arrays.read(x))
    return gradients.with_gradient(result, [x], lambda grad, _: [reductions.sum_to(grad, own)])


def broadcast_all(*tensors: Tensor) -> list[Tensor]:
    """The tensors at their common shape, for Paddle's kernels that do not broadcast."""
    shape = broadcast_shape(*[x.shape for x in tensors])
    return [broadcast(x, shape) for x in (together(tensors) if ACCELERATORS else tensors)]


def with_formulas(
    native: Native, *formulas: Formula, saves: bool = True, saves_result: bool = False
) -> Native:
    """A pointwise function with a gradient formula for each operand.

    A formula gets the operands after the gradient, or with `saves_result` the result alone, or
    without `saves` neither: as in PyTorch, what is not saved may be changed in place.
    """

    def apply(*inputs: Tensor) -> Tensor:
        if not any(map(grads.tracked, inputs)):
            return native(*inputs)
        result = native(*map(grads.detach, inputs))
        shapes = [x.shape for x in inputs]

        def pointwise(grad: Tensor, needed: list[bool], *saved: Tensor) -> list[Tensor | None]:
            return [
                reductions.sum_to(formula(grad, *saved), shape) if wanted else None
                for formula, shape, wanted in zip(formulas, shapes, needed, strict=True)
            ]

        saved = (result,) if saves_result else inputs if saves else ()
        return gradients.with_gradient(result, inputs, pointwise, *saved)

    return apply


def stepwise(native: Native) -> Native:
    """A function whose gradient is zero wherever it has one."""

    def apply(*inputs: Tensor) -> Tensor:
        if not any(map(grads.tracked, inputs)):
            return native(*inputs)
        shapes = [x.shape for x in inputs]

        def step(grad: Tensor, needed: list[bool]) -> list[Tensor]:
            where = places.device_of(grad)
            return [creation.full(shape, 0, grad.dtype, where) for shape in shapes]

        return gradients.with_gradient(native(*map(grads.detach, inputs)), inputs, step)

    return apply


@kernel
def unwatched(x: Tensor) -> Tensor:
    """An operand or result that Paddle saves but never reads, so that it may change in place."""
    return views.clone(x) if grads.tracked(x) else x


@on_cpu(unwatched)
def _unwatched_on_cpu(x: Tensor) -> Tensor:
    """The same memory and history under a new version counter, where a copy would cost more."""
    if not grads.tracked(x):
        return x
    if math.prod(shape := x.shape) <= arrays.LARGE or not x.is_contiguous():
        return views.clone(x)
    return views.on_memory_of(memory.alias(x), views.reshape(x, shape))


# Last, since these modules make their own kernels with the functions above.
from . import (  # noqa: E402
    arrays,
    casts,
    creation,
    gradients,
    grads,
    memory,
    places,
    reductions,
    views,
)
