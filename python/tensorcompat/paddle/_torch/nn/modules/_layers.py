"""Layers that only store their arguments and call a function with them."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from tensorcompat._engine.parser import parse
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .module import Module

__builtins__ = PORTED

F = torch.nn.functional

Settings = dict[str, Any]
Method = Callable[..., Any]


def layer(
    name: str,
    function: Callable[..., Any] | None,
    signature: str | None = None,
    *,
    base: Any = Module,
    shows: str | Callable[[Any], str] | None = None,
    prepare: Callable[[Settings], object] | None = None,
    buffers: tuple[str, ...] = (),
) -> Any:
    """Make and cover the class `nn.<name>`, and bind it in the calling module, where pickle looks.

    The constructor has `signature`, lets `prepare` check or change its arguments, and stores them
    as attributes or `buffers`. `forward` passes on those, and `training`, where `function` has a
    parameter for them. `shows` is a template or a function for `extra_repr`, which otherwise lists
    every argument. Without a signature or a function, the methods are inherited.
    """
    scope = sys._getframe(1).f_globals
    cls = scope[name] = type(base)(name, (base,), {"__module__": scope["__name__"]})
    methods: dict[str, Method] = {}
    if signature is not None:
        parameters = parse(f"self, {signature}").signature()
        cls._settings = tuple(parameters.parameters)[1:]
        cls._first_declared = getattr(base, "_first_declared", cls)
        methods["__init__"] = _constructor(cls._first_declared, parameters, prepare, buffers)
        methods["extra_repr"] = _extra_repr(cls._settings, shows)
    if function:
        methods["forward"] = _forward(function, getattr(cls, "_settings", ()))
    for key, method in methods.items():
        method.__name__, method.__qualname__ = key, f"{name}.{key}"
        setattr(cls, key, method)
    if not name.startswith("_"):
        define(f"nn.{name}", cls)
    return cls


def _constructor(
    root: Any,
    parameters: inspect.Signature,
    prepare: Callable[[Settings], object] | None,
    buffers: tuple[str, ...],
) -> Method:
    def construct(self: Any, /, *args: Any, **kwargs: Any) -> None:
        try:
            bound = parameters.bind(self, *args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}.__init__{parameters}: {error}") from None
        bound.apply_defaults()
        settings = dict(list(bound.arguments.items())[1:])
        if prepare:
            prepare(settings)
        super(root, self).__init__()
        for name in buffers:
            self.register_buffer(name, settings.pop(name))
        for name, value in settings.items():
            setattr(self, name, value)

    vars(construct)["__signature__"] = parameters
    return construct


def _extra_repr(names: tuple[str, ...], shows: str | Callable[[Any], str] | None) -> Method:
    def extra_repr(self: Any) -> str:
        if callable(shows):
            return shows(self)
        values = {name: getattr(self, name) for name in names if hasattr(self, name)}
        if shows is not None:
            return shows.format_map(values)
        if not values.get("inplace", True):
            del values["inplace"]
        return ", ".join(f"{name}={value}" for name, value in values.items())

    return extra_repr


def _forward(function: Callable[..., Any], stored: tuple[str, ...]) -> Method:
    # A loss stores only the reduction that its two older flags stand for.
    taken = inspect.signature(function).parameters.keys() - {"size_average", "reduce"}
    names = [name for name in (*stored, "training") if name in taken]
    # PyTorch's layers look their function up at each call, so a patch of it reaches them.
    public = function.__name__ if hasattr(function, "path") else None

    def forward(self: Any, /, *inputs: Any, **named: Any) -> Any:
        for name in names:
            if name in named:
                raise TypeError(f"{name} is an argument of the layer's constructor, not of a call")
            named[name] = getattr(self, name)
        return (getattr(F, public) if public else function)(*inputs, **named)

    return forward
