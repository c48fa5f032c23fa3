"""The class `torch.Tensor`, and the typed ones such as `torch.FloatTensor`."""

import copyreg
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.devices import CPU_DEVICE, as_device
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.dtypes import DTYPES, WORDS, Default, as_dtype, info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.members import PROPERTY_NAMES, Members, names_of, prepare
from tensorcompat.paddle._base.paths import PREFIX, stored_value
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.registry import TENSOR
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.casts import cast, on_device
from tensorcompat.paddle._kernels.meta_device import MetaTensor

from ..rules.factory import sizes
from ..rules.layouts import in_format, layout
from ._reading import read
from .data import from_numpy
from .dtypes import set_default_dtype
from .storages import elements_of, is_storage
from .subclasses import DisableTorchFunction, checked_class, of_class

__builtins__ = PORTED


def construct(
    dtype: DType, *args: Any, device: Any = None, size: Any = None, data: Any = None
) -> Tensor:
    """A typed constructor, which takes sizes or data."""
    where = as_device("torch.Tensor", device) or CPU_DEVICE  # whatever the default, as in PyTorch
    args = args if data is None else (data, *args)
    if size is not None or len(args) != 1 or isinstance(args[0], Size | int | np.integer):
        shape = sizes(args, size) if args or size is not None else [0]
        return creation.full(shape, 0, dtype, where)
    (data,) = args
    if isinstance(data, Tensor):
        if data.dtype is not dtype:
            raise TypeError(f"expected a {info(dtype).name} tensor, not {info(data.dtype).name}")
        return data[...]
    if is_storage(data):
        return elements_of(data, dtype)
    if isinstance(data, np.ndarray) and data.dtype.name in DTYPES:
        return on_device(cast(from_numpy(data), dtype), where)
    if not hasattr(data, "__len__"):
        raise TypeError(f"expected sizes or a sequence of numbers, not {type(data).__name__}")
    return read(data, dtype, where)


construct.__qualname__ = "new"


def _real_classes(cls: type) -> Any:
    """The classes that one stands for, the chief one first."""
    own = cls.__dict__
    return own.get("_stands_for") or (own.get("_class_with_data", cls),)


class _TensorClass(type):
    """Stands for Paddle's class, whose own class attributes must keep Paddle's meaning."""

    def __init__(cls, *args: Any, **options: Any) -> None:
        super().__init__(*args)
        prepare(cls)

    def __instancecheck__(cls, instance: object) -> bool:
        return type.__instancecheck__(_real_classes(cls)[0], instance)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return type.__subclasscheck__(_real_classes(cls)[0], subclass)

    def __eq__(cls, other: object) -> bool:
        return other is cls or any(other is real for real in _real_classes(cls))

    def __hash__(cls) -> int:
        return type.__hash__(_real_classes(cls)[0])

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") and name not in TENSOR:  # dispatch asks often
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return TENSOR[name]

    def __setattr__(cls, name: str, value: object) -> None:
        if cls is not STAND_IN:
            super().__setattr__(name, value)
        elif type(value) is property and PROPERTY_NAMES.get(value) == name:  # a patch is undone
            TENSOR.pop(name, None)
        else:
            TENSOR[name] = value

    def __delattr__(cls, name: str) -> None:
        if cls is STAND_IN:
            del TENSOR[name]
        else:
            super().__delattr__(name)

    def __dir__(cls) -> list[str]:
        return sorted(names_of(cls))


def _new(cls: type, /, *args: Any, **kwargs: Any) -> Tensor:
    given = args[0] if args else None
    with DisableTorchFunction():
        made = construct(
            given.dtype if isinstance(given, Tensor) else Default.dtype, *args, **kwargs
        )
    return made if cls is STAND_IN else of_class(made, checked_class(cls))


STAND_IN: Any = _TensorClass(
    "Tensor",
    (Members,),
    {"__module__": "torch", "__new__": _new, "_stands_for": (Tensor, MetaTensor)},
)
define("torch._C._TensorMeta", _TensorClass)
define("torch.Tensor", STAND_IN)


class _TypedClass(type):
    dtype: DType
    is_cuda: bool

    def __call__(cls, *args: Any, **kwargs: Any) -> Tensor:
        return construct(_dtype_of(cls), *args, **{"device": _device_of(cls), **kwargs})

    def __instancecheck__(cls, instance: Any) -> bool:
        is_dense = isinstance(instance, Tensor) and instance.layout is layout.strided
        return is_dense and instance.dtype is cls.dtype and instance.is_cuda == cls.is_cuda


_TYPED = {
    f"{module}.{word}Tensor": _TypedClass(
        f"{word}Tensor",
        (),
        {
            "__module__": module,
            "dtype": DTYPES[name],
            "layout": layout.strided,
            "is_cuda": module != "torch",
            "is_sparse": False,
        },
    )
    for module in ("torch", "torch.cuda")
    for name, word in WORDS.items()
}
# The complex ones are only names, which `type()` gives and takes.
_COVERED = """BoolTensor ByteTensor CharTensor ShortTensor IntTensor LongTensor HalfTensor
    BFloat16Tensor FloatTensor DoubleTensor"""
for name in _COVERED.split():
    for path in (f"torch.{name}", f"torch.cuda.{name}"):
        define(path, _TYPED[path])


def _reduce_class(cls: type) -> Any:
    """These classes say that they are PyTorch's, so pickle cannot find them by their module."""
    if cls is STAND_IN or cls in _TYPED.values():
        return stored_value, (f"{cls.__module__}.{cls.__name__}",)
    return cls.__qualname__


copyreg.pickle(_TensorClass, _reduce_class)
copyreg.pickle(_TypedClass, _reduce_class)


def _dtype_of(kind: Any) -> DType:
    """The dtype that a tensor class, or the name of one, stands for."""
    if kind is STAND_IN or (isinstance(kind, str) and kind == "torch.Tensor"):
        return Default.dtype
    if isinstance(kind, str):
        if kind not in _TYPED:
            raise ValueError(f"{kind!r} is not a tensor type such as 'torch.FloatTensor'")
        kind = _TYPED[kind]
    if not isinstance(kind, _TypedClass):
        raise TypeError(f"expected a tensor type such as torch.FloatTensor, not {kind!r}")
    return kind.dtype


def _device_of(kind: Any) -> Any:
    """The accelerator of a class such as `torch.cuda.FloatTensor`, or of its name. Else None."""
    kind = _TYPED.get(kind) if isinstance(kind, str) else kind
    is_cuda = isinstance(kind, _TypedClass) and kind.is_cuda
    return as_device(f"torch.cuda.{kind.__name__}", "cuda") if is_cuda else None


@covers("Tensor.type")
def _type(
    self: Tensor,
    dtype: Any = None,
    non_blocking: bool = False,
    *,
    memory_format: Any = None,
    **kwargs: Any,
) -> Any:
    if kwargs.keys() - {"async"}:  # the old name of non_blocking
        raise TypeError(f"Tensor.type got unexpected keyword arguments {list(kwargs)}")
    if dtype is None:
        name = info(self.dtype).name
        module = "torch.cuda" if self.is_cuda else "torch"
        module = module if self.layout is layout.strided else f"{module}.sparse"
        module = "torch.meta" if self.is_meta else module
        return f"{module}.{WORDS.get(name, name.capitalize())}Tensor"
    if isinstance(dtype, DType):
        return in_format(cast(self, as_dtype(dtype)), memory_format)
    result, where = cast(self, _dtype_of(dtype)), _device_of(dtype)
    if self.is_cuda != (where is not None):
        result = on_device(result, where or CPU_DEVICE)
    return in_format(result, memory_format)


@covers("Tensor.new")
def new(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return construct(self.dtype, *args, **{"device": self.device, **kwargs})


@covers("torch.set_default_tensor_type")
def set_default_tensor_type(t: Any) -> None:
    if _device_of(t):
        raise unsupported(
            "torch.set_default_tensor_type", "a cuda type", "call torch.set_default_device('cuda')"
        )
    set_default_dtype(_dtype_of(t))


@covers("torch.typename")
def typename(obj: Any, /) -> str:
    if isinstance(obj, Tensor):
        return str(_type(obj))
    named = obj if hasattr(obj, "__qualname__") else type(obj)
    return f"{named.__module__}.{named.__qualname__}".removeprefix("builtins.").removeprefix(PREFIX)
