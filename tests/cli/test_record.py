"""record from end to end, with stock perf as the reader."""
import os
import platform
import re
import signal
import stat
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import need_root
from recorded import CLOCK, Recorder, closing_line, leaves, let_run, mostly, record, script, stacks, wait_until
from tracing import mount_tracefs

CHAIN = ["hot", "middle", "outer", "main"]


def build_app(box, *flags, ms=100):
    return box.build("app", "chain.c", f"-DMS={ms}", *flags)


def share_with_chain(found):
    assert len(found) > 30
    return sum(stack[:4] == CHAIN and stack[-1] == "_start" for stack in found) / len(found)


@pytest.mark.threads
@pytest.mark.parametrize("options", [[], ["-z"], ["-g", "--jobs", "2"], ["-k", "mono", "-s", "--switch-events"]], ids=" ".join)
def test_perf_reads_every_sample_with_its_name(box, perf, options):
    written = record(box, *CLOCK, *options, build_app(box))
    found = leaves(box, perf=perf)
    assert sum(found.values()) == written.samples and written.lost == 0
    assert mostly(found, "hot")


def test_periods_add_up_to_the_cpu_time(box):
    record(box, "-e", "task-clock", "-F", 2000, build_app(box, ms=200))
    assert 0.15e9 < sum(int(words[0]) for words in script(box, "period")) < 0.3e9


def test_pipe_form_keeps_the_workloads_output_out(box, perf):
    with open(box.path / "piped", "wb") as pipe:
        done = box.tacho("record", "-e", "cpu-clock/name=ticks/u,page-faults", "-o", "-", "sh", "-c",
                         f"echo hello; {build_app(box)}", stdout=pipe)
    assert "hello" in done.stderr
    with open(box.path / "piped", "rb") as pipe:
        events = box.run(perf, "script", "-i", "-", "-F", "event", stdin=pipe).stdout.split()
    assert len(events) == closing_line(done.stderr).samples and "ticks:" in events


def test_a_pipe_on_standard_output_gets_the_recording(box, perf):
    done = box.run("sh", "-c", f"{box.program} record -e cpu-clock:u {build_app(box, ms=30)} | {perf} script -i - -F ip,sym")
    found = Counter(line.split()[1] for line in done.stdout.splitlines())
    assert mostly(found, "hot") and sum(found.values()) == closing_line(done.stderr).samples
    assert "-o perf.data" in done.stderr and not (box.path / "perf.data").exists()


@pytest.mark.parametrize("option", ["--output=perf.data", "--timestamp-filename"])
def test_a_file_that_is_asked_for_beats_a_pipe(box, option):
    assert box.tacho("record", *CLOCK, option, "echo", "hello", stdout=subprocess.PIPE).stdout == "hello\n"
    assert len(list(box.path.glob("perf.data*"))) == 1


def test_the_kernel_is_named_through_a_pipe(box):
    need_root()
    done = box.run("sh", "-c", f"{box.program} record -e cpu-clock:k -o - dd if=/dev/zero of=/dev/null bs=1M count=500"
                               f" | {box.program} script --max-stack 1 -F ip,sym")
    listed = {tuple(line.split()[::2]) for line in Path("/proc/kallsyms").read_text().splitlines()}
    if not any(int(address, 16) for address, _ in listed):
        pytest.skip("needs the kernel's addresses")
    named = {line.split()[1] for line in done.stdout.splitlines()}
    assert named - {"[unknown]"} and named <= {name for _, name in listed} | {"[unknown]"}


def test_header_describes_the_machine(box, perf):
    record(box, "-e", "{cpu-clock,page-faults}", "true", "two words")
    done = box.run(perf, "report", "--header-only", "-I")
    for text in (f"hostname : {platform.node()}", f"os release : {platform.release()}", f"arch : {platform.machine()}",
                 f"nrcpus online : {os.cpu_count()}", "true two words", "name = page-faults", "CPU 0: Core ID",
                 "software = 1", "total memory", "time of first sample"):
        assert text in done.stdout
    assert done.stderr == ""
    assert "{cpu-clock" in box.run(perf, "evlist", "-g").stdout


def test_default_event_is_named_if_it_is_not_cycles(box):
    written = record(box, build_app(box))
    event = box.run("perf", "evlist").stdout
    assert "cycles" in event or ("cpu-clock" in event and "cpu-clock" in written.messages)


def test_every_occurrence_with_its_address(box):
    done = box.tacho("record", "-e", "page-faults:u", "-c", 1, "-d", box.build("app", "touch_pages.c"), 500)
    found = [int(words[0], 16) for words in script(box, "addr,ip,sym") if words[-1] == "touch"]
    assert found == [int(done.stdout, 16) + page * os.sysconf("SC_PAGESIZE") for page in range(500)]


@pytest.mark.parametrize("options", [(), ("-P",)])
def test_period_and_its_term(box, options):
    record(box, *options, "-e", "page-faults/name=a/u,page-faults/period=50,name=b/u", "-c", 10, box.build("app", "touch_pages.c"), 2000)
    found = Counter(words[0] for words in script(box, "event,ip,sym") if words[-1] == "touch")
    slack = os.cpu_count() + 1
    assert abs(found["a:"] - 200) <= slack and abs(found["b:"] - 40) <= slack


def test_leader_sampling_carries_the_members_counts(box):
    record(box, "-i", "-e", "{page-faults/period=100/,minor-faults}:Su", box.build("app", "touch_pages.c"), 5000)
    total = Counter()
    for period, event in script(box, "period,event"):
        total[event[:4]] += int(period)
    assert total["page"] > 4000 and abs(total["mino"] - total["page"]) < 100


@pytest.mark.parametrize("pipe", [False, True])
def test_tracepoint_with_a_filter(box, perf, pipe):
    mount_tracefs(box)
    with open(box.path / "piped", "wb") as output:
        box.tacho("record", "-e", "syscalls:sys_enter_write", "--filter", "count == 7", "-o", "-" if pipe else "perf.data",
                  "sh", "-c", "for size in 7 9; do dd if=/dev/zero of=/dev/null bs=$size count=123 status=none; done",
                  stdout=output)
    with open(box.path / "piped", "rb") as piped:
        lines = box.run(perf, "script", "-F", "trace", "-i", "-" if pipe else "perf.data", stdin=piped).stdout.splitlines()
    assert len(lines) == 123 and all(re.search(r"count(=|: 0x0*)7", line) for line in lines)


def test_refused_filter(box):
    mount_tracefs(box)
    done = box.tacho("record", "-e", "syscalls:sys_enter_write", "--filter", "nonsense == 7", "true", status=129)
    assert "nonsense" in done.stderr


@pytest.mark.parametrize("options, names", [([], {"app"}), (["--no-inherit"], set())])
def test_children_are_followed(box, options, names):
    record(box, *CLOCK, *options, "sh", "-c", f"{build_app(box, ms=30)}; true")
    assert {words[0] for words in script(box, "comm")} - {"sh"} == names


@pytest.mark.parametrize("mode, flags", [("-g", ["-fomit-frame-pointer"]), ("--call-graph=unwind", ["-fomit-frame-pointer", "-static"]),
                                         ("--call-graph=dwarf", ["-fomit-frame-pointer"])])
def test_whole_stacks_without_frame_pointers(box, mode, flags):
    record(box, *CLOCK, "-F", 999, mode, build_app(box, *flags))
    assert share_with_chain(stacks(box)) > 0.8


def test_frame_pointer_stacks_and_their_limit(box):
    record(box, *CLOCK, "--call-graph", "fp,3", build_app(box, "-mno-omit-leaf-frame-pointer"))
    found = stacks(box)
    assert max(map(len, found)) == 3 and mostly(Counter(stack[0] for stack in found), "hot")


def test_no_stack_memory_reaches_the_disk(box):
    app = build_app(box, "-DFRAME_BYTES=512")
    for mode, leaks in ("dwarf", True), ("unwind", False):
        record(box, *CLOCK, "-F", 500, "--call-graph", mode, app)
        assert (b"\1" * 256 in (box.path / "perf.data").read_bytes()) == leaks
    assert "STACK_USER" not in box.run("perf", "evlist", "-v").stdout


def test_cut_stacks_are_marked_and_cured(box, perf):
    app = build_app(box, "-fomit-frame-pointer", "-DFRAME_BYTES=30000")
    written = record(box, *CLOCK, "--call-graph", "unwind,16384", app)
    cut = int(re.search(r"(\d+) of \d+ stacks were deeper", written.messages)[1])
    assert (box.path / "perf.data").read_bytes().count(struct.pack("q", -512)) >= written.samples + cut
    assert mostly(Counter(tuple(stack) for stack in stacks(box, perf=perf)), ("hot", "middle"))
    record(box, *CLOCK, "--call-graph", re.search(r"unwind,\d+", written.messages)[0], app)
    assert share_with_chain(stacks(box, perf=perf)) > 0.8


def test_unwinding_keeps_the_other_fields_and_events(box):
    done = box.tacho("record", "-e", "page-faults/period=2,call-graph=unwind,name=a/u,page-faults/period=1,call-graph=no,name=b/u",
                     "-d", "-R", "--data-page-size", "--code-page-size", box.build("app", "touch_pages.c", "-fomit-frame-pointer"), 100)
    found = [words for words in script(box, "event,addr,ip,sym,code_page_size") if "touch" in words]
    assert sum(words[0] == "b:" for words in found) == 100 and sum(words[0] == "a:" for words in found) > 40
    assert all(int(words[1], 16) >= int(done.stdout, 16) and re.fullmatch(r"\d+[KM]", words[-1]) for words in found)
    assert "main" in box.run("perf", "script").stdout


def test_ordinary_user_with_little_locked_memory(box):
    app = build_app(box, "-fomit-frame-pointer")
    box.drop_root()
    box.prefix = ["prlimit", "--memlock=65536", *box.prefix]
    written = record(box, "-e", "cpu-clock", "-g", app)
    assert "perf_event_paranoid" in written.messages
    assert box.run("perf", "evlist", "-f").stdout.split() == ["cpu-clock:u"]
    assert share_with_chain(stacks(box)) > 0.8
    assert "ulimit -l" in box.tacho("record", *CLOCK, "-m", "64M", "true", status=1).stderr


def test_a_program_that_may_not_be_watched_is_explained(box):
    app = build_app(box)
    box.drop_root()
    (box.path / app).chmod(0o100)
    assert "unreadable program" in record(box, *CLOCK, app).messages


@pytest.mark.parametrize("ending, status", [("exit 0", 0), ("exit 42", 42), ("kill -KILL $$", 137)])
def test_exit_status_is_passed_on(box, ending, status):
    assert box.tacho("record", "-q", *CLOCK, "sh", "-c", ending, status=status).stderr == ""


def test_workload_starts_with_our_signals_and_descriptors(box):
    show = ["sh", "-c", "grep Sig[BI] /proc/self/status; ls /proc/self/fd"]
    assert box.tacho("record", *CLOCK, *show).stdout == box.run(*show).stdout


def test_output_is_private_and_the_last_is_kept(box):
    record(box, *CLOCK, "true")
    first = (box.path / "perf.data").read_bytes()
    record(box, *CLOCK, "true", umask=0)
    assert (box.path / "perf.data.old").read_bytes() == first
    assert stat.S_IMODE((box.path / "perf.data").stat().st_mode) == 0o600


@pytest.mark.parametrize("arguments, words", [
    (["./absent"], "cannot run './absent'"),
    ([], "nothing to record"),
    (["-p", "999999999"], "no process 999999999"),
    (["-p", "12,x"], "process"),
    (["-u", "no-such-user"], "no user"),
    (["-C", "9999", "true"], "CPU 9999 is not online"),
    (["-a", "-p", "1"], "-a cannot go with"),
    (["-F", "0", "true"], "-F"),
    (["-F", "9", "-c", "9", "true"], "-F cannot go with -c"),
    (["-F", "999999999", "--strict-freq", "true"], "kernel's limit"),
    (["--call-graph", "dwarf,70000", "true"], "65528"),
    (["--call-graph", "dwarf", "-m", "8K", "true"], "holds no sample"),
    (["--call-graph", "guess", "true"], "unwind"),
    (["-j", "sideways", "true"], "any_call"),
    (["-e", "duration_time", "true"], "cannot be sampled"),
    (["--duration", "soon", "true"], "not a time"),
    (["-D", "20-10", "true"], "rising"),
    (["-D", "-1", "true"], "--control"),
    (["--control", "fd:99", "true"], "descriptor 99"),
    (["-k", "sundial", "true"], "monotonic"),
    (["-o", "no/folder", "true"], "cannot create no/folder"),
    (["-o", ".", "true"], "directory"),
    (["-o", "-", "--switch-output", "true"], "need a file"),
    (["--snapshot", "true"], "not built"),
])
def test_a_mistake_is_named_and_costs_no_recording(box, arguments, words):
    for name in "perf.data", "perf.data.old":
        (box.path / name).write_text(name)
    done = box.tacho("record", *CLOCK, *arguments, status=None)
    assert done.returncode in (1, 129) and words in done.stderr
    assert {file.name: file.read_text() for file in box.path.iterdir() if file.is_file()} == \
        {"perf.data": "perf.data", "perf.data.old": "perf.data.old"}


def test_a_failed_start_leaves_an_empty_file_empty(box):
    (box.path / "perf.data").touch()
    box.tacho("record", *CLOCK, "./absent", status=1)
    assert (box.path / "perf.data").read_bytes() == b""


def test_a_link_to_a_missing_file_is_followed(box):
    (box.path / "perf.data").symlink_to("elsewhere")
    (box.path / "perf.data.old").write_text("precious")
    written = record(box, *CLOCK, build_app(box, ms=20))
    assert len(script(box, "tid", "-i", "elsewhere")) == written.samples > 0
    assert stat.S_IMODE((box.path / "elsewhere").stat().st_mode) == 0o600
    assert (box.path / "perf.data.old").read_text() == "precious"


def test_the_command_does_not_run_if_the_last_recording_cannot_be_kept(box):
    (box.path / "perf.data").write_text("precious")
    (box.path / "perf.data.old").mkdir()
    assert "cannot keep" in box.tacho("record", *CLOCK, "./absent", status=1).stderr


def test_anothers_recording_in_a_shared_folder_costs_none_of_ours(box):
    need_root()
    (box.path / "perf.data.old").write_text("ours")
    box.drop_root()
    (box.path / "perf.data").write_text("root's")
    os.chown(box.path, 0, 0)
    box.path.chmod(0o1777)
    assert "cannot keep" in box.tacho("record", *CLOCK, "true", status=1).stderr
    assert (box.path / "perf.data.old").read_text() == "ours"


def test_an_interrupt_before_the_start_costs_no_recording(box):
    def interrupt_early():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.raise_signal(signal.SIGINT)

    (box.path / "perf.data").write_text("precious")
    done = box.tacho("record", *CLOCK, "touch", "ran", status=1, preexec_fn=interrupt_early)
    assert "nothing was recorded" in done.stderr
    assert {file.name: file.read_text() for file in box.path.iterdir() if file.is_file()} == {"perf.data": "precious"}


def test_a_fifo_without_a_reader_does_not_make_the_recorder_deaf(box):
    os.mkfifo(box.path / "fifo")
    recorder = box.start(box.program, "record", *CLOCK, "-o", "fifo", "touch", "ran")
    wait_until(lambda: "perf_event" in Path(f"/proc/{recorder.pid}/maps").read_text())
    recorder.terminate()
    assert recorder.wait(60) == -signal.SIGTERM and not (box.path / "ran").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_end_with_a_whole_file(box, number):
    recorder = Recorder(box, *CLOCK, "sh", "-c", f"{build_app(box, ms=30)}; : >ready; exec sleep 100")
    wait_until((box.path / "ready").exists)
    written = recorder.interrupt(number)
    assert len(script(box, "tid")) == written.samples > 50
    assert "hostname" in box.run("perf", "report", "--header-only").stdout


def test_duration_ends_the_command(box):
    assert record(box, *CLOCK, "--duration", "50ms", "sleep", 1000, timeout=60).lost == 0


def test_a_workload_may_take_its_time_to_end(box):
    recorder = Recorder(box, *CLOCK, "sh", "-c", "trap 'sleep 0.2; : >saved; exit' TERM; : >ready; while :; do sleep 0.01; done")
    wait_until((box.path / "ready").exists)
    recorder.interrupt()
    assert (box.path / "saved").exists()


def test_killed_recording_is_read_by_perf(box, perf):
    app = box.start(build_app(box, ms=60000))
    recorder = Recorder(box, *CLOCK, "-p", app.pid)
    let_run(app, 0.05)
    app.send_signal(signal.SIGSTOP)
    # What was taken reaches the disk with no further sample to push it there.
    wait_until(lambda: box.run(perf, "script", "-F", "ip,sym", status=None).stdout.count("hot") > 100)
    recorder.process.kill()
    recorder.process.wait()
    assert mostly(leaves(box, perf=perf), "hot")
    assert b"TACHOPR1" in recorder.file.read_bytes()[:1024]


@pytest.mark.threads
def test_full_disk_keeps_every_whole_record(box, perf):
    app, limit = build_app(box, ms=60000), 20000
    box.prefix = ["prlimit", f"--fsize={limit}"]
    done = box.tacho("record", *CLOCK, "-F", 10000, app, status=1)
    assert "cannot write perf.data" in done.stderr and "can be reported" in done.stderr
    assert limit - 64 < (box.path / "perf.data").stat().st_size <= limit
    assert leaves(box, perf=perf)["hot"] > 250


def test_closed_pipe_ends_the_recording(box):
    recorder = box.start(box.program, "record", *CLOCK, "-o", "-", build_app(box, ms=60000),
                         stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=False)
    assert recorder.stdout.read(8) == b"PERFILE2"
    recorder.stdout.close()
    assert recorder.wait(60) == 1 and b"Broken pipe" in recorder.stderr.read()


def test_a_stalled_reader_does_not_make_the_recorder_deaf(box):
    recorder = box.start(box.program, "record", *CLOCK, "--call-graph", "dwarf", "-o", "-", "sh", "-c",
                         f"{build_app(box, ms=30)}; : >ready; exec sleep 100", stdout=subprocess.PIPE)
    wait_until((box.path / "ready").exists)
    wait_until(lambda: recorder.terminate() or recorder.poll() is not None)
    assert recorder.returncode == -signal.SIGTERM


def test_a_lowered_depth_is_named(box):
    assert "8000 frames, not 9000" in record(box, "-g", "-e", "cpu-clock/max-stack=9000/u", "true").messages


def test_g_says_when_it_cannot_unwind(box):
    assert "frame pointers" in record(box, *CLOCK, "-g", "-m", "16K", "true").messages
    assert "REGS_USER" not in record(box, *CLOCK, "-v", "-g", "-m", "16K", "true").messages
    assert "REGS_USER" in record(box, *CLOCK, "-v", "-g", "true").messages


def test_every_sample_is_written_or_counted_as_lost_once(box):
    app, pages = box.build("app", "touch_pages.c"), 5000
    # The second burst's losses are followed by no record that could report them.
    burst = f"kill -STOP $PPID; {app} {pages}; kill -CONT $PPID"
    written = record(box, "-e", "page-faults:u", "-c", 1, "-m", 1, "sh", "-c", f"{burst}; sleep 0.05; {burst}")
    assert 2 * pages < written.samples + written.lost < 2.3 * pages and written.lost > pages
    assert f"{written.lost} records were lost" in written.messages and "(-m)" in written.messages
    assert len(script(box, "tid")) == written.samples
    assert f"Total Lost Samples: {written.lost}\n" in box.run("perf", "report", "--stdio").stdout


def test_rate_above_the_limit_is_lowered_aloud(box):
    assert "not 999999999" in record(box, *CLOCK, "-F", 999999999, "true").messages
    assert "10000 ns, not 5" in record(box, *CLOCK, "-c", 5, "true").messages


def build_ids(box):
    return {line.split()[1].split("/")[-1] for line in box.run("perf", "buildid-list").stdout.splitlines()}


def has_feature(box, number):
    return bool((box.path / "perf.data").read_bytes()[72 + number // 8] >> number % 8 & 1)


def test_cache_lets_perf_name_a_rebuilt_binary(box, perf):
    record(box, *CLOCK, build_app(box))
    build_app(box, "-Dhot=never_recorded")
    assert mostly(leaves(box, perf=perf), "hot")


def test_an_overwritten_binary_is_not_cached_as_the_recorded_build(box):
    box.build("next", "touch_pages.c", "-O0")
    os.utime(box.path / box.build("app", "touch_pages.c"), (0, 0))  # an old file is not copied when it is mapped
    record(box, "-e", "page-faults:u", "-c", 1, "--no-symbols", "sh", "-c", "./app; sleep 0.1; cp next app")
    assert "app" in build_ids(box) and not list((box.path / "home/.debug").glob("**/app/*/elf"))


@pytest.mark.parametrize("option, names, table, cache", [("-q", True, True, True), ("-N", True, True, False),
                                                         ("-B", True, False, False), ("--no-symbols", False, True, True)])
def test_what_is_added_at_the_end(box, option, names, table, cache):
    box.tacho("record", *CLOCK, option, build_app(box, ms=20))
    assert (has_feature(box, 240), has_feature(box, 2), (box.path / "home/.debug").exists()) == (names, table, cache)


def test_build_ids_are_those_of_sampled_files(box):
    command = "-e", "page-faults:u", "-c", 10**9, "-N", build_app(box, ms=1)
    assert record(box, *command).samples == 0 and not has_feature(box, 2)
    record(box, "--buildid-all", *command)
    assert "app" in build_ids(box)


def test_no_room_for_names_leaves_a_whole_file(box):
    command = "-N", "-e", "page-faults:u", "-c", 1, "-g", "--", "true"
    record(box, "--no-symbols", *command)
    box.prefix = ["prlimit", f"--fsize={(box.path / 'perf.data').stat().st_size + 1500}"]
    written = record(box, *command)
    assert "carries no names" in written.messages and not has_feature(box, 240)
    assert len(script(box, "tid")) == written.samples and "hostname" in box.run("perf", "report", "--header-only").stdout
