"""Saving and loading the state of a module."""

import warnings
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from tensorcompat.paddle._base.classes import Layer, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..parameter import Parameter
from ._module_hooks import hooks_of

__builtins__ = PORTED

_EXTRA = "_extra_state"


@covers("nn.modules.module._IncompatibleKeys")
class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


@covers("nn.Module.get_extra_state")
def get_extra_state(self: Layer) -> NoReturn:
    raise RuntimeError(f"{type(self).__name__} does not define get_extra_state")


@covers("nn.Module.set_extra_state")
def set_extra_state(self: Layer, state: object) -> NoReturn:
    raise RuntimeError(f"{type(self).__name__} does not define set_extra_state")


def _stored(self: Layer) -> dict[str, Tensor]:
    """The module's own tensors that belong in a state dict."""
    transient = self._non_persistent_buffers_set
    buffers = {name: buffer for name, buffer in self._buffers.items() if name not in transient}
    return {name: t for name, t in {**self._parameters, **buffers}.items() if t is not None}


@covers("nn.Module._save_to_state_dict")
def _save_to_state_dict(
    self: Layer, destination: dict[str, Any], prefix: str, keep_vars: bool
) -> None:
    for name, tensor in _stored(self).items():
        destination[prefix + name] = tensor if keep_vars else tensor.detach()
    if type(self).get_extra_state is not get_extra_state:
        destination[prefix + _EXTRA] = self.get_extra_state()


@covers("nn.Module.state_dict")
def state_dict(
    self: Layer, destination: Any = None, prefix: str = "", keep_vars: bool = False
) -> dict[str, Any]:
    if destination is None:
        destination = OrderedDict()
        destination._metadata = OrderedDict()
    metadata = {"version": getattr(self, "_version", 1)}
    if hasattr(destination, "_metadata"):
        destination._metadata[prefix[:-1]] = metadata
    for hook in hooks_of(self, "_state_dict_pre_hooks"):
        hook(self, prefix, keep_vars)
    self._save_to_state_dict(destination, prefix, keep_vars)
    for name, child in self._modules.items():
        if child is not None:
            child.state_dict(
                destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars
            )
    for hook, may_replace in hooks_of(self, "_state_dict_post_hooks"):
        if (result := hook(self, destination, prefix, metadata)) is not None:
            if not may_replace:
                raise RuntimeError("a state_dict post-hook must return None")
            destination = result
    return destination


def _load_tensor(self: Layer, name: str, target: Tensor, value: Any, assign: bool) -> str | None:
    """Load one entry, or say why it cannot be loaded."""
    if not isinstance(value, Tensor):
        return f"expected a tensor in the checkpoint, not {type(value).__name__}"
    if target.shape == () and value.shape == (1,):  # as old versions of PyTorch stored scalars
        value = value[0]
    if value.shape != target.shape:
        return (
            f"the checkpoint has the shape {list(value.shape)}, and the model {list(target.shape)}"
        )
    if target.is_meta and not value.is_meta and not assign:
        warnings.warn(
            f"copying {name} to a meta tensor does nothing: pass assign=True, or use to_empty",
            stacklevel=2,
        )
    with torch.no_grad():
        if not assign:
            target.copy_(value)
        elif not isinstance(target, Parameter):
            setattr(self, name, value)
        elif isinstance(value, Parameter):
            setattr(self, name, value.requires_grad_(target.requires_grad))
        else:
            setattr(self, name, Parameter(value, target.requires_grad))
    return None


@covers("nn.Module._load_from_state_dict")
def _load_from_state_dict(
    self: Layer,
    state_dict: dict[str, Any],
    prefix: str,
    local_metadata: dict[str, Any],
    strict: bool,
    missing_keys: list[str],
    unexpected_keys: list[str],
    error_msgs: list[str],
) -> None:
    reports = missing_keys, unexpected_keys, error_msgs
    for hook, with_module in hooks_of(self, "_load_state_dict_pre_hooks"):
        hook(*[self] * with_module, state_dict, prefix, local_metadata, strict, *reports)
    stored = _stored(self)
    assign = local_metadata.get("assign_to_params_buffers", False)
    for name, target in stored.items():
        if (key := prefix + name) in state_dict:
            value = state_dict[key]
            if problem := _load_tensor(self, name, target, value, assign):
                kind = "size" if isinstance(value, Tensor) else "type"
                error_msgs.append(f"{kind} mismatch for {key}: {problem}")
    own = list(stored)
    if type(self).set_extra_state is not set_extra_state:
        own.append(_EXTRA)
        if prefix + _EXTRA in state_dict:
            self.set_extra_state(state_dict[prefix + _EXTRA])
    if strict:
        missing_keys += [prefix + name for name in own if prefix + name not in state_dict]
        for key in state_dict:
            name, dot, _ = key.removeprefix(prefix).partition(".")
            if key.startswith(prefix) and name not in (self._modules if dot else own):
                unexpected_keys.append(key)


@covers("nn.Module.load_state_dict")
def load_state_dict(
    self: Layer, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
) -> _IncompatibleKeys:
    if not isinstance(state_dict, Mapping):
        raise TypeError(f"state_dict must be a mapping, not {type(state_dict).__name__}")
    metadata = getattr(state_dict, "_metadata", None) or {}
    keys = _IncompatibleKeys([], [])
    errors: list[str] = []

    def load(module: Layer, entries: dict[str, Any], prefix: str) -> None:
        local = dict(metadata.get(prefix[:-1], {}))
        if assign:
            local["assign_to_params_buffers"] = True
        module._load_from_state_dict(entries, prefix, local, True, *keys, errors)
        for name, child in module._modules.items():
            if child is not None:
                inner = f"{prefix}{name}."
                load(child, {k: v for k, v in entries.items() if k.startswith(inner)}, inner)
        for hook in hooks_of(module, "_load_state_dict_post_hooks"):
            if hook(module, keys) is not None:
                raise AssertionError("a load_state_dict post-hook must return None")

    load(self, OrderedDict(state_dict), "")
    for word, names in (("Unexpected", keys.unexpected_keys), ("Missing", keys.missing_keys)):
        if strict and names:
            quoted = ", ".join(f'"{name}"' for name in names)
            errors.insert(0, f"{word} key(s) in state_dict: {quoted}")
    if errors:
        title = f"Error(s) in loading state_dict for {type(self).__name__}:"
        raise RuntimeError("\n\t".join([title, *errors]))
    return keys
