"""Threads in time on the page of flame, used with mouse and keyboard in Chromium."""
import json
import re

import pytest
from browser import CONTROL
from flame_pages import Page, page  # noqa: F401
from harness import need_root
from known_stacks import ODD_NAMES, in_turn, write
from lane_recordings import write_build, write_calls, write_server

GUTTER, ROWS_TOP, LANE = 150, 64, 18


class Lanes(Page):
    """Its points are those of the lanes."""

    def at(self, across, row):
        """`across` is a share of the time that is shown. Below 0 it is the row's name, and row -1 is the busy CPUs."""
        left, right = (self.browser.point("#lane-canvas", edge, ROWS_TOP + (row + 0.5) * LANE) for edge in (0, 1))
        return left | {"x": left["x"] + GUTTER + across * (right["x"] - left["x"] - GUTTER)}

    def color(self, across, row):
        return self.browser.value(f"""(canvas => [...canvas.getContext("2d").getImageData(
            {GUTTER} + (canvas.width - {GUTTER}) * {across}, {ROWS_TOP + row * LANE + 2}, 1, 1).data])(byId("lane-canvas"))""")


@pytest.fixture
def lanes(page):
    return Lanes(page.box, page.browser)


def test_a_builds_serial_step_is_found_and_filters_the_graph(lanes):
    write_build(lanes.box, "samples")
    lanes.draw()
    assert lanes.text("#lane-basis").startswith("Estimated from a sample every 1.00 ms")
    assert lanes.hover(0.05, -1).endswith("Running (estimated): 2.00") and lanes.hover(0.5, -1).endswith("Running (estimated): 1.00")
    # Twelve compilers share two rows.
    assert re.match(r"Running \(estimated\) for 99.0 ms cc 1[23], .* Nearest sample: compile main", lanes.hover(0.15, 1))
    assert lanes.hover(0.5, 2).startswith("Running (estimated) for 399 ms ld 50") and lanes.hover(0.5, 1) == ""
    assert lanes.color(0.5, 2) == lanes.color(0.15, 1) != lanes.color(0.5, 1)
    assert re.fullmatch(r"Serial step: ld, (39|40|41)\d ms", lanes.text("#lane-serial")) and not lanes.texts("#lane-stall")
    lanes.click("#lane-serial")
    assert lanes.names()[0] == "link"
    lanes.press("Escape")
    lanes.click(lanes.at(-0.05, 0))
    assert lanes.text("#total") == "594 ms of cpu-clock, 594 samples" and "link" not in lanes.names()
    lanes.click(lanes.at(-0.05, 2), modifiers=CONTROL)
    assert lanes.text("#total") == "993 ms of cpu-clock, 993 samples"


def test_a_servers_longest_stall_is_found_and_shows_its_stack(lanes):
    write_server(lanes.box, "waits")
    lanes.draw()
    assert lanes.text("#lane-stall") == "Longest stall: worker, 208 ms" and not any(lanes.texts("#lane-basis"))
    lanes.click("#lane-stall")
    assert lanes.text("#spot-title") == "Blocked for 208 ms" and lanes.text("#spot-stack") == "In: take_lock main"
    assert lanes.text("#spot-waker") == "Its wake-up was not seen"
    lanes.click("#spot-select")
    assert lanes.text("#total").startswith("208 ms of wall-time") and lanes.names()[0] == "[blocked]" and "take_lock" in lanes.names()
    shown = lanes.texts("#spot, #total")
    lanes.open(lanes.fragment())
    assert lanes.texts("#spot, #total") == shown
    lanes.browser.value("byId('lane-scroller').focus()")
    lanes.press("ArrowRight")
    assert lanes.text("#spot-title") == "Running for 2.00 ms"
    lanes.click("#spot-wait")
    assert lanes.text("#spot-title") == "Blocked for 208 ms"


def test_the_slowest_call_is_found_and_taken_apart(lanes):
    write_calls(lanes.box)
    lanes.draw()
    assert lanes.text("#lane-slowest") == "Slowest call: serve, 70.0 ms"
    lanes.click("#lane-slowest")
    lanes.open(lanes.fragment())
    assert lanes.texts("#spot-title, #spot-parts") == ["serve for 70.0 ms", "Running 30.0 ms, Blocked 40.0 ms"]
    lanes.click("#spot-select")
    assert lanes.text("#total") == "30.0 ms of cpu-clock, 30 samples"


def test_the_zoom_reaches_microseconds_and_a_selection_there_is_exact(lanes):
    write_server(lanes.box, "waits")
    lanes.draw()
    lanes.click(lanes.at(0.5, 1))
    lanes.press(*"+" * 24)
    start, end = map(float, re.search(r"window=([\d.]+),([\d.]+)", lanes.fragment()).groups())
    assert end - start == pytest.approx(1e-6)
    # The lock's waiter and the janitor sleep throughout, and the other worker wakes in the middle.
    lanes.follow("#window=0.4994,0.4996")
    assert lanes.hover(0.49, 0).startswith("Blocked for 8.00 ms") and lanes.hover(0.51, 0).startswith("Running for 2.00 ms")
    lanes.browser.drag(lanes.at(0.25, 0), lanes.at(0.75, 2))
    assert re.fullmatch(r"2(49|50|51) µs of wall-time, 1 sample", lanes.text("#total"))
    lanes.click("#lane-all")
    assert "window" not in lanes.fragment() and "range" in lanes.fragment()


def test_one_threads_samples_leave_the_lanes_closed_and_names_stay_text(lanes):
    name = next(iter(ODD_NAMES))
    lanes.draw(*write(lanes.box, in_turn((50, (name, 100, 100), "main"))))
    assert not lanes.texts("#lane-scroller")
    lanes.press("l")
    assert name in lanes.hover(0.5, 0) and "lanes=shown" in lanes.fragment()
    lanes.draw("--diff", "perf.data")
    assert not lanes.texts("#lanes")


def draw_and_select_a_stall(lanes):
    write_server(lanes.box, "waits")
    lanes.draw()
    assert lanes.hover(0.5, 1).startswith("Blocked for 208 ms") and lanes.color(0.5, 1) == [208, 226, 250, 255]
    lanes.click(lanes.at(0.5, 1))
    lanes.press("z")
    lanes.browser.drag(lanes.at(0.3, 1), lanes.at(0.7, 1))
    assert lanes.text("#spot-stack") == "In: take_lock main" and {"take_lock", "serve"} <= set(lanes.names())
    assert re.match(r"(29|30)\d ms of wall-time", lanes.text("#total"))
    assert lanes.browser.point("#lane-range", 0)["x"] == pytest.approx(lanes.at(0.3, 1)["x"], abs=2)


def test_a_wait_leads_to_its_waker(lanes):
    need_root()
    app = lanes.box.build("app", "wait_causes.c", "-pthread")
    lanes.draw("--off-cpu", "--command-lines", "--", app, "lock")
    waits = [event for event in json.loads(lanes.box.tacho("export", "--format", "trace-event").stdout)["traceEvents"]
             if event.get("args", {}).get("waker") == "holder" and "lookup" in event["args"]["stack"]]
    wait = max(waits, key=lambda event: event["dur"])
    first = float(lanes.box.tacho("script", "--ns", "-F", "time", "-G").stdout.split(":")[0])
    lanes.open(f"#spot={wait['tid']},{(wait['ts'] + wait['dur'] / 2) / 1e6 - first:.9f}")
    assert "lookup" in lanes.texts("#spot-stack span") and lanes.text("#spot-command").endswith("app lock")
    assert lanes.text("#spot-waker").startswith("Woken by holder")
    woken_from = lanes.texts("#spot-waker-stack span")
    assert "evict" in woken_from and "lookup" not in woken_from and "[wake-up]" not in woken_from
    # Those stacks weigh nothing.
    event, = json.loads(lanes.box.tacho("report", "--json").stdout)["events"]
    assert lanes.text("#total").endswith(f" {event['samples']:,} samples") and "[wake-up]" not in lanes.names()
    lanes.click("#spot-waker")
    assert lanes.text("#spot-stack").startswith("Ended a sleep in:") and lanes.texts("#spot-stack span") == woken_from
    assert lanes.text("#spot-title").startswith("Running") and lanes.text("#spot-place").startswith("holder")


def test_a_range_that_cuts_through_slots_weighs_what_report_finds_there(lanes):
    write_server(lanes.box, "waits")
    lanes.draw()
    for start, end in (0.1234, 0.7771), (0.4003, 0.4011), (0, 0.0509), (0.02, 0.9), (0.05, 0.95), (0.01, 0.93):
        lanes.follow(f"#range={start},{end}")
        event, = json.loads(lanes.box.tacho("report", "--json", "--time", f"+{start},+{end}").stdout)["events"]
        assert lanes.text("#total").startswith(lanes.browser.value(f"formatTime({event['period']})"))
