"""Running an exported program in a process that has Paddle, and neither us nor torch."""

import pickle
import subprocess
import sys

import numpy as np

_SCRIPT = """
import pickle, sys
sys.modules["tensorcompat"] = sys.modules["torch"] = None
import paddle
from paddle import inference

path = sys.argv[1]
config = inference.Config(f"{path}.json", f"{path}.pdiparams")
config.disable_glog_info()
predictor, layer = inference.create_predictor(config), paddle.jit.load(path)

def both_ways(arrays):
    for run in (predictor.run, lambda tensors: layer(*tensors)):
        results = run([paddle.to_tensor(array) for array in arrays])
        yield [x.numpy() for x in paddle.utils.flatten(results)]

with open(f"{path}.results", "wb") as file:
    pickle.dump([list(both_ways(arrays)) for arrays in pickle.load(sys.stdin.buffer)], file)
"""


def check(path, calls):
    """Each call is a list of arrays, and what Paddle Inference and paddle.jit.load must give."""
    inputs = pickle.dumps([arrays for arrays, _ in calls])
    done = subprocess.run([sys.executable, "-c", _SCRIPT, path], input=inputs, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    with open(f"{path}.results", "rb") as file:
        for ways, (_, wanted) in zip(pickle.load(file), calls, strict=True):
            for results in ways:
                for got, want in zip(results, wanted, strict=True):
                    np.testing.assert_allclose(got, want, 1e-3, 1e-3, strict=True)
