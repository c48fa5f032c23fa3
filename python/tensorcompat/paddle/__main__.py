"""`python -m tensorcompat.paddle train.py [arguments]`"""

import argparse
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType

from . import install
from ._base.ported import PORTED
from ._hook.importer import FINDER


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tensorcompat.paddle",
        description="Run a PyTorch script, and the modules in its folder, on Paddle.",
    )
    parser.add_argument(
        "command", nargs=argparse.PARSER, metavar="script", help="and its arguments"
    )
    arguments = parser.parse_args()
    if not Path(arguments.command[0]).is_file():
        parser.error(f"cannot open {arguments.command[0]!r}: no such file")
    return arguments


def _from_the_script(traceback: TracebackType | None) -> TracebackType | None:
    while traceback and traceback.tb_frame.f_builtins is not PORTED:
        traceback = traceback.tb_next
    return traceback


def _run() -> None:
    sys.argv = _arguments().command
    script = Path(sys.argv[0]).absolute()
    install()
    FINDER.folder = script.resolve().parent
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # the working directory, which `python train.py` does not search
    sys.path.insert(0, str(FINDER.folder))

    # Not runpy, which takes __main__ away again before threads and exit handlers have finished.
    main = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", str(script))
    vars(main).update(__file__=str(script), __loader__=loader, __builtins__=PORTED)
    try:
        exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), vars(main))
    except Exception as error:
        error.with_traceback(_from_the_script(error.__traceback__))
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


if __name__ == "__main__":
    _run()
