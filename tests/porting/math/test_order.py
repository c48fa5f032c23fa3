from oracle.samples import sample_test

test_samples = sample_test("_math.sorting", "_math.searching", "_math.distinct")
