"""Generated code is named from perf maps and jitdumps, without an inject step."""
import os
import platform
import re
import struct
import subprocess
from pathlib import Path

import pytest
from harness import need
from naming import BRIEF, assert_mostly, leaves, need_namespaces, perf_record, phases, record, report
from recordings import Event, Recording

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the workloads generate x86-64 code")

ROUNDS = ["round_0", "round_1", "round_2"]
SCRIPT = """function spinner(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0;
  return sum;
}
const start = process.cpuUsage();
while (process.cpuUsage(start).user < 300000) spinner(2000000);
"""


def noting_pid(*command):
    return ["sh", "-c", 'echo $$ >pid && exec "$@"', "sh", *command]


def take_map(box):
    """Removes the map of the process that noted its pid, and returns its text."""
    path = Path(f"/tmp/perf-{int((box.path / 'pid').read_text())}.map")
    text = path.read_text()
    path.unlink()
    return text


def test_a_map_is_stored_in_the_recording(box):
    record(box, *noting_pid(box.build("app", "jit.c", BRIEF)))
    take_map(box)
    assert_mostly(leaves(box), "jitted_loop")
    assert "[JIT] tid" in report(box).stdout


def test_a_map_names_a_recording_by_perf_and_its_absence_is_explained(box, perf):
    perf_record(box, perf, *noting_pid(box.build("app", "jit.c", BRIEF)))
    try:
        assert_mostly(leaves(box), "jitted_loop")
    finally:
        take_map(box)
    advice = report(box).stderr
    assert all(flag in advice for flag in ("--perf-prof", "DumpPerfMapAtExit", "-X perf", "DOTNET_PerfMapEnabled"))


@pytest.mark.parametrize("recorder", ["tacho", "perf"])
def test_a_forked_child_has_its_own_names_and_its_ancestors(box, perf, recorder):
    command = ["sh", "-c", f"{box.build('app', 'jit_forked.c', '-DMS=50')} >maps"]
    order = ["jitted_first", "jitted_by_child", "jitted_by_grandchild", "jitted_last"]
    record(box, *command) if recorder == "tacho" else perf_record(box, perf, *command)
    try:
        assert phases(leaves(box), "jitted_") == order
    finally:
        for path in set((box.path / "maps").read_text().split()):
            Path(path).unlink()
    assert phases(leaves(box), "jitted_") == (order if recorder == "tacho" else [])


def test_the_flags_are_listed_once_for_many_processes(box, perf):
    box.build("app", "jit.c", "-DMS=50")
    perf_record(box, perf, "sh", "-c", "for i in 1 2; do ./app & wait; rm /tmp/perf-$!.map; done")
    advice = report(box).stderr
    assert advice.count("have no name, in [JIT]") == 2 and advice.count("DOTNET_PerfMapEnabled") == 1


def test_two_containers_each_have_a_pid_1_and_a_map(box):
    need_namespaces(box)
    box.build("app", "jit.c", "-DMS=200")
    (box.path / "app2").write_bytes((box.path / "app").read_bytes().replace(b"jitted_loop", b"jitted_next"))
    (box.path / "app2").chmod(0o755)
    record(box, "sh", "-c", "for app in app app2; do unshare -mpf sh -c \"mount -t tmpfs none /tmp; ./$app\"; done")
    assert phases(leaves(box), "jitted_") == ["jitted_loop", "jitted_next"]


@pytest.mark.threads
def test_code_replaced_at_one_address_keeps_its_names_and_lines(box):
    record(box, box.build("app", "jit_replaced.c", BRIEF))
    box.run("sh", "-c", "rm jit-*.dump")
    assert phases(leaves(box), "round_") == ROUNDS
    assert sorted(re.findall(r"(round_\d) +code.js:(\d+)", report(box, "-s", "sym,srcline").stdout)) == [
        (name, str(10 + i)) for i, name in enumerate(ROUNDS)]


@pytest.mark.parametrize("clock", [[], ["-k", "monotonic"], ["-k", "realtime"]], ids=["default", "monotonic", "realtime"])
def test_a_dump_is_read_on_any_clock(box, clock):
    need("perf")
    perf_record(box, "perf", *clock, box.build("app", "jit_replaced.c", BRIEF))
    names = leaves(box)
    assert phases(names, "round_") == ROUNDS
    assert min(names.count(name) for name in ROUNDS) > len(names) / 8


def test_a_map_of_a_later_process_is_not_used(box):
    box.build("app", "jit.c", BRIEF, '-DMAP_FOLDER="."')
    record(box, "sh", "-c", "./app & echo $! >pid; wait; mv perf-$!.map kept")
    path = Path(f"/tmp/perf-{int((box.path / 'pid').read_text())}.map")
    path.write_text((box.path / "kept").read_text())
    try:
        done = report(box)
        assert "jitted_loop" not in done.stdout and "another process with the same pid" in done.stderr
        assert_mostly(leaves(box, "--symfs", "/"), "jitted_loop")
    finally:
        path.unlink()


CODE, HOSTNAME = 0x10000000, 3


def made_up(box, pid, times, dump=None, host=None):
    """A recording with a sample of generated code at each time. The dump is mapped at time 1000."""
    recording = Recording(Event())
    recording.mmap(2, pid, CODE, "//anon", length=0x10000)
    if dump:
        (box.path / f"jit-{pid}.dump").write_bytes(dump)
        recording.mmap(1000, pid, 2 * CODE, str(box.path / f"jit-{pid}.dump"))
    recording.features[HOSTNAME] = recording.text(host or platform.node())
    for time in times:
        recording.sample(time, pid, CODE + 31)
    (box.path / "perf.data").write_bytes(recording.as_file())


@pytest.mark.parametrize("host, age, doubt", [(None, -60, ""), (None, 60, "written after the recording"),
                                              ("elsewhere", -60, "recorded on another")])
def test_a_map_that_may_be_of_another_process_is_marked(box, host, age, doubt):
    pid = 2**30 + os.getpid()
    made_up(box, pid, [5000], host=host)
    path, written = Path(f"/tmp/perf-{pid}.map"), (box.path / "perf.data").stat().st_mtime + age
    path.write_text(f"{CODE:x} 100 JS:*spin /a.js:1:17\n")
    try:
        os.utime(path, (written, written))
        done = report(box)
        assert "JS:*spin" in done.stdout and doubt in done.stderr and ("same pid" in done.stderr) == bool(doubt)
        assert "same pid" not in report(box, "--symfs", "/").stderr
    finally:
        path.unlink()


def test_an_offset_into_generated_code_does_not_read_as_a_line(box):
    made_up(box, 7, [5000], dump_header(1000) + load(2000, CODE, b"JS:*spin /a.js:1:17"))
    assert "100.00%  JS:*spin /a.js:1:17 (no line, byte 0x1f)" in report(box, "-s", "srcline").stdout


def dump_header(time, mark=0):
    return struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, mark, 7, time, 0)


def load(time, address, name, size=None):
    body = struct.pack("<2I4Q", 7, 7, address, address, 256, time) + name + b"\0" + b"\x90" * 256
    return struct.pack("<2IQ", 0, 16 + len(body) if size is None else size, time) + body


@pytest.mark.parametrize("size", [0, 100, 400, 0x7fffffff])
def test_code_after_damage_in_a_dump_has_its_own_name(box, size):
    made_up(box, 7, [5000], dump_header(1000) + load(2000, CODE, b"replaced") + load(2500, CODE + 4096, b"other", size)
            + load(3000, CODE, b"running"))
    assert leaves(box) == ["running"] and "jitdump is damaged" in report(box).stderr


def test_damage_is_told_from_a_dump_that_is_cut_short(box):
    start = dump_header(1000) + load(2000, CODE + 4096, b"other")
    made_up(box, 7, [5000], start + load(3000, CODE, b"running", 0x7fffffff))
    assert "jitdump is damaged" in report(box).stderr
    made_up(box, 7, [5000], start + load(3000, CODE, b"running")[:-9])
    assert "jitdump is cut short" in report(box).stderr


def test_damage_that_the_recorder_saw_is_stored(box):
    record(box, "sh", "-c", f"{box.build('app', 'jit_replaced.c', BRIEF)} && echo no entry starts so >>$(echo jit-*.dump)")
    box.run("sh", "-c", "rm jit-*.dump")
    assert phases(leaves(box), "round_") == ROUNDS and "jitdump is damaged" in report(box).stderr


def test_the_time_of_day_in_a_v8_header_is_never_taken_for_the_uptime(box):
    uptime = 1_800_000_000_000_000  # 21 days in nanoseconds, and the year 2027 in microseconds
    made_up(box, 7, [1500, 2500], dump_header(uptime - 10**9, 0xdeadbeef) + load(uptime, CODE, b"first")
            + load(uptime + 1000, CODE, b"second"))
    assert leaves(box) == ["first", "second"]


@pytest.mark.once
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof", "--no-warnings"])
def test_node(box, flag):
    need("node")
    (box.path / "spin.js").write_text(SCRIPT)
    record(box, *noting_pid("node", flag, "spin.js"))
    if flag == "--perf-basic-prof":
        take_map(box)
    done = report(box, "-s", "sym,srcline")

    def share(pattern):
        return sum(map(float, re.findall(rf"([\d.]+)% .*{pattern}", done.stdout)))

    if flag == "--no-warnings":
        assert "--perf-prof" in done.stderr
        return
    assert share("spinner") > 25 and "--perf-prof" not in done.stderr
    if flag == "--perf-prof":
        assert share(r"spin\.js:3\b") > 0.8 * share("spinner")


@pytest.mark.once
def test_a_dump_that_node_finishes_after_the_recording(box):
    need("node")
    (box.path / "spin.js").write_text(SCRIPT + """
        const fs = require("fs");
        console.log("ready");
        while (!fs.existsSync("stop")) spinner(2000000);""")
    node = box.start("node", "--perf-prof", "spin.js", stdout=subprocess.PIPE)
    node.stdout.readline()
    record(box, "-k", "monotonic", "-p", node.pid, "--", box.build("timer", "chain.c"))
    (box.path / "stop").touch()
    node.communicate()
    names = leaves(box)
    assert sum("spinner" in name for name in names) > len(names) / 2
