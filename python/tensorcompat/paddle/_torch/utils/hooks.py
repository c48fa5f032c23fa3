"""What registering a hook returns."""

import itertools
from collections import OrderedDict
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

# Negative, as layers keep hooks under these ids beside those that Paddle counts up from 0.
_ids = itertools.count(-1, -1)


@covers("torch.utils.hooks.RemovableHandle")
class RemovableHandle:
    """A key into a table of hooks, and into the tables that hold their options."""

    def __init__(self, hooks_dict: dict[int, Any], *, extra_dict: Any = None) -> None:
        extra = [extra_dict] if isinstance(extra_dict, dict) else extra_dict or []
        self._tables = [hooks_dict, *extra]
        self.id = next(key for key in _ids if key not in hooks_dict)  # a table may be unpickled

    def remove(self) -> None:
        for table in self._tables:
            table.pop(self.id, None)

    def __enter__(self) -> "RemovableHandle":
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def add_hook(
    hooks: OrderedDict[int, Any], hook: Any, first: bool = False, *marks: dict[int, bool]
) -> RemovableHandle:
    """Put a hook into its table, and its id into each of `marks`."""
    handle = RemovableHandle(hooks, extra_dict=list(marks))
    for table in marks:
        table[handle.id] = True
    hooks[handle.id] = hook
    hooks.move_to_end(handle.id, last=not first)
    return handle
