"""The containers that `torch.utils._pytree` looks into, and how to add more."""

import dataclasses
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tensorcompat.paddle._base.declare import covers, define, stored_as
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

Flatten = Callable[[Any], tuple[list[Any], Any]]
Unflatten = Callable[[Iterable[Any], Any], Any]


@stored_as("torch.utils._pytree.NodeDef")
class NodeDef(NamedTuple):
    type: Any
    flatten_fn: Flatten
    unflatten_fn: Unflatten
    flatten_with_keys_fn: Flatten | None


SUPPORTED_NODES: dict[Any, NodeDef] = {}
define("torch.utils._pytree.SUPPORTED_NODES", SUPPORTED_NODES)


@covers("torch.utils._pytree.SequenceKey")
@dataclasses.dataclass(frozen=True)
class SequenceKey:
    idx: int

    def __str__(self) -> str:
        return f"[{self.idx!r}]"

    def get(self, sequence: Any) -> Any:
        return sequence[self.idx]


@covers("torch.utils._pytree.MappingKey")
@dataclasses.dataclass(frozen=True)
class MappingKey:
    key: Any

    def __str__(self) -> str:
        return f"[{self.key!r}]"

    def get(self, mapping: Any) -> Any:
        return mapping[self.key]


@covers("torch.utils._pytree.GetAttrKey")
@dataclasses.dataclass(frozen=True)
class GetAttrKey:
    name: str

    def __str__(self) -> str:
        return f".{self.name}"

    def get(self, obj: Any) -> Any:
        return getattr(obj, self.name)


@covers("torch.utils._pytree.register_pytree_node")
def register_pytree_node(
    cls: Any,
    flatten_fn: Flatten,
    unflatten_fn: Unflatten,
    *,
    serialized_type_name: str | None = None,
    to_dumpable_context: Any = None,
    from_dumpable_context: Any = None,
    flatten_with_keys_fn: Flatten | None = None,
) -> None:
    """The three options about dumping serve only `treespec_dumps`, which is left out."""
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as a pytree node")
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


@covers("torch.utils._pytree._register_pytree_node")
def _register_pytree_node(
    cls: Any,
    flatten_fn: Flatten,
    unflatten_fn: Unflatten,
    to_str_fn: Any = None,
    maybe_from_str_fn: Any = None,
    *,
    serialized_type_name: str | None = None,
    to_dumpable_context: Any = None,
    from_dumpable_context: Any = None,
    flatten_with_keys_fn: Flatten | None = None,
) -> None:
    """The older name, which may replace a registration."""
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


@covers("torch.utils._pytree._get_node_type")
def _get_node_type(tree: Any) -> Any:
    cls = type(tree)
    is_named = isinstance(tree, tuple) and hasattr(cls, "_fields") and cls not in SUPPORTED_NODES
    return namedtuple if is_named else cls


def node_of(tree: Any) -> NodeDef | None:
    """How to take a container apart. None for a leaf."""
    return SUPPORTED_NODES.get(_get_node_type(tree))


@covers("torch.utils._pytree._dict_flatten")
def _dict_flatten(d: Any) -> tuple[list[Any], Any]:
    return list(d.values()), list(d.keys())


@covers("torch.utils._pytree._dict_flatten_with_keys")
def _dict_flatten_with_keys(d: Any) -> tuple[list[Any], Any]:
    return [(MappingKey(key), value) for key, value in d.items()], list(d.keys())


@covers("torch.utils._pytree._dict_unflatten")
def _dict_unflatten(values: Iterable[Any], context: Any) -> dict[Any, Any]:
    return dict(zip(context, values, strict=True))


def _register(
    cls: Any, flatten: Flatten, unflatten: Unflatten, keys: Callable[[Any], Iterable[Any]]
) -> None:
    def with_keys(tree: Any) -> tuple[list[Any], Any]:
        children, context = flatten(tree)
        return list(zip(keys(tree), children, strict=True)), context

    register_pytree_node(cls, flatten, unflatten, flatten_with_keys_fn=with_keys)


def _positions(tree: Any) -> Iterable[SequenceKey]:
    return map(SequenceKey, range(len(tree)))


def _keys(tree: Any) -> Iterable[MappingKey]:
    return map(MappingKey, tree)


_register(tuple, lambda tree: (list(tree), None), lambda values, _: tuple(values), _positions)
_register(list, lambda tree: (list(tree), None), lambda values, _: list(values), _positions)
_register(deque, lambda tree: (list(tree), tree.maxlen), deque, _positions)
_register(dict, _dict_flatten, _dict_unflatten, _keys)
_register(OrderedDict, _dict_flatten, lambda *flat: OrderedDict(_dict_unflatten(*flat)), _keys)
_register(
    defaultdict,
    lambda tree: (list(tree.values()), [tree.default_factory, list(tree)]),
    lambda values, context: defaultdict(context[0], _dict_unflatten(values, context[1])),
    _keys,
)
_register(
    namedtuple,
    lambda tree: (list(tree), type(tree)),
    lambda values, cls: cls(*values),
    lambda tree: map(GetAttrKey, tree._fields),
)
