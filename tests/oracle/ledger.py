"""What this run of the tests has compared with torch."""

import contextlib
import sys
from collections import Counter
from unittest import mock

from tensorcompat.paddle._base import namespace, registry
from tensorcompat.paddle._base.ported import PORTED

NAMES = set()
SAMPLES = Counter()  # "agree", "refused" and "wrong"

_CLASSES = [table for table in vars(registry).values() if isinstance(table, registry.Attributes)]


def _asked_by_a_test():
    frame = sys._getframe()
    while frame and frame.f_builtins is not PORTED:
        frame = frame.f_back
    return frame and not frame.f_globals.get("__name__", "").startswith("tensorcompat.")


def _forget_lookups():
    """Empty the caches in front of the registry, so that it sees every name again."""
    caches = {name: vars(namespace.namespace(name)) for name in namespace.NAMESPACES}
    for owner, cached in {**caches, **{table.owner: table for table in _CLASSES}}.items():
        for name in list(cached):
            sources = namespace.NAMESPACES.get(owner, [owner])
            if any(f"{source}.{name}" in registry.DEFINITIONS for source in sources):
                del cached[name]


@contextlib.contextmanager
def recording():
    """Note the names that ported test code uses in this block, unless the block fails."""
    used, find = set(), registry.find

    def find_and_note(path):
        definition = find(path)
        if definition and _asked_by_a_test():
            used.add(path)
        return definition

    _forget_lookups()
    with mock.patch.object(registry, "find", find_and_note):
        yield
    NAMES.update(used)
