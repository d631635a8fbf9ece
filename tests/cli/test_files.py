"""evlist, repair and inject, with stock perf as the oracle."""
import fcntl
import os
import random
import re
import signal
import struct
import subprocess
import termios
import time

import pytest
from harness import NEWEST_PERF, need, need_shared
from recorded import wait_until
from tracing import mount_tracefs

RECORD = ["record", "-N", "--no-bpf-event", "-o", "perf.data"]
SCRIPT = ["script", "-F", "tid,time,event,ip,sym"]

BUSY_JS = """function hot(n) {
  let s = 0;
  for (let i = 0; i < n; i++) s = (s * 31 + i) % 1000003;
  return s;
}
for (const start = process.cpuUsage().user; process.cpuUsage().user - start < 300000;) hot(300000);
"""


def without_comments(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def script(box, perf, path, *options):
    return box.run(perf, *(options or SCRIPT), "-i", path).stdout.splitlines()


def data_section(contents):
    return struct.unpack_from("<QQ", contents, 40)


@pytest.mark.parametrize("option", [[], ["-F"], ["-v"], ["-g"], ["--trace-fields"], ["-F", "--trace-fields"]])
def test_evlist_prints_what_perf_does(box, option):
    need(NEWEST_PERF)
    mount_tracefs(box)
    box.run(*box.prefix, NEWEST_PERF, *RECORD, "-B", "-k", "1", "--call-graph", "dwarf", "-d", "-W",
            "-e", "{cpu-clock,faults/period=7/},mem:0x1000:w,sched:sched_process_exec", "true")
    theirs = box.run(*box.prefix, NEWEST_PERF, "evlist", *option).stdout
    assert without_comments(box.tacho("evlist", *option).stdout) == without_comments(theirs) != []


def test_evlist_reads_a_pipe_and_keeps_names_harmless(box):
    piped = box.tacho("record", "-e", "cpu-clock/name=visible/", "-o", "-", "true", text=False).stdout
    listed = box.tacho("evlist", "-i", "-", input=piped.replace(b"visible", b"\033[2Jble"), text=False).stdout
    assert listed.startswith(b"\\x1b[2Jble\n")
    assert "--group" in box.tacho("evlist", "-g", "-v", status=129).stderr


@pytest.mark.parametrize("form", [[], ["-z"], ["--threads"], ["-o", "-"]], ids=["file", "zstd", "directory", "pipe"])
def test_a_whole_recording_of_any_form_keeps_its_samples(box, perf, form):
    need(NEWEST_PERF)
    with open(box.path / "piped.data", "wb") as piped:
        box.run(NEWEST_PERF, *RECORD, "-e", "cpu-clock,faults", "-o", "in.data", *form,
                box.build("chain", "chain.c", "-DMS=60"), stdout=piped)
    path = "piped.data" if "-" in form else "in.data"
    box.tacho("repair", path)
    copied, original = (sorted(line.split() for line in script(box, reader, name, "script", "-F", "tid,time,period,ip"))
                        for reader, name in ((perf, f"{path}.repaired"), (NEWEST_PERF, path)))
    assert copied == original and len(copied) > 100


def test_a_recording_cut_anywhere_keeps_what_came_before(box, perf):
    # On one CPU, since a cut could otherwise take the buffer that holds the mappings and keep another.
    box.run("taskset", "-c", min(os.sched_getaffinity(0)), "perf", *RECORD, "-e", "cpu-clock:u",
            box.build("chain", "chain.c", "-DMS=100"))
    whole = (box.path / "perf.data").read_bytes()
    offset, size = data_section(whole)
    options = ["script", "-F", "tid,time,ip,dso"]
    everything = script(box, perf, "perf.data", *options)
    counts = []
    for length in (offset + size // 2 + 3, offset + size, offset + size + 100):
        (box.path / "cut.data").write_bytes(whole[:length])
        said = box.tacho("repair", "-i", "cut.data", "-o", "out.data").stderr
        kept = script(box, perf, "out.data", *options)
        assert set(kept) <= set(everything) and f"wrote {len(kept)} samples" in said
        assert (box.path / "cut.data").read_bytes() == whole[:length]
        counts.append(len(kept))
    assert len(everything) // 4 < counts[0] < counts[1] == counts[2] == len(everything)


@pytest.mark.parametrize("recorder", ["tacho", "perf"])
@pytest.mark.parametrize("compression", [[], ["-z"]], ids=["plain", "zstd"])
def test_a_killed_recording_with_tracepoints_becomes_readable(box, recorder, compression):
    need("perf", NEWEST_PERF)
    mount_tracefs(box)
    busy = box.start("dd", "if=/dev/zero", "of=/dev/null", "bs=1234567")
    process = box.start(*box.prefix, box.program if recorder == "tacho" else recorder, "record", *compression, "-m", "16",
                        "-e", "syscalls:sys_enter_read", "-p", busy.pid)
    path, deadline = box.path / "perf.data", time.monotonic() + 60
    while not path.exists() or path.stat().st_size < 60000:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    process.wait()
    busy.kill()
    said = box.tacho("repair").stderr
    assert ("this machine's are used" in said) == (recorder == "perf")
    for perf in ("perf", NEWEST_PERF):
        lines = script(box, perf, "perf.data.repaired", "script", "-F", "event,trace")
        assert f"wrote {len(lines)} samples" in said and len(lines) > 100
        assert sum(f"count: 0x{1234567:08x}" in line for line in lines) > len(lines) - 20


def test_samples_outlive_formats_that_cannot_be_had(box, perf):
    mount_tracefs(box)
    box.run(*box.prefix, "perf", *RECORD, "-e", "syscalls:sys_enter_write", "dd", "if=/dev/zero", "of=/dev/null", "count=9",
            "status=none")
    whole = (box.path / "perf.data").read_bytes()
    (box.path / "cut.data").write_bytes(whole[:sum(data_section(whole))])
    (box.path / "empty/events").mkdir(parents=True)
    assert "fields will not show" in box.tacho("--tracefs", "empty", "repair", "cut.data").stderr
    lines = script(box, perf, "cut.data.repaired", "script", "-F", "event,trace")
    assert len(lines) == 9 and all(line.endswith("[NO FORMAT]") for line in lines)


def test_records_that_would_stop_perf_are_left_out(box, perf):
    box.run("perf", *RECORD, "-e", "cpu-clock:u,task-clock:u", box.build("chain", "chain.c", "-DMS=40"))
    contents = bytearray((box.path / "perf.data").read_bytes())
    at, size = data_section(contents)
    samples, end = [], at + size
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", contents, at)
        samples += [at] * (kind == 9)
        at += length
    struct.pack_into("<I", contents, samples[3], 60)  # a type from the future
    struct.pack_into("<Q", contents, samples[5] + 32, 2**60)  # an id that no event has
    (box.path / "bad.data").write_bytes(contents)
    said = box.tacho("repair", "bad.data").stderr
    assert "damaged records: 1" in said and "stops at: 1" in said
    assert len(script(box, perf, "bad.data.repaired")) == len(samples) - 2


@pytest.mark.parametrize("command", ["repair", "inject"])
def test_the_input_is_never_replaced(box, command):
    box.tacho("record", "-e", "cpu-clock", "-o", "a.old", "true")
    before = (box.path / "a.old").read_bytes()
    (box.path / "a").write_text("precious")
    os.link(box.path / "a.old", box.path / "link")
    for output in ("a.old", "link", "a"):
        assert "would replace the input" in box.tacho(command, "-i", "a.old", "-o", output, status=129).stderr
    box.tacho(command, "-i", "a", "-o", "b", status=1)
    assert (box.path / "a.old").read_bytes() == before
    assert sorted(path.name for path in box.path.iterdir()) == ["a", "a.old", "home", "link"]


def read_through_ctrl_c(box, whole, *command):
    reader = box.start(box.program, *command, "-i", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=False,
                       preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    reader.stdin.write(whole[:16])
    reader.stdin.flush()
    wait_until(lambda: not any(fcntl.ioctl(reader.stdin, termios.FIONREAD, bytes(4))))
    reader.send_signal(signal.SIGINT)
    output, _ = reader.communicate(whole[16:])
    assert reader.returncode == 0
    return output


@pytest.mark.parametrize("command", [("report",), ("script",), ("export", "--format", "folded", "-o", "-")])
def test_the_ctrl_c_that_ends_a_piped_recording_does_not_stop_its_report(box, command):
    whole = box.tacho("record", "-e", "page-faults:u", "-c", 1, "-o", "-", "true", text=False).stdout
    assert read_through_ctrl_c(box, whole, *command) == box.tacho(*command, "-i", "-", input=whole, text=False).stdout != b""


@pytest.mark.parametrize("command", [("repair",), ("inject",), ("inject", "--jit")])
def test_the_ctrl_c_that_ends_a_piped_recording_does_not_lose_it(box, command):
    whole = box.tacho("record", "-e", "page-faults:u", "-c", 1, "-o", "-", "true", text=False).stdout
    read_through_ctrl_c(box, whole, *command, "-o", "copy")
    assert box.tacho("script", "-i", "copy").stdout == box.tacho("script", "-i", "-", input=whole, text=False).stdout.decode() != ""


def test_an_interrupted_repair_leaves_nothing_behind(box):
    try:
        os.close(os.open(box.path, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("needs a file system with O_TMPFILE")
    os.mkfifo(box.path / "input")
    repair = box.start(box.program, "repair", "input")
    with open(box.path / "input", "wb"):  # it creates its output before it opens this
        repair.terminate()
        repair.wait()
    assert sorted(path.name for path in box.path.iterdir()) == ["home", "input"]


@pytest.mark.once
@pytest.mark.parametrize("name", ["quipper-intel-pt-4.14", "eclipse-v1-magic-i686-3.2", "lpd-sleep-compressed2-pipe",
                                  "tracepoints-pipe", "osp-hybrid-6.18", "hiperf-fp-compress",
                                  "quipper-armv7-perf-3.14-3.8", "chromeos-piped-production"])
def test_files_of_other_machines_become_readable(box, perf, name):
    need("zstd")
    box.run("zstd", "-d", need_shared(f"corpus/{name}.data.zst"), "-o", "in.data")
    said = box.tacho("repair", "in.data").stderr
    counted = re.search(r"SAMPLE events: +(\d+)", box.run(perf, "report", "--stats", "-i", "in.data.repaired").stdout)
    assert f"wrote {counted[1]} samples" in said


def record_node(box, *recorder):
    need("node", recorder[0])
    (box.path / "busy.js").write_text(BUSY_JS)
    box.run(*recorder, "-e", "cpu-clock:u", "-o", "in.data", "node", "--perf-prof", "busy.js")


def generated(box, perf, path):
    """The samples in generated code."""
    lines = script(box, perf, path, "script", "-F", "time,ip,sym,symoff,dso")
    return [line for line in lines if "jitted-" in line]


@pytest.mark.once
def test_injected_code_has_the_names_that_perf_gives_it(box, perf):
    record_node(box, "perf", *RECORD, "-k", "1")
    box.tacho("inject", "--jit", "-i", "in.data", "-o", "ours.data")
    ours = generated(box, perf, "ours.data")
    read_by_us = generated(box, box.program, "ours.data")
    assert sum("hot" in line for line in read_by_us) == sum("hot" in line for line in ours)
    for image in box.path.glob("jitted-*.so"):
        image.unlink()
    box.run("perf", "inject", "--jit", "-i", "in.data", "-o", "theirs.data")
    assert ours == generated(box, perf, "theirs.data")
    assert sum("hot" in line for line in ours) > 200


def test_injected_code_has_its_bytes_lines_and_frames(box):
    need("readelf", "addr2line", "perf")
    record_node(box, box.program, "record", "-k", "1")
    piped = box.tacho("inject", "-j", input=(box.path / "in.data").read_bytes(), text=False).stdout
    (box.path / "out.data").write_bytes(piped)
    hits = re.findall(r"\*hot.*\+0x(\w+) \((.*)\)", "\n".join(generated(box, "perf", "out.data")))
    offset, image = max(set(hits), key=hits.count)
    assert box.run("readelf", "-aw", image).stderr == ""
    box.run("objcopy", "-O", "binary", "-j", ".text", image, "code")
    assert (box.path / "code").read_bytes() in next(box.path.glob("jit-*.dump")).read_bytes()
    line = box.run("addr2line", "-e", image, "-j", ".text", offset).stdout
    assert line.endswith(":3\n")  # node 18 garbles the file's name


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64")
def test_code_replaced_at_one_address_keeps_each_name_and_line(box, perf):
    box.run(perf, *RECORD, "-k", "1", "-e", "cpu-clock:u", box.build("jit", "jit_replaced.c", "-DMS=50"))
    box.tacho("inject", "-j", "-i", "perf.data", "-o", "out.data")
    hits = re.findall(r"(round_\d)\+\w+ \((.*)\)", "\n".join(generated(box, perf, "out.data")))
    assert hits == sorted(hits) and len(set(hits)) == 3
    for name, image in set(hits):
        assert hits.count((name, image)) > 100
        assert box.run("addr2line", "-fe", image, "-j", ".text", "3").stdout.split() == [name, f"code.js:1{name[-1]}"]


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64")
def test_damage_gives_an_error_or_a_result(box):
    box.run("perf", *RECORD, "-k", "1", "-g", "-e", "cpu-clock:u,faults:u", box.build("jit", "jit_replaced.c", "-DMS=2"))
    originals = {path: path.read_bytes() for path in (box.path / "perf.data", *box.path.glob("jit-*.dump"))}
    chance, statuses = random.Random(1), set()
    for _ in range(40):
        for path, original in originals.items():
            damaged = bytearray(original)
            for _ in range(1 + len(original) // 500):
                damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 9, 128, 255])
            path.write_bytes(damaged)
        for command in (["inject", "-j", "-o", "out.data"], ["evlist", "-v"], ["buildid-list"]):
            statuses.add(box.tacho(*command, "-i", "perf.data", status=None).returncode)
    assert {0} <= statuses <= {0, 1}


def test_inject_explains_what_it_lacks(box):
    record_node(box, "perf", *RECORD)
    assert "-k 1" in box.tacho("inject", "-j", "-i", "in.data", "-o", "out.data").stderr
    assert sum("hot" in line for line in generated(box, "perf", "out.data")) > 200
    next(box.path.glob("jit-*.dump")).unlink()
    assert "before its jitdump is removed" in box.tacho("inject", "-j", "-i", "in.data", "-o", "no.data", status=1).stderr
    assert not (box.path / "no.data").exists()
    box.tacho("record", "-e", "cpu-clock", "true")
    assert "--perf-prof" in box.tacho("inject", "-j", "-i", "perf.data", "-o", "out.data").stderr
    assert "not built" in box.tacho("inject", "--itrace", status=129).stderr
