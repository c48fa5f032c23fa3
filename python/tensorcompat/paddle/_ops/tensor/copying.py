"""Copying and pickling a tensor."""

import copy
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import ParameterBase, Tensor
from tensorcompat.paddle._base.declare import covers, stored_as
from tensorcompat.paddle._base.dtypes import DTYPES, info
from tensorcompat.paddle._base.members import Members
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import memory, views
from tensorcompat.paddle._kernels.buffers import array_of, blank
from tensorcompat.paddle._kernels.grads import set_requires_grad
from tensorcompat.paddle._kernels.parameters import PADDLE_SETTINGS, parameter

from .subclasses import DisableTorchFunction, class_of, of_class

__builtins__ = PORTED


# What kernels keep in the `__dict__` of a tensor.
_RECORDS = """_backward_hooks _base _gradient _is_grad _is_inference _is_ported _kept_grad _layout
    _post_accumulate_grad_hooks _sources _views retains_grad""".split()  # noqa: SIM905


def is_users(tensor: Tensor, name: str) -> bool:
    """Whether an attribute is the user's. Only on a subclass may a private one be."""
    if name in _RECORDS or (name in PADDLE_SETTINGS and isinstance(tensor, ParameterBase)):
        return False
    return isinstance(tensor, Members) or not name.startswith("_")


def own_attributes(tensor: Tensor) -> dict[str, Any]:
    return {name: value for name, value in vars(tensor).items() if is_users(tensor, name)}


def stored_state(tensor: Tensor) -> Any:
    """What a pickle holds besides the elements."""
    own: Any = getattr(type(tensor), "__getstate__", None)
    return own_attributes(tensor) if own is getattr(object, "__getstate__", None) else own(tensor)


def _state(tensor: Tensor) -> dict[str, Any]:
    return own_attributes(tensor) | ({"_is_buffer": True} if "_is_buffer" in vars(tensor) else {})


@covers("Tensor.__deepcopy__")
def _deepcopy(self: Tensor, memo: dict[Any, Any]) -> Tensor:
    if not self.is_leaf:
        raise RuntimeError("only leaf tensors can be deep-copied: use detach() or clone()")
    if id(self) in memo:
        return memo[id(self)]
    with DisableTorchFunction():
        return _copy(self, memo)


def _copy(self: Tensor, memo: dict[Any, Any]) -> Tensor:
    if isinstance(self, ParameterBase):  # as in PyTorch: without its gradient and attributes
        made = memo[id(self)] = parameter(self.detach().clone(), self.requires_grad, type(self))
        settings = {name: vars(self)[name] for name in PADDLE_SETTINGS}
        vars(made).update(copy.deepcopy(settings, memo))
        return made
    has_storage = self.layout is torch.strided and not self.is_meta and self.numel()
    made = _on_copied_storage(self.detach(), memo) if has_storage else self.detach().clone()
    made = memo[id(self)] = of_class(made, type(self)) if isinstance(self, Members) else made
    if self.requires_grad:
        made.requires_grad_().grad = copy.deepcopy(self.grad, memo)
    vars(made).update(copy.deepcopy(_state(self), memo))
    return made


def _on_copied_storage(tensor: Tensor, memo: dict[Any, Any]) -> Tensor:
    """Tensors that share memory share one copy of it."""
    storage = tensor.untyped_storage()
    if (key := ("storage", storage._cdata, storage.nbytes())) not in memo:
        # The source is kept as well, so that its address is not used again.
        memo[key] = storage.clone(), tensor
    flat = memo[key][0].elements(tensor.dtype)
    return flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset()).detach()


@covers("Tensor.__reduce_ex__")
def _reduce_ex(self: Tensor, proto: int) -> Any:
    if self.layout is not torch.strided:
        parts = [self._indices()] if self.is_sparse else [self.crow_indices(), self.col_indices()]
        values = self._values() if self.is_sparse else self.values().detach()
        coalesced = self.is_sparse and self.is_coalesced()
        return _rebuild_sparse, (parts, values, tuple(self.shape), coalesced, self.requires_grad)
    with DisableTorchFunction():
        data = self.detach()
    if isinstance(self, Members) and not isinstance(self, ParameterBase):
        return (
            _rebuild_subclass,
            (class_of(self), data, self.requires_grad),
            stored_state(self) or None,
        )
    arguments = _Data(data), self.requires_grad, isinstance(self, ParameterBase)
    state = _state(self)
    return (_rebuild_tensor, arguments, state) if state else (_rebuild_tensor, arguments)


class _Data:
    """The elements of a tensor, which `copy.copy` shares and a pickle turns into a new tensor."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __reduce__(self) -> tuple[Any, ...]:
        tensor, strides = self.tensor, self.tensor.stride()
        if tensor.is_meta:
            return _rebuild_meta, (tuple(tensor.shape), strides, info(tensor.dtype).name)
        order = list(range(tensor.ndim))
        if not tensor.is_contiguous() and 0 not in strides:
            order.sort(key=lambda dim: -strides[dim])
        bits = array_of(tensor.cpu()).transpose(order) if tensor.numel() else np.empty(tensor.shape)
        where = [] if tensor.is_cpu else [str(tensor.device)]
        return _rebuild_data, (bits, info(tensor.dtype).name, order, *where)


@stored_as("port._rebuild_data")
def _rebuild_data(bits: Any, dtype: str, order: list[int], device: str = "cpu") -> Tensor:
    """The dimensions of `bits` are the tensor's in `order`, from the outermost in memory."""
    tensor = blank(bits.shape, DTYPES[dtype])
    if bits.size:
        array_of(tensor)[...] = bits
    tensor = tensor if device == "cpu" else tensor.to(device)
    if order == sorted(order):
        return tensor
    return memory.alias(views.permute(tensor, np.argsort(order).tolist()))


@stored_as("port._rebuild_meta")
def _rebuild_meta(shape: Any, strides: Any, dtype: str) -> Tensor:
    return torch.empty_strided(shape, strides, dtype=DTYPES[dtype], device="meta")


@stored_as("port._rebuild_tensor")
def _rebuild_tensor(data: Any, requires_grad: bool, is_parameter: bool) -> Tensor:
    tensor = data.tensor if isinstance(data, _Data) else data
    if is_parameter:
        return parameter(tensor, requires_grad)
    set_requires_grad(tensor, requires_grad)
    return tensor


@stored_as("port._rebuild_subclass")
def _rebuild_subclass(cls: type, data: Tensor, requires_grad: bool) -> Tensor:
    return torch.Tensor._make_subclass(cls, data, requires_grad)


@stored_as("port._rebuild_sparse")
def _rebuild_sparse(
    indices: list[Tensor], values: Tensor, shape: Any, coalesced: bool, requires_grad: bool
) -> Tensor:
    if len(indices) == 2:
        return torch.sparse_csr_tensor(*indices, values, shape, requires_grad=requires_grad)
    return torch.sparse_coo_tensor(
        *indices, values, shape, requires_grad=requires_grad, is_coalesced=coalesced
    )
