"""Print docs/coverage.md from the declarations of tensorcompat.paddle."""

import ast
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tensorcompat.paddle._base import registry
from tensorcompat.paddle._base.namespace import NAMESPACES

INTRODUCTION = """\
# Coverage of PyTorch

What [ported code](porting.md) can use. A test compares each of these {count:,} names with
torch 2.13, short of the few that can only refuse. Any other name is an AttributeError. Made by
`python tools/coverage_page.py > docs/coverage.md`.
"""


def quoted(names: Iterable[str]) -> str:
    return " ".join(f"`{name}`" for name in names)


def wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def text_of(node: ast.expr) -> str:
    """A string in the source, with an ellipsis for each part that is known only at run time."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(text_of, node.values))
    return str(node.value) if isinstance(node, ast.Constant) else "…"


def refusals() -> Iterator[str]:
    package = Path(registry.__file__).parents[1]
    for file in sorted(package.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "unsupported":
                api, argument, reason = map(text_of, node.args)
                family = file.stem.strip("_").replace("_", " ")
                yield f"| {family if api == '…' else f'`{api}`'} | {argument} | {reason} |"


def page() -> Iterator[str]:
    covered = registry.everything()
    yield INTRODUCTION.format(count=len(covered))
    yield "## Known gaps\n\nThese calls raise NotImplementedError.\n"
    yield "| API or family | with | why |\n|---|---|---|"
    yield from sorted(set(refusals()))

    yield "\nThese names are left out. One marked † can be imported, and raises when it is called."
    yield "\n| names | why |\n|---|---|"
    gaps = defaultdict(list)
    for path, reason in sorted(registry.GAPS.items()):
        gaps[reason].append(f"`{path}`" + "†" * (path in registry.PLACEHOLDERS))
    yield from (f"| {' '.join(names)} | {reason} |" for reason, names in gaps.items())

    owners = defaultdict(list)
    for path in covered:
        owner, _, name = path.rpartition(".")
        owners[owner].append(name)
    for owner, names in sorted(owners.items()):
        yield f"\n## `{owner}`\n\n{wrapped(quoted(names))}"
        paths = [path for path, sources in NAMESPACES.items() if sources[1:] == (owner,)]
        if paths:
            yield "\n" + wrapped(f"Also imported from: {quoted(paths)}")


if __name__ == "__main__":
    print("\n".join(page()))
