"""The same PyTorch source on the port and on torch: one thread, in turn, best CPU time."""

import functools
import math
import os
import sys
import time
from collections.abc import Callable, Iterator

from harness import Floors, Row, Section, installed
from harness.isolation import Stopped, isolated, peak_memory

LIMIT = float(os.environ.get("ROW_LIMIT", 20))  # CPU seconds for the setup, or for one round
_ROW_SECONDS = 0.25  # Rounds go on for this long, and there are at least two after the first.

MODELS = {
    "ResNet-18": "resnet18(), rand(8, 3, 32, 32)",
    "MobileNetV2": "mobilenet_v2(), rand(8, 3, 32, 32)",
    "ShuffleNetV2": "shufflenet_v2(), rand(8, 3, 32, 32)",
    "style network": "style_network(), rand(4, 3, 32, 32)",
    "GPT, 1 token": "GPT(), randint(1000, 1, 1)",
    "GPT, 128 tokens": "GPT(), randint(1000, 1, 128)",
    "LSTM": "Recurrent(), randint(1000, 8, 32)",
    "transformer": "transformer(), randint(1000, 8, 32)",
}
VOCABULARY = "step = training_step(GPT(50257), randint(50257, 1, 128)) | step()"

TINY = """
x, y, z, w, bias = rand(4, 8, 16), rand(4, 8, 16), rand(4, 8, 16), rand(16, 16), rand(16)
mask, i, rows, labels = x > 0.5, randint(4, 3), rand(32, 16), randint(16, 32)
index, leaf = randint(16, 4, 8, 2), rand(4, 8, 16).requires_grad_()
"""
EVERYDAY = """
    x + y; x * 2; x / y; x ** 2; -x; x > 0.5; z.add_(y); torch.where(mask, x, y); x.clamp(0.2, 0.8)
    x.exp(); x.sqrt(); x.tanh(); x.sigmoid(); F.relu(x); F.gelu(x); x.masked_fill(mask, 0)
    x.sum(); x.mean(1); x.max(1); x.argmax(-1); x.softmax(-1); F.layer_norm(x, (16,))
    F.cross_entropy(rows, labels); x @ w; F.linear(x, w, bias); F.embedding(labels, w)
    x.view(32, 16); x.transpose(1, 2).contiguous(); x.permute(2, 0, 1); x.unsqueeze(0); x.chunk(2, -1)
    torch.cat([x, y], 1); torch.stack([x, y]); x[1]; x[:, 2:5]; x[i]; x[mask]; z[0] = 1.0
    x.gather(2, index); x.clone(); x.double(); torch.zeros(4, 8, 16); (leaf * y).sum().backward()
"""

_BASE = "x = rand(6250, 1000)"  # 25 MB
_FEW_ROWS = f"{_BASE}; i, rows = torch.tensor([1, 50, 900]), rand(3, 1000)"
_SCATTER = "x, source, index = rand(1000, 64), rand(8000, 64), randint(1000, 8000, 64)"
_LOGITS = "x, label = rand(1, 50257).requires_grad_(), randint(50257, 1)"
_ATTEND = "F.scaled_dot_product_attention(q, k, v, is_causal=True)"
ATTENTION = f"q, k, v = rand(3, 1, 4, 2560, 64) | {_ATTEND}"
ATTENTION_BACKWARD = (
    "q, k, v = (rand(1, 4, 2560, 64).requires_grad_() for _ in range(3))"
    f" | gradients({_ATTEND}, [q, k, v])"
)
SLOW = {
    "log_softmax of 50,257 logits": f"{_LOGITS} | x.log_softmax(1)",
    "cross_entropy of 50,257 logits": f"{_LOGITS} | F.cross_entropy(x, label).backward()",
    "gradient of cumprod": "x = (rand(4, 4000) / 100 + 0.995).requires_grad_() | backward(x.cumprod(1))",
    "item() of a view": f"{_BASE} | x[5, 7].item()",
    "tolist() of a view": f"{_BASE} | x[5, :8].tolist()",
    "bool() of a view": f"{_BASE} | bool(x[5, 7])",
    "repr() of a view": f"{_BASE} | repr(x[5, :8])",
    "index_copy_ of 3 rows": f"{_FEW_ROWS} | x.index_copy_(0, i, rows)",
    "index_add_ of 3 rows": f"{_FEW_ROWS} | x.index_add_(0, i, rows)",
    "index_fill_ of 3 rows": f"{_FEW_ROWS} | x.index_fill_(0, i, 1.0)",
    "scatter_ of 3 rows": f"{_FEW_ROWS}; i = i[:, None].repeat(1, 1000) | x.scatter_(0, i, rows)",
    **{
        f"indexing in {dtype}": f"{_FEW_ROWS}; x = x.to(torch.{dtype}) | x[i]"
        for dtype in ("uint8", "float16", "bfloat16")
    },
    **{
        f"embedding in {dtype}": f"{_FEW_ROWS}; x = x.to(torch.{dtype}) | F.embedding(i, x)"
        for dtype in ("float16", "bfloat16")
    },
    "indexing a strided view": f"{_FEW_ROWS}; x = x[:, ::2] | x[i]",
    "embedding from a transposed table": f"{_FEW_ROWS}; x = x.T | F.embedding(i, x)",
    "scatter_add": f"{_SCATTER} | x.scatter_add(0, index, source)",
    "scatter_reduce": f"{_SCATTER} | x.scatter_reduce(0, index, source, 'amax')",
    "broadcast matmul": "a, b = rand(16, 1, 32, 64), rand(1, 16, 64, 32) | a @ b",
    "broadcast matmul, backward": (
        "a, b = rand(256, 1, 256), rand(1, 256, 256).requires_grad_() | backward(a @ b)"
    ),
    "ctc_loss": (
        "x, labels = rand(200, 8, 30).log_softmax(2).requires_grad_(), randint(29, 8, 40) + 1"
        " | F.ctc_loss(x, labels, [200] * 8, [40] * 8).backward()"
    ),
    "median": "x = rand(500000) | x.median()",
    "median along a dimension": "x = rand(200, 2000) | x.median(1)",
    "EmbeddingBag": (
        "bag, words, offsets = nn.EmbeddingBag(20000, 64), randint(20000, 5120), "
        "torch.arange(0, 5120, 20) | bag(words, offsets)"
    ),
    "recorded writes among 300 views": "w = rand(300, 4).requires_grad_() | write_rows(w)",
    "causal attention at length 2,560": ATTENTION,
    "generating in bfloat16": (
        "model, prompt = GPT(8000, 256).bfloat16().eval(), randint(8000, 1, 4)"
        " | generate(model, prompt, 4)"
    ),
}

DRAWN = "x, p, words = rand(500, 1000), rand(100, 1000), rand(4, 50257)"
DRAWS = """
    torch.rand(500, 1000); torch.randn(500, 1000); torch.randn_like(x, dtype=torch.bfloat16)
    torch.randint(1000, (500, 1000)); torch.randperm(500000); x.uniform_(); x.normal_()
    x.exponential_(); x.cauchy_(); x.bernoulli_(0.3); p.bernoulli(); torch.normal(p, p)
    torch.poisson(p); words.multinomial(1); words.multinomial(1000, True); F.dropout(x, 0.1)
    nn.init.trunc_normal_(p); nn.Linear(500, 1000); torch.distributions.Gamma(p + 1, 1).sample()
"""

Measurements = Callable[[str], Iterator[tuple[str, float]]]


def _times(case: str) -> Iterator[tuple[str, float]]:
    from porting_cases import cpu_timer, prepare

    timers = {side: cpu_timer(*prepare(case, side)) for side in ("torch", "port")}
    rounds, end = 0, math.inf
    while rounds < 3 or time.thread_time() < end:
        for side, timer in timers.items():
            yield side, timer()
        rounds, end = rounds + 1, min(end, time.thread_time() + _ROW_SECONDS)
        if time.thread_time() > LIMIT / 2 and rounds > 1:
            return


def _peaks(case: str) -> Iterator[tuple[str, float]]:
    from porting_cases import prepare

    for side in ("torch", "port"):
        run = functools.partial(exec, *prepare(case, side))
        run()  # The first run also brings the kernels' code into memory.
        yield side, peak_memory(run)


def _row(name: str, case: str, measurements: Measurements = _times) -> Row:
    """A side that gives no measurement before the row is stopped counts as infinitely slow."""

    @functools.cache
    def best() -> dict[str, float]:
        from porting_cases import install, sides

        def work() -> Iterator[tuple[str, float]]:
            install()
            return measurements(case)

        found = dict.fromkeys(sides(), math.inf)
        try:
            for side, value in isolated(work, LIMIT):
                found[side] = min(value, found[side])
        except Stopped as reason:
            print(f"{name}: {reason}", file=sys.stderr)
        return found

    return Row(name, lambda: best()["port"], bare=lambda: best()["torch"])


def _rows(setup: str, table: str) -> list[Row]:
    codes = [code for line in table.strip().splitlines() for code in line.strip().split("; ")]
    return [_row(code, f"{setup} | {code}") for code in codes]


def sections() -> Iterator[Section]:
    if not (installed("paddle") and installed("torch")):
        return
    section = functools.partial(Section, max_rounds=1, baseline="torch")
    models = [
        _row(f"{name}, {job.replace('_', ' ')}", f"step = {job}({arguments}) | step()")
        for name, arguments in MODELS.items()
        for job in ("training_step", "prediction")
    ]
    yield section("Models", models, Floors(mean_over_bare=1.8, over_bare=3))
    vocabulary = _row("GPT with 50,257 words, training step", VOCABULARY)
    yield section("A full vocabulary", [vocabulary], Floors(over_bare=3))
    everyday = _rows(TINY, EVERYDAY)
    yield section("Everyday operations", everyday, Floors(mean_over_bare=2.2, over_bare=5))
    yield section("Random numbers", _rows(DRAWN, DRAWS), Floors(over_bare=2))
    slow = [_row(name, case) for name, case in SLOW.items()]
    yield section("Hard cases", slow, Floors(mean_over_bare=4, over_bare=15))
    memory = [
        _row("causal attention at length 2,560", ATTENTION, _peaks),
        _row("causal attention at length 2,560, backward", ATTENTION_BACKWARD, _peaks),
    ]
    yield section("Peak memory", memory, Floors(over_bare=4), in_bytes=True)
