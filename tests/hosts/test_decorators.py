"""The ready-made decorators inside the real Paddle, judged by Paddle itself and by torch."""

import inspect
import json
import pickle
import subprocess
import sys
import warnings

import numpy as np
import paddle
import pytest
import torch
from hosts import paddle_swap
from tensorcompat import decorators

# For each decorator that Paddle uses: native calls, then PyTorch's calls.
CALLS = {
    "param_one_alias": (["lib.clip(x=x, max=1)"], ["lib.clip(input=x, min=0.7, max=1)"]),
    "param_two_alias": (
        ["lib.cumsum(x, 1)", "x.clone().add_(y=y)"],
        ["lib.unsqueeze(input=x, dim=1)", "x.clone().add_(other=y)"],
    ),
    "ParamAliasDecorator": (["lib.linalg.norm(x, 2, 1)"], ["lib.linalg.norm(x, ord=1, dim=2)"]),
    "param_two_alias_one_default": (
        ["lib.median(x, 2)"],
        ["lib.median(input=x)", "x.median(dim=2)[0]"],
    ),
    "softmax_param_alias": (["F.softmax(x, 1)"], ["F.softmax(input=x, dim=0)"]),
    "tensor_split_decorator": (
        ["lib.tensor_split(m, 2, 1)"],
        ["lib.tensor_split(input=m, indices=[1, 3], dim=1)", "m.tensor_split(sections=3)"],
    ),
    "floor_divide_decorator": (
        ["lib.floor_divide(x, y=y)"],
        ["lib.floor_divide(input=x, other=y)"],
    ),
    "size_args_decorator": (
        ["lib.ones([2, 3], 'int32')", "lib.zeros(shape=i)"],
        [
            "lib.ones(np.int64(2), 3, dtype=lib.float64)",
            "lib.zeros(size=(2,))",
            "lib.ones(i[0], 3)",
        ],
    ),
    "size_args_decorator_patch": (["x.new_ones([2, 1])"], ["x.new_ones(2, 1)", "x.new_zeros(3)"]),
    "VariableArgsDecorator": (
        ["lib.permute(x, [2, 0, 1])", "x.repeat([2, 1, 1])"],
        ["x.permute(np.int64(2), 0, 1)", "x.repeat(1, 2, 1)"],
    ),
    "view_decorator": (
        ["x.view([6, 4])", "x.view('int32')"],
        ["x.view(-1, 2)", "x.view(size=(24,))", "x.view(dtype=lib.int32)", "x.view(lib.int32)"],
    ),
    "reshape_decorator": (
        ["lib.reshape(x, [0, -1], 'name')"],
        ["x.reshape(4, np.int32(6))", "lib.reshape(input=x, shape=(-1,))"],
    ),
    "expand_decorator": (
        ["lib.expand(m, [2, 4, 6])"],
        ["m.expand(2, -1, -1)", "i.expand(size=(3, 2))"],
    ),
    "transpose_decorator": (
        ["lib.transpose(x, [2, 0, 1])"],
        ["x.transpose(0, -1)", "lib.transpose(input=x, dim0=1, dim1=2)"],
    ),
    "index_select_decorator": (
        ["lib.index_select(x, i, 1)"],
        ["lib.index_select(x, 1, i)", "x.index_select(np.int64(2), index=i)"],
    ),
    "index_add_decorator": (
        ["lib.index_add(x, i, 1, y[:, :2])"],
        [
            "lib.index_add(x, 1, i, y[:, :2], alpha=2)",
            "x.clone().index_add_(1, i, source=y[:, :2])",
        ],
    ),
    "lp_pool_function_decorator": (
        ["F.lp_pool2d(image, 2, 2, 2, 1)"],
        ["F.lp_pool1d(x, 2, 2, 2, True)", "F.lp_pool2d(input=image, norm_type=2, kernel_size=2)"],
    ),
    "lp_pool_layer_decorator": (
        ["nn.LPPool2D(2, 2, 2, 1)(image)"],
        ["nn.LPPool1d(2, 2, 2, True)(x)"],
    ),
    "ForbidKeywordsDecorator": (["lib.split(m, 2, axis=1)", "lib.max(x, 1)"], ["lib.max(x)"]),
    "ForbidKeywordsIgnoreOneParamDecorator": (
        ["lib.softmax(x, 1, 'float64')"],
        ["getattr(lib, 'compat', lib).nn.functional.softmax(x, 1, 3, lib.float64)"],
    ),
    "legacy_reduction_decorator": (
        ["nn.L1Loss('sum')(x, y)", "nn.NLLLoss(None, 2, 'none')(m, labels)"],
        [
            "nn.L1Loss(False)(x, y)",
            "nn.MSELoss(reduce=False)(x, y)",
            "nn.NLLLoss(None, None, 2, None, 'sum')(m, labels)",
            "nn.PoissonNLLLoss(False, eps=0.5)(x, y)",
        ],
    ),
    "legacy_reduction_special_decorator": (
        [
            "nn.KLDivLoss('sum', True)(x, y)",
            "nn.CrossEntropyLoss(None, 2, 'sum', False)(m, labels)",
        ],
        ["nn.KLDivLoss(False, True)(x, y)", "nn.CrossEntropyLoss(None, False, 2)(m, labels)"],
    ),
}
NATIVE = [text for native, _ in CALLS.values() for text in native]
FOREIGN = [text for _, foreign in CALLS.values() for text in foreign]
REFUSED = {
    "lib.split(m, 2, dim=1)": "paddle.compat.split",
    "lib.ones(2, 3, shape=[4])": "ConflictError",
    "lib.index_add(x, 1, i, y[:, :2], 2)": "TypeError",
}


@pytest.fixture(scope="module")
def swapped(tmp_path_factory):
    output = tmp_path_factory.mktemp("swap") / "found.pickle"
    result = subprocess.run(
        [sys.executable, paddle_swap.__file__, output],
        input=json.dumps([*NATIVE, *FOREIGN, *REFUSED]),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr[-4000:]
    return pickle.loads(output.read_bytes())


def assert_same(found, expected):
    assert isinstance(found, list) and isinstance(expected, list), (found, expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def test_paddle_is_decorated_throughout(swapped):
    assert swapped["adapters"] >= 225


@pytest.mark.parametrize("text", NATIVE)
def test_a_native_call_gives_what_unswapped_paddle_gives(swapped, text):
    assert_same(swapped["values"][text], paddle_swap.evaluate(paddle, text))


@pytest.mark.parametrize("text", FOREIGN)
def test_a_pytorch_call_gives_what_torch_gives(swapped, text):
    assert_same(swapped["values"][text], paddle_swap.evaluate(torch, text))


@pytest.mark.parametrize(("text", "says"), REFUSED.items())
def test_a_wrong_call_is_refused(swapped, text, says):
    assert says in swapped["values"][text]


def test_a_small_network_trains(swapped):
    assert swapped["losses"][-1] < swapped["losses"][0] / 5


def test_to_static_works_in_both_modes(swapped):
    np.testing.assert_allclose(swapped["bytecode"], swapped["eager"], rtol=1e-6)
    np.testing.assert_allclose(swapped["ast"], swapped["eager"], rtol=1e-6)
    assert swapped["translations"] == 1


def test_every_decorator_of_paddle_is_here_with_its_arguments():
    for name, theirs in vars(paddle.utils.decorator_utils).items():
        if name.lower().endswith(("decorator", "alias", "patch", "default", "base")):
            ours = inspect.signature(getattr(decorators, name)).parameters
            names = set(inspect.signature(theirs).parameters) - {"func", "init_func", "method"}
            assert names <= set(ours), name


LOSSES = [
    cls
    for name, cls in vars(torch.nn).items()
    if "Loss" in name and "size_average" in inspect.signature(cls.__init__).parameters
]


@pytest.mark.parametrize("cls", LOSSES, ids=lambda cls: cls.__name__)
def test_a_bare_loss_decorator_reads_torchs_order_and_flags(cls):
    parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
    kept = [p for p in parameters if p.name not in ("size_average", "reduce")]
    native = eval(f"lambda self, {', '.join(f'{p.name}={p.default!r}' for p in kept)}: locals()")
    only_reduction = eval("lambda self, reduction='mean': reduction")
    native.__qualname__ = only_reduction.__qualname__ = f"{cls.__name__}.__init__"
    marks = {p.name: f"<{p.name}>" for p in kept}
    for size_average in (None, True, False):
        for reduce in (None, True, False):
            flags = {"size_average": size_average, "reduce": reduce, "reduction": "none"}
            defaults = [flags.get(p.name, p.default) for p in parameters]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                reduction = cls(*defaults).reduction
                args = [(marks | flags)[p.name] for p in parameters]
                found = decorators.legacy_reduction_decorator(native)(None, *args)
                assert found == marks | {"self": None, "reduction": reduction}
                lacking = decorators.legacy_reduction_decorator(only_reduction)
                assert lacking(None, *defaults) == reduction
