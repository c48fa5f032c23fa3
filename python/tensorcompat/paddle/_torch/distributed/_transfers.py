"""Between tensors of any layout, dtype and device, and the flat ones that Paddle's channels take.

Results are written through `.data`: as in PyTorch, autograd does not see a collective.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.channels import Channel

from .groups import ProcessGroup
from .reduce_op import ReduceOp

__builtins__ = PORTED

_BITWISE = {ReduceOp.BAND: "bitwise_and", ReduceOp.BOR: "bitwise_or", ReduceOp.BXOR: "bitwise_xor"}
_ON_TRUTH_VALUES = {ReduceOp.SUM: ReduceOp.MAX, ReduceOp.PRODUCT: ReduceOp.MIN}


def check_tensors(api: str, tensors: Iterable[Any]) -> None:
    """They must hold data, of one dtype."""
    dtypes = set()
    for x in tensors:
        if not isinstance(x, Tensor):
            raise TypeError(f"{api} takes tensors, not {type(x).__name__}")
        if x.is_sparse or x.is_meta:
            raise unsupported(api, "a sparse or meta tensor", "only dense data can be sent")
        dtypes.add(x.dtype)
    if len(dtypes) > 1:
        raise ValueError(f"{api} takes tensors of one dtype, not {sorted(map(str, dtypes))}")


def check_operation(op: Any, x: Tensor) -> None:
    if not isinstance(op, ReduceOp):
        raise TypeError(f"op must be a member of ReduceOp, not {op!r}")
    if x.is_complex() and op not in (ReduceOp.SUM, ReduceOp.AVG):
        raise ValueError(f"{op} is not defined for complex tensors")
    if op in _BITWISE and x.is_floating_point():
        raise RuntimeError(f"{op} takes integers or truth values, not {x.dtype}")
    if op is ReduceOp.AVG and x.dtype is torch.bool:
        raise TypeError(f"{op} is not defined for truth values")


def uses_device(group: ProcessGroup, x: Tensor) -> bool:
    return group._on_device is not None and not x.is_cpu


def flat(x: Tensor, on_device: bool = False) -> Tensor:
    """What is sent for `x`, which may share its memory. Gloo reads only the host's."""
    x = x.data if on_device else x.data.cpu()
    if x.is_complex():
        x = torch.view_as_real(x.resolve_conj().contiguous())
    elif x.dtype is torch.int16:  # at which Paddle would end the process
        x = x.int()
    elif x.dtype is torch.float16 and not on_device:  # whose sums in Paddle's gloo are wrong
        x = x.float()
    return x.contiguous().view(-1)


def fill(target: Tensor, values: Tensor) -> None:
    """The way back from `flat`."""
    if not target.numel() or (values.data_ptr() == target.data_ptr() and target.is_contiguous()):
        return
    if target.is_complex():
        values = torch.complex(values[0::2], values[1::2])
    target.data.copy_(values.view(target.shape))


def fill_each(targets: Sequence[Tensor], values: Tensor) -> None:
    sizes = [x.numel() * (1 + x.is_complex()) for x in targets]
    for target, part in zip(targets, values.split(sizes), strict=True):
        fill(target, part)


def _channel(group: ProcessGroup, x: Tensor) -> Channel | None:
    """None if nothing has to move."""
    return None if not x.numel() else group._on_host if x.is_cpu else group._on_device


def reduce_in_place(group: ProcessGroup, x: Tensor, op: ReduceOp) -> None:
    if not (channel := _channel(group, x)):
        return
    if op in _BITWISE:
        x.copy_(functools.reduce(getattr(torch, _BITWISE[op]), gathered(group, x).unbind()))
    elif op is ReduceOp.AVG:
        channel.all_reduce(x, "SUM")
        x.div_(group.size(), rounding_mode=None if x.is_floating_point() else "trunc")
    else:
        channel.all_reduce(x, (_ON_TRUTH_VALUES.get(op, op) if x.dtype is torch.bool else op).name)


def broadcast_in_place(group: ProcessGroup, x: Tensor, root: int) -> None:
    if channel := _channel(group, x):
        channel.broadcast(x, root)


def gathered(group: ProcessGroup, x: Tensor) -> Tensor:
    """A row for each rank."""
    rows = x.new_empty(group.size() * x.numel())
    if channel := _channel(group, x):
        channel.all_gather(rows, x)
    else:
        rows.copy_(x)
    return rows.view(group.size(), x.numel())


def scattered(
    group: ProcessGroup, parts: Sequence[Tensor], like: Tensor, length: int, root: int
) -> Tensor:
    """This rank's one of the root's `parts`, padded to `length`."""
    rows, own = like.new_zeros(group.size() * length), like.new_empty(length)
    for rank, part in enumerate(parts if group.rank() == root else ()):
        rows[rank * length : rank * length + part.numel()] = part
    if not (channel := _channel(group, own)):
        return rows
    channel.scatter(own, rows, root)
    return own


def gathered_integers(group: ProcessGroup, values: Sequence[int]) -> list[list[int]]:
    return gathered(group, torch.tensor(values, dtype=torch.int64, device="cpu")).tolist()
