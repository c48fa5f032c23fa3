from oracle.samples import sample_test

test_samples = sample_test(
    "_math.unary",
    "_math.binary",
    "_math.special",
    "_math.powers",
    "_math.comparison",
    "_math.bitwise",
    "_math.selection",
)
