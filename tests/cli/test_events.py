"""The event language: which attributes a text opens, and what a wrong text is told."""
import ctypes.util
import re
from errno import ENOENT

import pytest
from counts import metrics, stat, values
from harness import need
from machines import (BREAKPOINT, CACHE, EXCLUDES, EXCLUSIVE, FREQUENCY, HARDWARE, NO_GUEST, NO_HOST, NO_HV, NO_IDLE,
                      NO_KERNEL, NO_USER, PINNED, PMUS, RAW, SOFTWARE, TRACEPOINT, Machine, models)

CALL_CHAIN = 1 << 5
SCHED = {"sched_switch": 301, "sched_wakeup": 302, "sched_waking": 303}


def opened(box, machine, text, *options):
    stat(box, "-e", text, *options, "true")
    return machine.opened()


def encodings(attrs):
    return [(attr.type, attr.config) for attr in attrs]


def groups(attrs):
    found = []
    for attr in attrs:
        if attr.group < 0:
            found.append([])
        found[-1].append((attr.type, attr.config))
    return found


def perfs_attribute(box, perf, text):
    said = box.run(perf, "stat", "-vv", "-e", text, "true", status=None).stderr
    first = said.split("perf_event_attr:")[1].split("-----")[0]
    fields = {name: int(value, 0) for name, value in re.findall(r"^  (?:{ \w+, )?(\w+)(?: })? +(\w+)", first, re.M)
              if value[0].isdigit()}
    return lambda name: fields.get(name, 0)


GENERIC = """cycles cpu-cycles instructions cache-references cache-misses branches branch-instructions branch-misses
    bus-cycles ref-cycles cpu-clock task-clock faults page-faults cs context-switches migrations minor-faults
    major-faults alignment-faults emulation-faults dummy L1-dcache-loads L1-dcache-store-misses l1d-load-miss
    L1-icache-prefetches LLC-prefetch-misses dTLB-store-refs iTLB-load-misses branch-load-misses node-stores LLC
    L1-dcache-misses Data-TLB-write-ops r1a8 cs:u cs:k cs:h cs:uk cs:I cs:G cs:D cs:e cs:pp {cs:k}:u
    mem:0x1000 mem:0x1000:w mem:0x1000/8:rw mem:0x1000/2:w:u mem:4096:x software/config=3/k""".split()


@pytest.mark.once
def test_attributes_are_those_of_perf(box):
    """perf 6.1 is the oracle: later ones prefer the encodings of the processor at hand."""
    need("perf")
    if not box.run("perf", "--version").stdout.startswith("perf version 6.1"):
        pytest.skip("needs perf 6.1")
    machine = Machine(box, models.intel_server)
    ours = opened(box, machine, ",".join(GENERIC))
    assert len(ours) == len(GENERIC)
    flags = {"exclude_user": NO_USER, "exclude_kernel": NO_KERNEL, "exclude_hv": NO_HV, "exclude_idle": NO_IDLE,
             "exclude_host": NO_HOST, "pinned": PINNED, "exclusive": EXCLUSIVE}
    for text, attr in zip(GENERIC, ours):
        theirs = perfs_attribute(box, "perf", text)
        assert (attr.type, attr.config, attr.config1, attr.config2, attr.breakpoint_type, attr.precise) == tuple(
            map(theirs, ("type", "config", "config1", "config2", "bp_type", "precise_ip"))), text
        assert {name: int(bool(attr.flags & bit)) for name, bit in flags.items()} == {
            name: theirs(name) for name in flags}, text


def test_old_cache_spellings(box):
    machine = Machine(box, models.intel_server)
    old = opened(box, machine, "L1-d$-loads,L1-d$-store-misses,L1-i$-load-misses,CYCLES")
    new = opened(box, machine, "L1-dcache-loads,L1-dcache-store-misses,L1-icache-load-misses,cycles")
    assert encodings(old) == encodings(new) == [(CACHE, 0), (CACHE, 0x10100), (CACHE, 0x10001), (HARDWARE, 0)]


@pytest.mark.parametrize("model, text, expected", [
    (models.intel_server, "cpu/event=0x3c,umask=1,inv,cmask=2/", (RAW, 0x280013c, 0)),
    (models.intel_server, "mem-loads", (RAW, 0x1cd, 3)),
    (models.intel_server, "cpu/ldlat=30,MEM-LOADS/", (RAW, 0x1cd, 30)),
    (models.intel_server, "mem-loads/ldlat=50/pp", (RAW, 0x1cd, 50)),
    (models.intel_server, "cpu/event=mem-loads/", (RAW, 0x1cd, 3)),
    (models.intel_server, "cpu/inv,config=0xc0/", (RAW, 0x8000c0, 0)),
    (models.intel_server, "cpu/r1b7,offcore_rsp=0xffffffffffffffff/", (RAW, 0x1b7, -1)),
    (models.intel_server, "cpu/cycles/", (HARDWARE, 0, 0)),
    (models.amd_ibs, "cpu/event=0x1c2,umask=3/", (RAW, 0x1000003c2, 0)),
    (models.amd_ibs, "ibs_op/cnt_ctl=1/", (11, 1 << 19, 0)),
    (models.amd_ibs, "ibs_fetch//", (10, 0, 0)),
    (models.arm, "inst_retired", (8, 8, 0)),
    (models.arm, "armv8_pmuv3_0/cpu_cycles,long/", (8, 0x11, 1)),
    (models.arm, "cpu/event=0x21/", (8, 0x21, 0)),
    (models.arm, "arm_cmn/watchpoint_up,wp_val=7/", (10, 0x7770, 7)),
    (models.vm_without_pmu, "tsc", (6, 0, 0)),
])
def test_sysfs_terms(box, model, text, expected):
    [attr] = opened(box, Machine(box, model), text)
    assert (attr.type, attr.config, attr.config1) == expected


def test_bare_and_wrapped_aliases_mix(box):
    machine = Machine(box, models.intel_server)
    attrs = opened(box, machine, "mem-loads, cpu/mem-stores/,cs,cpu/mem-loads,ldlat=9/,mem-stores:u")
    assert [attr.config for attr in attrs] == [0x1cd, 0x82d0, 3, 0x1cd, 0x82d0]


def test_the_attribute_grows_only_for_config3(box):
    attrs = opened(box, Machine(box, models.arm), "arm_spe_0/ts_enable/,arm_spe_0/inv_event_filter=2/")
    assert [(attr.size, attr.config3) for attr in attrs] == [(128, 0), (136, 2)]


def test_modifiers_of_a_group(box):
    machine = Machine(box, models.intel_server)
    leader, member, host, best = opened(box, machine, "{cycles:k,instructions}:uDe,cycles:H,cycles:P")
    wanted = EXCLUDES | PINNED | EXCLUSIVE
    assert leader.flags & wanted == NO_HV | PINNED | EXCLUSIVE
    assert (member.flags & wanted, member.group) == (NO_HV | NO_KERNEL, leader.result)
    assert (host.flags & wanted, best.precise) == (NO_GUEST, 3)


def test_hybrid_events_open_on_each_kind_of_core(box):
    machine = Machine(box, models.intel_hybrid)
    lines, _ = stat(box, "-e", "cycles:u,LLC-loads,r1a8,mem-stores,slots,cpu_atom/cycles/", "true")
    assert encodings(machine.opened()) == [
        (HARDWARE, 10 << 32), (HARDWARE, 4 << 32), (CACHE, 10 << 32 | 2), (CACHE, 4 << 32 | 2), (10, 0x1a8),
        (RAW, 0x1a8), (10, 0x6d0), (RAW, 0x2cd), (RAW, 0x400), (HARDWARE, 10 << 32)]
    assert [line["event"] for line in lines][:2] == ["cpu_atom/cycles/u", "cpu_core/cycles/u"]


def test_generic_events_on_big_and_little_cores_before_linux_6_6(box):
    machine = Machine(box, models.arm_big_little)
    assert encodings(opened(box, machine, "instructions")) == [(HARDWARE, 8 << 32 | 1), (HARDWARE, 9 << 32 | 1)]
    for kind in HARDWARE, CACHE:
        machine.refuse(ENOENT, f"type={kind}", f"config>{2**32}")
    lines, _ = stat(box, "-e", "cycles,instructions,armv8_cortex_a76/L1-dcache-loads/", "true")
    assert encodings(machine.opened()) == [(8, 0x11), (9, 0x11), (8, 8), (9, 8), (9, 4)]
    assert metrics(lines)["insn_per_cycle"] == 1
    box.tacho("record", "--no-symbols", "true")
    assert [(attr.cpu, attr.type, attr.config) for attr in machine.opened() if attr.type != SOFTWARE] == [
        (0, 8, 0x11), (1, 8, 0x11), (2, 9, 0x11), (3, 9, 0x11)]


def test_a_hybrid_group_is_one_for_each_kind_of_core(box):
    attrs = opened(box, Machine(box, models.intel_hybrid), "{cycles,cs,duration_time,instructions}")
    assert groups(attrs) == [[(HARDWARE, 10 << 32), (SOFTWARE, 3), (HARDWARE, 10 << 32 | 1)],
                             [(HARDWARE, 4 << 32), (HARDWARE, 4 << 32 | 1)]]


def test_hybrid_events_keep_to_their_cpus(box):
    attrs = opened(box, Machine(box, models.intel_hybrid), "cycles", "-C", "3-5")
    assert sorted((attr.cpu, attr.config >> 32) for attr in attrs) == [(3, 4), (4, 10), (5, 10)]


@pytest.mark.parametrize("text", ["uncore_imc/cas_count_read/", "imc/cas_count_read/", "cas_count_read",
                                  "*imc*/cas_count_read/"])
def test_uncore_boxes_are_merged_or_apart(box, text):
    machine = Machine(box, models.intel_server)
    machine.count(16384, "type=20")
    machine.count(32768, "type=21")
    [line], _ = stat(box, "-e", text, "true")
    assert [(attr.type, attr.config, attr.pid, attr.cpu) for attr in machine.opened()] == [
        (20, 0x304, -1, 0), (20, 0x304, -1, 2), (21, 0x304, -1, 0), (21, 0x304, -1, 2)]
    assert (values([line]), line["unit"]) == ({text: 6}, "MiB")
    assert values(stat(box, "--no-merge", "-e", text, "true")[0]) == {
        "uncore_imc_0/cas_count_read/": 2, "uncore_imc_1/cas_count_read/": 4}


def test_per_package_and_snapshot_events(box):
    machine = Machine(box, models.intel_server)
    machine.pmu("cqm", 30, {"event": "config:0-7"}, {"package": "event=1", "package.per-pkg": 1,
                                                     "level": "event=2", "level.snapshot": 1})
    assert values(stat(box, "-a", "-e", "cqm/package/", "true")[0]) == {"cqm/package/": 2000}
    lines, _ = stat(box, "-C", "0", "-e", "cqm/level/", "-I", "1", "--interval-count", "2")
    assert [float(line["counter-value"]) for line in lines] == [1000, 2000]


def test_tracepoints_with_wildcards(box):
    machine = Machine(box, models.vm_without_pmu)
    machine.tracepoints(sched=SCHED, r8169={"pp": 7})
    lines, _ = stat(box, "-e", "sched:sched_wak*:k,*:*_switch,r8169:p?", "true")
    attrs = machine.opened()
    assert encodings(attrs) == [(TRACEPOINT, number) for number in (302, 303, 301, 7)]
    assert [bool(attr.flags & NO_USER) for attr in attrs] == [True, True, False, False]
    assert list(values(lines)) == ["sched:sched_wakeup", "sched:sched_waking", "sched:sched_switch", "r8169:pp"]


@pytest.mark.parametrize("folder, mounts, options", [
    ("mnt/odd place", "none /mnt/odd\\040place tracefs rw 0 0", []),
    ("debug/tracing", "none /debug debugfs rw 0 0", []),
    ("given", "", ["--tracefs", "/given"]),
    ("given/tracing", "", ["--debugfs-dir=/given"]),
])
def test_tracefs_is_found(box, folder, mounts, options):
    machine = Machine(box, models.vm_without_pmu)
    machine.write("proc/mounts", mounts)
    said = box.tacho("stat", "-e", "sched:sched_switch", "true", status=1).stderr
    assert "sudo mount -t tracefs nodev /sys/kernel/tracing" in said
    machine.tracepoints(folder, sched=SCHED)
    box.tacho(*options, "stat", "-e", "sched:sched_switch", "true")
    assert encodings(machine.opened()) == [(TRACEPOINT, 301)]


def test_names_given_by_the_user(box):
    machine = Machine(box, models.intel_server)
    lines, _ = stat(box, "-e", "cpu/event=1,name='a:b,\"c'/,mem:0x1000/8:w/name=watch/,cs/name=c/u", "true")
    assert list(values(lines)) == ['a:b,"c', "watch", "c"]
    assert [attr.type for attr in machine.opened()] == [RAW, BREAKPOINT, SOFTWARE]


def test_sampling_terms_are_for_one_event(box):
    machine = Machine(box, models.intel_server)
    box.tacho("record", "-F", "50", "-e", "r1/period=1234,call-graph=fp/,r2/freq=99,call-graph=dwarf,stack-size=1001/,r3",
              "true")
    assert {(attr.config, attr.period, bool(attr.flags & FREQUENCY), bool(attr.sample_type & CALL_CHAIN),
             attr.user_stack_size) for attr in machine.opened() if attr.type == RAW} == {
        (1, 1234, False, True, 0), (2, 99, True, True, 1008), (3, 50, True, False, 0)}


def test_vendor_names(box):
    if not ctypes.util.find_library("pfm") or "x86" not in box.run("uname", "-m").stdout:
        pytest.skip("needs libpfm4 for x86")
    machine = Machine(box, models.intel_server)
    box.env["LIBPFM_FORCE_PMU"] = "skl"
    attrs = opened(box, machine, "br_misp_retired.all_branches:u,MEM_LOAD_RETIRED:L3_MISS,cpu/l2_rqsts.miss,inv/")
    # Event and mask, from Intel's manual.
    assert [(attr.type, attr.config & 0x80ffff) for attr in attrs] == [(RAW, 0xc5), (RAW, 0x20d1), (RAW, 0x803f24)]
    assert attrs[0].flags & NO_KERNEL and not attrs[1].flags & EXCLUDES
    # The library's own modifiers count too.
    user, kernel = opened(box, machine, "UOPS_ISSUED:ANY:u:c=2,UOPS_ISSUED:ANY:k=1")
    assert (user.config >> 24, user.flags & (NO_USER | NO_KERNEL)) == (2, NO_KERNEL)
    assert kernel.flags & (NO_USER | NO_KERNEL) == NO_USER
    assert "mem_load_retired.l3_miss" in box.tacho("stat", "-e", "mem_load_retired.l3_mis_", status=129).stderr


@pytest.mark.parametrize("text, words", [
    ("cs,^cylces", "Did you mean 'cycles'"),
    ("^sched:sched_swich", "'sched:sched_switch'"),
    ("^sched_switch", "'sched:sched_switch'"),
    ("^sched:nothing*", "no event"),
    ("^mem-lods", "'mem-loads'"),
    ("^cpy/event=1/", "'cpu'"),
    ("^iTLB-stores", "no event"),
    ("^..:..", "no event"),
    ("cpu/^evnt=1/", "Did you mean 'event'"),
    ("cpu/event=^256/", "from 0 to 255"),
    ("cpu/event=^99999999999999999999999/", "from 0 to 255"),
    ("cpu/event=1^", "closing '/'"),
    ("cpu/mem-loads,^mem-stores/", "two events"),
    ("cpu/event=1,^aux-output/", "not built"),
    ("cs/call-graph=^yes/", "fp, dwarf"),
    ("cs/period=^0/", "from 1"),
    ("cs/name='x^", "closing quote"),
    ("cycles:u^z", "not a modifier"),
    ("cycles:u^u", "too many"),
    ("cycles:ppp^p", "too many"),
    ("cycles:^", "expected a modifier"),
    ("cycles:^R", "not built"),
    ("sched:sched_switch:^q", "not a modifier"),
    ("{cs,faults^", "closing '}'"),
    ("{cs,^{faults}}", "expected an event"),
    ("{^}", "expected an event"),
    ("cs,^", "expected an event"),
    ("^", "expected an event"),
    ("cs ^faults", "expected ','"),
    ("cs^\x1b[2J", "expected ','"),
    ("mem:^zzz", "an address"),
    ("mem:0x10:^wx", "not both"),
    ("mem:0x10/^0", "a length"),
    ("cs," * 50 + "^nonesuch," + "cs," * 50 + "cs", "no event"),
    ("^" + "x" * 600, "at most"),
], ids=lambda value: value[:24])
def test_a_fault_is_pointed_at(box, text, words):
    Machine(box, models.intel_server).tracepoints(sched=SCHED)
    column, text = text.index("^"), text.replace("^", "")
    said = box.tacho("stat", "-e", text, "touch", "ran", status=129).stderr
    shown, mark = said.splitlines()[1:3]
    assert words in said and mark.endswith(f"^ column {column + 1}") and "\x1b" not in said
    assert shown[mark.index("^"):][:3] == text[column:][:3].replace("\x1b", "?")
    assert not (box.path / "ran").exists()


def test_other_faults(box):
    machine = Machine(box, models.arm)
    machine.write(f"{PMUS}/armv8_pmuv3_0/events/broken", "event=1,nonsense=2")
    for arguments, words in [
        (["-e", "watchpoint_up"], "arm_cmn_0/watchpoint_up,wp_val=N/"),
        (["-e", "broken"], "nonsense"),
        (["-e", "{cs,faults:D}"], "whole group"),
        (["-e", "cs", "--filter", "x"], "not a tracepoint"),
        (["--filter", "x", "-e", "cs"], "must follow"),
        (["-e", "cs," * 17000 + "cs"], "at most 16384"),
    ]:
        done = box.tacho("stat", *arguments, "true", status=None)
        assert done.returncode in (1, 129) and words in done.stderr
