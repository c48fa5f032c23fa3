"""Tensors with no data."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import paddle

from tensorcompat._core import NativeMetaTensor
from tensorcompat.paddle._base.attributes import MADE_BY_PORT, PADDLE_CLASSES
from tensorcompat.paddle._base.classes import DType, ParameterBase, Tensor
from tensorcompat.paddle._base.devices import META_DEVICE
from tensorcompat.paddle._base.dims import Size, size_of
from tensorcompat.paddle._base.dtypes import DTYPES, Kind, info, kind

from . import dispatch

# Paddle's kernels refuse a tensor that was never given memory, but crash on an undefined one.
_NO_DATA = {name: ParameterBase([1], dtype, name="meta") for name, dtype in DTYPES.items()}


@dataclass(eq=False)
class Storage:
    """What a tensor and its views share."""

    capacity: int
    version: int = 0


@dataclass(frozen=True)
class Layout:
    """All that is known of a tensor. Its sizes, strides and offset may be Dims."""

    described: NativeMetaTensor
    strides: Sequence[int]
    offset: int
    storage: Storage


def dense_strides(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for dim in range(len(shape) - 1, 0, -1):
        strides[dim - 1] = strides[dim] * (1 if shape[dim] == 0 else shape[dim])
    return strides


def dense(described: NativeMetaTensor) -> Layout:
    """The layout of a new, contiguous tensor."""
    shape = described.shape
    return Layout(described, dense_strides(shape), 0, Storage(math.prod(shape)))


def describe(x: Tensor) -> NativeMetaTensor:
    """A tensor of any device as the shape rules take it."""
    return x._layout.described if isinstance(x, MetaTensor) else described_by(x.shape, x.dtype)


def described_by(shape: Iterable[int], dtype: DType) -> NativeMetaTensor:
    return NativeMetaTensor(info(dtype).name, shape)


def no_data(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError(
        "Cannot copy out of meta tensor, or read its values: it has none. Give a module memory "
        "with to_empty(device=...) or load_state_dict(..., assign=True)"
    )


class _NativeMembers(Tensor):
    """What the code round the kernels asks of Paddle's tensors. Ported code does not see these."""

    _layout: Layout
    _sources: tuple[Tensor, ...] = ()  # the tensors that require grad and that this was made from
    _gradient: Tensor | None = None

    numpy = get_tensor = no_data

    @property
    def strides(self) -> list[int]:
        return list(self._layout.strides)

    @property
    def offset(self) -> int:
        return self._layout.offset * self.element_size()

    @property
    def is_leaf(self) -> bool:
        return not self._sources

    @property
    def inplace_version(self) -> int:
        return self._layout.storage.version

    @property
    def grad(self) -> Tensor | None:
        return self._gradient

    def element_size(self) -> int:
        return info(self.dtype).itemsize

    def data_ptr(self) -> int:
        return 0

    def is_contiguous(self) -> bool:
        pairs = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return 0 in self.shape or all(size == 1 or have == need for size, have, need in pairs)

    def detach(self) -> "MetaTensor":
        return with_layout(self._layout)

    def detach_(self) -> Tensor:
        self.__dict__["_sources"], self.stop_gradient = (), True
        return self

    def _is_shared_buffer_with(self, other: Tensor) -> bool:
        return isinstance(other, MetaTensor) and other._layout.storage is self._layout.storage


PADDLE_CLASSES.add(_NativeMembers)


class MetaTensor(_NativeMembers):
    """A subclass can do more with each kernel, such as record it, in its own `_run_kernel`."""

    _device = META_DEVICE
    _run_kernel = staticmethod(dispatch.run_kernel)
    _run_operation = staticmethod(dispatch.run_operation)

    @property
    def shape(self) -> Size:
        return size_of(self._layout.described.shape)


class MetaParameter(MetaTensor, ParameterBase):
    _class_with_data: type[Tensor] = ParameterBase


MetaTensor.__name__, MetaParameter.__name__ = "Tensor", "Parameter"


def with_layout(layout: Layout) -> MetaTensor:
    made: MetaTensor = Tensor.__new__(MetaTensor)
    set_layout(made, layout)
    return made


def set_layout(x: Tensor, layout: Layout) -> None:
    Tensor._set_impl(x, _NO_DATA[str(layout.described.dtype)])
    vars(x)["_layout"] = layout


def parameter_like(data: Tensor, requires_grad: bool, cls: Any = ParameterBase) -> Tensor:
    made = ParameterBase.__new__(class_without_data(getattr(cls, "_class_with_data", cls)))
    ParameterBase.__init__(made, [1], data.dtype)
    set_layout(made, data._layout)
    made.stop_gradient = not requires_grad
    vars(made)[MADE_BY_PORT] = True
    return made


@functools.cache
def class_without_data(cls: Any) -> Any:
    """The class that stands for that of parameters, or for a user's own."""
    if cls is ParameterBase:
        return MetaParameter
    bases = cls, MetaParameter if issubclass(cls, ParameterBase) else MetaTensor
    return type(cls)(cls.__name__, bases, {"_class_with_data": cls, "__module__": cls.__module__})


def with_history(result: Tensor, inputs: Iterable[Tensor | None]) -> Tensor:
    """Make `result` require grad, if PyTorch would after computing it from these."""
    sources = [x for x in inputs if x is not None and not x.stop_gradient and x is not result]
    if sources and paddle.is_grad_enabled() and kind(result) >= Kind.FLOAT:
        vars(result)["_sources"] = (*result._sources, *sources)
        result.stop_gradient = False
    return result
