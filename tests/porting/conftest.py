import pytest
import tensorcompat.paddle
from oracle import ledger


@pytest.fixture(autouse=True)
def installed():
    tensorcompat.paddle.install()


def pytest_collection_modifyitems(config, items):
    """The tests of the ledger come last, and only when everything that fills it has run."""
    last = [item for item in items if item.path.name == "test_ledger.py"]
    whole = not config.option.keyword and all(
        (config.rootpath / "tests/porting").is_relative_to(config.invocation_params.dir / argument)
        for argument in config.args
    )
    items[:] = [item for item in items if item not in last] + (last if whole else [])


def pytest_terminal_summary(terminalreporter):
    for table in sorted({table for table, _ in ledger.SAMPLES}):
        counts = {outcome: n for (where, outcome), n in ledger.SAMPLES.items() if where == table}
        terminalreporter.write_line(f"{table or 'results'} on torch's own samples: {counts}")
