"""Writing into a tensor's memory, and recording the write for the backward pass."""

from paddle import _C_ops

from tensorcompat._core import copy_strided
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, float32, kind

from . import aliasing, buffers, casts, creation, grads, memory, views
from .kernel import kernel, on_accelerator, on_cpu, writing_first
from .strides import shares_memory, strides_of


@writing_first
def overwrite(target: Tensor, value: Tensor) -> Tensor:
    """Copy in values of the same dtype, broadcasting them, and leave the history as it is."""
    if 0 not in target.shape:
        value = apart_from(target, value.detach())
        if value.shape != target.shape:
            value = views.expand(value, target.shape)
        _C_ops.assign_out_(value, target.detach())
    return target


@on_cpu(overwrite)
def _overwrite_on_cpu(target: Tensor, value: Tensor) -> Tensor:
    if value._is_shared_buffer_with(target):
        value = views.clone(value)
    copy_strided(buffers.buffer_of(target), buffers.buffer_of(value))
    target._bump_inplace_version()
    return target


@on_accelerator(overwrite)
def _overwrite_on_accelerator(target: Tensor, value: Tensor) -> Tensor:
    """A plain copy, as `in_place` explains."""
    if not target.is_contiguous() or 0 in (shape := target.shape):
        overwrite.portable(memory.alias(target), value)
    else:
        value = views.contiguous(apart_from(target, value.detach()))
        value = value if value.shape == shape else views.expand(value, shape)
        memory.alias(target).copy_(value, False)
    target._bump_inplace_version()
    return target


def apart_from(target: Tensor, value: Tensor) -> Tensor:
    """`value`, or a copy if a write to `target` could change it."""
    return views.clone(value) if shares_memory(value, target) else value


def is_recorded(target: Tensor, value: Tensor | None = None) -> bool:
    """Whether a write goes into the history. Then it must be made by `write`."""
    if target.stop_gradient and (value is None or value.stop_gradient):
        base = target.__dict__.get(aliasing.BASE)
        if base is None or base.stop_gradient or aliasing.base_of(target) is target:
            return False
    return grads.grad_enabled() and kind(target) >= Kind.FLOAT


@kernel
def direct(target: Tensor, other: Tensor | None = None) -> bool:
    """Whether an in-place kernel of Paddle's, reading `other`, does all that `write` would."""
    if not target.is_contiguous() or (other is not None and other._is_shared_buffer_with(target)):
        return False
    state = target.__dict__
    base = state.get(aliasing.BASE, target)
    if target.stop_gradient and base.stop_gradient and (other is None or other.stop_gradient):
        return True
    alone = base is target and aliasing.VIEWS not in state and "retains_grad" not in state
    return (alone and not target.is_leaf) or not grads.grad_enabled()


@on_accelerator(direct)
def _direct_on_accelerator(target: Tensor, other: Tensor | None = None) -> bool:
    return not is_recorded(target, other) and direct.portable(target, other)


def check_writable(target: Tensor) -> None:
    base = aliasing.base_of(target)
    if base.is_leaf and (grads.tracked(base) or grads.tracked(target)):
        what = "a leaf tensor" if target.is_leaf else "a view of a leaf tensor"
        raise RuntimeError(f"{what} that requires grad cannot be changed in place")


@kernel
def check_distinct(target: Tensor) -> None:
    if target.is_contiguous() or 0 not in (strides := target.strides) or 0 in target.shape:
        return
    if any(size != 1 and stride == 0 for size, stride in zip(target.shape, strides, strict=True)):
        raise RuntimeError(
            "several elements of the tensor written to share one memory location, as after "
            "expand(): clone() it first"
        )


@writing_first
def write(target: Tensor, value: Tensor) -> Tensor:
    """Put `value`, which broadcasts, into the memory of `target`, and return `target`."""
    check_distinct(target)
    value = casts.cast(value, target.dtype)
    if not is_recorded(target, value):
        return overwrite(target, value)
    check_writable(target)
    return record(overwrite(target, value), value)


@on_cpu(write)
def _write_on_cpu(target: Tensor, value: Tensor) -> Tensor:
    if target.is_contiguous() and value.dtype is target.dtype and not is_recorded(target, value):
        return _overwrite_on_cpu(target, value)
    return write.portable(target, value)


def record(target: Tensor, value: Tensor) -> Tensor:
    """Enter in the history that `target` now holds `value`."""
    base, shape = aliasing.base_of(target), target.shape
    if value.stop_gradient and 0 in shape:
        return target
    source = value if value.stop_gradient or value.shape == shape else views.broadcast(value, shape)
    if base is target and not value.stop_gradient:
        history = views.reshape(source, shape)  # only a new tensor
    else:  # what is overwritten gets a gradient of zero
        history = aliasing.spliced(base, target, source)
    aliasing.take_history(base, history)
    aliasing.refresh_views(base, target)
    return target


@writing_first
def fill(target: Tensor, value: Tensor | complex) -> Tensor:
    """`write` of a number or a 0-d tensor, which is allowed after `expand` too."""
    part = target
    if repeated := [dim for dim, step in enumerate(strides_of(target)) if step == 0]:
        part = aliasing.link(views.cut(target, [(dim, 0, 1, 1) for dim in repeated]), target)
    write(part, value if isinstance(value, Tensor) else creation.scalar(value, target))
    return target


@on_cpu(fill)
def _fill_on_cpu(target: Tensor, value: Tensor | complex) -> Tensor:
    usual = type(value) is float and value == value and target.dtype is float32  # it refuses NaN
    if not usual or not target.is_contiguous() or is_recorded(target) or 0 in target.shape:
        return fill.portable(target, value)
    _C_ops.fill_(target if target.stop_gradient else target.detach(), value)
    return target
