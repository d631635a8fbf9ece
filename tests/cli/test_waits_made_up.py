"""Waits in made-up recordings, where each nanosecond is known."""
import json
import random
from collections import Counter

import pytest
from recordings import IN_USER, PREEMPTED, SWITCH_OUT, USUAL, Event, Field, Flag, Mode, Recording, Type

FIELDS = USUAL | Field.CALLCHAIN
UNSAMPLED, BLOCKED, RUNNABLE, EARLIER = 1, 2, 3, 4  # the addresses of the made-up frames


def start(inherit=True, order="<"):
    flags = Flag.SAMPLE_ID_ALL | (Flag.INHERIT if inherit else 0)
    made = Recording(Event(fields=FIELDS, flags=flags, period=2), Event("off-cpu-switches", FIELDS, flags, config=3), order=order)
    made.switch(0, 0, SWITCH_OUT)
    made.switch(100, 0)
    return made


def leave(made, time, pid, place, preempted=False):
    made.sample(time, pid, place, event=1, mode=Mode.KERNEL, chain=(IN_USER, place))
    made.switch(time, pid, SWITCH_OUT | PREEMPTED * preempted)


def listed(box, made, *options, unsampled=False):
    """Thread, length and stack of each sample, and the notes."""
    data = made if isinstance(made, bytes) else made.as_pipe()
    done = box.tacho("script", "-i", "-", "-F", "tid,period,ip", *options, input=data, text=False)
    blocks = [block.split() for block in done.stdout.decode().split("\n\n") if block.strip()]
    samples = [(int(tid), int(period), *(int(ip, 16) for ip in stack)) for tid, period, *stack in blocks]
    return [sample for sample in samples if unsampled or sample[2] != UNSAMPLED], done.stderr.decode()


def random_schedule(made, turns, seed):
    """Two rings, drained in turn. Returns the time of each thread at each stack."""
    dice, truth, waiting, time = random.Random(seed), Counter(), {}, 100
    rings, records = ([], []), made.records
    for turn in range(turns):
        pid, made.records = dice.choice((10, 11, 12, 13) if turn in (0, turns - 1) else (11, 12, 13)), dice.choice(rings)
        time += dice.randrange(1, 50)
        since, stack = waiting.pop(pid, (100, (EARLIER,)))
        truth[pid, *stack] += time - since
        made.switch(time, pid)
        made.sample(time + 1, pid, 0x50, period=2, chain=(IN_USER, 0x50))
        truth[pid, 0x50] += 2
        truth[pid, UNSAMPLED] += turn % 3
        time += 2 + turn % 3
        place, preempted = dice.randrange(0x100, 0x108), dice.random() < 0.3
        leave(made, time, pid, place, preempted)
        waiting[pid] = time, (RUNNABLE if preempted else BLOCKED, place)
        if turn % 200 == 0 or turn == turns - 1:
            records += rings[1] + rings[0] + [made.framed(Type.ROUND)]
            rings = [], []
    made.records = records
    made.switch(time + 7, 0, SWITCH_OUT)
    for pid, (since, stack) in waiting.items():
        truth[pid, *stack] += time + 7 - since
    return truth


@pytest.mark.threads
@pytest.mark.parametrize("order, turns", [("<", 30000), (">", 300)])
def test_every_nanosecond_is_counted_once_at_its_stack(box, order, turns):
    made = start(order=order)
    leave(made, 100, 9, 0x99)
    truth = random_schedule(made, turns, seed=turns)
    samples, _ = listed(box, made, "--jobs", 3, unsampled=True)
    found = Counter()
    for pid, period, *stack in samples:
        found[pid, *stack] += period
    assert found.pop((9, BLOCKED, 0x99)) == sum(period for (pid, *_), period in truth.items() if pid == 11)
    assert +found == +truth
    assert listed(box, made.as_file(), "--jobs", 1, unsampled=True)[0] == samples


def test_waits_at_the_ends(box):
    made = start()
    for pid in 10, 11, 12:
        made.switch(0, pid, SWITCH_OUT)
    made.sample(110, 11, 0x50, period=5, chain=(IN_USER, 0x50))
    made.switch(130, 12)
    leave(made, 140, 12, 0x60)
    for pid in 10, 12:  # as found asleep by the recorder: too late for the one that has run
        made.sample(150, pid, 0x70, event=1, chain=(IN_USER, 0x70))
    made.switch(200, 0)
    samples, notes = listed(box, made)
    assert samples == [(11, 5, 0x50), (12, 30, EARLIER), (10, 100, EARLIER, 0x70), (12, 60, BLOCKED, 0x60)]
    assert "began before the recording" in notes and "1 wait had not ended" in notes


def test_nothing_counts_while_the_events_are_off(box):
    made = start()
    leave(made, 110, 10, 0x60)
    made.switch(150, 0, SWITCH_OUT)
    made.switch(500, 0)
    made.switch(520, 10)
    assert listed(box, made)[0] == [(10, 40, BLOCKED, 0x60), (10, 20, EARLIER)]


@pytest.mark.parametrize("inherit", [True, False])
def test_births_and_deaths(box, inherit):
    made = start(inherit)
    made.fork(110, 11, 10)
    made.switch(115, 11)
    made.exit(120, 11)
    leave(made, 121, 11, 0x60)
    made.fork(130, 12, 10)
    made.switch(200, 0)
    assert listed(box, made)[0] == [(11, 5, RUNNABLE)] + [(12, 70, RUNNABLE)] * inherit


def test_a_thread_too_short_for_a_sample_has_its_time_on_the_cpu(box):
    made = start()
    made.fork(110, 11, 10)
    made.switch(110, 11)
    made.exit(113, 11)
    assert listed(box, made, unsampled=True)[0] == [(11, 3, UNSAMPLED)]


def test_threads_that_share_a_timer_are_not_counted_twice(box):
    made = start()
    for pid in range(11, 20):
        made.fork(100 * pid, pid, 10)
        made.switch(100 * pid, pid)
        if pid % 3 == 2:
            made.sample(100 * pid + 1, pid, 0x50, period=9, chain=(IN_USER, 0x50))
        made.exit(100 * pid + 3, pid)
    assert sum(period for _, period, *_ in listed(box, made, unsampled=True)[0]) == 27


def test_a_wait_that_lacks_an_end_is_left_out_aloud(box):
    made = start()
    leave(made, 110, 10, 0x60)
    leave(made, 150, 10, 0x70)
    made.switch(160, 10)
    made.switch(190, 10)
    samples, notes = listed(box, made)
    assert samples == [(10, 10, BLOCKED, 0x70)] and "2 waits are left out" in notes


def test_a_span_of_time_takes_its_part_of_a_wait(box):
    made = start()
    leave(made, 10**9, 10, 0x60)
    made.switch(5 * 10**9, 10)
    assert listed(box, made, "--time", "0,1.5 2,3 2.5,3.25 6,")[0] == [(10, 1750000002, BLOCKED, 0x60)]


def test_a_cut_file_gives_the_waits_before_the_cut(box):
    made = start()
    for turn in range(1, 100):
        leave(made, 1000 * turn, 10, 0x60)
        made.switch(1000 * turn + 300, 10)
    data = made.as_pipe()
    samples, notes = listed(box, data[:len(data) - len(b"".join(made.records[-30:])) + 5])
    assert samples == [(10, 300, BLOCKED, 0x60)] * 89 and "cut short" in notes


def test_views(box):
    made = start()
    made.sample(105, 10, 0x50, period=5, chain=(IN_USER, 0x50))
    leave(made, 110, 10, 0x60)
    made.sample(120, 0, 0x50, period=7, mode=Mode.KERNEL)
    made.switch(140, 10)
    leave(made, 150, 10, 0x60, preempted=True)
    made.switch(170, 10)
    (box.path / "perf.data").write_bytes(made.as_file())

    def totals(*options):
        return {event["name"]: event["period"] for event in json.loads(box.tacho("report", "--json", *options).stdout)["events"]}

    assert totals() == {"wall-time": 70}
    assert '"thread_seconds"' in (text := box.tacho("report", "--json").stdout) and '"blocked": 0.000000030' in text
    assert set(json.loads(text)["events"][0]["split"].values()) == {None}  # a sleep is no time in the kernel
    assert totals("--waits", "apart") == {"cpu-clock": 12, "blocked": 30, "preempted": 20}
    assert totals("--waits", "raw") == {"cpu-clock": 12, "off-cpu-switches": 2}
    assert box.tacho("evlist").stdout.split() == ["cpu-clock", "off-cpu-switches"]
    assert "joined, apart or raw" in box.tacho("report", "--waits", "both", status=129).stderr


@pytest.mark.parametrize("order", "<>")
def test_what_the_run_delay_grew_by_ends_a_sleep_and_nothing_else_is_guessed(box, order):
    made, known, woken = start(order=order), 1 << 63, 5
    # When it leaves and returns, and the run delay at each; 0 is no reading.
    for out, back, before, after in [(100, 200, known + 7, known + 37), (200, 300, known + 37, 0), (300, 400, 0, known + 60),
                                     (400, 500, known + 60, known + 900), (500, 600, known + 900, known + 1)]:
        made.sample(out, 10, out, event=1, mode=Mode.KERNEL, chain=(IN_USER, out))
        made.add_with_trailer(Type.SWITCH, made.words(before), out, 10, SWITCH_OUT)
        made.add_with_trailer(Type.SWITCH, made.words(after), back, 10, 0)
    expected = [(10, 70, BLOCKED, 100), (10, 30, woken, 100), *((10, 100, BLOCKED, out) for out in (200, 300, 400, 500))]
    assert listed(box, made)[0] == expected
    assert listed(box, made, "--waits", "apart")[0] == expected
