"""Small tables in the form of the kernel's pmu-events, with made-up events, for a fixture of Sapphire Rapids or Alder Lake."""
import json


def event(name, code, **more):
    return {"EventName": name, "EventCode": hex(code), "BriefDescription": f"About {name}.", "Counter": "0,1,2,3,4,5,6,7", **more}


def metric(name, formula, groups="", **more):
    return {"MetricName": name, "MetricExpr": formula, "MetricGroup": groups, "BriefDescription": f"About {name}.", **more}


def share(name, formula, groups, threshold, **more):
    return metric(name, formula, groups, ScaleUnit="100%", MetricThreshold=threshold, **more)


LETTERS = {f"E.{letter}": 0x10 + number for number, letter in enumerate("ABCDEFGHIJ")}
EVENTS = [
    *(event(name, code) for name, code in LETTERS.items()),
    event("WIDE.ONE", 0x51, UMask="0x02", CounterMask="3", Invert="1", EdgeDetect="1", SampleAfterValue="2003",
          PublicDescription="At length."),
    event("WIDE.OLD", 0x52, Deprecated="1"),
    event("WIDE.FUTURE", 0x53, Sparkle="0x4"),
    event("SLOW.LOAD", 0x54, RetirementLatencyMean=2.5),
    *(event(f"FIRST.{letter}", 0x60 + number, Counter="0") for number, letter in enumerate("AB")),
    *({**event(f"FAR.{letter}", 0, UMask="0x1", MSRIndex="0x1a6,0x1a7", MSRValue=hex(0x100 << number)), "EventCode": "0x2A, 0x2B"}
      for number, letter in enumerate("ABC")),
    {"EventName": "INST_RETIRED.ANY", "UMask": "0x1", "Counter": "Fixed counter 0"},
    {"EventName": "TOPDOWN.SLOTS", "UMask": "0x4", "Counter": "Fixed counter 3"},
    event("BOX.READS", 0x05, UMask="0x1cf", Unit="iMC", PerPkg="1", ScaleUnit="64Bytes", Counter="0,1,2,3"),
    event("BOX.WRITES", 0x06, Unit="iMC", PerPkg="1", Counter="0,1,2,3"),
    event("NOWHERE.TICKS", 0x01, Unit="ATTIC"),
]
ALL_SLOTS = r"(topdown\-retiring + topdown\-bad\-spec + topdown\-fe\-bound + topdown\-be\-bound)"
METRICS = [
    metric("ab", "E.A / E.B", "Pairs", MetricThreshold="ab > 1 & cd > 0"),
    metric("cd", "E.C / E.D", "Pairs;Other", ScaleUnit="100%"),
    metric("lost", "NOWHERE.TICKS / E.A", "Other"),
    metric("many", " + ".join(LETTERS)),
    metric("eight", " + ".join([*list(LETTERS)[:8], "cycles", "INST_RETIRED.ANY"])),
    metric("apart", "E.A + E.B", MetricConstraint="NO_GROUP_EVENTS"),
    metric("firsts", "FIRST.A + FIRST.B"),
    metric("fars", "FAR.A + FAR.B + FAR.C"),
    metric("by_smt", "E.A / 2 if #core_wide < 1 else E.B * #num_cores"),
    metric("bytes", "BOX.READS * 64 / source_count(BOX.READS) + BOX.WRITES * 0", ScaleUnit="1e-3kB"),
    metric("seconds", "duration_time"),
    metric("optional", r"missing\-event if has_event(missing\-event) else 7"),
    metric("usual", "SLOW.LOAD * SLOW.LOAD:R"),
    metric("unusual", "E.A * E.A:R"),
    metric("either", "E.A * E.A:R if E.A:R > 0 else E.A * 3"),
    metric("egg", "hen + E.A"),
    metric("hen", "egg + E.B"),
    share("tma_retiring", rf"topdown\-retiring / {ALL_SLOTS}", "TopdownL1", "tma_retiring > 0.7"),
    share("tma_bad_speculation", rf"topdown\-bad\-spec / {ALL_SLOTS}", "TopdownL1", "tma_bad_speculation > 0.15"),
    share("tma_frontend_bound", rf"topdown\-fe\-bound / {ALL_SLOTS} + 0 * TOPDOWN.SLOTS", "TopdownL1", "tma_frontend_bound > 0.15"),
    share("tma_backend_bound", rf"topdown\-be\-bound / {ALL_SLOTS}", "TopdownL1", "tma_backend_bound > 0.2"),
    share("tma_fetch_latency", "WIDE.OLD / cycles", "TopdownL2;tma_frontend_bound_group", "tma_fetch_latency > 0.1"),
    share("tma_memory_bound", "E.A / cycles", "TopdownL2;tma_backend_bound_group", "tma_memory_bound > 0.2 & tma_backend_bound > 0.2"),
    share("tma_core_bound", "E.B / cycles", "TopdownL2;tma_backend_bound_group", "tma_core_bound > 0.1 & tma_backend_bound > 0.2"),
    share("tma_dram_bound", "FIRST.A / cycles", "TopdownL3;tma_memory_bound_group", "tma_dram_bound > 0.1 & tma_memory_bound > 0.2",
          PublicDescription="Far away. Sample with: NO.SUCH_EVENT;WIDE.ONE_PS. Related metrics: none"),
    share("tma_l2_bound", "FIRST.B / cycles", "TopdownL3;tma_memory_bound_group", "tma_l2_bound > 0.1"),
    share("tma_l3_bound", "FIRST.B / FIRST.A / 4", "TopdownL3;tma_memory_bound_group", "tma_l3_bound > 0.1"),
    share("tma_store_bound", "NOWHERE.TICKS / cycles", "TopdownL3;tma_memory_bound_group", "tma_store_bound > 0.1"),
]
HYBRID = [
    event("E.A", 0x10, Unit="cpu_core"), event("E.A", 0x20, Unit="cpu_atom"), event("E.B", 0x11, Unit="cpu_core"),
    event("FIRST.A", 0x60, Unit="cpu_core", Counter="0"), event("FIRST.B", 0x61, Unit="cpu_core", Counter="0"),
    metric("base", "E.A", Unit="cpu_core"), metric("base", "cpu_atom@E.A@ * 10", Unit="cpu_atom"),
    *(metric("per_cycle", "base / cycles", Unit=unit) for unit in ("cpu_core", "cpu_atom")),
    metric("across", "FIRST.A / FIRST.B", Unit="cpu_core"),
    metric("all_cycles", "cycles"),
]
FILES = {
    "x86/mapfile.csv": "Family-model,Version,Filename,EventType\nGenuineIntel-6-(8F|CF),v3,madeup,core\n"
                       "GenuineIntel-6-55-[56],v1,madeup,core\nGenuineIntel-6-9[7A],v1,mixed,core\n",
    "x86/madeup/odd-things.json": EVENTS,
    "x86/madeup/metrics.json": METRICS,
    "x86/madeup/metricgroups.json": {"Pairs": "Two by two"},
    "x86/mixed/all.json": HYBRID,
    "arm64/mapfile.csv": "# small and big\n0x00000000410fd050,v1,maker/small,core\n0x00000000411fd0b0,v1,maker/big,core\n",
    "arm64/standard.json": [event("SHARED", 0x23), metric("waiting", "SHARED / #slots", ScaleUnit="100%")],
    "arm64/maker/small/all.json": [{"ArchStdEvent": "SHARED"}],
    "arm64/maker/big/all.json": [{"ArchStdEvent": "shared", "EventCode": "0x24"}, {"ArchStdEvent": "waiting"}],
    "arm64/maker/chip/sys/mesh.json": [{"EventName": "mesh_hops", "EventidCode": "0x2", "NodeType": "0x5", "Unit": "mesh",
                                        "Compat": "(43|44).*"}],
}


def write_tables(folder, changes=None):
    for path, contents in {**FILES, **(changes or {})}.items():
        file = folder / "tools/perf/pmu-events/arch" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(contents if isinstance(contents, str) else json.dumps(contents, indent=1))
    return folder


def install_tables(box):
    box.tacho("tables", "install", write_tables(box.path / "linux"))
