"""`torch.nn.utils.rnn`: padding and packing sequences of unequal lengths."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import (
    int64,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.recurrence import checked_batch_sizes

__builtins__ = PORTED


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


@covers("nn.utils.rnn.invert_permutation")
def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    if permutation is None:
        return None
    places = torch.arange(permutation.numel(), dtype=permutation.dtype, device=permutation.device)
    return torch.zeros_like(permutation).scatter(0, permutation, places)


@covers("nn.utils.rnn.PackedSequence")
class PackedSequence(_Fields):
    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Tensor | None = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> "PackedSequence":
        if batch_sizes is None:
            if not isinstance(data, list | tuple) or len(data) != 2:
                raise AssertionError("a PackedSequence needs data and batch_sizes")
            data, batch_sizes = data
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> "PackedSequence":
        data = self.data.to(*args, **kwargs)
        return self if data is self.data else self._replace(data=data)

    @property
    def is_cuda(self) -> bool:
        return self.data.is_cuda

    def is_pinned(self) -> bool:
        return self.data.is_pinned()


def _on_data(method: str) -> Callable[..., PackedSequence]:
    def convert(self: PackedSequence, *args: Any, **kwargs: Any) -> PackedSequence:
        return self._replace(data=getattr(self.data, method)(*args, **kwargs))

    return convert


_CONVERSIONS = "byte char short int long half float double cpu cuda pin_memory"
for _method in _CONVERSIONS.split():
    setattr(PackedSequence, _method, _on_data(_method))


def _rows_in_use(running: Tensor, data: Tensor) -> Tensor:
    """Where packed rows stand among padded ones, given which sequences run at each time."""
    return running.flatten().nonzero()[:, 0].to(data.device)


@covers("nn.utils.rnn.pack_padded_sequence")
def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    lengths = torch.as_tensor(lengths, dtype=int64, device="cpu")
    padded = input.transpose(0, 1) if batch_first else input
    order = None
    if not enforce_sorted:
        lengths, order = lengths.sort(descending=True, stable=True)
        padded = padded.index_select(1, order := order.to(input.device))
    listed, (steps, batch) = lengths.tolist(), padded.shape[:2]
    if (
        lengths.shape != (batch,)
        or not input.numel()
        or not 0 < min(listed) <= max(listed) <= steps
    ):
        raise RuntimeError(f"expected {batch} lengths from 1 to {steps}, not {listed}")
    if listed != sorted(listed, reverse=True):
        raise RuntimeError("lengths must not increase: sort them, or pass enforce_sorted=False")
    running = torch.arange(listed[0], device="cpu")[:, None] < lengths
    data = padded.flatten(0, 1).index_select(0, _rows_in_use(running, input))
    return PackedSequence(data, running.sum(1), order)


@covers("nn.utils.rnn.pad_packed_sequence")
def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    data, sizes = sequence.data, checked_batch_sizes(sequence.data, sequence.batch_sizes)
    steps = len(sizes) if total_length is None else total_length
    if steps < len(sizes):
        raise ValueError(f"total_length {steps} is less than the longest length, {len(sizes)}")
    running = torch.arange(sizes[0], device="cpu") < sequence.batch_sizes[:, None]
    padded = data.new_full((steps * sizes[0], *data.shape[1:]), padding_value)
    padded = padded.index_copy(0, _rows_in_use(running, data), data[: sum(sizes)])
    padded, lengths = padded.unflatten(0, (steps, sizes[0])), running.sum(0)
    if (order := sequence.unsorted_indices) is not None:
        padded, lengths = padded.index_select(1, order), lengths.index_select(0, order.cpu())
    return padded.transpose(0, 1).contiguous() if batch_first else padded, lengths


@covers("nn.utils.rnn.pad_sequence")
def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    rows = list(sequences)
    if not rows or padding_side not in ("left", "right"):
        raise RuntimeError(
            f"expected some sequences to pad on the 'left' or 'right': got {len(rows)} and "
            f"{padding_side!r}"
        )
    first, longest = rows[0], max(map(len, rows))

    def padded(row: Tensor) -> Tensor:
        padding = first.new_full((longest - len(row), *first.shape[1:]), padding_value)
        row = row.to(first.dtype).expand(len(row), *first.shape[1:])
        return torch.cat([row, padding] if padding_side == "right" else [padding, row])

    return torch.stack([padded(row) for row in rows], 0 if batch_first else 1)


@covers("nn.utils.rnn.unpad_sequence")
def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False
) -> list[Tensor]:
    if not batch_first:
        padded_sequences.transpose_(0, 1)  # PyTorch changes its argument, too
    pairs = zip(padded_sequences, integers(lengths), strict=True)
    return [sequence[:length].clone() for sequence, length in pairs]


@covers("nn.utils.rnn.pack_sequence")
def pack_sequence(sequences: list[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    lengths = [len(sequence) for sequence in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


@covers("nn.utils.rnn.unpack_sequence")
def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return unpad_sequence(
        *pad_packed_sequence(packed_sequences, batch_first=True), batch_first=True
    )
