"""Hooks on gradients, and gradients kept on tensors that are not leaves."""

import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._kernels.passes import callback
from tensorcompat.paddle._kernels.python_steps import handed_over

from ..utils.hooks import RemovableHandle, add_hook

_HOOKS, _LATE_HOOKS = "_backward_hooks", "_post_accumulate_grad_hooks"
RETAINING: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


def _check_required(tensor: Tensor, action: str) -> None:
    if tensor.stop_gradient:
        raise RuntimeError(f"cannot {action} a tensor that does not require grad")


def _run(hooks: dict[int, Any], grad: Tensor) -> Tensor:
    for hook in list(hooks.values()):
        new = hook(handed_over(grad))
        if new is None:
            continue
        if not isinstance(new, Tensor):
            raise TypeError(f"a hook must return a tensor or None, not {type(new).__name__}")
        if new.shape != grad.shape or new.dtype is not grad.dtype:
            raise RuntimeError("a hook must not change the shape or the dtype of a gradient")
        grad = new
    # Paddle adds into a gradient in place, and a hook may have kept this one.
    return _C_ops.assign(grad) if hooks else grad


def through_hooks(tensor: Tensor, grad: Tensor) -> Tensor:
    """Apply the hooks of a leaf, which `paddle.grad` passes over."""
    return _run(vars(tensor).get(_HOOKS, {}), grad) if tensor.is_leaf else grad


@covers("Tensor.register_hook")
def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    _check_required(self, "register a hook on")
    # Other tensors get a new table each time, since a write gives them a new place in the graph.
    state = vars(self) if self.is_leaf else {}
    if _HOOKS not in state:
        hooks = state[_HOOKS] = OrderedDict()
        self._register_grad_hook(callback(lambda grad: _run(hooks, grad)))
    return add_hook(state[_HOOKS], hook)


@covers("Tensor.register_post_accumulate_grad_hook")
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[..., Any]) -> RemovableHandle:
    _check_required(self, "register a hook on")
    if not self.is_leaf:
        raise RuntimeError("only a leaf tensor accumulates gradients")
    if _LATE_HOOKS not in vars(self):
        vars(self)[_LATE_HOOKS] = OrderedDict()
        owner = weakref.ref(self)
        self._register_backward_hook(callback(lambda: run_late_hooks(owner())))
    return add_hook(vars(self)[_LATE_HOOKS], hook)


def run_late_hooks(tensor: Tensor | None) -> None:
    if tensor is not None:
        for hook in list(vars(tensor).get(_LATE_HOOKS, {}).values()):
            hook(tensor)


@covers("Tensor.retain_grad")
def retain_grad(self: Tensor) -> None:
    _check_required(self, "retain the grad of")
    if not self.is_leaf and not vars(self).get("retains_grad"):
        self.retain_grads()
        vars(self)["retains_grad"] = True
        RETAINING[id(self)] = self


define("Tensor.retains_grad", property(lambda self: vars(self).get("retains_grad", False)))
