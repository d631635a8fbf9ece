"""record --off-cpu on programs that tell, by their own clocks, how they spent their time."""
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import need, need_root
from recorded import Recorder, record, script, stacks, wait_until

MADE_UP = "[unsampled]", "[blocked]", "[preempted]", "[already waiting]"


def build(box):
    return box.build("waiter", "waiter.c", "-fomit-frame-pointer")


def own_clocks(output):
    return SimpleNamespace(**dict(zip(("running", "asleep", "all"), map(int, output.split()))))


def spent(box, *options):
    """Nanoseconds by function: in itself, and with its callees."""
    document = json.loads(box.tacho("report", "--json", "-s", "symbol", *options).stdout)
    event, = document["events"]
    assert event["name"] == "wall-time"
    own, below = (Counter({row["keys"]["symbol"]: row.get(column, row["self"])["period"] for row in event["rows"]})
                  for column in ("self", "children"))
    return SimpleNamespace(all=event["period"], running=event["period"] - sum(own[name] for name in MADE_UP), own=own,
                           below=below, notes="\n".join(document["notes"]))


def near(nanoseconds):
    return pytest.approx(nanoseconds, rel=0.05)


def sleeps(pid):
    return "nanosleep" in Path(f"/proc/{pid}/wchan").read_text()


def start_sleeping(box, *arguments):
    process = box.start(build(box), *arguments, stdout=subprocess.PIPE)
    wait_until(lambda: sleeps(process.pid))
    return process


def child_of(recorder):
    return int(Path(f"/proc/{recorder.process.pid}/task/{recorder.process.pid}/children").read_text())


def test_one_second_of_spinning_and_two_of_sleep(box):
    need_root()
    truth = own_clocks(box.tacho("record", "--off-cpu", "-g", build(box), 1000, 2000).stdout)
    found = spent(box)
    assert found.running == near(truth.running) and found.all == near(truth.all)
    assert found.own["[blocked]"] == near(truth.asleep) and found.below["rest"] == near(truth.asleep)
    assert found.below["work"] == near(truth.all - truth.asleep) and found.below["main"] == near(truth.all)
    assert not found.own["[already waiting]"] and "waits" not in found.notes
    opening = box.tacho("report", "-g", "none").stdout
    assert f"{(found.running + found.own['[unsampled]']) / 1e9:.3f} s on the CPU, {found.own['[blocked]'] / 1e9:.3f} s blocked" in opening


def test_rivals_for_one_cpu_are_preempted_not_blocked(box):
    need_root()
    need("taskset")
    app, cpu = build(box), min(os.sched_getaffinity(0))
    done = box.tacho("record", "--off-cpu", "taskset", "-c", cpu, "sh", "-c", f"{app} 200 0 & {app} 200 0; wait")
    truths = [own_clocks(line) for line in done.stdout.splitlines()]
    found = spent(box, "--comms", "waiter", "--percentage", "relative")
    in_work = sum(truth.all - truth.asleep for truth in truths)
    assert found.below["work"] == near(in_work)
    waiting = spent(box, "--comms", "waiter", "-S", "[preempted]").below["work"]
    assert waiting == pytest.approx(in_work - sum(truth.running for truth in truths), abs=0.05 * in_work)


@pytest.mark.threads
@pytest.mark.parametrize("options", [[], ["-z"], ["--call-graph", "dwarf"], ["-e", "page-faults"], ["--switch-events"]], ids=str)
def test_many_short_waits_in_every_form(box, options):
    need_root()
    done = box.tacho("record", "--off-cpu", *options, "-o", "-", "sh", "-c", f"{build(box)} 0 1 100 >truth", text=False)
    lines = box.tacho("script", "-i", "-", "--comms", "waiter", "-S", "[blocked]", "-F", "period,ip,sym", input=done.stdout, text=False)
    rests = [int(block.split()[0]) for block in lines.stdout.decode().split("\n\n") if " rest\n" in block]
    assert 90 <= len(rests) <= 100 and 0.9e6 * len(rests) <= sum(rests) <= own_clocks((box.path / "truth").read_text()).asleep


def test_perf_reads_the_switches_with_their_stacks(box, perf):
    need_root()
    written = record(box, "--off-cpu", build(box), 10, 5, 3)
    assert len(script(box, "event", perf=perf)) == written.samples
    assert sum("do_nanosleep" in stack and "rest" in stack and "main" in stack for stack in stacks(box, perf=perf)) >= 3
    assert script(box, "time,event", "--ns", "--waits", "raw", perf=box.program) == script(box, "time,event", "--ns", perf=perf)


def test_the_same_events_from_perf_give_the_same_waits(box, perf):
    need_root()
    done = box.run(perf, "record", "-o", "perf.data", "--call-graph", "dwarf", "--switch-events", "-e", "cpu-clock/freq=500/",
                   "-e", "context-switches/period=1,name=off-cpu-switches/", build(box), 0, 300)
    assert spent(box).below["rest"] == near(own_clocks(done.stdout).asleep)


def test_flame_graphs_and_exports_have_the_waits(box):
    need_root()
    record(box, "--off-cpu", build(box), 20, 50)
    folded = [line.rsplit(" ", 1) for line in box.tacho("export", "--format", "folded", "-o", "-").stdout.splitlines()]
    found = spent(box)
    assert sum(int(weight) for stack, weight in folded if "[blocked]" in stack) == found.own["[blocked]"]
    assert sum(int(weight) for _, weight in folded) == found.all
    box.tacho("flame", "-o", "waits.svg")
    assert all(name in (box.path / "waits.svg").read_text() for name in ("[blocked]", "rest", "work"))


def test_an_ordinary_user_gets_the_waits_of_each_thread_and_the_reason(box):
    app = build(box)
    box.drop_root()
    done = box.tacho("record", "--off-cpu", "-g", "sh", "-c", f"{app} 0 200 >short & {app} 0 400 >long; wait")
    document = json.loads(box.tacho("report", "--json", "--comms", "waiter", "-S", "[blocked]").stdout)
    blocked = sorted(row["self"]["period"] for row in document["events"][0]["rows"])
    assert blocked == [near(own_clocks((box.path / name).read_text()).asleep) for name in ("short", "long")]
    for messages in done.stderr, "".join(document["notes"]):
        assert "for each thread, without stacks" in messages and "perf_event_paranoid" in messages


def test_an_ordinary_users_time_in_the_kernel_is_not_missing(box):
    box.drop_root()
    done = box.tacho("record", "--off-cpu", "bash", "-c", "TIMEFORMAT=%U+%S; time dd if=/dev/zero of=/dev/null bs=16M count=400 status=none")
    truth = 1e9 * sum(map(float, re.search(r"([\d.]+)\+([\d.]+)", done.stderr).groups()))
    found = spent(box)
    # What a hypervisor takes away is time on the CPU here, and not by the kernel's account.
    assert 0.95 * truth <= found.running + found.own["[unsampled]"] <= 2 * truth and "in no sample" in found.notes


def test_a_thread_that_execs_does_not_seem_to_run_on(box):
    code = f"import os, threading; threading.Thread(target=os.execv, args=('{build(box)}', ['waiter', '0', '500'])).start()"
    record(box, "--off-cpu", sys.executable, "-Sc", code)
    found = spent(box)
    assert found.own["[blocked]"] >= 0.49e9 > 2 * found.own["[unsampled]"]


def test_a_killed_recording_has_the_wait_that_was_under_way(box):
    need_root()
    recorder = Recorder(box, "--off-cpu", build(box), 0, 3000)
    pid = child_of(recorder)
    wait_until(lambda: sleeps(pid))
    wait_until(lambda: spent(box).below["rest"] > 0.3e9)
    recorder.process.kill()
    os.kill(pid, 9)
    found = spent(box)
    assert found.below["rest"] > 0.3e9 and "1 wait had not ended" in found.notes


@pytest.mark.threads
def test_a_thread_that_sleeps_throughout_waits_for_as_long_as_it_is_watched(box):
    sleeper = start_sleeping(box, 0, 60000)
    started = time.monotonic_ns()
    record(box, "--off-cpu", "-p", sleeper.pid, "--duration", "200ms")
    found = spent(box)
    assert 0.2e9 <= found.own["[already waiting]"] == found.all <= time.monotonic_ns() - started
    assert "began before the recording" in found.notes and "time order" not in found.notes


def test_root_gets_the_stack_of_a_thread_that_sleeps_throughout(box):
    need_root()
    record(box, "--off-cpu", "-p", start_sleeping(box, 0, 60000).pid, "--duration", "50ms")
    found = spent(box)
    assert found.below["rest"] == found.below["main"] == found.all > 0


def test_a_sleeper_whose_frames_need_the_frame_pointer_is_marked_as_cut(box):
    need_root()
    (box.path / "deep.c").write_text("#include <unistd.h>\nint main(int n) { volatile char room[n]; sleep(60); return *room; }")
    sleeper = box.start(box.build("deep", "deep.c"))
    wait_until(lambda: sleeps(sleeper.pid))
    record(box, "--off-cpu", "-p", sleeper.pid, "--duration", "200ms")
    found = spent(box)
    # The C library may have saved the register on the way.
    assert found.below["_start"] == found.all or (found.below["[truncated]"] == found.all and "too few registers" in found.notes)


def test_only_the_spans_that_were_asked_for_count(box):
    started = time.monotonic_ns()
    record(box, "--off-cpu", "-D", "300-400,700-800", "--duration", "600ms", build(box), 0, 60000)
    # A toggle may come late, but never early.
    assert 0 < spent(box).all <= time.monotonic_ns() - started - 0.7e9


def test_each_file_of_a_series_has_its_part_of_a_long_wait(box):
    app, started = build(box), time.monotonic_ns()
    record(box, "--off-cpu", "--switch-output=200ms", "--duration", "700ms", app, 0, 60000)
    elapsed = time.monotonic_ns() - started
    parts = [spent(box, "-i", path) for path in sorted(box.path.glob("perf.data.2*"))]
    assert parts[1].own["[already waiting]"] > 0 and 0.69e9 <= sum(part.all for part in parts) <= elapsed


def test_a_time_namespace_does_not_shift_the_end(box):
    need_root()
    box.prefix = ["unshare", "--time", "--monotonic", "1000", "--fork"]
    if box.run(*box.prefix, "true", status=None).returncode:
        pytest.skip("needs time namespaces")
    truth = own_clocks(box.tacho("record", "--off-cpu", build(box), 0, 200).stdout)
    assert spent(box).below["rest"] == near(truth.asleep)


@pytest.mark.parametrize("option", [["-C", "0"], ["-G", "some"], ["--overwrite"]], ids=str)
def test_what_would_give_wrong_waits_is_refused(box, option):
    assert "--off-cpu cannot go with" in box.tacho("record", "--off-cpu", *option, "--dry-run", "true", status=129).stderr
