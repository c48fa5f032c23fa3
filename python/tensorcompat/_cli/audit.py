"""List the calls that a module's functions read differently from PyTorch's.

Each public function is compared with the one of the same name in the other module. A line is
printed for each finding, and the exit status is 1 if there is one. No function is called, but
guards, converters and the wrappers of other decorators are run on sample values.
"""

from __future__ import annotations

import argparse
import inspect
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ._audit.findings import findings
from ._modules import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("module", metavar="MODULE", help="the module to audit, as it is imported")
    parser.add_argument(
        "--against", default="torch", help="the module to compare it with (default: torch)"
    )


def main(arguments: argparse.Namespace) -> int:
    module, reference = load(arguments.module), load(arguments.against)
    status = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Deprecated names and spellings are tried too.
        for name, ours, theirs in _pairs(module, reference):
            for finding in dict.fromkeys(findings(name, ours, theirs, reference.__name__)):
                print(f"{name}: {finding}")
                status = 1
    return status


def _pairs(module: ModuleType, reference: ModuleType) -> Iterator[tuple[str, Any, Any]]:
    public = getattr(module, "__all__", None) or [n for n in dir(module) if n[0] != "_"]
    for name in sorted(set(public)):
        ours, theirs = getattr(module, name, None), getattr(reference, name, None)
        if ours is theirs or not (callable(ours) and callable(theirs)):
            continue
        # A compiled class, such as a dtype, is seldom there to be called.
        if not isinstance(theirs, type) or inspect.isfunction(theirs.__init__):  # type: ignore[misc]
            yield name, ours, theirs
