"""Samples weighed by wall-clock time: in made-up schedules, on a program of known shape, and beside perf."""
import json
import random
from collections import Counter

import pytest
from harness import NEWEST_PERF, need
from recorded import CLOCK, record
from recordings import EXEC, PREEMPTED, SWITCH_OUT, Event, Flag, Recording, Type

CONTEXT_SWITCH = 1 << 26
PERIOD = 1200  # divides by any number of threads up to 4


def start(order="<", **event):
    return Recording(Event(flags=Flag.SAMPLE_ID_ALL | CONTEXT_SWITCH, **event), order=order)


def rows(box, key, *options):
    event, = json.loads(box.tacho("report", "--json", "-s", key, *options).stdout)["events"]
    return {row["keys"][key].split(":")[0]: row for row in event["rows"]}


def sums(found, figure):
    return {name: row[figure]["period"] for name, row in found.items()}


def levels(box, made):
    """The parallelism of each sample, by its address."""
    (box.path / "perf.data").write_bytes(made.as_file())
    event, = json.loads(box.tacho("report", "--json", "-s", "symbol,parallelism").stdout)["events"]
    return {int(row["keys"]["symbol"], 16): int(row["keys"]["parallelism"]) for row in event["rows"]}


def table(box, program, *options):
    text = box.run(program, "report", "--stdio", "-f", *options).stdout
    title = next(line for line in text.splitlines() if "Latency  " in line)
    return title.split()[1:], [line.split() for line in text.splitlines() if line.strip() and not line.startswith("#")]


@pytest.mark.threads
@pytest.mark.parametrize("order, turns", [("<", 60000), (">", 300)])
def test_each_sample_is_shared_among_the_threads_that_ran(box, order, turns):
    made, dice, running = start(order), random.Random(turns), set()
    latency, periods, by_level = Counter(), Counter(), Counter()
    rings, records = ([], []), made.records
    for time in range(1, turns):
        pid, made.records = dice.randrange(10, 16), dice.choice(rings)
        if pid not in running and len(running) < 4:
            running.add(pid)
            made.switch(time, pid)
        elif pid in running and dice.random() < 0.3:
            running.remove(pid)
            made.switch(time, pid, SWITCH_OUT | PREEMPTED * (time % 2))
        elif pid in running:
            made.sample(time, pid, 0x50, period=PERIOD)
            latency[str(pid)] += PERIOD // len(running)
            periods[str(pid)] += PERIOD
            by_level[str(len(running))] += PERIOD
        if time % 200 == 0 or time == turns - 1:
            records += rings[1] + rings[0] + [made.framed(Type.ROUND)]
            rings = [], []
    made.records = records
    (box.path / "perf.data").write_bytes(made.as_file())
    found = rows(box, "tid", "--latency", "--jobs", 3)
    assert (sums(found, "latency"), sums(found, "self")) == (latency, periods)
    assert list(found) == [pid for pid, _ in latency.most_common()]
    assert rows(box, "tid", "--latency", "--jobs", 1) == found
    assert sums(rows(box, "parallelism"), "self") == by_level
    chosen = rows(box, "parallelism", "-F", "+latency", "--parallelism", "2,4", "--percentage", "relative")
    assert sums(chosen, "latency") == {level: by_level[level] // int(level) for level in "24"}
    for figure in "self", "latency":
        assert sum(row[figure]["percent"] for row in chosen.values()) == pytest.approx(100, abs=0.01)


def test_births_and_ends(box):
    made = start()
    made.comm(1, 10, "make", EXEC)
    made.fork(2, 11, 10)
    made.sample(3, 10, 1)
    made.switch(4, 11)
    made.sample(5, 11, 2)
    made.exit(6, 11)
    made.switch(7, 11)  # as a recording of whole CPUs has it
    made.switch(7, 0)
    made.sample(8, 10, 3)
    made.fork(9, 11, 10)
    made.switch(10, 11)
    made.sample(11, 10, 4)
    assert levels(box, made) == {1: 1, 2: 2, 3: 1, 4: 2}


def test_a_missing_switch_leaves_no_thread_running_for_ever(box):
    made = start()
    for time, pid in enumerate(range(10, 16), 1):
        made.switch(time, pid)
    made.sample(10, 15, 1)
    made.add_with_trailer(Type.LOST, made.words(1, 5), 11, 15)
    made.sample(12, 15, 2)
    made.sample(13, 14, 3)
    made.sample(10**9, 14, 4)  # the events were off
    assert levels(box, made) == {1: 4, 2: 1, 3: 2, 4: 1}
    assert "parallelism may be too low" in box.tacho("report", "--latency").stdout


def test_periods_of_one_add_up(box):
    made = start()
    for pid in 10, 11, 12:
        made.switch(1, pid)
    for time in range(3000):
        made.sample(10 + 3 * time, 10, 1)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert sums(rows(box, "tid", "--latency"), "latency")["10"] == pytest.approx(1000, abs=100)


@pytest.mark.parametrize("option", ["--latency", "--off-cpu"])
def test_the_serial_step_keeps_its_whole_time(box, option):
    record(box, option, "-g", box.build("app", "serial_step.c"))
    found = rows(box, "symbol", "--latency")
    assert not any(name in found for name in ("[blocked]", "[preempted]"))
    assert found["link_all"]["latency"]["period"] == found["link_all"]["self"]["period"] > 0
    by_level = sums(rows(box, "parallelism", "-S", "compile"), "self")
    assert found["compile"]["latency"]["period"] == pytest.approx(sum(period / int(level) for level, period in by_level.items()), rel=1e-4)
    assert found["main"]["latency_children"]["period"] >= sum(found[name]["latency"]["period"] for name in ("compile", "link_all"))
    folded = box.tacho("export", "--format", "folded", "--latency").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in folded) == sum(sums(found, "latency").values())
    assert ("latency" in rows(box, "symbol")["main"]) == (option == "--latency")


def test_flame_records_what_it_needs(box):
    box.tacho("flame", "--latency", "--", box.build("app", "serial_step.c"))
    assert "wall-clock time" in (box.path / "flame.html").read_text()
    assert "latency" in rows(box, "symbol")["link_all"]


@pytest.mark.once
@pytest.mark.parametrize("ours", [True, False])
def test_the_figures_are_those_of_perf(box, ours):
    need(NEWEST_PERF)
    box.run(box.program if ours else NEWEST_PERF, "record", "--latency", *CLOCK, box.build("app", "serial_step.c"))
    for options in ("--latency -s sym -S compile,link_all", "--latency -s parallelism -n --show-total-period", "-s latency,comm",
                    "--latency --parallelism 1 -s comm", "-F latency,overhead,parallelism"):
        assert table(box, box.program, *options.split()) == table(box, NEWEST_PERF, *options.split()), options


def test_what_cannot_be_answered_is_refused(box):
    made = Recording()
    made.sample(1, 10, 1)
    (box.path / "perf.data").write_bytes(made.as_file())
    for options, words in {"--latency": "record --latency", "-s parallelism": "record --latency", "-F latency": "record --latency",
                           "--parallelism 1": "record --latency", "--parallelism 0": "starts at 1",
                           "--latency --wait-stats": "waits have no latency"}.items():
        done = box.tacho("report", *options.split(), status=None)
        assert done.returncode and words in done.stderr, options
