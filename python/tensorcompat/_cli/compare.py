"""Run a script on PyTorch and on Paddle, and name the first layer that differs.

Both runs get the same seed. The output of each layer and each gradient are compared, and after each
step of an optimizer the run on Paddle goes on from PyTorch's weights, so that rounding does not
build up. The exit status is 1 if something differs.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import closing, suppress
from pathlib import Path

from . import CommandError
from ._compare.journal import Journal, Settings

_WATCHER = str(Path(__file__).with_name("_compare") / "watcher.py")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--calls", type=int, default=2000, help="stop after this many calls of layers (2000)"
    )
    parser.add_argument(
        "--tolerance", type=float, default=1e-3, help="relative to a tensor's size (0.001)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for torch, NumPy and random (0)")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the script is a module")
    parser.add_argument(
        "command", nargs=argparse.PARSER, metavar="script", help="and its arguments"
    )


def main(arguments: argparse.Namespace) -> int:
    if not arguments.is_module and not Path(arguments.command[0]).is_file():
        raise CommandError(f"cannot open {arguments.command[0]!r}: no such file")
    if arguments.calls < 1 or not arguments.tolerance > 0 or not 0 <= arguments.seed < 2**32:
        raise CommandError("--calls and --tolerance must be above 0, and --seed fit in 32 bits")
    torch = importlib.util.find_spec("torch")
    if torch is None or not torch.has_location:
        raise CommandError("it needs a real PyTorch to compare with: pip install torch==2.13.0")
    settings = Settings(**{name: getattr(arguments, name) for name in Settings._fields})
    with tempfile.TemporaryDirectory() as folder, closing(Journal(Path(folder))) as journal:
        journal.put("settings", settings)
        print(f"Comparing at most {settings.calls} calls of layers.", flush=True)
        if failure := _run("PyTorch", [], journal):
            raise CommandError(f"the script fails on PyTorch itself:\n{failure}")
        if not journal.get("calls on PyTorch"):
            raise CommandError("the script calls no torch.nn.Module: there is nothing to compare")
        failure = _run("Paddle", ["-m", "tensorcompat", "run"], journal)
        difference = journal.get("difference")
        if difference or failure:
            print(difference or f"The script fails on Paddle:\n{failure}")
        calls, gradients = journal.get("calls on Paddle") or (0, 0)
        ending = "." if difference or failure else ": all agree."
        print(f"Compared {calls} calls and {gradients} gradients{ending}")
        if reason := journal.get("stopped early"):
            print(f"The script was stopped {reason}.")
        return 1 if difference or failure else 0


def _run(side: str, launcher: list[str], journal: Journal) -> str | None:
    """Shows progress in place of the script's output, whose end it returns if that fails."""
    command = [sys.executable, *launcher, _WATCHER, side, str(journal.folder)]
    environment = {"PYTHONHASHSEED": "0", **os.environ}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        shown = None
        while process.returncode is None:
            if (calls := (journal.get(f"calls on {side}") or [0])[0]) != shown:
                print(f"  on {side}: {(shown := calls)} calls", file=sys.stderr, flush=True)
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)
        output.seek(0)
        ending = "".join(deque(output, 30)).rstrip()
    return (ending or f"exit status {process.returncode}") if process.returncode else None
