"""What a program takes: the example's arguments, with some of their sizes free."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recording import names_in, with_values

from .structure import Slot, children, joined, split

__builtins__ = PORTED

Values = dict[str, int]  # of the names of free sizes


@dataclass(frozen=True)
class Input:
    name: str
    shape: tuple[Any, ...]
    dtype: DType


def _named(signature: Any, args: Any, kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments by name, in the order given."""
    names = []
    if signature is not None:
        signature.bind(*args, **kwargs)
        kinds = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD
        names = [name for name, each in signature.parameters.items() if each.kind in kinds]
    names += [f"input_{at}" for at in range(len(names), len(args))]
    return {**dict(zip(names, args, strict=False)), **kwargs}


def _signature(model: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(model.forward if isinstance(model, torch.nn.Module) else model)
    except ValueError:  # a built-in function
        return None


def _line(size: Any) -> tuple[str, int, int]:
    """The name, step and shift of a free size."""
    name = min(names_in(size))
    step = with_values(size, {name: 2}) - with_values(size, {name: 1})
    shift = size - step * Dim(name)
    if type(step) is not int or type(shift) is not int or step < 1:
        raise ValueError(f"a free size is a multiple of one name, plus a constant, unlike {size}")
    return name, step, shift


def _shape(name: str, x: Tensor, free: Any) -> tuple[Any, ...]:
    shape: list[Any] = list(x.shape)
    if isinstance(free, list | tuple) and len(free) == len(shape):
        free = dict(enumerate(free))
    if not isinstance(free, Mapping | None):
        raise TypeError(
            f"dynamic_shapes: {name} is a tensor of {len(shape)} dimensions, which takes None or "
            f"a dict such as {{0: 'batch'}}, not {free!r}"
        )
    for dim, size in (free or {}).items():
        if isinstance(dim, str) or not shape:
            raise TypeError(f"dynamic_shapes: {name} of shape {shape} has no axis {dim!r}")
        dim = axis(dim, len(shape))
        if isinstance(size, str | Dim):
            shape[dim] = Dim(size)  # type: ignore[arg-type]
        elif size is not None and not (isinstance(size, int | np.integer) and size == shape[dim]):
            raise ValueError(
                f"dynamic_shapes: axis {dim} of {name} takes a name, a Dim, None or its own size "
                f"{x.shape[dim]}, not {size!r}"
            )
    return tuple(shape)


def _inputs(name: str, value: Any, free: Any) -> Iterator[Input]:
    if isinstance(value, Tensor):
        yield Input(name, _shape(name, value, free), value.dtype)
        return
    parts = children(value) or {}
    given = {} if free is None else children(free)
    if isinstance(free, list | tuple) and len(free) == len(parts):
        given = dict(zip(parts, free, strict=True))
    if (
        given is None
        or not given.keys() <= parts.keys()
        or (isinstance(free, tuple | list) and len(free) != len(parts))
    ):
        raise ValueError(
            f"dynamic_shapes: {free!r} does not fit {name or 'the arguments'}: give "
            + (f"an entry for each of {list(parts)}" if parts else "None, as it holds no tensor")
        )
    for key, part in parts.items():
        yield from _inputs(f"{name}_{key}" if name else key, part, given.get(key))


@dataclass(frozen=True)
class Arguments:
    signature: inspect.Signature | None
    positional: int  # how many of them the example gave by position
    outline: dict[str, Any]
    inputs: tuple[Input, ...]

    @classmethod
    def of(
        cls, model: Callable[..., Any], args: Any, kwargs: Mapping[str, Any], dynamic_shapes: Any
    ) -> tuple["Arguments", list[Tensor]]:
        """With the example's tensors."""
        named = _named(signature := _signature(model), args, kwargs)
        tensors, outline = split(named)
        inputs = list(_inputs("", named, dynamic_shapes))
        names = [each.name for each in inputs]
        for at, each in enumerate(inputs):
            if names.count(each.name) > 1 or each.name.startswith(("weight_", "output_")):
                inputs[at] = replace(each, name=f"input_{at}_{each.name}")
        return cls(signature, len(args), outline, tuple(inputs)), tensors

    def call(self, model: Callable[..., Any], tensors: list[Tensor]) -> Any:
        items = list(joined(tensors, self.outline).items())
        args = [value for _, value in items[: self.positional]]
        return model(*args, **dict(items[self.positional :]))

    def tensors(self, args: Any, kwargs: Mapping[str, Any]) -> list[Tensor]:
        """Those of a call, all of whose other arguments must be the example's."""
        named, found = _named(self.signature, args, kwargs), {}
        if self.signature is not None:
            for name, parameter in self.signature.parameters.items():
                if name not in self.outline and named.get(name, named) is parameter.default:
                    del named[name]
                elif name in self.outline and parameter.default is not parameter.empty:
                    named.setdefault(name, parameter.default)

        def match(name: str, value: Any, wanted: Any) -> None:
            parts, given = children(wanted), children(value)
            if isinstance(wanted, Slot):
                if not isinstance(value, Tensor):
                    raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")
                found[wanted.at] = value
            elif parts is not None and given is not None and parts.keys() == given.keys():
                for key, part in parts.items():
                    match(f"{name}[{key!r}]" if name else key, given[key], part)
            elif parts is not None:
                raise TypeError(
                    f"{name or 'the arguments'} must hold {list(parts)}, as at export, "
                    f"not {list(given) if given is not None else type(value).__name__}"
                )
            elif value is not wanted and not _is_same(value, wanted):
                raise ValueError(f"{name} was {wanted!r} at export, which is part of the program")

        match("", named, self.outline)
        return [found[at] for at in range(len(found))]

    def values(self, tensors: list[Tensor]) -> Values:
        """The free sizes of tensors, which must be what the program takes."""
        values: Values = {}
        for each, x in zip(self.inputs, tensors, strict=True):
            if x.dtype is not each.dtype or x.layout is not torch.strided or not x.is_cpu:
                raise TypeError(
                    f"{each.name} must be a dense {each.dtype} tensor on the CPU, "
                    f"not a {x.layout} {x.dtype} one on {x.device}"
                )
            for size, actual in zip(each.shape, x.shape, strict=False):
                if isinstance(size, Dim):
                    name, step, shift = _line(size)
                    values.setdefault(name, max((actual - shift) // step, 1))
            if x.ndim != len(each.shape) or x.shape != self.shape(each, values):
                raise ValueError(
                    f"{each.name} has the shape {list(x.shape)}, and the program takes "
                    f"{list(each.shape)}" + (f", in which {shown(values)}" if values else "")
                )
        return values

    @staticmethod
    def shape(each: Input, values: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(with_values(size, values) for size in each.shape)

    def with_sizes(self, sizes: Mapping[str, Any]) -> "Arguments":
        inputs = (replace(each, shape=self.shape(each, sizes)) for each in self.inputs)
        return replace(self, inputs=tuple(inputs))

    def resized(self, example: list[Tensor], values: Values) -> list[Tensor]:
        """Copies of the example at other sizes. Its elements are repeated, so they stay valid."""
        made = []
        for each, x in zip(self.inputs, example, strict=True):
            x = x.detach().clone(memory_format=torch.contiguous_format)
            for dim, size in enumerate(self.shape(each, values)):
                if size != x.shape[dim]:
                    x = x.index_select(dim, torch.arange(size, device="cpu") % x.shape[dim])
            made.append(x)
        return made


def _is_same(value: Any, wanted: Any) -> bool:
    return not isinstance(value, Tensor) and bool(np.all(value == wanted))


def shown(values: Values) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())
