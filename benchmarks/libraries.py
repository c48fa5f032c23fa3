"""transformers and timm on the port, and exported models, against eager torch on one thread.

The models have random weights, so nothing is downloaded.
"""

import functools
from collections.abc import Iterator
from importlib.util import find_spec

from harness import Floors, Row, Section
from harness.twins import Cost, twins

_IMPORT = "from transformers import GPT2Config, GPT2LMHeadModel"
_GPT2 = f"{_IMPORT}; model = GPT2LMHeadModel(GPT2Config(n_layer=6)).eval()"
_BERT = "import transformers as t; model = t.DistilBertForMaskedLM(t.DistilBertConfig())"
_RESNET = "import timm; model = timm.create_model('resnet18')"
_WORDS, _PICTURES, _PHOTOS = "randint(30000, 1, 128)", "rand(8, 3, 32, 32)", "rand(4, 3, 224, 224)"
_GENERATE = (
    "model.generate(randint(30000, 1, 8), min_new_tokens=16, max_new_tokens=16, pad_token_id=0)"
)

EAGER = {
    "distilgpt2, forward": f"{_GPT2}; run = prediction(model, {_WORDS}) | run()",
    "distilgpt2, generating": f"{_GPT2} | {_GENERATE}",
    "distilgpt2, training step": f"{_GPT2}; run = language_step(model, {_WORDS}) | run()",
    "timm's ResNet-18, forward": f"{_RESNET}; run = prediction(model, {_PHOTOS}) | run()",
    "timm's ResNet-18, training step": (
        f"{_RESNET}; run = training_step(model, {_PHOTOS}) | run()"
    ),
}
NARROW = {"distilgpt2, generating": f"{_GPT2}.bfloat16() | {_GENERATE}"}
START = {"importing a model of transformers": f"{_IMPORT} | sum(range(10**7))"}


def _exported(arguments: str, setup: str = "pass") -> str:
    return f"{setup}; run = deployed({arguments}) | run()"


CONVOLUTIONAL = {
    "ResNet-18": _exported(f"resnet18(), {_PICTURES}"),
    "MobileNetV2": _exported(f"mobilenet_v2(), {_PICTURES}"),
    "ShuffleNetV2": _exported(f"shufflenet_v2(), {_PICTURES}"),
    "style network": _exported("style_network(), rand(4, 3, 32, 32)"),
    "timm's ResNet-18": _exported(f"model, {_PHOTOS}", _RESNET),
}
EXPORTED = CONVOLUTIONAL | {
    "ViT": _exported(f"ViT(), {_PICTURES}"),
    "GPT": _exported("GPT(), randint(1000, 1, 128)"),
    "LSTM": _exported("Recurrent(), randint(1000, 8, 32)"),
    "DistilBERT": _exported(f"model, {_WORDS}, torch.ones(1, 128, dtype=torch.long)", _BERT),
    "distilgpt2": _exported(f"model, {_WORDS}", _GPT2),
}


@functools.cache
def _costs(case: str) -> dict[str, Cost]:
    with twins() as both:
        return both.costs(case)


def _rows(cases: dict[str, str], field: str = "seconds") -> list[Row]:
    def cost(case: str, side: str) -> float:
        return float(getattr(_costs(case)[side], field))

    return [
        Row(
            name, functools.partial(cost, case, "port"), bare=functools.partial(cost, case, "torch")
        )
        for name, case in cases.items()
    ]


def sections() -> Iterator[Section]:
    if not all(map(find_spec, ["paddle", "torch", "transformers", "timm"])):
        return
    section = functools.partial(Section, max_rounds=1, baseline="torch")
    yield section("Libraries", _rows(EAGER), Floors(over_bare=2.5))
    yield section("Libraries' memory", _rows(EAGER, "peak"), Floors(over_bare=1.5), in_bytes=True)
    yield section("Libraries in bfloat16", _rows(NARROW), Floors(over_bare=3))
    yield section("Libraries' start", _rows(START, "setup"), Floors(over_bare=1.5))
    yield section("Exported", _rows(EXPORTED), Floors(mean_over_bare=1, over_bare=1.5))
    yield section("Exported convolutions", _rows(CONVOLUTIONAL), Floors(mean_over_bare=0.8))
    (exporting,) = _rows({"DistilBERT": EXPORTED["DistilBERT"]}, "setup")
    yield Section("Exported, time to export", [Row(exporting.name, exporting.ours)], max_rounds=1)
