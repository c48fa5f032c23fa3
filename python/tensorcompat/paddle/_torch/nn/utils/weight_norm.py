"""Weight and spectral normalisation, each in PyTorch's two forms: a hook and a parametrization."""

import functools
import warnings
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, leave_out, stored_as
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.rules.operation import operation

from ..modules.module import Module
from ..parameter import Parameter
from .parametrize import register_parametrization

__builtins__ = PORTED


@operation("torch.norm_except_dim")
def norm_except_dim(v: Tensor, pow: float = 2, dim: int = 0) -> Tensor:
    """As in PyTorch, -1 stands for no dimension: the norm of the whole tensor."""
    if dim == -1:
        return torch.linalg.vector_norm(v, pow)
    shape = [1] * v.dim()
    shape[dim] = v.shape[dim]
    rows = v.movedim(dim, 0).reshape(shape[dim], -1)
    return torch.linalg.vector_norm(rows, pow, 1).reshape(shape)


@operation("torch._weight_norm")
def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / norm_except_dim(v, 2, dim))


@stored_as("torch.nn.utils.parametrizations._WeightNorm")
class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return _weight_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norm_except_dim(weight, 2, self.dim), weight


@stored_as("port._PowerIteration")
class _PowerIteration:
    """Estimates the largest singular value of a weight from two vectors, which it updates."""

    def __init__(self, module: Module, iterations: int, eps: float, dim: int | None) -> None:
        if iterations <= 0:
            raise ValueError(f"n_power_iterations must be positive, not {iterations}")
        nn = torch.nn
        transposed = isinstance(
            module, nn.ConvTranspose1d | nn.ConvTranspose2d | nn.ConvTranspose3d
        )
        self.iterations, self.eps = iterations, eps
        self.dim = int(transposed) if dim is None else dim

    def _matrix(self, weight: Tensor) -> Tensor:
        return weight.movedim(self.dim, 0).reshape(weight.shape[self.dim], -1)

    def _unit(self, vector: Tensor) -> Tensor:
        return vector / vector.norm().clamp(min=self.eps)

    def start(self, weight: Tensor) -> list[Tensor]:
        return [self._unit(weight.new_empty(size).normal_()) for size in self._matrix(weight).shape]

    def advance(self, weight: Tensor, u: Tensor, v: Tensor, steps: int, u_first: bool) -> None:
        matrix = self._matrix(weight.detach())
        updates = [(u, matrix, v), (v, matrix.t(), u)][:: 1 if u_first else -1]
        for target, operator, source in updates * steps:
            target.copy_(self._unit(operator @ source))

    def normalised(self, weight: Tensor, u: Tensor, v: Tensor) -> Tensor:
        # Copies, as a second call may advance the vectors before the backward pass of this one.
        return weight / u.clone().dot(self._matrix(weight) @ v.clone())


@stored_as("torch.nn.utils.parametrizations._SpectralNorm")
class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, power: _PowerIteration) -> None:
        super().__init__()
        self.power = power
        if weight.dim() > 1:
            for name, vector in zip(("_u", "_v"), power.start(weight), strict=True):
                self.register_buffer(name, vector)
            power.advance(weight, self._u, self._v, 15, u_first=True)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return self.power._unit(weight)
        if self.training:
            self.power.advance(weight, self._u, self._v, self.power.iterations, u_first=True)
        return self.power.normalised(weight, self._u, self._v)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


class _Recompute:
    """A forward pre-hook that sets a module's weight from the tensors that replaced it."""

    name: str
    suffixes: tuple[str, ...]

    def compute_weight(self, module: Module, advance: bool = False) -> Tensor:
        raise NotImplementedError

    def _sources(self, module: Module) -> list[Tensor]:
        return [getattr(module, self.name + suffix) for suffix in self.suffixes]

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, module.training))

    def replace(self, module: Module, *sources: Tensor) -> None:
        delattr(module, self.name)
        for suffix, source in zip(self.suffixes, sources, strict=True):
            register = (
                module.register_parameter
                if isinstance(source, Parameter)
                else module.register_buffer
            )
            register(self.name + suffix, source)
        module.register_forward_pre_hook(self)

    @classmethod
    def remove(cls, module: Module, name: str) -> Module:
        for key, hook in module._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                weight = Parameter(hook.compute_weight(module))
                for suffix in hook.suffixes:
                    delattr(module, name + suffix)
                setattr(module, name, weight)
                del module._forward_pre_hooks[key]
                return module
        raise ValueError(f"{module._get_name()} has no {cls.__name__} on {name!r}")


@covers("nn.utils.weight_norm.WeightNorm")
class WeightNorm(_Recompute):
    suffixes = ("_g", "_v")

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    def compute_weight(self, module: Module, advance: bool = False) -> Tensor:
        g, v = self._sources(module)
        return _weight_norm(v, g, self.dim)


@covers("nn.utils.spectral_norm.SpectralNorm")
class SpectralNorm(_Recompute):
    suffixes = ("_orig", "_u", "_v")

    def __init__(self, name: str, power: _PowerIteration) -> None:
        self.name, self.power = name, power

    def compute_weight(self, module: Module, advance: bool = False) -> Tensor:
        weight, u, v = self._sources(module)
        self.power.advance(weight, u, v, self.power.iterations * advance, u_first=False)
        return self.power.normalised(weight, u, v)


def _weight_of(module: Module, name: str) -> Tensor:
    if not isinstance(weight := getattr(module, name), Parameter):
        raise RuntimeError(f"{name!r} is not a parameter: has it been normalised already?")
    return weight


@covers("nn.utils.weight_norm")
def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    warnings.warn("use torch.nn.utils.parametrizations.weight_norm", FutureWarning, stacklevel=2)
    weight, hook = _weight_of(module, name), WeightNorm(name, dim)
    hook.replace(module, Parameter(norm_except_dim(weight, 2, hook.dim)), Parameter(weight))
    hook(module, None)
    return module


@covers("nn.utils.remove_weight_norm")
def remove_weight_norm(module: Module, name: str = "weight") -> Module:
    return WeightNorm.remove(module, name)


@covers("nn.utils.spectral_norm")
def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Module:
    weight, power = _weight_of(module, name), _PowerIteration(module, n_power_iterations, eps, dim)
    SpectralNorm(name, power).replace(module, weight, *power.start(weight))
    setattr(module, name, weight.data)  # for initialisers that run before the first call
    return module


@covers("nn.utils.remove_spectral_norm")
def remove_spectral_norm(module: Module, name: str = "weight") -> Module:
    return SpectralNorm.remove(module, name)


def _rename_hook_keys(name: str, state_dict: dict[str, Tensor], prefix: str, *rest: Any) -> None:
    """Let the parametrization load what the hook saved."""
    old = [prefix + name + suffix for suffix in WeightNorm.suffixes]
    if all(key in state_dict for key in old):
        for index, key in enumerate(old):
            state_dict[f"{prefix}parametrizations.{name}.original{index}"] = state_dict.pop(key)


@covers("nn.utils.parametrizations.weight_norm")
def parametrized_weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module._register_load_state_dict_pre_hook(functools.partial(_rename_hook_keys, name))
    return module


@covers("nn.utils.parametrizations.spectral_norm")
def parametrized_spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Module:
    power = _PowerIteration(module, n_power_iterations, eps, dim)
    return register_parametrization(module, name, _SpectralNorm(getattr(module, name), power))


leave_out(
    "nn.utils.parametrizations.orthogonal",
    "write the map as a module, and pass it to parametrize.register_parametrization",
)
