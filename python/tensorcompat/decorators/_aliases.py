"""Other keywords for a function's parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .._engine import Declaration, DeclarationError, accepts
from ._base import Declared

softmax_param_alias = accepts(x="input", axis="dim")
floor_divide_decorator = accepts(x="input", y="other")
tensor_split_decorator = accepts(
    x="input",
    num_or_indices=("sections", "indices", "tensor_indices_or_sections", "indices_or_sections"),
    axis="dim",
)


def param_one_alias(alias_list: Sequence[str]) -> Declaration:
    """Accept an alias for one parameter, given as ``[name, alias]``."""
    return _declare(_mapping(alias_list), {})


def param_two_alias(alias_list1: Sequence[str], alias_list2: Sequence[str]) -> Declaration:
    """Accept aliases for two parameters, each given as ``[name, alias]``."""
    return _declare(_mapping(alias_list1, alias_list2), {})


def param_two_alias_one_default(
    alias_list1: Sequence[str], alias_list2: Sequence[str], default_param: Sequence[Any]
) -> Declaration:
    """As `param_two_alias`; a call with an alias takes the default ``[name, value]``, and warns."""
    if not isinstance(default_param, (list, tuple)) or len(default_param) != 2:
        raise DeclarationError(f"default_param must be [name, value], not {default_param!r}")
    return _declare(_mapping(alias_list1, alias_list2), {default_param[0]: default_param[1]})


class ParamAliasDecorator(Declared):
    """Accept aliases, given as ``{name: [alias, ...]}``."""

    def __init__(self, alias_mapping: Mapping[str, Collection[str]]) -> None:
        super().__init__(_declare(alias_mapping, {}))
        self.alias_mapping = alias_mapping


class SetDefaultParaAliasDecorator(Declared):
    """As `ParamAliasDecorator`; a call with an alias takes `default_params`, and warns."""

    def __init__(
        self, alias_mapping: Mapping[str, Collection[str]], default_params: Mapping[str, Any]
    ) -> None:
        super().__init__(_declare(alias_mapping, default_params))
        self.alias_mapping = alias_mapping
        self.default_params = default_params


def _mapping(*lists: Sequence[str]) -> dict[str, list[str]]:
    mapping: dict[str, list[str]] = {}
    for names in lists:
        if not isinstance(names, (list, tuple)) or len(names) < 2:
            raise DeclarationError(f"an alias list must be [name, alias], not {names!r}")
        mapping.setdefault(names[0], []).extend(names[1:])
    return mapping


def _declare(aliases: Mapping[str, Collection[str]], defaults: Mapping[str, Any]) -> Declaration:
    for given in (aliases, defaults):
        if not isinstance(given, Mapping):
            raise DeclarationError(f"expected a dict by parameter name, not {given!r}")
    sources: dict[str, Any] = {}
    for name, others in aliases.items():
        if not isinstance(others, (list, tuple, set, frozenset)):
            raise DeclarationError(
                f"the aliases of {name!r} must be a list, a tuple or a set, not {others!r}"
            )
        if others and name in defaults:
            raise DeclarationError(f"{name!r} cannot have both aliases and a default")
        if others:
            sources[name] = others if isinstance(others, Sequence) else sorted(others)
    for name, value in defaults.items():
        sources[name] = _constant(value)
    declaration = accepts(**sources)
    for name, value in defaults.items():
        message = (
            f"This call has PyTorch's keywords, so it takes PyTorch's default {name}={value!r}. "
            f"Pass {name} to choose for yourself."
        )
        declaration = declaration._warns_about((name,), message, UserWarning)
    return declaration


def _constant(value: object) -> Callable[[], object]:
    return lambda: value
