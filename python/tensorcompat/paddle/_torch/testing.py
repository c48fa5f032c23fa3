"""`torch.testing`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import Kind, bool_, complex128, float64, info, int64, real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.random.values import exact_range

__builtins__ = PORTED

_TOLERANCES = {  # relative, absolute
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
}
_NUMBERS = {bool: bool_, int: int64, float: float64, complex: complex128}


def _pairs(actual: Any, expected: Any, at: str) -> Iterator[tuple[Tensor, Tensor, str]]:
    both = actual, expected
    if all(isinstance(x, Mapping) for x in both):
        if actual.keys() != expected.keys():
            raise AssertionError(f"The keys{at} differ: {list(actual)} and {list(expected)}")
        for key in actual:
            yield from _pairs(actual[key], expected[key], f"{at}[{key!r}]")
    elif all(isinstance(x, Sequence) and not isinstance(x, str) for x in both):
        if len(actual) != len(expected):
            raise AssertionError(f"The lengths{at} differ: {len(actual)} and {len(expected)}")
        for index, pair in enumerate(zip(*both, strict=True)):
            yield from _pairs(pair[0], pair[1], f"{at}[{index}]")
    elif actual is None or expected is None:
        if actual is not expected:
            raise AssertionError(f"Only one of the values{at} is None")
    elif any(all(isinstance(x, cls) for x in both) for cls in (Tensor, np.ndarray)):
        yield torch.as_tensor(actual).detach(), torch.as_tensor(expected).detach(), at
    elif all(isinstance(x, int | float | complex | np.number | np.bool_) for x in both):
        first, second = (torch.tensor(x, dtype=_NUMBERS.get(type(x))) for x in both)
        yield first, second, at
    else:
        raise TypeError(f"cannot compare {type(actual).__name__} with {type(expected).__name__}")


def _distance(actual: Tensor, expected: Tensor, rtol: Any, atol: Any, equal_nan: bool) -> str:
    if rtol is None:
        both = (_TOLERANCES.get(info(real_of(x.dtype)).name, (0, 0)) for x in (actual, expected))
        rtol, atol = map(max, zip(*both, strict=True))
    dtype = torch.promote_types(actual.dtype, expected.dtype)
    actual, expected = actual.to(dtype), expected.to(dtype)
    if rtol or atol or equal_nan:
        apart = ~torch.isclose(actual, expected, rtol, atol, equal_nan)
    else:
        apart = actual != expected
    if not apart.any():
        return ""
    gaps = (actual[apart].cdouble() - expected[apart].cdouble()).abs()
    return (
        f"are not close!\n\nMismatched elements: {len(gaps)} / {actual.numel()}\n"
        f"Greatest absolute difference: {gaps.max().item()} (atol={atol}, rtol={rtol})"
    )


@covers("torch.testing.assert_close")
def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: Any = None,
) -> None:
    if (rtol is None) != (atol is None):
        raise ValueError("give both rtol and atol, or neither")
    if not allow_subclasses and isinstance(actual, Tensor) and type(actual) is not type(expected):
        raise TypeError(f"cannot compare {type(actual).__name__} with {type(expected).__name__}")
    checks = {"shape": True, "layout": check_layout, "dtype": check_dtype}
    for first, second, at in _pairs(actual, expected, ""):
        facts = {
            name: (getattr(first, name), getattr(second, name)) for name in checks if checks[name]
        }
        if check_stride:
            facts["stride"] = first.stride(), second.stride()
        unequal = (f"differ in {name}: {a} and {b}" for name, (a, b) in facts.items() if a != b)
        first, second = (x if x.layout is torch.strided else x.to_dense() for x in (first, second))
        if problem := next(unequal, "") or _distance(first, second, rtol, atol, equal_nan):
            text = f"Tensor-likes{at} {problem}"
            raise AssertionError(msg(text) if callable(msg) else msg or text)


@covers("torch.testing.make_tensor")
def make_tensor(
    *shape: Any,
    dtype: Any,
    device: Any,
    low: float | None = None,
    high: float | None = None,
    requires_grad: bool = False,
    noncontiguous: bool = False,
    exclude_zero: bool = False,
    memory_format: Any = None,
) -> Tensor:
    is_exact = info(dtype).kind < Kind.FLOAT
    if noncontiguous and memory_format is not None:
        raise ValueError("noncontiguous and memory_format cannot be combined")
    if requires_grad and is_exact:
        raise ValueError(f"a {info(dtype).name} tensor cannot require grad")
    low = -9 if low is None else low
    high = 9 + is_exact if high is None else high
    if not (low < high or (low == high and not is_exact)):
        raise ValueError(f"low must be less than high: got {low} and {high}")
    result = torch.empty(*(shape or [()]), dtype=dtype, device=device)
    if is_exact:
        least, greatest = exact_range(dtype)
        result.random_(math.ceil(max(low, least)), math.ceil(min(high, greatest + 1)))
    else:
        largest = torch.finfo(dtype).max
        result.uniform_(max(low, -largest), min(high, largest))
    if exclude_zero:
        result[result == 0] = 1 if is_exact else torch.finfo(dtype).tiny
    if noncontiguous and result.numel() > 1:
        result = torch.stack([result, result], -1)[..., 0].detach()
    return torch.asarray(result.to(memory_format=memory_format), requires_grad=requires_grad)
