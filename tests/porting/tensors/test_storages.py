import pytest
from oracle.snippets import agree, both_refuse, snippet_test

pytestmark = pytest.mark.filterwarnings("ignore:TypedStorage is deprecated")

test_storages_are_pytorchs = snippet_test(
    """
    s = x[1:, 2].untyped_storage(); s.nbytes(), len(s), s.element_size(), s.device, s.data_ptr() == x.data_ptr(), s[5], s[2:9].tolist()
    s = x.T.storage(); s.dtype, s.size(), s.nbytes(), s[3], list(s), isinstance(s, torch.FloatStorage), isinstance(s, torch.TypedStorage), s.untyped().size()
    s = x._typed_storage(); s[1] = 7; s.clone().fill_(2); torch.is_storage(s), torch.is_storage(x), s.cpu().data_ptr() == s.data_ptr()
    x.untyped_storage().copy_(y.untyped_storage()).size()
    torch.UntypedStorage([1, 2]).tolist(), torch.storage.UntypedStorage(3).nbytes(), torch.storage.TypedStorage([1, 2], dtype=torch.int16).untyped().tolist()
    [torch.tensor(cls([1, 0]).tolist(), dtype=cls.dtype) for cls in (torch.BoolStorage, torch.ByteStorage, torch.CharStorage, torch.ShortStorage, torch.IntStorage, torch.LongStorage, torch.HalfStorage, torch.BFloat16Storage, torch.DoubleStorage, torch.ComplexFloatStorage, torch.ComplexDoubleStorage, torch.Storage)]
    torch.ByteTensor(torch.ByteStorage.from_buffer(b"abc")), torch.FloatTensor(x.storage()).add_(1)
    torch.ShortStorage.from_buffer(b"abcdef", "big", 2, 2).tolist(), torch.UntypedStorage.from_buffer(b"ab", dtype=torch.uint8).tolist()
    t = torch.asarray(x.untyped_storage()[8:24], dtype=torch.uint8).view(torch.float32); t.add_(1), t.storage_offset(), t.untyped_storage().nbytes()
    m = x.to("meta"); m[1].untyped_storage().nbytes(), m.untyped_storage().data_ptr(), m[1].untyped_storage()._cdata == m.untyped_storage()._cdata
    import copy, pickle; copy.deepcopy(x.untyped_storage()).tolist(), pickle.loads(pickle.dumps(x.storage())).tolist()
    torch._utils._rebuild_tensor(x.storage(), 1, (2,), (3,)), torch._utils._rebuild_parameter(y, True, None), torch._utils._rebuild_parameter_with_state(y, False, None, {"a": 1}).a
    U = torch._utils; torch._tensor._rebuild_from_type_v2(U._rebuild_tensor_v2, torch.Tensor, (x.storage(), 1, (2,), (3,), True, None), {"a": 1}), U._rebuild_tensor_v3(x.storage(), 1, (2,), (3,), False, None, x.dtype)
    U = torch._utils; U._rebuild_meta_tensor_no_storage(x.dtype, (2,), (1,), False).shape, U._rebuild_sparse_tensor(torch.serialization._get_layout("torch.sparse_coo"), (j[:1], v, (4,), False)).to_dense()
    """
)


@pytest.mark.parametrize("shared", [False, True])
def test_a_mapped_file_is_written_only_if_shared(tmp_path, shared):
    agree(f"""
        import pathlib
        file = pathlib.Path({str(tmp_path / "data")!r})
        file.write_bytes(bytes(range(8)))
        storage = torch.UntypedStorage.from_file(str(file), {shared}, 6)
        storage[1] = 9
        storage.tolist(), file.read_bytes(), torch.ShortStorage.from_file(str(file), False, 2).tolist()
    """)


test_bad_use_is_refused = snippet_test(
    """
    x.untyped_storage()[::2]
    x.untyped_storage()[96]
    x.untyped_storage().copy_(v.untyped_storage())
    torch.LongTensor(x.storage())
    torch.UntypedStorage.from_file("absent", False, 4)
    torch.FloatStorage.from_buffer(b"abcd")
    """,
    check=both_refuse,
)
