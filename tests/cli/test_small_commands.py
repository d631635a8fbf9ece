"""data convert, check and kallsyms, and the commands that are refused."""
import json

import pytest
from harness import NEWEST_PERF, need, need_root
from machines import Machine, models
from recordings import Recording
from sched_recordings import small_history

CALLS = """#include "spin.h"
FUNCTION void leaf(void) { SPIN(30); }
int main(void) { leaf(); return 0; }
"""


def converted(box, *options):
    return json.loads(box.tacho("data", "convert", "--to-json", "-", *options).stdout)


@pytest.mark.once
@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_the_json_holds_what_perfs_does(box, stacks):
    need(NEWEST_PERF)
    (box.path / "calls.c").write_text(CALLS)
    box.run(NEWEST_PERF, "record", "-e", "cpu-clock:u", *stacks, "-o", "perf.data", box.build("calls", "calls.c"))
    box.run(NEWEST_PERF, "data", "convert", "--to-json", "theirs.json")
    ours, theirs = converted(box), json.loads((box.path / "theirs.json").read_text())
    assert ours["headers"] == theirs["headers"] and len(ours["samples"]) == len(theirs["samples"])
    pairs = [pair for pair in zip(ours["samples"], theirs["samples"]) if pair[1]["callchain"][0].get("symbol") == "leaf"]
    assert pairs
    for own, other in pairs:
        assert own.pop("callchain")[:2] == other.pop("callchain")[:2] and own.items() >= other.items()


def test_a_tracepoints_fields_hide_nothing(box):
    (box.path / "perf.data").write_bytes(small_history().as_file())
    sample = converted(box, "--time", "0.0012,0.0013")["samples"]
    assert [(each["event"], each["common_pid"], each["pid"], each["comm"]) for each in sample] == [
        ("sched:sched_wakeup_new", 10, "11", "t11")]


def test_the_json_is_the_same_for_any_number_of_threads(box):
    made = Recording()
    made.comm(1, 7, 'a"\\\x1b')
    for time in range(2, 30000):
        made.sample(time, 7, time)
    (box.path / "perf.data").write_bytes(made.as_file())
    samples = converted(box, "--jobs", 4)["samples"]
    assert [sample["timestamp"] for sample in samples] == list(range(2, 30000)) and samples[0]["comm"] == 'a"\\\x1b'
    assert converted(box, "--pid", 1)["samples"] == []


def test_a_file_is_replaced_only_by_force(box):
    (box.path / "perf.data").write_bytes(small_history().as_file())
    (box.path / "out").write_text("mine")
    assert "--force" in box.tacho("data", "convert", "--to-json", "out", status=1).stderr
    assert (box.path / "out").read_text() == "mine"
    assert "wrote 15 samples" in box.tacho("data", "convert", "--to-json", "out", "-f").stderr
    box.tacho("data", "convert", "--to-json", "perf.data", "-f", status=129)


def test_check_tells_by_its_status(box):
    assert box.tacho("check", "feature", "ZSTD,have_lzma_support").stdout == (
        "                  zstd: [ on  ]  # HAVE_ZSTD_SUPPORT\n                  lzma: [ on  ]  # HAVE_LZMA_SUPPORT\n")
    assert "[ OFF ]" in box.tacho("check", "feature", "zstd,libperl", status=1).stdout
    assert "Unknown feature 'x'" in box.tacho("check", "feature", "x", status=1).stderr
    assert box.tacho("check", "-q", "feature", "libpython").stdout == ""
    box.env["PATH"] = "/nowhere"
    assert box.tacho("check", "feature", "libpython", "--quiet", status=1).stdout == ""


@pytest.mark.once
def test_check_knows_each_feature_of_perfs(box):
    need(NEWEST_PERF)
    names = [line.split(":")[0].strip() for line in box.run(NEWEST_PERF, "version", "--build-options").stdout.splitlines()[1:]]
    assert box.tacho("check", "feature", ",".join(names), status=1).stderr == ""


@pytest.mark.once
def test_kallsyms_is_the_newest_perfs(box):
    need(NEWEST_PERF)
    need_root()
    assert box.tacho("kallsyms", "schedule", "no_such").stdout == box.run(NEWEST_PERF, "kallsyms", "schedule", "no_such").stdout


def test_kallsyms_finds_aliases_namesakes_and_modules(box):
    machine = Machine(box, models.intel_server)
    machine.write("proc/kallsyms", "1000 T alias\n1000 T first\n1040 t twice\n1080 T last\n9000 t twice\t[m]\n9010 t end\t[m]")
    done = box.tacho("kallsyms", "-v", "alias,twice")
    assert done.stdout.splitlines() == ["alias: [kernel] [kernel.kallsyms] 0x1000-0x1040 (0x1000-0x1040)",
                                        "twice: [kernel] [kernel.kallsyms] 0x1040-0x1080 (0x1040-0x1080)",
                                        "twice: [m] [m] 0x9000-0x9010 (0x9000-0x9010)"]
    assert ": 6" in done.stderr
    machine.write("proc/kallsyms", "0000 T first")
    assert "hides its addresses" in box.tacho("kallsyms", "first", status=1).stderr


@pytest.mark.parametrize("line", ["bench", "kmem", "kwork", "ftrace", "timechart", "iostat", "daemon", "test",
                                  "data convert --to-ctf out", "script -s x.pl", "script -g perl", "--exec-path"])
def test_what_is_refused_has_a_pointer(box, line):
    done = box.tacho(*line.split(), status=None)
    first, pointer = done.stderr.splitlines()
    assert done.returncode and "not built" in first and "'" in pointer + "'" * line.startswith("--") and "--help" not in pointer


def test_options_are_listed(box):
    assert "--buildid-dir" in box.tacho("--list-opts").stdout.split()
    assert box.tacho("--list-opts", "kallsyms").stdout == "--help --verbose\n"
