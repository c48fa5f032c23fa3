"""The processes that load batches. They are forked, so the user's code stays ported in them."""

import multiprocessing
import os
import random
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

# From a request to a list of one batch, or an empty list once a stream has ended.
Fetch = Callable[[Any], list[Any]]


class WorkerInfo(NamedTuple):
    id: int
    num_workers: int
    seed: int
    dataset: Any


class _ThisWorker:
    info: WorkerInfo | None = None
    initialise: Callable[[int], None] | None
    begin_epoch: Callable[[], Fetch]
    fetch: Fetch


_this = _ThisWorker()


@covers("torch.utils.data.get_worker_info")
def get_worker_info() -> WorkerInfo | None:
    return _this.info


class Workers:
    """One pool for each worker, so that requests go round in turn and a run can be repeated.

    The processes end when this object is collected.
    """

    def __init__(
        self,
        count: int,
        dataset: Any,
        seed: int,
        initialise: Callable[[int], None] | None,
        begin_epoch: Callable[[], Fetch],
    ) -> None:
        context = multiprocessing.get_context("fork")
        self._pools = [
            ProcessPoolExecutor(
                1,
                context,
                _start,
                (WorkerInfo(n, count, seed + n, dataset), initialise, begin_epoch),
            )
            for n in range(count)
        ]

    def run(
        self, requests: Iterator[Any], ahead: int, timeout: float | None
    ) -> Iterator[Future[list[Any]]]:
        """Each request in order, once it has a batch or has failed."""
        for begun in [pool.submit(_begin_epoch) for pool in self._pools]:
            begun.result(timeout)
        pending: deque[tuple[ProcessPoolExecutor, Future[list[Any]]]] = deque()

        def ask(pool: ProcessPoolExecutor) -> None:
            pending.extend((pool, pool.submit(_fetch, request)) for request in islice(requests, 1))

        for pool in self._pools * ahead:
            ask(pool)
        while pending:
            pool, future = pending.popleft()
            if future.exception(timeout) or future.result():
                ask(pool)
                yield future


def _start(
    info: WorkerInfo, initialise: Callable[[int], None] | None, begin_epoch: Callable[[], Fetch]
) -> None:
    _this.info, _this.initialise, _this.begin_epoch = info, initialise, begin_epoch
    random.seed(info.seed)
    np.random.seed(info.seed % 2**32)
    torch.manual_seed(info.seed)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's worker would wait for ever after its parent was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _begin_epoch() -> None:
    # The user's function runs here and not in _start, where its exception would be lost.
    initialise, _this.initialise = _this.initialise, None
    if initialise and _this.info:
        initialise(_this.info.id)
    _this.fetch = _this.begin_epoch()


def _fetch(request: Any) -> list[Any]:
    return _this.fetch(request)
