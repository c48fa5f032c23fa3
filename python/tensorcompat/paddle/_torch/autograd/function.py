"""`autograd.Function`: operations with a backward pass of the user's own."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._kernels import saved
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import detach, grad_enabled, set_requires_grad, tracked
from tensorcompat.paddle._kernels.places import CPU
from tensorcompat.paddle._kernels.python_steps import attach
from tensorcompat.paddle._ops.rules.writing import write

from .grad_mode import no_grad


@covers("torch.autograd.graph.saved_tensors_hooks")
class saved_tensors_hooks:
    def __init__(self, pack_hook: Callable[..., Any], unpack_hook: Callable[..., Any]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook

    def __enter__(self) -> None:
        saved.push_hook(lambda tensor: functools.partial(self._unpack, self.pack_hook(tensor)))

    def __exit__(self, *error: object) -> None:
        saved.pop_hook()

    def _unpack(self, packed: Any) -> Tensor:
        tensor = self.unpack_hook(packed)
        if not isinstance(tensor, Tensor):
            raise TypeError(f"an unpack hook must return a tensor, not {type(tensor).__name__}")
        return tensor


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


class _Step:
    """One recorded call. It holds no output that has a history, which would be a cycle."""

    def __init__(self, function: Any, ctx: FunctionCtx, args: Any, results: Any) -> None:
        self.function, self.ctx, self.needs = function, ctx, ctx.needs_input_grad
        # An input that was changed in place will take this step as its history.
        self.inputs = [
            _C_ops.assign(arg) if _among(arg, ctx.dirty_tensors) else arg
            for arg, needed in zip(args, self.needs, strict=True)
            if needed
        ]
        self.is_tensor = [isinstance(arg, Tensor) for arg in args]
        self.forms = [(x.shape, x.dtype) if isinstance(x, Tensor) else None for x in results]
        self.places = [
            at
            for at, result in enumerate(results)
            if isinstance(result, Tensor)
            and kind(result) >= Kind.FLOAT
            and not _among(result, ctx.non_differentiable)
        ]
        self.outputs = [detach(results[at]) for at in self.places]
        self.kept: list[Any] = []

    def attached(self) -> tuple[Tensor, ...]:
        return attach(self.inputs, self.outputs, self.backward, self.function.__name__)

    def keep(self, args: Any, results: Any) -> None:
        for tensor in self.ctx.to_save:
            if tensor is None:
                self.kept.append(None)
                continue
            if not isinstance(tensor, Tensor):
                raise TypeError(f"save_for_backward takes tensors, not {type(tensor).__name__}")
            is_input = _among(tensor, args) and not _among(tensor, self.ctx.dirty_tensors)
            outputs = (n for n, at in enumerate(self.places) if results[at] is tensor)
            output = None if is_input else next(outputs, None)
            tensor = tensor if output is None else self.outputs[output]
            self.kept.append((saved.save([tensor]), output))

    def saved(self) -> tuple[Tensor | None, ...]:
        return tuple(kept and self._restored(*kept) for kept in self.kept)

    def _restored(self, restore: Any, output: int | None) -> Tensor:
        [tensor] = restore()
        # Higher derivatives flow through a saved output.
        return self.attached()[output] if output is not None and grad_enabled() else tensor

    def backward(self, *grads: Tensor | None) -> list[Tensor | None]:
        given = dict(zip(self.places, grads, strict=True))
        for at, form in enumerate(self.forms):
            if given.get(at) is None and form and self.ctx.materialize_grads:
                given[at] = _C_ops.full(form[0], 0, form[1], CPU)
        self.ctx._step = self
        try:
            found = self.function.backward(self.ctx, *map(given.get, range(len(self.forms))))
        finally:
            self.ctx._step = None
        found = found if isinstance(found, tuple) else (found,)
        name, count = f"{self.function.__name__}.backward", len(self.needs)
        if len(found) < count or any(grad is not None for grad in found[count:]):
            raise RuntimeError(f"{name} returned {len(found)} gradients for {count} inputs")
        for at, (grad, is_tensor) in enumerate(zip(found, self.is_tensor, strict=False)):
            if grad is not None and not is_tensor:
                raise RuntimeError(f"{name} returned a gradient for input {at}, not a tensor")
        wanted = [grad for grad, needed in zip(found, self.needs, strict=False) if needed]
        return [_fitted(name, *pair) for pair in zip(wanted, self.inputs, strict=True)]


def _fitted(name: str, grad: Any, input: Tensor) -> Tensor | None:
    """A gradient in the dtype of its input, and summed over dimensions that were broadcast."""
    if grad is None:
        return None
    if not isinstance(grad, Tensor):
        raise TypeError(f"{name} must return tensors or None, not {type(grad).__name__}")
    extra = len(grad.shape) - len(input.shape)
    sizes = list(zip([1] * extra + input.shape, grad.shape, strict=False))
    if extra < 0 or any(wanted not in (1, given) for wanted, given in sizes):
        raise RuntimeError(
            f"{name} returned a gradient of shape {list(grad.shape)} for an input of shape "
            f"{list(input.shape)}"
        )
    if grad.shape != input.shape:
        summed = [dim for dim, (wanted, _) in enumerate(sizes) if wanted == 1]
        grad = grad.sum(summed).reshape(input.shape)
    # Paddle adds into the gradients that it is given, and this one may be in use elsewhere.
    return _C_ops.assign(grad) if grad.dtype is input.dtype else cast(grad, input.dtype)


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
        ctx.needs_input_grad = tuple(isinstance(x, Tensor) and not x.stop_gradient for x in args)
        with no_grad():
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
        step = _Step(function, ctx, args, results)
        for at, output in zip(step.places, step.attached() if step.places else (), strict=True):
            dirty = _among(results[at], ctx.dirty_tensors)
            outputs[at] = write(results[at], output) if dirty else output
        step.keep(args, results)
    ctx.to_save = ctx.dirty_tensors = ctx.non_differentiable = ()
    return outputs


@covers("torch.autograd.function.once_differentiable")
def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    def refuse(*grads: Any) -> Any:
        raise RuntimeError("a function marked with once_differentiable was differentiated twice")

    @functools.wraps(fn)
    def backward(ctx: Any, *args: Any) -> Any:
        with no_grad():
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
    def __new__(
        cls, data: Any = None, requires_grad: bool = False, volatile: bool = False, name: Any = None
    ) -> Any:
        if data is not None and not isinstance(data, Tensor):
            raise TypeError(f"the data of a Variable must be a tensor, not {type(data).__name__}")
        if volatile and requires_grad:
            raise ValueError("a Variable cannot be volatile and require grad")
        tensor = _C_ops.empty([0], paddle.float32, CPU) if data is None else detach(data)
        set_requires_grad(tensor, bool(requires_grad))
        return tensor
