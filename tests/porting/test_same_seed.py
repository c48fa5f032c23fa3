"""From the seed alone, a training script prints the same numbers on torch and on the port."""

import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# With the number of lines that each prints. The classifier has one for each epoch of 16 steps.
SCRIPTS = {
    HERE.parents[1] / "examples/train_classifier.py": 4,
    HERE / "seeded/gpt.py": 51,
    HERE / "seeded/wgan_gp.py": 50,
}


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """One process for each side runs them all, as starting one costs more than training."""
    driver = tmp_path_factory.mktemp("seeded") / "driver.py"
    driver.write_text(
        "import runpy\n"
        f"for script in {list(map(str, SCRIPTS))}:\n"
        "    runpy.run_path(script, run_name='__main__')\n"
        "    print()\n"
    )

    @functools.cache
    def run(*runner):
        output = subprocess.check_output([sys.executable, *runner, driver], text=True)
        return dict(zip(SCRIPTS, output.strip().split("\n\n"), strict=True))

    return run


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?![\d.]*%)", text)]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_seeded_script_prints_the_same_losses(printed, script):
    real, ported = printed()[script], printed("-m", "tensorcompat", "run")[script]
    assert len(real.splitlines()) == SCRIPTS[script]
    assert numbers(ported) == pytest.approx(numbers(real), abs=1e-3)
