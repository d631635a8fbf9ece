"""Other projects' programs read tacho's recordings and exports. tools/get-readers fetches them."""
import base64
import json
import re
import socket
import struct
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import NEWEST_PERF, READERS, WORKLOADS, need, need_root
from known_stacks import APP, CLOCK, FAULTS, MS, ODD_NAMES, ODD_SHOWN, folded, in_turn, sums, write
from lane_recordings import write_calls

CHAIN = "main", "outer", "middle", "hot"


def reader(pattern):
    return next(READERS.glob(pattern), None) or pytest.skip(f"needs {pattern}: run tools/get-readers {READERS}")


def pprof(box, *options):
    return box.run(reader("pprof"), *options, "profile.pb.gz").stdout


def export_pprof(box, *options):
    box.tacho("export", "--format", "pprof", "-o", "profile.pb.gz", *options)


def pprof_traces(box, column, unit="ns"):
    """By thread and stack."""
    found = Counter()
    for trace in re.split(r"^-+\+-+\n", pprof(box, "-traces", f"-unit={unit}", f"-sample_index={column}"), flags=re.M)[1:-1]:
        labels = dict(re.findall(r"^ *(process|thread|pid|tid):  (.*)$", trace, re.M))
        lines = trace.splitlines()[len(labels):]
        value, _, leaf = lines[0].strip().partition("   ")
        stack = *(line.strip() for line in reversed(lines[1:])), leaf
        found[labels["process"], (labels["thread"], int(labels["pid"]), int(labels["tid"])), stack] += int(value.removesuffix("ns"))
    return +found


def by_thread(sample):
    return "tool" if sample.thread[1] == 200 else "app", sample.thread, sample.stack


def test_pprof_reads_stacks_labels_and_events(box):
    kernel = write(box, CLOCK + FAULTS)
    export_pprof(box, *kernel)
    assert pprof_traces(box, "cpu-clock") == sums(CLOCK, by_thread)
    assert pprof_traces(box, "page-faults", "count") == sums(FAULTS, by_thread)
    assert pprof_traces(box, "page-faults_samples", "count") == sums(FAULTS, by_thread, lambda sample: 1)
    export_pprof(box, *kernel, "-e", "cpu-clock")
    assert "samples/count cpu/nanoseconds[dflt]\n" in pprof(box, "-raw")
    assert "accounting for 400ms, 40.00% of 1000ms" in pprof(box, "-top", "-unit=ms", "-tagfocus=thread=worker")


def test_pprof_reads_odd_names(box):
    write(box, in_turn(*((1, APP, ["main", name]) for name in ODD_NAMES)))
    export_pprof(box)
    # Left to itself, it shortens whatever looks like C++.
    listing = pprof(box, "-raw", "-symbolize=none")
    assert [name for name in ODD_SHOWN if f" {name} " not in listing] == []


def test_pprof_gets_mappings_lines_and_inlined_calls(box):
    box.tacho("record", "-g", "-e", "cpu-clock", box.build("inlined", "inlined.c", "-g", "-DMS=80"))
    build_id = re.search(r"Build ID: (\w+)", box.run("readelf", "-n", "inlined").stdout)[1]
    source = (WORKLOADS / "inlined.c").read_text().splitlines()
    export_pprof(box)
    assert re.search(r"^ +\d+ms .* [0-9a-f]+: ", pprof(box, "-disasm=hot", "-unit=ms"), re.M)
    (box.path / "inlined").unlink()
    assert re.search(rf"^Mappings\n\d+: \S+ {box.path}/inlined {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", pprof(box, "-raw"), re.M)
    traces = pprof_traces(box, "cpu")
    assert max(traces, key=traces.get)[2][-4:] == ("main", "hot", "outer_step (inline)", "inner_step (inline)")
    lines = re.findall(r"(\w+) \S*inlined\.c:(\d+)", pprof(box, "-top", "-lines", "-cum", "-nodefraction=0.5"))
    assert {name: source[int(number) - 1].strip() for name, number in lines} == dict(
        main="hot();", hot="outer_step();", outer_step="inner_step();", inner_step="BURN();")


@pytest.mark.parametrize("from_file", [False, True], ids=["stored", "from the program"])
def test_pprof_gets_the_line_at_which_each_function_starts(box, from_file):
    (box.path / "starts.c").write_text("""static volatile long sum;
static inline __attribute__((always_inline)) void inner(void)
{ for (long i = 0; i < 50000000; i++) sum += i; }
void outer(void);

__attribute__((noinline)) void outer(void) { inner(); }
int main(void)
{ outer(); return 0; }
""")
    box.build("starts", "starts.c", "-g", "-O1")
    box.tacho("record", "-g", *["--no-symbols"] * from_file, "./starts")
    if not from_file:
        (box.path / "starts").unlink()
    export_pprof(box)
    found = re.findall(r"(\w+) \S*starts\.c:[\d:]+ s=(\d+)", pprof(box, "-raw", "-symbolize=none"))
    assert set(found) == {("inner", "2"), ("outer", "6"), ("main", "7")}


def test_pprof_gets_waits_apart(box):
    need_root()
    box.tacho("record", "--off-cpu", box.build("waiter", "waiter.c"), 50, 100)
    export_pprof(box)
    expected = Counter()
    for stack, period in folded(box.tacho("export", "--format", "folded").stdout).items():
        expected["wall"] += period
        expected[{"[blocked]": "blocked", "[preempted]": "preempted"}.get(stack[-1], "cpu")] += period
    assert expected["blocked"] > 90 * MS
    for column in "wall", "cpu", "blocked", "preempted":
        assert pprof_traces(box, column).total() == expected[column]


def own_and_total(samples):
    total = Counter(name for sample in samples for name in set(sample.stack))
    return {name: (sum(sample.stack[-1] == name for sample in samples), total[name]) for name in total}


@pytest.mark.once
def test_the_firefox_profiler_reads_its_format(box):
    need("node")
    program = reader("node_modules/.bin/profiler-cli")
    box.tacho("export", "--format", "firefox", "-o", "profile.json.gz", *write(box, CLOCK))
    box.env["PROFILER_CLI_SESSION_DIR"] = str(box.path / "sessions")

    def ask(*words, **options):
        return box.run(program, *words, "--session", "test", **options).stdout

    with socket.socket() as nobody:  # in place of Mozilla's symbol server
        nobody.bind(("127.0.0.1", 0))
        try:
            # It gives up on its own daemon after half a second.
            ask("load", "profile.json.gz", f"--symbol-server=http://127.0.0.1:{nobody.getsockname()[1]}", status=None)
            assert any("3 threads across 2 processes" in ask("profile", "info", status=None) for _ in range(60))
            for number, name in enumerate(["app", "worker", "tool"]):
                table = json.loads(ask("thread", "functions", "--json", "--thread", f"t-{number}"))
                found = {row["name"]: (row["selfSamples"], row["totalSamples"]) for row in table["functions"]}
                assert found == own_and_total([sample for sample in CLOCK if sample.thread[0] == name])
        finally:
            box.run(program, "stop", "--all", status=None)


@pytest.mark.parametrize("command", ["script", "export --format folded -n"])
def test_speedscope_reads_text(box, chromium, command):
    page = reader("node_modules/speedscope/dist/release/index.html")
    samples = [sample._replace(thread=APP) for sample in CLOCK]
    text = box.tacho(*command.split(), *write(box, samples), text=False).stdout
    (box.path / "load.js").write_text(f"speedscope.loadFileFromBase64('profile.txt', '{base64.b64encode(text).decode()}')")
    chromium.open("about:blank")
    chromium.open(f"{page.as_uri()}#localProfilePath={box.path}/load.js&view=sandwich")
    chromium.wait_for("document.querySelector('td')")
    rows = [re.fullmatch(r".*\(([\d.]+)%\).*\(<?([\d.]+)%\)(\w+)", row.replace(" ", "")) for row in chromium.texts("tr:has(td)")]
    found = {row[3]: (float(row[2]), float(row[1])) for row in rows if row[3] != "app"}
    # It weighs script's samples by the gaps between them, and rounds.
    assert found == {name: pytest.approx((own / 10, total / 10), abs=0.5) for name, (own, total) in own_and_total(samples).items()}


def record_chain(box, stacks):
    """Returns how many samples there are, and how many of them in hot."""
    box.tacho("record", "-e", "cpu-clock", "--call-graph", stacks, box.build("chain", "chain.c", "-DMS=60"))
    lines = folded(box.tacho("export", "--format", "folded", "-n").stdout)
    in_hot = sum(count for stack, count in lines.items() if stack[-4:] == CHAIN)
    assert in_hot > 10
    return sum(lines.values()), in_hot


@pytest.mark.once
def test_samply_imports_a_recording_of_waits(box):
    samply = NEWEST_PERF.with_name("samply")
    need(samply)
    box.tacho("record", "--off-cpu", "sh", "-c", f"sleep 0.01; exec {box.build('chain', 'chain.c', '-DMS=60')}")
    box.run(samply, "import", "--save-only", "-o", "profile.json", "perf.data")
    profile = json.loads((box.path / "profile.json").read_text())
    assert sum(thread["samples"]["length"] for thread in profile["threads"]) > 10


@pytest.mark.once
@pytest.mark.parametrize("stacks", ["unwind", "dwarf"])
def test_samply_imports_a_recording(box, stacks):
    samply = NEWEST_PERF.with_name("samply")
    need(samply)
    expected = record_chain(box, stacks)
    box.run(samply, "import", "--save-only", "-o", "profile.json", "perf.data")
    profile = json.loads((box.path / "profile.json").read_text())
    symbols = re.findall(r"(\w+) (\w+) [Tt] (\w+)", box.run("nm", "-S", "chain").stdout)
    found = Counter()
    for thread in profile["threads"]:
        stacks = {None: ()}
        for stack, (prefix, frame) in enumerate(zip(thread["stackTable"]["prefix"], thread["stackTable"]["frame"])):
            resource, address = thread["funcTable"]["resource"][thread["frameTable"]["func"][frame]], thread["frameTable"]["address"][frame]
            ours = resource >= 0 and profile["libs"][thread["resourceTable"]["lib"][resource]]["name"] == "chain"
            stacks[stack] = *stacks[prefix], next((name for start, size, name in symbols
                                                   if ours and 0 <= address - int(start, 16) < int(size, 16)), None)
        found.update(stacks[stack][-4:] for stack in thread["samples"]["stack"])
    assert (found.total(), found[CHAIN]) == expected


def hotspot_stacks(stream):
    """After a heading come messages: a length, a type, and big-endian fields."""
    location, symbol, string, sample = 3, 4, 5, 13
    messages, at = defaultdict(list), 16
    while at < len(stream):
        length, kind = struct.unpack_from("<IB", stream, at)
        messages[kind].append(stream[at + 5:at + 4 + length])
        at += 4 + length
    strings = {body[:4]: body[8:].decode(errors="replace") for body in messages[string]}
    names = {body[:4]: strings.get(body[4:8]) for body in messages[symbol]}
    parents = {body[:4]: body[28:32] for body in messages[location]}
    for body in messages[sample]:
        frames = [body[24 + 4 * n:28 + 4 * n] for n in range(struct.unpack_from(">I", body, 20)[0])]
        yield tuple(names.get(frame) or names.get(parents[frame]) for frame in reversed(frames))


@pytest.mark.once
@pytest.mark.parametrize("stacks", ["unwind", "dwarf"])
def test_hotspot_parses_a_recording(box, stacks):
    parser = reader("hotspot/usr/lib/*/libexec/hotspot-perfparser")
    expected = record_chain(box, stacks)
    box.run(parser, "--input", "perf.data", "--output", "parsed", env=box.env | {"LD_LIBRARY_PATH": str(parser.parent.parent)})
    found = Counter(stack[-4:] for stack in hotspot_stacks((box.path / "parsed").read_bytes()))
    assert (found.total(), found[CHAIN]) == expected


@pytest.mark.once
def test_chromiums_trace_viewer_reads_trace_events(box, chromium):
    """Go's sources hold a copy of it, with what it needs to run in today's browsers."""
    viewer = next(Path("/usr/share").glob("go-*/src/*/*/static/trace_viewer_full.html"), None) or pytest.skip("needs golang-go")
    (box.path / "viewer.html").write_text(f'<script src="{viewer.with_name("webcomponents.min.js").as_uri()}"></script>'
                                          + viewer.read_text(encoding="utf-8"), encoding="utf-8")
    write_calls(box)
    trace = box.tacho("export", "--format", "trace-event").stdout
    chromium.open((box.path / "viewer.html").as_uri())
    warnings, name, slices, call, counters = chromium.value(f"""(trace => {{
        const model = new tr.Model(), brief = slice => [slice.title, Math.round(slice.duration)];
        new tr.importer.Import(model).importTraces([trace]);
        const thread = model.processes[10].threads[10], [life] = thread.sliceGroup.topLevelSlices;
        return [model.importWarnings, thread.name, life.subSlices.map(brief), brief(thread.asyncSliceGroup.slices[0]),
                model.getAllCounters().map(counter => counter.series[0].samples.map(sample => sample.value))];
    }})({json.dumps(trace)})""")
    assert (warnings, name, call, counters) == ([], "worker", ["serve", 5], [[1, 0, 1, 0]])
    assert slices == [["running", 40], ["[blocked]", 40], ["running", 20]]
