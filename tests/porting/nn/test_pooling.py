from oracle.modules import module_test
from oracle.samples import sample_test

FAMILIES = (
    "_nn.pooling_max",
    "_nn.pooling_average",
)

test_samples = sample_test(*FAMILIES)
test_modules = module_test(*FAMILIES)
