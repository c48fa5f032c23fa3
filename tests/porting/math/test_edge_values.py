"""Zeros, infinities, NaN, ties and huge integers, which torch's own samples rarely hold."""

import pytest
from oracle.snippets import agree, snippet_test

GRID = """[-np.inf, -300, -7.5, -2, -1, -0.5, -1e-20, -0.0, 0, 1e-20, 0.5, 1, 2, 2.5, 9, 300,
    np.inf, np.nan]"""
FINITE = "[-2.5, -1, -0.5, 0, 0.5, 1, 2]"
INTEGERS = "[-(2**62) - 1, -70, -7, -2, -1, 1, 2, 3, 63, 2**53 + 1]"
TIES = "[[1, 3, 3, 1], [0, 2, 0, 5], [2, 2, 2, 2], [4, 0, -1, 3]]"
ROWS = f"""{TIES} + [[-np.inf] * 4, [1, np.inf, -np.inf, 0], [1, np.nan, 7, np.nan], [np.nan] * 4,
    [-np.inf, -np.inf, 1, 2], [0, 1e-20, 2e-20, 1e-20]]"""

SMOOTH = """abs acos acosh angle asin asinh atan atanh ceil cos cosh erf erfc erfinv exp exp2
    expm1 floor frac i0 lgamma log log10 log1p log2 logit nan_to_num neg reciprocal round rsqrt
    sigmoid sign sin sinc sinh sqrt square tan tanh trunc special.entr special.erfcx special.i0e
    special.i1 special.i1e special.log_ndtr special.ndtr special.ndtri"""
UNARY = f"{SMOOTH} digamma sgn frexp isfinite isinf isneginf isposinf logical_not signbit"
SMOOTH_BINARY = """add atan2 clamp_max clamp_min copysign div fmax fmin fmod hypot logaddexp
    logaddexp2 maximum minimum mul pow remainder sub xlogy special.xlog1py"""
BINARY = f"""{SMOOTH_BINARY} eq floor_divide ge heaviside igamma igammac isclose logical_and lt ne
    nextafter"""
ON_INTEGERS = """add bitwise_and bitwise_left_shift bitwise_right_shift eq floor_divide fmod gcd lt
    maximum mul pow remainder sub"""
SMOOTH_LINES = """amax(a,1) amin(a,0) cummax(a,1)[0] cummin(a,1)[0] cumprod(a,1) cumsum(a,1)
    logcumsumexp(a,1) logsumexp(a,1) max(a) max(a,1)[0] min(a,1)[0] median(a) median(a,1)[0]
    nanmedian(a) nanmean(a,1) nansum(a,1) prod(a,1) quantile(a,0.4,1) nanquantile(a,0.4,1)
    sort(a)[0] std(a,1) var(a,1) topk(a,2)[0] clamp(a,0,3) clamp(a,3,1) clamp(a,max=2) pow(a,0)
    pow(a,0.5) pow(a,3) pow(a,5) pow(a,1.5) pow(a,-2) pow(a,-0.5) pow(a,-1) pow(0,a) pow(2,a)"""
LINES = f"""{SMOOTH_LINES.replace("[0]", "")} argmax(a) argmax(a,1) argmin(a,0) nanmedian(a,1)[0]
    sort(a,1,True) topk(a,3,largest=False) kthvalue(a,2)[0] mode(a) unique(a,True,False,True)
    unique_consecutive(a) any(a,1) count_nonzero(a,1) isin(a,a[1::2]) bucketize(a,a[8])
    searchsorted(a.sort()[0],a,right=True)"""


def grid_test(names, call, values, dtype="float32", gradient=False):
    @pytest.mark.parametrize("name", names.split())
    def test(name):
        code = f"a = torch.tensor({values}, dtype=torch.{dtype}, requires_grad={gradient})\n"
        code += "u, w = a[:, None].repeat(1, len(a)), a.repeat(len(a), 1)\n" if "u" in call else ""
        result = f"torch.{name}{call}"
        inputs = "[u, w]" if "u" in call else "a"
        agree(code + (f"torch.autograd.grad({result}.sum(), {inputs})" if gradient else result))

    return test


test_unary = grid_test(UNARY, "(a)", GRID)
test_unary_in_float64 = grid_test(UNARY, "(a)", GRID, "float64")
test_unary_gradients = grid_test(SMOOTH, "(a)", FINITE, gradient=True)
test_binary = grid_test(BINARY, "(u, w)", GRID)
test_binary_gradients = grid_test(SMOOTH_BINARY, "(u, w)", FINITE, gradient=True)
test_integers = grid_test(ON_INTEGERS, "(u, w)", INTEGERS, "int64")
test_lines = grid_test(LINES, "", ROWS)
test_gradients_at_ties = grid_test(SMOOTH_LINES, "", TIES, gradient=True)

test_small_results_keep_their_digits = snippet_test("""
    torch.exp(torch.tensor([-np.inf, -200] * 8)) == 0, torch.exp(d - np.inf) == 0
    torch.arange(2000.).square().sqrt() == torch.arange(2000.), torch.arange(99.).square() ** 0.5 % 1 == 0
    torch.erfc(p * 9).log(), torch.erfinv(p * 1e-20).log()
    torch.special.ndtri(p.double() * 1e-30), torch.igamma(p + 5, p * 1e-3).log()
    (torch.zeros(2) * -1).signbit(), (-torch.zeros(2)).signbit(), torch.zeros(2).mul_(-2).signbit()
    d * 0.1 == d * torch.tensor(0.1, dtype=torch.float64), d / 0.3 == d / torch.tensor(0.3, dtype=torch.float64), d ** 0.1, d.clamp(0.1) == 0.1
    i + (2**60 + 1), i * (2**55 + 1), -(i + 2**60), j ** 39, (i + 2**60).floor()
""")

test_long_sums_stay_accurate = snippet_test("""
    a = torch.full((400000, 2), 0.1); a.sum(0), a.mean(0) * 100, a.mean() * 100, a.cumsum(0)[-1], a.T.sum(1)
    (rand(300000) + 100).var(), (rand(300000, 2) + 100).std(0)
""")


SMOOTH_CALLS = [
    *[f"{name}(a)" for name in SMOOTH.split()],
    *[f"{name}(a,a.flip(1)+0.05)" for name in SMOOTH_BINARY.split()],
    *SMOOTH_LINES.replace("pow(0,a)", "").split(),
]
COMPLEX_CALLS = [
    *[
        f"{name}(a)"
        for name in [
            "abs",
            "acos",
            "acosh",
            "angle",
            "asin",
            "asinh",
            "atan",
            "atanh",
            "conj",
            "cos",
            "cosh",
            "exp",
            "exp2",
            "expm1",
            "log",
            "log10",
            "log1p",
            "log2",
            "mean",
            "neg",
            "prod",
            "reciprocal",
            "rsqrt",
            "sgn",
            "sigmoid",
            "sin",
            "sinc",
            "sinh",
            "sqrt",
            "square",
            "std",
            "sum",
            "tan",
            "tanh",
        ]
    ],
    *[
        f"{name}(a, a.flip(1))"
        for name in ["add", "div", "ldexp", "logaddexp", "mul", "pow", "sub"]
    ],
    *[
        "cumprod(a,1)",
        "cumsum(a,1)",
        "logcumsumexp(a,1)",
        "logsumexp(a,1)",
        "pow(a,3)",
        "pow(2,a)",
        "mul(a,2j)",
        "cov(a)",
        "div(2,a)",
        "mul(a.real,a)",
        "polar(a.real.abs(),a.imag)",
        "complex(a.imag,a.real)",
        "where(b,a,0)",
        "lerp(a,a*a,0.3)",
        "diff(a)",
    ],
]


@pytest.mark.parametrize("call", SMOOTH_CALLS)
def test_second_derivatives(call):
    code = f"""
        a = p.requires_grad_()
        total = (torch.{call} ** 2).sum() + (a ** 3).sum()
        (slope,) = torch.autograd.grad(total, a, create_graph=True)
        torch.autograd.grad((slope * y).sum(), a)
    """
    agree(code, tolerance=1e-3)


@pytest.mark.parametrize("call", COMPLEX_CALLS)
def test_complex_gradients(call):
    agree(
        f"""
        a = torch.complex(x, y).requires_grad_()
        result = torch.{call}
        result, torch.autograd.grad((result * (1 + 2j)).real.sum(), a)
    """,
        tolerance=1e-3,
    )
