"""NativeMetaTensor beside paddle.static.MetaTensor."""

from collections.abc import Iterator

from harness import Floors, Row, Section, Timer, installed, statement
from tensorcompat import NativeMetaTensor

USUAL = [8, 3, 224, 224]
OPERATIONS = {
    "construct": "cls(dtype=dtype, shape=shape)",
    "shape": "tensor.shape",
    "dtype": "tensor.dtype",
    "copy": "tensor.copy()",
    "==": "tensor == other",
    "set_shape": "tensor.set_shape(shape)",
}


def timer(code: str, cls: type, dtype: object, shape: list[int]) -> Timer:
    tensor, other = (cls(dtype=dtype, shape=shape) for _ in range(2))
    return statement(code, cls=cls, dtype=dtype, shape=shape, tensor=tensor, other=other)


def sections() -> Iterator[Section]:
    paddle = installed("paddle")
    dtype = paddle.float32 if paddle else "float32"
    rows = [
        Row(
            name,
            timer(code, NativeMetaTensor, dtype, USUAL),
            {"Paddle": timer(code, paddle.static.MetaTensor, dtype, USUAL)} if paddle else {},
        )
        for name, code in OPERATIONS.items()
    ]
    yield Section("NativeMetaTensor", rows, Floors(mean=6, worst=1.5))

    # Paddle's class stops at rank 9, and ours at 64.
    rows = [
        Row(
            f"{name}, {rank} dimensions",
            timer(OPERATIONS[name], NativeMetaTensor, dtype, [2] * rank),
        )
        for name in ("construct", "shape")
        for rank in (40, 64)
    ]
    yield Section("NativeMetaTensor at 10 times the usual rank, and at the limit", rows)
