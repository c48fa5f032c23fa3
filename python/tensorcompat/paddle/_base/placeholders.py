"""What stands under a name that need only exist. `fates.txt` describes each behaviour."""

import contextlib
from abc import ABCMeta
from functools import cache
from typing import Any

from .fates import Fate, listing
from .registry import not_covered


def stand_in(path: str, fate: Fate) -> Any:
    if fate.behaviour == "raises":
        return _placeholder(listing().homes[path])
    if fate.behaviour == "describes":
        return _placeholder(listing().homes[path], _Description)
    if fate.behaviour == "counts nothing":
        return _placeholder(listing().homes[path], _IdleCounter)
    if fate.behaviour == "is a dtype":
        from .dtypes import absent_dtype  # which imports Paddle

        return absent_dtype(path.removeprefix("torch."))
    if fate.behaviour == "marks":
        return _Mark
    answer = False if fate.behaviour == "says no" else None
    return answer if path in listing().values else lambda *args, **kwargs: answer


@cache
def _placeholder(path: str, kind: type | None = None) -> type:
    """A class, even for a function: it may be subclassed and tested, and refuses to be called."""
    module, _, name = path.rpartition(".")
    if name.endswith(("Error", "Exception", "Warning")):  # for `except`, and for filters
        base = Warning if name.endswith("Warning") else RuntimeError
        return type(name, (base,), {"__module__": module})
    members = {"__module__": module, "_stands_for": path}
    return _PlaceholderClass(name, (kind or _Placeholder,), members)


class _PlaceholderClass(ABCMeta):
    """Derived from ABCMeta, so that a subclass may have an abstract base as well."""

    def __getattr__(cls, name: str) -> Any:
        # A member such as ReduceOp.SUM is often a default value. A subclass has only its own.
        if name.startswith("_") or "_stands_for" not in vars(cls):
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return _placeholder(f"{cls._stands_for}.{name}")

    def __getitem__(cls, parameters: object) -> type:
        return cls


class _Placeholder(metaclass=_PlaceholderClass):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(str(not_covered(cls._stands_for)))

    def __init_subclass__(cls, **options: Any) -> None:
        pass


class _Description(_Placeholder):
    """A setting such as `Shard(0)`, which libraries make as they are imported."""

    _arguments: object

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        description = object.__new__(cls)
        description._arguments = args, kwargs
        return description

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        raise not_covered(self._stands_for)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and other._arguments == self._arguments

    def __or__(self, other: object) -> Any:
        return type(self)(self, other)

    def __hash__(self) -> int:
        return hash(type(self))


class _IdleCounter(_Description):
    """Trainers make one for a summary of the model, and seldom enter it."""

    def get_total_flops(self) -> int:
        return 0

    def get_flop_counts(self) -> dict[str, Any]:
        return {}

    def __enter__(self) -> None:
        raise NotImplementedError(str(not_covered(self._stands_for)))

    def __exit__(self, *error: object) -> None:
        pass


class _Mark(contextlib.nullcontext[None]):
    """Gives back a function or a class. Given only options, it is a context or a decorator."""

    def __new__(cls, marked: Any = None, /, *args: Any, **kwargs: Any) -> Any:
        return marked if callable(marked) else super().__new__(cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def __call__(self, marked: Any) -> Any:
        return marked
