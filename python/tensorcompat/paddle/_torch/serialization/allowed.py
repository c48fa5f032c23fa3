"""What a checkpoint may name when it must run no code: PyTorch's list, and the user's."""

import contextlib
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import DTYPES
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.tensor.storages import STORAGE_CLASSES, TypedStorage, UntypedStorage

from ..version import Version
from . import rebuilding
from ._checkpoints import expect, module_in_pytorch

__builtins__ = PORTED

# Classes and functions, or pairs of one and its path in the file.
_safe_globals: list[Any] = []


@covers("torch.serialization.add_safe_globals")
def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    _safe_globals.extend(entry for entry in safe_globals if entry not in _safe_globals)


@covers("torch.serialization.get_safe_globals")
def get_safe_globals() -> list[Any]:
    return list(_safe_globals)


@covers("torch.serialization.clear_safe_globals")
def clear_safe_globals() -> None:
    _safe_globals.clear()


@covers("torch.serialization.safe_globals")
@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    added = [entry for entry in safe_globals if entry not in _safe_globals]
    add_safe_globals(added)
    try:
        yield
    finally:
        _safe_globals[:] = [entry for entry in _safe_globals if entry not in added]


def _path(value: Any) -> str:
    return f"{module_in_pytorch(value.__module__)}.{value.__qualname__}"


def users_names() -> dict[str, Any]:
    pairs = (
        entry if isinstance(entry, tuple) else (entry, _path(entry)) for entry in _safe_globals
    )
    return {path: value for value, path in pairs}


def of_class(cls: type, value: Any) -> Any:
    expect(type(value) is cls, f"a {cls.__name__}, not a {type(value).__name__}")
    return value


def modest(key: Any) -> Any:
    """A key that is safe to hash: shared or deep tuples could take for ever, or the stack."""
    waiting, left = [key], 256
    while waiting and left >= 0:
        if isinstance(item := waiting.pop(), tuple):
            left -= len(item)
            waiting += item[:256]
    expect(left >= 0, "a simpler key")
    return key


def _encode(text: Any, encoding: Any) -> bytes:
    expect(of_class(str, encoding) in ("latin1", "latin-1"), "bytes as latin1 text")
    return bytes(of_class(str, text), "latin1")


def _ordered_dict(pairs: Any = ()) -> OrderedDict[Any, Any]:
    """Python 2 gave the items here."""
    expect(type(pairs) in (list, tuple) and all(type(x) in (list, tuple) for x in pairs), "pairs")
    return OrderedDict((modest(key), value) for key, value in pairs)


def _bytearray(data: Any = b"", *encoding: Any) -> bytearray:
    return bytearray(_encode(data, *encoding) if encoding else of_class(bytes, data))


_CHECKED: list[Any] = [
    *rebuilding.TENSOR_MAKERS,
    rebuilding._rebuild_parameter,
    rebuilding._rebuild_parameter_with_state,
    rebuilding._rebuild_from_type_v2,
    rebuilding._get_layout,
]
# What a file may call, and the function that stands in for it and checks the arguments.
_CALLS: list[tuple[Any, Callable[..., Any]]] = [
    *zip(_CHECKED, _CHECKED, strict=True),
    (OrderedDict, _ordered_dict),
    (Counter, lambda counts: Counter(of_class(dict, counts))),
    (set, lambda items=(): set(map(modest, of_class(list, items or [])))),
    (complex, lambda real, imag: complex(of_class(float, real), of_class(float, imag))),
    (bytes, lambda: b""),
    (bytearray, _bytearray),
    (Version, lambda text: Version(of_class(str, text))),
    (torch.nn.Parameter, rebuilding._rebuild_parameter),
    (torch.Size, lambda sizes: torch.Size(of_class(int, n) for n in of_class(tuple, sizes))),
    (torch.device, lambda at, *n: torch.device(of_class(str, at), *(of_class(int, i) for i in n))),
]
CALLS = {id(named): checked for named, checked in _CALLS} | {id(_encode): _encode}
NAMES: dict[str, Any] = {
    **{_path(named): named for named, _ in _CALLS},
    **{_path(cls): cls for cls in (*STORAGE_CLASSES.values(), TypedStorage, UntypedStorage)},
    **{f"torch.cuda.{cls.__name__}": cls for cls in STORAGE_CLASSES.values()},
    **{f"torch.{name}": dtype for name, dtype in DTYPES.items()},
    "torch.Tensor": torch.Tensor,
    "torch.nn.parameter.Parameter": torch.nn.Parameter,
    "_codecs.encode": _encode,
}
