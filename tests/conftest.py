"""Checks on the run as a whole, which may be spread over processes, and what its parts share."""

import os
from collections import Counter

import pytest
from support.accelerator import build


@pytest.fixture(scope="session")
def accelerator(tmp_path_factory):
    """The environment of a process that has two simulated accelerators."""
    return os.environ | build(tmp_path_factory.mktemp("accelerator"))


def pytest_configure(config):
    config.ledgers = []  # one from each process that ran tests of the port


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    node.config.ledgers += getattr(node, "workeroutput", {}).get("ledgers", [])


def problems_in_ledgers(config, reporter):
    samples = Counter()
    for ledger in config.ledgers:
        samples.update({(table, outcome): n for table, outcome, n in ledger["samples"]})
    for table in sorted({table for table, _ in samples}):
        counts = {outcome: n for (where, outcome), n in samples.items() if where == table}
        reporter.write_line(f"{table or 'results'} on torch's own samples: {counts}")
    if not config.ledgers or not all(ledger["is_whole"] for ledger in config.ledgers):
        return
    if names := set.intersection(*(set(ledger["uncompared"]) for ledger in config.ledgers)):
        yield f"no test compared these covered names with torch: {' '.join(sorted(names))}"
    results = Counter({outcome: n for (table, outcome), n in samples.items() if not table})
    if not results["agree"] + results["both raise"] >= 0.95 * results.total() > 0:
        yield "fewer than 95% of torch's samples agree"


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session):
    config = session.config
    if hasattr(config, "workeroutput"):
        config.workeroutput["ledgers"] = config.ledgers
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    reporter.ensure_newline()
    problems = list(problems_in_ledgers(config, reporter))
    if reporter.stats.get("skipped"):
        problems.append("a skipped test is not a passed one: leave frameworks out with --ignore")
    for problem in problems:
        reporter.write_line(f"FAILED: {problem}", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
