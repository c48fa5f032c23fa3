"""Modules as functions of their parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

State = dict[str, Tensor]


def _merged(given: Any) -> State:
    parts = [given] if isinstance(given, Mapping) else given
    if not isinstance(parts, Sequence) or not all(isinstance(part, Mapping) for part in parts):
        raise ValueError("give the parameters and buffers as a dict, or as a sequence of dicts")
    merged: State = {}
    for part in parts:
        if twice := merged.keys() & part.keys():
            raise ValueError(f"{sorted(twice)} are given in more than one dict")
        merged.update(part)
    for name, value in merged.items():
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")
    return merged


def _with_tied(own: State, given: State) -> State:
    """`given`, and the same values under the other names that a module has for those tensors."""
    by_id: dict[int, str] = {}
    for name in filter(own.__contains__, given):
        first = by_id.setdefault(id(own[name]), name)
        if given[first] is not given[name]:
            raise ValueError(
                f"{first} and {name} are tied, and have different values: give tie_weights=False"
            )
    return {name: given[by_id[id(x)]] for name, x in own.items() if id(x) in by_id} | given


def _place(module: Any, name: str) -> tuple[dict[str, Any], str]:
    """The table that holds a tensor of a module, and its key there."""
    path, _, key = name.rpartition(".")
    owner = module.get_submodule(path)
    tables = (table for table in (owner._parameters, owner._buffers) if key in table)
    return next(tables, vars(owner)), key


@covers("torch.func.functional_call")
def functional_call(
    module: Any,
    parameter_and_buffer_dicts: Any,
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    given = _merged(parameter_and_buffer_dicts)
    own = dict(module.named_parameters(remove_duplicate=False))
    own.update(module.named_buffers(remove_duplicate=False))
    values = _with_tied(own, given) if tie_weights else given
    if strict and own.keys() != values.keys():
        raise RuntimeError(
            f"with strict=True the names must be the module's own: {sorted(values - own.keys())} "
            f"are unexpected, and {sorted(own - values.keys())} are missing"
        )
    places = {name: _place(module, name) for name in values}
    before = [(table, key, key in table, table.get(key)) for table, key in places.values()]
    args = () if args is None else args if isinstance(args, tuple) else (args,)
    try:
        for name, (table, key) in places.items():
            table[key] = values[name]
        return module(*args, **(kwargs or {}))
    finally:
        for name, (table, key) in places.items():  # what the module assigned goes to the caller
            if name in given and isinstance(parameter_and_buffer_dicts, dict):
                parameter_and_buffer_dicts[name] = table.get(key)
        for table, key, existed, value in before:
            table[key] = value
            if not existed:
                del table[key]


@covers("nn.utils.stateless.functional_call")
def _older_functional_call(
    module: Any,
    parameters_and_buffers: State,
    args: Any = None,
    kwargs: Any = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    return functional_call(
        module, parameters_and_buffers, args, kwargs, tie_weights=tie_weights, strict=strict
    )


@covers("torch.func.stack_module_state")
def stack_module_state(models: Sequence[Any]) -> tuple[State, State]:
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError("give at least one model, and all of one class and in one training mode")

    def stacked(states: list[State]) -> State:
        return {name: _stacked(name, [state[name] for state in states]) for name in states[0]}

    parameters = stacked([dict(model.named_parameters()) for model in models])
    return parameters, stacked([dict(model.named_buffers()) for model in models])


def _stacked(name: str, tensors: list[Tensor]) -> Tensor:
    if len({x.requires_grad for x in tensors}) > 1:
        raise RuntimeError(f"{name} requires grad in some of the models, and not in others")
    return torch.stack([x.detach() for x in tensors]).requires_grad_(tensors[0].requires_grad)
