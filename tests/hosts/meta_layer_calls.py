"""Random calls to the layers of tensorcompat.meta, and the way to get calls of any function."""

import functools
import random
import re

from hosts.meta_calls import Calls


class LayerCalls(Calls):
    """A method with a `rank` stands for the functions of 1 to 3 spatial axes."""

    def real(self, shape):
        return self.tensor(shape, "float64")

    def parameter(self, shape):
        return self.maybe(self.real(self.near(shape)))

    def per_side(self, rank, least, most):
        values = [self.rng.randint(least, most) for _ in range(rank)]
        usual = self.rng.choice([values, values[0], values[:1]])
        return self.mostly(usual, usual, least - 1, [*values, 1])

    def image(self, rank, channels):
        batch = self.mostly(self.shape(self.rng.randrange(2)), self.shape(2))
        sizes = [self.mostly(self.rng.randint(1, 9), 0, 1) for _ in range(rank)]
        shape = [*batch, channels, *sizes]
        return self.real(self.mostly(shape, shape, shape[1:]))

    def kernel(self, rank, *channels):
        shape = [*channels, *(self.rng.randint(1, 3) for _ in range(rank))]
        return self.real(self.mostly(shape, shape[1:], [*shape[:-1], 0]))

    def conv(self, rank):
        groups, inputs, outputs = (self.rng.randint(1, 3) for _ in range(3))
        x = self.image(rank, self.mostly(groups * inputs, 1, 2))
        weight = self.kernel(rank, self.mostly(groups * outputs, 0, 1), inputs)
        padding = self.rng.choice([self.per_side(rank, 0, 2)] * 2 + ["same", "valid"])
        stride = self.mostly(1, 2) if padding == "same" else self.per_side(rank, 1, 3)
        window = stride, padding, self.per_side(rank, 1, 2)
        return x, weight, self.parameter([groups * outputs]), *window, self.mostly(groups, 0, 1, 2)

    def conv_transpose(self, rank):
        groups, inputs, outputs = (self.rng.randint(1, 3) for _ in range(3))
        x = self.image(rank, self.mostly(groups * inputs, 1, 2))
        weight, bias = (
            self.kernel(rank, groups * inputs, outputs),
            self.parameter([groups * outputs]),
        )
        window = self.per_side(rank, 1, 3), self.per_side(rank, 0, 2), self.per_side(rank, 0, 1)
        return x, weight, bias, *window, self.mostly(groups, 0, 1, 2), self.per_side(rank, 1, 2)

    def avg_pool(self, rank):
        stride = self.rng.choice([None, [], self.per_side(rank, 1, 4), self.per_side(rank, 1, 4)])
        window = self.per_side(rank, 1, 4), stride, self.mostly(self.per_side(rank, 0, 1), 2)
        return self.image(rank, self.size()), *window, self.flag()

    def max_pool(self, rank):
        *args, ceil_mode = self.avg_pool(rank)
        return *args, self.per_side(rank, 1, 3), ceil_mode

    def adaptive_avg_pool(self, rank):
        sizes = [self.rng.randint(1, 4) for _ in range(rank)]
        with_none = [self.maybe(size) if rank > 1 else size for size in sizes]
        size = self.mostly(self.rng.choice([sizes, with_none, sizes[0]]), -2)
        return self.image(rank, self.size()), size

    adaptive_max_pool = adaptive_avg_pool

    def interpolate(self):
        rank = self.rng.randint(1, 3)
        smooth = ["linear", self.rng.choice(["bilinear", "bicubic"]), "trilinear"][rank - 1]
        mode = self.mostly(self.rng.choice(["nearest", "nearest-exact", "area", smooth]), "linear")
        sizes = [self.mostly(self.rng.randint(1, 6), 0) for _ in range(rank)]
        scales = [self.rng.choice([0.5, 1.5, 2, 2.0, 3, 0.7]) for _ in range(rank)]
        target = self.rng.choice(
            [(sizes, None), (sizes[0], None), (None, scales), (None, scales[0])]
        )
        x = self.real([self.size(), self.size(), *(self.rng.randrange(9) for _ in range(rank))])
        options = self.mostly(None, True, False), self.mostly(None, True), self.mostly(False, True)
        return x, *self.mostly(target, (None, None), (2, 2)), mode, *options

    def pad(self):
        rank = self.rng.randint(1, 3)
        mode = self.rng.choice(["constant", "reflect", "replicate", "circular"])
        least = -3 if mode == "constant" else 0
        amounts = [self.rng.randint(least, 3) for _ in range(self.mostly(2 * rank, 0, 3, 8))]
        return self.image(rank, self.size()), amounts, mode

    def linear(self):
        inputs, outputs = self.shape(2)
        x, weight = self.near([*self.shape(), inputs]), self.near([outputs, inputs])
        return self.real(x), self.real(weight), self.parameter([outputs])

    def embedding(self):
        index = self.tensor(dtype=self.mostly("int64", "int32", "float32"))
        return index, self.tensor(self.near(self.shape(2))), self.maybe(self.rng.randint(-4, 4))

    def scaled_dot_product_attention(self):
        batch, (rows, columns, width, out) = self.shape(self.rng.randrange(3)), self.shape(4)
        grouped = bool(batch) and self.rng.random() < 0.3
        shared = [*batch[:-1], self.rng.choice([1, 2])] if grouped else self.part_of(batch)
        shapes = [*batch, rows, width], [*shared, columns, width], [*shared, columns, out]
        mask = [*self.part_of(batch), self.rng.choice([rows, 1]), columns]
        mask = self.tensor(mask, self.mostly("bool", "float64", "float32", "int64"))
        tensors = [self.real(self.mostly(shape, self.near(shape))) for shape in shapes]
        return *tensors, self.maybe(mask), 0.0, False, None, grouped

    def recurrent(self, gates):
        length, batch, inputs, hidden, layers = (self.rng.randint(1, 3) for _ in range(5))
        has_biases, bidirectional, batch_first = self.flag(), self.flag(), self.flag()
        output = hidden - 1 if gates == 4 and hidden > 1 and self.flag() else hidden
        directions, rows, weights = 1 + bidirectional, gates * hidden, []
        for cell in range(layers * directions):
            weights += [
                [rows, inputs if cell < directions else output * directions],
                [rows, output],
            ]
            weights += [[rows]] * 2 * has_biases + [[output, hidden]] * (output != hidden)
        x = [batch, length] if batch_first else [length, batch]
        x = self.real([*x, self.mostly(inputs, 4)])
        states = [self.real([layers * directions, batch, size]) for size in (output, hidden)]
        options = has_biases, layers, 0.0, False, bidirectional, batch_first
        return x, states if gates == 4 else states[0], [*map(self.real, weights)], *options

    def lstm(self):
        return self.recurrent(4)

    def gru(self):
        return self.recurrent(3)

    def layer_norm(self):
        sizes = self.shape(self.mostly(self.rng.randint(1, 2), 0))
        x = self.real(self.near([*self.shape(2), *sizes]))
        return x, sizes, self.parameter(sizes), self.parameter(sizes)

    def rms_norm(self):
        return self.layer_norm()[:3]

    def channels(self, count):
        """An input, and `count` parameters with one value for each of its channels."""
        shape = [self.rng.randint(1, 4) for _ in range(self.mostly(self.rng.randint(2, 4), 1))]
        size = shape[1] if len(shape) > 1 else 1
        return self.real(shape), *(self.real([self.mostly(size, size, 5)]) for _ in range(count))

    def group_norm(self):
        x, *affine = self.channels(2)
        return x, self.rng.randint(1, 3), *self.rng.choice([affine, affine[:1], []])

    def batch_norm(self):
        x, mean, variance, weight, bias = self.channels(4)
        running = self.mostly((mean, variance), (None, None), (mean, None))
        return x, *running, self.maybe(weight), self.maybe(bias), self.flag()

    instance_norm = batch_norm


def calls(name, count):
    """Seeded arguments for a function of meta, or for an operator like "binary add"."""
    generator = LayerCalls(random.Random(name))
    if ranked := re.fullmatch(r"(\w+)(\d)d", name):
        generate = functools.partial(getattr(generator, ranked[1]), int(ranked[2]))
    else:
        generate = getattr(generator, name.split()[0])
    return (generate() for _ in range(count))
