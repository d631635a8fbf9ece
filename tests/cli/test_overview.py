"""The lines that open a report, the notes after them, and --error-bars."""
import json
import os
import random
import re
import struct

import pytest
from harness import need
from recordings import ANY_BRANCH, IN_USER, USUAL, Event, Field, Flag, Mode, Recording

FREQUENCY = Flag.SAMPLE_ID_ALL | 1 << 10
CMDLINE, CPU_USE = 11, 245
THREADS, CPUS = 0, 1
SECOND = 10**9


def cycles(period=10000, **others):
    return Event("cycles", type=0, period=period, **others)


def store_cpu_use(made, ticks, scope=CPUS, seconds=5, commands=(), recorder=9):
    """`ticks` has the first columns of /proc/stat for each CPU, by its number."""
    made.features[CPU_USE] = (
        made.pack("IIQII", 1, scope, int(seconds * SECOND), 100, len(ticks))
        + b"".join(made.pack("II", cpu, 1) + made.words(*(*row, *[0] * 10)[:10]) for cpu, row in ticks.items())
        + made.pack(f"iI{len(commands)}i", recorder, len(commands), *commands))


def read(box, made=None, *arguments):
    """The opening lines by their labels, and the JSON."""
    if made:
        (box.path / "perf.data").write_bytes(made.as_file())
    text = box.tacho("report", *arguments).stdout
    opening = text[:text.index("\n#\n")]
    assert all(line.startswith("# ") for line in opening.splitlines())
    assert not re.search(r"Samples|Event|Total|Overhead|\d\.\d\d%", opening)
    return dict(re.findall(r"(?m)^# (\w+): +(.*)", opening)), json.loads(box.tacho("report", "--json", *arguments).stdout)


def note(document, words):
    found = [text for text in document["notes"] if words in text]
    assert len(found) <= 1
    return found[0] if found else None


def mixed(order="<"):
    made = Recording(cycles(fields=USUAL | Field.CPU), order=order)
    places = [(7, Mode.USER)] * 12 + [(7, Mode.KERNEL)] * 5 + [(8, Mode.GUEST_KERNEL), (8, Mode.GUEST_USER), (0, Mode.KERNEL)]
    for number in range(2001):
        pid, mode = places[number % 20]
        made.sample(SECOND + number * 2_000_000, pid, 0x1000, 10000, mode=mode)
    return made


@pytest.mark.parametrize("order", "<>")
def test_every_figure_is_the_known_one(box, order):
    made = mixed(order)
    # user, nice, system, idle, iowait, irq, softirq, steal, guest, guest_nice
    store_cpu_use(made, {0: (90, 20, 30, 290, 10, 5, 5, 50, 6, 4), 2: (0, 0, 50, 450)})
    lines, document = read(box, made)
    assert lines["Measured"] == "cycles, 2,001 samples x a period of 10,000 = 20,010,000"
    assert lines["Split"] == "user 60.0%, kernel 25.0%, guest 10.0%, idle 5.0%"
    assert lines["Time"] == "5.000 s of all that ran on the CPUs; 4.000 s from the first sample to the last"
    assert lines["Busy"] == "20.0% of CPUs 0,2 (2.00 s): user 10.0%, kernel 9.0%, guest 1.0%, idle 75.0%, stolen 5.0%"
    assert lines["Rate"].startswith("9,505,000 ") and lines["Compare"].startswith("cycles stop while a CPU idles")
    assert (document["scope"], document["recorded_seconds"], document["sampled_seconds"]) == ("cpus", 5, 4)
    assert document["busy"] == dict(cpus=[0, 2], seconds=2, percent=20, user=10, kernel=9, guest=1, idle=75, stolen=5)
    [event] = document["events"]
    assert event["measured"] == dict(samples=2001, selected_samples=2001, total=20010000, unit="events", mean_period=10000,
                                     fixed_period=True, frequency=None, per_busy_second=9505000)
    assert event["split"] == pytest.approx(dict(user=60, kernel=25, guest=10, idle=5, other=0), abs=0.05)


def test_filters_change_what_the_lines_are_about(box):
    made = mixed()
    store_cpu_use(made, {0: (100, 0, 0, 400), 2: (0, 0, 0, 500)})
    assert read(box, made, "-C", "0")[0]["Busy"].startswith("20.0% of CPU 0 ")
    assert read(box, None, "--pid", "8")[0]["Shown"].startswith("200 of those samples pass the filters, 10.0%")
    lines, _ = read(box, None, "--time", "2,3")
    assert "501 samples" in lines["Measured"] and "; 1.000 s from" in lines["Time"]
    assert "whole recording" in lines["Busy"] and "Rate" not in lines


def test_what_is_not_stored_is_unknown(box):
    made = mixed()
    store_cpu_use(made, {0: (100, 0, 0, 400)})
    whole = made.features.pop(CPU_USE)
    chance = random.Random(1)
    for payload in None, struct.pack("<I", 2) + whole[4:], *(whole[:cut] for cut in range(0, len(whole), 12)):
        if payload is not None:
            made.features[CPU_USE] = payload
        lines, document = read(box, made)
        assert lines["Busy"].startswith("unknown") and document["busy"] is document["scope"] is None
    for _ in range(30):
        at = chance.randrange(len(whole))
        made.features[CPU_USE] = whole[:at] + bytes([chance.choice((0, 1, 255))]) + whole[at + 1:]
        busy = read(box, made)[1]["busy"]
        assert not busy or 0 <= busy["percent"] <= 100
    store_cpu_use(made, {0: (1,)}, seconds=0.004)
    assert "too short" in read(box, made)[0]["Busy"]


def test_a_part_that_was_left_out_is_not_called_zero(box):
    made = Recording(cycles(flags=Flag.SAMPLE_ID_ALL | Flag.EXCLUDE_KERNEL))
    made.sample(1, 7, 0x1000, 10000)
    lines, document = read(box, made)
    assert "kernel not recorded" in lines["Split"] and document["events"][0]["split"]["kernel"] is None


def test_reports_of_memory_and_branches_open_alike(box):
    made = Recording(cycles(fields=USUAL | Field.ADDR | Field.WEIGHT | Field.BRANCHES, branch_type=ANY_BRANCH))
    for time in range(1, 201):
        made.sample(time, 7, 0x1000, 10000, weight=30, branches=[(0x1000, 0x2000, False, 1)] * 4)
    for option, words in ("--mem-mode", "weights"), ("-b", "branch records"):
        lines, _ = read(box, made, option)
        assert lines["Measured"].endswith("200 samples x a period of 10,000 = 2,000,000") and words in lines["Shares"]


@pytest.mark.parametrize("samples, period, expected", [(99, 10000, True), (100, 10000, False), (5, 1, False)])
def test_too_few_samples(box, samples, period, expected):
    made = Recording(cycles(period))
    for time in range(samples):
        made.sample(1 + time, 7, 0x1000, period)
    found = note(read(box, made)[1], "too few samples")
    assert bool(found) == expected
    assert not found or "from 40% to 60%" in found and "smaller -c" in found


@pytest.mark.parametrize("flags, steady, expected", [(FREQUENCY, 100, True), (FREQUENCY, 2000, False), (Flag.SAMPLE_ID_ALL, 100, False)])
def test_tiny_periods_at_the_start(box, flags, steady, expected):
    made = Recording(cycles(4000, flags=flags))
    periods = [1] * 8 + [12, 300, 7000, 200_000] + [600_000 + 1000 * (number % 200) for number in range(steady)]
    for time, period in enumerate(periods, 1):
        made.sample(time, 7, 0x1000, period)
    lines, document = read(box, made)
    assert f"x a mean period of {sum(periods) // len(periods):,} = {sum(periods):,}" in lines["Measured"]
    found = note(document, "tiny periods")
    assert bool(found) == expected
    assert not found or found.startswith("11 of 112 samples") and "fixed -c" in found


@pytest.mark.parametrize("recorder, others, expected", [
    ("tacho", 600, True), ("tacho", 100, False), ("tacho -p", 600, False),
    ("perf record -ag -- make", 600, True), ("perf record -C0 make", 100, False), ("perf record -p 5 -- ls -a", 600, False)])
def test_whole_cpus_that_mostly_ran_other_work(box, recorder, others, expected):
    made = Recording(cycles(fields=USUAL | Field.CPU))
    if recorder.startswith("perf"):
        made.features[CMDLINE] = made.pack("I", len(recorder.split())) + b"".join(map(made.text, recorder.split()))
        made.comm(0, 10, "perf-exec")
    else:
        store_cpu_use(made, {0: (500,)}, THREADS if "-p" in recorder else CPUS, commands=[10])
    made.comm(1, 10, "make")
    made.fork(2, 11, 10)
    made.fork(3, 12, 11)
    made.fork(5000, 12, 5)  # the number is used again, by a stranger
    for start, count, pid in (10, 100, 10), (1000, 200, 12), (2000, 100, 0), (6000, others, 12):
        for time in range(start, start + count):
            made.sample(time, pid, 0x1000, 10000, mode=Mode.USER if pid else Mode.KERNEL)
    found = note(read(box, made)[1], "other work")
    assert bool(found) == expected
    assert not found or "command has 30.0%, others 60.0%, idle CPUs 10.0%" in found and "leave out -a and -C" in found


@pytest.mark.parametrize("own, expected", [(30, "15.0% of this recording"), (19, None)])
def test_the_recorders_own_work(box, own, expected):
    made = Recording(cycles())
    store_cpu_use(made, {0: (500,)}, recorder=9)
    for time in range(200):
        made.sample(1 + time, 9 if time < own else 7, 0x1000, 10000)
    document = read(box, made)[1]
    found = note(document, "recorder's own")
    assert (found and found[:23]) == expected and not note(document, "other work")


def busy_seconds():
    with open("/proc/stat") as stat:
        ticks = [int(word) for word in stat.readline().split()[1:]]
    return (sum(ticks[:3]) + sum(ticks[5:7])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.threads
def test_the_recorder_stores_the_busy_time_of_each_file(box):
    program = box.build("app", "chain.c", "-DMS=600")
    before = busy_seconds()
    box.tacho("record", "-q", "-e", "cpu-clock:u", "--no-symbols", "--switch-output=1s", "sh", "-c", f"{program}; sleep 1.1; {program}")
    most = busy_seconds() - before
    documents = [read(box, None, "-i", path)[1] for path in sorted(box.path.glob("perf.data.*"))]
    assert len(documents) >= 2 and {document["scope"] for document in documents} == {"threads"}
    sampled = sum(event["measured"]["total"] for document in documents for event in document["events"]) / SECOND
    busy = [document["busy"] for document in documents if document["busy"]]
    assert 0.5 * sampled < sum(part["seconds"] for part in busy) <= most + 0.1 * len(busy[0]["cpus"])


def test_a_delay_is_no_part_of_the_time(box):
    box.tacho("record", "-q", "-e", "cpu-clock:u", "-D", "100000", "sleep", "0.1")
    assert read(box)[1]["recorded_seconds"] is None
    box.tacho("record", "-q", "-e", "cpu-clock:u", "sleep", "0.1")
    assert read(box)[1]["recorded_seconds"] >= 0.1


def test_perf_takes_no_offence_at_the_stored_time(box, perf):
    box.tacho("record", "-q", "-e", "page-faults:u", "-c", "1", "true")
    assert "page-faults" in box.run(perf, "report", "--stdio", "--header").stdout


@pytest.mark.parametrize("uneven", [False, True])
def test_error_bars_hold_the_true_share_95_times_in_100(box, uneven):
    """Each of 200 threads has a true share of 0.5%."""
    made, chance = Recording(cycles()), random.Random(2)
    for time in range(1, 8001):
        made.sample(time, 1 + chance.randrange(200), 0x1000, chance.choice((1, 1, 1, 40000)) if uneven else 10000)
    rows = read(box, made, "-s", "pid", "--error-bars")[1]["events"][0]["rows"]
    assert 182 <= sum(row["self"]["low"] <= 0.5 <= row["self"]["high"] for row in rows) <= 198
    shown = re.findall(r"(?m)^ +([\d.]+)% +\[([\d.]+)-([\d.]+)\] ", box.tacho("report", "-s", "pid", "--error-bars").stdout)
    assert [float(figure) for line in shown for figure in line] == pytest.approx(
        [row["self"][name] for row in rows for name in ("percent", "low", "high")], abs=0.0101)


def test_error_bars_stand_beside_children_and_in_call_graphs(box):
    made = Recording(cycles(fields=USUAL | Field.CALLCHAIN))
    for time in range(1, 401):
        leaf = 0x1000 if time % 4 else 0x2000
        made.sample(time, 7, leaf, 10000, chain=[IN_USER, leaf, 0x3001])
    [top, *_] = read(box, made, "--error-bars")[1]["events"][0]["rows"]
    text = box.tacho("report", "--error-bars").stdout
    assert "no share" in box.tacho("report", "--error-bars", "-g", "none", "-F", "sample,sym", status=129).stderr
    # Wilson's interval for 400, 0 and 300 in 400.
    assert re.search(r"100.00% +\[99.04-100.00\] +0.00% +\[0.00-0.96\]", text) and "--75.00%[70.53-79.00]--" in text
    assert top["call_graph"][0]["branches"][0]["total"]["low"] == pytest.approx(70.53, abs=0.01)


@pytest.mark.parametrize("flags, broken", [("-static", False), ("-static -fomit-frame-pointer", True)])
def test_garbage_above_the_start_of_a_program_is_no_break(box, flags, broken):
    need("gcc")
    box.tacho("record", "-q", "-e", "cpu-clock:u", "--call-graph", "fp", box.build("app", "chain.c", "-DMS=50", *flags.split()))
    assert bool(note(read(box)[1], "break off")) == broken


@pytest.mark.parametrize("library, broken", [("/nowhere/libc.so.6", False), ("/nowhere/libz.so.1", True)])
def test_garbage_above_a_nameless_c_library_is_no_break(box, library, broken):
    made = Recording(cycles(fields=USUAL | Field.CALLCHAIN))
    made.mmap(1, 7, 0x1000, "/nowhere/app")
    made.mmap(1, 7, 0x5000, library)
    made.sample(2, 7, 0x1010, chain=[IN_USER, 0x1010, 0x1100, 0x5100, 0xdead0000, 0xbeef0000])
    assert bool(note(read(box, made)[1], "break off")) == broken
