"""The class `torch.nn.Module`: a Paddle layer that keeps its state under PyTorch's names.

Its methods are not here. They stand on `paddle.nn.Layer`, for ported callers only (see
`_hook.patches`), and are defined in the `_module_*` files.
"""

from collections import OrderedDict
from operator import attrgetter
from typing import Any, NoReturn

from tensorcompat._core import Switch
from tensorcompat.paddle._base.classes import LAYER_NAMES, Layer
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dispatch import refuse_real_tensors
from tensorcompat.paddle._base.index import INDEX
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.registry import find, not_covered

from ..parameter import Parameter
from ._module_hooks import GLOBAL_HOOKS, PADDLE_NAMES, TABLES, call_with_hooks
from ._module_members import set_attribute

__builtins__ = PORTED


@covers("nn.Module")
class Module(Layer):
    _version = 1
    call_super_init = False
    dump_patches = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            raise TypeError(f"{type(self).__name__}.__init__() takes no arguments")
        state = self.__dict__
        state.update(training=True, _parameters={}, _buffers={}, _modules={})
        state.update({name: OrderedDict() for name in TABLES}, _non_persistent_buffers_set=set())
        if self.call_super_init:
            super(Layer, self).__init__(*args, **kwargs)

    def forward(self, *input: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"the module {type(self).__name__} has no forward method")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if (
            self._forward_hooks
            or self._forward_pre_hooks
            or self._backward_hooks
            or self._backward_pre_hooks
            or GLOBAL_HOOKS
        ):
            return call_with_hooks(self, args, kwargs)
        try:
            return self.forward(*args, **kwargs)
        except (TypeError, AttributeError, ValueError):
            refuse_real_tensors(args, list(kwargs.values()))
            raise

    def __getattr__(self, name: str) -> Any:
        state = self.__dict__
        if "_modules" in state:
            if name in (members := state["_parameters"]):
                return members[name]
            if name in (members := state["_modules"]):
                return members[name]
            if name in (members := state["_buffers"]):
                return members[name]
        if (path := f"torch.nn.Module.{name}") in INDEX and not find(path):
            raise not_covered(path)
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    # For every caller, as Paddle's version looks in __dict__ for its own names.
    __setattr__ = set_attribute

    def __delattr__(self, name: str) -> None:
        for members in (self._parameters, self._buffers, self._modules):
            if name in members:
                del members[name]
                self._non_persistent_buffers_set.discard(name)
                return
        object.__delattr__(self, name)

    def __dir__(self) -> list[str]:
        names = {*dir(type(self)), *vars(self)} - _PADDLE_ONLY
        names.update(self._parameters, self._buffers, self._modules)
        return sorted(name for name in names if not name[0].isdigit())

    def __getstate__(self) -> dict[str, Any]:
        # Paddle pickles its own parameters as plain tensors, as version 1 did ours.
        names = [name for name, value in self._parameters.items() if isinstance(value, Parameter)]
        return {**self.__dict__, "_parameter_names": names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for name in self.__dict__.pop("_parameter_names", ()):
            tensor = self._parameters.get(name)
            if tensor is not None and not isinstance(tensor, Parameter):
                promoted = Parameter(tensor, tensor.requires_grad)
                self._parameters[name] = vars(tensor).setdefault(
                    "_promoted", promoted
                )  # stays tied


class _Nothing(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise AttributeError(name)


def _made_on_demand(name: str) -> property:
    """A piece of the state that `Layer.__init__` sets up, which only Paddle's methods read."""
    return property(lambda self: vars(self).setdefault(name, vars(Layer(_SCOPE))[name]))


def _paddle_attributes() -> dict[str, Any]:
    shared = {*LAYER_NAMES, *vars(Module), *vars(Module()), "extra_repr", "_get_name"}
    found = {name: _made_on_demand(name) for name in vars(Layer(_SCOPE))} | dict(vars(Layer))
    found |= {theirs: property(attrgetter(ours)) for ours, theirs in PADDLE_NAMES.items()}
    found["_sub_layers"] = property(attrgetter("_modules"))
    found["_non_persistable_buffer_names_set"] = property(attrgetter("_non_persistent_buffers_set"))
    return {name: found[name] for name in found.keys() - shared if not name.startswith("__")}


# Paddle numbers layers by scope, so a scope of our own leaves the names of native layers alone.
_SCOPE = "torch_module"
_PADDLE_ONLY: set[str] = set()

# Hidden from ported code, which may call a child `sublayers` or ask whether there is a `backward`.
for _name, _value in _paddle_attributes().items():
    setattr(Module, _name, Switch(_name, _Nothing(), _value))
    _PADDLE_ONLY.add(_name)
# On Layer these are properties, which would outrank the instance's own.
for _name in ("_modules", "_non_persistent_buffers_set"):
    setattr(Module, _name, Switch(_name, _Nothing()))
