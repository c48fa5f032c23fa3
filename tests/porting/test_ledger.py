from oracle import ledger
from tensorcompat.paddle._base import registry


def test_every_covered_name_was_compared_with_torch():
    assert sorted(set(registry.everything()) - ledger.NAMES) == []


def test_nearly_all_samples_agree_and_none_is_wrong():
    assert ledger.SAMPLES["wrong"] == 0
    assert ledger.SAMPLES["agree"] >= 0.95 * ledger.SAMPLES.total() > 0
