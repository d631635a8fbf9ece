"""The rarer options, sort keys and fields of the commands that read, each against a recording that is known by heart."""
import json
import re

import pytest
from harness import NEWEST_PERF, need
from lock_recordings import LockRecording
from recordings import EXEC, IN_KERNEL, IN_USER, USUAL, Event, Feature, Field, Flag, Mode, Recording, Type
from sched_recordings import small_history
from syscall_traces import calls_in, rows_in
from vm_recordings import X86, VmRecording

KERNEL, SPACING = 0xffffffff81000000, 0x100
FUNCTIONS = ["_text", "main", "parse", "lex", "emit", "_ZN2os4copyEv", "_etext"]
FIELDS = USUAL | Field.CPU | Field.CALLCHAIN | Field.ADDR | Field.WEIGHT_STRUCT | Field.DATA_SRC | Field.TRANSACTION | Field.CGROUP
TICKS, STARTS, STOPS = range(3)
READ, NAMESPACES, CGROUP, CPU_TOPOLOGY, WITH_NAMESPACES, READ_WITH_ID = 8, 16, 19, 13, 1 << 28, 4
LOAD, STORE, LEVEL_HIT, TLB_HIT_IN_L1, TLB_MISS = 2, 4, 2 << 5, 10 << 26, 4 << 26
FROM_L1, TO_RAM = LOAD | LEVEL_HIT | 1 << 33 | TLB_HIT_IN_L1, STORE | LEVEL_HIT | 13 << 33 | TLB_MISS

# In the order of time: the event, thread, CPU, stack from the root, three weights, data source and transaction.
SAMPLES = [
    (TICKS, 10, 0, "main parse lex", (10, 1, 5), FROM_L1, 0x06),
    (STARTS, 10, 0, "main emit", (0, 0, 0), 0, 0),
    (TICKS, 10, 1, "main parse lex", (10, 1, 5), FROM_L1, 0x06),
    (TICKS, 11, 2, "main parse lex", (40, 4, 8), TO_RAM, 0x06),
    (STOPS, 11, 2, "main emit", (0, 0, 0), 0, 0),
    (TICKS, 11, 3, "main emit _ZN2os4copyEv", (140, 7, 9), TO_RAM, 0x22 | 0xab << 32),
]


def address_of(name):
    return KERNEL + SPACING * FUNCTIONS.index(name) + 8


def history():
    made = Recording(*(Event(name, FIELDS, Flag.SAMPLE_ID_ALL | WITH_NAMESPACES, config=config, read_format=READ_WITH_ID)
                       for config, name in enumerate(("ticks", "starts", "stops:u"))))

    def cpus(text):
        """perf takes these for 64 bytes long, to tell whether the positions follow."""
        return made.text(text.ljust(63, "\0"))

    made.features[CPU_TOPOLOGY] = (made.pack("I", 2) + cpus("0-2") + cpus("3") + made.pack("I", 4)
                                   + b"".join(cpus(str(cpu)) for cpu in range(4)) + made.pack("8I", 0, 0, 1, 0, 2, 0, 0, 1))
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", 0x1000, KERNEL, Mode.KERNEL)
    made.comm(1, 10, "job7of12", EXEC)
    made.mmap(2, 10, 0x5000, "/lib/first.so")
    made.fork(3, 11, 10)
    made.comm(4, 11, "job8of12")
    made.fork(5, 12, 11)
    made.comm(6, 12, "other", EXEC)
    made.mmap(7, 12, 0x7000, "/lib/replaced.so")
    made.mmap(8, 12, 0x7000, "/lib/second.so", offset=0x3000)
    for pid in 10, 11:
        made.add_with_trailer(CGROUP, made.words(pid) + f"/slice/{pid}\0".encode(), 9, pid)
        made.add_with_trailer(NAMESPACES, made.pack("ii", pid, pid) + made.words(7, *[0] * 12, 4, 0xe00 + pid), 9, pid)
    # As from several rings: the order in the file says nothing.
    for second, (event, pid, cpu, stack, weights, source, transaction) in reversed(list(enumerate(SAMPLES, 1))):
        chain = [address_of(name) for name in reversed(stack.split())]
        made.sample(second * 10**9, pid, chain[0], event=event, mode=Mode.KERNEL, chain=[IN_KERNEL, *chain], cpu=cpu, cgroup=pid,
                    address=0x9000 + second, weight=weights[0] | weights[1] << 32 | weights[2] << 48, source=source,
                    transaction=transaction)
    for pid, event, count in (11, TICKS, 500), (11, TICKS, 70), (11, STOPS, 1), (12, TICKS, 3):
        made.add(READ, made.pack("ii", pid, pid) + made.words(count, event + 1) + made.pack("ii", pid, pid)
                 + made.words(9 * 10**9, 0, event + 1))
    return made


def save(box, made, path="perf.data"):
    (box.path / path).write_bytes(made.as_file())
    (box.path / "symbols").write_text("".join(f"{address_of(name) - 8:x} T {name}\n" for name in FUNCTIONS))


def words(text):
    return " | ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def shown(box, line):
    command, *options = line.split()
    return words(box.tacho(command, *options, "--kallsyms", "symbols").stdout)


def first_table(text):
    return words(text.split("\n\n")[0])


KEYS = {
    "-s socket": "75.00% 000 | 25.00% 001",
    "-s cgroup": "50.00% /slice/10 | 50.00% /slice/11",
    "-s cgroup_id": "50.00% 4/0xe0a | 50.00% 4/0xe0b",
    "-s comm_nodigit": "100.00% job<N>of<N>",
    "-s addr": "75.00% 0xffffffff81000308 | 25.00% 0xffffffff81000508",
    "-s dso_size": "100.00% 4096",
    "-s transaction": "75.00% TX SYNC | 25.00% TX CON NEITHER :ab",
    "-s weight": "50.00% 20 | 25.00% 140 | 25.00% 40",
    "-s ins_lat": "50.00% 2 | 25.00% 4 | 25.00% 7",
    "-s retire_lat": "50.00% 10 | 25.00% 8 | 25.00% 9",
    "-s p_stage_cyc": "50.00% 10 | 25.00% 8 | 25.00% 9",
    "-F weight1,weight2,weight3,sym": "140.0 7.0 9.0 [k] os::copy | 20.0 2.0 6.0 [k] lex",
    "-F sample,weight,ins_lat,retire_lat": "4 50.0 3.2 6.8",
    "-n -F +period -s dso": "100.00% 4 4 [kernel.kallsyms]",
    "-s comm --socket-filter 1": "25.00% job8of12",
}
ROWS = {
    **KEYS,
    "-s symbol_size": "100.00% 256",
    "-s symbol_iaddr": "75.00% [k] lex+0x8 | 25.00% [k] os::copy+0x8",
    "-F overhead,op,sym": "75.00% 50.00% 25.00% [k] lex | 25.00% 0.00% 25.00% [k] os::copy",
    "--mem-mode -F cache,memory,dtlb": "10.00% 90.00% 90.00% 10.00% 10.00% 90.00%",
    "--mem-mode -F weight2,overhead,comm": "5.5 90.00% job8of12 | 1.0 10.00% job7of12",
    "-H -s dso,weight": "100.00% [kernel.kallsyms] | 50.00% 20 | 25.00% 140 | 25.00% 40",
    "-s sym --ignore-callees ^(parse|emit)$": "75.00% [k] parse | 25.00% [k] emit",
    "-s sym --ignore-callees a": "100.00% [k] main",
    "-s sym --ignore-callees ^os::": "75.00% [k] lex | 25.00% [k] os::copy",
    "-s sym -S ffffffff81000500": "25.00% [k] os::copy",
    "-s cpu --switch-on starts": "33.33% 001 | 33.33% 002 | 33.33% 003",
    "-s cpu --switch-off stops": "33.33% 000 | 33.33% 001 | 33.33% 002",
    "-s cpu --switch-on starts --switch-off stops:u": "50.00% 001 | 50.00% 002",
    "-s cpu --switch-on ticks --switch-off ticks --show-on-off-events": "25.00% 000 | 25.00% 001 | 25.00% 002 | 25.00% 003",
    "-F sample,sym --group": "3 0 0 [k] lex | 1 0 0 [k] os::copy | 0 1 1 [k] emit",
    "-F sample,sym --group --group-sort-idx 2": "0 1 1 [k] emit | 3 0 0 [k] lex | 1 0 0 [k] os::copy",
    "-s comm --group --group-sort-idx 2": "50.00% 0.00% 100.00% job8of12 | 50.00% 100.00% 0.00% job7of12",
    "-s comm --group --group-sort-idx 9": "50.00% 100.00% 0.00% job7of12 | 50.00% 0.00% 100.00% job8of12",
}
FLAT = "report --stdio -q --no-children -g none --kallsyms symbols".split()


def test_rows_of_a_report(box):
    save(box, history())
    assert {options: first_table(box.tacho(*FLAT, *options.split()).stdout) for options in ROWS} == ROWS


@pytest.mark.once
def test_perf_has_the_same_rows(box):
    need(NEWEST_PERF)
    save(box, history())
    # perf makes a mapping of the kernel from its symbols, finds nothing on a chosen socket here, and orders equal rows otherwise.
    for options in KEYS.keys() - {"-s dso_size", "-F weight1,weight2,weight3,sym", "-s comm --socket-filter 1"}:
        theirs = first_table(box.run(NEWEST_PERF, *FLAT, *options.split()).stdout)
        assert sorted(theirs.split(" | ")) == sorted(KEYS[options].split(" | ")), options


def test_what_describes_the_sampled_code_gives_no_row_to_its_callers(box):
    save(box, history())
    for options in "-s sym,addr", "-s sym,dso_size", "-s sym,weight", "-F +weight1":
        text = shown(box, f"report -g none {options}")
        assert "lex" in text and "main" not in text and "Children" not in text, options


def test_the_split_by_mode_is_not_moved_with_ignored_callees(box):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    program = box.build("program", "faults.c", "-no-pie")
    leaf = int(re.search(r"(\w+) T leaf", box.run("nm", program).stdout)[1], 16)
    made.mmap(1, 1, 0x400000, str(box.path / "program"), 0x10000)
    made.features[Feature.HOSTNAME] = made.text(box.run("uname", "-n").stdout.strip())
    made.sample(2, 1, KERNEL, mode=Mode.KERNEL, chain=[IN_KERNEL, KERNEL, 2**64 - 512, leaf + 1])
    save(box, made)
    event, = json.loads(box.tacho("report", "--json", "--no-children", "--ignore-callees", "^leaf$").stdout)["events"]
    assert [(row["keys"]["symbol"], row["mode"]) for row in event["rows"]] == [("leaf", "user")]
    assert event["split"]["kernel"] == 100


def test_headings_and_json_of_weights_and_accesses(box):
    save(box, history())
    assert re.search(r"# {11}-+ Mem Op -+  -+ D-TLB -+\n# Overhead +Load +Store +L1-Hit +Miss\n",
                     box.tacho("mem", "report", "-g", "none", "-F", "overhead,op,dtlb", "--no-show-nr-samples").stdout)
    done = box.tacho("mem", "report", "--json", "-F", "weight3,op", "-s", "weight")
    row = next(row for row in json.loads(done.stdout)["events"][0]["rows"] if row["self"]["samples"] == 2)
    assert (row["keys"], row["weight3"], row["op"]) == ({"weight": "20"}, 5, {"Load": {"percent": 10, "period": 20, "samples": 2}})


TASKS = "# pid tid ppid comm | 0 0 -1 |swapper | 10 10 -1 | job7of12 |{} 11 11 10 | job8of12 |{} 12 12 11 | other"
FIRST_MAP = " 5000-6000 r-xp 00000000 0 /lib/first.so |"
LISTINGS = {
    "report --tasks": TASKS.format("", ""),
    "report --mmaps": TASKS.format(FIRST_MAP, FIRST_MAP) + " | 7000-8000 r-xp 00003000 0 /lib/second.so",
    "script -F event,cpu --switch-on starts --switch-off stops": "[001] ticks: | [002] ticks:",
    "script -F event --switch-on starts --switch-off stops --show-on-off-events": "starts: | ticks: | ticks: | stops:u:",
    "script -F comm,cpu -L --tid 11": "job8of12 2 | job8of12 2 | job8of12 3",
    "script -F cgroup --tid 11": "/slice/11 | /slice/11 | /slice/11",
    "script -F ip,sym --stop-bt parse,emit -C 2": "ffffffff81000308 lex | ffffffff81000208 parse | ffffffff81000408 emit",
    "script -F cpu -S 0xffffffff81000508": "[003]",
    "script -F event -S 0xffffffff81000400 --addr-range 8": "",
    "script -F event -S 0xffffffff81000400 --addr-range 9": "starts: | stops:u:",
}


def test_listings(box):
    save(box, history())
    assert {line: shown(box, line) for line in LISTINGS} == LISTINGS
    assert "\n        12       12       11 |   other\n" in box.tacho("report", "--tasks").stdout
    assert shown(box, "report -T").endswith("# PID TID ticks starts stops:u | 11 11 570 0 1 | 12 12 3 0 0")
    assert "# PID TID Name Raw Count | 11 11 ticks 0 570 | 11 11 starts 1 0 |" in shown(box, "report --threads --pretty raw")


def test_tasks_that_started_each_other_and_ids_that_are_used_again(box):
    made = Recording()
    made.fork(0, 5, 6)
    made.fork(0, 6, 5)
    made.comm(1, 5, "old")
    made.fork(2, 5, 6)
    made.comm(3, 5, "new")
    save(box, made)
    assert shown(box, "report --tasks").endswith("swapper | 6 6 5 | :6 | 5 5 6 | old | 5 5 6 | new")
    assert "holds no counts of threads" in box.tacho("report", "-T").stderr


def test_each_access_is_listed(box):
    save(box, history())
    for line in "mem report -D", "mem --dump-raw-samples report":
        assert box.tacho(*line.split(), "-t", "store", "-x", ",", "--kallsyms", "symbols").stdout.splitlines() == [
            "# PID, TID, IP, ADDR, LOCAL WEIGHT, DSRC, SYMBOL",
            f"11,11,0xffffffff81000308,0x9004,40,{TO_RAM:#x},[kernel.kallsyms]:lex",
            f"11,11,0xffffffff81000508,0x9006,140,{TO_RAM:#x},[kernel.kallsyms]:os::copy"]
    assert "0x0000000000009001 0x0000000000000000 N/A    10 " in box.tacho("mem", "report", "-D", "-p", "--data-page-size").stdout


def test_each_event_gets_a_file(box):
    made = Recording(Event("ticks"), Event("../cpu/x=1/"), Event("ticks"))
    for time in range(1, 9001):
        made.sample(time * 1000, 1, 0x1000, event=time % 3)
    save(box, made)
    whole = box.tacho("script", "--deltatime").stdout.splitlines()
    done = box.tacho("script", "--deltatime", "--per-event-dump")
    assert not done.stdout and "perf.data.ticks.dump (6000 samples)" in done.stderr
    assert {path.name: path.read_text().splitlines() for path in box.path.glob("*.dump")} == {
        "perf.data.ticks.dump": [line for line in whole if "ticks" in line], "perf.data..._cpu_x=1_.dump": whole[::3]}


def test_debug_mode_counts_the_records_that_came_too_late(box):
    made = Recording()
    made.sample(1, 1, 0x1000)
    save(box, made)
    done = box.tacho("script", "--debug-mode")
    assert (done.stdout, "Misordered timestamps: 0" in done.stderr) == ("", True)
    made.records += [record for _ in range(3) for record in made.records[:1] * 30000 + [made.framed(Type.ROUND)]]
    made.sample(5, 1, 0x1000)
    made.round()
    made.round()
    made.records += made.records[-3:-2] * 100000
    made.sample(2, 1, 0x1000)
    save(box, made)
    assert "Misordered timestamps: 1\n" in box.tacho("script", "-d").stderr


def test_a_guest_may_run_the_code_of_its_vmm(box):
    made = Recording()
    made.mmap(1, 7, 0x5000, "/bin/selftest")
    made.sample(2, 7, 0x5010, mode=Mode.GUEST_KERNEL)
    save(box, made, "perf.data.guest")
    for line in "script -i perf.data.guest {}", "kvm {} report":
        assert "selftest" in box.tacho(*line.format("--guest-code").split()).stdout
        assert "selftest" not in box.tacho(*line.format("").split()).stdout


def test_switching_holds_across_windows_and_workers(box):
    made = Recording(Event("ticks"), Event("starts"), Event("stops"))
    for time in range(1, 60001):
        made.sample(time, 1, 0x1000, event={1000: STARTS, 21000: STOPS, 40000: STARTS}.get(time, TICKS))
        if time % 5000 == 0:
            made.round()
    save(box, made)
    done = box.tacho("report", "--json", "--jobs", "3", "--switch-on", "starts", "--switch-off", "stops")
    assert [event["samples"] for event in json.loads(done.stdout)["events"] if event["samples"]] == [19999 + 20000]
    made.records = made.records[:10]
    save(box, made)
    assert "none has come" in box.tacho("script", "--switch-on", "starts").stderr


CALLS = {"raw_syscalls:sys_enter": ({"id": "Q", "args": "48s"}, '""'), "raw_syscalls:sys_exit": ({"id": "Q", "ret": "Q"}, '""')}


def test_a_call_is_traced_if_it_returns_while_switched_on(box):
    made = VmRecording({**CALLS, "my:turn_on": ({"x": "Q"}, '""'), "my:turn_off": ({"x": "Q"}, '""')}, switches=False)
    for time, step in enumerate("enter exit enter on exit enter off exit enter on exit enter exit".split(), 1):
        made.trace(1000 * time, 7, f"syscalls:sys_{step}" if step[0] == "e" else step, ret=time, args=b"")
    save(box, made)
    line = "trace -i perf.data --switch-on my:turn_on --switch-off my:turn_off".split()
    assert [call["result"] for call in calls_in(box.tacho(*line, "--json").stdout)] == [5, 11, 13]
    assert rows_in(box.tacho(*line, "-s").stderr)["read"][:3] == (3, 0, 2 + 2 + 1)
    assert [box.tacho(*line, *option).stderr.count("my:turn") for option in ([], ["--show-on-off-events"])] == [0, 3]


TRACEPOINTS = {"my:job_start": ({"pid": "i", "weight": "I", "state": "I"},
                                '"pid=%d weight=%u state=%s", REC->pid, REC->weight, REC->state ? "busy" : "idle"'),
               "my:job_end": ({"state": "I", "cache": "I"}, '"state=%u cache=%u", REC->state, REC->cache')}
OF_TRACEPOINTS = {
    "-s trace_fields": "100.00% 5 6 busy | 100.00% 2 9",
    "-s job_start.*": "100.00% 5 6 busy | 100.00% N/A N/A N/A",
    "-s trace_fields --raw-trace": "100.00% 5 6 1 | 100.00% 2 9",
    "--raw-trace": "100.00% pid=5 weight=6 state=1 | 100.00% state=2 cache=9",
    "-s state/raw,%1.weight": "100.00% 1 6 | 100.00% 2",
    "-s comm,end.state": "100.00% :7 | 100.00% :7 2",
    "-F overhead,weight,cache": "100.00% 6 | 100.00% 9",
}


def test_fields_of_tracepoints_keep_their_names(box):
    made = VmRecording(TRACEPOINTS)
    made.trace(1, 7, "start", pid=5, weight=6, state=1)
    made.trace(2, 7, "end", state=2, cache=9)
    save(box, made)
    assert {options: shown(box, f"report -q {options}") for options in OF_TRACEPOINTS} == OF_TRACEPOINTS


def record_two_functions(box):
    """Returns the address of the last instruction of `work`."""
    (box.path / "two.c").write_text("int work(int a)\n{\n\ta *= 77;\n\treturn a;\n}\nint rare(void) { return 1; }\nint main(void) {}\n")
    box.build("two", "two.c", "-g", "-O0", "-no-pie")
    listing = box.run("objdump", "-d", "two").stdout
    product, leaving, rare = (int(re.search(pattern, listing, re.S)[1], 16) for pattern in (
        r"<work>:.*? (\w+):[^\n]*\t(?:imul|mul)", r"<work>:.*? (\w+):[^\n]*\tret", r"(\w+) <rare>:"))
    made = Recording(Event("ticks"), Event("misses"))
    made.features[Feature.HOSTNAME] = made.text(box.run("uname", "-n").stdout.strip())
    made.mmap(1, 1, 0x400000, str(box.path / "two"), 0x10000)
    for time, (event, address) in enumerate([(0, product)] * 3 + [(0, leaving), (1, leaving)] + [(1, rare)] * 9, 2):
        made.sample(time, 1, address, 1 + 2 * (address == leaving), event)
    save(box, made)
    return leaving


def test_source_lines_and_columns_of_events(box):
    leaving = record_two_functions(box)
    assert words(box.tacho("script", "-F", "period,srccode").stdout).startswith("1 | |3 a *= 77; | 1 | 1 | 3 | |5 } | 3 | 1 | |6 int rare")
    text = box.tacho("annotate", "--stdio", "--group", "-n", "--percent-limit", "20").stdout
    assert re.findall(r"(?m)^ {7}(.) {7}(.) \| two.c:([356])", text) == [("3", " ", "3"), ("1", "1", "5"), (" ", "9", "6")]
    assert re.search(rf"(?m)^ +1 +1 : +{leaving:x}:", text) and text.count("of two for ticks, misses (") == 2
    assert "SAMPLE records: 14" in box.tacho("annotate", "-v").stderr
    plain = box.tacho("annotate").stdout
    for options in "-m", "--ignore-vmlinux", "--demangle-kernel", "--addr2line /bin/false", "--skip-empty":
        assert box.tacho("annotate", *options.split()).stdout == plain
    assert "\x1b[" in box.tacho("annotate", "--stdio-color", "always").stdout and "\x1b[" not in plain


def test_options_of_the_code_in_the_browser(box, tmux):
    leaving = record_two_functions(box)
    (box.path / "moved").mkdir()
    (box.path / "two.c").rename(box.path / "moved/two.c")
    moved = f"--prefix moved --prefix-strip {len(box.path.parts) - 1}"
    for options, texts, without in ((moved, ["a *= 77", f"50.00% {leaving:x}: ret"], None),
                                    (f"{moved} --no-source --percent-type local-hits --asm-raw", [f"25.00% {leaving:x}: c3 ret"], "77;")):
        tmux.tacho(f"report {options}")
        tmux.expect("[.] work")
        tmux.press("a")
        tmux.expect("Shares in work", *texts, without=without)
        tmux.press("q q")
        assert tmux.status() == 0


def test_diff_compares_only_what_is_chosen(box):
    save(box, history())
    save(box, history(), "perf.data.old")
    for option, names in ("--cpu 3", ["job8of12"]), ("--pid 10", ["job7of12"]), ("--tid 11", ["job8of12"]):
        assert sorted(set(re.findall(r"job\w+", shown(box, f"diff -c delta -s comm {option}")))) == names


def test_trace_shows_and_hides_what_it_is_told(box):
    made = VmRecording(CALLS, switches=False)
    made.name(7, "reader")
    made.cpu = 3
    for time, (pid, number) in enumerate([(7, 0), (7, 1), (8, 0)], 1):
        made.trace(10 * time, pid, "syscalls:sys_enter", id=number, args=b"")
        made.trace(10 * time + 1, pid, "syscalls:sys_exit", id=number)
    save(box, made)

    def lines(*options):
        return box.tacho("trace", "-i", "perf.data", *options).stderr

    assert re.findall(r"/(\d) (\w+)\(", lines("--expr", "read", "--filter-pids", 8)) == [("7", "read")]
    assert lines("-s", "--bpf-summary") == lines("-s") != ""
    assert "reader/7" in lines("--comm") and "reader" not in lines("--no-comm")
    assert "[003]" in lines("--show-cpu") and "[003]" not in lines() == lines("--sort-events")


def test_names_come_from_where_the_options_say(box):
    """The kernel is a program of two functions, and the recorded program has moved to another root."""
    in_program = record_two_functions(box)
    (box.path / "root" / box.path.relative_to("/")).mkdir(parents=True)
    (box.path / "two").rename(box.path / "root" / box.path.relative_to("/") / "two")
    (box.path / "perf.data.old").write_bytes((box.path / "perf.data").read_bytes())
    assert "rare" in box.tacho("diff", "-c", "delta", "--symfs", "root").stdout and "rare" not in box.tacho("diff", "-c", "delta").stdout

    (box.path / "flat").mkdir()
    box.run("objcopy", "--only-keep-debug", f"root{box.path}/two", "flat/two.debug")
    box.run("objcopy", "--strip-all", "--add-gnu-debuglink=flat/two.debug", f"root{box.path}/two", "flat/two")
    assert ["rare" in box.tacho("script", "--symfs", folder).stdout
            for folder in ("flat,flat", "flat,hierarchy", "root,hierarchy", "root,flat")] == [True, False, True, False]

    box.run("gcc", "-O0", "-static", "-nostdlib", "-e", "main", f"-Wl,-Ttext={KERNEL:#x},--defsym=_text={KERNEL:#x}", "two.c", "-o", "image")
    inside = int(re.search(r"(\w+) T rare", box.run("nm", "image").stdout)[1], 16) + 1
    (box.path / "list").write_text(f"{KERNEL:x} T _text\n{inside - 1:x} T rare\n{inside + 99:x} T _etext\n")
    made = Recording()
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", 0x1000, KERNEL, Mode.KERNEL)
    made.mmap(0, 0, KERNEL, "[guest.kernel.kallsyms]_text", 0x1000, KERNEL, Mode.GUEST_KERNEL)
    made.sample(1, 7, inside, mode=Mode.KERNEL)
    made.sample(2, 7, inside, mode=Mode.GUEST_KERNEL)
    save(box, made)
    assert "rare+0x1 (image)" in box.tacho("script", "-k", "image", "--show-kernel-path").stdout
    assert "rare" in box.tacho("script", "--guestvmlinux", "image").stdout.splitlines()[1]
    (box.path / "guests/7/proc").mkdir(parents=True)
    (box.path / "guests/7/proc/kallsyms").write_text((box.path / "list").read_text())
    assert "rare" in box.tacho("script", "--guestmount", "guests").stdout.splitlines()[1]

    made = small_history()
    chain = made.words(4, IN_KERNEL, inside, IN_USER, in_program)
    for event in made.events:
        event.fields |= Field.CALLCHAIN
    made.records = [made.framed(Type.SAMPLE, record[8:56] + chain + record[56:], Mode.KERNEL) if record[0] == Type.SAMPLE else record
                    for record in made.records]
    made.other(Type.MMAP, made.pack("iiQQQ", -1, 0, KERNEL, 0x1000, KERNEL) + b"[kernel.kallsyms]_text\0", 0, 0, Mode.KERNEL)
    made.other(Type.MMAP, made.pack("iiQQQ", 10, 10, 0x400000, 0x10000, 0) + f"{box.path}/two\0".encode(), 0, 10, Mode.USER)
    save(box, made)
    found = [box.tacho("sched", "timehist", *option.split()).stdout for option in ("", "--vmlinux image", "--kallsyms list", "--symfs root")]
    assert [("rare" in text, "work" in text) for text in found] == [(False, False), (True, False), (True, False), (False, True)]

    made = LockRecording()
    made.other(Type.MMAP, made.pack("iiQQQ", -1, 0, KERNEL, 0x1000, KERNEL) + b"[kernel.kallsyms]_text\0", 0, 0, Mode.KERNEL)
    made.wait(1, 2, 7, inside - 1)
    save(box, made)
    for line in "lock {} report", "lock report {}", "lock contention -l {}":
        found = [box.tacho(*line.format(option).split()).stdout for option in ("", "--vmlinux image", "--kallsyms list")]
        assert ["rare" in text for text in found] == [False, True, True], line


def test_an_event_without_stacks_is_marked(box):
    made = Recording(Event("ticks", USUAL | Field.CALLCHAIN), Event("misses"))
    made.sample(1, 1, 0x1000)
    made.sample(2, 1, 0x1000, event=1)
    save(box, made)
    assert re.findall(r"'(\w+)', show reference", shown(box, "report --show-ref-call-graph")) == ["misses"]


def test_samples_are_converted_from_the_input_and_counted(box):
    save(box, history(), "other")
    plain, verbose = (box.tacho("data", "convert", "--input", "other", "--to-json", "-", *option) for option in ([], ["--verbose"]))
    assert len(json.loads(plain.stdout)["samples"]) == len(SAMPLES) and "6 samples" in verbose.stderr and "6 samples" not in plain.stderr


def one_lock():
    made = LockRecording()
    made.wait(1, 2, 7, 0x1000)
    return made


@pytest.mark.parametrize("line", ["script {}", "annotate {}", "diff {} perf.data other", "sched {} latency", "sched timehist {}",
                                  "sched map {}", "lock {} report", "lock contention {}"])
def test_records_are_dumped_as_report_dumps_them(box, line):
    save(box, history())
    save(box, history(), "other")
    dumps = [box.tacho("report", "-D", "-i", path).stdout for path in ("perf.data", "other")]
    assert "PERF_RECORD_SAMPLE" in dumps[0]
    assert box.tacho(*line.format("-D").split()).stdout == "".join(dumps[:1 + line.startswith("diff")])


def test_verbose_says_what_was_read(box):
    exits = VmRecording(X86)
    exits.vmx_exit(7, 1, 2, 1)
    for made, lines in ((small_history(), ["script {}", "sched {} latency", "sched timehist {}", "sched map {}", "trace -i perf.data {}"]),
                        (one_lock(), ["lock report {}"]), (exits, ["kvm stat report -i perf.data {}"])):
        save(box, made)
        for line in lines:
            plain, verbose = (box.tacho(*line.format(option).split()) for option in ("", "-v"))
            said = f"read {len(made.records)} records of perf.data\n"
            assert plain.stdout == verbose.stdout and said in verbose.stderr and said not in plain.stderr, line
            assert f"event {made.events[0].name}: type 2, config 0x64" in verbose.stderr


def test_what_only_tunes_perf_changes_nothing(box):
    save(box, history())
    save(box, history(), "perf.data.old")
    for command, options in {
        "report": ["--demangle-kernel", "--addr2line /bin/false", "--addr2line-style llvm", "--unwind-style libdw", "--disable-order", "-m"],
        "script": ["--demangle-kernel", "--addr2line /bin/false", "--unwind-style libunwind", "--merge-callchains"],
        "diff": ["-m"],
    }.items():
        plain = shown(box, command)
        assert "os::copy" in plain
        assert [option for option in options if shown(box, f"{command} {option}") != plain] == []
    assert shown(box, "script --dump-unsorted-raw-trace") == shown(box, "report -D")
    save(box, one_lock())
    assert shown(box, "lock contention -l --map-nr-entries 1") == shown(box, "lock contention -l") != ""


@pytest.mark.parametrize("line, said", [
    ("report --switch-on tick", "switch-on event not found (tick)"), ("report --socket-filter 2", "no CPU on such a socket"),
    ("report --ignore-callees (", "not an extended regular expression"), ("report -s trace_fields", "no fields of tracepoints"),
    ("report --tasks --json", "for text"), ("report -s simd", "Arm SPE"), ("report --samples 3", "tacho script -S"),
    ("script --addr-range 3 -S lex", "needs an address"), ("script --no-merge-callchains", "-D"),
    ("script --dlfilter x.so", "script -s"), ("diff -s weight perf.data perf.data.old", "local_weight"),
    ("annotate --group --json", "for text"), ("report -i plain -F weight1", "-W"), ("report -i plain --ignore-callees x", "-g"),
    ("mem report -i plain -D", "no memory accesses")])
def test_what_cannot_be_done_is_explained(box, line, said):
    for made, path in (history(), "perf.data"), (history(), "perf.data.old"), (Recording(), "plain"):
        save(box, made, path)
    done = box.tacho(*line.split(), status=None)
    assert done.returncode and said in done.stderr
