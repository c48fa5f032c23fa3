"""Calls as people type them, and the names that torch has no samples for."""

from oracle.snippets import both_refuse, snippet_test

test_views = snippet_test("""
    x.view(2, -1), x.view((3, 8)), x.view(size=[24]), x.view(torch.Size([6, 4])), x[0, 0].view(())
    x.view(torch.int32), x.view(dtype=torch.uint8), i.view(torch.int16), x.view(torch.complex64)
    x.T.view(torch.int32), x[1:, 2:4].view(torch.int64), b.view(torch.uint8), x.view(torch.float32)
    x.view(torch.int32).zero_(), y.view(torch.float64)[1].zero_()
    x.reshape(shape=(2, 12)), x.reshape(np.int64(2), torch.tensor(12)), x[:0].reshape(3, 0, 2)
    x.reshape([*np.array([8, 3])]), x.view_as(other=y.T), x.reshape_as(other=y.T), x.T.ravel()
    t.permute(3, 0, 2, 1), t.permute(dims=[3, 0, 2, 1]), t.transpose(dim1=0, dim0=-1), t.mT, x.T
    x.H, t.mH, (x * 1j).H, (t * 1j).mH, t.swapaxes(axis0=0, axis1=1), t.moveaxis((0, 1), (-1, 0))
    x[None, :, None].squeeze(0, 2), x[None].squeeze(dim=(0,)), x[None].squeeze(axis=0), x.squeeze(())
    t.flatten(1), t.flatten(end_dim=1), t.unflatten(dim=-1, sizes=torch.Size([-1, 2])), x.unsqueeze(axis=1)
    v.expand(2, -1), v.expand(size=(2, 6)), v.expand_as(other=x), v.half().expand(3, 6).stride()
    torch.expand_copy(v, size=(2, 6), implicit=False, out=y), torch.broadcast_shapes(2, (3, 1), [])
    torch.meshgrid(v, v[:2]), torch.meshgrid([v, v[:2], v[0]], indexing="xy")
    torch.atleast_2d(v, x), torch.atleast_3d((v[0], v)), torch.atleast_1d(v[0]), torch.atleast_1d()
    torch.functional.split(x, 3), torch.split(tensor=x, split_size_or_sections=[1, 5], dim=1)
    x.split(split_size=4, dim=1), x.split(torch.Size([1, 3])), x.split(torch.tensor(3)), x.chunk(4, 1)
    x.tensor_split(sections=3), x.tensor_split(indices=[1, 9, 2]), x.tensor_split(torch.tensor([1, 2]))
    x.hsplit(sections=2), torch.vsplit(x, indices=[1]), t.dsplit((1, 4)), x.narrow(1, torch.tensor(-3), 2)
    x.as_strided((2, 2), (1, 2), 1), x[1].as_strided([2], [3]), x.unfold(dimension=1, size=3, step=2)
    x.squeeze_(), y.unsqueeze_(1), p.t_(), t.transpose_(0, 2), i.swapaxes_(0, 1), j.swapdims_(0, 1)
    x.as_strided_((2, 2), (6, 1), 1), torch.as_strided_(y, [3], [2])
    x.stride(), x.T.stride(0), x[1:, ::2].stride(), x[1, 2:].storage_offset(), x.stride(dim=-1)
    x.is_contiguous(), x.T.is_contiguous(), x[:1].T.is_contiguous(), x.contiguous() is x
    z = t.contiguous(memory_format=torch.channels_last); z, z.stride(), z.clone().stride(), z.dim_order()
    t.dim_order(), x.T.dim_order(), x[None].dim_order(), t.dim_order(ambiguity_check=True)
    x.T.clone().stride(), x.T.clone(memory_format=torch.contiguous_format).stride()
    x[0]._base is x, x.T[0]._base is x, x._base, x.T._is_view(), x.is_set_to(x[:]), x.is_set_to(y)
    z = torch.complex(x, y); z.real.zero_(); z.imag = p; z, torch.real(z), torch.imag(z), x.real
    z = torch.complex(x, y).T; z.real, z[1].imag, torch.view_as_real(z[1:]), z[0, 1].real
    torch.view_as_complex(x.view(4, 3, 2).transpose(0, 1)[1:]), torch.view_as_complex(v[2:4])
    torch.view_as_real_copy(x * 1j), torch.view_as_complex_copy(x.view(-1, 2)), x.narrow_copy(0, 1, 2)
    torch.select_copy(x, 0, 1), torch.slice_copy(x, 1, 1, 5, 2), torch.split_copy(x, 3)
    torch.view_copy(x.T, (24,)), torch.view_copy(x, torch.int32), torch.linalg.diagonal(t, offset=1)
    z = rand(1, 2, 1, 2, 1, 2, 1, 2, grad=True); r = z.repeat(2, 1, 1, 2, 1, 1, 1, 1).flip(1, 7); r, torch.autograd.grad(r.sum(), z)
    z = rand(1, 2, 1, 2, 1, 2, 1, 2, grad=True); r = z.expand(3, *z.shape[1:]).transpose(1, 7)[1:, 0]; r, torch.autograd.grad(r.sum(), z)
""")

test_copies = snippet_test("""
    torch.cat((x, i), axis=1), torch.concatenate([x, torch.tensor([]), d]), torch.stack([b, i], dim=-1)
    torch.cat(tensors=[x, x], out=y.clone()), torch.hstack([v[0], v]), torch.block_diag(v, x, i[0, 0])
    x.flip(0, 1), x.flip(dims=[1]), x.flip(0), x.roll(2), x.roll((1, -2), dims=(0, 1)), x.rot90(k=-1)
    x.repeat(2, 1, 2), x.repeat(repeats=(1, 2)), x.tile(2), x.tile(2, 1, 1), x.tile(dims=(2,))
    v.repeat_interleave(2), x.repeat_interleave(j[:, 0], dim=0), torch.repeat_interleave(j[0].int())
    torch.repeat_interleave(repeats=j[0]), torch.repeat_interleave(x, 2, 1, output_size=12)
    torch.tril_indices(3, 4, -1), torch.triu_indices(col=3, row=4, offset=1, dtype=torch.int32, device="cpu")
    torch.diag(v, -1), torch.diag(x, diagonal=2), b.tril(), x.triu_(1), torch.diag_embed(x, 1, 0, 2)
    x.fill_diagonal_(2), y.T.fill_diagonal_(fill_value=1, wrap=True), torch.ones(9, 2).fill_diagonal_(0, True)
    x.nonzero(as_tuple=True), torch.nonzero(b, out=i.clone()), (x * 1j).nonzero(), (x / 0 * 0).nonzero()
    x.masked_fill(b[0], float("-inf")), i.masked_fill(b, 2.7), b.masked_fill(b, 0), d.masked_fill(b, 0.1)
    i.masked_fill(b, 2**60 + 1), x.masked_fill(b, torch.tensor(3)), v.masked_fill(b, np.float32(1))
    x.scatter(1, j, 2), x.scatter(dim=1, index=j, value=2.5, reduce="multiply"), i.scatter(0, j, 1.5)
    x.scatter(1, j, src=y, reduce="add"), b.scatter(1, j, True), x.gather(1, j.int()), x.take(i)
    i.scatter_reduce(1, j, i, "mean"), (x / 0 * b).scatter_reduce(1, j, y / 0 * ~b, "amax")
    x.index_add(1, j[0], y, alpha=2), x.index_fill(0, torch.tensor([-1]), torch.tensor(2.0))
    x.index_put((j[0], j[1]), v, accumulate=True), torch.index_put_(y, [b], torch.tensor(1.0))
    x.copy_(i), i.copy_(y * 3), p.copy_(v, non_blocking=True), b.copy_(j - 1), d.copy_(other=2)
    x.fill_(torch.tensor(2)), i.fill_(2**60 + 1), d.fill_(0.1), b.fill_(value=2), torch.zero_(y), torch.fill_(p, 1)
    v.expand(3, 6).fill_(1), x.half().fill_(0.1), (x * 1j).fill_(1 + 2j), i.to(torch.uint8).fill_(-1)
    x.fill_(torch.nan), y.fill_(-torch.inf), d.fill_(torch.nan), p.masked_fill(b, torch.nan), v.fill_(-0.0).signbit()
    x[0] = torch.nan; y[b] = torch.nan; p[[0]] = torch.inf; i[0] = 2**60 + 1; 0
    x.resize_(2, 3), y.clone().resize_(size=(5, 6))[:4], p.resize_as_(the_template=v), v.resize_(0)
    w = x.clone(); z = w[1]; w.resize_(10, 6).fill_(1); z, t.resize_(2, 3, 2, 2, memory_format=torch.channels_last)
    x.set_(y), y.add_(1), p.set_(), v.set_(source=t, storage_offset=2, size=(2, 2), stride=(1, 3))
    torch.empty(0).set_(x, 1, (2, 3)), torch.resize_as_(y, v)
""")

test_keys = snippet_test("""
    list(x), [*v], list(zip(x, y)), list(reversed(x)), list(x[:0]), list(x[:, :0])
    x[range(2)], x[[]], x[[[0, 1], [2, 3]]], x[[slice(1), 2]], x[(0, 1), (2, 3)], x[[True, False] * 2]
    x[torch.tensor(1) : torch.tensor([3]), np.int32(1) :], x[[torch.tensor(1), torch.tensor(2)]]
    t[0, :, [1, 2]], t[:, [0, 1], :, [1, 2]], t[..., [0], None, [1]], x[np.array([3, 1], np.int32)]
    x[None, :, None, 1], t[None, ..., None, -1]
    x[:, [torch.tensor(1), torch.tensor(2)]], x[: 2**70], x[-(2**70) :: 2**40], x[j[:0, 0]]
    x[0], x[1] = x[1].clone(), x[0].clone(); y[[0, 1]] = y[[1, 0]]; p[:, 1:] = p[:, :-1].clone(); 0
    i[0] = 2.9; i[1] = x[0] * 3; b[:] = 2; d[b] = 0.1; x[0, 0] = np.float64(2); x[1] = True; 0
    x[b] += 1; y[[0, 0, 1]] += 1; p[..., 0] /= 2; p.T[1:3] = v[:4]; 0
""")

test_bad_calls_are_refused = snippet_test(
    """
    list(v[0])
    x[4]
    x[:, -7]
    x[0, 0, 0]
    x[[4]]
    x[[0, 1], [6, 0]]
    x[[0, 1], [0, 1, 2]]
    x[::-1]
    x[1.0]
    x[v]
    x[b.T]
    x["a"]
    x.__setitem__(0, v[:2])
    x.__setitem__(0, [1, 2, 3, 4, 5, 6])
    i.to(torch.int8).fill_(300)
    i.fill_(float("nan"))
    x.fill_(v)
    x.view(5, -1)
    x.view(-1, -1)
    x.view(0, 24)
    x.view(-2, 12)
    x[:, :3].view(-1)
    x[:0].view(0, -1)
    x.T.view(torch.int16)
    x.permute(0)
    x.permute(0, 0)
    x.transpose(0, 2)
    x.unsqueeze(3)
    x.expand(4, 7)
    x.expand(-1, 4, 6)
    x.repeat(2)
    t.t()
    x.split([1, 2])
    x.chunk(0)
    x.narrow(0, 3, 2)
    x.as_strided((5, 6), (6, 1))
    torch.cat([x, v])
    torch.cat([])
    torch.cat(x)
    torch.stack([x, x.T])
    x.gather(1, j + 5)
    x.gather(1, -j)
    x.gather(1, p)
    x.gather(1, j[0])
    x.index_select(0, -j[0])
    x.scatter(1, j, i)
    x.scatter(1, j + 5, y)
    x.index_add(0, j[0], y)
    x.masked_fill(i, 1)
    v.masked_fill_(b, 1)
    x.masked_scatter(b, v[:1])
    v.copy_(x)
    x.imag
    rand(2, grad=True).resize_(3)
    """,
    check=both_refuse,
)


def test_minus_one_is_no_unknown_size_in_pytorch():
    both_refuse("torch.broadcast_shapes((2, -1), (3,))")
