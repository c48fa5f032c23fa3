"""Carrying values from torch to the port, and telling whether two results are the same."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import paddle
import torch
from tensorcompat.paddle._base import devices, dims, dtypes
from tensorcompat.paddle._base.namespace import torch as port
from tensorcompat.paddle._kernels import casts

TOLERANCE = {"float16": 2e-3, "bfloat16": 2e-2, "float64": 1e-7, "complex128": 1e-7}
USUAL_TOLERANCE = 1e-4


class Snapshot(NamedTuple):
    dtype: str
    requires_grad: bool
    array: np.ndarray


def name_of(constant):
    return str(constant).removeprefix("torch.")


def to_numpy(tensor):
    if isinstance(tensor, torch.Tensor):
        tensor = tensor.detach().to_dense().resolve_conj().resolve_neg()
        narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.float() if narrow else tensor).numpy().copy()
    return casts.widen((tensor.to_dense() if tensor.is_sparse() else tensor).detach()).numpy()


def to_port(value, strided=False):
    """The port's counterpart of an argument. With `strided`, tensors are not contiguous."""
    if isinstance(value, torch.Tensor):
        array = to_numpy(value)
        turn = strided and array.ndim > 1 and array.size > 0
        tensor = paddle.to_tensor(array.T.copy() if turn else array)
        tensor = casts.cast(tensor, dtypes.DTYPES[name_of(value.dtype)])
        if turn:
            tensor = tensor.transpose(list(range(array.ndim))[::-1])
        tensor.stop_gradient = not value.requires_grad
        return tensor
    if isinstance(value, torch.dtype | torch.layout | torch.memory_format):
        return getattr(port, name_of(value))
    if isinstance(value, torch.nn.PairwiseDistance):
        return port.nn.PairwiseDistance(value.norm, value.eps, value.keepdim)
    if isinstance(value, torch.device):
        return devices.device(str(value))
    if isinstance(value, torch.Size):
        return dims.Size(value)
    if type(value) in (list, tuple):
        return type(value)(to_port(item, strided) for item in value)
    if isinstance(value, dict):
        return {key: to_port(item, strided) for key, item in value.items()}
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
    if isinstance(value, torch.Tensor):
        return Snapshot(name_of(value.dtype), value.requires_grad, to_numpy(value))
    if isinstance(value, paddle.Tensor):
        return Snapshot(dtypes.info(value.dtype).name, not value.stop_gradient, to_numpy(value))
    if isinstance(value, np.ndarray):
        return Snapshot(f"numpy.{value.dtype}", False, value.copy())
    if isinstance(value, paddle.dtype):
        return f"<torch.{dtypes.info(value).name}>"
    if isinstance(value, torch.dtype | torch.device | devices.device):
        return f"<{value}>"
    if isinstance(value, torch.Size | dims.Size):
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


def difference(got, want, tolerance=None, values=True, at="result"):
    """How two snapshots differ, or None."""
    if type(got) is not type(want):
        return f"{at}: {got!r:.200} for {want!r:.200}"
    if isinstance(want, Snapshot):
        return _tensor_difference(got, want, tolerance, values, at)
    if isinstance(want, dict):
        if list(got) != list(want):
            return f"{at}: keys {list(got)} for {list(want)}"
        pairs = [(key, got[key], want[key]) for key in want]
    elif isinstance(want, Sequence) and not isinstance(want, str | bytes):
        if len(got) != len(want):
            return f"{at}: {len(got)} items for {len(want)}"
        pairs = zip(range(len(want)), got, want, strict=True)
    else:
        inexact = isinstance(want, float | complex | np.inexact)
        same = _close(got, want, tolerance or USUAL_TOLERANCE).all() if inexact else got == want
        return None if same or (inexact and not values) else f"{at}: {got!r} for {want!r}"
    found = (difference(a, b, tolerance, values, f"{at}[{key!r}]") for key, a, b in pairs)
    return next(filter(None, found), None)


def _close(got, want, tolerance):
    with np.errstate(all="ignore"):
        return np.isclose(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)


def _tensor_difference(got, want, tolerance, values, at):
    a, b = got.array, want.array
    if (*got[:2], a.shape) != (*want[:2], b.shape):
        return (
            f"{at}: (dtype, requires_grad, shape) {(*got[:2], a.shape)} for {(*want[:2], b.shape)}"
        )
    tolerance = tolerance or TOLERANCE.get(want.dtype, USUAL_TOLERANCE)
    same = np.asarray(_close(a, b, tolerance) if b.dtype.kind in "fc" else a == b)
    if values and not same.all():
        return f"{at}: {a[~same][:4]} for {b[~same][:4]} ({(~same).sum()} of {same.size} differ)"
    return None
