"""`sched` on recordings whose every event is chosen."""
import json
import re

import pytest
from sched_recordings import SchedRecording, small_history


def sched(box, made, *words, **options):
    (box.path / "perf.data").write_bytes(made.as_file())
    return box.tacho("sched", *words, "-i", "perf.data", **options)


def sheet(box, made, *words):
    return json.loads(sched(box, made, *words, "--json").stdout)


def delays(box, made, *words):
    return {row["tid"]: (row["count"], row["total_ns"] // 1000, row["untimed"])
            for row in sheet(box, made, "latency", "-p", *words)["rows"]}


def runs(box, made, *words):
    return [(row["tid"], *(row[key] and row[key] // 1000 for key in ("wait_ns", "delay_ns", "run_ns")))
            for row in sheet(box, made, "timehist", *words)["events"] if row["type"] == "switch"]


def test_latency(box):
    assert delays(box, small_history()) == {10: (2, 1100, 0), 11: (2, 930, 0), 13: (0, 0, 1)}
    assert delays(box, small_history(), "-C", "1") == {11: (1, 30, 0)}
    assert delays(box, small_history(names={10: "prev_state=S"}))[10] == (2, 1100, 0)
    assert ("  t10:10                |      1.000 ms |        2 | avg:   0.550 ms | max:   1.000 ms |"
            " max start:     0.002100 s | max end:     0.003100 s |") in sched(box, small_history(), "latency").stdout
    both, _ = sheet(box, small_history(names={10: "pool", 11: "pool"}), "latency")["rows"]
    assert [both[key] for key in ("name", "tid", "threads", "runtime_ns", "count", "max_start_ns")] == [
        "pool", None, 2, 1_500_000, 4, 2_100_000]
    assert list(delays(box, small_history(), "-s", "pid,avg")) == [13, 11, 10]


def test_percentiles(box):
    made = SchedRecording()
    for turn in range(1, 201):
        made.wake(1000 * turn, 0, 0, 10)
        made.swap(1001 * turn, 0, 0, "R", 10)
        made.swap(1000 * turn + 500, 0, 10, "S", 0)
    (row,) = sheet(box, made, "latency")["rows"]
    assert [row[f"p{share}_ns"] for share in (50, 90, 99)] == pytest.approx([100_000, 180_000, 198_000], rel=0.01)


def test_timehist(box):
    assert runs(box, small_history()) == [
        (0, None, None, None), (12, None, None, None), (10, None, 100, 1000), (11, None, 900, 500), (0, None, 0, 1530),
        (13, None, None, 500), (11, 430, 30, 300), (10, 1000, 1000, 1000)]
    assert runs(box, small_history(), "-t", "11", "-C", "1") == [(11, 430, 30, 300)]
    assert runs(box, small_history(), "--prio", "121-139") == [(11, None, 900, 500)]
    assert runs(box, small_history(), "-p", "10", "--time", "0.002,0.0035") == [(10, None, 100, 100), (10, 1000, 1000, 400)]
    assert [row[0] for row in runs(box, small_history(), "-I")] == [0, 12, 0, 11, 10]
    assert sched(box, small_history(), "timehist", "-MVwnP", "--state", "--show-prio", "-t", "11").stdout.splitlines()[3:] == [
        "       0.001200 [0000]       t10[10]                                                          awakened: t11[11]",
        "       0.002600 [0000]  s    t11[11]                         120->125          -      0.900      0.500      0.000      D  next: t13[13]",
        "       0.003000 [0000]       t13[13]                                                          awakened: t11[11]",
        "       0.003010 [0000]  m    t13[13]                                                          migrated: t11[11] cpu 0 => 1",
        "       0.003330 [0001]   s   t11[11]                         120           0.430      0.030      0.300      0.010      X  next: t0[0]"]


def test_summaries(box):
    whole = sheet(box, small_history(), "timehist", "-s")
    assert [(row["tid"], row["count"], row["total_ns"], row["stddev_percent"], row["migrations"], row["ended"])
            for row in whole["threads"]] == [
        (10, 2, 2_000_000, 0, 0, False), (11, 2, 800_000, 25, 1, True), (13, 1, 500_000, 0, 0, False)]
    assert [(row["cpu"], row["idle_ns"]) for row in whole["cpus"]] == [(0, 0), (1, 1_530_000)]
    assert (whole["switches"], whole["duration_ns"]) == (8, 3_000_000) and "events" not in whole
    assert [(row["tid"], row["total_ns"]) for row in sheet(box, small_history(), "timehist", "-Is")["threads"]] == [(12, 1_530_000)]


def test_map(box):
    def lines(*words):
        return sched(box, small_history(), "map", *words).stdout.splitlines()

    assert lines()[:3] == ["  *A0       0.001100 secs A0 => t10:10", "   A0 *.        0.001500 secs .  => swapper:0",
                           "  *B0  .        0.002100 secs B0 => t11:11"]
    assert [line.split()[0] for line in lines("--cpus", "1")] == ["*.", "*A0", "*."]
    assert [line.split()[:-2] for line in lines("--task-name", "t13")][-1] == ["*-"]
    assert lines("--task-name", "13", "--fuzzy-name") == lines("--task-name", "t13")
    assert lines("--compact")[1].endswith("(CPU 1)")
    assert lines("--color=always", "--color-pids", "10", "--color-cpus", "0")[0].startswith("  \033[31m*\033[m\033[34mA0\033[m")


def across_a_loss(told):
    """The thread runs on CPU 1 and is preempted there, but that is lost. It is told when all is over."""
    made = SchedRecording()
    made.swap(900, 1, 0, "R", 12)
    made.swap(1000, 0, 10, "R", 11)
    made.swap(9000, 0, 11, "S", 10)
    made.swap(9500, 0, 10, "S", 0)
    if told:
        made.cpu = 1
        made.lost(9900, 2)
    made.swap(9901, 1, 12, "S", 0)
    made.swap(9950, 0, 0, "R", 13)
    made.swap(9960, 0, 13, "R", 14)
    made.swap(9990, 0, 14, "S", 13)
    return made


def test_a_lost_record_is_never_a_delay(box):
    assert delays(box, across_a_loss(told=False))[10] == (1, 8000, 0)
    assert delays(box, across_a_loss(told=True))[10] == (0, 0, 1)
    assert delays(box, across_a_loss(told=True))[13] == (1, 30, 1)
    assert runs(box, across_a_loss(told=True))[2:5] == [(11, None, None, 8000), (10, None, None, 500), (12, None, None, None)]
    done = sched(box, across_a_loss(told=True), "map")
    assert "?" in done.stdout.splitlines()[2] and "nothing is timed across lost records" in done.stderr
    (box.path / "pipe").write_bytes(across_a_loss(told=True).as_pipe())
    with open(box.path / "pipe") as pipe:
        assert "too late" in box.tacho("sched", "latency", "-i", "-", stdin=pipe).stderr


@pytest.mark.once
@pytest.mark.parametrize("lost_at", [0.1, 0.7])
def test_long_rounds_are_read_whole_and_their_losses_foreseen(box, lost_at):
    """The scan for the first window passes one loss, and leaves the other to the lookout."""
    turns = 60000
    made = SchedRecording(cpus=1)
    for turn in range(1, turns + 1):
        made.swap(100 * turn, 0, 0, "R", 10)
        if turn == int(turns * lost_at):
            made.lost(100 * turn + 10, 2)
        made.swap(100 * turn + 40, 0, 10, "S", 0)
        if turn in (turns * 5 // 10, turns * 6 // 10):
            made.round()
    done = sched(box, made, "timehist", "-t", "10")
    ran = [line.split()[-1] for line in done.stdout.splitlines()[3:]]
    assert (len(ran), ran.count("0.040")) == (turns, turns - 1)
    assert "too late" not in done.stderr


def test_a_second_wakeup_shows_that_a_run_is_missing(box):
    made = SchedRecording(cpus=1)
    made.wake(1000, 0, 0, 10)
    made.wake(5000, 0, 0, 10)
    made.swap(5010, 0, 0, "R", 10)
    assert delays(box, made) == {10: (1, 10, 0)}
    assert "only 1 of 2 CPUs" in sched(box, made, "latency").stderr


@pytest.mark.parametrize("of_task", [10, -1], ids=["said", "unsaid"])
def test_a_task_that_is_only_mentioned_has_no_row(box, of_task):
    made = SchedRecording(of_task=of_task)
    made.swap(500, 0, 10, "R", 98)
    made.wake(1000, 0, 10, 99)
    made.swap(9000, 0, 10, "S", 99)
    assert delays(box, made) == {} and runs(box, made) == [(10, None, None, None)] * 2
    assert ("only some tasks" if of_task > 0 else "switches are missing") in sched(box, made, "latency").stderr


def test_a_wakeup_that_is_told_twice(box):
    made = SchedRecording(of_task=10)
    made.swap(500, 0, 11, "S", 10)
    made.wake(1000, 0, 10, 11)
    made.wake(1001, 0, 10, 11)
    made.swap(1100, 0, 10, "S", 11)
    made.swap(1300, 0, 11, "S", 10)
    assert runs(box, made)[-1] == (11, 600, 100, 200)


def test_an_id_that_is_used_again(box):
    made = small_history()
    made.event(5000, 0, 0, "wakeup_new", 11)
    made.swap(5007, 0, 0, "R", 11)
    assert [row["total_ns"] for row in sheet(box, made, "latency", "-p")["rows"] if row["tid"] == 11] == [930_000, 7000]


def test_names_stay_text(box):
    for words in ["latency"], ["timehist", "-SwnM"], ["map"]:
        text = sched(box, small_history(names={11: "a\033[2J\nb"}), *words).stdout
        assert r"a\x1b[2J\x0ab" in text and "\033" not in text


def test_what_a_recording_lacks_is_said(box):
    assert "no sched:sched_switch" in sched(box, SchedRecording(without=["sched:sched_switch"]), "map", status=1).stderr
    done = sched(box, SchedRecording(without=["sched:sched_waking", "sched:sched_wakeup", "sched:sched_stat_runtime"]), "latency")
    assert all(part in done.stderr for part in ("no switch was", "no wake-ups", "run times are unknown"))


@pytest.mark.parametrize("line, said", [
    ("replay", "'sched replay' is not built"), ("stats report", "'sched stats' is not built"),
    ("latncy", "Did you mean 'sched latency'"), ("latency -s slow", "slow"), ("timehist -sw", "Use -S"),
    ("timehist --time 10%/2", "in seconds"), ("map --fuzzy-name", "needs --task-name"),
    ("record --dry-run --tasks-only", "needs a command"), ("record --dry-run --tasks-only -F 99 true", "-F would leave"),
])
def test_refusals(box, line, said):
    assert re.search(said, box.tacho("sched", *line.split(), status=129).stderr)
