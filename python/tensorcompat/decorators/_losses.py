"""PyTorch's older way to choose a loss's reduction: `size_average` and `reduce`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, overload

from .._engine import Declaration, DeclarationError, Parameters, accepts, from_annotation, holds
from ._ready_made import F, Stack

_FLAGS = ("size_average", "reduce")
_LEGACY = "size_average, reduce, reduction"
_WEIGHTED = f"weight, {_LEGACY}"
_CLASSES = "weight, size_average, ignore_index=-100, reduce, reduction"

# The positional order of each torch.nn loss. Where no default is shown, it is None.
_ORDERS = {
    "BCELoss": _WEIGHTED,
    "BCEWithLogitsLoss": f"{_WEIGHTED}, pos_weight",
    "CosineEmbeddingLoss": f"margin=0.0, {_LEGACY}",
    "CrossEntropyLoss": f"{_CLASSES}, label_smoothing=0.0",
    "HingeEmbeddingLoss": f"margin=1.0, {_LEGACY}",
    "KLDivLoss": f"{_LEGACY}, log_target=False",
    "L1Loss": _LEGACY,
    "MSELoss": _LEGACY,
    "MarginRankingLoss": f"margin=0.0, {_LEGACY}",
    "MultiLabelMarginLoss": _LEGACY,
    "MultiLabelSoftMarginLoss": _WEIGHTED,
    "MultiMarginLoss": f"p=1, margin=1.0, {_WEIGHTED}",
    "NLLLoss": _CLASSES,
    "NLLLoss2d": _CLASSES,
    "PoissonNLLLoss": "log_input=True, full=False, size_average, eps=1e-08, reduce, reduction",
    "SmoothL1Loss": f"{_LEGACY}, beta=1.0",
    "SoftMarginLoss": _LEGACY,
    "TripletMarginLoss": f"margin=1.0, p=2.0, eps=1e-06, swap=False, {_LEGACY}",
}

_FLAG = from_annotation("None | bool")


@overload
def legacy_reduction_decorator(func: F, /) -> F: ...
@overload
def legacy_reduction_decorator(
    *,
    overload_args_list: Sequence[str] | None = None,
    alias_mapping: Mapping[str, str] | None = None,
    is_method: bool = False,
) -> Callable[[F], F]: ...
def legacy_reduction_decorator(
    func: Any = None,
    /,
    *,
    overload_args_list: Sequence[str] | None = None,
    alias_mapping: Mapping[str, str] | None = None,
    is_method: bool = False,
) -> Any:
    """Turn `size_average` and `reduce` into `reduction`, with a DeprecationWarning.

    `overload_args_list` is PyTorch's positional order, less `self` if `is_method`; without it,
    the name of the class chooses. `alias_mapping` leads from PyTorch's names to native ones.
    """
    if isinstance(overload_args_list, str):
        raise DeclarationError(f"overload_args_list must be a list, not {overload_args_list!r}")

    def decorate(function: F) -> F:
        if overload_args_list is not None:
            return Stack(_declare(overload_args_list, alias_mapping or {}, is_method))(function)
        path: str = getattr(function, "__qualname__", "")
        owner, name = f".{path}".split(".")[-2:]
        order = _ORDERS.get(owner, f"*, {_LEGACY}").split(", ")
        method = is_method or name == "__init__" or owner in _ORDERS
        return Stack(_declare(order, alias_mapping or {}, method))(function)

    return decorate if func is None else decorate(func)


# Paddle needs a second decorator where a native bool stands in a flag's place. Guards do not.
legacy_reduction_special_decorator = legacy_reduction_decorator


def _declare(
    order: Sequence[str], renamed: Mapping[str, str], is_method: bool
) -> Callable[[Parameters], Iterator[Declaration]]:
    def declare(native: Parameters) -> Iterator[Declaration]:
        items = ["self"] * is_method + list(order)
        defaults = {name: value for name, _, value in (item.partition("=") for item in items)}
        targets = {name: target for name, target in renamed.items() if name != target}
        if "eps" in defaults and "epsilon" in native.names and "eps" not in native.names:
            targets.setdefault("eps", "epsilon")
        aliases: dict[str, list[str]] = {}
        for name, target in targets.items():
            aliases.setdefault(target, []).append(name)
        if aliases:
            yield accepts(**{target: tuple(names) for target, names in aliases.items()})

        absent = [name for name in (*_FLAGS, "reduction") if name not in defaults]
        parameters = []
        for name in [*defaults, *["*"] * bool(absent and "*" not in defaults), *absent]:
            is_native = targets.get(name, name) in native.names
            default = "..." if is_native else defaults.get(name) or "None"
            parameters.append(name if name in ("self", "*") else f"{name}={default}")
        form = accepts(", ".join(parameters), reduction=legacy_reduction)
        message = "size_average and reduce are deprecated: pass reduction='mean', 'sum' or 'none'"
        yield _guarded(form, list(defaults), native)._warns_about(
            _FLAGS, message, DeprecationWarning
        )

    return declare


def _guarded(form: Declaration, order: list[str], native: Parameters) -> Declaration:
    """Guard the first flag by what the native parameter in its place can be."""
    flag = next((name for name in order if name in _FLAGS), None)
    if flag is None:
        return form
    rivals = native.positional[order.index(flag) :][:1]
    default = native.defaults.get(rivals[0], ...) if rivals else ""
    if holds(_FLAG, default):
        return form._requiring(**{flag: (None, bool)})
    return form.where(**{flag: (None, bool, int) if isinstance(default, str) else (None, bool)})


def legacy_reduction(size_average: object, reduce: object, reduction: object) -> object:
    """As in PyTorch, either flag overrides `reduction`, and the one left out counts as true."""
    if size_average is None and reduce is None:
        return reduction
    if reduce is not None and not reduce:
        return "none"
    return "mean" if size_average is None or size_average else "sum"
