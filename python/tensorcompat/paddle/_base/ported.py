"""Which code is ported, and so has PyTorch's meaning.

The port's own modules start with `__builtins__ = PORTED`, which one pointer comparison tells. All
other code keeps the real builtins, and a rule from `install` is asked once about each file.
"""

import builtins
import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from tensorcompat._core import always_native, judge_callers, ported_builtins

from .fates import is_module
from .namespace import namespace

PORTED: Any = ported_builtins  # a type checker expects `__builtins__` to be a module

NEVER_PORTED = ("paddle", "tensorcompat")

Globals = Mapping[str, Any]
# Whether the code with these globals is ported. None if it takes the meaning of its caller.
Rule = Callable[[Globals], bool | None]

# The rule's answers, by `__file__` or else `__name__`. csrc/caller.cpp reads them.
VERDICTS: dict[str, bool | None] = {}
_rule: Rule = lambda scope: False  # noqa: E731


def set_rule(rule: Rule) -> None:
    global _rule
    _rule = rule
    VERDICTS.clear()


def verdict(scope: Globals) -> bool | None:
    if scope.get("__builtins__") is PORTED:
        return True
    if str(scope.get("__name__")).partition(".")[0] in NEVER_PORTED:
        always_native(scope)  # kernels and Paddle ask most often
        return VERDICTS.setdefault(scope.get("__file__", scope["__name__"]), False)
    source = scope.get("__file__", scope.get("__name__"))
    if not isinstance(source, str):
        return _rule(scope)
    try:
        return VERDICTS[source]
    except KeyError:
        pass
    return VERDICTS.setdefault(source, _rule(scope))


def is_ported(frame: FrameType | None) -> bool:
    while frame:
        found = frame.f_builtins is PORTED or verdict(frame.f_globals)
        if found is not None:
            return found
        frame = frame.f_back
    return bool(_rule({"__name__": "__main__"}))  # a thread works for the main program


class _View(ModuleType):
    """A standard module as ported code sees it: the same, but for a few names."""

    def __init__(self, module: ModuleType, **changed: object) -> None:
        super().__init__(module.__name__)  # which makes the dict, on CPython 3.10
        vars(self).clear()
        vars(self).update(changed, __wrapped__=module, __name__=module.__name__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__wrapped__, name)

    def __dir__(self) -> list[str]:
        return dir(self.__wrapped__)


def is_torch(name: str) -> bool:
    return name.partition(".")[0] == "torch"


def ported_import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """`__import__` for ported code beside a real torch, which keeps its place in `sys.modules`."""
    if level or not is_torch(name):
        module = builtins.__import__(name, globals, locals, fromlist or (), level)
        # C code imports with an empty list here, and reads its module from sys.modules.
        return _VIEWS.get(id(module), module)
    module = namespace(name)
    # Left to itself, `from torch import x` would go on to a real torch's sys.modules["torch.x"].
    for item in fromlist or ():
        try:
            getattr(module, "__all__" if item == "*" else item)
        except AttributeError as error:
            raise ImportError(str(error), name=name) from None
    return module if fromlist else namespace("torch")


def _import_module(name: str, package: str | None = None) -> ModuleType:
    name = importlib.util.resolve_name(name, package)
    return namespace(name) if is_torch(name) else importlib.import_module(name)


def _find_spec(name: str, package: str | None = None) -> ModuleSpec | None:
    if is_torch(name):
        return namespace(name).__spec__ if is_module(name) else None
    return importlib.util.find_spec(name, package)


_util = _View(importlib.util, find_spec=_find_spec)
_VIEWS = {
    id(importlib): _View(
        importlib, import_module=_import_module, __import__=ported_import, util=_util
    ),
    id(importlib.util): _util,
}
PORTED.update(vars(builtins), __import__=ported_import)
judge_callers(VERDICTS, lambda: is_ported(sys._getframe(1)))
