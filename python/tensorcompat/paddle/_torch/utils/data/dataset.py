"""Datasets, and the ways to join and split them."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Generic, TypeVar

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

Item = TypeVar("Item", covariant=True)


@covers("torch.utils.data.Dataset")
class Dataset(Generic[Item]):
    def __getitem__(self, index: Any) -> Item:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __add__(self, other: Any) -> "Dataset[Any]":
        return ConcatDataset([self, other])


@covers("torch.utils.data.IterableDataset")
class IterableDataset(Dataset[Item], Iterable[Item]):
    def __add__(self, other: Any) -> "Dataset[Any]":
        return ChainDataset([self, other])


@covers("torch.utils.data.TensorDataset")
class TensorDataset(Dataset[tuple[Tensor, ...]]):
    def __init__(self, *tensors: Tensor) -> None:
        lengths = [tensor.size(0) for tensor in tensors]
        if len(set(lengths)) > 1:
            raise ValueError(f"the tensors must have one length, but have {lengths}")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return self.tensors[0].size(0)


def samples_at(dataset: Any, indices: Sequence[Any]) -> Any:
    """Several samples, in one call if the dataset offers that."""
    if getattr(dataset, "__getitems__", None):
        return dataset.__getitems__(indices)
    return [dataset[index] for index in indices]


@covers("torch.utils.data.StackDataset")
class StackDataset(Dataset[Any]):
    """Datasets side by side. A sample is a tuple, or a dict if they were given by keyword."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        lengths = {len(dataset) for dataset in args or kwargs.values()}
        if len(lengths) != 1 or (args and kwargs):
            raise ValueError("give datasets of one length, all by position or all by keyword")
        self.datasets: Any = args or kwargs
        self._length = lengths.pop()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {key: dataset[index] for key, dataset in self.datasets.items()}
        return tuple(dataset[index] for dataset in self.datasets)

    def __getitems__(self, indices: Sequence[Any]) -> list[Any]:
        keyed = isinstance(self.datasets, dict)
        parts = self.datasets.values() if keyed else self.datasets
        rows = zip(*(samples_at(part, indices) for part in parts), strict=True)
        return [dict(zip(self.datasets, row, strict=True)) if keyed else row for row in rows]

    def __len__(self) -> int:
        return self._length


@covers("torch.utils.data.ConcatDataset")
class ConcatDataset(Dataset[Item]):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets or any(isinstance(each, IterableDataset) for each in self.datasets):
            raise ValueError("ConcatDataset needs one or more datasets that can be indexed")
        self.cumulative_sizes = list(accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: int) -> Item:
        position = range(len(self))[idx]
        part = bisect_right(self.cumulative_sizes, position)
        return self.datasets[part][position - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


@covers("torch.utils.data.ChainDataset")
class ChainDataset(IterableDataset[Any]):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        for dataset in self.datasets:
            if not isinstance(dataset, IterableDataset):
                raise TypeError("ChainDataset joins IterableDatasets only")
            yield from dataset

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


@covers("torch.utils.data.Subset")
class Subset(Dataset[Item]):
    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> Item:
        if isinstance(idx, list):
            return self.dataset[[self.indices[position] for position in idx]]
        return self.dataset[self.indices[idx]]

    def __getitems__(self, indices: Sequence[int]) -> Any:
        if type(self).__getitem__ is not Subset.__getitem__:
            return [self[position] for position in indices]
        return samples_at(self.dataset, [self.indices[position] for position in indices])

    def __len__(self) -> int:
        return len(self.indices)


@covers("torch.utils.data.random_split")
def random_split(dataset: Any, lengths: Sequence[Any], generator: Any = None) -> list[Subset[Any]]:
    total = len(dataset)
    if math.isclose(sum(lengths), 1) and sum(lengths) <= 1:
        if not all(0 <= share <= 1 for share in lengths):
            raise ValueError(f"each fraction must be between 0 and 1, but they are {lengths}")
        lengths = [math.floor(total * share) for share in lengths]
        each, extra = divmod(total - sum(lengths), len(lengths))
        lengths = [length + each + (number < extra) for number, length in enumerate(lengths)]
    if sum(lengths) != total:
        raise ValueError(f"the lengths add up to {sum(lengths)}, but the dataset has {total} items")
    order = torch.randperm(total, generator=generator).tolist()
    ends = zip(lengths, accumulate(lengths), strict=True)
    return [Subset(dataset, order[end - length : end]) for length, end in ends]
