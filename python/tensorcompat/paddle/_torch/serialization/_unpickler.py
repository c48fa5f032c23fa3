"""The pickle of a checkpoint, read by a machine that can only build what is allowed.

Python's own unpickler, even with `find_class` restricted, lets a file set attributes on what it
names, and allocates whatever a length or a memo index says.
"""

import io
import pickletools
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import IO, Any

from tensorcompat.paddle._base.ported import PORTED

from ._checkpoints import CheckpointError, expect, module_in_pytorch
from .allowed import CALLS, NAMES, modest, of_class, users_names

__builtins__ = PORTED

_LITERAL_CODES = """INT LONG BININT BININT1 BININT2 LONG1 LONG4 BINFLOAT BINUNICODE
    SHORT_BINUNICODE BINUNICODE8 BINBYTES SHORT_BINBYTES BINBYTES8 BYTEARRAY8 NONE"""
_LITERALS = frozenset(_LITERAL_CODES.split())
_MADE: dict[str, Callable[[], Any]] = {
    "NEWTRUE": lambda: True,
    "NEWFALSE": bool,
    "EMPTY_TUPLE": tuple,
    "EMPTY_LIST": list,
    "EMPTY_DICT": dict,
    "EMPTY_SET": set,
}


class _Machine:
    """The codes that only put values on the stack, or move them there."""

    def __init__(self, encoding: str = "utf-8", errors: str = "strict") -> None:
        self.encoding, self.errors = encoding, errors  # of Python 2's text
        self.stack: list[Any] = []
        self.marked: list[list[Any]] = []
        self.memo: dict[int, Any] = {}

    def read(self, file: IO[bytes]) -> Any:
        for opcode, argument, _ in pickletools.genops(file):
            self.step(opcode, argument)
        expect(len(self.stack) == 1 and not self.marked, "one object")
        return self.stack[0]

    def step(self, opcode: pickletools.OpcodeInfo, argument: Any) -> None:
        code = opcode.name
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
            items = self.take(int(code[5:]) if code[5:] else None)
            self.stack.append(tuple(items))
        elif code in ("BINSTRING", "SHORT_BINSTRING"):
            data = argument.encode("latin1")
            is_raw = self.encoding == "bytes"
            self.stack.append(data if is_raw else data.decode(self.encoding, self.errors))
        elif code in ("GLOBAL", "STACK_GLOBAL"):
            module, name = argument.split(" ", 1) if argument else self.take(2)
            module = "builtins" if module == "__builtin__" else of_class(str, module)
            self.stack.append(self.named(f"{module_in_pytorch(module)}.{of_class(str, name)}"))
        elif code not in ("PROTO", "FRAME", "STOP"):
            self.build(opcode)

    def take(self, count: int | None) -> list[Any]:
        """The top of the stack: so many items, or all since the last mark."""
        if count is None:
            items, self.stack = self.stack, self.marked.pop()
            return items
        return [self.stack.pop() for _ in range(count)][::-1]

    def named(self, path: str) -> Any:
        raise NotImplementedError

    def build(self, opcode: pickletools.OpcodeInfo) -> None:
        raise NotImplementedError


class Scanner(_Machine):
    """Finds the names and the storages that a pickle mentions, and builds nothing."""

    def __init__(self) -> None:
        super().__init__("latin1")
        self.paths: set[str] = set()
        self.references: list[Any] = []

    def named(self, path: str) -> Any:
        self.paths.add(path)
        return NAMES.get(path)

    def build(self, opcode: pickletools.OpcodeInfo) -> None:
        taken = opcode.stack_before
        if pickletools.markobject in taken:
            self.take(None)
            taken = taken[: taken.index(pickletools.markobject)]
        values = self.take(len(taken))
        if opcode.name == "BINPERSID":
            self.references += values
        self.stack += [None] * len(opcode.stack_after)


class Unpickler(_Machine):
    def __init__(self, storage: Callable[[Any], Any], **text: str) -> None:
        super().__init__(**text)
        self.storage, self.budget, self.users = storage, 0, users_names()

    def load(self, data: bytes) -> Any:
        self.budget = 16 * len(data)
        return self.read(io.BytesIO(data))

    def named(self, path: str) -> Any:
        if path not in NAMES and path not in self.users:
            raise CheckpointError(
                f"it names {path[:200]!r}, which is not allowed, as it could run code. If you "
                "trust the file, allow it with torch.serialization.safe_globals, or give "
                "weights_only=False under `tensorcompat run`"
            )
        return NAMES[path] if path in NAMES else self.users[path]

    def build(self, opcode: pickletools.OpcodeInfo) -> None:
        code = opcode.name
        if code in ("APPEND", "APPENDS"):
            values = self.take(1 if code == "APPEND" else None)
            self.top(list).extend(values)
        elif code == "ADDITEMS":
            values = self.take(None)
            self.top(set).update(map(modest, values))
        elif code in ("SETITEM", "SETITEMS"):
            values = self.take(2 if code == "SETITEM" else None)
            mapping = self.top(dict, OrderedDict, Counter)
            for key, value in zip(values[::2], values[1::2], strict=True):
                mapping[modest(key)] = value
        elif code in ("REDUCE", "NEWOBJ"):
            self.stack.append(self.call(*self.take(2), is_bare=code == "NEWOBJ"))
        elif code == "BINPERSID":
            self.stack.append(self.storage(self.stack.pop()))
        else:
            expect(code == "BUILD", f"plain data, not the pickle code {code}")
            state = self.stack.pop()
            self.set_state(self.top(OrderedDict), state)

    def is_users(self, value: object) -> bool:
        return any(value is allowed for allowed in self.users.values())

    def top(self, *classes: type) -> Any:
        """The value that is being filled: of one of these classes, or of one of the user's."""
        cls = type(self.stack[-1])
        expect(cls in classes or self.is_users(cls), f"a {classes[0].__name__} or an allowed class")
        return self.stack[-1]

    def call(self, called: Any, args: Any, *, is_bare: bool) -> Any:
        self.spend(of_class(tuple, args), *args)
        if id(called) in CALLS:
            return CALLS[id(called)](*args)
        expect(self.is_users(called), "a call of something that may be called")
        return called.__new__(called, *args) if is_bare else called(*args)

    def set_state(self, target: Any, state: Any) -> None:
        self.spend(state)
        if type(target) is OrderedDict:  # the `_metadata` of a state_dict
            names = of_class(dict, state)
            expect(not any(hasattr(OrderedDict, name) for name in names), "plain attributes")
        if hasattr(target, "__setstate__"):
            target.__setstate__(state)
            return
        attributes, slots = state if type(state) is tuple else (state, {})
        if attributes:
            vars(target).update(attributes)
        for name, value in slots.items():
            setattr(target, name, value)

    def spend(self, *values: Any) -> None:
        """A small file must not fill memory by having one long value copied again and again."""
        copied = (str, bytes, tuple, list, dict)
        self.budget -= sum(len(value) for value in values if isinstance(value, copied))
        expect(self.budget >= 0, "fewer copies of one value")
