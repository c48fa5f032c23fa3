"""Run a PyTorch script or module on Paddle, with every library that it imports.

    tensorcompat run train.py --epochs 3
    tensorcompat run -m pytest tests/
    tensorcompat run --nproc-per-node 2 train.py

`torch` is ours for all code, in child processes too, whether or not a real one is installed.
Paddle and the packages that are built on it keep Paddle's meaning.
"""

import argparse
from pathlib import Path

from . import CommandError, _ranks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # or the script's own options could be taken for ours
    parser.add_argument(
        "--native",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="one more package that keeps Paddle's meaning; may be repeated",
    )
    parser.add_argument(
        "-m", "--module", action="store_true", help="the script is a module, as for python -m"
    )
    _ranks.add_arguments(parser)
    parser.add_argument(
        "command", nargs=argparse.PARSER, metavar="script", help="and its arguments"
    )


def main(arguments: argparse.Namespace) -> int:
    from tensorcompat.paddle import install
    from tensorcompat.paddle._hook.launch import launch

    def prepare() -> None:
        try:
            install(whole_process=True, native=arguments.native)
        except (ValueError, RuntimeError) as error:
            raise CommandError(error) from None
        except ModuleNotFoundError as error:
            raise CommandError(f"{error}: pip install 'tensorcompat[paddle]'") from None

    command = arguments.command[arguments.command[0] == "--" :]
    if not arguments.module and not Path(command[0]).is_file():
        raise CommandError(f"cannot open {command[0]!r}: no such file")
    if _ranks.are_asked_for(arguments):
        options = [f"--native={name}" for name in arguments.native] + ["-m"] * arguments.module
        return _ranks.run(arguments, [*options, "--", *command])
    report = _ranks.watched(*arguments.watched) if arguments.watched else None
    return launch(command, is_module=arguments.module, prepare=prepare, report=report)
