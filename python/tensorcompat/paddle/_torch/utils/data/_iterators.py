"""One pass over a loader, in this process or in workers. The private names are PyTorch's."""

import multiprocessing
import sys
import weakref
from collections import deque
from collections.abc import Iterator
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import ACCELERATORS
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._fetchers import DatasetKind
from ._worker_loop import Failure, Signal, WorkerInfo
from ._workers import Worker, first_ready, stop
from .sampler import new_seed

__builtins__ = PORTED


def _pinned(batch: Any) -> Any:
    """A class of the user's takes part by having `pin_memory`."""
    return torch.utils._pytree.tree_map(
        lambda leaf: leaf.pin_memory() if hasattr(leaf, "pin_memory") else leaf, batch
    )


@covers("torch.utils.data.dataloader._BaseDataLoaderIter")
class BaseDataLoaderIter(Iterator[Any]):
    """Not a generator: it has a length, and goes on after a batch has raised."""

    _shutdown = False

    def __init__(self, loader: Any) -> None:
        self._dataset, self._dataset_kind = loader.dataset, loader._dataset_kind
        self._auto_collation, self._collate_fn = loader._auto_collation, loader.collate_fn
        self._drop_last, self._index_sampler = loader.drop_last, loader._index_sampler
        self._num_workers, self._persistent_workers = loader.num_workers, loader.persistent_workers
        self._timeout, self._pin_memory = loader.timeout, loader.pin_memory and bool(ACCELERATORS)
        self._sampler_iter, self._num_yielded = iter(self._index_sampler), 0
        # Drawn with no workers too, so that their number does not change a shuffled order.
        self._base_seed = new_seed(loader.generator)

    def _fetcher_settings(self) -> tuple[Any, ...]:
        batching = self._auto_collation, self._collate_fn, self._drop_last
        return self._dataset_kind, self._dataset, *batching

    def _reset(self, loader: Any, first_iter: bool = False) -> None:
        self._sampler_iter, self._num_yielded = iter(self._index_sampler), 0

    def _next_index(self) -> Any:
        return next(self._sampler_iter)

    def _next_data(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _next_data")

    def __next__(self) -> Any:
        batch = self._next_data()
        self._num_yielded += 1
        return _pinned(batch) if self._pin_memory else batch

    def __len__(self) -> int:
        return len(self._index_sampler)


@covers("torch.utils.data.dataloader._SingleProcessDataLoaderIter")
class SingleProcessDataLoaderIter(BaseDataLoaderIter):
    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self._dataset_fetcher = DatasetKind.create_fetcher(*self._fetcher_settings())

    def _next_data(self) -> Any:
        return self._dataset_fetcher.fetch(self._next_index())


@covers("torch.utils.data.dataloader._MultiProcessingDataLoaderIter")
class MultiProcessingDataLoaderIter(BaseDataLoaderIter):
    """A worker gets a new index for each batch that it gives, so they take turns."""

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self._prefetch_factor, self._in_order = loader.prefetch_factor or 2, loader.in_order
        # Outside a whole process, only a forked worker is ported.
        method = None if sys.modules.get("torch") is torch else "fork"
        context = loader.multiprocessing_context or multiprocessing.get_context(method)
        self._pool: list[Worker] = []
        self._stop = weakref.finalize(self, stop, self._pool)
        for number in range(self._num_workers):
            info = WorkerInfo(number, self._num_workers, self._base_seed + number, self._dataset)
            self._pool.append(
                Worker(context, info, loader.worker_init_fn, self._fetcher_settings())
            )
        self._workers = [worker.process for worker in self._pool]
        self._asked: deque[Worker] = deque()  # for each index that has no answer yet
        self._reset(loader, first_iter=True)

    def _reset(self, loader: Any, first_iter: bool = False) -> None:
        super()._reset(loader, first_iter)
        while self._asked:  # what an unfinished pass had asked for
            self._receive()
        for worker in self._pool:
            worker.send(Signal.NEW_EPOCH)
        for worker in self._pool * self._prefetch_factor:
            self._ask(worker)

    def _ask(self, worker: Worker) -> None:
        try:
            index = self._next_index()
        except StopIteration:
            return
        worker.send(index)
        self._asked.append(worker)

    def _receive(self) -> tuple[Worker, Any]:
        awaited = [self._asked[0]] if self._in_order else list(self._asked)
        worker = first_ready(awaited, self._pool, self._timeout or None)
        self._asked.remove(worker)
        return worker, worker.receive()

    def _next_data(self) -> Any:
        while self._asked:
            worker, answer = self._receive()
            if answer is not Signal.DATASET_ENDED:
                self._ask(worker)
                if isinstance(answer, Failure):
                    raise answer.as_exception()
                return answer
        if not self._persistent_workers:
            self._shutdown_workers()
        raise StopIteration

    def _shutdown_workers(self) -> None:
        self._shutdown = True
        self._asked.clear()
        self._stop()
