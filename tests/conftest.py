import os

import pytest
from threadpoolctl import threadpool_limits

from wordtide.stream.resources import Resources

pytest_plugins = ["tests.servers"]


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """As in the engine. On a busy machine, more threads make small products far slower."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def resources():
    return Resources()


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("WORDTIDE_TEST_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
