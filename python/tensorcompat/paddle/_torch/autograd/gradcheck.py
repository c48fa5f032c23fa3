"""Comparing gradients with central differences."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .derivatives import jacobians
from .grad_mode import enable_grad

__builtins__ = PORTED


class GradcheckError(RuntimeError):
    pass


@covers("torch.autograd.gradcheck")
def gradcheck(
    func: Any,
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """Compare the Jacobian with central differences. Inputs are changed in place, and put back.

    The whole dense Jacobian is taken once, so the options that relax that have nothing to relax.
    """
    further = check_grad_dtypes or check_batched_grad or check_batched_forward_grad
    if further or check_forward_ad or not check_backward_ad:
        raise unsupported("gradcheck", "its further checks", "only the backward pass is compared")
    inputs = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    varied = [x for x in inputs if isinstance(x, Tensor) and x.requires_grad]
    if not varied:
        raise ValueError("gradcheck needs at least one input that requires grad")

    @enable_grad()
    def outputs() -> Tensor:
        returned = func(*inputs)
        found = returned if isinstance(returned, tuple | list) else (returned,)
        if any(x.is_complex() for x in (*found, *varied)):
            raise unsupported("gradcheck", "complex tensors", "only real differences are taken")
        return torch.cat([x.double().flatten() for x in found])

    def moved(input: Tensor, step: Tensor) -> Tensor:
        kept = input.detach().clone()
        input.data.add_(step.reshape(input.shape))
        try:
            return outputs().detach()
        finally:
            input.data.copy_(kept)

    for index, input in enumerate(varied):
        steps = torch.eye(input.numel(), dtype=input.dtype, device=input.device) * eps
        numerical = torch.stack([moved(input, s) - moved(input, -s) for s in steps], 1) / (2 * eps)
        analytical = jacobians(outputs(), [input], False)[0].reshape(numerical.shape)
        if not torch.allclose(analytical.double(), numerical, rtol, atol):
            if raise_exception:
                raise GradcheckError(f"Jacobian mismatch with respect to input {index}")
            return False
    return True
