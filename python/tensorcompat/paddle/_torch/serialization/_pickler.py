"""The pickle of a checkpoint: tensors and our classes stand in it as PyTorch writes its own."""

import io
import pickle
from collections import OrderedDict
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, ParameterBase, Tensor
from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.dtypes import Kind, info, kind, uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.tensor.copying import own_attributes, stored_state
from tensorcompat.paddle._ops.tensor.storages import STORAGE_CLASSES, TypedStorage, UntypedStorage
from tensorcompat.paddle._ops.tensor.subclasses import DisableTorchFunction, class_of

from ..version import Version
from . import rebuilding
from ._checkpoints import module_in_pytorch

__builtins__ = PORTED

Reduced = tuple[Any, tuple[Any, ...]]


def pickled(
    value: object, pickle_module: Any, protocol: int, is_legacy: bool
) -> tuple[bytes, dict[str, TypedStorage]]:
    """The pickle, and the storages that it names."""
    base = pickle_module.Pickler
    # Only the pickler that is written in Python can name what it cannot import.
    base = pickle._Pickler if base is pickle.Pickler else base
    file = io.BytesIO()
    pickler = type("Pickler", (_Pickler, base), {})(file, protocol)
    pickler.storages, pickler.is_legacy = {}, is_legacy
    pickler.dump(value)
    return file.getvalue(), dict(pickler.storages.values())


class _Pickler:
    storages: dict[object, tuple[str, TypedStorage]]  # by address
    is_legacy: bool
    write: Any
    memoize: Any
    memo: Any

    def persistent_id(self, value: Any) -> tuple[Any, ...] | None:
        if not torch.is_storage(value):
            return None
        dtype = getattr(value, "dtype", uint8)
        cls = STORAGE_CLASSES.get(info(dtype).name) if isinstance(value, TypedStorage) else None
        storage = TypedStorage(wrap_storage=value.untyped(), dtype=dtype if cls else uint8)
        key = (value._cdata, value.nbytes()) if len(value) else cls
        name, first = self.storages.setdefault(key, (str(len(self.storages)), storage))
        if first.dtype is not storage.dtype:
            raise RuntimeError("torch.save cannot store views of one memory in different dtypes")
        reference = "storage", cls or UntypedStorage, name, str(value.device), len(storage)
        return (*reference, None) if self.is_legacy else reference

    def save(self, value: Any, save_persistent_id: bool = True) -> None:
        # As plain values, these load where a file may run no code.
        if isinstance(value, np.number | np.bool_ | np.str_) and not isinstance(
            value.item(), np.generic
        ):
            value = value.item()
        elif type(value) is Version:
            value = str(value)
        if id(value) not in self.memo and (name := _name_in_pytorch(value)):
            self.write(pickle.GLOBAL + "{}\n{}\n".format(*name).encode())
            self.memoize(value)
        else:
            super().save(value, save_persistent_id)  # type: ignore[misc]

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            with DisableTorchFunction():
                return _reduced(value)
        if type(value) is Size:
            return torch.Size, (tuple(value),)
        if type(value) is device:
            return torch.device, (value.type, *([] if value.index is None else [value.index]))
        if type(value) is torch.layout:
            return rebuilding._get_layout, (str(value),)
        return getattr(super(), "reducer_override", lambda value: NotImplemented)(value)


def _name_in_pytorch(value: Any) -> tuple[str, str] | None:
    """The module and name of one of our dtypes, classes or functions."""
    if isinstance(value, DType):
        return "torch", info(value).name
    if not callable(value) or hasattr(value, "__self__"):
        return None
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", ".")
    if not isinstance(module, str) or "." in name:
        return None
    module = module_in_pytorch(module)
    is_ours = module.partition(".")[0] == "torch" and module.rpartition(".")[2] != "Tensor"
    return (module, name) if is_ours else None


def _reduced(tensor: Tensor) -> Reduced:
    state = own_attributes(tensor)
    requires_grad = tensor.requires_grad and kind(tensor) >= Kind.FLOAT
    if isinstance(tensor, ParameterBase):
        parts: tuple[Any, ...] = tensor.detach(), requires_grad, OrderedDict()
        if state:
            return rebuilding._rebuild_parameter_with_state, (*parts, state)
        return rebuilding._rebuild_parameter, parts
    maker, args = _data(tensor, requires_grad)
    cls = class_of(tensor)
    if state or cls is not torch.Tensor:
        return rebuilding._rebuild_from_type_v2, (maker, cls, args, stored_state(tensor))
    return maker, args


def _data(tensor: Tensor, requires_grad: bool) -> Reduced:
    if tensor.is_sparse:
        parts = tensor._indices(), tensor._values(), tensor.shape, tensor.is_coalesced()
        return rebuilding._rebuild_sparse_tensor, (tensor.layout, parts)
    if tensor.layout is not torch.strided:
        parts = tensor.crow_indices(), tensor.col_indices(), tensor.values().detach(), tensor.shape
        return rebuilding._rebuild_sparse_tensor, (tensor.layout, parts)
    geometry = tuple(tensor.shape), tuple(max(step, 0) for step in tensor.stride())
    if tensor.is_meta:
        return rebuilding._rebuild_meta_tensor_no_storage, (tensor.dtype, *geometry, requires_grad)
    offset = tensor.storage_offset() if tensor.numel() else 0
    args: tuple[Any, ...] = tensor.storage(), offset, *geometry, requires_grad, OrderedDict()
    if info(tensor.dtype).name in STORAGE_CLASSES:
        return rebuilding._rebuild_tensor_v2, args
    return rebuilding._rebuild_tensor_v3, (*args, tensor.dtype)
