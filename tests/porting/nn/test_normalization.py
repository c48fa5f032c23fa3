from oracle.modules import module_test
from oracle.samples import sample_test

FAMILIES = (
    "_nn.normalization",
    "_nn.normalization_builtins",
    "_nn.normalization_layers",
)

test_samples = sample_test(*FAMILIES)
test_modules = module_test(*FAMILIES)
