import numpy as np
import pytest
from tensorcompat import DataType, NativeMetaTensor

IN_NUMPY = [
    *["bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"],
    *["float16", "float32", "float64", "complex64", "complex128"],
]
BEYOND_NUMPY = {"bfloat16": 2, "float8_e4m3fn": 1, "float8_e5m2": 1, "pstring": 0, "undefined": 0}


@pytest.fixture(params=[DataType, lambda value: NativeMetaTensor(value).dtype])
def parse(request):
    """Every dtype argument takes what DataType takes."""
    return request.param


def test_the_members():
    assert {member.name for member in DataType} == {
        name.upper() for name in [*IN_NUMPY, *BEYOND_NUMPY]
    }


def test_a_member_is_neither_an_integer_nor_a_string():
    assert not isinstance(DataType.BOOL, int | str)
    with pytest.raises(TypeError):
        range(DataType.BOOL)


@pytest.mark.parametrize("member", DataType)
def test_a_name_in_any_case_with_or_without_a_prefix(parse, member):
    name = member.name.lower()
    assert str(member) == f"{member}" == name
    for spelling in (member, name, name.upper(), f"torch.{name}", f"Paddle.{name.title()}"):
        assert parse(spelling) is member


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("half", "FLOAT16"),
        ("Double", "FLOAT64"),
        ("torch.long", "INT64"),
        ("torch.float", "FLOAT32"),
        ("torch.int", "INT32"),
        (bool, "BOOL"),
        (np.str_("int8"), "INT8"),
        (np.longlong, "INT64"),
        (np.dtype(">f4"), "FLOAT32"),
    ],
)
def test_other_spellings(parse, spelling, name):
    assert parse(spelling) is DataType[name]


@pytest.mark.parametrize("name", IN_NUMPY)
def test_numpy_types_go_both_ways(parse, name):
    dtype, member = np.dtype(name), DataType[name.upper()]
    assert parse(dtype) is parse(dtype.type) is member
    assert isinstance(member.to_numpy(), np.dtype) and member.to_numpy() == dtype
    assert member.itemsize == dtype.itemsize


@pytest.mark.parametrize(("name", "itemsize"), BEYOND_NUMPY.items())
def test_types_that_numpy_lacks(name, itemsize):
    assert DataType(name).itemsize == itemsize
    with pytest.raises(TypeError, match=name):
        DataType(name).to_numpy()


@pytest.mark.parametrize("value", ["float", "INT", "paddle.float", float, int])
def test_float_and_int_are_ambiguous(parse, value):
    with pytest.raises(ValueError, match=r"32 in PyTorch and \w+64 in NumPy"):
        parse(value)


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("flaot32", "float32"), ("torch.bfloat", "bfloat16"), ("", ""), ("x" * 10**6, "")],
    ids=["swapped", "cut short", "empty", "huge"],
)
def test_an_unknown_name_suggests_the_nearest(parse, name, nearest):
    with pytest.raises(ValueError, match=f"nearest is '{nearest}"):
        parse(name)


@pytest.mark.parametrize(
    "value",
    [
        *[3, True, b"int8", ["int8"], str, object()],
        *[np.float32(1), np.ones(2), np.array(["int8"]), np.dtype("U2"), np.datetime64],
    ],
)
def test_any_other_object_is_a_type_error(parse, value):
    with pytest.raises(TypeError):
        parse(value)


def test_none_is_not_a_data_type():
    with pytest.raises(TypeError, match="NoneType"):
        DataType(None)


def test_short_lived_spellings_are_not_confused():
    for member in list(DataType) * 100:
        assert NativeMetaTensor(f"torch.{member}").dtype is member
