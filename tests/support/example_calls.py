"""Calls of examples/numpy_as_torch.py. `x` and `y` are 3 by 4 and positive, and `i` is an index."""

from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "numpy_as_torch.py"

UNARY = "abs ceil cos exp expm1 floor isfinite isnan log log1p neg sign sin sqrt square tanh"
BINARY = "add atan2 eq lt maximum minimum mul sub"


def each(names, *calls):
    return [f"{name}({call})" for name in names.split() for call in calls]


AS_TORCH = [
    *each(UNARY, "input=x"),
    *each(BINARY, "x, other=y", "input=x, other=y"),
    *each("add sub", "x, y, alpha=3"),
    *each("amax amin mean sum", "input=x", "x, [0, 1]", "x, 1, True", "x, dim=[1], keepdim=True"),
    *each("all any", "x > 2, dim=1", "x > 2, 0, True"),
    *each("argmax argmin prod", "input=x", "x, dim=1", "x, 0, True"),
    *each("std var", "input=x", "x, False", "x, dim=1", "x, 1, False, True", "x, [0, 1]"),
    *each("std var", "x, dim=0, correction=2, keepdim=True"),
    *each("max min", "input=x", "x, y", "x, other=y", "x, dim=1", "x, 0, True"),
    *each("cumprod cumsum unsqueeze", "input=x, dim=1"),
    *each(
        "sort", "input=x", "x, dim=0", "x, 1, True", "x // 2, dim=1, descending=True, stable=True"
    ),
    *each("split", "x, 3, dim=1", "x, [1, 2], dim=0", "tensor=x, split_size_or_sections=2"),
    *each("ones zeros", "2, 3", "size=(2, 3)", "2, 3, requires_grad=False"),
    *each("cat stack", "tensors=[x, y], dim=1"),
    *each("tril triu", "input=x, diagonal=1"),
    *each("flip permute", "input=x, dims=(1, 0)"),
    *each("transpose", "x, 0, -1", "input=x, dim0=0, dim1=1"),
    *each("index_select", "x, 1, i", "input=x, dim=0, index=i"),
    "pow(input=x, exponent=2)",
    "matmul(input=x, other=y.T)",
    "where(condition=x > 2, input=x, other=y)",
    "reshape(input=x, shape=(2, 6))",
    "diagonal(input=x, offset=1, dim1=1, dim2=0)",
    "movedim(input=x, source=0, destination=1)",
    "roll(input=x, shifts=1, dims=1)",
    "tile(input=x, dims=(2, 1))",
]

WITH_OUT = [
    *each("exp tril", "input=x, out=out"),
    *each("add max", "x, other=y, out=out"),
    *each("max min sort", "x, dim=1, out=out"),
    *each("sum var cumsum", "x, dim=1, out=out"),
    "where(x > 2, x, y, out=out)",
    "ones(2, 3, out=out)",
    "cat([x, y], dim=1, out=out)",
]

# Among them are those that come closest to a form.
NATIVE = [
    *each(UNARY, "x", "x, where=True"),
    *each(BINARY, "x, y", "x, 2, out=None"),
    *each("exp", "x, dtype='float32'", "x, casting='unsafe', order='F'"),
    *each("all amax amin any max mean min prod std sum var", "x", "x, 1", "x, (0, 1), None"),
    *each("all amax argmax max mean sum var", "a=x, axis=1, keepdims=True", "x, np.array(1)"),
    *each("max", "x, np.int64(1)", "x, initial=9", "x, 1, None, True"),
    *each("var", "x, 1, None, None, 1", "x, ddof=1"),
    *each("argmin cumprod cumsum flip sort tile tril triu unsqueeze diagonal roll", "x, 1"),
    *each("sort", "x", "x, 0, 'stable'"),
    *each("split", "x, 2, 1", "x, [1, 2]"),
    *each("ones zeros", "3", "(2, 3), int", "2, None, 'F'", "shape=2, dtype=bool"),
    *each("cat stack", "[x, y], 1", "[x, y], axis=1, dtype='float32'"),
    *each("reshape", "x, 12", "x, 12, 'F'", "x, (4, 3), order='F'"),
    *each("transpose permute", "x", "x, (1, 0)", "np.ones(3), 0"),
    *each("index_select", "x, 1, 0", "x, i, 1", "x, 1, np.array(0)"),
    *each("where", "x > 2", "x > 2, x, y"),
    "matmul(x, y, axes=[(0, 1), (1, 0), (0, 1)])",
    "pow(x, 2, dtype='float32')",
    "movedim(x, 0, 1)",
]


def inputs(np):
    x, y = np.random.default_rng(0).uniform(0.5, 4, size=(2, 3, 4))
    return {"x": x, "y": y, "i": np.array([2, 0])}


def parts(result):
    return list(result) if isinstance(result, tuple | list) else [result]
