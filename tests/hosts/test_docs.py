"""Every Python example of the manual runs, in a namespace that its page shares."""

import doctest
import re
import sys
import types
from pathlib import Path

import pytest
import tensorcompat.paddle

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page):
    return re.findall(r"^```py(?:thon|con)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    request.addfinalizer(tensorcompat.paddle.uninstall)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for number, source in enumerate(examples(page)):
        if named := re.match(r"# (\w+\.py)\n", source):  # a file that a later example imports
            (tmp_path / named[1]).write_text(source)
        elif source.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
            test.globs = vars(module)
            assert not runner.run(test, clear_globs=False).failed
        else:
            file = tmp_path / f"example_{number}.py"  # tracers read a function's source
            file.write_text(source, "utf-8")
            exec(compile(source, file, "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
