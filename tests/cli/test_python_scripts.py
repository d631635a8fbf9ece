"""script -s and -g: what handlers get, beside what perf gives them."""
import ast

import pytest
from harness import NEWEST_PERF, need
from recordings import ANY_BRANCH, IN_USER, PREEMPTED, SWITCH_OUT, USUAL, Event, Field, Recording, Type
from sched_recordings import small_history
from vm_recordings import VmRecording, symbolic

HEAD = """import os, sys
sys.path.append(os.environ['PERF_EXEC_PATH'] + '/scripts/python/Perf-Trace-Util/lib/Perf/Trace')
from perf_trace_context import *
from Core import *
from Util import *
"""
CALLS = """#include "spin.h"
static inline __attribute__((always_inline)) void inner(void) { SPIN(30); }
FUNCTION void leaf(void) { inner(); }
int main(void) { leaf(); return 0; }
"""
READ_LOST = 16  # without it, perf 7.2 leaves a hole in "values"


def write(box, script, made=None, head=HEAD):
    (box.path / "s.py").write_text(head + script)
    if made:
        (box.path / "perf.data").write_bytes(made.as_file())


def values(done):
    return [ast.literal_eval(line) for line in done.stdout.splitlines()]


def run(box, script, made, *words):
    write(box, script, made)
    return values(box.tacho("script", "-s", "s.py", *words))


def beside_perf(box, script, made=None):
    need(NEWEST_PERF)
    write(box, script, made, head="from perf_trace_context import *\n")
    return [values(box.run(program, "script", "-s", "s.py")) for program in (box.program, NEWEST_PERF)]


def few_samples(count=3):
    made = Recording()
    for time in range(1, count + 1):
        made.sample(time, 7, time)
    return made


@pytest.mark.once
def test_a_real_programs_samples_are_perfs(box):
    need(NEWEST_PERF)
    (box.path / "calls.c").write_text(CALLS)
    box.run(NEWEST_PERF, "record", "-e", "cpu-clock:u", "-g", "--user-regs=sp", "--intr-regs=sp", "-o", "perf.data", box.build("calls", "calls.c", "-g"))
    ours, theirs = beside_perf(box, """
def process_event(p):
    if p.get("symbol") == "leaf":
        p["callchain"] = [(frame["ip"], frame["sym"]["name"], frame["dso"]) for frame in p["callchain"][:2]]
        p["attr"] = p["attr"][8:64]
        print((p, perf_sample_srccode(perf_script_context)[1:]))
""")
    assert ours == theirs and any(whole["callchain"][0][1] == "inner" for whole, _ in ours)


@pytest.mark.once
def test_branches_memory_and_switches_are_perfs(box):
    made = Recording(Event(fields=USUAL | Field.CPU | Field.ADDR | Field.BRANCHES | Field.WEIGHT | Field.DATA_SRC, branch_type=ANY_BRANCH,
                           read_format=READ_LOST))
    made.comm(1, 7, "seven")
    made.sample(2, 7, 0x1000, 5, address=0x2000, weight=33, source=0x68100142, branches=[(1, 2, 1, 9), (3, 4, 0, 0)])
    made.switch(3, 7, SWITCH_OUT | PREEMPTED)
    made.add_with_trailer(Type.THROTTLE, made.words(4, 1, 1), 4, 7)
    ours, theirs = beside_perf(box, """
def process_event(p): print({**p, "attr": None})
def context_switch(*arguments): print(arguments)
def throttle(*arguments): print(arguments)
""", made)
    assert ours == theirs and len(ours) == 3


def test_each_form_of_handler_gets_its_arguments(box):
    assert run(box, """
def trace_begin(): print(repr(sys.argv))
def sched__sched_wakeup_new(name, context, cpu, secs, nsecs, tid, own, stack, comm, pid, prio, whole):
    print((name, cpu, secs, nsecs, tid, stack, comm, pid, prio, whole["sample"]["time"]))
def sched__sched_wakeup(name, context, cpu, secs, nsecs, tid, own, stack, comm, pid, prio): print((cpu, pid))
def sched__sched_migrate_task(name, context, cpu, secs, nsecs, tid, own, comm, pid, prio, orig_cpu, dest_cpu): print(dest_cpu)
def trace_unhandled(name, context, fields):
    if fields.get("prev_pid") == 11: print((fields["common_ns"], flag_str(name, "prev_state", fields["prev_state"])))
def trace_end(): print(repr(__name__))
""", small_history(), "--", "-x", "y z") == [
        ["s.py", "-x", "y z"], ("sched__sched_wakeup_new", 0, 0, 1_200_000, 10, [], "t11", 11, 120, 1_200_000),
        (2_600_000, "D"), 1, (1, 11), (3_330_000, "X"), "__main__"]


def test_the_helpers(box):
    (box.path / "home/.perfconfig").write_text("[mine]\nkey = value\n")
    assert run(box, """
counts, stats = autodict(), {}
counts[1][2] = 3
for value in 4, 8, 9: add_stats(stats, "k", value)
def trace_end():
    print([counts[1][2], stats["k"], nsecs(2, 5), nsecs_secs(2500000000), nsecs_nsecs(2500000000), nsecs_str(2000000005), avg(3, 2),
           syscall_name(110), syscall_name(9999), strerror(-2), taskState(2), trace_flag_str(5), perf_config_get("mine.key"),
           perf_config_get("mine.other"), EventHeaders(0, 2, 5000, 1, "c", []).ts_format()])
""", few_samples()) == [[3, (4, 9, 7, 3), 2000000005, 2, 500000000, "    2.000000005", 1.5, "getppid", "9999", "ENOENT", "D",
                         "IRQS_OFF | NEED_RESCHED", "value", None, "2.000005"]]


def test_the_starter_script_runs_whatever_the_fields_are_called(box):
    made = VmRecording({"a-b:x_y": ({"from": "i", "show": "i", "args": "48s"}, '"%s", ' + symbolic("REC->from", MINUS=-1))})
    made.trace(1, 7, "y", **{"from": -1, "show": 5, "args": b"\1"})
    (box.path / "perf.data").write_bytes(made.as_file())
    (box.path / "perf-script.py").write_text("mine")
    for _ in range(2):
        box.tacho("script", "-g", "python")
    assert (box.path / "perf-script.py.old").read_text() == "mine"
    lines = box.tacho("script", "-s", "Python:perf-script.py").stdout.splitlines()
    assert lines[1].startswith("a_b__x_y") and "from=MINUS, show=5, args=bytearray(b'\\x01\\x00" in lines[1]


def test_the_generated_script_prints_no_control_character(box):
    made = Recording()
    made.comm(1, 7, "a\x1b[2Jb")
    made.sample(2, 7, 0x1000)
    (box.path / "perf.data").write_bytes(made.as_file())
    box.tacho("script", "-g", "python")
    assert r" a\x1b[2Jb " in box.tacho("script", "-s", "perf-script.py").stdout


def test_samples_come_in_order_from_any_number_of_threads_and_through_filters(box):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    for time in range(1, 20001):
        made.sample(time, time % 2, time % 50, chain=[IN_USER, time % 50, 1 + time % 7])
    assert run(box, """
seen = []
def process_event(p):
    seen.append((p["sample"]["time"], [frame.pop("ip") for frame in p["callchain"]][-1]))
def trace_end(): print(seen)
""", made, "--jobs", 3, "--pid", 1) == [[(time, 1 + time % 7) for time in range(1, 20001, 2)]]


def test_a_pipe_is_read(box):
    write(box, "def process_event(p): print(repr(sys.stdin.read()))")
    assert box.tacho("script", "-s", "s.py", input=few_samples(2).as_pipe(), text=False).stdout == b"''\n''\n"


@pytest.mark.parametrize("script, status, said", [
    ("def process_event(p): 1 / 0", 1, "ZeroDivisionError"), ("print 1", 1, "SyntaxError"), ("def trace_begin(): sys.exit(7)", 7, ""),
    ("def process_event(p): sys.exit()", 0, ""), ("os.kill(os.getpid(), 9)", 137, "signal 9"),
    ("perf_db_export_mode = True", 1, "not built"), ("def process_event(p): perf_sample_insn(None)", 1, "not built")])
def test_a_script_that_ends_early_gives_its_status(box, script, status, said):
    write(box, script + "\ndef trace_end(): print('end')", few_samples(5000))
    done = box.tacho("script", "-s", "s.py", status=status)
    assert said in done.stderr and "tacho_handlers" not in done.stderr and "pipe" not in done.stderr and done.stdout == ""


def test_no_file_in_the_current_folder_is_imported(box):
    (box.path / "json.py").write_text("raise SystemExit(9)")
    (box.path / "perf.data").write_bytes(few_samples().as_file())
    (box.path / "home/beside.py").write_text("value = 5")
    (box.path / "home/s.py").write_text("import beside; print(beside.value)")
    assert box.tacho("script", "-s", "home/s.py").stdout == "5\n"


def test_what_is_lacking_is_named(box):
    write(box, "", few_samples())
    assert "cannot read other.py" in box.tacho("script", "-s", "other.py", status=1).stderr
    assert "--fields is for script's text" in box.tacho("script", "-F", "ip", "-s", "s.py").stderr
    box.env["PATH"] = "/nowhere"
    assert "cannot run python3" in box.tacho("script", "-s", "s.py", status=1).stderr
