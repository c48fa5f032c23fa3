import os


def test_a_convolutional_model_trains(agree):
    agree("image_models.train", "test_resnet", tolerance=1e-3)


def test_a_few_families(agree):
    for name in ["convnext_atto", "mobilevit_xxs", "test_vit"]:
        agree("image_models.outputs_and_gradients", name)


if os.environ.get("PRETRAINED"):

    def test_a_pretrained_model_predicts(agree):
        agree("image_models.predict_pretrained", "resnet18.a1_in1k")


def test_a_model_is_exported(agree_exported):
    pretrained = bool(os.environ.get("PRETRAINED"))
    name = "resnet18.a1_in1k" if pretrained else "test_resnet"
    agree_exported("image_models.exported_predictions", name, pretrained)
