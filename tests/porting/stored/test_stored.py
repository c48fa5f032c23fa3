"""What was stored still opens, and behaves as the same object does on torch.

`1.pickles.xz` holds a pickle of each object of recipes.py, and of each
class and function under its PyTorch path. `1.pt` is its `torch.save` of `recipes.checkpoint()`.
`2.pickles.xz` holds the same objects as ported code pickles them under the paths of `_base.paths`.
These files never change.
"""

import builtins
import functools
import lzma
import pickle
from pathlib import Path

import pytest
from oracle.snippets import PORTED, port
from oracle.values import difference, snapshot
from tensorcompat.paddle._base.paths import PREFIX

HERE = Path(__file__).parent
STORED = pickle.loads(lzma.decompress((HERE / "1.pickles.xz").read_bytes()))
OBJECTS = {
    "1": STORED["objects"],
    "2": pickle.loads(lzma.decompress((HERE / "2.pickles.xz").read_bytes())),
}

pytestmark = pytest.mark.filterwarnings("ignore")


@functools.cache
def recipes(ported):
    scope = {"__builtins__": PORTED if ported else builtins, "__name__": "recipes"}
    exec(compile((HERE / "recipes.py").read_text(), HERE / "recipes.py", "exec"), scope)
    return scope


def dumps(it):
    return eval("pickle.dumps(it, 2)", {"__builtins__": PORTED, "pickle": pickle, "it": it})


@pytest.mark.parametrize("version", [*OBJECTS, "today"])
@pytest.mark.parametrize("name", STORED["objects"])
def test_a_stored_object_behaves_as_on_torch(name, version):
    make, use = recipes(ported=False)["CASES"][name]
    want = snapshot(use(make()))
    make, use = recipes(ported=True)["CASES"][name]
    stored = dumps(make()) if version == "today" else OBJECTS[version][name]
    if version != "1":
        assert b"tensorcompat.paddle." not in stored.replace(PREFIX.encode(), b"")
    problem = difference(snapshot(use(pickle.loads(stored))), want)
    assert not problem, problem


def test_a_stored_class_or_function_is_the_one_under_its_pytorch_path():
    def opens(path):
        scope = {"__builtins__": PORTED}
        owner, _, name = path.rpartition(".")
        is_method = owner in ("torch.Tensor", "torch.dtype", "torch.nn.Module")
        code = (
            f"import torch; found = {path}" if is_method else f"from {owner} import {name} as found"
        )
        try:
            exec(code, scope)
            return pickle.loads(STORED["names"][path]) == scope["found"]
        except (AttributeError, ImportError):
            return False

    # Where version 1 had one function under several paths, its pickle can be only one of them.
    opened = {stored for path, stored in STORED["names"].items() if opens(path)}
    assert [path for path, stored in STORED["names"].items() if stored not in opened] == []


def test_a_stored_checkpoint_opens_whole():
    got = port.load(HERE / "1.pt")
    problem = difference(snapshot(got), snapshot(recipes(ported=False)["checkpoint"]()))
    assert not problem, problem
    assert got["views"][0].data_ptr() == got["views"][2].data_ptr()


def test_a_stored_random_state_gives_its_seed_and_repeats_its_draws():
    """`1.rng_state` has the bytes of version 1's `get_rng_state()`, some draws after seed 11."""
    state = port.tensor(list((HERE / "1.rng_state").read_bytes()), dtype=port.uint8)
    drawn = []
    for _ in range(2):
        port.set_rng_state(state)
        drawn.append(port.rand(700).tolist())
    assert port.initial_seed() == 11
    assert drawn[0] == drawn[1]
    assert len(set(drawn[0])) > 690
