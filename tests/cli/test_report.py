"""report on a workload whose page faults are known exactly, and beside perf on the same file."""
import json
import os
import pty
import re
import subprocess

import pytest
from harness import NEWEST_PERF, need, need_root

EVERY_FAULT = ("-e", "page-faults:u", "-c", "1", "--call-graph", "fp", "-m", "256")
OWN = {"leaf": 3750, "left": 1672, "recurse": 621, "finish": 160}
WITH_CALLEES = {"left": 4972, "right": 3032, "recurse": 621}
START_UP = 12  # faults in the C library under a function, or on its stack


def record(box, *options, child=(), recorder=None):
    program = box.build("faults", "faults.c", "-falign-functions=1", "-Wl,-z,now")
    if recorder:
        need(recorder)
    box.run(recorder or box.program, "record", "-q", "-N", "-o", "perf.data", *EVERY_FAULT, *options, program, *child)


def report(box, *arguments):
    return json.loads(box.tacho("report", "--json", *arguments).stdout)


def counts(box, key, *arguments, kind="self"):
    rows = report(box, "-s", key, *arguments)["events"][0]["rows"]
    return {row["keys"][key]: row[kind]["samples"] for row in rows}


def test_own_and_inherited_shares_are_the_known_ones(box):
    record(box)
    own, with_callees = counts(box, "symbol"), counts(box, "symbol", kind="children")
    assert {name: own[name] for name in OWN} == OWN
    for name, faults in WITH_CALLEES.items():
        assert faults <= with_callees[name] <= faults + START_UP


def test_a_return_address_belongs_to_its_call(box):
    record(box)
    with_callees = counts(box, "symbol", kind="children")
    assert with_callees["ends_in_a_call"] >= OWN["finish"]
    assert "never_called" not in with_callees


@pytest.mark.parametrize("declaration, caller", [("", "resumed"), (".type resumed, @function", "routine")])
def test_a_label_goes_on_with_its_routine_and_a_function_does_not(box, declaration, caller):
    if os.uname().machine != "x86_64":
        pytest.skip("needs x86-64")
    (box.path / "labels.c").write_text(f"""
        __asm__(".text; routine: push %rbp; mov %rsp, %rbp; call outer; {declaration}; resumed: pop %rbp; ret");
        void routine(void);
        int main(void) {{ routine(); return 0; }}""")
    program = box.build("app", "chain.c", "labels.c", "-DNO_MAIN", "-DMS=50")
    box.tacho("record", "-q", "-e", "cpu-clock:u", "--call-graph", "fp", program)
    for _ in "with the program", "from the recording alone":
        assert {"routine", "resumed"} & set(counts(box, "symbol")) == {caller}
        (box.path / program).unlink(missing_ok=True)


def test_folded_chains_have_the_known_counts(box):
    record(box)
    text = box.tacho("report", "-q", "--no-children", "-g", "folded,1,count,caller", "-s", "symbol").stdout
    chains = {chain.split(";main;")[-1]: int(count) for count, chain in re.findall(r"^(\d+) (\S+)$", text, re.M)}
    assert chains == {"left;leaf": 2000, "right;left;leaf": 1300, "right;leaf": 450, "left": 1011, "right;left": 661,
                      "right;recurse": 307, "right;recurse;recurse": 207, "right;recurse;recurse;recurse": 107,
                      "ends_in_a_call;finish": 160}


def test_the_json_graph_adds_up(box):
    def check(node):
        assert node["total"]["samples"] == node["self"]["samples"] + sum(map(check, node["branches"]))
        return node["total"]["samples"]

    record(box)
    row = next(row for row in report(box, "-g", "graph,0")["events"][0]["rows"] if row["keys"]["symbol"] == "right")
    assert sum(map(check, row["call_graph"])) == row["children"]["samples"]


def layout(text):
    """From the first table on, without the tip that perf ends with."""
    text = re.sub(r"(?s).*?(?=# Samples)", "", text, count=1).split("#\n# (Tip")[0]
    return text.replace("[...] (inlined)", "[...]").rstrip().splitlines()  # perf adds that at random


@pytest.mark.once
@pytest.mark.parametrize("options", [
    "-g none", "--no-children", "--no-children -g caller", "--no-children -g fractal,5,caller",
    "--no-children -g flat", "--no-children -g folded,period", "--no-children -g graph,10,count",
    "--no-children -n --show-total-period", "--no-children -g none -t , -n", "--no-children -q",
    "--no-children -s sym", "-s comm", "--no-children -s pid,dso -g none", "--hierarchy --no-children -g none -n",
    "--no-children --comms faults -g none", "--no-children -S leaf,left -g none --percentage relative",
    "-S leaf -g callee --no-children", "--no-children -g none --time 0%-100%",
    "--no-children -g graph,1 --percent-limit 20", "--max-stack 2 --no-children",
    "--no-children -g none -p ^left|^right -s comm -x -n", "-p ^left|^right -s parent -g none"])
def test_the_layout_is_perfs(box, options):
    need(NEWEST_PERF)
    record(box, recorder="perf")
    # Rarer rows tie, in any order.
    arguments = ["report", "--stdio", "--percent-limit", "3", *options.split()]
    ours, theirs = box.tacho(*arguments).stdout, box.run(NEWEST_PERF, *arguments).stdout
    if options == "-g none":  # the hidden callers decide how wide the last column is
        ours, theirs = (re.sub(r"(?m)^(#.*?)[. ]+$", r"\1", text) for text in (ours, theirs))
    assert layout(ours) == layout(theirs)
    assert len(layout(ours)) > 5


def test_stats_count_what_perf_counts(box, perf):
    def table(text):
        return re.findall(r"(\w+) events: +(\d+)", text)

    record(box, recorder="perf")
    assert table(box.tacho("report", "--stats").stdout) == table(box.run(perf, "report", "--stats").stdout)


def test_filters_choose_samples_and_keep_the_total(box):
    record(box, child=["helper"])
    (pid, _), = [key.split(":") for key in counts(box, "pid") if key.endswith(":helper")]
    for choice in (["--comms", "helper"], ["--pid", pid], ["--tid", f"1,{pid}"]):
        assert counts(box, "symbol", *choice)["leaf"] == 900
    assert counts(box, "symbol", "--comms", "faults")["leaf"] == OWN["leaf"]
    assert counts(box, "comm", "--symbols", "leaf") == {"faults": OWN["leaf"], "helper": 900}
    assert set(counts(box, "dso", "--dsos", "faults", "--no-children")) == {"faults"}
    total = report(box)["events"][0]["samples"]
    assert report(box, "-S", "leaf")["events"][0]["samples"] == total
    assert report(box, "-S", "leaf", "--percentage", "relative")["events"][0]["samples"] == OWN["leaf"] + 900


def test_a_list_may_come_from_a_file_as_editors_save_it(box):
    record(box)
    (box.path / "names").write_bytes(b"\xef\xbb\xbfleaf \r\n\r\nrecurse")
    assert counts(box, "symbol", "--no-children", "-S", "file://names") == {"leaf": 3750, "recurse": 621}


def test_spans_of_time_and_cpus_divide_the_samples(box):
    def samples(*choice):
        return sum(event["samples"] for event in report(box, *choice)["events"])

    record(box, "--sample-cpu")
    times = box.tacho("script", "-G", "--ns", "-F", "time").stdout.replace(":", "").split()
    assert samples("--time", f"{times[100]},{times[299]}") == 200
    assert samples("--time", f",{times[9]} {times[-5]},") == 15
    assert sum(samples("--time", f"25%/{part}") for part in (1, 2, 3, 4)) == len(times)
    by_cpu = counts(box, "cpu")
    assert sum(by_cpu.values()) == len(times)
    assert all(samples("-C", str(int(cpu))) == count for cpu, count in by_cpu.items())


def test_offsets_divide_a_function(box):
    record(box)
    offsets = counts(box, "symoff", "--no-children")
    assert sum(count for name, count in offsets.items() if name.startswith("leaf+0x")) == OWN["leaf"]


def test_an_address_outside_every_symbol_stays_an_address(box):
    program = box.build("faults", "faults.c", "-no-pie")
    start, size = (int(word, 16) for word in re.search(r"(\w+) (\w+) T leaf", box.run("nm", "-S", program).stdout).groups())
    box.run("objcopy", "-N", "leaf", program)
    box.tacho("record", "-q", *EVERY_FAULT, program)
    name, faults = next(iter(counts(box, "symbol", "--no-children").items()))
    assert faults == OWN["leaf"] and start <= int(name, 16) < start + size


@pytest.mark.threads
@pytest.mark.parametrize("options", ["report", "report -s symoff,pid -g fractal", "report --json --hierarchy", "script"])
def test_output_does_not_depend_on_the_threads(box, options):
    record(box, child=["helper"])
    outputs = {box.tacho(*options.split(), "--jobs", jobs).stdout for jobs in (1, 2, 7)}
    assert len(outputs) == 1 and "recurse" in outputs.pop()


def test_pipes_give_the_same_rows(box, perf):
    program = box.build("faults", "faults.c")
    piped = box.run(perf, "record", "-q", "-N", "-o", "-", *EVERY_FAULT, program, text=False).stdout
    rows = json.loads(box.tacho("report", "--json", "-s", "sym", input=piped, text=False).stdout)["events"][0]["rows"]
    assert {row["keys"]["symbol"]: row["self"]["samples"] for row in rows}.items() >= OWN.items()


def test_kernel_samples_are_named_through_a_pipe(box, perf):
    need_root()
    piped = box.run(perf, "record", "-q", "-N", "-o", "-", "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null",
                    "bs=1", "count=300000", text=False).stdout
    rows = json.loads(box.tacho("report", "--json", input=piped, text=False).stdout)["events"][0]["rows"]
    assert sum(row["self"]["percent"] for row in rows if row["named"]) > 90


def test_names_stay_text(box):
    record(box, child=['\033[2J"a,b\n'])
    assert '\033[2J"a,b\n' in counts(box, "comm")
    text = box.tacho("report", "-g", "none", "-s", "comm", "-t", ",").stdout
    assert '\\x1b[2J"a.b\\x0a' in text and "\033" not in text


def test_cut_stacks_hang_under_a_visible_root(box):
    program = box.build("app", "chain.c", "-DFRAME_BYTES=4096", "-DMS=100", "-fomit-frame-pointer")
    box.tacho("record", "-q", "-e", "cpu-clock:u", "--call-graph", "dwarf,1024", program)
    done = box.tacho("report")
    assert re.search(r"---\[truncated\]\n +middle\n +hot", box.tacho("report", "-S", "hot").stdout)
    assert re.search(r"# Note: \d+ of \d+ stacks .* are truncated.*\n#.*--call-graph unwind,65528", done.stdout)
    assert "are truncated" in done.stderr
    assert not box.tacho("report", "-q").stderr
    listed = box.tacho("script")
    assert re.search(r"\d+ of \d+ stacks .* are truncated", done.stderr)[0] in listed.stderr and "[truncated]" not in listed.stdout


def test_missing_frame_pointers_are_pointed_out(box):
    program = box.build("app", "chain.c", "-DMS=100", "-fomit-frame-pointer")
    box.tacho("record", "-q", "-e", "cpu-clock:u", "--call-graph", "fp", program)
    assert "without frame pointers" in box.tacho("report").stderr


@pytest.mark.once
def test_the_caller_of_execve_is_named_from_the_old_program(box):
    need_root()
    (box.path / "again.c").write_text("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(int argc, char **argv)
        {
            char left[16];
            snprintf(left, sizeof left, "%d", atoi(argv[1]) - 1);
            return atoi(left) ? execl(argv[0], argv[0], left, NULL) : 0;
        }""")
    box.tacho("record", "-q", "-e", "cpu-clock", "-F", "10000", "--call-graph", "fp", box.build("again", "again.c"), "3000")
    stacks = box.tacho("script", "--no-inline", "-F", "ip,sym,dso").stdout.split("\n\n")
    callers = [re.search(r"^(?!.*kallsyms).*\(.*", stack, re.M) for stack in stacks if " setup_arg_pages " in stack]
    callers = [caller[0] for caller in callers if caller]
    assert len(callers) > 10 and sum("execve" in caller for caller in callers) > 0.9 * len(callers)


@pytest.mark.parametrize("arguments, message", [
    ("-s sybmol", "Did you mean 'symbol'"), ("-s simd", "not built yet"), ("-s symbol_from", "about branches"),
    ("-g grpah", "Did you mean 'graph'"), ("-g graph,101", "no form, order"), ("--percent-limit x", "not a percentage"),
    ("--time 5,1", "ends before it starts"), ("--time 60%/2", "not a span"), ("--pid x", "not a list of numbers"),
    ("-C 0", "--sample-cpu"), ("-b", "no branch records"), ("--mem-mode", "no memory accesses"),
    ("--json --stats", "cannot be combined"), ("--kallsyms nothing", "No such file"), ("--jobs 0", "from 1 to"),
    ("-p main", "no call chains"), ("-p (", "regular expression"), ("--time-quantum 5", "such as 10ms"),
    ("-t .", "separator"), ("-S file://nothing", "No such file")])
def test_bad_options_are_explained(box, arguments, message):
    box.tacho("record", "-q", "-e", "cpu-clock:u", "true")
    done = box.tacho("report", *arguments.split(), status=None)
    assert done.returncode and message in done.stderr and not done.stdout


@pytest.mark.parametrize("command", ["report", "script"])
@pytest.mark.parametrize("contents, message", [
    (None, "No such file"), (b"", "is empty"), (b"hello, world\n" * 20, "not a perf.data recording"),
    (b"\x7fELF" + bytes(200), "It is a program"), (b"PERFILE2h" + bytes(20), "cut short")])
def test_bad_input_names_its_cause(box, command, contents, message):
    if contents is not None:
        (box.path / "perf.data").write_bytes(contents)
    assert message in box.tacho(command, status=1).stderr


def test_an_empty_pipe_points_to_the_file(box):
    assert "-i perf.data" in box.tacho("report", input="", status=1).stderr


def test_files_of_other_users(box):
    need_root()
    record(box)
    box.run("chown", "nobody", "perf.data")
    assert "use -f" in box.tacho("report", status=1).stderr
    assert "leaf" in box.tacho("report", "-f").stdout
    box.drop_root()
    box.run("chown", "root", "perf.data")
    assert "Permission denied" in box.tacho("report", status=1).stderr


def test_a_full_disk_is_an_error_and_a_terminal_is_no_input(box):
    record(box)
    with open("/dev/full", "w") as full:
        assert "No space left" in box.tacho("report", stdout=full, status=1).stderr
    ours, theirs = pty.openpty()
    assert "is a terminal" in box.tacho("report", "-i", "-", stdin=theirs, stdout=subprocess.DEVNULL, status=1).stderr
    os.close(ours)
    os.close(theirs)
