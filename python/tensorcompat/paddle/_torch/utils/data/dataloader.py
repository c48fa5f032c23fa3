"""The data loader."""

from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from itertools import islice, repeat, takewhile
from typing import Any, Generic

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._workers import Fetch, Workers
from .collate import default_collate, default_convert
from .dataset import Item, IterableDataset
from .sampler import BatchSampler, RandomSampler, SequentialSampler, batch_count, batches

__builtins__ = PORTED


class _Epoch(Iterator[Any]):
    """Not a generator: it has a length, and goes on after a batch has raised."""

    def __init__(self, loader: Sized, fetched: Iterator[list[Any]]) -> None:
        self._loader, self._fetched = loader, fetched

    def __next__(self) -> Any:
        return next(self._fetched)[0]

    def __len__(self) -> int:
        return len(self._loader)


@covers("torch.utils.data.DataLoader")
class DataLoader(Generic[Item]):
    """With no accelerator nothing is pinned, as in PyTorch. Batches always come in order."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        self._streams = isinstance(dataset, IterableDataset)
        ordered = bool(shuffle) + (sampler is not None) + (batch_sampler is not None)
        if ordered > (not self._streams):
            raise ValueError(
                "give at most one of shuffle, sampler and batch_sampler, and none of them for an "
                "IterableDataset"
            )
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ValueError("batch_sampler takes the place of batch_size and drop_last")
        if batch_size is None and drop_last:
            raise ValueError("drop_last needs a batch_size")
        if num_workers < 0 or timeout < 0:
            raise ValueError("num_workers and timeout must not be negative")
        if not num_workers and (prefetch_factor or persistent_workers or multiprocessing_context):
            raise ValueError(
                "prefetch_factor, persistent_workers and multiprocessing_context need num_workers"
            )
        if getattr(multiprocessing_context, "_name", multiprocessing_context) not in (None, "fork"):
            raise unsupported(
                "torch.utils.data.DataLoader",
                f"multiprocessing_context={multiprocessing_context!r}",
                "workers must be forked, as a new interpreter would not be ported",
            )
        if sampler is None and not self._streams:
            sampler = (
                RandomSampler(dataset, generator=generator)
                if shuffle
                else SequentialSampler(dataset)
            )
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.batch_sampler, self.generator = sampler, batch_sampler, generator
        self.collate_fn = collate_fn or (
            default_convert if batch_sampler is None else default_collate
        )
        self.num_workers, self.timeout, self.worker_init_fn = num_workers, timeout, worker_init_fn
        self.prefetch_factor = prefetch_factor or (2 if num_workers else None)
        self.persistent_workers, self.in_order = persistent_workers, in_order
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self._workers: Workers | None = None

    def _requests(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        if self._streams:
            return batch_count(len(self.dataset), self.batch_size or 1, self.drop_last)
        return len(self._requests())

    def __iter__(self) -> Iterator[Any]:
        requests: Iterable[Any] = repeat(None) if self._streams else self._requests()
        if not self.num_workers:
            return _Epoch(self, takewhile(bool, map(self._begin_epoch(), requests)))
        workers = self._workers or Workers(
            self.num_workers,
            self.dataset,
            torch.randint(2**62, (), generator=self.generator).item(),
            self.worker_init_fn,
            self._begin_epoch,
        )
        self._workers = workers if self.persistent_workers else None
        finished = workers.run(iter(requests), self.prefetch_factor or 2, self.timeout or None)
        return _Epoch(self, map(Future.result, finished))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_workers": None}

    def _begin_epoch(self) -> Fetch:
        dataset, collate = self.dataset, self.collate_fn
        if self._streams:
            size = self.batch_size
            stream = batches(dataset, size, self.drop_last) if size else iter(dataset)
            return lambda _: [collate(samples) for samples in islice(stream, 1)]
        if self.batch_sampler is None:
            return lambda index: [collate(dataset[index])]
        if getattr(dataset, "__getitems__", None):
            return lambda indices: [collate(dataset.__getitems__(indices))]
        return lambda indices: [collate([dataset[index] for index in indices])]
