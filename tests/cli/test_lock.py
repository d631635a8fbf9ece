"""Waits for the kernel's locks: in made-up recordings to the nanosecond, and in real ones against perf."""
import json
import re
from collections import Counter

import pytest
from lock_recordings import MUTEX, READ, SPIN, WRITE, LockRecording
from recordings import Type
from tracing import mount_tracefs
from vm_recordings import VmRecording

FIRST, SECOND = 0xffff888000001000, 0xffff888000002000
USAGE = 129


def contention(box, *options):
    return json.loads(box.tacho("lock", "contention", "--json", *options).stdout)


def totals(box, key, *options):
    return {row[key]: (row["count"], row["total_ns"]) for row in contention(box, *options)["rows"]}


@pytest.fixture
def three_waits(box):
    made = LockRecording()
    made.name(10, "reader")
    made.name(11, "writer,1")
    made.wait(100, 100.5, 10, FIRST, READ)
    made.wait(200, 2700, 10, FIRST, READ)
    made.wait(3000, 1503000, 11, SECOND, SPIN)
    made.save(box)


def test_layouts(box, three_waits):
    def shown(*words):
        return box.tacho("lock", *words).stdout.splitlines()

    assert shown("contention") == [
        " contended   total wait     max wait     avg wait         type   caller", "",
        "         1      1.50 s       1.50 s       1.50 s      spinlock   [unknown]",
        "         2      2.50 ms      2.50 ms      1.25 ms      rwsem:R   [unknown]"]
    assert shown("contention", "-l", "-k", "contended", "-E", 1) == [
        " contended   total wait     max wait     avg wait            address   symbol", "",
        "         2      2.50 ms      2.50 ms      1.25 ms   ffff888000001000    (rwsem)"]
    assert shown("-q", "contention", "-t", "-F", "wait_min", "-Y", "rwsem") == ["      500 ns      2.50 ms           10   reader"]
    assert shown("contention", "-t", "-x,") == [
        "# output: contended, total wait, max wait, avg wait, pid, comm",
        '1, 1500000000, 1500000000, 1500000000, 11, "writer,1"', "2, 2500500, 2500000, 1250250, 10, reader"]
    assert shown("report", "-t", "-E", 1) == [
        "                Name   acquired  contended     avg wait   total wait     max wait     min wait", "",
        "              reader          2          2      1.25 ms      2.50 ms      2.50 ms       500 ns"]
    assert [line.split()[1] for line in shown("report", "-q", "-c")] == ["3"]
    assert not shown("contention", "--output", "file") and (box.path / "file").read_text().splitlines() == shown("contention")


def test_filters(box, three_waits):
    for option, value in ("-Y", "rwsem:R"), ("-L", f"{FIRST:x}"), ("-L", hex(FIRST)), ("-p", 10), ("--tid", 10):
        assert totals(box, "type", option, value) == {"rwsem:R": (2, 2500500)}
    assert totals(box, "type", "-Y", "rwsem:W,rtmutex") == totals(box, "type", "-S", "absent") == {}


def test_waits_nest_and_a_mutex_that_begins_twice_counts_once(box):
    made = LockRecording()
    made.begin(100, 10, FIRST, MUTEX | SPIN)
    made.wait(110, 113, 10, SECOND, SPIN)
    made.begin(120, 10, FIRST, MUTEX)
    made.end(200, 10, FIRST)
    made.save(box)
    assert totals(box, "type") == {"mutex": (1, 100000), "spinlock": (1, 3000)}


def test_idle_tasks_and_threads_that_have_ended_wait_too(box):
    made = LockRecording()
    for made.cpu in 0, 1:
        made.begin(100 + made.cpu, 0, FIRST, SPIN)
    for made.cpu in 0, 1:
        made.end(110 + 10 * made.cpu, 0, FIRST)
    made.wait(200, 201, 10, FIRST, SPIN)
    made.life(Type.EXIT, 210, (10, 10), 10)
    made.wait(220, 222, 10, FIRST, SPIN)
    made.save(box)
    assert totals(box, "tid", "-t") == {0: (2, 29000), 10: (2, 3000)}


def test_half_a_wait_is_left_out_and_counted(box):
    made = LockRecording()
    made.end(50, 10, FIRST)
    made.begin(60, 10, FIRST, WRITE)
    made.wait(100, 101, 10, FIRST, WRITE)
    made.begin(200, 10, SECOND)
    made.save(box)
    found = contention(box)
    assert [row["total_ns"] for row in found["rows"]] == [1000] and found["left_out"] == 3
    assert "3 of the waits could not be timed" in box.tacho("lock", "report").stderr


def test_a_loss_that_is_told_late_invents_no_wait(box):
    made = LockRecording()
    made.wait(10, 20, 10, FIRST)
    made.begin(100, 10, FIRST)  # its end, and the next start, are lost
    made.cpu = 1
    made.end(9000, 10, FIRST)
    made.cpu = 0
    made.lost(9500, 2)
    made.save(box)
    found = contention(box)
    assert [row["total_ns"] for row in found["rows"]] == [10000] and (found["lost"], found["left_out"]) == (2, 1)


def test_what_cannot_be_answered_is_refused(box):
    sampled = LockRecording(period=2)
    sampled.wait(1, 2, 10, FIRST)
    sampled.save(box)
    assert "only some of the" in box.tacho("lock", "contention", status=1).stderr
    assert "record --off-cpu" in box.tacho("lock", "contention", "--user", status=1).stderr
    lockdep = VmRecording({"lock:lock_acquire": ({"lockdep_addr": "Q"}, '""')})
    lockdep.trace(1, 10, "acquire")
    (box.path / "perf.data").write_bytes(lockdep.as_file())
    assert "lockdep" in box.tacho("lock", "report", status=1).stderr
    box.tacho("record", "true")
    assert "tacho lock record" in box.tacho("lock", "contention", status=1).stderr
    for words, said in [("contention -t -l", "cannot go with"), ("contention -Y latch", "no type of lock 'latch'"),
                        ("report -F wait", "no field 'wait'"), ("contention -x:", "separator"), ("info", "not built"),
                        ("contention -v -l", "a row for each stack"), ("record -F 99 true", "-F would leave events out")]:
        assert said in box.tacho("lock", *words.split(), status=USAGE).stderr


def test_a_function_is_sought_in_all_frames_and_cut_stacks_are_counted(box):
    mount_tracefs(box)
    app = box.build("app", "kernel_locks.c", "-pthread")
    box.tacho("lock", "record", "-m", 2048, "--call-graph", "fp,32", app)

    def waits(*options):
        found = contention(box, "-Y", "rwsem:W", *options)
        return sum(row["count"] for row in found["rows"]), " ".join(found["notes"])

    # This is the kernel's outermost frame.
    outermost = "entry_SYSCALL,el0t_64_sync"
    count, notes = waits("-S", outermost)
    assert count and count == waits("-S", outermost, "--max-stack", 32)[0] and "-S left out" not in notes
    cut, notes = waits("-S", outermost, "--max-stack", 2)
    assert not cut and f"-S left out {waits()[0]} of the waits" in notes


def separated(text):
    return [line.split(", ") for line in text.splitlines() if re.match(r"\d+, ", line)]


@pytest.mark.once
@pytest.mark.parametrize("recorder", ["perf", "tacho"])
def test_figures_equal_perfs(box, perf, recorder):
    mount_tracefs(box)
    app = box.build("app", "kernel_locks.c", "-pthread")

    def stock(*words):
        done = box.run("unshare", "-m", *box.prefix, perf, "lock", *words)
        return done.stdout + done.stderr

    (stock if recorder == "perf" else lambda *words: box.tacho("lock", *words))("record", "-m", 2048, "-o", "perf.data", app)
    found = contention(box, "-t")
    assert found["rows"] and not found["lost"]

    def counts(text):
        return {line[50:63]: line[:10] for line in text.splitlines() if re.match(r" +\d+ ", line)}

    ours = box.tacho("lock", "contention", "-t").stdout
    theirs = stock("-i", "perf.data", "contention", "-t")
    assert ours.splitlines()[0] in theirs.splitlines()
    assert counts(ours) == counts(theirs)

    # Whichever way the threads meet, they wait for their address space inside mmap or munmap.
    rows = contention(box, "-v", "-S", "mmap,munmap", "-Y", "rwsem:W")["rows"]
    assert rows and all(row["caller"] == row["stack"][0] and re.search("m(un)?map", row["caller"]) for row in rows)
    if "--field-separator" not in box.run(perf, "lock", "contention", "-h", status=None).stderr:
        return

    def both(*options):
        return (separated(box.tacho("lock", "contention", "-x,", *options).stdout),
                separated(stock("-i", "perf.data", "contention", "-x,", *options)))

    for option in "-t", "-l":
        ours, theirs = both(option)
        assert sorted(row[:5] for row in ours) == sorted(row[:5] for row in theirs)
    # perf may put waits of several types in one row, so one type is compared.
    for skip in 0, 4:
        sums = [Counter(), Counter()]
        for rows, total in zip(both("--stack-skip", skip, "-Y", "rwsem:W"), sums):
            for row in rows:
                total[row[-1]] += int(row[1])
        assert sums[0] == sums[1]


def test_waits_are_chosen_by_the_cpu_on_which_they_began(box, three_waits):
    assert totals(box, "comm", "-t", "-a", "-M", 1, "-C", "0-3") == totals(box, "comm", "-t") != {}
    assert totals(box, "comm", "-t", "-C", 99) == {}
    assert "--all-cgroups" in box.tacho("lock", "contention", "--lock-cgroup", status=1).stderr
    assert "give -b" in box.tacho("lock", "contention", "sleep", status=USAGE).stderr


@pytest.mark.once
def test_measuring_without_a_file(box):
    mount_tracefs(box)
    found = contention(box, "-b", "-t", box.build("app", "kernel_locks.c", "-pthread"))
    assert {row["comm"] for row in found["rows"]} == {"app"} and not (box.path / "perf.data").exists()
