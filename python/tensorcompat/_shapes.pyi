"""The native forms of tensorcompat.meta. Importing _core makes this module."""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from ._core import NativeMetaTensor, Size, _Operand, _Shape, _Size
from ._data_type import DataType

_Sizes: TypeAlias = _Size | Iterable[_Size]
_Pair: TypeAlias = tuple[NativeMetaTensor, NativeMetaTensor]
_Ints: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
_Tensors: TypeAlias = list[NativeMetaTensor] | tuple[NativeMetaTensor, ...]

def broadcast_shapes(*shapes: _Shape | _Size) -> Size: ...
def promote_types(a: object, b: object) -> DataType: ...
def elementwise(*tensors: _Operand) -> NativeMetaTensor: ...
def empty(shape: _Shape, dtype: object = None) -> NativeMetaTensor: ...
def reshape(x: NativeMetaTensor, shape: _Shape) -> NativeMetaTensor: ...
def flatten(
    x: NativeMetaTensor, start_axis: SupportsIndex = 0, stop_axis: SupportsIndex = -1
) -> NativeMetaTensor: ...
def squeeze(x: NativeMetaTensor, axis: _Ints | None = None) -> NativeMetaTensor: ...
def unsqueeze(x: NativeMetaTensor, axis: SupportsIndex) -> NativeMetaTensor: ...
def transpose(x: NativeMetaTensor, perm: Iterable[SupportsIndex]) -> NativeMetaTensor: ...
def swapping(x: NativeMetaTensor, dim0: SupportsIndex, dim1: SupportsIndex) -> Size: ...
def expand(x: NativeMetaTensor, shape: _Shape) -> NativeMetaTensor: ...
def tile(x: NativeMetaTensor, repeat_times: _Sizes) -> NativeMetaTensor: ...
def concat(x: _Tensors, axis: SupportsIndex = 0) -> NativeMetaTensor: ...
def stack(x: _Tensors, axis: SupportsIndex = 0) -> NativeMetaTensor: ...
def index_select(
    x: NativeMetaTensor, index: NativeMetaTensor, axis: SupportsIndex = 0
) -> NativeMetaTensor: ...
def matmul(x: NativeMetaTensor, y: NativeMetaTensor) -> NativeMetaTensor: ...
def sum(
    x: NativeMetaTensor, axis: _Ints | None = None, dtype: object = None, keepdim: bool = False
) -> NativeMetaTensor: ...
def arange(
    start: _Size | float,
    end: _Size | float | None = None,
    step: _Size | float = 1,
    dtype: object = None,
) -> NativeMetaTensor: ...
def cast(x: NativeMetaTensor, dtype: object) -> NativeMetaTensor: ...
def unflatten(x: NativeMetaTensor, axis: SupportsIndex, shape: _Shape) -> NativeMetaTensor: ...
def permute(x: NativeMetaTensor, perm: Iterable[SupportsIndex]) -> NativeMetaTensor: ...
def split(
    x: NativeMetaTensor, sizes: _Size | Sequence[_Size], axis: SupportsIndex = 0
) -> tuple[NativeMetaTensor, ...]: ...
def chunk(
    x: NativeMetaTensor, chunks: SupportsIndex, axis: SupportsIndex = 0
) -> tuple[NativeMetaTensor, ...]: ...
def unbind(x: NativeMetaTensor, axis: SupportsIndex = 0) -> tuple[NativeMetaTensor, ...]: ...
def narrow(
    x: NativeMetaTensor, axis: SupportsIndex, start: _Size, length: _Size
) -> NativeMetaTensor: ...
def gather(
    x: NativeMetaTensor, index: NativeMetaTensor, axis: SupportsIndex = 0
) -> NativeMetaTensor: ...
def scatter(
    x: NativeMetaTensor, index: NativeMetaTensor, source: _Operand, axis: SupportsIndex = 0
) -> NativeMetaTensor: ...
def where(condition: NativeMetaTensor, x: _Operand, y: _Operand) -> NativeMetaTensor: ...
def masked_fill(
    x: NativeMetaTensor, mask: NativeMetaTensor, value: _Operand
) -> NativeMetaTensor: ...
def prod(
    x: NativeMetaTensor,
    axis: SupportsIndex | None = None,
    keepdim: bool = False,
    dtype: object = None,
) -> NativeMetaTensor: ...
def mean(
    x: NativeMetaTensor, axis: _Ints | None = None, keepdim: bool = False, dtype: object = None
) -> NativeMetaTensor: ...
def var(
    x: NativeMetaTensor, axis: _Ints | None = None, unbiased: bool = True, keepdim: bool = False
) -> NativeMetaTensor: ...
def std(
    x: NativeMetaTensor, axis: _Ints | None = None, unbiased: bool = True, keepdim: bool = False
) -> NativeMetaTensor: ...
def logsumexp(x: NativeMetaTensor, axis: _Ints, keepdim: bool = False) -> NativeMetaTensor: ...
def amax(
    x: NativeMetaTensor, axis: _Ints | None = None, keepdim: bool = False
) -> NativeMetaTensor: ...
def amin(
    x: NativeMetaTensor, axis: _Ints | None = None, keepdim: bool = False
) -> NativeMetaTensor: ...
def all(
    x: NativeMetaTensor, axis: _Ints | None = None, keepdim: bool = False
) -> NativeMetaTensor: ...
def any(
    x: NativeMetaTensor, axis: _Ints | None = None, keepdim: bool = False
) -> NativeMetaTensor: ...
def argmax(
    x: NativeMetaTensor, axis: SupportsIndex | None = None, keepdim: bool = False
) -> NativeMetaTensor: ...
def argmin(
    x: NativeMetaTensor, axis: SupportsIndex | None = None, keepdim: bool = False
) -> NativeMetaTensor: ...

# A tensor, or with an axis a pair of them.
def max(x: NativeMetaTensor, axis: SupportsIndex | None = None, keepdim: bool = False) -> Any: ...
def min(x: NativeMetaTensor, axis: SupportsIndex | None = None, keepdim: bool = False) -> Any: ...
def cumsum(x: NativeMetaTensor, axis: SupportsIndex, dtype: object = None) -> NativeMetaTensor: ...
def softmax(x: NativeMetaTensor, axis: SupportsIndex, dtype: object = None) -> NativeMetaTensor: ...
def log_softmax(
    x: NativeMetaTensor, axis: SupportsIndex, dtype: object = None
) -> NativeMetaTensor: ...
def sort(x: NativeMetaTensor, axis: SupportsIndex = -1) -> _Pair: ...
def topk(x: NativeMetaTensor, k: _Size, axis: SupportsIndex = -1) -> _Pair: ...
def linear(
    x: NativeMetaTensor, weight: NativeMetaTensor, bias: NativeMetaTensor | None = None
) -> NativeMetaTensor: ...
def embedding(
    x: NativeMetaTensor, weight: NativeMetaTensor, padding_idx: _Size | None = None
) -> NativeMetaTensor: ...
def scaled_dot_product_attention(
    query: NativeMetaTensor,
    key: NativeMetaTensor,
    value: NativeMetaTensor,
    attn_mask: NativeMetaTensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> NativeMetaTensor: ...
def lstm(
    x: NativeMetaTensor,
    state: _Tensors,
    weights: _Tensors,
    has_biases: bool = True,
    num_layers: SupportsIndex = 1,
    dropout: float = 0.0,
    train: bool = False,
    bidirectional: bool = False,
    batch_first: bool = False,
) -> tuple[NativeMetaTensor, NativeMetaTensor, NativeMetaTensor]: ...
def gru(
    x: NativeMetaTensor,
    state: NativeMetaTensor,
    weights: _Tensors,
    has_biases: bool = True,
    num_layers: SupportsIndex = 1,
    dropout: float = 0.0,
    train: bool = False,
    bidirectional: bool = False,
    batch_first: bool = False,
) -> _Pair: ...
def layer_norm(
    x: NativeMetaTensor,
    normalized_shape: _Shape | _Size,
    weight: NativeMetaTensor | None = None,
    bias: NativeMetaTensor | None = None,
) -> NativeMetaTensor: ...
def rms_norm(
    x: NativeMetaTensor, normalized_shape: _Shape | _Size, weight: NativeMetaTensor | None = None
) -> NativeMetaTensor: ...
def group_norm(
    x: NativeMetaTensor,
    num_groups: SupportsIndex,
    weight: NativeMetaTensor | None = None,
    bias: NativeMetaTensor | None = None,
) -> NativeMetaTensor: ...
def batch_norm(
    x: NativeMetaTensor,
    running_mean: NativeMetaTensor | None,
    running_var: NativeMetaTensor | None,
    weight: NativeMetaTensor | None = None,
    bias: NativeMetaTensor | None = None,
    training: bool = False,
) -> NativeMetaTensor: ...
def instance_norm(
    x: NativeMetaTensor,
    running_mean: NativeMetaTensor | None = None,
    running_var: NativeMetaTensor | None = None,
    weight: NativeMetaTensor | None = None,
    bias: NativeMetaTensor | None = None,
    use_input_stats: bool = True,
) -> NativeMetaTensor: ...
def conv1d(
    x: NativeMetaTensor,
    weight: NativeMetaTensor,
    bias: NativeMetaTensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes | str = 0,
    dilation: _Sizes = 1,
    groups: SupportsIndex = 1,
) -> NativeMetaTensor: ...
def conv2d(
    x: NativeMetaTensor,
    weight: NativeMetaTensor,
    bias: NativeMetaTensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes | str = 0,
    dilation: _Sizes = 1,
    groups: SupportsIndex = 1,
) -> NativeMetaTensor: ...
def conv3d(
    x: NativeMetaTensor,
    weight: NativeMetaTensor,
    bias: NativeMetaTensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes | str = 0,
    dilation: _Sizes = 1,
    groups: SupportsIndex = 1,
) -> NativeMetaTensor: ...
def conv_transpose1d(
    x: NativeMetaTensor,
    weight: NativeMetaTensor,
    bias: NativeMetaTensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes = 0,
    output_padding: _Sizes = 0,
    groups: SupportsIndex = 1,
    dilation: _Sizes = 1,
) -> NativeMetaTensor: ...
def conv_transpose2d(
    x: NativeMetaTensor,
    weight: NativeMetaTensor,
    bias: NativeMetaTensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes = 0,
    output_padding: _Sizes = 0,
    groups: SupportsIndex = 1,
    dilation: _Sizes = 1,
) -> NativeMetaTensor: ...
def conv_transpose3d(
    x: NativeMetaTensor,
    weight: NativeMetaTensor,
    bias: NativeMetaTensor | None = None,
    stride: _Sizes = 1,
    padding: _Sizes = 0,
    output_padding: _Sizes = 0,
    groups: SupportsIndex = 1,
    dilation: _Sizes = 1,
) -> NativeMetaTensor: ...
def max_pool1d(
    x: NativeMetaTensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    dilation: _Sizes = 1,
    ceil_mode: bool = False,
) -> NativeMetaTensor: ...
def max_pool2d(
    x: NativeMetaTensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    dilation: _Sizes = 1,
    ceil_mode: bool = False,
) -> NativeMetaTensor: ...
def max_pool3d(
    x: NativeMetaTensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    dilation: _Sizes = 1,
    ceil_mode: bool = False,
) -> NativeMetaTensor: ...
def avg_pool1d(
    x: NativeMetaTensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    ceil_mode: bool = False,
) -> NativeMetaTensor: ...
def avg_pool2d(
    x: NativeMetaTensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    ceil_mode: bool = False,
) -> NativeMetaTensor: ...
def avg_pool3d(
    x: NativeMetaTensor,
    kernel_size: _Sizes,
    stride: _Sizes | None = None,
    padding: _Sizes = 0,
    ceil_mode: bool = False,
) -> NativeMetaTensor: ...
def adaptive_max_pool1d(x: NativeMetaTensor, output_size: _Shape | _Size) -> NativeMetaTensor: ...
def adaptive_max_pool2d(x: NativeMetaTensor, output_size: _Shape | _Size) -> NativeMetaTensor: ...
def adaptive_max_pool3d(x: NativeMetaTensor, output_size: _Shape | _Size) -> NativeMetaTensor: ...
def adaptive_avg_pool1d(x: NativeMetaTensor, output_size: _Shape | _Size) -> NativeMetaTensor: ...
def adaptive_avg_pool2d(x: NativeMetaTensor, output_size: _Shape | _Size) -> NativeMetaTensor: ...
def adaptive_avg_pool3d(x: NativeMetaTensor, output_size: _Shape | _Size) -> NativeMetaTensor: ...
def interpolate(
    x: NativeMetaTensor,
    size: _Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> NativeMetaTensor: ...
def pad(x: NativeMetaTensor, pad: Iterable[_Size], mode: str = "constant") -> NativeMetaTensor: ...
