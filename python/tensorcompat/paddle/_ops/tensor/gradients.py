"""What a tensor has for autograd: `requires_grad`, `grad` and `data`."""

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels import grads
from tensorcompat.paddle._kernels.memory import alias

from ..rules.operation import operation


def _set_requires_grad(self: Tensor, value: bool) -> None:
    if not self.stop_gradient and not self.is_leaf:
        raise RuntimeError("requires_grad can be set on leaf tensors only: use detach()")
    grads.set_requires_grad(self, value)


define("Tensor.requires_grad", property(lambda self: not self.stop_gradient, _set_requires_grad))
define("Tensor.is_leaf", property(lambda self: self.stop_gradient or self.is_leaf))


@covers("Tensor.requires_grad_")
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    grads.set_requires_grad(self, requires_grad)
    return self


@operation("torch.detach Tensor.detach")
def detach(input: Tensor) -> Tensor:
    return grads.detach(input)


@operation("torch.detach_ Tensor.detach_")
def detach_(input: Tensor) -> Tensor:
    if input.is_leaf:  # Paddle's would drop the gradient and the hooks as well
        input.stop_gradient = True
    else:
        input.detach_()
    return input


def _get_grad(self: Tensor) -> Tensor | None:
    grad = grads.current_grad(self)
    if grad is None or not grad.is_leaf or not grad.is_dense():
        return grad
    if not grad.is_contiguous() and self.is_contiguous():
        grad = _C_ops.assign(grad.detach())
        grads.store_grad(self, grad)
    # Paddle's gradients require grad. This one does not, and shares shape and memory with it.
    grad = grad.detach()
    vars(grad)["_is_grad"] = True
    return grad


def _set_grad(self: Tensor, grad: Tensor | None) -> None:
    if grad is None:
        grads.clear_grad(self)
        return
    if not isinstance(grad, Tensor):
        raise TypeError(f"grad must be a tensor or None, not {type(grad).__name__}")
    if grad is self:
        raise RuntimeError("a tensor cannot be its own grad")
    if grad.dtype is not self.dtype or grad.shape != self.shape:
        raise RuntimeError(
            f"the grad of a {info(self.dtype).name} tensor of shape {list(self.shape)} cannot be "
            f"a {info(grad.dtype).name} one of shape {list(grad.shape)}"
        )
    grads.store_grad(self, grads.detach(grad) if grad.is_leaf else grad)


define("Tensor.grad Tensor._grad", property(_get_grad, _set_grad, grads.clear_grad))


def _get_data(self: Tensor) -> Tensor:
    return alias(self) if self.is_dense() else self.detach()


def _set_data(self: Tensor, data: Tensor) -> None:
    if not isinstance(data, Tensor):
        raise TypeError(f"data must be a tensor, not {type(data).__name__}")
    if not self.stop_gradient and kind(data) < Kind.FLOAT:
        raise RuntimeError("the data of a tensor that requires grad must be floating point")
    if "_is_grad" in vars(self):  # `p.grad.data = ...` must reach the gradient that `p` holds
        self.get_tensor()._share_data_with(data.get_tensor())
    else:
        self.data = _get_data(data)


define("Tensor.data", property(_get_data, _set_data))
