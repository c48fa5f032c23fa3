"""`torch.jit`. Code runs as it is written, which gives the results of its script or trace."""

import copy
import typing
from collections.abc import Callable
from types import UnionType
from typing import Any, NoReturn

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

from .nn.modules.module import Module

__builtins__ = PORTED


@covers("torch.jit.trace")
def trace(
    func: Any,
    example_inputs: Any = None,
    optimize: Any = None,
    check_trace: bool = True,
    check_inputs: Any = None,
    check_tolerance: float = 1e-5,
    strict: bool = True,
    _force_outplace: bool = False,
    _module_class: Any = None,
    _compilation_unit: Any = None,
    example_kwarg_inputs: Any = None,
    _store_inputs: bool = True,
) -> Any:
    """No branch is fixed by the example, so there is nothing to check."""
    owner = getattr(func, "__self__", None)
    return owner if isinstance(owner, Module) and func.__name__ == "forward" else func


@covers("torch.jit.trace_module")
def trace_module(
    mod: Module,
    inputs: Any,
    optimize: Any = None,
    check_trace: bool = True,
    check_inputs: Any = None,
    check_tolerance: float = 1e-5,
    strict: bool = True,
    _force_outplace: bool = False,
    _module_class: Any = None,
    _compilation_unit: Any = None,
    example_inputs_is_kwarg: bool = False,
    _store_inputs: bool = True,
) -> Module:
    return mod


@covers("torch.jit.freeze")
def freeze(mod: Module, preserved_attrs: Any = None, optimize_numerics: bool = True) -> Module:
    if mod.training:
        raise RuntimeError("only a module in eval mode can be frozen: call .eval() first")
    return copy.deepcopy(mod).requires_grad_(False)


@covers("torch.jit.optimize_for_inference")
def optimize_for_inference(mod: Module, other_methods: Any = None) -> Module:
    return freeze(mod.eval())


@covers("torch.jit.ScriptModule")
class ScriptModule(Module):
    def save(self, f: Any, **kwargs: Any) -> NoReturn:
        raise unsupported("ScriptModule.save", "any file", "use tensorcompat.paddle.export")


define("torch.jit.script_method", lambda fn: fn)
define("torch.jit.Attribute", lambda value, type: value)
define("torch.jit.wait", lambda future: future.wait())


class _Done:
    """The future of a call that has already been made."""

    def __init__(self, result: Any) -> None:
        self._result = result

    def wait(self) -> Any:
        return self._result

    value = wait


@covers("torch.jit.fork")
def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> _Done:
    return _Done(func(*args, **kwargs))


@covers("torch.jit.isinstance")
def is_instance(obj: Any, target_type: Any) -> bool:
    """`isinstance` that looks inside containers, as for `List[Tensor]`."""
    origin, inner = typing.get_origin(target_type), typing.get_args(target_type)
    if type(target_type) is tuple or origin in (typing.Union, UnionType):
        return any(is_instance(obj, option) for option in inner or target_type)
    if not isinstance(obj, origin or target_type):
        return False
    if origin is tuple:
        return len(obj) == len(inner) and all(map(is_instance, obj, inner))
    if origin is dict:
        return all(is_instance(item, tuple[inner]) for item in obj.items())  # type: ignore[valid-type]
    return origin is None or all(is_instance(item, inner[0]) for item in obj)
