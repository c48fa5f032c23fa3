"""What runs in a worker process, and the messages that it exchanges with the loader."""

import contextlib
import multiprocessing
import os
import pickle
import random
import signal
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from multiprocessing.connection import wait
from queue import SimpleQueue
from typing import Any

import numpy as np

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._fetchers import DatasetKind, IterableDatasetFetcher

__builtins__ = PORTED


class Signal(Enum):
    NEW_EPOCH = auto()
    STOP = auto()
    DATASET_ENDED = auto()


@covers("torch.utils.data._utils.worker.WorkerInfo")
@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    dataset: Any
    rng: Any = None
    worker_method: str | None = "multiprocessing"


class _ThisWorker:
    info: WorkerInfo | None = None


@covers("torch.utils.data.get_worker_info")
def get_worker_info() -> WorkerInfo | None:
    return _ThisWorker.info


class _Verbatim(str):
    """A KeyError shows the repr of its message, which would put a traceback on one line."""

    def __repr__(self) -> str:
        return str(self)


class Failure:
    """An exception as its class and its text: the object itself may not survive pickling."""

    def __init__(self, error: Exception, worker: int) -> None:
        self.text = (
            f"Caught {type(error).__name__} in DataLoader worker process {worker}.\n"
            f"Original {''.join(traceback.format_exception(error))}"
        )
        self.cls = b""
        with contextlib.suppress(pickle.PicklingError, AttributeError):  # a local class
            self.cls = pickle.dumps(type(error))

    def as_exception(self) -> Exception:
        """Of the same class if that can carry the text, and else a RuntimeError."""
        with contextlib.suppress(Exception):
            cls = pickle.loads(self.cls)
            error = cls(_Verbatim(self.text) if issubclass(cls, KeyError) else self.text)
            if self.text not in str(error):
                error.args = (self.text,)
            if self.text in str(error):
                return error
        return RuntimeError(self.text)


def work(
    connection: Any,
    info: WorkerInfo,
    initialise: Callable[[int], None] | None,
    settings: tuple[Any, ...],
) -> None:
    """Threads move the messages, so that neither process ever waits for the other to read."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the loader's process decides what Ctrl-C ends
    _ThisWorker.info = info
    _seed(info)
    torch.set_num_threads(1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    answers: SimpleQueue[bytes] = SimpleQueue()
    stopped = threading.Event()
    threading.Thread(target=_listen, args=(connection, requests, stopped), daemon=True).start()
    threading.Thread(target=_reply, args=(connection, answers), daemon=True).start()
    fetcher: Any = None
    while (request := requests.get()) and not stopped.is_set():
        if request == pickle.dumps(Signal.NEW_EPOCH):
            try:
                if initialise and fetcher is None:
                    initialise(info.id)
                fetcher = DatasetKind.create_fetcher(*settings)
            except Exception as error:
                fetcher = Failure(error, info.id)
        else:
            answers.put(_answer(fetcher, request, info.id))


def _answer(fetcher: Any, request: bytes, worker: int) -> bytes:
    try:
        failed = isinstance(fetcher, Failure)
        return pickle.dumps(fetcher if failed else fetcher.fetch(pickle.loads(request)))
    except Exception as error:
        ended = isinstance(error, StopIteration) and isinstance(fetcher, IterableDatasetFetcher)
        return pickle.dumps(Signal.DATASET_ENDED if ended else Failure(error, worker))


def _seed(info: WorkerInfo) -> None:
    random.seed(info.seed)
    torch.manual_seed(info.seed)
    high, low = divmod(info.seed - info.id, 2**32)
    np.random.seed(np.random.SeedSequence([info.id, low, high, 0]).generate_state(4))


def _listen(connection: Any, requests: SimpleQueue[bytes], stopped: threading.Event) -> None:
    parent: Any = multiprocessing.parent_process()
    with contextlib.suppress(EOFError, OSError):
        while parent.sentinel not in wait([connection, parent.sentinel]):
            request = connection.recv_bytes()
            if request == pickle.dumps(Signal.STOP):
                stopped.set()
            requests.put(request)
    os._exit(1)  # the loader's process is gone


def _reply(connection: Any, answers: SimpleQueue[bytes]) -> None:
    with contextlib.suppress(OSError):
        while True:
            connection.send_bytes(answers.get())
