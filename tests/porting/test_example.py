import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "examples/train_classifier.py"
TORCH, PADDLE = [], ["-m", "tensorcompat.paddle"]


def losses(runner, *arguments):
    output = subprocess.check_output([sys.executable, *runner, SCRIPT, *arguments], text=True)
    return {int(n): float(loss) for n, loss in re.findall(r"epoch (\d+)  loss (\S+)", output)}


@pytest.mark.parametrize("writer", [TORCH, PADDLE], ids=["from torch", "from paddle"])
def test_training_carries_on_alike_from_either_checkpoint(tmp_path, writer):
    checkpoint = tmp_path / "first.pt"
    first = losses(writer, "--epochs", "1", "--save", checkpoint)
    real, ported = (losses(way, "--epochs", "3", "--resume", checkpoint) for way in (TORCH, PADDLE))
    assert list(real) == [2, 3, 4]
    assert ported == pytest.approx(real, abs=1e-3)
    assert ported[4] < first[1] / 2
