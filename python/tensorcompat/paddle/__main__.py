"""`python -m tensorcompat.paddle train.py [arguments]`"""

import argparse
import sys
from pathlib import Path

from ._hook.install import install, widen
from ._hook.launch import launch
from ._hook.policy import Reach


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tensorcompat.paddle",
        description="Run a PyTorch script, and all code that is not installed, on Paddle.",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="the script is a module")
    parser.add_argument(
        "command", nargs=argparse.PARSER, metavar="script", help="and its arguments"
    )
    arguments = parser.parse_args()
    if not arguments.is_module and not Path(arguments.command[0]).is_file():
        parser.error(f"cannot open {arguments.command[0]!r}: no such file")
    return arguments


def _prepare() -> None:
    install()
    widen(Reach.UNINSTALLED)


if __name__ == "__main__":
    _given = _arguments()
    sys.exit(launch(_given.command, is_module=_given.is_module, prepare=_prepare))
