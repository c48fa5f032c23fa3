"""Ports a child process as its parent was, which put this folder on PYTHONPATH.

A child that never asks for torch or Paddle imports nothing more.
"""

import importlib
import os
import sys

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from tensorcompat.paddle._hook.importer import Finder

# Read now, as the child may change its environment before it imports torch.
_REACH, *_NATIVE = os.environ.get("TENSORCOMPAT_PORT", "").split(" ")


def _inherit() -> "Finder":
    from tensorcompat.paddle._hook.importer import FINDER
    from tensorcompat.paddle._hook.install import widen
    from tensorcompat.paddle._hook.policy import Reach

    widen(Reach(_REACH), native=_NATIVE)
    return FINDER


class _Waiting:
    """Stands in `sys.meta_path` for the port's finder until that is needed."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in ("torch", "paddle"):
            return None
        return self._finder().find_spec(name)

    def find_distributions(self, context: object = None) -> object:
        if (getattr(context, "name", None) or "torch").lower() != "torch":
            return []
        return self._finder().find_distributions(context)

    def _finder(self) -> "Finder":
        if self in sys.meta_path:  # type: ignore[comparison-overlap]
            sys.meta_path.remove(self)  # type: ignore[arg-type]
        return _inherit()


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    # The child may be the Python of another environment.
    if _REACH and any(finder.find_spec("tensorcompat", None) for finder in sys.meta_path):
        if _REACH == "process":
            sys.meta_path.insert(0, _Waiting())  # type: ignore[arg-type]
        else:
            _inherit()

    # The environment's own sitecustomize, which this one hides.
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _start()
