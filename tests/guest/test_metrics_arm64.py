"""Metrics from made-up tables, on the real driver of an emulated Arm PMU: six counters, and a cycle for each instruction."""
import json

import pytest
from counts import json_lines, metrics
from harness import need_shared
from small_tables import event, metric, write_tables

IDLE = [event(f"IDLE.E{number}", 0x100 + number) for number in range(8)]  # these count nothing
ALL_IDLE = " + ".join(each["EventName"] for each in IDLE)
TABLES = [
    *IDLE, event("DONE", 0x08), event("TICKS", 0x11),
    metric("wide", f"DONE / TICKS + {ALL_IDLE}"),
    metric("retiring", "DONE / TICKS", "TopdownL1", ScaleUnit="100%"),
    metric("backend_bound", "(IDLE.E0 + IDLE.E1) / TICKS", "TopdownL1", ScaleUnit="100%"),
    metric("simple", f"({ALL_IDLE} + DONE) / TICKS", "retiring_group", ScaleUnit="100%", PublicDescription="Sample with: TICKS"),
]


def test_groups_fit_the_real_counters(box, guest):
    loop = guest.build_arm64("loop", need_shared("lab/counted-loop.c"))
    box.env["TACHO_TABLES"] = "index"
    box.tacho("tables", "install", write_tables(box.path / "linux", {"arm64/maker/small/all.json": TABLES}))
    guest(f"""
        export TACHO_TABLES=index PERF_CPUID=0x00000000410fd050
        tacho stat -j -o wide -M wide {loop} 100000000 2>said
        tacho topdown --json -o found {loop} 100000000
    """, arm64=True)
    lines = json_lines((box.path / "wide").read_text())
    assert metrics(lines)["wide"] == pytest.approx(1, rel=0.01)
    assert all(30 < line["pcnt-running"] < 70 for line in lines if "event" in line) and "split" not in (box.path / "said").read_text()

    found = json.loads((box.path / "found").read_text())
    assert {share["name"]: (round(share["percent"]), share["estimate"]) for share in found["shares"]} == {
        "backend_bound": (0, None), "retiring": (100, None), "simple": (100, "its events come from different runs")}
    assert (found["runs"], found["limit"], found["places"]["precise"]) == (4, "simple", False)
    assert found["places"]["functions"][0]["name"] == "counted_loop"
