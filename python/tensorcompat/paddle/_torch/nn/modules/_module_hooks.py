"""The hooks of modules: registering them, and running a call that has some."""

import warnings
from collections import OrderedDict
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from tensorcompat.paddle._base.classes import Layer
from tensorcompat.paddle._base.declare import covers, define, leave_out
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

from ...utils.hooks import RemovableHandle, add_hook
from ._backward_hooks import BackwardHooks

__builtins__ = PORTED

Hook = Callable[..., Any]

# Forward hooks mean the same to both libraries, so they share these tables.
PADDLE_NAMES = {
    "_forward_hooks": "_forward_post_hooks",
    "_forward_hooks_with_kwargs": "_forward_post_hooks_with_kwargs_flag",
    "_forward_hooks_always_called": "_forward_post_hooks_always_called",
    "_forward_pre_hooks_with_kwargs": "_forward_pre_hooks_with_kwargs_flag",
}
TABLES = (
    *PADDLE_NAMES,
    "_forward_pre_hooks",
    "_backward_hooks",
    "_backward_pre_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)
for _ours, _theirs in PADDLE_NAMES.items():
    define(f"nn.Module.{_ours}", property(attrgetter(_theirs)))

# The hooks of every module: the table that each stands in front of, the hook, and its marks.
GLOBAL_HOOKS: OrderedDict[int, tuple[str, Hook, bool, bool]] = OrderedDict()


def hooks_of(module: Layer, table: str) -> list[Any]:
    """The entries of a table that a module may not have yet."""
    return list(vars(module).get(table, {}).values())


def _table(module: Layer, table: str) -> OrderedDict[int, Any]:
    return vars(module).setdefault(table, OrderedDict())


@covers("nn.Module.register_forward_pre_hook")
def register_forward_pre_hook(
    self: Layer, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
) -> RemovableHandle:
    marks = [self._forward_pre_hooks_with_kwargs] * with_kwargs
    return add_hook(self._forward_pre_hooks, hook, prepend, *marks)


@covers("nn.Module.register_forward_hook")
def register_forward_hook(
    self: Layer,
    hook: Hook,
    *,
    prepend: bool = False,
    with_kwargs: bool = False,
    always_call: bool = False,
) -> RemovableHandle:
    marks = [self._forward_hooks_with_kwargs] * with_kwargs
    marks += [self._forward_hooks_always_called] * always_call
    return add_hook(self._forward_hooks, hook, prepend, *marks)


def _backward_table(self: Layer, table: str) -> OrderedDict[int, Any]:
    if table not in vars(self):
        raise unsupported(
            "torch.nn.Module.register_full_backward_hook",
            "a layer of Paddle's own",
            "its call runs no backward hooks: wrap it in nn.Sequential",
        )
    return _table(self, table)


@covers("nn.Module.register_full_backward_hook")
def register_full_backward_hook(self: Layer, hook: Hook, prepend: bool = False) -> RemovableHandle:
    return add_hook(_backward_table(self, "_backward_hooks"), hook, prepend)


@covers("nn.Module.register_full_backward_pre_hook")
def register_full_backward_pre_hook(
    self: Layer, hook: Hook, prepend: bool = False
) -> RemovableHandle:
    return add_hook(_backward_table(self, "_backward_pre_hooks"), hook, prepend)


leave_out(
    "nn.Module.register_backward_hook",
    "what it reports depends on PyTorch's own graph: use register_full_backward_hook",
)


@covers("nn.Module.register_state_dict_pre_hook")
def register_state_dict_pre_hook(self: Layer, hook: Hook) -> RemovableHandle:
    return add_hook(_table(self, "_state_dict_pre_hooks"), hook)


@covers("nn.Module.register_state_dict_post_hook")
def register_state_dict_post_hook(self: Layer, hook: Hook) -> RemovableHandle:
    return add_hook(_table(self, "_state_dict_post_hooks"), (hook, False))


@covers("nn.Module._register_state_dict_hook")
def _register_state_dict_hook(self: Layer, hook: Hook) -> RemovableHandle:
    return add_hook(_table(self, "_state_dict_post_hooks"), (hook, True))


@covers("nn.Module._register_load_state_dict_pre_hook")
def _register_load_state_dict_pre_hook(
    self: Layer, hook: Hook, with_module: bool = False
) -> RemovableHandle:
    return add_hook(_table(self, "_load_state_dict_pre_hooks"), (hook, with_module))


@covers("nn.Module.register_load_state_dict_pre_hook")
def register_load_state_dict_pre_hook(self: Layer, hook: Hook) -> RemovableHandle:
    return _register_load_state_dict_pre_hook(self, hook, with_module=True)


@covers("nn.Module.register_load_state_dict_post_hook")
def register_load_state_dict_post_hook(self: Layer, hook: Hook) -> RemovableHandle:
    return add_hook(_table(self, "_load_state_dict_post_hooks"), hook)


@covers("nn.modules.module.register_module_forward_pre_hook")
def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    return add_hook(GLOBAL_HOOKS, ("_forward_pre_hooks", hook, False, False))


@covers("nn.modules.module.register_module_forward_hook")
def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    return add_hook(GLOBAL_HOOKS, ("_forward_hooks", hook, with_kwargs, always_call))


def _forward_hooks(module: Layer, table: str) -> list[tuple[Hook, bool, bool]]:
    """Each hook to run, whether it takes keywords, and whether it runs after an error too."""
    with_kwargs, always = (
        getattr(module, f"{table}_with_kwargs"),
        module._forward_hooks_always_called,
    )
    return [entry[1:] for entry in GLOBAL_HOOKS.values() if entry[0] == table] + [
        (hook, key in with_kwargs, key in always) for key, hook in getattr(module, table).items()
    ]


def _before(module: Layer, args: Any, kwargs: Any) -> tuple[Any, Any]:
    for hook, with_kwargs, _ in _forward_hooks(module, "_forward_pre_hooks"):
        changed = hook(module, args, kwargs) if with_kwargs else hook(module, args)
        if changed is None:
            continue
        if not with_kwargs:
            args = changed if isinstance(changed, tuple) else (changed,)
        elif isinstance(changed, tuple) and len(changed) == 2:
            args, kwargs = changed
        else:
            raise RuntimeError(f"a forward pre-hook returns None or (args, kwargs), not {changed}")
    return args, kwargs


def call_with_hooks(module: Layer, args: Any, kwargs: Any) -> Any:
    result, waiting = None, None
    try:
        args, kwargs = _before(module, args, kwargs)
        backward = None
        if module._backward_hooks or module._backward_pre_hooks:
            backward = BackwardHooks(module)
            args = backward.watch_inputs(args)
        result = module.forward(*args, **kwargs)
        waiting = _forward_hooks(module, "_forward_hooks")
        while waiting:
            hook, with_kwargs, _ = waiting.pop(0)
            changed = hook(module, args, *[kwargs] * with_kwargs, result)
            result = result if changed is None else changed
        return backward.watch_outputs(result) if backward else result
    except Exception:
        waiting = _forward_hooks(module, "_forward_hooks") if waiting is None else waiting
        for hook, with_kwargs, always in waiting:
            try:
                if always:
                    hook(module, args, *[kwargs] * with_kwargs, result)
            except Exception as error:
                warnings.warn(f"a forward hook failed after another error: {error}", stacklevel=3)
        raise
