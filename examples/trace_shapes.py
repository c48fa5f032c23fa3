"""Trace two models at every batch size and length at once, with no data and no framework."""

from tensorcompat import Dim, MetaTensor, meta

B, L = Dim("B"), Dim("L")
WORDS, WIDTH, HEADS = 1000, 512, 8


def show(step: str, x: MetaTensor) -> MetaTensor:
    print(f"  {step:<16}{list(x.shape)!s:<20}{x.dtype}")
    return x


def linear(x: MetaTensor, inputs: int, outputs: int) -> MetaTensor:
    return meta.linear(x, meta.empty([outputs, inputs]), meta.empty([outputs]))


def convolutional_network(x: MetaTensor) -> MetaTensor:
    show("images", x)
    x = show("conv 3x3", meta.conv2d(x, meta.empty([16, 3, 3, 3]), padding="same"))
    x = show("pool", meta.max_pool2d(x, 2))
    x = show("conv 5x5", meta.conv2d(x, meta.empty([32, 16, 5, 5]), meta.empty([32])))
    x = show("pool", meta.max_pool2d(x, 2))
    x = show("flatten", meta.flatten(x, 1))
    return show("logits", linear(x, 32 * 6 * 6, 10))


def attention(x: MetaTensor, merge_order: list[int]) -> MetaTensor:
    batch, length, _ = x.shape
    query, key, value = (
        meta.transpose(meta.reshape(part, [batch, length, HEADS, -1]), 1, 2)
        for part in meta.chunk(linear(x, WIDTH, 3 * WIDTH), 3, -1)
    )
    scores = show("scores", show("query", query) @ meta.transpose(key, -2, -1) / 8)
    scores = meta.masked_fill(scores, meta.empty([length, length], "bool"), float("-inf"))
    mixed = show("mixed values", meta.softmax(scores, -1) @ value)
    return linear(meta.flatten(meta.permute(mixed, merge_order), 2), WIDTH, WIDTH)


def transformer(tokens: MetaTensor, merge_order: list[int]) -> MetaTensor:
    x = show("embedded", meta.embedding(tokens, meta.empty([WORDS, WIDTH])))
    x = x + attention(meta.layer_norm(x, [WIDTH]), merge_order)
    hidden = linear(meta.layer_norm(x, [WIDTH]), WIDTH, 4 * WIDTH)
    x = show("residual", x + linear(hidden, 4 * WIDTH, WIDTH))
    return show("rows", meta.reshape(linear(x, WIDTH, WORDS), [-1, WORDS]))


def main() -> None:
    print("A convolutional network")
    convolutional_network(meta.empty([B, 3, 32, 32]))

    print("\nA transformer")
    tokens = meta.empty([B, L], "int64")
    transformer(tokens, merge_order=[0, 2, 1, 3])

    print("\nA swapped axis, which a test with as many rows as tokens would miss")
    try:
        transformer(tokens, merge_order=[2, 0, 1, 3])
    except ValueError as error:
        print(f"  ValueError: {error}")


if __name__ == "__main__":
    main()
