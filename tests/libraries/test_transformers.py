"""Tiny models of four kinds, or with PRETRAINED=1 the real ones."""

import contextlib
import os
import random

import pytest
from oracle.comparison import difference

from libraries import sides

PRETRAINED = {
    "gpt2": "distilbert/distilgpt2",
    "llama": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "distilbert": "distilbert/distilbert-base-uncased",
    "t5": "google-t5/t5-small",
}
every_kind = pytest.mark.parametrize("kind", PRETRAINED)


@pytest.fixture
def source(kind, real, tmp_path):
    if os.environ.get("PRETRAINED"):
        return PRETRAINED[kind]
    real("language_models.save_tiny", kind, tmp_path / "tiny")
    return tmp_path / "tiny"


def test_a_seeded_few_text_architectures(real, agree):
    for name in ["mixtral", *random.Random(0).sample(real("text_models.names"), 6)]:
        agree("text_models.outputs_and_gradients", name)


@every_kind
def test_a_loaded_model_predicts(agree, source):
    agree("language_models.predict", source)


@pytest.mark.parametrize("kind", ["gpt2", "llama", "t5"])
def test_it_generates_the_same_words(agree, source):
    agree("language_models.generate", source)


@every_kind
def test_it_trains(agree, source):
    agree("language_models.train", source, tolerance=1e-3)


@pytest.mark.parametrize(
    "kind, dtype", [*((kind, "float32") for kind in PRETRAINED), ("llama", "bfloat16")]
)
def test_torch_opens_what_save_pretrained_wrote(real, ported, source, dtype, tmp_path):
    ported("language_models.resave", source, tmp_path / "saved", dtype=dtype)
    want = real("language_models.weight_digests", source, dtype=dtype)
    assert real("language_models.weight_digests", tmp_path / "saved", dtype="auto") == want


@pytest.mark.parametrize("kind", ["gpt2"])
def test_trainer_resumes_from_a_checkpoint_of_either_side(real, ported, source, tmp_path):
    def run(side, folder, *checkpoint):
        return side("language_models.run_trainer", source, tmp_path / folder, *checkpoint)

    want = run(real, "torch")
    assert not difference(run(ported, "port"), want, 1e-3)
    for side, writer in [(ported, "port"), (ported, "torch"), (real, "port")]:
        resumed = run(side, "resumed", tmp_path / writer / "checkpoint-2")
        assert not difference(resumed, want, 1e-3), writer


@pytest.mark.parametrize("kind", ["gpt2", "distilbert", "llama"])
def test_it_is_exported(agree_exported, source):
    agree_exported("language_models.exported_predictions", source)


def test_it_trains_on_a_simulated_accelerator(real, accelerator):
    with contextlib.closing(sides.ported_side(environment=accelerator)) as ported:
        for kind in ("gpt2", "llama"):
            want = real("language_models.train_on", "cpu", kind)
            assert not difference(ported("language_models.train_on", "cuda:1", kind), want, 1e-3)
