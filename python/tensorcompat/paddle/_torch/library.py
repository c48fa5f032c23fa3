"""`torch.library`: operators that are written in Python."""

import ast
import copy
import functools
import inspect
import keyword
import re
from typing import Any, NoReturn

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .ops import ANY_DEVICE, Function, Operator, Overloads, operator_named

__builtins__ = PORTED

Parameter = inspect.Parameter
_IMPLICIT = "CompositeImplicitAutograd"
# A `*`, or a type with its alias mark, a name, and maybe a default.
_PARAMETER = re.compile(
    r"""\*|(\w+(?:\([^)]*\))?[\[\]\d?]*)\s+(\w+)(?:\s*=\s*(\[.*?\]|".*?"|'.*?'|[^,\s]+))?"""
)


def _signature(schema: str) -> inspect.Signature:
    """The parameters of a schema such as "(Tensor x, *, int n=2) -> Tensor"."""
    found = re.match(r"\s*\(((?:[^()]|\([^()]*\))*)\)\s*->", schema)
    if not found:
        raise ValueError(f"a schema reads '(Tensor x, int n=1) -> Tensor', not {schema!r}")
    kind: Any = Parameter.POSITIONAL_OR_KEYWORD
    parameters = []
    for written, name, default in _PARAMETER.findall(found[1]):
        if not name:
            kind = Parameter.KEYWORD_ONLY
            continue
        is_tensor = written.startswith("Tensor") and "[" not in written
        parameters.append(
            Parameter(
                name + "_" * keyword.iskeyword(name),
                kind,
                default=_default(default) if default else Parameter.empty,
                annotation=Tensor if is_tensor else written,
            )
        )
    return inspect.Signature(parameters)


def _default(text: str) -> Any:
    return (
        getattr(torch, text) if text.islower() and text.isidentifier() else ast.literal_eval(text)
    )


def _operator(op: Any) -> Operator:
    if isinstance(op, Overloads):
        return op.default
    return operator_named(op) if isinstance(op, str) else getattr(op, "_opoverload", op)


def _register(op: Any, keys: Any, function: Function | None) -> Any:
    """Make `function` the kernel for these devices or dispatch keys, or give a decorator to."""
    if function is None:
        return functools.partial(_register, op, keys)
    for key in [keys] if keys is None or isinstance(keys, str) else keys:
        _operator(op).kernels[ANY_DEVICE if key in (None, "default") else key.lower()] = function
    return function


@covers("torch.library.define")
def define(qualname: str, schema: str, *, lib: Any = None, tags: Any = ()) -> None:
    """Tags are for PyTorch's compiler."""
    operator = operator_named(qualname)
    if operator.signature is not None:
        raise RuntimeError(f"the operator {qualname} is already defined")
    operator.signature = _signature(schema)


@covers("torch.library.impl")
def impl(qualname: Any, types: Any, func: Any = None, *, lib: Any = None) -> Any:
    if isinstance(qualname, Library):  # the older form: a library, a name and a dispatch key
        key = func or qualname.dispatch_key or _IMPLICIT
        return impl(qualname._qualified(types), key)
    _check_own(_operator(qualname))
    return _register(qualname, types, func)


def _check_own(operator: Operator) -> None:
    if operator.name().startswith("aten::"):
        raise unsupported("torch.library", "an operator of aten", "its kernel cannot be replaced")


@covers("torch.library.register_kernel")
def register_kernel(op: Any, device_types: Any, func: Any = None, /, *, lib: Any = None) -> Any:
    if isinstance(op, CustomOperator):
        return op.register_kernel(device_types, func)
    return impl(op, device_types, func)


@covers("torch.library.register_fake")
def register_fake(
    op: Any,
    func: Any = None,
    /,
    *,
    lib: Any = None,
    _stacklevel: int = 1,
    allow_override: bool = True,
) -> Any:
    return _register(op, "meta", func)


@covers("torch.library.impl_abstract")
def impl_abstract(qualname: Any, func: Any = None, *, lib: Any = None, _stacklevel: int = 1) -> Any:
    return register_fake(qualname, func)


@covers("torch.library.register_autograd")
def register_autograd(
    op: Any, backward: Function, /, *, setup_context: Any = None, lib: Any = None
) -> None:
    operator = _operator(op)
    _check_own(operator)
    operator.backward, operator.setup_context = backward, setup_context


@covers("torch.library.Library")
class Library:
    """What it registers lasts as long as the process."""

    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        if kind not in ("DEF", "IMPL", "FRAGMENT"):
            raise ValueError(f"a library's kind is DEF, IMPL or FRAGMENT, not {kind!r}")
        self.ns, self.kind, self.dispatch_key = ns, kind, dispatch_key

    def define(self, schema: str, alias_analysis: str = "", *, tags: Any = ()) -> str:
        name, bracket, rest = schema.partition("(")
        define(self._qualified(name.strip()), bracket + rest)
        return name.strip().partition(".")[0]

    def impl(
        self,
        op_name: Any,
        fn: Function,
        dispatch_key: str = "",
        *,
        with_keyset: bool = False,
        allow_override: bool = True,
    ) -> None:
        if with_keyset:
            raise unsupported("Library.impl", "with_keyset=True", "there are no sets of keys")
        key = dispatch_key or self.dispatch_key or _IMPLICIT
        operator = _operator(self._qualified(op_name) if isinstance(op_name, str) else op_name)
        if not allow_override and key.lower() in operator.kernels:
            raise RuntimeError(f"{operator.name()} already has a kernel for {key}")
        impl(operator, key, fn)

    def _register_fake(self, op_name: str, fn: Function, _stacklevel: int = 1) -> None:
        register_fake(self._qualified(op_name), fn)

    def _qualified(self, name: str) -> str:
        return name if "::" in name else f"{self.ns}::{name}"


@covers("torch._C.DispatchKeySet")
class DispatchKeySet:
    """Libraries build these on import. Nothing here takes one."""

    def __init__(self, key: Any) -> None:
        self._keys = {key}

    def __or__(self, other: "DispatchKeySet") -> "DispatchKeySet":
        union = copy.copy(self)
        union._keys = self._keys | other._keys
        return union

    def has(self, key: Any) -> bool:
        return key in self._keys


class CustomOperator:
    """What `custom_op` makes of a function. Autograd does not look inside it."""

    def __init__(self, operator: Operator, function: Function) -> None:
        functools.update_wrapper(self, function)
        self._opoverload = operator

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._opoverload(*args, **kwargs)

    def register_kernel(self, device_types: Any, fn: Any = None, /) -> Any:
        if fn is None:
            return functools.partial(self.register_kernel, device_types)
        _register(self, device_types, torch.no_grad()(fn))
        return fn

    def register_fake(self, fn: Function, /) -> Function:
        return register_fake(self, fn)

    def register_autograd(self, backward: Function, /, *, setup_context: Any = None) -> None:
        register_autograd(self, backward, setup_context=setup_context)


@covers("torch.library.custom_op")
def custom_op(
    name: str,
    fn: Any = None,
    /,
    *,
    mutates_args: Any,
    device_types: Any = None,
    schema: str | None = None,
    tags: Any = None,
) -> Any:
    def no_backward(*args: Any) -> NoReturn:
        raise RuntimeError(f"{name} has no autograd formula: give it one with register_autograd")

    def decorate(function: Function) -> CustomOperator:
        operator = operator_named(name)
        operator.signature = _signature(schema) if schema else inspect.signature(function)
        operator.kernels.clear()
        operator.backward, operator.setup_context = None if mutates_args else no_backward, None
        custom = CustomOperator(operator, function)
        custom.register_kernel(device_types, function)
        return custom

    return decorate if fn is None else decorate(fn)
