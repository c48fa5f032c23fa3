import paddle
import pytest
from oracle import ledger
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

FLOATS = "float16 bfloat16 float32 float64 complex64 complex128 float8_e4m3fn float8_e5m2"

test_attributes = snippet_test("""
    x.shape, x.size(), x.size(dim=-1), x.dim(), x.ndim, x.ndimension(), x.numel(), x.nelement()
    x.dtype, x.device, str(x.layout), x.itemsize, x.nbytes, d.element_size(), torch.numel(x), len(x)
    x.is_cpu, x.is_cuda, x.is_meta, x.is_mps, x.is_xpu, x.is_xla, x.is_mkldnn, x.is_nested
    x.is_quantized, x.is_sparse, x.is_sparse_csr, x.is_pinned(), x.is_shared(), x.get_device()
    x.is_floating_point(), i.is_complex(), b.is_signed(), x.is_same_size(y), torch.get_device(x)
    torch.is_floating_point(input=i), torch.is_complex(x.cfloat()), torch.is_signed(i)
    torch.is_tensor(x), torch.is_tensor(1), torch.is_same_size(x, v), torch.Size([1, 2]).numel()
    x[1].data_ptr() - x.data_ptr(), x[:0].data_ptr(), x._version, y.add_(1)._version
    x.name_of_mine = 3; x.__setattr__("size_of_mine", 4); x.name_of_mine, x.size_of_mine
    torch.device("cuda:1").index, torch.device(type="cpu", index=0), repr(torch.device(x.device))
    torch.set_default_device("cpu"); torch.set_default_device(None); torch.get_default_device()
    isinstance(1.0, torch.types.Number), isinstance("cpu", torch.types.Device)
    isinstance(x.layout, torch.layout), isinstance(torch.contiguous_format, torch.memory_format)
    [str(getattr(torch, n)) for n in "sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc jagged".split()]
""")

test_dtypes = snippet_test("""
    torch.short, torch.int, torch.long, torch.half, torch.float, torch.double, torch.cfloat, torch.cdouble
    [(str(k), repr(k), k.itemsize, k.is_floating_point, k.is_complex, k.is_signed) for k in (torch.bool, torch.uint8, torch.bfloat16, torch.complex128)]
    isinstance(x.dtype, torch.dtype), f"{x.dtype}", {x.dtype: 1}[torch.float32], x.dtype == torch.int32
    torch.promote_types(torch.uint8, torch.int8), torch.promote_types(type1=torch.half, type2=torch.long)
    torch.result_type(i, 1.0), torch.result_type(tensor=x, other=d[0, 0]), torch.result_type(1, True)
    torch.can_cast(torch.double, torch.float), torch.can_cast(from_=torch.float, to=torch.int)
    [(repr(k), k.bits, k.min, k.max, k.dtype) for k in map(torch.iinfo, (torch.uint8, torch.int16, torch.int64))]
    torch.finfo().eps, torch.finfo(type=x.dtype) == torch.finfo(torch.float32), torch.finfo(float).bits
""")


@pytest.mark.parametrize("name", FLOATS.split())
def test_finfo(name):
    agree(f"k = torch.finfo(torch.{name}); repr(k), k.bits, str([k.eps, k.min, k.max, k.tiny])")


@pytest.mark.parametrize(
    "change",
    ["set_default_dtype(torch.float64)", "set_default_tensor_type('torch.DoubleTensor')"],
)
def test_the_default_dtype_is_not_paddles(change):
    agree(f"""
        import paddle
        torch.{change}
        made = torch.ones(1), torch.tensor([0.1, 1j]), torch.Tensor([1]), torch.arange(2.0), i / 2
        made += repr(x), repr(d), torch.get_default_dtype(), paddle.get_default_dtype()
        torch.set_default_tensor_type(torch.FloatTensor)
        made, torch.ones(1)
    """)


test_conversions = snippet_test("""
    x.to(torch.int32), x.to("cpu", torch.float64), x.to(d), x.to(dtype=torch.half, device="cpu")
    x.to("cpu") is x, x.to(x.dtype, True, True) is x, x.to(y, copy=True) is x, x.cpu() is x, x.to() is x
    i.float(), x.int(), x.short(), (x * 100).byte(), (x * 1j).bool(), x.cfloat().half()
    x.to(tensor=i), x.to(torch.device("cpu"), non_blocking=True), x.to(float), x.type_as(other=i)
    t.to(memory_format=torch.channels_last).stride(), t.double(memory_format=torch.channels_last)
    z = rand(2, grad=True); z.long(), z.bool(), z.double(), z.to(torch.int32), z.cfloat()
    z = rand(2, grad=True); z.double().sum().backward(); z.half().sum().backward(); z.grad
    x.bfloat16().tolist(), x.T.tolist(), b.tolist(), v[0].tolist(), x.cfloat().tolist(), x[:0].tolist()
    v[0].item(), i[:1, :1].item(), b[0, 0].item(), v[1].bfloat16().item(), v[1].cfloat().item()
    int(v[0]), float(i[0, 0]), complex(v[0]), bool(v[:1]), [1, 2, 3, 4][j[0, 0]], list(range(j[1, 1]))
    v[0].is_nonzero(), torch.is_nonzero(torch.tensor([0])), float(rand(1, grad=True))
    a = x.T[1:].numpy(); a[0] = 5; x[0] = 7; a, a.strides, b.numpy(), v[0].numpy(), x[:0].numpy()
    rand(2, grad=True).numpy(force=True), np.array(x), np.asarray(i, "float64"), x.__array__(np.int32)
    np.array([v[0], v[1]]), np.stack([v, v]), x.__array_wrap__(np.ones(2)), x.__array_priority__
    np.exp(x), np.float32(2) * rand(2, grad=True), x * np.ones(6, "float32"), np.isnan(x)
    x.apply_(lambda a: a * 2), i.T.apply_(abs), y.map_(v, lambda a, c: a - c)
    import copy; z = copy.deepcopy([x, x]); z[0] += 1; z, x.__deepcopy__({}), copy.deepcopy(rand(2, grad=True))
    import pickle; pickle.loads(pickle.dumps([x.T, b, x.bfloat16(), rand(2, grad=True), x.shape, x.device, x.dtype]))
    import pickle; z = pickle.loads(pickle.dumps(nn.Parameter(x))); z, isinstance(z, nn.Parameter)
    make, args = x.__reduce_ex__(2); make(*args)
""")

test_bad_calls_are_refused = snippet_test(
    """
    x.item()
    bool(x)
    bool(x[:0])
    int(x)
    len(v[0])
    [1, 2][v[0]]
    f"{x:.2f}"
    x.to("float32")
    x.to("cuda")
    x.bfloat16().numpy()
    rand(2, grad=True).numpy()
    rand(2, grad=True).apply_(abs)
    (rand(2, grad=True) * 2).__deepcopy__({})
    torch.finfo(torch.int32)
    torch.iinfo(torch.bool)
    torch.set_default_dtype(torch.int32)
    """,
    check=both_refuse,
)


@pytest.mark.parametrize("method", ["cuda", "pin_memory"])
def test_there_is_no_accelerator(method):
    with ledger.recording():
        both_refuse(f"x.{method}()")


def test_arrays_of_wide_unsigned_integers_are_not_read_as_bfloat16():
    with pytest.raises(NotImplementedError, match="uint16"):
        run_ported("torch.from_numpy(np.ones(2, 'uint16'))")
    agree("torch.tensor(np.array([60000], 'uint16'), dtype=torch.float32)")


def test_print_options_are_not_paddles():
    before = str(paddle.full([2], 1 / 3))
    run_ported("torch.set_printoptions(precision=1)")
    try:
        assert str(paddle.full([2], 1 / 3)) == before
    finally:
        run_ported("torch.set_printoptions(profile='default')")
