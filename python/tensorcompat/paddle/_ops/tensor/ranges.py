"""Evenly spaced values."""

import math
import warnings
from typing import Any

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import default_device
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import (
    Default,
    Kind,
    complex128,
    complex_of,
    float64,
    info,
    int64,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.casts import cast

from ..rules.factory import factory
from ._reading import number

__builtins__ = PORTED


def _steps(count: int, start: Any, step: Any, dtype: DType, device: Any) -> Tensor:
    """`start + step * i` for each `i` below `count`, computed in `dtype`."""
    where = device or default_device()
    if dtype is int64 and step:
        return creation.arange(start, start + step * count, step, where)
    return cast(creation.arange(0, count, 1, where), dtype) * step + start


def _bounds(api: str, *values: Any) -> list[Any]:
    start, end, step = found = [number(value) for value in values]
    if not step:
        raise RuntimeError(f"{api}: step must not be zero")
    if not all(map(math.isfinite, found)) or (end - start) * step < 0:
        raise RuntimeError(f"{api}: steps of {step} do not lead from {start} to {end}")
    return found


def _progression(api: str, count: int, start: Any, step: Any, dtype: DType, device: Any) -> Tensor:
    kind = info(dtype).kind
    if kind == Kind.INTEGER:
        return cast(_steps(count, int(start), int(step), int64, device), dtype)
    if kind != Kind.FLOAT:
        raise NotImplementedError(f"{api} makes no {info(dtype).name} tensors, in PyTorch either")
    return cast(_steps(count, float(start), float(step), float64, device), dtype)


@covers("torch.arange")
@factory
def arange(
    start: Any = None, end: Any = None, step: Any = 1, *, dtype: Any = None, device: Any = None
) -> Tensor:
    if type(start) is type(step) is int and end is None and start >= 0 < step and dtype is None:
        return creation.arange(0, start, step, device or default_device())
    if start is None or end is None:
        start, end = 0, end if start is None else start
    if Dim in (type(start), type(end)):
        named = creation.arange(
            integer(start), integer(end), integer(step), device or default_device()
        )
        return cast(named, dtype or int64)
    start, end, step = bounds = _bounds("torch.arange", start, end, step)
    if dtype is None:
        dtype = Default.dtype if float in map(type, bounds) else int64
    if dtype is int64:  # PyTorch truncates the bounds for this dtype alone
        count = len(range(int(start), int(end), int(step)))
    else:
        count = math.ceil((end - start) / step)
    return _progression("torch.arange", count, start, step, dtype, device)


def _range(
    start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None, device: Any = None
) -> Tensor:
    warnings.warn("torch.range is deprecated: use torch.arange, which omits the end", stacklevel=3)
    start, end, step = _bounds("torch.range", start, end, step)
    dtype = dtype or Default.dtype
    if info(dtype).kind == Kind.INTEGER:
        start, end, step = _bounds("torch.range", int(start), int(end), int(step))
    return _progression("torch.range", int((end - start) / step) + 1, start, step, dtype, device)


_range.__name__ = _range.__qualname__ = "range"
covers("torch.range")(factory(_range))


def _end_point(bound: Any) -> Any:
    """Of points whose number is given. On the meta device only its type matters."""
    is_meta = isinstance(bound, Tensor) and bound.is_meta
    return number(torch.zeros_like(bound, device="cpu") if is_meta else bound)


def _spaced(
    api: str, start: Any, end: Any, steps: int, dtype: Any, device: Any
) -> tuple[Tensor, DType]:
    """The points in double precision, and the dtype of the result."""
    steps = integer(steps)
    device = (
        next((x.device for x in (start, end) if isinstance(x, Tensor)), None)
        if device is None
        else device
    )
    if steps < 0:
        raise RuntimeError(f"{api}: the number of steps cannot be negative, as {steps} is")
    if any(isinstance(bound, Tensor) and bound.shape for bound in (start, end)):
        raise RuntimeError(f"{api}: a tensor given as start or end must have no dimensions")
    start, end = _end_point(start), _end_point(end)
    is_complex = complex in (type(start), type(end))
    dtype = dtype or (complex_of(Default.dtype) if is_complex else Default.dtype)
    if is_complex and info(dtype).kind != Kind.COMPLEX:
        raise RuntimeError(f"{api}: complex bounds need a complex dtype")
    wide = complex128 if info(dtype).kind == Kind.COMPLEX else float64
    if steps < 2:
        return creation.full([steps], start, wide, device or default_device()), dtype
    # Each half is counted from its own end, so that both ends are exact.
    step, half = (end - start) / (steps - 1), steps // 2
    back = _steps(steps - half, end, -step, wide, device).flip(0)
    return torch.cat([_steps(half, start, step, wide, device), back]), dtype


def _truncated(dtype: Any, *bounds: Any) -> list[Any]:
    if dtype is None or info(dtype).kind != Kind.INTEGER:
        return list(bounds)
    return [int(_end_point(bound)) for bound in bounds]


@covers("torch.linspace")
@factory
def linspace(start: Any, end: Any, steps: int, *, dtype: Any = None, device: Any = None) -> Tensor:
    start, end = _truncated(dtype, start, end)
    return cast(*_spaced("torch.linspace", start, end, steps, dtype, device))


@covers("torch.logspace")
@factory
def logspace(
    start: Any, end: Any, steps: int, base: float = 10.0, *, dtype: Any = None, device: Any = None
) -> Tensor:
    start, end = _truncated(dtype, start, end)
    powers, dtype = _spaced("torch.logspace", start, end, steps, dtype, device)
    return cast(float(number(base)) ** powers, dtype)
