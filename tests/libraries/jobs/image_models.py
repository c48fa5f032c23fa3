"""The smallest model of every family of timm, on the smallest picture that it takes."""

import contextlib
import math

import timm
import timm.loss
import timm.optim
import torch
from torch.nn.modules.module import register_module_parameter_registration_hook

from libraries.jobs.deploying import deployed
from libraries.jobs.weights import shared

_SIDE, _INCEPTION_SIDE = 64, 96
_KEPT = 200  # elements of each gradient, besides its norm


def _size(name, limit):
    """The number of parameters. To save time, the count stops once it is over the limit."""
    size = 0

    def count(module, name, parameter):
        nonlocal size
        size += 0 if parameter is None else parameter.numel()
        if size > limit:
            raise OverflowError

    hook = register_module_parameter_registration_hook(count)
    with hook, torch.device("meta"), contextlib.suppress(OverflowError):
        timm.create_model(name)
    return size


def families():
    return [family for family in sorted(timm.list_modules()) if timm.list_models(module=family)]


def smallest(family):
    """Models that timm makes only for its own tests do not count."""
    names = timm.list_models(module=family, exclude_filters="test_*")
    likely = ("atto", "nano", "xs", "tiny", "_t", "small")
    best = math.inf, None
    for name in sorted(names, key=lambda name: [word not in name for word in likely]):
        best = min(best, (_size(name, best[0]), name))
    return best[1]


def names():
    return list(filter(None, map(smallest, families())))


def tiny_model(name):
    """In eval mode. Scales and biases are moved off 0 and 1, which may hide a branch."""
    model = timm.create_model(name, num_classes=10)
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.squeeze().ndim < 2:
                parameter += 0.1 * torch.randn(parameter.shape)
    return model.eval()


def noise(*shape):
    """The same to the last bit on both sides, which `randn` is not."""
    return 4 * torch.rand(shape) - 2


def example_inputs(model):
    """Two pictures: with one, torch 2.13's batch norm misreads a transposed gradient."""
    config = model.pretrained_cfg
    if config.get("fixed_input_size"):
        return {"x": noise(2, *config["input_size"])}
    least = _INCEPTION_SIDE if "inception_" in config["architecture"] else _SIDE
    side = max(least, *config.get("min_input_size") or [0])
    return {"x": noise(2, 3, side, side)}


def _digest(gradient):
    if gradient is None:
        return None
    places = torch.linspace(0, gradient.numel() - 1, _KEPT, dtype=torch.float64).long()
    return gradient.flatten()[places], gradient.double().norm().float()


def outputs_and_gradients(name, dtype="float32", weights=None):
    dtype = getattr(torch, dtype)
    model = shared(tiny_model(name), weights).to(dtype)
    output = model(example_inputs(model)["x"].to(dtype))
    (output * noise(*output.shape)).mean().backward()
    return output, {name: _digest(parameter.grad) for name, parameter in model.named_parameters()}


def predictions(name, free):
    """At the example's size and at another. A `free` of 1 frees the batch, and 2 all sizes."""
    model = tiny_model(name)
    example = example_inputs(model)
    batch, channels, *sides = example["x"].shape
    other = torch.randn(batch + (free > 0), channels, *(side + 32 * (free > 1) for side in sides))
    run = deployed(model, example, [{}, {0: "batch"}, {0: "batch", 2: "height", 3: "width"}][free])
    return run(example), run({"x": other})


def train(name):
    """The losses of a few steps, with drop path and timm's own optimizer, and then a prediction."""
    model = timm.create_model(name, num_classes=10, drop_path_rate=0.1)
    optimizer = timm.optim.create_optimizer_v2(model, "sgd", lr=1e-3, weight_decay=1e-2)
    pictures, labels = example_inputs(model)["x"], torch.tensor([3, 7])
    losses = []
    for _ in range(3):
        losses.append(timm.loss.LabelSmoothingCrossEntropy()(model(pictures), labels))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    return losses, model.eval()(pictures)


def predict_pretrained(name):
    model = timm.create_model(name, pretrained=True).eval()
    return model(**example_inputs(model))


def exported_predictions(name, pretrained, path):
    model = timm.create_model(name, pretrained=pretrained).eval()
    shapes = (1, 3, 224, 224), (2, 3, 160, 192), (3, 3, 64, 65), (1, 3, 97, 256)
    example, *calls = ({"x": torch.randn(shape)} for shape in shapes)
    run = deployed(model, example, {0: "batch", 2: "height", 3: "width"}, path=path)
    return [([*call.values()], run(call)) for call in calls]
