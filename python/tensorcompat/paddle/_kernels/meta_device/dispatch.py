"""Finding and running the rule of a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dispatch import Arguments, Keywords, tensors_in

Rule = TypeVar("Rule", bound=Callable[..., Any])

# By the module and name of each kernel, so that a rule does not load its kernel.
_RULES: dict[str, Callable[..., Any]] = {}
# As in PyTorch, these take indices or values from the CPU. Others take only 0-d tensors from there.
_INDEXING = {"indexing.take", "indexing.put_"}
_COPYING = {"casts.move", "writing.overwrite", "writing.record"}


def rule(kernels: str) -> Callable[[Rule], Rule]:
    """Run a function in place of these kernels, with their arguments."""

    def decorate(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kernels.split(), function))
        return function

    return decorate


def name_of(kernel: Any) -> str:
    return f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}"


def rule_of(kernel: Any) -> Callable[..., Any] | None:
    """Its own, or else that of its kind: in place, or made by the functions of its module."""
    name = name_of(kernel)
    kind = "*_" if name.endswith("_") else f"{name.partition('.')[0]}.*"
    return _RULES.get(name) or _RULES.get(kind)


def run_kernel(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    name = name_of(called)
    if (found := rule_of(called)) is None:
        if "_C_ops" in called.portable.__code__.co_names:
            raise NotImplementedError(f"the kernel {name} has no rule for the meta device")
        return called.portable(*args, **kwargs)  # which is made of other kernels
    if name in _INDEXING:
        check_on_meta(args[0])
    elif name not in _COPYING:
        check_on_meta(*(x for x in tensors_in(args, kwargs) if x.shape))
    try:
        return found(*args, **kwargs)
    except ValueError as error:  # PyTorch's class for shapes that do not fit
        raise RuntimeError(*error.args) from None


def check_on_meta(*given: Tensor) -> None:
    if not all("_layout" in vars(x) for x in given):
        raise RuntimeError(
            "Expected all tensors to be on the same device, but some are on meta and some on cpu: "
            "move those with .to('meta')"
        )


def run_operation(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    try:
        return called.function(*args, **kwargs)
    except TypeError as error:
        if Dim.__name__ not in str(error):  # Python names the class where it needs a number
            raise
        raise NotImplementedError(
            f"{called.path} cannot take named sizes here, as it needs their values: give integers"
        ) from error
