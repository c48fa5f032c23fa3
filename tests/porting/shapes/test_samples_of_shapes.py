from oracle.samples import Special, sample_test

FAMILIES = """
    broadcasting complex_views diagonals gathering indexing joining masking permuting repeating
    reshaping scattering splitting storage striding view_copies
"""

test_samples = sample_test(
    *(f"_shapes.{name}" for name in FAMILIES.split()),
    special=dict.fromkeys(["resize_", "resize_as_"], Special(values=False)),
)
