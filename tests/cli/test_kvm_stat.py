"""kvm stat report, on perf's recording of a real guest and on made-up ones of Intel and arm64."""
import json
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import need_shared
from machines import HARDWARE, NO_GUEST, NO_HOST, TRACEPOINT, Machine, models
from recordings import Recording, Type
from vm_recordings import ARM64, PREEMPTED, SWITCH_OUT, X86, VmRecording

CPUID, HLT, VMCALL, IO, MISCONFIG = 10, 12, 18, 30, 49
ONLY_EXITS = {name: X86[name] for name in ("kvm:kvm_entry", "kvm:kvm_exit")}
VCPU = 50, 51


def report(box, made, *options):
    (box.path / "perf.data.guest").write_bytes(made.as_file())
    return json.loads(box.tacho("kvm", "stat", "report", "--json", *options).stdout)


def rows(sheet, *fields):
    return {row["name"]: tuple(row[field] for field in fields or ("count", "total_ns")) for row in sheet["rows"]}


def account(vcpu):
    """In microseconds."""
    return {name[:-3]: time and time / 1000 for name, time in vcpu.items() if name.endswith("_ns")}


@pytest.mark.parametrize("event", ["vmexit", "mmio", "ioport"])
def test_agrees_with_perf_on_its_recording(box, perf, event):
    shutil.copy(need_shared("lab/recordings/kvm-stat.data"), box.path / "perf.data.guest")

    def table(text):
        """Name, count, share, minimum, maximum and mean; and the line of totals."""
        return (sorted(re.findall(r"^ +(\S+) +(\d+) +(\S+)% +\S+ +(\S+)us +(\S+)us +(\S+)us", text, re.M)),
                re.findall("Total Samples.*", text))

    ours = box.tacho("kvm", "stat", "report", "--event", event)
    theirs = box.run(perf, "kvm", "stat", "report", "--event", event)
    assert table(ours.stdout) == table(theirs.stdout + theirs.stderr) and len(table(ours.stdout)[0]) >= 2
    assert "its other threads: unknown" in ours.stdout and "lacks the events" in ours.stderr


def test_names_come_from_the_recording(box):
    made = VmRecording(X86)
    for number, (reason, isa) in enumerate([(12, 1), (12, 2), (0x78, 2), (99, 1), (77, 1), (1 << 31 | 33, 1)]):
        made.trace(10 + 10 * number, VCPU, "exit", exit_reason=reason, isa=isa)
        made.trace(11 + 10 * number, VCPU, "entry")
    assert rows(report(box, made), "idle", "time_percent") == {
        "HLT": (True, None), "hlt": (True, None), "read_cr12": (False, 25), "NOT_YET_INVENTED": (False, 25),
        "0x4d": (False, 25), "INVALID_STATE FAILED_VMENTRY": (False, 25)}


def busy_machine(tracepoints=X86, **options):
    made = VmRecording(tracepoints, **options)

    def trace(time, name, **values):
        if f"kvm:kvm_{name}" in tracepoints:
            made.trace(time, VCPU, name, **values)

    made.name(50, "vmm\x1b[2J")
    trace(100, "entry", vcpu_id=3)
    trace(200, "exit", exit_reason=IO, isa=1)
    trace(205, "userspace_exit", reason=2)
    if options.get("switches", True):
        made.runs(VCPU, None, 210, SWITCH_OUT | PREEMPTED)
        made.runs(VCPU, 217)
    trace(245, "fpu", load=1)
    trace(250, "entry", vcpu_id=3)
    trace(300, "exit", exit_reason=HLT, isa=1)
    trace(1302, "vcpu_wakeup", ns=1_000_000)
    trace(1305, "entry", vcpu_id=3)
    trace(1400, "exit", exit_reason=VMCALL, isa=1)
    trace(1904, "vcpu_wakeup", ns=500_000)
    trace(1908, "entry", vcpu_id=3)
    trace(2000, "exit", exit_reason=HLT, isa=1)
    return made


def test_account_of_a_machine(box):
    made = busy_machine()
    for task, name in ((50, 52), "worker"), ((50, 53), "worker"), ((50, 54), "poller"), (70, "vhost-51"), (80, "other"):
        made.name(task, name)
    made.runs((50, 52), 50, 130)
    made.runs((50, 53), 400, 440)
    made.runs((50, 54), None, 2100)
    made.runs(70, 500, 507)
    made.runs(80, 600, 900)
    made.life(Type.FORK, 700, (50, 55), 50)
    made.trace(701, 50, "newtask", pid=55, comm=b"vhost-50")
    made.runs((50, 55), 710)
    made.life(Type.EXIT, 730, (50, 55), 50)
    made.runs(50, None, 702)
    sheet = report(box, made)
    assert rows(sheet, "count", "total_ns", "to_vmm") == {
        "IO_INSTRUCTION": (1, 50_000, 1), "VMCALL": (1, 8_000, 0), "HLT": (1, 1_005_000, 0)}
    (vm,) = sheet["vms"]
    assert (vm["pid"], vm["vcpus"][0]["vcpu"], sheet["without_entry"], sheet["notes"]) == (50, 3, 1, [])
    assert account(vm["vcpus"][0]) == dict(guest=337, host=63, host_kernel=23, vmm=40, preempted=7, halted=1600, unknown=0)
    assert [(each["name"], each["count"], each["cpu_ns"] / 1000) for each in vm["threads"]] == [
        ("poller", 1, 2000), ("vmm\x1b[2J", 1, 602), ("worker", 2, 70), ("vhost-50", 1, 20), ("vhost-51", 1, 7)]
    assert (vm["other_threads_cpu_ns"], vm["vhost_cpu_ns"]) == (2_672_000, 27_000)
    text = box.tacho("kvm", "stat", "report").stdout
    assert "The host took 15.8% of the time" in text and "worker (2 threads)" in text and "\x1b" not in text


def test_what_a_recording_cannot_tell_is_unknown(box):
    (vm,) = report(box, busy_machine(ONLY_EXITS, switches=False))["vms"]
    assert account(vm["vcpus"][0]) == dict(guest=337, host=558, host_kernel=None, vmm=None, preempted=None, halted=1005, unknown=0)
    assert vm["other_threads_cpu_ns"] is vm["vhost_cpu_ns"] is None
    sheet = report(box, busy_machine(release="6.1.0-9-amd64"))
    assert sheet["vms"][0]["vhost_cpu_ns"] is None and "before Linux 6.4" in sheet["notes"][0]


def test_arm64(box):
    made = VmRecording(ARM64)
    made.name(VCPU, "CPU 2/KVM")
    made.name((50, 52), "nameless")
    for start, length, kind, cause in (10, 1, 0, 0), (20, 2, 2, 0x16), (30, 30, 2, 0x24), (70, 20, 2, 1):
        made.trace(start, VCPU, "exit", ret=kind, esr_ec=cause)
        made.trace(start + length, VCPU, "entry")
    made.trace(31, VCPU, "mmio", type=2, gpa=0xa000050)
    made.trace(32, VCPU, "userspace_exit", reason=6)
    made.trace(40, VCPU, "enter_ioctl", cmd=0xae61)
    made.trace(57, VCPU, "enter_ioctl", cmd=0xae80)
    made.trace(89, VCPU, "vcpu_wakeup", ns=18_000)
    made.trace(90, (50, 52), "entry")
    sheet = report(box, made)
    assert rows(sheet, "total_ns", "idle") == {"IRQ": (1000, False), "HVC64": (2000, False), "DABT_LOW": (30_000, False), "WFx": (20_000, True)}
    assert [vcpu["vcpu"] for vcpu in sheet["vms"][0]["vcpus"]] == [2, None]
    assert account(sheet["vms"][0]["vcpus"][0]) == dict(guest=27, host=35, host_kernel=10, vmm=25, preempted=0, halted=18, unknown=0)
    assert rows(report(box, made, "--event", "mmio", "--vcpu", 2)) == {"0xa000050:W": (1, 29_000)}
    assert "only x86 has" in box.tacho("kvm", "stat", "report", "--event", "ioport", status=1).stderr


def test_a_spin_on_arm64_is_not_idle(box):
    made = VmRecording(ARM64)
    for start, length, spins in (10, 30, True), (50, 20, False):
        made.trace(start, VCPU, "exit", ret=2, esr_ec=1)
        made.trace(start + 1, VCPU, "wfx_arm64", is_wfe=spins)
        made.trace(start + length, VCPU, "entry")
    made.trace(69, VCPU, "vcpu_wakeup", ns=17_000)
    sheet = report(box, made)
    assert rows(sheet, "total_ns", "idle", "time_percent") == {"WFE": (30_000, False, 100), "WFx": (20_000, True, None)}
    assert account(sheet["vms"][0]["vcpus"][0])["halted"] == 17 and not sheet["notes"]


def test_an_arm64_recording_says_what_it_cannot_tell(box):
    made = VmRecording({name: fields for name, fields in ARM64.items() if not name.endswith(("ioctl", "arm64"))})
    made.trace(10, VCPU, "exit", ret=2, esr_ec=0x24)
    made.trace(11, VCPU, "userspace_exit", reason=6)
    made.trace(40, VCPU, "entry")
    sheet = report(box, made)
    assert sheet["vms"][0]["vcpus"][0]["vmm_ns"] is None
    assert "from the VMM's" in sheet["notes"][0] and "(WFE)" in sheet["notes"][0]


@pytest.mark.parametrize("own, wanted", [("kvm_pio", {"kvm_pio", "kvm_fpu"}), ("kvm_wfx_arm64", {"kvm_wfx_arm64", "sys_enter_ioctl"})])
def test_record_takes_the_tracepoints_that_the_architecture_fires(box, own, wanted):
    machine = Machine(box, models.intel_server)
    ids = {name: 100 + number for number, name in enumerate(["kvm_entry", "kvm_exit", "kvm_fpu", own])}
    machine.tracepoints(kvm=ids, syscalls={"sys_enter_ioctl": 200})
    machine.write("sys/class/misc/kvm/dev", 1)
    box.run_unchecked(box.program, "kvm", "stat", "record", "true")
    opened = {attr.config for attr in machine.attempts() if attr.type == TRACEPOINT}
    assert {name for name, number in {**ids, "sys_enter_ioctl": 200}.items() if number in opened} == {"kvm_entry", "kvm_exit"} | wanted


def test_accesses(box):
    made = VmRecording(X86)
    for start in 100, 200, 300:
        made.vmx_exit(VCPU, start, start + 50, MISCONFIG)
    made.trace(101, VCPU, "fast_mmio", gpa=0xfe003000)
    made.trace(201, VCPU, "mmio", type=0, gpa=0x10)
    made.trace(220, VCPU, "mmio", type=1, gpa=0x10)
    made.trace(225, VCPU, "mmio", type=2, gpa=0x10)
    for time in 310, 320:
        made.trace(time, VCPU, "pio", rw=1, port=0x3f8)
    made.trace(345, VCPU, "msr", write=1, ecx=0x6e0)
    assert rows(report(box, made, "--event", "mmio")) == {"0xfe003000:W": (1, 49_000), "0x10:R": (1, 20_000), "0x10:W": (1, 25_000)}
    assert rows(report(box, made, "--event", "ioport")) == {"0x3f8:POUT": (2, 40_000)}
    assert rows(report(box, made, "--event", "msr")) == {"0x6e0:W": (1, 5_000)}


def test_choosing_and_sorting(box):
    made = VmRecording(X86)
    for start in 10, 20, 30:
        made.vmx_exit(VCPU, start, start + 3, CPUID)
    made.vmx_exit((50, 52), 10, 15, IO, vcpu=1)
    made.vmx_exit((50, 52), 20, 900, HLT, vcpu=1)
    for start, end in (10, 11), (20, 26):
        made.vmx_exit(60, start, end, VMCALL)

    def names(*options):
        return " ".join(rows(report(box, made, *options)))

    assert names() == names("-k", "total") == "CPUID VMCALL IO_INSTRUCTION HLT"
    assert names("-k", "name") == "CPUID IO_INSTRUCTION VMCALL HLT"
    assert names("-k", "time") == "IO_INSTRUCTION VMCALL CPUID HLT" and names("-k", "min") == "IO_INSTRUCTION CPUID VMCALL HLT"
    assert names("-k", "max") == names("-k", "p99") == "VMCALL IO_INSTRUCTION CPUID HLT"
    assert (names("-p", 60), names("--vcpu", 1), names("-p", 50, "--vcpu", 0)) == ("VMCALL", "IO_INSTRUCTION HLT", "CPUID")
    assert [(slow["name"], slow["duration_ns"]) for slow in report(box, made, "--duration", 4)["slow"]] == [
        ("IO_INSTRUCTION", 5000), ("VMCALL", 6000)]
    assert "no vCPU passes" in box.tacho("kvm", "stat", "report", "--vcpu", 7, status=1).stderr


@pytest.mark.threads
def test_figures_of_many_exits(box):
    chance, made, time = random.Random(1), VmRecording(ONLY_EXITS), 1000
    durations = {CPUID: [], IO: []}
    for _ in range(6000):
        reason, duration = chance.choice([CPUID, IO]), int(chance.lognormvariate(8, 2))
        durations[reason].append(duration)
        made.vmx_exit(VCPU, time / 1000, (time + duration) / 1000, reason)
        time += duration + 1
    sheet = report(box, made, "--jobs", 1)
    assert sheet == report(box, made, "--jobs", 4)
    for name, reason in ("CPUID", CPUID), ("IO_INSTRUCTION", IO):
        true = sorted(durations[reason])
        assert rows(sheet, "count", "total_ns", "min_ns", "max_ns", "p99_ns")[name] == (
            len(true), sum(true), true[0], true[-1], pytest.approx(true[-(len(true) // 100) - 1], rel=0.01))


@pytest.mark.parametrize("switches", [False, True])
def test_no_exit_is_timed_across_a_loss(box, switches):
    """Every exit takes 30 us. Each CPU's ring is full now and then, and the vCPU moves among them."""
    chance, made = random.Random(2), VmRecording(X86, switches=switches)
    full_for, dropped, time = Counter(), Counter(), 0

    def emit(time, write):
        if not full_for[made.cpu] and chance.random() < 0.004:
            full_for[made.cpu] = chance.randint(1, 9)
        if full_for[made.cpu]:
            full_for[made.cpu] -= 1
            dropped[made.cpu] += 1
            return
        if dropped[made.cpu]:
            made.lost(time, dropped.pop(made.cpu))
        write(time)

    for time in range(100, 300_000, 100):
        emit(time, lambda time: made.trace(time, VCPU, "exit", exit_reason=IO, isa=1))
        if chance.random() < 0.3:
            if switches:
                emit(time + 10, lambda time: made.runs(VCPU, None, time))
            made.cpu = chance.randrange(3)
            if switches:
                emit(time + 20, lambda time: made.runs(VCPU, time))
        emit(time + 30, lambda time: made.trace(time, VCPU, "entry"))
    for made.cpu in list(dropped):
        made.lost(time + 50, dropped.pop(made.cpu))
    sheet = report(box, made)
    count, least, most = rows(sheet, "count", "min_ns", "max_ns")["IO_INSTRUCTION"]
    times = account(sheet["vms"][0]["vcpus"][0])
    assert least == most == 30_000 and 2000 < count < 2999 and sheet["across_gaps"] and sheet["lost"]
    assert times["unknown"] > 0 and times["guest"] % 70 == 0 and any("records are missing" in note for note in sheet["notes"])


def test_events_in_any_order_keep_the_account_whole(box):
    chance, made = random.Random(3), VmRecording(X86)
    made.trace(1, VCPU, "entry")
    for time in range(2, 4000):
        task, made.cpu = chance.choice([VCPU, (50, 52), 60]), chance.randrange(2)
        name, (fields, _) = chance.choice(list(X86.items()))
        values = {field: b"vhost-50" if field == "comm" else chance.choice([0, 1, 2, 5, 12, 2**31 - 1]) for field in fields}
        chance.choice([lambda: made.trace(time, task, name.split("_", 1)[1], **values)] * 30 + [
            lambda: made.runs(task, time), lambda: made.runs(task, None, time), lambda: made.lost(time, 1),
            lambda: made.life(chance.choice([Type.FORK, Type.EXIT]), time, (50, 52), 50)])()
    for event in "vmexit", "mmio":
        sheet = report(box, made, "--event", event)
        times = account(next(vcpu for vcpu in sheet["vms"][0]["vcpus"] if vcpu["tid"] == 51))
        assert sum(times[part] for part in ("guest", "host", "halted", "unknown")) == pytest.approx(3998)
        assert all(row["max_ns"] < 3_998_000 for row in sheet["rows"])


def test_a_cut_file_is_not_said_to_hold_no_exits(box):
    (box.path / "perf.data.guest").write_bytes(need_shared("lab/recordings/kvm-stat.data").read_bytes()[:60000])
    assert "not the formats" in box.tacho("kvm", "stat", "report", status=1).stderr


@pytest.mark.parametrize("made, options, status, message", [
    (Recording(), [], 1, "holds no exits from a guest"), (VmRecording(X86), [], 1, "no guest was running"),
    (VmRecording(X86, period=10), [], 1, "holds only some of the kvm_entry events"),
    (VmRecording(ONLY_EXITS), ["--event", "mmio"], 1, "holds no kvm:kvm_mmio"),
    (Recording(), ["--event", "exit"], 129, "is not vmexit"), (Recording(), ["-k", "size"], 129, "is not sample"),
    (Recording(), ["--host"], 1, "perf.data.kvm")], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals(box, made, options, status, message):
    made.round()
    (box.path / "perf.data.guest").write_bytes(made.as_file())
    assert message in box.tacho("kvm", "stat", "report", *options, status=status).stderr


@pytest.mark.parametrize("option", ["-F99", "-c2", "-C0", "--overwrite"])
def test_record_refuses_to_leave_events_out(box, option):
    assert "exits could not be timed" in box.tacho("kvm", "stat", "record", option, "true", status=129).stderr


@pytest.mark.parametrize("side, excluded", [("", NO_HOST), ("--guest", NO_HOST), ("--host", 0), ("--host --no-guest", NO_GUEST)])
def test_counting_keeps_the_processors_events_to_one_side(box, side, excluded):
    machine = Machine(box, models.intel_server)
    said = box.tacho("kvm", *side.split(), "stat", "-C0", "-e", "cycles,instructions:H,cs,power/energy-pkg/", "true").stderr
    assert [opened.flags & (NO_HOST | NO_GUEST) for opened in machine.opened()] == [excluded, NO_GUEST, 0, 0]
    assert ("only inside guests, and this machine has no KVM" in said) == (excluded == NO_HOST)


def test_live_says_that_it_cannot_leave_a_side_out(box):
    Machine(box, models.intel_server)
    assert "leaves nothing out" in box.tacho("kvm", "--host", "--no-guest", "stat", "live", status=1).stderr


@pytest.mark.parametrize("side, precision", [("", 0), ("--host --guest", 0), ("--host --no-guest", 3)])
@pytest.mark.parametrize("command", ["record", "top"])
def test_guests_are_sampled_without_precision(box, command, side, precision):
    """An Intel host turns precise events off inside guests."""
    machine = Machine(box, models.intel_server)
    machine.write("sys/class/misc/kvm/dev", "10:232")
    if command == "record":
        box.tacho("kvm", *side.split(), "record", "true")
    else:
        top = box.start(box.program, "kvm", *side.split(), "top", "--stdio", stdout=subprocess.PIPE)
        assert top.stdout.readline()
        top.terminate()
        top.communicate()
    assert {attr.precise for attr in machine.opened() if attr.type == HARDWARE} == {precision}


def test_a_named_precision_is_kept_for_guests_with_a_note(box):
    machine = Machine(box, models.intel_server)
    machine.write("sys/class/misc/kvm/dev", "10:232")
    assert "no such samples inside guests" in box.tacho("kvm", "record", "-e", "cycles:pp", "true").stderr
    assert {attr.precise for attr in machine.opened()} == {2}


def test_the_options_before_every_subcommand_are_taken(box):
    Machine(box, models.intel_server)
    (box.path / "symbols").write_text("1000 T _text\n")
    for words in "--guestkallsyms symbols stat record true", "stat live":
        assert "has no KVM" in box.tacho("kvm", "--host", "--guest", *words.split(), status=1).stderr
    made = VmRecording(X86)
    made.trace(1, VCPU, "entry")
    assert report(box, made, "--guestkallsyms", "symbols")["vms"]
