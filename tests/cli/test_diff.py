"""diff on made-up recordings whose costs are known, beside perf, and on real builds."""
import json
import platform
import random
import re
import subprocess

import pytest
from harness import need
from known_stacks import write_waits
from recordings import EXEC, USUAL, Event, Feature, Field, Flag, Recording, Type

MS = 1_000_000
RUNS = 244
TEXT = 0x1000
ENABLE_ON_EXEC = 1 << 12
FUNCTIONS = ["parse", "parse.isra.0", "parse.cold", "sort", "emit", "added", "dropped", *(f"f{n}" for n in range(8))]


class Maker:
    """Writes recordings of programs that exist, so that their functions have names."""

    def __init__(self, box):
        self.box = box
        self.offsets = {}

    def program(self, name, functions=FUNCTIONS):
        (self.box.path / "code.s").write_text("".join(
            f'.globl "{each}"\n.type "{each}",@function\n"{each}": .skip 16\n.size "{each}",16\n' for each in functions))
        self.box.build(name, "code.s", "-shared", "-nostdlib", "-Wl,-z,separate-code,-z,max-page-size=4096")
        need("nm")
        lines = (line.split(" ", 2) for line in self.box.run("nm", name).stdout.splitlines())
        self.offsets[name] = {symbol: int(address, 16) for address, _, symbol in lines}

    def write(self, path, *runs, program="app", event=None, period=MS, start=1000, listed=None, change=lambda _: None):
        """A run gives the samples of each "FUNCTION" or "PROGRAM:FUNCTION"."""
        made, time, spans, pids = Recording(event or Event(period=period)), start, [], {}
        made.features[Feature.HOSTNAME] = made.text(platform.node())
        for run in runs:
            begun = time
            for name, samples in run.items():
                owner, _, function = name.rpartition(":")
                owner = owner or program
                if owner not in self.offsets:
                    self.program(owner)
                if owner not in pids:
                    pids[owner] = 100 + len(pids)
                    made.comm(1, pids[owner], owner)
                    made.mmap(1, pids[owner], TEXT, str(self.box.path / owner), offset=TEXT)
                for _ in range(samples):
                    made.sample(time, pids[owner], self.offsets[owner][function], period)
                    time += 1
            spans.append((begun, time))
        if len(runs) > 1:
            spans = spans[:listed]
            made.features[RUNS] = made.pack("II", 1, len(spans)) + b"".join(made.words(*span, 0) for span in spans)
        change(made)
        (self.box.path / path).write_bytes(made.as_file())
        return path


@pytest.fixture
def make(box):
    return Maker(box)


def diff(box, *arguments):
    return json.loads(box.tacho("diff", "--json", *arguments).stdout)


def rows(box, *arguments, key="symbol"):
    """In their order: the name, and then the costs in ms and the verdict."""
    return [(row["keys"][key], row["baseline"]["cost"] / MS, row["new"][0]["cost"] / MS, row["new"][0]["verdict"])
            for row in diff(box, *arguments)["events"][0]["rows"]]


def notes(box, *arguments):
    return "\n".join(diff(box, *arguments)["notes"])


def test_the_function_that_got_slower_is_on_top_and_not_the_one_whose_share_fell(box, make):
    make.write("perf.data.old", {"parse": 600, "sort": 20, "emit": 50, "helper:f0": 100})
    make.write("perf.data", {"parse": 600, "sort": 220, "emit": 51, "helper:f0": 90})
    assert rows(box) == rows(box, "perf.data") == [
        ("sort", 20, 220, "slower"), ("f0", 100, 90, "within noise"), ("emit", 50, 51, "within noise"),
        ("parse", 600, 600, "within noise")]
    assert rows(box, "perf.data", "perf.data.old")[0] == ("sort", 220, 20, "faster")
    assert rows(box, "-o", "0")[0][0] == "parse"
    text = box.tacho("diff").stdout
    assert re.search(r"# Total: 770.00ms -> 961.00ms, \+191.00ms \(\+24.8%\), interval .*: slower\n"
                     r"#   in app: 670.00ms -> 871.00ms, \+201.00ms \(\+30.0%\)\n#   in helper: .* -10.00ms", text)
    assert "sampling error alone" in text and "\033" not in text
    assert re.search(r"\n +20.00ms +220.00ms +\+200.00ms +\+1000.0% +\+1\d\d\.\d\dms +\+2\d\d\.\d\dms +slower +app +\[.\] sort\n", text)
    assert "\033[31mslower" in box.tacho("diff", "--color=always").stdout
    first = box.tacho("diff", "-q", "-t", ",", "-p", "-F").stdout.splitlines()[0].split(",")
    assert first[:5] + first[7:] == ["20000000.00", "20000000", "220000000.00", "+200000000.00", "+1000.0%", "slower",
                                     "220000000 - 20000000", "220000000", "app", "[.] sort"]


def test_names_match_across_files_and_compiler_suffixes(box, make):
    make.write("a", {"parse": 100, "sort": 100, "dropped": 50, "libz.so.1.2:f0": 9, "sed:f1": 20}, program="old")
    make.write("b", {"parse.isra.0": 150, "parse.cold": 50, "sort": 100, "added": 60, "libz.so.1.3:f2": 1, "awk:f3": 20},
               program="renamed")
    assert rows(box, "a", "b")[:3] == [("parse", 100, 200, "slower"), ("added", 0, 60, "slower"), ("dropped", 50, 0, "faster")]
    assert {row[:3] for row in rows(box, "a", "b", "-s", "dso", key="dso")} == {
        ("old", 250, 360), ("libz.so.1.2", 9, 1), ("sed", 20, 0), ("awk", 0, 20)}
    assert "renamed is taken for another build of old" in notes(box, "a", "b")
    for option in ("-d", "old"), ("-d", "/any/renamed"), ("-C", "renamed"):
        assert rows(box, "a", "b", "-s", "comm", *option, key="comm") == [("old", 250, 360, "slower")]
    assert rows(box, "a", "b", "-S", "parse.isra.0") == [("parse", 100, 200, "slower")]
    assert [row[0] for row in rows(box, "a", "b", "-b", "--percent-limit", "10")] == ["parse", "sort"]
    assert "no row passes" in notes(box, "a", "b", "-S", "nothing")


def test_runs_are_averaged_and_their_spread_decides(box, make):
    def runs(*counts):
        return [{"parse": count, "sort": 300, "emit": 100} for count in counts]

    make.write("steady", *runs(500, 500, 500))
    make.write("steady-slower", *runs(650, 650, 650, 650, 650))
    make.write("erratic", *runs(300, 1000, 400, 900, 650))
    assert rows(box, "steady", "steady-slower") == [
        ("parse", 500, 650, "slower"), ("emit", 100, 100, "within noise"), ("sort", 300, 300, "within noise")]
    assert rows(box, "steady", "erratic")[0] == ("parse", 500, 650, "within noise")
    assert {row[3] for row in rows(box, "steady", "steady")} == {"within noise"}
    files = [make.write(f"{number}", run) for number, run in enumerate(runs(500, 500, 500, 650, 650, 650, 650, 650))]
    apart = diff(box, *files[:3], "--vs", *files[3:])
    assert apart["events"] == diff(box, "steady", "steady-slower")["events"]
    assert apart["new"] == [{"files": files[3:], "runs": 5, "covers": "run-to-run spread", "in_turns": False}]
    assert diff(box, "steady", "--vs", "erratic", "7")["new"][0]["runs"] == 6


def test_a_run_that_lacks_a_row_counts_as_zero(box, make):
    make.write("a", *({"parse": 100, "sort": count} for count in (0, 9, 0, 3)))
    make.write("b", *({"parse": 100, "sort": count} for count in (4, 0, 8, 0)))
    [row] = diff(box, "a", "b", "-S", "sort")["events"][0]["rows"]
    assert (row["baseline"]["runs"], row["new"][0]["runs"]) == ([0, 9 * MS, 0, 3 * MS], [4 * MS, 0, 8 * MS, 0])


@pytest.mark.once
def test_memory_follows_the_samples_and_not_rows_times_runs(box):
    """Each run has processes of its own. A weight for each of them in each run would take 500 MB."""
    made = Recording()
    for time in range(1, 8001):
        made.sample(time, time, TEXT)
    made.features[RUNS] = made.pack("II", 1, 1000) + b"".join(made.words(8 * run + 1, 8 * run + 9, 0) for run in range(1000))
    (box.path / "a").write_bytes(made.as_file())
    done = box.run("sh", "-c", 'ulimit -d 150000; exec "$@"', "sh", box.program, "diff", "--jobs", "1", "-s", "pid", "--json", "a", "a")
    assert len(json.loads(done.stdout)["events"][0]["rows"]) == 8000


def test_turns_are_recognised(box, make):
    files = [make.write(f"{number}", {"parse": 10}, start=1000 * (number + 1)) for number in range(6)]
    assert diff(box, *files[::2], "--vs", *files[1::2])["new"][0]["in_turns"]
    assert not diff(box, *files[:3], "--vs", *files[3:])["new"][0]["in_turns"]


def test_only_whole_runs_count(box, make):
    make.write("cut", {"parse": 50}, {"parse": 50}, {"parse": 7}, listed=2)
    assert rows(box, "cut", "cut") == [("parse", 50, 50, "within noise")]
    make.write("killed", {"parse": 50}, {"parse": 7}, listed=0)
    assert "lists no whole run" in box.tacho("diff", "cut", "killed", status=1).stderr
    assert "+0.00%" in box.tacho("diff", "-c", "delta", "cut", "killed").stdout
    for words in (1 | 9 << 32,), (1 | 1 << 32, 9, 5, 0), (1 | 2 << 32, 1, 9, 0, 5, 12, 0), ():
        make.write("bad", {"parse": 5}, change=lambda made: made.features.update({RUNS: made.words(*words) or b"\1"}))
        assert "list of runs in bad is damaged" in box.tacho("diff", "cut", "bad", status=1).stderr


@pytest.mark.once
def test_seeded_trials_on_a_drifting_machine(box, make):
    chance, false, on_top = random.Random(1), 0, 0
    for trial in range(20):
        speed = 1.0
        for path, slower in ("a", None), ("b", None), ("c", trial % 8):
            runs = []
            for _ in range(5):
                speed *= chance.gauss(1, 0.03)
                runs.append({f"f{n}": round(speed * chance.gauss(1, 0.02) * (40 + 8 * n) * (1.3 if n == slower else 1))
                             for n in range(8)})
            make.write(path, *runs)
        false += any(row[3] != "within noise" for row in rows(box, "a", "b"))
        on_top += rows(box, "b", "c")[0][0] == f"f{trial % 8}"
    assert false <= 1 and on_top >= 19


def test_fail_above_has_a_status_of_its_own(box, make):
    make.write("a", *[{"parse": 1000, "sort": 400}] * 3)
    make.write("b", *[{"parse": 1000, "sort": 560}] * 3)
    make.write("noise", *[{"parse": 1000, "sort": count} for count in (200, 600, 880)])
    make.write("empty", {})
    assert "sort is 40.0% slower" in box.tacho("diff", "a", "b", "--fail-above", "5%", "-q", status=2).stderr
    assert json.loads(box.tacho("diff", "a", "b", "--fail-above=39", "--json", status=2).stdout)
    for arguments in ("a", "b", "--fail-above=41%"), ("b", "a", "--fail-above=0"), ("a", "noise", "--fail-above=5%"):
        box.tacho("diff", *arguments)
    for arguments in ("a", "empty"), ("a", "missing"), ("a", "b", "-S", "mistyped"):
        box.tacho("diff", *arguments, "--fail-above", "5%", status=1)
    closed = box.start(box.program, "diff", "a", "b", "--fail-above", "5%", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    closed.stdout.close()
    assert closed.wait() == 2


def test_the_gate_does_not_take_missing_work_for_a_gain(box, make):
    def ending(*statuses):
        def change(made):
            runs = bytearray(made.features[RUNS])
            for number, status in enumerate(statuses):
                runs[24 + 24 * number] = status
            made.features[RUNS] = bytes(runs)
        return change

    def losing(count):
        return lambda made: made.add_with_trailer(Type.LOST, made.words(1, count), 2000, 100)

    def gate(*files, status):
        return box.tacho("diff", *files, "--fail-above=5%", status=status).stderr

    runs = [{"parse": 100}] * 2
    whole = (box.path / make.write("a", {"parse": 200})).read_bytes()
    (box.path / "cut").write_bytes(whole[:len(whole) // 2])
    assert "cut, which is incomplete" in gate("a", "cut", status=1)
    (box.path / "holed").write_bytes(whole[:len(whole) // 2] + bytes(256) + whole[len(whole) // 2 + 256:])
    assert "holed, which is damaged" in gate("a", "holed", status=1)
    assert "lost enough" in gate("a", make.write("lossy", {"parse": 200}, change=losing(20)), status=1)
    gate("a", make.write("nearly", {"parse": 200}, change=losing(5)), status=0)
    make.write("good", *runs)
    assert "status 0 in good, and 139 in crashed" in gate("good", make.write("crashed", *runs, change=ending(0, 139)), status=1)
    gate(*(make.write(path, *runs, change=ending(1, 1)) for path in ("grep-1", "grep-2")), status=0)
    assert "cut across the runs of good" in box.tacho("diff", "a", "good", "--time", "0%-50%", status=129).stderr


def test_a_picture_of_the_change_minds_broken_runs_and_missing_stacks(box, make):
    runs = [{"parse": 100}] * 3
    make.write("perf.data", *runs)
    assert "whole run" not in box.tacho("flame", "--diff", make.write("whole", *runs)).stderr
    for listed in 0, 2:
        assert "stopped goes on after" in box.tacho("flame", "--diff", make.write("stopped", *runs, listed=listed)).stderr
    make.write("deep", {"parse": 100}, event=Event(period=MS, fields=USUAL | Field.CALLCHAIN))
    assert "deep has stacks and perf.data has none" in box.tacho("flame", "--diff", "deep", status=1).stderr


@pytest.mark.parametrize("view", ["joined", "apart"])
def test_waits_are_judged_as_if_the_clock_had_sampled_them(box, view):
    for path, milliseconds in ("a", 1000), ("same", 1001), ("longer", 1500):
        write_waits(box, path, milliseconds)
    box.tacho("diff", "--waits", view, "a", "same", "--fail-above=0")
    box.tacho("diff", "--waits", view, "a", "longer", "--fail-above=40", status=2)


def test_different_settings_are_pointed_out(box, make):
    make.write("a", {"parse": 100})
    assert not notes(box, "a", make.write("same", {"parse": 100}))
    make.write("b", {"parse": 50}, period=2 * MS,
               event=Event("task-clock:u", flags=Flag.SAMPLE_ID_ALL | Flag.EXCLUDE_KERNEL, config=1, period=2 * MS),
               change=lambda made: made.features.update({Feature.OSRELEASE: made.text("6.0\033[2J")}))
    said = box.tacho("diff", "a", "b")
    for part in ("kernels differ: 5.0.0-made-up in a, 6.0\\x1b[2J in b", "cpu-clock in a, task-clock:u in b",
                 "user space only in b", "a period of 2000000 in b"):
        assert part in said.stdout and part in said.stderr
    drawn = box.tacho("flame", "-i", "b", "--diff", "a").stderr
    assert "kernels differ" in drawn and "user space only in b" in drawn
    assert rows(box, "a", "b") == [("parse", 100, 100, "within noise")]
    make.write("long", {"parse": 100}, change=lambda made: made.sample(3 * 10**9, 100, TEXT))
    assert "differ in length: 0.00 s in a, 3.00 s in long" in notes(box, "a", "long")
    make.write("started", {"parse": 100}, event=Event(flags=Flag.SAMPLE_ID_ALL | ENABLE_ON_EXEC, period=MS))
    assert "whole CPUs in a, a command in started" in notes(box, "a", "started")
    quiet = box.tacho("diff", "-q", "a", "b")
    assert "#" not in quiet.stdout and not quiet.stderr
    make.write("faults", {"parse": 5}, event=Event("page-faults", config=2), period=1)
    assert diff(box, "a", "faults")["compute"] == "delta-abs" and "count different things" in notes(box, "a", "faults")
    box.tacho("diff", "a", "faults", "--fail-above", "5", status=1)


def test_events_are_paired_whatever_their_order(box):
    def write(path, *configs):
        made = Recording(*(Event(f"event-{config}", config=config) for config in configs))
        for number, config in enumerate(configs):
            made.sample(10, 1, 0x1000, period=config, event=number)
        (box.path / path).write_bytes(made.as_file())
        return path

    both = diff(box, write("a", 2, 3, 4), write("b", 4, 5, 2))
    assert [(event["name"], event["total"]["new"][0]["cost"]) for event in both["events"]] == [("event-2", 2), ("event-4", 4)]
    assert len([note for note in both["notes"] if "is left out" in note]) == 2
    assert "no event in common" in box.tacho("diff", "a", write("c", 6, 7), status=1).stderr


def test_each_file_can_have_its_own_span_of_time(box, make):
    make.write("a", {"parse": 10, "sort": 10}, start=10**9)
    make.write("b", {"sort": 30, "parse": 10}, start=5 * 10**9)
    assert [row[:3] for row in rows(box, "a", "b", "--time", "1.00000001,:,5.000000029")] == [("sort", 10, 30)]
    assert {row[:3] for row in rows(box, "a", "b", "--time", "50%/1")} == {("sort", 0, 19), ("parse", 9, 0)}


@pytest.mark.parametrize("arguments, message", [
    ("a --vs", "needs files before it"), ("--vs a b", "needs files before it"), ("a --vs b --vs a", "only two sides"),
    ("a ./a --vs b", "given twice"), ("- -", "given twice"), ("a b -o 2", "no comparison number 2"),
    ("a b -c wdiff", "two whole numbers"), ("a b -c wdiff:1", "two whole numbers"), ("a b -c wdiff:1.5,2", "two whole"),
    ("a b -c cycles", "not built"), ("a b --stream", "not built"), ("a b -c sum", "'sum' is not"),
    ("a b --fail-above -1", "not a percentage"), ("a b --time 1,:2,:3,", "3 spans for 2 files"),
    ("a b --json -t ,", "cannot be combined"), ("a b -s symbol_from", "about branches"), ("a b -s smybol", "'symbol'"),
])
def test_wrong_command_lines(box, arguments, message):
    for path in "ab":
        (box.path / path).write_bytes(Recording().as_file())
    assert message in box.tacho("diff", *arguments.split(), status=129).stderr


def test_perfs_tables(box, make, perf):
    make.write("a", {"parse": 40, "sort": 21, "dropped": 10, "emit": 4, "helper:f0": 7})
    make.write("b", {"parse": 19, "sort": 50, "added": 15, "emit": 5, "helper:f0": 11})
    make.write("c", {"parse": 11, "dropped": 30, "added": 5, "emit": 20, "helper:f0": 2})

    def table(text):
        return [line.replace(",", " , ").split() for line in text.splitlines() if line.strip() and "..." not in line]

    for options in ("-c delta-abs -p -F a b", "-c delta a b c", "-c ratio -p -F a b", "-c wdiff:2,3 -F a b",
                    "-c delta-abs -o 0 -q a b", "-c delta -t , -s comm,symbol a b"):
        assert table(box.tacho("diff", *options.split()).stdout) == table(box.run(perf, "diff", "-f", *options.split()).stdout)
    for options in "-o 2", "-C app --percentage relative", "-C app --percentage absolute":
        ours, theirs = (table(box.run(program, "diff", "-fqc", "delta-abs", "-s", "symbol", *options.split(), *"abc").stdout)
                        for program in (box.program, perf))
        assert sorted(ours) == sorted(theirs) and ours[:3] == theirs[:3], options


SOURCE = """#include "spin.h"
FUNCTION void steady(void) { SPIN(30); }
FUNCTION void edited(void) { SPIN(MS); }
int main(void) { steady(); edited(); return 0; }
"""


def test_two_real_builds(box):
    (box.path / "app.c").write_text(SOURCE)
    for name, ms in ("one", 10), ("two", 60):
        box.tacho("record", "-N", "-e", "cpu-clock:u", "--repeat", "5", "-o", f"{name}.data", box.build(name, "app.c", f"-DMS={ms}"))
        box.run("strip", name)
        box.tacho("record", "-N", "-e", "cpu-clock:u", "-o", f"{name}.stripped", f"./{name}")
    name, before, after, _ = rows(box, "one.data", "two.data")[0]
    assert name == "edited" and 5 < before < 25 and 40 < after < 90
    assert re.search(r"build-ids of one differ, so the same offset", notes(box, "-s", "symoff", "one.data", "two.data"))
    assert "build-ids" not in notes(box, "-s", "symoff", "one.data", "one.data")
    assert rows(box, "-s", "symoff", "two.data", "two.data", "-o", "0", key="symoff")[0][0].startswith(("edited+0x", "steady+0x"))
    assert [row[0] for row in rows(box, "one.stripped", "two.stripped", "-d", "one") if "@plt" not in row[0]] == ["[unknown]"]
    assert rows(box, "two.stripped", "two.stripped", "-o", "0")[0][0].startswith("0x")


def test_a_longer_wait_is_found(box):
    for path, seconds in ("a", "0.05"), ("b", "0.9"):
        box.tacho("record", "-N", "--off-cpu", "-o", path, "sleep", seconds)
    assert [row[3] for row in rows(box, "a", "b") if row[0] == "[blocked]"] == ["slower"]


def lasting(*milliseconds, statuses=None):
    """A change for Maker.write: runs of these lengths, the first of which has all samples."""
    def change(made):
        starts = [1000 + sum(milliseconds[:run]) * MS for run in range(len(milliseconds) + 1)]
        made.features[RUNS] = made.pack("II", 1, len(milliseconds)) + b"".join(
            made.words(*run) for run in zip(starts, starts[1:], statuses or [0] * len(milliseconds)))
    return change


def test_elapsed_time_gets_a_verdict_and_a_gate_of_its_own(box, make):
    make.write("old", {"parse": 300}, change=lasting(100, 104, 96))
    make.write("same", {"parse": 300}, change=lasting(108, 99, 102))
    make.write("sleeps", {"parse": 300}, change=lasting(300, 302, 298))
    make.write("fails", {"parse": 300}, change=lasting(9, 9, 9, statuses=[0, 1, 0]))
    elapsed = diff(box, "old", "same", "sleeps")["elapsed"]
    assert elapsed["baseline"]["runs"] == [100 * MS, 104 * MS, 96 * MS]
    assert [(side["change"] / MS, side["verdict"]) for side in elapsed["new"]] == [(3, "within noise"), (200, "slower")]
    assert re.search(r"# Elapsed: 300.00ms -> 100.00ms, -200.00ms \(-66.7%\), interval .*: faster\n", box.tacho("diff", "sleeps", "old").stdout)
    box.tacho("diff", "old", "sleeps", "--fail", "5%")
    assert "elapsed time is 200.0% slower" in box.tacho("diff", "old", "sleeps", "--fail-elapsed-above", "5%", status=2).stderr
    box.tacho("diff", "old", "sleeps", "--fail-elapsed-above", "201%")
    box.tacho("diff", "old", "same", "--fail-elapsed-above", "0%")
    assert "ended differently" in box.tacho("diff", "old", "fails", "--fail-elapsed-above", "5%", status=1).stderr


def test_a_single_command_lasts_from_its_exec_to_its_end(box, make):
    def write(path, *exits, flags=ENABLE_ON_EXEC):
        def change(made):
            for pid, milliseconds in exits:
                made.exit(500 + milliseconds * MS, pid)
            made.comm(900, 101, "child", EXEC)
            made.comm(500, 100, "app", EXEC)
        return make.write(path, {"parse": 50}, event=Event(period=MS, flags=Flag.SAMPLE_ID_ALL | flags), change=change)

    elapsed = diff(box, write("old", (100, 1000), (101, 5000)), write("close", (100, 1050)), write("new", (101, 10), (100, 1300)))["elapsed"]
    assert [(side["cost"] / MS, side["verdict"]) for side in elapsed["new"]] == [(1050, "within noise"), (1300, "slower")]
    for unknown in [write("cut", (101, 10))], [write("attached", (100, 1300), flags=0)], ["new", "--time", "0%-50%"]:
        assert "elapsed" not in diff(box, "old", *unknown)
        assert "no elapsed time" in box.tacho("diff", "old", *unknown, "--fail-elapsed-above", "5%", status=1).stderr


@pytest.mark.parametrize("options", [[], ["--repeat", "1"]])
def test_a_real_sleep_is_in_the_elapsed_time(box, options):
    box.tacho("record", *options, "-o", "old", "true")
    box.tacho("record", *options, "-o", "new", "sleep", "0.3")
    assert diff(box, "old", "new")["elapsed"]["new"][0]["cost"] >= 300 * MS
