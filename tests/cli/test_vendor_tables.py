"""The kernel's own tables, on fixtures of real processors: encodings against perf 7.2, and metrics against Python."""
import json
import math
import random
import re
from functools import cache

import pytest
from counts import stat
from harness import NEWEST_PERF, Box, need, need_shared
from machines import HARDWARE, RAW, SOFTWARE, Machine, processors

ARM64_PERF = NEWEST_PERF.with_name("perf-new-arm64")
PROCESSORS = {
    "skylake_x": "x86/skylakex", "ice_lake": "x86/icelake", "ice_lake_x": "x86/icelakex",
    "sapphire_rapids": "x86/sapphirerapids", "alder_lake": "x86/alderlake",
    "zen_3": "x86/amdzen3", "zen_4": "x86/amdzen4", "zen_5": "x86/amdzen5", "neoverse_n1": "arm64/arm/neoverse-n1",
    "neoverse_n2": "arm64/arm/neoverse-n2-v2", "neoverse_v2": "arm64/arm/neoverse-n2-v2",
}
NAME = re.compile(r"(?<![\w.])(?![\d.]+(?:e-?\d+)?\b)#?(?:\\.|[\w.:]|@[^@]*@)+")
DUMMY = 9
AT_ONCE = 500  # perf's time grows with the square of the events

pytestmark = pytest.mark.once


@pytest.fixture(scope="session")
def kernels_tables(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("tables"))
    [archive] = need_shared("tables").glob("*.tar.zst")
    box.run("tar", "xf", archive)
    box.env["TACHO_TABLES"] = str(box.path / "index")
    assert "cannot be used" not in box.tacho("tables", "install", archive).stderr
    return box.path


@cache
def read_folder(tables, folder):
    def objects(path):
        return [each for file in sorted(path.glob("*.json")) if isinstance(found := json.loads(file.read_text()), list) for each in found]

    top = tables / "pmu-events/arch"
    standard = {each.get("EventName", each.get("MetricName", "")).lower(): each for each in objects(top / "arm64")}
    return [{**standard[each["ArchStdEvent"].lower()], **each} if "ArchStdEvent" in each else each for each in objects(top / folder)]


def prepare(box, tables, processor):
    box.env["TACHO_TABLES"] = str(tables / "index")
    return Machine(box, getattr(processors, processor)), read_folder(tables, PROCESSORS[processor])


def encoding(attr):
    return attr.type, attr.config, attr.config1, attr.config2


def tachos_encodings(box, machine, names, *options):
    """A dummy event after each name shows where that name's events end."""
    found, own = [], []
    for start in range(0, len(names), AT_ONCE):
        box.tacho("stat", "--quiet", *options, "-e", ",".join(f"{name},dummy" for name in names[start:start + AT_ONCE]), "true")
        for attr in machine.opened():
            if (attr.type, attr.config) == (SOFTWARE, DUMMY):
                found, own = [*found, sorted(own)], []
            else:
                own.append(encoding(attr))
    return dict(zip(names, found, strict=True))


def perfs_encodings(box, machine, perf, names):
    env = {**box.env, "PERF_CPUID": machine.cpuid, "SYSFS_PATH": str(machine.root / "sys")}
    lines = []
    # -vv would show the same attributes, but searches all the tables for each. With --null perf opens nothing.
    for start in range(0, len(names), AT_ONCE):
        box.run(perf, "stat", "record", "--null", "-o", "perfs.data", "-e", ",".join(names[start:start + AT_ONCE]), "true", env=env)
        lines += box.tacho("evlist", "-v", "-i", "perfs.data").stdout.splitlines()
    found = {name: set() for name in names}
    for line in lines:
        name = line.partition(": ")[0]
        fields = {key: int(value, 0) for key, value in re.findall(r" (type|config\d?)(?: \})?: (\w+)", line)}
        found[name.split("/")[1] if "/" in name else name].add(tuple(fields.get(key, 0) for key in ("type", "config", "config1", "config2")))
    return {name: sorted(encodings) for name, encodings in found.items()}


@pytest.mark.parametrize("processor", sorted(PROCESSORS.keys() - {"neoverse_n2", "ice_lake_x"}))
def test_every_events_encoding_is_perfs(box, kernels_tables, processor):
    perf = ARM64_PERF if "neoverse" in processor else NEWEST_PERF
    need(perf)
    machine, objects = prepare(box, kernels_tables, processor)
    names = sorted({each["EventName"].lower() for each in objects if "EventName" in each})
    assert len(names) > 100
    ours, perfs = tachos_encodings(box, machine, names), perfs_encodings(box, machine, perf, names)
    assert all(ours.values())
    assert [(name, ours[name], perfs[name]) for name in names if ours[name] != perfs[name]] == []


def event_text(name):
    return name.replace("@", "/").replace("\\", "")


class Arithmetic:
    """A vendor's formula is a Python expression, but for its names and its logical operators."""
    KEYWORDS = {"if", "else", "min", "max", "d_ratio", "source_count", "has_event", "strcmp_cpuid_str"}

    def __init__(self, metrics, machine, constants):
        self.metrics, self.machine, self.known = metrics, machine, dict(constants)
        self.boxes = {}

    def operands(self):
        texts = [metric.get(key, "") for metric in self.metrics.values() for key in ("MetricExpr", "MetricThreshold")]
        names = {name for text in texts for name in NAME.findall(text)}
        return sorted(name for name in names - self.KEYWORDS - self.metrics.keys() - {"duration_time"} if not name.startswith(("#", "0x")))

    def value(self, name):
        if name not in self.known:
            self.known[name] = self.evaluate(self.metrics[name]["MetricExpr"])
        return self.known[name]

    def is_processor(self, text):
        own, wanted, revision = int(self.machine.cpuid, 16), int(text, 16), 0xf0000f
        return own & ~revision == wanted & ~revision and own & revision >= wanted & revision

    def evaluate(self, formula):
        python = NAME.sub(lambda name: name[0] if name[0] in self.KEYWORDS else f"value({name[0]!r})", formula)
        python = re.sub(r"(source_count|has_event|strcmp_cpuid_str)\(value(\(.*?\))\)", r"\1\2", python)
        python = python.replace("&", " and ").replace("|", " or ").replace("^", "!=")
        return eval(python, {"value": self.value, "d_ratio": lambda a, b: b and a / b, "source_count": self.boxes.get,
                             "has_event": self.boxes.__contains__, "strcmp_cpuid_str": self.is_processor})


def script_counts(box, machine, arithmetic, options):
    hybrid = bool(options)  # which has no transactions
    names = [name for name in arithmetic.operands() if not hybrid or event_text(name) not in processors.TRANSACTIONS]
    encodings = tachos_encodings(box, machine, [event_text(name) for name in names], *options)
    chance = random.Random(1)
    counts = {each: chance.randrange(10**6, 10**9) for each in sorted({each for found in encodings.values() for each in found})}
    rules = "".join(f"config={config} type={kind} config1={config1} position!{1 << 63} pid>0 : 0 {count} 1000 1000\n"
                    for (kind, config, config1, _), count in counts.items())
    machine.write("rules", rules + (machine.root / "rules").read_text())
    for name in names:
        arithmetic.known[name] = sum(counts[each] for each in encodings[event_text(name)])
        arithmetic.boxes[name] = len(encodings[event_text(name)])


def groups_of(attempts):
    groups = {}
    for attr in attempts:
        groups.setdefault(attr.result if attr.group < 0 else attr.group, []).append(attr)
    return groups.values()


def can_be_seated(choices):
    if not choices:
        return True
    first, *rest = sorted(choices, key=len)
    return any(can_be_seated([other - {counter} for other in rest]) for counter in first)


def check_intel_group(machine, objects, group):
    """The rules of Intel's manual, with the NMI watchdog's cycles on one more counter."""
    general = set(range(machine.counters))
    allowed = {}
    for each in objects:
        if each.get("Unit", "cpu_core") == "cpu_core" and each.get("Counter", "F")[0].isdigit() and "CounterMask" not in each:
            allowed.setdefault(int(each["EventCode"].split(",")[0], 16) | int(each.get("UMask", "0"), 16) << 8, set()).update(
                map(int, each["Counter"].split(",")))
    special = {0xc0: general | {"instructions"}, 0x3c: general | {"cycles"}, 0x20003c: general | {"cycles"}, 0x300: {"reference"}, 0x400: {"slots"}}
    codes = [{0: 0x3c, 1: 0xc0, 9: 0x300}.get(attr.event, 1) if attr.type == HARDWARE else attr.config for attr in group]
    shares = [code for code in codes if code & ~0x700 == 0x8000]
    assert not shares or (codes[0] == 0x400 and len(set(shares)) == len(shares))
    assert can_be_seated([special.get(code) or allowed.get(code, general) & general for code in [*codes, 0x3c] if code not in shares]), codes
    assert len({attr.config1 for attr in group if attr.config & 0xff in (0x2a, 0xb7)}) <= 2
    assert len({attr.config1 for attr in group if attr.config & 0xff == 0xc6}) <= 1


@pytest.mark.parametrize("processor, core", [*((name, None) for name in PROCESSORS if name != "alder_lake"),
                                             ("alder_lake", "cpu_core"), ("alder_lake", "cpu_atom")])
def test_every_metric_has_the_value_of_its_formula_and_groups_that_fit(box, kernels_tables, processor, core):
    machine, objects = prepare(box, kernels_tables, processor)
    machine.set(nmi_watchdog=1)
    options = ["--cputype", core] if core else []
    metrics = {each["MetricName"]: each for each in objects if "MetricName" in each and (not core or each.get("Unit", core) == core)}
    arithmetic = Arithmetic(metrics, machine, {
        "#SMT_on": 1, "#core_wide": 0, "#num_packages": 1, "#num_dies": 1, "#num_cores": 2, "#num_cpus_online": 4,
        "#SYSTEM_TSC_FREQ": processors.TSC_HERTZ, "#has_pmem": processor == "sapphire_rapids", "#slots": 5 if "n2" in processor else 8})
    script_counts(box, machine, arithmetic, options)

    lines, said = stat(box, *options, "-e", "duration_time", "-M", ",".join(metrics), "true")
    assert said == ""
    arithmetic.known["duration_time"] = float(lines[0]["counter-value"]) / 1e9
    shown = {line["metric-unit"].split()[-1]: line for line in lines if "metric-unit" in line}
    assert len(metrics) > 10
    for name, metric in metrics.items():
        scale = float(re.match(r"[\d.]+(?:[eE]-?\d+)?", metric.get("ScaleUnit", "1"))[0])
        try:
            wanted = arithmetic.value(name) * scale
        except ZeroDivisionError:
            assert math.isnan(float(shown[name]["metric-value"])), name
            continue
        assert float(shown[name]["metric-value"]) == pytest.approx(wanted, rel=1e-2 if abs(wanted) < 1e-4 else 1e-9, abs=min(abs(wanted) / 100, 1e-6) + 1e-12), name
        if "MetricThreshold" in metric:
            assert shown[name]["metric-threshold"] == ("bad" if arithmetic.evaluate(metric["MetricThreshold"]) else "good"), name

    for group in groups_of(machine.opened()):
        if "Intel" not in machine.cpuid:
            assert len(group) <= (machine.counters - ("AMD" in machine.cpuid) if group[0].pid > 0 else 4), group
        elif group[0].type in (HARDWARE, RAW) and core != "cpu_atom":
            check_intel_group(machine, objects, group)


@pytest.mark.parametrize("processor", [name for name in PROCESSORS if name not in ("zen_3", "neoverse_n1")])
def test_guided_top_down_finds_the_vendors_tree(box, kernels_tables, processor):
    machine, _ = prepare(box, kernels_tables, processor)
    machine.count(100, f"type={RAW}", "event=0x76")  # AMD's cycles
    found = json.loads(box.tacho("topdown", "--json", "--no-sample", "true").stdout)
    first = {share["name"].removeprefix("tma_") for share in found["shares"] if share["level"] == 1}
    assert first >= {"frontend_bound", "backend_bound", "bad_speculation", "retiring"} and len(first) <= 5
    assert all(share["percent"] is not None for share in found["shares"] if share["level"] == 1)
    assert "neoverse" in processor or any(share["level"] == 2 for share in found["shares"])
