"""Java, node and Python with no flags of the user's: names, whole stacks, no litter, and no harm."""
import ctypes
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import NEWEST_PERF, WORKLOADS, need, need_root
from recorded import CLOCK, Recorder, let_run, record
from runtime_stacks import folded, share

NEWEST_PYTHON = NEWEST_PERF.with_name("python3-new")
SPIN = ("-XX:-Inline", "Spin")
IN_LEAF = r";JavaMain;.*;StubRoutines[^;]*(;Interpreter|;[^;]*Spin.(main|middle)[^;]*){2};long Spin.leaf"
JAVASCRIPT = """\
function leaf(x) { for (let i = 0; i < 1e6; i++) x = (x * 33 + i) | 0; return x; }
function outer() { for (let x = 0; process.cpuUsage().user < 5e5;) x = leaf(x); }
console.log(process.pid);
if (process.argv[2] == "fork") require("child_process").fork(__filename);
outer();
"""
PYTHON = """\
import os, time
def leaf():
    for i in range(100000): i * i % 7
def outer():
    end = time.process_time() + 0.3
    while time.process_time() < end: leaf()
child = os.fork()
print(os.getpid(), flush=True)
outer()
if child: os.wait()
"""


@pytest.fixture(scope="module")
def spin_class(tmp_path_factory):
    need("java", "javac")
    folder = tmp_path_factory.mktemp("java")
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", folder, WORKLOADS / "Spin.java"], check=True)
    return folder / "Spin.class"


@pytest.fixture
def java(box, spin_class):
    """Starts a JVM, and returns when it runs compiled code."""
    shutil.copy(spin_class, box.path)

    def start(*flags, prefix=()):
        process = box.start(*prefix, "java", *flags, *SPIN, 60000, stdout=subprocess.PIPE)
        process.stdout.readline()
        let_run(process, 0.1)
        return process

    return start


def assert_undisturbed(box, process):
    """SIGQUIT would have killed it, or made it print its threads."""
    (box.path / "stop").touch()
    assert process.communicate(timeout=60)[0] == "" and process.returncode == 0


def litter(*pids):
    return [path for pid in pids for path in (f"/tmp/perf-{pid}.map", f"/tmp/.attach_pid{pid}") if os.path.exists(path)]


def named(stacks):
    """Of the samples in generated code."""
    return 1 - share(stacks, r"\[JIT[^;]*$", r"(Spin\.|Interpreter|JS:|\[JIT)[^;]*$")


def stand_in(box, name, release=None):
    """A program of that name which prints its arguments."""
    (box.path / "bin").mkdir(exist_ok=True)
    (box.path / "bin" / name).write_text('#!/bin/sh\necho "$PYTHONPERFSUPPORT" "$@"\n')
    (box.path / "bin" / name).chmod(0o755)
    if release:
        (box.path / "release").write_text(f'IMPLEMENTOR="x"\nJAVA_VERSION="{release}"\n')
    box.env["PATH"] = f"{box.path}/bin:{box.env['PATH']}"


JAVA_MAP = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
NODE_MAP = "--perf-basic-prof --no-logfile-per-isolate --logfile=+"


@pytest.mark.parametrize("options, command, release, added", [
    ("", "java A", "17.0.1", JAVA_MAP),
    ("-g", "java -jar a.jar", "21", f"{JAVA_MAP} -XX:+PreserveFramePointer"),
    ("-g", "java A", "11.0.2", "-XX:+PreserveFramePointer"),
    ("", "java A", "1.8.0_412", ""),
    ("", "java -cp x -XX:+DumpPerfMapAtExit A", "17", ""),
    ("-g --no-runtime-flags", "java A", "17", ""),
    ("", "javac A.java", "17", ""),
    ("", "node a.js --log", None, NODE_MAP),
    ("", "node -r b --perf_prof a.js", None, ""),
    ("", "node --logfile=mine --prof a.js", None, ""),
    ("-g", "nodejs a.js", None, f"{NODE_MAP} --interpreted-frames-native-stack"),
    ("--call-graph dwarf", "python3.12 a.py", None, "1 -Xperf"),
    ("--call-graph dwarf", "python3.13t a.py", None, "1 -Xperf"),
    ("--call-graph dwarf", "python3.12 -X perf_jit a.py", None, ""),
    ("--call-graph dwarf", "python3.11 a.py", None, ""),
    ("--call-graph dwarf", "python3 a.py", None, "1 -Xperf"),
    ("--call-graph dwarf", "python a.py", None, ""),
    ("", "python3.12 a.py", None, ""),
])
def test_which_flags_are_added(box, options, command, release, added):
    name, *arguments = command.split()
    stand_in(box, name, release)
    done = box.tacho("record", *CLOCK, *options.split(), name, *arguments)
    assert done.stdout.split() == added.split() + arguments
    assert done.stderr.count("--no-runtime-flags") == bool(added)
    assert added in done.stderr
    assert ("recursion" in done.stderr) == ("-Xperf" in added)


def test_flags_in_the_environment_are_the_users(box):
    stand_in(box, "node")
    box.env["NODE_OPTIONS"] = "--no-warnings --perf-prof"
    assert box.tacho("record", *CLOCK, "node", "a.js").stdout.split() == ["a.js"]


@pytest.mark.once
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_started_java(box, java, user):
    if user == "ordinary":
        box.drop_root()
    pid = box.tacho("record", *CLOCK, "-g", "java", *SPIN, 700).stdout.strip()
    stacks = folded(box)
    assert share(stacks, IN_LEAF, "Spin.leaf") > 0.9 and share(stacks, "truncated") < 0.1
    assert named(stacks) > 0.99 and not litter(pid)


@pytest.mark.once
def test_java_that_is_stopped_with_the_recording(box, java):
    recorder = Recorder(box, *CLOCK, "java", *SPIN, 60000, stdout=subprocess.PIPE)
    process = type("Process", (), {"pid": int(recorder.process.stdout.readline())})
    let_run(process, 0.3)
    recorder.interrupt()
    assert named(folded(box)) > 0.99 and not litter(process.pid)


@pytest.mark.once
def test_java_started_by_a_script(box, java):
    done = box.tacho("record", *CLOCK, "sh", "-c", f"java {' '.join(SPIN)} 1500; true")
    assert named(folded(box)) > 0.9 and not litter(done.stdout.strip()) and done.stdout.strip().isdigit()


@pytest.mark.once
@pytest.mark.parametrize("flags", ["", "-Xrs", "-XX:-UsePerfData"])
def test_an_attached_jvm_is_asked_for_its_map(box, java, flags):
    process = java(*flags.split())
    for _ in "before it listens", "after":
        record(box, *CLOCK, "-p", process.pid, "--duration", "0.2")
        assert named(folded(box)) > 0.99 and not litter(process.pid)
    assert_undisturbed(box, process)


@pytest.mark.once
def test_a_jvm_of_another_user_with_its_own_tmp_and_pids(box, java):
    need_root()
    box.path.chmod(0o755)
    inside = 'mount -t tmpfs none /tmp && exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"'
    outer = box.start("unshare", "-mpf", "--kill-child", "--mount-proc", "sh", "-c", inside, "sh",
                      "java", "-cp", "/proc/self/cwd", *SPIN, 60000, stdout=subprocess.PIPE)
    assert outer.stdout.readline() == "1\n"
    pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
    record(box, *CLOCK, "-p", pid, "--duration", "0.3")
    assert named(folded(box)) > 0.99
    assert sorted(os.listdir(f"/proc/{pid}/root/tmp")) == [".java_pid1", "hsperfdata_nobody"]
    os.kill(int(pid), signal.SIGKILL)


@pytest.mark.once
@pytest.mark.parametrize("tmp", ["missing", "a link"])
def test_a_jvm_with_its_own_root(box, java, tmp):
    """A link means what it does in that root. With the trigger file elsewhere, the JVM would print its threads."""
    need_root()
    inside = """mount -t tmpfs none root
        for name in usr bin lib lib64 etc proc dev; do
            if [ -e /$name ]; then mkdir root/$name; mount --rbind /$name root/$name; fi
        done
        mkdir root/scratch; cp Spin.class root
    """ + "ln -s /scratch root/tmp\n" * (tmp == "a link") + 'exec chroot root "$@"'
    (box.path / "root").mkdir()
    process = java(prefix=("unshare", "-m", "sh", "-ec", inside, "sh"))
    messages = record(box, *CLOCK, "-p", process.pid, "--duration", "0.2").messages
    assert "Cannot reach its /tmp" in messages if tmp == "missing" else named(folded(box)) > 0.99
    Path(f"/proc/{process.pid}/root/stop").touch()
    assert_undisturbed(box, process)


@pytest.mark.once
@pytest.mark.parametrize("flags", ["-XX:+DisableAttachMechanism", "-XX:+DisableAttachMechanism -Xrs",
                                   "@options", "@options -XX:-UsePerfData"])
def test_a_jvm_that_forbids_attaching_gets_no_signal(box, java, flags):
    (box.path / "options").write_text("-XX:+DisableAttachMechanism\n")
    process = java(*flags.split())
    messages = record(box, *CLOCK, "-p", process.pid, "--duration", "0.1").messages
    assert f"the JVM {process.pid} did not give the names" in messages
    assert_undisturbed(box, process)


@pytest.mark.once
def test_a_stopped_jvm_gets_no_signal_and_neither_does_one_that_is_to_be_left_alone(box, java):
    process = java()
    record(box, *CLOCK, "--no-runtime-flags", "-p", process.pid, "--duration", "0.1")
    process.send_signal(signal.SIGSTOP)
    assert "stopped" in record(box, *CLOCK, "-p", process.pid, "--duration", "0.1").messages
    process.send_signal(signal.SIGCONT)
    assert not os.path.exists(f"/tmp/.java_pid{process.pid}")
    assert_undisturbed(box, process)


@pytest.mark.once
def test_a_jvm_that_takes_the_signal_late_still_finds_its_trigger(box, java):
    """As in a paused container. Here only the thread that takes signals is held."""
    seize, interrupt, detach = 0x4206, 0x4207, 17
    ptrace = ctypes.CDLL(None).ptrace
    process = java()
    tid, = (int(comm.parent.name) for comm in Path(f"/proc/{process.pid}/task").glob("*/comm")
            if comm.read_text() == "Signal Dispatch\n")
    assert ptrace(seize, tid, None, None) == ptrace(interrupt, tid, None, None) == 0
    messages = record(box, *CLOCK, "-p", process.pid, "--duration", "0.01").messages
    assert ptrace(detach, tid, None, None) == 0 and "timed out" in messages
    let_run(process, 0.1)
    assert_undisturbed(box, process)
    os.unlink(f"/tmp/.attach_pid{process.pid}")


def test_a_program_that_only_loads_a_library_of_that_name_gets_no_signal(box):
    (box.path / "empty.c").write_text("int unused;\n")
    box.env["LD_PRELOAD"] = box.build("libjvm.so", "empty.c", "-shared")
    process = box.start("sleep", 60)
    del box.env["LD_PRELOAD"]
    record(box, *CLOCK, "-p", process.pid, "--duration", "0.1")
    assert process.poll() is None


@pytest.mark.once
def test_top_names_java(box, java):
    done = box.tacho("top", "--stdio", "-d", "0.3", *CLOCK, "--", "java", *SPIN, 1000)
    assert "Spin.leaf" in done.stdout and not litter(re.search(r"^\d+$", done.stderr, re.M)[0])


@pytest.mark.once
@pytest.mark.parametrize("command", ["node --no-turbo-inlining app.js fork", "./app.js"])
def test_started_node(box, command):
    need("node")
    (box.path / "app.js").write_text("#!/usr/bin/env node\n" + JAVASCRIPT)
    (box.path / "app.js").chmod(0o755)
    pids = box.tacho("record", *CLOCK, "-g", *command.split()).stdout.split()
    stacks = folded(box)
    assert share(stacks, r"outer [^;]*app.js", r"leaf [^;]*app.js") > 0.9 and share(stacks, "truncated") < 0.1
    assert named(stacks) > 0.99
    assert len(pids) == 1 + ("fork" in command) and not litter(*pids)
    assert sorted(os.listdir(box.path)) == ["app.js", "home", "perf.data"]


@pytest.mark.once
def test_each_file_of_a_series_names_the_code_that_is_new_in_it(box):
    need("node")
    late = """function spin(name, until) { eval(`(function ${name}() {
                  while (process.cpuUsage().user < until) for (let i = 0; i < 1e6; i++); })`)(); }
              spin("early", 2e5);
              process.kill(process.ppid, "SIGUSR2");
              const later = () => require("fs").readdirSync(".").some(name => /^perf.data.\\d/.test(name))
                  ? setTimeout(() => spin("late", 6e5), 500) : setTimeout(later, 10);
              later();"""
    record(box, *CLOCK, "--switch-output", "node", "-e", late)
    max(box.path.glob("perf.data.*")).rename(box.path / "perf.data")
    assert share(folded(box), "late ") > 0.5


@pytest.mark.once
def test_the_map_stays_for_a_recording_without_names(box):
    need("node")
    pid = box.tacho("record", *CLOCK, "--no-symbols", "node", "-p", "process.pid").stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")


@pytest.mark.once
@pytest.mark.parametrize("as_script", [False, True])
def test_started_python_without_privilege(box, as_script):
    need(NEWEST_PYTHON)
    (box.path / "app.py").write_text(f"#!{NEWEST_PYTHON}\n{PYTHON}")
    (box.path / "app.py").chmod(0o755)
    if not os.geteuid():  # an ordinary user might not reach this Python
        box.prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    pids = box.tacho("record", *CLOCK, "-g", *(["./app.py"] if as_script else [NEWEST_PYTHON, "app.py"])).stdout.split()
    stacks = folded(box)
    assert share(stacks, r"py::<module>:.*;py::outer:.*;py::leaf:[^;]*app.py") > 0.8
    assert share(stacks, r"py::<module>:.*;py::outer:", "py::leaf") > 0.95
    assert len(pids) == 2 and not litter(*pids)
