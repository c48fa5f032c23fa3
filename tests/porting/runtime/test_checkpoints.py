import argparse
import io
import os
import pickle
import struct
import types
import zipfile
from collections import Counter, OrderedDict
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.utils.serialization
from oracle.snippets import PORTED, agree, port, snippet_test
from oracle.values import difference, snapshot

SAMPLES = Path(__file__).parent / "samples"
DTYPES = """bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128
    float8_e4m3fn float8_e5m2"""


def in_terms_of_its_library(function):
    """Run as ported code when the last argument is the port."""

    def run(*args):
        scope = {**globals(), "__builtins__": PORTED} if args[-1] is port else globals()
        return types.FunctionType(function.__code__, scope)(*args)

    return run


@in_terms_of_its_library
def contents(library):
    """What the sample files hold. They are never written again, so this must not change."""
    grid = library.arange(12.0).reshape(3, 4)
    state = OrderedDict(weight=library.nn.Parameter(library.ones(2, 2)), steps=library.tensor(7))
    state._metadata = {"": {"version": 2}}
    tagged = library.ones(2, requires_grad=True)
    tagged.note = "kept"
    return {
        "dtypes": [grid[0].to(getattr(library, name), copy=True) for name in DTYPES.split()],
        "views": [grid, grid.T, grid[1:, ::2], grid[2, 3], grid[0].expand(2, 4), grid],
        "empty": [library.zeros(0), library.zeros(2, 0, dtype=library.int64)],
        "state": state,
        "tagged": tagged,
        "frozen": library.nn.Parameter(library.tensor([1, 2]), requires_grad=False),
        "constants": (library.float16, library.Size([2, 3]), library.device("cuda", 1)),
        "plain": [None, True, -1, 300, 2**70, 0.1, 1j, "é\ud800", b"\xff", bytearray(b"a"), ()],
        (1, "key"): [{3}, Counter({30: 1}), {}],
    }


@in_terms_of_its_library
def check(loaded, library):
    assert difference(snapshot(loaded), snapshot(contents(torch))) is None
    assert type(loaded[1, "key"][1]) is Counter
    assert loaded["state"]._metadata == {"": {"version": 2}}
    assert loaded["tagged"].note == "kept"
    assert isinstance(loaded["frozen"], library.nn.Parameter)
    views = loaded["views"]
    assert views[0] is views[-1]
    assert [view.stride() for view in views[:5]] == [(4, 1), (1, 4), (4, 2), (), (0, 1)]
    views[0].add_(1)
    assert [view.min().item() for view in views[:5]] == [1, 1, 5, 12, 1]


def saved(library, value, **options):
    file = io.BytesIO()
    library.save(value, file, **options)
    file.seek(0)
    return file


@pytest.mark.parametrize("name", ["torch-2.13.pt", "tensorcompat-0.1.pt"])
def test_stored_files_still_open(name):
    check(port.load(SAMPLES / name), port)


def test_stored_pickles_still_open():
    """They name classes by their modules, which therefore cannot move."""
    size, device, layout, generator, parameter = pickle.loads((SAMPLES / "0.1.pickle").read_bytes())
    assert (size, device, layout) == (port.Size([2, 3]), port.device("cpu"), port.strided)
    seeded = port.Generator().manual_seed(7)
    assert port.rand(3, generator=generator).tolist() == port.rand(3, generator=seeded).tolist()
    assert isinstance(parameter, port.nn.Parameter)
    assert parameter.tolist() == [1, 1]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_what_torch_writes_opens(protocol):
    check(port.load(saved(torch, contents(torch), pickle_protocol=protocol)), port)


def test_torch_opens_what_is_written_here(tmp_path):
    port.save(contents(port), tmp_path / "a.pt")
    check(torch.load(tmp_path / "a.pt", weights_only=True), torch)
    check(torch.load(tmp_path / "a.pt", weights_only=True, mmap=True), torch)


def test_sharing_survives_a_second_round():
    check(port.load(saved(port, port.load(saved(port, contents(port))))), port)


def test_conjugates_that_torch_put_off():
    value = torch.tensor([1 + 2j, 3j]).conj()
    for tensor in (value, value.imag):
        assert difference(snapshot(port.load(saved(torch, tensor))), snapshot(tensor)) is None


def test_a_container_that_holds_itself():
    loop = []
    loop.append((loop,))
    loaded = port.load(saved(port, loop))
    assert loaded[0][0] is loaded


test_spellings = snippet_test(
    """
    torch.save(x, f); f.seek(0); torch.load(f, "cpu"), f.closed
    torch.save(f=f, obj=[x.T, x[1] * 2]); f.seek(0); torch.load(f=f, map_location=torch.device("cpu"), weights_only=False)
    torch.serialization.save(rand(2, grad=True) * 2, f); f.seek(0); torch.serialization.load(f, lambda s, at: s)
    import pickle; torch.save(i, f, pickle, 2); f.seek(0); torch.load(f, {"cuda:0": "cpu"}, encoding="ascii")
    torch.save(torch.get_rng_state(), f); a = torch.rand(2); f.seek(0); torch.set_rng_state(torch.load(f)); a.equal(torch.rand(2))
    m = nn.BatchNorm1d(6); m(x); torch.save(m.state_dict(), f); f.seek(0); m.load_state_dict(torch.load(f)), m.state_dict()
    """,
    check=lambda snippet: agree(f"import io; f = io.BytesIO(); {snippet}"),
)


def rewritten(file, change=lambda name, data: data, **options):
    """The archive with `change(name, data)` for each record, and right checksums."""
    result = io.BytesIO()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(result, "w", **options) as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    result.seek(0)
    return result


def with_pickle(data):
    return rewritten(saved(port, port.ones(4)), lambda n, old: data if ".pkl" in n else old)


def test_tensors_from_a_gpu_need_a_map_location():
    def moved(name, data):
        return data.replace(b"\x03\x00\x00\x00cpu", b"\x06\x00\x00\x00cuda:0")

    data = rewritten(saved(torch, torch.ones(2)), moved).getvalue()
    for place in ("cpu", {"cuda:0": "cpu"}, lambda storage, at: storage.cpu()):
        assert port.load(io.BytesIO(data), place).tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="map_location='cpu'"):
        port.load(io.BytesIO(data))


@pytest.mark.parametrize("weights_only", [None, True, False])
def test_a_file_runs_nothing(tmp_path, weights_only):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(pickle.UnpicklingError, match=r"mkdir', which is not allowed"):
        port.load(saved(torch, [torch.ones(1), Maker()]), weights_only=weights_only)
    assert not (tmp_path / "ran").exists()


def test_other_kinds_of_file_are_named():
    with pytest.raises(RuntimeError, match=r"torch\.nn\.modules\.linear\.Linear"):
        port.load(saved(torch, torch.nn.Linear(1, 1)))
    with pytest.raises(FileNotFoundError):
        port.load(SAMPLES / "absent.pt")


@pytest.mark.parametrize("is_zip", [True, False])
def test_every_truncation_is_an_error(is_zip):
    data = saved(port, {"a": port.ones(2)}, _use_new_zipfile_serialization=is_zip).getvalue()
    for length in range(len(data)):
        with pytest.raises(RuntimeError, match="damaged"):
            port.load(io.BytesIO(data[:length]))


def test_a_changed_number_fails_the_checksum():
    data = saved(torch, torch.full((4,), 65, dtype=torch.uint8)).getvalue()
    with pytest.raises(RuntimeError, match="CRC"):
        port.load(io.BytesIO(data.replace(b"AAAA", b"AABA")))


def tensor_pickle(offset=0, size=(4,), stride=(1,), count=4):
    def code(value):
        return pickle.dumps(value, 2)[2:-1]

    storage = b"(" + code("storage") + b"ctorch\nFloatStorage\n" + code("0") + code("cpu")
    storage += code(count) + b"tQ"
    parts = b"".join(map(code, (offset, size, stride, False, None)))
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + parts + b"tR."


def parameter_pickle(*size):
    tensor = tensor_pickle(size=size, stride=(0,) * len(size))
    return b"ctorch._utils\n_rebuild_parameter\n(" + tensor[:-1] + b"\x88NtR."


BAD_PICKLES = {
    "parameter too long": parameter_pickle(2**40),
    "offset": tensor_pickle(offset=1),
    "negative offset": tensor_pickle(offset=-1),
    "stride": tensor_pickle(stride=(2,)),
    "negative stride": tensor_pickle(offset=3, stride=(-1,)),
    "size that overflows": tensor_pickle(size=(2**40, 2**40), stride=(0, 0)),
    "empty and too long": tensor_pickle(size=(0, 2**40), stride=(1, 1)),
    "rank": tensor_pickle(size=(1,) * 10, stride=(1,) * 10),
    "storage": tensor_pickle(count=2**40),
    "length": b"\x8e" + (2**50).to_bytes(8, "little"),
    "deep key": b"})" + b"\x85" * 5000 + b"Ns.",
    "doubling key": b"})" + b"q\x00h\x00\x86" * 80 + b"Ns.",
    "call of a class that may only be named": b"ctorch\nFloatStorage\nJ\xff\xff\xff\x7f\x85R.",
    "attribute of a class": b"ctorch\nSize\n}b.",
    "attribute of a dtype": b"ctorch\nfloat32\n}b.",
    "bytearray of a length": b"cbuiltins\nbytearray\n\x8a\x06\x00\x00\x00\x00\x00\x01\x85R.",
    "copies": b"]cbuiltins\nbytearray\nq\x00B\x00\x00\x01\x00"
    + bytes(2**16)
    + b"\x85q\x01Ra"
    + b"h\x00h\x01Ra" * 1000
    + b".",
}


@pytest.mark.parametrize("name", BAD_PICKLES)
def test_bad_pickles(name):
    assert port.load(with_pickle(tensor_pickle())).tolist() == [1, 1, 1, 1]
    with pytest.raises(pickle.UnpicklingError, match=r"torch\.load cannot open") as caught:
        port.load(with_pickle(BAD_PICKLES[name]))
    assert "/paddle/" not in str(caught.value), "it was left for a kernel to refuse"


def test_an_expanded_parameter_allocates_nothing():
    assert port.load(with_pickle(parameter_pickle(2**30, 2**20))).shape == [2**30, 2**20]


def test_a_file_cannot_hide_the_methods_of_a_tensor():
    tensor = torch.ones(1)
    vars(tensor).update(tolist=1, _views=2, note=3)
    assert vars(port.load(saved(torch, tensor))) == {"note": 3}


def test_a_far_memo_index_allocates_nothing():
    assert port.load(with_pickle(b"K\x07r\xff\xff\xff\xff.")) == 7


def test_what_does_not_pickle_is_refused_before_writing(tmp_path):
    path, file = tmp_path / "a.pt", io.BytesIO()
    path.write_bytes(b"old")
    for target in (path, file):
        with pytest.raises(pickle.PicklingError):
            port.save([port.ones(1), lambda: 1], target)
    assert (path.read_bytes(), file.getvalue(), os.listdir(tmp_path)) == (b"old", b"", ["a.pt"])


def test_any_object_is_saved_and_torch_opens_it():
    layer = port.nn.Sequential(port.nn.Linear(2, 3), port.nn.ReLU())
    value = [argparse.Namespace(rate=port.ones(1)), np.arange(3), frozenset("a"), 2**3000, layer]
    options, array, letters, number, theirs = torch.load(saved(port, value), weights_only=False)
    assert (options.rate.tolist(), array.tolist(), letters, number) == ([1], [0, 1, 2], *value[2:4])
    assert difference(snapshot(layer(port.ones(2))), snapshot(theirs(torch.ones(2)))) is None


def test_records_are_aligned_for_mapping():
    file = saved(port, [port.ones(n) for n in range(20)])
    for record in zipfile.ZipFile(file).infolist():
        lengths = struct.unpack_from("<HH", file.getvalue(), record.header_offset + 26)
        assert (record.header_offset + 30 + sum(lengths)) % 64 == 0


@pytest.mark.parametrize("writer, reader", [(torch, port), (port, torch), (port, port)])
def test_the_format_from_before_1_6(writer, reader):
    value = contents(writer)
    floats = value.pop("dtypes")[:-2]  # PyTorch cannot read its own float8 from this format
    file = saved(writer, [value, floats], _use_new_zipfile_serialization=False)
    loaded = reader.load(file)
    assert difference(snapshot(loaded), snapshot([value, floats])) is None
    assert file.read() == b""


def test_what_python_2_wrote():
    tensor = b"ctorch._utils\n_rebuild_tensor\n((U\x07storagectorch.cuda\nFloatStorage\nU\x017"
    tensor += b"U\x06cuda:0\x8a\x01\x02NtQK\x00K\x02\x85K\x01\x85tR"
    state = b"\x80\x02ccollections\nOrderedDict\n]](U\x01\xe9" + tensor + b"ea\x85R."
    head = (
        saved(port, 0, _use_new_zipfile_serialization=False).getvalue().partition(b"\x80\x02K")[0]
    )
    data = head + state + b"]U\x017a." + struct.pack("<qff", 2, 1.5, 2.5)
    loaded = port.load(io.BytesIO(data), "cpu", encoding="latin1")
    assert loaded["é"].tolist() == [1.5, 2.5]


def test_deflated_records_open_within_a_limit():
    check(
        port.load(rewritten(saved(torch, contents(torch)), compression=zipfile.ZIP_DEFLATED)), port
    )
    zeros = saved(torch, torch.zeros(2**28, dtype=torch.uint8))
    with pytest.raises(RuntimeError, match="unpacks to over 100 times"):
        port.load(rewritten(zeros, compression=zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize("dtype, size", [("bfloat16", 2), ("int64", 8), ("complex64", 4)])
def test_big_endian_files_open(dtype, size):
    def swapped(name, data):
        if "/data/" in name:
            return np.frombuffer(data, f"u{size}").byteswap().tobytes()
        return b"big" if name.endswith("byteorder") else data

    value = torch.arange(5).to(getattr(torch, dtype))
    loaded = port.load(rewritten(saved(torch, value), swapped))
    assert difference(snapshot(loaded), snapshot(value)) is None


def test_files_without_checksums_open():
    with torch.utils.serialization.config.patch({"save.compute_crc32": False}):
        check(port.load(saved(torch, contents(torch))), port)


@in_terms_of_its_library
def unusual_tensors(library):
    dense = library.eye(2)
    return dense.to_sparse(), dense.to_sparse_csr(), dense.to("meta"), dense.storage(), dense


@in_terms_of_its_library
def check_unusual_tensors(file, library):
    coo, csr, meta, storage, dense = library.load(file)
    assert (coo.layout, csr.layout) == (library.sparse_coo, library.sparse_csr)
    assert coo.to_dense().tolist() == csr.to_dense().tolist() == [[1, 0], [0, 1]]
    assert (meta.is_meta, storage.tolist()) == (True, [1, 0, 0, 1])
    assert storage.data_ptr() == dense.data_ptr()
    assert library.load(saved(library, dense), "meta").is_meta


@pytest.mark.parametrize("writer, reader", [(torch, port), (port, torch)])
@pytest.mark.filterwarnings("ignore")
def test_sparse_and_meta_tensors_and_storages_cross(writer, reader):
    check_unusual_tensors(saved(writer, unusual_tensors(writer)), reader)


test_safe_globals = snippet_test(
    """
    with S.safe_globals([argparse.Namespace]): result = vars(load(argparse.Namespace(a=x))); result, argparse.Namespace in S.get_safe_globals()
    with S.safe_globals([np._core.multiarray._reconstruct, np.ndarray, np.dtype, type(np.dtype("u4"))]): result = load(np.arange(3, dtype="u4")).tolist(); result
    with S.safe_globals([nn.Linear]): result = load(nn.Linear(6, 2)); result(x).shape, result.weight.requires_grad
    before = S.get_safe_globals(); S.add_safe_globals([(range, "builtins.xrange")]); S.clear_safe_globals(); result = S.get_safe_globals(); S.add_safe_globals(before); result
    torch.save([argparse.Namespace(), x], f); f.seek(0); S.get_unsafe_globals_in_checkpoint(f)
    """,
    check=lambda snippet: agree(
        "import argparse, io; f, S = io.BytesIO(), torch.serialization\n"
        "def load(value): torch.save(value, f); f.seek(0); return torch.load(f)\n"
        + "\n".join(snippet.rsplit("; ", 1))
    ),
)


def test_numpy_numbers_and_the_version_are_saved_as_plain_ones():
    loaded = port.load(saved(port, [port.ones(2).numpy().sum(), port.__version__]))
    assert (loaded, list(map(type, loaded))) == ([2.0, "2.13.0+cpu"], [float, str])


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("no space")

    port.save(1, tmp_path / "a.pt")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="no space"):
        port.save(2, tmp_path / "a.pt")
    assert (port.load(tmp_path / "a.pt"), os.listdir(tmp_path)) == (1, ["a.pt"])


def test_a_link_and_the_permissions_of_its_file_stay(tmp_path):
    path, link = tmp_path / "a.pt", tmp_path / "latest.pt"
    path.touch(0o600)
    link.symlink_to(path)
    port.save(2, str(link))
    assert (link.is_symlink(), port.load(path), path.stat().st_mode & 0o777) == (True, 2, 0o600)
