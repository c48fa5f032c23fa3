"""Products with a Jacobian, on which `autograd.functional` and `torch.func` are both built."""

from collections.abc import Sequence

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .backward import grad
from .grad_mode import enable_grad

__builtins__ = PORTED

Tensors = Sequence[Tensor]


def variable(tensor: Tensor, keeps_history: bool = False) -> Tensor:
    """A tensor of its own to differentiate by, even if one input is given twice."""
    if keeps_history and tensor.requires_grad:
        return tensor.clone()
    return tensor.detach().requires_grad_()


def pull(
    outputs: Tensors,
    inputs: Tensors,
    seeds: Sequence[Tensor | None],
    creates: bool,
    strict: bool = False,
    retains: bool = True,
) -> list[Tensor]:
    """The gradients of `inputs`, with zeros for those that the outputs do not depend on."""
    pairs = [pair for pair in zip(outputs, seeds, strict=True) if pair[0].requires_grad]
    found = [None] * len(inputs)
    if pairs and inputs:
        live, weights = zip(*pairs, strict=True)
        found = grad(live, inputs, weights, retains, creates, allow_unused=True)
    if strict and (len(pairs) < len(outputs) or any(x is None for x in found)):
        raise RuntimeError("an output is independent of an input, which strict=True forbids")
    return [torch.zeros_like(x) if g is None else g for x, g in zip(inputs, found, strict=True)]


@enable_grad()
def push(
    outputs: Tensors, inputs: Tensors, vector: Tensors, creates: bool, strict: bool = False
) -> list[Tensor]:
    """The Jacobian times a vector, as the gradient of `pull`, which is linear in its seeds."""
    seeds = [torch.zeros_like(output, requires_grad=output.requires_grad) for output in outputs]
    live = [seed for seed in seeds if seed.requires_grad]
    found = iter(pull(pull(outputs, inputs, seeds, True, strict), live, vector, creates, strict))
    return [next(found) if seed.requires_grad else seed for seed in seeds]


def jacobians(output: Tensor, inputs: Tensors, creates: bool, strict: bool = False) -> list[Tensor]:
    """For each input, the derivative of every element of `output` by every one of its own."""
    places = torch.arange(output.numel(), device=output.device).reshape(output.shape)
    seeds = ((places == at).to(output.dtype) for at in range(output.numel()))
    rows = [pull([output], inputs, [seed], creates, strict) for seed in seeds]
    return [
        torch.stack([row[at] for row in rows]).reshape(output.shape + x.shape)
        if rows
        else x.new_zeros(output.shape + x.shape)
        for at, x in enumerate(inputs)
    ]
