"""Each failure names its cause and its cure; list and doctor try things for real."""
import errno
import json
import resource

import pytest
from counts import stat, values
from harness import need
from machines import BRANCH_STACK, BREAKPOINT, FREQUENCY, HARDWARE, NO_KERNEL, RAW, Machine, models
from tracing import mount_tracefs


def doctor(box):
    return {check["name"]: check for check in json.loads(box.tacho("doctor", "--json").stdout)["checks"]}


def failing(box):
    return {name: check["why"] + check["fix"] for name, check in doctor(box).items() if not check["works"]}


@pytest.mark.parametrize("files, words", [
    ({}, ("KVM guest", "-cpu host")),
    ({"hypervisor": "VMwareVMware"}, ("VMware guest", "vpmc.enable")),
    ({"hypervisor": "Microsoft Hv"}, ("Hyper-V guest", "Set-VMProcessor")),
    ({"hypervisor": "XenVMMXenVMM"}, ("Xen guest", "vpmu=on")),
    ({"sys/class/dmi/id/sys_vendor": "Google"}, ("Google Compute Engine", "--performance-monitoring-unit")),
    ({"hypervisor": "", "sys/firmware/devicetree/base/compatible": "linux,dummy-virt"}, ("QEMU guest", "pmu=on")),
    ({"hypervisor": "something"}, ("virtual guest", "virtual PMU")),
    ({"hypervisor": "", "sys/class/dmi/id/sys_vendor": "Amazon EC2"}, ("no driver", "dmesg")),
])
def test_a_machine_without_counters(box, files, words):
    machine = Machine(box, models.vm_without_pmu)
    for path, text in files.items():
        machine.write(path, text)
    _, said = stat(box, "-e", "cycles,instructions,LLC-loads", "true")
    assert said.startswith("tacho: cycles, instructions, LLC-loads: not available here\n")
    assert all(word in said for word in words)


def test_no_named_event_but_cycles_is_swapped(box):
    machine = Machine(box, models.vm_without_pmu)
    assert "KVM guest" in box.tacho("record", "-e", "instructions", "true", status=1).stderr
    assert machine.opened() == []
    assert "sampling cpu-clock" in box.tacho("record", "true").stderr


def paranoid(level):
    def arrange(machine):
        models.ordinary_user(machine)
        machine.set(perf_event_paranoid=level)
        if level > 2:
            machine.refuse(errno.EACCES)
    return arrange


def in_container(machine):
    models.ordinary_user(machine)
    machine.write(".dockerenv", "")


def seccomp(machine):
    machine.write("proc/self/status", "Name:\ttacho\nCapEff:\t0\nSeccomp:\t2")
    machine.refuse(errno.EPERM)


def locked_down(machine):
    machine.write("sys/kernel/security/lockdown", "none integrity [confidentiality]")
    machine.refuse(errno.EPERM, f"flags!{NO_KERNEL}")


def as_guest(*refusal):
    def arrange(machine):
        machine.write("hypervisor", "KVMKVMKVM")
        machine.refuse(*refusal)
    return arrange


def refusing(*refusal):
    return lambda machine: machine.refuse(*refusal)


def anothers_task(machine):
    models.ordinary_user(machine)
    machine.refuse(errno.EACCES, "pid>0")


@pytest.mark.parametrize("arrange, command, words", [
    (paranoid(2), "stat -a", ("is 2", "whole CPUs", "perf_event_paranoid=0", "CAP_PERFMON")),
    (paranoid(2), "stat -e cycles:k", ("measure the kernel", "perf_event_paranoid=1")),
    (paranoid(3), "stat", ("is 3", "perf_event_paranoid=2")),
    (in_container, "stat -a", ("--cap-add PERFMON", "on its host")),
    (seccomp, "stat", ("seccomp filter", "--cap-add")),
    (locked_down, "stat -e cycles:k", ("locked down", "lockdown=integrity")),
    (anothers_task, "stat -e cycles:u", ("may not trace", "owner")),
    (refusing(errno.EACCES), "stat", ("security policy", "audit")),
    (refusing(errno.ENOSYS), "stat", ("CONFIG_PERF_EVENTS",)),
    (refusing(errno.EMFILE), "stat", ("too many open files", "--nofile=")),
    (refusing(errno.EBUSY, f"sample_type&{BRANCH_STACK}"), "record -e cycles -b", ("Intel PT", "--call-graph fp")),
    (as_guest(errno.EOPNOTSUPP, f"sample_type&{BRANCH_STACK}"), "record -e cycles -b", ("KVM guest", "no branch")),
    (refusing(errno.EOPNOTSUPP, "branch_sample_type&2048"), "record -e cycles --call-graph lbr", ("call stack",)),
    (refusing(errno.EOPNOTSUPP, "precise>1"), "record -e cycles:pp", ("precision 2", ":P")),
    (refusing(errno.EOPNOTSUPP, f"type={HARDWARE}", "period>0"), "record -e cycles", ("no interrupt", "cpu-clock")),
    (refusing(errno.EOVERFLOW, "max_stack>127"), "record -e cycles/call-graph=fp,max-stack=200/", ("perf_event_max_stack=200",)),
    (as_guest(errno.ENXIO, "config1>0"), "record -e cpu_core/r1b7,offcore_rsp=1/", ("offcore", "KVM guest")),
    (refusing(errno.EINVAL, f"flags&{FREQUENCY}", "period>100000"), "record --strict-freq -e cycles/freq=200000/",
     ("100000", "perf_event_max_sample_rate")),
    (lambda machine: None, "record -d -e cpu_core/mem-loads/pp", ("mem-loads-aux",)),
    (lambda machine: machine.write("largest-ring", 4096), "record -m 64 -e cycles", ("locked memory", "mlock_kb")),
], ids=lambda value: value if isinstance(value, str) else "")
def test_failures_that_stop_the_command(box, arrange, command, words):
    arrange(Machine(box, models.intel_hybrid))
    said = box.tacho(*command.split(), "touch", "ran", status=1).stderr
    assert all(word in said for word in words), said
    assert not (box.path / "ran").exists()


@pytest.mark.parametrize("model, arrange, text, words", [
    (models.intel_server, None, "{r1,r2,r3,r4,r5,r6,r7}", ("r7: cannot join", "nmi_watchdog=0", ":W")),
    (models.intel_server, lambda machine: machine.count(0, f"type={RAW}", running=0), "{r1,r2}",
     ("r1, r2: never got a counter", "nmi_watchdog=0")),
    (models.intel_server, None, "stalled-cycles-backend", ("no such generic event",)),
    (models.intel_server, None, "power/energy-pkg/u", ("privilege level",)),
    (models.intel_server, refusing(errno.EINVAL, "config=0x77"), "r77", ("cpu driver rejects", "Invalid argument")),
    (models.intel_hybrid, None, "cpu_core/topdown-retiring/", ("'slots' leads",)),
    (models.arm, refusing(errno.ENOSPC, f"type={BREAKPOINT}"), "mem:0x10", ("registers are in use",)),
    (models.arm, refusing(errno.EINVAL, f"type={BREAKPOINT}"), "mem:0x11/4", ("divides the address",)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_failures_that_mark_a_count(box, model, arrange, text, words):
    machine = Machine(box, model)
    if arrange:
        arrange(machine)
    lines, said = stat(box, "-e", f"{text},cs", "true")
    assert all(word in said for word in words), said
    assert values(lines)["cs"] and any("<not" in line["counter-value"] for line in lines)


def test_a_guest_that_advertises_more_than_it_delivers(box):
    machine = Machine(box, models.intel_server)
    machine.write("hypervisor", "KVMKVMKVM")
    machine.count(0, f"type={RAW}", "config=0x1b7")
    machine.count(0, f"sample_type&{BRANCH_STACK}")
    assert "advertises offcore events" in stat(box, "-e", "cpu/r1b7,offcore_rsp=0x10001/", "true")[1]
    broken = failing(box)
    assert "advertises branch records" in broken["branch-records"] and "advertises offcore" in broken["offcore"]
    assert "hardware-sampling" not in broken


def test_the_real_limit_on_files_is_explained(box):
    said = box.tacho("stat", "-e", ",".join(["cs:u"] * 100), "true", status=1,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50))).stderr
    assert "the limit is 50" in said and "--nofile=164" in said


def test_an_ordinary_user_on_this_machine(box):
    box.drop_root()
    assert "perf_event_paranoid=1" in box.tacho("stat", "-e", "cs:k", "true", status=1).stderr


def test_doctor_on_a_server(box):
    machine = Machine(box, models.intel_server)
    machine.tracepoints(sched={"sched_switch": 1})
    machine.write("proc/kallsyms", "0000000000000000 A zero\nffffffff81000000 T _text")
    assert set(failing(box)) - {"vendor-names", "open-files"} == {"free-counters", "deep-stacks"}  # it has no BTF

    machine.set(kptr_restrict=2, perf_event_max_sample_rate=1000)
    machine.write("proc/kallsyms", "0000000000000000 A zero\n0000000000000000 T _text")
    machine.write("largest-ring", 100000)
    models.ordinary_user(machine)
    broken = failing(box)
    for name, words in {"kernel-names": "kptr_restrict=1", "sample-rate": "1000 samples", "locked-memory": "--memlock",
                        "uncore": "perf_event_paranoid=0", "tracepoints": "perf_event_paranoid=-1"}.items():
        assert words in broken[name]


def listed(box, *words):
    return {entry.get("EventName") or entry["MetricName"]: entry
            for entry in json.loads(box.tacho("list", "--json", *words).stdout)}


def test_list_shows_what_opens(box):
    machine = Machine(box, models.intel_hybrid)
    machine.refuse(errno.ENOENT, f"type={HARDWARE}", f"config={4 << 32 | 6}")
    entries = listed(box, "hw", "cpu_core")
    missing = ["bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend"]
    assert [name for name, entry in entries.items() if not entry["Available"]] == missing
    assert entries["cpu_core/mem-loads/"]["Encoding"] == "cpu_core/event=0xcd,umask=0x1,ldlat=3/"
    assert "cpu_core/topdown-retiring/" in entries and "cpu_atom/mem-loads/" not in entries
    marked = [line.split()[0] for line in box.tacho("list", "hw").stdout.splitlines() if "not available" in line]
    assert marked == missing and "bus-cycles" not in box.tacho("list", "hw", "--raw-dump").stdout


def test_list_by_kind_pmu_and_pattern(box):
    Machine(box, models.intel_server).tracepoints(sched={"sched_switch": 1, "sched_waking": 2}, ftrace={"x": 3})
    boxes = {"uncore_imc/cas_count_read/", "uncore_imc/clockticks/"}
    assert set(listed(box, "--unit", "uncore_imc")) == set(listed(box, "uncore_imc/*")) == boxes
    assert set(listed(box, "tracepoint")) == {"sched:sched_switch", "sched:sched_waking", "ftrace:x"}
    assert set(listed(box, "SCHED_WAK")) == {"sched:sched_waking"}
    assert len(listed(box, "TopdownL1")) == 4 and len(listed(box, "cache")) == 32
    assert "no event" in box.tacho("list", "nonesuch").stderr
    assert "level 1 data" in box.tacho("list", "cache").stdout
    assert "level 1 data" not in box.tacho("list", "--no-desc", "cache").stdout


@pytest.mark.parametrize("model", [models.intel_server, models.amd_ibs, models.vm_without_pmu])
def test_every_listed_name_can_be_counted(box, model):
    Machine(box, model)
    names = box.tacho("list", "--raw-dump", "hw", "sw", "cache", "*/").stdout.split()
    counted = values(stat(box, "-e", ",".join(names), "true")[0])
    assert list(counted) == names and not any(isinstance(value, str) for value in counted.values())
    for metric in box.tacho("list", "--raw-dump", "metric").stdout.split():
        assert any("metric-value" in line for line in stat(box, "-M", metric, "true")[0])


def test_the_tracepoints_are_those_of_perf(box):
    need("perf")
    mount_tracefs(box)
    ours, theirs = (set(box.run(*box.prefix, program, "list", "--raw-dump", "tracepoint").stdout.split())
                    for program in (box.program, "perf"))
    assert ours == theirs
