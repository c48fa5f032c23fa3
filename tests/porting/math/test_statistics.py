from oracle.samples import sample_test

test_samples = sample_test(
    "_math.statistics", "_math.histograms", "_math.cumulative", "_math.calculus"
)
