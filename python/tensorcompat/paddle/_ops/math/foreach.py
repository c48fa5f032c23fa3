"""The `_foreach_` functions: one operation on each tensor of a list."""

from collections.abc import Callable, Sequence
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.registry import TENSOR

_UNARY = """abs acos asin atan ceil cos cosh erf erfc exp expm1 floor frac lgamma log log10 log1p
    log2 neg reciprocal round rsqrt sigmoid sign sin sinh sqrt tan tanh trunc"""

# Each name: the method that it calls, and the keywords that PyTorch has for each of its operands.
_SECOND = "other scalar scalars"
_OPERATIONS = {
    **{name: (name, []) for name in _UNARY.split()},
    **{name: (name, [_SECOND]) for name in ("add", "sub", "mul", "div", "clamp_min", "clamp_max")},
    "maximum": ("clamp_min", [_SECOND]),
    "minimum": ("clamp_max", [_SECOND]),
    "pow": ("pow", ["exponent"]),
    "lerp": ("lerp", ["tensors1", "weight weights"]),
    "addcmul": ("addcmul", ["tensor1", "tensor2", "value scalars"]),
    "addcdiv": ("addcdiv", ["tensor1", "tensor2", "value scalars"]),
}


def _foreach(name: str, method: str, keywords: list[str]) -> Callable[..., Any]:
    def apply(self: Sequence[Tensor], *args: Any, **kwargs: Any) -> Any:
        operands = [self, *args]
        for words in keywords[len(args) :]:
            operands += [kwargs.pop(word) for word in words.split() if word in kwargs][:1]
        sizes = {len(value) for value in operands if isinstance(value, list | tuple)}
        if len(sizes) != 1 or 0 in sizes:
            raise RuntimeError(f"torch.{name} takes lists of one length, with at least one tensor")
        size = sizes.pop()
        if len(operands) == 4 and isinstance(operands[3], Tensor):  # one value for each tensor
            operands[3] = operands[3].tolist()
        columns = [
            value if isinstance(value, list | tuple) else [value] * size for value in operands
        ]
        function = TENSOR[method]
        results = tuple(
            function(*row[:3], value=row[3], **kwargs)
            if len(row) == 4
            else function(*row, **kwargs)
            for row in zip(*columns, strict=True)
        )
        return self if method.endswith("_") else results

    apply.__name__ = apply.__qualname__ = name
    return apply


def _cover(name: str, method: str, keywords: list[str]) -> None:
    define(f"torch._foreach_{name}", _foreach(f"_foreach_{name}", method, keywords))


for name, (method, keywords) in _OPERATIONS.items():
    _cover(name, method, keywords)
    _cover(f"{name}_", f"{method}_", keywords)

_cover("max", "max", [])
_cover("clone", "clone", [])
_cover("zero_", "zero_", [])
_cover("copy_", "copy_", ["src", "non_blocking"])


def _foreach_norm(self: Sequence[Tensor], ord: float = 2, dtype: Any = None) -> tuple[Tensor, ...]:
    return tuple(torch.linalg.vector_norm(tensor, ord, dtype=dtype) for tensor in self)


define("torch._foreach_norm", _foreach_norm)
