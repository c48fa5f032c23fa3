"""The base of all optimizers: parameter groups, state, and saving both."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, leave_out
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

leave_out(
    "torch.optim.LBFGS torch.optim.SparseAdam torch.optim.Adafactor torch.optim.Muon "
    "torch.optim.ASGD torch.optim.Rprop torch.optim.swa_utils",
    "it has not been ported",
)

Group = dict[str, Any]
required = covers("torch.optim.optimizer.required")(type("Required", (), {})())


@covers("torch.optim.Optimizer")
class Optimizer:
    def __init__(self, params: Iterable[Any], defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError("an optimizer takes an iterable of tensors or of dicts, not one tensor")
        self.defaults = defaults
        self.state: defaultdict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        groups = list(params)
        if not groups:
            raise ValueError("the optimizer was given no parameters")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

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
        numbers: dict[int, int] = {}
        for number, param in enumerate(self._parameters()):
            numbers.setdefault(id(param), number)
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [numbers[id(param)] for param in group["params"]]}
            for group in self.param_groups
        ]
        state = {numbers.get(id(key), key): value for key, value in self.state.items()}
        return {"state": state, "param_groups": groups}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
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


def _like(param: Tensor, value: Any) -> Any:
    """Saved state in the dtype of its parameter. The step count keeps its own."""
    if isinstance(value, Tensor):
        return value.to(param.dtype) if param.dtype.is_floating_point else value
    if isinstance(value, dict):
        return {key: item if key == "step" else _like(param, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_like(param, item) for item in value)
    return value
