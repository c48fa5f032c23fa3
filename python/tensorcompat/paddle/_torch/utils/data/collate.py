"""Turning samples into batches of tensors."""

import copy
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


@covers("torch.utils.data.default_collate")
def default_collate(batch: Any) -> Any:
    first = batch[0]
    if isinstance(first, Tensor):
        return torch.stack(list(batch))
    if isinstance(first, str | bytes):
        return batch
    if _numeric(first):
        return torch.as_tensor(np.stack(list(batch)))
    if isinstance(first, int | float):
        return torch.tensor(batch, dtype=torch.float64 if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        return _rebuilt(
            first, {key: default_collate([each[key] for each in batch]) for key in first}
        )
    if isinstance(first, Sequence):
        if any(len(sample) != len(first) for sample in batch):
            raise RuntimeError("the samples of a batch must all have the same length")
        return _rebuilt(first, [default_collate(column) for column in zip(*batch, strict=True)])
    found = first.dtype if isinstance(first, np.ndarray) else type(first).__name__
    raise TypeError(f"cannot batch {found}: samples hold tensors, arrays, numbers, dicts or lists")
