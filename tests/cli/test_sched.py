"""`sched` on the test's own tasks, against the kernel's account and against perf. Whole CPUs are in tests/guest."""
import json
import re

import pytest
from harness import NEWEST_PERF, TACHO, need
from sched_layouts import compare_latencies, latencies
from tracing import mount_tracefs

EVENTS = "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,sched:sched_stat_runtime"


@pytest.fixture
def program(box):
    mount_tracefs(box)
    return box.build("queue", "run_queue.c", "-pthread")


def record(box, *words):
    return box.tacho("sched", "record", "--tasks-only", "-o", "perf.data", *words)


def sheet(box, *words):
    return json.loads(box.tacho("sched", "-i", "perf.data", *words, "--json").stdout)


def check_against_the_kernel(box, accounts):
    """The thread runs on a little after it has read its account."""
    if not accounts:
        pytest.skip("needs /proc/PID/schedstat")
    _, ran, waited, turns = map(int, accounts.splitlines()[0].split())
    rows = {row["name"]: row for row in sheet(box, "latency")["rows"]}
    assert set(rows) == {"queue", "partner"}
    partner = rows["partner"]
    assert partner["count"] + partner["untimed"] >= turns >= 10
    assert 0.95 * ran <= partner["runtime_ns"] <= 2 * ran  # the hypervisor's pauses count too
    assert partner["total_ns"] - partner["max_ns"] <= 1.1 * waited and partner["total_ns"] >= 0.8 * waited


def test_tasks_only(box, program):
    check_against_the_kernel(box, record(box, "-g", program).stdout)
    history = sheet(box, "timehist", "-S", "--max-stack", "40")
    assert not history["whole_cpus"] and history["cpus"] == [] and "only some tasks" in "".join(history["notes"])
    assert [(row["name"], row["ended"]) for row in history["threads"]] == [("queue", True), ("partner", True)]
    assert sum("pass_and_spin <- partner" in row.get("stack", "") for row in history["events"]) >= 10
    assert re.search(r"=> partner:\d+", box.tacho("sched", "map", "-i", "perf.data").stdout)
    assert box.tacho("sched", "-i", "perf.data", "script").stdout == box.tacho("script", "-i", "perf.data").stdout
    assert sheet(box, "timehist", "-w", "--jobs", "1") == sheet(box, "timehist", "-w", "--jobs", "4")


def test_in_a_pid_namespace(box, program):
    """Tracepoints have other ids than samples there."""
    inside = ["unshare", "--pid", "--fork", "--mount-proc"]
    if box.run(*inside, "true", status=None).returncode:
        pytest.skip("needs a pid namespace")
    box.prefix = [*box.prefix, *inside]
    check_against_the_kernel(box, record(box, program).stdout)


def test_a_running_process(box, program):
    sleeper = box.start("sh", "-c", "while :; do sleep 0.01; done")
    record(box, "-p", sleeper.pid, "--duration", "0.5s")
    assert {row["name"] for row in sheet(box, "latency")["rows"]} in ({"sh", "sleep"}, {"sh"})


def test_perf_reads_it(box, program, perf):
    record(box, program)
    tid = next(row["tid"] for row in sheet(box, "latency")["rows"] if row["name"] == "partner")
    assert tid in latencies(box.run(*box.prefix, perf, "sched", "latency", "-p", "-i", "perf.data").stdout)


@pytest.mark.once
def test_perfs_recording_of_tasks(box, program):
    need(NEWEST_PERF, "perf")
    box.run(*box.prefix, "perf", "record", "-o", "perf.data", "-e", EVENTS, program)
    untimed = {row["tid"]: row["untimed"] for row in sheet(box, "latency", "-p")["rows"]}
    ours, perfs = (box.run(*box.prefix, *tool, "sched", "latency", "-p", "-i", "perf.data").stdout
                   for tool in ([TACHO], [NEWEST_PERF]))
    assert compare_latencies(ours, perfs, untimed) == 2
