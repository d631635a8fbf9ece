"""The effects of stat's rarer options, and of the terms that concern counting."""
import json
import re

import pytest
from counts import json_lines, metrics, stat, values
from harness import need
from machines import HARDWARE, Machine, models


@pytest.fixture
def server(box):
    """CPUs N and N + 4 are a core, which has its own L2. A socket is a cluster with one L3. CPU N counts 2^N cycles."""
    machine = Machine(box, models.intel_server)
    for cpu in range(8):
        folder, core, first = f"sys/devices/system/cpu/cpu{cpu}", cpu % 4, cpu % 4 // 2 * 2
        machine.write(f"{folder}/topology/cluster_id", 10 + first)
        for index, (level, sharers) in enumerate([(2, f"{core},{core + 4}"), (3, f"{first}-{first + 1},{first + 4}-{first + 5}")]):
            machine.write(f"{folder}/cache/index{index}/level", level)
            machine.write(f"{folder}/cache/index{index}/shared_cpu_list", sharers)
        machine.count(1 << cpu, f"type={HARDWARE}", f"cpu={cpu}")
    return machine


def places(lines, key):
    return {line[key]: float(line["counter-value"]) for line in lines if key in line}


@pytest.mark.parametrize("option, key, expected", [
    ("--per-cache", "cache", {"S0-D0-L3-ID0": 0x33, "S1-D0-L3-ID2": 0xcc}),
    ("--per-cache=l2", "cache", {"S0-D0-L2-ID0": 0x11, "S0-D0-L2-ID1": 0x22, "S1-D0-L2-ID2": 0x44, "S1-D0-L2-ID3": 0x88}),
    ("--per-cluster", "cluster", {"S0-D0-CLS10": 0x33, "S1-D0-CLS12": 0xcc}),
])
def test_counts_by_cache_and_cluster(box, server, option, key, expected):
    assert places(stat(box, "-a", option, "-e", "cycles", "true")[0], key) == expected
    box.tacho("stat", "record", "-a", "-e", "cycles", "true")
    assert places(json_lines(box.tacho("stat", "report", "-j", option).stderr), key) == expected


def test_perf_reads_the_caches_of_a_file_of_counts(box, server, perf):
    box.tacho("stat", "record", "-a", "-e", "cycles", "true")
    assert re.search(r"L3 .*\[2-3,6-7\]", box.run(perf, "report", "--header-only", "-I").stdout)


def test_percore_adds_up_the_threads_of_a_core(box, server):
    lines, _ = stat(box, "-C", "0,1,4", "-A", "-e", "cycles/percore/,instructions", "true")
    assert (places(lines, "core"), places(lines, "cpu")) == ({"S0-D0-C0": 0x11, "S0-D0-C1": 2}, {"0": 1, "1": 2, "4": 16})
    lines, _ = stat(box, "-C", "0,1,4", "-A", "--percore-show-thread", "-e", "cycles/percore/", "true")
    assert places(lines, "cpu") == {"0": 0x11, "1": 2, "4": 0x11}


@pytest.mark.parametrize("options, expected", [
    ("-a -e cycles/cpu=1-2,cpu=7/", [0x86]),
    ("-a -e cycles:b --bpf-counters --bpf-attr-map map --no-affinity", [0xff]),
    ("-C 3 --pfm-events cycles", [8]),
])
def test_counts(box, server, options, expected):
    assert list(values(stat(box, *options.split(), "true")[0]).values()) == expected


@pytest.mark.parametrize("model, options, positions", [
    (models.intel_server, "-g -e cycles,instructions -e branches", [0, 1, 2]),
    (models.intel_hybrid, "-e {cs,cycles}", [0, 1, 0]),
    (models.intel_hybrid, "-e {cs,cycles}:X", [0, 1, 2]),
])
def test_groups(box, model, options, positions):
    machine = Machine(box, model)
    stat(box, *options.split(), "true")
    assert [attempt.position for attempt in machine.attempts() if attempt.pid > 0][:3] == positions


def test_each_cgroup_gets_every_event(box, server):
    server.write("proc/mounts", "none /cgroups cgroup2 rw 0 0")
    for name in "web", "jobs/a", "jobs/b":
        server.write(f"cgroups/{name}/cgroup.procs", "")
    lines, _ = stat(box, "-C", 0, "-e", "{cycles,instructions},duration_time", "--for-each-cgroup", "web,^jobs/,jobs/a", "true")
    assert [(line["cgroup"], line["event"]) for line in lines if line["event"] != "duration_time"] == [
        (name, event) for name in ("web", "jobs/a", "jobs/b") for event in ("cycles", "instructions")]
    assert [attr.position for attr in server.opened()] == [0, 1] * 3
    assert "no cgroup matches" in box.tacho("stat", "--for-each-cgroup", "^x", "true", status=1).stderr


def test_a_formula_names_an_event_by_its_metric_id(box, server):
    assert metrics(stat(box, "-C", 3, "-e", "cpu/event=0x3c,metric-id=ticks/,cycles/metric-id=spins/", "-M", "sum=ticks + spins", "true")[0])["sum"] == 1008


def test_an_event_that_children_do_not_get(box):
    lines, _ = stat(box, "-e", "faults/no-inherit,name=own/u,faults/name=all/u", "sh", "-c", f"{box.build('app', 'touch_pages.c')} 1000; true")
    assert values(lines)["own"] < 1000 < values(lines)["all"]


def test_verbosity_shows_raw_readings_and_then_the_calls(box, server):
    server.count(50, f"type={HARDWARE}", enabled=2000, running=500)
    _, said = stat(box, "-v", "-e", "cycles", "true")
    assert "cycles: 50 2000 500\n" in said and "perf_event_attr" not in said
    assert re.search(r"perf_event_attr: .*PERF_COUNT_HW_CPU_CYCLES.*\nsys_perf_event_open: pid \d+  cpu -1 .* = \d", stat(box, "-vv", "-e", "cycles", "true")[1])
    assert stat(box, "-v", "--no-verbose", "-e", "cycles", "true")[1].count("2000") == 0


def test_counts_go_down_a_pipe(box, perf):
    for reader in f"{box.program} stat report", f"{perf} stat report":
        said = box.run("sh", "-c", f"{box.program} stat record -e faults:u true | {reader}").stderr
        assert len(re.findall(r"[1-9]\d* +faults:u", said)) == 1


def test_a_pipe_to_a_log_costs_neither_the_file_nor_the_columns(box):
    for output, name in ("", "perf.data"), ("-o named.data", "named.data"):
        said = box.run("sh", "-c", f"{box.program} stat record -x, {output} -e faults:u echo hello | cat >log").stderr
        assert said.removeprefix("hello\n") == box.tacho("stat", "report", "-x,", "-i", name).stderr != ""
    assert (box.path / "log").read_text() == "hello\n"


def test_script_lists_the_readings(box):
    need("perf")
    box.tacho("stat", "record", "-I", 10, "-e", "faults:u,task-clock:u", "sleep", 0.03)
    listed = box.tacho("script")
    assert listed.stdout == box.run("perf", "script").stdout and listed.stdout.count("faults:u") > 1 and not listed.stderr
    piped = box.run("sh", "-c", f"{box.program} stat record -e faults:u true | {box.program} script").stdout
    assert re.fullmatch(r"CPU +THREAD .*\n +-1( +[1-9]\d*){5} faults:u\n", piped)


def test_list_has_perfs_layout_in_json_and_shows_its_trials(box, server):
    done = box.tacho("list", "--json", "--debug", "instructions")
    assert done.stdout.startswith("[\n{\n\t") and '\n\t"EventName": "instructions",\n' in done.stdout
    assert json.loads(done.stdout)[0]["Available"] and "PERF_COUNT_HW_INSTRUCTIONS" in done.stderr


@pytest.mark.parametrize("options, message", [
    ("-a --per-cache=L4", "no such cache"), ("-a --per-cache=2", "not a level"), ("--per-cluster", "need -a"),
    ("--for-each-cgroup a -p 1", "cannot go with"), ("--for-each-cgroup a,,b", "is empty"),
    ("--for-each-cgroup a --per-thread", "without cgroups"), ("record --for-each-cgroup a", "no room"),
    ("--iostat=list", "uncore_iio"), ("-b 1", "bpftool"),
])
def test_refusals(box, server, options, message):
    done = box.tacho("stat", *options.split(), "true", status=None)
    assert done.returncode and message in done.stderr
