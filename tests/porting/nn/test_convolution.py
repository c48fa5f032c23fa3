from oracle.modules import module_test
from oracle.samples import sample_test

FAMILIES = (
    "_nn.convolution",
    "_nn.padding",
    "_nn.convolution_layers",
)

test_samples = sample_test(*FAMILIES)
test_modules = module_test(*FAMILIES)
