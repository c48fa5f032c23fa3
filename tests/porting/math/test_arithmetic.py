from oracle.snippets import both_refuse, snippet_test

BINARY = ["+", "-", "*", "/", "//", "%", "**"]
BITWISE = ["&", "|", "^", "<<", ">>"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

test_operators = snippet_test(
    [
        f"p {op} y, p {op} 2, 2.5 {op} p, j {op} p, j {op} 2, 7 {op} j, j {op} 0.5, p {op} d, "
        f"p {op} np.float64(3), j {op} np.int32(2), p.half() {op} 2, j.byte() {op} 3, "
        f"j.int() {op} torch.tensor(2), p {op} torch.tensor(2.0).double()"
        for op in BINARY + COMPARISONS
    ]
    + [f"i {op} j, i {op} 2, 3 {op} j, j.byte() {op} 6, i.char() {op} j.int()" for op in BITWISE]
    + ["-x, +x, abs(i), ~i, ~b, b & b[0], b | True, b ^ b, b + b, b * b, b + 1, b * 2.0, 1 - x"]
    + [
        "sum([x, y]), x * 1j, np.float32(2) * x, x.__pow__(exponent=2), x.__div__(2), x.__rdiv__(2), x.__idiv__(2)"
    ]
)

test_in_place_operators_change_every_alias = snippet_test(
    [
        f"a = p; row = p[1]; a {op}= y.abs() + 1; a {op}= 2; row {op}= 0.5; a.T[1:3] {op}= 2; "
        f"a {op}= j[0]; a is p"
        for op in BINARY
    ]
    + [f"a = i; a {op}= j; a {op}= 1; a is i" for op in BITWISE]
    + ["x += x; x *= x; x.sub_(y, alpha=2).add_(3, alpha=0.5).sub_(1).div_(p)"]
)

test_in_place_operators_keep_gradients = snippet_test(
    [
        f"w = rand(4, 6, grad=True); h = w.abs() + 1; h {op}= w.exp(); h {op}= 2; h[0] {op}= w[1].exp(); "
        f"p {op}= h.sigmoid(); p.sum().backward(); w.grad"
        for op in ["+", "-", "*", "/"]
    ]
    + [
        "w = rand(3, grad=True); h = w * 1; z = h * 2 + 3 - h; h += 1; z.sum().backward(); w.grad",
        """
        w = rand(4, 6, grad=True)
        with torch.no_grad():
            w -= 0.1 * w
            w *= x
            w /= 2
            w.add_(w.sin(), alpha=-0.1)
        w, w.is_leaf
        """,
    ]
)

# PyTorch's backward pass of these does not read `h`, so it may be changed afterwards.
test_an_input_may_be_overwritten_after_use = snippet_test(
    [
        f"z = lambda h: {result}\nw = rand(4, 6, grad=True, dtype='{dtype}'); h = w.clone()\n"
        "h -= z(h); h.square().sum().backward(); w.grad"
        for dtype in ("float32", "float64")
        for result in [
            "h.sum()",
            "h.mean(0)",
            "h.max(1,True)[0]",
            "h.min(0)[0]",
            "h.cumsum(0)",
            "h.sort()[0]",
            "-h",
            "h.topk(1)[0]",
            "h.median(0)[0]",
            "h*2",
            "h/3",
            "2-h",
            "h+v",
            "h.where(b,y)",
            "h.exp()",
            "h.tanh()",
            "h*v",
            "b*h",
            "h/p",
            "h.T[1:3].T.sum(0)[0]*p",
            "h.sum()/p",
            "h.round()",
        ]
    ]
)

test_a_slice_may_be_scaled_into_itself = snippet_test("""
    w = rand(4, 6, grad=True); z = w.clone(); z[:, :2] = z[:, :2] * v[:2]; z[1] = z[1] / p[0]; (z * y).sum().backward(); z, w.grad
""")

test_foreign_operands_get_their_turn = snippet_test(
    [
        "x == None, x != None, x == 'a', None in [x], x.__add__('a') is NotImplemented",
        "[1] * torch.tensor(2)",
        """
        class Other:
            __radd__ = __gt__ = lambda self, tensor: "reflected"
        y += Other()
        x + Other(), x < Other(), y
        """,
    ]
)

test_spellings = snippet_test("""
    torch.add(i, x), torch.add(b, 2), torch.add(x, d), torch.mul(i, 0.5), torch.add(2, 3), torch.div(1, 2)
    x.add_(i, alpha=np.int64(2)), torch.sub(i, 2, alpha=3), torch.add(b, b, alpha=True)
    torch.add(x1=x, x2=1), torch.add(x, 1, out=y), torch.rsub(x, y, alpha=2)
    torch.add(x, 2, y), x.add(0.5, y), torch.sub(x, 2, y), x.add_(-0.1, y), x.sub_(2, y)
    torch.addcmul(x, 2, y, p), x.addcdiv(0.5, y, p), x.addcmul_(0.1, y, p), torch.addcmul(i, j, j, value=2)
    torch.div(i, j, rounding_mode="trunc"), i.div_(j, rounding_mode="floor"), torch.fmod(x, 0.3)
    torch.pow(2, x), torch.pow(self=2, exponent=x), torch.float_power(2, i), d.float_power_(2), b ** True
    torch.lerp(x, y, 0.7), x.lerp(y, p), x.lerp_(end=y, weight=torch.tensor(2.0)), torch.lerp(d, d * 2, 1)
    torch.remainder(7, j), torch.xlogy(2, p), torch.bitwise_and(5, j), torch.copysign(x, -1)
""")

test_bad_calls_are_refused = snippet_test(
    """
    i.add_(x)
    v.add_(x)
    i.div_(2)
    rand(2, grad=True).sin_()
    rand(2, grad=True).add_(1)
    x + "a"
    x < None
    x + x.T
    b - b
    1 - b
    -b
    ~x
    x & x
    i ** -1
    i // 0
    x * 1j < 0
    x.float_power_(2)
    torch.add(i, j, alpha=0.5)
    torch.add(x, y, alpha=True)
    torch.add(x, y, alpha=1j)
    torch.addcdiv(x, i, j)
    torch.lerp(x, d, 0.5)
    torch.div(x, y, rounding_mode="ceil")
    torch.sin(1.0)
    torch.exp(np.ones(2))
    """,
    check=both_refuse,
)

test_narrow_dtypes_wrap_and_round = snippet_test("""
    j.byte() < 300, j.byte() == -255, j.char() > 200, j.int() + 2**40, j.byte() / 300, j.char() >> 9
    j.byte() - 5, j.byte() * 200, -j.byte(), j.byte() ** 9, j.byte() % 2, j.byte() // 300
    x.half() * 1e5, x.half() > 1e10, x.half() + 0.1, x.bfloat16() / 3, b == 1, b / b, b & 1
""")
