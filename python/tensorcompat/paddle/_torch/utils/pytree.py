"""`torch.utils._pytree`: nested containers as a list of leaves and a structure."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from types import UnionType
from typing import Any

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED

from ._pytree_nodes import SUPPORTED_NODES, node_of

__builtins__ = PORTED

Predicate = Callable[[Any], bool]
KeyPath = tuple[Any, ...]
_DICTS = (dict, OrderedDict, defaultdict)

define("torch.utils._pytree.PyTree torch.utils._pytree.Context", Any)


@covers("torch.utils._pytree.TreeSpec torch.utils._pytree.PyTreeSpec")
class TreeSpec:
    """A tree without its leaves."""

    def __init__(self, type: Any, context: Any, children_specs: list["TreeSpec"]) -> None:
        self.type, self.context, self.children_specs = type, context, children_specs
        self.num_children = len(children_specs)
        self.num_nodes: int = 1 + sum(child.num_nodes for child in children_specs)
        self.num_leaves: int = sum(child.num_leaves for child in children_specs) if type else 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TreeSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.type, *self.children_specs))

    def __repr__(self) -> str:
        if self.is_leaf():
            return "*"
        children = ",\n".join(map(repr, self.children_specs)).replace("\n", "\n  ")
        return f"TreeSpec({self.type.__name__}, {self.context}, [{children}])"

    def is_leaf(self) -> bool:
        return self.type is None

    def children(self) -> list["TreeSpec"]:
        return list(self.children_specs)

    def child(self, index: int) -> "TreeSpec":
        return self.children_specs[index]

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(f"{len(leaves)} leaves were given for a tree of {self.num_leaves}")
        return self._build(iter(leaves))

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """The parts of `tree` that stand where this structure has its leaves."""
        if self.is_leaf():
            return [tree]
        pairs = zip(self.children_specs, self._children_of(tree), strict=True)
        return [part for spec, child in pairs for part in spec.flatten_up_to(child)]

    def _build(self, leaves: Iterator[Any]) -> Any:
        if self.is_leaf():
            return next(leaves)
        children = [child._build(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def _children_of(self, tree: Any) -> list[Any]:
        node = node_of(tree)
        if node and node.type in _DICTS and self.type in _DICTS:
            keys = self.context[1] if self.type is defaultdict else self.context
            if set(keys) == set(tree):
                return [tree[key] for key in keys]
        elif node and node.type is self.type:
            children, context = node.flatten_fn(tree)
            if len(children) == self.num_children and context == self.context:
                return children
        raise ValueError(f"the trees do not match: expected {self}, not {tree_structure(tree)}")


@covers("torch.utils._pytree.LeafSpec")
class LeafSpec(TreeSpec):
    def __init__(self) -> None:
        super().__init__(None, None, [])


_LEAF = LeafSpec()


@covers("torch.utils._pytree.treespec_leaf")
def treespec_leaf() -> LeafSpec:
    return _LEAF


@covers("torch.utils._pytree.tree_is_leaf")
def tree_is_leaf(tree: Any, is_leaf: Predicate | None = None) -> bool:
    return bool(is_leaf and is_leaf(tree)) or node_of(tree) is None


@covers("torch.utils._pytree.tree_flatten")
def tree_flatten(tree: Any, is_leaf: Predicate | None = None) -> tuple[list[Any], TreeSpec]:
    leaves: list[Any] = []
    return leaves, _flatten(tree, is_leaf, leaves)


def _flatten(tree: Any, is_leaf: Predicate | None, leaves: list[Any]) -> TreeSpec:
    node = node_of(tree)
    if node is None or (is_leaf and is_leaf(tree)):
        leaves.append(tree)
        return _LEAF
    children, context = node.flatten_fn(tree)
    return TreeSpec(node.type, context, [_flatten(child, is_leaf, leaves) for child in children])


@covers("torch.utils._pytree.tree_unflatten")
def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> Any:
    if not isinstance(treespec, TreeSpec):
        raise TypeError(f"tree_unflatten takes leaves, then a TreeSpec, not {type(treespec)}")
    return treespec.unflatten(leaves)


@covers("torch.utils._pytree.tree_leaves")
def tree_leaves(tree: Any, is_leaf: Predicate | None = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


@covers("torch.utils._pytree.tree_iter")
def tree_iter(tree: Any, is_leaf: Predicate | None = None) -> Iterator[Any]:
    return iter(tree_leaves(tree, is_leaf))


@covers("torch.utils._pytree.arg_tree_leaves")
def arg_tree_leaves(*args: Any, **kwargs: Any) -> list[Any]:
    return tree_leaves((args, kwargs))


@covers("torch.utils._pytree.tree_structure")
def tree_structure(tree: Any, is_leaf: Predicate | None = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


@covers("torch.utils._pytree.tree_map")
def tree_map(func: Any, tree: Any, *rests: Any, is_leaf: Predicate | None = None) -> Any:
    leaves, spec = tree_flatten(tree, is_leaf)
    return spec.unflatten(map(func, leaves, *map(spec.flatten_up_to, rests)))


@covers("torch.utils._pytree.tree_map_")
def tree_map_(func: Any, tree: Any, *rests: Any, is_leaf: Predicate | None = None) -> Any:
    leaves, spec = tree_flatten(tree, is_leaf)
    list(map(func, leaves, *map(spec.flatten_up_to, rests)))
    return tree


def _only(kind: Any, func: Any) -> Any:
    """`func` for the leaves of some types, or those that a predicate picks. Others stay."""
    if isinstance(kind, type | tuple | UnionType):
        return lambda leaf: func(leaf) if isinstance(leaf, kind) else leaf
    return lambda leaf: func(leaf) if kind(leaf) else leaf


@covers("torch.utils._pytree.tree_map_only")
def tree_map_only(kind: Any, /, func: Any, tree: Any, is_leaf: Predicate | None = None) -> Any:
    return tree_map(_only(kind, func), tree, is_leaf=is_leaf)


@covers("torch.utils._pytree.tree_map_only_")
def tree_map_only_(kind: Any, /, func: Any, tree: Any, is_leaf: Predicate | None = None) -> Any:
    return tree_map_(_only(kind, func), tree, is_leaf=is_leaf)


@covers("torch.utils._pytree.tree_all")
def tree_all(pred: Predicate, tree: Any, is_leaf: Predicate | None = None) -> bool:
    return all(map(pred, tree_leaves(tree, is_leaf)))


@covers("torch.utils._pytree.tree_any")
def tree_any(pred: Predicate, tree: Any, is_leaf: Predicate | None = None) -> bool:
    return any(map(pred, tree_leaves(tree, is_leaf)))


@covers("torch.utils._pytree.tree_all_only")
def tree_all_only(kind: Any, /, pred: Any, tree: Any, is_leaf: Predicate | None = None) -> bool:
    return tree_all(lambda leaf: not isinstance(leaf, kind) or pred(leaf), tree, is_leaf)


@covers("torch.utils._pytree.tree_any_only")
def tree_any_only(kind: Any, /, pred: Any, tree: Any, is_leaf: Predicate | None = None) -> bool:
    return tree_any(lambda leaf: isinstance(leaf, kind) and pred(leaf), tree, is_leaf)


@covers("torch.utils._pytree.tree_leaves_with_path")
def tree_leaves_with_path(tree: Any, is_leaf: Predicate | None = None) -> list[tuple[KeyPath, Any]]:
    node = node_of(tree)
    if node is None or (is_leaf and is_leaf(tree)):
        return [((), tree)]
    if node.flatten_with_keys_fn is None:
        raise ValueError(f"{node.type} was registered without a flatten_with_keys_fn")
    return [
        ((key, *path), leaf)
        for key, child in node.flatten_with_keys_fn(tree)[0]
        for path, leaf in tree_leaves_with_path(child, is_leaf)
    ]


@covers("torch.utils._pytree.tree_flatten_with_path")
def tree_flatten_with_path(tree: Any, is_leaf: Predicate | None = None) -> tuple[Any, TreeSpec]:
    return tree_leaves_with_path(tree, is_leaf), tree_structure(tree, is_leaf)


@covers("torch.utils._pytree.tree_map_with_path")
def tree_map_with_path(func: Any, tree: Any, *rests: Any, is_leaf: Predicate | None = None) -> Any:
    paths = (path for path, _ in tree_leaves_with_path(tree, is_leaf))
    return tree_map(lambda *leaves: func(next(paths), *leaves), tree, *rests, is_leaf=is_leaf)


@covers("torch.utils._pytree.keystr")
def keystr(kp: KeyPath) -> str:
    return "".join(map(str, kp))


@covers("torch.utils._pytree.key_get")
def key_get(obj: Any, kp: KeyPath) -> Any:
    for key in kp:
        obj = key.get(obj)
    return obj
