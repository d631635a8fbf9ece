"""Why threads waited, for whom and for how long, in a program whose waits are known."""
import json
import os
import re
import statistics
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import need, need_root
from recorded import Recorder, record, wait_until

MS = 1e6


def run(box, mode, *options):
    need_root()
    app = box.build("app", "wait_causes.c", "-pthread", "-fomit-frame-pointer")
    return box.tacho("record", "--off-cpu", *options, app, mode).stdout


def report(box, *options):
    return json.loads(box.tacho("report", "--json", "--comms", "waiter", *options).stdout)


def rows(box, keys, *options):
    """By the last key's text, without a thread's id."""
    event, = report(box, "-s", keys, *options)["events"]
    return {re.sub(r"^\d+:", "", row["keys"][keys.split(",")[-1]]): row for row in event["rows"]}


def lengths(box, keys, *options):
    return Counter({name: row["self"]["period"] for name, row in rows(box, keys, *options).items()})


def chains(branches, above=()):
    for branch in branches:
        frames = (*above, *(frame["name"] for frame in branch["frames"]))
        yield from chains(branch["branches"], frames) if branch["branches"] else [frames]


def test_the_wait_for_a_cpu_agrees_with_the_kernels_count_and_names_the_rival(box):
    queued = int(run(box, "starve").split()[1])
    found = lengths(box, "symbol")
    assert found["[runnable]"] > 10 * MS
    # The kernel's count starts before the exec, and ends before the exit.
    assert found["[runnable]"] + found["[preempted]"] == pytest.approx(queued, rel=0.2, abs=30 * MS)
    assert report(box)["thread_seconds"]["runnable"] == pytest.approx(found["[runnable]"] / 1e9, abs=1e-5)
    rivals = lengths(box, "rival", "-S", "[runnable]")
    assert rivals["holder"] > 0 and set(rivals) <= {"holder", "[not seen]"} and rivals.total() == found["[runnable]"]
    apart = {event["name"]: sum(row["self"]["period"] for row in event["rows"]) for event in report(box, "--waits", "apart")["events"]}
    assert (apart["runnable"], apart["preempted"]) == (found["[runnable]"], found["[preempted]"])


def crowded(box, *options):
    """Nanoseconds without a CPU, by the kernel's count, beside processes that are not recorded."""
    need("taskset")
    pinned = "taskset", "-c", min(os.sched_getaffinity(0))
    app = box.build("app", "wait_causes.c", "-pthread")
    hogs = [box.start(*pinned, "sh", "-c", "while :; do :; done") for _ in range(3)]
    done = box.tacho("record", "--off-cpu", *options, *pinned, app, "crowded")
    for hog in hogs:
        hog.kill()
    assert ("may count as sleep" in done.stderr) == bool(options)
    counts = done.stdout.split()
    return int(counts[4]) - int(counts[1])


def test_a_thread_that_other_processes_starve_is_runnable_though_no_wake_up_is_seen(box):
    need_root()
    queued = crowded(box)
    in_naps = "-p", "^do_nanosleep$", "-x"
    found = lengths(box, "symbol", *in_naps)
    unsplit = report(box, *in_naps)["unsplit_seconds"] * 1e9
    assert found["[runnable]"] > 5 * MS and unsplit < found["[blocked]"] / 2
    assert found["[runnable]"] - 2 * MS <= queued <= found["[runnable]"] + lengths(box, "symbol")["[preempted]"] + unsplit + 2 * MS
    assert found["[blocked]"] >= 195 * MS
    assert 19 <= rows(box, "symbol", "--wait-stats")["do_nanosleep"]["waits"]["count"] <= 21


def test_the_run_delay_needs_no_tracepoints(box):
    need_root()
    need("unshare", "setpriv")
    script = 'mount -t tmpfs none /sys/kernel/tracing; mount -t tmpfs none /sys/kernel/debug; exec setpriv --bounding-set=-sys_admin "$@"'
    box.prefix = ["unshare", "-m", "sh", "-c", script, "sh"]
    crowded(box)
    assert "off-cpu-wakeups" not in box.tacho("evlist").stdout
    assert lengths(box, "symbol")["[runnable]"] > 5 * MS


def test_without_the_run_delay_the_report_says_what_sleeps_may_hide(box):
    need_root()
    crowded(box, "--call-graph", "fp")
    assert report(box)["unsplit_seconds"] >= 0.15
    assert "of sleep may hide waits for a CPU" in box.tacho("report").stdout


def test_a_wait_for_the_disk_stands_apart(box):
    run(box, "disk")
    found = lengths(box, "symbol")
    stacks = box.tacho("export", "--format", "folded", "-o", "-").stdout.splitlines()
    for stack in stacks:
        assert ("[disk]" in stack) == ("io_schedule" in stack) or not re.search(r"\[(disk|uninterruptible)\]", stack)
    in_memory = box.run("stat", "-f", "-c", "%T", ".").stdout.strip() in ("tmpfs", "ramfs")
    assert in_memory or found["[disk]"] + found["[uninterruptible]"] > 0
    asleep = found["[blocked]"] + found["[uninterruptible]"] + found["[disk]"]
    assert report(box)["thread_seconds"]["blocked"] == pytest.approx(asleep / 1e9, abs=1e-5)


def test_an_uninterruptible_wait_stands_apart_but_scripts_find_it_under_blocked(box):
    run(box, "vfork")
    found = lengths(box, "symbol")
    assert found["[uninterruptible]"] >= 99 * MS <= found["[blocked]"]
    assert report(box)["thread_seconds"]["blocked"] == pytest.approx((found["[blocked]"] + found["[uninterruptible]"] + found["[disk]"]) / 1e9, abs=1e-5)


@pytest.mark.parametrize("options", [[], ["--call-graph", "unwind,16384"], ["--call-graph", "dwarf"], ["-z"]], ids=str)
def test_a_lock_wait_has_its_futex_and_its_waker_with_both_stacks(box, options):
    address = run(box, "lock", *options).strip()
    in_lookup = "-p", "^lookup$", "-x", "-S", "[blocked]"
    wakers = {row["keys"]["waker"].split(":")[-1]: row for row in report(box, "-s", "waker", *in_lookup)["events"][0]["rows"]}
    holder = wakers["holder"]
    assert holder["self"]["period"] > 100 * MS and 8 <= holder["self"]["samples"] <= 10
    chain = max(chains(holder["call_graph"]), key=lambda frames: "evict" in frames)
    order = [chain.index(name) for name in ("evict", "hold", "[wake-up]", "[blocked]", "lookup", "main")]
    assert order == sorted(order)
    futexes = {row["keys"]["futex"] for row in report(box, "-s", "futex", *in_lookup)["events"][0]["rows"]}
    assert futexes == {f"{address} wait"}
    assert lengths(box, "futex", "--comms", "holder", "-S", "[blocked]")["-"] >= 200 * MS


def test_wakers_are_found_inside_a_pid_namespace(box):
    need("unshare")
    box.prefix = ["unshare", "--pid", "--fork", "--mount-proc"]
    run(box, "lock")
    assert lengths(box, "waker_comm")["holder"] > 100 * MS


def test_a_timer_is_named_as_such_and_not_after_the_thread_that_it_interrupted(box):
    run(box, "timer")
    wakers = {row["keys"]["waker"]: row for row in report(box, "-s", "waker", "-p", "^nap$", "-x", "-S", "[blocked]")["events"][0]["rows"]}
    assert set(wakers) <= {"[timer]", "[not seen]"}
    for chain in chains(wakers["[timer]"]["call_graph"]):
        assert "hrtimer_wakeup" in chain and "hold" not in chain


def test_a_waker_that_is_not_recorded_is_marked(box):
    need_root()
    reader = box.start("head", "-c", "1", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    wait_until(lambda: "pipe" in Path(f"/proc/{reader.pid}/wchan").read_text())
    recorder = Recorder(box, "--off-cpu", "-p", reader.pid)
    wait_until(lambda: "[already waiting]" in box.tacho("report").stdout)
    reader.communicate("x")
    recorder.wait()
    document = json.loads(box.tacho("report", "--json", "-s", "waker_comm", "-S", "[already waiting]").stdout)
    waker, = (row["keys"]["waker_comm"] for row in document["events"][0]["rows"])
    assert waker != "[not seen]" or document["unwoken_seconds"] >= document["thread_seconds"]["already_waiting"] > 0
    # Older kernels give the wake-up to the woken thread's event as well.
    assert waker == "[not recorded]" or (waker == "[not seen]" and "all CPUs with -a" in "".join(document["notes"]))


@pytest.mark.parametrize("mode", ["naps", "timer"])
def test_each_row_has_the_count_and_percentiles_of_its_whole_waits(box, mode):
    truth = sorted(map(int, run(box, mode).split()))
    waits = rows(box, "symbol", "--wait-stats")["do_nanosleep"]["waits"]
    # A timer that fires at once leaves no wait.
    assert len(truth) - 2 <= waits["count"] <= len(truth) + 2
    assert 0.9 * (2 if mode == "naps" else 1) * MS <= waits["median_ns"] <= 1.01 * truth[len(truth) // 2 + 2]
    assert waits["p99_ns"] == pytest.approx(waits["max_ns"], rel=0.01) and waits["max_ns"] <= truth[-1]
    assert waits["max_ns"] >= (79 if mode == "naps" else 1) * MS


def test_the_columns_of_waits_agree_with_the_waits_that_script_lists(box):
    run(box, "naps")
    only = "--comms", "waiter", "-S", "[blocked]"
    listed = sorted(map(int, box.tacho("script", "-F", "period", *only).stdout.split()))
    text = box.tacho("report", "-q", "-g", "none", "--no-children", "-F", "wait_count,wait_median,wait_p99,wait_max,comm", *only).stdout
    assert list(map(float, text.split()[:4])) == pytest.approx(
        [len(listed), statistics.median_low(listed) / MS, listed[-1] / MS, listed[-1] / MS], rel=0.011)
    longest = [row["waits"]["max_ns"] for row in report(box, "-s", "wait_max,symbol")["events"][0]["rows"]]
    assert longest == sorted(longest, reverse=True)


def test_min_wait_keeps_the_same_long_waits_in_every_view(box):
    run(box, "naps")
    everything = map(int, box.tacho("script", "-F", "period", "-S", "[blocked],[runnable],[preempted],[uninterruptible],[disk]").stdout.split())
    long = [length for length in everything if length >= 60 * MS]
    assert long and list(map(int, box.tacho("script", "-F", "period", "--min-wait", "60ms").stdout.split())) == long
    event, = json.loads(box.tacho("report", "--json", "--min-wait", "60").stdout)["events"]
    assert (event["samples"], event["period"]) == (len(long), sum(long))
    folded = box.tacho("export", "--format", "folded", "--min-wait", "60ms", "-o", "-").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == sum(long)
    box.tacho("flame", "--min-wait", "60ms", "-o", "long.svg")
    assert "do_nanosleep" in (box.path / "long.svg").read_text()


@pytest.mark.once
@pytest.mark.parametrize("stacks", ["unwind", "unwind,16384"])
def test_a_program_that_does_nothing_but_switch_loses_no_wait(box, stacks):
    run(box, "switch", "--call-graph", stacks)
    assert report(box)["lost"] == 0
    # On one CPU it has to leave once in each turn, by its own will or not.
    assert rows(box, "comm", "--wait-stats")["waiter"]["waits"]["count"] >= 5000


def test_root_without_the_capabilities_records_what_it_may(box):
    need_root()
    need("unshare", "setpriv")
    script = 'mount -t tracefs none /sys/kernel/tracing; exec setpriv --bounding-set=-perfmon,-sys_admin "$@"'
    box.prefix = ["unshare", "-m", "sh", "-c", script, "sh"]
    messages = box.tacho("record", "--off-cpu", "sleep", "0.05").stderr
    assert ("are not recorded" in messages) == (int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 0)
    assert json.loads(box.tacho("report", "--json").stdout)["thread_seconds"]["blocked"] >= 0.049


def test_perf_reads_the_wake_ups_and_the_switches(box, perf):
    run(box, "lock")
    listing = "script", "-G", "-i", "perf.data", "--show-switch-events", "-F", "tid,time"
    theirs, ours = ([line.split() for line in done.stdout.splitlines() if "SWITCH" in line]
                    for done in (box.run(perf, *listing), box.tacho(*listing, "--waits", "raw")))
    assert len(ours) > 40 and sorted(theirs) == sorted(ours)
    assert sum("comm=waiter pid=" in line and "off-cpu-wakeups" in line
               for line in box.run(perf, "script", "-G", "-i", "perf.data").stdout.splitlines()) >= 8


def test_what_a_recording_cannot_tell_is_said(box):
    box.drop_root()
    record(box, "true")
    for option in "--min-wait=1ms", "--wait-stats":
        assert "Record with --off-cpu" in box.tacho("report", option, status=None).stderr
    assert "wakers, [runnable] and [uninterruptible] are not recorded" in box.tacho("record", "--off-cpu", "sleep", "0.05").stderr
    document = json.loads(box.tacho("report", "--json", "-s", "waker").stdout)
    assert {row["keys"]["waker"] for row in document["events"][0]["rows"]} <= {"-", "[not seen]"}
    assert "no causes of waits" in "".join(document["notes"])
