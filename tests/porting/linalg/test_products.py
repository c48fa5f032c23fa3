from oracle.samples import sample_test

test_samples = sample_test("_linalg.products", "_linalg.contractions", "_linalg.norms")
