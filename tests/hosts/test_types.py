"""Size, DataType and NativeMetaTensor beside real torch and Paddle objects."""

import io

import paddle
import pytest
import torch
from tensorcompat import DataType, MetaTensor, Size
from torch.fx.experimental.proxy_tensor import make_fx

NUMERIC = [member for member in DataType if member.itemsize]
both = pytest.mark.parametrize(
    ("library", "tensor"), [(torch, torch.tensor), (paddle, paddle.to_tensor)]
)


@pytest.mark.parametrize("member", NUMERIC)
def test_torch_dtypes(member):
    dtype = getattr(torch, str(member))
    assert DataType(dtype) is MetaTensor(dtype).dtype is member
    assert member.itemsize == dtype.itemsize


@pytest.mark.parametrize("member", DataType)
def test_paddle_dtypes(member):
    dtype = getattr(paddle.dtype, member.name)
    assert DataType(dtype) is MetaTensor(dtype).dtype is member


def test_paddles_older_dtype_class():
    assert DataType(paddle.base.core.VarDesc.VarType.BF16) is DataType.BFLOAT16


@pytest.mark.parametrize("value", [torch.complex32, torch.qint8, torch.strided, torch.ones(1)])
def test_what_data_type_lacks_is_a_type_error(value):
    with pytest.raises(TypeError):
        DataType(value)


@pytest.mark.parametrize("library", [torch, paddle])
@pytest.mark.parametrize("shape", [[], [0], [2, 3]])
@pytest.mark.parametrize("name", ["bool", "int32", "bfloat16", "complex64"])
def test_from_tensor(library, shape, name):
    tensor = library.zeros(shape, dtype=getattr(library, name))
    assert MetaTensor.from_tensor(tensor) == MetaTensor(name, shape)


def test_from_a_static_tensor_keeps_unknown_dimensions():
    with paddle.pir_utils.IrGuard(), paddle.static.program_guard(paddle.static.Program()):
        value = paddle.static.data("x", [None, 3], "int64")
        assert MetaTensor.from_tensor(value) == MetaTensor("int64", [-1, 3])
        with pytest.raises(TypeError, match="position 0"):
            Size(value)  # Iterating over it never ends.


@both
def test_integer_tensors_are_sizes(library, tensor):
    assert Size(tensor(5)) == Size(tensor([5])) == [5]
    assert Size(tensor([2, 3])) == Size(tensor(2), 3) == Size(library.ones([2, 3]).shape) == [2, 3]
    assert MetaTensor(shape=tensor([2, -1])).shape == [2, -1]


@both
def test_a_float_tensor_is_never_truncated(library, tensor):
    with pytest.raises(TypeError, match="position 1"):
        Size(2, tensor(1.5))
    with pytest.raises(TypeError, match="position 0"):
        MetaTensor(shape=tensor([1.5]))


@pytest.mark.parametrize("library", [torch, paddle])
def test_a_size_stands_in_for_the_frameworks_own(library):
    shape = library.ones(Size(2, 3)).reshape(Size(3, 2)).shape
    assert Size(3, 2) == shape and shape == Size(3, 2)
    assert type(Size(1) + shape) is Size
    assert list(shape + Size(1)) == [3, 2, 1]


def test_torch_can_load_them_without_running_code():
    stored = [Size(2, 3), DataType.INT8, MetaTensor("int8", [2, None])]
    file = io.BytesIO()
    torch.save(stored, file)
    file.seek(0)
    with torch.serialization.safe_globals([Size, DataType, MetaTensor]):
        assert torch.load(file, weights_only=True) == stored


def test_a_size_keeps_torchs_symbolic_sizes():
    def check(x):
        size = Size([*x.shape, 2])
        assert type(size[0]) is type(size.numel()) is torch.SymInt
        return x.new_ones(size.numel())

    traced = make_fx(check, tracing_mode="symbolic")(torch.ones(3, 4))
    assert traced(torch.ones(5, 6)).shape == (60,)
