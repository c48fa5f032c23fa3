"""The collectives for Python objects, which travel as pickles between the hosts.

So `device`, where PyTorch puts those bytes on their way, cannot change a result.
"""

import pickle
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import _transfers as transfers
from .collectives import all_gather_into_tensor, broadcast, in_group, root_of
from .groups import ProcessGroup, get_global_rank, is_outside, member, resolved
from .messages import link_to, sender

__builtins__ = PORTED


def _packed(value: Any) -> Tensor:
    return torch.frombuffer(bytearray(pickle.dumps(value)), dtype=torch.uint8)


def _unpacked(data: Tensor) -> Any:
    """Pickle ignores the padding after its last instruction."""
    return pickle.loads(data.numpy().tobytes())


def _bytes(*shape: int) -> Tensor:
    return torch.zeros(shape, dtype=torch.uint8, device="cpu")


def _gathered(value: Any, group: ProcessGroup) -> Tensor:
    data, lengths = _packed(value), []
    group._sequencer.run(lambda: lengths.extend(transfers.gathered_integers(group, [len(data)])))
    (longest,) = max(lengths)
    rows = _bytes(group.size(), longest)
    all_gather_into_tensor(rows, torch.cat([data, _bytes(longest - len(data))]), group)
    return rows


def _from_root(value: Any, group: ProcessGroup, root: int) -> Any:
    is_root = group.rank() == root
    data = _packed(value) if is_root else _bytes(0)
    length = torch.tensor(len(data), device="cpu")
    broadcast(length, group=group, group_src=root)
    data = data if is_root else _bytes(length.item())
    broadcast(data, group=group, group_src=root)
    return value if is_root else _unpacked(data)


def _check_room(name: str, values: Any, count: int) -> None:
    if not isinstance(values, list) or len(values) < count:
        raise ValueError(f"{name} must be a list with room for {count}, not {values!r}")


def _replace(object_list: list[Any], values: list[Any]) -> None:
    if len(values) != len(object_list):
        raise RuntimeError(f"received {len(values)} objects for a list of {len(object_list)}")
    object_list[:] = values


@covers("torch.distributed.all_gather_object")
@in_group
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    _check_room("object_list", object_list, group.size())
    object_list[: group.size()] = map(_unpacked, _gathered(obj, group))


@covers("torch.distributed.gather_object")
@in_group
def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Any = None,
    group_dst: int | None = None,
) -> None:
    if group.rank() == root_of(group, "dst", dst, group_dst):
        _check_room("object_gather_list", object_gather_list, group.size())
    elif object_gather_list:
        raise ValueError("gather_object takes its list on the destination rank only")
    rows = _gathered(obj, group)
    if object_gather_list:
        object_gather_list[: group.size()] = map(_unpacked, rows)


@covers("torch.distributed.broadcast_object_list")
@in_group
def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> None:
    root = root_of(group, "src", src, group_src)
    values = _from_root(list(object_list), group, root)
    if group.rank() != root:
        _replace(object_list, values)


@covers("torch.distributed.scatter_object_list")
@in_group
def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Any = None,
    group_src: int | None = None,
) -> None:
    _check_room("scatter_object_output_list", scatter_object_output_list, 1)
    root, pickles = root_of(group, "src", src, group_src), []
    if group.rank() == root:
        pickles = list(map(pickle.dumps, scatter_object_input_list or ()))
        if len(pickles) != group.size():
            raise ValueError(f"the source must give an object for each of {group.size()} ranks")
    scatter_object_output_list[0] = pickle.loads(_from_root(pickles, group, root)[group.rank()])


@covers("torch.distributed.send_object_list")
@in_group
def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Any = None,
    device: Any = None,
    group_dst: int | None = None,
    use_batch: bool = False,
) -> None:
    link = link_to(group, member(group, "dst", dst, group_dst))
    link.send(_packed(list(object_list)), 0).wait()


@covers("torch.distributed.recv_object_list")
def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
    use_batch: bool = False,
) -> int:
    if is_outside(group):
        return -1
    group = resolved(group)
    peer = sender(group, src, group_src)
    received: list[Tensor] = []
    link_to(group, peer).receive(received.append, 0).wait()
    _replace(object_list, _unpacked(received[0]))
    return get_global_rank(group, peer)
