"""The pickle of a checkpoint, read by a machine that can only build data.

Python's own unpickler, even with `find_class` restricted, lets a file set attributes on what it
names, and allocates whatever a length or a memo index says.
"""

import pickletools
from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.dtypes import DTYPES
from tensorcompat.paddle._base.ported import PORTED

from ._checkpoints import CONTENTS, CheckpointError, is_modest

__builtins__ = PORTED

_LITERAL_CODES = """BININT BININT1 BININT2 LONG1 LONG4 BINFLOAT BINUNICODE SHORT_BINUNICODE
    BINUNICODE8 BINBYTES SHORT_BINBYTES BINBYTES8 BYTEARRAY8 NONE"""
_LITERALS = frozenset(_LITERAL_CODES.split())
_MADE: dict[str, Callable[[], Any]] = {
    "NEWTRUE": lambda: True,
    "NEWFALSE": bool,
    "EMPTY_TUPLE": tuple,
    "EMPTY_LIST": list,
    "EMPTY_DICT": dict,
    "EMPTY_SET": set,
}
_MAPPINGS = (dict, OrderedDict, Counter)


class Internal:
    """A part of the format, such as a storage. It may be an argument, but never a result."""


@dataclass(frozen=True, eq=False)
class Name(Internal):
    path: str


def expect(holds: object, what: str) -> None:
    if not holds:
        raise CheckpointError(f"it is damaged: expected {what}")


def _key(key: Any) -> Any:
    expect(is_modest(key), "a simpler key")
    return key


def _of(cls: type, value: Any) -> Any:
    expect(type(value) is cls, f"a {cls.__name__}, not a {type(value).__name__}")
    return value


def _encoded(text: Any, encoding: Any) -> bytes:
    expect(_of(str, encoding) == "latin1", "bytes as latin1 text")
    return bytes(_of(str, text), "latin1")


_BUILDERS: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": lambda: OrderedDict(),
    "collections.Counter": lambda counts: Counter(_of(dict, counts)),
    "builtins.set": lambda items: set(map(_key, _of(list, items))),
    "builtins.complex": lambda real, imag: complex(_of(float, real), _of(float, imag)),
    "builtins.bytes": lambda: b"",
    "builtins.bytearray": lambda data=b"": bytearray(_of(bytes, data)),
    "_codecs.encode": _encoded,
    "torch.Size": lambda sizes: Size(_of(int, size) for size in _of(tuple, sizes)),
    "torch.device": lambda name, *index: device(_of(str, name), *(_of(int, n) for n in index)),
}


class Unpickler:
    def __init__(
        self, builders: Mapping[str, Callable[..., Any] | None], storage: Callable[[Any], Internal]
    ) -> None:
        """`builders` has the further names that are allowed, with None for one never called."""
        self.builders, self.storage = {**_BUILDERS, **builders}, storage
        self.stack: list[Any] = []
        self.marked: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.arguments: dict[int, tuple[Any, ...]] = {}  # the tuples that hold something Internal
        self.budget = 0

    def read(self, data: bytes) -> Any:
        self.budget = 16 * len(data)
        for opcode, argument, _ in pickletools.genops(data):
            self.step(opcode.name, argument)
        expect(len(self.stack) == 1 and not self.marked, "one object")
        return self.plain(self.stack[0])

    def step(self, code: str, argument: Any) -> None:
        if code in _LITERALS:
            self.stack.append(argument)
        elif code in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self.memo[len(self.memo) if argument is None else argument] = self.stack[-1]
        elif code in ("BINGET", "LONG_BINGET"):
            self.stack.append(self.memo[argument])
        elif code in _MADE:
            self.stack.append(_MADE[code]())
        elif code == "MARK":
            self.marked.append(self.stack)
            self.stack = []
        elif code.startswith("TUPLE"):
            items = tuple(self.take(int(code[5:]) if code[5:] else None))
            if any(map(self.is_internal, items)):
                self.arguments[id(items)] = items
            self.stack.append(items)
        elif code in ("APPEND", "APPENDS"):
            values = self.take_plain(1 if code == "APPEND" else None)
            _of(list, self.stack[-1]).extend(values)
        elif code == "ADDITEMS":
            values = self.take_plain(None)
            _of(set, self.stack[-1]).update(map(_key, values))
        elif code in ("SETITEM", "SETITEMS"):
            values = self.take_plain(2 if code == "SETITEM" else None)
            expect(type(self.stack[-1]) in _MAPPINGS, "a dict")
            for key, value in zip(values[::2], values[1::2], strict=True):
                self.stack[-1][_key(key)] = value
        elif code == "GLOBAL":
            self.stack.append(self.named(*argument.split(" ", 1)))
        elif code == "STACK_GLOBAL":
            self.stack.append(self.named(*(_of(str, part) for part in self.take(2))))
        elif code == "REDUCE":
            self.stack.append(self.call(*self.take(2)))
        elif code == "BINPERSID":
            self.stack.append(self.storage(self.stack.pop()))
        elif code == "BUILD":  # the `_metadata` of a state_dict
            (state,) = self.take_plain(1)
            self.spend(_of(dict, state))
            expect(not any(hasattr(OrderedDict, name) for name in state), "plain attributes")
            vars(_of(OrderedDict, self.stack[-1])).update(state)
        else:
            expect(code in ("PROTO", "FRAME", "STOP"), f"plain data, not the pickle code {code}")

    def take(self, count: int | None) -> list[Any]:
        """The top of the stack: so many items, or all since the last mark."""
        if count is None:
            items, self.stack = self.stack, self.marked.pop()
            return items
        return [self.stack.pop() for _ in range(count)][::-1]

    def take_plain(self, count: int | None) -> list[Any]:
        return list(map(self.plain, self.take(count)))

    def is_internal(self, value: object) -> bool:
        return isinstance(value, Internal) or id(value) in self.arguments

    def plain(self, value: Any) -> Any:
        if self.is_internal(value):
            raise CheckpointError(f"it holds a bare storage or class, and only {CONTENTS} load")
        return value

    def named(self, module: str, name: str) -> Any:
        if module == "torch" and name in DTYPES:
            return DTYPES[name]
        path = f"{'builtins' if module == '__builtin__' else module}.{name}"
        if path not in self.builders:
            raise CheckpointError(
                f"it names {path[:200]!r}, which is not allowed. So that a file runs no code, only "
                f"{CONTENTS} load, whatever weights_only says. Save a state_dict() instead"
            )
        return Name(path)

    def call(self, name: Any, args: Any) -> Any:
        builder = self.builders[_of(Name, name).path]
        if builder is None:
            raise CheckpointError(f"it calls {name.path}, which is not allowed")
        self.spend(_of(tuple, args), *args)
        return builder(*args)

    def spend(self, *values: Any) -> None:
        """A small file must not fill memory by having one long value copied again and again."""
        copied = (str, bytes, tuple, list, dict)
        self.budget -= sum(len(value) for value in values if isinstance(value, copied))
        expect(self.budget >= 0, "fewer copies of one value")
