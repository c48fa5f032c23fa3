"""Turning the recording of gradients on and off. Each thread has its own mode."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.grads import Inference, grad_enabled
from tensorcompat.paddle._kernels.grads import set_grad_enabled as _set_grad_enabled
from tensorcompat.paddle._ops.rules.operation import operation

__builtins__ = PORTED


class _Mode:
    """A context manager that is also a decorator, with or without parentheses."""

    grad: bool

    def __new__(cls, orig_func: Any = None, *args: Any, **kwargs: Any) -> Any:
        return cls()(orig_func) if callable(orig_func) else super().__new__(cls)

    def __enter__(self) -> None:
        self._before = grad_enabled()
        _set_grad_enabled(self.grad)

    def __exit__(self, *error: object) -> None:
        _set_grad_enabled(self._before)

    def clone(self) -> Any:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self.clone():
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            """The mode holds while the generator runs, and not between its values."""
            steps = function(*args, **kwargs)
            resume, sent = steps.send, None
            while True:
                try:
                    with self.clone():
                        value = resume(sent)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, sent = steps.send, (yield value)
                except BaseException as error:
                    resume, sent = steps.throw, error

        return functools.wraps(function)(
            generate if inspect.isgeneratorfunction(function) else call
        )


@covers("torch.no_grad torch.autograd.no_grad")
class no_grad(_Mode):
    grad = False


@covers("torch.enable_grad torch.autograd.enable_grad")
class enable_grad(_Mode):
    grad = True


@covers("torch.set_grad_enabled torch.autograd.set_grad_enabled")
class set_grad_enabled(_Mode):
    """Takes effect as soon as it is called."""

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise TypeError(f"set_grad_enabled takes a bool, not {type(mode).__name__}")
        self.grad = mode
        self._first: bool | None = grad_enabled()
        _set_grad_enabled(mode)

    def _take_back(self) -> None:
        if self._first is not None:
            _set_grad_enabled(self._first)
            self._first = None

    def __enter__(self) -> None:
        self._take_back()
        super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self._take_back()
        return super().__call__(function)


@covers("torch.inference_mode torch.autograd.inference_mode")
class inference_mode(_Mode):
    """As `no_grad`. What PyTorch forbids to do with the results is not checked."""

    def __init__(self, mode: bool = True) -> None:
        self.grad = not mode

    def __enter__(self) -> None:
        super().__enter__()
        type(Inference).used = True
        self._inferring, Inference.on = Inference.on, not self.grad

    def __exit__(self, *error: object) -> None:
        Inference.on = self._inferring
        super().__exit__()


define("torch.is_grad_enabled", lambda: grad_enabled())
define("torch.is_inference_mode_enabled", lambda: Inference.on)


@operation("torch.is_inference Tensor.is_inference")
def is_inference(input: Tensor) -> bool:
    if "_is_inference" in vars(input):
        return bool(vars(input)["_is_inference"])
    if Inference.used and not input.requires_grad:
        raise unsupported(
            "is_inference",
            "a computed tensor, once inference_mode has been used",
            "Paddle does not record the mode in which a tensor was made",
        )
    return False
