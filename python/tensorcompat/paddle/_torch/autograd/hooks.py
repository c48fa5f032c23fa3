"""Hooks on gradients, and gradients kept on tensors that are not leaves."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import hooks

from ..utils.hooks import RemovableHandle, add_hook

__builtins__ = PORTED


def _check_required(tensor: Tensor, action: str) -> None:
    if not tensor.requires_grad:
        raise RuntimeError(f"cannot {action} a tensor that does not require grad")


@covers("Tensor.register_hook")
def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    _check_required(self, "register a hook on")
    return add_hook(hooks.gradient_hooks(self), hook)


@covers("Tensor.register_post_accumulate_grad_hook")
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[..., Any]) -> RemovableHandle:
    _check_required(self, "register a hook on")
    if not self.is_leaf:
        raise RuntimeError("only a leaf tensor accumulates gradients")
    return add_hook(hooks.late_hooks(self), hook)


@covers("Tensor.retain_grad")
def retain_grad(self: Tensor) -> None:
    _check_required(self, "retain the grad of")
    hooks.retain_grad(self)


define("Tensor.retains_grad", property(hooks.retains_grad))
