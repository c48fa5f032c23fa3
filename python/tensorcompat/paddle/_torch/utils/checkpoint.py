"""Activation checkpointing: memory is saved by computing a part of the model twice."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._kernels.generators import DEFAULT, drawing_from
from tensorcompat.paddle._kernels.grads import detach
from tensorcompat.paddle._kernels.passes import callback

from ..autograd.backward import backward
from ..autograd.function import Function
from ..autograd.grad_mode import enable_grad, no_grad


class CheckpointFunction(Function):
    @staticmethod
    def forward(ctx: Any, function: Callable[..., Any], same_draws: bool, *args: Any) -> Any:
        ctx.function = function
        ctx.generator = DEFAULT.clone_state() if same_draws else None
        ctx.others = [None if isinstance(arg, Tensor) else arg for arg in args]
        ctx.save_for_backward(*[arg if isinstance(arg, Tensor) else None for arg in args])
        return function(*args)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        args = [
            other if tensor is None else _as_leaf(tensor)
            for tensor, other in zip(ctx.saved_tensors, ctx.others, strict=True)
        ]
        with enable_grad(), drawing_from(ctx.generator and ctx.generator.clone_state()):
            returned = ctx.function(*args)
        outputs = returned if isinstance(returned, tuple) else (returned,)
        live = [at for at, x in enumerate(outputs) if isinstance(x, Tensor) and not x.stop_gradient]
        if not live:
            raise RuntimeError("no output of the checkpointed function requires grad")
        backward([outputs[at] for at in live], [grads[at] for at in live])
        return None, None, *[arg.grad if isinstance(arg, Tensor) else None for arg in args]


def _as_leaf(tensor: Tensor) -> Tensor:
    leaf = detach(tensor)
    leaf.stop_gradient = tensor.stop_gradient
    return leaf


@covers("torch.utils.checkpoint.checkpoint")
def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Any = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """With `use_reentrant=False` no memory is saved, since gradients come from the first run."""
    if use_reentrant is None or use_reentrant:
        if kwargs or context_fn is not None or debug:
            raise ValueError("keywords, context_fn and debug need use_reentrant=False")
        return CheckpointFunction.apply(function, preserve_rng_state, *args)
    first, second = context_fn() if context_fn else [contextlib.nullcontext()] * 2
    generators = [DEFAULT.clone_state() if preserve_rng_state else None]

    @callback
    def repeat(grad: Tensor) -> None:
        """The second run, for its effects: running statistics are updated twice in PyTorch."""
        if generators:
            with no_grad(), drawing_from(generators.pop()), second:
                function(*args, **kwargs)

    with first:
        returned = function(*args, **kwargs)
    for output in _tensors_in(returned):
        if not output.stop_gradient and not output.is_leaf and all(output is not x for x in args):
            output._register_grad_hook(repeat)
    return returned


def _tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return [tensor for item in value for tensor in _tensors_in(item)]
    return [value] if isinstance(value, Tensor) else []


@covers("torch.utils.checkpoint.checkpoint_sequential")
def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    def run(part: list[Any], value: Any) -> Any:
        for function in part:
            value = function(value)
        return value

    functions = list(functions)
    size = len(functions) // segments
    last = size * (segments - 1)  # its values are needed at once, so it is not computed twice
    for start in range(0, last, size):
        part = functools.partial(run, functions[start : start + size])
        input = checkpoint(part, input, use_reentrant=use_reentrant, **kwargs)
    return run(functions[last:], input)
