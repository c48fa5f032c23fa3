"""Running a module's backward hooks, from nodes put on the inputs and outputs of one call."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Layer, Tensor
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.python_steps import attach

__builtins__ = PORTED

Gradients = tuple[Tensor | None, ...]


def _tap(
    values: tuple[Any, ...], callback: Callable[[Gradients], Gradients], zeros: bool = False
) -> tuple[Any, ...]:
    """The values with `callback` on their gradients. An absent one is None, or with `zeros` 0."""
    places = [i for i, value in enumerate(values) if isinstance(value, Tensor) and tracked(value)]
    if not places:
        return values
    forms = [
        (i, t.shape, t.dtype, t.device)
        for i, t in enumerate(values)
        if zeros and isinstance(t, Tensor)
    ]
    count = len(values)

    def spread(*gradients: Tensor | None) -> Gradients:
        found = {i: g for i, g in zip(places, gradients, strict=True) if g is not None}
        found |= {
            i: creation.full(shape, 0, dtype, where)
            for i, shape, dtype, where in forms
            if i not in found
        }
        changed = callback(tuple(map(found.get, range(count))))
        return tuple(changed[place] for place in places)

    tensors = [values[place] for place in places]
    found = dict(zip(places, attach(tensors, tensors, spread, "BackwardHook"), strict=True))
    return tuple(found.get(place, value) for place, value in enumerate(values))


class BackwardHooks:
    def __init__(self, module: Layer) -> None:
        self.module = module
        self.pre_hooks = list(module._backward_pre_hooks.values())
        self.hooks = list(module._backward_hooks.values())
        self.grad_output: Gradients | None = None

    def watch_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        tapped = _tap(args, self._at_inputs, zeros=True)
        # With no gradient to wait for, the hooks run as soon as the outputs have theirs.
        self.no_gradients = (None,) * len(args) if tapped is args else None
        return tapped

    def watch_outputs(self, result: Any) -> Any:
        if not isinstance(result, tuple):
            return _tap((result,), self._at_outputs)[0]
        return getattr(type(result), "_make", tuple)(_tap(result, self._at_outputs))

    def _at_outputs(self, gradients: Gradients) -> Gradients:
        self.grad_output = self._run(self.pre_hooks, gradients)
        if self.no_gradients is not None:
            self._run(self.hooks, self.no_gradients, self.grad_output)
        return self.grad_output

    def _at_inputs(self, gradients: Gradients) -> Gradients:
        grad_output, self.grad_output = self.grad_output, None
        return gradients if grad_output is None else self._run(self.hooks, gradients, grad_output)

    def _run(self, hooks: list[Any], gradients: Gradients, *more: Gradients) -> Gradients:
        for hook in hooks:
            if (changed := hook(self.module, gradients, *more)) is not None:
                if len(changed) != len(gradients):
                    raise RuntimeError(
                        f"a backward hook returned {len(changed)} gradients for {len(gradients)}"
                    )
                gradients = tuple(changed)
        return gradients
