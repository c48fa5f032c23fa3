"""The base of all optimizers: parameter groups, state, and saving both."""

import copy
import functools
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED

from ..utils.hooks import RemovableHandle, add_hook

__builtins__ = PORTED

Group = dict[str, Any]
required = covers("torch.optim.optimizer.required")(type("Required", (), {})())
define(
    "torch.optim.optimizer.ParamsT",
    Iterable[Tensor] | Iterable[Group] | Iterable[tuple[str, Tensor]],
)
define("torch.optim.optimizer.StateDict", dict[str, Any])

Hook = Callable[..., Any]
Hooks = OrderedDict[int, Hook]
_HOOK_TABLES = [
    f"_optimizer_{event}_{when}_hooks"
    for event in ("step", "state_dict", "load_state_dict")
    for when in ("pre", "post")
]
_global_pre_hooks: Hooks = OrderedDict()
_global_post_hooks: Hooks = OrderedDict()


@covers("torch.optim.optimizer.register_optimizer_step_pre_hook")
def register_optimizer_step_pre_hook(hook: Hook) -> RemovableHandle:
    return add_hook(_global_pre_hooks, hook)


@covers("torch.optim.optimizer.register_optimizer_step_post_hook")
def register_optimizer_step_post_hook(hook: Hook) -> RemovableHandle:
    return add_hook(_global_post_hooks, hook)


@covers("torch.optim.Optimizer")
class Optimizer:
    _optimizer_step_pre_hooks: Hooks
    _optimizer_step_post_hooks: Hooks
    _optimizer_state_dict_pre_hooks: Hooks
    _optimizer_state_dict_post_hooks: Hooks
    _optimizer_load_state_dict_pre_hooks: Hooks
    _optimizer_load_state_dict_post_hooks: Hooks

    def __init__(self, params: Iterable[Any], defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError("an optimizer takes an iterable of tensors or of dicts, not one tensor")
        self.defaults = defaults
        self._patch_step_function()
        self.state: defaultdict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        groups = list(params)
        if not groups:
            raise ValueError("the optimizer was given no parameters")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _HOOK_TABLES}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._patch_step_function()

    def _patch_step_function(self) -> None:
        """Make `step` run the hooks, whichever subclass has defined it."""
        for name in _HOOK_TABLES:
            vars(self).setdefault(name, OrderedDict())
        cls: Any = type(self)
        if not getattr(cls.step, "hooked", False):
            cls.step = self.profile_hook_step(cls.step)
            cls.step.hooked = True

    @staticmethod
    def profile_hook_step(func: Hook) -> Hook:
        @functools.wraps(func)
        def step(*args: Any, **kwargs: Any) -> Any:
            self = args[0]
            for hook in [*_global_pre_hooks.values(), *self._optimizer_step_pre_hooks.values()]:
                if (call := hook(self, args, kwargs)) is not None:
                    if not (isinstance(call, tuple) and len(call) == 2):
                        raise RuntimeError(
                            f"a hook before a step returns None or (args, kwargs), not {call!r}"
                        )
                    args, kwargs = call
            loss = func(*args, **kwargs)
            for hook in [*self._optimizer_step_post_hooks.values(), *_global_post_hooks.values()]:
                hook(self, args, kwargs)
            return loss

        return step

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        return add_hook(self._optimizer_step_pre_hooks, hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        return add_hook(self._optimizer_step_post_hooks, hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return add_hook(self._optimizer_state_dict_pre_hooks, hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return add_hook(self._optimizer_state_dict_post_hooks, hook, prepend)

    def register_load_state_dict_pre_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        return add_hook(self._optimizer_load_state_dict_pre_hooks, hook, prepend)

    def register_load_state_dict_post_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        return add_hook(self._optimizer_load_state_dict_post_hooks, hook, prepend)

    def _accelerator_graph_capture_health_check(self) -> None:
        """Third-party optimizers call this. No step is ever captured in a graph."""

    _cuda_graph_capture_health_check = _accelerator_graph_capture_health_check

    def __repr__(self) -> str:
        blocks = (
            f"\nParameter Group {number}\n"
            + "".join(f"    {key}: {group[key]}\n" for key in sorted(group) if key != "params")
            for number, group in enumerate(self.param_groups)
        )
        return f"{type(self).__name__} ({''.join(blocks)})"

    def add_param_group(self, param_group: Group) -> None:
        if not isinstance(param_group, dict):
            raise TypeError(f"a parameter group is a dict, not {type(param_group).__name__}")
        given = param_group["params"]
        if isinstance(given, set):
            raise TypeError("parameters must be in an ordered collection, not in a set")
        given = [given] if isinstance(given, Tensor) else list(given)
        names = [item[0] for item in given if isinstance(item, tuple)]
        params = [item[1] if isinstance(item, tuple) else item for item in given]
        self._check(params, names)
        for key, value in self.defaults.items():
            if value is required and key not in param_group:
                raise ValueError(f"the parameter group needs a value for {key!r}")
        param_group["params"] = params
        if names:
            param_group["param_names"] = names
        for key, value in self.defaults.items():
            param_group.setdefault(key, value)
        self.param_groups.append(param_group)

    def _check(self, params: list[Any], names: list[str]) -> None:
        for param in params:
            if not isinstance(param, Tensor):
                raise TypeError(f"only tensors can be optimized, not {type(param).__name__}")
            if not (param.is_leaf or self.defaults.get("differentiable") or param.retains_grad):
                raise ValueError("only leaf tensors can be optimized")
        named = {"param_names" in group for group in self.param_groups} | {bool(names)}
        if len(named) > 1 or 0 < len(names) < len(params):
            raise ValueError("either every parameter of an optimizer has a name, or none has")
        if not {id(param) for param in self._parameters()}.isdisjoint(map(id, params)):
            raise ValueError("a parameter appears in more than one parameter group")

    def _parameters(self) -> list[Tensor]:
        return [param for group in self.param_groups for param in group["params"]]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define step()")

    def zero_grad(self, set_to_none: bool = True) -> None:
        for param in self._parameters():
            if set_to_none:
                param.grad = None
            elif param.grad is not None:
                param.grad.detach().zero_()

    def state_dict(self) -> dict[str, Any]:
        for hook in self._optimizer_state_dict_pre_hooks.values():
            hook(self)
        numbers: dict[int, int] = {}
        for number, param in enumerate(self._parameters()):
            numbers.setdefault(id(param), number)
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [numbers[id(param)] for param in group["params"]]}
            for group in self.param_groups
        ]
        state = {numbers.get(id(key), key): value for key, value in self.state.items()}
        saved = {"state": state, "param_groups": groups}
        return self._passed_through(self._optimizer_state_dict_post_hooks, saved)

    def _passed_through(self, hooks: Hooks, state_dict: dict[str, Any]) -> dict[str, Any]:
        for hook in hooks.values():
            if (changed := hook(self, state_dict)) is not None:
                state_dict = changed
        return state_dict

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        hooks = self._optimizer_load_state_dict_pre_hooks
        state_dict = self._passed_through(hooks, dict(state_dict))
        groups = copy.deepcopy(state_dict["param_groups"])
        saved, own = (
            [len(each["params"]) for each in side] for side in (groups, self.param_groups)
        )
        if saved != own:
            raise ValueError(f"the saved groups have {saved} parameters, the optimizer's {own}")
        params: dict[int, Tensor] = {}
        for group, current in zip(groups, self.param_groups, strict=True):
            params.update(zip(group["params"], current["params"], strict=True))
            # A checkpoint from an older PyTorch lacks the newer settings.
            group.update({key: current[key] for key in current.keys() - group.keys() | {"params"}})
        state: defaultdict[Tensor, Any] = defaultdict(dict)
        for key, value in state_dict["state"].items():
            state[params.get(key, key)] = _like(params[key], value) if key in params else value
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._optimizer_load_state_dict_post_hooks.values():
            hook(self)


def _like(param: Tensor, value: Any) -> Any:
    """Saved state with the dtype and device of its parameter. The step count keeps its own."""
    if isinstance(value, Tensor):
        return value.to(param if param.dtype.is_floating_point else param.device)
    if isinstance(value, dict):
        return {key: item if key == "step" else _like(param, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_like(param, item) for item in value)
    return value
