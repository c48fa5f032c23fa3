import pytest
from oracle.snippets import agree, both_refuse

PRELUDE = """
import collections as c
import torch.utils._pytree as pt
Pair = c.namedtuple("Pair", "a b")
tree = {"k": [x, (1, None)], "o": c.OrderedDict(z=Pair(2, v)), "d": c.defaultdict(list, q=c.deque([3], 4))}
leaves, spec = pt.tree_flatten(tree)
"""


@pytest.mark.parametrize(
    "snippet",
    """
    leaves, repr(spec), spec.num_nodes, spec.num_leaves, spec.num_children, spec.child(0).type
    repr(pt.tree_unflatten(range(6), spec)), spec == pt.tree_structure(tree), {spec: 1}[spec]
    pt.tree_leaves(tree, lambda n: type(n) is tuple), list(pt.tree_iter([[], {}, 1]))
    pt.tree_map(lambda a, b: (a, b), {"a": 1, "b": [2]}, {"b": [[3]], "a": 4})
    pt.tree_map(torch.neg, x.max(1)).indices, pt.tree_map_(torch.Tensor.zero_, [x]), pt.arg_tree_leaves(1, a=[2])
    pt.tree_map_only(int, str, [1, x]), pt.tree_map_only(torch.is_tensor, torch.neg, [1, x]), pt.tree_map_only_(torch.Tensor, torch.Tensor.zero_, [1, v])
    pt.tree_all(bool, [1, 0]), pt.tree_any(bool, [1, 0]), pt.tree_all_only(int, bool, [1, ""]), pt.tree_any_only(int, bool, [0, "a"])
    [(pt.keystr(path), pt.key_get(tree, path)) for path, _ in pt.tree_flatten_with_path(tree)[0]]
    pt.tree_map_with_path(lambda path, a, b: (pt.keystr(path), a + b), [1, {"a": 2}], [3, {"a": 4}])
    pt.tree_leaves_with_path([{"a": Pair(1, 2)}])[1][0] == (pt.SequenceKey(0), pt.MappingKey("a"), pt.GetAttrKey("b"))
    pt.tree_is_leaf(None), pt.tree_is_leaf([]), pt.treespec_leaf().is_leaf(), pt.LeafSpec().num_leaves
    pt.TreeSpec(list, None, [pt.treespec_leaf()]).unflatten([1]), pt.PyTreeSpec(tuple, None, []).unflatten([]), pt.PyTree, pt.Context
    pt._get_node_type(Pair(1, 2)) is c.namedtuple, (lambda nodes: nodes[list].flatten_fn([1]))(pt.SUPPORTED_NODES)
    class Old(list): ...;; pt._register_pytree_node(Old, lambda n: (list(n), None), lambda v, _: Old(v));; pt.tree_leaves(Old([1]))
    class Box(dict): ...;; pt.register_pytree_node(Box, pt._dict_flatten, lambda *flat: Box(pt._dict_unflatten(*flat)), flatten_with_keys_fn=pt._dict_flatten_with_keys);; type(pt.tree_map(str, Box(a=1))).__name__, pt.keystr(pt.tree_leaves_with_path(Box(a=1))[0][0])
    """.strip().splitlines(),
)
def test_trees_agree(snippet):
    agree(PRELUDE + snippet.strip().replace(";; ", "\n"))


@pytest.mark.parametrize(
    "snippet",
    [
        "pt.tree_unflatten([1], spec)",
        "pt.tree_unflatten(leaves, None)",
        "pt.tree_map(max, [1], (1,))",
        "pt.tree_map(max, [1], [1, 2])",
        "pt.tree_map(max, {'a': 1}, {'b': 1})",
        "pt.register_pytree_node(list, None, None)",
    ],
)
def test_trees_that_do_not_fit_are_refused(snippet):
    both_refuse(PRELUDE + snippet)
