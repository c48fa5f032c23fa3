"""Shape and dtype inference on NativeMetaTensor, with PyTorch's results and no framework.

Each function is a rule in C++, and a declaration here of PyTorch's ways to call it.
"""

import inspect

from . import _shapes
from ._engine import accepts

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "all",
    "amax",
    "amin",
    "any",
    "arange",
    "argmax",
    "argmin",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "batch_norm",
    "broadcast_shapes",
    "cast",
    "chunk",
    "concat",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "cumsum",
    "elementwise",
    "embedding",
    "empty",
    "expand",
    "flatten",
    "gather",
    "group_norm",
    "gru",
    "index_select",
    "instance_norm",
    "interpolate",
    "layer_norm",
    "linear",
    "log_softmax",
    "logsumexp",
    "lstm",
    "masked_fill",
    "matmul",
    "max",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "mean",
    "min",
    "narrow",
    "pad",
    "permute",
    "prod",
    "promote_types",
    "reshape",
    "rms_norm",
    "scaled_dot_product_attention",
    "scatter",
    "softmax",
    "sort",
    "split",
    "squeeze",
    "stack",
    "std",
    "sum",
    "tile",
    "topk",
    "transpose",
    "unbind",
    "unflatten",
    "unsqueeze",
    "var",
    "where",
]

_input = accepts(x="input")
_along = accepts(x="input", axis="dim")
_joining = accepts("tensors, dim=0, *, out=None", x="tensors", axis="dim")

broadcast_shapes = _shapes.broadcast_shapes
promote_types = accepts(a="type1", b="type2")(_shapes.promote_types)
elementwise = (
    accepts("input, other, *, alpha=1, out=None", x="input", y="other")
    .ignoring("alpha")
    .native("x, y=..., /, *tensors")  # A keyword needs a named parameter to go to.
)(_shapes.elementwise)
elementwise.__signature__ = inspect.signature(_shapes.elementwise)  # type: ignore[attr-defined]

empty = accepts(
    "*size: Dim, dtype=None, out=None, layout=None, device=None, requires_grad=False,"
    " pin_memory=False, memory_format=None",
    shape="size",
).ignoring("layout", "device", "requires_grad", "pin_memory", "memory_format")(_shapes.empty)

_RANGE_OPTIONS = (
    "dtype=None, out=None, layout=None, device=None, requires_grad=False, pin_memory=False"
)
_RANGE_IGNORES = ("layout", "device", "requires_grad", "pin_memory")
arange = accepts(f"start, end=None, step=1, *, {_RANGE_OPTIONS}").ignoring(*_RANGE_IGNORES)(
    accepts(f"start=0, *, end, step=1, {_RANGE_OPTIONS}").ignoring(*_RANGE_IGNORES)(_shapes.arange)
)
cast = accepts("input, dtype, non_blocking=False, copy=False", x="input").ignoring(
    "non_blocking", "copy"
)(_shapes.cast)

reshape = accepts("input, *shape: Dim", x="input")(_shapes.reshape)
flatten = accepts(x="input", start_axis="start_dim", stop_axis="end_dim")(_shapes.flatten)
unflatten = accepts(x="input", axis="dim", shape="sizes")(_shapes.unflatten)
squeeze = accepts("input, *dim: Dim", x="input", axis="dim")(_shapes.squeeze)
unsqueeze = _along(_shapes.unsqueeze)
transpose = accepts("input, dim0: Dim, dim1", x="input", perm=_shapes.swapping)(
    accepts(perm="dims")(_shapes.transpose)
)
permute = accepts("input, *dims: Dim", x="input", perm="dims")(_shapes.permute)
expand = accepts("input, *size: Dim, implicit=False", x="input", shape="size").ignoring("implicit")(
    _shapes.expand
)
tile = accepts("input, *dims: Dim", x="input", repeat_times="dims")(_shapes.tile)

concat = _joining(_shapes.concat)
stack = _joining(_shapes.stack)
split = accepts(x=("tensor", "input"), sizes=("split_size_or_sections", "split_size"), axis="dim")(
    _shapes.split
)
chunk = _along(_shapes.chunk)
unbind = _along(_shapes.unbind)

narrow = _along(_shapes.narrow)
index_select = accepts("input, dim: int, index, *, out=None", x="input", axis="dim")(
    _shapes.index_select
)
gather = accepts(
    "input, dim: int, index, *, sparse_grad=False, out=None", x="input", axis="dim"
).ignoring("sparse_grad")(_shapes.gather)
scatter = accepts("input, dim: int, index, src", x="input", axis="dim", source="src")(
    accepts(source="value")(_shapes.scatter)
)
where = accepts("condition, input, other, *, out=None", x="input", y="other")(_shapes.where)
masked_fill = _input(_shapes.masked_fill)

matmul = accepts("input, other, *, out=None", x="input", y="other")(_shapes.matmul)
sum = accepts(
    "input, dim=None, keepdim: bool = False, *, dtype=None, out=None", x="input", axis="dim"
)(accepts(keepdim="keepdims")(_shapes.sum))

_keepdims = accepts(keepdim="keepdims")
_reducing = accepts("input, dim=None, keepdim=False, *, out=None", x="input", axis="dim")
_reducing_to_dtype = accepts(
    "input, dim=None, keepdim=False, *, dtype=None, out=None", x="input", axis="dim"
)
_variance = accepts(
    "input, dim=None, unbiased=True, keepdim=False, *, correction=None, out=None",
    x="input",
    axis="dim",
).ignoring("correction")
_variance_of_all = accepts("input, unbiased: bool", x="input")
_along_to_dtype = accepts("input, dim, dtype=None, *, out=None", x="input", axis="dim")

prod = _reducing_to_dtype(_keepdims(_shapes.prod))
mean = _reducing_to_dtype(_keepdims(_shapes.mean))
var = _variance_of_all(_variance(_keepdims(_shapes.var)))
std = _variance_of_all(_variance(_keepdims(_shapes.std)))
logsumexp = accepts("input, dim, keepdim=False, *, out=None", x="input", axis="dim")(
    _keepdims(_shapes.logsumexp)
)
amax = _reducing(_keepdims(_shapes.amax))
amin = _reducing(_keepdims(_shapes.amin))
max = _reducing(_keepdims(_shapes.max))
min = _reducing(_keepdims(_shapes.min))
argmax = _reducing(_keepdims(_shapes.argmax))
argmin = _reducing(_keepdims(_shapes.argmin))
all = _reducing(_keepdims(_shapes.all))
any = _reducing(_keepdims(_shapes.any))
cumsum = _along_to_dtype(_shapes.cumsum)
softmax = _along_to_dtype(_shapes.softmax)
log_softmax = _along_to_dtype(_shapes.log_softmax)
sort = accepts(
    "input, dim=-1, descending=False, *, stable=False, out=None", x="input", axis="dim"
).ignoring("descending", "stable")(_shapes.sort)
topk = accepts(
    "input, k, dim=-1, largest=True, sorted=True, *, out=None", x="input", axis="dim"
).ignoring("largest", "sorted")(_shapes.topk)

linear = _input(_shapes.linear)
embedding = accepts(
    "input, weight, padding_idx=None, max_norm=None, norm_type=2.0, scale_grad_by_freq=False,"
    " sparse=False",
    x="input",
).ignoring("max_norm", "norm_type", "scale_grad_by_freq", "sparse")(_shapes.embedding)
scaled_dot_product_attention = _shapes.scaled_dot_product_attention
_recurrent = accepts(x="input", state="hx", weights="params")
lstm = _recurrent(_shapes.lstm)
gru = _recurrent(_shapes.gru)

layer_norm = accepts(
    "input, normalized_shape, weight=None, bias=None, eps=1e-05", x="input"
).ignoring("eps")(_shapes.layer_norm)
rms_norm = accepts("input, normalized_shape, weight=None, eps=None", x="input").ignoring("eps")(
    _shapes.rms_norm
)
group_norm = accepts("input, num_groups, weight=None, bias=None, eps=1e-05", x="input").ignoring(
    "eps"
)(_shapes.group_norm)
batch_norm = accepts(
    "input, running_mean, running_var, weight=None, bias=None, training=False, momentum=0.1,"
    " eps=1e-05",
    x="input",
).ignoring("momentum", "eps")(_shapes.batch_norm)
instance_norm = accepts(
    "input, running_mean=None, running_var=None, weight=None, bias=None, use_input_stats=True,"
    " momentum=0.1, eps=1e-05",
    x="input",
).ignoring("momentum", "eps")(_shapes.instance_norm)

_max_pool = accepts(
    "input, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False, return_indices=False",
    x="input",
)
_avg_pool = accepts(
    "input, kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True,"
    " divisor_override=None",
    x="input",
).ignoring("count_include_pad", "divisor_override")
_adaptive_max_pool = accepts("input, output_size, return_indices=False", x="input")

conv1d = _input(_shapes.conv1d)
conv2d = _input(_shapes.conv2d)
conv3d = _input(_shapes.conv3d)
conv_transpose1d = _input(_shapes.conv_transpose1d)
conv_transpose2d = _input(_shapes.conv_transpose2d)
conv_transpose3d = _input(_shapes.conv_transpose3d)
max_pool1d = _max_pool(_shapes.max_pool1d)
max_pool2d = _max_pool(_shapes.max_pool2d)
max_pool3d = _max_pool(_shapes.max_pool3d)
avg_pool1d = _avg_pool(_shapes.avg_pool1d)
avg_pool2d = _avg_pool(_shapes.avg_pool2d)
avg_pool3d = _avg_pool(_shapes.avg_pool3d)
adaptive_max_pool1d = _adaptive_max_pool(_shapes.adaptive_max_pool1d)
adaptive_max_pool2d = _adaptive_max_pool(_shapes.adaptive_max_pool2d)
adaptive_max_pool3d = _adaptive_max_pool(_shapes.adaptive_max_pool3d)
adaptive_avg_pool1d = _input(_shapes.adaptive_avg_pool1d)
adaptive_avg_pool2d = _input(_shapes.adaptive_avg_pool2d)
adaptive_avg_pool3d = _input(_shapes.adaptive_avg_pool3d)
interpolate = _input(_shapes.interpolate)
pad = accepts("input, pad, mode='constant', value=None", x="input").ignoring("value")(_shapes.pad)
