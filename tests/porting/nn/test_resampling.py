from oracle.samples import sample_test

FAMILIES = "_nn.interpolation", "_nn.sampling", "_nn.folding", "_nn.shuffles"

test_samples = sample_test(*FAMILIES)
