"""The functions by which a checkpoint makes tensors. Each checks its arguments as a file's."""

import math
from collections import OrderedDict
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import extent
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.grads import set_requires_grad
from tensorcompat.paddle._ops.tensor.copying import is_users
from tensorcompat.paddle._ops.tensor.storages import STORAGE_CLASSES, TypedStorage

from ._checkpoints import CheckpointError, expect

__builtins__ = PORTED

_MOST_DIMENSIONS = 9  # Paddle's limit


def _counts(values: Any) -> list[int]:
    expect(isinstance(values, tuple) and len(values) <= _MOST_DIMENSIONS, "at most 9 dimensions")
    expect(all(type(n) is int and 0 <= n < 2**56 for n in values), "sizes that are not negative")
    return list(values)


def _geometry(size: Any, stride: Any) -> tuple[list[int], list[int]]:
    shape, strides = _counts(size), _counts(stride)
    expect(len(shape) == len(strides), "a stride for each dimension")
    expect(math.prod(filter(None, shape)) < 2**56, "fewer elements")
    expect(0 not in shape or max(shape) < 2**31, "an empty tensor of a smaller shape")
    return shape, strides


def _check_hooks(hooks: Any) -> None:
    expect(hooks is None or (type(hooks) is OrderedDict and not hooks), "no hooks")


def _resolved(storage: TypedStorage, dtype: DType, flags: Any) -> Tensor:
    """All of the elements. PyTorch may have put off conjugating or negating them."""
    expect(type(flags) is dict and flags.keys() <= {"conj", "neg"}, "the flags conj and neg")
    flat, (conj, neg) = storage.elements(dtype), (flags.get(n) is True for n in ("conj", "neg"))
    if not conj and not neg:
        return flat
    copies = vars(storage).setdefault("_resolved", {})  # one, however many tensors a file names
    if (key := (id(dtype), conj, neg)) not in copies:
        flat = flat.conj() if conj and flat.is_complex() else flat
        copies[key] = torch.neg(flat) if neg else flat
    return copies[key]


@covers("torch._utils._rebuild_tensor_v3")
def _rebuild_tensor_v3(
    storage: Any,
    storage_offset: Any,
    size: Any,
    stride: Any,
    requires_grad: Any,
    backward_hooks: Any,
    dtype: Any,
    metadata: Any = None,
) -> Tensor:
    expect(type(storage) is TypedStorage and isinstance(dtype, DType), "a storage and a dtype")
    expect(dtype is storage.dtype or info(dtype).name not in STORAGE_CLASSES, "the storage's dtype")
    (shape, strides), (offset,) = _geometry(size, stride), _counts((storage_offset,))
    flat = _resolved(storage, dtype, {} if metadata is None else metadata)
    if 0 in shape:
        tensor = flat.new_empty(shape)
    else:
        expect(offset + extent(shape, strides) <= len(flat), "a tensor within its storage")
        tensor = flat.as_strided(shape, strides, offset).detach()
    _check_hooks(backward_hooks)
    set_requires_grad(tensor, requires_grad)
    return tensor


@covers("torch._utils._rebuild_tensor_v2")
def _rebuild_tensor_v2(
    storage: Any,
    storage_offset: Any,
    size: Any,
    stride: Any,
    requires_grad: Any,
    backward_hooks: Any,
    metadata: Any = None,
) -> Tensor:
    expect(type(storage) is TypedStorage, "a storage")
    parts = storage_offset, size, stride, requires_grad, backward_hooks
    return _rebuild_tensor_v3(storage, *parts, storage.dtype, metadata)


@covers("torch._utils._rebuild_tensor")
def _rebuild_tensor(storage: Any, storage_offset: Any, size: Any, stride: Any) -> Tensor:
    return _rebuild_tensor_v2(storage, storage_offset, size, stride, False, None)


@covers("torch._utils._rebuild_meta_tensor_no_storage")
def _rebuild_meta_tensor_no_storage(dtype: Any, size: Any, stride: Any, requires_grad: Any) -> Any:
    expect(isinstance(dtype, DType), "a dtype")
    tensor = torch.empty_strided(*_geometry(size, stride), dtype=dtype, device="meta")
    set_requires_grad(tensor, requires_grad)
    return tensor


@covers("torch.serialization._get_layout")
def _get_layout(name: Any) -> Any:
    expect(type(name) is str and name.startswith("torch."), "the name of a layout")
    return torch.layout[name.removeprefix("torch.")]


def _is_dense(value: Any) -> bool:
    return isinstance(value, Tensor) and value.layout is torch.strided


@covers("torch._utils._rebuild_sparse_tensor")
def _rebuild_sparse_tensor(layout: Any, data: Any) -> Tensor:
    if layout is not torch.sparse_coo and layout is not torch.sparse_csr:
        raise CheckpointError("it holds a sparse tensor, of which only COO and CSR ones load")
    count = 2 if layout is torch.sparse_coo else 3
    expect(type(data) is tuple and count < len(data) < 5, "the parts of a sparse tensor")
    *indices, values = parts = data[:count]
    # The indices are checked one by one, which an expanded tensor would make endless.
    expect(all(_is_dense(x) and x.numel() <= x.storage().size() for x in parts), "stored entries")
    expect(all(x.dtype in (torch.int32, torch.int64) for x in indices), "integers as indices")
    shape = _counts(data[count])
    expect(max(shape, default=0) < 2**31 and math.prod(filter(None, shape)) < 2**62, "a shape")
    if layout is torch.sparse_csr:
        return torch.sparse_csr_tensor(*indices, values.detach(), shape)
    is_coalesced = data[3:] and data[3] is True
    return torch.sparse_coo_tensor(*indices, values.detach(), shape, is_coalesced=is_coalesced)


def _with_attributes(tensor: Tensor, state: Any) -> Tensor:
    if type(state) is tuple and len(state) == 2:  # those in `__dict__`, and those in slots
        expect(all(part is None or type(part) is dict for part in state), "named attributes")
        state = (state[0] or {}) | (state[1] or {})
    expect(type(state) is dict and all(type(name) is str for name in state), "named attributes")
    # Methods, and what kernels and Paddle keep on a tensor, are not the file's to set.
    for name, value in state.items():
        if is_users(tensor, name) and not callable(getattr(Tensor, name, None)):
            vars(tensor).setdefault(name, value)
    return tensor


@covers("torch._utils._rebuild_parameter")
def _rebuild_parameter(data: Any, requires_grad: Any = True, backward_hooks: Any = None) -> Tensor:
    expect(_is_dense(data) and type(requires_grad) is bool, "the parts of a parameter")
    expect(max(data.shape, default=0) < 2**31, "a parameter with shorter dimensions")
    _check_hooks(backward_hooks)
    return torch.nn.Parameter(data, requires_grad)


@covers("torch._utils._rebuild_parameter_with_state")
def _rebuild_parameter_with_state(
    data: Any, requires_grad: Any, backward_hooks: Any, state: Any
) -> Tensor:
    return _with_attributes(_rebuild_parameter(data, requires_grad, backward_hooks), state)


TENSOR_MAKERS = (
    _rebuild_tensor,
    _rebuild_tensor_v2,
    _rebuild_tensor_v3,
    _rebuild_meta_tensor_no_storage,
    _rebuild_sparse_tensor,
)


@covers("torch._tensor._rebuild_from_type_v2")
def _rebuild_from_type_v2(func: Any, new_type: Any, args: Any, state: Any) -> Tensor:
    expect(any(func is maker for maker in TENSOR_MAKERS) and type(args) is tuple, "a tensor")
    expect(isinstance(new_type, type) and issubclass(new_type, torch.Tensor), "a class of tensors")
    tensor = func(*args)
    if new_type is not torch.Tensor:
        tensor = torch.Tensor._make_subclass(new_type, tensor, tensor.requires_grad)
        if hasattr(new_type, "__setstate__"):
            new_type.__setstate__(tensor, state)
            return tensor
    return _with_attributes(tensor, state)
