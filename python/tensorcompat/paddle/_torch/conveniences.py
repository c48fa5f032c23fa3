"""Small names that libraries take from PyTorch: annotations, checks and arithmetic on sizes."""

import math
import os
from collections.abc import Callable
from typing import IO, Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.namespace import namespace, torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.comparisons import refuse
from tensorcompat.paddle._ops.tensor.conversion import read_destination

__builtins__ = PORTED

define("torch.types._bool", bool)
define("torch.types._int", int)
define("torch.types._float", float)
define("torch.types._device", torch.device)
define("torch.types._dtype", torch.dtype)
define("torch.types._size", torch.Size | list[int] | tuple[int, ...])
define("torch.types.FileLike", str | os.PathLike[str] | IO[bytes])
define("torch.serialization.DEFAULT_PROTOCOL", 2)
define("nn.modules.module._EXTRA_STATE_KEY_SUFFIX", "_extra_state")


def _promoting(choose: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: float(choose(a, b)) if float in (type(a), type(b)) else choose(a, b)


define("torch.sym_max", _promoting(max))
define("torch.sym_min", _promoting(min))
define("torch.sym_int", lambda a: math.trunc(a))
define("torch.sym_float", lambda a: float(a))


@covers("torch._check")
def _check(cond: bool, message: Callable[[], str] | None = None) -> None:
    if not cond:
        raise RuntimeError(message() if message else "the condition of torch._check is false")


@covers("torch._assert_async")
def _assert_async(input: Tensor, assert_msg: str = "the tensor of _assert_async is zero") -> None:
    if input.numel() != 1:
        raise RuntimeError(f"_assert_async takes one element, not {input.numel()}")
    refuse(input == 0, assert_msg)


@covers("torch._shape_as_tensor")
def _shape_as_tensor(input: Tensor) -> Tensor:
    return torch.tensor(input.shape, dtype=torch.int64, device="cpu")


@covers("torch._convert_indices_from_coo_to_csr")
def _convert_indices_from_coo_to_csr(
    input: Tensor, size: int, *, out_int32: bool = False
) -> Tensor:
    """Where each of `size` rows starts among sorted row numbers, and where the last ends."""
    rows = torch.arange(size + 1, device=input.device)
    return torch.searchsorted(input.flatten().long(), rows, out_int32=out_int32)


@covers("torch._C._nn._parse_to")
def _parse_to(*args: Any, memory_format: Any = None, **kwargs: Any) -> tuple[Any, Any, bool, Any]:
    """The device, dtype, `non_blocking` and memory format in the arguments of `to`."""
    where, dtype, copy = read_destination(*args, **kwargs)
    if copy:
        raise RuntimeError("to() takes no copy argument here")
    flags = [value for value in args if isinstance(value, bool)]
    return where, dtype, flags[0] if flags else kwargs.get("non_blocking", False), memory_format


@covers("torch.get_device_module")
def get_device_module(device: Any = None) -> Any:
    device = device or torch.accelerator.current_accelerator() or "cpu"
    return namespace(f"torch.{torch.device(device).type}")


@covers("nn.modules.utils.consume_prefix_in_state_dict_if_present")
def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)
    metadata = getattr(state_dict, "_metadata", {})
    for key in [key for key in metadata if key and f"{key}.".startswith(prefix)]:
        metadata[key[len(prefix) :]] = metadata.pop(key)
