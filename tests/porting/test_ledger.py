from oracle import ledger
from tensorcompat.paddle._base import registry


def test_every_covered_name_was_compared_with_torch():
    assert sorted(set(registry.everything()) - ledger.NAMES) == []


def test_nearly_all_samples_agree_and_none_is_wrong():
    assert not any(ledger.SAMPLES[outcome] for outcome in ("wrong", "accepted", "error", "crash"))
    assert (
        ledger.SAMPLES["agree"] + ledger.SAMPLES["both raise"] >= 0.95 * ledger.SAMPLES.total() > 0
    )
