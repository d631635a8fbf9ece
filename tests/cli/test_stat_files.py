"""stat record and stat report, and perf on the other side of each."""
import os
import random
import shutil

import pytest
from counts import json_lines, values
from harness import need, need_shared
from machines import HARDWARE, Machine, models

EVENTS = "task-clock:u,faults:u,duration_time"


def report(box, *options, **more):
    return json_lines(box.tacho("stat", "report", "-j", *options, **more).stderr)


def counts(text):
    """The counts in the layout for people, which is all that perf's report has."""
    rows = (line.split("#")[0].split() for line in text.splitlines())
    return [row for row in rows if row and row[-1].endswith(":u")]


@pytest.mark.parametrize("options", [[], ["-I", "10"]], ids=str)
def test_the_report_is_what_was_counted(box, options):
    app = box.build("app", "known_counts.c")
    live = json_lines(box.tacho("stat", "record", "-j", *options, "-e", EVENTS + ",r0:pppu", app, 3000).stderr)
    assert report(box) == live and sum(values([line]).get("faults:u", 0) for line in live
                                       if line["event-runtime"]) >= 3000
    assert (box.path / "perf.data").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("options", [[], ["-I", "10"]], ids=str)
def test_perf_reads_ours(box, perf, options):
    live = box.tacho("stat", *options, "record", "-e", "task-clock:u,faults:u", "sleep", "0.03").stderr
    read = counts(box.run(perf, "stat", "report").stderr)
    # After the first interval perf 7.2 shows running totals.
    assert read[:2] == counts(live)[:2] != [] and len(read) == len(counts(live))


@pytest.mark.parametrize("options", [[], ["-I", "100"]], ids=str)
def test_we_read_perfs(box, perf, options):
    live = box.run(perf, "stat", "record", "-o", "perf.data", *options, "-e", "task-clock:u,faults:u",
                   "sleep", "0.15").stderr
    assert counts(box.tacho("stat", "report").stderr) == counts(live) != []


def test_a_system_wide_file_of_perf(box):
    need("perf")
    path = need_shared("lab/recordings/stat-record.data")
    stored = [line.split() for line in box.run("perf", "script", "-f", "-i", path).stdout.splitlines()[1:]]
    faults = [float(row[2]) for row in stored if row[-1] == "page-faults"]
    assert values(report(box, "-f", "-i", path))["page-faults"] == sum(faults)
    for option in "-A", "--per-core":
        assert [float(line["counter-value"]) for line in report(box, "-f", "-i", path, option)
                if line["event"] == "page-faults"] == faults


@pytest.mark.parametrize("option", ["-A", "--per-core", "--per-socket", "--per-die", "--per-node"])
def test_the_grouping_can_be_chosen_later(box, option):
    machine = Machine(box, models.intel_server)
    for cpu in range(8):
        machine.count(2**cpu, f"type={HARDWARE}", f"cpu={cpu}")
    for node in range(2):
        cpus = [link.parent.name[3:] for link in machine.root.glob(f"sys/devices/system/cpu/*/node{node}")]
        machine.write(f"sys/devices/system/node/node{node}/cpulist", ",".join(sorted(cpus)))
        machine.write(f"sys/devices/system/node/node{node}/meminfo", f"Node {node} MemTotal: 1024 kB")
    arguments = "-j", "-C", "1-6", "-e", "cycles,power/energy-pkg/", "true"
    box.tacho("stat", "record", *arguments)
    assert report(box, option) == json_lines(box.tacho("stat", option, *arguments).stderr)


def test_hybrid_counts_are_not_inflated_later(box):
    machine = Machine(box, models.intel_hybrid)
    machine.count(100, f"type={HARDWARE}", enabled=10, running=5)
    box.tacho("stat", "record", "-e", "cycles", "true")
    assert values(report(box)) == {"cpu_atom/cycles/": 100, "cpu_core/cycles/": 100}


def test_through_a_pipe(box):
    done = box.tacho("stat", "record", "-j", "-o", "-", "-e", "faults:u", "echo", "hello", text=False)
    assert b"hello" in done.stderr
    back = box.tacho("stat", "report", "-j", "-i", "-", input=done.stdout, text=False)
    assert json_lines(back.stderr.decode()) == json_lines(done.stderr.decode()) != []


def test_mistakes_lose_nothing(box):
    box.tacho("stat", "record", "-e", "faults:u", "true")
    before = (box.path / "perf.data").read_bytes()
    box.tacho("stat", "record", "nonesuch", status=1)
    box.tacho("stat", "record", "-r", "2", "true", status=129)
    assert "no counts by CPU" in box.tacho("stat", "report", "-A", status=129).stderr
    assert (box.path / "perf.data").read_bytes() == before and not (box.path / "perf.data.old").exists()
    assert "cannot run 'record'" in box.tacho("stat", "--", "record", status=1).stderr
    box.tacho("record", "true")
    assert "holds no counts" in box.tacho("stat", "report", status=1).stderr


def test_a_damaged_file_never_crashes(box):
    Machine(box, models.intel_server)
    box.tacho("stat", "record", "-a", "-e", "cycles,task-clock", "true")
    whole, chance = (box.path / "perf.data").read_bytes(), random.Random(1)
    for _ in range(60):
        broken = bytearray(whole)
        for _ in range(4):
            broken[chance.randrange(len(broken))] = chance.choice([0, 1, 0x7f, 0xff])
        (box.path / "broken").write_bytes(broken[:chance.choice([len(broken), chance.randrange(len(broken))])])
        assert box.tacho("stat", "report", "-i", "broken", "--per-core", status=None).returncode in (0, 1, 129)


@pytest.mark.parametrize("command", [["record"], ["stat", "record"]], ids=str)
def test_a_machine_without_sysfs_can_be_described(box, command):
    shutil.rmtree(Machine(box, models.intel_hybrid).root / "sys")
    box.tacho(*command, "-e", "cpu-clock", "true")
    assert f"# nrcpus online : {os.sysconf('SC_NPROCESSORS_ONLN')}\n" in box.tacho("report", "--header-only").stdout
