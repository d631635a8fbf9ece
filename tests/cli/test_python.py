"""Python's frames, as the BPF program reads them. The oracles are Python's own frames, its headers, and py-spy."""
import json
import re
import shutil
import struct
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

import pytest
from harness import NEWEST_PERF, READERS, ROOT, WORKLOADS, need
from recorded import CLOCK, Recorder, let_run, record, stacks, wait_until
from runtime_stacks import folded, share

DEBIAN = "/usr/bin/python3"
PY_SPY = NEWEST_PERF.with_name("py-spy")
NEWER = {f"3.{minor}": NEWEST_PERF.with_name(f"python3.{minor}") for minor in range(12, 15)}
EVALUATOR = "_PyEval_EvalFrameDefault"
FAST = *CLOCK, "-g", "-F", 4000
Frame = namedtuple("Frame", "name line")

APP = """\
import os, sys, time, zlib
def score():
    for i in range(20000): i * i % 7
def pack(data):
    return zlib.compress(data, 9)
def handle(data, seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        score()
        pack(data)
print("ready", flush=True)
handle(os.urandom(1 << 15), float(sys.argv[1]))
"""
SLEEPERS = """\
import sys, threading, time
def wait(lock):
    lock.acquire()
def nap():
    while True: time.sleep(0.01)
lock = threading.Lock()
lock.acquire()
threading.Thread(target=wait, args=[lock]).start()
threading.Thread(target=nap).start()
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.fixture(params=[DEBIAN, "/usr/bin/python3-dbg", *NEWER.values()], ids=["debian", "debug", *NEWER])
def python(request):
    need(request.param)
    return request.param


@pytest.fixture
def app(box, bpf):
    (box.path / "app.py").write_text(APP)
    return "app.py"


def start(box, *command):
    process = box.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    return process


def samples(box, *arguments):
    """The frames of each, leaf first. Only Python's have a line."""
    text = box.tacho("script", "--no-inline", "--max-stack", 10000, "-F", "tid,ip,sym,srcline", *arguments).stdout
    return [[Frame(name, int(line or 0) if name.startswith("py::") else None)
             for name, line in re.findall(r"^\t *[0-9a-f]+ (.+)(?:\n  .*:(\d+))?", sample, re.M)]
            for sample in text.split("\n\n") if sample.strip()]


def python_part(sample):
    return [frame for frame in sample if frame.name.startswith("py::")]


def functions(sample):
    return [frame.name.split(":")[2] for frame in python_part(sample)]


def test_layout_is_that_of_the_headers(box, python):
    headers = box.run(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout.strip()
    box.run(box.build("layout", ROOT / "tests/tools/python_layout.c", "-O0", f"-I{ROOT}/src", f"-I{headers}"))


def test_every_kind_of_frame_is_as_python_sees_it(box, bpf, python):
    done = box.tacho("record", *FAST, python, WORKLOADS / "python_shapes.py")
    assert "Python" not in done.stderr and "-Xperf" not in done.stderr
    truth = {tuple(map(tuple, stack)): shape for shape, stack in map(json.loads, done.stdout.splitlines())}
    seen, running, read = Counter(), 0, 0
    for sample in samples(box):
        frames, names = python_part(sample), functions(sample)
        running += any(frame.name.startswith(EVALUATOR) for frame in sample)
        read += bool(frames)
        assert not any("[unknown]" in frame.name or not frame.line for frame in frames), frames
        if "spin" not in names:
            continue
        shape = truth[tuple(frames[names.index("spin") + 1:])]
        seen[shape] += 1
        # Each run of Python frames has called the evaluator, and lies among the C functions that it ran and was run by.
        text = ";".join(frame.name for frame in sample)
        assert all(callee.line or callee.name.startswith(EVALUATOR) for callee, frame in zip(sample, sample[1:]) if frame.line)
        if shape == "called by C":
            assert re.search(r"py::関数:.*;(list_sort|builtin_sorted).*;py::main:", text), text
        if shape == "thread":
            assert re.search(r"py::Thread._bootstrap:.*;start_thread;", text), text
            seen["without the GIL"] += bool(re.search(r"deflate.*;py::without_gil.<locals>.<lambda>:", text))
    assert len(truth) == 10 and all(seen[shape] >= 10 for shape in (*truth.values(), "without the GIL")), seen
    assert read >= 0.99 * running


@pytest.mark.parametrize("python", [DEBIAN, NEWER["3.12"], NEWER["3.14"]], ids=["debian", "3.12", "3.14"], indirect=True)
def test_attached_threads_are_as_py_spy_sees_them_even_asleep(box, bpf, python):
    need(PY_SPY)
    (box.path / "sleepers.py").write_text(SLEEPERS)
    process = start(box, python, "sleepers.py")
    let_run(process, 0.002)
    status = Path(f"/proc/{process.pid}/status")
    switches = re.findall(r"ctxt_switches.*", status.read_text())
    record(box, "-g", "--off-cpu", "-p", process.pid, "--", "sleep", 0.3)
    assert re.findall(r"ctxt_switches.*", status.read_text()) == switches  # it was not stopped, nor even woken
    threads = json.loads(box.run(PY_SPY, "dump", "--json", "--pid", process.pid).stdout)
    assert len(threads) == 3
    for thread in threads:
        ours = Counter(tuple((name.split(".")[-1], frame.line) for name, frame in zip(functions(sample), python_part(sample)))
                       for sample in samples(box, "--tid", thread["os_thread_id"]))
        assert ours.most_common(1)[0][0] == tuple((frame["name"], frame["line"]) for frame in thread["frames"])


def test_running_lines_of_an_attached_process(box, app, python):
    process = start(box, python, app, 60)
    recorder = Recorder(box, *FAST, "-p", process.pid)
    let_run(process, 0.1)
    recorder.interrupt()
    found = samples(box)
    tops = Counter(tuple(frame.line for frame in python_part(sample)) for sample in found)
    assert tops[3, 9, 12] > 20 and tops[5, 10, 12] > 20 and tops[()] <= 0.01 * len(found), tops
    assert all(functions(sample)[0] == "pack" for sample in found if any("deflate" in frame.name for frame in sample))


def test_code_that_takes_the_place_of_freed_code_has_its_own_name(box, bpf, python):
    """All the functions are equal in size. Each calls one of two C functions, as the last letter of its name says."""
    (box.path / "churn.py").write_text("""\
import binascii, zlib
data, places = bytes(1 << 17), []
calls = {"a": zlib.adler32, "b": binascii.b2a_base64}
for number in range(600):
    kind = "ab"[number * number // 7 % 2]
    names = {"call": calls[kind], "data": data}
    exec(f"def f{number:03}{kind}():\\n call(data), call(data)", names)
    function = names.pop(f"f{number:03}{kind}")
    function()
    places.append(id(function.__code__))
    del function
print(len(set(places)))
""")
    assert int(box.tacho("record", *FAST, python, "churn.py").stdout) < 300
    named = set()
    for sample in samples(box):
        native = " ".join(frame.name for frame in sample if not frame.line)
        kind = "a" if "adler32" in native else "b" if "b2a_base64" in native else None
        if kind and "<module>" in functions(sample):
            assert re.fullmatch(rf"f\d+{kind}", functions(sample)[0]), sample
            named.add(functions(sample)[0])
    assert len(named) > 100


def test_short_lived_processes_that_a_script_starts(box, bpf):
    """With no randomness in their addresses, each has its code where the one before had other code."""
    record(box, *FAST, "setarch", "-R", "sh", "-c",
           f"for n in 1 2 3 4 5 6 7 8; do {DEBIAN} -Sc \"def f$n(): sum(range(200000))\nf$n()\"; done")
    running = [sample for sample in samples(box) if any(frame.name == EVALUATOR for frame in sample)]
    assert sum(bool(python_part(sample)) for sample in running) >= 0.99 * len(running)
    assert not [frame for sample in running for frame in python_part(sample) if "[unknown]" in frame.name or not frame.line]
    order = [name for sample in running for name in functions(sample) if re.fullmatch(r"f\d", name)]
    assert order == sorted(order) and len(set(order)) == 8


def test_names_outlast_an_exec(box, app):
    (box.path / "twice.py").write_text(APP + "if sys.argv[2:]: os.execv(sys.executable, [sys.executable, *sys.argv[:2]])")
    record(box, *FAST, DEBIAN, "twice.py", 0.1, "again")
    assert share(folded(box), r"py::handle:.*py::pack:", "deflate") == 1


def test_recursion_beyond_the_limit_is_marked_as_cut(box, bpf):
    record(box, *CLOCK, "-g", DEBIAN, "-c",
           "import sys; sys.setrecursionlimit(9999)\ndef f(n): return f(n - 1) if n else sum(range(5000000))\nf(6000)")
    assert share(folded(box), r"^\[[^;]*\];(py::f:<string>;){4000}", r"builtin_sum") == 1


def test_odd_and_overlong_names_and_line_tables(box, bpf):
    (box.path / "odd.py").write_text("""\
def f(): sum(range(1000000))
class Text(str): pass
for name, file in ("a:b\\0c\\x1b", "p:q"), ("n" * 5000, "long"), (Text("subclass"), "other"), ("g", "\\udcff.py"):
    f.__code__ = f.__code__.replace(co_qualname=name, co_filename=file)
    f()
exec(compile("x = [1]\\n" * 9000 + "f()", "huge", "exec"))
""")
    record(box, *FAST, DEBIAN, "odd.py")
    found = {frame for sample in samples(box) for frame in python_part(sample)}
    assert found >= {("py::a?b?c\\x1b:p:q", 1), (f"py::{'n' * 2000}...:long", 1), ("py::[unknown]:other", 1),
                     ("py::g:\\xff.py", 1), ("py::<module>:huge", 0)}


def test_calls_through_c_in_quick_succession(box, bpf, python):
    """The interpreter is entered and left all the time, and its records are half made in between."""
    (box.path / "quick.py").write_text("""\
def one(x): return x
def two():
    for i in range(50): yield i
def first(): sum(map(one, range(50)))
def second(): sum(two())
def main():
    for _ in range(10000): first(), second()
main()
""")
    record(box, *CLOCK, "-g", "-F", 10000, python, "-S", "quick.py")
    found = [" ".join(functions(sample)) for sample in samples(box)]
    inside = [number for number, stack in enumerate(found) if "main" in stack.split()]
    counts = Counter(found[inside[0]:inside[-1]])
    assert counts[""] <= 0.01 * counts.total()
    assert set(counts) <= {"", *(f"{top}main <module>" for top in ("", "first ", "second ", "one first ", "two second "))}


def test_python_frames_outlast_a_cut_in_the_native_stack(box, bpf):
    (box.path / "lost.c").write_text("""
        __attribute__((noinline)) static void spin(void) { for (volatile int i = 0; i < 50000000; i++); }
        void lose_way(void) { __asm__ volatile(".cfi_escape 0x0f, 1, 0xff"); spin(); }""")
    record(box, *CLOCK, "-g", DEBIAN, "-c", f"import ctypes\ndef f(): ctypes.CDLL('{box.build('lost.so', 'lost.c', '-shared')}').lose_way()\nf()")
    assert share(folded(box), rf"^\[[^;]*\];py::<module>:<string>;py::f:<string>;{EVALUATOR};lose_way;spin", "spin$") == 1


def test_numpy(box, bpf):
    record(box, *FAST, DEBIAN, "-c", "import numpy\ndef order(a): numpy.sort(a)\norder(numpy.random.rand(1000000))")
    found = folded(box)
    assert share(found, r"^_start;.*;py::order:.*;py::sort:[^;]*/fromnumeric.py;.*_multiarray_umath", "py::order:") > 0.9
    assert share(found, "py::", EVALUATOR) >= 0.99
    assert share(found, r"py::[^;]*\[unknown\]") == 0


def test_the_recording_needs_nothing_else_and_perf_opens_it(box, app, perf):
    python = shutil.copy(DEBIAN, box.path / "copy")
    count = record(box, *FAST, python, app, 0.1).samples
    before = folded(box)
    assert len(stacks(box, perf=perf)) == count
    assert re.search(r"\(py::pack:.*app.py\)", box.run(perf, "script", "-F", "ip,dso").stdout)
    box.run("rm", "-rf", python, app, "home/.debug")
    assert folded(box) == before and share(before, r"py::handle:.*py::pack:", "deflate") == 1


def test_pprof_keeps_names_and_lines(box, app):
    need(READERS / "pprof")
    record(box, *FAST, DEBIAN, app, 0.05)
    box.tacho("export", "--format", "pprof", "-o", "profile.pb.gz")
    assert re.search(r"py::<module>:\S*app.py \S*app.py:12$", box.run(READERS / "pprof", "-top", "-lines", "profile.pb.gz").stdout, re.M)


def test_each_file_of_a_series_and_a_killed_recording_have_the_names(box, app):
    process = start(box, DEBIAN, app, 60)
    recorder = Recorder(box, *FAST, "--switch-output=20K", "-p", process.pid)
    wait_until(lambda: len(list(box.path.glob("perf.data.2*"))) >= 2)
    recorder.process.kill()
    recorder.process.wait()
    recorder = Recorder(box, *FAST, "-p", process.pid, output="killed.data")
    wait_until(lambda: recorder.file.stat().st_size > 50000)
    recorder.process.kill()
    recorder.process.wait()
    for file in sorted(box.path.glob("perf.data.2*"))[1], recorder.file:
        found = samples(box, "-i", file)
        assert sum("handle" in functions(sample) for sample in found) >= 0.99 * len(found) > 0


def test_an_unknown_version_gets_native_frames_and_a_note(box, app):
    """Its memory is laid out as that of a known one, which must not count."""
    version = int(box.run(DEBIAN, "-c", "import sys; print(sys.hexversion)").stdout)
    image = Path(DEBIAN).read_bytes()
    Path(shutil.copy(DEBIAN, box.path / "future")).write_bytes(image.replace(struct.pack("Q", version), struct.pack("Q", 0x036300f0)))
    assert "this Python 3.99 shows only the interpreter's C functions" in record(box, *FAST, "./future", app, 0.05).messages
    found = folded(box)
    assert share(found, "py::") == 0 and share(found, "^_start;.*deflate") > 0.05
    top = box.tacho("top", *CLOCK, "-g", "--stdio", "-d", 60, "--", "./future", app, 0.05)
    assert "this Python 3.99 shows only" in top.stdout + top.stderr


@pytest.mark.parametrize("name, flags", [("python3.14", ""), ("python3.14t", "-Xperf"), ("python3.99", "-Xperf")])
def test_only_a_started_python_that_cannot_be_read_gets_x_perf(box, bpf, name, flags):
    (box.path / name).write_text('#!/bin/sh\necho "$@"\n')
    (box.path / name).chmod(0o755)
    assert box.tacho("record", *CLOCK, "-g", f"./{name}").stdout.strip() == flags


def test_the_newest_python_has_frames_one_way_or_the_other(box, app):
    newest = NEWEST_PERF.with_name("python3-new")
    need(newest)
    assert "shows only" not in record(box, *FAST, newest, app, 0.1).messages
    assert share(folded(box), r"py::handle:.*py::pack:", "deflate") == 1


def test_frames_of_x_perf_are_not_doubled(box, app):
    need(NEWER["3.13"])
    process = start(box, NEWER["3.13"], "-Xperf", app, 60)
    try:
        record(box, *FAST, "-p", process.pid, "--", "sleep", 0.2)
    finally:
        Path(f"/tmp/perf-{process.pid}.map").unlink()
    assert {tuple(frame.line for frame in python_part(sample)) for sample in samples(box)
            if any("deflate" in frame.name for frame in sample)} == {(5, 10, 12)}


@pytest.mark.parametrize("privileged", [True, False], ids=["bpf", "x-perf"])
def test_hiding_the_interpreter_moves_self_to_python_functions(box, app, privileged):
    need(NEWER["3.13"])
    if not privileged:
        box.prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    assert ("-Xperf" in record(box, *CLOCK, "-g", NEWER["3.13"], app, 0.3).messages) != privileged
    plain, hidden = samples(box), samples(box, "--hide-interpreter")
    assert [functions(sample) for sample in plain] == [functions(sample) for sample in hidden]
    assert all(after == before for before, after in zip(plain, hidden) if not python_part(before))
    in_score = [sample for sample in hidden if functions(sample)[:1] == ["score"]]
    own = sum(sample[0].name.startswith("py::score:") for sample in in_score)
    assert own > 0.8 * len(in_score) > 10 and not any("PyEval" in frame.name for sample in in_score for frame in sample)

    def output(command, *arguments):
        return box.tacho(command, "--hide-interpreter", *arguments).stdout

    for graph in "none", "caller":
        assert int(re.search(r"% +(\d+) .*py::score:", output("report", "--stdio", "-n", "--no-children", "-g", graph))[1]) == own
    assert output("script", "-G", "-F", "ip,sym").count("py::score:") == own
    assert len(samples(box, "--hide-interpreter", "--symbols", python_part(in_score[0])[0].name)) == own
    assert [sample[:2] for sample in hidden] == samples(box, "--hide-interpreter", "--max-stack", 2)
    assert re.search(r"py::handle:[^;]*;py::pack:[^;]*;zlib_compress.*deflate", output("export", "--format", "folded"))
    output("flame", "-i", "perf.data", "-o", "flame.svg")
    drawing = (box.path / "flame.svg").read_text()
    assert "py::score" in drawing and "PyNumber_Remainder" not in drawing and "long_mul" not in drawing
    if privileged:
        assert re.search(r"^ *[\d.]+% +app.py:3\b", output("report", "--stdio", "--no-children", "-g", "none", "-s", "srcline"), re.M)


def test_waits_with_the_interpreter_hidden(box, bpf):
    record(box, "-g", "--off-cpu", DEBIAN, "-c", "import time\ndef nap(): time.sleep(0.05)\nnap()")
    assert re.search(r"py::<module>:<string>;py::nap:<string>;[^;]*clock_nanosleep.*;\[[^;]*\] \d+$",
                     box.tacho("export", "--format", "folded", "--hide-interpreter").stdout, re.M)


def test_top(box, app):
    table = box.tacho("top", *CLOCK, "-g", "--hide-interpreter", "--stdio", "-z", "-d", 60, "--", DEBIAN, app, 0.2).stdout
    rows = {name: (float(total), float(own))
            for total, own, name in re.findall(r"^ *([\d.]+)% +([\d.]+)% .*\[python\] .*py::(\w+):", table, re.M)}
    assert rows["handle"][0] > 50 and rows["score"][1] > 0.8 * rows["score"][0] > 10, table
