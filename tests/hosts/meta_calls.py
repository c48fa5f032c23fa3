"""Random calls to tensorcompat.meta, about half of them valid."""

import math

from tensorcompat import MetaTensor

DTYPES = ["bool", "uint8", "int8", "int64", "float16", "bfloat16", "float32", "complex64"]


class Calls:
    """Each method that is named for a function returns arguments for it."""

    def __init__(self, rng):
        self.rng = rng

    def size(self):
        return self.rng.choice([0, 1, 1, 1, 2, 2, 3, 3, 4])

    def shape(self, rank=None):
        return [self.size() for _ in range(self.rng.randrange(5) if rank is None else rank)]

    def mostly(self, usual, *others):
        return usual if self.rng.random() < 0.9 else self.rng.choice(others)

    def near(self, shape):
        """Mostly the same shape; now and then with another size or rank."""
        shape = [self.mostly(size, self.size()) for size in shape]
        return self.mostly(shape, shape[1:], [*shape, 1], [0])

    def part_of(self, shape):
        """Mostly a shape that broadcasts to this one."""
        tail = shape[self.rng.randrange(len(shape) + 1) :]
        return self.near([self.rng.choice([size, size, 1]) for size in tail])

    def tensor(self, shape=None, dtype=None):
        return MetaTensor(
            dtype or self.rng.choice(DTYPES), self.shape() if shape is None else shape
        )

    def axis(self, rank):
        return self.rng.randint(-rank - 1, rank + 1 if rank < 2 else rank)

    def axes(self, rank):
        several = [self.axis(rank) for _ in range(self.rng.randrange(3))]
        return self.rng.choice([self.axis(rank), several])

    def flag(self):
        return self.rng.random() < 0.5

    def maybe(self, value):
        return self.rng.choice([None, value])

    def operand(self, shape):
        return self.rng.choice([*[self.tensor(self.part_of(shape))] * 4, True, 2, 2.0, 2j])

    def broadcast_shapes(self):
        shape = self.shape()
        return [self.part_of(shape) for _ in range(self.rng.randrange(5))]

    def promote_types(self):
        return [self.mostly(self.rng.choice(DTYPES), "uint16") for _ in range(2)]

    def elementwise(self):
        shape = self.shape()
        tensors = [self.tensor(self.part_of(shape)) for _ in range(self.rng.randint(1, 3))]
        return tensors + self.rng.choice([[], [], [True], [2], [2.0], [2j]])

    def empty(self):
        return [self.mostly(size, -2) for size in self.shape()], self.rng.choice(DTYPES)

    def reshape(self):
        x = self.tensor()
        sizes = self.rng.sample(x.shape, x.ndim)
        cut = self.rng.randint(0, x.ndim)
        shape = self.near(self.rng.choice([sizes, [math.prod(sizes[:cut]), *sizes[cut:]]]))
        return x, [-1 if self.rng.random() < 0.25 else size for size in shape]

    def flatten(self):
        x = self.tensor()
        return x, self.axis(x.ndim), self.axis(x.ndim)

    def squeeze(self):
        x = self.tensor()
        return self.rng.choice([(x,), (x, self.axes(x.ndim)), (x, self.axes(x.ndim))])

    def unsqueeze(self):
        x = self.tensor()
        return x, self.axis(x.ndim + 1)

    def transpose(self):
        x = self.tensor()
        perm = self.near(self.rng.sample(range(x.ndim), x.ndim))
        return x, [axis - self.rng.choice([0, x.ndim]) for axis in perm]

    def expand(self):
        shape = self.shape()
        return self.tensor(self.part_of(shape)), [self.mostly(size, -1) for size in shape]

    def tile(self):
        x = self.tensor()
        return x, [self.mostly(times, -1) if x.shape.numel() else times for times in self.shape()]

    def concat(self):
        shape = self.shape()
        axis = self.axis(len(shape))
        shapes = [
            [self.size() if i in (axis, axis + len(shape)) else n for i, n in enumerate(shape)]
            for _ in range(self.mostly(self.rng.randint(1, 3), 0))
        ]
        return [self.tensor(self.near(each)) for each in shapes], axis

    def stack(self):
        shape = self.shape()
        tensors = [self.tensor(self.near(shape)) for _ in range(self.rng.randrange(4))]
        return tensors, self.axis(len(shape) + 1)

    def index_select(self):
        x, dtype = self.tensor(), self.mostly("int64", "int32", "int8", "float32")
        return x, self.tensor(self.shape(self.mostly(1, 0, 0, 2)), dtype), self.axis(x.ndim)

    def matmul(self):
        batch, (rows, inner, columns) = self.shape(self.rng.randrange(3)), self.shape(3)
        x = self.rng.choice([[inner], *[[*self.part_of(batch), rows, inner]] * 3])
        y = self.rng.choice([[inner], *[[*self.part_of(batch), inner, columns]] * 3])
        return self.tensor(self.near(x), "float32"), self.tensor(self.near(y), "float32")

    def sum(self):
        x, dtype = self.tensor(), self.rng.choice([None, self.rng.choice(DTYPES)])
        return x, self.mostly(self.axes(x.ndim), None), dtype, self.rng.random() < 0.5

    def arange(self):
        bounds = [self.rng.choice([self.rng.randint(-3, 9)] * 5 + [2.5]) for _ in range(2)]
        step = self.rng.choice([1, 2, 3, -1, -2, 0, 0.75])
        return (*self.rng.choice([bounds[:1], bounds, [*bounds, step]]),)

    def cast(self):
        return self.tensor(), self.mostly(self.rng.choice(DTYPES), None)

    def unflatten(self):
        before, sizes = self.shape(self.rng.randrange(3)), self.shape()
        x = self.tensor(self.near([*before, math.prod(sizes), self.size()]))
        return x, self.mostly(len(before), -5, 0), [self.mostly(size, -1) for size in sizes]

    permute = transpose

    def long_tensor(self):
        return self.tensor([self.rng.randrange(10) for _ in self.shape()])

    def split(self):
        sizes = self.shape()
        listed = (
            self.tensor([2, self.mostly(sum(sizes), 3)]),
            [self.mostly(n, -1) for n in sizes],
            1,
        )
        x = self.long_tensor()
        return self.rng.choice([listed, (x, self.rng.randint(-1, 5), self.axis(x.ndim))])

    def chunk(self):
        x = self.long_tensor()
        return x, self.rng.randrange(5), self.axis(x.ndim)

    def unbind(self):
        x = self.tensor()
        return x, self.axis(x.ndim)

    def narrow(self):
        x = self.long_tensor()
        return x, self.axis(x.ndim), self.rng.randint(-4, 4), self.rng.randint(-1, 4)

    def subscript(self):
        def bound():
            return self.rng.choice([None, self.rng.randint(-6, 6)])

        def item():
            span = slice(bound(), bound(), self.mostly(self.rng.choice([None, 2, 3]), 0, -1))
            return self.rng.choice([span, span, span, None, self.rng.randint(-4, 4)])

        key = [item() for _ in range(self.rng.randrange(4))]
        if self.flag():
            key.insert(self.rng.randint(0, len(key)), ...)
        return self.long_tensor(), *key

    def gather(self):
        x, dtype = self.tensor(), self.mostly("int64", "int32", "float32")
        index = self.tensor(self.near([self.rng.choice([size, 1]) for size in x.shape]), dtype)
        return x, index, self.axis(x.ndim)

    def scatter(self):
        x, index, axis = self.gather()
        source = self.tensor(self.near(x.shape), self.mostly(x.dtype, "int8"))
        return x, index, self.rng.choice([source, source, 1]), axis

    def where(self):
        shape = self.shape()
        condition = self.tensor(self.part_of(shape), self.mostly("bool", "uint8", "int64"))
        return condition, self.operand(shape), self.operand(shape)

    def masked_fill(self):
        shape = self.shape()
        mask = self.tensor(self.part_of(shape), self.mostly("bool", "uint8"))
        value = self.rng.choice([1, self.tensor(self.mostly([], [1]))])
        return self.tensor(self.part_of(shape)), mask, value

    def binary(self):
        shape = self.shape()
        return self.rng.sample([self.tensor(self.part_of(shape)), self.operand(shape)], 2)

    def unary(self):
        return (self.tensor(),)

    def reduction(self):
        x = self.tensor()
        return x, self.mostly(self.axes(x.ndim), None), self.flag()

    def one_axis(self):
        x = self.tensor()
        return x, self.axis(x.ndim), self.flag()

    def extreme(self):
        return self.mostly(self.one_axis(), self.unary())

    def mean(self):
        return *self.reduction(), self.maybe(self.rng.choice(DTYPES))

    def prod(self):
        return *self.one_axis(), self.maybe(self.rng.choice(DTYPES))

    def var(self):
        return *self.reduction(), self.flag()

    def logsumexp(self):
        x = self.tensor()
        return x, self.axes(x.ndim) or 0, self.flag()

    def cumsum(self):
        return *self.unbind(), self.maybe(self.rng.choice(DTYPES))

    def topk(self):
        x = self.tensor()
        return x, self.rng.randint(-1, 3), self.axis(x.ndim)

    amax = amin = all = any = reduction
    max = min = argmax = argmin = extreme
    softmax = log_softmax = cumsum
    std, sort = var, unbind
