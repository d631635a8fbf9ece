"""The command lines of recorded processes: whose they are, and that they can be left out."""
import json
import struct
import subprocess

import pytest
from recorded import CLOCK, leaves, record
from recordings import EXEC, Recording

NOT_READ = " [arguments not read]"
COMMAND_LINES = 247


@pytest.fixture
def app(box):
    return box.build("app", "arguments.c")


def lines_by_function(box, *options):
    event, = json.loads(box.tacho("report", "--json", "-s", "symbol,cmdline", *options).stdout)["events"]
    found = {}
    for row in event["rows"]:
        found.setdefault(row["keys"]["symbol"], set()).add(row["keys"]["cmdline"])
    return found


def test_each_program_of_a_process_has_its_own_and_a_fork_its_parents(box, app, perf):
    record(box, *CLOCK, app, "exec", app, "fork", "two words", "", "\x1b[2J")
    found, last = lines_by_function(box), "./app fork 'two words' '' \x1b[2J"
    assert found["before_exec"] == {f"./app exec {last}"} and found["in_last"] == found["in_child"] == {last}
    assert lines_by_function(box, "--jobs", 1) == found
    for text in box.tacho("script", "-F", "tid,cmdline").stdout, box.tacho("report", "-s", "cmdline").stdout:
        assert "./app fork 'two words'" in text and "\x1b" not in text and "unknown kind" not in text
    assert leaves(box, perf=perf)["in_last"]


def test_a_program_that_is_gone_too_soon_never_gets_the_next_ones_arguments(box, app):
    record(box, *CLOCK, "-F", 10000, *[app, "quick-exec"] * 20, app, "last")
    found = lines_by_function(box)
    assert found["in_last"] == {"./app last"}
    assert "app" + NOT_READ in found["before_exec"]
    assert all(line == "app" + NOT_READ or line.startswith("./app quick-exec") for line in found["before_exec"])


def test_a_running_process_has_its_line_in_every_file_of_a_series(box, app):
    running = box.start(app, "wait", "x" * 20000, stdout=subprocess.PIPE)
    running.stdout.readline()
    box.tacho("record", *CLOCK, "-p", running.pid, "--switch-output=1s", "--duration", "1800ms")
    files = sorted(box.path.glob("perf.data.*"))
    assert len(files) == 2
    for path in files:
        assert lines_by_function(box, "-i", path)["in_last"] == {("./app wait " + "x" * 20000)[:16384] + " [cut]"}


def test_they_can_be_left_out(box, app):
    record(box, *CLOCK, "--no-command-lines", "-o", "without.data", app, "last", "hunter2")
    assert "./app [arguments left out]" in box.tacho("report", "--header-only", "-i", "without.data").stdout
    record(box, *CLOCK, "-g", app, "last", "hunter2")
    box.tacho("inject", "--no-command-lines", "-i", "perf.data", "-o", "stripped.data")
    assert (box.path / "perf.data").read_bytes().count(b"hunter2") > 1
    for name in "without.data", "stripped.data":
        assert b"hunter2" not in (box.path / name).read_bytes()
        for options in ("report", "-s", "cmdline"), ("script", "-F", "cmdline"), ("flame", "--command-lines"):
            assert "holds no command lines" in box.tacho(*options, "-i", name, status=1).stderr
    for command in ["report"], ["report", "--json"], ["script"], ["flame", "-o", "-"], ["export", "--format", "firefox"]:
        assert "hunter2" not in box.tacho(*command).stdout, command
    for command in ["flame", "-o", "-"], ["export", "--format", "trace-event"]:
        assert "hunter2" not in box.tacho(*command).stdout and "hunter2" in box.tacho(*command, "--command-lines").stdout


@pytest.mark.parametrize("order", "<>")
def test_an_exec_or_a_new_holder_of_the_id_ends_a_line(box, order):
    made = Recording(order=order)
    entries = [(0, 10, b"make\0-j2\0"), (30, 11, b"cc\0a.c\0")]
    made.features[COMMAND_LINES] = made.pack("I", 1) + b"".join(
        struct.pack(order + "QIII", time, pid, 0, len(words)) + words for time, pid, words in entries)
    made.comm(0, 10, "make")
    made.comm(0, 12, "other")
    made.fork(10, 11, 10)
    made.comm(20, 11, "sh", EXEC)
    made.comm(30, 11, "cc", EXEC)
    made.fork(40, 11, 12)
    for time in 15, 25, 35, 45:
        made.sample(time, 11, 0x50)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert [line.strip() for line in box.tacho("script", "-F", "cmdline").stdout.splitlines()] == [
        "make -j2", "sh" + NOT_READ, "cc a.c", "other" + NOT_READ]
