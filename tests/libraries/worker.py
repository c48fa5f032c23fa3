"""One side of a comparison: runs the jobs that arrive on a pipe, and answers in plain data."""

import importlib
import sys
import traceback
from collections.abc import Mapping
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))

from oracle.comparison import Snapshot


def snapshot(value):
    if isinstance(value, torch.Tensor):
        data = value.detach().to_dense()
        is_narrow = data.is_floating_point() and data.element_size() < 4
        array = (data.float() if is_narrow else data).numpy().copy()
        return Snapshot(str(value.dtype).removeprefix("torch."), value.requires_grad, array)
    if isinstance(value, np.ndarray):
        return Snapshot(f"numpy.{value.dtype}", False, value.copy())
    if isinstance(value, Mapping):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [snapshot(item) for item in value]
    if value is None or isinstance(value, int | float | str | bytes | np.generic):
        return value
    raise TypeError(f"a job must return tensors, arrays and plain data, not {type(value)}")


def serve(connection):
    while True:
        try:
            job, args, kwargs = connection.recv()
        except EOFError:
            return
        module, _, name = job.rpartition(".")
        try:
            function = getattr(importlib.import_module(f"libraries.jobs.{module}"), name)
            torch.manual_seed(0)
            connection.send((snapshot(function(*args, **kwargs)), None))
        except Exception:
            connection.send((None, traceback.format_exc()))


if __name__ == "__main__":
    if "tensorcompat" not in sys.modules and torch.version.cuda is None:
        # PyPI's torchvision is built for torch's CUDA wheel. Beside the CPU one its operators do
        # not load, and it imports only if these two are declared.
        for operator in ("nms", "qnms"):
            schema = "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor"
            torch.library.define(f"torchvision::{operator}", schema)
    torch.set_num_threads(1)
    serve(Connection(int(sys.argv[1])))
