"""Size beside paddle.Size."""

from collections.abc import Iterator

from harness import Floors, Row, Section, Timer, installed, statement
from tensorcompat import Size

USUAL = [8, 3, 224, 224]
OPERATIONS = {
    "construct": "cls(items)",
    "slice": "size[1:]",
    "index": "size[2]",
    "+": "size + items",
    "== a tuple": "size == as_tuple",
    "numel": "size.numel()",
}


def timer(code: str, cls: type, items: list[int]) -> Timer:
    return statement(code, cls=cls, items=items, size=cls(items), as_tuple=tuple(items))


def sections() -> Iterator[Section]:
    paddle = installed("paddle")

    def row(name: str, code: str, items: list[int]) -> Row:
        peers = {"Paddle": timer(code, paddle.Size, items)} if paddle else {}
        return Row(name, timer(code, Size, items), peers)

    rows = [row(name, code, USUAL) for name, code in OPERATIONS.items()]
    yield Section("Size", rows, Floors(mean=1.3, worst=0.9))

    # Ones keep the product of a long shape in the range that the peer can hold.
    rows = [
        row(f"{name}, {rank} dimensions", OPERATIONS[name], USUAL + [1] * (rank - len(USUAL)))
        for name in ("construct", "+", "== a tuple", "numel")
        for rank in (40, 400)
    ]
    yield Section("Size at 10 and 100 times the usual rank", rows)
