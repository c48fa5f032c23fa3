"""Runs one function on many threads at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor


def run_on_threads(work, count=8):
    """Call `work(index)` on `count` threads that start together and switch often."""
    start = threading.Barrier(count)

    def run(index):
        start.wait()
        return work(index)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(run, range(count)))
    finally:
        sys.setswitchinterval(interval)
