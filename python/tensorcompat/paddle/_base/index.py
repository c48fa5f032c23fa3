"""Which module defines each of PyTorch's names, so that using one loads no other.

`python tools/name_index.py` writes the file: a module on a line, then its names, indented.
"""

from importlib.resources import files


def _read() -> dict[str, str]:
    index, module = {}, ""
    for line in files(__package__).joinpath("index.txt").read_text("utf-8").splitlines():
        if line.startswith(" "):
            index.update(dict.fromkeys(line.split(), module))
        else:
            module = line
    return index


INDEX = _read()
