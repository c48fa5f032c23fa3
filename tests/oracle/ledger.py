"""What this run of the tests has compared with torch."""

import contextlib
import functools
import inspect
import sys
from collections import Counter
from unittest import mock

from tensorcompat.paddle._base import namespace, registry
from tensorcompat.paddle._base.ported import PORTED

NAMES = set()
SAMPLES = Counter()  # by "" or sampling.SECOND, and the outcome from verdicts.py

_CLASSES = [table for table in vars(registry).values() if isinstance(table, registry.Attributes)]
# For each open recording, by id: the code that ran, and the values that were used or compared.
_evidence = []


def _is_ours(frame):
    return frame.f_globals.get("__name__", "").startswith("tensorcompat.")


def _asked_by_a_test():
    frame = sys._getframe()
    while frame and (frame.f_builtins is not PORTED or frame.f_code.co_name == "__getattribute__"):
        frame = frame.f_back
    return frame and not _is_ours(frame)


def _forget_lookups():
    """Empty the caches in front of the registry, so that it sees every name again."""
    caches = {name: namespace.fetched(namespace.namespace(name)) for name in namespace.NAMESPACES}
    for owner, cached in {**caches, **{table.owner: table for table in _CLASSES}}.items():
        for name in list(cached):
            sources = namespace.NAMESPACES.get(owner, [owner])
            if any(f"{source}.{name}" in registry.DEFINITIONS for source in sources):
                del cached[name]


def note_compared(value):
    """A value is in a result or was given to a call, and so vouches for its classes too."""
    for seen in _evidence:
        seen.update({id(cls): cls for cls in type(value).__mro__})
        if not hasattr(type(value), "__dlpack__"):  # Holding tensors would change their lifetimes.
            seen[id(value)] = value if isinstance(value, int | float | str | None) else None


def _note_call(frame, event, argument):
    if event == "c_call":
        _evidence[-1][id(argument)] = None
    elif event == "call":
        code = _evidence[-1][id(frame.f_code)] = frame.f_code
        caller = frame.f_back
        if caller and caller.f_builtins is PORTED and not _is_ours(caller):
            count = code.co_argcount + code.co_kwonlyargcount + 2  # with *args and **kwargs
            for value in map(frame.f_locals.get, code.co_varnames[:count]):
                note_compared(value)
                if type(value) in (tuple, list, dict):
                    for item in value.values() if type(value) is dict else value:
                        note_compared(item)


def _was_exercised(value, seen):
    """Whether a function's code ran, a class was put to use, or a constant was used or compared."""
    if isinstance(value, type) or not (callable(value) or hasattr(value, "__get__")):
        return id(value) in seen
    if not callable(value):
        return True  # To read a property is to call it.
    if isinstance(value, functools.partial):
        return _was_exercised(value.func, seen)
    if inspect.isbuiltin(value):
        return id(value) in seen
    if id(getattr(value, "__code__", value)) in seen:
        return True
    return hasattr(value, "__wrapped__") and _was_exercised(value.__wrapped__, seen)


@contextlib.contextmanager
def recording():
    """Note the names that ported test code both asks for and exercises, unless the block fails."""
    asked, seen, find, profiler = {}, {}, registry.find, sys.getprofile()

    def find_and_note(path):
        definition = find(path)
        if definition and _asked_by_a_test():
            asked[path] = definition
        return definition

    _forget_lookups()
    _evidence.append(seen)
    try:
        with mock.patch.object(registry, "find", find_and_note):
            sys.setprofile(_note_call)
            yield
    finally:
        sys.setprofile(profiler)
        _evidence.pop()
    NAMES.update(path for path, found in asked.items() if _was_exercised(found.value(), seen))
