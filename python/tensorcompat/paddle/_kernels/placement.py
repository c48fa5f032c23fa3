"""Which device a call of a kernel runs on, in a process that has an accelerator."""

from typing import Any

from paddle.base import framework

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE, device
from tensorcompat.paddle._base.dispatch import Arguments, Keywords, tensors_in
from tensorcompat.paddle._base.namespace import torch

from .places import device_of, place_of


def run_kernel(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    found = [device_of(x) for x in tensors_in(args, kwargs)]
    found += [value for value in (*args, *kwargs.values()) if type(value) is device]
    where = next((each for each in found if each is not CPU_DEVICE), CPU_DEVICE)
    if where is CPU_DEVICE:
        return called.function(*args, **kwargs)
    if not called.spans_devices and any(each is not where for each in found):
        if called.writes and device_of(args[0]) is not where:
            raise mixed_devices(device_of(args[0]), where)
        args = tuple(beside(value, where) for value in args)
        kwargs = {name: beside(value, where) for name, value in kwargs.items()}
    # A GPU's kernels run on Paddle's current device, wherever their operands lie.
    current, place = framework._current_expected_place_(), place_of(where)
    if is_other := type(current) is not type(place) or current.get_device_id() != where.index:
        framework._set_expected_place(place)
    try:
        result = called.accelerated(*args, **kwargs)
    finally:
        if is_other:
            framework._set_expected_place(current)
    for x in () if called.spans_devices else tensors_in((result,), {}):
        bring_back(x, where)
    return result


def bring_back(result: Tensor, where: device) -> Tensor:
    """Paddle leaves some results of the CPU's stand-in kernels there, such as the empty ones."""
    if where.type == "cuda" and device_of(result) is CPU_DEVICE and result.is_dense():
        if 0 in result.shape:
            from .creation import empty  # which is a kernel, and so is loaded after this

            room = empty.portable([1], result.dtype, where)  # an empty one may stay behind too
            room.get_tensor()._set_dims(result.shape)
            result._set_impl(room)
        else:
            result._set_impl(result._copy_to(place_of(where), True))
    return result


def beside(value: Any, where: device) -> Any:
    """An operand for a call on this accelerator. Only a 0-d or empty one may come from the CPU."""
    if type(value) in (list, tuple):
        return type(value)(beside(item, where) for item in value)
    if not isinstance(value, Tensor) or (own := device_of(value)) is where:
        return value
    # Within a kernel, an empty operand may be a result that was left on the CPU.
    if own is not CPU_DEVICE or (value.shape and 0 not in value.shape):
        raise mixed_devices(own, where)
    return torch.Tensor.to(value, where)  # the kernel that moves is loaded after this module


def together(operands: Any) -> Any:
    """A list of operands, with 0-d tensors of the CPU on the accelerator that others are on."""
    for value in operands:
        if isinstance(value, Tensor) and (where := device_of(value)).type == "cuda":
            return beside(operands, where)
    return operands


def mixed_devices(first: device, second: device) -> RuntimeError:
    return RuntimeError(
        f"Expected all tensors to be on the same device, but some are on {first} and some on "
        f"{second}: move them with .to(device)"
    )
