import random


def test_a_seeded_few_text_architectures(real, agree):
    for name in ["llama", "mixtral", *random.Random(0).sample(real("text_models.names"), 6)]:
        agree("text_models.outputs_and_gradients", name)
