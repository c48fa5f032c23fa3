import pytest
from oracle.snippets import PORTED, both_refuse, snippet_test

__builtins__ = PORTED


test_signs_and_order_are_those_of_torch = snippet_test("""
    [torch.linalg.svd(rand(*shape), False) for shape in [(2, 2), (3, 3), (4, 3), (5, 3), (3, 4), (6, 4), (7, 5), (9, 2), (2, 3), (4, 6), (2, 3, 9), (1, 4)]]
    torch.linalg.svd(torch.tensor([[1., 2, 3], [4, 5, 6]])), torch.linalg.svd(rand(3, 4))
    torch.svd(rand(4, 3), some=False), rand(5, 3).svd(), torch.svd(x, compute_uv=False)
    torch.linalg.eigh(rand(2, 2)), torch.linalg.eigh(rand(2, 2), UPLO="U")
    [torch.linalg.eigh(torch.tensor([[1, -2j], [2j, 5]]), triangle) for triangle in "LU"]
    A = -torch.tensor([[0., 1, 3], [0, 2, 5], [2, 2, 1]]); torch.linalg.svd(A), torch.geqrf(A), torch.qr(A), torch.linalg.eig(A)
    torch.linalg.eig(rand(3, 3)), torch.linalg.eigvals(rand(4, 4))
    torch.linalg.qr(x), torch.linalg.qr(x.T, "complete"), torch.linalg.qr(x, mode="r"), torch.geqrf(x.T)
""")

test_failures_are_reported_in_info = snippet_test("""
    torch.linalg.inv_ex(torch.zeros(2, 2)), torch.linalg.solve_ex(torch.ones(2, 2), v[:2]).info
    torch.linalg.cholesky_ex(torch.tensor([[4., 2, 7], [2, -1, 3], [5, 6, 9]]))
    torch.linalg.cholesky_ex(torch.stack([torch.eye(2), -torch.eye(2)]), upper=True)
    torch.linalg.lu_factor_ex(torch.ones(3, 3)), torch.linalg.cond(torch.ones(2, 2), "fro")
    torch.ones(2, 2).slogdet(), torch.slogdet(x[:, :4]), torch.logdet(-torch.eye(3)), torch.logdet(torch.zeros(2, 2))
    issubclass(torch.linalg.LinAlgError, RuntimeError)
""")

test_spellings = snippet_test("""
    torch.lu(x), torch.lu(A=x, get_infos=True, pivot=True), x.lu(True, True), torch.functional.lu(x)
    torch.lu(x, out=(torch.empty(0), torch.empty(0, dtype=torch.int32)))
    torch.lu(x, True, True, [torch.empty(0), torch.empty(0, dtype=torch.int32), torch.empty(0, dtype=torch.int32)])
    torch.lu_unpack(*x.lu(), unpack_data=False), torch.lu_unpack(*x.lu(), True, False)
    torch.linalg.pinv(x, 0.5), torch.linalg.pinv(x, rcond=torch.tensor(0.5)), torch.linalg.pinv(x, atol=1.5, rtol=torch.tensor(0.1))
    torch.linalg.matrix_rank(x, 1.5), torch.linalg.matrix_rank(t, tol=torch.ones(4)), torch.linalg.matrix_rank(x @ x.T, hermitian=True, atol=2.0)
    torch.cholesky(x @ x.T, True), (x @ x.T).cholesky(upper=True), torch.cholesky(input=x @ x.T, out=y[:0].clone())
    torch.linalg.inv(d[:, :4], out=torch.empty(0).double()), torch.matrix_power(i[:, :4], 3), torch.linalg.det(A=t)
    torch.linalg.solve(x[:, :4], y.T, left=False), torch.linalg.solve(t, v), torch.triangular_solve(v[:, None], t, False, True, True)
    torch.vander(v, 3), torch.vander(x=i[0], increasing=True), torch.vander(v, 0), torch.vander(b[0], 2), torch.vander(j[0].int())
    torch.linalg.lstsq(d.T, d.T.flip(0), driver="gelsd"), torch.linalg.lstsq(x, v[:4])
    [torch.linalg.lstsq(rand(a, 4, 3), rand(c, 4, 2), driver=driver) for a, c in [(1, 2), (2, 1)] for driver in ("gels", "gelsy", "gelsd", "gelss")]
    torch.matrix_exp(t[0].double() * torch.tensor([0, 1e-3, 1, 3])[:, None, None])
""")

test_low_rank_factors_restore_a_matrix_of_that_rank = snippet_test("""
    U, S, V = torch.svd_lowrank(x); U.shape, S, V.shape, U * S @ V.T
    U, S, V = torch.svd_lowrank(x.T, q=4, niter=1, M=y.T); U.shape, S, V.shape, U * S @ V.T
    U, S, V = torch.pca_lowrank(x.T); U.shape, S, V.shape, U * S @ V.T
""")

test_gradients = snippet_test("""
    A = rand(3, 3, grad=True, dtype="float64"); (g,) = torch.autograd.grad(A.inverse().sin().sum() + torch.cholesky(A @ A.T).sum(), A, create_graph=True); torch.autograd.grad((g * g).sum(), A)
    B = rand(3, 3) + 1j * rand(3, 3); A = (B @ B.mH).requires_grad_(); [torch.autograd.grad(A.cholesky(upper).abs().sum(), A) for upper in (False, True)]
    A = torch.eye(3, requires_grad=True); [torch.autograd.grad(f(A).sum(), A) for f in (torch.linalg.svdvals, torch.linalg.eigvalsh, torch.pinverse)]
    A = rand(3, 3, grad=True); X = A.inverse(); torch.autograd.grad((X * X + X).sum() + A.det(), A)
""")


@pytest.mark.parametrize("create_graph", [False, True])
def test_the_gradient_of_a_singular_determinant_is_the_cofactors(create_graph):
    # PyTorch gives these too, except when its rounding leaves a pivot of exactly zero.
    import torch

    matrices = [
        [[1.0, 2, 3], [2, 4, 6], [1, 0, 1]],
        [[1, 1, 1]] * 3,
        [[2, 0, 0], [0, 3, 0], [0, 0, 4]],
    ]
    cofactors = [
        [[4.0, 4, -4], [-2, -2, 2], [0, 0, 0]],
        [[0] * 3] * 3,
        [[12, 0, 0], [0, 8, 0], [0, 0, 6]],
    ]
    for part in (0, 1, slice(None)):
        A = torch.tensor(matrices[part], dtype=torch.float32, requires_grad=True)
        (grad,) = torch.autograd.grad(A.det().sum(), A, create_graph=create_graph)
        assert torch.allclose(grad, torch.tensor(cofactors[part]).float(), atol=1e-4)


test_bad_calls_are_refused = snippet_test(
    """
    torch.linalg.inv(torch.ones(2, 2))
    torch.linalg.inv(x)
    torch.linalg.det(i[:, :4])
    torch.linalg.cholesky(-torch.eye(2))
    torch.linalg.solve(x[:, :4], d)
    torch.linalg.solve(x[:, :4], v)
    torch.linalg.svd(x / 0)
    torch.linalg.qr(x, "thin")
    torch.linalg.eigh(t, "X")
    torch.linalg.lu(x, pivot=False)
    torch.linalg.lu_solve(t, torch.full((2, 4, 6), 9, dtype=torch.int32), t)
    torch.linalg.pinv(x, 0.1, atol=0.1)
    torch.linalg.qr(rand(4, 2, grad=True), "complete").R.sum().backward()
    torch.vander(x)
    X = rand(2, 2, grad=True).inverse(); X.backward(X.detach()); X.backward(X.detach())
    X = rand(2, 2, grad=True).inverse(); X.mul_(2); X.sum().backward()
    """,
    check=both_refuse,
)
