from oracle.samples import sample_test

test_samples = sample_test("_math.reductions", "_math.extremes", "_math.moments")
