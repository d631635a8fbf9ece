"""The options for recordings that run for long: delays, commands, size limits and series of files."""
import fcntl
import os
import signal
import subprocess
from collections import Counter

import pytest
from recorded import CLOCK, Recorder, leaves, let_run, mostly, record, script, stacks, wait_until


def build_app(box, name="app", ms=60000):
    return box.build(name, "chain.c", f"-DMS={ms}", f"-Dhot=hot_{name}")


def series(box):
    return sorted(file.name for file in box.path.glob("perf.data.2*"))


def test_delay_leaves_the_start_out_but_not_its_mappings(box):
    app = build_app(box)
    written = record(box, *CLOCK, "-D", "50-250", "--duration", "300ms", app)
    assert written.messages.index("events enabled") < written.messages.index("events disabled")
    lines = script(box, "time,ip,sym", "--show-task-events")
    started = next(float(words[0][:-1]) for words in lines if "exec:" in words)
    times = [float(words[0][:-1]) for words in lines if words[-1] == "hot_app"]
    assert min(times) - started >= 0.05


@pytest.mark.threads
@pytest.mark.parametrize("form", ["fifo", "fd"])
def test_control_brackets_exactly_a_region(box, form):
    for name in "commands", "acks":
        os.mkfifo(box.path / name)
    fds = [os.open(box.path / name, os.O_RDWR) for name in ("commands", "acks")]
    app = box.build("app", "touch_pages.c")
    say = "say() { echo $1 >commands; head -c 5 acks; }"
    done = box.tacho("record", "-e", "page-faults:u", "-c", 1, "-D", -1, "--control",
                     "fifo:commands,acks" if form == "fifo" else f"fd:{fds[0]},{fds[1]}", "sh", "-c",
                     f"{say}; {app} 100; say enable; {app} 20; say disable; {app} 300; say ping; say dance; say stop; exec sleep 100",
                     pass_fds=fds)
    for fd in fds:
        os.close(fd)
    assert done.stdout.count("ack\n\0") >= 4 and "unknown command" in done.stderr
    assert leaves(box)["touch"] == 20


def test_max_size(box):
    written = record(box, *CLOCK, "-F", 10000, "--max-size", "20K", "--no-symbols", build_app(box))
    assert "--max-size" in written.messages and 20 * 1024 <= (box.path / "perf.data").stat().st_size < 40 * 1024
    assert len(script(box, "tid")) == written.samples
    assert 10 < record(box, *CLOCK, "--max-size", "2K", build_app(box)).samples <= 2048 // 32  # the header is larger


def test_compression_of_more_than_a_record_holds(box, perf):
    written = record(box, "-e", "page-faults:u", "-c", 1, "-d", "-I", "-z", "-m", "16M", box.build("app", "touch_pages.c"), 30000)
    assert leaves(box, perf=perf)["touch"] == 30000 and written.lost == 0
    assert (box.path / "perf.data").stat().st_size < 30000 * 50 and "fell behind" not in written.messages


def test_a_level_that_cannot_keep_up_gives_way_aloud(box, perf):
    """Level 22 takes over ten times as long for these 30 MB as the faults do."""
    written = record(box, "-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf", "-z22", "-m", "32M", "--no-symbols", "-B",
                     box.build("app", "touch_pages.c"), 3800)
    assert "were compressed at level 1" in written.messages and written.lost == 0
    assert len(box.run(perf, "script", "-G", "-F", "tid").stdout.split()) == written.samples > 3800


@pytest.mark.threads
def test_each_file_of_a_series_stands_alone(box):
    written = record(box, *CLOCK, "--switch-output=8K", "sh", "-c", f"{build_app(box, ms=150)} {build_app(box, 'next', 150)}; true")
    found = [leaves(box, "-i", name) for name in series(box)]
    assert len(found) >= 3 and not (box.path / "perf.data").exists()
    assert sum(sum(counts.values()) for counts in found) == written.samples
    assert sum(counts["hot_app"] + counts["hot_next"] for counts in found) > 0.9 * written.samples


def test_series_keeps_the_mappings_of_a_parent_that_has_gone(box):
    (box.path / "daemon.c").write_text("""#include <unistd.h>
        void outer(void);
        int main(void) { if (!fork() && !fork()) outer(); return 0; }""")
    app = box.build("app", "chain.c", "daemon.c", "-DNO_MAIN", "-DMS=300")
    record(box, *CLOCK, "--switch-output=8K", "sh", "-c", f"{app} | cat")
    assert len(series(box)) >= 3 and mostly(leaves(box, "-i", series(box)[-2]), "hot")


def test_series_repeats_only_the_mappings_and_names_that_still_count(box):
    """The parent replaces both a thousand times, and last hides the code that its child goes on to run."""
    (box.path / "main.c").write_text("""#include <dlfcn.h>
        #include <fcntl.h>
        #include <stdio.h>
        #include <sys/mman.h>
        #include <sys/prctl.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
            void (*outer)(void) = dlsym(dlopen("./plugin.so", RTLD_NOW), "outer");
            char *code = (char *)((long)outer & -4096L), *spot = mmap(0, 8 * 4096, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            prctl(PR_SET_NAME, "heir");
            if (!fork()) { getchar(); outer(); _exit(0); }
            for (int i = 0; i < 1000; i++) {
                mmap(spot + i % 3 * 4096, (1 + i % 5) * 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
                prctl(PR_SET_NAME, i % 2 ? "odd" : "even");
            }
            mmap(code, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
            close(creat("ready", 0600));
            wait(0);
            _exit(0);
        }""")
    box.build("plugin.so", "chain.c", "-shared", "-fPIC", "-DNO_MAIN", "-DMS=30")
    recorder = Recorder(box, *CLOCK, "--switch-output", box.build("app", "main.c"), stdin=subprocess.PIPE)
    wait_until((box.path / "ready").exists)
    for count in 1, 2:
        recorder.process.send_signal(signal.SIGUSR2)
        wait_until(lambda: len(series(box)) == count)
    recorder.wait()  # this closes the child's input
    last = series(box)[-1]
    events = box.tacho("script", "-i", last, "--show-mmap-events", "--show-task-events").stdout
    assert events.count("//anon") < 10 and events.count(": even:") == 0 and events.count(": odd:") == 1
    assert mostly(Counter(f"{words[0]} {words[-1]}" for words in script(box, "comm,ip,sym", "-i", last)), "heir hot")


def test_a_file_of_a_series_with_nothing_in_it_is_valid(box):
    written = record(box, *CLOCK, "--switch-output=1B", "true")
    assert sum(len(script(box, "tid", "-i", name)) for name in series(box)) == written.samples


def test_series_by_time_keeps_the_newest_files(box):
    written = record(box, *CLOCK, "--switch-output=20ms", "--switch-max-files", 2, "sleep", 0.3)
    made = [line.split()[-1] for line in written.messages.splitlines()[:-1]]
    assert len(made) > 2 and len(series(box)) == 2 and series(box)[0] == made[-1]


def test_a_series_cannot_outrun_the_writer(box):
    record(box, *CLOCK, "--switch-output=1us", "sleep", 0.05, timeout=60)
    assert 1 <= len(series(box)) < 1000


@pytest.mark.threads
@pytest.mark.parametrize("options", [[], ["-g", "-F", "4000"]], ids=["flat", "unwound"])
def test_samples_reach_the_next_file_while_the_last_is_being_finished(box, options):
    app = box.start(build_app(box))
    # The recorder stalls when it announces the finished file.
    unread, full = os.pipe()
    os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
    recorder = box.start(box.program, "record", *CLOCK, *options, "-o", "perf.data", "--switch-output", "-p", app.pid, stderr=full)
    wait_until((box.path / "perf.data").exists)
    recorder.send_signal(signal.SIGUSR2)
    wait_until(lambda: series(box))
    let_run(app, 0.05)
    app.send_signal(signal.SIGSTOP)
    wait_until(lambda: box.run("perf", "script", "-F", "ip,sym", status=None).stdout.count("hot_app") > 100)
    recorder.kill()
    assert mostly(leaves(box), "hot_app")
    assert not options or all("main" in stack for stack in stacks(box) if stack[0] == "hot_app")
    os.close(unread)
    os.close(full)


def test_overwrite_keeps_only_the_newest(box, perf):
    written = record(box, *CLOCK, "--overwrite", "-m", "4K", build_app(box, ms=50), build_app(box, "last", 200))
    found = leaves(box, perf=perf)
    assert sum(found.values()) == written.samples <= os.cpu_count() * os.sysconf("SC_PAGESIZE") / 40
    assert found["hot_last"] > 50


@pytest.mark.threads
@pytest.mark.parametrize("options", [[], ["--switch-output"]], ids=["one-file", "series"])
def test_snapshot_on_sigusr2(box, options):
    app = box.start(build_app(box))
    recorder = Recorder(box, *CLOCK, "--overwrite", *options, "-p", app.pid)
    let_run(app, 0.05)
    assert not script(box, "tid")
    recorder.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: series(box) if options else script(box, "tid"))
    let_run(app, 0.05)
    written = recorder.interrupt()
    files = series(box) or ["perf.data"]
    samples = [words for name in files for words in script(box, "time,ip,sym", "--ns", "-i", name)]
    assert len(files) == 1 + len(options)
    assert len({words[0] for words in samples}) == len(samples) == written.samples
    assert sum(words[-1] == "hot_app" for words in samples) > 300
