"""`autograd.Function`: operations with a backward pass of the user's own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.grads import detach, grad_enabled, grad_mode, tracked
from tensorcompat.paddle._kernels.passes import queue_callback
from tensorcompat.paddle._kernels.python_steps import attach
from tensorcompat.paddle._kernels.saved import History, save
from tensorcompat.paddle._kernels.views import clone
from tensorcompat.paddle._kernels.writing import write

__builtins__ = PORTED

Form = tuple[Any, Any, Any]  # the shape, dtype and device of a tensor


@covers("torch.autograd.function.FunctionCtx")
class FunctionCtx:
    """What `forward` leaves for `backward`."""

    needs_input_grad: tuple[bool, ...] = ()
    materialize_grads = True
    to_save: tuple[Tensor | None, ...] = ()
    dirty_tensors: tuple[Tensor, ...] = ()
    non_differentiable: tuple[Tensor, ...] = ()
    _step: "_Step | None" = None

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self.to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        self.saved_for_forward = tensors

    def mark_dirty(self, *args: Tensor) -> None:
        self.dirty_tensors = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        self.non_differentiable = args

    def set_materialize_grads(self, value: bool) -> None:
        self.materialize_grads = value

    @property
    def saved_tensors(self) -> tuple[Tensor | None, ...]:
        return self._step.saved() if self._step else ()

    saved_variables = saved_tensors


def _among(value: object, values: Any) -> bool:
    return any(value is other for other in values)


def _form(value: Any) -> Form | None:
    return (value.shape, value.dtype, value.device) if isinstance(value, Tensor) else None


class _Step:
    """One recorded call. It holds no output that has a history, which would be a cycle."""

    def __init__(self, function: Any, ctx: FunctionCtx, args: Any, results: Any) -> None:
        self.function, self.ctx, self.needs = function, ctx, ctx.needs_input_grad
        self.input_forms, self.output_forms = list(map(_form, args)), list(map(_form, results))
        # For each saved tensor that is an output, which one, and then where the inputs came from.
        self.saved_outputs: dict[int, int] = {}
        self.histories: list[History] = []

    def record(self, args: Any, results: Any) -> dict[int, Tensor]:
        """The outputs that have a gradient, with this step as their history, by position."""
        ctx = self.ctx
        # An input that was changed in place will take this step as its history.
        inputs = [
            arg.clone() if _among(arg, ctx.dirty_tensors) else arg
            for arg, needed in zip(args, self.needs, strict=True)
            if needed
        ]
        outputs = {
            at: x
            for at, x in enumerate(results)
            if isinstance(x, Tensor)
            and kind(x) >= Kind.FLOAT
            and not _among(x, ctx.non_differentiable)
        }
        for n, x in enumerate(ctx.to_save):
            if x is not None and not isinstance(x, Tensor):
                raise TypeError(f"save_for_backward takes tensors, not {type(x).__name__}")
            is_input = _among(x, args) and not _among(x, ctx.dirty_tensors)
            if not is_input and _among(x, outputs.values()):
                self.saved_outputs[n] = next(at for at, output in outputs.items() if output is x)
        self.histories = list(map(History, inputs)) if self.saved_outputs else []
        attached = self._attached(inputs, outputs) if outputs else {}
        for at, x in attached.items():
            attached[at] = write(results[at], x) if _among(results[at], ctx.dirty_tensors) else x
        kept = [detach(x) if n in self.saved_outputs else x for n, x in enumerate(ctx.to_save)]
        self.restore = save(kept)
        return attached

    def _attached(self, inputs: Sequence[Tensor], outputs: dict[int, Tensor]) -> dict[int, Tensor]:
        places = list(outputs)

        def backward(*grads: Tensor | None) -> list[Tensor | None]:
            return self.backward(dict(zip(places, grads, strict=True)))

        found = attach(inputs, list(outputs.values()), backward, self.function.__name__)
        return dict(zip(places, found, strict=True))

    def saved(self) -> tuple[Tensor | None, ...]:
        with grad_mode(True):  # a saved input has its history in any mode
            tensors = list(self.restore())
        if self.saved_outputs and grad_enabled():  # higher derivatives flow through these
            outputs = {at: tensors[n] for n, at in self.saved_outputs.items()}
            again = self._attached([history.on() for history in self.histories], outputs)
            for n, at in self.saved_outputs.items():
                tensors[n] = again[at]
        return tuple(tensors)

    def backward(self, given: dict[int, Tensor | None]) -> list[Tensor | None]:
        for at, form in enumerate(self.output_forms):
            if given.get(at) is None and form and self.ctx.materialize_grads:
                given[at] = torch.zeros(form[0], dtype=form[1], device=form[2])
        self.ctx._step = self
        try:
            found = self.function.backward(self.ctx, *map(given.get, range(len(self.output_forms))))
        finally:
            self.ctx._step = None
        found = found if isinstance(found, tuple) else (found,)
        name, count = f"{self.function.__name__}.backward", len(self.needs)
        if len(found) < count or any(grad is not None for grad in found[count:]):
            raise RuntimeError(f"{name} returned {len(found)} gradients for {count} inputs")
        fitted = []
        for at, (grad, form) in enumerate(zip(found, self.input_forms, strict=False)):
            if grad is not None and form is None:
                raise RuntimeError(f"{name} returned a gradient for input {at}, not a tensor")
            if form and self.needs[at]:
                fitted.append(grad if grad is None else _fitted(name, grad, *form[:2]))
        return fitted


def _fitted(name: str, grad: Any, shape: Any, dtype: Any) -> Tensor:
    """A gradient in the dtype of its input, and summed over dimensions that were broadcast."""
    if not isinstance(grad, Tensor):
        raise TypeError(f"{name} must return tensors or None, not {type(grad).__name__}")
    if grad.shape != shape:
        sizes = zip(reversed(shape), reversed(grad.shape), strict=False)
        if grad.ndim < len(shape) or any(wanted not in (1, given) for wanted, given in sizes):
            raise RuntimeError(
                f"{name} returned a gradient of shape {list(grad.shape)} for an input of shape "
                f"{list(shape)}"
            )
        grad = grad.sum_to_size(shape)
    # Paddle adds into the gradients that it is given, and this one may be in use elsewhere.
    return clone(grad) if grad.dtype is dtype else grad.to(dtype)


@covers("torch.autograd.Function")
class Function(FunctionCtx):
    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a subclass of autograd.Function must define forward")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        raise NotImplementedError("setup_context is not defined")

    @classmethod
    def backward(cls, ctx: Any, *grad_outputs: Any) -> Any:
        return cls.vjp(ctx, *grad_outputs)

    @staticmethod
    def vjp(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError("a subclass of autograd.Function must define backward")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(f"call {type(self).__name__}.apply(...), not an instance of the class")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        separate = cls.setup_context is not Function.setup_context
        ctx = FunctionCtx()
        if separate or kwargs:
            bound = inspect.signature(cls.forward).bind(*[ctx][separate:], *args, **kwargs)
            if separate:
                bound.apply_defaults()
            args, kwargs = bound.args[not separate :], bound.kwargs
        ctx.needs_input_grad = tuple(isinstance(x, Tensor) and x.requires_grad for x in args)
        with grad_mode(False):
            if separate:
                returned = cls.forward(*args, **kwargs)
                cls.setup_context(ctx, args, returned)
            else:
                returned = cls.forward(ctx, *args, **kwargs)
        results = _recorded(
            cls, ctx, args, returned if isinstance(returned, tuple) else (returned,)
        )
        if not isinstance(returned, tuple):
            return results[0]
        return getattr(type(returned), "_make", tuple)(results)


def _recorded(function: Any, ctx: FunctionCtx, args: Any, results: Any) -> list[Any]:
    outputs = [
        detach(x) if isinstance(x, Tensor) and not _among(x, ctx.dirty_tensors) else x
        for x in results
    ]
    if grad_enabled() and any(ctx.needs_input_grad):
        for at, output in _Step(function, ctx, args, results).record(args, results).items():
            outputs[at] = output
    ctx.to_save = ctx.dirty_tensors = ctx.non_differentiable = ()
    return outputs


@covers("torch.autograd.function.once_differentiable")
def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    def refuse(*grads: Any) -> Any:
        raise RuntimeError("a function marked with once_differentiable was differentiated twice")

    @functools.wraps(fn)
    def backward(ctx: Any, *args: Any) -> Any:
        with grad_mode(False):
            returned = fn(ctx, *args)
        sources = [arg for arg in args if isinstance(arg, Tensor) and tracked(arg)]
        if not sources:
            return returned
        grads = returned if isinstance(returned, tuple) else (returned,)
        return tuple(None if x is None else attach(sources, [x], refuse, "Error")[0] for x in grads)

    return backward


class _VariableClass(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


@covers("torch.autograd.Variable")
class Variable(metaclass=_VariableClass):
    _execution_engine = SimpleNamespace(queue_callback=queue_callback)

    def __new__(
        cls, data: Any = None, requires_grad: bool = False, volatile: bool = False, name: Any = None
    ) -> Any:
        if data is not None and not isinstance(data, Tensor):
            raise TypeError(f"the data of a Variable must be a tensor, not {type(data).__name__}")
        if volatile and requires_grad:
            raise ValueError("a Variable cannot be volatile and require grad")
        return (torch.empty(0) if data is None else detach(data)).requires_grad_(
            bool(requires_grad)
        )
