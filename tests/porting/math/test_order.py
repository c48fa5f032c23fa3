from oracle.samples import Special, sample_test


def values_and_what_is_indexed(torch, result, input, *args, **kwargs):
    """Which of several equal elements is named is not specified, so long as it is one of them."""
    if input.dtype == torch.float32:
        return result
    dims = [value for value in args if type(value) is int]
    return result.values, result.indices.shape


test_samples = sample_test(
    "_math.sorting",
    "_math.searching",
    "_math.distinct",
    special=dict.fromkeys(["kthvalue", "mode"], Special(canonical=values_and_what_is_indexed)),
)
