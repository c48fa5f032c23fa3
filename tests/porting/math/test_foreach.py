import pytest
from oracle.snippets import agree, both_refuse, snippet_test
from tensorcompat.paddle._base import registry

SECOND = ["2", "[2, 0.5]", "[y, d]"]
OPERANDS = {
    **dict.fromkeys(["sub", "clamp_min", "clamp_max", "maximum", "minimum", "pow"], SECOND),
    **{name: [*SECOND, "torch.tensor(2.0)"] for name in ("mul", "div")},
    **{
        name: [
            "[x, x], [y, y]",
            "[x, x], [y, y], value=2",
            "[x, x], [y, y], torch.tensor([2.0, 3])",
        ]
        for name in ("addcmul", "addcdiv")
    },
    "add": ["scalar=2", "scalars=[1, 2]", "[x, y], alpha=2"],
    "lerp": ["[x, d], 0.3", "[x, d], weights=[y, d]"],
    "copy": ["[x, y]"],
    "norm": ["", "1", "ord=3, dtype=torch.float64"],
}
NAMES = [name for name in registry.names_in("torch") if name.startswith("_foreach_")]


@pytest.mark.parametrize("name", NAMES)
def test_each_tensor_of_the_list(name):
    for operands in OPERANDS.get(name.removeprefix("_foreach_").rstrip("_"), [""]):
        agree(f"a = [p, p.double()]; torch.{name}(a, {operands}), a")


test_keywords = snippet_test("torch._foreach_abs(self=(x, i)), torch._foreach_pow(2, [x, j])")

test_bad_calls_are_refused = snippet_test(
    """
    torch._foreach_abs([])
    torch._foreach_add([x, y], [x])
    """,
    check=both_refuse,
)
