"""torchvision."""

import pickle
import struct
from pathlib import Path

import numpy as np
import torch
import torchvision
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, models, ops, tv_tensors, utils
from torchvision import transforms as v1
from torchvision.transforms import v2


def _plain_nms(boxes, scores, threshold):
    overlaps, kept = ops.box_iou(boxes, boxes), []
    for at in scores.argsort(descending=True, stable=True).tolist():
        if not (overlaps[at, kept] > threshold).any():
            kept.append(at)
    return torch.tensor(kept, dtype=torch.long)


if not torchvision.extension._has_ops():
    # Beside torch's CPU wheel the compiled operators do not load. torchvision has a `roi_align` in
    # Python, and `nms` is by its definition.
    torch.compiler.set_stance("force_eager")
    torch.library.impl("torchvision::nms", "CPU", _plain_nms)
    ops.boxes._assert_has_ops = lambda: None


def pixels(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def classifier(name, size=32):
    model = models.get_model(name, num_classes=5).eval()
    output = model(torch.rand(2, 3, size, size))
    output.square().sum().backward()
    parameters = list(model.parameters())
    return output, parameters[0].grad, parameters[-1].grad


def detector():
    backbone = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3, 4), torch.nn.Tanh())
    backbone.out_channels = 8
    model = models.detection.MaskRCNN(
        backbone,
        num_classes=3,
        min_size=48,
        max_size=48,
        rpn_anchor_generator=models.detection.rpn.AnchorGenerator(((16, 24),), ((1.0,),)),
        rpn_post_nms_top_n_train=6,
        rpn_post_nms_top_n_test=6,
        box_detections_per_img=3,
    )
    images = [torch.rand(3, 40, 40)]
    target = {
        "boxes": torch.tensor([[4.0, 6, 24, 30]]),
        "labels": torch.tensor([1]),
        "masks": torch.ones(1, 40, 40, dtype=torch.uint8).tril(),
    }
    losses = model(images, [target])
    sum(losses.values()).backward()
    with torch.no_grad():
        return losses, backbone[0].weight.grad, model.eval()(images)


def box_operators():
    corners = torch.rand(20, 2) * 10
    boxes, scores = torch.cat([corners, corners + 2 + torch.rand(20, 2) * 4], 1), torch.rand(20)
    features = torch.rand(1, 2, 16, 16, requires_grad=True)
    aligned = ops.roi_align(features, [boxes[:3]], 3, 0.9, aligned=True)
    aligned.square().sum().backward()
    kept = ops.nms(boxes, scores, 0.3), ops.batched_nms(boxes, scores, torch.arange(20) % 2, 0.3)
    return kept, aligned, features.grad, ops.box_iou(boxes, boxes)


def write_datasets(folder):
    for number, image in enumerate(pixels(6, 20, 24, 3)):
        path = Path(folder, "photos", "ab"[number % 2], f"{number}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    raw = Path(folder, "MNIST", "raw")
    raw.mkdir(parents=True)
    for part in ("train", "t10k"):
        images = struct.pack(">4i", 2051, 6, 28, 28) + pixels(6, 28, 28).tobytes()
        (raw / f"{part}-images-idx3-ubyte").write_bytes(images)
        labels = struct.pack(">2i", 2049, 6) + bytes(range(6))
        (raw / f"{part}-labels-idx1-ubyte").write_bytes(labels)


def batches(folder):
    augment = [v1.RandomResizedCrop(12), v1.RandomHorizontalFlip(), v1.ToTensor()]
    photos = datasets.ImageFolder(Path(folder, "photos"), v1.Compose(augment))
    digits = datasets.MNIST(folder, transform=v2.Compose([v2.ToImage(), v2.RandomCrop(20)]))
    return [
        list(DataLoader(dataset, 4, shuffle=True, num_workers=workers))
        for dataset in (photos, digits)
        for workers in (0, 1)
    ]


def transformed(version, name, args, kind):
    image = Image.fromarray(pixels(18, 22, 3))
    if kind != "pil":
        image = v1.PILToTensor()(image) if kind == "uint8" else v1.ToTensor()(image)
    transform = getattr({1: v1, 2: v2}[version], name)(*args)
    results = [transform(image) for _ in range(3)]
    return [np.asarray(result) if kind == "pil" else result for result in results]


def annotated_sample():
    sample = {
        "image": tv_tensors.Image(torch.rand(3, 24, 32)),
        "boxes": tv_tensors.BoundingBoxes(
            [[2.0, 3, 20, 18], [10, 8, 30, 22]], format="XYXY", canvas_size=(24, 32)
        ),
        "mask": tv_tensors.Mask(torch.randint(2, (2, 24, 32), dtype=torch.uint8)),
        "labels": torch.tensor([1, 2]),
    }
    steps = v2.Compose(
        [
            v2.RandomPhotometricDistort(p=1),
            v2.RandomZoomOut(p=1, side_range=(1, 1.5)),
            v2.RandomIoUCrop(),
            v2.RandomHorizontalFlip(1),
            v2.RandomAffine(10, (0.1, 0.1)),
            v2.Resize((16, 16)),
            v2.SanitizeBoundingBoxes(),
            v2.ToDtype({tv_tensors.Image: torch.float64, "others": None}),
        ]
    )
    result = pickle.loads(pickle.dumps(steps(sample)))
    with tv_tensors.set_return_type("TVTensor"):
        kept = result["boxes"] + 1
    values = [*result.values(), result["image"] + 1, result["image"].clone(), kept]
    kinds = [type(value).__name__ for value in values]
    return result, kinds, kept.canvas_size, repr(sample["boxes"])


def mixed_batch():
    mix = v2.RandomChoice([v2.CutMix(num_classes=3), v2.MixUp(num_classes=3)])
    results = [mix(torch.rand(4, 3, 8, 8), torch.tensor([0, 1, 2, 1])) for _ in range(4)]
    return results, utils.make_grid(results[0][0], 2, normalize=True)
