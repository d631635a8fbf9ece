"""trace on workloads with known calls, beside strace and perf. Whole machines are in tests/guest."""
import re
import signal
import sys
import time

import pytest
from harness import need, need_root
from syscall_traces import assert_known_calls, between_marks, calls_in, objects, opened_in, rows_in
from tracing import mount_tracefs

USAGE = 129


@pytest.fixture
def calls(box):
    need_root()
    return box.build("calls", "calls.c", "-static", "-pthread")


def build_32_bit(box):
    box.build("calls32", "calls.c", "-static", "-pthread", compiler="i686-linux-gnu-gcc")
    return "./calls32"


def trace(box, *arguments, **options):
    return box.tacho("trace", *arguments, **options).stderr


def as_json(box, *arguments):
    box.tacho("trace", "--json", "-o", "out", *arguments)
    return (box.path / "out").read_text()


@pytest.mark.parametrize("bits", [64, 32])
def test_lines(box, calls, bits):
    text = trace(box, calls if bits == 64 else build_32_bit(box), "all")
    assert_known_calls(text, str(box.path))
    assert "unread" not in text
    assert re.search(r"(?m)^[ \d]{5}\d\.\d{3} \([ \d]\d\.\d{3} ms\): calls\w*/\d+ getpid\(\) {62}= \d+$", text)


@pytest.mark.parametrize("bits", [64, 32])
def test_decoding_agrees_with_strace(box, calls, bits):
    need("strace")
    program = calls if bits == 64 else build_32_bit(box)
    box.run("strace", "-y", "-e", "signal=none", "-o", "theirs", program, "all")
    theirs = between_marks((box.path / "theirs").read_text().splitlines(), lambda line: line.partition("(")[0])
    ours = between_marks(calls_in(as_json(box, program, "all")), lambda call: call["name"])
    assert [call["name"] for call in ours] == [line.partition("(")[0] for line in theirs]
    for call, line in zip(ours, theirs):
        line = line.replace("FUTEX_WAKE_PRIVATE", "FUTEX_WAKE|FUTEX_PRIVATE_FLAG").replace(">(deleted)", " (deleted)>")
        assert call.get("error") == (re.search(r" = -1 (\w+)", line) or [None, None])[1], line
        values = [value for value in call["arguments"].values() if isinstance(value, str) and not value.startswith("0")]
        names = {name for value in values if re.fullmatch(r"[A-Z_|\d]+", value) for name in value.split("|")}
        # strace also looks into structs, and explains results.
        plain = re.sub(r"\{.*\}", "", line.rpartition(" = ")[0])
        assert names - {"IPPROTO_IP"} == set(re.findall(r"\b[A-Z][A-Z_\d]+\b", plain)) - {"AT_FDCWD", "NULL", "AT_STATX_SYNC_AS_STAT"}, line
        for text in values:
            assert re.fullmatch(r"[A-Z_|\d]+", text) or f'"{text.partition(":")[0]}"' in line, line
        files = re.findall(r"\b\d+<([^>]*)>", re.sub(r"pipe2\(\[.*\],", "", line))
        same = lambda file: re.sub(r"\[\d+\]|(?<=scratch) \(deleted\)", "", file)
        assert list(map(same, call["files"].values())) == list(map(same, files)), line


def test_paths_that_are_hard_to_read(box, calls):
    done = box.tacho("trace", "-e", "openat,execve", "--max-events", 6, calls, "odd")
    for expected in ['filename: "from-the-disk"', "filename: 0x10 (unread)", r'filename: "a\"b\x0a\x1b[2J"',
                     'execve(filename: "/bin/true", argv: ["true", "two words"])', "1 argument is marked (unread)"]:
        assert expected in done.stderr
    assert opened_in(as_json(box, calls, "odd"))[1:4] == ["from-the-disk", {"unread": "0x10"}, 'a"b\n\033[2J']
    assert opened_in(as_json(box, calls, "open", "d/" * 2000, 1)) == ["d/" * 2000]
    assert calls_in(as_json(box, calls, "open", "d" * 5000, 1), "openat")[0]["arguments_cut"]


def test_children_threads_and_slow_calls(box, calls):
    assert opened_in(as_json(box, calls, "tasks")) == ["in-child", "in-thread", "after-exec"]
    assert opened_in(as_json(box, "--no-inherit", "sh", "-c", f"{calls} open child 1; :")).count("child") == 0
    assert re.search(r"(?s)wait4\(upid: -1\) +\.\.\.\n.*in-child.*\[continued\]: wait4\(\)\) += \d+", trace(box, calls, "tasks"))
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
    *_, summary = objects(as_json(box, "--summary-mode", "file", calls, "ledger", 700))
    ledger, = [row for row in summary["files"] if row["file"] == f"{box.path}/ledger"]
    assert (ledger["calls"], ledger["bytes_written"], ledger["bytes_read"], summary["lost"]) == (701, 2100, 0, 0)
    assert re.search(r"(?m)^ +701 +0 +[\d.]+ +[\d.]+ +0 +2100  /.*/ledger$", trace(box, "--summary-mode", "file", calls, "ledger", 700))
    assert len(rows_in(trace(box, "--max-summary", 2, calls, 1))) == 2
    thread, = objects(as_json(box, "-s", "--sched", calls, 20000))[-1]["threads"]
    assert 1e6 < thread["runtime_ns"] < 1e10


def test_a_copy_counts_for_both_of_its_files(box):
    need_root()
    (box.path / "source").write_bytes(bytes(1000))
    script = """if True:
        import os
        source, copy, (output, input) = os.open("source", 0), os.open("copy", os.O_CREAT | os.O_WRONLY), os.pipe()
        assert (os.copy_file_range(source, copy, 1), os.sendfile(copy, source, None, 20)) == (1, 20)
        assert (os.splice(source, input, 300), os.splice(output, copy, 300)) == (300, 300)"""
    rows = objects(as_json(box, "--summary-mode", "file", sys.executable, "-S", "-c", script))[-1]["files"]
    moved = {row["file"]: (row["calls"], row["bytes_read"], row["bytes_written"]) for row in rows}
    assert (moved[f"{box.path}/source"], moved[f"{box.path}/copy"]) == ((4, 321, 0), (4, 0, 321))
    assert (2, 300, 300) in [figures for name, figures in moved.items() if name.startswith("pipe:")]


def test_stacks_without_frame_pointers(box):
    need_root()
    program = box.build("calls", "calls.c", "-static", "-pthread", "-fomit-frame-pointer")
    call, = calls_in(as_json(box, "-e", "getppid", "--call-graph", "dwarf", program, "deep", 200))
    functions = [frame["function"] for frame in call["stack"]]
    assert functions[1:203] == ["descend"] * 201 + ["main"] and functions[-1] == "_start" and not call["stack_cut"]
    text = trace(box, "-e", "getppid", "--max-stack", 2, "--kernel-syscall-graph", program, "deep", 1)
    assert len(re.findall(r"(?m)^ {39}\S+ \(\[kernel\.kallsyms\]\)$", text)) == 2
    assert "([kernel.kallsyms])" in trace(box, "-e", "getppid", "--kernel-syscall-graph", program, 1)
    box.tacho("trace", "record", "-e", "getppid", "--kernel-syscall-graph", program, 1)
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


def test_attaching_shows_files_that_were_open_before(box, calls):
    with open(box.path / "earlier", "w") as output:
        target = box.start("sh", "-c", "while :; do echo; sleep 0.05; done", stdout=output)
    for option in "-p", "-t":
        assert f"write(fd: 1<{box.path}/earlier>" in trace(box, option, target.pid, "-e", "write", "--max-events", 2)


def test_a_call_that_hangs_is_shown_while_it_does(box, calls):
    tracer = box.start(box.program, "trace", "-o", "out", "-e", "clock_nanosleep", "sleep", 100)
    for _ in range(1000):
        if (box.path / "out").exists() and (box.path / "out").read_text().endswith("...\n"):
            break
        time.sleep(0.02)
    else:
        pytest.fail("it was not shown")
    tracer.send_signal(signal.SIGINT)
    assert tracer.wait() == 0


def test_the_command_keeps_its_output_and_status(box, calls):
    assert box.tacho("trace", "sh", "-c", "echo hello; exit 3", status=3).stdout == "hello\n"
    assert objects(box.tacho("trace", "--json", "sh", "-c", "echo hello").stdout)[-1]["type"] == "summary"
    late = opened_in(as_json(box, "-D", 700, "sh", "-c", f"{calls} open early 1; sleep 2; {calls} open late 1"))
    assert "late" in late and "early" not in late


def test_losses_are_counted(box, calls):
    """The workload stops tacho meanwhile, so the rings overflow."""
    script = f"kill -STOP $PPID; {calls} 5000; kill -CONT $PPID"
    summary = objects(as_json(box, "-s", "-m", 1, "--summary-mode", "total", "sh", "-c", script))[-1]
    seen = sum(row["calls"] for row in summary["syscalls"] if row["name"] == "getppid")
    assert seen < 1000 and summary["lost"] >= 2 * (5000 - seen) and "lost" in summary["notes"][0]


def test_a_recording_keeps_paths_files_and_stacks(box, calls):
    box.tacho("trace", "record", calls, "all")
    assert_known_calls(trace(box, "-i", "perf.data"), str(box.path))
    assert trace(box, "-i", "perf.data", "--jobs", 1) == trace(box, "-i", "perf.data", "--jobs", 3)
    box.tacho("trace", "record", "-g", "-e", "getppid", calls, "deep", 3)
    assert trace(box, "-i", "perf.data", "-e", "getppid").count(" descend (") == 4
    box.tacho("trace", "record", "--no-strings", calls, "open", "secret", 1)
    assert "(unread)" in trace(box, "-i", "perf.data")
    assert "does not say which files" in trace(box, "-i", "perf.data", "--summary-mode", "file", status=1)


def test_command_lines_can_be_left_out_of_a_recording(box, calls):
    script = f"{calls} 1 hunter$((1 + 1)); {calls} open kept 1"
    box.tacho("trace", "record", "sh", "-c", script)
    box.tacho("inject", "--no-command-lines", "-i", "perf.data", "-o", "stripped.data")
    box.tacho("trace", "record", "--no-command-lines", "-o", "without.data", "sh", "-c", script)
    assert '"hunter2"]' in trace(box, "-i", "perf.data")
    for name in "stripped.data", "without.data":
        assert b"hunter" not in (box.path / name).read_bytes()
        text = trace(box, "-i", name)
        assert re.search(r'execve\(filename: "\S+calls", argv: 0x\w+ \(unread\)', text)
        assert 'filename: "kept"' in text and "--no-command-lines" in text


def test_figures_are_perfs(box, calls, perf):
    mount_tracefs(box)
    box.run(*box.prefix, perf, "trace", "record", "-o", "perf.data", calls, "all")
    theirs = box.run(*box.prefix, perf, "trace", "-S", "-i", "perf.data").stderr
    ours = trace(box, "-S", "-i", "perf.data")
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
    box.tacho("trace", "record", calls, 25)
    mount_tracefs(box)
    assert rows_in(box.run(*box.prefix, perf, "trace", "-s", "-i", "perf.data").stderr)["getppid"][0] == 25


def test_without_bpf_it_says_what_is_missing(box, calls):
    need("setpriv")
    mount_tracefs(box)
    box.prefix = [*box.prefix, "setpriv", "--bounding-set=-sys_admin,-bpf"]
    text = trace(box, calls, "open", "missing", 1)
    assert "are not read" in text and "CAP_BPF" in text and re.search(r"filename: 0x\w+ \(unread\).* ENOENT", text)


@pytest.mark.parametrize("options, message", [
    ("-e opnat", "Did you mean openat?"), ("-e !sched:sched_switch", "cannot leave it out"), ("-F some", "none of all"),
    ("-e read --filter fd==1", "it is for tracepoints"), ("--no-syscalls", "nothing to trace"),
    ("-s --failure", "Use -S"), ("-i perf.data", "takes no command"), ("-e cpu-clock", "too often"),
    ("--duration soon", "not a time"), ("record -c 5", "would leave events out"), ("--tool_stats", "not built"),
    ("record -D 10-20,30-40", "-D with spans would leave events out"),
])
def test_refusals(box, options, message):
    assert message in trace(box, *options.split(), "--", "true", status=USAGE)
