"""The `tensorcompat` command.

Each module of this package whose name has no leading underscore is a subcommand. The first line of
its docstring is its line in `--help`, and it defines two functions:

    def add_arguments(parser: argparse.ArgumentParser) -> None: ...
    def main(arguments: argparse.Namespace) -> int: ...  # the exit status

Only the subcommand that was asked for is imported. It imports torch or Paddle inside `main`, so
that its own `--help` is quick too, and raises `CommandError` for what the user can put right.
"""

from __future__ import annotations

import argparse
import ast
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import __version__


class CommandError(Exception):
    """Ends the command with this message, no traceback, and the exit status 2."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default that of the process, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="tensorcompat", description="Tools for PyTorch's call forms and for ported code."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="subcommand", metavar="COMMAND", required=True)
    modules = {}
    for file in sorted(Path(__file__).parent.glob("[!_]*.py")):
        description = ast.get_docstring(ast.parse(file.read_bytes())) or ""
        subparser = subparsers.add_parser(
            file.stem,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if words[:1] == [file.stem]:
            modules[file.stem] = importlib.import_module(f"{__name__}.{file.stem}")
            modules[file.stem].add_arguments(subparser)
    arguments = parser.parse_args(words)
    try:
        status: int = modules[arguments.subcommand].main(arguments)
    except CommandError as error:
        print(f"tensorcompat {arguments.subcommand}: {error}", file=sys.stderr)
        return 2
    return status
