"""Plain -g on deep stacks: by the BPF program with privilege, and by copies that adapt without it."""
import os
import platform
import re
import signal
import time
from pathlib import Path

import pytest
from deep_stacks import FLAGS, leaf_stacks, wholeness
from harness import BUILD, need_root
from recorded import CLOCK, Recorder, let_run, record, script, stacks, wait_until


def build(box, *flags, **options):
    return box.build("app", "deep.c", *FLAGS, *flags, **options)


@pytest.mark.parametrize("place, depth", [("main", 4200), ("thread", 600), ("signal", 100), ("coroutine", 40)])
def test_every_stack_is_whole_from_the_first_sample(box, bpf, place, depth):
    # A sample may send 4 MiB. The ring holds all fifteen, so none is lost however late the recorder gets a CPU.
    written = record(box, *CLOCK, "-g", "-F", 100, "-m", "128M", build(box), place, depth, 150)
    assert all(wholeness(box, place, depth)) and not written.lost and "cut" not in written.messages


def test_untouched_pages_are_passed_over(box, bpf):
    record(box, *CLOCK, "-g", build(box, "-DFRAME_BYTES=20000"), "thread", 50, 100)
    assert all(wholeness(box, "thread", 50))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86")
def test_32_bit_threads(box, bpf):
    app = build(box, "-static", compiler="i686-linux-gnu-gcc")
    try:
        box.run(app, "main", 1, 0)
    except OSError:
        pytest.skip("needs a kernel that runs 32-bit programs")
    record(box, *CLOCK, "-g", app, "thread", 200, 100)
    assert all(wholeness(box, "thread", 200))


def test_copies_of_a_coroutine_grow_until_it_is_whole(box, bpf):
    app = box.start(build(box), "coroutine", 200, 60000)
    recorder = Recorder(box, *CLOCK, "-g", "-p", app.pid)
    wait_until(lambda: any("in_coroutine" in stack for stack in leaf_stacks(box)))
    recorder.interrupt()
    verdicts = wholeness(box, "coroutine", 200)
    assert not verdicts[0] and verdicts[-1]


@pytest.mark.parametrize("frame_bytes, depth, reason", [(8, 8100, "more frames than the limit"),
                                                        (4000, 2200, "deeper than the bytes copied")])
def test_stacks_beyond_the_limits_are_marked(box, bpf, frame_bytes, depth, reason):
    record(box, *CLOCK, "-g", "-F", 250, build(box, f"-DFRAME_BYTES={frame_bytes}"), "thread", depth, 60)
    assert not any(wholeness(box, "thread", depth))
    assert reason in box.tacho("report", "--stdio", "-g", "none").stdout


def test_the_file_has_only_ordinary_call_chains(box, bpf, perf):
    written = record(box, *CLOCK, "-g", build(box), "main", 100, 100)
    assert not re.search("STACK_USER|REGS_USER|RAW|\n.", box.run(perf, "evlist", "-v").stdout)
    found = stacks(box, "--max-stack", 200, perf=perf)
    assert len(found) == written.samples and (box.path / "perf.data").stat().st_size < 50000 + 1000 * len(found)
    assert all(stack[-1] == "_start" for stack in found if "descend" in stack)


@pytest.mark.parametrize("events", [(), ("-e", "task-clock:u")])
def test_losses_are_counted_and_falsify_no_stack(box, bpf, perf, events):
    app = box.start(build(box), "thread", 20, 60000)
    recorder = Recorder(box, *CLOCK, *events, "-g", "-m", "128K", "-p", app.pid)
    for number in signal.SIGSTOP, signal.SIGCONT, signal.SIGSTOP, signal.SIGCONT:
        recorder.process.send_signal(number)
        let_run(app, 0.35 if number == signal.SIGSTOP else 0.04)
    written = recorder.interrupt()
    assert written.lost > 50 and len(script(box, "tid", perf=perf)) == written.samples
    assert written.samples + written.lost > 680 * (1 + bool(events))
    assert all(wholeness(box, "thread", 20))
    assert "PERF_RECORD_LOST" in box.run(perf, "script", "--show-lost-events").stdout


def test_a_stack_larger_than_the_ring_comes_in_parts(box, bpf):
    app = box.start("taskset", "-c", min(os.sched_getaffinity(0)), build(box), "main", 300, 60000)
    recorder = Recorder(box, *CLOCK, "-g", "-m", "128K", "-p", app.pid)
    wait_until(lambda: any("_start" in stack for stack in leaf_stacks(box)))
    recorder.interrupt()
    assert not wholeness(box, "main", 300)[0]


def test_waits_have_whole_stacks(box, bpf):
    app = build(box)
    record(box, "--off-cpu", app, "asleep", 300, 50)
    assert all(wholeness(box, "asleep", 300))


def is_idle(process):
    try:
        return all(re.search("futex|poll", wchan.read_text()) for wchan in Path(f"/proc/{process.pid}/task").glob("*/wchan"))
    except OSError:  # a thread has just ended
        return False


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere, /proc shows too few registers")
def test_a_thread_that_sleeps_at_the_attach_has_a_whole_stack(box, bpf):
    app = box.start(build(box), "asleep", 300, 60000)
    wait_until(lambda: "nanosleep" in Path(f"/proc/{app.pid}/wchan").read_text())
    recorder = Recorder(box, "--off-cpu", "-p", app.pid)
    # Its stack is read after the mappings, and only the time from then on counts.
    wait_until(lambda: is_idle(recorder.process))
    recorder.interrupt()
    assert all(wholeness(box, "asleep", 300))


def test_top_shows_the_outermost_callers(box, bpf):
    table = box.tacho("top", *CLOCK, "-g", "--stdio", "-z", "-d", 60, "--", build(box), "main", 200, 200).stdout
    assert float(re.search(r"(?m)^ +([\d.]+)% +[\d.]+% +app +\[\.\] main", table)[1]) > 90


def programs_of(pid):
    return [number for info in Path(f"/proc/{pid}/fdinfo").iterdir()
            for number in re.findall(r"prog_id:\s+(\d+)", info.read_text())]


def test_a_killed_recorder_leaves_nothing_loaded(box, bpf):
    (box.path / "exists.c").write_text("""
        #include <bpf/bpf.h>
        #include <stdlib.h>
        int main(int argc, char **argv) { return bpf_prog_get_fd_by_id(atoi(argv[1])) < 0; }""")
    exists = box.build("exists", "exists.c", "-lbpf")
    app = box.start(build(box), "thread", 10, 60000)
    recorder = Recorder(box, *CLOCK, "-g", "-p", app.pid)
    [program] = programs_of(recorder.process.pid)
    box.run(exists, program)
    recorder.process.kill()
    wait_until(lambda: box.run(exists, program, status=None).returncode)
    assert app.poll() is None


@pytest.mark.parametrize("options", [(), ("--call-graph", "fp"), ("--call-graph", "dwarf"), ("--call-graph", "unwind,8192")])
def test_nothing_is_loaded_for_other_ways(box, bpf, options):
    recorder = Recorder(box, *CLOCK, *options, "sleep", 60)
    assert not programs_of(recorder.process.pid) and "libbpf" not in Path(f"/proc/{recorder.process.pid}/maps").read_text()
    recorder.interrupt()


def test_two_capabilities_suffice(box, bpf):
    app = build(box)
    box.drop_root()
    box.prefix += ["--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"]
    record(box, *CLOCK, "-g", app, "main", 200, 100)
    assert all(wholeness(box, "main", 200))


@pytest.mark.parametrize("lack, cure", [("capability", "CAP_BPF"), ("library", "static build")])
def test_a_fallback_is_said_once(box, bpf, lack, cure):
    if lack == "capability":
        box.prefix = ["setpriv", "--bounding-set=-bpf,-sys_admin"]
    elif (BUILD / "tacho-static").exists():
        box.program = BUILD / "tacho-static"
    else:
        box.prefix = ["unshare", "-m", "sh", "-ec", 'mount --bind /dev/null /usr/lib/*/libbpf.so.1; exec "$@"', "sh"]
        cure = "libbpf1"
    messages = record(box, "-e", "cpu-clock:u,task-clock:u", "-g", build(box), "main", 5, 50).messages
    assert messages.count("deep stacks may be cut") == 1 and cure in messages
    assert all(wholeness(box, "main", 5))


def without_bpf(box):
    """Root keeps its locked memory, so that the size of the rings is the test's to choose."""
    need_root()
    box.prefix = ["setpriv", "--bounding-set=-bpf,-sys_admin"]


def test_with_ample_rings_the_copy_starts_large(box):
    without_bpf(box)
    written = record(box, *CLOCK, "-g", build(box), "main", 50, 50)
    assert all(wholeness(box, "main", 50)) and not written.lost


def test_the_copy_shrinks_for_shallow_stacks_and_grows_again_in_every_child(box):
    without_bpf(box)
    app, shallow = build(box), box.build("shallow", "chain.c", "-DMS=600")
    written = record(box, *CLOCK, "-g", "sh", "-c", f"{shallow}; {app} main 50 400; {app} main 50 50")
    verdicts = wholeness(box, "main", 50)
    assert not verdicts[0] and all(verdicts[-40:])
    # No thread is left with both sizes, or with neither.
    assert 0.8 < (written.samples + written.lost) / 1050 < 1.2


def test_an_ordinary_user_with_small_rings_gets_what_fits(box):
    app = build(box)
    box.drop_root()
    box.prefix = ["prlimit", "--memlock=1048576", *box.prefix]
    record(box, *CLOCK, "-g", "-m", "512K", app, "main", 24, 400)
    verdicts = wholeness(box, "main", 24)
    assert not verdicts[0] and any(verdicts)
    messages = record(box, *CLOCK, "-g", "-m", "512K", app, "main", 100, 100).messages
    assert "CAP_BPF" in messages and "ulimit -l" in messages


def test_cut_stacks_are_joined_to_earlier_ones_behind_a_mark(box, perf):
    without_bpf(box)
    record(box, *CLOCK, "-g", "-m", "32M", build(box), "sinking", 100, 15)
    deepest = [stack for stack in leaf_stacks(box) if stack.count("descend") == 100]
    assert {stack.partition(";")[0] for stack in deepest} == {"read_leaf", "write_leaf"}
    # The guess is right for one leaf and wrong for the other, and is marked for both.
    assert all(re.fullmatch(r"\w+;(descend;)+\[joined\];(descend;)+reader;sink;main;.+;_start", stack) for stack in deepest)
    assert "[joined] are a guess" in box.tacho("report", "--stdio", "-g", "none").stdout
    assert "([joined])" in box.run(perf, "script", "--no-inline", "-F", "ip,dso").stdout


def test_a_copy_of_a_named_size_is_never_joined(box):
    record(box, *CLOCK, "--call-graph", "unwind,16384", build(box), "sinking", 30, 15)
    found = leaf_stacks(box)
    assert any("main" in stack for stack in found) and not all("main" in stack for stack in found)
    assert not any("[joined]" in stack for stack in found)


def test_a_pause_holds_for_both_sizes(box):
    without_bpf(box)
    app = box.start(build(box), "main", 24, 60000)
    os.mkfifo(box.path / "ctl")
    os.mkfifo(box.path / "ack")
    recorder = Recorder(box, *CLOCK, "-g", "-m", "512K", "-k", "mono", "--control", "fifo:ctl,ack", "-p", app.pid)

    def command(word):
        (box.path / "ctl").write_text(word + "\n")
        with open(box.path / "ack") as answers:
            assert "ack" in answers.readline()
        return time.monotonic()

    wait_until(lambda: any("_start" in stack for stack in leaf_stacks(box)))
    paused = command("disable")
    let_run(app, 0.05)
    resumed = time.monotonic()
    command("enable")
    let_run(app, 0.05)
    recorder.interrupt()
    times = [float(words[0].rstrip(":")) for words in script(box, "time")]
    assert not [at for at in times if paused < at < resumed] and times[-1] > resumed
