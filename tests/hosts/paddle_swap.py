"""Runs in a process of its own: Paddle, with tensorcompat.decorators in place of its own module.

Reads a JSON list of expressions, and writes their values and some findings to a pickle.
"""

import gc
import json
import pickle
import sys
import warnings

import numpy as np


def namespace(library):
    """What the expressions see: `lib` is paddle or torch, and the tensors are the same for both."""
    rng = np.random.default_rng(0)
    tensor = getattr(library, "to_tensor", library.tensor)
    shapes = {"x": (2, 3, 4), "y": (2, 3, 4), "m": (4, 6), "image": (1, 2, 5, 5)}
    names = {name: tensor(rng.random(shape, "float32") + 0.5) for name, shape in shapes.items()}
    names.update(i=tensor(np.array([2, 0])), labels=tensor(np.array([0, 5, 2, 2])))
    return names | {"lib": library, "nn": library.nn, "F": library.nn.functional, "np": np}


def evaluate(library, expression):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return _arrays(eval(expression, namespace(library)))
        except Exception as error:
            return f"{type(error).__name__}: {error}"


def _arrays(value):
    if isinstance(value, (list, tuple)):
        return [array for item in value for array in _arrays(item)]
    return [value.detach().numpy()]


def program(x):
    rows = paddle.transpose(x, 0, 1).reshape(3, -1) + paddle.ones(3, 8)
    picked = paddle.index_select(rows, 0, paddle.arange(2))
    return paddle.nn.functional.softmax(input=picked, dim=1).unsqueeze(dim=0)


def train(paddle):
    paddle.seed(0)
    net = paddle.nn.Sequential(paddle.nn.Linear(4, 16), paddle.nn.Tanh(), paddle.nn.Linear(16, 2))
    optimizer = paddle.optimizer.Adam(0.05, parameters=net.parameters())
    inputs = paddle.randn(64, 2, 2).reshape(64, 4)
    labels = (inputs[:, 0] > inputs[:, 1]).astype("int64")
    losses = []
    for _ in range(40):
        loss = paddle.nn.CrossEntropyLoss(None, None, -100)(net(inputs), labels)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    return losses


def main(output):
    global paddle  # for `program`, as an import inside it would end the tracing
    from tensorcompat import _core, decorators

    sys.modules["paddle.utils.decorator_utils"] = decorators
    import paddle
    import paddle.compat.nn.functional
    from paddle.jit.sot.opcode_translator.executor.executor_cache import OpcodeExecutorCache

    x = namespace(paddle)["x"]
    found = {
        "values": {text: evaluate(paddle, text) for text in json.load(sys.stdin)},
        "adapters": sum(type(each) is _core.Adapter for each in gc.get_objects()),
        "losses": train(paddle),
        "eager": program(x).numpy(),
        "bytecode": paddle.jit.to_static(program, full_graph=False, backend=None)(x).numpy(),
        "translations": OpcodeExecutorCache().translate_count,
        "ast": paddle.jit.to_static(program, full_graph=True, backend=None)(x).numpy(),
    }
    with open(output, "wb") as file:
        pickle.dump(found, file)


if __name__ == "__main__":
    main(sys.argv[1])
