"""Sending and receiving between two ranks. Messages always pass through the host."""

import functools
import operator
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.channels import Channel

from ._transfers import check_tensors, fill, flat
from .collectives import in_group
from .groups import ProcessGroup, get_global_rank, member, resolved
from .work import Sequencer, Work

__builtins__ = PORTED


class Link:
    """A channel each way between this rank and one other, made for their first message.

    Paddle has no tags, so a header with the tag and the length goes before each message's bytes.
    """

    def __init__(self, group: ProcessGroup, peer: int) -> None:
        self._group, self._pair = group, sorted([group.rank(), peer])
        self._peer = self._pair.index(peer)
        self._channels: list[Channel] = []  # by sender
        self._connecting, self._matching = threading.Lock(), threading.Lock()
        self._sends, self._receives = Sequencer(), Sequencer()
        # By tag, the messages that no call has asked for yet, and the calls that still wait.
        self._early: dict[int, deque[Tensor]] = defaultdict(deque)
        self._waiting: dict[int, deque[tuple[Work, Callable[[Tensor], None]]]] = defaultdict(deque)

    def send(self, data: Tensor, tag: int) -> Work:
        def job() -> None:
            channel = self._channel(1 - self._peer)
            channel.send(torch.tensor([tag, len(data)], device="cpu"), self._peer)
            if len(data):
                channel.send(data, self._peer)

        return self._sends.start(job)

    def receive(self, take: Callable[[Tensor], None], tag: int) -> Work:
        work = Work()
        with self._matching:
            self._waiting[tag].append((work, take))
            self._match(tag)
        self._receives.start(self._read)
        return work

    def _channel(self, sender: int) -> Channel:
        group = self._group
        with self._connecting:
            if not self._channels and group._store:
                ranks = [group._ranks[rank] for rank in self._pair]
                self._channels = [
                    Channel(group._store, f"{group._name}{ranks}{rank}", ranks, group._seconds)
                    for rank in ranks
                ]
        return self._channels[sender]

    def _read(self) -> None:
        try:
            while self._waiting:
                channel = self._channel(self._peer)
                header = torch.empty(2, dtype=torch.int64, device="cpu")
                channel.receive(header, self._peer)
                tag, length = header.tolist()
                data = torch.empty(length, dtype=torch.uint8, device="cpu")
                if length:
                    channel.receive(data, self._peer)
                with self._matching:
                    self._early[tag].append(data)
                    self._match(tag)
        except Exception as error:
            with self._matching:
                while self._waiting:
                    for work, _ in self._waiting.popitem()[1]:
                        work._complete(functools.partial(_raise, error))

    def _match(self, tag: int) -> None:
        if tag in self._early and tag in self._waiting:
            work, take = self._waiting[tag].popleft()
            data = self._early[tag].popleft()
            for table in (self._early, self._waiting):
                if not table[tag]:
                    del table[tag]
            work._complete(lambda: take(data))


def _raise(error: Exception) -> None:
    raise error


def link_to(group: ProcessGroup, peer: int) -> Link:
    if peer == group.rank():
        raise ValueError("a rank cannot send to itself or receive from itself")
    return group._links.get(peer) or group._links.setdefault(peer, Link(group, peer))


def sender(group: ProcessGroup, src: int | None, group_src: int | None) -> int:
    if src is not None or group_src is not None:
        return member(group, "src", src, group_src)
    if group.size() != 2:
        raise unsupported("recv", "src=None", "it cannot wait for several ranks at once: name one")
    return 1 - group.rank()


@covers("torch.distributed.isend")
@in_group
def isend(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> Work:
    check_tensors("send", [tensor])
    link = link_to(group, member(group, "dst", dst, group_dst))
    return link.send(flat(tensor).view(torch.uint8), operator.index(tag))


@covers("torch.distributed.irecv")
@in_group
def irecv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> Work:
    check_tensors("recv", [tensor])
    like = flat(torch.empty(1, dtype=tensor.dtype, device="cpu"))

    def take(data: Tensor) -> None:
        if len(data) != (expected := tensor.numel() * like.nbytes):
            raise RuntimeError(f"received {len(data)} bytes for a tensor that takes {expected}")
        fill(tensor, data.view(like.dtype))

    return link_to(group, sender(group, src, group_src)).receive(take, operator.index(tag))


@covers("torch.distributed.send")
@in_group
def send(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> None:
    isend(tensor, dst, group, tag, group_dst).wait()


@covers("torch.distributed.recv")
def recv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> int:
    if (work := irecv(tensor, src, group, tag, group_src)) is None:
        return -1
    work.wait()
    return get_global_rank(group, sender(resolved(group), src, group_src))


@covers("torch.distributed.P2POp")
class P2POp:
    def __init__(
        self,
        op: Callable[..., Work],
        tensor: Tensor,
        peer: int | None = None,
        group: Any = None,
        tag: int = 0,
        group_peer: int | None = None,
    ) -> None:
        if op not in (isend, irecv):
            raise ValueError(f"op must be distributed.isend or distributed.irecv, not {op!r}")
        check_tensors("P2POp", [tensor])
        self.op, self.tensor, self.group, self.tag = op, tensor, resolved(group), tag
        self.group_peer = member(self.group, "peer", peer, group_peer)
        self.peer = get_global_rank(group, self.group_peer)


@covers("torch.distributed.batch_isend_irecv")
def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Work]:
    if not p2p_op_list or not all(isinstance(each, P2POp) for each in p2p_op_list):
        raise ValueError("batch_isend_irecv takes a list of one or more P2POp")
    return [each.op(each.tensor, each.peer, each.group, each.tag) for each in p2p_op_list]
