"""--time +START,+STOP, and spans that miss the recording, in every command that takes them."""
import json

import pytest
from known_stacks import CLOCK, START, folded, write, write_waits
from sched_recordings import small_history

OUTSIDE = ("--time {} lies outside perf.data", "Its clock runs from 29.614771 to 30.613772.",
           "that is --time +0,+0.999001.")


def milliseconds(box, span):
    """Of the samples in it, from the first of all."""
    lines = box.tacho("script", "--ns", "-F", "time", "--time", span).stdout.split()
    return [(int(line.strip(":").replace(".", "")) - START) // 10**6 for line in lines]


def test_a_span_takes_its_start_but_not_its_end(box):
    write(box, CLOCK)
    assert milliseconds(box, "+0.1,+0.103") == [100, 101, 102]
    assert milliseconds(box, ",+0.002 +0.998,") == [0, 1, 998, 999]
    assert milliseconds(box, "+0.999,+18446744073") == [999]
    event, _ = json.loads(box.tacho("report", "--json", "--no-children", "-s", "symbol", "--time", "+0.3,+0.4").stdout)["events"]
    assert {row["keys"]["symbol"]: row["self"]["samples"] for row in event["rows"]} == {"parse": 50, "lex": 50}
    stacks = folded(box.tacho("export", "--format", "folded", "-o", "-", "--time", "+0.7,+0.8").stdout)
    assert [stack[-4:] for stack in stacks] == [("main", "render", "render", "draw")]


def test_each_compared_file_has_its_own_start(box):
    write(box, CLOCK)
    write(box, [sample._replace(time=sample.time + 10**10) for sample in CLOCK], "later.data", "later")
    shown = box.tacho("diff", "-c", "delta", "-s", "symbol", "--time", "+0.4,+0.5", "perf.data", "later.data").stdout
    rows = [line.split() for line in shown.splitlines() if "[.]" in line]
    assert rows == [["100.00%", "+0.00%", "[.]", "draw"]]


def test_a_wait_may_be_the_start(box):
    write_waits(box, "perf.data", 1000)
    event, = json.loads(box.tacho("report", "--json", "-s", "symbol", "--time", ",+0.25").stdout)["events"]
    assert sum(row["self"]["period"] for row in event["rows"]) == pytest.approx(250e6, abs=2)


def test_sched_timehist(box):
    (box.path / "perf.data").write_bytes(small_history().as_file())
    first = float(box.tacho("script", "-F", "time").stdout.split(":")[0])
    listed = [box.tacho("sched", "timehist", "--time", span).stdout
              for span in ("+0.001,+0.002500001", f"{first + 0.001:.6f},{first + 0.0025:.6f}", ",")]
    assert listed[0] == listed[1] != listed[2]
    assert "--time +9, lies outside" in box.tacho("sched", "timehist", "--time", "+9,").stderr


@pytest.mark.parametrize("command, status", [
    ("flame", 1), ("export --format folded -o -", 1), ("annotate", 1), ("report", 0), ("script", 0)])
def test_a_span_outside_the_recording_names_the_range(box, command, status):
    write(box, CLOCK)
    for span in "10,20", "+10,+20":
        done = box.tacho(*command.split(), "--time", span, status=status)
        assert all(part.format(span) in done.stdout + done.stderr for part in OUTSIDE)
        assert "has no samples" not in done.stderr


def test_refusals(box):
    write(box, CLOCK)
    for span in "+1,2", "1,+2", "+,", "++1,":
        assert "+START,+STOP" in box.tacho("report", "--time", span, status=129).stderr
    assert "passes the filters" in box.tacho("flame", "--time", "+0.0001,+0.0002", status=1).stderr
