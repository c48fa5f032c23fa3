import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_coverage_page_is_what_the_declarations_give():
    command = [sys.executable, "-X", "utf8", ROOT / "tools/coverage_page.py"]
    made = subprocess.check_output(command, encoding="utf-8")
    assert (ROOT / "docs/coverage.md").read_text(encoding="utf-8").splitlines() == made.splitlines()
