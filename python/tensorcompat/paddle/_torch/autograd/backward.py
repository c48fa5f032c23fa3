"""The backward pass: `backward` and `grad`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import engine
from tensorcompat.paddle._kernels.placement import beside

__builtins__ = PORTED


def _listed(tensors: Any) -> list[Any]:
    if tensors is None or isinstance(tensors, Tensor):
        return [tensors]
    return list(tensors.values() if isinstance(tensors, Mapping) else tensors)


def _checked(tensors: Any, role: str) -> list[Tensor]:
    listed = _listed(tensors)
    if not listed and role == "input":
        raise RuntimeError("there is no input to differentiate by: give at least one")
    for index, tensor in enumerate(listed):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{role} {index} must be a tensor, not {type(tensor).__name__}")
        if not tensor.requires_grad:
            raise RuntimeError(
                f"{role} {index} does not require grad, so no gradient can flow through it: look "
                "for a detach(), a no_grad() or a missing requires_grad_() on the way to it"
            )
    return listed


def _seeds(outputs: list[Tensor], given: Any) -> list[Tensor]:
    """The gradient with which each output starts."""
    seeds = [None] * len(outputs) if given is None else _listed(given)
    if len(seeds) != len(outputs):
        raise RuntimeError(f"got {len(seeds)} gradients for {len(outputs)} tensors")
    return [_seed(output, seed) for output, seed in zip(outputs, seeds, strict=True)]


def _seed(output: Tensor, seed: Tensor | None) -> Tensor:
    if seed is None:
        if output.numel() != 1 or output.is_complex():
            raise RuntimeError(
                f"a {output.dtype} output of shape {list(output.shape)} needs a gradient to start "
                "from, which may be left out only for scalar outputs that are real"
            )
        return torch.ones(output.shape, dtype=output.dtype, device=output.device)
    if not isinstance(seed, Tensor):
        raise TypeError(f"a gradient must be a tensor or None, not {type(seed).__name__}")
    if seed.shape != output.shape or seed.is_complex() != output.is_complex():
        raise RuntimeError(
            f"a gradient must have the shape of its output, {list(output.shape)}, and be complex "
            f"if that is: got one of shape {list(seed.shape)}"
        )
    if seed.device is not output.device:
        seed = beside(seed, output.device)
    return seed if seed.dtype is output.dtype else seed.to(output.dtype)


def _modes(retain_graph: bool | None, create_graph: bool) -> tuple[bool, bool]:
    return bool(create_graph if retain_graph is None else retain_graph), bool(create_graph)


@covers("torch.autograd.backward")
def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Any = None,
    inputs: Any = None,
) -> None:
    if grad_variables is not None and grad_tensors is not None:
        raise RuntimeError("give grad_tensors or grad_variables, its old name, but not both")
    outputs = _checked(tensors, "output")
    seeds = _seeds(outputs, grad_variables if grad_tensors is None else grad_tensors)
    if inputs is None and not create_graph:
        engine.backward(outputs, seeds, bool(retain_graph))
    else:
        inputs = None if inputs is None else _checked(inputs, "input")
        engine.accumulate(outputs, inputs, seeds, *_modes(retain_graph, create_graph))


@covers("Tensor.backward")
def _backward(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    is_plain = gradient is None and inputs is None and not (retain_graph or create_graph)
    if is_plain and self.requires_grad and not self.ndim and not self.is_complex():
        engine.backward([self], [], False)  # a loss, which is spared the making of its seed
    else:
        backward(self, gradient, retain_graph, create_graph, inputs=inputs)


@covers("torch.autograd.grad")
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,  # PyTorch ignores it too
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    if materialize_grads and allow_unused is False:
        raise ValueError("materialize_grads=True needs allow_unused to be True or left out")
    names = list(inputs) if isinstance(inputs, Mapping) else None
    outputs, inputs = _checked(outputs, "output"), _checked(inputs, "input")
    if is_grads_batched:
        found = _batched(outputs, inputs, _listed(grad_outputs), bool(create_graph))
    else:
        seeds = _seeds(outputs, grad_outputs)
        found = engine.gradients(outputs, inputs, seeds, *_modes(retain_graph, create_graph))
    for index, tensor in enumerate(inputs):
        if found[index] is None and materialize_grads:
            found[index] = torch.zeros_like(tensor, requires_grad=bool(create_graph))
        elif found[index] is None and not allow_unused:
            raise RuntimeError(
                f"the outputs do not depend on input {index}, which seems to not have been used "
                "in the graph: give allow_unused=True to get None for it"
            )
    return tuple(found) if names is None else dict(zip(names, found, strict=True))


def _batched(
    outputs: list[Tensor], inputs: list[Tensor], batches: Sequence[Tensor], creates: bool
) -> list[Tensor | None]:
    rows = [
        engine.gradients(outputs, inputs, _seeds(outputs, seeds), True, creates)
        for seeds in zip(*[batch.unbind(0) for batch in batches], strict=True)
    ]
    return [None if row[0] is None else torch.stack(row) for row in zip(*rows, strict=True)]
