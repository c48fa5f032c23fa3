"""Autocast: the dtype that an operation's tensors take before it runs, for each kind of device."""

import math
import threading
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat._core import set_thread_mode
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dispatch import Arguments, Keywords, Mode, tensors_in
from tensorcompat.paddle._base.dtypes import bfloat16, float16, float32, float64
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

# Gives the dtype for a call, or None to leave it alone, from autocast's dtype and the arguments.
Policy = Callable[[DType, Arguments, Keywords], DType | None]


class _State(threading.local):
    def __init__(self) -> None:
        self.enabled: set[str] = set()  # types of device
        self.dtypes = {"cpu": bfloat16}
        self.outer: list[tuple[bool, DType]] = []  # what each open region will restore

    def dtype(self, device_type: str) -> DType:
        return self.dtypes.get(device_type, float16)

    def switch(self, device_type: str, on: bool) -> None:
        (self.enabled.add if on else self.enabled.discard)(device_type)
        set_thread_mode(Mode.AUTOCAST, bool(self.enabled))


STATE = _State()


def _is_eligible(value: Any, device_type: str) -> bool:
    return (
        isinstance(value, Tensor)
        and value.is_floating_point()
        and value.dtype is not float64
        and value.device.type == device_type
    )


def cast_all(value: Any, device_type: str, dtype: DType) -> Any:
    """The value, with each tensor in it cast that autocast on this device would cast."""
    if type(value) in (list, tuple):
        return type(value)(cast_all(item, device_type, dtype) for item in value)
    if type(value) is dict:
        return {key: cast_all(item, device_type, dtype) for key, item in value.items()}
    return value.to(dtype) if _is_eligible(value, device_type) else value


def run_with_autocast(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Only the outermost operation is cast, as its parts here are not its parts in PyTorch."""
    set_thread_mode(Mode.AUTOCAST, False)
    try:
        for device_type in STATE.enabled if kwargs.get("out") is None else ():
            policy = _POLICIES["cpu" if device_type == "cpu" else "cuda"].get(called.__name__)
            if policy and (dtype := policy(STATE.dtype(device_type), args, kwargs)) is not None:
                args, kwargs = cast_all((args, kwargs), device_type, dtype)
        return called.function(*args, **kwargs)
    finally:
        set_thread_mode(Mode.AUTOCAST, bool(STATE.enabled))


def _narrow(dtype: DType, args: Arguments, kwargs: Keywords) -> DType:
    return dtype


def _single(dtype: DType, args: Arguments, kwargs: Keywords) -> DType | None:
    return float32 if kwargs.get("dtype") is None else None


def _widest(dtype: DType, args: Arguments, kwargs: Keywords) -> DType:
    return float32 if any(x.dtype is float32 for x in tensors_in(args, kwargs)) else dtype


def _of_hidden_state(dtype: DType, args: Arguments, kwargs: Keywords) -> DType:
    """The gates are narrow in PyTorch, and their product with the state has the state's dtype."""
    return _widest(dtype, args[1:3], {}) if _is_packed(args) else _widest(dtype, args[1:2], {})


def _is_packed(args: Arguments) -> bool:
    return len(args) > 1 and isinstance(args[1], Tensor) and not args[1].is_floating_point()


def _of_padding(dtype: DType, args: Arguments, kwargs: Keywords) -> DType | None:
    given = dict(zip(("input", "pad", "mode"), args, strict=False)) | kwargs
    mode, axes = given.get("mode"), len(given.get("pad", ())) // 2
    return float32 if mode == "replicate" or (mode == "reflect" and axes < 3) else None


def _of_einsum(dtype: DType, args: Arguments, kwargs: Keywords) -> DType | None:
    """Narrow where it is a matrix product: some label that operands share is summed over."""
    if not args or not isinstance(args[0], str):
        return dtype if len(args) > 3 else None
    inputs, _, output = args[0].partition("->")
    terms = inputs.split(",")
    summed = {label for label in inputs if label.isalpha() and label not in output}
    return dtype if any(sum(label in term for term in terms) > 1 for label in summed) else None


def _of_tensordot(dtype: DType, args: Arguments, kwargs: Keywords) -> DType | None:
    """Narrow unless it is a dot product."""
    given = dict(zip(("a", "b", "dims"), args, strict=False)) | kwargs
    a, b, dims = given["a"], given["b"], given.get("dims", 2)
    dims = dims.tolist() if isinstance(dims, Tensor) else dims
    axes = dims[0] if isinstance(dims, list | tuple) else range(-dims, 0)
    summed = math.prod(a.shape[axis] for axis in (axes if isinstance(axes, Iterable) else [axes]))
    return None if a.numel() == b.numel() == summed else dtype


def _of_inner(dtype: DType, args: Arguments, kwargs: Keywords) -> DType | None:
    ranks = [x.ndim for x in tensors_in(args, kwargs)]
    return dtype if 0 not in ranks and sum(ranks) > 2 else None


def _table(names_by_policy: dict[Policy, str]) -> dict[str, Policy]:
    return {name: policy for policy, names in names_by_policy.items() for name in names.split()}


_PRODUCTS = """__matmul__ __rmatmul__ addbmm addmm baddbmm bmm chain_matmul conv1d conv2d conv3d
    conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d corrcoef cov linear lstm matmul
    matrix_power mm multi_dot multi_head_attention_forward prelu rnn_relu rnn_relu_cell rnn_tanh
    rnn_tanh_cell scaled_dot_product_attention vecdot grouped_mm _grouped_mm"""
_LOSSES = """binary_cross_entropy_with_logits cdist cosine_embedding_loss cross_entropy
    hinge_embedding_loss huber_loss kl_div l1_loss margin_ranking_loss mse_loss multi_margin_loss
    multilabel_margin_loss nll_loss poisson_nll_loss prod smooth_l1_loss soft_margin_loss
    triplet_margin_loss"""
_POLICIES = {
    "cpu": _table(
        {
            _narrow: _PRODUCTS,
            _single: f"""{_LOSSES} adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d
                binary_cross_entropy cholesky cholesky_ex cholesky_inverse cholesky_solve cond
                ctc_loss eig eigh eigvals eigvalsh fft fft2 fftn fractional_max_pool2d
                fractional_max_pool3d geqrf grid_sample grid_sampler grid_sampler_2d
                grid_sampler_3d hfft householder_product ifft ifft2 ifftn ihfft inv inv_ex inverse
                irfft irfft2 irfftn lstsq lu lu_solve matrix_rank max_pool3d max_unpool1d
                max_unpool2d max_unpool3d nanquantile orgqr ormqr pinverse polar qr quantile rfft
                rfft2 rfftn solve stft svd svdvals tensorinv tensorsolve trace triangular_solve
                view_as_complex""",
            _widest: "index_copy",
            _of_hidden_state: "gru gru_cell lstm_cell",
            _of_padding: "pad",
            _of_einsum: "einsum",
            _of_tensordot: "tensordot",
            _of_inner: "inner",
        }
    ),
    "cuda": _table(
        {
            _narrow: f"{_PRODUCTS} addmv addr convolution einsum gru gru_cell lstm_cell mv",
            _single: f"""{_LOSSES} __pow__ __rpow__ __rtruediv__ acos asin cosh cosine_similarity
                cumprod cumsum dist erfinv exp expm1 group_norm interpolate layer_norm log log10
                log1p log2 log_softmax logsumexp matrix_norm norm normalize pdist pow reciprocal
                renorm rms_norm rsqrt sinh softmax softmin softplus sum tan vector_norm""",
            _widest: """addcdiv addcmul atan2 bilinear cross dot grid_sample grid_sampler index_put
                scatter_add vdot""",
            _of_tensordot: "tensordot",
            _of_inner: "inner",
        }
    ),
}
