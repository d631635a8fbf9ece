"""The effects of record's rarer options, and of the terms and modifiers that say how an event is used."""
import os
import re
import signal

import pytest
from harness import need, need_root
from machines import BRANCH_STACK, HARDWARE, INHERIT, NO_KERNEL, SOFTWARE, Machine, models
from recorded import Recorder, leaves, record, wait_until

FAULTS = "-e", "page-faults:u", "-c", "1"
BACKWARD, DUMMY = 1 << 27, 9
ANY_CALL = 16


def touches(box, *arguments):
    return leaves(box, *arguments)["touch"]


def shown(box, kind, *arguments, program=None):
    return box.run(program or box.program, "script", f"--show-{kind}-events", *arguments).stdout


@pytest.mark.parametrize("options, expected", [
    ("--aio --aio=4 --affinity cpu --mmap-flush 1M --threads --threads=core --num-thread-synthesize 2 --tail-synthesize "
     "--off-cpu-thresh 5 -e page-faults/period=1,time=1/ub", 30),
    ("--pfm-events page-faults:u -c 1", 30),
    ("--per-thread -e page-faults:u -c 1", 0),
    ("-e page-faults/period=1,no-inherit/u", 0),
    ("-e page-faults/period=1,inherit=0/u,minor-faults/period=1/u", 30),
    ("-i -e page-faults/period=1,inherit/u,minor-faults/period=1/u", 30),
    ("-n -g -e page-faults:u -c 1", 0),
])
def test_which_faults_of_a_child_are_sampled(box, options, expected):
    record(box, *options.split(), "sh", "-c", f"{box.build('app', 'touch_pages.c')} 30; true")
    assert touches(box) == expected


def test_counts_without_samples(box):
    assert record(box, "-n", "-s", *FAULTS, "sh", "-c", "/bin/true; /bin/true").samples == 0
    assert "PERF_RECORD_READ" in box.tacho("report", "-D").stdout


def test_a_number_in_the_word_of_its_option(box):
    record(box, "-F 99", "-e", "cpu-clock:u", "true")
    assert "sample_freq }: 99," in box.tacho("evlist", "-v").stdout


def test_an_event_kept_to_some_cpus(box):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    app = box.build("app", "touch_pages.c")
    script = f"taskset -c {cpus[0]} {app} 30; taskset -c {cpus[1]} {app} 7"
    for terms, expected in (f"cpu={cpus[1]}", 7), (f"cpu={cpus[0]},cpu={cpus[1]}", 37):
        record(box, "-e", f"page-faults/period=1,{terms}/u", "sh", "-c", script)
        assert touches(box) == expected


def sampling(machine):
    return [attr for attr in machine.opened() if attr.cpu == 0 and (attr.type, attr.config) != (SOFTWARE, DUMMY)]


@pytest.mark.parametrize("options, look, expected", [
    ("-e cycles/branch_type=any_call/,instructions", lambda attr: attr.branch_sample_type, [ANY_CALL, 0]),
    ("-b -e cycles/branch_type=no/,instructions", lambda attr: attr.sample_type & BRANCH_STACK, [0, BRANCH_STACK]),
    ("-e cycles/overwrite/,instructions", lambda attr: attr.flags & BACKWARD, [BACKWARD, 0]),
    ("--overwrite -e cycles/no-overwrite/,instructions", lambda attr: attr.flags & BACKWARD, [0, BACKWARD]),
    ("-e {cycles/no-inherit/,instructions},branches", lambda attr: attr.flags & INHERIT, [0, 0, INHERIT]),
    ("--group -e cycles -e instructions,branches", lambda attr: attr.position, [0, 1, 2]),
])
def test_attributes(box, options, look, expected):
    machine = Machine(box, models.intel_server)
    box.tacho("record", "--no-symbols", *options.split(), "true")
    assert [look(attr) for attr in sampling(machine)] == expected


@pytest.mark.parametrize("event, name", [("cycles", "cpu-clock"), ("cpu-cycles:u", "cpu-clock:u"), ("cycles/name=own/upp", "own")])
def test_cycles_become_the_clock_without_counters(box, event, name):
    machine = Machine(box, models.vm_without_pmu)
    assert "cpu-clock is sampled instead" in box.tacho("record", "-q", "-e", event, "true").stderr
    assert {(attr.type, attr.config, bool(attr.flags & NO_KERNEL)) for attr in machine.opened()} == {(SOFTWARE, 0, event != "cycles")}
    assert box.tacho("evlist").stdout.split() == [name]
    watched = box.tacho("top", "--stdio", "-e", event, "--", "true")
    assert "cpu-clock is sampled instead" in watched.stdout + watched.stderr


def test_cycles_stay_where_there_are_counters(box):
    machine = Machine(box, models.intel_server)
    assert box.tacho("record", "-q", "-e", "cycles", "true").stderr == ""
    assert {attr.type for attr in machine.opened()} == {HARDWARE}


@pytest.mark.parametrize("kinds, names, mappings", [("no", False, False), ("task", True, False), ("mmap,cgroup", True, True)])
def test_what_is_read_about_a_running_process(box, kinds, names, mappings):
    sleeper = box.start("cat", stdin=-1)
    record(box, f"--synth={kinds}", *FAULTS, "-p", sleeper.pid, "true")
    assert ("PERF_RECORD_COMM: cat" in shown(box, "task"), "/cat" in shown(box, "mmap")) == (names, mappings)


def test_namespaces(box, perf):
    need_root()
    need("unshare")
    inner = box.tacho("record", "--namespaces", *FAULTS, "unshare", "-u", "stat", "-Lc", "%i", "/proc/self/ns/uts").stdout
    found = re.findall(r"uts: \d+/(0x\w+)", shown(box, "namespace", program=perf))
    assert [int(inode, 16) for inode in (found[0], found[-1])] == [os.stat("/proc/self/ns/uts").st_ino, int(inner)]


def test_an_event_switches_files(box):
    need_root()
    app = box.build("app", "touch_pages.c")
    (box.path / "go").write_text(f"{app} 30; kill -0 $$; until ls perf.data.2* 2>/dev/null; do sleep 0.02; done; {app} 7")
    record(box, *FAULTS, "--switch-output-event", "syscalls:sys_enter_kill", "sh", "go")
    assert [touches(box, "-i", path) for path in sorted(box.path.glob("perf.data.2*"))] == [30, 7]


def test_files_switch_by_time_and_by_signal_together(box):
    sleeper = box.start("sleep", "100")
    recorder = Recorder(box, *FAULTS, "--switch-output=1h,signal", "-p", sleeper.pid)
    recorder.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: any(box.path.glob("perf.data.2*")))
    recorder.interrupt()
    assert len(list(box.path.glob("perf.data.2*"))) == 2


@pytest.mark.parametrize("options, message", [
    ("--debuginfod=http://127.0.0.1:1", "Set DEBUGINFOD_URLS"), ("--synth=some", "is not no, task"),
    ("--switch-output=1s,soon", "'soon' is not"), ("-e cs/time=0/", "times cannot be left out"),
    ("-e cs/nr=3/", "only 'tacho trace'"), ("-e cs/cpu=16000/", "none of the CPUs"), ("-e cs/branch_type=some/", "not a branch filter"),
    ("--switch-output-event cpu-clock", "Give it a period"), ("--kcore -o -", "one directory"), ("-n --off-cpu", "needs samples"),
])
def test_refusals(box, options, message):
    assert message in box.tacho("record", *options.split(), "true", status=129).stderr
    assert not (box.path / "perf.data").exists()
