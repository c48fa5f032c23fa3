"""A module's parameters, buffers and children: adding, finding, listing and printing them."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tensorcompat.paddle._base.classes import Layer, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from ..parameter import Parameter, buffer_persistence

__builtins__ = PORTED

# The class that each table of members holds, and what errors call one.
_TABLES = {
    "_parameters": (Parameter, "parameter"),
    "_modules": (Layer, "child module"),
    "_buffers": (Tensor, "buffer"),
}


def _check_value(self: Layer, table: str, name: str, value: object) -> None:
    cls, word = _TABLES[table]
    if "_parameters" not in self.__dict__:
        raise AttributeError(f"cannot assign a {word} before Module.__init__() is called")
    if value is not None and not isinstance(value, cls):
        expected = {Layer: "nn.Module", Tensor: "Tensor"}.get(cls, "nn.Parameter")
        raise TypeError(
            f"cannot assign '{type(value).__name__}' as {word} '{name}' "
            f"(torch.{expected} or None expected)"
        )


def _register(self: Layer, table: str, name: str, value: object) -> None:
    _check_value(self, table, name, value)
    if not isinstance(name, str):
        raise TypeError(f"a {_TABLES[table][1]}'s name is a string, not {type(name).__name__}")
    if not name or "." in name:
        raise KeyError(f"a {_TABLES[table][1]}'s name cannot be empty or contain '.': {name!r}")
    members = getattr(self, table)
    if name not in members and hasattr(self, name):
        raise KeyError(f"attribute '{name}' already exists")
    members[name] = value


@covers("nn.Module.register_parameter")
def register_parameter(self: Layer, name: str, param: Tensor | None) -> None:
    _register(self, "_parameters", name, param)


@covers("nn.Module.register_buffer")
def register_buffer(self: Layer, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
    _register(self, "_buffers", name, tensor)
    transient = self._non_persistent_buffers_set
    (transient.discard if persistent else transient.add)(name)


@covers("nn.Module.add_module nn.Module.register_module")
def add_module(self: Layer, name: str, module: Layer | None) -> None:
    _register(self, "_modules", name, module)


def _free(self: Layer, table: str, name: str, value: object) -> None:
    """Take the name from everywhere but `table`, in which it keeps its place."""
    _check_value(self, table, name, value)
    self.__dict__.pop(name, None)
    self._non_persistent_buffers_set.discard(name)
    for other in _TABLES.keys() - {table}:
        getattr(self, other).pop(name, None)


def set_attribute(self: Layer, name: str, value: object) -> None:
    parameters = self.__dict__.get("_parameters")
    ready = parameters is not None
    if (isinstance(value, Tensor) and isinstance(value, Parameter)) or (
        ready and name in parameters
    ):
        _free(self, "_parameters", name, value)
        self.register_parameter(name, value)
    elif isinstance(value, Layer) or (ready and name in self._modules):
        _free(self, "_modules", name, value)
        self._modules[name] = value
    elif isinstance(value, Tensor) and (persistent := buffer_persistence(value)) is not None:
        self.register_buffer(name, value, persistent)
    elif ready and name in self._buffers:
        _register(self, "_buffers", name, value)
    else:
        object.__setattr__(self, name, value)


covers("nn.Module.__setattr__")(set_attribute)


def _member(self: Layer, name: str, cls: type, word: str) -> Any:
    if not hasattr(self, name):
        raise AttributeError(f"{self._get_name()} has no attribute `{name}`")
    if not isinstance(found := getattr(self, name), cls):
        raise AttributeError(f"`{name}` is not {word}")
    return found


@covers("nn.Module.get_submodule")
def get_submodule(self: Layer, target: str) -> Layer:
    for name in target.split(".") if target else ():
        self = _member(self, name, Layer, "an nn.Module")
    return self


@covers("nn.Module.set_submodule")
def set_submodule(self: Layer, target: str, module: Layer, strict: bool = False) -> None:
    if not target or not isinstance(module, Layer):
        raise ValueError(f"set_submodule takes a name and a module, not {target!r} and {module!r}")
    path, _, name = target.rpartition(".")
    parent = self.get_submodule(path)
    if strict or hasattr(parent, name):
        _member(parent, name, Layer, "an nn.Module")
    setattr(parent, name, module)


@covers("nn.Module.get_parameter")
def get_parameter(self: Layer, target: str) -> Tensor:
    path, _, name = target.rpartition(".")
    return _member(self.get_submodule(path), name, Parameter, "an nn.Parameter")


@covers("nn.Module.get_buffer")
def get_buffer(self: Layer, target: str) -> Tensor:
    path, _, name = target.rpartition(".")
    owner = self.get_submodule(path)
    return _member(owner, name, object if name in owner._buffers else (), "a buffer")  # type: ignore[arg-type]


def _dotted(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


@covers("nn.Module.named_modules")
def named_modules(
    self: Layer, memo: set[Layer] | None = None, prefix: str = "", remove_duplicate: bool = True
) -> Iterator[tuple[str, Layer]]:
    memo = set() if memo is None else memo
    if self in memo:
        return
    if remove_duplicate:
        memo.add(self)
    yield prefix, self
    for name, child in self._modules.items():
        if child is not None:
            yield from child.named_modules(memo, _dotted(prefix, name), remove_duplicate)


@covers("nn.Module._named_members")
def _named_members(
    self: Layer,
    get_members_fn: Callable[[Layer], Iterable[tuple[str, Any]]],
    prefix: str = "",
    recurse: bool = True,
    remove_duplicate: bool = True,
) -> Iterator[tuple[str, Any]]:
    seen: dict[int, object] = {}
    owners = [(prefix, self)]
    if recurse:
        owners = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
    for path, owner in owners:
        for name, member in get_members_fn(owner):
            if member is not None and not (remove_duplicate and id(member) in seen):
                seen[id(member)] = member
                yield _dotted(path, name), member


@covers("nn.Module.named_parameters")
def named_parameters(
    self: Layer, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
) -> Iterator[tuple[str, Tensor]]:
    return _named_members(self, lambda m: m._parameters.items(), prefix, recurse, remove_duplicate)


@covers("nn.Module.named_buffers")
def named_buffers(
    self: Layer, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
) -> Iterator[tuple[str, Tensor]]:
    return _named_members(self, lambda m: m._buffers.items(), prefix, recurse, remove_duplicate)


@covers("nn.Module.named_children")
def named_children(self: Layer) -> Iterator[tuple[str, Layer]]:
    return _named_members(self, lambda m: m._modules.items(), recurse=False)


@covers("nn.Module.parameters")
def parameters(self: Layer, recurse: bool = True) -> Iterator[Tensor]:
    for _, parameter in self.named_parameters(recurse=recurse):
        yield parameter


@covers("nn.Module.buffers")
def buffers(self: Layer, recurse: bool = True) -> Iterator[Tensor]:
    for _, buffer in self.named_buffers(recurse=recurse):
        yield buffer


@covers("nn.Module.children")
def children(self: Layer) -> Iterator[Layer]:
    for _, child in self.named_children():
        yield child


@covers("nn.Module.modules")
def modules(self: Layer, remove_duplicate: bool = True) -> Iterator[Layer]:
    for _, module in self.named_modules(remove_duplicate=remove_duplicate):
        yield module


@covers("nn.Module.apply")
def apply(self: Layer, fn: Callable[[Layer], object]) -> Layer:
    for child in self.children():
        child.apply(fn)
    fn(self)
    return self


@covers("nn.Module.train")
def train(self: Layer, mode: bool = True) -> Layer:
    if not isinstance(mode, bool):
        raise ValueError(f"the training mode is True or False, not {mode!r}")
    self.training = mode
    for child in self.children():
        child.train(mode)
    return self


@covers("nn.Module.eval")
def evaluate(self: Layer) -> Layer:
    return self.train(False)


@covers("nn.Module.requires_grad_")
def requires_grad_(self: Layer, requires_grad: bool = True) -> Layer:
    for parameter in self.parameters():
        parameter.requires_grad_(requires_grad)
    return self


@covers("nn.Module.zero_grad")
def zero_grad(self: Layer, set_to_none: bool = True) -> None:
    for parameter in self.parameters():
        if set_to_none:
            parameter.grad = None
        elif (grad := parameter.grad) is not None:
            parameter.grad = grad.detach().zero_()


def outline(title: str, lines: list[str]) -> str:
    """`title(...)` around these entries, one to a line and indented."""
    body = textwrap.indent("\n".join(lines), "  ", lambda line: True)
    return f"{title}(\n{body}\n)" if lines else f"{title}()"


def changed_settings(module: Layer, **defaults: object) -> str:
    """The end of an `extra_repr`: the settings that are not at their defaults."""
    settings = {name: getattr(module, name) for name in defaults}
    return "".join(f", {k}={value}" for k, value in settings.items() if value != defaults[k])


def describe(self: Layer) -> str:
    settings = self.extra_repr()
    if not self._modules and "\n" not in (settings or ""):
        return f"{self._get_name()}({settings or ''})"
    lines = [f"({name}): {child!r}" for name, child in self._modules.items()]
    return outline(self._get_name(), [settings, *lines] if settings else lines)


covers("nn.Module.__repr__")(describe)
