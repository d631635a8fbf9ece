"""`tacho tables`, and the events and metrics that come from the index, with small tables of the tests' own."""
import json
import math
import os

import pytest
from counts import metrics, stat, values
from harness import TACHO
from machines import HARDWARE, PMUS, RAW, Machine, models, processors
from small_tables import EVENTS, LETTERS, METRICS, event, install_tables, metric, write_tables

INDEX = "home/.local/share/tacho/tables.index"
ATOM = processors.MADE_UP_TYPES
A, B, C, D = list(LETTERS.values())[:4]


@pytest.fixture
def machine(box):
    made = Machine(box, processors.sapphire_rapids)
    install_tables(box)
    for code in LETTERS.values():
        made.count(100 * (code - A + 1), f"type={RAW}", f"config={code}")
    return made


@pytest.fixture
def hybrid(box):
    made = Machine(box, processors.alder_lake)
    install_tables(box)
    return made


def groups(machine):
    found = {}
    for attr in machine.opened():
        found.setdefault(attr.result if attr.group < 0 else attr.group, []).append(attr.config)
    return list(found.values())


def refusal(box, *arguments, status=1):
    return box.tacho(*arguments, status=status).stderr


@pytest.mark.parametrize("source", ["linux", "linux/tools/perf/pmu-events/arch", "l.tar", "l.tar.gz", "l.tar.xz", "l.tar.zst", "l.tar.bz2"])
def test_tables_come_from_a_folder_or_an_archive(box, source):
    write_tables(box.path / "linux")
    box.env["PERF_CPUID"] = "GenuineIntel-6-8F-8"
    if ".tar" in source:
        box.run("tar", "caf", source, "linux")
    assert f"x86/madeup, with {len(EVENTS)} events and {len(METRICS)} metrics" in box.tacho("tables", "install", source).stderr
    shown = box.tacho("tables", "show", "wide.one", "ab").stdout
    assert "encoding: cpu/event=0x51,cmask=0x3,edge=0x1,inv=0x1,umask=0x2/" in shown
    assert "formula: E.A / E.B\n    threshold: ab > 1 & cd > 0" in shown and "wide.old" not in shown


@pytest.mark.parametrize("cpuid, folder", [
    ("GenuineIntel-6-CF-2", "x86/madeup"), ("GenuineIntel-6-55-6", "x86/madeup"), ("GenuineIntel-6-9A-3", "x86/mixed"),
    ("GenuineIntel-6-55-4", None), ("GenuineIntel-6-8F0-0", None), ("0x00000000412fd0b3", "arm64/maker/big"), ("0x00000000410fd0b3", None)])
def test_a_processor_is_found_by_its_model_and_revision(box, cpuid, folder):
    install_tables(box)
    box.env["PERF_CPUID"] = cpuid
    done = box.tacho("tables", "show", status=0 if folder else 1)
    assert f"# {cpuid}: {folder} " in done.stdout if folder else f"do not know this processor ({cpuid})" in done.stderr


def test_without_a_source_the_newest_installed_one_is_taken(box):
    machine = Machine(box, processors.sapphire_rapids)
    assert "linux-source" in refusal(box, "tables", "install")
    write_tables(machine.root / "usr/src/linux-6.9", {"x86/madeup/metrics.json": "broken"})
    machine.write("usr/src/linux-headers-7.0/Makefile", "")
    box.run("tar", "cJf", machine.root / "usr/src/linux-source-6.12.tar.xz", "-C", write_tables(box.path / "new"), ".")
    box.tacho("tables", "install", "--system")
    assert f"# {machine.root}/var/lib/tacho/tables.index, from {machine.root}/usr/src/linux-source-6.12" in box.tacho("tables", "show").stdout
    install_tables(box)
    assert INDEX in box.tacho("tables", "show").stdout


@pytest.mark.parametrize("path, contents, words", [
    ("x86/madeup/metrics.json", '[\n{"MetricName": "x",\n]', "x86/madeup/metrics.json: line 3 is not JSON"),
    ("x86/madeup/metrics.json", "[] []", "is not JSON"),
    ("x86/madeup/metrics.json", "[" * 10**5, "is not JSON"),
    ("x86/madeup/metrics.json", [1], "other than objects"),
    ("x86/madeup/metrics.json", [metric("x", "(E.A + ")], "x86/madeup: x: expected an event"),
    ("x86/madeup/metrics.json", [metric("x", "")], "x: it has no MetricExpr"),
    ("x86/madeup/metrics.json", [event("X", 1, UMask="two")], "X: its UMask, 'two', is not a number"),
    ("x86/madeup/metrics.json", [event("X", 1, ScaleUnit="0Bytes")], "has the scale"),
    ("arm64/maker/big/all.json", [{"ArchStdEvent": "UNHEARD"}], "has no event 'UNHEARD'"),
    ("x86/mapfile.csv", "GenuineIntel-6-8F,v1\n", "is not PATTERN,VERSION,FOLDER,TYPE"),
    ("x86/mapfile.csv", "GenuineIntel-6-8F,v1,gone,core\n", "x86/gone, which has no tables"),
    ("x86/mapfile.csv", "((a{99}){99}){99},v1,madeup,core\n", "not a simple regular expression"),
], ids=range(12))
def test_malformed_tables_leave_the_old_index(box, path, contents, words):
    install_tables(box)
    before = (box.path / INDEX).read_bytes()
    assert words in refusal(box, "tables", "install", write_tables(box.path / "bad", {path: contents}))
    assert (box.path / INDEX).read_bytes() == before and os.listdir((box.path / INDEX).parent) == ["tables.index"]


def test_what_holds_no_tables_is_refused(box):
    box.run("tar", "czf", "whole.tar.gz", "-C", write_tables(box.path / "linux"), ".")
    whole = (box.path / "whole.tar.gz").read_bytes()
    (box.path / "cut.tar.gz").write_bytes(whole[:len(whole) // 2])
    for source, words in ("cut.tar.gz", "as a tar archive"), (TACHO, "as a tar archive"), ("home", "holds no tables"), ("none", "No such file"):
        assert words in refusal(box, "tables", "install", source)
    box.env["TACHO_TABLES"] = "whole.tar.gz"
    assert "would be lost" in refusal(box, "tables", "install", "linux", status=129)


def test_a_function_from_the_future_spoils_only_its_metric(box):
    Machine(box, processors.sapphire_rapids)
    source = write_tables(box.path / "linux", {"x86/madeup/new.json": [metric("rooted", "cube_root(E.A)", "Pairs")]})
    assert "no function cube_root()" in box.tacho("tables", "install", source).stderr
    lines, said = stat(box, "-M", "Pairs", "true")
    assert metrics(lines).keys() == {"ab", "cd"} and "rooted is left out" in said


def test_only_a_start_that_needs_the_index_reads_it(box, machine):
    (box.path / INDEX).write_bytes((box.path / INDEX).read_bytes()[:-1])
    box.tacho("stat", "-e", "cycles,cpu/event=1/,slots,msr/tsc/,r1a8", "-M", "x=cycles / duration_time", "true")
    box.tacho("stat", "true")
    box.tacho("list", "hw")
    said = refusal(box, "stat", "-e", "e.a", "true")
    assert "is damaged" in said and "tacho tables install" in said


def test_an_unknown_name_says_how_to_get_the_tables(box):
    Machine(box, processors.sapphire_rapids)
    for option, name in ("-e", "wide.one"), ("-e", "cpu/wide.one/"), ("-M", "tma_dram_bound"):
        assert "tacho tables install" in refusal(box, "stat", option, name, "true", status=129)
    install_tables(box)
    assert "wide.one" in refusal(box, "stat", "-e", "wide.ome", "true", status=129).partition("Did you mean")[2]
    assert "Pairs" in refusal(box, "stat", "-M", "pears", "true", status=129)
    assert "PMU uncore_attic" in refusal(box, "stat", "-e", "nowhere.ticks", "true", status=129)
    assert "no term or event 'sparkle'" in refusal(box, "stat", "-e", "wide.future", "true", status=129)


def test_events_have_the_tables_encodings_and_scales(box, machine):
    lines, _ = stat(box, "-e", "Wide.One:u,cpu/wide.one,cmask=1/,far.b,inst_retired.any,box.reads", "true")
    assert [(attr.config, attr.config1) for attr in machine.opened()] == [
        (0x3840251, 0), (0x1840251, 0), (0x12a, 0x200), (0xc0, 0), (0x10000cf05, 0), (0x10000cf05, 0)]
    assert (values(lines)["box.reads"], lines[-1]["unit"]) == (2 * 1000 * 64, "Bytes")
    stat(box, "--pmu-filter", "uncore_imc_1", "-e", "box.reads,e.a", "true")
    assert [attr.type for attr in machine.opened()] == [int((machine.root / PMUS / "uncore_imc_1/type").read_text()), RAW]


def test_list_shows_the_tables(box, machine):
    assert box.tacho("list", "--raw-dump", "wide").stdout == "wide.one\n"
    assert box.tacho("list", "--raw-dump", "--deprecated", "wide").stdout == "wide.old wide.one\n"
    assert "At length." in box.tacho("list", "-v", "wide.one").stdout
    assert box.tacho("list", "--raw-dump", "Other").stdout == "cd Other\n"
    assert "Two by two" in box.tacho("list", "metricgroup").stdout
    listed = {each.get("EventName", each.get("MetricName")): each for each in json.loads(box.tacho("list", "--json", "vendor", "metric").stdout)}
    assert "nowhere.ticks" not in listed and not listed["lost"]["Available"] and listed["ab"]["MetricThreshold"] == "ab > 1 & cd > 0"
    assert {"Unit": "uncore_imc", "Topic": "odd things", "ScaleUnit": "64Bytes"}.items() <= listed["box.reads"].items()


def test_completion_offers_the_tables(box, machine):
    assert "\nwide.one\tAbout WIDE.ONE.\n" in box.tacho("--complete", "stat", "-e", "wi").stdout
    assert "\nPairs\tTwo by two\n" in box.tacho("--complete", "stat", "-M", "Pa").stdout


def test_a_metric_has_its_unit_and_threshold(box, machine):
    lines, _ = stat(box, "-M", "pairs", "true")
    assert [(line["metric-unit"], float(line["metric-value"]), line.get("metric-threshold")) for line in lines if "metric-unit" in line] == [
        ("ab", 0.5, "good"), ("%  cd", 75, None)]
    machine.count(900, f"config={A}")
    assert "4.50 ab (past threshold)" in box.tacho("stat", "-M", "ab", "true").stderr


@pytest.mark.parametrize("options, wanted", [
    ("-M ab", [[A, B, C, D]]),
    ("-M ab --metric-no-threshold", [[A, B]]),
    ("-M Pairs --metric-no-merge --metric-no-threshold", [[A, B], [C, D]]),
    ("-M Pairs --metric-no-group", [[A], [B], [C], [D]]),
    ("-M apart", [[A], [B]]),
    ("-M many", [list(range(A, A + 8)), [A + 8, A + 9]]),
    ("-M eight", [[*range(A, A + 8), 0, 0xc0]]),
    ("-M firsts", [[0x60], [0x61]]),
    ("-M fars", [[0x12a] * 2, [0x12a]]),
    ("--topdown", [[0x400, 0x8200, 0x8000, 0x8100, 0x8300]]),
    ("-M tma_retiring --metric-no-group", [[0x400, 0x8000, 0x8100, 0x8200, 0x8300]]),
    ("--topdown --td-level 3 --metric-no-threshold", [[0x60, 0], [0x61, 0]]),
])
def test_groups_fit_the_counters_and_their_constraints(box, machine, options, wanted):
    stat(box, *options.split(), "true")
    assert groups(machine) == wanted


def test_the_watchdog_and_a_hypervisor_leave_fewer_counters(box, machine):
    machine.set(nmi_watchdog=1)
    assert metrics(stat(box, "-M", "eight", "true")[0])["eight"] == 3600 + 2000
    assert [len(group) for group in groups(machine)] == [9, 1]
    processors.counters(machine, 3)
    stat(box, "-M", "many", "true")
    assert [len(group) for group in groups(machine)] == [3, 3, 3, 1]


def test_constants_are_the_machines_and_the_targets(box, machine):
    for options, wanted in ([], 50), (["-a"], 4 * 200 * 2), (["-C0"], 50), (["-C0,2"], 2 * 200 * 2):
        assert metrics(stat(box, *options, "-M", "by_smt", "true")[0]) == {"by_smt": wanted}
        assert len({attr.config for attr in machine.opened()}) == 1
    assert metrics(stat(box, "-M", "optional", "true")[0]) == {"optional": 7}
    lines, _ = stat(box, "-M", "seconds", "true")
    assert metrics(lines)["seconds"] == pytest.approx(values(lines)["duration_time"] / 1e9, rel=0.02)


@pytest.mark.parametrize("options", [[], ["--no-merge"], ["-a", "--per-socket"], ["-a", "-A"]])
def test_a_metric_of_boxes_takes_their_raw_sum(box, machine, options):
    lines, _ = stat(box, *options, "-M", "bytes", "true")
    assert [float(line["metric-value"]) for line in lines if "metric-unit" in line] == [64]


def test_an_event_without_a_count_gives_no_value(box, machine):
    machine.count(0, f"config={B}", running=0)
    assert math.isnan(metrics(stat(box, "-M", "ab", "true")[0])["ab"])


def test_what_cannot_be_had_is_named(box, machine):
    lines, said = stat(box, "-M", "Other,usual,either", "true")
    assert metrics(lines) == {"cd": 75, "usual": 2500, "either": 300}
    assert "lost is left out: it needs the event NOWHERE.TICKS" in said and "usual is an estimate" in said
    assert "is an estimate" in box.tacho("stat", "-x,", "-M", "usual", "true").stderr
    assert "NOWHERE.TICKS" in refusal(box, "stat", "-M", "lost", "true")
    assert "retirement latency E.A:R" in refusal(box, "stat", "-M", "unusual", "true")
    assert "depends on itself" in refusal(box, "stat", "-M", "egg", "true", status=129)
    assert "#num_moons" in refusal(box, "stat", "-M", "x=cycles / #num_moons", "true")
    assert "level 5" in refusal(box, "stat", "--td-level", 5, "true")


def test_a_users_formula_names_other_metrics(box, machine):
    lines, _ = stat(box, "-M", "x=ab * 4 if cd < 1 else 0,y=x + #num_cpus", "true")
    assert metrics(lines) == {"x": 2, "y": 6}


def test_each_kind_of_core_has_its_own_metrics(box, hybrid):
    hybrid.count(50, f"type={ATOM}", "config=0x20")
    hybrid.count(250, f"type={HARDWARE}", f"config={ATOM << 32}")
    shown = json.loads(box.tacho("stat", "-j", "--metric-only", "-M", "per_cycle", "true").stderr)
    assert shown == {"per_cycle [cpu_atom]": "2.00", "per_cycle [cpu_core]": "1.00"}
    assert groups(hybrid) == [[0x20, ATOM << 32], [0x10, RAW << 32]]
    assert metrics(stat(box, "-M", "all_cycles", "true")[0])["all_cycles"] == 1250
    assert "--cputype" in refusal(box, "stat", "-M", "x=base", "true", status=129)


def test_groups_that_took_turns_on_one_kind_of_core_are_made_comparable(box, hybrid):
    hybrid.count(600, "config=0x60", enabled=1000, running=300)
    hybrid.count(100, "config=0x61", enabled=1000, running=100)
    assert metrics(stat(box, "-M", "across", "true")[0]) == {"across": 2}


def test_cputype_keeps_to_one_kind_of_core(box, hybrid):
    lines, _ = stat(box, "--cputype", "atom", "-e", "cycles,e.a,cs,cpu_core/e.a/", "-M", "base", "true")
    assert list(values(lines)) == ["cpu_atom/cycles/", "cpu_atom/e.a/", "cs", "cpu_core/e.a/", "cpu_atom/E.A/"]
    assert box.tacho("list", "--raw-dump", "--cputype", "atom", "vendor").stdout == "e.a\n"
    assert "cpu_atom has no event 'e.b'" in refusal(box, "stat", "--cputype", "atom", "-e", "e.b", "true", status=129)
    assert "before any -e" in refusal(box, "stat", "-e", "cycles", "--cputype", "atom", "true", status=129)
    assert "cpu_atom, cpu_core" in refusal(box, "stat", "--cputype", "tiny", "true", status=129)


def test_arms_kinds_of_core_and_a_chips_pmus_have_tables_of_their_own(box):
    def model(machine):
        machine.cpus([(0, 0), (0, 1)])
        for cpu, (name, midr) in enumerate([("armv8_small", 0x410fd050), ("armv8_big", 0x414fd0b1)]):
            machine.pmu(name, 8 + cpu, {"event": "config:0-15"}, caps={"slots": "0x00000004"}, cpus=cpu)
            machine.write(f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1", f"{midr:#018x}")
        for number, identifier in enumerate(["43001", "50001"]):
            machine.pmu(f"mesh_{number}", 20 + number, {"type": "config:0-7", "eventid": "config:8-15"}, cpumask=0, identifier=identifier)

    machine = Machine(box, model)
    install_tables(box)
    lines, _ = stat(box, "-e", "shared,mesh_hops", "-M", "waiting", "true")
    assert [(attr.type, attr.config) for attr in machine.opened()] == [(9, 0x24), (8, 0x23), (20, 0x205), (9, 0x24)]
    assert metrics(lines) == {"waiting": 25000}


def test_level_2_needs_no_tables_where_the_processor_counts_it(box):
    machine = Machine(box, processors.alder_lake)
    machine.count(600, "config=0x8700")
    found = metrics(stat(box, "--topdown", "--td-level", 2, "true")[0])
    assert (len(found), found["tma_memory_bound"], found["tma_core_bound"]) == (8, 15, 10)
    assert [len(group) for group in groups(machine)] == [9]


def test_level_1_of_the_small_cores_needs_no_leader(box):
    machine = Machine(box, models.intel_hybrid)
    assert set(metrics(stat(box, "--cputype", "atom", "--topdown", "true")[0]).values()) == {25}
    assert {attr.type for attr in machine.opened()} == {10}


def test_metrics_over_runs_intervals_and_cgroups(box, machine):
    for name in "one", "two":
        machine.write(f"sys/fs/cgroup/{name}/cgroup.procs", "")
    machine.write("proc/mounts", "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0")
    for options, times in ("-r 3 true", 1), ("-I 1 --interval-count 2 sleep 1000", 2), ("--for-each-cgroup one,two true", 2):
        lines, _ = stat(box, "-M", "cd", *options.split())
        assert [float(line["metric-value"]) for line in lines if "metric-unit" in line] == [75] * times


def test_smi_cost_freezes_the_counters_for_the_run_alone(box):
    machine = Machine(box, processors.skylake_x)
    setting = machine.root / PMUS / "cpu/freeze_on_smi"
    machine.count(900, f"type={HARDWARE}", "config=0")
    lines, _ = stat(box, "--smi-cost", "cp", setting, "seen")
    assert metrics(lines) == {"smi_cycles": 10, "smi_num": 1000}
    assert ((box.path / "seen").read_text(), setting.read_text()) == ("1\n", "0\n")
    setting.unlink()
    assert "--smi-cost: not available here" in refusal(box, "stat", "--smi-cost", "true")


def test_transactions(box):
    machine = Machine(box, processors.skylake_x)
    for count, config in (400, 1 << 32 | 0x3c), (300, 3 << 32 | 0x3c), (8, 0x1c9), (4, 0x1c8):
        machine.count(count, f"config={config}")
    assert metrics(stat(box, "-T", "true")[0]) == {"tsx_transactional_cycles": 40, "tsx_aborted_cycles": 10,
                                                   "tsx_cycles_per_transaction": 50, "tsx_cycles_per_elision": 100}
