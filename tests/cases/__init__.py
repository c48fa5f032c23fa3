"""Runs the call cases in this folder. Their expected results are model-labelled.

A group applies `decorator` (a list is a stack, top first) to a stub with the parameters `native`.
A case has a `call`, and then `gets` (what the stub receives, where that is not its default),
`raises` and `says`, or `refused` (the declaration's own error). `warns` is the class of its one
warning, `then` must hold afterwards, and `upstream` is what Paddle's decorator does instead.
"""

import builtins
import inspect
import itertools
import json
import numbers
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from tensorcompat import ConflictError, DeclarationError

if sys.version_info >= (3, 11):
    from typing import overload
else:
    from typing_extensions import overload

_MODULES = (f"stubs{n}" for n in itertools.count())  # overloads are registered by module


class Tensor:
    def __init__(self, *shape):
        self.shape, self.dtype = shape, np.dtype("float32")


class DType:
    """Like Paddle's, it has __index__ and is no size."""

    def __index__(self):
        return 10


class Sampler:
    def __iter__(self):
        return iter(range(8))


class Dataset:
    def __getitem__(self, index):
        return range(8)[index]


class Optimizer:
    def __init__(self):
        self.schedulers = []

    def get_lr(self):
        return 0.1

    def set_lr_scheduler(self, scheduler):
        self.schedulers.append(scheduler)


def load(name):
    """Each (group, case) of a file, as pytest parameters."""
    groups = json.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return [
        pytest.param(group, case, id=f"{group['decorator'][:30]}-{case.get('call', '')}")
        for group in groups
        for case in group["cases"]
    ]


def check(module, group, case, implementation):
    """Assert one case, on the `implementation` of the decorated stub."""
    names = {name: Tensor(2, 3, 4) for name in "TUV"}
    names.update(I=Tensor(2), S0=Tensor(), F32=DType(), np=np, SELF=object())
    names.update(OPT=Optimizer(), SAMPLER=Sampler(), DATASET=Dataset())
    calls = []
    scope = {"__name__": next(_MODULES), "record": calls.append, "overload": overload}
    exec("".join(f"@overload\ndef stub({p}): ...\n" for p in group.get("overloads", [])), scope)
    exec(f"def stub({group['native']}): record(dict(locals()))", scope)
    stub = scope["stub"]
    stub.__qualname__ = group.get("qualname", "stub")

    def decorate():
        found, function = eval(group["decorator"], dict(vars(module))), stub
        for decorator in reversed(found if isinstance(found, list) else [found]):
            function = decorator(function)
        return function

    if "refused" in case:
        with pytest.raises(DeclarationError):
            decorate()
        return
    function = decorate()
    shown = eval(f"lambda {group.get('overloads', [group['native']])[0]}: 0")
    assert (function.__name__, inspect.signature(function)) == ("stub", inspect.signature(shown))

    call = f"f({case['call']})", dict(names, f=implementation(function))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if "raises" in case:
            conflict = case["raises"] == "conflict"
            with pytest.raises(
                ConflictError if conflict else getattr(builtins, case["raises"])
            ) as e:
                eval(*call)
            assert case.get("says", "") in str(e.value)
            assert not calls
        else:
            eval(*call)
            expected = {n: p.default for n, p in inspect.signature(stub).parameters.items()}
            expected |= {name: eval(text, dict(names)) for name, text in case["gets"].items()}
            assert [_typed(call) for call in calls] == [_typed(expected)]
    assert len(caught) == ("warns" in case)
    assert all(issubclass(each.category, getattr(builtins, case["warns"])) for each in caught)
    assert eval(case.get("then", "True"), names)


def _typed(value):
    """Lists differ from tuples and bools from numbers, but NumPy's scalars equal Python's."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value), [_typed(item) for item in value]
    return next((k for k in ((bool, np.bool_), numbers.Real) if isinstance(value, k)), None), value
