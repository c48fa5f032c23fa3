"""The named tuples that PyTorch's operations return."""

from collections import namedtuple
from functools import cache
from typing import Any


@cache
def named_result(name: str, fields: str) -> Any:
    """The class `torch.return_types.<name>`, with these space-separated fields."""

    class Result(namedtuple(name, fields)):  # type: ignore[misc]
        __slots__ = ()

        def __repr__(self) -> str:
            items = ",\n".join(f"{field}={item!r}" for field, item in self._asdict().items())
            return f"torch.return_types.{name}(\n{items})"

        def __reduce__(self) -> tuple[Any, ...]:
            return tuple, (tuple(self),)

    Result.__name__ = Result.__qualname__ = name
    return Result
