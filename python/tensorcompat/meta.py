"""Shape and dtype inference on NativeMetaTensor, with PyTorch's results and no framework.

Each function is a rule in C++, and a declaration here of PyTorch's ways to call it.
"""

import inspect

from . import _core
from ._engine import accepts

__all__ = [
    "broadcast_shapes",
    "concat",
    "conv2d",
    "elementwise",
    "empty",
    "expand",
    "flatten",
    "index_select",
    "matmul",
    "max_pool2d",
    "promote_types",
    "reshape",
    "squeeze",
    "stack",
    "sum",
    "tile",
    "transpose",
    "unsqueeze",
]

_input = accepts(x="input")
_joining = accepts("tensors, dim=0, *, out=None", x="tensors", axis="dim")

broadcast_shapes = _core.broadcast_shapes
promote_types = accepts(a="type1", b="type2")(_core.promote_types)
elementwise = (
    accepts("input, other, *, alpha=1, out=None", x="input", y="other")
    .ignoring("alpha")
    .native("x, y=..., /, *tensors")  # A keyword needs a named parameter to go to.
)(_core.elementwise)
elementwise.__signature__ = inspect.signature(_core.elementwise)  # type: ignore[attr-defined]

empty = accepts(
    "*size: Dim, dtype=None, out=None, layout=None, device=None, requires_grad=False,"
    " pin_memory=False, memory_format=None",
    shape="size",
).ignoring("layout", "device", "requires_grad", "pin_memory", "memory_format")(_core.empty)

reshape = accepts("input, *shape: Dim", x="input")(_core.reshape)
flatten = accepts(x="input", start_axis="start_dim", stop_axis="end_dim")(_core.flatten)
squeeze = accepts("input, *dim: Dim", x="input", axis="dim")(_core.squeeze)
unsqueeze = accepts(x="input", axis="dim")(_core.unsqueeze)
transpose = accepts("input, dim0: Dim, dim1", x="input", perm=_core.swapping)(
    accepts(perm="dims")(_core.transpose)
)
expand = accepts("input, *size: Dim, implicit=False", x="input", shape="size").ignoring("implicit")(
    _core.expand
)
tile = accepts("input, *dims: Dim", x="input", repeat_times="dims")(_core.tile)

concat = _joining(_core.concat)
stack = _joining(_core.stack)
index_select = accepts("input, dim: int, index, *, out=None", x="input", axis="dim")(
    _core.index_select
)

matmul = accepts("input, other, *, out=None", x="input", y="other")(_core.matmul)
sum = accepts(
    "input, dim=None, keepdim: bool = False, *, dtype=None, out=None", x="input", axis="dim"
)(accepts(keepdim="keepdims")(_core.sum))
conv2d = _input(_core.conv2d)
max_pool2d = accepts(
    "input, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False, return_indices=False",
    x="input",
)(_core.max_pool2d)
