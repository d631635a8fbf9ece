"""One event on several kinds of core is one profile, in made-up recordings and in real ones."""
import gzip
import json
import platform
import re

import pytest
from harness import need, need_shared
from machines import Machine, models
from recordings import IN_KERNEL, USUAL, Event, Feature, Field, Flag, Mode, Recording

KERNEL = 0xffffffff81000000
FUNCTIONS = ["main", "hot", "cold"]
NAMES = ["--kallsyms", "symbols"]
FIELDS = USUAL | Field.CALLCHAIN
ATOM, CORE = 10, 4


def cycles(pmu, name, config=0, **others):
    return Event(name, FIELDS, type=0, config=pmu << 32 | config, period=1000, **others)


INTEL = cycles(ATOM, "cpu_atom/cycles/P"), cycles(CORE, "cpu_core/cycles/P")


def write(box, *samples, events=INTEL, path="perf.data", form="as_file"):
    """Each event has its number of samples for each function."""
    made = Recording(*events)
    made.features[Feature.PMU_MAPPINGS] = made.pack("II", 2, CORE) + made.text("cpu_core") + made.pack("I", ATOM) + made.text("cpu_atom")
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", 0x10000, KERNEL, Mode.KERNEL)
    made.comm(1, 1, "app")
    address = {name: KERNEL + 0x100 * number for number, name in enumerate(FUNCTIONS, 1)}
    for event, counts in enumerate(samples):
        for name, count in counts.items():
            for _ in range(count):
                made.sample(2, 1, address[name], 1000, event, Mode.KERNEL, [IN_KERNEL, address[name], address["main"] + 8])
    (box.path / path).write_bytes(getattr(made, form)())
    symbols = {"_text": KERNEL, **address, "_etext": KERNEL + 0x10000}
    (box.path / "symbols").write_text("".join(f"{at:x} T {name}\n" for name, at in symbols.items()))


def write_usual(box, **options):
    write(box, {"cold": 100, "hot": 100}, {"hot": 800}, **options)


def folded(box, *options):
    """Samples by their function."""
    lines = box.tacho("export", "--format", "folded", "-o", "-", *NAMES, *options).stdout.splitlines()
    return {re.search(r";main\S*;([a-z]+)", line)[1]: int(line.split()[-1]) // 1000 for line in lines}


def events_of(box, command, *options):
    return json.loads(box.tacho(command, "--json", *options).stdout)["events"]


@pytest.mark.parametrize("events, name", [
    (INTEL, "cycles:P"),
    ((cycles(CORE, "cpu_core/cycles:ppp/"), cycles(ATOM, "cpu_atom/cycles:ppp/")), "cycles:ppp"),
    ((cycles(8, "armv8_cortex_a55/cycles/"), cycles(9, "armv8_cortex_a76/cycles/")), "cycles"),
    ((cycles(8, "apple_icestorm_pmu/cycles,period=9/u"), cycles(9, "apple_firestorm_pmu/cycles,period=9/u")), "cycles/period=9/u"),
    ((cycles(ATOM, "cycles"), cycles(CORE, "cycles")), "cycles"),
], ids=["intel", "perf-6.1", "arm", "apple", "renamed"])
@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_the_kinds_add_up(box, events, name, form):
    write_usual(box, events=events, form=form)
    assert folded(box) == folded(box, "-e", "cycles") == {"hot": 900, "cold": 100}
    assert [event["name"] for event in events_of(box, "report", "--hybrid-merge", *NAMES)] == [name]


def test_pictures_and_exports_hold_both_kinds(box):
    write_usual(box)
    said = box.tacho("flame", "-o", "graph.svg", *NAMES).stderr
    assert "only the event" not in said and re.search(r"<title>hot[^<]*90\.0", (box.path / "graph.svg").read_text())
    box.tacho("export", "--format", "firefox", "-o", "firefox.json", *NAMES)
    assert sum(thread["samples"]["length"] for thread in json.loads((box.path / "firefox.json").read_text())["threads"]) == 1000
    box.tacho("export", "--format", "pprof", "-o", "profile.pb.gz", *NAMES)
    strings = gzip.decompress((box.path / "profile.pb.gz").read_bytes())
    assert b"cycles:P" in strings and b"cpu_atom/" not in strings


def test_it_can_be_split(box):
    write_usual(box)
    assert folded(box, "-e", "cpu_core/cycles/") == folded(box, "-e", "cpu_core") == {"hot": 800}
    assert folded(box, "-e", "cpu_atom/cycles/P") == folded(box, "--no-hybrid-merge") == {"hot": 100, "cold": 100}
    box.tacho("export", "--format", "pprof", "-o", "profile.pb.gz", "--no-hybrid-merge", "-e", "cycles", *NAMES)
    assert set(re.findall(rb"cpu_\w+/cycles/P", gzip.decompress((box.path / "profile.pb.gz").read_bytes()))) == {
        b"cpu_atom/cycles/P", b"cpu_core/cycles/P"}
    text = box.tacho("report", "--hybrid-merge", "--no-children", "-g", "none", "-s", "symbol,core_kind", *NAMES).stdout
    assert re.findall(r"(\d+)\.00% +\[k\] (\w+) +(\w+)", text) == [("80", "hot", "cpu_core"), ("10", "cold", "cpu_atom"), ("10", "hot", "cpu_atom")]
    assert "cpu_atom 20.0%, cpu_core 80.0%" in text and "no samples" not in text


def test_report_and_script_keep_the_events_of_perf(box):
    write_usual(box)
    text = box.tacho("report", "--stdio", *NAMES).stdout
    assert re.findall(r"# Samples: (\d+) +of event '(.*)'", text) == [("200", "cpu_atom/cycles/P"), ("800", "cpu_core/cycles/P")]
    assert "--hybrid-merge adds them up" in text
    assert [event["name"] for event in events_of(box, "report", *NAMES)] == [event.name for event in INTEL]
    assert set(box.tacho("script", "-F", "event").stdout.split()) == {"cpu_atom/cycles/P:", "cpu_core/cycles/P:"}
    assert set(box.tacho("script", "-F", "event", "--hybrid-merge").stdout.split()) == {"cycles:P:"}


def test_events_that_differ_stay_apart(box):
    events = (*INTEL, cycles(ATOM, "cpu_atom/instructions/", 1), cycles(CORE, "cpu_core/instructions/", 1),
              cycles(ATOM, "cpu_atom/branches/u", 4, flags=Flag.SAMPLE_ID_ALL | Flag.EXCLUDE_KERNEL), cycles(CORE, "cpu_core/branches/", 4),
              Event("uncore_imc_0/reads/", FIELDS, type=20), Event("uncore_imc_1/reads/", FIELDS, type=21), *INTEL)
    write(box, *({"hot": 1 << number} for number in range(len(events))), events=events)
    text = box.tacho("report", "--hybrid-merge", *NAMES).stdout
    assert re.findall(r"# Samples: (\d+) +of event '(.*)'", text) == [
        ("3", "cycles:P"), ("12", "instructions"), ("16", "cpu_atom/branches/u"), ("32", "cpu_core/branches/"),
        ("64", "uncore_imc_0/reads/"), ("128", "uncore_imc_1/reads/"), ("768", "cycles:P")]


def test_a_lone_kind_answers_to_the_plain_name(box):
    write(box, {"hot": 5}, events=INTEL[1:])
    assert folded(box, "-e", "cycles") == {"hot": 5}


def test_a_migration_is_no_regression(box):
    write(box, {"hot": 5}, {"hot": 1995}, path="perf.data.old")
    write(box, {"hot": 1400}, {"hot": 600}, events=INTEL[::-1])
    result = json.loads(box.tacho("diff", "--json", "--fail-above", "1%", *NAMES).stdout)
    [event] = result["events"]
    assert event["name"] == "cycles:P" and event["total"]["new"][0]["change"] == 0
    [note] = result["notes"]
    assert "other kinds of core" in note and "cpu_core 70.0%, cpu_atom 30.0% in perf.data" in note
    assert len(events_of(box, "diff", "--no-hybrid-merge", *NAMES)) == len(events_of(box, "diff", "-c", "ratio", *NAMES)) == 2
    said = box.tacho("flame", "--diff", "perf.data.old", "-o", "graph.svg", *NAMES).stderr
    assert "other kinds of core" in said and "only the event" not in said


def test_a_regression_on_both_kinds_is_one(box):
    write_usual(box, path="perf.data.old")
    write(box, {"cold": 100, "hot": 300}, {"hot": 1600})
    assert "other kinds" not in box.tacho("diff", "--fail-above", "50%", *NAMES, status=2).stdout
    write(box, {"cold": 100, "hot": 900}, events=[cycles(0, "cycles")])
    assert events_of(box, "diff", *NAMES)[0]["total"]["new"][0]["change"] == 0


def test_annotate_adds_the_kinds_up(box):
    need("objdump")
    (box.path / "code.s").write_text(".globl hot\n.type hot,@function\nhot: nop\nnop\nnop\nnop\n.size hot,.-hot\n")
    box.build("app", "code.s", "-shared", "-nostdlib", "-Wl,-z,separate-code,-z,max-page-size=4096")
    made = Recording(*INTEL)
    made.features[Feature.HOSTNAME] = made.text(platform.node())
    made.mmap(1, 1, 0x1000, str(box.path / "app"), offset=0x1000)
    for event in 0, 1, 1, 1:
        made.sample(2, 1, 0x1000, event=event)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert [(event["name"], event["samples"]) for event in events_of(box, "annotate")] == [("cycles:P", 4)]
    assert [event["samples"] for event in events_of(box, "annotate", "--no-hybrid-merge")] == [1, 3]


def test_the_browser_opens_on_the_sum(tmux):
    write_usual(tmux.box)
    tmux.tacho("report --kallsyms symbols")
    assert re.search(r"90\.00% +90\.00%.* hot", "\n".join(tmux.expect("q quit")))


def test_what_record_writes_on_a_hybrid_machine_is_merged(box):
    Machine(box, models.intel_hybrid)
    box.tacho("record", "--no-symbols", "true")
    assert [event["name"] for event in events_of(box, "report", "--hybrid-merge")] == ["cycles:P"]


@pytest.mark.parametrize("name", ["osp-hybrid-6.18", "quipper-hybrid-topology"])
def test_real_recordings(box, name):
    need("zstd")
    box.run("zstd", "-qd", need_shared(f"corpus/{name}.data.zst"), "-o", "perf.data")
    periods = box.tacho("script", "-F", "period").stdout.split()
    lines = box.tacho("export", "--format", "folded", "-e", "cycles", "-o", "-").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in lines) == sum(map(int, periods)) > 0
