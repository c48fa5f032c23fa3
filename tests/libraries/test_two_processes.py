from pathlib import Path

from support.ranks import assert_same_as_under_torchrun


def test_accelerates_loop_gives_the_weights_that_it_gives_under_torchrun(tmp_path):
    script = Path(__file__).with_name("scripts") / "accelerated_loop.py"
    first, _ = assert_same_as_under_torchrun(script, tmp_path)
    assert first["objects"].tolist() == [0, 1, 5]
