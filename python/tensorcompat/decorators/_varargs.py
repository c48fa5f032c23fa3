"""Sizes, axes or tensors given one by one, where the function takes a list."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from .._engine import Declaration, DeclarationError, Parameters, accepts, from_annotation, holds
from ._base import Declared
from ._ready_made import Part, Stack, leading

_DIM = from_annotation("Dim")


def _packs(position: int, name: str, guard: str = "Dim", then: str = "") -> Part:
    """`*name` for the native parameter at `position`, whatever it and those before are called."""

    def declare(native: Parameters) -> Iterator[Declaration]:
        *before, target = leading(native, position + 1)
        star = target if name in native.names else name
        sources = {} if star == target else {target: star}
        yield accepts(", ".join([*before, f"*{star}: {guard}", then]), **sources)

    return declare


def _input(native: Parameters) -> Iterator[Declaration]:
    """`input=` for the first parameter."""
    if "input" not in native.names:
        yield accepts(**{leading(native, 1)[0]: "input"})


def _size_then_dtype(native: Parameters) -> Iterator[Declaration]:
    """One size, followed by the native positionals, as in ``ones(2, float32)``."""
    if native.positional[1:2] == ("dtype",):
        rest = [f"{name}=..." for name in native.positional[2:]]
        signature = ", ".join(["size: Dim", "dtype", *rest, "/"])
        yield accepts(signature, **{native.positional[0]: _lone_size})


def _lone_size(size: object, dtype: object) -> list[object]:
    if holds(_DIM, dtype):
        raise TypeError("after several sizes, give dtype and the other arguments by keyword")
    return [size]


size_args_decorator = Stack(_packs(0, "size", then="layout=None"), _size_then_dtype)
size_args_decorator_patch = Stack(_packs(1, "size", then="layout=None"))
view_decorator = Stack(accepts(shape_or_dtype="dtype"), _packs(1, "size"))
reshape_decorator = Stack(_input, _packs(1, "shape"))
expand_decorator = Stack(_input, _packs(1, "size", then="implicit=False"))
tile_decorator = Stack(_input, _packs(1, "dims"))
resize__decorator = Stack(_packs(1, "size", then="memory_format=None"))


class SizeArgsDecorator(Declared):
    """Accept ``f(2, 3)`` and ``f(size=[2, 3])`` for ``f([2, 3])``."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        bare = cls is SizeArgsDecorator and len(args) == 1
        return size_args_decorator(*args) if bare else super().__new__(cls)

    def __init__(self) -> None:
        outline = "shape=..., dtype=..., name=..., *args, **kwargs"
        super().__init__(*size_args_decorator._parts, outline=outline)


class VariableArgsDecorator(Declared):
    """Accept ``f(x, 2, 0, 1)`` for ``f(x, [2, 0, 1])``, where `var` names the list."""

    def __init__(self, var: str) -> None:
        if not (isinstance(var, str) and var.isidentifier()):
            raise DeclarationError(f"{var!r} is not a parameter name")
        super().__init__(partial(self._declare, var), outline=f"_x=..., {var}=..., *args, **kwargs")
        self.var = var

    @staticmethod
    def _declare(var: str, native: Parameters) -> Iterator[Declaration]:
        if var not in native.names:
            raise DeclarationError(f"{var!r} is not a parameter in {native.signature()}")
        positional = var in native.positional
        before = leading(native, native.positional.index(var) if positional else 1)
        yield accepts(", ".join([*before, f"*{var}: Dim"]))


def variadic_tensor_decorator(param_name: str, param_pos: int = 0) -> Stack:
    """Accept ``f(a, b)`` for ``f([a, b])``, where the list is `param_name`, at `param_pos`."""

    def no_tensors(native: Parameters) -> Iterator[Declaration]:
        before = leading(native, param_pos)
        if native.positional[param_pos : param_pos + 1] != (param_name,):
            raise DeclarationError(
                f"{param_name!r} is not at position {param_pos} in {native.signature()}"
            )
        yield accepts(", ".join(before), **{param_name: lambda: []})

    return Stack(no_tensors, _packs(param_pos, "tensors", guard="Tensor"))
