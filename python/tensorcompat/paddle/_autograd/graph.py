"""The recorded graph, as far as Paddle shows it."""

import gc
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import paddle
from paddle import Tensor

from .._declare import define
from .._rules.errors import unsupported
from .._rules.grads import LEAVES, node_name


@dataclass(frozen=True, repr=False)
class Node:
    """A `grad_fn`. The steps are Paddle's, so there is no `next_functions` to walk."""

    address: int
    step: Any = field(compare=False)

    def name(self) -> str:
        return node_name(self.step)

    def __repr__(self) -> str:
        return f"<{self.name()} object at {self.address:#x}>"


def _grad_fn(self: Tensor) -> Node | None:
    if self.stop_gradient or self.is_leaf:
        return None
    return Node(self.grad_fn.node_ptr(), self.grad_fn)


define("Tensor.grad_fn", property(_grad_fn))


def leaf_addresses(tensors: Iterable[Tensor]) -> set[int]:
    """Where the gradients of these tensors would end up."""
    waiting = [tensor.grad_fn for tensor in tensors if not tensor.stop_gradient]
    seen, leaves = set(), set()
    while waiting:
        node = waiting.pop()
        if node is not None and node.node_ptr() not in seen:
            seen.add(node.node_ptr())
            waiting += node.next_functions
            if node.name() == "GradNodeAccumulation":
                leaves.add(node.node_ptr())
    return leaves


def leaves_under(outputs: list[Tensor]) -> list[Tensor]:
    """The leaf tensors themselves, to which Paddle's graph gives no way."""
    parameter = paddle.base.framework.EagerParamBase
    known = [*LEAVES.values(), *(x for x in gc.get_objects() if issubclass(type(x), parameter))]
    by_address = {x.grad_fn.node_ptr(): x for x in known if x.is_leaf and x.grad_fn is not None}
    wanted = leaf_addresses(outputs)
    if not wanted.issubset(by_address):
        raise unsupported(
            "backward",
            "create_graph=True, when Paddle code made a leaf",
            "Paddle builds a graph only for named tensors: give inputs=, or use autograd.grad",
        )
    return [by_address[address] for address in wanted]
