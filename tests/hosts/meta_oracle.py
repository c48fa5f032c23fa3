"""What torch, and what tensorcompat.meta, make of one call."""

import functools
import operator

import torch
from tensorcompat import MetaTensor, Size, meta
from torch.nn import functional


def dtype_of(name):
    return name and getattr(torch, name)


def add(a, b):
    return without_complex32(torch.add(a, b))


def without_complex32(result):
    if result.dtype is torch.complex32:
        raise TypeError("DataType has no complex32")
    return result


def with_dtype(function):
    return lambda *args: function(*args[:-1], dtype=dtype_of(args[-1]))


def attention(*args):
    if args[7] and any(0 in x.shape for x in args[:3]):
        raise ValueError("torch would divide by a number of heads that is 0")
    # The fused kernels take some calls that the definition does not.
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        return functional.scaled_dot_product_attention(*args[:6], enable_gqa=args[7])


BINARY = "add sub mul truediv floordiv mod pow lt le gt ge and_ or_ xor"
OPERATORS = {
    "subscript": lambda x, *key: x[key],
    **{f"binary {name}": getattr(operator, name) for name in BINARY.split()},
    **{f"unary {name}": getattr(operator, name) for name in ("neg", "pos", "abs", "invert")},
}

IN_TORCH = {
    **{name: getattr(torch, name, None) for name in meta.__all__},
    **{name: getattr(functional, name) for name in meta.__all__ if hasattr(functional, name)},
    **{name: with_dtype(getattr(torch, name)) for name in ("mean", "prod", "cumsum", "empty")},
    **{name: with_dtype(getattr(torch, name)) for name in ("softmax", "log_softmax")},
    **OPERATORS,
    "promote_types": lambda a, b: torch.promote_types(dtype_of(a), dtype_of(b)),
    "elementwise": lambda *tensors: functools.reduce(add, tensors),
    "cast": lambda x, dtype: x.to(getattr(torch, dtype)),
    "transpose": torch.permute,
    "expand": torch.Tensor.expand,
    "index_select": lambda x, index, axis: torch.index_select(x, axis, index),
    "gather": lambda x, index, axis: torch.gather(x, axis, index),
    "scatter": lambda x, index, source, axis: torch.scatter(x, axis, index, source),
    "sum": lambda x, axis, dtype, keep: x.sum(axis, keep, dtype=dtype_of(dtype)),
    "scaled_dot_product_attention": attention,
}


def map_tensors(function, value):
    if isinstance(value, list | tuple):
        return [map_tensors(function, item) for item in value]
    return function(value) if isinstance(value, MetaTensor) else value


def described(result):
    if isinstance(result, torch.dtype):
        return MetaTensor(result).dtype
    if isinstance(result, torch.Tensor):
        return MetaTensor.from_tensor(without_complex32(result))
    return result if isinstance(result, torch.Size) else tuple(map(described, result))


def ask_torch(name, args, device="cpu"):
    """torch's result in our types, or None if it refuses."""

    def real(tensor):
        # An index must be in range, and an integer divisor must not be 0.
        make = torch.ones if name.startswith("binary") else torch.zeros
        return make(tensor.shape, dtype=dtype_of(str(tensor.dtype)), device=device)

    if name in ("gru", "lstm") and not (ask_us(name, args) or device == "meta"):
        return None  # The CPU's kernels check no sizes, and crash.
    try:
        return described(IN_TORCH[name](*map_tensors(real, args)))
    except (RuntimeError, IndexError, ValueError, TypeError, AssertionError) as error:
        # A kernel that the CPU lacks is no fact about shapes, so the meta device decides.
        no_kernel = device == "cpu" and "not implemented for" in str(error)
        return ask_torch(name, args, "meta") if no_kernel and name in ANY_DTYPE else None


ANY_DTYPE = {"elementwise", "matmul", "sum", "conv2d", "max_pool2d", "index_select"}


def ask_us(name, args):
    try:
        return (OPERATORS.get(name) or getattr(meta, name))(*args)
    except (ValueError, IndexError, TypeError):
        return None


def results_in(result):
    """The tensors in a result. A shape stands as a tensor."""
    if isinstance(result, Size | torch.Size):
        return [MetaTensor(shape=result)]
    return list(result) if isinstance(result, tuple) else [result]


# Given an empty tensor, torch skips some of its checks.
UNCHECKED_WHEN_EMPTY = {
    *("amax", "amin", "batch_norm", "instance_norm", "log_softmax", "softmax"),
    *("interpolate", "scaled_dot_product_attention", "scatter"),
}


def is_comparable(name, args):
    """False for the calls under "Where it differs from PyTorch" in docs/meta.md."""
    if name.startswith("adaptive") and args[0].ndim > int(name[-2]) + 2:
        return False
    if name == "binary pow":
        return any(x is not True and str(getattr(x, "dtype", "")) != "bool" for x in args)
    if name in UNCHECKED_WHEN_EMPTY or name.startswith(("conv_transpose", "adaptive")):
        return not any(0 in x.shape for x in args if isinstance(x, MetaTensor))
    if name == "linear":
        return args[1].ndim != 1 or args[2] is None
    if name.startswith("conv"):
        return args[1].shape[1:2] != [0] and not (args[5] == 0 and 0 in args[0].shape)
    if name == "expand":
        return not (args[0].ndim == 0 and {0, -1} <= set(args[1]))
    return not (name == "tile" and -1 in args[1] and 0 in args[0].shape)
