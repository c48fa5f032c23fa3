"""From an index, or a list of them, to a batch."""

import contextlib
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from .dataset import samples_at

__builtins__ = PORTED


@covers("torch.utils.data._utils.fetch._MapDatasetFetcher")
class MapDatasetFetcher:
    def __init__(
        self, dataset: Any, auto_collation: bool, collate_fn: Callable[[Any], Any], drop_last: bool
    ) -> None:
        self.dataset, self.auto_collation = dataset, auto_collation
        self.collate_fn, self.drop_last = collate_fn, drop_last

    def fetch(self, index: Any) -> Any:
        found = samples_at(self.dataset, index) if self.auto_collation else self.dataset[index]
        return self.collate_fn(found)


@covers("torch.utils.data._utils.fetch._IterableDatasetFetcher")
class IterableDatasetFetcher(MapDatasetFetcher):
    """It uses only the number of indices, and raises StopIteration at the end of the dataset."""

    def __init__(
        self, dataset: Any, auto_collation: bool, collate_fn: Callable[[Any], Any], drop_last: bool
    ) -> None:
        super().__init__(dataset, auto_collation, collate_fn, drop_last)
        self.dataset_iter, self.ended = iter(dataset), False

    def fetch(self, index: Any) -> Any:
        if not self.auto_collation:
            return self.collate_fn(next(self.dataset_iter))
        samples: list[Any] = []
        with contextlib.suppress(StopIteration):
            while not self.ended and len(samples) < len(index):
                samples.append(next(self.dataset_iter))
        self.ended = len(samples) < len(index)
        if not samples or (self.ended and self.drop_last):
            raise StopIteration
        return self.collate_fn(samples)


@covers("torch.utils.data._DatasetKind")
class DatasetKind:
    Map = 0
    Iterable = 1

    @staticmethod
    def create_fetcher(kind: int, *settings: Any) -> MapDatasetFetcher:
        fetcher = MapDatasetFetcher if kind == DatasetKind.Map else IterableDatasetFetcher
        return fetcher(*settings)
