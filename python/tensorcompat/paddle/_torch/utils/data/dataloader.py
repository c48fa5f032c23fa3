"""The data loader. Its private names are PyTorch's, as libraries rebuild and subclass loaders."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator
from itertools import repeat
from multiprocessing.context import BaseContext
from typing import Any, Generic

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._fetchers import DatasetKind
from ._iterators import (
    BaseDataLoaderIter,
    MultiProcessingDataLoaderIter,
    SingleProcessDataLoaderIter,
)
from .collate import default_collate, default_convert
from .dataset import Item, IterableDataset
from .sampler import BatchSampler, RandomSampler, Sampler, SequentialSampler, batch_count

__builtins__ = PORTED

# The samplers were made from these, and would not follow a change.
_FIXED = ("batch_size", "batch_sampler", "sampler", "drop_last", "dataset", "persistent_workers")

define("torch.utils.data.dataloader._collate_fn_t", Callable[[list[Item]], Any])  # type: ignore[valid-type]
define("torch.utils.data.dataloader._worker_init_fn_t", Callable[[int], None])


@covers("torch.utils.data.dataloader._InfiniteConstantSampler")
class _InfiniteConstantSampler(Sampler[None]):
    """The sampler of an IterableDataset, which has no indices."""

    def __iter__(self) -> Iterator[None]:
        return repeat(None)


@covers("torch.utils.data.DataLoader")
class DataLoader(Generic[Item]):
    """With no accelerator nothing is pinned, as in PyTorch."""

    __initialized = False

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
        streams = isinstance(dataset, IterableDataset)
        if bool(shuffle) + (sampler is not None) + (batch_sampler is not None) > (not streams):
            raise ValueError(
                "give at most one of shuffle, sampler and batch_sampler, and none of them for an "
                "IterableDataset"
            )
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ValueError("batch_sampler takes the place of batch_size and drop_last")
        if batch_size is None and drop_last:
            raise ValueError("drop_last needs a batch_size")
        if min(num_workers, timeout, prefetch_factor or 0) < 0:
            raise ValueError("num_workers, timeout and prefetch_factor must not be negative")
        if not num_workers and (prefetch_factor or persistent_workers):
            raise ValueError("prefetch_factor and persistent_workers need num_workers > 0")
        if streams:
            sampler = _InfiniteConstantSampler()
        elif shuffle:
            sampler = RandomSampler(dataset, generator=generator)
        elif sampler is None:
            sampler = SequentialSampler(dataset)
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        if collate_fn is None:
            collate_fn = default_convert if batch_sampler is None else default_collate
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.batch_sampler, self.generator = sampler, batch_sampler, generator
        self.num_workers, self.timeout, self.worker_init_fn = num_workers, timeout, worker_init_fn
        self.collate_fn, self.multiprocessing_context = collate_fn, multiprocessing_context
        self.prefetch_factor = prefetch_factor or (2 if num_workers else None)
        self.persistent_workers, self.in_order = persistent_workers, in_order
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self._dataset_kind = DatasetKind.Iterable if streams else DatasetKind.Map
        self._iterator: BaseDataLoaderIter | None = None
        self._IterableDataset_len_called: int | None = None
        self.__initialized = True

    @property
    def multiprocessing_context(self) -> Any:
        return self.__multiprocessing_context

    @multiprocessing_context.setter
    def multiprocessing_context(self, context: Any) -> None:
        if context is not None:
            if not self.num_workers:
                raise ValueError("multiprocessing_context needs num_workers > 0")
            context = multiprocessing.get_context(context) if isinstance(context, str) else context
            if not isinstance(context, BaseContext):
                raise TypeError(f"expected a start method or its context, not {context!r}")
            if context.get_start_method() != "fork" and sys.modules.get("torch") is not torch:
                raise unsupported(
                    "torch.utils.data.DataLoader",
                    f"multiprocessing_context={context.get_start_method()!r}",
                    "a new interpreter is ported only under `tensorcompat run`",
                )
        self.__multiprocessing_context = context

    def __setattr__(self, name: str, value: Any) -> None:
        if self.__initialized and name in _FIXED:
            raise ValueError(f"{name} should not be set once the loader is made: make a new one")
        super().__setattr__(name, value)

    @property
    def _auto_collation(self) -> bool:
        return self.batch_sampler is not None

    @property
    def _index_sampler(self) -> Any:
        return self.batch_sampler if self._auto_collation else self.sampler

    def __len__(self) -> int:
        if self._dataset_kind == DatasetKind.Map:
            return len(self._index_sampler)
        length = self._IterableDataset_len_called = len(self.dataset)
        return batch_count(length, self.batch_size or 1, self.drop_last)

    def _get_iterator(self) -> BaseDataLoaderIter:
        if self.num_workers:
            return MultiProcessingDataLoaderIter(self)
        return SingleProcessDataLoaderIter(self)

    def __iter__(self) -> BaseDataLoaderIter:
        if not (self.persistent_workers and self.num_workers):
            return self._get_iterator()
        if self._iterator is None or self._iterator._shutdown:
            self._iterator = self._get_iterator()
        else:
            self._iterator._reset(self)
        return self._iterator

    def check_worker_number_rationality(self) -> None:
        """PyTorch warns here of more workers than processors."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_iterator": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_streams" in state:  # stored by version 1, with none of the private attributes
            streams = vars(self).pop("_streams")
            if streams:
                self.sampler = _InfiniteConstantSampler()
                if self.batch_sampler is not None:
                    self.batch_sampler.sampler = self.sampler
            self._dataset_kind = DatasetKind.Iterable if streams else DatasetKind.Map
            self._iterator = self._IterableDataset_len_called = self.multiprocessing_context = None
