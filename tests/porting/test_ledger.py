from collections import Counter

from oracle import ledger
from tensorcompat.paddle._base import registry


def test_every_covered_name_was_compared_with_torch():
    assert sorted(set(registry.everything()) - ledger.NAMES) == []


def test_nearly_all_samples_agree_and_none_is_wrong():
    assert not {outcome for _, outcome in ledger.SAMPLES} & {"wrong", "accepted", "error", "crash"}
    counts = Counter({key[1]: count for key, count in ledger.SAMPLES.items() if not key[0]})
    assert counts["agree"] + counts["both raise"] >= 0.95 * counts.total() > 0
