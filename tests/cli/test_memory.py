"""mem report and report --mem-mode, on made-up accesses and on real page faults."""
import json
import random
import re
import statistics

import pytest
from recordings import USUAL, Event, Field, Recording

LOAD, STORE, HIT = 2, 4, 1 << 6
L1, L3, RAM = (HIT | level << 33 for level in (1, 3, 13))
HITM, LOCKED, TLB_MISS = 1 << 23, 1 << 25, (4 | 16) << 26


def write(box, accesses, order="<"):
    """Each is (source, latency), and has an address of its own."""
    made = Recording(Event("accesses", USUAL | Field.ADDR | Field.WEIGHT | Field.DATA_SRC), order=order)
    for n, (source, latency) in enumerate(accesses):
        made.sample(1 + n, 10 + n % 2, 0x1000, address=0x8000 + 8 * n, weight=latency, source=source)
    (box.path / "perf.data").write_bytes(made.as_file())


def report(box, *options):
    [event] = json.loads(box.tacho("mem", *options, "--json").stdout)["events"]
    return event


def rows(event, figure="period"):
    return {tuple(row["keys"].values()): row["self"][figure] for row in event["rows"]}


@pytest.mark.parametrize("order", "<>")
def test_rows_are_weighted_by_latency(box, order):
    write(box, [(LOAD | L1, 4), (LOAD | L1, 6), (LOAD | L3 | HITM | LOCKED | TLB_MISS, 90)], order)
    assert rows(report(box, "report", "-s", "mem,snoop,tlb,locked")) == {
        ("L1 hit", "N/A", "N/A", "No"): 10, ("L3 hit", "HitM", "L2 miss", "Yes"): 90}
    assert report(box, "report") == json.loads(box.tacho("report", "--mem-mode", "--json").stdout)["events"][0]


def test_addresses_fall_into_cache_lines(box):
    write(box, [(LOAD | L1, 1)] * 10)
    assert rows(report(box, "report", "-s", "dcacheline")) == {(f"{0x8000:#018x}",): 8, (f"{0x8040:#018x}",): 2}


@pytest.mark.threads
def test_percentiles_and_histograms_are_exact(box):
    chance = random.Random(3)
    truth = {"L1 hit": [chance.randint(1, 20) for _ in range(3001)], "L3 hit": [64],
             "RAM hit": [int(chance.paretovariate(1.5) * 150) for _ in range(2000)]}
    accesses = [(LOAD | source | chance.choice([0, HITM]), latency)
                for source, latencies in zip((L1, L3, RAM), truth.values()) for latency in latencies]
    write(box, chance.sample(accesses, len(accesses)) + [(STORE | L1, 0)] * 5)
    levels = report(box, "report", "-s", "mem", "--jobs", "3")["levels"]
    text = box.tacho("mem", "report", "-s", "mem", "--jobs", "1").stdout
    assert [(level["level"], level["samples"]) for level in levels] == [("L1 hit", 3006), ("L3 hit", 1), ("RAM hit", 2000)]
    for level in levels:
        found, latencies = level["latency"], sorted(truth[level["level"]])
        figures = [latencies[0], *(latencies[-(-len(latencies) * rank // 100) - 1] for rank in (50, 90, 99, 100))]
        assert [found[name] for name in ("min", "p50", "p90", "p99", "max")] == figures
        assert found["mean"] == pytest.approx(statistics.mean(latencies), abs=0.01)
        assert re.search("# +" + " +".join(map(str, [level["samples"], len(latencies), *figures])) + f" .*{level['level']}\n", text)
        assert sum(bucket["samples"] for bucket in found["histogram"]) == found["samples"] == len(latencies)
        for bucket in found["histogram"]:
            assert bucket["samples"] == sum(bucket["from"] <= latency <= bucket["to"] for latency in latencies)
            assert re.search(f"# +{bucket['from']} - {bucket['to']} +{bucket['samples']} ", text)


def test_type_and_filters_choose_the_accesses(box):
    write(box, [(LOAD | L3, 40), (LOAD | RAM, 200), (STORE | L1, 0), (0, 0)])
    loads, stores = report(box, "-t", "load", "report", "-s", "mem"), report(box, "report", "-t", "store", "-s", "mem")
    assert rows(loads) == {("L3 hit",): 40, ("RAM hit",): 200} and loads["period"] == 240
    assert [level["level"] for level in loads["levels"]] == ["L3 hit", "RAM hit"]
    assert stores["levels"] == [{"level": "L1 hit", "samples": 1, "latency": None}] and stores["samples"] == 1
    assert report(box, "report")["samples"] == 4
    assert "whether they load or store: 1\n" in box.tacho("mem", "report", "--type", "load,store").stderr
    assert {level["level"] for level in report(box, "report", "--pid", "11")["levels"]} == {"RAM hit", "N/A"}


def test_options_of_perf_mem(box):
    write(box, [(LOAD | L1, 4)])
    assert box.tacho("mem", "report", "-q", "-x", ";", "-s", "mem").stdout.replace(" ", "").split() == ["100.00%;1;L1hit"]
    for keys in [], ["-s", "mem"]:
        assert re.search("Memory access.*Data Physical Address +Data Page Size",
                         box.tacho("mem", "-p", "--data-page-size", "report", *keys).stdout)
    assert "not load, store" in box.tacho("mem", "report", "-t", "both", status=129).stderr
    before = box.tacho("mem", "-i", "perf.data", "-x", ",", "-U", "report").stdout
    assert before == box.tacho("mem", "report", "-x", ",", "-U").stdout != box.tacho("mem", "report").stdout
    assert re.search("Memory access +Snoop +TLB access +Data Type", box.tacho("mem", "report", "-T").stdout)
    assert "--type" in box.tacho("mem", "report", "--help").stdout


def test_a_recording_without_addresses_is_refused_with_a_way_out(box):
    (box.path / "perf.data").write_bytes(Recording().as_file())
    assert "-e page-faults -d" in box.tacho("mem", "report", status=1).stderr


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-static"], ["-fuse-ld=gold"]], ids=str)
def test_variables_are_named_even_once_the_program_is_gone(box, flags):
    program = box.build("arrays", "arrays.c", *flags)
    box.tacho("record", "-N", "-e", "page-faults:u", "-c", "1", "-d", program)
    for _ in range(2):
        found = rows(report(box, "report", "-s", "symbol,symbol_daddr,dcacheline,dso_daddr"), "samples")
        touched = [keys[1:] for keys in found if keys[0].startswith("touch")]
        named = {keys for keys in touched if keys[2] == "arrays"}
        assert named == {(f"{array}+{page * 4096 + 70:#x}", f"{array}+{page * 4096 + 64:#x}", "arrays")
                         for array, pages in (("filled", 32), ("zeroed", 64)) for page in range(pages)}
        assert len(touched) - len(named) >= 15  # the heap is not taken for more .bss
        (box.path / program).unlink(missing_ok=True)
