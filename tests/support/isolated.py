"""Runs code that could crash, hang or eat memory in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

# The cap is on growth, because AddressSanitizer reserves terabytes of address space at start.
_PRELUDE = """\
import sys
import tensorcompat
if sys.platform == "linux":
    import resource
    with open("/proc/self/statm") as statm:
        cap = int(statm.read().split()[0]) * resource.getpagesize() + int(sys.argv[1]) * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
exec(compile(sys.stdin.read(), "<isolated>", "exec"), {"__name__": "__main__"})
"""


def run_isolated(code, *, seconds=60, megabytes=512):
    """Run `code` in a new interpreter and return what it printed. Fails unless it exits with 0.

    It may take `seconds`, and on Linux `megabytes` beyond what importing tensorcompat took.
    """
    inherited = os.environ.get
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(Path(__file__).parents[1]), inherited("PYTHONPATH")])
        ),
        # AddressSanitizer's small blocks come out of its reserve, so they need a cap of their own.
        "ASAN_OPTIONS": f"{inherited('ASAN_OPTIONS', '')}:allocator_may_return_null=1"
        f":quarantine_size_mb=16:hard_rss_limit_mb={megabytes + 512}",
    }
    result = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", _PRELUDE, str(megabytes)],
        input=textwrap.dedent(code),
        env=environment,
        capture_output=True,
        text=True,
        timeout=seconds,
    )
    assert result.returncode == 0, f"exit status {result.returncode}\n{result.stderr[-4000:]}"
    return result.stdout
