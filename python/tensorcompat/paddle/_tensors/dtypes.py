"""Dtypes by name, and what they say about themselves."""

import math

import paddle

from .._declare import define
from .._rules.dtypes import DTYPES, Kind, info
from .._rules.layouts import layout, memory_format

_OTHER_NAMES = {
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}

for name in [*DTYPES, *_OTHER_NAMES]:
    define(f"torch.{name}", DTYPES[_OTHER_NAMES.get(name, name)])

define("torch.dtype", paddle.dtype)
define("torch.dtype.__repr__ torch.dtype.__str__", lambda self: f"torch.{info(self).name}")
define("torch.dtype.itemsize", property(lambda self: info(self).itemsize))
define("torch.dtype.is_floating_point", property(lambda self: info(self).kind == Kind.FLOAT))
define("torch.dtype.is_complex", property(lambda self: info(self).kind == Kind.COMPLEX))
define("torch.dtype.is_signed", property(lambda self: info(self).name not in ("bool", "uint8")))
define("torch.layout", layout)
define("torch.memory_format", memory_format)
for constant in (*layout, *memory_format):
    define(f"torch.{constant.name}", constant)
for name in ("e", "pi", "inf", "nan"):
    define(f"torch.{name}", getattr(math, name))
define("torch.newaxis", None)
