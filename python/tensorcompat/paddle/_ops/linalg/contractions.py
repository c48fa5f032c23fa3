"""Sums of products over named dimensions: einsum, and the operations that are cases of it."""

import math
import re
import string
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axes, integer
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, products, reductions, views
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.gradients import constant

from ..products.matrices import common_dtype
from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from ..rules.promotion import promoted
from ..rules.writing import store

__builtins__ = PORTED

# A letter, or for a dimension under an ellipsis its place from the ellipsis's end.
Labels: TypeAlias = Sequence[Hashable]

_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _spell(term: str, hidden: int) -> list[Hashable]:
    match = _TERM.fullmatch(term)
    if not match:
        raise RuntimeError(f"einsum: {term!r} must be letters, with at most one ellipsis")
    return [*match[1], *(range(-hidden, 0) if match[2] else ()), *match[3]]


@lru_cache(maxsize=512)
def _parse(equation: str, ranks: tuple[int, ...]) -> tuple[list[Labels], Labels]:
    given, arrow, wanted = equation.replace(" ", "").partition("->")
    terms = given.split(",")
    if len(terms) != len(ranks):
        raise RuntimeError(f"einsum: {equation!r} has {len(terms)} terms for {len(ranks)} operands")
    hidden = [rank - len(term.replace(".", "")) for term, rank in zip(terms, ranks, strict=True)]
    inputs: list[Labels] = list(map(_spell, terms, hidden))
    for term, labels, rank in zip(terms, inputs, ranks, strict=True):
        if len(labels) != rank:
            raise RuntimeError(f"einsum: {term!r} does not fit an operand of {rank} dimensions")
    if not arrow:
        wanted = "..." + "".join(letter for letter in _LETTERS if given.count(letter) == 1)
    output = _spell(wanted, max(hidden))
    if len(set(output)) < len(output) or not set(output) <= set().union(*inputs):
        raise RuntimeError(f"einsum: the output {wanted!r} must name subscripts of the inputs once")
    return inputs, output


def _reshape(x: Tensor, shape: list[int]) -> Tensor:
    return x if list(x.shape) == shape else views.reshape(x, shape)


def _permute(x: Tensor, order: list[int]) -> Tensor:
    return x if order == sorted(order) else views.permute(x, order)


def _distinct(x: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    """Take the diagonal wherever a label is repeated."""
    for second, label in enumerate(labels):
        if (first := labels.index(label)) != second:
            rest = [other for at, other in enumerate(labels) if at not in (first, second)]
            return _distinct(x.diagonal(0, first, second), [*rest, label])
    return x, labels


def _keep(x: Tensor, labels: Labels, needed: set[Hashable]) -> tuple[Tensor, Labels]:
    summed = [at for at, label in enumerate(labels) if label not in needed]
    x = reductions.sum(x, summed, False) if summed else x
    return x, [label for label in labels if label in needed]


def _stack(
    x: Tensor, labels: Labels, batch: Labels, rows: Labels, columns: Labels
) -> tuple[Tensor, bool]:
    """`x` as a stack of matrices, and whether they are stored transposed to save a copy."""
    turned = bool(rows and columns) and labels[-1] in rows
    groups = (batch, columns, rows) if turned else (batch, rows, columns)
    places = [[labels.index(label) for label in group] for group in groups]
    shape = x.shape
    x = _permute(x, [at for group in places for at in group])
    return _reshape(x, [math.prod(shape[at] for at in group) for group in places]), turned


def contract(operands: Sequence[Tensor], inputs: Sequence[Labels], output: Labels) -> Tensor:
    """Multiply operands of one dtype, summing what `output` does not name."""
    dtype, sizes = operands[0].dtype, dict[Hashable, int]()
    for x, labels in zip(operands, inputs, strict=True):
        own: dict[Hashable, int] = {}
        for label, size in zip(labels, x.shape, strict=True):
            known = sizes.get(label, 1)
            if own.setdefault(label, size) != size or (known != size and 1 not in (known, size)):
                shapes = [operand.shape for operand in operands]
                raise RuntimeError(f"the sizes of subscript {label!r} differ in shapes {shapes}")
            sizes[label] = known if size == 1 else size
    shape = [sizes[label] for label in output]
    if 0 in sizes.values():
        return constant(shape, 0, dtype, *operands)
    if len(operands) == 1:  # a view, unless something is summed
        x, left = _keep(*_distinct(operands[0], inputs[0]), set(output))
        return x.permute([left.index(label) for label in output])

    # Without its dimensions of size 1, an operand broadcasts as one that lacks their labels.
    terms = []
    for x, labels in zip(operands, inputs, strict=True):
        kept = [(label, size) for label, size in zip(labels, x.shape, strict=True) if size != 1]
        x = _reshape(widen(x), [size for _, size in kept])
        terms.append(_distinct(x, [label for label, _ in kept]))

    x, left = terms.pop(0)
    while terms:
        # An operand that shares no label with the product so far would only make it larger.
        related = (at for at, (_, labels) in enumerate(terms) if set(labels) & set(left))
        y, right = terms.pop(next(related, 0))
        later = set(output).union(*(labels for _, labels in terms))
        x, left = _keep(x, left, later.union(right))
        y, right = _keep(y, right, later.union(left))
        batch = [label for label in left if label in right and label in later]
        summed = [label for label in left if label not in later]
        rows = [label for label in left if label not in right]
        columns = [label for label in right if label not in left]
        for group in (batch, rows, columns):  # the result is then contiguous where PyTorch's is
            group.sort(key=lambda label: output.index(label) if label in output else len(output))
        x, x_turned = _stack(x, left, batch, rows, summed)
        y, y_turned = _stack(y, right, batch, summed, columns)
        x = products.matmul(x, y, x_turned, y_turned) if summed else arithmetic.multiply(x, y)
        left = batch + rows + columns
        x = _reshape(x, [sizes[label] for label in left])
    x, left = _keep(x, left, set(output))
    x = _permute(x, [left.index(label) for label in output if label in left])
    return cast(_reshape(x, shape), dtype)


def _subscripts(sublist: Sequence[Any]) -> str:
    if any(item is not ... and not 0 <= integer(item) < len(_LETTERS) for item in sublist):
        raise ValueError(f"einsum: the subscripts {sublist} must be from 0 to {len(_LETTERS) - 1}")
    return "".join("..." if item is ... else _LETTERS[integer(item)] for item in sublist)


@operation("torch.einsum")
def einsum(*args: Any) -> Tensor:
    if len(args) < 2:
        raise ValueError("einsum: expected an equation and operands, or operands and sublists")
    equation, *operands = args
    if isinstance(equation, Tensor):
        equation = ",".join(map(_subscripts, args[1::2]))
        equation += f"->{_subscripts(args[-1])}" if len(args) % 2 else ""
        operands = list(args[:-1:2])
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = list(operands[0])
    if any(tensor_argument(x).dtype is not operands[0].dtype for x in operands):
        operands = promoted(*operands)
    return contract(operands, *_parse(equation, tuple(len(x.shape) for x in operands)))


@operation("torch.tensordot")
def tensordot(a: Tensor, b: Tensor, dims: Any = 2, out: Tensor | None = None) -> Tensor:
    common_dtype("tensordot", tensor_argument(a), tensor_argument(b))
    left, right = list(range(len(a.shape))), [~at for at in range(len(b.shape))]
    if isinstance(dims, Tensor):
        dims = dims.item() if math.prod(dims.shape) == 1 else dims.tolist()
    if not isinstance(dims, list | tuple):
        if not 0 <= (count := integer(dims)) <= min(len(left), len(right)):
            raise RuntimeError(f"tensordot: cannot contract {count} dimensions of these tensors")
        dims = range(-count, 0), range(count)
    first, second = dims
    first, second = axes(first, len(left)), axes(second, len(right))
    if len(first) != len(second):
        raise RuntimeError(f"tensordot: the two lists of dimensions in {dims} differ in length")
    for mine, theirs in zip(first, second, strict=True):
        right[theirs] = mine
    result = contract([a, b], [left, right], [at for at in left + right if at not in first])
    return result if out is None else store(result, out, "torch.tensordot")


@operation("torch.inner Tensor.inner", out=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    if not input.shape or not other.shape:
        return input * other
    if input.shape[-1] != other.shape[-1]:
        raise RuntimeError(f"inner: the last sizes of {input.shape} and {other.shape} differ")
    return tensordot(input, other, ([-1], [-1]))
