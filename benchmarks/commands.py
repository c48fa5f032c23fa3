"""`tensorcompat stubs` and `audit` on a module of 1,000 adapted functions, after the imports."""

from collections.abc import Iterator

from harness import Row, Section, in_subprocess, installed

SCRIPT = """
import contextlib, io, os, sys, tempfile, time, types
import torch
from tensorcompat._cli import main

FUNCTION = '''
@accepts("input, dim: int, keepdim=False, *, out=None", x="input", axis="dim")
def f{}(x: list[float], axis: int | None = None, keepdim: bool = False) -> float: ...
'''
reference = sys.modules["reference"] = types.ModuleType("reference")
for number in range(1000):
    setattr(reference, f"f{number}", [torch.max, torch.sum, torch.var, torch.sort][number % 4])
with tempfile.TemporaryDirectory() as folder:
    with open(os.path.join(folder, "large.py"), "w") as file:
        file.write("from tensorcompat import accepts" + "".join(map(FUNCTION.format, range(1000))))
    sys.path.insert(0, folder)
    import large

    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(WORDS) < 2
    print(time.process_time() - start)
"""


def sections() -> Iterator[Section]:
    if installed("torch") and installed("mypy"):
        commands = [["stubs", "large"], ["audit", "large", "--against", "reference"]]
        rows = [Row(words[0], in_subprocess(f"WORDS = {words}{SCRIPT}")) for words in commands]
        yield Section("The commands on 1,000 functions", rows, max_rounds=1)
