"""Compilers and tracers. Code runs as it is written, which gives the same results."""

import typing
from typing import Any

from tensorcompat.paddle._base.declare import covers, define, import_only, leave_out
from tensorcompat.paddle._base.errors import unsupported

from .hardware import always, prefixed


@covers("torch.compile")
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


@covers(
    prefixed("""jit.export jit.ignore jit.unused jit.interface jit.script_if_tracing
    jit._script_if_tracing jit._overload jit._overload_method fx.wrap compiler.disable
    compiler.allow_in_graph _dynamo.disable""")
)
def _marked(fn: Any = None, *args: Any, **options: Any) -> Any:
    """Marks code for a compiler, with or without parentheses."""
    return _marked if fn is None or isinstance(fn, bool) else fn


define(
    prefixed("""jit.is_scripting jit.is_tracing compiler.is_compiling compiler.is_exporting
    compiler.is_dynamo_compiling _dynamo.is_compiling onnx.is_in_onnx_export"""),
    always(bool),
)
define("torch.compiler.reset torch._dynamo.reset", lambda: None)
define("torch.jit.annotate", lambda the_type, the_value: the_value)
define("torch.jit.Final", typing.Final)
for name in ("Any", "Dict", "List", "Optional", "Tuple"):
    define(f"torch.jit.annotations.{name}", getattr(typing, name))


@covers("torch._assert")
def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


import_only(
    "torch.hub.load_state_dict_from_url torch.utils.model_zoo.load_url",
    "download the file, and open it with torch.load",
)
leave_out(
    prefixed(
        "jit.trace jit.save jit.load jit.freeze jit.ScriptModule fx.symbolic_trace onnx.export"
    ),
    "no program is captured: save a state_dict",
)
