import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "lab", "tmux")
from chromium import Chromium  # noqa: E402
from firefox import Firefox  # noqa: E402
from harness import NEWEST_PERF, Box, need, need_root  # noqa: E402
from lab import Guest  # noqa: E402
from recorded import CLOCK, record  # noqa: E402
from tmux import Tmux  # noqa: E402

CLONE_NEWNS = 0x20000


def pytest_configure(config):
    # As root, perf mounts tracefs where it finds none. That must not outlast the tests.
    if not hasattr(config, "workerinput") and ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0:
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    # Under nohup or a shell's &, signals are ignored, and the programs under test would inherit that.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def kept_links(tmp_path_factory):
    return tmp_path_factory.mktemp("links")


def keep_links(cache, folder):
    """perf's cache has hard links to the system's libraries. Removing the last one changes their ctime, and in
    a test that runs meanwhile, tacho would refuse them for a recording that lacks their build-ids."""
    for cached in cache.glob("**/elf"):
        with contextlib.suppress(OSError):
            if cached.stat().st_nlink > 1:
                os.link(cached, folder / str(cached.stat().st_ino))


@pytest.fixture
def box(kept_links):
    with tempfile.TemporaryDirectory(prefix="tacho-") as folder:
        made = Box(Path(folder))
        yield made
        made.close()
        keep_links(made.path / "home/.debug", kept_links)


@pytest.fixture(params=[pytest.param("perf", id="installed-perf"),
                        pytest.param(NEWEST_PERF, id="newest-perf", marks=pytest.mark.once)])
def perf(request):
    need(request.param)
    return request.param


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    need("chromium")
    made = Chromium(shutil.which("chromium"), tmp_path_factory.mktemp("chromium"))
    yield made
    made.close()


@pytest.fixture
def firefox(tmp_path):
    need("firefox-esr")
    made = Firefox(shutil.which("firefox-esr"), tmp_path / "firefox")
    yield made
    made.close()


@pytest.fixture
def bpf(box):
    need_root()
    messages = record(box, *CLOCK, "-g", "-o", "trial.data", "true").messages
    if "deep stacks may be cut" in messages:
        pytest.skip(f"needs BPF: {messages}")


@pytest.fixture
def guest(box):
    return Guest(box)


@pytest.fixture
def tmux(box):
    made = Tmux(box)
    yield made
    made("kill-server", status=None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"guest", "chromium", "firefox"} & set(item.fixturenames):
            item.add_marker(pytest.mark.once)
        if item.path.parent.name == "unit":
            item.add_marker(pytest.mark.threads)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {kind: len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")}
        print(f"{count['passed']} passed, {count['failed'] + count['error']} failed, {count['skipped']} skipped")
