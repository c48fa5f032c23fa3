"""NumPy with PyTorch's call forms: causal attention in both spellings, on the same functions."""

import numpy as np
from tensorcompat import ConflictError, NativeMetaTensor, Size, accepts, signatures, translate


def swapped(input, dim0, dim1):
    axes = list(range(input.ndim))
    axes[dim0], axes[dim1] = axes[dim1], axes[dim0]
    return axes


sizes = accepts("*size: Dim", shape="size")
reduction = accepts(
    "input, dim=None, keepdim: bool = False", a="input", axis="dim", keepdims="keepdim"
)

# `.native` is for functions whose signature some NumPy releases hide or spell differently.
ones = sizes(np.ones)
zeros = sizes.native("shape, dtype=..., order='C'")(np.zeros)
exp = accepts(x="input").native("x, /, out=...")(np.exp)
matmul = accepts(a="input", b="other").native("a, b, /, out=...")(np.matmul)
where = accepts(x="input", y="other").native("condition, x=..., y=..., /")(np.where)
cat = accepts(arrays="tensors", axis="dim").native("arrays, /, axis=0, out=...")(np.concatenate)
reshape = accepts("input, *shape: Dim", a="input").native("a, shape, /, order='C'")(np.reshape)
sum = reduction(np.sum)
amax = reduction(np.max)
tril = accepts(m="input", k="diagonal")(np.tril)
unsqueeze = accepts(a="input", axis="dim")(np.expand_dims)
transpose = accepts("input, dim0: int, dim1: int", a="input", axes=swapped)(np.transpose)
# np.take(x, 1, 0) is valid NumPy, so here the index must be what gives PyTorch's order away.
index_select = accepts("input, dim, index", a="input", axis="dim", indices="index").where(
    index=lambda value: np.ndim(value) == 1
)(np.take)


def attention_as_torch(table, tokens, heads):
    length = len(tokens)
    positions = zeros(length, 4) + unsqueeze(np.linspace(0, 1, length), dim=1)
    x = cat(tensors=[index_select(table, 0, tokens), positions], dim=1)
    x = transpose(reshape(x, length, heads, -1), 0, 1)
    scores = matmul(input=x, other=transpose(x, -2, -1)) / np.sqrt(x.shape[-1])
    visible = tril(ones(length, length, dtype=bool), diagonal=0)
    scores = where(visible, input=scores, other=-np.inf)
    weights = exp(input=scores - amax(scores, -1, True))
    return matmul(weights / sum(input=weights, dim=-1, keepdim=True), x)


def attention_as_numpy(table, tokens, heads):
    length = len(tokens)
    positions = zeros((length, 4)) + unsqueeze(np.linspace(0, 1, length), axis=1)
    x = cat([index_select(table, tokens, 0), positions], axis=1)
    x = transpose(reshape(x, (length, heads, -1)), (1, 0, 2))
    scores = matmul(x, transpose(x, (0, 2, 1))) / np.sqrt(x.shape[-1])
    visible = tril(ones((length, length), bool), k=0)
    scores = where(visible, scores, -np.inf)
    weights = exp(scores - amax(scores, axis=-1, keepdims=True))
    return matmul(weights / sum(weights, axis=-1, keepdims=True), x)


def main():
    table = np.random.default_rng(0).normal(size=(10, 8))
    tokens = np.array([3, 1, 4, 1, 5])
    result = attention_as_torch(table, tokens, heads=4)
    print("Both spellings agree:", np.array_equal(result, attention_as_numpy(table, tokens, 4)))

    size = Size(result.shape)
    print(f"Shape: {size!r}, {size.numel()} elements, {size[1:]!r} a head")
    described = NativeMetaTensor(dtype=result.dtype, shape=size)
    described.set_shape([-1, *size])
    print("A batch of unknown size:", described)

    print("transpose takes", " and ".join(map(str, signatures(transpose))))
    print("transpose(x, 0, -1) has axes =", translate(transpose, result, 0, -1).arguments["axes"])
    try:
        sum(result, axis=0, dim=1)
    except ConflictError as error:
        print("ConflictError:", error)


if __name__ == "__main__":
    main()
