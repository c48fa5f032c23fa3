"""Running a script or a module as `python` would, in this process."""

import builtins
import runpy
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType


def launch(
    command: list[str],
    *,
    is_module: bool,
    prepare: Callable[[], None],
    report: Callable[[Exception], None] | None = None,
) -> int:
    """Call `prepare`, then run `command[0]` with its arguments. Returns the exit status.

    An error that ends the script is printed, and then given to `report`.
    """
    script = Path(command[0]).absolute()
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # the launcher's own folder, or the working directory
    prepare()
    sys.argv = list(command)
    sys.path.insert(0, str(Path.cwd() if is_module else script.resolve().parent))

    # Not runpy's public functions, which take __main__ away before threads and exit handlers end.
    main = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    try:
        if is_module:
            runpy._run_module_as_main(command[0])  # type: ignore[attr-defined]
        else:
            loader = SourceFileLoader("__main__", str(script))
            vars(main).update(__file__=str(script), __loader__=loader, __cached__=None)
            exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), vars(main))
    except Exception as error:
        error.with_traceback(_from_the_script(error.__traceback__))
        sys.excepthook(type(error), error, error.__traceback__)
        if report:
            report(error)
        return 1
    return 0


def _from_the_script(traceback: TracebackType | None) -> TracebackType | None:
    while traceback and traceback.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        traceback = traceback.tb_next
    return traceback
