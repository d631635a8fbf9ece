"""The machines. Each function fills a Machine as the kernel would on that hardware, in small."""
from errno import EACCES, EINVAL, ENODATA, ENOENT, EOPNOTSUPP

from machines import (ANY, BRANCH_STACK, CACHE, DATA_SOURCE, EXCLUDES, FREQUENCY, HARDWARE, NO_GUEST, NO_HOST, NO_IDLE,
                      NO_KERNEL, PMUS, RAW, SOFTWARE)

INTEL_FORMATS = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
                 "cmask": "config:24-31", "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15"}
INTEL_EVENTS = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0", "branch-misses": "event=0xc5"}
STALLS = 7, 8
ON_A_TASK = f"pid!{1 << 63}"
WITH_BRANCHES = f"sample_type&{BRANCH_STACK}"
BY_IBS = ["type=10"], ["type=11"], [f"type={HARDWARE}", "config=0", "precise>0"]


def only_steady_clocks(machine, *types):
    """An interrupt that cannot be masked may not read realtime, boottime or tai."""
    for number in types:
        for clock in 0, 7, 11:
            machine.refuse(EINVAL, f"type={number}", f"clock={clock}")


def generic_events(machine, counters, missing=STALLS):
    machine.count(1000, f"type={HARDWARE}")
    machine.count(1000, f"type={CACHE}")
    machine.count(1000, f"type={RAW}")
    for config in missing:
        machine.refuse(ENOENT, f"type={HARDWARE}", f"event={config}")
    only_steady_clocks(machine, HARDWARE, CACHE, RAW)
    machine.refuse(EINVAL, f"position>{counters - 1}")
    machine.refuse(EINVAL, "crosses_pmus=1")
    machine.refuse(EOPNOTSUPP, f"type={SOFTWARE}", WITH_BRANCHES)


def uncore(machine, name, number, formats, events, cpumask):
    machine.pmu(name, number, formats, events, cpumask=cpumask)
    machine.refuse(EINVAL, f"type={number}", ON_A_TASK)
    machine.refuse(EINVAL, f"type={number}", f"flags&{EXCLUDES}")
    machine.refuse(EINVAL, f"type={number}", "period>0")


def intel_hybrid(machine):
    """Two performance cores with two threads each, and four efficient cores."""
    machine.cpus([(0, 0), (0, 0), (0, 4), (0, 4), (0, 8), (0, 9), (0, 10), (0, 11)])
    machine.pmu("cpu_core", RAW, INTEL_FORMATS, {
        **INTEL_EVENTS, "mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xcd,umask=0x2",
        "mem-loads-aux": "event=0x03,umask=0x82", "slots": "event=0x00,umask=0x4",
        "topdown-retiring": "event=0x00,umask=0x80", "topdown-bad-spec": "event=0x00,umask=0x81",
        "topdown-fe-bound": "event=0x00,umask=0x82", "topdown-be-bound": "event=0x00,umask=0x83",
    }, {"max_precise": 3, "branches": 32, "pmu_name": "alderlake_hybrid"}, cpus="0-3")
    machine.pmu("cpu_atom", 10, INTEL_FORMATS, {
        **INTEL_EVENTS, "mem-loads": "event=0xd0,umask=0x5,ldlat=3", "mem-stores": "event=0xd0,umask=0x6",
        "topdown-retiring": "event=0xc2,umask=0x0", "topdown-bad-spec": "event=0x73,umask=0x0",
        "topdown-fe-bound": "event=0x71,umask=0x0", "topdown-be-bound": "event=0x74,umask=0x0",
    }, {"max_precise": 3, "branches": 32, "pmu_name": "alderlake_hybrid"}, cpus="4-7")
    machine.pmu("intel_pt", 8, {"pt": "config:0", "tsc": "config:10"})
    generic_events(machine, 8)
    only_steady_clocks(machine, 10)
    machine.refuse(EINVAL, f"type={CACHE}", f"config={RAW << 32 | 4}")  # iTLB-loads
    # The highest precision is counter 0's, and that counter cannot sample loads.
    machine.refuse(EINVAL, f"type={RAW}", "config=0x1cd", "precise=3")
    machine.refuse(ENODATA, f"type={RAW}", "config=0x1cd", "position=0", f"sample_type&{DATA_SOURCE}")
    for metric in range(0x8000, 0x8400, 0x100):
        for condition in "position=0", "period>0", "leader_period>0":
            machine.refuse(EINVAL, f"type={RAW}", f"config={metric}", condition)


def intel_server(machine):
    """Two sockets of two cores with two threads each, and the NMI watchdog on."""
    machine.cpus([(0, 0), (0, 1), (1, 0), (1, 1)] * 2)
    machine.set(nmi_watchdog=1)
    machine.pmu("cpu", RAW, INTEL_FORMATS, {
        **INTEL_EVENTS, "mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xd0,umask=0x82",
        "topdown-total-slots": "event=0x3c,umask=0x0", "topdown-total-slots.scale": 4,
        "topdown-slots-issued": "event=0xe,umask=0x1", "topdown-slots-retired": "event=0xc2,umask=0x2",
        "topdown-fetch-bubbles": "event=0x9c,umask=0x1",
        "topdown-recovery-bubbles": "event=0xd,umask=0x1", "topdown-recovery-bubbles.scale": 4,
    }, {"max_precise": 3, "branches": 32, "pmu_name": "skylake"})
    box_formats = {"event": "config:0-7", "umask": "config:8-15"}
    for box in range(2):
        uncore(machine, f"uncore_imc_{box}", 20 + box, box_formats, {
            "cas_count_read": "event=0x04,umask=0x03", "cas_count_read.scale": "6.103515625e-5",
            "cas_count_read.unit": "MiB", "clockticks": "event=0x00,umask=0x00"}, "0,2")
    uncore(machine, "uncore_imc_free_running_0", 22, box_formats, {"dclk": "event=0xff,umask=0x10"}, "0,2")
    uncore(machine, "power", 23, {"event": "config:0-7"}, {
        "energy-pkg": "event=0x02", "energy-pkg.scale": "2.3283064365386962890625e-10",
        "energy-pkg.unit": "Joules"}, "0,2")
    generic_events(machine, 6)


def amd_ibs(machine):
    """No branch records, as on Zen 2. Precise cycles are handed to IBS, and so have its limits."""
    machine.cpus([(0, 0), (0, 1), (0, 0), (0, 1)])
    machine.pmu("cpu", RAW, {"event": "config:0-7,32-35", "umask": "config:8-15", "cmask": "config:24-31"},
                {"cpu-cycles": "event=0x76", "instructions": "event=0xc0"}, {"max_precise": 0})
    machine.pmu("ibs_fetch", 10, {"rand_en": "config:57", "swfilt": "config2:0"})
    machine.pmu("ibs_op", 11, {"cnt_ctl": "config:19", "l3missonly": "config:16", "swfilt": "config2:0"})
    generic_events(machine, 6, missing=(6, 9))
    for ibs in BY_IBS:
        machine.refuse(EINVAL, *ibs, f"flags&{EXCLUDES}", "config2!1")
        machine.refuse(EINVAL, *ibs, f"flags&{NO_HOST | NO_GUEST | NO_IDLE}")
    machine.refuse(EOPNOTSUPP, f"type={HARDWARE}", "config>0", "precise>0")
    machine.refuse(EOPNOTSUPP, "precise=3")
    machine.refuse(EOPNOTSUPP, WITH_BRANCHES)


def amd_zen3(machine):
    """It records branches for one event, at a fixed period."""
    amd_ibs(machine)
    machine.write(f"{PMUS}/cpu/events/branch-brs", "event=0xc4")
    machine.write(f"{PMUS}/cpu/caps/branches", 16)
    for number in HARDWARE, RAW:
        machine.refuse(EINVAL, f"type={number}", "precise=0", WITH_BRANCHES)
    machine.count(1000, f"type={RAW}", "config=0xc4", "precise=0", f"flags!{FREQUENCY}", "period>16",
                  f"branch_sample_type!{ANY - 0b1111}")


def amd_zen4_on_linux_6_1(machine):
    """The counters record branches. IBS accepts them and gives none, and can neither filter nor follow a task."""
    amd_ibs(machine)
    machine.write(f"{PMUS}/cpu/caps/branches", 16)
    machine.count(1000, f"type={HARDWARE}", "precise=0", WITH_BRANCHES)
    for name in "ibs_fetch", "ibs_op":
        (machine.root / PMUS / name / "format/swfilt").unlink()
    for ibs in BY_IBS:
        machine.count(0, *ibs, WITH_BRANCHES)
        machine.refuse(EINVAL, *ibs, f"flags&{EXCLUDES}")
        machine.refuse(EINVAL, *ibs, ON_A_TASK)
    machine.refuse(EOPNOTSUPP, "precise=3")


def arm(machine):
    machine.cpus([(0, core) for core in range(4)])
    machine.pmu("armv8_pmuv3_0", 8, {"event": "config:0-15", "long": "config1:0", "rdpmc": "config1:1"},
                {"cpu_cycles": "event=0x0011", "inst_retired": "event=0x0008", "l1d_cache": "event=0x0004"},
                cpus="0-3")
    machine.pmu("arm_spe_0", 9, {"ts_enable": "config:0", "min_latency": "config2:0-11",
                                 "inv_event_filter": "config3:0-63"}, cpumask="0-3")
    uncore(machine, "arm_cmn_0", 10, {"type": "config:0-15", "wp_val": "config1:0-63"},
           {"watchpoint_up": "type=0x7770,wp_val=?"}, "0")
    generic_events(machine, 7, missing=(9,))
    only_steady_clocks(machine, 8)
    machine.refuse(EINVAL, "type=9", f"flags&{FREQUENCY}")
    machine.refuse(EOPNOTSUPP, WITH_BRANCHES)


def arm_big_little(machine):
    """Two small cores and two big ones."""
    machine.cpus([(0, core) for core in range(4)])
    for name, number, cpus in ("armv8_cortex_a55", 8, "0-1"), ("armv8_cortex_a76", 9, "2-3"):
        machine.pmu(name, number, {"event": "config:0-15"},
                    {"cpu_cycles": "event=0x0011", "inst_retired": "event=0x0008", "l1d_cache": "event=0x0004"}, cpus=cpus)
    generic_events(machine, 7, missing=())


def vm_without_pmu(machine):
    machine.cpus([(0, 0), (0, 1)])
    machine.write("hypervisor", "KVMKVMKVM")
    machine.pmu("msr", 6, {"event": "config:0-63"}, {"tsc": "event=0x00"})
    machine.refuse(EINVAL, "type=6", f"flags&{EXCLUDES}")
    machine.refuse(EINVAL, "type=6", "period>0")
    machine.refuse(EOPNOTSUPP, f"type={SOFTWARE}", WITH_BRANCHES)


def before_linux_6_0(machine):
    """Apply it last: an attribute that asks for the count of lost records is refused before all else."""
    machine.refuse(EINVAL, f"read_format&{1 << 4}")


def ordinary_user(machine):
    """Apply it after the hardware: tacho then runs without privileges, under perf_event_paranoid 2."""
    machine.write("proc/self/status", "Name:\ttacho\nCapEff:\t0000000000000000\nSeccomp:\t0")
    machine.refuse(EACCES, f"flags!{NO_KERNEL}")
    machine.refuse(EACCES, f"pid={ANY}")
