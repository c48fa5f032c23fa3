"""The collectives. Each checks its arguments at once, and then issues the job that moves data."""

import functools
import inspect
import itertools
import warnings
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeAlias

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import _transfers as transfers
from ._transfers import check_operation, check_tensors, fill, fill_each, flat, uses_device
from .groups import ProcessGroup, is_outside, member, resolved
from .reduce_op import ReduceOp
from .work import Job, Work, seconds_in

__builtins__ = PORTED

Tensors: TypeAlias = Sequence[Tensor]


def in_group(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function gets the group itself, and is not called on a process outside it."""
    position = list(inspect.signature(function).parameters).index("group")

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        group = args[position] if position < len(args) else kwargs.get("group")
        if is_outside(group):
            message = f"{function.__name__} does nothing here, as this process is not in the group"
            return warnings.warn(message, stacklevel=2)
        if position < len(args):
            return function(*args[:position], resolved(group), *args[position + 1 :], **kwargs)
        return function(*args, **{**kwargs, "group": resolved(group)})

    return call


def _issue(group: ProcessGroup, async_op: bool, x: Tensor | None, job: Job) -> Work | None:
    """A device queues its own work, in the order of the calling thread."""
    if async_op and (x is None or x.is_cpu):
        return group._sequencer.start(job)
    group._sequencer.run(job)
    return Work()._complete(lambda: None) if async_op else None


def _check_list(api: str, group: ProcessGroup, tensors: Any, like: Tensor) -> None:
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{api} takes a list of tensors, not {type(tensors).__name__}")
    check_tensors(api, [like, *tensors])
    if [x.numel() for x in tensors] != [like.numel()] * group.size():
        raise RuntimeError(
            f"{api} takes a tensor of shape {list(like.shape)} for each of {group.size()} ranks, "
            f"not {[list(x.shape) for x in tensors]}"
        )


def _check_at_root(api: str, group: ProcessGroup, root: int, tensors: Any, like: Tensor) -> None:
    check_tensors(api, [like])
    if bool(tensors) != (group.rank() == root):
        raise ValueError(f"{api} takes its list on rank {group._ranks[root]}, and only there")
    if tensors:
        _check_list(api, group, tensors, like)


def _check_whole(api: str, group: ProcessGroup, whole: Tensor, part: Tensor) -> None:
    check_tensors(api, [whole, part])
    if whole.numel() != group.size() * part.numel():
        raise RuntimeError(
            f"{api}: {group.size()} tensors of shape {list(part.shape)} do not make one of shape "
            f"{list(whole.shape)}"
        )


@covers("torch.distributed.all_reduce")
@in_group
def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Work | None:
    check_tensors("all_reduce", [tensor])
    check_operation(op, tensor)

    def job() -> None:
        values = flat(tensor, uses_device(group, tensor))
        transfers.reduce_in_place(group, values, op)
        fill(tensor, values)

    return _issue(group, async_op, tensor, job)


@covers("torch.distributed.reduce")
@in_group
def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    check_tensors("reduce", [tensor])
    is_root = group.rank() == member(group, "dst", dst, group_dst)
    return all_reduce(tensor if is_root else tensor.detach().clone(), op, group, async_op)


@covers("torch.distributed.broadcast")
@in_group
def broadcast(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    check_tensors("broadcast", [tensor])
    root = member(group, "src", src, group_src)

    def job() -> None:
        values = flat(tensor, uses_device(group, tensor))
        transfers.broadcast_in_place(group, values, root)
        if group.rank() != root:
            fill(tensor, values)

    return _issue(group, async_op, tensor, job)


def _gather(targets: Tensors, x: Tensor, group: ProcessGroup, async_op: bool) -> Work | None:
    targets = list(targets)

    def job() -> None:
        rows = transfers.gathered(group, flat(x, uses_device(group, x)))
        if targets:
            fill_each(targets, rows.view(-1))

    return _issue(group, async_op, x, job)


@covers("torch.distributed.all_gather")
@in_group
def all_gather(
    tensor_list: Tensors, tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    _check_list("all_gather", group, tensor_list, tensor)
    return _gather(tensor_list, tensor, group, async_op)


@covers("torch.distributed.all_gather_into_tensor torch.distributed.all_gather_single")
@in_group
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    _check_whole("all_gather_into_tensor", group, output_tensor, input_tensor)
    return _gather([output_tensor], input_tensor, group, async_op)


@covers("torch.distributed.gather")
@in_group
def gather(
    tensor: Tensor,
    gather_list: Tensors | None = None,
    dst: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    _check_at_root("gather", group, root_of(group, "dst", dst, group_dst), gather_list, tensor)
    return _gather(gather_list or (), tensor, group, async_op)


def root_of(group: ProcessGroup, name: str, in_world: int | None, in_group: int | None) -> int:
    """For the calls whose root is rank 0 unless another is given."""
    return member(group, name, 0 if in_world is None and in_group is None else in_world, in_group)


@covers("torch.distributed.scatter")
@in_group
def scatter(
    tensor: Tensor,
    scatter_list: Tensors | None = None,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    root = root_of(group, "src", src, group_src)
    _check_at_root("scatter", group, root, scatter_list, tensor)
    sources = list(scatter_list or ())

    def job() -> None:
        like, *parts = (flat(x, uses_device(group, tensor)) for x in (tensor, *sources))
        fill(tensor, transfers.scattered(group, parts, like, like.numel(), root))

    return _issue(group, async_op, tensor, job)


def _reduce_scatter(
    output: Tensor, inputs: Tensors, op: ReduceOp, group: ProcessGroup, async_op: bool
) -> Work | None:
    """Paddle's gloo has no such collective, so every rank gets the whole and keeps its part."""
    check_operation(op, output)

    def job() -> None:
        values = torch.cat([flat(x, uses_device(group, output)) for x in inputs])
        transfers.reduce_in_place(group, values, op)
        fill(output, values.view(group.size(), len(values) // group.size())[group.rank()])

    return _issue(group, async_op, output, job)


@covers("torch.distributed.reduce_scatter")
@in_group
def reduce_scatter(
    output: Tensor,
    input_list: Tensors,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    _check_list("reduce_scatter", group, input_list, output)
    return _reduce_scatter(output, list(input_list), op, group, async_op)


@covers("torch.distributed.reduce_scatter_tensor torch.distributed.reduce_scatter_single")
@in_group
def reduce_scatter_tensor(
    output: Tensor,
    input: Tensor,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    _check_whole("reduce_scatter_tensor", group, input, output)
    return _reduce_scatter(output, [input], op, group, async_op)


def _exchange(group: ProcessGroup, outputs: Tensors, inputs: Tensors) -> list[Tensor]:
    """What each rank has for this one, flat. Paddle's gloo has no all-to-all, so each scatters."""
    size = group.size()
    table = transfers.gathered_integers(group, [x.numel() for x in (*inputs, *outputs)])
    for source, target in itertools.product(range(size), repeat=2):
        if (sent := table[source][target]) != (expected := table[target][size + source]):
            raise RuntimeError(
                f"all_to_all: rank {source} sends {sent} elements to rank {target}, which expects "
                f"{expected}"
            )
    parts = [flat(x, uses_device(group, x)) for x in inputs]
    width = 1 + inputs[0].is_complex()
    return [
        transfers.scattered(group, parts, parts[0], width * max(row[:size]), source)[
            : width * row[group.rank()]
        ]
        for source, row in enumerate(table)
    ]


@covers("torch.distributed.all_to_all")
@in_group
def all_to_all(
    output_tensor_list: Tensors,
    input_tensor_list: Tensors,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    outputs, inputs = list(output_tensor_list), list(input_tensor_list)
    check_tensors("all_to_all", outputs + inputs)
    if not len(outputs) == len(inputs) == group.size():
        raise RuntimeError(f"all_to_all takes two lists of {group.size()} tensors, one for a rank")

    def job() -> None:
        fill_each(outputs, torch.cat(_exchange(group, outputs, inputs)))

    return _issue(group, async_op, inputs[0], job)


@covers("torch.distributed.all_to_all_single")
@in_group
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    check_tensors("all_to_all_single", [output, input])

    def parts(x: Tensor, sizes: Sequence[int] | None) -> Tensors:
        if sizes is None or not len(sizes):
            sizes = [len(x) // group.size()] * group.size()
        if len(sizes) != group.size() or sum(sizes) != len(x):
            raise RuntimeError(f"cannot split {len(x)} rows among {group.size()} ranks as {sizes}")
        return x.data.split(list(sizes))

    outputs, inputs = parts(output, output_split_sizes), parts(input, input_split_sizes)
    return _issue(
        group, async_op, input, lambda: fill(output, torch.cat(_exchange(group, outputs, inputs)))
    )


@covers("torch.distributed.barrier")
@in_group
def barrier(
    group: Any = None,
    async_op: bool = False,
    device_ids: Sequence[int] | None = None,
    timeout: timedelta | None = None,
) -> Work | None:
    """The hosts wait for each other, after these devices or the current one have finished."""
    seconds = seconds_in(timeout, group._seconds)
    if group._on_device:
        for device in device_ids or [torch.cuda.current_device()]:
            torch.cuda.synchronize(device)

    def job() -> None:
        if channel := group._on_host:
            channel.set_timeout(seconds)
            try:
                transfers.gathered_integers(group, [0])
            finally:
                channel.set_timeout(group._seconds)

    return _issue(group, async_op, None, job)


@covers("torch.distributed.monitored_barrier")
@in_group
def monitored_barrier(
    group: Any = None, timeout: timedelta | None = None, wait_all_ranks: bool = False
) -> None:
    """Its error lists the group's ranks, and not only the late ones."""
    barrier(group, timeout=timeout)
