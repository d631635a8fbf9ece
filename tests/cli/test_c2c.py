"""c2c record on simulated machines, and c2c report on made-up recordings whose sharing is known."""
import json
import os
import random
import re

import pytest
from harness import need, need_root, need_shared
from machines import NO_KERNEL, SOFTWARE, Machine, models
from recordings import IN_USER, Feature, Field, Mode, Recording
from sharing_recordings import (CODE, HEAP, HIT, HITM, IO, L1, L2, L3, LFB, LOAD, LOCAL_HITM, LOCKED, MISS, PEER, PID, RAM,
                                REMOTE, REMOTE_CACHE, REMOTE_RAM, SNOOP_HIT, STORE, UNCACHED, WRITE, Sharing,
                                claim_this_machine, known_sharing)

KERNEL = 0xffffffff81000000


def report(box, *options):
    return json.loads(box.tacho("c2c", "report", "--json", *options).stdout)


def pick(items, *names):
    return [tuple(item[name] for name in names) for item in items]


def test_false_sharing_is_told_from_true(box):
    known_sharing().write(box)
    lines = report(box)["lines"]
    assert pick(lines, "address", "percent", "sharing", "false_sharing", "true_sharing", "data") == [
        (hex(HEAP), 40, "false", 40, 0, "[heap]"), (hex(HEAP + 0x40), 30, "true", 0, 30, "[heap]"),
        (hex(HEAP + 0x80), 20, "both", 5, 15, "[heap]"), (hex(HEAP + 0xc0), 10, "unknown", 0, 0, "[heap]")]
    assert pick(lines[0]["rows"], "offset", "local_hitm", "remote_hitm", "stores", "local_cycles", "remote_cycles",
                "other_cycles", "memory_nodes", "physical_lines") == [
        (0, 30, 0, 5, 100, None, 7, "1", 1), (8, 0, 10, 15, None, 300, None, "1", 1)]
    assert lines[0]["rows"][1]["nodes"] == [{"node": 1, "cpus": [2], "contended": 10, "stores": 15}]
    assert pick(lines[2]["rows"], "offset", "sharing") == [(0, "true"), (8, "false")]
    assert re.findall(r"(?m)^ +\d[ \d]+0x\w+  ([a-z].*)  \(", box.tacho("c2c", "report").stdout) == [
        "false sharing", "true sharing", "false sharing in 25.0% of these loads, true in 75.0%", "its writer was not sampled"]


def test_options_choose_lines_and_rows(box):
    known_sharing().write(box)
    assert pick(report(box, "-d", "rmt")["lines"], "address", "percent") == [(hex(HEAP), 100)]
    assert pick(report(box, "--double-cl")["lines"], "address", "percent") == [(hex(HEAP), 70), (hex(HEAP + 0x80), 30)]
    assert pick(report(box, "--show-all")["lines"][0]["rows"], "offset") == [(0,), (8,), (16,)]
    assert pick(report(box, "-c", "tid")["lines"][1]["rows"], "tid", "local_hitm") == [(PID, 20), (PID + 1, 10)]
    assert pick(report(box, "-c", "pid,dso")["lines"][1]["rows"], "pid", "dso", "cpu_count") == [(PID, "program", 2)]
    assert report(box, "--cpu", "2")["totals"]["records"] == 25
    assert "lines" not in report(box, "--stats") and "srcline" not in report(box, "--no-source")["lines"][0]["rows"][0]
    assert "0{0-1}" in box.tacho("c2c", "report", "-NN").stdout
    assert "0{ 2 100.0%    n/a}" in box.tacho("c2c", "report", "-N").stdout
    assert "Give -d tot" in box.tacho("c2c", "report", "-d", "peer").stderr
    for options, said in {"-c pid,": "is not pid", "--stitch-lbr": "not built", "-g --json": "for text"}.items():
        assert said in box.tacho("c2c", "report", *options.split(), status=129).stderr
    (box.path / "perf.data").write_bytes(Recording().as_file())
    assert "c2c record" in box.tacho("c2c", "report", status=1).stderr


def test_arm_goes_by_peers_and_a_levels_number_is_enough(box):
    made = Sharing()
    made.features[Feature.ARCH] = made.text("aarch64")
    made.access(0, HEAP, LOAD | HIT | 2 << 33 | PEER, 3)
    made.access(1, HEAP + 8, STORE | HIT | 1 << 33)
    made.write(box)
    assert pick(report(box)["lines"], "local_peer", "store_l1_hits", "sharing") == [(3, 1, "false")]


def test_processes_meet_only_in_shared_memory(box):
    made, private, shared = Sharing(), 2, 1
    for pid, start, inode, flags in [(20, 0x7000, 5, shared), (30, 0x9000, 5, shared), (40, 0x7000, 6, shared), (50, 0x7000, 5, private)]:
        made.map_data(pid, start, "/dev/shm/ring", inode, flags)
    made.fork(len(made.records), 60, 20)
    for pid, address, times in [(20, 0x7000, 4), (30, 0x9008, 4), (60, 0x7010, 4), (40, 0x7000, 2), (50, 0x7000, 1)]:
        made.access(0, address, LOCAL_HITM | LOCKED, times, pid=pid)
    made.write(box)
    lines = report(box)["lines"]
    assert pick(lines, "pid", "local_hitm", "sharing") == [(20, 12, "false"), (40, 2, "unknown"), (50, 1, "unknown")]
    assert pick(lines[0]["rows"], "offset", "pid") == [(0, 20), (8, 30), (16, 60)]


def test_rows_have_their_call_graphs(box):
    made = Sharing(Field.CALLCHAIN)
    for offset, caller in (0, 0x500), (8, 0x600):
        made.access(offset // 8, HEAP + offset, LOCAL_HITM, 2, chain=[IN_USER, CODE, CODE + caller])
    made.write(box)
    rows = box.tacho("c2c", "report").stdout.split("Pareto")[1]
    assert re.findall(r" (0x[08]) +N/A|(0x[56]00|0x[45]ff)\b", rows) in (
        [("0x0", ""), ("", first), ("0x8", ""), ("", second)] for first, second in (("0x500", "0x600"), ("0x4ff", "0x5ff")))
    assert "---0x" not in box.tacho("c2c", "report", "-g", "none").stdout


def accesses_to_stats(box, *flags, compiler="gcc"):
    program = box.build("program", "shared_data.c", "-no-pie", *flags, compiler=compiler)
    stats = int(re.search(r"(?m)^(\w+) B stats$", box.run("nm", program).stdout)[1], 16)
    made = Sharing()
    claim_this_machine(made)
    for offset, address, size in re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+)", box.run("readelf", "-lW", program).stdout):
        offset, address, size = (int(word, 16) for word in (offset, address, size))
        made.mmap(0, PID, address & ~0xfff, str(box.path / "program"), size + address % 0x1000, offset & ~0xfff)
    made.access(0, stats, WRITE)
    for offset in 4, 8, 44, 48, 53:
        made.access(1, stats + offset, LOCAL_HITM)
    made.write(box)
    return report(box)


@pytest.mark.parametrize("compiler, flag", [("gcc", "-g"), ("clang", "-gdwarf-5")])
def test_variables_and_members(box, compiler, flag):
    [line] = accesses_to_stats(box, flag, compiler=compiler)["lines"]
    assert line["data"] == "stats" and set(pick(line["rows"], "variable", "type")) == {("stats", "struct counters")}
    assert pick(line["rows"], "member", "sharing") == [
        (".hits", None), (".hits", "true"), (".misses", "false"), (".slots[1][1].value", "false"), (".ready", "false"),
        (".either", "false")]
    assert "  stats.slots[1][1].value\n" in box.tacho("c2c", "report").stdout


def test_without_debug_information_the_symbol_names_the_variable(box):
    assert any("build with -g" in str(note) for note in accesses_to_stats(box)["notes"])
    assert "  stats+0x2c\n" in box.tacho("c2c", "report").stdout


def figures(text, with_sums):
    """The totals, and the numbers of both tables. Perf's sums of records leave out accesses of a level without a column."""
    head, rest = text.split("Shared Data Cache Line Table")
    table, rows = rest.split("Pareto")
    of_lines, of_rows = [1, 2, 4, 5, 6, 7, *[8, 9] * with_sums, *range(10, 23)], [*range(7), 8, 9, 10, 11, *[12] * with_sums, 13]
    return (dict(re.findall(r"(?m)^  (\S.*?) +: +([\d.]+%?)$", head.replace("-nan", "0.0"))),
            sorted([line.split()[n] for n in of_lines] for line in table.splitlines() if re.match(r" +\d", line)),
            sorted([line.split()[n] for n in of_rows] for line in rows.splitlines() if re.match(r" +[\d.]+%", line)))


def both_reports(box, *options, with_sums=True):
    need("perf", "unshare")
    need_root()
    words = "c2c", "report", "--stdio", "--no-source", *options
    return figures(box.tacho(*words).stdout, with_sums), figures(box.run("unshare", "-m", "perf", *words).stdout, with_sums)


@pytest.mark.once
def test_perf_has_the_same_tables(box):
    known_sharing().write(box)
    ours, theirs = both_reports(box)
    assert ours == theirs and all(theirs)


@pytest.mark.once
@pytest.mark.parametrize("display", ["tot", "rmt", "peer"])
def test_perf_counts_the_same(box, display):
    """Perf 6.1 knows no HITM in the L2."""
    made, chance = known_sharing(), random.Random(5)
    levels = [L1, LFB, L3, RAM, REMOTE_RAM, REMOTE_CACHE, IO, UNCACHED, 11 << 33 | REMOTE]
    for _ in range(600):
        source = (chance.choice([LOAD, LOAD, STORE, 1]) | chance.choice([HIT, HIT, MISS, 1 << 5]) | chance.choice([0, LOCKED])
                  | chance.choice([chance.choice(levels) | chance.choice([0, SNOOP_HIT, HITM, PEER])] * 9 + [L2, L2 | PEER]))
        offset = chance.randrange(0, 0x200, 0x20)
        made.access(chance.randrange(4), HEAP + 0x1000 + offset if source & 6 else 0, source | chance.choice([0, 1 << 41, 1 << 42]),
                    weight=60, ip=CODE + offset)
    made.write(box)
    ours, theirs = both_reports(box, "-d", display, with_sums=False)
    assert ours == theirs and all(theirs)


@pytest.mark.once
def test_perf_counts_the_same_on_real_hardware(box):
    box.run("zstd", "-qdf", need_shared("corpus/quipper-weight-struct.data.zst"), "-o", "perf.data")
    ours, theirs = both_reports(box)
    assert ours[0] == theirs[0] | {"No Page Map Rejects": "8"}  # as perf 7.2 has it
    assert ours[0]["Load Operations"] == "14"


@pytest.mark.threads
def test_the_output_does_not_depend_on_the_threads(box):
    known_sharing().write(box)
    assert report(box, "--jobs", "1") == report(box, "--jobs", "3")


def test_the_browser(box, tmux):
    known_sharing().write(box)
    tmux.tacho("c2c report")
    tmux.expect("Shared cache lines: 4", "0 0x100000 1 1 40.00%")
    tmux.press("Down Enter")
    tmux.expect("0x100040 true sharing", without="0x100000")
    tmux.press("n n" + " Right" * 9)
    tmux.expect("0{0-1} true")
    tmux.press("t")
    tmux.expect("Load Local HITM : 90")
    tmux.press("q q")
    assert tmux.status() == 0


def recorded(box, machine, line):
    box.tacho("c2c", "record", *line.split(), "true")
    return [attr for attr in machine.opened() if attr.type != SOFTWARE]


@pytest.mark.parametrize("line, expected", [
    ("", {(0x1cd, 30), (0x82d0, 0)}), ("-e ldlat-loads -l 70", {(0x1cd, 70)}), ("-e ldlat-stores --", {(0x82d0, 0)}),
    ("-e mem-loads:P", {(0x1cd, 3)})])
def test_record_chooses_events(box, line, expected):
    attrs = recorded(box, Machine(box, models.intel_server), line)
    fields = Field.ADDR | Field.DATA_SRC | Field.CPU
    assert {(attr.config, attr.config1) for attr in attrs} == expected
    assert all(attr.sample_type & fields == fields and attr.sample_type & (Field.WEIGHT | Field.WEIGHT_STRUCT) for attr in attrs)


def test_options_of_record_follow_the_dashes(box):
    need_root()
    attrs = recorded(box, Machine(box, models.intel_server), "-u -o first.data -- -k monotonic -c 77")
    assert attrs and all(attr.flags & NO_KERNEL and attr.sample_type & Field.PHYS_ADDR for attr in attrs)
    assert "use_clockid: 1" in box.tacho("evlist", "-v", "-i", "first.data").stdout
    assert "cpu/mem-loads,ldlat=30/P" in box.tacho("c2c", "record", "-e", "list").stdout


def test_record_needs_the_hardware(box):
    Machine(box, models.vm_without_pmu)
    assert "PEBS" in box.tacho("c2c", "record", "true", status=1).stderr


def test_kernel_data_is_shared_between_cpus_and_not_threads(box):
    made, name = Sharing(), "a_function_with_a_name_that_is_long"
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", 0x10000, KERNEL, Mode.KERNEL)
    (box.path / "symbols").write_text(f"{KERNEL:x} T _text\n{KERNEL + 64:x} T {name}\n{KERNEL + 0x1000:x} T _etext\n")
    for thread, offset, source in (0, 0, LOCAL_HITM), (4, 0, WRITE), (1, 8, WRITE):
        made.access(thread, KERNEL + 0x20000 + offset, source, ip=KERNEL + 64, mode=Mode.KERNEL)
    made.write(box)
    assert pick(report(box)["lines"], "pid", "sharing") == [(None, "false")]
    assert f"[k] {name}" not in box.tacho("c2c", "report", "--kallsyms", "symbols").stdout
    assert f"[k] {name}" in box.tacho("c2c", "report", "--kallsyms", "symbols", "--full-symbols").stdout
    assert "--vmlinux: cannot read" in box.tacho("c2c", "report", "-k", "absent", status=1).stderr


def test_the_input_is_read_as_by_report(box):
    need_root()
    known_sharing().write(box)
    os.chown((box.path / "perf.data").rename(box.path / "theirs"), 12345, -1)
    assert "use -f" in box.tacho("c2c", "report", "-i", "theirs", status=1).stderr
    assert "accesses" in box.tacho("c2c", "-v", "report", "-i", "theirs", "-f", "--stats").stderr
