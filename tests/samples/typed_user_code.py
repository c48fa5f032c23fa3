"""What a user writes. Under --strict, a needless `type: ignore` is an error too."""

from tensorcompat import DataType, NativeMetaTensor, Size, accepts, meta, translate
from tensorcompat.decorators import param_one_alias, view_decorator
from typing_extensions import assert_type


@accepts(x="input", axis="dim").warns("use x and axis")
def total(x: list[float], axis: int = 0) -> float:
    return sum(x)


class Tensor:
    @view_decorator
    def view(self, shape_or_dtype: list[int]) -> "Tensor":
        return self

    @param_one_alias(["axis", "dim"])
    def size(self, axis: int) -> int:
        return axis


assert_type(total([1.0], axis=0), float)
total("text")  # type: ignore[arg-type]
assert_type(Tensor().view([2, 3]), Tensor)
assert_type(Tensor().size(0), int)
translate(total, input=[1.0]).apply_defaults()

size = Size(2, 3)
assert_type(size[0], int)
assert_type(size[1:], Size)
assert_type(size.numel(), int)

tensor = meta.reshape(NativeMetaTensor("float32", size), [-1])
assert_type(tensor.shape, Size)
assert_type(tensor.dtype, DataType)
tensor.ndim = 1  # type: ignore[misc]
