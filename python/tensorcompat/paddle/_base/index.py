"""Which module defines each of PyTorch's names, so that using one loads no other.

`python tools/name_index.py` writes the file: a module on a line, then its names, indented. If the
module leaves them out, its line gives the reason after a colon.
"""

import os
from collections.abc import Iterator


def data_lines(file: str) -> Iterator[str]:
    """The lines of a data file in this folder. Not read by `open`, which a user's test may mock."""
    path = os.path.join(os.path.dirname(__file__), file)
    yield from __loader__.get_data(path).decode().splitlines()  # type: ignore[name-defined]


def _read() -> tuple[dict[str, str], dict[str, str]]:
    index, left_out, module, reason = {}, {}, "", ""
    for line in data_lines("index.txt"):
        if not line.startswith(" "):
            module, _, reason = line.partition(": ")
            continue
        index.update(dict.fromkeys(line.split(), module))
        if reason:
            left_out.update(dict.fromkeys(line.split(), reason))
    return index, left_out


INDEX, LEFT_OUT = _read()
