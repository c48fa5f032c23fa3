from oracle.modules import module_test
from oracle.samples import Special, sample_test

RANDOM = Special(values=False)

test_samples = sample_test(
    "_nn.activations", "_nn.softmax", special={"nn.functional.rrelu": RANDOM}
)
test_modules = module_test("_nn.activations", "_nn.activations_learned", "_nn.softmax")
