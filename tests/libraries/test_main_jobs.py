"""Each library does its main job as on torch. What one side writes, the other reads."""

import pytest
from oracle.comparison import difference


@pytest.fixture
def folders(tmp_path):
    """One for torch to write to, and one for the port."""
    for name in ("real", "ported"):
        (tmp_path / name).mkdir()
    return tmp_path / "real", tmp_path / "ported"


@pytest.fixture
def agree_writing(real, ported, folders):
    def check(job, tolerance=None, **kwargs):
        want = real(job, folder=folders[0], **kwargs)
        problem = difference(ported(job, folder=folders[1], **kwargs), want, tolerance)
        assert not problem, problem

    return check


def test_einops(agree):
    agree("arrays.rearranged")


def test_safetensors(agree, agree_writing, folders):
    agree_writing("arrays.write_safetensors")
    for folder in folders:
        agree("arrays.read_safetensors", folder)


def test_torchmetrics(agree):
    agree("training.metrics")


@pytest.mark.parametrize(("precision", "tolerance"), [("no", None), ("bf16", 0.02)])
def test_accelerate_trains_and_resumes(agree_writing, precision, tolerance):
    agree_writing("training.accelerated", tolerance, precision=precision)


def test_accelerate_offloads(agree_writing):
    agree_writing("training.offloaded")


def test_lightning_fits_and_resumes(real, ported, agree, folders):
    theirs, want = real("training.fitted", folders[0])
    ours, got = ported("training.fitted", folders[1])
    assert not difference(got, want)
    for path in (theirs, ours):
        agree("training.restored", path)


def test_lightnings_fabric(agree_writing):
    agree_writing("training.with_fabric")


@pytest.mark.parametrize("method", ["lora", "dora", "ia3", "prefix"])
def test_peft_tunes_saves_and_merges(agree, agree_writing, folders, method):
    agree_writing("adapters.tuned", method=method)
    for folder in folders:
        agree("adapters.reloaded", folder)


def test_diffusers_trains_saves_and_samples(agree, agree_writing, folders):
    agree_writing("diffusion.trained")
    for folder in folders:
        agree("diffusion.sampled", folder, tolerance=1e-3)


@pytest.mark.parametrize(
    "scheduler", ["DDIMScheduler", "EulerDiscreteScheduler", "DPMSolverMultistepScheduler"]
)
def test_stable_diffusion(agree, scheduler):
    agree("diffusion.from_a_prompt", scheduler, tolerance=1e-3)
