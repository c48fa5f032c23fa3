import pytest


def pytest_sessionfinish(session):
    """A skipped test is not a passed one. To leave out the frameworks, use --ignore."""
    if session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
