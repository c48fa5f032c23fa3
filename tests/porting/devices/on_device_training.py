"""Training on the simulated accelerators."""

import contextlib
import sys

import pytest
from oracle.snippets import PORTED
from oracle.values import port as torch
from support.accelerator import variable

__builtins__ = PORTED

nn, F = torch.nn, torch.nn.functional
WORDS, WIDTH, LENGTH = 20, 16, 6


class GPT(nn.Module):
    def __init__(self, dropout=0.0):
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, WIDTH), nn.Embedding(LENGTH, WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 32, dropout, "gelu", batch_first=True)
        self.blocks, self.head = nn.TransformerEncoder(layer, 2), nn.Linear(WIDTH, WORDS)
        self.head.weight = self.words.weight
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(LENGTH))

    def forward(self, words):
        x = self.words(words) + self.places(torch.arange(LENGTH, device=words.device))
        logits = self.head(self.blocks(x, self.mask, is_causal=True))
        return F.cross_entropy(logits[:, :-1].flatten(0, 1), words[:, 1:].flatten())


class Convolutional(nn.Sequential):
    def __init__(self):
        layers = nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(True), nn.MaxPool2d(2)
        super().__init__(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, WORDS))

    def forward(self, words):
        logits = super().forward(words.view(-1, 1, 2, 3).repeat(1, 1, 2, 2) / WORDS)
        return F.cross_entropy(logits, words[:, 0], label_smoothing=0.1)


def trainer(make, device, optimizer="AdamW", **settings):
    torch.manual_seed(0)
    model, words = make().to(device), torch.randint(WORDS, (4, LENGTH))
    stepping = getattr(torch.optim, optimizer)(model.parameters(), 0.01, **settings)

    def step():
        stepping.zero_grad()
        for half in words.to(device).chunk(2):
            (loss := model(half)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        stepping.step()
        return loss

    return step


def losses(*args, **settings):
    step = trainer(*args, **settings)
    return [step().item() for _ in range(3)]


@pytest.mark.parametrize("make", [GPT, Convolutional])
def test_a_model_has_the_losses_of_the_cpu(make):
    found = losses(make, "cuda:1", eps=1e-4)
    assert found == pytest.approx(losses(make, "cpu", eps=1e-4), rel=1e-4)
    assert found[-1] < found[0]


@pytest.mark.parametrize("name", ["SGD", "RMSprop", "Adagrad", "Adadelta", "NAdam", "Rprop"])
def test_an_optimizer_steps_as_on_the_cpu(name):
    def make():
        model = nn.Linear(LENGTH, 2)
        model.register_forward_pre_hook(lambda _, args: args[0].float())
        model.register_forward_hook(lambda _, args, output: output.square().mean())
        return model

    assert losses(make, "cuda:1", name) == pytest.approx(losses(make, "cpu", name), rel=1e-4)


@contextlib.contextmanager
def host_reads():
    """The names of the compiled functions that made the host wait for the device.

    Paddle's kernels and its backward pass copy to the host only as the simulated device lacks the
    kernels. So they do not count, unless the size of the result depends on the values.
    """
    copies = variable("copies_to_host")
    reads, running, last = [], ["Python"], copies.value

    def watch(frame, event, function):
        nonlocal last
        now = copies.value
        if now != last and running[-1]:
            reads.append(running[-1])
        if event == "c_call":
            name = function.__name__
            is_kernel = (function.__module__ or "").endswith(".ops") or name == "run_backward"
            varies = name in ("nonzero", "unique", "bincount", "masked_select")
            running.append(name if varies or not is_kernel else None)
        elif event == "call":
            running.append(frame.f_code.co_name)
        elif len(running) > 1:
            running.pop()
        last = now

    sys.setprofile(watch)
    try:
        yield reads
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize(
    "read", [bool, float, repr, lambda x: x.cpu(), lambda x: x.tolist(), lambda x: x[x > 0]]
)
def test_a_host_read_is_noticed(read):
    x = torch.ones(1, device="cuda")
    with host_reads() as reads:
        read(x)
    assert reads


@pytest.mark.parametrize(
    "make, optimizer, settings",
    [(lambda: GPT(0.1), "AdamW", {}), (Convolutional, "SGD", {"momentum": 0.9})],
    ids=["GPT", "Convolutional"],
)
def test_a_step_reads_nothing_back(make, optimizer, settings):
    step = trainer(make, "cuda:1", optimizer, **settings)
    with host_reads() as reads:
        step(), step()
    assert reads == []
