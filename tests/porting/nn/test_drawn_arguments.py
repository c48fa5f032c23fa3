"""Calls with drawn shapes, options and frozen tensors: each agrees with torch, or both refuse it.

ALL_SAMPLES=1 draws many more.
"""

import os
import random

import pytest
from oracle.snippets import agree, both_refuse

COUNT = 400 if os.environ.get("ALL_SAMPLES") else 25

SCRIPT = """
tensors = {names}, = {tensors},
out = F.{call}
first = out[0] if isinstance(out, tuple) else out
assert first.numel()  # torch refuses an empty result or not, depending on the kernel
asked = [z for z in tensors if z.requires_grad][{asked}]
grads = ()
if first.requires_grad and asked:
    grads = torch.autograd.grad(first, asked, rand(*first.shape).to(first.dtype))
out, tensors, grads
"""


class Draw(random.Random):
    def start(self):
        self.dtype = self.choice(["float32", "float32", "float32", "float64"])
        self.rank, self.tensors = self.randint(1, 3), []

    def sizes(self, low, high, count=None):
        return tuple(self.randint(low, high) for _ in range(count or self.rank))

    def option(self, low, high):
        return self.choice([self.randint(low, high), self.sizes(low, high)])

    def flag(self):
        return self.random() < 0.5

    def tensor(self, *shape, change="", grad=None):
        """The name of a new tensor, made from noise by the methods in `change`."""
        made = f"rand({''.join(f'{size}, ' for size in shape)}dtype={self.dtype!r}){change}"
        grad = self.random() < 0.7 if grad is None else grad
        self.tensors.append(f"{made}.requires_grad_({grad})")
        return f"a{len(self.tensors) - 1}"

    def maybe(self, *shape):
        return self.tensor(*shape) if self.random() < 0.7 else None

    def image(self, channels=2, most=8, change=""):
        batch = self.choice([(), (1,), (2,)])
        return self.tensor(*batch, channels, *self.sizes(1, most), change=change)

    def awkward(self):
        """Ties, or values that Paddle's kernels mishandle."""
        return self.choice(["", "", ".round()", ".relu().log()", ".add(1.5).sqrt()"])


def conv(d):
    groups, taken, given = d.sizes(1, 3, 3)
    tensors = d.image(groups * taken), d.tensor(groups * given, taken, *d.sizes(1, 4))
    stride, padding = d.choice([(d.option(1, 3), d.option(0, 3)), (1, "same"), (2, "valid")])
    options = stride, padding, d.option(1, 2), groups
    return f"conv{d.rank}d({', '.join(tensors)}, {d.maybe(groups * given)}, *{options})"


def conv_transpose(d):
    groups, taken, given = d.sizes(1, 3, 3)
    tensors = d.image(groups * taken, 5), d.tensor(groups * taken, given, *d.sizes(1, 4))
    options = d.option(1, 3), d.option(0, 2), d.option(0, 1), groups, d.option(1, 3)
    return f"conv_transpose{d.rank}d({', '.join(tensors)}, {d.maybe(groups * given)}, *{options})"


def max_pool(d):
    stride = d.choice([None, d.option(1, 4)])
    # With both, a window can miss the input, and torch's backward pass then crashes.
    padding, dilation = d.choice([(d.option(0, 1), 1), (0, d.option(1, 2))])
    options = d.option(1, 4), stride, padding, dilation, d.flag(), d.flag()
    return f"max_pool{d.rank}d({d.image(change=d.awkward())}, *{options})"


def avg_pool(d):
    options = d.option(1, 4), d.option(1, 4), d.option(0, 1), d.flag(), d.flag()
    divisor = d.choice([(), (3,)]) if d.rank > 1 else ()
    return f"avg_pool{d.rank}d({d.image()}, *{options + divisor})"


def lp_pool(d):
    options = d.choice([1, 2, 3, 1.5]), d.randint(1, 3), d.choice([None, 1, 2]), d.flag()
    return f"lp_pool{d.rank}d({d.image(change=d.choice(['', '.relu()']))}, *{options})"


def adaptive_pool(d):
    if d.flag():
        return f"adaptive_avg_pool{d.rank}d({d.image()}, {d.option(1, 9)})"
    return f"adaptive_max_pool{d.rank}d({d.image(change=d.awkward())}, {d.option(1, 9)}, True)"


def fractional_pool(d):
    d.rank = d.randint(2, 3)
    image = d.tensor(2, 2, *d.sizes(7, 11))
    samples = d.tensor(2, 2, d.rank, change=".sigmoid()", grad=False)
    options = d.option(1, 3), d.option(1, 4), None, True
    return f"fractional_max_pool{d.rank}d({image}, *{options}, {samples})"


def unpool(d):
    options = d.option(2, 3), d.option(1, 3), d.option(0, 1)
    pooled = f"F.max_pool{d.rank}d({d.image()}, *{options}, return_indices=True)"
    return f"max_unpool{d.rank}d(*{pooled}, *{options})"


def pad(d):
    mode = d.choice(["constant", "reflect", "replicate", "circular"])
    amounts = d.sizes(0 if mode == "circular" else d.choice([-2, 0]), 3, 2 * d.rank)
    return f"pad({d.image(most=7)}, {amounts}, {mode!r}, {0.1 if mode == 'constant' else None})"


def interpolate(d):
    d.rank = d.choice([1, 2, 2, 2, 3])
    smooth = [["linear"], ["bilinear", "bilinear", "bicubic", "lanczos"], ["trilinear"]][d.rank - 1]
    mode = d.choice(["nearest", "nearest", "nearest-exact", "area", *smooth, *smooth])
    options = {"mode": mode}
    if d.flag():
        options["size"] = d.option(1, 15)
    else:
        factors = tuple(
            d.choice([0.3, 0.5, 0.6, 1, 1.05, 1.5, 1.7, 2, 2.1, 3]) for _ in range(d.rank)
        )
        options.update(scale_factor=factors, recompute_scale_factor=d.choice([None, None, True]))
    if mode in smooth:
        options.update(align_corners=d.flag(), antialias=d.rank == 2 and d.flag())
    if options.get("antialias"):  # torch repeats its first row in a result one column wide
        options.update(size=d.sizes(2, 15), scale_factor=None, recompute_scale_factor=None)
    # Where a scale factor does not fit the sizes, torch's gradient can belie its own result.
    grad = None if mode != "nearest" or "size" in options else False
    return f"interpolate({d.tensor(d.randint(1, 2), 2, *d.sizes(1, 10), grad=grad)}, **{options})"


def grid_sample(d):
    d.rank = d.choice([2, 2, 3])
    image = d.tensor(2, 2, *d.sizes(1, 5))
    change = d.choice(["", ".mul(3)", ".mul(2).round().div(2)"])
    grid = d.tensor(2, *d.sizes(1, 4), d.rank, change=change)
    modes = (
        d.choice(["bilinear", "nearest", "bicubic"]),
        d.choice(["zeros", "border", "reflection"]),
    )
    return f"grid_sample({image}, {grid}, *{modes}, {d.flag()})"


def affine_grid(d):
    d.rank = d.randint(2, 3)
    return f"affine_grid({d.tensor(2, d.rank, d.rank + 1)}, {(2, 1, *d.sizes(1, 4))}, {d.flag()})"


def fold(d):
    d.rank = 2
    size, options = d.sizes(1, 7), (d.option(1, 3), d.option(1, 2), d.option(0, 2), d.option(1, 3))
    blocks = f"unfold({d.tensor(*d.choice([(), (2,)]), 2, *size)}, *{options})"
    return d.choice([blocks, f"fold(F.{blocks}, {size}, *{options})"])


def batch_norm(d):
    channels = d.randint(1, 3)
    image = d.tensor(d.choice([1, 4]), channels, *d.sizes(3, 4, 4)[: d.randint(0, 4)])
    running = [d.tensor(channels, change=".exp()", grad=False) for _ in range(2)]
    tensors = [
        image,
        *d.choice([running, running, [None] * 2]),
        d.maybe(channels),
        d.maybe(channels),
    ]
    options = d.flag(), d.choice([0, 0.1, 1]), d.choice([1e-5, 1e-3, 0.1])
    name = d.choice(["batch_norm", "instance_norm"])
    return f"{name}({', '.join(map(str, tensors))}, *{options})"


def layer_norm(d):
    shape, eps = d.sizes(3, 9), d.choice([1e-12, 1e-5, 1e-3, 0.1])
    image = d.tensor(*d.sizes(1, 3, 2)[: d.randint(0, 2)], *shape)
    if d.random() < 0.3:
        return f"rms_norm({image}, {shape}, {d.maybe(*shape)}, {d.choice([None, eps])})"
    return f"layer_norm({image}, {shape}, {d.maybe(*shape)}, {d.maybe(*shape)}, {eps})"


def group_norm(d):
    groups = d.randint(1, 3)
    channels = groups * d.choice([1, 3])
    image = d.tensor(d.randint(1, 2), channels, *d.sizes(3, 4, 3)[: d.randint(0, 3)])
    weight = d.maybe(channels)
    return f"group_norm({image}, {groups}, {weight}, {weight and d.maybe(channels)}, 1e-3)"


def softmax(d):
    logits = d.tensor(*d.sizes(1, 9), change=d.choice(["", ".mul(90)", d.awkward()]))
    return f"{d.choice(['softmax', 'log_softmax', 'softmin'])}({logits}, {d.randrange(d.rank)})"


CALLS = [
    *(conv, conv_transpose, max_pool, avg_pool, lp_pool, adaptive_pool, fractional_pool, unpool),
    *(
        pad,
        interpolate,
        grid_sample,
        affine_grid,
        fold,
        batch_norm,
        layer_norm,
        group_norm,
        softmax,
    ),
]


@pytest.mark.parametrize("make", CALLS, ids=lambda make: make.__name__)
def test_calls_agree_or_are_refused_by_both(make):
    draw, agreed, problems = Draw(make.__name__), 0, []
    for _ in range(COUNT):
        draw.start()
        call, tensors = make(draw), ", ".join(draw.tensors)
        names = ", ".join(f"a{at}" for at in range(len(draw.tensors)))
        asked = draw.choice([":", ":", ":1", "-1:", "1:2"])
        snippet = SCRIPT.format(names=names, tensors=tensors, call=call, asked=asked)
        try:
            agree(snippet, tolerance=3e-4 if draw.dtype == "float32" else None)
            agreed += 1
        except Exception as error:
            try:
                both_refuse(snippet)
            except pytest.fail.Exception:
                problems.append(f"{call} on {tensors}: {error!r:.200}")
    assert not problems, "\n".join([f"{len(problems)} calls differ", *problems[:6]])
    assert agreed > COUNT / 4
