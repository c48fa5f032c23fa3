"""A check that repeating a call keeps neither memory nor references."""

import gc
import sys
import tracemalloc

_CALLS = 300

# CPython keeps thousands of attribute names alive. The function was renamed in 3.13.
_clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


def assert_no_leak(call, *watched, raises=()):
    """Fail if `call()` keeps memory, or changes the reference count of a `watched` object.

    For an error path, `raises` is the exception that each call must raise. Memory is what
    Python's allocators hand out; a leak from C++ `new` is left to a test under a memory cap.
    """

    def measure():
        for _ in range(_CALLS):
            try:
                call()
            except raises:
                continue
            assert not raises, f"the call did not raise {raises}"
        # The young generations are enough, and a full collection is slow beside torch.
        gc.collect(1)
        _clear_caches()
        return tracemalloc.get_traced_memory()[0], [sys.getrefcount(each) for each in watched]

    gc.disable()
    tracemalloc.start()
    try:
        memory, references = measure()
        # Caches and free lists stop growing; a leak shows in every round.
        for _ in range(8):
            memory_before, references_before = memory, references
            memory, references = measure()
            if memory - memory_before < 4 * _CALLS and references == references_before:
                return
    finally:
        tracemalloc.stop()
        gc.enable()
    raise AssertionError(
        f"{_CALLS} calls kept {memory - memory_before} bytes, and took the reference counts "
        f"from {references_before} to {references}"
    )
