"""`torch.ops`: operators by name, with the kernels that `torch.library` gave them."""

import inspect
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base import registry
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .utils.pytree import tree_leaves
from .vision_operators import operators_in

__builtins__ = PORTED

Function = Callable[..., Any]
# Kernels go by the lower case of PyTorch's dispatch key, which for a device is its type.
ANY_DEVICE = "compositeexplicitautograd"
_FALLBACKS = (ANY_DEVICE, "compositeexplicitautogradnonfunctional", "compositeimplicitautograd")


class Operator:
    """One overload, such as `library::scale.out`. It exists once it has a signature."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.signature: inspect.Signature | None = None
        self.kernels: dict[str, Function] = {}
        self.backward: Function | None = None
        self.setup_context: Function | None = None

    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<operator {self._name}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.signature is None:
            return _built_in(self._name)(*args, **kwargs)
        bound = self.bind(args, kwargs)
        tensors = [leaf for leaf in tree_leaves(bound.arguments) if torch.is_tensor(leaf)]
        where = tensors[0].device.type if tensors else "cpu"
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
            if own := self.kernels.get(f"autograd{where}") or self.kernels.get("autograd"):
                return own(*bound.args, **bound.kwargs)
            if self.backward:
                return _with_backward(self, self._kernel(where), bound.args, bound.kwargs)
        return self._kernel(where)(*bound.args, **bound.kwargs)

    def bind(self, args: Any, kwargs: Any) -> inspect.BoundArguments:
        assert self.signature is not None
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise RuntimeError(f"{self._name}{self.signature}: {error}") from None
        bound.apply_defaults()
        return bound

    def _kernel(self, where: str) -> Function:
        for key in (where, *_FALLBACKS):
            if key in self.kernels:
                return self.kernels[key]
        raise NotImplementedError(f"{self._name} has no kernel for tensors on the {where} device")


OPERATORS: dict[str, Operator] = {}


def operator_named(name: str) -> Operator:
    if name.count("::") != 1:
        raise ValueError(f"an operator is named as in 'library::name', not {name!r}")
    name = name.removesuffix(".default")
    return OPERATORS.setdefault(name, Operator(name))


def _built_in(name: str) -> Function:
    """PyTorch's own operators are its functions and methods of the same name."""
    library, _, short = name.partition(".")[0].partition("::")
    for owner in ("torch", "torch.Tensor") if library == "aten" else ():
        if definition := registry.find(f"{owner}.{short}"):
            return definition.value()
    raise NotImplementedError(f"the operator {name} is not covered by tensorcompat.paddle")


def _with_backward(operator: Any, kernel: Function, args: Any, kwargs: Any) -> Any:
    """An autograd Function sees only tensors that stand alone, so lists of them are spread out."""
    inputs = _Spread(args)
    outputs: list[Any] = []  # their layout, and whether they are a tuple

    class Call(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, *flat: Any) -> Any:
            given = inputs.gather(flat)
            output = kernel(*given, **kwargs)
            if operator.setup_context:
                more = {"keyword_only_inputs": kwargs} if kwargs else {}
                operator.setup_context(ctx=ctx, inputs=given, output=output, **more)
            results = output if isinstance(output, tuple) else (output,)
            outputs[:] = _Spread(results), isinstance(output, tuple)
            return outputs[0].spread(results)

        @staticmethod
        def backward(ctx: Any, *gradients: Any) -> Any:
            needed = ctx.needs_input_grad
            ctx.needs_input_grad = inputs.gather(needed)
            try:
                found = operator.backward(ctx, *outputs[0].gather(gradients))
            finally:
                ctx.needs_input_grad = needed
            return inputs.spread(found if isinstance(found, tuple) else (found,))

    flat = Call.apply(*inputs.spread(args))
    results = outputs[0].gather(flat)
    return results if outputs[1] else results[0]


class _Spread:
    """Where some values have lists of tensors, and how long those are."""

    def __init__(self, values: Any) -> None:
        self.lengths = [
            len(value)
            if isinstance(value, list | tuple) and any(map(torch.is_tensor, value))
            else None
            for value in values
        ]

    def spread(self, values: Any) -> tuple[Any, ...]:
        if any(value is not None for value in values[len(self.lengths) :]) or len(values) < len(
            self.lengths
        ):
            raise RuntimeError(f"expected {len(self.lengths)} gradients, not {len(values)}")
        flat: list[Any] = []
        for value, length in zip(values, self.lengths, strict=False):
            flat += [value] if length is None else value or [None] * length
        return tuple(flat)

    def gather(self, flat: Any) -> tuple[Any, ...]:
        items = iter(flat)
        return tuple(
            next(items) if length is None else [next(items) for _ in range(length)]
            for length in self.lengths
        )


class Overloads:
    """`torch.ops.library.name`, which calls the first overload that takes the arguments."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _defined(self) -> list[Operator]:
        named = (found for name, found in OPERATORS.items() if name.partition(".")[0] == self._name)
        return [found for found in named if found.signature is not None]

    def __getattr__(self, overload: str) -> Operator:
        if not overload.startswith("_"):
            found = operator_named(f"{self._name}.{overload}")
            if found.signature is not None or self._name.startswith("aten::"):
                return found
        raise AttributeError(f"the operator {self._name} has no overload {overload!r}")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        *earlier, last = self._defined() or [operator_named(self._name)]
        return next((found for found in earlier if _takes(found, args, kwargs)), last)(
            *args, **kwargs
        )


def _takes(operator: Operator, args: Any, kwargs: Any) -> bool:
    try:
        bound = operator.bind(args, kwargs)
    except RuntimeError:
        return False
    kinds = {name: found.annotation for name, found in bound.signature.parameters.items()}
    return all(
        value is None or torch.is_tensor(value) == (kinds[name] is Tensor)
        for name, value in bound.arguments.items()
    )


class _Library:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Overloads:
        if not name.startswith("__"):
            found = Overloads(f"{self._name}::{name}")
            # Tables of PyTorch's own operators are built on import, and need only the names.
            if found._defined() or self._name == "aten":
                return vars(self).setdefault(name, found)
        raise AttributeError(f"torch.ops.{self._name} has no operator {name!r}")


class _Libraries:
    def __getattr__(self, name: str) -> _Library:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, _Library(name))

    def load_library(self, path: Any) -> None:
        if not (stand_ins := operators_in(path)):
            refusal = unsupported(
                "torch.ops.load_library", "any file", "a compiled PyTorch extension cannot run here"
            )
            raise _LoadError(f"{refusal} ({path})")
        for name, function in stand_ins.items():
            operator = operator_named(name)
            operator.signature, operator.kernels[ANY_DEVICE] = inspect.signature(function), function


class _LoadError(NotImplementedError, OSError):
    """Libraries that can do without their extension expect an OSError."""


define("torch.ops", _Libraries())
