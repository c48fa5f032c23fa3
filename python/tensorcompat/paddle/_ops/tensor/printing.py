"""Tensors as text, in PyTorch's form."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from typing import Any

from tensorcompat.paddle._base.classes import ParameterBase, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import Default, Kind, bool_, complex_of, info, int64
from tensorcompat.paddle._base.members import Members
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import host

from ._reading import item
from .subclasses import class_of

__builtins__ = PORTED

_OPENING = "tensor("


@dataclasses.dataclass
class _Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": _Options(),
    "short": _Options(precision=2, edgeitems=2),
    "full": _Options(threshold=math.inf),
}
_options = _Options()


@covers("torch.set_printoptions")
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    if profile in _PROFILES:
        vars(_options).update(vars(_PROFILES[profile]))
    given = (precision, threshold, edgeitems, linewidth)
    for name, value in zip(vars(_options), given, strict=False):
        if value is not None:
            setattr(_options, name, value)
    _options.sci_mode = sci_mode


@covers("torch._tensor_str.printoptions")
@contextlib.contextmanager
def printoptions(**kwargs: Any) -> Iterator[None]:
    before = dict(vars(_options))
    set_printoptions(**kwargs)
    try:
        yield
    finally:
        vars(_options).update(before)


class _Column:
    """One notation and one width for all the real numbers that are shown."""

    def __init__(self, values: list[Any]) -> None:
        self.spec, self.whole = "", False
        if values and type(values[0]) is float:
            sizes = [abs(value) for value in values if value and math.isfinite(value)]
            self.whole = all(size.is_integer() for size in sizes)
            scientific = _options.sci_mode
            if scientific is None and sizes:
                least, most = min(sizes), max(sizes)
                scientific = most / least > 1000 or most > 1e8 or least < 1e-4
            self.spec = f".{_options.precision}{'e' if scientific else 'f'}"
            self.whole = self.whole and not scientific
            values = [value for value in values if value and math.isfinite(value)]
        self.width = max((len(self._bare(value)) for value in values), default=1)

    def _bare(self, value: Any) -> str:
        if self.whole and math.isfinite(value):
            return f"{value:.0f}."
        return format(value, self.spec)

    def __call__(self, value: Any) -> str:
        return self._bare(value).rjust(self.width)


class _ComplexColumn:
    def __init__(self, values: list[complex]) -> None:
        self.real = _Column([value.real for value in values])
        self.imag = _Column([value.imag for value in values])
        self.width = self.real.width + self.imag.width + 1

    def __call__(self, value: complex) -> str:
        imag = self.imag(value.imag).lstrip()
        return f"{self.real(value.real)}{'' if imag[0] == '-' else '+'}{imag}j"


def _shown(tensor: Tensor) -> Any:
    """Nested lists of the values, with `...` for those that a summary leaves out."""
    edge, shape = _options.edgeitems, tensor.shape
    if math.prod(shape) <= _options.threshold:
        return host.values(tensor).tolist()
    corners, is_cut = tensor.detach(), [size > 2 * edge for size in shape]
    for dim, size in enumerate(shape):
        if is_cut[dim]:
            corners = torch.cat([corners.narrow(dim, at, edge) for at in (0, size - edge)], dim)

    def with_gaps(rows: Any, dim: int) -> Any:
        if dim == len(shape):
            return rows
        rows = [with_gaps(row, dim + 1) for row in rows]
        return [*rows[:edge], ..., *rows[edge:]] if is_cut[dim] else rows

    return with_gaps(host.values(corners).tolist(), 0)


def _leaves(rows: Any) -> Iterator[Any]:
    if isinstance(rows, list):
        for row in rows:
            yield from _leaves(row)
    elif rows is not ...:
        yield rows


def _block(rows: Any, rank: int, indent: int, column: _Column | _ComplexColumn) -> str:
    if not rank:
        return column(rows)
    if rank == 1:
        words = [" ..." if value is ... else column(value) for value in rows]
        across = max(1, (_options.linewidth - indent) // (column.width + 2))
        parts = [", ".join(words[at : at + across]) for at in range(0, len(words), across)]
    else:
        parts = ["..." if row is ... else _block(row, rank - 1, indent + 1, column) for row in rows]
    return "[" + ("," + "\n" * max(1, rank - 1) + " " * (indent + 1)).join(parts) + "]"


def _values(tensor: Tensor, indent: int) -> str:
    if 0 in tensor.shape:
        return "[]"
    kind = info(tensor.dtype).kind
    rows = _shown(tensor)
    column = (_ComplexColumn if kind == Kind.COMPLEX else _Column)(list(_leaves(rows)))
    return _block(rows, tensor.ndim, indent, column)


def _part(name: str, tensor: Tensor) -> str:
    """One of the tensors that a sparse one is made of."""
    opening = f"{name}={_OPENING}"
    size = f", size={tuple(tensor.shape)}" if 0 in tensor.shape else ""
    return f"{opening}{_values(tensor, len(_OPENING) + len(opening))}{size})"


def _notes(tensor: Tensor) -> Iterator[str]:
    dense, empty = tensor.layout is torch.strided, 0 in tensor.shape
    if not tensor.is_cpu:
        yield f"device='{tensor.device}'"
    if not dense or tensor.is_meta or (empty and len(tensor.shape) != 1):
        yield f"size={tuple(tensor.shape)}"
    if not dense:
        yield f"nnz={tensor._nnz()}"
    implied = [Default.dtype]
    if not ((dense and empty) or tensor.is_meta):
        implied += [complex_of(Default.dtype), int64, bool_]
    if not any(tensor.dtype is dtype for dtype in implied):
        yield f"dtype=torch.{info(tensor.dtype).name}"
    if not dense:
        yield f"layout={tensor.layout}"
    if tensor.requires_grad:
        yield "requires_grad=True" if tensor.is_leaf else f"grad_fn=<{tensor.grad_fn.name()}>"


@covers("Tensor.__repr__")
def text(self: Tensor, *, tensor_contents: str | None = None) -> str:
    is_subclass = isinstance(self, Members)
    opening = f"{type(self).__name__}(" if is_subclass else _OPENING
    indent = len(opening)
    if tensor_contents is not None:
        body = tensor_contents
    elif self.is_meta:
        body = "..."
    elif self.layout is torch.strided:
        body = _values(self, indent)
    else:
        if self.is_sparse:
            parts = {"indices": self._indices(), "values": self._values()}
        else:
            parts = {"crow_indices": self.crow_indices(), "col_indices": self.col_indices()}
            parts["values"] = self.values()
        body = f",\n{' ' * indent}".join(_part(name, part) for name, part in parts.items())
    result = opening + body
    used = math.inf if self.is_sparse else len(result.rpartition("\n")[2]) + 2
    for note in _notes(self):
        if used + len(note) + 2 > _options.linewidth:
            result, used = f"{result},\n{' ' * indent}{note}", indent + len(note)
        else:
            result, used = f"{result}, {note}", used + len(note) + 2
    is_parameter = isinstance(self, ParameterBase)
    if is_subclass and (is_parameter or "_is_param" in vars(self)):
        result = f"Parameter({result})"
    return f"Parameter containing:\n{result})" if is_parameter else f"{result})"


@covers("Tensor.__str__")
def _str(self: Tensor) -> str:
    return str(class_of(self).__repr__(self))


@covers("Tensor.__format__")
def _format(self: Tensor, format_spec: str) -> str:
    if not self.shape and type(self) is Tensor:
        return format(item(self), format_spec)
    if format_spec:
        raise TypeError(f"only a 0-d tensor can be formatted with {format_spec!r}")
    return str(class_of(self).__str__(self))
