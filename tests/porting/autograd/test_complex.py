"""Derivatives through complex numbers, where Paddle's second ones lack a conjugate."""

import pytest
from oracle.snippets import agree


@pytest.mark.parametrize(
    "formula",
    """z * w * z; z / w / z.conj(); z @ w @ z.mH; z.abs(); z.exp(); z.log(); z.sqrt(); z.sin(); z.cos()
    z.tanh(); z.sigmoid(); z.acos(); torch.fft.ifft(torch.fft.fft(a) * w) * z; torch.linalg.eigvals(a).abs().sum()
    torch.linalg.cholesky(z @ z.mH + torch.eye(3), upper=True)""".replace("\n   ", ";").split("; "),
)
def test_first_and_second_derivatives(formula):
    agree(f"""
        a, b = rand(3, 3).double().requires_grad_(), rand(3, 3).double().requires_grad_()
        z, w = torch.complex(a, b), torch.complex(b.T, a * 2 + 1)
        y = ({formula}) * (1 + 2j)
        first = torch.autograd.grad((y.real * y.imag).sum(), a, create_graph=True)[0]
        first, torch.autograd.grad(first.square().sum(), a)
    """)


def test_an_operand_that_no_gradient_needs_may_change():
    agree("""
        a = rand(4, grad=True)
        z = torch.fft.fft(a)
        z[:2] = z[:2] * torch.tensor([1j, 2]) / torch.tensor([2j, 1])
        torch.autograd.grad(z.abs().sum(), a)
    """)


def test_istft_undoes_stft_with_a_complex_window():
    agree("""
        window = torch.complex(rand(8) + 2, rand(8))
        torch.istft(torch.stft(rand(40), 8, window=window), 8, window=window, return_complex=True)
    """)
