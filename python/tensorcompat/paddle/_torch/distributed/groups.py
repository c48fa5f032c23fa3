"""Process groups, and a process's place in them."""

import operator
import os
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.channels import Channel, accelerator_backend
from tensorcompat.paddle._kernels.store import Store

from .backends import backends_in, checked_backend
from .errors import DistStoreError, lost_peers_as
from .work import Sequencer, seconds_in

__builtins__ = PORTED

DEFAULT_SECONDS = 1800


@covers("torch.distributed.ProcessGroup")
class ProcessGroup:
    """A group of one has no store and no channels, and opens no port."""

    def __init__(self, store: Store | None, ranks: list[int], backend: str, seconds: float) -> None:
        self._store, self._ranks, self._backend, self._seconds = store, ranks, backend, seconds
        self._rank = ranks.index(store.rank) if store else 0
        self._sequencer = Sequencer()
        self._links: dict[int, Any] = {}  # for sending and receiving, by peer
        self._on_host: Channel | None = None
        self._on_device: Channel | None = None
        self._is_destroyed = False
        self.group_desc = "undefined"
        if store and len(ranks) > 1:
            self._name = store.fresh_name(f"{store.port}{ranks}")
            with lost_peers_as(DistStoreError):
                self._on_host = Channel(store, self._name, ranks, seconds)
                if "nccl" in backends_in(backend) and (own := accelerator_backend()):
                    self._on_device = Channel(store, f"{self._name}{own}", ranks, seconds, own)

    def rank(self) -> int:
        return self._rank

    def size(self) -> int:
        return len(self._ranks)

    def name(self) -> str:
        return self._backend

    def __reduce__(self) -> Any:
        raise TypeError("a process group cannot be pickled or copied")


@covers("torch.distributed.GroupMember")
class GroupMember:
    WORLD: ProcessGroup | None = None
    NON_GROUP_MEMBER = -100


@covers("torch.distributed.group")
class group(GroupMember):
    pass


@covers("torch.distributed.is_initialized")
def is_initialized() -> bool:
    return GroupMember.WORLD is not None


@covers("torch.distributed.distributed_c10d._get_default_group")
def _get_default_group() -> ProcessGroup:
    if GroupMember.WORLD is None:
        raise ValueError("there is no default process group: call init_process_group first")
    return GroupMember.WORLD


def is_outside(group: Any) -> bool:
    """Whether this is what `new_group` gave to a process that it left out."""
    return isinstance(group, int) and group == GroupMember.NON_GROUP_MEMBER


def resolved(group: Any) -> ProcessGroup:
    world = _get_default_group()
    if group is None:
        return world
    if is_outside(group):
        raise ValueError("this process is not in the group")
    if not isinstance(group, ProcessGroup):
        raise TypeError(f"group must be a process group or None, not {group!r}")
    if group._is_destroyed:
        raise ValueError("the process group has been destroyed")
    return group


def member(group: ProcessGroup, name: str, in_world: Any, in_group: Any) -> int:
    """The rank within a group that is given as `src` or `group_src`, or by a like pair."""
    if (in_world is None) == (in_group is None):
        raise ValueError(f"give one of {name} and group_{name}")
    if in_group is None:
        return get_group_rank(group, in_world)
    get_global_rank(group, in_group)
    return operator.index(in_group)


@covers("torch.distributed.get_rank")
def get_rank(group: Any = None) -> int:
    return -1 if is_outside(group) else resolved(group).rank()


@covers("torch.distributed.get_world_size")
def get_world_size(group: Any = None) -> int:
    return -1 if is_outside(group) else resolved(group).size()


@covers("torch.distributed.get_backend")
def get_backend(group: Any = None) -> str:
    return resolved(group).name()


@covers("torch.distributed.get_process_group_ranks")
def get_process_group_ranks(group: Any) -> list[int]:
    return list(resolved(group)._ranks)


@covers("torch.distributed.get_group_rank")
def get_group_rank(group: Any, global_rank: int) -> int:
    ranks = resolved(group)._ranks
    if operator.index(global_rank) not in ranks:
        raise ValueError(f"rank {global_rank} is not in the group, which has ranks {ranks}")
    return ranks.index(operator.index(global_rank))


@covers("torch.distributed.get_global_rank")
def get_global_rank(group: Any, group_rank: int) -> int:
    ranks = resolved(group)._ranks
    if not 0 <= operator.index(group_rank) < len(ranks):
        raise ValueError(f"a group of {len(ranks)} has no rank {group_rank}")
    return ranks[group_rank]


@covers("torch.distributed.get_node_local_rank")
def get_node_local_rank(fallback_rank: int | None = None) -> int:
    if (rank := os.environ.get("LOCAL_RANK", fallback_rank)) is None:
        raise RuntimeError("LOCAL_RANK is not set: start with a launcher, or give fallback_rank")
    return int(rank)


def refuse_options(api: str, pg_options: Any) -> None:
    if pg_options is not None:
        raise unsupported(api, "pg_options", "they belong to PyTorch's own back ends")


@covers("torch.distributed.new_group")
def new_group(
    ranks: Iterable[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: Any = None,
    sort_ranks: bool = True,
) -> Any:
    """Only the members wait for each other. `device_id` is a hint to connect early."""
    world = _get_default_group()
    refuse_options("new_group", pg_options)
    members = list(map(operator.index, world._ranks if ranks is None else ranks))
    if len(set(members)) < len(members) or not set(members) <= set(world._ranks):
        raise ValueError(f"ranks must be distinct and from 0 to {world.size() - 1}, not {members}")
    backend = checked_backend(backend or world.name())
    seconds = seconds_in(timeout, DEFAULT_SECONDS)
    if world.rank() not in members:
        return None if use_local_synchronization else GroupMember.NON_GROUP_MEMBER
    made = ProcessGroup(world._store, sorted(members) if sort_ranks else members, backend, seconds)
    made.group_desc = group_desc or made.group_desc
    return made


@covers("torch.distributed.new_subgroups_by_enumeration")
def new_subgroups_by_enumeration(
    ranks_per_subgroup_list: Iterable[Iterable[int]],
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    group_desc: str | None = None,
) -> tuple[Any, list[Any]]:
    parts = [list(ranks) for ranks in ranks_per_subgroup_list or ()]
    listed = [rank for ranks in parts for rank in ranks]
    if not parts or len(set(listed)) < len(listed):
        raise ValueError(f"expected one or more lists of ranks that do not overlap, not {parts}")
    made = [new_group(ranks, timeout, backend, pg_options, False, group_desc) for ranks in parts]
    return next((one for one in made if not is_outside(one)), None), made


@covers("torch.distributed.new_subgroups")
def new_subgroups(
    group_size: int | None = None,
    group: Any = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    group_desc: str | None = None,
) -> tuple[Any, list[Any]]:
    ranks = resolved(group)._ranks
    size = torch.cuda.device_count() if group_size is None else group_size
    if size <= 0 or len(ranks) % size:
        raise ValueError(f"group_size must divide the {len(ranks)} ranks, and is {group_size}")
    parts = [ranks[start : start + size] for start in range(0, len(ranks), size)]
    return new_subgroups_by_enumeration(parts, timeout, backend, pg_options, group_desc)


@covers("torch.distributed.destroy_process_group")
def destroy_process_group(group: Any = None) -> None:
    """Paddle keeps the connections until the process ends."""
    if is_outside(group):
        return
    if group is None and not is_initialized():
        raise AssertionError("there is no process group to destroy")
    ended = resolved(group)
    ended._sequencer.run(lambda: None)
    ended._is_destroyed = True
    if ended is GroupMember.WORLD:
        GroupMember.WORLD = None
