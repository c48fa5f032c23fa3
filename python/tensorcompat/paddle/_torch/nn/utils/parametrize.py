"""`torch.nn.utils.parametrize`: computing a module's tensor from others each time it is read."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..modules.container import ModuleDict, ModuleList
from ..modules.module import Module
from ..parameter import Parameter

__builtins__ = PORTED

# While `cached` is in force: the values computed so far, by the list that computed them.
_caches: list[dict[Module, Tensor]] = []


@covers("nn.utils.parametrize.cached")
@contextlib.contextmanager
def cached() -> Iterator[None]:
    _caches.append({})
    try:
        yield
    finally:
        _caches.pop()


def _inverse(parametrization: Module, value: Any) -> Any:
    """What a parametrization maps to `value`; the value itself if it cannot tell."""
    with torch.no_grad(), contextlib.suppress(NotImplementedError):
        if hasattr(parametrization, "right_inverse"):
            return parametrization.right_inverse(value)
    return value


def _check_keeps(before: Tensor, after: Any) -> None:
    if not isinstance(after, Tensor) or (after.shape, after.dtype) != (before.shape, before.dtype):
        raise ValueError(
            f"a parametrization must return a {before.dtype} tensor of shape {before.shape}, "
            f"unless unsafe=True"
        )


def _keep(module: Module, name: str, tensor: Tensor, like: Tensor) -> None:
    """Register a tensor as what `like` is: a parameter or a buffer."""
    if isinstance(like, Parameter):
        module.register_parameter(
            name, tensor if tensor is like else Parameter(tensor, like.requires_grad)
        )
    else:
        module.register_buffer(name, tensor)


@covers("nn.utils.parametrize.ParametrizationList")
class ParametrizationList(ModuleList):
    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        super().__init__(modules)
        self.unsafe = unsafe
        before, sources = original.detach(), original
        for module in reversed(self):
            sources = _inverse(module, sources)
        self.is_tensor = isinstance(sources, Tensor)
        self.ntensors = 1 if self.is_tensor else len(sources)
        if self.is_tensor:  # the same object, which an optimizer may already hold
            original.data, sources = sources, [original]
        for name, source in zip(self._source_names(), sources, strict=True):
            _keep(self, name, source, original)
        if not unsafe:
            _check_keeps(before, self())

    def _source_names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{i}" for i in range(self.ntensors)]

    def right_inverse(self, value: Any) -> None:
        with torch.no_grad():
            for module in reversed(self):
                if not hasattr(module, "right_inverse"):
                    raise RuntimeError(
                        f"{type(module).__name__} has no right_inverse to assign with"
                    )
                value = module.right_inverse(value)
        sources = [value] if self.is_tensor else value
        for name, source in zip(self._source_names(), sources, strict=True):
            getattr(self, name).data = source

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._source_names()]
        for module in self:
            values = [module(*values)]
        return values[0]


@covers("nn.utils.parametrize.is_parametrized")
def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    lists = getattr(module, "parametrizations", None)
    if not isinstance(lists, ModuleDict):
        return False
    return len(lists) > 0 if tensor_name is None else tensor_name in lists


@covers("nn.utils.parametrize.type_before_parametrizations")
def type_before_parametrizations(module: Module) -> type:
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def _computed(name: str) -> property:
    def read(self: Module) -> Tensor:
        compute = self.parametrizations[name]
        values = _caches[0] if _caches else {}
        if compute not in values:
            values[compute] = compute()
        return values[compute]

    return property(read, lambda self, value: self.parametrizations[name].right_inverse(value))


def _refit_class(module: Module, base: type) -> None:
    """Give the module a new class with one property for each name: copies keep the old class."""
    names = module.parametrizations
    members = {name: _computed(name) for name in names}
    module.__class__ = type(f"Parametrized{base.__name__}", (base,), members) if names else base
    if not names:
        del module.parametrizations


@covers("nn.utils.parametrize.register_parametrization")
def register_parametrization(
    module: Module, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Module:
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        if not unsafe:
            current = getattr(module, tensor_name)
            _check_keeps(current, parametrization(current))
        module.parametrizations[tensor_name].append(parametrization).unsafe |= unsafe
        return module
    if tensor_name not in module._parameters and tensor_name not in module._buffers:
        raise ValueError(f"{module._get_name()} has no parameter or buffer {tensor_name!r}")
    chain = ParametrizationList([parametrization], getattr(module, tensor_name), unsafe)
    base = type_before_parametrizations(module)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = chain
    _refit_class(module, base)
    return module


@covers("nn.utils.parametrize.remove_parametrizations")
def remove_parametrizations(
    module: Module, tensor_name: str, leave_parametrized: bool = True
) -> Module:
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{module._get_name()} has no parametrization on {tensor_name!r}")
    chain, base = module.parametrizations[tensor_name], type_before_parametrizations(module)
    if not chain.is_tensor and not leave_parametrized:
        raise ValueError("a tensor that is computed from several cannot be left unparametrized")
    tensor = like = getattr(chain, chain._source_names()[0])
    if not chain.is_tensor:
        tensor = getattr(module, tensor_name).detach()
    elif leave_parametrized:
        tensor.data = getattr(module, tensor_name)
    del module.parametrizations[tensor_name]
    _refit_class(module, base)
    _keep(module, tensor_name, tensor, like)
    return module
