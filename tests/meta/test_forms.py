"""Each function takes PyTorch's call forms, and means the same by them as by its native one."""

import inspect
import pickle

import numpy as np
import pytest
from tensorcompat import ConflictError, MetaTensor, meta

x, y = MetaTensor("int8", [2, 1, 3]), MetaTensor("int8", [3, 1])
index, weight = MetaTensor("int64", [5]), MetaTensor("int8", [4, 2, 1, 1])
mask, real = MetaTensor("bool", [3]), MetaTensor(shape=[2, 1, 3])
one, state = MetaTensor(shape=[1]), MetaTensor(shape=[1, 1, 5])
ALONG = "cumsum log_softmax softmax sort unbind"
KEEP = "all amax amin any argmax argmin logsumexp max mean min prod"


def cell(gates):
    return [MetaTensor(shape=[5 * gates, *inputs]) for inputs in ([3], [5], [], [])]


def call(*args, **kwargs):
    return args, kwargs


# The native call, then the others.
FORMS = {
    "broadcast_shapes": [call([3], [2, 1]), call(3, (2, 1))],
    "promote_types": [call("int8", "half"), call(type1="int8", type2="half")],
    "elementwise": [call(x, y), call(input=x, other=y), call(x, other=y, alpha=2, out=None)],
    "empty": [
        call([2, 3], "int8"),
        call(2, np.int64(3), dtype="int8"),
        call(size=(2, 3), dtype="int8", device="cuda", requires_grad=True),
        call((2, 3), dtype="int8", device="meta"),
    ],
    "reshape": [call(x, [3, 2]), call(x, 3, -1), call(input=x, shape=(3, 2))],
    "flatten": [call(x, 0, 1), call(input=x, start_dim=0, end_dim=1), call(x, end_dim=-2)],
    "squeeze": [call(x, [0, 1]), call(x, 1), call(x, 0, 1), call(input=x, dim=1), call(input=x)],
    "unsqueeze": [call(x, 1), call(input=x, dim=1)],
    "transpose": [
        call(x, [2, 1, 0]),
        call(x, 0, 2),
        call(x, -1, dim1=0),
        call(input=x, dim0=0, dim1=2),
        call(x=x, dim0=0, dim1=2),
        call(input=x, dims=(2, 1, 0)),
    ],
    "expand": [call(x, [2, 4, 3]), call(x, -1, 4, -1), call(x, size=(2, 4, 3), implicit=True)],
    "tile": [call(x, [2, 2]), call(x, 2, 2), call(input=x, dims=(2, 2))],
    "concat": [call([x, x], 1), call(tensors=(x, x), dim=1), call([x, x], 1, out=None)],
    "stack": [call([x, x], 1), call(tensors=(x, x), dim=1), call(tensors=[x, x], axis=1)],
    "index_select": [call(x, index, 2), call(x, 2, index), call(input=x, dim=2, index=index)],
    "matmul": [call(x, y), call(input=x, other=y), call(x, other=y, out=None)],
    "sum": [
        call(x, 0, "half", True),
        call(x, 0, True, dtype="half"),
        call(input=x, dim=[0], keepdim=True, dtype="half"),
        call(x, axis=0, keepdims=True, dtype="half"),
    ],
    "conv2d": [call(x, weight, None, 2), call(input=x, weight=weight, stride=(2, 2))],
    "max_pool2d": [
        call(x, 1, 2),
        call(input=x, kernel_size=1, stride=2, return_indices=False),
        call(x, 1, 2, 0, 1, False, False),
    ],
    "arange": [call(0, 5), call(5, device="meta"), call(end=5), call(start=0, end=5, step=1)],
    "cast": [call(x, "half"), call(input=x, dtype="half", copy=True)],
    "unflatten": [call(x, 2, [3, 1]), call(input=x, dim=2, sizes=(3, -1))],
    "permute": [call(x, [2, 0, 1]), call(x, 2, 0, 1), call(input=x, dims=(2, 0, 1))],
    "split": [call(x, 2, 2), call(tensor=x, split_size_or_sections=[2, 1], dim=2)],
    "chunk": [call(x, 2, 2), call(input=x, chunks=2, dim=2)],
    "narrow": [call(x, 2, 1, 2), call(input=x, dim=2, start=1, length=2)],
    "gather": [call(index, index, 0), call(index, 0, index, sparse_grad=False)],
    "scatter": [call(index, index, 1, 0), call(index, 0, index, 1), call(index, 0, index, value=1)],
    "where": [call(mask, x, 1), call(mask, input=x, other=1)],
    "masked_fill": [call(x, mask, 1), call(input=x, mask=mask, value=1)],
    "topk": [call(x, 2, 2), call(x, 2, 2, False), call(input=x, k=2, dim=2, sorted=False)],
    "linear": [call(x, x[0]), call(input=x, weight=x[0], bias=None)],
    "embedding": [call(index, y), call(input=index, weight=y, max_norm=1.0)],
    "scaled_dot_product_attention": [
        call(real, real, real),
        call(real, real, real, is_causal=True),
    ],
    "lstm": [call(real, [state] * 2, cell(4)), call(input=real, hx=[state] * 2, params=cell(4))],
    "gru": [call(real, state, cell(3)), call(input=real, hx=state, params=cell(3))],
    "layer_norm": [call(real, [3]), call(input=real, normalized_shape=3, eps=0.1)],
    "rms_norm": [call(real, [3]), call(real, [3], None, 0.1)],
    "group_norm": [call(real, 1), call(input=real, num_groups=1, eps=0.1)],
    "batch_norm": [call(real, one, one), call(real, one, one, None, None, False, 0.1, 0.1)],
    "instance_norm": [call(real), call(input=real, momentum=0.1)],
    "interpolate": [call(real, 6), call(input=real, scale_factor=2, mode="linear")],
    "pad": [call(x, [1, 1]), call(input=x, pad=(1, 1), value=2)],
    **{name: [call(real, 2), call(input=real, dim=2)] for name in ALONG.split()},
    **{
        name: [call(real, 2, True), call(input=real, dim=2, keepdims=True)] for name in KEEP.split()
    },
    **{name: [call(real, 2), call(input=real, dim=2, correction=0)] for name in ("std", "var")},
}
for rank in (1, 2, 3):
    image = MetaTensor(shape=[1, 1, *[2] * rank])
    for name in ("conv", "conv_transpose"):
        FORMS.setdefault(f"{name}{rank}d", [call(image, image), call(input=image, weight=image)])
    for name in ("max_pool", "avg_pool"):
        FORMS.setdefault(f"{name}{rank}d", [call(image, 2), call(input=image, kernel_size=2)])
        FORMS[f"adaptive_{name}{rank}d"] = [call(image, 1), call(input=image, output_size=1)]


def test_every_function_is_covered():
    assert sorted(FORMS) == meta.__all__


@pytest.mark.parametrize("name", FORMS)
def test_every_form_agrees_with_the_native_call(name):
    function = getattr(meta, name)
    native, *others = (function(*args, **kwargs) for args, kwargs in FORMS[name])
    assert others == [native] * len(others)


@pytest.mark.parametrize("name", FORMS)
def test_the_signature_shows_the_real_names_and_defaults(name):
    function, (args, _) = getattr(meta, name), FORMS[name][0]
    bound = inspect.signature(function).bind(*args)
    bound.apply_defaults()
    if name in ("broadcast_shapes", "elementwise"):
        assert list(bound.arguments.values()) == [args]
    else:
        assert function(**bound.arguments) == function(*args)


@pytest.mark.parametrize("name", FORMS)
def test_a_function_is_known_by_its_public_name(name):
    function = getattr(meta, name)
    assert (function.__module__, function.__name__) == ("tensorcompat.meta", name)
    assert function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


def test_an_argument_given_twice_is_a_conflict():
    with pytest.raises(ConflictError):
        meta.sum(x, axis=0, dim=0)


@pytest.mark.parametrize(
    ("attempt", "name"),
    [
        (lambda: meta.matmul(x, y, out=x), "out"),
        (lambda: meta.max_pool2d(x, 1, return_indices=True), "return_indices"),
        (lambda: meta.transpose(x, 1), "dim1"),
        (lambda: meta.elementwise(x, y, axis=0), "axis"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_refused(attempt, name):
    with pytest.raises(TypeError, match=name):
        attempt()
