"""What `export` takes, gives and refuses. This file is ported code."""

import dataclasses
import json
from collections import namedtuple

import pytest
from oracle.snippets import PORTED, agree, port
from tensorcompat import Dim
from tensorcompat.paddle import export

__builtins__ = PORTED

torch, nn, F = port, port.nn, port.nn.functional
FREE = [{0: "rows", 1: "columns"}]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out" / "model"


def check(model, path, shapes=((3, 4), (2, 7), (6, 3), (5, 5))):
    """The model is the reference: other tests compare its operations with torch."""
    example, *others = map(torch.randn, shapes)
    fast = export(model, (example,), path, dynamic_shapes=FREE)
    for x in others:
        torch.testing.assert_close(fast(x), model(x), rtol=1e-4, atol=1e-5)
    return fast


@pytest.mark.parametrize(
    "body",
    [
        "x.view(x.size(0), x.size(1), -1) * torch.arange(x.size(1))[:, None]",
        "x + TABLE[: x.size(0), : x.size(1)]",
        "x.masked_fill(torch.ones(x.shape).tril() == 0, float('-inf')).softmax(-1)",
        "F.interpolate(TABLE[None, None], x.shape, mode='bilinear')[0, 0] + x",
        "x.sum(1) / x.size(1)",
        "x.reshape(-1)[1:].flip(0)",
        "y = x.clone(); y[0] += 1; y[:, 1:].mul_(y[:, :1]); y.T[-1] = 2; y",
        "y = x * 2; view = y[1]; y.add_(1); view.neg_(); (y, view)",
        "y = torch.zeros(x.size(0), 2); y[:, 0] = x.sum(1); y",
        "torch.where(x.sum() > 0, x, -x)",
        "x if x.size(0) > 0 else -x",
        "GRU(x[..., None])",
        "F.pad(x[None], (1, 1, 1, 1), 'reflect')",
        "F.pad(x, (1, 2)), F.pad(x[None, None], (2, 0, 0, 1, 1, 0, 1, 1))",
        "(x.double() @ x.double().T + 1).T.reshape(-1) * 2",
        "(x.long().half() @ x.long().half().T).relu()",
    ],
)
def test_a_program_gives_torchs_result_at_other_sizes(body, path):
    *statements, last = body.split("; ")
    agree(f"""
        torch.manual_seed(0)
        TABLE, GRU = rand(8, 8), nn.GRU(1, 3, 2, bidirectional=True).eval()
        @torch.no_grad()
        def model(x):
            {"; ".join([*statements, f"return {last}"])}
        example = rand(3, 4)
        if type(example) is not torch.Tensor:  # on the port
            from tensorcompat.paddle import export
            model = export(model, (example,), {str(path)!r}, dynamic_shapes={FREE})
        [model(rand(*shape)) for shape in [(2, 7), (6, 3), (8, 8)]]
    """)
    assert path.with_suffix(".json").exists()


def branches_on_data(x):
    return x if x.sum() > 0 else -x


def reads_an_item(x):
    return x * x.max().item()


def branches_on_a_size(x):
    return x if x.size(1) < 6 else -x


def draws(x):
    return x + torch.randn_like(x)


def draws_a_constant(x):
    return x + torch.rand(1)


def selects(x):
    return x[x > 0]


def fixes_a_size(x):
    return x + torch.ones(4)


def loops_over_a_size(x):
    return sum(x[at] for at in range(x.size(0)))


def takes_a_size_as_a_float(x):
    return x / x.size(1) ** 0.5


def changes_its_input(x):
    return x.add_(1)


@pytest.mark.parametrize(
    "model, reason",
    [
        (branches_on_data, "needs the values"),
        (reads_an_item, "needs the values"),
        (branches_on_a_size, "branches on a free size"),
        (draws, "random"),
        (draws_a_constant, "random"),
        (selects, "depends on the values"),
        (fixes_a_size, "dynamic_shapes"),
        (loops_over_a_size, "dynamic_shapes"),
        (takes_a_size_as_a_float, "dynamic_shapes"),
        (changes_its_input, "in place"),
    ],
)
def test_a_refusal_shows_the_users_line_and_leaves_earlier_files(model, reason, path):
    check(torch.relu, path)
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    line = model.__code__.co_firstlineno + 1
    with pytest.raises(NotImplementedError, match=rf"(?s)test_export.py:{line}: return .*{reason}"):
        export(model, (torch.ones(3, 4),), path, dynamic_shapes=FREE)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    assert (torch.ones(2) + 1).tolist() == [2, 2]  # and Paddle is eager again


def test_a_model_that_catches_the_refusal_is_still_refused(path):
    def model(x):
        try:
            return x * x.sum().item()
        except Exception:
            return x

    with pytest.raises(NotImplementedError, match="needs the values"):
        export(model, torch.ones(1), path)


def test_a_model_with_a_state_is_refused(path):
    calls = []

    def model(x):
        calls.append(x)
        return x * len(calls)

    with pytest.raises(NotImplementedError, match="keeps a state"):
        export(model, torch.ones(2), path)


def test_an_assumption_is_checked_when_the_program_runs(path):
    table = torch.randn(8)
    fast = check(lambda x: x + table[: x.size(1)], path)
    with pytest.raises(ValueError, match=r"assumes that .*columns.*test_export.py"):
        fast(torch.ones(2, 9))


def test_an_index_outside_the_table_is_an_error_when_the_program_runs(path):
    fast = export(nn.Embedding(5, 2).eval(), torch.tensor([1, 2]), path)
    for index in (5, -1):
        with pytest.raises((IndexError, RuntimeError, ValueError)):
            fast(torch.tensor([0, index]))


@dataclasses.dataclass
class Output:
    scores: object
    extra: object = None


def test_the_result_has_the_models_structure(path):
    Pair = namedtuple("Pair", "first second")

    def model(x):
        return {"a": Output(x + 1), "b": Pair(x, [None, x * 2]), "best": x.max(1), "size": x.shape}

    found = export(model, torch.ones(3, 4), path, dynamic_shapes=FREE)(torch.ones(1, 2))
    assert (found["a"].scores.tolist(), found["a"].extra) == ([[2, 2]], None)
    assert (type(found["b"]), found["b"].second[0]) == (Pair, None)
    assert found["b"].second[1].tolist() == [[2, 2]]
    assert found["best"].values.tolist() == [1]
    assert found["size"] == torch.Size([1, 2])


def test_keywords_and_related_sizes(path):
    def model(x, *, mask, scale=1):
        return x[1:] * mask * scale

    length, example = Dim("length"), {"mask": torch.ones(3), "scale": 2}
    free = {"x": {0: length + 1}, "mask": {0: length}}
    fast = export(model, (torch.ones(4),), path, kwargs=example, dynamic_shapes=free)
    assert fast(x=torch.ones(2), scale=2, mask=torch.ones(1)).tolist() == [2]
    with pytest.raises(ValueError, match="scale was 2 at export"):
        fast(torch.ones(2), mask=torch.ones(1), scale=3)
    with pytest.raises(ValueError, match=r"mask has the shape \[2\]"):
        fast(torch.ones(2), mask=torch.ones(2), scale=2)
    with pytest.raises(TypeError, match="float64"):
        fast(torch.ones(2).double(), mask=torch.ones(1), scale=2)


def test_tied_weights_are_stored_once(path):
    model = nn.Sequential(nn.Embedding(500, 64), nn.Linear(64, 500, bias=False)).eval()
    model[1].weight = model[0].weight
    export(model, torch.tensor([[1, 2]]), path)
    assert path.with_suffix(".pdiparams").stat().st_size < 1.1 * 500 * 64 * 4


def test_an_lstm_is_not_unrolled(path):
    def size_at(length):
        export(nn.LSTM(3, 4).eval(), torch.ones(length, 2, 3), path)
        return len(json.loads(path.with_suffix(".json").read_text())["program"]["regions"][0]["blocks"][0]["ops"])  # fmt: skip

    assert size_at(40) == size_at(4)


def test_bad_arguments(path, tmp_path):
    x = torch.ones(2, 3)
    with pytest.raises(ValueError, match=r"training mode: call eval\(\)"):
        export(nn.Linear(3, 2), x, path)
    with pytest.raises(ValueError, match="dynamic_shapes"):
        export(torch.relu, x, path, dynamic_shapes=[None, None])
    with pytest.raises(IndexError):
        export(torch.relu, x, path, dynamic_shapes=[{2: "depth"}])
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="export cannot write"):
        export(torch.relu, x, tmp_path / "file" / "model")
    assert [file.name for file in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("call", ["onnx.export", "jit.save", "export.export"])
def test_pytorchs_exporters_point_here(call, path):
    module, name = call.split(".")
    with pytest.raises(NotImplementedError, match=r"tensorcompat\.paddle\.export"):
        getattr(getattr(torch, module), name)(nn.ReLU(), path)


@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_a_step_that_does_nothing_to_the_example_is_still_taken(dtype, path):
    x = torch.tensor([1, 2], dtype=getattr(torch, dtype))
    fast = export(lambda x, y: (x + y).abs(), (x, x), path)
    assert fast(-x, -x).tolist() == [2, 4]


def test_a_dilated_transposed_convolution_is_written_whole(path):
    def model(x, weight, bias):
        return F.conv_transpose1d(x, weight, bias, 2, 1, output_padding=1, dilation=2)

    example, *others = ([*map(torch.randn, [(1, 1, 4), (1, 1, 4), (1,)])] for _ in range(4))
    fast = export(model, example, path)
    assert fast.uses_onednn
    for call in others:
        torch.testing.assert_close(fast(*call), model(*call), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("layer", ["Conv2d", "ConvTranspose2d", "Linear"])
def test_every_activation_may_follow_a_layer_that_it_is_fused_with(layer, path):
    names = "LeakyReLU ELU ReLU6 Hardswish Hardsigmoid Mish SiLU GELU Softplus Hardtanh PReLU Tanh"
    sizes = (6, 6) if layer == "Linear" else (4, 4, 3)
    pairs = [nn.Sequential(getattr(nn, layer)(*sizes), getattr(nn, n)()) for n in names.split()]
    example, other = torch.randn(2, 2, 4, 6, 6)
    fast = export(lambda x: [pair.eval()(x) for pair in pairs], (example,), path)
    assert fast.uses_onednn
    torch.testing.assert_close(fast(other), [pair(other) for pair in pairs], rtol=1e-4, atol=1e-5)
