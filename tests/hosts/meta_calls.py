"""Random calls to tensorcompat.meta, about half of them valid, and what torch makes of each."""

import functools
import math

import torch
from tensorcompat import MetaTensor
from torch.nn import functional

DTYPES = ["bool", "uint8", "int8", "int64", "float16", "bfloat16", "float32", "complex64"]


def add(a, b):
    result = torch.add(a, b)
    if result.dtype is torch.complex32:
        raise TypeError("DataType has no complex32")
    return result


IN_TORCH = {
    "broadcast_shapes": torch.broadcast_shapes,
    "promote_types": lambda a, b: torch.promote_types(getattr(torch, a), getattr(torch, b)),
    "elementwise": lambda *tensors: functools.reduce(add, tensors),
    "empty": lambda shape, dtype: torch.empty(shape, dtype=getattr(torch, dtype)),
    "reshape": torch.reshape,
    "flatten": torch.flatten,
    "squeeze": torch.squeeze,
    "unsqueeze": torch.unsqueeze,
    "transpose": torch.permute,
    "expand": torch.Tensor.expand,
    "tile": torch.tile,
    "concat": torch.cat,
    "stack": torch.stack,
    "index_select": lambda x, index, axis: torch.index_select(x, axis, index),
    "matmul": torch.matmul,
    "sum": lambda x, axis, dtype, keep: x.sum(axis, keep, dtype=dtype and getattr(torch, dtype)),
    "conv2d": functional.conv2d,
    "max_pool2d": functional.max_pool2d,
}


def map_tensors(function, value):
    if isinstance(value, list | tuple):
        return [map_tensors(function, item) for item in value]
    return function(value) if isinstance(value, MetaTensor) else value


def ask_torch(name, args, device="cpu"):
    """torch's result as our type, or None if it refuses."""

    def real(tensor):
        return torch.zeros(tensor.shape, dtype=getattr(torch, str(tensor.dtype)), device=device)

    try:
        result = IN_TORCH[name](*map_tensors(real, args))
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        # A kernel that the CPU lacks is no fact about shapes, so the meta device decides.
        no_kernel = device == "cpu" and "not implemented for" in str(error)
        return ask_torch(name, args, "meta") if no_kernel else None
    if isinstance(result, torch.dtype):
        return MetaTensor(result).dtype
    if isinstance(result, torch.Tensor):
        return MetaTensor.from_tensor(result)
    return result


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

    def pair(self, least, most):
        values = [self.rng.randint(least, most) for _ in range(2)]
        usual = self.rng.choice([values, values[0], values[:1]])
        return self.mostly(usual, usual, least - 1, [*values, 1])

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

    def image(self, channels):
        batch = self.mostly(self.shape(self.rng.randrange(2)), self.shape(2))
        shape = [*batch, channels, *(self.mostly(self.rng.randint(1, 9), 0, 1) for _ in range(2))]
        return self.tensor(self.mostly(shape, shape, shape[1:]), "float64")

    def conv2d(self):
        groups, inputs, outputs, *kernel = (self.rng.randint(1, 3) for _ in range(5))
        x = self.image(self.mostly(groups * inputs, 1, 2))
        weight = [self.mostly(groups * outputs, 0, 1), inputs, *kernel]
        weight = self.tensor(self.mostly(weight, weight[1:], [*weight[:3], 0]), "float64")
        bias = self.rng.choice([None, self.tensor(self.near([groups * outputs]), "float64")])
        padding = self.rng.choice([self.pair(0, 2), self.pair(0, 2), "same", "valid"])
        stride = self.mostly(1, 2) if padding == "same" else self.pair(1, 3)
        return x, weight, bias, stride, padding, self.pair(1, 2), self.mostly(groups, 0, 1, 2)

    def max_pool2d(self):
        stride = self.rng.choice([None, [], self.pair(1, 4), self.pair(1, 4)])
        window = self.pair(1, 4), stride, self.mostly(self.pair(0, 1), 2), self.pair(1, 3)
        return self.image(self.size()), *window, self.rng.random() < 0.5
