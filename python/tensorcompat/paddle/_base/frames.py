"""Finding the user's own line, for an error to show."""

import linecache
import sys
import traceback
from collections.abc import Iterable
from types import FrameType

from .ported import NEVER_PORTED

_NOT_USERS = {*NEVER_PORTED, "torch", "numpy", *sys.stdlib_module_names}


def is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_USERS


def users_line(error: BaseException | None = None) -> str:
    """The innermost line outside the port, of a traceback or else of the running code."""
    frames: Iterable[tuple[FrameType, int]] = traceback.walk_stack(sys._getframe())
    if error is not None:
        frames = [*reversed(list(traceback.walk_tb(error.__traceback__))), *frames]
    for frame, number in frames:
        if is_users(frame):
            file = frame.f_code.co_filename
            return f"{file}:{number}: {linecache.getline(file, number).strip()}".rstrip(": ")
    return "an unknown line"
