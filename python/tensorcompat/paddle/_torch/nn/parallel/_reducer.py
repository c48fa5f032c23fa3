"""Averaging gradients over the ranks, a bucket at a time, at the end of a backward pass."""

import weakref
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import passes

from ...distributed.collectives import all_reduce
from ...distributed.groups import ProcessGroup

__builtins__ = PORTED


def buckets(tensors: Sequence[Tensor], limits: Sequence[float]) -> Iterator[list[Tensor]]:
    """Lists of one dtype and device, each closed at its limit in bytes. The last limit repeats."""
    filling: dict[Any, tuple[list[Tensor], int]] = {}
    closed = 0
    for x in tensors:
        bucket, size = filling.pop(kind := (x.dtype, x.device), ([], 0))
        bucket.append(x)
        if (size := size + x.nbytes) < limits[min(closed, len(limits) - 1)]:
            filling[kind] = bucket, size
        else:
            closed += 1
            yield bucket
    yield from (bucket for bucket, _ in filling.values())


def joined(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([x.data.reshape(-1) for x in tensors])


def spread(values: Tensor, targets: Sequence[Tensor]) -> None:
    """The way back from `joined`."""
    for target, part in zip(targets, values.split([x.numel() for x in targets]), strict=True):
        target.data.copy_(part.view(target.shape))


class Reducer:
    def __init__(
        self,
        parameters: dict[str, Tensor],
        group: ProcessGroup,
        limits: Sequence[float],
        allows_unused: bool,
    ) -> None:
        self._parameters, self._group, self._limits = parameters, group, limits
        self._allows_unused = allows_unused
        self._used: set[str] = set()  # since the last reduction
        self._missed: list[str] = []
        self._is_expected = False
        self._queued_in: object = None
        for name, parameter in parameters.items():
            hook = partial(_note_gradient, weakref.ref(self), name)
            weakref.finalize(self, parameter.register_post_accumulate_grad_hook(hook).remove)

    def check_last_pass(self) -> None:
        if self._missed:
            missed, self._missed = self._missed, []
            raise RuntimeError(
                f"the last backward pass gave no gradient to {', '.join(missed)}: use every "
                "parameter in the loss, or give DistributedDataParallel find_unused_parameters=True"
            )

    def prepare_for_backward(self) -> None:
        self._is_expected = True

    def note_gradient(self, name: str) -> None:
        self._used.add(name)
        # A checkpoint runs passes of its own inside the user's, which is the one to wait for.
        if self._is_expected and self._queued_in is not (outermost := passes.outermost().at_end):
            self._queued_in = outermost
            outermost.append(self._reduce)

    def _reduce(self) -> None:
        used, self._used, self._is_expected, self._queued_in = self._used, set(), False, None
        flags = [name in used for name in self._parameters]
        if self._allows_unused:
            anywhere = torch.tensor(flags, device="cpu")
            all_reduce(anywhere, group=self._group)
            chosen = list(compress(self._parameters.values(), anywhere.tolist()))
        else:
            self._missed = [name for name in self._parameters if name not in used]
            chosen = list(self._parameters.values())
        with torch.no_grad():
            for bucket in buckets(list(map(_gradient, chosen)), self._limits):
                values = joined(bucket).div_(self._group.size())
                all_reduce(values, group=self._group)
                spread(values, bucket)


def _note_gradient(owner: weakref.ref[Reducer], name: str, parameter: Tensor) -> None:
    if reducer := owner():
        reducer.note_gradient(name)


def _gradient(parameter: Tensor) -> Tensor:
    if (grad := parameter.grad) is None:
        parameter.grad = torch.zeros_like(parameter)
        return parameter.grad
    if grad.is_sparse:
        raise unsupported("DistributedDataParallel", "sparse gradients", "use sparse=False")
    return grad
