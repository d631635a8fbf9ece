"""export --format trace-event, and through it the lanes that the page of flame shows too."""
import json
import random
from collections import Counter, defaultdict

import pytest
from harness import need_root
from known_stacks import CLOCK, FAULTS, ODD_NAMES, START, in_turn, write
from lane_recordings import Schedule, at, write_build, write_calls, write_server
from recordings import SWITCH_OUT, Event, Field, Recording, Type


class Trace:
    def __init__(self, box, *options):
        done = box.tacho("export", "--format", "trace-event", *options)
        self.text, self.messages = done.stdout, done.stderr
        self.events = json.loads(self.text)["traceEvents"]
        self.slices, self.lives = defaultdict(list), {}
        for event in self.of("X"):
            start = self.time(event)
            found = event["name"], start, round(start + event["dur"] / 1000, 6)
            if event["cat"] == "life":
                self.lives[event["tid"]] = found
            else:
                self.slices[event["tid"]].append(found)
        # Viewers drop a slice that lies only partly in another.
        for tid, slices in self.slices.items():
            edges = [self.lives[tid][1], *(edge for _, *both in slices for edge in both), self.lives[tid][2]]
            assert all(a <= b + 1e-5 for a, b in zip(edges, edges[1:]))

    def of(self, phase):
        return [event for event in self.events if event["ph"] == phase]

    def time(self, event):
        return round((event["ts"] - START / 1000) / 1000, 6)

    def names(self, kind):
        return {event["tid"]: event["args"]["name"] for event in self.of("M") if event["name"] == kind}

    def busy(self):
        return [(self.time(event), event["args"]["CPUs"]) for event in self.of("C")]


@pytest.mark.parametrize("knows", ["samples", "switches", "waits"])
def test_a_build_has_its_processes_and_its_busy_cpus(box, knows):
    write_build(box, knows)
    trace, estimated = Trace(box), knows == "samples"
    assert trace.lives[50] == ("ld", 300, 699) and trace.lives[13] == ("cc", 100, 199)
    assert trace.slices[50] == [("running (estimated)" if estimated else "running", 300, 699)]
    assert trace.names("process_name") == {0: "all threads", 50: "ld", **dict.fromkeys(range(10, 22), "cc")}
    assert trace.busy()[4:10] == [(200, 2), (299, 0), (300, 1), (699, 0), (700, 2), (799, 0)]
    assert ("is estimated: each sample stands for the 1 ms" in trace.messages) == estimated == ("busy (estimated)" in trace.text)


def test_a_wait_has_its_stack(box):
    write_server(box, "waits")
    trace = Trace(box)
    longest = max((event for event in trace.of("X") if event["tid"] == 11 and event["cat"] == "blocked"), key=lambda event: event["dur"])
    assert (longest["name"], trace.time(longest), longest["dur"]) == ("[blocked]", 402, 208000)
    assert longest["args"] == {"stack": "take_lock\nmain", "waker": "[not seen]"}
    cut, = (event for event in Trace(box, "--time", "+0.45,+0.55").of("X") if event["tid"] == 11 and event["cat"] == "blocked")
    assert cut["args"] == {"stack": "take_lock\nmain"}


@pytest.mark.threads
@pytest.mark.parametrize("knows", ["switches", "waits"])
def test_each_moment_has_the_state_that_it_had(box, knows):
    dice, schedule, truth = random.Random(1), Schedule(box, knows), defaultdict(list)
    for pid in 10, 11, 12:
        schedule.start(0, pid, "app")
        time, waiting = 0, "[preempted]" if knows == "waits" else "[runnable]"
        preempted = waiting
        for turn in range(600):
            start = time + (dice.randrange(1, 4) if turn else 0)
            end, then = start + dice.randrange(1, 4), "exits" if turn == 599 else dice.choice(("blocks", "yields"))
            schedule.run(start, end, pid, "serve", then)
            truth[pid] += [(waiting, time, start)] * bool(turn) + [("running", start, end)]
            time, waiting = end, preempted if then == "yields" else "[blocked]"
    schedule.write()
    trace = Trace(box, "--jobs", 3)
    assert trace.slices == truth and trace.text == Trace(box, "--jobs", 1).text


def test_an_id_that_is_used_again_has_a_lane_for_each_holder(box):
    schedule = Schedule(box, "samples")
    for start, name in (0, "first"), (10, "second"), (20, "third"):
        schedule.start(start, 10, name)
        schedule.run(start, start + 5, 10, "compile", "exits")
    schedule.write()
    trace = Trace(box)
    assert sorted(trace.lives.values()) == [("first", 0, 5), ("second", 10, 15), ("third", 20, 25)]
    assert all(trace.slices[tid] == [("running (estimated)", *life[1:])] for tid, life in trace.lives.items())
    assert {event["args"]["tid"] for event in trace.of("X") if event["cat"] == "life"} == {10}


def test_nothing_is_measured_across_a_loss_or_a_pause(box):
    schedule = Schedule(box, "switches")
    schedule.start(0, 10, "app")
    for start in 0, 10, 20:
        schedule.run(start, start + 2, 10, "serve")
    schedule.made.add_with_trailer(Type.LOST, schedule.made.words(1, 7), at(49), 10)
    schedule.run(50, 52, 10, "serve")
    schedule.made.switch(at(55), 0, SWITCH_OUT)
    schedule.made.switch(at(80), 0)
    schedule.made.switch(at(91), 0)
    schedule.run(90, 92, 10, "serve", "exits")
    schedule.write()
    assert Trace(box).slices[10][4:] == [("running (estimated)", 20, 22), ("running", 50, 52), ("[blocked]", 52, 55), ("running", 90, 92)]


def test_timed_calls_lie_beside_the_states(box):
    write_calls(box)
    trace = Trace(box)
    ends = {event["id2"]["local"]: trace.time(event) for event in trace.of("e")}
    calls = sorted((trace.time(event), ends[event["id2"]["local"]], event["name"], event["tid"]) for event in trace.of("b"))
    assert calls == [(5.25, 10.25, "serve", 10), *((20.25 + depth / 4, 90.25 - depth / 4, "serve", 10) for depth in range(32))]
    assert "leave out 2 of the timed calls" in trace.messages
    assert trace.slices == {10: [("running", 0, 40), ("[blocked]", 40, 80), ("running", 80, 100)]}


def test_filters_choose_lanes_and_time(box):
    write_server(box, "waits")
    assert Trace(box, "--comms", "janitor").slices == {12: [("running", 0, 1), ("[blocked]", 1, 990), ("running", 990, 991)]}
    span = ",".join(f"{at(time) / 1e9:.9f}" for time in (500, 611))
    assert Trace(box, "--tid", 11, "--time", span).slices == {11: [("[blocked]", 500, 610), ("running", 610, 611)]}


def test_threads_belong_to_their_processes_and_names_stay_text(box):
    write(box, CLOCK + in_turn((1, (next(iter(ODD_NAMES)), 300, 300), "main")))
    trace = Trace(box)
    assert {event["tid"]: event["pid"] for event in trace.of("X")} == {100: 100, 101: 100, 200: 200, 300: 300}
    assert trace.names("thread_name") == {100: "app", 101: "worker", 200: "tool", 300: next(iter(ODD_NAMES))}
    assert trace.slices[101] == [("running (estimated)", 399, 799)]


def test_samples_that_stand_for_no_time_or_have_none(box):
    write(box, FAULTS)
    trace = Trace(box)
    assert not trace.slices and list(trace.lives) == [100] and "only when threads began and ended" in trace.messages
    made = Recording(Event(fields=Field.IP | Field.TID, flags=0))
    made.sample(0, 10, 0x50)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert "lack their times" in box.tacho("export", "--format", "trace-event", status=1).stderr
    box.tacho("flame")


@pytest.mark.once
def test_a_real_program_has_its_command_line_and_its_wakers(box):
    need_root()
    app = box.build("app", "wait_causes.c", "-pthread")
    box.tacho("record", "--off-cpu", app, "lock")
    trace = Trace(box, "--command-lines")
    tids = {name: tid for tid, name in trace.names("thread_name").items()}
    assert trace.names("process_name")[tids["waiter"]].endswith("app lock")
    waits = [event for event in trace.of("X") if event["args"].get("waker") == "holder" and "lookup" in event["args"]["stack"]]
    assert waits and {(event["tid"], event["args"]["waker_tid"]) for event in waits} == {(tids["waiter"], tids["holder"])}
    woken_from = [event["args"]["waker_stack"].split("\n") for event in waits]
    assert any("evict" in stack for stack in woken_from) and not any({"lookup", "[wake-up]"} & set(stack) for stack in woken_from)
    starts = {event["id"]: event["tid"] for event in trace.of("s")}
    assert Counter((starts[event["id"]], event["tid"]) for event in trace.of("f"))[tids["holder"], tids["waiter"]] >= len(waits)
    reported = json.loads(box.tacho("report", "--json").stdout)["thread_seconds"]
    with_stacks = sum(event["dur"] for event in trace.of("X") if event["cat"] == "blocked" and "waker" in event["args"])
    assert with_stacks / 1e6 == pytest.approx(reported["blocked"] + reported["already_waiting"], abs=1e-5)
