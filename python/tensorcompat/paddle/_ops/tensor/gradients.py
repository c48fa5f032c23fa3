"""What a tensor has for autograd: `requires_grad`, `grad` and `data`."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.devices import ACCELERATORS
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import grads
from tensorcompat.paddle._kernels.placement import mixed_devices

from ..rules.operation import operation

__builtins__ = PORTED


def _set_requires_grad(self: Tensor, value: bool) -> None:
    if not grads.is_leaf(self):
        raise RuntimeError("requires_grad can be set on leaf tensors only: use detach()")
    grads.set_requires_grad(self, value)


define("Tensor.requires_grad", property(grads.requires_grad, _set_requires_grad))
define("Tensor.is_leaf", property(grads.is_leaf))


@covers("Tensor.requires_grad_")
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    grads.set_requires_grad(self, requires_grad)
    return self


@operation("torch.detach Tensor.detach")
def detach(input: Tensor) -> Tensor:
    return grads.detach(input)


@operation("torch.detach_ Tensor.detach_")
def detach_(input: Tensor) -> Tensor:
    grads.drop_history(input)
    return input


def _set_grad(self: Tensor, grad: Tensor | None) -> None:
    if grad is not None:
        if not isinstance(grad, Tensor):
            raise TypeError(f"grad must be a tensor or None, not {type(grad).__name__}")
        if grad is self:
            raise RuntimeError("a tensor cannot be its own grad")
        if grad.dtype is not self.dtype or grad.shape != self.shape:
            raise RuntimeError(
                f"the grad of a {info(self.dtype).name} tensor of shape {list(self.shape)} cannot "
                f"be a {info(grad.dtype).name} one of shape {list(grad.shape)}"
            )
        if ACCELERATORS and grad.device is not self.device:
            raise mixed_devices(self.device, grad.device)
        grad = grads.detach(grad) if grads.is_leaf(grad) else grad
    grads.store_grad(self, grad)


define("Tensor.grad Tensor._grad", property(grads.grad_of, _set_grad, grads.clear_grad))


def _set_data(self: Tensor, data: Tensor) -> None:
    if not isinstance(data, Tensor):
        raise TypeError(f"data must be a tensor, not {type(data).__name__}")
    if self.requires_grad and kind(data) < Kind.FLOAT:
        raise RuntimeError("the data of a tensor that requires grad must be floating point")
    grads.set_data(self, data)


define("Tensor.data", property(grads.data_of, _set_data))
