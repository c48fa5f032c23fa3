"""Keeping ported code out of `paddle.jit`, whose compilers would read it as Paddle code."""

import inspect
from typing import Any

from tensorcompat.paddle._base.ported import VERDICTS, Globals, verdict

from .changes import replace


def guard_rewriter(translator: Any) -> None:
    """With `full_graph=True`, and in `paddle.jit.save`, the source of a function is rewritten."""
    convert = translator.FunctionCache.convert_with_cache
    verify = translator._verify_init_in_dynamic_mode

    def convert_with_cache(self: Any, function: Any) -> Any:
        _check_function(function)
        converted = convert(self, function)
        if file := getattr(converted, "__globals__", {}).get("__file__"):
            VERDICTS[file] = False  # a temporary file, but no code of the user's
        return converted

    def verify_layer(layer: Any) -> None:
        _check_function(getattr(type(layer), "forward", None))
        verify(layer)

    replace(translator.FunctionCache, "convert_with_cache", convert_with_cache)
    replace(translator, "_verify_init_in_dynamic_mode", verify_layer)


def guard_simulator(frames: Any) -> None:
    """Otherwise its bytecode is simulated."""
    from_frame, from_call = (
        frames.VirtualFrame.from_real_frame,
        frames.VirtualFrame.from_inline_call,
    )

    def from_real_frame(frame: Any, *args: Any) -> Any:
        _check(frame.f_globals, frame.f_code.co_name)
        return from_frame(frame, *args)

    def from_inline_call(code: Any, variable: Any, function: Any, *args: Any) -> Any:
        _check_function(function)
        return from_call(code, variable, function, *args)

    replace(frames.VirtualFrame, "from_real_frame", staticmethod(from_real_frame))
    replace(frames.VirtualFrame, "from_inline_call", staticmethod(from_inline_call))


def _check_function(function: Any) -> None:
    for layer in (function, inspect.unwrap(function)):
        if hasattr(layer, "__globals__"):
            _check(layer.__globals__, layer.__qualname__)


def _check(scope: Globals, name: str) -> None:
    if verdict(scope):
        raise NotImplementedError(
            f"paddle.jit cannot compile {name}, which is PyTorch code: it would get Paddle's "
            "meaning. Use tensorcompat.paddle.export"
        )
