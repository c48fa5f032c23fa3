"""Whatever the bytes, `torch.load` gives data that is safe to use, or its own error.

FUZZ_ROUNDS=100000 runs longer. A round depends only on its number, which a failure shows.
"""

import functools
import io
import os
import pickle
import pickletools
import random
import tracemalloc
import warnings
import zipfile
from collections import Counter, OrderedDict
from pathlib import Path

import paddle
import pytest
import torch
from oracle.snippets import port
from oracle.values import difference, snapshot, to_port
from tensorcompat.paddle._base.dtypes import DTYPES
from tensorcompat.paddle._torch.serialization._checkpoints import CheckpointError
from tensorcompat.paddle._torch.serialization.allowed import NAMES as ALLOWED

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "200"))
FILES = [path.read_bytes() for path in sorted((Path(__file__).parent / "samples").glob("*.pt"))]
NUMBERS = [0, 1, 2, 3, 4, 12, 48, -1, 255, 2**31, 2**40, 2**55, 2**63, -(2**63), 2**200]
ATOMS = [None, True, False, 0.5, 1j, "", "cpu", "0", "storage", "conj", b"a", *NUMBERS]
PARAMETER = paddle.base.framework.EagerParamBase
PLAIN = (*map(type, ATOMS), bytearray, paddle.dtype)


def records_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def archive_of(records, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in records.items():
            archive.writestr(f"a/{name}", data)
    return file.getvalue()


def codes_of(data):
    starts = [start for _, _, start in pickletools.genops(data)]
    return [data[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def code(value):
    return pickletools.optimize(pickle.dumps(value, 2))[2:-1]


RECORDS = list(map(records_of, FILES))
CODES = [codes_of(records["data.pkl"]) for records in RECORDS]
VOCABULARY = sorted({*CODES[0], *CODES[1], *map(code, ATOMS), b"cos\ngetcwd\n", b"\x93", b"\x8f"})
NAMES = [word for word in VOCABULARY if word.startswith(b"c")]


def garbled(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(data) + 1)
        new = rng.choice([rng.randbytes(1), b"\xff" * 4, bytes(4), b"\xff\xff\xff\x7f"])
        data[at : at + rng.choice([len(new), len(new), len(new), 0, 40])] = new
    return bytes(data)


def damaged_archive(rng):
    return garbled(rng, rng.choice(FILES))


def damaged_record(rng, records=None):
    records = records or rng.choice(RECORDS)
    name = rng.choice(["data.pkl", rng.choice(list(records))])
    return archive_of({**records, name: garbled(rng, records[name])})


def damaged_deflated(rng):
    return garbled(rng, archive_of(rng.choice(RECORDS), zipfile.ZIP_DEFLATED))


def damaged_big_endian(rng):
    return changed_codes(rng, {**RECORDS[0], "byteorder": b"big"})


@functools.cache
def written_by_torch(is_sparse):
    grid, file = torch.arange(6.0).view(2, 3), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = (
            [grid.to_sparse(), grid.to_sparse_csr()] if is_sparse else {"a": grid, 1: grid.T > 1}
        )
    torch.save([value, grid.to("meta")], file, _use_new_zipfile_serialization=is_sparse)
    return file.getvalue()


def damaged_old_format(rng):
    return garbled(rng, written_by_torch(False))


def damaged_sparse(rng):
    return rng.choice([damaged_record, changed_codes])(rng, records_of(written_by_torch(True)))


def changed_codes(rng, records=None):
    records = records or rng.choice(RECORDS)
    codes = codes_of(records["data.pkl"])
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(codes))
        kin = NAMES if codes[at] in NAMES else [code(rng.choice(ATOMS))]
        codes[at : at + rng.choice([1, 1, 1, 0, 2])] = [rng.choice(rng.choice([kin, VOCABULARY]))]
    return archive_of({**records, "data.pkl": b"".join(codes)})


def invented_tensor(rng):
    def numbers(count):
        return tuple(rng.choice(NUMBERS[: rng.choice([4, 4, 7, 15])]) for _ in range(count))

    cls = rng.choice([name for name in NAMES if b"Storage" in name])
    sizes = {b"Double": 8, b"ComplexFloat": 8, b"Long": 8, b"Float": 4, b"Int": 4, b"Half": 2}
    count = 48 // next((n for word, n in sizes.items() if word in cls), rng.choice([1, 1, 2]))
    rank = rng.choice([0, 1, 2, 3, 9, 10])
    storage = [code("storage"), cls, code("0"), code("cpu"), code(count)]
    parts = [*map(code, (*numbers(1), numbers(rank), numbers(rank), rng.random() < 0.2, None))]
    version = rng.choice("223")
    if version == "3":
        parts.append(f"ctorch\n{rng.choice(list(DTYPES))}\n".encode())
    parts += rng.choice([[], [], [code({"conj": True})], [code({"neg": True})]])
    for group in (storage, parts):
        if rng.random() < 0.15:
            group[rng.randrange(len(group))] = rng.choice(VOCABULARY)
    data = f"ctorch._utils\n_rebuild_tensor_v{version}\n((".encode()
    data += b"".join([*storage, b"tQ", *parts, b"tR"])
    if rng.random() < 0.3:
        data = b"ctorch._utils\n_rebuild_parameter\n(" + data + code(rng.random() < 0.5) + b"NtR"
    return archive_of({"data.pkl": data + b".", "data/0": bytes(48)})


def invented_call(rng):
    def expression(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice([code(rng.choice(ATOMS)), rng.choice(NAMES)])
        items = b"".join(expression(depth - 1) for _ in range(rng.randrange(4)))
        forms = [b"(%bt", b"](%be", b"}(%bu", b"\x8f(%b\x90", rng.choice(NAMES) + b"(%btR"]
        return rng.choice([*forms, forms[-1]]) % items + rng.choice([b""] * 8 + [b"Q", b"}b"])

    return archive_of({"data.pkl": expression(3) + b"."})


def check_usable(value, seen):
    if id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, paddle.Tensor) and type(value) not in (paddle.Tensor, PARAMETER):
        assert len(value.shape) < 10  # sparse, or on the meta device
    elif isinstance(value, paddle.Tensor):
        if value.size:
            steps = zip(value.shape, value.strides, strict=True)
            last = value.offset + sum((n - 1) * step for n, step in steps) * value.element_size()
            assert 0 <= value.offset <= last < value._holder_size()
        if value.size < 1000:
            assert list(value.numpy().shape) == value.shape
    elif isinstance(value, dict | list | tuple | set):
        for item in [*value, *(value.values() if isinstance(value, dict) else ())]:
            check_usable(item, seen)
    else:
        assert isinstance(value, (*PLAIN, port.device, port.layout, port.TypedStorage)) or any(
            value is named for named in ALLOWED.values()
        )


@pytest.mark.parametrize(
    "make",
    [
        damaged_archive,
        damaged_deflated,
        damaged_big_endian,
        damaged_old_format,
        damaged_sparse,
        damaged_record,
        changed_codes,
        invented_tensor,
        invented_call,
    ],
)
def test_any_file_gives_data_or_a_clear_error(make):
    port.load(io.BytesIO(FILES[0]))  # the families that it needs are not to be measured
    outcomes = Counter()
    for number in range(ROUNDS):
        data = make(random.Random(number))
        if number % 20 == 0:
            tracemalloc.start()
        try:
            check_usable(port.load(io.BytesIO(data)), set())
            outcomes["opened"] += 1
        except CheckpointError as error:
            assert "/paddle/" not in str(error.__cause__), f"round {number} reached a kernel"
            outcomes["refused"] += 1
        except Exception as error:
            pytest.fail(f"round {number}: {error!r:.300}")
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 2**25, f"round {number}"
    assert outcomes["opened"] and outcomes["refused"]


def invented_value(rng, depth):
    if depth and rng.random() < 0.6:
        items = [invented_value(rng, depth - 1) for _ in range(rng.randrange(4))]
        return rng.choice([items, tuple(items), OrderedDict(zip(ATOMS[4:], items, strict=False))])
    if rng.random() < 0.4:
        return rng.choice(ATOMS)
    shape = [rng.randrange(4) for _ in range(rng.randrange(4))]
    return torch.randint(3, shape).to(getattr(torch, rng.choice(list(DTYPES))))


def test_valid_contents_cross_both_ways():
    for number in range(ROUNDS // 5):
        torch.manual_seed(number)
        value = invented_value(random.Random(number), 3)
        theirs, ours = io.BytesIO(), io.BytesIO()
        torch.save(value, theirs)
        port.save(to_port(value, "transposed" if number % 2 else None), ours)
        for load, file in [(port.load, theirs), (port.load, ours), (torch.load, ours)]:
            loaded = load(io.BytesIO(file.getvalue()), weights_only=True)
            assert difference(snapshot(loaded), snapshot(value)) is None, f"round {number}"
