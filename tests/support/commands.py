"""Running the `tensorcompat` command on modules that a test writes."""

import importlib
import sys
import textwrap

from tensorcompat._cli import main


def write(folder, **modules):
    """A double underscore in the middle of a name stands for a dot."""
    for name, text in modules.items():
        path = folder / (name.replace("__", "/").replace("/init", "/__init__") + ".py")
        path.parent.mkdir(exist_ok=True)
        path.write_text("from tensorcompat import accepts\n" + textwrap.dedent(text))


def run(folder, capsys, *words):
    """The exit status and the printed lines. The modules of `folder` are forgotten afterwards."""
    path, writes = sys.path[:], sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        status = main(words)
    finally:
        sys.path[:], sys.dont_write_bytecode = path, writes
        own = {each.stem for each in folder.iterdir()}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]
    printed = capsys.readouterr()
    return status, (printed.out + printed.err).splitlines()
