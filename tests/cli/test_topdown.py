"""Guided top-down, on scripted counts. Its samples are those of the real clock, in the event's name."""
import json
from pathlib import Path

import pytest
from harness import WORKLOADS
from machines import HARDWARE, RAW, Machine, models, processors
from small_tables import install_tables

COUNT_RUNS = "sh", "-c", "echo ran >>runs"


@pytest.fixture
def machine(box):
    """Bound by the back end, there by memory, and there by DRAM."""
    made = Machine(box, processors.sapphire_rapids)
    for config, count in {0x8000: 200, 0x8100: 50, 0x8200: 100, 0x8300: 650, 0x10: 500, 0x11: 80, 0x60: 400, 0x61: 40}.items():
        made.count(count, f"type={RAW}", f"config={config}")
    return made


def topdown(box, *arguments, **options):
    found = json.loads(box.tacho("topdown", "--json", *arguments, **options).stdout)
    return found, {share["name"].removeprefix("tma_"): share for share in found["shares"]}


def runs(box):
    return len((box.path / "runs").read_text().split())


def test_it_descends_only_into_what_is_past_its_threshold(box, machine):
    install_tables(box)
    found, shares = topdown(box, "--no-sample", *COUNT_RUNS)
    assert {name: share["percent"] for name, share in shares.items()} == {
        "retiring": 20, "bad_speculation": 5, "frontend_bound": 10, "backend_bound": 65, "memory_bound": 50, "core_bound": 8,
        "dram_bound": 40, "l2_bound": 4, "l3_bound": 2.5, "store_bound": None}
    assert [name for name, share in shares.items() if share["past_threshold"]] == ["backend_bound", "memory_bound", "dram_bound"]
    assert (found["limit"], found["runs"], runs(box)) == ("tma_dram_bound", 4, 4)
    assert [name for name, share in shares.items() if share["estimate"]] == ["l3_bound"]
    assert "NOWHERE.TICKS" in shares["store_bound"]["unknown"]

    # Each run has one group, and what a threshold needs of the levels above is not counted again.
    by_run = {}
    for attr in machine.opened():
        by_run.setdefault(attr.pid, []).append(attr)
    assert [sum(attr.group < 0 for attr in attrs) for attrs in by_run.values()] == [1] * 4
    assert [{attr.config for attr in attrs} for attrs in by_run.values()][1:] == [{0, 0x10, 0x11}, {0, 0x60}, {0, 0x61}]


def test_it_names_the_functions_and_lines_of_the_event_that_the_vendor_advises(box, machine):
    install_tables(box)
    machine.write("real-samples", "")
    machine.write("sys/devices/system/cpu/online", Path("/sys/devices/system/cpu/online").read_text().strip())
    program = box.build("limited", "limited.c", "-g")
    [line] = [number for number, text in enumerate((WORKLOADS / "limited.c").read_text().splitlines(), 1) if "the limit" in text]
    box.env["TMPDIR"] = str(box.path / "home")
    done = box.tacho("topdown", program)
    assert "<== the limit" in next(row for row in done.stdout.splitlines() if "tma_dram_bound" in row)
    assert "wait for main memory" in done.stdout and "~2.5%" in done.stdout and "different runs" in done.stdout
    function, first_line = done.stdout.partition("Where, by WIDE.ONE:P")[2].splitlines()[1:3]
    assert function.endswith("divide  (limited)") and first_line.endswith(f"limited.c:{line}")
    assert {attr.config for attr in machine.opened() if attr.period and attr.type == RAW} == {0x3840251}
    assert "run 5: WIDE.ONE:P" in done.stderr and not list((box.path / "home").glob("tacho-topdown*"))

    found, _ = topdown(box, "--level", 2, "--recording", "kept.data", program)
    assert (found["places"]["event"], found["places"]["share"]) == ("cycles:P", None)
    assert found["places"]["functions"][0]["name"] == "divide" and "divide" in box.tacho("report", "-i", "kept.data").stdout


def test_multiplexing_saves_runs_and_marks_the_shares(box, machine):
    install_tables(box)
    machine.count(200, "config=0x60", running=10**9 // 2)
    _, shares = topdown(box, "--no-sample", "--multiplex", *COUNT_RUNS)
    assert runs(box) == 3 and shares["dram_bound"]["percent"] == 40 and "took turns" in shares["dram_bound"]["estimate"]


def test_impossible_shares_get_a_note(box, machine):
    machine.count(5000, "config=0x8700")
    assert "contradict" in box.tacho("topdown", "--no-sample", "true").stderr


def test_two_levels_need_no_tables(box, machine):
    machine.count(600, "config=0x8700")
    found, shares = topdown(box, "--no-sample", "true")
    assert (found["limit"], shares["memory_bound"]["percent"], shares["core_bound"]["percent"]) == ("tma_memory_bound", 60, 5)
    assert "tacho tables install" in " ".join(found["notes"])


def test_one_kind_of_core_is_studied(box):
    machine = Machine(box, processors.alder_lake)
    machine.count(1000, f"type={RAW}", enabled=1000, running=600)
    found, _ = topdown(box, "--no-sample", "true")
    assert (found["core"], found["core_percent"]) == ("cpu_core", 60) and "taskset" in " ".join(found["notes"])
    assert {attr.type for attr in machine.opened()} <= {RAW, HARDWARE}


def test_a_failed_run_ends_it(box, machine):
    install_tables(box)
    found, shares = topdown(box, "sh", "-c", "echo noise; test ! -e runs; status=$?; echo ran >>runs; exit $((status * 3))", status=3)
    assert (runs(box), len(shares), found["places"]) == (2, 4, None) and "run 2 ended with status 3" in " ".join(found["notes"])


def test_each_run_gets_the_same_input(box, machine):
    (box.path / "input").write_text("ran\n")
    with open(box.path / "input") as file:
        topdown(box, "--no-sample", "sh", "-c", "cat >>runs", stdin=file)
    assert runs(box) == 2
    assert "is a pipe" in box.tacho("topdown", "--no-sample", "cat", input="once").stderr


@pytest.mark.parametrize("model, words", [(models.vm_without_pmu, "KVM"), (processors.zen_4, "tacho tables install")])
def test_without_counters_or_shares_it_says_why_and_runs_nothing(box, model, words):
    Machine(box, model)
    assert words in box.tacho("topdown", *COUNT_RUNS, status=1).stderr
    assert not (box.path / "runs").exists()
