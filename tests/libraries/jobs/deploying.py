"""What a job predicts with: on torch the model, and on the port its exported program."""

import sys
import tempfile
import warnings

import torch


def deployed(model, example, free, chosen=lambda result: result, path=None):
    """A function of a dict like `example`, in all of whose tensors the axes `free` may change."""
    names = [name for name, value in example.items() if isinstance(value, torch.Tensor)]

    def predict(*tensors):
        return chosen(model(**{**example, **dict(zip(names, tensors, strict=True))}))

    run = torch.no_grad()(predict)
    if "tensorcompat" in sys.modules:
        from tensorcompat.paddle import export

        tensors = [example[name] for name in names]
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path = path or f"{folder}/program"
            run = export(predict, tensors, path, dynamic_shapes=[free] * len(names))
    return lambda inputs: run(*(inputs[name] for name in names))
