import subprocess
import sys
from pathlib import Path

import pytest
import tensorcompat
from tensorcompat import _cli

SUBCOMMANDS = sorted(file.stem for file in Path(_cli.__file__).parent.glob("[!_]*.py"))


def test_help_lists_every_subcommand_and_imports_nothing_heavy():
    script = f"""
import sys
from tensorcompat._cli import main
for words in [[], *([name] for name in {SUBCOMMANDS})]:
    try:
        main([*words, "--help"])
    except SystemExit as stop:
        assert stop.code == 0
assert not {{"torch", "paddle", "mypy"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(f"usage: tensorcompat {name}" in done.stdout for name in SUBCOMMANDS)


def test_the_package_runs_as_the_command():
    printed = subprocess.check_output([sys.executable, "-m", "tensorcompat", "--version"])
    assert printed.decode().split() == ["tensorcompat", tensorcompat.__version__]


@pytest.mark.parametrize("words", [[], ["stub"]])
def test_a_missing_or_unknown_subcommand_is_a_usage_error(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        _cli.main(words)
    assert "usage: tensorcompat" in capsys.readouterr().err
