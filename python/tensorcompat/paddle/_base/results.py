"""The named tuples that PyTorch's operations return."""

import copyreg
from collections import namedtuple
from functools import cache
from typing import Any

from .declare import stored_as
from .ported import PORTED

__builtins__ = PORTED  # so that the tensors in a result print as PyTorch's


@stored_as("port.named_result")
def named_result(name: str, fields: str = "values indices") -> Any:
    """The class `torch.return_types.<name>`, with these space-separated fields."""
    return _result_class(name, fields)


class _ResultClass(type):
    """These classes say that they are PyTorch's, so pickle cannot find them by their module."""

    _fields: tuple[str, ...]


copyreg.pickle(_ResultClass, lambda cls: (named_result, (cls.__name__, " ".join(cls._fields))))


@cache
def _result_class(name: str, fields: str) -> Any:
    count = len(fields.split())

    class Result(namedtuple(name, fields), metaclass=_ResultClass):  # type: ignore[misc]
        __slots__ = ()

        def __new__(cls, iterable: Any = (), /, *items: Any, **named: Any) -> Any:
            # PyTorch's are made from one sequence, and code that rebuilds a namedtuple unpacks it.
            if len(items) + 1 == count > 1 and not named:
                return tuple.__new__(cls, (iterable, *items))
            return super().__new__(cls, *((iterable, *items) if items else iterable), **named)

        def __repr__(self) -> str:
            items = ",\n".join(f"{field}={item!r}" for field, item in self._asdict().items())
            return f"torch.return_types.{name}(\n{items})"

        def __reduce__(self) -> tuple[Any, ...]:
            return type(self), (tuple(self),)

    Result.__module__ = "torch.return_types"
    Result.__name__ = Result.__qualname__ = name
    return Result
