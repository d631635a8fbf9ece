"""`record --calls` on programs whose calls are known. Times have only lower bounds: the machine may be busy."""
import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import need, need_root
from recorded import Recorder, record, wait_until

NAP = 2_000_000
MS = 1_000_000
CPP = """
#include <stdexcept>
#include <unistd.h>
namespace shop {
__attribute__((noipa)) int pay(int depth, bool fails) {
    if (!depth && fails) throw std::runtime_error("no");
    if (depth != 2) return depth ? pay(depth - 1, fails) + usleep(1) : 0;
    try { return pay(1, fails) + usleep(2000); } catch (std::exception &) { return usleep(2000); }
}
}
int main() { for (int n = 0; n < 20; n++) shop::pay(2, n % 4 == 0); }
"""
RUST = """
mod shop { #[inline(never)] pub fn add(n: u64) -> u64 { assert!(n % 100 != 99); unsafe { std::ptr::read_volatile(&n) } } }
fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    std::thread::spawn(|| for n in 0..321 { let _ = std::panic::catch_unwind(|| shop::add(n)); }).join().unwrap();
}
"""
GO = """package main
import ("sync"; "time")
var sink int
//go:noinline
func deep(n int, fails bool) int {
    var pad [200]int
    pad[n%200] = n
    if n == 0 { time.Sleep(2 * time.Millisecond); if fails { panic(n) }; return 0 }
    if n == 50 { defer func() { recover() }() }
    return deep(n-1, fails) + pad[n%7]
}
//go:noinline
func inside() { for i := 0; i < 100000000; i++ { sink += i } }
//go:noinline
func outside() { for i := 0; i < 100000000; i++ { sink -= i } }
//go:noinline
func handle(parked, resume chan int) { parked <- 1; <-resume; inside() }
func main() {
    var group sync.WaitGroup
    for i := 0; i < 4; i++ { group.Add(1); go func(i int) { deep(99, i == 0); group.Done() }(i) }
    group.Wait()
    parked, resume := make(chan int), make(chan int)
    go func() { <-parked; outside(); resume <- 1 }()
    handle(parked, resume)
}
"""
# For each key that it reads: "s" is one slow call, "f" a flood of quick ones, and any other 20 of those.
REQUESTS = """
#include <stdio.h>
#include <unistd.h>
#include "spin.h"
FUNCTION void rehash(void) { SPIN(40); }
FUNCTION void flush(void) { usleep(60000); }
FUNCTION void between(void) { SPIN(20); }
FUNCTION void handle(int slow) { if (slow) { rehash(); flush(); } }
int main(void) {
    puts("ready"); fflush(stdout);
    for (int key; (key = getchar()) != EOF; puts("done"), fflush(stdout))
        for (int n = 0; n < (key == 's' ? 1 : key == 'f' ? 3000 : 20); n++) { handle(key == 's'); if (n == 9) between(); }
}
"""
# A short call ends inside a long one, each in a new thread. One key ends the long call, and another the program.
OVERLAPPING = """
#include <pthread.h>
#include <unistd.h>
#include "spin.h"
static volatile int has_begun;
FUNCTION void *handle(void *key) { has_begun = 1; usleep(20000); if (key) read(0, key, 1); return NULL; }
int main(void) {
    pthread_t threads[2];
    char key;
    alarm(60);
    pthread_create(&threads[0], NULL, handle, &key);
    while (!has_begun) usleep(1000);
    pthread_create(&threads[1], NULL, handle, NULL);
    return pthread_join(threads[1], NULL) || pthread_join(threads[0], NULL) || read(0, &key, 1) != 1;
}
"""
# It starts a thread as soon as it sees a probe in its code, which is in the middle of the attach.
LATECOMER = """
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>
#include "spin.h"
FUNCTION void work(void) { usleep(1000); }
static void *serve(void *unused) {
    while (access("go", F_OK)) usleep(1000);
    for (int job = 0; job < 10; job++) {
        STAP_PROBE(shop, job__start); work(); STAP_PROBE(shop, job__done);
        STAP_PROBE(shop, job__start); STAP_PROBE(shop, job__done);
    }
    return unused;
}
int main(void) {
    pthread_t late, later;
    char first = *(volatile char *)work;
    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 });  /* to be in time, if it may */
    fclose(fopen("ready", "w"));
    while (*(volatile char *)work == first) usleep(100);
    pthread_create(&late, NULL, serve, NULL);
    serve(NULL);
    pthread_create(&later, NULL, serve, NULL);
    return pthread_join(late, NULL) || pthread_join(later, NULL);
}
"""


@pytest.fixture(autouse=True)
def uprobes():
    need_root()
    if not Path("/sys/bus/event_source/devices/uprobe").exists():
        pytest.skip("needs uprobes")


def report(box, *options):
    return json.loads(box.tacho("report", "--json", *options).stdout)


def targets(box, *options):
    return {target["name"]: target for target in report(box, "--calls", *options)["targets"]}


def outcomes(target):
    assert target["lost"] == target["unentered"] == 0
    return target["count"], target["unreturned"]


def durations(box, name):
    return sorted(call["duration_ns"] for call in report(box, "--calls=each")["calls"] if call["name"] == name)


def build(box, name, text, *flags, compiler="gcc"):
    (box.path / name).write_text(text)
    return box.build("app", name, *flags, compiler=compiler)


@pytest.mark.once
def test_recursion_tail_calls_longjmp_coroutines_and_threads(box):
    known = {"recursive": (50, 0), "thunk": (5, 0), "to_library": (5, 0), "by_pointer": (5, 0), "ping": (15, 0),
             "risky": (5, 5), "count_down": (5, 0), "suspended": (2, 0)}
    app = box.build("app", "timed.c", "-foptimize-sibling-calls", "-fomit-frame-pointer", "-pthread")
    box.tacho("record", "--no-inherit", "--calls", ",".join(known), app)
    found = targets(box)
    assert {name: outcomes(target) for name, target in found.items()} == known
    assert {name for name, target in found.items() if target["cut"]} == {"by_pointer"}
    for name in "thunk", "to_library", "ping", "suspended":
        assert durations(box, name)[0] >= NAP, name
    assert all(duration >= (rank // 5 + 1) * NAP for rank, duration in enumerate(durations(box, "recursive")))
    assert "tail call that could not be followed" in box.tacho("report", "--calls", "by_pointer").stdout

    box.build("app", "timed.c", "-foptimize-sibling-calls", "-fno-plt", "-pthread")
    box.tacho("record", "--calls", "work", "--calls", "job__start..job__done", "--calls", "wait,./app:to_library", app)
    found = targets(box)
    assert durations(box, "./app:to_library")[0] >= NAP
    assert outcomes(found["work"]) == (24, 0) and outcomes(found["job__start..job__done"]) == (20, 4)
    assert outcomes(found["wait"]) == (1, 0)  # in the C library
    assert len({call["tid"] for call in report(box, "--calls=each", "work")["calls"]}) == 4
    assert sum(found["work"][f"{part}_ns"] for part in ("running", "runnable", "blocked")) == found["work"]["total_ns"]


@pytest.mark.once
def test_exceptions_of_cpp(box):
    box.tacho("record", "--calls", "shop::pay", build(box, "app.cc", CPP, compiler="g++"))
    assert outcomes(targets(box)["shop::pay"]) == (50, 10)
    assert durations(box, "shop::pay")[-20] >= NAP


@pytest.mark.once
def test_panics_of_rust(box):
    need("rustc")
    (box.path / "app.rs").write_text(RUST)
    box.run("rustc", "-O", "app.rs", env=os.environ)
    box.tacho("record", "--calls", "app::shop::add", "./app")
    assert outcomes(targets(box)["app::shop::add"]) == (318, 3)


@pytest.mark.once
def test_goroutines_that_grow_move_and_panic(box):
    need("go")
    (box.path / "app.go").write_text(GO)
    box.run("go", "build", "-o", "app", "app.go", env={"GOCACHE": str(box.path / "cache"), **os.environ})
    box.env["GOMAXPROCS"] = "1"
    box.tacho("record", "-g", "--calls", "main.deep,main.handle", "./app")
    deep = targets(box)["main.deep"]
    assert outcomes(deep) == (350, 50) and deep["running_ns"] is None
    assert durations(box, "main.deep")[0] >= NAP
    stacks = box.tacho("export", "--format", "folded", "--slower-than", "main.handle=0").stdout
    assert "main.handle;main.inside" in stacks and "main.outside" not in stacks


def test_only_the_slow_calls_are_profiled(box):
    box.tacho("record", "--off-cpu", "--calls", "handle", build(box, "app.c", REQUESTS, "-fomit-frame-pointer"), input=".s.")
    assert outcomes(targets(box)["handle"]) == (41, 0)
    assert "main;between" in box.tacho("export", "--format", "folded").stdout
    stacks = box.tacho("export", "--format", "folded", "--slower-than", "p96").stdout
    assert "_start;" in stacks and ";main;handle;rehash" in stacks and ";main;handle;flush;" in stacks
    assert "between" not in stacks
    rows = report(box, "--slower-than", "p96", "--vs-others")["events"][0]["rows"]
    assert {row["symbol"]: row["extra_with_callees"] for row in rows}["flush"] >= 50 * MS
    assert "call-" not in box.tacho("script").stdout and "call-entry:handle" in box.tacho("script", "--waits", "raw").stdout


@pytest.mark.parametrize("options", [
    ["--off-cpu", "--calls", "pushes,reserves,only_loads"], ["--call-graph", "dwarf,1024", "--calls", "pushes,reserves,only_loads"],
    ["-g", "-e", "cpu-clock,uprobe:./app:pushes,uprobe:./app:reserves,uprobe:./app:only_loads,uretprobe:./app:pushes"]])
def test_samples_amid_a_probe_have_whole_stacks(box, options):
    """Nearly all of this program's time is the kernel's, between a probe's trap and the end of its step."""
    box.build("app", "tiny_calls.c", "-fomit-frame-pointer")
    lost = record(box, "--no-inherit", "-m", "16M", *options, "./app").lost
    lines = box.tacho("export", "--format", "folded").stdout.splitlines()
    stacks = {line.rsplit(" ", 1)[0] for line in lines if re.search("uprobes|pushes|reserves|only_loads|;hammer", line)}
    assert stacks
    assert lost or not {stack for stack in stacks if "uprobes" in stack or not re.match(
        r"app;_start;[^;]+;[^;]+;main;hammer(;(pushes|reserves|only_loads))?(;(?!pushes|reserves|only_loads|hammer)[^;]+)*$", stack)}


def test_a_thread_that_waits_for_its_probes_has_a_whole_stack(box):
    box.tacho("record", "--off-cpu", "--calls", "work", box.build("app", "probed.c", "-pthread"))
    assert not re.search(r"\[truncated\];_*clone", box.tacho("export", "--format", "folded").stdout)


def test_threads_that_start_during_and_after_the_attach(box):
    app = box.start(build(box, "app.c", LATECOMER, "-pthread"))
    wait_until((box.path / "ready").exists)
    recorder = Recorder(box, "--calls", "work,job__start..job__done", "-p", app.pid)
    (box.path / "go").touch()
    assert (recorder.wait().lost, app.wait()) == (0, 0)
    assert {name: outcomes(target) for name, target in targets(box).items()} == {"work": (30, 0), "job__start..job__done": (60, 0)}
    calls = report(box, "--calls=each", "work")["calls"]
    assert list(Counter(call["tid"] for call in calls).values()) == [10] * 3
    assert all(call["running_ns"] + call["runnable_ns"] + call["blocked_ns"] == call["duration_ns"] >= MS for call in calls)


@pytest.mark.once
def test_the_markers_of_postgresql_time_its_queries(box):
    server = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
    if not server:
        pytest.skip("needs postgresql")
    box.run("chown", "nobody", ".")
    as_user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    box.run(*as_user, server.parent / "initdb", "--no-sync", "--no-locale", "--auth=trust", "data")
    name = f"{server}:query__start..query__done"
    log = box.tacho("record", "--off-cpu", "--calls", name, "--", *as_user, server, "--single", "-F", "-c", "log_duration=on",
                    "-D", "data", "postgres", input="select 1;\nselect pg_sleep(0.05);\nselect 1/0;\nselect 2;\n").stderr
    shutil.rmtree(box.path / "data")
    assert outcomes(targets(box)[name]) == (3, 1)
    timed = [call["duration_ns"] for call in report(box, "--calls=each")["calls"]]
    logged = [float(ms) * MS for ms in re.findall(r"duration: ([\d.]+) ms", log)]
    assert len(logged) == 3 and min(timed[1], logged[1]) >= 50 * MS
    assert re.search(r";PostgresMain;.*;pg_sleep;", box.tacho("export", "--format", "folded", "--slower-than", "49ms").stdout)


def test_a_slow_call_sets_off_a_snapshot(box):
    app = box.start(build(box, "app.c", REQUESTS), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert app.stdout.readline()
    recorder = box.start(box.program, "record", "--overwrite", "-m", "1M", "-F", "500", "--calls", "handle",
                         "--snapshot-over", "90ms", "-p", app.pid, stderr=subprocess.PIPE)

    def send(keys, choose_cpu):
        os.sched_setaffinity(app.pid, [choose_cpu(os.sched_getaffinity(0))])
        for key in keys:
            app.stdin.write(key)
            app.stdin.flush()
            assert app.stdout.readline()

    while not (box.path / "perf.data").exists():
        assert recorder.poll() is None
        time.sleep(0.01)
    send(".", min)
    send("s", max)
    assert any("snapshot: a call of handle took" in line for line in recorder.stderr)
    send("f" * 4, min)  # this ring has a gap, but only after the first snapshot
    app.stdin.close()
    assert recorder.wait() == 0
    assert durations(box, "handle")[-1] >= 100 * MS
    assert "rehash" in box.tacho("report", "--slower-than", "90ms").stdout
    assert "not those of the whole run" in box.tacho("report", "--calls").stdout


def test_slow_calls_of_new_threads_set_off_snapshots_even_if_they_overlap(box):
    recorder = box.start(box.program, "record", "--overwrite", "--switch-output", "--calls", "handle", "--snapshot-over", "10ms",
                         build(box, "app.c", OVERLAPPING, "-pthread"), stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    for _ in range(2):
        assert any("snapshot: a call of handle took" in line for line in recorder.stderr)
        recorder.stdin.write(".")
        recorder.stdin.flush()
    assert "in 1 of 2 snapshots, the slow call began in the file before" in recorder.stderr.read()
    assert recorder.wait() == 0


def test_stock_perf_reads_the_recording(box, perf):
    box.tacho("record", "--calls", "handle", build(box, "app.c", REQUESTS), input=".")
    assert box.run(perf, "script", "-F", "event").stdout.count("call-entry:handle") == 20


def test_what_cannot_be_timed_is_refused(box):
    app = box.build("app", "timed.c", "-pthread")
    for options, status, words in ((["--calls", "recursiv"], 1, "recursive"), (["--calls", "job__start"], 1, "START..END"),
                                   (["--calls", "job__start..job__don"], 1, "job__done"), (["--calls", "a,,b"], 129, "a list"),
                                   (["--calls", "nap", "--snapshot-over", "1s"], 129, "needs --overwrite"),
                                   (["--calls", "nap", "-D", "1-2,3-4"], 129, "one end of a call")):
        assert words in box.tacho("record", *options, app, status=status).stderr
    assert not (box.path / "perf.data").exists()
