"""Compilers and tracers. Code runs as it is written, which gives the same results."""

import typing
from typing import Any

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dispatch import RECORDER
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

from .hardware import always, prefixed

__builtins__ = PORTED


@covers("torch.compile torch.compiler.compile")
def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = "inductor",
    mode: str | None = None,
    options: Any = None,
    name: str | None = None,
    disable: bool = False,
    recompile_limit: int | None = None,
    isolate_recompiles: bool = False,
    shapes_spec: Any = None,
) -> Any:
    """A module stays itself, so the keys of its state_dict do not gain `_orig_mod.`."""
    if callable(backend) and not disable:
        raise unsupported("torch.compile", "a function as backend", "no graph is captured")
    return compile if model is None else model


@covers("torch.jit.script")
def script(obj: Any, optimize: Any = None, *, example_inputs: Any = None) -> Any:
    return obj


# Marks on code for a compiler, which leave it as it is.
define(
    prefixed("""jit.export jit.unused jit.script_if_tracing jit._script_if_tracing
    compiler.allow_in_graph"""),
    lambda fn: fn,
)
define("torch.jit._overload torch.jit._overload_method", lambda func: func)
define("torch.jit.interface", lambda obj: obj)
define("torch.fx.wrap", lambda fn_or_name: fn_or_name)


@covers("torch.jit.ignore")
def ignore(drop: Any = False, **kwargs: Any) -> Any:
    return ignore if isinstance(drop, bool) else drop


@covers("torch._dynamo.disable torch.compiler.disable")
def disable(
    fn: Any = None, recursive: bool = True, *, reason: Any = None, wrapping: bool = True
) -> Any:
    return disable if fn is None else fn


define(
    prefixed("""jit.is_scripting jit.is_tracing compiler.is_dynamo_compiling
    _dynamo.is_compiling onnx.is_in_onnx_export"""),
    always(bool),
)
# Libraries ask, so as to leave out checks that read a tensor's values.
define("torch.compiler.is_compiling torch.compiler.is_exporting", lambda: bool(RECORDER.route))
define("torch.compiler.reset torch._dynamo.reset", lambda: None)
define("torch.jit.annotate", lambda the_type, the_value: the_value)
define("torch.jit.Final", typing.Final)
for name in ("Any", "Dict", "List", "Optional", "Tuple"):
    define(f"torch.jit.annotations.{name}", getattr(typing, name))


@covers("torch._assert")
def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)
