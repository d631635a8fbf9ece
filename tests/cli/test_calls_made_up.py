"""Timed calls in made-up recordings, to the nanosecond."""
import csv
import io
import json

import pytest
from recordings import PREEMPTED, SWITCH_OUT, USUAL, Event, Field, Recording, Type

MS = 1_000_000
SP = 1 << 7
CODE, FRAME, APP, OTHER = 0x400000, 0x7000, 100, 200
NAMES = ["cpu-clock", "call-entry:f", "call-return:f", "call-entry:g\x1b", "call-return:g\x1b"]


class Calls(Recording):
    def __init__(self, order="<"):
        super().__init__(Event(period=MS), *(Event(name, USUAL | Field.REGS_USER, type=8, user_regs=SP) for name in NAMES[1:]),
                         order=order)
        self.features[6] = self.text("x86_64")
        for pid, name in (APP, "app"), (OTHER, "other"):
            self.comm(1, pid, name)
            self.mmap(1, pid, CODE, "/parse")
            self.mmap(1, pid, 2 * CODE, "/rehash")

    def hit(self, ms, event, frame=FRAME, pid=APP):
        self.sample(round(ms * MS), pid, CODE, event=event, registers=[frame])

    def call(self, start, length, target=0, **where):
        self.hit(start, 1 + 2 * target, **where)
        self.hit(start + length, 2 + 2 * target, **where)

    def tick(self, ms, code=CODE, pid=APP):
        self.sample(round(ms * MS), pid, code, period=MS)

    def report(self, box, *options, **more):
        (box.path / "perf.data").write_bytes(self.as_file())
        return box.tacho("report", *options, **more)

    def json(self, box, *options):
        return json.loads(self.report(box, "--json", *options).stdout)


def requests(order="<"):
    """Of 100 calls, one takes 40 ms, sleeps for 10 and is preempted for 5. Each parses once, and so does the time after it."""
    made = Calls(order)
    for number in range(100):
        start = 100 * (number + 1)
        made.call(start, 40 if number == 50 else 1 + number / 100)
        made.tick(start + 0.5)
        made.tick(start + 60)
    for ms in range(5102, 5106):
        made.tick(ms, 2 * CODE)
        made.tick(ms, pid=OTHER)
    for ms, misc in (5110, SWITCH_OUT), (5120, 0), (5130, SWITCH_OUT | PREEMPTED), (5135, 0):
        made.switch(ms * MS, APP, misc)
    return made


@pytest.mark.parametrize("order", "<>")
def test_figures(box, order):
    f, g = requests(order).json(box, "--calls")["targets"]
    assert [f[key] for key in ("count", "total_ns", "mean_ns", "median_ns", "p99_ns", "max_ns")] == \
        [100, 188 * MS, 1_880_000, 1_490_000, 1_990_000, 40 * MS]
    assert [f[key] for key in ("running_ns", "runnable_ns", "blocked_ns")] == [173 * MS, 5 * MS, 10 * MS]
    assert [(row["from_ns"] // MS, row["count"]) for row in f["histogram"]] == [(1, 99), (2, 0), (5, 0), (10, 0), (20, 1)]
    assert f["slowest"][0] == dict(duration_ns=40 * MS, start_ns=5100 * MS, running_ns=25 * MS, runnable_ns=5 * MS,
                                   blocked_ns=10 * MS, pid=APP, tid=APP, comm="app", cut=False)
    assert len(f["slowest"]) == 10 and (g["count"], g["median_ns"]) == (0, None)


def test_text_and_separated_values(box):
    text = requests().report(box, "--calls").stdout
    assert "100 0 188.00 ms 1.88 ms 1.49 ms 1.99 ms 40.00 ms 92.02% 2.66% 5.32% f" in " ".join(text.split())
    assert "\x1b" not in text
    rows = list(csv.DictReader(io.StringIO(requests().report(box, "--calls=each", "-t,", "--slower-than", "f=p98").stdout)))
    assert [row["duration_ns"] for row in rows] == [str(40 * MS), "1990000"]


@pytest.mark.parametrize("limit", ["35ms", "p99", "f=2", "39999999ns"])
def test_shares_are_of_the_slow_calls(box, limit):
    text = requests().report(box, "-q", "-s", "dso", "--slower-than", limit).stdout
    assert text.split() == ["80.00%", "rehash", "20.00%", "parse"]
    assert len(box.tacho("script", "--slower-than", limit).stdout.splitlines()) == 5
    assert "1 of 100 calls" in box.tacho("flame", "-o", "page.html", "--slower-than", limit).stderr


def test_a_call_that_takes_just_the_limit_is_not_slow(box):
    assert "The longest took 40 ms" in requests().report(box, "--slower-than", "40ms").stderr
    assert "no call is slow" in requests().report(box, "--slower-than", "f=40ms", "--vs-others", status=1).stderr


def test_slow_calls_against_the_others(box):
    contrast = requests().json(box, "-s", "dso", "--slower-than", "f=35ms", "--vs-others")
    (event,) = contrast["events"]
    assert (contrast["slow_calls"], contrast["other_calls"], event["slow"], event["other"]) == (1, 99, 5 * MS, MS)
    assert event["rows"] == [dict(percent=100, extra=4 * MS, slow=4 * MS, other=0, slow_samples=4, dso="rehash")]


def test_a_return_finds_its_own_entry(box):
    made = Calls()
    made.hit(1, 2)
    made.hit(10, 1)
    made.hit(11, 1, FRAME - 64)
    made.hit(12, 1, FRAME - 128)
    made.call(13, 1, pid=OTHER)
    made.hit(20, 2)
    made.call(30, 2, frame=FRAME - 64)
    f = made.json(box, "--calls")["targets"][0]
    assert (f["unentered"], f["unreturned"]) == (1, 2)
    assert [call["duration_ns"] for call in f["slowest"]] == [10 * MS, 2 * MS, MS]
    assert made.json(box, "--calls", "--comms", "other")["targets"][0]["total_ns"] == MS
    assert made.json(box, "--calls", "--time", "0.025,")["targets"][0]["total_ns"] == 2 * MS


@pytest.mark.parametrize("length, noted", [(5, False), (20, True)])
def test_calls_that_take_turns_on_a_thread_are_noted(box, length, noted):
    made = Calls()
    made.call(10, 10)
    made.call(12, length, frame=FRAME - 4096)
    made.tick(13)
    assert ("as coroutines do" in made.report(box, "--slower-than", "f=1").stderr) == noted


@pytest.mark.parametrize("count", [0, 2])
def test_nothing_is_timed_across_a_loss_or_between_snapshots(box, count):
    made = Calls()
    made.call(1, 1)
    made.hit(10, 1)
    made.tick(11)
    made.tick(500)
    made.add_with_trailer(Type.LOST, made.words(1, count), 500 * MS, APP)
    made.hit(501, 2)
    made.call(600, 3)
    f = made.json(box, "--calls")["targets"][0]
    assert (f["count"], f["lost"], f["max_ns"]) == (2, 1, 3 * MS)
    assert ("records are missing (2), and with them calls" in made.report(box, "--calls").stdout) == bool(count)


@pytest.mark.parametrize("cost, noted", [(40_000, False), (150_000, True)])
def test_a_noticeable_cost_is_noted(box, cost, noted):
    made = requests()
    made.features[249] = made.pack("4I", 1, cost, 0, 3)
    text = made.report(box, "--calls").stdout
    assert ("the probes are up to 10% of the median time of f" in text) == noted
    assert "has inlined copies (3)" in text


def test_the_cost_of_the_median_call_has_the_probes_inside_it(box):
    made = Calls()
    for start, length in (10, 1), (20, 1), (30, 900):
        made.hit(start, 1)
        made.call(start + 0.25, 0.5, target=1, frame=FRAME - 64)
        made.hit(start + length, 2)
    made.features[249] = made.pack("4I", 1, 30_000, 0, 0)
    assert "up to 9% of the median time of f" in made.report(box, "--calls").stdout


def test_probes_cost_no_more_than_the_shortest_call(box):
    made = Calls()
    for start, length in (10, 0.01), (20, 0.1), (30, 900):
        made.call(start, length)
    made.features[249] = made.pack("4I", 1, 50_000, 0, 0)
    assert "up to 10% of the median time of f" in made.report(box, "--calls").stdout


@pytest.mark.parametrize("options, words", [
    (["--slower-than", "p100"], "percentile"), (["--slower-than", "soon"], "35ms"), (["--vs-others"], "needs --slower-than"),
    (["--slower-than", "1", "--vs-others"], "one of: f"), (["--calls", "-s", "dso"], "--sort cannot"), (["--calls=f"], "each")])
def test_wrong_command_lines(box, options, words):
    assert words in requests().report(box, *options, status=129).stderr


def test_recordings_that_cannot_answer(box):
    assert "no calls of 'h'" in requests().report(box, "--slower-than", "h=1", status=1).stderr
    assert b"pipe" in box.tacho("report", "--calls", "-i", "-", input=requests().as_pipe(), text=False, status=1).stderr
    (box.path / "perf.data").write_bytes(Recording().as_file())
    assert "Record with --calls" in box.tacho("script", "--slower-than", "1", status=1).stderr
