from oracle.snippets import both_refuse, snippet_test

test_constants = snippet_test("""
    torch.zeros(2, 3), torch.ones([2]), torch.zeros(size=(1, 2)), torch.ones(()), torch.ones(0, 2)
    torch.zeros(np.int64(2), torch.tensor(3)), torch.ones(x.shape, dtype=int), torch.ones(*v.shape)
    torch.ones(2, out=y, dtype=torch.float32, layout=torch.strided, requires_grad=True)
    torch.zeros(3, out=i), torch.ones(2, device="cpu", pin_memory=False, dtype=None)
    torch.ones(2, dtype=torch.bfloat16), torch.ones(2, dtype=torch.cfloat, device=x.device)
    torch.full((2,), 1), torch.full([2], 1.5), torch.full((2,), True), torch.full((1,), 1j)
    torch.full((2,), 2**62 + 1), torch.full((2,), 0.1, dtype=torch.double).tolist()
    torch.full(fill_value=torch.tensor(2.0), size=(2,)), torch.full((2,), -1, dtype=torch.uint8)
    torch.full((2,), -torch.inf, dtype=torch.half), torch.full((2,), torch.nan), torch.e, torch.pi
    torch.full((2,), 2.7, dtype=torch.int32), torch.full((2,), 0.5, dtype=torch.bool)
    torch.full_like(i, 2.5), torch.zeros_like(input=x, dtype=torch.int8), torch.ones_like(b)
    torch.ones_like(x, requires_grad=True, memory_format=torch.preserve_format)
    x.new_zeros(2), i.new_ones(2, 3), d.new_full((2,), 3), x.new_ones(size=[2], requires_grad=True)
    torch.eye(2), torch.eye(n=2, m=3, dtype=torch.bool), torch.eye(0), torch.eye(2, out=d)
    torch.scalar_tensor(1), torch.scalar_tensor(s=2, dtype=torch.int16), x[torch.newaxis]
    torch.empty(2, 3, 4, 5, memory_format=torch.channels_last).stride()
    torch.empty(1, 2, 3, 4, 5, memory_format=torch.channels_last_3d).stride()
    torch.empty_strided((2, 3), (1, 2)).stride(), x.new_empty_strided((2,), (3,)).stride()
""")

test_ranges = snippet_test("""
    torch.arange(5), torch.arange(5.0), torch.arange(1, 2, 0.3), torch.arange(5, 0, -2)
    torch.arange(end=4), torch.arange(1, end=4), torch.arange(step=2, end=5, start=1)
    torch.arange(torch.tensor(3)), torch.arange(np.float64(2)), torch.arange(0), torch.arange(2, 2)
    torch.arange(0.5, 5, 1.5, dtype=torch.int64), torch.arange(0.5, 3, 0.7, dtype=torch.int32)
    torch.arange(4, dtype=torch.half), torch.arange(3, out=x), torch.arange(2.0, requires_grad=True)
    torch.arange(2**60, 2**60 + 3), torch.arange(0, 1, 0.1, dtype=torch.double).tolist()
    torch.range(1, 4), torch.range(1, 4, 0.5), torch.range(start=0, end=6, step=2, dtype=torch.int32)
    torch.linspace(0, 1, 5), torch.linspace(steps=1, end=2, start=3), torch.linspace(0, 1, 0)
    torch.linspace(0.5, 10.7, 4, dtype=torch.int64), torch.linspace(0, 1j, 3)
    torch.logspace(0, 2, 3), torch.logspace(0.5, 2.7, 4, dtype=torch.int64), torch.logspace(1, 3, 3, 2)
    torch.linspace(torch.tensor(1), torch.tensor(2.0), 3, out=d)
""")

test_data = snippet_test("""
    torch.tensor([[1, 2.0], [3, 4]]), torch.tensor(3), torch.tensor([True]), torch.tensor([1j, 2])
    torch.tensor([]), torch.tensor([[], []]), torch.tensor(range(3)), torch.tensor(x.shape)
    torch.tensor(np.ones(2)), torch.tensor(np.float32(1)), torch.tensor([np.float64(1), 2.0])
    torch.tensor([np.ones(2, "int32"), np.ones(2, "int32")]), torch.tensor([np.ones(2), [1, 2]])
    torch.tensor([v[0], v[1]]), torch.tensor([d[0, :1], 2]), torch.tensor(x.T), torch.tensor(True)
    torch.tensor([1.7, -1.7], dtype=torch.int8), torch.tensor([0, 2.5], dtype=torch.bool)
    torch.tensor([2**62 + 1]), torch.tensor([0.1], dtype=torch.double).item(), torch.tensor([1e300])
    torch.tensor(data=[1.0], requires_grad=True, device=torch.device("cpu"), pin_memory=False)
    torch.tensor(rand(2, grad=True)), d.new_tensor([1, 2]), i.new_tensor(data=x)
    torch.tensor([1.5], dtype=torch.float8_e4m3fn), torch.tensor([1.5], dtype=torch.float8_e5m2)
    a = np.ones((2, 3)); z = torch.from_numpy(a.T); a[0] = 2; z[2] += 1; a, z, z.stride()
    a = np.ones(3); z, w = torch.as_tensor(a), torch.tensor(a); a[0] = 2; z, w
    torch.as_tensor(x) is x, torch.as_tensor([1, 2], dtype=torch.half), torch.as_tensor(rand(2, grad=True), dtype=torch.double)
    torch.asarray(x) is x, torch.asarray([1.0], requires_grad=True), torch.asarray(np.int32(2))
    z = torch.asarray(x, copy=True); z += 1; z, torch.asarray(rand(2, grad=True), copy=True)
    torch.asarray(bytearray(8)), torch.asarray(obj=np.ones(2), dtype=torch.int32)
    torch.asarray(rand(2, grad=True), requires_grad=False), torch.asarray(rand(2, grad=True) * 2, requires_grad=False)
    a = bytearray(range(9)); z = torch.frombuffer(a, dtype=torch.int16, count=2, offset=2); a[2] = 7; z
    torch.frombuffer(np.ones(2).tobytes(), dtype=torch.double, requires_grad=True)
    z = torch.from_dlpack(x); z += 1; z, torch.from_dlpack(np.arange(3)), torch.from_dlpack(y, copy=True)
    from torch.utils import dlpack; dlpack.from_dlpack(dlpack.to_dlpack(x.T)), torch.from_dlpack(torch.to_dlpack(i))
    np.from_dlpack(x), tuple(map(int, x.__dlpack_device__())), torch.from_dlpack(x.__dlpack__())
""")

test_classes = snippet_test("""
    torch.Tensor([1, 2]), torch.Tensor((2, 3)), torch.Tensor(), torch.Tensor(np.ones(2)), torch.Tensor(i)
    torch.Tensor(2, 3).shape, torch.Tensor(x.shape).shape, torch.LongTensor(size=(2,)).shape
    torch.BoolTensor([2, 0]), torch.ByteTensor([1]), torch.CharTensor([1]), torch.ShortTensor([1])
    torch.IntTensor([1.5]), torch.LongTensor(np.ones(2)), torch.HalfTensor([1], device="cpu")
    torch.BFloat16Tensor([1]), torch.FloatTensor(x), torch.DoubleTensor(range(2)), torch.FloatTensor()
    isinstance(x, torch.FloatTensor), isinstance(i, torch.FloatTensor), isinstance(1, torch.Tensor)
    isinstance(x, torch.Tensor | None), isinstance(None, None | torch.Tensor), type(x) == torch.Tensor
    import typing; typing.get_args(typing.Optional[torch.Tensor])[0] is torch.Tensor
    torch.Tensor.__or__(b, b), torch.Tensor.__eq__(x, y), torch.Tensor.__repr__(v), torch.Tensor.sum(x)
    [isinstance(x, getattr(torch.cuda, f"{n}Tensor")) for n in "Bool Byte Char Short Int Long Half BFloat16 Float Double".split()]
    x.type(), b.type(), x.type(torch.LongTensor), x.type("torch.DoubleTensor"), i.type(torch.Tensor)
    x.type(dtype=torch.half, non_blocking=True), x.type(i.type()), x.cfloat().type(), x.type(x.dtype) is x
    i.new([1.5]), x.new(2, 3).shape, x.new(), torch.typename(x), torch.typename(3), torch.FloatTensor.dtype
    torch.Tensor.twice = lambda self: self * 2; z = x.twice(); del torch.Tensor.twice; z, hasattr(x, "twice")
""")

test_bad_calls_are_refused = snippet_test(
    """
    torch.zeros(-1)
    torch.zeros()
    torch.zeros(2.0)
    torch.zeros(2, dtype="float32")
    torch.zeros(2, device="gpu")
    torch.zeros(2, device="cuda")
    torch.zeros(2, pin_memory=True)
    torch.zeros(2, dtype=torch.double, out=x)
    torch.zeros(2, dtype=torch.int64, requires_grad=True)
    torch.empty(2, memory_format=torch.channels_last)
    torch.full((2,), 300, dtype=torch.uint8)
    torch.full((2,), 1e30, dtype=torch.half)
    torch.arange(0, 3, 0)
    torch.arange(3, 0)
    torch.arange(0, float("inf"))
    torch.linspace(0, 1, -1)
    torch.tensor([[1], [1, 2]])
    torch.tensor([1, [2]])
    torch.tensor([x, y])
    torch.tensor("1")
    torch.tensor(None)
    torch.tensor({1: 2})
    torch.tensor([2**70])
    torch.tensor([300], dtype=torch.uint8)
    torch.tensor([1j], dtype=torch.float32)
    torch.tensor(np.array(["a"]))
    a = []; a.append(a); torch.tensor(a)
    torch.from_numpy([1])
    torch.from_numpy(np.ones(2)[::-1])
    torch.asarray([1], copy=False)
    torch.frombuffer(bytearray(3), dtype=torch.int16)
    torch.FloatTensor(i)
    torch.Tensor(1.5)
    x.type("float32")
    x.type(torch.cuda.FloatTensor)
    """,
    check=both_refuse,
)

test_arrays_are_shared_and_let_go = snippet_test("""
    z = torch.from_numpy(torch.from_numpy(np.ones(4))[1:].numpy()); total = z.sum(); del z; total
    import weakref; a = np.ones(3); kept = weakref.ref(a); z = torch.from_numpy(a), torch.from_numpy(a); del a, z; kept() is None
    a = np.arange(24.0).reshape(2, 3, 4)[:, 1:, ::2]; z = torch.from_numpy(a); z[1] = 0; a, z, z.stride(), z.storage_offset(), z._base
""")
