"""Calls through `accepts`, beside the bare call and Paddle's wrappers."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Floors, Row, Section, Timer, installed, statement
from tensorcompat import accepts

Function = Callable[..., Any]
FLOORS = Floors(mean=5, worst=2.3, over_bare=2.3)


def stub(parameters: str) -> Function:
    """An empty function."""
    function: Function = eval(f"lambda {parameters}: None")
    return function


AMAX = stub("x, axis=None, keepdim=False, name=None")
ONES = stub("shape, dtype=None, name=None")
INDEX_SELECT = stub("x, index, axis=0, name=None")

# Each call, the native call that it stands for, and its function.
CALLS = [
    ("f(t, 1)", "f(t, 1)", AMAX),
    ("f(t, axis=1, keepdim=True)", "f(t, axis=1, keepdim=True)", AMAX),
    ("f(input=t, dim=1)", "f(x=t, axis=1)", AMAX),
    ("f(1, 2, 3, dtype=t)", "f([1, 2, 3], dtype=t)", ONES),
    ("f(t, 1, t)", "f(t, t, 1)", INDEX_SELECT),
]


def tensor() -> object:
    paddle = installed("paddle")
    return (paddle or np).ones([2, 3, 4])


def by_function(module: Any) -> dict[Function, Function]:
    """The three functions, under the decorators of Paddle's module or of ours."""
    return {
        AMAX: module.param_two_alias(["x", "input"], ["axis", "dim"])(AMAX),
        ONES: module.size_args_decorator(ONES),
        INDEX_SELECT: module.index_select_decorator()(INDEX_SELECT),
    }


def five_calls(title: str, ours: dict[Function, Function]) -> Section:
    paddle, t = installed("paddle"), tensor()
    peers = {"Paddle": by_function(paddle.utils.decorator_utils)} if paddle else {}
    rows = [
        Row(
            call,
            statement(call, f=ours[function], t=t),
            {name: statement(call, f=peer[function], t=t) for name, peer in peers.items()},
            bare=statement(native, f=function, t=t),
        )
        for call, native, function in CALLS
    ]
    return Section(title, rows, FLOORS)


def decorating(declare: Callable[[], Callable[[Function], object]], parameters: str) -> Timer:
    code = stub(parameters).__code__

    def run() -> float:
        functions = [type(stub)(code, {}) for _ in range(1000)]
        start = time.perf_counter()
        adapters = [declare()(function) for function in functions]
        seconds = time.perf_counter() - start
        del adapters
        return seconds

    return run


def scaling(count: int) -> Iterator[Row]:
    ones = accepts("*size: Dim", shape="size")(ONES)
    sizes = ", ".join(["2"] * count)
    yield Row(
        f"{count} sizes",
        statement(f"f({sizes})", f=ones),
        bare=statement(f"f([{sizes}])", f=ONES),
    )
    wide = stub(", ".join(f"p{i}" for i in range(count)))
    renamed = accepts(**{f"p{i}": f"a{i}" for i in range(count)})(wide)
    yield Row(
        f"{count} aliases",
        statement(f"f({', '.join(f'a{i}=1' for i in reversed(range(count)))})", f=renamed),
        bare=statement(f"f({', '.join(f'p{i}=1' for i in reversed(range(count)))})", f=wide),
    )
    sources, call = {f"p{i}": f"a{i}" for i in range(count)}, {f"a{i}": 1 for i in range(count)}
    yield Row(
        f"{count} aliases: declare, decorate and call once",
        statement("accepts(**s)(f)(**call)", accepts=accepts, s=sources, f=wide, call=call),
    )


def whole_operators() -> Section:
    t, u = np.ones(3), np.ones(3)
    maximum, paired = stub("x, y"), stub("result, input, dim")
    along = accepts("input, dim, keepdim=False", x="input", axis="dim").returns(paired)
    f = accepts("input, other: Tensor", x="input", y="other").calls(maximum)(along(AMAX))
    names = {"f": f, "t": t, "u": u, "amax": AMAX, "maximum": maximum, "paired": paired}
    rows = [
        Row(title, statement(call, **names), bare=statement(direct, **names))
        for title, call, direct in [
            (".calls: f(t, u)", "f(t, u)", "maximum(t, u)"),
            (".calls: f(t, other=u)", "f(t, other=u)", "maximum(t, y=u)"),
            (".returns: f(t, dim=1)", "f(t, dim=1)", "paired(amax(t, axis=1), t, 1)"),
        ]
    ]
    return Section("Whole operators", rows, Floors(over_bare=1.8))


def native_calls() -> Section:
    """From 3.11, CPython calls a Python function faster from Python than from any C callable."""
    t = np.ones(3)
    rows = [
        Row(
            title,
            statement("f(t, 0)", f=accepts(axis="dim")(function), t=t),
            {"functools.partial": statement("f(t, 0)", f=functools.partial(function), t=t)},
            bare=statement("f(t, 0)", f=function, t=t),
        )
        for title, function in [
            ("an empty Python function", AMAX),
            ("a Python function of one line", lambda x, axis: x.swapaxes(axis, 0)),
            ("np.sum", np.sum),
        ]
    ]
    return Section("A native call by position", rows)


def sections() -> Iterator[Section]:
    ours = {
        AMAX: accepts(x="input", axis="dim")(AMAX),
        ONES: accepts("*size: Dim", shape="size")(ONES),
        INDEX_SELECT: accepts("input, dim: int, index", x="input", axis="dim")(INDEX_SELECT),
    }
    yield five_calls("Adapted calls", ours)
    yield whole_operators()
    yield native_calls()

    aliases = decorating(lambda: accepts(x="input", axis="dim"), "x, axis, keepdim")
    form = decorating(
        lambda: accepts("input, dim: int, index", x="input", axis="dim"), "x, index, axis"
    )
    rows = [Row("with aliases", aliases), Row("with a signature", form)]
    yield Section("Declaring and decorating 1,000 functions", rows, max_rounds=10)

    rows = [row for count in (3, 30, 300) for row in scaling(count)]
    rows.sort(key=lambda row: row.name.lstrip("0123456789"))
    yield Section("Calls at 1, 10 and 100 times the usual size", rows)
