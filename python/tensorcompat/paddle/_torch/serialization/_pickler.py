"""The pickle of a checkpoint, in the codes and names that `weights_only=True` accepts.

Python's own pickler would have to import PyTorch to write its names.
"""

import ctypes
import operator
import pickle
import struct
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, ParameterBase, Tensor
from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dims import Size, extent
from tensorcompat.paddle._base.dtypes import Info, Kind, info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.memory import storage_address
from tensorcompat.paddle._ops.tensor.copying import own_attributes

from ..version import Version
from ._checkpoints import STORAGES, UNTYPED, is_modest

__builtins__ = PORTED

_DEEPEST = 100
_CONSTANTS = {None: pickle.NONE, True: pickle.NEWTRUE, False: pickle.NEWFALSE}


@dataclass
class Storage:
    """The stretch of one allocation that the saved tensors use, by address."""

    name: str
    dtype: Info
    start: int
    end: int

    def data(self) -> Any:
        return (ctypes.c_char * (self.end - self.start)).from_address(self.start)


@dataclass(frozen=True)
class _Code:
    """Pickle code to write as it is. A function gives it once every tensor has been seen."""

    code: bytes | Callable[[], bytes]


def _name(path: str) -> _Code:
    module, _, name = path.rpartition(".")
    return _Code(pickle.GLOBAL + f"{module}\n{name}\n".encode())


def _integer(value: int) -> bytes:
    if 0 <= value < 256:
        return pickle.BININT1 + bytes([value])
    data = value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True)
    if len(data) > 255:
        raise _refusal("an integer of more than 2039 bits")
    return pickle.LONG1 + bytes([len(data)]) + data


def _text(value: str) -> bytes:
    data = value.encode("utf-8", "surrogatepass")
    return pickle.BINUNICODE + struct.pack("<I", len(data)) + data


def _refusal(what: str) -> NotImplementedError:
    return unsupported(
        "torch.save",
        what,
        "torch.load opens only dense tensors and plain data, so that a file runs no code. Save "
        "a state_dict(), and other objects as dicts, lists or tensors",
    )


def _checked(keys: Iterable[Any]) -> None:
    if not all(map(is_modest, keys)):
        raise _refusal("a key of more than 256 parts")


class Pickler:
    def __init__(self, value: object) -> None:
        self.storages: dict[object, Storage] = {}
        self._parts: list[bytes | Callable[[], bytes]] = [pickle.PROTO + b"\x02"]
        self._memo: dict[int, tuple[bytes, object]] = {}  # keeps objects, and so their memory
        self._count = self._depth = 0
        self._add(value)
        for storage in self.storages.values():
            if storage.dtype.name == "bool" and bytes(storage.data()).translate(None, b"\0\1"):
                raise _refusal("a bool tensor over bytes other than 0 and 1")
        parts = (part() if callable(part) else part for part in self._parts)
        self.data = b"".join(parts) + pickle.STOP

    def _add(self, value: Any) -> None:
        cls, emit = type(value), self._parts.append
        if id(value) in self._memo:
            emit(pickle.LONG_BINGET + self._memo[id(value)][0])
        elif cls is _Code:
            emit(value.code)
        elif value is None or cls is bool:
            emit(_CONSTANTS[value])
        elif cls is int:
            emit(_integer(value))
        elif cls is float:
            emit(pickle.BINFLOAT + struct.pack(">d", value))
        elif cls is str or cls is np.str_ or cls is Version:
            emit(_text(value))
        elif isinstance(value, np.number | np.bool_) and type(value.item()) is not cls:
            self._add(value.item())
        elif isinstance(value, DType):
            self._add(_name(f"torch.{info(value).name}"))
        else:
            self._depth += 1
            if self._depth > _DEEPEST:
                raise _refusal("containers nested more than 100 deep")
            self._compound(value)
            self._depth -= 1

    def _compound(self, value: Any) -> None:
        cls = type(value)
        if cls is list:
            self._parts.append(pickle.EMPTY_LIST)
            self._remember(value)
            self._group(value, pickle.APPENDS)
        elif cls is dict or cls is OrderedDict:
            self._mapping(value)
        else:
            if cls is tuple:
                self._group(value, pickle.TUPLE)
            else:
                self._call(*self._reduced(value))
            self._remember(value)

    def _mapping(self, value: Any) -> None:
        _checked(value)
        if type(value) is dict:
            self._parts.append(pickle.EMPTY_DICT)
        else:
            self._call("collections.OrderedDict")
        self._remember(value)
        self._group([part for pair in value.items() for part in pair], pickle.SETITEMS)
        if state := getattr(value, "__dict__", None):
            if any(hasattr(OrderedDict, name) for name in state):
                raise _refusal("an OrderedDict with a method replaced")
            self._add(dict(state))
            self._parts.append(pickle.BUILD)

    def _group(self, items: Iterable[Any], ending: bytes) -> None:
        self._parts.append(pickle.MARK)
        for item in items:
            self._add(item)
        self._parts.append(ending)

    def _call(self, path: str, *args: Any) -> None:
        self._add(_name(path))
        self._group(args, pickle.TUPLE + pickle.REDUCE)

    def _remember(self, value: object) -> None:
        index = struct.pack("<I", self._count)
        self._count += 1
        self._memo[id(value)] = index, value
        self._parts.append(pickle.LONG_BINPUT + index)

    def _reduced(self, value: Any) -> tuple[Any, ...]:
        """The name of the function that makes a value again, and its arguments."""
        cls = type(value)
        if cls is Tensor or cls is ParameterBase:
            return self._tensor(value)
        if cls is set:
            _checked(value)
            return "builtins.set", list(value)
        if cls is Counter:
            return "collections.Counter", dict(value)
        if cls is complex:
            return "builtins.complex", value.real, value.imag
        if cls is bytes:
            return "_codecs.encode", value.decode("latin1"), "latin1"
        if cls is bytearray:
            return "builtins.bytearray", bytes(memoryview(value))
        if cls is Size:
            return "torch.Size", tuple(map(operator.index, value))
        if cls is device:
            return "torch.device", value.type, *([] if value.index is None else [value.index])
        raise _refusal(f"an object of the class {cls.__module__}.{cls.__qualname__}")

    def _tensor(self, tensor: Tensor) -> tuple[Any, ...]:
        if tensor.layout is not torch.strided or not tensor.is_cpu:
            raise _refusal("a tensor that is sparse, or not on the CPU")
        state = own_attributes(tensor)
        required = tensor.requires_grad and info(tensor.dtype).kind >= Kind.FLOAT
        autograd: tuple[Any, ...] = required, OrderedDict()
        if type(tensor) is ParameterBase:
            maker = "torch._utils._rebuild_parameter"
            parts = tensor.detach(), *autograd
            return (f"{maker}_with_state", *parts, state) if state else (maker, *parts)
        found = info(tensor.dtype)
        typed = found.name in STORAGES
        maker = f"torch._utils._rebuild_tensor_v{2 if typed else 3}"
        shape, strides = tuple(tensor.shape), tuple(max(step, 0) for step in tensor.stride())
        args = *self._place(tensor), shape, strides, *autograd, *([] if typed else [found.dtype])
        if state:
            plain = _name("torch.Tensor")
            return "torch._tensor._rebuild_from_type_v2", _name(maker), plain, args, state
        return maker, *args

    def _place(self, tensor: Tensor) -> tuple[_Code, _Code]:
        """The reference to a tensor's storage, and its offset there."""
        found = info(tensor.dtype)
        start = tensor.data_ptr()
        end = start + extent(tensor.shape, tensor.stride()) * found.itemsize if start else 0
        key = storage_address(tensor) or found.name
        storage = self.storages.setdefault(key, Storage(str(len(self.storages)), found, start, end))
        if storage.dtype is not found:
            raise RuntimeError("torch.save cannot store views of one memory in different dtypes")
        storage.start, storage.end = min(storage.start, start), max(storage.end, end)

        def reference() -> bytes:
            cls = _name(STORAGES.get(found.name, UNTYPED)).code
            count = _integer((storage.end - storage.start) // found.itemsize)
            parts = _text("storage"), cls, _text(storage.name), _text("cpu"), count
            return pickle.MARK + b"".join(parts) + pickle.TUPLE + pickle.BINPERSID  # type: ignore[arg-type]

        return _Code(reference), _Code(lambda: _integer((start - storage.start) // found.itemsize))
