import os

import pytest
import tensorcompat.paddle
from oracle import ledger
from tensorcompat.paddle._base import registry


@pytest.fixture(autouse=True)
def installed():
    tensorcompat.paddle.install()


def pytest_sessionfinish(session):
    """Hand in the ledger. Names are missed only when everything that fills it has run."""
    config = session.config
    is_partial = config.option.keyword or config.option.collectonly or config.getoption("lf", False)
    is_whole = not (is_partial or "OPS" in os.environ) and all(
        (config.rootpath / "tests/porting").is_relative_to(config.invocation_params.dir / argument)
        for argument in config.args
    )
    uncompared = sorted(set(registry.everything()) - ledger.NAMES) if is_whole else []
    samples = [[table or "", outcome, n] for (table, outcome), n in ledger.SAMPLES.items()]
    config.ledgers.append({"is_whole": is_whole, "uncompared": uncompared, "samples": samples})
