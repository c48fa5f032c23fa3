import pytest
from support.commands import run, write

WRAPPED = """
    import functools

    def renaming(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            if "dim" in kwargs:
                raise TypeError("no dim here")
            return function(*args, **{"x" if k == "input" else k: v for k, v in kwargs.items()})
        return wrapper

    @renaming
    def unsqueeze(x, axis):
        raise SystemExit("it was called")
"""
INDEX_SELECT = """
    from typing import Optional, Union
    Index = Union[{}, "Tensor"]
    @accepts("input, dim: int, index, *, out=None", x="input", axis="dim")
    def index_select(x, index: Optional[Index], axis=0): ...
"""
# A module, and a phrase of each line that is printed for it.
CASES = {
    "agrees": ('@accepts(x="input", axis="dim")\ndef unsqueeze(x, axis): ...', []),
    "retired overloads": ("def linspace(start, end, steps, **options): ...", []),
    "not adapted": ("def unsqueeze(x, dim): ...", ["does not take torch's parameter 'input'"]),
    "not in torch, or private": ("def novel(x): ...\ndef _stack(x): ...", []),
    "misspelt": (
        '@accepts(keepdims="keepdm")\ndef amax(input, dim=None, keepdims=False, *, out=None): ...',
        ["parameter 'keepdim'", "declares 'keepdm'"],
    ),
    "an overload": (
        "def max(input, dim=None, keepdim=False, *, out=None): ...",
        ["parameter 'other'", "'other' goes to 'dim'"],
    ),
    "too few positionals": (
        "def unsqueeze(input, *, dim): ...",
        ["does not take unsqueeze(input, dim)"],
    ),
    "sizes one by one": (
        "def ones(size, **options): ...",
        ["does not take ones(*size)"],
    ),
    "by position": (
        "def sum(input, dim=None, dtype=None, keepdim=False, out=None): ...",
        ["'keepdim' goes to 'dtype'"],
    ),
    "by default": (
        '@accepts(axis="dim")\ndef argmax(input, axis=0, keepdim=False, *, out=None): ...',
        ["the default of 'axis' is 0, and torch's for 'dim' is None"],
    ),
    "by a form's default": (
        '@accepts("input, diagonal=1, *, out=None", k="diagonal")\ndef tril(input, k=0): ...',
        ["the default of 'k' is 1"],
    ),
    "a guard that takes over": (INDEX_SELECT.format("int"), ["allow int for 'index'"]),
    "a guard that does not": (INDEX_SELECT.format("list[int]"), []),
    "a wrapper": (WRAPPED, ["parameter 'dim'"]),
    "a Python function of torch": (
        "def split(tensor, sections, dim=0): ...",
        ["parameter 'split_size_or_sections'"],
    ),
    "no signature": ("from builtins import max", ["has no signature"]),
}


@pytest.mark.parametrize("source, phrases", CASES.values(), ids=CASES)
def test_each_finding_gets_a_line(source, phrases, tmp_path, capsys):
    write(tmp_path, library=source)
    status, lines = run(tmp_path, capsys, "audit", "library")
    assert (status, len(lines)) == (int(bool(phrases)), len(phrases)), lines
    for line, phrase in zip(lines, phrases, strict=True):
        assert phrase in line and line.partition(": ")[0] in source


def test_any_module_may_be_the_reference(tmp_path, capsys):
    write(
        tmp_path,
        library="""
        def det(A): ...
        @accepts(size="in_features")
        class Linear:
            def __init__(self, size, out_features, bias=False, device=None, dtype=None): ...
        """,
    )
    assert run(tmp_path, capsys, "audit", "library", "--against", "torch.linalg")[1] == [
        "det: does not take torch.linalg's parameter 'out'"
    ]
    assert run(tmp_path, capsys, "audit", "library", "--against", "torch.nn")[1] == [
        "Linear: the default of 'bias' is False, and torch.nn's for 'bias' is True"
    ]


def test_a_module_that_does_not_import_gets_one_line(tmp_path, capsys):
    write(tmp_path, library="1 / 0")
    status, (line,) = run(tmp_path, capsys, "audit", "library")
    assert status == 2 and "cannot import library: ZeroDivisionError" in line


def test_paddle_is_audited_through_its_own_wrappers(tmp_path, capsys):
    status, lines = run(tmp_path, capsys, "audit", "paddle")
    names = {line.partition(":")[0] for line in lines}
    assert status == 1 and {"split", "max", "sort"} <= names
    assert not {"unsqueeze", "index_select"} & names
