from oracle.samples import sample_test

test_samples = sample_test("_math.arithmetic", "_math.operators")
