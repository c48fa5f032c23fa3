from oracle.samples import sample_test

FAMILIES = """broadcasting diagonals gathering indexing joining masking permuting reshaping splitting
    storage"""

test_samples = sample_test(*(f"_shapes.{name}" for name in FAMILIES.split()))
