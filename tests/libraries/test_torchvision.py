import numpy as np
import pytest

BOTH = {
    "Resize": (9,),
    "RandomResizedCrop": (10,),
    "RandomCrop": (12, 2),
    "FiveCrop": (6,),
    "Pad": (2, 0, "reflect"),
    "RandomVerticalFlip": (),
    "RandomRotation": (30,),
    "RandomAffine": (20, (0.1, 0.2), (0.8, 1.2), 5),
    "RandomPerspective": (0.4, 1),
    "ColorJitter": (0.4, 0.4, 0.4, 0.1),
    "Grayscale": (3,),
    "GaussianBlur": (3,),
    "RandomAutocontrast": (1,),
    "RandomAdjustSharpness": (2, 1),
}
TRANSFORMS = [
    *((name, args, kind) for name, args in BOTH.items() for kind in ("float", "uint8")),
    ("Normalize", ((0.5, 0.4, 0.3), (0.2, 0.3, 0.4)), "float"),
    ("RandomErasing", (1,), "float"),
    ("ElasticTransform", (10.0, 2.0), "float"),
    ("RandomEqualize", (1,), "uint8"),
    ("RandomPosterize", (3, 1), "uint8"),
    *((name, (), "pil") for name in ("AutoAugment", "RandAugment", "TrivialAugmentWide")),
]


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v3_small", "shufflenet_v2_x0_5"])
def test_a_classifier_predicts_and_gives_gradients(agree, name):
    agree("vision.classifier", name)


def test_a_detector_trains_and_predicts(agree):
    *_, found = agree("vision.detector")
    assert len(found[0]["boxes"].array)


def test_nms_and_roi_align(agree):
    agree("vision.box_operators")


def test_datasets_give_the_same_batches(real, agree, tmp_path):
    real("vision.write_datasets", tmp_path)
    assert all(len(batches) == 2 for batches in agree("vision.batches", tmp_path))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("name", "args", "kind"), TRANSFORMS)
def test_a_seeded_transform(agree, version, name, args, kind):
    agree("vision.transformed", version, name, args, kind)


@pytest.mark.parametrize("version", [1, 2])
def test_augmix_differs_only_where_a_mixed_pixel_is_rounded(real, ported, version):
    got, want = (
        side("vision.transformed", version, "AugMix", (), "pil") for side in (ported, real)
    )
    errors = np.array([abs(a.array.astype(int) - b.array) for a, b in zip(got, want, strict=True)])
    assert errors.max() <= 1
    assert errors.mean() < 0.02


def test_boxes_and_masks_follow_their_image(agree):
    agree("vision.annotated_sample", tolerance=1e-4)  # computed in float32, then widened


def test_cutmix_and_mixup(agree):
    agree("vision.mixed_batch")
