"""`torch.nn.utils`: clipping gradients, and reworking the parameters of a model."""

import functools
import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

Tensors: TypeAlias = Tensor | Iterable[Tensor]


def _listed(tensors: Tensors) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _gradients(parameters: Tensors) -> list[Tensor]:
    return [grad for parameter in _listed(parameters) if (grad := parameter.grad) is not None]


# `foreach` picks between two implementations of the same arithmetic.
@covers("nn.utils.get_total_norm")
def get_total_norm(
    tensors: Tensors,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    norm, order = torch.linalg.vector_norm, float(norm_type)
    with torch.no_grad():
        norms = [norm(tensor, order) for tensor in _listed(tensors)]
        total = norm(torch.stack(norms), order) if norms else torch.tensor(0.0)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(f"the total norm of order {order} is non-finite: {total.item()}")
    return total


def _scale_down(gradients: list[Tensor], max_norm: float, total_norm: Tensor) -> None:
    with torch.no_grad():
        factor = float(max_norm) / (total_norm + 1e-6)
        if factor.is_cpu and factor >= 1:  # Elsewhere, to ask would make the host wait.
            return
        factor = factor.clamp(max=1.0)  # NaN spreads, as it does in PyTorch
        for gradient in gradients:
            gradient.mul_(factor.to(gradient.device))


@covers("nn.utils.clip_grads_with_norm_")
def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    _scale_down(_gradients(parameters), max_norm, total_norm)


@covers("nn.utils.clip_grad_norm_")
def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    gradients = _gradients(parameters)
    total = get_total_norm(gradients, norm_type, error_if_nonfinite)
    _scale_down(gradients, max_norm, total)
    return total


@covers("nn.utils.clip_grad_norm")
@functools.wraps(clip_grad_norm_, assigned=())
def clip_grad_norm(*args: Any, **kwargs: Any) -> Tensor:
    warnings.warn("clip_grad_norm is deprecated: use clip_grad_norm_", FutureWarning, stacklevel=2)
    return clip_grad_norm_(*args, **kwargs)


@covers("nn.utils.clip_grad_value_")
def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    with torch.no_grad():
        for gradient in _gradients(parameters):
            gradient.clamp_(-float(clip_value), float(clip_value))


@covers("nn.utils.parameters_to_vector")
def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    return torch.cat([parameter.reshape(-1) for parameter in parameters])


@covers("nn.utils.vector_to_parameters")
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    if not isinstance(vec, Tensor):
        raise TypeError(f"vec must be a tensor, not {type(vec).__name__}")
    parameters = list(parameters)
    sizes = [parameter.numel() for parameter in parameters]
    for parameter, piece in zip(parameters, vec.data[: sum(sizes)].split(sizes), strict=True):
        parameter.data = piece.view_as(parameter)


@covers("nn.utils.skip_init")
def skip_init(module_cls: type, *args: Any, **kwargs: Any) -> Any:
    """PyTorch leaves the values unspecified; like it, this uses up no random numbers."""
    with torch.random.fork_rng():
        return module_cls(*args, **kwargs)
