"""`requires_grad`, `.grad` and `detach` with PyTorch's meaning, for native code to call."""

import threading
import weakref
from collections.abc import Callable, Sequence

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind

from .kernel import kernel, spanning_devices
from .memory import alias
from .strides import restride

grad_enabled: Callable[[], bool] = paddle.base.core._has_grad
set_grad_enabled: Callable[[bool], None] = paddle.base.core._set_has_grad


class grad_mode:
    """A block in which operations are recorded, or are not."""

    __slots__ = ("before", "records")

    def __init__(self, records: bool) -> None:
        self.records = records

    def __enter__(self) -> None:
        self.before = grad_enabled()
        set_grad_enabled(self.records)

    def __exit__(self, *error: object) -> None:
        set_grad_enabled(self.before)


def requires_grad(tensor: Tensor) -> bool:
    return not tensor.stop_gradient


def is_leaf(tensor: Tensor) -> bool:
    return bool(tensor.stop_gradient or tensor.is_leaf)


def tracked(tensor: Tensor) -> bool:
    """Whether an operation on this tensor is recorded for the backward pass."""
    return not tensor.stop_gradient and grad_enabled()


def for_joining(tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    """Operands for Paddle's concat or stack, whose second derivative fails on a known constant.

    A tensor that has never had a `stop_gradient` gets a gradient computed, and dropped.
    """
    if not grad_enabled() or len({x.stop_gradient for x in tensors}) == 1:
        return tensors
    return [_unmarked(x) if x.stop_gradient else x for x in tensors]


def _unmarked(tensor: Tensor) -> Tensor:
    made = Tensor.__new__(Tensor)
    made._set_impl(tensor)
    return made


def has_no_data(tensor: Tensor) -> bool:
    """Whether kernels only describe this tensor, as on the meta device. It has no backward pass."""
    return type(tensor) is not Tensor and hasattr(type(tensor), "_run_kernel")


class _Inference(threading.local):
    """Inference mode. Only tensors from factories record whether they were made in it."""

    on = False
    used = False  # set on the class, so for all threads

    def mark(self, tensor: Tensor) -> None:
        vars(tensor)["_is_inference"] = self.on


Inference = _Inference()
_KEPT = "_kept_grad"
# The tensors that ported code has made require grad, for `backward(create_graph=True)`.
LEAVES: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


def set_requires_grad(tensor: Tensor, value: bool) -> None:
    if not isinstance(value, bool):
        raise TypeError(f"requires_grad must be a bool, not {type(value).__name__}")
    if value and kind(tensor) < Kind.FLOAT:
        raise RuntimeError(
            f"only floating point and complex tensors can require grad, not "
            f"{info(tensor.dtype).name} ones"
        )
    if tensor.stop_gradient != value:
        return
    if value and not tensor.is_leaf:  # Paddle keeps the history of a tensor that it has stopped
        tensor.detach_()
    elif not tensor.is_leaf:
        raise RuntimeError("requires_grad can be turned off on leaf tensors only: use detach()")
    tensor.stop_gradient = not value
    if value:
        LEAVES[id(tensor)] = tensor


@kernel
def detach(tensor: Tensor) -> Tensor:
    """Paddle's own `detach` shares the shape too, which `t_()` or `resize_()` would then change."""
    if not tensor.is_dense():
        return tensor.detach()
    if 0 in tensor.shape:
        return alias(tensor)
    if tensor.is_contiguous():
        return _C_ops.view_shape(tensor.detach(), tensor.shape)
    return restride(tensor.detach(), tensor.shape, tensor.strides, 0)


@kernel
def drop_history(tensor: Tensor) -> None:
    if tensor.is_leaf:  # Paddle's `detach_` would drop the gradient and the hooks as well
        tensor.stop_gradient = True
    else:
        tensor.detach_()


@kernel
def current_grad(tensor: Tensor) -> Tensor | None:
    """For a tensor that is no leaf, Paddle holds only the last pass's gradient, and sets none."""
    grad = tensor.grad
    if tensor.is_leaf:
        return grad
    state = vars(tensor)
    if grad is not None:
        old, new = state.get(_KEPT), grad.detach().clone()
        grad._clear_data()
        state[_KEPT] = new if old is None else old + new
    return state.get(_KEPT)


@kernel
def store_grad(tensor: Tensor, grad: Tensor | None) -> None:
    if not tensor.is_leaf:
        current_grad(tensor)
        vars(tensor)[_KEPT] = grad
    elif grad is not None:
        tensor.grad_ = grad
    elif tensor.grad is not None:
        tensor.grad_ = Tensor.__new__(Tensor)


def clear_grad(tensor: Tensor) -> None:
    """`tensor.grad = None`. Paddle's `clear_gradient` would also free a gradient that is held."""
    store_grad(tensor, None)


@kernel
def grad_of(tensor: Tensor) -> Tensor | None:
    """`tensor.grad`."""
    grad = current_grad(tensor)
    if grad is None or not grad.is_leaf or not grad.is_dense():
        return grad
    if not grad.is_contiguous() and tensor.is_contiguous():
        grad = grad.detach().clone()
        store_grad(tensor, grad)
    # Paddle's gradients require grad. This one does not, and shares shape and memory with it.
    grad = grad.detach()
    vars(grad)["_is_grad"] = True
    return grad


@kernel
def data_of(tensor: Tensor) -> Tensor:
    return alias(tensor) if tensor.is_dense() else tensor.detach()


@spanning_devices
def set_data(tensor: Tensor, data: Tensor) -> None:
    if "_is_grad" in vars(tensor):  # `p.grad.data = ...` must reach the gradient that `p` holds
        tensor.get_tensor()._share_data_with(data.get_tensor())
    else:
        tensor.data = data_of(data)
