"""What this run of the tests has compared with torch."""

import contextlib
import sys
from collections import Counter
from unittest import mock

from tensorcompat.paddle import _namespace, _registry
from tensorcompat.paddle._builtins import PORTED

NAMES = set()
SAMPLES = Counter()  # "agree", "refused" and "wrong"

_CLASSES = [table for table in vars(_registry).values() if isinstance(table, _registry.Attributes)]


def _asked_by_a_test():
    frame = sys._getframe()
    while frame and frame.f_builtins is not PORTED:
        frame = frame.f_back
    return frame and not frame.f_globals.get("__name__", "").startswith("tensorcompat.")


def _forget_lookups():
    """Empty the caches in front of the registry, so that it sees every name again."""
    caches = {name: vars(_namespace.namespace(name)) for name in _namespace.NAMESPACES}
    for owner, cached in {**caches, **{table.owner: table for table in _CLASSES}}.items():
        for name in list(cached):
            sources = _namespace.NAMESPACES.get(owner, [owner])
            if any(f"{source}.{name}" in _registry.DEFINITIONS for source in sources):
                del cached[name]


@contextlib.contextmanager
def recording():
    """Note the names that ported test code uses in this block, unless the block fails."""
    used, find = set(), _registry.find

    def find_and_note(path):
        definition = find(path)
        if definition and _asked_by_a_test():
            used.add(path)
        return definition

    _forget_lookups()
    with mock.patch.object(_registry, "find", find_and_note):
        yield
    NAMES.update(used)
