"""Print docs/coverage.md from the declarations of tensorcompat.paddle."""

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tensorcompat.paddle._base import fates, registry
from tensorcompat.paddle._base.index import LEFT_OUT
from tensorcompat.paddle._base.namespace import NAMESPACES

INTRODUCTION = """\
# Coverage of PyTorch

What [ported code](porting.md) can use. A test compares each of these {count:,} names with
torch 2.13, short of the few that can only refuse. Gaps and import-only names are listed first,
and never counted. Made by `python tools/coverage_page.py > docs/coverage.md`.
"""
LIBRARIES = {
    "transformers": "every text architecture, tiny; loading, generation, `Trainer`, saving, export",
    "timm": "the smallest model of every family; training, export",
    "torchvision": "models, datasets, both versions of the transforms, `nms`, `roi_align`",
    "diffusers": "sampling and training",
    "peft": "LoRA",
    "accelerate": "its training loop, on one process and on two",
    "lightning": "`Trainer`; a model with an `example_input_array` needs the summary turned off",
    "torchmetrics": "metrics and their collections",
    "einops": "operations and layers",
    "safetensors": "files, in both directions",
}
BEHAVIOURS = {
    "describes": "can be made, and raises when it is used",
    "counts nothing": "can be made and read, and raises when it is entered",
    "is a dtype": "describes itself; no tensor can have it",
    "raises": "NotImplementedError",
    "says no": "is or gives False",
    "is none": "is None",
    "ignored": "does nothing",
    "marks": "does nothing, as a decorator or a context",
}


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


def uncovered(kind: str) -> dict[fates.Fate, list[str]]:
    found = defaultdict(list)
    for path in sorted({*fates.listing().paths, *LEFT_OUT}):
        if (fate := fates.fate(path)).kind == kind:
            found[fate].append(path)
    return found


def summary(paths: list[str]) -> str:
    """The names, but only a count where a module of `torch` has many."""
    groups = defaultdict(list)
    for path in paths:
        groups[".".join(path.split(".")[:-1][:2])].append(path)
    return " ".join(
        quoted(names) if len(names) <= 40 else f"({len(names)} names in `{module}`)"
        for module, names in groups.items()
    )


def libraries() -> Iterator[str]:
    """The versions are those that the tests install."""
    project = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    versions = dict(re.findall(r'"(\w+)==([\d.]+)"', project))
    yield "## Libraries\n\nTests compare each with torch, unchanged, under `tensorcompat run`.\n"
    yield "| library | version | tested |\n|---|---|---|"
    for name, tested in LIBRARIES.items():
        yield f"| {name} | {versions[name]} | {tested} |"


def page() -> Iterator[str]:
    covered = registry.everything()
    yield INTRODUCTION.format(count=len(covered))
    yield from libraries()
    yield "\n## Known gaps\n\nThese calls raise NotImplementedError.\n"
    yield "| API or family | with | why |\n|---|---|---|"
    yield from sorted(set(refusals()))

    yield "\nThese names are left out: each is an AttributeError.\n\n| names | why |\n|---|---|"
    for fate, paths in uncovered("gap").items():
        yield f"| {quoted(paths)} | {fate.reason} |"

    yield "\n## Import-only names\n\nThese can be imported, and are not covered.\n"
    yield "| names | when used | why |\n|---|---|---|"
    for fate, paths in uncovered("import-only").items():
        yield f"| {summary(paths)} | {BEHAVIOURS[fate.behaviour]} | {fate.reason} |"

    owners = defaultdict(list)
    for path in covered:
        owner, _, name = path.rpartition(".")
        owners[owner].append(name)
    for owner, names in sorted(owners.items()):
        yield f"\n## `{owner}`\n\n{wrapped(quoted(names))}"
        paths = [path for path, sources in NAMESPACES.items() if sources[1:] == (owner,)]
        if paths:
            yield "\n" + wrapped(f"Also imported from: {quoted(sorted(paths))}")


if __name__ == "__main__":
    print("\n".join(page()))
