"""Comparing the kernels of an accelerator with the CPU's."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._probes import DRAWS, INPUTS, PROBES, Probe

__builtins__ = PORTED

Results = dict[str, Tensor]
Run = Callable[[Any], Results]  # of a device
Check = Callable[[Any], str | None]

COPIES = "copies"  # the first check, on which all others rest
_TOLERANCE = 2e-3  # of the largest element. A GPU may multiply in TensorFloat-32.
_DRAWS, _DRAW_TOLERANCE = 40_000, 0.05


def checks() -> dict[str, Check]:
    """By name. Each takes a device, and says what is wrong there, if anything is."""
    found: dict[str, Check] = {COPIES: partial(_problem, _copies, 0.0)}
    for name, probe in PROBES.items():
        found[name] = partial(_problem, partial(_with_gradients, probe), _TOLERANCE)
    for name, draw in DRAWS.items():
        found[name] = partial(_problem, partial(_moments, draw), _DRAW_TOLERANCE)
    return found


def _copies(device: Any) -> Results:
    numbers = torch.arange(1, 61).view(6, 10)
    dtypes = torch.uint8, torch.int64, torch.float16, torch.float32, torch.float64
    return {f"a copy of {dtype}": numbers.to(dtype).to(device) for dtype in dtypes}


def _with_gradients(probe: Probe, device: Any) -> Results:
    inputs = {name: INPUTS[name]().to(device) for name in inspect.signature(probe).parameters}
    leaves = {name: x.requires_grad_() for name, x in inputs.items() if x.is_floating_point()}
    outputs = torch.utils._pytree.tree_leaves(probe(**inputs))
    results = {f"result {at}": x for at, x in enumerate(outputs, 1)}
    if tracked := [x for x in outputs if x.requires_grad]:
        torch.autograd.backward(tracked, [torch.randn(x.shape).to(x) for x in tracked])
    grads = {f"the gradient of {name}": x.grad for name, x in leaves.items() if x.grad is not None}
    return results | grads


def _moments(draw: Probe, device: Any) -> Results:
    drawn = draw(torch.full((_DRAWS,), 0.5, device=device)).float()
    return {"the mean and deviation": torch.stack([drawn.mean(), drawn.std()])}


def _problem(run: Run, tolerance: float, device: Any) -> str | None:
    torch.manual_seed(0)
    wanted = run("cpu")
    torch.manual_seed(0)
    try:
        found = run(device)
        problems = (_difference(x, found.get(at), tolerance, at) for at, x in wanted.items())
        return next(filter(None, problems), None)
    except Exception as error:
        cause = " ".join(str(error).split())
        return f"{'is missing' if 'not registered' in cause else 'fails'}: {cause[:300]}"


def _difference(want: Tensor, got: Tensor | None, tolerance: float, what: str) -> str | None:
    if got is None or not got.is_cuda or (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"differs: {what} is absent, or has another shape, dtype or device"
    got, want = got.detach().cpu(), want.detach()
    if want.is_floating_point() or want.is_complex():
        slack = tolerance * want.abs().nan_to_num(0, 0, 0).max().item()
        wrong = ~torch.isclose(got, want, 0, slack, equal_nan=True)
    else:
        wrong = got != want
    if not wrong.any():
        return None
    return f"differs: {what} has {got[wrong][0].item()} for {want[wrong][0].item()}"
