import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
from harness import NEWEST_PERF, Box, need  # noqa: E402


@pytest.fixture
def box():
    with tempfile.TemporaryDirectory(prefix="tacho-") as folder:
        made = Box(Path(folder))
        yield made
        made.close()


@pytest.fixture(params=["perf", NEWEST_PERF], ids=["installed-perf", "newest-perf"])
def perf(request):
    need(request.param)
    return request.param


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        count = {kind: len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")}
        print(f"{count['passed']} passed, {count['failed'] + count['error']} failed, {count['skipped']} skipped")
