"""Programs that run `perf` and read what it prints must get from tacho what they get from perf."""
import os
import re
import shutil

import pytest
from harness import need
from recorded import record


def as_perf(box, program):
    """An environment in which that program is `perf`."""
    folder = box.path / f"as-{os.path.basename(program)}"
    folder.mkdir()
    (folder / "perf").symlink_to(shutil.which(program))
    return {**box.env, "PATH": f"{folder}:{box.env['PATH']}", "TMPDIR": str(box.path)}


@pytest.mark.once
def test_perf2bolt(box):
    perf2bolt = "/usr/lib/llvm-16/bin/perf2bolt"
    need(perf2bolt, "perf")
    app = box.build("app", "touch_pages.c", "-no-pie", "-Wl,--emit-relocs")
    record(box, "-e", "page-faults:u", "-c", 1, app, 30)
    profiles = []
    for program in box.program, "perf":
        box.run(perf2bolt, "-nl", "-p", "perf.data", "-o", "profile", app, env=as_perf(box, program))
        profiles.append(sorted((box.path / "profile").read_text().splitlines()))
    assert profiles[0] == profiles[1] and any(re.fullmatch(r"1 touch\S* \w+ 30", line) for line in profiles[0])


def test_what_cpythons_tests_ask(box):
    env = as_perf(box, box.program)
    assert "perf.data" in box.run("perf", "--help", env=env).stdout
    version = box.run("perf", "--version", env=env).stdout.split()[2].split("-")[0]
    assert tuple(map(int, version.split("."))) >= (6, 6)


def test_the_log_of_opened_events(box):
    opened = r"config: 0x2 \(PERF_COUNT_SW_PAGE_FAULTS\).*\nsys_perf_event_open: pid [1-9].* = \d"
    assert re.search(opened, box.tacho("--debug", "verbose=2,stderr", "stat", "-e", "faults:u", "true").stderr)
    assert "perf_event_attr" not in box.tacho("--debug", "verbose=0", "stat", "-e", "faults:u", "true").stderr
    assert "perf_event_attr" not in box.tacho("--debug-file", "log", "record", "-e", "faults:u", "true").stderr
    assert re.search(opened, (box.path / "log").read_text())
    assert "own insides" in box.tacho("--debug", "ordered-events", "report", status=129).stderr
