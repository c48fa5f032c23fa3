"""What users store must open in every later release. The files in samples/ never change."""

import pickle
import pickletools
from pathlib import Path

import pytest
from support.isolated import run_isolated
from tensorcompat import DataType, Dim, NativeMetaTensor, Size

B, L = Dim("B"), Dim("L")
SAMPLES = Path(__file__).parent / "samples"
every_protocol = pytest.mark.parametrize("protocol", range(6))


def unchecked_size():
    size = Size(2)
    size += [None, "n"]
    return size


STORED = {
    "size": [Size(), Size(2, -1, 2**70), unchecked_size()],
    "data_type": list(DataType),
    "meta_tensor": [NativeMetaTensor(), NativeMetaTensor("bfloat16", [None, 0, 2**63 - 1])],
    "dim": [
        *(B, B * L**2 - 3, (L - 1) // 2 + 1, B % L, Size([B, 3])),
        NativeMetaTensor("int8", [B, L + 1, None]),
        NativeMetaTensor(shape=[1024])[:L],
    ],
}


class Labelled(Size):
    __slots__ = ("__dict__", "label")

    def __init__(self, label, *items):
        super().__init__(items)
        self.label = label


class Reduced(Size):
    def __reduce__(self):
        return str, ("reduced",)


class Named(NativeMetaTensor):
    def __init__(self, name):
        super().__init__("int8", [2, None])
        self.name = name


@pytest.fixture
def round_trip(monkeypatch):
    """Pickle finds this module's classes by name, which pytest's import mode does not register."""
    for cls in (Labelled, Reduced, Named):
        monkeypatch.setattr(cls, "__module__", "support")
        monkeypatch.setattr(f"support.{cls.__name__}", cls, raising=False)
    return lambda value, protocol: pickle.loads(pickle.dumps(value, protocol))


def assert_same(actual, expected):
    assert actual == expected
    assert list(map(type, actual)) == list(map(type, expected))


@every_protocol
@pytest.mark.parametrize("name", STORED)
def test_stored_samples_load(name, protocol):
    assert_same(pickle.loads((SAMPLES / f"{name}.pickle.{protocol}").read_bytes()), STORED[name])


@every_protocol
@pytest.mark.parametrize("name", STORED)
def test_new_pickles_load_and_name_only_public_paths(name, protocol):
    data = pickle.dumps(STORED[name], protocol)
    assert_same(pickle.loads(data), STORED[name])
    texts = [text for _, text, _ in pickletools.genops(data) if isinstance(text, str)]
    assert {text.split()[0] for text in texts if "tensorcompat" in text} == {"tensorcompat"}


def test_the_dtype_is_stored_by_name():
    assert b"bfloat16" in pickle.dumps(NativeMetaTensor("bfloat16"))


@every_protocol
def test_a_size_keeps_its_class_attributes_and_cycles(round_trip, protocol):
    size = Labelled("image", 2, 3)
    size.owner = size
    size.append(size)
    loaded = round_trip(size, protocol)
    assert (type(loaded), loaded.label, loaded[:2]) == (Labelled, "image", [2, 3])
    assert loaded.owner is loaded[2] is loaded


@every_protocol
def test_a_size_keeps_items_that_its_constructor_would_convert(round_trip, protocol):
    size = Size()
    size.append(True)
    assert round_trip(size, protocol)[0] is True


@every_protocol
def test_a_subclass_may_choose_its_own_format(round_trip, protocol):
    assert round_trip(Reduced(1), protocol) == "reduced"


@every_protocol
def test_a_meta_tensor_keeps_its_class_and_attributes(round_trip, protocol):
    loaded = round_trip(Named("bias"), protocol)
    assert (type(loaded), loaded.name, loaded) == (Named, "bias", Named("other"))


@pytest.mark.parametrize(
    ("good", "bad", "error"),
    [
        (b"Vint8", b"Vint9", ValueError),
        (b"Vint8", b"I8", TypeError),
        (b"I7", b"I-7", ValueError),
        (b"I7", b"F7.5", TypeError),
        (b"I7", b"I" + b"9" * 30, OverflowError),
    ],
)
def test_damaged_state_is_refused(good, bad, error):
    data = pickle.dumps(NativeMetaTensor("int8", [7]), 0)
    with pytest.raises(error):
        pickle.loads(data.replace(good, bad))


def test_no_damaged_byte_crashes():
    code = """
        import pickle, random
        from tensorcompat import DataType, Dim, NativeMetaTensor, Size

        rng, refused = random.Random(0), 0
        tensor = NativeMetaTensor("int8", [2, (Dim("L") + 1) // 2])
        data = pickle.dumps([Size(2, 3), DataType.INT8, tensor], 2)
        for _ in range(3000):
            damaged = bytearray(data)
            damaged[rng.randrange(len(data))] = rng.choice(b"()]}NKRab\\x81\\x85\\x86\\x88")
            try:
                repr(pickle.loads(damaged))
            except Exception:
                refused += 1
        print(refused)
    """
    assert int(run_isolated(code)) > 0
