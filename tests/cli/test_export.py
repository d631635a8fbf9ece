"""export, on recordings with known contents. test_readers.py gives its output to the programs that it is for."""
import gzip
import json
import random

import pytest
from harness import need_root
from known_stacks import (APP, CLOCK, FAULTS, MS, ODD_NAMES, ODD_SHOWN, START, TOOL, WORKER, Sample, folded, in_turn, sums,
                          write)

# The tables of the processed format's version 47: what each column holds, with "?" where it may be null.
FIREFOX_TABLES = {
    "samples": dict(stack="stackTable", time=float, weight=float),
    "stackTable": dict(prefix="stackTable?", frame="frameTable", category="categories", subcategory=int),
    "frameTable": dict(address=int, inlineDepth=int, category="categories?", subcategory=int, func="funcTable",
                       nativeSymbol="nativeSymbols?", innerWindowID=int, implementation="stringArray?", line="line?",
                       column="line?"),
    "funcTable": dict(name="stringArray", isJS=bool, relevantForJS=bool, resource=int, fileName="stringArray?",
                      lineNumber="line?", columnNumber="line?"),
    "resourceTable": dict(lib="libs?", name="stringArray", host="stringArray?", type=int),
    "nativeSymbols": dict(libIndex="libs", address=int, name="stringArray", functionSize="line?"),
    "markers": dict(data=dict, name="stringArray", startTime=float, endTime=float, phase=int, category="categories"),
}


def export(box, kind, *options):
    return box.tacho("export", "--format", kind, *options).stdout


def check_firefox_tables(profile, thread):
    sizes = {name: thread[name]["length"] for name in FIREFOX_TABLES}
    sizes |= dict(categories=len(profile["meta"]["categories"]), libs=len(profile["libs"]),
                  stringArray=len(thread["stringArray"]), line=2**32)
    for table, columns in FIREFOX_TABLES.items():
        for column, holds in columns.items():
            assert len(thread[table][column]) == sizes[table], (table, column)
            for value in thread[table][column]:
                if isinstance(holds, str):
                    assert holds.endswith("?") if value is None else 0 <= value < sizes[holds.rstrip("?")]
                else:
                    assert isinstance(value, (int, float) if holds is float else holds)
    assert all(-1 <= resource < sizes["resourceTable"] for resource in thread["funcTable"]["resource"])
    assert all(prefix is None or prefix < stack for stack, prefix in enumerate(thread["stackTable"]["prefix"]))
    assert thread["samples"]["time"] == sorted(thread["samples"]["time"])


def firefox_samples(text):
    """Times count from the first sample, and weights are scaled like periods of a clock."""
    profile, found = json.loads(text), []
    assert profile["meta"]["preprocessedProfileVersion"] == 47
    assert "grey" in [category["color"] for category in profile["meta"]["categories"]]
    for thread in profile["threads"]:
        check_firefox_tables(profile, thread)
        stacks = {None: ()}
        for stack, (prefix, frame) in enumerate(zip(thread["stackTable"]["prefix"], thread["stackTable"]["frame"])):
            stacks[stack] = *stacks[prefix], thread["stringArray"][thread["funcTable"]["name"][thread["frameTable"]["func"][frame]]]
        found += [Sample(START + round(time * MS), (thread["name"], int(thread["pid"]), thread["tid"]), stacks[stack],
                         round(weight * MS))
                  for stack, time, weight in zip(*(thread["samples"][column] for column in ("stack", "time", "weight")))]
    return sorted(found)


def by_line(sample):
    return sample.thread[0], *sample.stack


def test_folded_stacks(box):
    kernel = write(box, CLOCK + FAULTS)
    done = box.tacho("export", "--format", "folded", *kernel)
    assert folded(done.stdout) == sums(CLOCK, by_line)
    assert "only the event cpu-clock is shown\n  -e chooses among cpu-clock, page-faults" in done.stderr
    assert folded(export(box, "folded", "-e", "page-faults")) == sums(FAULTS, by_line)
    assert folded(export(box, "folded", "-e", "page-faults", "-n")) == sums(FAULTS, by_line, lambda sample: 1)


@pytest.mark.parametrize("option, takes", [
    (["--comms", "worker"], lambda sample: sample.thread == WORKER),
    (["--pid", "100"], lambda sample: sample.thread != TOOL),
    (["--tid", "100"], lambda sample: sample.thread == APP),
    (["-S", "lex"], lambda sample: sample.stack[-1] == "lex"),
    (["-d", "[kernel.kallsyms]"], lambda sample: sample.thread == TOOL),
    (["--time", f"{(START + 700 * MS) / 1e9:.9f},"], lambda sample: sample.time >= START + 700 * MS),
])
def test_filters(box, option, takes):
    assert folded(export(box, "folded", *write(box, CLOCK), *option)) == sums(filter(takes, CLOCK), by_line)


def test_odd_names_stay_in_their_place(box):
    write(box, in_turn(*((1, ("a;b\udcff\n", 1, 1), ["main", name]) for name in ODD_NAMES)))
    assert set(folded(export(box, "folded"))) == {(r"a:b\xff\x0a", "main", name.replace(";", ":")) for name in ODD_SHOWN}
    assert [sample.stack[1] for sample in firefox_samples(export(box, "firefox"))] == ODD_SHOWN


def test_code_without_a_name_counts_as_its_object(box):
    write(box, CLOCK[:400], offset=lambda sample: 1 + sample.time // MS % 100)
    box.run("strip", "program")
    (box.path / "perf.data").touch()
    assert folded(export(box, "folded", "-n")) == {("app", *["[program]"] * 3): 150, ("app", *["[program]"] * 2): 250}


def test_firefox_weighs_counts_as_samples(box):
    write(box, CLOCK + FAULTS)
    box.tacho("export", "--format", "firefox", "-e", "page-faults", "-o", "profile.json.gz")
    text = gzip.decompress((box.path / "profile.json.gz").read_bytes())
    assert json.loads(text)["threads"][0]["samples"]["weightType"] == "samples"
    assert [sample.period for sample in firefox_samples(text)] == [sample.period * MS // 5 for sample in FAULTS]


@pytest.mark.threads
@pytest.mark.parametrize("stacks", [True, False], ids=["stacks", "flat"])
def test_every_sample_arrives_for_any_number_of_threads(box, stacks):
    chance, names = random.Random(6), [f"function_{n}" for n in range(30)]
    samples = [Sample(START + 70_001 * n, chance.choice([APP, WORKER, TOOL]), tuple(chance.choices(names, k=chance.randint(1, 4))),
                      chance.choice([1000, 1000, 1000, 77, 2**32 + 5])) for n in range(12_000)]
    write(box, samples, stacks=stacks, offset=lambda sample: chance.randrange(1, 4000))
    expected = samples if stacks else [sample._replace(stack=sample.stack[-1:]) for sample in samples]
    assert folded(export(box, "folded")) == sums(expected, by_line)
    assert firefox_samples(export(box, "firefox")) == expected
    for command in "export folded", "export pprof", "export firefox", "flame html", "flame svg":
        name, kind = command.split()
        one, several = (box.tacho(name, "--format", kind, "-o", "-", "--jobs", jobs, text=False).stdout for jobs in (1, 4))
        assert one == several, command


def test_waits_keep_their_time_and_their_stacks(box):
    need_root()
    box.tacho("record", "--off-cpu", box.build("waiter", "waiter.c"), 50, 300)
    event, = json.loads(box.tacho("report", "--json", "-s", "symbol").stdout)["events"]
    reported = {row["keys"]["symbol"]: row["self"]["period"] for row in event["rows"]}
    pieces = firefox_samples(export(box, "firefox"))
    for stacks in folded(export(box, "folded")), sums(pieces, lambda sample: sample.stack):
        assert sum(stacks.values()) == event["period"]
        for wait in "[blocked]", "[preempted]":
            assert sum(period for stack, period in stacks.items() if stack[-1] == wait) == reported.get(wait, 0)
        assert sum(period for stack, period in stacks.items() if "rest" in stack and stack[-1] == "[blocked]") > 280 * MS
    assert max(sample.period for sample in pieces if sample.stack[-1] == "[blocked]") <= max(event["period"] / 200, MS)


@pytest.mark.parametrize("options, status, message", [
    ("", 129, "export needs a format"),
    ("--format xml", 129, "'xml' is not folded, pprof, firefox or trace-event"),
    ("--format pprof -n", 129, "--samples is for --format folded"),
    ("--format pprof -e cycles -o kept", 1, "has no samples of cycles\n  Its events: cpu-clock"),
    ("--format folded -e page-faults -o kept", 1, "has no samples of page-faults"),
    ("--format firefox --comms nobody -o kept", 1, "no sample of perf.data passes the filters"),
    ("--format folded -i kept -o kept", 1, "kept"),
    ("--format folded -o stacks.gz", 129, "pipe them through gzip"),
    ("--format folded -o perf.data", 129, "perf.data is a recording, and is not overwritten"),
    ("--format folded -o missing/out", 1, "cannot create missing/out"),
    ("--format folded -o /dev/full", 1, "No space left"),
])
def test_a_failure_says_why_and_changes_nothing(box, options, status, message):
    write(box, CLOCK[:200])
    (box.path / "kept").write_text("as it was")
    before = {path: path.read_bytes() for path in box.path.iterdir() if path.is_file()}
    assert message in box.tacho("export", *options.split(), status=status).stderr
    assert before == {path: path.read_bytes() for path in box.path.iterdir() if path.is_file()}


def test_reads_a_pipe_and_writes_through_a_link(box):
    program = box.build("chain", "chain.c", "-DMS=30")
    (box.path / "target").touch()
    (box.path / "link").symlink_to("target")
    box.run("sh", "-c", f"{box.program} record -g -e cpu-clock -o - {program} | {box.program} export --format folded -o link")
    stacks = folded((box.path / "target").read_text())
    assert (box.path / "link").is_symlink() and max(stacks, key=stacks.get)[-4:] == ("main", "outer", "middle", "hot")
