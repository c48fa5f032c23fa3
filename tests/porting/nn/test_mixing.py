"""Ported modules inside Paddle programs, and Paddle's layers inside ported code."""

import copy
import pickle
from pathlib import Path

import numpy as np
import paddle
import pytest
import tensorcompat.paddle
from oracle.snippets import PORTED
from tensorcompat.paddle._base import registry
from tensorcompat.paddle._hook import patches


def ported(source, **names):
    """The names that this code defines, when it is run as ported code."""
    scope = {"__builtins__": PORTED, "__name__": "ported", "paddle": paddle, **names}
    exec("import torch\nfrom torch import nn\n" + source, scope)
    return scope


BLOCK = """
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.sublayers = nn.ModuleList([nn.Linear(3, 4)])
        self.native = paddle.nn.Linear(4, 2)
        self.register_buffer("calls", torch.zeros(1))
        self.register_buffer("cache", torch.ones(1), persistent=False)
    def forward(self, x):
        self.calls += 1
        return self.native(self.sublayers[0](x)).max(1).values
"""


@pytest.fixture
def model():
    return paddle.nn.Sequential(paddle.nn.Linear(5, 3), ported(BLOCK)["Block"]())


def test_paddle_trains_a_ported_sublayer(model):
    x, before = paddle.randn([8, 5]), [weight.numpy() for weight in model.parameters()]
    optimizer, losses = paddle.optimizer.Adam(0.05, parameters=model.parameters()), []
    for _ in range(20):
        loss = (model(x) - 3).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    assert losses[-1] < losses[0] / 4
    assert len(before) == 6
    assert not any(map(np.array_equal, before, (weight.numpy() for weight in model.parameters())))


def test_paddle_saves_and_restores_a_ported_sublayer(model, tmp_path):
    x, other = paddle.randn([8, 5]), paddle.nn.Sequential(paddle.nn.Linear(5, 3), type(model[1])())
    want = model(x).numpy()
    paddle.save(model.state_dict(), str(tmp_path / "weights"))
    assert other.set_state_dict(paddle.load(str(tmp_path / "weights"))) == ([], [])
    assert "1.cache" not in model.state_dict()
    assert other[1].calls.item() == 1
    assert np.array_equal(other(x).numpy(), want)
    assert np.array_equal(copy.deepcopy(model)(x).numpy(), want)


def test_paddles_methods_keep_their_meaning_on_a_ported_module(model):
    block, seen = model[1], []
    assert isinstance(block, paddle.nn.Layer)
    assert isinstance(block.parameters(), list)
    assert not block.state_dict()["native.bias"].stop_gradient
    assert block.create_parameter([2]).shape == [2]
    assert block.full_name() == block.full_name()
    block.register_forward_post_hook(lambda layer, inputs, output: seen.append(output.shape))
    model.eval()
    assert not any(layer.training for layer in block.sublayers(include_self=True))
    model.to(dtype="float64")
    assert model(paddle.ones([7, 5], "float64")).dtype == paddle.float64
    assert seen == [[7]]


def test_pytorchs_methods_apply_to_paddles_layers():
    layer = paddle.nn.Sequential(paddle.nn.Linear(2, 3), paddle.nn.Dropout(0.5))
    found = ported(
        """
state = {name: torch.ones_like(weight) for name, weight in layer.state_dict().items()}
layer.load_state_dict(state)
layer.plain = torch.ones(1)
layer.register_forward_hook(lambda module, args, output: output * 2)
optimizer = torch.optim.SGD(layer.double().eval().parameters(), lr=0.5)
layer(torch.ones(1, 2).double()).sum().backward()
optimizer.step()
bias, first, buffers = layer.state_dict()["0.bias"], next(layer.parameters()), list(layer.buffers())
""",
        layer=layer,
    )
    assert found["bias"].stop_gradient
    assert found["bias"].numpy().tolist() == [0, 0, 0]
    assert found["first"] is layer[0].weight
    assert found["buffers"] == []
    with pytest.raises(NotImplementedError, match="backward hooks"):
        ported("layer.register_full_backward_hook(print)", layer=layer)


def test_ported_modules_leave_the_names_of_native_layers_alone():
    first = paddle.nn.Linear(1, 1).full_name()
    ported("layer = nn.Linear(1, 1)")["layer"].full_name()
    assert paddle.nn.Linear(1, 1).full_name() == f"linear_{int(first.rpartition('_')[2]) + 1}"


def test_a_native_layer_is_the_same_after_install():
    def observe():
        layer = paddle.nn.Linear(2, 3)
        layer.extra = paddle.ones([1])
        missing = [name for name in patches.LAYER_NAMES if not hasattr(layer, name)]
        return (
            repr(layer),
            type(layer.parameters()),
            len(layer.buffers()),
            list(vars(layer)),
            missing,
        )

    during = observe()
    tensorcompat.paddle.uninstall()
    assert observe() == during


def test_every_method_of_module_is_switched():
    assert sorted(patches.LAYER_NAMES) == registry.names_in("torch.nn.Module")


def test_native_code_pickles_a_ported_module():
    layers = ported("a, b = nn.Linear(2, 2), nn.Linear(2, 2)\na.weight = b.weight")
    a, b = pickle.loads(pickle.dumps([layers["a"], layers["b"]]))
    assert a.weight is b.weight
    assert type(a.weight) is type(layers["a"].weight)
    assert np.array_equal(a.bias.numpy(), layers["a"].bias.numpy())


def test_a_model_pickled_by_the_first_release_still_runs():
    data = Path(__file__).with_name("model.pickle").read_bytes()
    found = ported(
        "import pickle\nmodel, x, want = pickle.loads(data)\ngot = model(x)[0]", data=data
    )
    assert found["got"].shape == [2, 3, 2]
    np.testing.assert_allclose(found["got"].numpy(), found["want"].numpy(), atol=1e-5)
