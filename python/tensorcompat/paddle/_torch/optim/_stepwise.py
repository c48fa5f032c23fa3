"""What the built-in optimizers share: checked settings, and a step that visits each parameter."""

from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, float32, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, host, optimizers, views
from tensorcompat.paddle._kernels.casts import widen

from .optimizer import Group, Optimizer

__builtins__ = PORTED

State = dict[str, Any]

_NOT_NEGATIVE = """lr eps weight_decay momentum alpha rho lr_decay momentum_decay
    initial_accumulator_value"""


class Stepwise(Optimizer):
    """`foreach` and `fused` only choose among PyTorch's kernels, so they change nothing here."""

    # The state that starts as zeros of the parameter's shape.
    buffers: tuple[str, ...] = ()
    # The state that is one number, whatever the parameter.
    scalars: tuple[str, ...] = ("step",)
    counts_steps = True
    takes_complex = True

    def __init__(self, params: Iterable[Any], **settings: Any) -> None:
        check_settings(settings)
        if settings.get("differentiable") or settings.get("capturable"):
            raise unsupported(
                f"torch.optim.{type(self).__name__}",
                "differentiable=True or capturable=True",
                "a step is recorded neither for autograd nor in a CUDA graph",
            )
        super().__init__(params, settings)

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        """Change one real, wide parameter and its state in place. `group` holds plain numbers."""
        raise NotImplementedError

    def start(self, group: Group) -> dict[str, float]:
        """The first value of each buffer."""
        return dict.fromkeys(self.buffers, 0.0)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                settings = {key: _plain(value) for key, value in group.items() if key != "params"}
                start = self.start(settings)
                for param in group["params"]:
                    if (grad := param.grad) is not None:
                        self._step_one(param, grad, settings, start)
        return loss

    def _step_one(self, param: Tensor, grad: Tensor, group: Group, start: dict[str, float]) -> None:
        if not self.takes_complex and param.is_complex():
            raise RuntimeError(f"{type(self).__name__} cannot optimize complex parameters")
        stateful = self.counts_steps or group["momentum"]
        state = self.state[param] if stateful else {}
        step = _count(state) if self.counts_steps else 0.0
        fill_in(state, param, start)
        if group.get("maximize"):
            grad = -grad
        if param.dtype is float32 and param.is_contiguous():
            self.update(param, grad, state, step, group)
            return
        # Complex numbers are optimized as pairs of reals, and narrow floats in float32.
        buffers = {name: _real_copy(value) for name, value in state.items()}
        working = _real_copy(param)
        self.update(working, _real_copy(grad), buffers, step, group)
        for name, value in buffers.items():
            state[name] = value if name in self.scalars else _restored(value, param)
        param.copy_(_restored(working, param))


def check_settings(settings: Group) -> None:
    for name in _NOT_NEGATIVE.split():
        value = settings.get(name, 0)
        if isinstance(value, Tensor) and value.numel() != 1:
            raise ValueError(f"a tensor given as {name} must hold one number, not {value.numel()}")
        for number in value if isinstance(value, tuple | list) else [value]:
            if number is not None and not float(number) >= 0:
                raise ValueError(f"{name} must not be negative, but is {value}")
    if not all(0 <= float(beta) < 1 for beta in settings.get("betas", ())):
        raise ValueError(f"betas must be at least 0 and below 1, but are {settings['betas']}")


def fill_in(state: State, param: Tensor, start: dict[str, float]) -> None:
    """Make the buffers that a parameter's state lacks."""
    for name, value in start.items():
        if name not in state:
            filling = complex(value, value) if kind(param) == Kind.COMPLEX else value
            state[name] = param.new_full(param.shape, filling)


def decayed(grad: Tensor, param: Tensor, group: Group) -> Tensor:
    """Apply weight decay: to the gradient, or straight to the parameter if it is decoupled."""
    decay = group["weight_decay"]
    if decay and group.get("decoupled_weight_decay"):
        arithmetic.scale_(param, 1 - group["lr"] * decay)
    elif decay:
        return grad + arithmetic.scale(param, decay)
    return grad


def average(mean: Tensor, value: Tensor, keep: float) -> Tensor:
    """Move a running mean toward `value`, in place."""
    return mean.mul_(keep).add_(value * (1 - keep))


def scalar_state(value: float) -> Tensor:
    """State that is one number. It stays on the CPU, where reading it is free."""
    return torch.full((), value, dtype=float32, device="cpu")


def _count(state: State) -> float:
    if not isinstance(state.get("step"), Tensor):  # older checkpoints hold a number
        state["step"] = scalar_state(state.get("step", 0))
    return host.item(optimizers.increment_(state["step"]))


def _plain(value: Any) -> Any:
    if value is None or type(value) in (float, bool, int):
        return value
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return value.item() if hasattr(value, "item") else value


def _real_copy(tensor: Tensor) -> Tensor:
    wide = widen(tensor)
    return views.clone(torch.view_as_real(wide) if wide.is_complex() else wide)


def _restored(value: Tensor, param: Tensor) -> Tensor:
    return torch.view_as_complex(value) if param.is_complex() else value.to(param.dtype)
