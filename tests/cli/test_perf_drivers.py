"""Programs that run `perf` and read what it prints must get from tacho what they get from perf."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import need
from recorded import record
from recordings import ANY_BRANCH, USUAL, Event, Field, Recording, Type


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


@pytest.mark.once
def test_llvm_profgen(box):
    """It takes standard error for data, and this recording has a loss that script would note."""
    need("llvm-symbolizer", "perf")
    profgen = Path(shutil.which("llvm-symbolizer")).resolve().with_name("llvm-profgen")
    need(profgen)
    app = (box.path / box.build("app", "touch_pages.c", "-g", "-no-pie")).resolve()
    code = box.run("objdump", "-d", "--disassemble=touch", app).stdout
    origin, target = next(pair for found in re.findall(r"(?m)^ +(\w+):.*\s(?:j|b\.)\w+ +(\w+) <touch", code)
                          if (pair := [int(each, 16) for each in found])[1] < pair[0])
    offset, start = (int(each, 16) for each in re.search(r"LOAD +(\w+) (\w+) .* R E", box.run("readelf", "-lW", app).stdout).groups())
    made = Recording(Event("cycles", USUAL | Field.BRANCHES, type=0, branch_type=ANY_BRANCH))
    made.comm(1, 7, "app")
    made.add_with_trailer(Type.MMAP2, made.pack("iiQQQIIQQII", 7, 7, start, 0x1000, offset, 8, 1, 1, 0, 5, 2) + bytes(app) + b"\0", 2, 7)
    made.add_with_trailer(Type.LOST, made.words(1, 50), 3, 7)
    for time in range(10, 20):
        made.sample(time, 7, target, branches=[(origin, target, 0, 1)] * 4)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert "lost" in box.tacho("script").stderr
    profiles = []
    for program in box.program, "perf":
        box.run(profgen, "--perfdata=perf.data", f"--binary={app}", "--format=text", "--output=profile", env=as_perf(box, program))
        profiles.append((box.path / "profile").read_text())
    assert profiles[0] == profiles[1] and re.match(r"touch:[1-9]", profiles[0])


def test_script_keeps_notes_out_of_its_output(box):
    made = Recording()
    made.add_with_trailer(Type.LOST, made.words(1, 50), 3, 7)
    made.sample(10, 7, 0x1000)
    (box.path / "perf.data").write_bytes(made.as_file())
    apart = box.tacho("script")
    together = box.tacho("script", stderr=subprocess.STDOUT, start_new_session=True)
    assert "lost" in apart.stderr and together.stdout == apart.stdout
    assert "Cannot print 'addr'" in box.tacho("script", "-F", "addr", stderr=subprocess.STDOUT, status=1).stdout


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
