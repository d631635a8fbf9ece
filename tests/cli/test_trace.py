"""trace on workloads with known calls, and beside perf. Whole machines, and all that takes BPF, are in tests/guest."""
import re
import signal
import time

import pytest
from harness import WITHOUT_BPF, need, need_root, refuse_tracing_with_bpf
from syscall_traces import calls_in, objects, rows_in
from tracing import mount_tracefs

USAGE = 129


@pytest.fixture
def calls(box):
    need_root()
    return box.build("calls", "calls.c", "-static", "-pthread")


def build_32_bit(box):
    box.build("calls32", "calls.c", "-static", "-pthread", compiler="i686-linux-gnu-gcc")
    return "./calls32"


def without_bpf(*arguments):
    if arguments[0] == "-i":
        return "trace", *arguments
    if arguments[0] == "record":
        return "trace", "record", "--no-strings", *arguments[1:]
    return "trace", "--no-strings", *arguments


def trace(box, *arguments, **options):
    return box.tacho(*without_bpf(*arguments), **options).stderr


def as_json(box, *arguments):
    trace(box, "--json", "-o", "out", *arguments)
    return (box.path / "out").read_text()


@pytest.mark.parametrize("bits", [64, 32])
def test_lines(box, calls, bits):
    text = trace(box, calls if bits == 64 else build_32_bit(box), "all")
    assert re.search(r"pread64\(fd: 3, buf: 0x\w+, count: 3, pos: 5000000000\) += 0", text)
    assert re.search(r"(?m)^[ \d]{5}\d\.\d{3} \([ \d]\d\.\d{3} ms\): calls\w*/\d+ getpid\(\) {62}= \d+$", text)


def test_slow_calls(box, calls):
    assert re.search(r"(?s)wait4\(upid: -1\) +\.\.\.\n.*openat.*\[continued\]: wait4\(\)\) += \d+", trace(box, calls, "tasks"))
    slow = calls_in(as_json(box, "--duration", 290, calls, "tasks"))
    assert {"clock_nanosleep"} <= {call["name"] for call in slow} and all(call["duration_ns"] > 290e6 for call in slow)


def test_choosing(box, calls):
    names = lambda *options: {call["name"] for call in calls_in(as_json(box, *options, calls, "all"))}
    everything = names()
    assert names("-e", "close,*link*at", "-e", "kill") == {"close", "symlinkat", "readlinkat", "unlinkat", "kill"}
    assert names("-e", "!close,read*") == everything - {"close", "read", "readlink", "readlinkat"}
    assert {"openat", "statx"} <= names("-e", "file") and "close" not in names("-e", "file")
    assert names("--failure") == {"renameat2", "faccessat2", "mkdirat", "unlinkat", "close", "read", "connect"}
    assert len(calls_in(as_json(box, "--max-events", 3, calls, "poll", "x"))) == 3


def test_summaries(box, calls):
    text = trace(box, "-s", "--errno-summary", calls, "open", "missing", 300)
    assert rows_in(text)["openat"][:2] == (300, 300) and "\t\t\t\tENOENT: 300\n" in text and "openat(" not in text
    text = trace(box, "-S", "--summary-mode", "total", "sh", "-c", f"{calls} 30; {calls} 12")
    assert rows_in(text)["getppid"][0] == text.count("getppid(") == 43
    assert len(rows_in(trace(box, "--max-summary", 2, calls, 1))) == 2
    thread, = objects(as_json(box, "-s", "--sched", calls, 20000))[-1]["threads"]
    assert 1e6 < thread["runtime_ns"] < 1e10


def test_stacks_without_frame_pointers(box):
    need_root()
    program = box.build("calls", "calls.c", "-static", "-pthread", "-fomit-frame-pointer")
    call, = calls_in(as_json(box, "-e", "getppid", "--call-graph", "dwarf", program, "deep", 200))
    functions = [frame["function"] for frame in call["stack"]]
    assert functions[1:203] == ["descend"] * 201 + ["main"] and functions[-1] == "_start" and not call["stack_cut"]
    text = trace(box, "-e", "getppid", "--max-stack", 2, "--kernel-syscall-graph", program, "deep", 1)
    assert len(re.findall(r"(?m)^ {39}\S+ \(\[kernel\.kallsyms\]\)$", text)) == 2
    assert "([kernel.kallsyms])" in trace(box, "-e", "getppid", "--kernel-syscall-graph", program, 1)
    trace(box, "record", "-e", "getppid", "--kernel-syscall-graph", program, 1)
    assert "([kernel.kallsyms])" in trace(box, "-i", "perf.data")
    assert "[truncated]" in trace(box, "-e", "getppid", "--call-graph", "dwarf,512", program, "deep", 200)
    assert {call["name"] for call in calls_in(as_json(box, "--min-stack", 30, program, "deep", 40))} == {"getppid"}


def test_events_and_faults(box, calls):
    text = trace(box, "-e", "sched:sched_process_exit", "--filter", "prio > 0", calls, 1)
    assert re.fullmatch(r' +0\.000 calls/(\d+) sched:sched_process_exit\(comm: "calls", pid: \1, prio: \d+.*\)\n', text)
    assert "(comm=calls pid=" in trace(box, "--libtraceevent_print", "-e", "sched:sched_process_exit", calls, 1)
    text = trace(box, "-F", "min", "-S", calls, 1)
    faults = re.findall(r"minfault \[\S+\] => \S+ \([d?][k.]\)", text)
    assert f", {len(faults)} minfaults" in text and "getppid" not in text
    assert re.search(r"minfault \[_start\+0x0\] => \S+/calls@0x", text)
    kinds = {entry["type"] for entry in objects(as_json(box, "-F", "all", "-e", "getppid,sched:sched_process_exit", calls, 1))}
    assert kinds == {"fault", "call", "event", "summary"}


def test_a_call_that_hangs_is_shown_while_it_does(box, calls):
    tracer = box.start(box.program, "trace", "--no-strings", "-o", "out", "-e", "clock_nanosleep", "sleep", 100)
    for _ in range(1000):
        if (box.path / "out").exists() and (box.path / "out").read_text().endswith("...\n"):
            break
        time.sleep(0.02)
    else:
        pytest.fail("it was not shown")
    tracer.send_signal(signal.SIGINT)
    assert tracer.wait() == 0


def test_the_command_keeps_its_output_and_status(box, calls):
    assert box.tacho("trace", "--no-strings", "sh", "-c", "echo hello; exit 3", status=3).stdout == "hello\n"
    assert objects(box.tacho("trace", "--no-strings", "--json", "sh", "-c", "echo hello").stdout)[-1]["type"] == "summary"


def test_losses_are_counted(box, calls):
    """The workload stops tacho meanwhile, so the rings overflow."""
    script = f"kill -STOP $PPID; {calls} 5000; kill -CONT $PPID"
    summary = objects(as_json(box, "-s", "-m", 1, "--summary-mode", "total", "sh", "-c", script))[-1]
    seen = sum(row["calls"] for row in summary["syscalls"] if row["name"] == "getppid")
    assert seen < 1000 and summary["lost"] >= 2 * (5000 - seen) and "lost" in summary["notes"][0]


def test_a_recording_keeps_stacks_and_says_that_it_lacks_paths(box, calls):
    trace(box, "record", calls, "all")
    assert trace(box, "-i", "perf.data", "--jobs", 1) == trace(box, "-i", "perf.data", "--jobs", 3)
    trace(box, "record", "-g", "-e", "getppid", calls, "deep", 3)
    assert trace(box, "-i", "perf.data", "-e", "getppid").count(" descend (") == 4
    trace(box, "record", calls, "open", "secret", 1)
    assert "(unread)" in trace(box, "-i", "perf.data")
    assert "does not say which files" in trace(box, "-i", "perf.data", "--summary-mode", "file", status=1)


def test_figures_are_perfs(box, calls, perf):
    mount_tracefs(box)
    box.run(*box.prefix, perf, "trace", "record", "-o", "perf.data", calls, "all")
    theirs = box.run(*box.prefix, perf, "trace", "-S", "-i", "perf.data").stderr
    ours = trace(box, "-i", "perf.data", "-S")
    # perf does not pair the return from a signal handler with its entry.
    rows = lambda text: {name: row for name, row in rows_in(text).items() if name != "rt_sigreturn"}
    assert rows(ours).keys() == rows(theirs).keys() and len(rows(ours)) > 30
    for name, row in rows(theirs).items():
        assert rows(ours)[name] == pytest.approx(row, abs=0.0101), name
    heads = lambda text: re.findall(r"(?m)^ *([\d.]+) \( *([\d.]+) ms\): (\S+ (?!rt_sigreturn)\w+)\(", text)
    assert [name for *_, name in heads(ours)] == [name for *_, name in heads(theirs)]
    for mine, other in zip(heads(ours), heads(theirs)):
        assert list(map(float, mine[:2])) == pytest.approx(list(map(float, other[:2])), abs=0.0011)


def test_perf_reads_our_recording(box, calls, perf):
    trace(box, "record", calls, 25)
    mount_tracefs(box)
    assert rows_in(box.run(*box.prefix, perf, "trace", "-s", "-i", "perf.data").stderr)["getppid"][0] == 25


def test_without_bpf_it_says_what_is_missing(box, calls):
    need("setpriv")
    mount_tracefs(box)
    box.prefix = [*box.prefix, "setpriv", WITHOUT_BPF]
    text = box.tacho("trace", calls, "open", "missing", 1).stderr
    assert "are not read" in text and "CAP_BPF" in text and re.search(r"filename: 0x\w+ \(unread\).* ENOENT", text)


@pytest.mark.parametrize("line", ["tacho trace true", "tacho trace record -i true", "tacho trace -- true --no-strings"])
def test_the_harness_keeps_the_bpf_programs_off_the_host(line):
    for command in line.split(), ["sh", "-c", f"tacho trace --no-strings true; {line}"]:
        with pytest.raises(AssertionError, match="tests/guest"):
            refuse_tracing_with_bpf(command)


@pytest.mark.parametrize("options, message", [
    ("-e opnat", "Did you mean openat?"), ("-e !sched:sched_switch", "cannot leave it out"), ("-F some", "none of all"),
    ("-e read --filter fd==1", "it is for tracepoints"), ("--no-syscalls", "nothing to trace"),
    ("-s --failure", "Use -S"), ("-i perf.data", "takes no command"), ("-e cpu-clock", "too often"),
    ("--duration soon", "not a time"), ("record -c 5", "would leave events out"), ("--tool_stats", "not built"),
    ("record -D 10-20,30-40", "-D with spans would leave events out"),
])
def test_refusals(box, options, message):
    assert message in trace(box, *options.split(), "--", "true", status=USAGE)


def test_the_term_nr_limits_one_event(box):
    need_root()
    shown = trace(box, "-e", "syscalls:sys_enter_getppid/nr=2/,syscalls:sys_enter_exit_group", box.build("app", "known_counts.c"), 5)
    assert (shown.count("sys_enter_getppid"), shown.count("sys_enter_exit_group")) == (2, 1)
