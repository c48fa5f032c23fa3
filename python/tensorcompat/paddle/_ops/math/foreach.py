"""The `_foreach_` functions: one operation on each tensor of a list."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.registry import TENSOR

__builtins__ = PORTED

_UNARY = """_foreach_abs _foreach_abs_ _foreach_acos _foreach_acos_ _foreach_asin _foreach_asin_
    _foreach_atan _foreach_atan_ _foreach_ceil _foreach_ceil_ _foreach_cos _foreach_cos_
    _foreach_cosh _foreach_cosh_ _foreach_erf _foreach_erf_ _foreach_erfc _foreach_erfc_
    _foreach_exp _foreach_exp_ _foreach_expm1 _foreach_expm1_ _foreach_floor _foreach_floor_
    _foreach_frac _foreach_frac_ _foreach_lgamma _foreach_lgamma_ _foreach_log _foreach_log_
    _foreach_log10 _foreach_log10_ _foreach_log1p _foreach_log1p_ _foreach_log2 _foreach_log2_
    _foreach_neg _foreach_neg_ _foreach_reciprocal _foreach_reciprocal_ _foreach_round
    _foreach_round_ _foreach_rsqrt _foreach_rsqrt_ _foreach_sigmoid _foreach_sigmoid_ _foreach_sign
    _foreach_sign_ _foreach_sin _foreach_sin_ _foreach_sinh _foreach_sinh_ _foreach_sqrt
    _foreach_sqrt_ _foreach_tan _foreach_tan_ _foreach_tanh _foreach_tanh_ _foreach_trunc
    _foreach_trunc_ _foreach_max _foreach_clone _foreach_zero_"""
_BINARY = """_foreach_add _foreach_add_ _foreach_sub _foreach_sub_ _foreach_mul _foreach_mul_
    _foreach_div _foreach_div_ _foreach_clamp_min _foreach_clamp_min_ _foreach_clamp_max
    _foreach_clamp_max_ _foreach_maximum _foreach_maximum_ _foreach_minimum _foreach_minimum_"""
# The keywords that PyTorch has for each operand after the first.
_KEYWORDS: dict[str, list[str]] = {
    _UNARY: [],
    _BINARY: ["other scalar scalars"],
    "_foreach_pow _foreach_pow_": ["exponent"],
    "_foreach_lerp _foreach_lerp_": ["tensors1", "weight weights"],
    "_foreach_addcmul _foreach_addcmul_": ["tensor1", "tensor2", "value scalars"],
    "_foreach_addcdiv _foreach_addcdiv_": ["tensor1", "tensor2", "value scalars"],
    "_foreach_copy_": ["src", "non_blocking"],
}


def _foreach(name: str, keywords: list[str]) -> Callable[..., Any]:
    method = name.removeprefix("_foreach_")
    method = method.replace("maximum", "clamp_min").replace("minimum", "clamp_max")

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


for names, keywords in _KEYWORDS.items():
    for name in names.split():
        define(f"torch.{name}", _foreach(name, keywords))


def _foreach_norm(self: Sequence[Tensor], ord: float = 2, dtype: Any = None) -> tuple[Tensor, ...]:
    return tuple(torch.linalg.vector_norm(tensor, ord, dtype=dtype) for tensor in self)


define("torch._foreach_norm", _foreach_norm)
