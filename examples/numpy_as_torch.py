"""NumPy 2 with PyTorch's call forms, by declarations alone. Every NumPy call keeps its meaning.

In this folder, `tensorcompat audit numpy_as_torch` lists the calls that NumPy must therefore win,
and `tensorcompat stubs numpy_as_torch` shows the forms to type checkers. The declarations fit
`jax.numpy` as well.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from tensorcompat import ConflictError, NativeMetaTensor, Size, accepts, signatures, translate

# Converters of arguments. Their annotations become those of the forms.


def axes(dim: int | Sequence[int] | None):
    return (tuple(dim) or None) if isinstance(dim, Sequence) else dim


def swapped(input, dim0: int, dim1: int):
    order = list(range(input.ndim))
    order[dim0], order[dim1] = order[dim1], order[dim0]
    return order


def scaled(other, alpha: complex):
    return other if alpha == 1 else other * alpha


def lost_degrees(unbiased: bool, correction: float | None = None):
    return int(unbiased) if correction is None else correction


def cuts(tensor, split_size_or_sections: int | Sequence[int], dim: int):
    sizes, length = split_size_or_sections, tensor.shape[dim]
    if not isinstance(sizes, Sequence):
        return list(range(sizes, length, sizes))
    *inner, end = accumulate(sizes)
    if end != length:
        raise ValueError(f"the sizes {sizes} do not add up to {length}")
    return inner


# Converters of results.


class Indexed(NamedTuple):
    values: Any
    indices: Any


def into(result, out=None):
    if out is None:
        return result
    np.copyto(out, result)
    return out


def indexed(values, indices, out) -> Indexed:
    return Indexed(*map(into, (values, indices), out or (None, None)))


def with_order(result, input, dim: int, descending: bool, out) -> Indexed:
    if not descending:
        return indexed(result, np.argsort(input, dim, stable=True), out)
    # Equal values keep their order, as they are reversed twice.
    backwards = np.argsort(np.flip(input, dim), dim, stable=True)
    return indexed(np.flip(result, dim), input.shape[dim] - 1 - np.flip(backwards, dim), out)


# Elementwise. `.native` is for functions whose signature some NumPy releases hide.

OPTIONS = "casting=..., order=..., dtype=..., subok=..., signature=..., sig=..."
unary = accepts(x="input").native(f"x, /, out=..., *, where=..., {OPTIONS}")
BINARY = f"x1, x2, /, out=..., *, where=..., {OPTIONS}"
binary = accepts(x1="input", x2="other").native(BINARY)
scaling = accepts("input, other, *, alpha=1, out=...", x1="input", x2=scaled).native(BINARY)

abs = unary(np.abs)
ceil = unary(np.ceil)
cos = unary(np.cos)
exp = unary(np.exp)
expm1 = unary(np.expm1)
floor = unary(np.floor)
isfinite = unary(np.isfinite)
isnan = unary(np.isnan)
log = unary(np.log)
log1p = unary(np.log1p)
neg = unary(np.negative)
sign = unary(np.sign)
sin = unary(np.sin)
sqrt = unary(np.sqrt)
square = unary(np.square)
tanh = unary(np.tanh)
atan2 = binary(np.arctan2)
eq = binary(np.equal)
lt = binary(np.less)
maximum = binary(np.maximum)
minimum = binary(np.minimum)
mul = binary(np.multiply)
add = scaling(np.add)
sub = scaling(np.subtract)
pow = accepts(x1="input", x2="exponent").native(BINARY)(np.power)
matmul = accepts(x1="input", x2="other").native(
    f"x1, x2, /, out=..., *, axes=..., axis=..., keepdims=..., {OPTIONS}"
)(np.matmul)
where = (
    accepts("condition, input=..., other=..., *, out=None", x="input", y="other")
    .returns(into)
    .native("condition, x=..., y=..., /")
)(np.where)

# Reductions. NumPy takes no bool in third place and no list of axes, so these give PyTorch away.


def reduction(function):
    sources = {"a": "input", "axis": axes, "keepdims": "keepdim"}
    by_list = accepts("input, dim: list, keepdim: bool = False", **sources)
    return accepts("input, dim=None, keepdim: bool = False", **sources)(by_list(function))


def variance(function):
    rest = "unbiased: bool = True, keepdim: bool = False, *, correction=None"
    for form in (f"input, dim: list, {rest}", f"input, dim=None, {rest}"):
        declaration = accepts(form, a="input", axis=axes, keepdims="keepdim", ddof=lost_degrees)
        function = declaration.ignoring("correction")(
            function
        )  # NumPy's own would clash with ddof.
    return accepts("input, unbiased: bool", a="input", ddof=lost_degrees)(function)


def extremum(function, locate, elementwise):
    def with_indices(result, input, dim: int, keepdim: bool, out) -> Indexed:
        return indexed(result, locate(input, dim, keepdims=keepdim), out)

    def is_no_axis(other):  # NumPy takes an integer array of rank 0 as an axis.
        return np.ndim(other) > 0 or np.result_type(other).kind not in "iu"

    of_two = accepts("input, other: Tensor", x1="input", x2="other").where(other=is_no_axis)
    along = accepts(
        "input, dim: int, keepdim: bool = False, *, out=None", axis="dim", keepdims="keepdim"
    )
    function = along.ignoring("out").returns(with_indices)(accepts(a="input")(function))
    return of_two.calls(elementwise)(function)


locating = accepts(
    "input, dim: int | None = None, keepdim: bool = False",
    a="input",
    axis="dim",
    keepdims="keepdim",
)
along = accepts(a="input", axis="dim")

all = reduction(np.all)
amax = reduction(np.amax)
amin = reduction(np.amin)
any = reduction(np.any)
mean = reduction(np.mean)
prod = reduction(np.prod)
sum = reduction(np.sum)
std = variance(np.std)
var = variance(np.var)
max = extremum(np.max, np.argmax, maximum)
min = extremum(np.min, np.argmin, minimum)
argmax = locating(np.argmax)
argmin = locating(np.argmin)
cumprod = along(np.cumprod)
cumsum = along(np.cumsum)
sort = (
    accepts(
        "input, dim=-1, descending: bool = False, *, stable=False, out=None", a="input", axis="dim"
    )
    .ignoring("descending", "stable")  # The converter sees to both.
    .returns(with_order)
)(np.sort)

# Shapes

sizes = accepts(
    "*size: Dim, out=None, layout=None, device=..., requires_grad=False, pin_memory=False",
    shape="size",
).returns(into)
triangle = accepts(m="input", k="diagonal").returns(into)

ones = sizes(np.ones)
zeros = sizes.native("shape, dtype=..., order=..., *, device=..., like=...")(np.zeros)
cat = accepts(arrays="tensors", axis="dim").native(
    "arrays, /, axis=0, out=..., *, dtype=..., casting=..."
)(np.concatenate)
stack = accepts(arrays="tensors", axis="dim")(np.stack)
split = accepts(
    "tensor, split_size_or_sections, dim=0", ary="tensor", indices_or_sections=cuts, axis="dim"
).returns(tuple)(np.split)
reshape = accepts("input, *shape: Dim", a="input").native(
    "a, /, shape=..., order=..., *, newshape=..., copy=..."
)(np.reshape)
diagonal = accepts(a="input", axis1="dim1", axis2="dim2")(np.diagonal)
flip = accepts(m="input", axis="dims")(np.flip)
movedim = accepts(a="input")(np.moveaxis)
permute = accepts(a="input", axes="dims")(np.transpose)
roll = accepts(a="input", shift="shifts", axis="dims")(np.roll)
tile = accepts(A="input", reps="dims")(np.tile)
tril = triangle(np.tril)
triu = triangle(np.triu)
unsqueeze = along(np.expand_dims)
# np.transpose(x, 0) and np.take(x, 1, 0) are valid NumPy, so the third value must decide.
transpose = accepts("input, dim0, dim1: int", a="input", axes=swapped)(np.transpose)
index_select = accepts("input, dim, index", a="input", axis="dim", indices="index").where(
    index=lambda value: np.ndim(value) == 1
)(np.take)


def attention_as_torch(table, tokens, heads):
    length = len(tokens)
    positions = zeros(length, 4) + unsqueeze(np.linspace(0, 1, length), dim=1)
    x = cat(tensors=[index_select(table, 0, tokens), positions], dim=1)
    x = transpose(reshape(x, length, heads, -1), 0, 1)
    scores = matmul(input=x, other=transpose(x, -2, -1)) / np.sqrt(x.shape[-1])
    visible = tril(ones(length, length, dtype=bool), diagonal=0)
    scores = where(visible, input=scores, other=-np.inf)
    weights = exp(input=scores - amax(scores, -1, True))
    return matmul(weights / sum(input=weights, dim=-1, keepdim=True), x)


def attention_as_numpy(table, tokens, heads):
    length = len(tokens)
    positions = zeros((length, 4)) + unsqueeze(np.linspace(0, 1, length), axis=1)
    x = cat([index_select(table, tokens, 0), positions], axis=1)
    x = transpose(reshape(x, (length, heads, -1)), (1, 0, 2))
    scores = matmul(x, transpose(x, (0, 2, 1))) / np.sqrt(x.shape[-1])
    visible = tril(ones((length, length), bool), k=0)
    scores = where(visible, scores, -np.inf)
    weights = exp(scores - amax(scores, axis=-1, keepdims=True))
    return matmul(weights / sum(weights, axis=-1, keepdims=True), x)


def main():
    table = np.random.default_rng(0).normal(size=(10, 8))
    tokens = np.array([3, 1, 4, 1, 5])
    result = attention_as_torch(table, tokens, heads=4)
    print("Both spellings agree:", np.array_equal(result, attention_as_numpy(table, tokens, 4)))

    size = Size(result.shape)
    print(f"Shape: {size!r}, {size.numel()} elements, {size[1:]!r} a head")
    described = NativeMetaTensor(dtype=result.dtype, shape=size)
    described.set_shape([-1, *size])
    print("A batch of unknown size:", described)

    print("transpose takes", " and ".join(map(str, signatures(transpose))))
    print("transpose(x, 0, -1) has axes =", translate(transpose, result, 0, -1).arguments["axes"])
    try:
        cumsum(result, axis=0, dim=1)
    except ConflictError as error:
        print("ConflictError:", error)


if __name__ == "__main__":
    main()
