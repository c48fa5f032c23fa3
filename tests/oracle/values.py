"""Carrying values from torch to the port, and taking snapshots of either's results."""

import os
from collections.abc import Iterator, Mapping

import numpy as np
import paddle
import torch
from tensorcompat.paddle._base.namespace import torch as port
from tensorcompat.paddle._ops.sparse._storage import SPARSE

from oracle import ledger
from oracle.comparison import Snapshot, difference

__all__ = ["difference", "laid_out", "port", "snapshot", "tensors_in", "to_numpy", "to_port"]


# Where the port's tensors are put, as "cuda:1". Torch's are always on the CPU.
DEVICE = os.environ.get("SAMPLE_DEVICE")


def name_of(constant):
    return str(constant).removeprefix("torch.")


_DTYPES = {
    getattr(port, name_of(dtype)): dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and hasattr(port, name_of(dtype))
}
# Fetched now, or the ledger would take them for names that a snippet asked for.
_convert, _float32, _device, _Size = port.Tensor.to, port.float32, port.device, port.Size


def dtype_of(tensor):
    """Torch's dtype for a tensor of either library."""
    return tensor.dtype if isinstance(tensor, torch.Tensor) else _DTYPES[tensor.dtype]


def _is_narrow(dtype):
    return dtype.is_floating_point and dtype.itemsize < 4


def to_numpy(tensor):
    is_narrow = _is_narrow(dtype_of(tensor))
    if isinstance(tensor, torch.Tensor):
        tensor = tensor.detach().to_dense().resolve_conj().resolve_neg()
        return (tensor.float() if is_narrow else tensor).numpy().copy()
    if tensor.is_sparse() and not tensor.place.is_cpu_place():  # Paddle would read it as the host's
        tensor = port.Tensor.to_dense(tensor)
    tensor = (tensor.to_dense() if tensor.is_sparse() else tensor).detach()
    return (_convert(tensor, _float32) if is_narrow else tensor).numpy()


def laid_out(array, layout, make):
    """A tensor of these values, from `make(array)`: contiguous, "transposed" or "stepped"."""
    if layout == "transposed" and array.ndim > 1 and array.size:
        base, order = make(array.T.copy()), list(range(array.ndim))[::-1]
        return base.permute(order) if isinstance(base, torch.Tensor) else base.transpose(order)
    if layout == "stepped" and array.ndim and array.size:
        return make(_interleaved(array))[..., 1::2]
    return make(array.copy())


def _interleaved(array):
    """The values at the odd places of the last axis, and others between them."""
    return np.stack([np.flip(array), array], -1).reshape(*array.shape[:-1], -1).copy()


def to_port(value, layout=None):
    """The port's counterpart of an argument, with its tensors in a layout of `laid_out`."""
    if isinstance(value, torch.Tensor):

        def make(array):
            tensor = paddle.to_tensor(array, place=paddle.CPUPlace())
            tensor = _convert(tensor, DEVICE) if DEVICE else tensor
            return _convert(tensor, to_port(value.dtype)) if _is_narrow(value.dtype) else tensor

        tensor = laid_out(to_numpy(value), layout, make)
        if value.layout is not torch.strided:
            tensor = port.Tensor.to_sparse(tensor, layout=to_port(value.layout))
            return SPARSE["requires_grad_"](tensor, value.requires_grad)
        tensor.stop_gradient = not value.requires_grad
        return tensor
    if isinstance(value, torch.dtype | torch.layout | torch.memory_format):
        return getattr(port, name_of(value))
    if isinstance(value, torch.nn.PairwiseDistance):
        return port.nn.PairwiseDistance(value.norm, value.eps, value.keepdim)
    if isinstance(value, torch.device):
        return _device(str(value))
    if isinstance(value, torch.Size):
        return _Size(value)
    if type(value) in (list, tuple):
        return type(value)(to_port(item, layout) for item in value)
    if isinstance(value, dict):
        return {key: to_port(item, layout) for key, item in value.items()}
    return value


def tensors_in(value):
    if isinstance(value, torch.Tensor | paddle.Tensor):
        return [value]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return []


def snapshot(value):
    """A result of either library as plain data, in which kinds of container still differ."""
    ledger.note_compared(value)
    if isinstance(value, torch.Tensor):
        return Snapshot(name_of(value.dtype), value.requires_grad, to_numpy(value))
    if isinstance(value, paddle.Tensor):
        return Snapshot(name_of(dtype_of(value)), not value.stop_gradient, to_numpy(value))
    if isinstance(value, np.ndarray):
        return Snapshot(f"numpy.{value.dtype}", False, value.copy())
    if isinstance(value, paddle.dtype):
        return f"<{_DTYPES[value]}>"
    if isinstance(value, torch.dtype | torch.device | _device):
        return f"<{value}>"
    if isinstance(value, torch.Size | _Size):
        return {"Size": list(value)}
    if isinstance(value, tuple) and hasattr(value, "__match_args__"):
        return {field: snapshot(getattr(value, field)) for field in value.__match_args__}
    if isinstance(value, Mapping):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, Iterator):
        return {"iterator": [snapshot(item) for item in value]}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(snapshot(item) for item in value)
    return value


def jittered(tensor, seed):
    """A torch tensor with each number moved by a few units in its last place. Seed 0 moves none."""
    if not seed or not (tensor.is_floating_point() or tensor.is_complex()):
        return tensor
    steps = np.random.default_rng([seed, tensor.numel()]).integers(-3, 4, tuple(tensor.shape))
    factors = torch.as_tensor(1 + steps * torch.finfo(tensor.dtype).eps, dtype=torch.float64)
    return (tensor.detach() * factors).to(tensor.dtype).requires_grad_(tensor.requires_grad)
