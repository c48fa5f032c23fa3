"""Time tensorcompat beside the bare call and whichever peers are installed.

Every other module in this folder is a part of the benchmark, and defines `sections()`, except
porting_growth.py, which is a command of its own.
"""

import argparse
import dataclasses
import importlib
import json
import re
from pathlib import Path

from harness.measure import measure
from harness.report import as_json, as_table


def main() -> None:
    here = Path(__file__)
    parts = sorted({path.stem for path in here.parent.glob("[!_]*.py")} - {"run", "porting_growth"})
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--rounds", type=int, default=200, help="rounds per row (default: 200)")
    parser.add_argument(
        "-k", default="", metavar="PATTERN", help="only rows whose 'title: name' matches"
    )
    options = parser.parse_args()
    for part in options.parts:
        if part not in parts:
            parser.error(f"there is no part {part!r}; choose from {', '.join(parts)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    modules = map(importlib.import_module, dict.fromkeys(options.parts or parts))
    sections = [
        dataclasses.replace(section, rows=rows)
        for module in modules
        for section in module.sections()
        if (
            rows := [
                row for row in section.rows if re.search(options.k, f"{section.title}: {row.name}")
            ]
        )
    ]
    if options.k and not sections:
        parser.error(f"no row matches {options.k!r}")
    results = measure(sections, options.rounds)
    print(json.dumps(as_json(results), indent=2) if options.json else as_table(results))


if __name__ == "__main__":
    main()
