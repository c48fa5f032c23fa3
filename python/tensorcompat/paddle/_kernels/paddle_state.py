"""The two settings of Paddle's under which no kernel can give PyTorch's result.

A mode is on while either holds, so that calls pay for the check only then.
"""

import functools
from collections.abc import Callable
from typing import Any

from paddle.base import core, framework
from paddle.base.dygraph.base import in_to_static_mode

from tensorcompat._core import set_process_mode
from tensorcompat.paddle._base.dispatch import Mode

# The methods through which Paddle changes them, whichever of its functions is called.
SETTERS = ((type(core.globals()), "__setitem__"), (framework.GlobalThreadLocal, "__setattr__"))


def _has_views() -> bool:
    return bool(core.globals()["FLAGS_use_stride_kernel"])


def refresh() -> None:
    set_process_mode(Mode.UNFIT_PADDLE, not (_has_views() and framework.in_dygraph_mode()))


def watched(setter: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(setter)
    def set_and_refresh(self: Any, name: str, value: Any) -> None:
        setter(self, name, value)
        if name in ("FLAGS_use_stride_kernel", "_dygraph_tracer_"):
            refresh()

    return set_and_refresh


def check() -> None:
    if not _has_views():
        raise RuntimeError(
            "ported code cannot run while FLAGS_use_stride_kernel is off, as Paddle then copies "
            "views and writes to them are lost: leave that flag on"
        )
    if not framework.in_dygraph_mode() and not in_to_static_mode():
        raise RuntimeError(
            "ported code cannot run after paddle.enable_static(), as its tensors are eager: "
            "call paddle.disable_static() first"
        )
