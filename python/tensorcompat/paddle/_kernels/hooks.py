"""Hooks on gradients, and gradients kept on tensors that are not leaves."""

import weakref
from collections import OrderedDict
from typing import Any, TypeAlias

from paddle import Tensor

from . import views
from .grads import current_grad
from .kernel import kernel
from .passes import callback
from .python_steps import handed_over

Table: TypeAlias = OrderedDict[int, Any]

_HOOKS, _LATE_HOOKS = "_backward_hooks", "_post_accumulate_grad_hooks"
_RETAINING: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


def _run(hooks: Table, grad: Tensor | None) -> Any:
    for hook in list(hooks.values()):
        new = hook(handed_over(grad))
        if new is None:
            continue
        if not isinstance(new, Tensor):
            raise TypeError(f"a hook must return a tensor or None, not {type(new).__name__}")
        if grad is None or new.shape != grad.shape or new.dtype is not grad.dtype:
            raise RuntimeError("a hook must not change the shape or the dtype of a gradient")
        grad = new
    # Paddle adds into a gradient in place, and a hook may have kept this one.
    return views.clone(grad) if hooks and grad is not None else grad


def through_hooks(x: Tensor, grad: Tensor) -> Tensor:
    """Apply the hooks of a leaf, which a partial pass passes over."""
    return _run(vars(x)[_HOOKS], grad) if x.is_leaf and _HOOKS in vars(x) else grad


@kernel
def gradient_hooks(x: Tensor) -> Table:
    """The table of functions that get the gradient of `x`, and may replace it."""
    # Only a leaf keeps its table, since a write gives another tensor a new place in the graph.
    state = vars(x) if x.is_leaf else {}
    if _HOOKS not in state:
        hooks = state[_HOOKS] = OrderedDict()
        x._register_grad_hook(callback(lambda grad: _run(hooks, grad)))
    return state[_HOOKS]


@kernel
def late_hooks(leaf: Tensor) -> Table:
    """The table of functions that get a leaf once its gradient is stored."""
    if _LATE_HOOKS not in vars(leaf):
        vars(leaf)[_LATE_HOOKS] = OrderedDict()
        owner = weakref.ref(leaf)
        leaf._register_backward_hook(callback(lambda: run_late_hooks(owner())))
    return vars(leaf)[_LATE_HOOKS]


def run_late_hooks(x: Tensor | None) -> None:
    if x is not None:
        for hook in list(vars(x).get(_LATE_HOOKS, {}).values()):
            hook(x)


def retains_grad(x: Tensor) -> bool:
    return bool(vars(x).get("retains_grad"))


@kernel
def retain_grad(x: Tensor) -> None:
    if not x.is_leaf and not retains_grad(x):
        x.retain_grads()
        vars(x)["retains_grad"] = True
        _RETAINING[id(x)] = x


def keep_retained() -> None:
    """Take the retained gradients of the last pass, before the next one replaces them."""
    if _RETAINING:
        for x in list(_RETAINING.values()):
            current_grad(x)
