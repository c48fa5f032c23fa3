"""Small calls that between them run every kernel, by the kernel that each is mainly for.

A parameter's name says which of `INPUTS` it takes. No result depends on a tie or a choice of sign.
"""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

F, linalg, fft = torch.nn.functional, torch.linalg, torch.fft
Probe = Callable[..., Any]

INPUTS: dict[str, Probe] = {
    "x": lambda: torch.randn(4, 6),
    "y": lambda: torch.randn(4, 6),
    "p": lambda: torch.rand(4, 6) * 0.8 + 0.1,
    "v": lambda: torch.randn(6),
    "square": lambda: torch.randn(4, 4) + 4 * torch.eye(4),
    "image": lambda: torch.randn(2, 4, 6, 6),
    "filters": lambda: torch.randn(4, 4, 3, 3),
    "i": lambda: torch.randint(4, (4, 6)),
    "order": lambda: torch.randperm(4),
    "mask": lambda: torch.rand(4, 6) < 0.5,
}


def _calling(name: str, owner: Any = torch) -> Probe:
    return lambda p: getattr(owner, name)(p)


def _calling_with_two(name: str) -> Probe:
    return lambda p, y: getattr(torch, name)(p, y.abs())


def _changed(x: Tensor, change: Probe) -> Tensor:
    """A copy, after a change to a view of it."""
    copy = x.clone()
    change(copy[1:])
    return copy


def _in_place(name: str) -> Probe:
    return lambda x, p: _changed(x.detach(), lambda view: getattr(view, name)(p.detach()[1:]))


def _stepped(optimizer: str, x: Tensor, **settings: Any) -> Tensor:
    weight = x.detach().clone().requires_grad_()
    stepping = getattr(torch.optim, optimizer)([weight], 0.1, **settings)
    for _ in range(2):
        stepping.zero_grad()
        weight.square().sum().backward()
        stepping.step()
    return weight.detach()


def _twice_backward(x: Tensor) -> Tensor:
    for factor in (2, 3):
        (x * factor).sum().backward()
    return x.grad


def _recurrent(kind: str) -> Probe:
    def run(image: Tensor) -> Any:
        return getattr(torch.nn, kind)(6, 3).to(image.device)(image[0])

    return run


def _batch_norm(image: Tensor, v: Tensor, training: bool) -> Any:
    mean, variance = image.new_zeros(4), image.new_ones(4)
    return F.batch_norm(image, mean, variance, v[:4], v[2:], training), mean, variance


def _resized(mode: str) -> Probe:
    return lambda image: F.interpolate(image, (9, 4), mode=mode)


def _with_nan(x: Tensor) -> Tensor:
    return x.detach().masked_fill(x > 1, torch.nan)


_UNARY = """abs sign floor ceil trunc round exp log sqrt rsqrt sigmoid sin cos tanh acos reciprocal
    expm1 log1p log2 log10 tan sinh cosh asin atan asinh atanh erf erfinv lgamma digamma isinf
    isfinite"""
_BINARY = """add subtract multiply divide maximum minimum floor_divide remainder pow atan2 copysign
    less less_equal greater greater_equal eq"""
PROBES: dict[str, Probe] = {
    **{name: _calling(name) for name in _UNARY.split()},
    **{name: _calling(name, torch.special) for name in ("i0", "i0e", "i1", "i1e")},
    **{name: _calling_with_two(name) for name in _BINARY.split()},
    **{name: _in_place(name) for name in ("add_", "sub_", "mul_", "div_", "copy_")},
    **{f"interpolate, {mode}": _resized(mode) for mode in ("nearest", "bilinear", "bicubic")},
    **{f"recurrence, {kind}": _recurrent(kind) for kind in ("LSTM", "GRU", "RNN")},
    "acosh": lambda p: (p + 1).acosh(),
    "isnan": lambda x: _with_nan(x).isnan(),
    "nextafter": lambda x, y: x.detach().nextafter(y.detach()) > x,
    "polygamma": lambda p: p.polygamma(1),
    "gammaincc": lambda p: torch.igammac(p.detach() + 1, p.detach()),
    "bitwise": lambda i: (i & 2, i | 2, i ^ 2, ~i, i << 2, i >> 1),
    "scale": lambda x: (-x, _changed(x.detach(), lambda view: view.mul_(3))),
    "clip": lambda x: x.clamp(-0.5, 0.5),
    "where": lambda mask, x, y: torch.where(mask, x, y),
    "convert": lambda x: (x.double(), x.detach().half(), x.detach().bfloat16(), (x * 9).long()),
    "complex numbers": lambda x, y: ((z := torch.complex(x, y).exp().conj()).real, z.imag, z.abs()),
    "as_complex": lambda x: torch.view_as_real(torch.view_as_complex(x.view(4, 3, 2)) * 2j),
    "relu": lambda x: (x.relu(), _with_nan(x).relu(), _with_nan(x).relu_()),
    "hardtanh": lambda x: (F.hardtanh(x), F.hardtanh_(_with_nan(x))),
    "leaky_relu": lambda x: (F.leaky_relu(x), F.leaky_relu(x.detach())),
    "silu": lambda x: (F.silu(x), F.silu(x.detach())),
    "hardswish": lambda x: F.hardswish(x * 3),
    "gelu": lambda x: (F.gelu(x), F.gelu(x, approximate="tanh")),
    "softmax": lambda x, mask: x.masked_fill(mask.triu(1), -torch.inf).softmax(1),
    "log_softmax": lambda x: x.log_softmax(0),
    "full": lambda x: (x.new_full((2, 3), 1.5), x.new_ones(2, dtype=torch.int64) * (2**53 + 1)),
    "arange": lambda x: torch.arange(1, 20, 3, device=x.device),
    "from_host": lambda x: x.new_tensor([[1.0, 2.0]]),
    "views": lambda x: (x.T.reshape(-1), x[1:, ::2], x[2], x.diagonal(), x.unfold(1, 3, 2)),
    "as_strided": lambda x: x.as_strided((3, 2), (2, 5), 1),
    "reinterpret": lambda x: x.detach()[1:].view(torch.int32),
    "expand": lambda v: (v.expand(3, 6), v.repeat(2, 2)),
    "split": lambda x: (x.split([2, 4], 1), x.unbind(0)),
    "concat": lambda x, y: (torch.cat([x, y], 1), torch.stack([x, y], 1)),
    "write": lambda x, y: _changed(x, lambda view: view[:, ::2].copy_(y[1:, :3])),
    "fill": lambda x: _changed(x, lambda view: view[:, 1].fill_(2)),
    "fill_masked": lambda x, mask: _changed(x, lambda view: view.masked_fill_(mask[1:], 2)),
    "take": lambda x, i: (x[i - 2], x[i[:, 0], i[:, 1]], x.flip(1)),
    "put_": lambda x, y, order: (x.index_put((order,), y), x.index_add(0, order // 2, y)),
    "nonzero": lambda x, mask: (mask.nonzero(), x[mask]),
    "gather": lambda x, i: x.gather(0, i),
    "scatter_": lambda x, i, y: (x.scatter_add(0, i, y), x.scatter_reduce(0, i, y, "amax")),
    "triangle": lambda x: (x.triu(1), x.tril()),
    "embedding": lambda i, x: F.embedding(i, x, padding_idx=1),
    "pool_rows": lambda i, x: F.embedding_bag(i, x, mode="sum"),
    "sum": lambda x, i: (x.sum(), x.sum(0), i.sum(1), x.mean(1)),
    "amax": lambda x: (x.amax(1), x.amin(0), _with_nan(x).amax(1)),
    "arg_extreme": lambda x: (x.argmax(1), x.detach().min(0), _with_nan(x).argmax(1)),
    "any": lambda mask: (mask.any(0), mask.all(1)),
    "cumsum": lambda x, i: (x.cumsum(1), i.cumsum(0)),
    "cumprod": lambda p: p.cumprod(1),
    "logcumsumexp": lambda x: x.logcumsumexp(1),
    "running_extreme": lambda x: (x.cummax(1), x.cummin(0)),
    "argsort": lambda x, i: (x.sort(1, descending=True), i.sort(dim=1, stable=True)),
    "topk": lambda x: (x.topk(2), x.kthvalue(2)),
    "mode": lambda order: torch.cat([order, order[:1]]).mode().values,
    "rank_rows": lambda i: (i % 2)[:, :2].unique(dim=0),
    "searchsorted": lambda x, y: torch.searchsorted(x.sort(1).values, y),
    "bincount": lambda i: i.flatten().bincount(),
    "matmul": lambda x, y, v, image: (x @ y.T, x @ v, image @ image),
    "matmul, float16": lambda i: i.half() @ i.half().T,
    "linear": lambda x, y, v: F.linear(x, y, v[:4]),
    "attention": lambda image: F.scaled_dot_product_attention(image, image, image, is_causal=True),
    "convolution": lambda image, filters, v: F.conv2d(image, filters, v[:4], 2, 1),
    "convolution, depthwise": lambda image, filters: F.conv2d(image, filters[:, :1], groups=4),
    "convolution, 3-d": lambda image, filters: F.conv3d(image[None], filters[None, :2]),
    "convolution, transposed": lambda image, filters: F.conv_transpose2d(image, filters, None, 2),
    "fold": lambda image: F.fold(F.unfold(image, 3), (6, 6), 3),
    "max_pool": lambda image: (F.max_pool2d(image, 2), F.max_pool3d(image, 2)),
    "window_argmax": lambda image: F.max_pool2d(image, 3, return_indices=True),
    "avg_pool": lambda image: (F.avg_pool2d(image, 3, 2, 1), F.adaptive_avg_pool2d(image, 4)),
    "pad": lambda image: (F.pad(image, (1, 2)), F.pad(image, (1, 2, 2, 1), "reflect")),
    "sample_bilinear": lambda image, p: F.grid_sample(
        image, p.view(2, 2, 3, 2), align_corners=True
    ),
    "layer_norm": lambda x, v: F.layer_norm(x, (6,), v, v),
    "group_norm": lambda image, v: F.group_norm(image, 2, v[:4], v[2:]),
    "batch_norm": lambda image, v: _batch_norm(image, v, False),
    "batch_norm_training": lambda image, v: _batch_norm(image, v, True),
    "nll_loss": lambda x, order: F.cross_entropy(x, order, ignore_index=1),
    "sum_paths": lambda x, order: F.ctc_loss(x.log_softmax(1), order[:2] + 1, (4,), (2,)),
    "fft": lambda x: (fft.fft(torch.complex(x, x)), fft.irfft(fft.rfft(x) * 2)),
    "solve_triangular": lambda square, x: linalg.solve_triangular(square, x, upper=True),
    "lu": lambda square: linalg.lu(square),
    "cholesky": lambda square: linalg.cholesky(square @ square.T),
    "qr": lambda square: linalg.qr(square).R.abs(),
    "svd": lambda square: linalg.svdvals(square),
    "eigh": lambda square: linalg.eigvalsh(square + square.T),
    "eig": lambda square: linalg.eigvals(square.detach()).abs().sort().values,
    "adding up gradients": _twice_backward,
    "descend_": lambda x: _stepped("SGD", x),
    "momentum_": lambda x: _stepped("SGD", x, momentum=0.9, weight_decay=0.1),
    "adam_": lambda x: (_stepped("AdamW", x), _stepped("Adam", x, amsgrad=True)),
}

# These get a vector of halves. Their results are compared by mean and deviation.
DRAWS: dict[str, Probe] = {
    "uniform": lambda halves: halves.uniform_(),
    "normal": lambda halves: torch.randn_like(halves),
    "bernoulli": lambda halves: F.dropout(halves, 0.25),
    "exponential": lambda halves: halves.exponential_(2),
    "integers": lambda halves: torch.randint_like(halves, 3),
    "permutation": lambda halves: torch.randperm(len(halves), device=halves.device) % 2,
    "categories": lambda halves: halves[:3].multinomial(len(halves), True),
    "gamma": lambda halves: torch.distributions.Gamma(halves, halves * 2).sample(),
    "poisson": lambda halves: torch.poisson(halves),
    "binomial": lambda halves: torch.binomial(halves * 4, halves),
    "leaky_slopes": lambda halves: F.rrelu(-halves, 0, 1, True),
}
