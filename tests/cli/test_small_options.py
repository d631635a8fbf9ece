"""Options of record, stat and others whose whole effect is a bit of an attribute, or a line of output."""
import os
import re

import pytest
from harness import need, need_root
from machines import NO_KERNEL, NO_USER, Machine, models
from recorded import wait_until
from recordings import Field
from tracing import mount_tracefs

DATA_MAPS, BUILD_IDS_IN_MAPS, TIMES_OF_RUNNING = 1 << 17, 1 << 34, 3


@pytest.mark.parametrize("options, member, bits", [
    ("--transaction", "sample_type", Field.TRANSACTION), ("--sample-mem-info", "sample_type", Field.DATA_SRC),
    ("--data-mmap", "flags", DATA_MAPS), ("--running-time", "read_format", TIMES_OF_RUNNING)])
def test_record_sets_bits(box, options, member, bits):
    machine = Machine(box, models.intel_server)
    found = []
    for option in [], [options]:
        box.tacho("record", "-e", "cpu-clock:S" if member == "read_format" else "cycles", *option, "true")
        found.append(any(getattr(attr, member) & bits == bits for attr in machine.opened()))
    assert found == [False, True]


def test_what_record_does_anyway(box):
    box.tacho("record", "-e", "page-faults:u", "-c", 1, "--buildid-mmap", "--sample-identifier", "--timestamp-boundary", "true")
    assert re.search(r"sample_type: [^,]*IDENTIFIER", box.tacho("evlist", "-v").stdout)
    assert re.search(r"time of first sample : [1-9]", box.tacho("report", "--header-only").stdout)
    assert re.search(r"<[0-9a-f]{40}>", box.tacho("script", "--show-mmap-events").stdout)


def test_a_dry_run_starts_nothing(box):
    box.tacho("record", "--dry-run", "touch", "ran")
    assert not (box.path / "ran").exists() and not (box.path / "perf.data").exists()


def test_stat_counts_on_one_side_or_says_nothing(box):
    machine = Machine(box, models.intel_server)
    for option, excluded in ("--all-user", NO_KERNEL), ("--all-kernel", NO_USER):
        box.tacho("stat", "-e", "cycles", option, "true")
        assert {attr.flags & (NO_USER | NO_KERNEL) for attr in machine.opened()} == {excluded}
    assert not box.tacho("stat", "--quiet", "-e", "cycles", "true").stderr


def test_record_without_buffering_wakes_for_each_sample(box):
    machine = Machine(box, models.intel_server)
    for option in [], ["--no-buffering"]:
        box.tacho("record", "-e", "cycles", *option, "true")
        assert {attr.wakeup == 1 for attr in machine.opened()} == {bool(option)}


def test_stat_groups_digits(box):
    need("localedef")
    Machine(box, models.intel_server)
    (box.path / "marks.txt").write_text('LC_NUMERIC\ndecimal_point "."\nthousands_sep ","\ngrouping 3\nEND LC_NUMERIC\n')
    box.run("localedef", "-c", "-i", "./marks.txt", "./marks", status=None)  # it warns of the other categories
    box.env |= {"LOCPATH": str(box.path), "LC_ALL": "marks"}
    # glibc's newlocale never frees its copy of LOCPATH.
    (box.path / "leaks.txt").write_text("leak:argz_add_sep\n")
    box.env["LSAN_OPTIONS"] = "suppressions=leaks.txt:print_suppressions=0"
    assert " 1000 " in box.tacho("stat", "--no-big-num", "-e", "cycles", "true").stderr
    assert " 1,000 " in box.tacho("stat", "--no-big-num", "--big-num", "-e", "cycles", "true").stderr


def test_stored_counts_are_shown_by_thread(box):
    sleepers = [box.start("sleep", "100").pid for _ in range(2)]
    box.tacho("stat", "record", "-e", "faults:u", "-p", ",".join(map(str, sleepers)), "true")
    shown = box.tacho("stat", "report", "--per-thread", "-x,").stderr
    assert sorted(map(int, re.findall(r"(?m)^[^,]*-(\d+),", shown))) == sorted(sleepers)


def test_trace_gives_up_on_slow_mappings(box):
    mount_tracefs(box)
    crowd = box.start(box.build("crowd", "crowd.c", "-pthread"), "maps")
    wait_until((box.path / "ready").exists)
    said = box.tacho("trace", "--no-strings", "-F", "min", "-p", crowd.pid, "--proc-map-timeout", 0, "sleep", 0.01).stderr
    assert "timed out after 0 ms" in said


def test_the_cache_reads_another_users_file_if_forced(box):
    need_root()
    box.tacho("record", "-N", "-e", "faults:u", "-c", 1, box.build("app", "known_counts.c"), 3)
    os.chown(box.path / "perf.data", 1, 1)
    box.tacho("buildid-cache", "-M", "perf.data", status=1)
    assert "/app" in box.tacho("buildid-cache", "--force", "-M", "perf.data").stdout


def test_probe_shows_the_lines_for_tracefs(box):
    mount_tracefs(box)
    box.build("app", "known_counts.c")
    line = box.tacho("probe", "-x", "./app", "-D", "main").stdout
    plain, verbose = (box.tacho("probe", "-n", *option, "-x", "./app", "main").stderr for option in ([], ["--verbose"]))
    assert verbose == line + plain


def test_the_commands_are_listed_for_scripts(box):
    assert {"record", "report", "stat"} < set(box.tacho("--list-cmds").stdout.split())


def test_the_cache_says_what_it_does(box):
    program = box.build("app", "phases.c")
    plain, verbose = (box.tacho("buildid-cache", *option, "-u", program) for option in ([], ["--verbose"]))
    assert "app" in verbose.stdout + verbose.stderr and "app" not in plain.stdout + plain.stderr


def test_probe_leaves_out_what_it_is_told(box):
    (box.path / "two.cc").write_text("""volatile int sink;
inline __attribute__((always_inline)) void twice(int n) { sink = n; sink = n; }
__attribute__((noinline)) void first(int n) { twice(n); }
int main(int count, char **) { first(count); twice(count); }""")
    box.build("two", "two.cc", "-g", compiler="g++")

    def probe(*words, status=0):
        return box.tacho("probe", "-x", "./two", *words, status=status)

    assert len(probe("-D", "twice", "--max-probes", 2).stdout.splitlines()) == 2
    assert "--max-probes" in probe("-D", "twice", "--max-probes", 1, status=1).stderr
    assert not probe("-D", "twice", "--no-inlines", status=1).stdout
    assert "_Z5firsti" in probe("-F", "--no-demangle", "--filter", "*first*").stdout
