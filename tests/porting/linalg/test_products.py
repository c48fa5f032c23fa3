import itertools

from oracle.snippets import both_refuse, snippet_test

_BATCHES = [(), (1,), (2,), (3, 1), (1, 1), (3, 2)]

test_matmul_broadcasts_with_gradients = snippet_test(
    [
        f"""
        pairs = [(rand(*left, grad=True), rand(*right, grad=True)) for left, right in {[*itertools.product([(k,), *((*batch, m, k) for batch in _BATCHES)], [(k,), *((*batch, k, n) for batch in _BATCHES)])]}]
        [(l @ r, torch.autograd.grad((l @ r).sin().sum(), (l, r))) for l, r in pairs]
        """
        for m, k, n in [(2, 3, 4), (1, 2, 1), (2, 1, 2)]
    ]
)

test_products = snippet_test("""
    x @ np.ones((6, 2), "float32"), x @ v, v @ x.T, v @ v, i @ j.T, x.__rmatmul__(y.T), x.__matmul__(v), x.half() @ y.half().T
    torch.mm(input=x, mat2=y.T, out=torch.empty(0)), torch.addmm(v[:4] / 0, x, y.T, beta=0, alpha=2)
    torch.addmm(i[:, :4], i, j.T, beta=2.5, alpha=True), torch.addr(b, b[:, 0], b[0]), torch.outer(i[0], v)
    torch.chain_matmul(x, y.T, x), torch.linalg.multi_dot([v, x.T, y, v]), torch.kron(i, v), torch.kron(t[:1, :2, :2], t[:, :1, :, :2])
    torch.cross(x[:3, :3], y[:3, :3]), torch.linalg.cross(x[:3, :3], y[:1, :3]), i.int().trace(), x.T.trace()
    torch.tensordot(t, t, ([2, 1], [3, 1])), torch.functional.tensordot(x, y, dims=torch.tensor([[0], [0]])), torch.tensordot(v, v, 0)
    x.addmm(1, 2, y[:, :4], y), torch.addmm(2, x, 3, y[:, :4], y), torch.addmv(2, v, x.T, y[:, 0]), x.addmm_(2, y[:, :4], y)
    s = x.relu().to_sparse(); torch.mm(s, y.T), torch.matmul(s, y.T), y.T @ s
    z = rand(2, 0, grad=True).half(); z @ z.T
    torch.addmv_(v, x.T, y[:, 0], alpha=2), torch.inner(x, torch.tensor(2)), torch.vdot(v * 1j, v + 1j)
""")

test_einsum = snippet_test("""
    torch.einsum("ii", x[:, :4]), torch.einsum("...ii->...i", t), torch.einsum("ba", x), torch.einsum("Ba", x)
    torch.einsum("b h i d, b h j d -> b h i j", t, t), torch.einsum("bhij,bhjd->bihd", [t, t])
    torch.einsum("ij,kj,kl->il", x, y, p), torch.einsum("i,j", v, v), torch.einsum("ij,ij->", i, j)
    torch.einsum("...j,...j->...", t, v), torch.einsum("ij,ij->j", x, y[:1]), torch.einsum("...ij->", t)
    torch.einsum(x, [0, 1], y, [2, 1], [2, 0]), torch.einsum(t, [..., 0, 0]), torch.functional.einsum(",i", v[0], v)
    torch.einsum("ij,jk", x[:, :0], y.T[:0]), torch.einsum("ij,ij->ij", i, x), torch.einsum("iii->i", t[0, :, :4, :4])
    torch.einsum("abij,abjk->baik", t, t).view(-1), torch.einsum("abij,j->iba", t, v).view(-1)
    torch.einsum("ij->ji", x)[0].zero_(), torch.einsum("ii->i", y[:, :4]).fill_(1)
""")

test_norms = snippet_test("""
    x.norm(), x.norm(1, 1, True), x.norm(p="nuc"), torch.norm(t, "fro", (1, 2)), torch.norm(x, 2, [0, 1], False, None, torch.float64)
    torch.norm(input=x, p=-float("inf"), dim=0, out=torch.empty(0)), torch.functional.norm(x, None), torch.norm(x, 0), torch.norm(x * 1j, 3)
    torch.linalg.vector_norm(x=x, ord=0.5, axis=1), torch.linalg.norm(x, ord=-2), torch.linalg.norm(t), torch.linalg.matrix_norm(t, 1, (3, 0), True)
    (x / 0).norm(), (x * 0 / 0).norm(float("inf")), (d * 1e-20).norm(0), (d * 1e-20).norm() * 1e20, torch.tensor([3., 4]).norm() == 5
    z = torch.zeros(3, requires_grad=True); [torch.autograd.grad(z.norm(order), z) for order in (1, 2, 3, float("inf"))]
    z = (d * 1e-10).requires_grad_(); torch.autograd.grad(z.norm(), z)
    torch.cdist(x, y, 1), torch.cdist(t, x, p=0), torch.functional.cdist(rand(30, 6), x), torch.pdist(x, 3), F.pdist(input=x), x.dist(v, p=1)
    x.renorm_(2, 0, 1), torch.renorm(t, 1, -1, 30)
""")

test_bad_calls_are_refused = snippet_test(
    """
    x @ y
    x @ d.T
    x @ 2
    x[0, 0] @ v
    b @ b.T
    x.mm(v)
    t[0].bmm(t[0, :1])
    v.dot(v[:1])
    torch.addmm(t, x, y.T)
    torch.einsum("ij,jk", x, y)
    torch.einsum("ij->k", x)
    torch.einsum("i", x)
    torch.einsum("ii", x)
    torch.cross(x, y)
    i.norm()
    torch.linalg.norm(t, 2)
    torch.linalg.vector_norm(d, dtype=torch.float32)
    torch.cdist(x, y, -1)
    """,
    check=both_refuse,
)
