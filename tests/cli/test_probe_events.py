"""Probes as events, against programs whose calls are known."""
import collections
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import WORKLOADS, need, need_root

CALLS = 600
MARKED_SALES = ["arg1=-3 arg2=200 arg3=1099511627776 arg4=42", "arg1=7"]
MARKED_SALES = ["arg1=-3 arg2=200 arg3=1099511627776 arg4=42", "arg1=7"]
CPP = """
#include <stdexcept>
volatile int sink;
namespace shop {
template <class A, class B> __attribute__((noipa)) void put(A a, B) { sink = a; }
__attribute__((noipa)) void pay(int n) { if (n % 10 == 0) throw std::runtime_error("no"); sink = n; }
__attribute__((noipa)) void pay(double) { sink = 0; }
static inline void tally(int n) { sink = n; }
}
int main() {
    for (int n = 0; n < 50; n++) {
        shop::put(n, n); shop::put(n, 'c'); shop::pay(1.0); shop::tally(n);
        try { shop::pay(n); } catch (std::exception &) {}
    }
}
"""
RUST = """
mod shop { #[inline(never)] pub fn add(n: u64) -> u64 { unsafe { std::ptr::read_volatile(&n) } } }
fn main() { std::thread::spawn(|| for n in 0..321 { shop::add(n); }).join().unwrap(); }
"""
GO = """package main
//go:noinline
func deep(n int) int { var pad [200]int; pad[n%200] = n; if n == 0 { return 0 }; return deep(n-1) + pad[n%7] }
func main() {
    done := make(chan int)
    for i := 0; i < 4; i++ { go func() { done <- deep(499) }() }
    for i := 0; i < 4; i++ { <-done }
}
"""
LIBRARY = """
#include <sys/sdt.h>
int serve(int n) { STAP_PROBE1(shop, served, n); return n; }
"""
CLIENT = """
#include <unistd.h>
int serve(int);
int main(int count, char **words) {
    char byte;
    if (count > 1 && (write(1, "\\n", 1) != 1 || read(0, &byte, 1) != 1)) return 1;
    for (int n = 0; n < 70; n++) serve(n);
}
"""
TAILS = """
volatile int sink;
__attribute__((noipa)) int leaf(int n) { return sink = n; }
int (*volatile hook)(int) = leaf;
__attribute__((noipa)) int relay(int n) {
    switch (n % 8) {
    case 0: return leaf(n);
    case 1: return hook(n);
    case 2: sink = 3; break;
    case 3: sink += 5; break;
    case 4: sink ^= 9; break;
    case 5: sink *= 7; break;
    }
    return 1;
}
int twin(int) __attribute__((alias("leaf")));
int main(void) { for (int n = 0; n < 80; n++) relay(n); }
"""


@pytest.fixture(autouse=True)
def uprobes():
    need_root()
    if not Path("/sys/bus/event_source/devices/uprobe").exists():
        pytest.skip("needs uprobes")


@pytest.fixture
def app(box):
    return box.build("app", "probed.c", "-g", "-pthread")


def read_counts(box):
    lines = (box.path / "counts").read_text().splitlines()
    return [int(line.split(";")[0]) for line in lines if line and line[0] != "#"]


def count(box, events, *rest):
    box.tacho("stat", "-x;", "-o", "counts", "-e", ",".join(events), *rest)
    return read_counts(box)


def test_threads_forks_and_execs_are_counted(box, app):
    assert count(box, ["uprobe:./app:work", "uretprobe:app:work"], app) == [CALLS, CALLS]
    assert count(box, ["uprobe:./app:work"], "--no-inherit", app) == [100]


def test_clones_inlined_copies_lines_and_ifuncs(box, app):
    source = (WORKLOADS / "probed.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "a quarter" in text)
    assert "cloned." in box.run("nm", app).stdout
    events = [f"uprobe:./app:{place}" for place in ("cloned", "inlined", f"probed.c:{line}", "wor?")]
    assert count(box, [*events, "uprobe:libc:strnlen"], app, "alone") == [100, 200, 25, 100, 100]


def test_markers_set_their_semaphores(box, app):
    assert count(box, ["sdt:./app:app:tick"], app) == [CALLS]
    assert count(box, ["sdt_app:tick"], app, "alone") == [100]


@pytest.mark.parametrize("optimisation, options", [("-O0", []), ("-O2", []), ("-O2", ["-g"])])
def test_script_prints_the_arguments_of_markers(box, optimisation, options):
    box.run("gcc", optimisation, WORKLOADS / "marked.c", "-o", "marked")
    box.tacho("record", "-o", "data", *options, "-e", "sdt_shop:sale", "./marked")
    (box.path / "marked").unlink()
    assert box.tacho("script", "-i", "data", "-F", "trace").stdout.splitlines() == MARKED_SALES
    assert f"sdt_shop:sale: {MARKED_SALES[0]}" in box.tacho("script", "-i", "data").stdout


def test_an_argument_that_samples_cannot_hold_is_marked(box):
    box.run("gcc", "-O2", WORKLOADS / "marked.c", "-o", "marked")
    assert "arg2 may be missing" in box.tacho("record", "-o", "data", "-e", "sdt_shop:stock", "./marked").stderr
    assert box.tacho("script", "-i", "data", "-F", "trace").stdout == "arg1=9 arg2=?\n"


@pytest.mark.parametrize("optimisation, options", [("-O0", []), ("-O2", []), ("-O2", ["-g"])])
def test_script_prints_the_arguments_of_markers(box, optimisation, options):
    box.run("gcc", optimisation, "-I", WORKLOADS, WORKLOADS / "marked.c", "-o", "marked")
    box.tacho("record", "-o", "data", *options, "-e", "sdt_shop:sale", "./marked")
    (box.path / "marked").unlink()
    assert box.tacho("script", "-i", "data", "-F", "trace").stdout.splitlines() == MARKED_SALES
    assert f"sdt_shop:sale: {MARKED_SALES[0]}" in box.tacho("script", "-i", "data").stdout


def test_an_argument_that_samples_cannot_hold_is_marked(box):
    box.run("gcc", "-O2", WORKLOADS / "marked.c", "-o", "marked")
    assert "arg2 may be missing" in box.tacho("record", "-o", "data", "-e", "sdt_shop:stock", "./marked").stderr
    assert box.tacho("script", "-i", "data", "-F", "trace").stdout == "arg1=9 arg2=?\n"


def attach(box, event, process):
    stat = box.start(box.program, "stat", "-x;", "-o", "counts", "-e", event, "-p", process.pid, "--",
                     "sh", "-c", "touch ready; while [ ! -e done ]; do sleep 0.05; done", stderr=subprocess.PIPE)
    while not (box.path / "ready").exists():
        assert stat.poll() is None
        time.sleep(0.01)
    return stat


def count_attached(box, event, process):
    stat = attach(box, event, process)
    process.communicate("x")
    (box.path / "done").touch()
    stat.communicate()
    assert (process.returncode, stat.returncode) == (0, 0)
    return read_counts(box)


def test_attaching(box, app):
    assert count_attached(box, "uprobe:./app:work", box.start(app, "wait", stdin=subprocess.PIPE)) == [CALLS]


def test_the_programs_own_libraries_are_found(box):
    (box.path / "private").mkdir()
    (box.path / "library.c").write_text(LIBRARY)
    (box.path / "client.c").write_text(CLIENT)
    box.run("gcc", "-O2", "-shared", "-fPIC", "library.c", "-o", "private/libshop.so")
    box.run("gcc", "client.c", "-o", "client", "-Lprivate", "-lshop", "-Wl,-rpath,$ORIGIN/private")
    assert count(box, ["sdt_shop:served", "uprobe:libshop:serve"], "./client") == [70, 70]
    assert "Did you mean 'shop:served'" in box.tacho("stat", "-e", "sdt_shop:serve", "./client", status=None).stderr

    process = box.start("./client", "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    (box.path / "private/libshop.so").unlink()
    assert count_attached(box, "sdt_shop:served,uprobe:libshop:serve", process) == [70, 70]


def test_tail_calls_are_returns_and_switches_are_not(box):
    (box.path / "tails.c").write_text(TAILS)
    box.run("gcc", "-O2", "tails.c", "-o", "tails")
    code = box.run("objdump", "--disassemble=relay", "tails").stdout
    assert "call" not in code and len(re.findall(r"jmp +\*", code)) == 2
    assert count(box, ["uprobe:./tails:relay", "uretprobe:./tails:relay", "uretprobe:./tails:leaf"],
                 "./tails") == [80, 80, 20]
    assert "also counts the calls of twin" in box.tacho("stat", "-e", "uprobe:./tails:leaf", "./tails").stderr


def test_signals_and_job_control_reach_the_program(box, app):
    script = ('./app wait <>fifo & kill -STOP $!; until grep -q "^State:.[tT]" /proc/$!/status; do :; done; '
              'kill -TERM $!; kill -CONT $!; wait $!; echo $?')
    os.mkfifo(box.path / "fifo")
    assert box.tacho("stat", "-e", "uprobe:./app:work", "sh", "-c", script).stdout == "143\n"


def test_a_stopped_recorder_does_not_stop_the_program(box, app):
    process = box.start(app, "wait", stdin=subprocess.PIPE)
    stat = attach(box, "uprobe:./app:work", process)
    stat.send_signal(signal.SIGSTOP)
    os.waitpid(stat.pid, os.WUNTRACED)
    process.communicate("x", timeout=60)
    stat.send_signal(signal.SIGCONT)
    (box.path / "done").touch()
    assert process.returncode == 0 and "started while tacho was stopped" in stat.communicate()[1]


def test_a_killed_recorder_leaves_the_program_running(box, app):
    process = box.start(app, "wait", stdin=subprocess.PIPE)
    stat = attach(box, "uprobe:./app:work,sdt_app:tick", process)
    stat.kill()
    (box.path / "done").touch()
    process.communicate("x", timeout=60)
    stat.communicate()
    assert process.returncode == 0


def test_vfork_and_exit_status(box):
    (box.path / "spawn.c").write_text("""
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
            int status;
            if (!vfork()) _exit(getppid() ? 7 : 0);
            return wait(&status) > 0 && getppid() ? WEXITSTATUS(status) : 1;
        }""")
    box.run("gcc", "spawn.c", "-o", "spawn")
    box.tacho("stat", "-x;", "-o", "counts", "-e", "uprobe:libc:getppid", "./spawn", status=7)
    assert read_counts(box) == [2]


def test_samples_have_their_events_and_whole_stacks(box, app):
    box.tacho("record", "-g", "-o", "data", "-e", "uprobe:./app:work,uretprobe:./app:work", app)
    samples = box.tacho("script", "-i", "data", "-F", "tid,event,ip,sym").stdout.strip().split("\n\n")
    tally = collections.Counter(tuple(sample.split()[:2]) for sample in samples)
    assert list(tally.values()) == [100] * 12
    assert all(re.search(r" work\n(.*\n)*.* loop\n(.*\n)*.* (main|start_thread)\n", sample) for sample in samples)


def test_cpp(box):
    (box.path / "shop.cpp").write_text(CPP)
    program = box.build("shop", "shop.cpp", "-g", compiler="g++")
    places = ["shop::put", "shop::put<int, char>", "shop::pay", "shop::pay(double)", "shop::tally"]
    events = [*(f"uprobe:./shop:{place}" for place in places), "uretprobe:./shop:shop::pay(int)"]
    assert count(box, events, program) == [100, 50, 100, 50, 50, 45]


@pytest.mark.once
def test_rust(box):
    need("rustc")
    (box.path / "cart.rs").write_text(RUST)
    box.run("rustc", "-O", "cart.rs", env=os.environ)
    assert count(box, ["uprobe:./cart:cart::shop::add", "uretprobe:./cart:*::shop::add"], "./cart") == [321, 321]


@pytest.mark.once
@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go_with_growing_stacks(box, flags):
    need("go")
    (box.path / "deep.go").write_text(GO)
    box.run("go", "build", f"-ldflags={flags}", "deep.go")
    assert count(box, ["uprobe:./deep:main.deep", "uretprobe:./deep:main.deep"], "./deep") == [2000, 2000]


def test_list(box, app):
    assert box.tacho("list", "uprobe:./app:[cw][lo][or]*").stdout == "uprobe:./app:cloned\nuprobe:./app:work\n"
    assert re.fullmatch(r"sdt:./app:app:tick  \(s32 \S+\)\n", box.tacho("list", "sdt:./app").stdout)


@pytest.mark.parametrize("event, message", [
    ("uprobe:./app:wrok", "Did you mean 'work'"),
    ("sdt:./app:app:tock", "Did you mean 'app:tick'"),
    ("uprobe:./app", "expected FILE:FUNCTION"),
    ("uprobe:nonesuch:f", "no program or library 'nonesuch'"),
    ("uprobe:./app:probed.c:1", "no code for line 1"),
    ("uretprobe:./app:inlined", "always inlined"),
    ("uprobe:libstdc++:std::*", "at most 1024"),
    ("uprobe:libc:gettimeofday", "is an ifunc"),
    ("{uprobe:./app:work,cs}", "probes in groups"),
])
def test_refusals(box, app, event, message):
    done = box.tacho("stat", "-e", event, "touch", "ran", status=None)
    assert done.returncode and message in done.stderr and not (box.path / "ran").exists()


def test_an_ordinary_user_learns_what_is_missing(box, app):
    box.drop_root()
    assert "CAP_SYS_ADMIN" in box.tacho("stat", "-e", "uprobe:./app:work", app, status=None).stderr
