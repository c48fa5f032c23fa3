"""Turning samples into batches of tensors."""

import copy
import functools
import re
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

# NumPy's type codes for text and objects, which no tensor holds.
_NOT_NUMERIC = re.compile("[SaUO]")
define("torch.utils.data._utils.collate.np_str_obj_array_pattern", _NOT_NUMERIC)


def _numeric(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) and not _NOT_NUMERIC.search(value.dtype.str)


def _rebuilt(model: Any, content: Any) -> Any:
    """A dict or a list as the kind of container that `model` is. A plain tuple stays a list."""
    if isinstance(model, MutableMapping):
        mapping = copy.copy(model)
        mapping.update(content)
        return mapping
    return type(model)(*content) if hasattr(model, "_fields") else content


@covers("torch.utils.data.default_convert")
def default_convert(data: Any) -> Any:
    if _numeric(data):
        return torch.as_tensor(data)
    if isinstance(data, Mapping):
        return _rebuilt(data, {key: default_convert(item) for key, item in data.items()})
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return _rebuilt(data, [default_convert(item) for item in data])
    return data


@covers("torch.utils.data._utils.collate.collate")
def collate(batch: Any, *, collate_fn_map: Mapping[Any, Any] | None = None) -> Any:
    """Containers are taken apart until `collate_fn_map` has a function for what is in them."""
    first, known = batch[0], collate_fn_map or {}
    for classes in (type(first), *known):
        if classes in known and isinstance(first, classes):
            return known[classes](batch, collate_fn_map=collate_fn_map)
    inner = functools.partial(collate, collate_fn_map=collate_fn_map)
    if isinstance(first, Mapping):
        return _rebuilt(first, {key: inner([each[key] for each in batch]) for key in first})
    if isinstance(first, Sequence) and not isinstance(first, str):
        if any(len(sample) != len(first) for sample in batch):
            raise RuntimeError("the samples of a batch must all have the same length")
        return _rebuilt(first, [inner(column) for column in zip(*batch, strict=True)])
    if type(first).__module__ == "torch":  # a real PyTorch's tensor, whose error says what to do
        return collate_tensor_fn(batch)
    raise _cannot_batch(type(first).__name__)


def _cannot_batch(found: object) -> TypeError:
    return TypeError(f"cannot batch {found}: samples hold tensors, arrays, numbers, dicts or lists")


@covers("torch.utils.data._utils.collate.collate_tensor_fn")
def collate_tensor_fn(batch: Any, *, collate_fn_map: Any = None) -> Tensor:
    return torch.stack(list(batch))


def _collate_arrays(batch: Any, *, collate_fn_map: Any = None) -> Tensor:
    if not _numeric(batch[0]):
        raise _cannot_batch(batch[0].dtype)
    return torch.as_tensor(np.stack(list(batch)))


# Users add their own classes to it.
default_collate_fn_map: dict[Any, Any] = {
    Tensor: collate_tensor_fn,
    **dict.fromkeys((str, bytes), lambda batch, collate_fn_map=None: batch),
    **dict.fromkeys((np.ndarray, np.generic), _collate_arrays),
    float: lambda batch, collate_fn_map=None: torch.tensor(batch, dtype=torch.float64),
    int: lambda batch, collate_fn_map=None: torch.tensor(batch),
}
define("torch.utils.data._utils.collate.default_collate_fn_map", default_collate_fn_map)


@covers("torch.utils.data.default_collate")
def default_collate(batch: Any) -> Any:
    return collate(batch, collate_fn_map=default_collate_fn_map)
