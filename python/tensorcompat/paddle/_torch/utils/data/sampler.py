"""The orders in which a dataset is read."""

import operator
from collections.abc import Iterator, Sequence, Sized
from itertools import cycle, islice
from typing import Any, Generic, TypeVar

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

Index = TypeVar("Index", covariant=True)


@covers("torch.utils.data.Sampler")
class Sampler(Generic[Index]):
    def __iter__(self) -> Iterator[Index]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")


def _positive(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value <= 0:
        raise ValueError(f"{name} must be a positive integer, but is {value!r}")
    return operator.index(value)


def new_seed(generator: Any = None) -> int:
    return int(torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator))


@covers("torch.utils.data.SequentialSampler")
class SequentialSampler(Sampler[int]):
    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


@covers("torch.utils.data.RandomSampler")
class RandomSampler(Sampler[int]):
    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Any = None,
    ) -> None:
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = num_samples
        _positive("num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        size, count = len(self.data_source), self.num_samples
        generator = self.generator or torch.Generator().manual_seed(new_seed())
        # PyTorch draws in these pieces, and then one more for the rest, even if none is left.
        piece = 32 if self.replacement else size
        for left in range(count, -1, -piece):
            if self.replacement:
                drawn = torch.randint(size, (min(left, piece),), generator=generator)
            else:
                drawn = torch.randperm(size, generator=generator)
            yield from drawn.tolist()[:left]

    def __len__(self) -> int:
        return self.num_samples


@covers("torch.utils.data.SubsetRandomSampler")
class SubsetRandomSampler(Sampler[int]):
    def __init__(self, indices: Sequence[int], generator: Any = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        for position in torch.randperm(len(self), generator=self.generator).tolist():
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)


@covers("torch.utils.data.WeightedRandomSampler")
class WeightedRandomSampler(Sampler[int]):
    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: Any = None
    ) -> None:
        self.num_samples = _positive("num_samples", num_samples)
        self.weights = torch.as_tensor(weights, dtype=torch.float64)
        if self.weights.ndim != 1:
            raise ValueError(f"weights must be 1-d, but have shape {list(self.weights.shape)}")
        self.replacement, self.generator = replacement, generator

    def __iter__(self) -> Iterator[int]:
        drawn = torch.multinomial(
            self.weights, len(self), self.replacement, generator=self.generator
        )
        yield from drawn.tolist()

    def __len__(self) -> int:
        return self.num_samples


def batch_count(items: int, size: int, drop_last: bool) -> int:
    return items // size if drop_last else -(-items // size)


@covers("torch.utils.data.BatchSampler")
class BatchSampler(Sampler[list[int]]):
    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        self.batch_size = _positive("batch_size", batch_size)
        self.sampler, self.drop_last = sampler, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        remaining = iter(self.sampler)
        while batch := list(islice(remaining, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                yield batch

    def __len__(self) -> int:
        return batch_count(len(self.sampler), self.batch_size, self.drop_last)


@covers("torch.utils.data.DistributedSampler")
class DistributedSampler(Sampler[int]):
    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if torch.distributed.is_initialized():
            num_replicas = num_replicas or torch.distributed.get_world_size()
            rank = torch.distributed.get_rank() if rank is None else rank
        if num_replicas is None or rank is None:
            raise ValueError("there is no process group: give num_replicas and rank")
        if not 0 <= rank < num_replicas:
            raise ValueError(f"the rank must be from 0 to {num_replicas - 1}, not {rank}")
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples = batch_count(len(dataset), num_replicas, drop_last)
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        order: Sequence[int] = range(len(self.dataset))
        if self.shuffle:
            generator = torch.Generator().manual_seed(self.seed + self.epoch)
            order = torch.randperm(len(order), generator=generator).tolist()
        return islice(cycle(order), self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples
