"""Layers that take their number of inputs from the first call, or from a state dict."""

import inspect
from collections.abc import Sequence
from functools import partial
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, register, stored_as
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..parameter import Parameter, empty_parameter
from .module import Module

__builtins__ = PORTED


@covers("nn.UninitializedParameter")
class UninitializedParameter(Parameter):
    """A parameter without elements so far. It stays the same object, for optimizers' sake."""

    def __new__(cls, requires_grad: bool = True, device: Any = None, dtype: Any = None) -> Any:
        return super().__new__(cls, empty_parameter(0, device, dtype), requires_grad)

    def materialize(self, shape: Sequence[int], device: Any = None, dtype: Any = None) -> None:
        self.data = made = empty_parameter(shape, device or self.device, dtype or self.dtype)
        object.__setattr__(self, "__class__", type(made))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return type(self)(self.requires_grad, self.device, self.dtype)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.requires_grad, None, self.dtype)

    def __repr__(self) -> str:
        return "<UninitializedParameter>"

    __str__ = __repr__


@covers("nn.parameter.is_lazy")
def is_lazy(param: object) -> bool:
    return isinstance(param, UninitializedParameter)


class _Lazy(Module):
    """Built with no inputs, it becomes the ordinary class once it knows how many there are."""

    cls_to_become: type
    _inputs: str  # the attribute that holds their number
    _weight_axis = 1  # where that number stands in the weight's shape

    def _begin(self, *args: Any, **kwargs: Any) -> None:
        self.cls_to_become.__init__(self, 0, *args, **kwargs)  # type: ignore[misc]
        self._shapes = {}
        for name, parameter in self._parameters.items():
            if parameter is not None:
                self._shapes[name] = list(parameter.shape)
                self._parameters[name] = UninitializedParameter(
                    True, parameter.device, parameter.dtype
                )
        self._handle = self.register_forward_pre_hook(_on_first_call, with_kwargs=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if not getattr(self, self._inputs):  # version 1 stored these as plain tensors
            for name in self._shapes:
                if not is_lazy(stored := self._parameters[name]):
                    fresh = UninitializedParameter(stored.requires_grad, dtype=stored.dtype)
                    self._parameters[name] = fresh

    def has_uninitialized_params(self) -> bool:
        return any(map(is_lazy, self._parameters.values()))

    def _per_input(self) -> int:
        """How many inputs one place along the weight's axis stands for."""
        return getattr(self, "groups", 1) if self._weight_axis else 1

    def _take(self, inputs: int) -> None:
        if inputs % self._per_input():
            raise ValueError(f"{inputs} channels cannot be split into {self.groups} groups")
        setattr(self, self._inputs, inputs)
        for name, shape in self._shapes.items():
            if name == "weight" or shape == [0]:
                shape[self._weight_axis] = inputs // self._per_input()
            getattr(self, name).materialize(shape)
        for name in self._buffers.keys() & {"running_mean", "running_var"}:
            if (buffer := self._buffers[name]) is not None:
                self._buffers[name] = buffer.new_empty(inputs)
        self.reset_parameters()

    def initialize_parameters(self, input: Tensor) -> None:
        if not getattr(self, self._inputs):
            rank = len(getattr(self, "kernel_size", ()))
            self._take(input.shape[1 if self._inputs == "num_features" else -rank - 1])

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        saved = state_dict.get(f"{prefix}weight", state_dict.get(f"{prefix}running_mean"))
        if saved is not None and saved.numel() and not getattr(self, self._inputs):
            self._take(saved.shape[self._weight_axis] * self._per_input())
        super()._load_from_state_dict(state_dict, prefix, *rest)


@stored_as("port._on_first_call")
def _on_first_call(module: _Lazy, args: Any, kwargs: Any) -> None:
    with torch.no_grad():
        module.initialize_parameters(*args[:1] or [kwargs["input"]])
    module._handle.remove()
    del module._handle, module._shapes
    module.__class__ = module.cls_to_become


def _lazy_class(name: str, inputs: str, weight_axis: int) -> type:
    """The lazy form of a layer, which takes all of its arguments but the first."""
    plain = getattr(torch.nn, name.removeprefix("Lazy"))
    first, _, *others = inspect.signature(plain.__init__).parameters.values()
    if inputs == "num_features":  # even instance norms are affine and tracked
        others = [p.replace(default=True) if p.default is False else p for p in others]
    signature = inspect.Signature([first, *others])

    def __init__(self: _Lazy, *args: Any, **kwargs: Any) -> None:
        given = signature.bind(self, *args, **kwargs)
        given.apply_defaults()
        self._begin(*given.args[1:], **given.kwargs)

    vars(__init__)["__signature__"] = signature
    members = {"cls_to_become": plain, "_inputs": inputs, "_weight_axis": weight_axis}
    return type(name, (_Lazy, plain), {**members, "__init__": __init__})


def _declare(names: str, inputs: str, weight_axis: int) -> None:
    for name in names.split():
        register(f"torch.nn.{name}", partial(_lazy_class, name, inputs, weight_axis))


_declare("LazyLinear", "in_features", 1)
_declare("LazyConv1d LazyConv2d LazyConv3d", "in_channels", 1)
_declare("LazyConvTranspose1d LazyConvTranspose2d LazyConvTranspose3d", "in_channels", 0)
_declare("LazyBatchNorm1d LazyBatchNorm2d LazyBatchNorm3d", "num_features", 0)
_declare("LazyInstanceNorm1d LazyInstanceNorm2d LazyInstanceNorm3d", "num_features", 0)
