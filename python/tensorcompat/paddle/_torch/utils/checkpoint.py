"""Activation checkpointing: memory is saved by computing a part of the model twice."""

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import saved
from tensorcompat.paddle._kernels.passes import RUNNING, SECOND_PASS

from ..autograd.backward import backward
from ..autograd.function import Function
from ..autograd.graph import saved_tensors_hooks

__builtins__ = PORTED


@covers("torch.utils.checkpoint.CheckpointError")
class CheckpointError(RuntimeError):
    pass


class _Conditions:
    """The random state and the autocast settings of a first run, for the second."""

    def __init__(self, same_draws: bool) -> None:
        generators = (torch.default_generator, *torch.cuda.default_generators) if same_draws else ()
        self.random_states = [(generator, generator.get_state()) for generator in generators]
        self.autocasts = {
            kind: torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else None
            for kind in ("cpu", "cuda")
        }

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack, torch.enable_grad():
            for generator, state in self.random_states:
                stack.callback(generator.set_state, generator.get_state())
                generator.set_state(state)
            for kind, dtype in self.autocasts.items():
                stack.enter_context(torch.autocast(kind, dtype, enabled=dtype is not None))
            yield


@covers("torch.utils.checkpoint.get_device_states")
def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """The accelerators that these tensors are on, and the states of their generators."""
    leaves = torch.utils._pytree.tree_leaves(args)
    devices = [x.device.index for x in leaves if isinstance(x, Tensor) and x.is_cuda]
    return devices, list(map(torch.cuda.get_rng_state, devices))


@covers("torch.utils.checkpoint.set_device_states")
def set_device_states(devices: Any, states: Any, *, device_type: str | None = None) -> None:
    """There is one kind of accelerator, whatever `device_type` calls it."""
    for device, state in zip(devices, states, strict=True):
        torch.cuda.set_rng_state(state, device)


@covers("torch.utils.checkpoint.detach_variable")
def detach_variable(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    if not isinstance(inputs, tuple):
        raise RuntimeError(f"detach_variable takes a tuple, not {type(inputs).__name__}")
    return tuple(
        x.detach().requires_grad_(x.requires_grad) if isinstance(x, Tensor) else x for x in inputs
    )


@covers("torch.utils.checkpoint.CheckpointFunction")
class CheckpointFunction(Function):
    """The reentrant way: a first run that records nothing, and a backward pass for the second."""

    @staticmethod
    def forward(ctx: Any, run_function: Any, preserve_rng_state: bool, *args: Any) -> Any:
        ctx.function, ctx.conditions = run_function, _Conditions(preserve_rng_state)
        ctx.others = [None if isinstance(arg, Tensor) else arg for arg in args]
        ctx.save_for_backward(*[arg if isinstance(arg, Tensor) else None for arg in args])
        return run_function(*args)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        if RUNNING.current and RUNNING.current.has_inputs:
            raise RuntimeError(
                "use_reentrant=True works only in a backward() without inputs, and not with "
                "autograd.grad: give use_reentrant=False"
            )
        pairs = zip(ctx.saved_tensors, ctx.others, strict=True)
        args = detach_variable(tuple(other if x is None else x for x, other in pairs))
        with ctx.conditions.restored():
            returned = ctx.function(*args)
        outputs = returned if isinstance(returned, tuple) else (returned,)
        live = [at for at, x in enumerate(outputs) if isinstance(x, Tensor) and x.requires_grad]
        if not live:
            raise RuntimeError("no output of the checkpointed function requires grad")
        backward([outputs[at] for at in live], [grads[at] for at in live])
        return None, None, *[arg.grad if isinstance(arg, Tensor) else None for arg in args]


class _Slot:
    """What is saved in the place of a tensor. A second run fills it, and unpacking empties it."""

    def __init__(self, tensor: Tensor) -> None:
        self.form = tensor.shape, tensor.dtype
        self.restore: Callable[[], Any] | None = None


class _Region:
    """The other way: the graph of the first run, with the tensors of the second."""

    def __init__(self, run_again: Callable[[], object]) -> None:
        self.run_again: Callable[[], object] | None = run_again
        self.slots: list[weakref.ref[_Slot]] = []

    def pack(self, tensor: Tensor) -> _Slot:
        self.slots.append(weakref.ref(slot := _Slot(tensor)))
        return slot

    def unpack(self, slot: _Slot) -> Tensor:
        if slot.restore is None:
            self._fill()
        restore, slot.restore = slot.restore, None
        assert restore is not None
        return restore()[0]

    def _fill(self) -> None:
        found: list[tuple[Any, Callable[[], Any]]] = []

        def keep(tensor: Tensor) -> Callable[[], Any]:
            found.append(((tensor.shape, tensor.dtype), restore := saved.watch([tensor.detach()])))
            return restore

        if self.run_again is None:
            raise RuntimeError(SECOND_PASS)
        with saved_tensors_hooks(keep, lambda restore: restore()[0]):
            self.run_again()
        if RUNNING.current and not RUNNING.current.retains:
            self.run_again = None  # frees the arguments, which Paddle would hold with the graph
        pairs = [
            (slot, *new) for ref, new in zip(self.slots, found, strict=False) if (slot := ref())
        ]
        if len(found) < len(self.slots) or any(slot.form != form for slot, form, _ in pairs):
            raise CheckpointError(
                "the checkpointed function saved other tensors when it ran again: it must do the "
                "same on the same arguments"
            )
        for slot, _, restore in pairs:
            slot.restore = restore


@covers("torch.utils.checkpoint.noop_context_fn")
def noop_context_fn() -> tuple[Any, Any]:
    return contextlib.nullcontext(), contextlib.nullcontext()


@covers("torch.utils.checkpoint.checkpoint")
def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Any = noop_context_fn,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """The second run is always whole, and always checked against the first."""
    if use_reentrant is None or use_reentrant:
        if kwargs or context_fn is not noop_context_fn or debug:
            raise ValueError("keywords, context_fn and debug need use_reentrant=False")
        return CheckpointFunction.apply(function, preserve_rng_state, *args)
    if determinism_check not in ("default", "none"):
        raise ValueError(f"determinism_check is 'default' or 'none', not {determinism_check!r}")
    first, second = context_fn()
    if not torch.is_grad_enabled():
        with first:
            return function(*args, **kwargs)
    conditions, restore_args = _Conditions(preserve_rng_state), saved.save(args)

    def run_again() -> None:
        with conditions.restored(), second:
            function(*restore_args(), **kwargs)

    region = _Region(run_again)
    with saved_tensors_hooks(region.pack, region.unpack), first:
        return function(*args, **kwargs)


@covers("torch.utils.checkpoint.checkpoint_sequential")
def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    def run(part: list[Any], value: Any) -> Any:
        for function in part:
            value = function(value)
        return value

    functions = list(functions)
    if unknown := kwargs.keys() - {"preserve_rng_state"}:
        raise ValueError(f"checkpoint_sequential does not take {sorted(unknown)}")
    if not 0 < segments <= len(functions):
        raise ValueError(f"{len(functions)} functions cannot be cut into {segments} segments")
    size = len(functions) // segments
    last = size * (segments - 1)  # its values are needed at once, so it is not computed twice
    for start in range(0, last, size):
        part = functools.partial(run, functions[start : start + size])
        input = checkpoint(part, input, use_reentrant=use_reentrant, **kwargs)
    return run(functions[last:], input)
