"""The ready-made decorators beside Paddle's, and the time to import Paddle with them."""

import compileall
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calls import by_function, five_calls, stub, tensor
from harness import Floors, Row, Section, in_subprocess, installed, statement
from tensorcompat import decorators

# The family, a decorator, the native parameters, a call, and the native call that it stands for.
FAMILIES = [
    ("base", "Unchanged()", "x, axis=0", "t, 1", "t, 1"),
    (
        "aliases",
        "ParamAliasDecorator({'x': ['input'], 'axis': ['dim']})",
        "x, axis=0",
        "input=t, dim=1",
        "x=t, axis=1",
    ),
    (
        "aliases that bring defaults",
        "param_two_alias_one_default(['x', 'input'], ['axis', 'dim'], ['mode', 'min'])",
        "x, axis=None, keepdim=False, mode='avg'",
        "t, dim=1, mode='min'",
        "t, axis=1, mode='min'",
    ),
    ("varargs", "reshape_decorator()", "x, shape, name=None", "t, 4, 6", "t, [4, 6]"),
    ("forbidden keywords", "ForbidKeywordsDecorator({'dim'}, 'f', 'g')", "x, axis", "t, 1", "t, 1"),
    (
        "tensor operators",
        "index_add_decorator()",
        "x, index, axis, value, alpha=1, name=None",
        "t, 0, t, t",
        "t, t, 0, t",
    ),
    ("tensor operators, converted", "transpose_decorator()", "x, perm", "t, 0, 1", "t, [1, 0, 2]"),
    (
        "layers",
        "lp_pool_function_decorator",
        "x, norm_type, kernel_size, stride=None, padding=0, ceil_mode=False",
        "input=t, norm_type=2, kernel_size=3",
        "x=t, norm_type=2, kernel_size=3",
    ),
    ("losses", "legacy_reduction_decorator", "self, reduction='mean'", "t, 'sum'", "t, 'sum'"),
    (
        "training",
        "batch_sampler_decorator",
        "self, dataset=None, sampler=None, shuffle=False, batch_size=1, drop_last=False",
        "t, [0, 1], 2, True",
        "t, None, [0, 1], False, 2, True",
    ),
]

# Processor time, which other processes disturb least. Either import would pay the same for NumPy.
IMPORT = """
import sys, time, numpy
start = time.process_time()
if {swap}:
    import tensorcompat.decorators
    sys.modules["paddle.utils.decorator_utils"] = tensorcompat.decorators
import paddle
print(time.process_time() - start)
"""


def decorated(module: Any, decorator: str, parameters: str) -> Any:
    class Unchanged(module.DecoratorBase):
        def process(self, args: Any, kwargs: Any) -> Any:
            return args, kwargs

    function = stub(parameters)
    function.__qualname__ = "L1Loss.__init__"
    return eval(decorator, {**vars(module), "Unchanged": Unchanged})(function)


def sections() -> Iterator[Section]:
    yield five_calls("Ready-made decorators", by_function(decorators))

    paddle, t = installed("paddle"), tensor()
    rows = []
    for family, decorator, parameters, call, native in FAMILIES:
        modules = {"ours": decorators}
        if paddle and family != "training":  # Paddle 3.3 has none of that family
            modules["Paddle"] = paddle.utils.decorator_utils
        timers = {
            name: statement(f"f({call})", f=decorated(module, decorator, parameters), t=t)
            for name, module in modules.items()
        }
        bare = statement(f"f({native})", f=stub(parameters), t=t)
        rows.append(Row(family, timers.pop("ours"), timers, bare))
    yield Section("Decorator families", rows)

    if paddle:
        # Installing compiles a package, as it did Paddle; a checkout may not have been.
        compileall.compile_dir(Path(decorators.__file__).parents[1], quiet=1)
        swapped, own = (in_subprocess(IMPORT.format(swap=swap)) for swap in (True, False))
        row = Row("import paddle", swapped, {"Paddle": own})
        yield Section("Importing Paddle with our decorators", [row], Floors(worst=1 / 1.05), 15)
