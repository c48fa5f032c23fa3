"""Trace two models with an unknown batch size, with no data and no framework."""

from tensorcompat import MetaTensor, meta

BATCH = -1  # Unknown.


def show(step: str, x: MetaTensor) -> MetaTensor:
    print(f"  {step:<16}{list(x.shape)!s:<20}{x.dtype}")
    return x


def linear(x: MetaTensor, inputs: int, outputs: int) -> MetaTensor:
    return meta.elementwise(meta.matmul(x, meta.empty([inputs, outputs])), meta.empty([outputs]))


def convolutional_network(x: MetaTensor) -> MetaTensor:
    show("images", x)
    x = show("conv 3x3", meta.conv2d(x, meta.empty([16, 3, 3, 3]), padding="same"))
    x = show("pool", meta.max_pool2d(x, 2))
    x = show("conv 5x5", meta.conv2d(x, meta.empty([32, 16, 5, 5]), meta.empty([32])))
    x = show("pool", meta.max_pool2d(x, 2))
    x = show("flatten", meta.flatten(x, 1))
    return show("logits", linear(x, 32 * 6 * 6, 10))


def attention(x: MetaTensor, heads: int) -> MetaTensor:
    batch, length, width = show("tokens", x).shape

    def project() -> MetaTensor:
        split = meta.reshape(linear(x, width, width), [batch, length, heads, width // heads])
        return meta.transpose(split, [0, 2, 1, 3])

    query, key, value = show("query", project()), project(), project()
    scores = show("scores", meta.matmul(query, meta.transpose(key, [0, 1, 3, 2])))
    scores = show("masked", meta.elementwise(scores, meta.empty([length, length], "bool")))
    mixed = show("mixed values", meta.matmul(scores, value))
    merged = meta.reshape(meta.transpose(mixed, [0, 2, 1, 3]), [batch, length, width])
    return show("residual", meta.elementwise(x, linear(merged, width, width)))


def main() -> None:
    print("A convolutional network")
    convolutional_network(meta.empty([BATCH, 3, 32, 32]))

    print("\nAn attention block")
    attention(meta.empty([BATCH, 128, 512]), heads=8)

    print("\nA mistake: the same network on smaller images")
    try:
        convolutional_network(meta.empty([BATCH, 3, 28, 28]))
    except ValueError as error:
        print(f"  ValueError: {error}")


if __name__ == "__main__":
    main()
