"""Reading values to the host. None of these copies more than the elements of its tensor."""

from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import NUMPY_DTYPES

from . import faults, views
from .casts import widen
from .kernel import kernel, on_accelerator, on_cpu
from .memory import to_array
from .places import device_of

_SMALL = 4096  # bytes, which take less time to copy than to avoid


@kernel
def values(x: Tensor) -> np.ndarray[Any, Any]:
    """An array to read and not to keep. A float type that NumPy lacks comes as float32."""
    if id(x.dtype) not in NUMPY_DTYPES:
        return widen(x.detach()).numpy()
    return views.clone(x.detach()).numpy()  # `numpy` would copy all of a view's base


@on_cpu(values)
def _values_on_cpu(x: Tensor) -> np.ndarray[Any, Any]:
    if id(x.dtype) not in NUMPY_DTYPES:
        return values.portable(x)
    return x.numpy() if x._holder_size() <= _SMALL else to_array(x)


@on_accelerator(values)
def _values_of_accelerator(x: Tensor) -> np.ndarray[Any, Any]:
    faults.raise_pending(device_of(x))
    return values.portable(x)


@kernel
def item(x: Tensor) -> Any:
    """The Python number in a tensor that is known to have one element."""
    return values(x).item()


@on_cpu(item)
def _item_on_cpu(x: Tensor) -> Any:
    if id(x.dtype) in NUMPY_DTYPES and x.is_dense():
        return x._getitem_from_offset().item()
    return item.portable(x)
