"""The attributes that record opens on machines that the tests do not have."""
import platform
import re
from errno import EINVAL, EOPNOTSUPP

import pytest
from machines import (BRANCH_STACK, ENABLE_ON_EXEC, FREQUENCY, HARDWARE, INHERIT, NO_GUEST, NO_KERNEL, NO_USER,
                      SOFTWARE, Machine, models)

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD = (1 << bit for bit in range(9))
REGS, STACK, WEIGHT, DATA_SRC, IDENTIFIER = (1 << bit for bit in range(12, 17))
PHYS_ADDR, WEIGHT_STRUCT = 1 << 19, 1 << 24
USUAL = IP | TID | TIME | PERIOD
MMAP, NO_KERNEL_CHAIN, NO_USER_CHAIN, BUILD_ID = 1 << 8, 1 << 21, 1 << 22, 1 << 34
READ_GROUP, READ_LOST = 1 << 3, 1 << 4
DUMMY = 9


def open_on(box, machine, *arguments):
    box.tacho("record", "--no-symbols", *arguments, "true")
    return machine.opened()


def precision(attr):
    return attr.flags >> 15 & 3


@pytest.mark.parametrize("model, level", [(models.intel_server, 3), (models.amd_ibs, 2)])
def test_default_is_the_most_precise_cycles(box, model, level):
    opened = open_on(box, Machine(box, model))
    assert [attr.cpu for attr in opened] == list(range(len(opened)))
    for attr in opened:
        assert (attr.type, attr.config, attr.period, attr.sample_type, precision(attr)) == (HARDWARE, 0, 4000, USUAL, level)
        assert attr.flags & (FREQUENCY | INHERIT | ENABLE_ON_EXEC | MMAP) == FREQUENCY | INHERIT | ENABLE_ON_EXEC | MMAP


@pytest.mark.parametrize("model, options, level, names", [
    (models.intel_server, ["-g"], 0, ["cycles"]),
    (models.amd_ibs, ["--call-graph", "dwarf"], 0, ["cycles"]),
    (models.intel_hybrid, ["-g"], 0, ["cpu_atom/cycles/", "cpu_core/cycles/", "dummy:u"]),
    (models.intel_server, ["--call-graph", "fp"], 3, ["cycles:P"]),
])
def test_the_default_is_not_precise_where_stacks_are_copied(box, model, options, level, names):
    opened = open_on(box, Machine(box, model), "-o", "perf.data", *options)
    assert {precision(attr) for attr in opened if attr.type == HARDWARE} == {level}
    assert box.tacho("evlist").stdout.split() == names


def test_a_named_precision_stays_where_stacks_are_copied(box):
    machine = Machine(box, models.intel_server)
    said = box.tacho("record", "--no-symbols", "-g", "-e", "cycles:pp", "true").stderr
    assert {precision(attr) for attr in machine.opened()} == {2}
    assert ("wrong callers" in said) == (platform.machine() == "x86_64")


def test_a_named_precision_is_not_lowered(box):
    Machine(box, models.amd_ibs)
    assert "cycles:ppp" in box.tacho("record", "-e", "cycles:ppp", "true", status=1).stderr


def test_hybrid_cores_each_get_their_event_and_all_are_tracked(box):
    opened = open_on(box, Machine(box, models.intel_hybrid))
    assert {attr.cpu: attr.config >> 32 for attr in opened if attr.type == HARDWARE} == {cpu: 4 if cpu < 4 else 10 for cpu in range(8)}
    assert [(attr.type, attr.config, attr.cpu) for attr in opened if attr.flags & MMAP] == [(SOFTWARE, DUMMY, cpu) for cpu in range(8)]


def test_cgroups_go_to_the_events_as_they_were_written(box):
    machine = Machine(box, models.intel_hybrid)
    machine.write("proc/mounts", "none /groups cgroup2 rw 0 0")
    machine.write("groups/a/cgroup.procs", "")
    opened = open_on(box, machine, "-e", "cycles,faults", "-G", "a,")
    assert {attr.pid >= 0 for attr in opened if attr.type == HARDWARE} == {True}
    assert {attr.pid for attr in opened if attr.type == SOFTWARE} == {-1}
    assert "fewer events" in box.tacho("record", "-e", "cycles", "-G", "a,a", "true", status=129).stderr
    machine.opened()
    assert {attr.pid >= 0 for attr in open_on(box, machine, "-G", "/groups/a") if attr.type == HARDWARE} == {True}


@pytest.mark.parametrize("command", [["record", "--no-symbols", "-o", "perf.data"], ["stat"]], ids=["record", "stat"])
def test_a_cgroup_that_is_made_again_is_named(box, command):
    machine = Machine(box, models.amd_ibs)
    machine.write("proc/mounts", "none /groups cgroup2 rw 0 0")
    for name in "abc":
        machine.write(f"groups/{name}/cgroup.procs", "")
    change = f"cd {machine.root}/groups; mkdir new; rm -r b c; mv new b"
    said = box.tacho(*command, "-e", "cycles,faults,cs", "-G", "a,b,c", "sh", "-c", change).stderr
    assert re.findall(r"cgroup '(.*)' was removed and made again", said) == ["b"]


ADDED = "echo 0-4 >online"
RETURNED = "mkdir cpu1/new; rm -r cpu1/topology; mv cpu1/new cpu1/topology"
GONE = "rm -r cpu1/topology; echo 0,2-3 >online"


@pytest.mark.parametrize("target, change, missed", [
    ([], ADDED, "CPU 4"), ([], RETURNED, None), (["-a"], f"{ADDED}; {RETURNED}", "CPUs 1,4"), (["-a"], GONE, None),
    (["-C", "1"], f"{ADDED}; {RETURNED}", "CPU 1"), (["-C", "0"], f"{ADDED}; {RETURNED}", None),
], ids=["added", "returned", "all-both", "all-gone", "chosen", "not-chosen"])
def test_a_cpu_that_comes_online_without_events_is_named(box, target, change, missed):
    def told(*arguments):
        machine.cpus([(0, core) for core in range(4)])
        return re.findall(r"what ran on (.*) is missing", box.tacho(*arguments).stderr)

    machine = Machine(box, models.amd_ibs)
    command = "-e", "cycles", *target, "sh", "-c", f"cd {machine.root}/sys/devices/system/cpu; {change}"
    expected = [missed] if missed else []
    assert told("record", "--no-symbols", "-o", "perf.data", *command) == expected == told("script")
    assert told("stat", *command) == (expected if target else [])


@pytest.mark.parametrize("options, branches, fields", [
    (["-b"], 0b1000, 0),
    (["-j", "u"], 0b1001, 0),
    (["-j", "any_call,any_ret,k,save_type"], 1 << 16 | 0b110010, 0),
    (["--call-graph", "lbr"], 1 << 17 | 1 << 15 | 1 << 14 | 1 << 11 | 1, CALLCHAIN),
])
def test_branch_records(box, options, branches, fields):
    attr = open_on(box, Machine(box, models.intel_server), "-e", "cycles", *options)[0]
    assert (attr.branch_sample_type, attr.sample_type) == (branches, USUAL | BRANCH_STACK | fields)
    assert ("BRANCH_STACK" in box.run("perf", "report", "--header-only").stdout.split("missing features")[-1]) == bool(fields)


@pytest.mark.parametrize("model, options, words", [
    (models.intel_server, ["-e", "cycles:k", "--call-graph", "lbr"], "only user-space stacks"),
    (models.intel_server, ["--all-kernel", "--call-graph", "lbr"], "only user-space stacks"),
    (models.intel_server, ["-b", "--call-graph", "lbr"], "cannot go with -b"),
    (models.intel_server, ["-e", "cycles:k", "--all-user"], "contradicts"),
    (models.arm, ["-b"], "branch"),
    (models.vm_without_pmu, ["-b"], "branch"),
    (models.vm_without_pmu, ["-e", "instructions"], "KVM"),
])
def test_what_cannot_be_is_refused_not_changed(box, model, options, words):
    Machine(box, model)
    done = box.tacho("record", *options, "true", status=None)
    assert done.returncode and words in done.stderr


def test_call_graphs_are_per_event(box):
    opened = open_on(box, Machine(box, models.intel_server), "-g", "-e",
                     "cpu/event=1,call-graph=fp/,cpu/event=2,call-graph=no/,cpu/event=3,call-graph=dwarf,stack-size=1001/,"
                     "cpu/event=4/,cpu/event=5,period=1/")
    assert {attr.config: (attr.sample_type & (CALLCHAIN | REGS | STACK), attr.user_stack_size, attr.period, attr.flags & NO_USER_CHAIN)
            for attr in opened} == {
        1: (CALLCHAIN, 0, 4000, 0), 2: (0, 0, 4000, 0), 3: (CALLCHAIN | REGS | STACK, 1008, 4000, NO_USER_CHAIN),
        4: (CALLCHAIN | REGS | STACK, 16384, 1000, 0), 5: (CALLCHAIN, 0, 1, 0)}


@pytest.mark.parametrize("target", [["-a"], ["-C", "1"]])
def test_g_means_frame_pointers_on_whole_cpus(box, target):
    opened = open_on(box, Machine(box, models.intel_server), "-g", "-e", "cycles", *target)
    assert {attr.sample_type & ~IDENTIFIER for attr in opened if attr.type == HARDWARE} == {USUAL | CPU | CALLCHAIN}
    assert [(attr.pid, attr.cpu) for attr in opened if attr.flags & MMAP] == [(-1, cpu) for cpu in range(8)]


@pytest.mark.parametrize("option, flags", [("--all-user", NO_KERNEL | NO_KERNEL_CHAIN), ("--all-kernel", NO_USER),
                                           ("--user-callchains", NO_KERNEL_CHAIN), ("--kernel-callchains", NO_USER_CHAIN)])
def test_sides(box, option, flags):
    attr = open_on(box, Machine(box, models.intel_server), "--call-graph", "fp", option)[0]
    assert attr.flags & (NO_USER | NO_KERNEL | NO_KERNEL_CHAIN | NO_USER_CHAIN) == flags


def test_memory_samples_can_be_batched(box):
    attr = open_on(box, Machine(box, models.intel_server), "-e", "cpu/mem-loads,ldlat=30/pp", "-c", 1000, "-d", "-W", "--phys-data")[0]
    assert attr.sample_type == IP | TID | TIME | ADDR | DATA_SRC | WEIGHT_STRUCT | PHYS_ADDR
    assert (attr.config1, precision(attr), attr.period, attr.flags & FREQUENCY, attr.wakeup) == (30, 2, 1000, 0, 0)


@pytest.mark.parametrize("group, sampler", [("{cpu_core/event=1/,cpu_core/event=2/}:S", 1),
                                            ("{cpu_core/mem-loads-aux/,cpu_core/mem-loads/}:S", 0x1cd)])
def test_one_event_of_a_group_samples(box, group, sampler):
    opened = [attr for attr in open_on(box, Machine(box, models.intel_hybrid), "-e", group) if attr.type != SOFTWARE]
    assert {attr.config for attr in opened if attr.period} == {sampler} and len(opened) == 8
    assert all(attr.sample_type & READ and attr.read_format & READ_GROUP for attr in opened)


def test_an_old_kernel_loses_only_comforts(box):
    machine = Machine(box, models.intel_server)
    for condition in f"read_format&{READ_LOST}", f"flags&{BUILD_ID}", f"sample_type&{WEIGHT_STRUCT}":
        machine.refuse(EINVAL, condition)
    attr = open_on(box, machine, "-e", "cycles:pp", "-W")[0]
    assert (attr.sample_type, precision(attr)) == (USUAL | WEIGHT, 2)


def test_an_old_kernel_cannot_follow_children_with_group_reads(box):
    machine = Machine(box, models.intel_server)
    machine.refuse(EINVAL, f"sample_type&{READ}", f"flags&{INHERIT}")
    assert "child processes are left out" in box.tacho("record", "-e", "{cycles,instructions}:S", "true").stderr


def test_a_pmu_that_cannot_count_guests(box):
    machine = Machine(box, models.arm)
    without_the_rule = box.tacho("list", "hw").stdout
    machine.refuse(EOPNOTSUPP, f"type={HARDWARE}", f"flags!{NO_GUEST}")
    assert open_on(box, machine, "-e", "cycles")[0].flags & NO_GUEST
    assert box.tacho("list", "hw").stdout == without_the_rule


@pytest.mark.parametrize("options, running, said", [
    (["-C0-1"], 1, None), (["-C0-1"], 0.5, "50%"),
    ([], 1, None), ([], 0.5, "50%"),
])
def test_record_says_when_an_event_was_multiplexed(box, options, running, said):
    """A task's event is enabled on every CPU, but runs only where the task is."""
    machine = Machine(box, models.intel_server)
    machine.count(1, f"type={HARDWARE}", running=10**9 if options else 0)
    machine.count(1, f"type={HARDWARE}", "cpu=1", running=10**9)
    machine.count(1, f"type={HARDWARE}", "config=1", *["cpu=1"] * (not options), running=int(running * 10**9))
    notes = box.tacho("record", "--no-symbols", *options, "-e", "cycles,instructions", "true").stderr
    assert re.findall(r"took turns.*time: (.*)", notes) == ([f"instructions for at most {said}"] if said else [])


@pytest.mark.parametrize("on_atom, said", [(3, []), (1, ["cpu_atom/cycles/ for at most 33%"])])
def test_time_on_another_kind_of_core_is_no_multiplexing(box, on_atom, said):
    machine = Machine(box, models.intel_hybrid)
    for kind, tenths in (SOFTWARE, 3), (HARDWARE, on_atom):
        machine.count(1, f"type={kind}", running=0)
        machine.count(1, f"type={kind}", "cpu=0", running=7 * 10**8)
        machine.count(1, f"type={kind}", "cpu=5", running=tenths * 10**8)
    assert re.findall(r"took turns.*time: (.*)", box.tacho("record", "--no-symbols", "-e", "cycles", "true").stderr) == said
