"""The collectives of `torch.distributed.nn`, through which gradients flow."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..autograd.function import Function
from . import collectives
from .groups import get_rank, get_world_size
from .reduce_op import ReduceOp

__builtins__ = PORTED


class _AllReduce(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, op: ReduceOp, group: Any) -> Tensor:
        ctx.op, ctx.group, result = op, group, x.clone()
        collectives.all_reduce(result, op, group)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return all_reduce(grad, ctx.op, ctx.group), None, None


class _AllGather(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, group: Any) -> Tensor:
        ctx.group, rows = group, x.new_empty(get_world_size(group), *x.shape)
        collectives.all_gather_into_tensor(rows, x, group)
        return rows

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return all_reduce(grad, group=ctx.group)[get_rank(ctx.group)], None


class _Broadcast(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, src: int, group: Any) -> Tensor:
        ctx.src, ctx.group, result = src, group, x.clone()
        collectives.broadcast(result, src, group)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        total = all_reduce(grad, group=ctx.group)
        return total if get_rank() == ctx.src else torch.zeros_like(total), None, None


@covers("torch.distributed.nn.all_reduce")
def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None) -> Tensor:
    return _AllReduce.apply(tensor, op, group)


@covers("torch.distributed.nn.all_gather")
def all_gather(tensor: Tensor, group: Any = None) -> tuple[Tensor, ...]:
    return tuple(row.clone() for row in _AllGather.apply(tensor, group))


@covers("torch.distributed.nn.broadcast")
def broadcast(tensor: Tensor, src: int, group: Any = None) -> Tensor:
    return _Broadcast.apply(tensor, src, group)
