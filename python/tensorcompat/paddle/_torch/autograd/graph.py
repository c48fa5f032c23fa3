"""The recorded graph, as far as Paddle shows it."""

import gc
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import paddle
from paddle import Tensor

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._kernels.grads import LEAVES, node_name
from tensorcompat.paddle._kernels.python_steps import LIVE_STEPS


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


def _nodes(tensors: Iterable[Tensor]) -> dict[int, str]:
    """The name of each step in the history of these tensors, by address."""
    waiting = [tensor.grad_fn for tensor in tensors if not tensor.stop_gradient]
    names = {}
    while waiting:
        node = waiting.pop()
        if node is not None and node.node_ptr() not in names:
            names[node.node_ptr()] = node.name()
            waiting += node.next_functions
    return names


def has_python_steps(tensors: Iterable[Tensor]) -> bool:
    return bool(LIVE_STEPS) and any("PyLayer" in name for name in _nodes(tensors).values())


def leaf_addresses(tensors: Iterable[Tensor]) -> set[int]:
    """Where the gradients of these tensors would end up."""
    return {address for address, name in _nodes(tensors).items() if name == "GradNodeAccumulation"}


def _known_leaves() -> dict[int, Tensor]:
    leaves = [x for x in list(LEAVES.values()) if x.is_leaf and x.grad_fn is not None]
    return {leaf.grad_fn.node_ptr(): leaf for leaf in leaves}


def leaves_under(outputs: list[Tensor]) -> list[Tensor] | None:
    """The leaf tensors themselves, to which Paddle's graph gives no way; None if one is unknown."""
    wanted, known = leaf_addresses(outputs), _known_leaves()
    if not wanted.issubset(known):
        parameter = paddle.base.framework.EagerParamBase
        LEAVES.update({id(x): x for x in gc.get_objects() if issubclass(type(x), parameter)})
        known = _known_leaves()
    return [known[address] for address in wanted] if wanted.issubset(known) else None
