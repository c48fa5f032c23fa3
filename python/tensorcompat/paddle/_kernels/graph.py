"""The recorded graph, as far as Paddle shows it."""

import contextlib
import ctypes
import gc
import sys
import threading
from collections.abc import Container, Iterable, Iterator
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.classes import ParameterBase
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import float32

from . import creation
from .grads import LEAVES, has_no_data
from .kernel import kernel

_LEAF = "GradNodeAccumulation"
# Where PyTorch's name for a step of the backward pass is not Paddle's with another ending.
_NAMES = {
    "Assign": "CloneBackward0",
    "Cast": "ToCopyBackward0",
    "Concat": "CatBackward0",
    "Conv2d": "ConvolutionBackward0",
    "Divide": "DivBackward0",
    "ElementwisePow": "PowBackward1",
    "Matmul": "MmBackward0",
    "Multiply": "MulBackward0",
    "Reshape": "ViewBackward0",
    "Scale": "MulBackward0",
    "Subtract": "SubBackward0",
    "ViewShape": "ViewBackward0",
    _LEAF: "AccumulateGrad",
}


def _leaked_references() -> int:
    """How many references to a node each read of `grad_fn` leaks. They would keep its graph."""
    leaf = creation.empty([1], float32, CPU_DEVICE)
    leaf.stop_gradient = False
    leaf._register_grad_hook(print)  # which gives it a node
    node = leaf.grad_fn
    before = sys.getrefcount(node)
    assert leaf.grad_fn is node
    return sys.getrefcount(node) - before


_LEAKED = _leaked_references()


def node_of(x: Tensor) -> Any:
    """Paddle's node for the step that made `x`, or that stores its gradient."""
    node = None if x.stop_gradient else x.grad_fn
    for _ in range(0 if node is None else _LEAKED):
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(node))
    return node


@kernel
def last_step(x: Tensor) -> tuple[str, int]:
    """The name and address of the step that made `x`. A composed operation goes by its last."""
    node = node_of(x)
    name: str = node.name().removesuffix("GradNode")
    if name.startswith("GradNodePyLayer_"):
        name = name.removeprefix("GradNodePyLayer_").removesuffix("_backward")
        return f"{name}Backward", node.node_ptr()
    return _NAMES.get(name, f"{name}Backward0"), node.node_ptr()


def steps_under(tensors: Iterable[Tensor]) -> Iterator[tuple[int, Any]]:
    """Each node in the history of these tensors, after its address."""
    waiting, seen = list(map(node_of, tensors)), set()
    while waiting:
        node = waiting.pop()
        if node is not None and (address := node.node_ptr()) not in seen:
            seen.add(address)
            yield address, node
            waiting += node.next_functions


def _leaf_addresses(tensors: Iterable[Tensor]) -> Iterator[int]:
    return (address for address, node in steps_under(tensors) if node.name() == _LEAF)


class _Noting(threading.local):
    def __init__(self) -> None:
        self.tables: list[dict[int, Any]] = []


_noting = _Noting()


@contextlib.contextmanager
def noting_constants() -> Iterator[dict[int, Any]]:
    """The leaves that passes in this block make, by address. Paddle's constants require grad."""
    table: dict[int, Any] = {}
    _noting.tables.append(table)
    try:
        yield table
    finally:
        _noting.tables.pop()


def note_constants(grads: Iterable[Tensor], forward: Container[int]) -> None:
    """After a pass that went through the steps `forward`, and recorded `grads`."""
    for address, node in steps_under(grads) if _noting.tables else ():
        if address not in forward and node.name() == _LEAF:
            for table in _noting.tables:
                table[address] = node  # held, so that no other gets its address


def has_other_leaves(
    tensors: Iterable[Tensor], leaves: Iterable[Tensor], constants: Iterable[int]
) -> bool:
    """Whether gradients of `tensors` would reach a leaf that is not one of these."""
    known = {node.node_ptr() for x in leaves if x.is_leaf and (node := node_of(x)) is not None}
    return not known.union(constants).issuperset(_leaf_addresses(tensors))


def _known_leaves() -> dict[int, Tensor]:
    leaves = [(node_of(x), x) for x in list(LEAVES.values()) if not has_no_data(x) and x.is_leaf]
    return {node.node_ptr(): leaf for node, leaf in leaves if node is not None}


def ported_leaves_under(outputs: Iterable[Tensor]) -> list[Tensor]:
    """Those of the leaves that ported code has made and still holds."""
    known = _known_leaves()
    return [known[address] for address in _leaf_addresses(outputs) if address in known]


def leaves_under(outputs: Iterable[Tensor]) -> list[Tensor] | None:
    """The leaf tensors themselves, to which Paddle's graph gives no way; None if one is unknown."""
    wanted, known = list(_leaf_addresses(outputs)), _known_leaves()
    if not known.keys() >= set(wanted):
        LEAVES.update({id(x): x for x in gc.get_objects() if issubclass(type(x), ParameterBase)})
        known = _known_leaves()
    return [known[address] for address in wanted] if known.keys() >= set(wanted) else None
