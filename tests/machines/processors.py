"""Particular processors, with the PMUs that their vendors' tables speak of. Each function fills a Machine.

The PMUs beside the cores have types that no kernel has, so perf may be aimed at them without opening anything.
"""
from errno import EINVAL

from machines import CACHE, HARDWARE, RAW

MADE_UP_TYPES = 70000
TSC_HERTZ = 2_100_000_000
INTEL_CORE = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "any": "config:21", "inv": "config:23",
              "cmask": "config:24-31", "in_tx": "config:32", "in_tx_cp": "config:33", "offcore_rsp": "config1:0-63",
              "ldlat": "config1:0-15", "frontend": "config1:0-23"}
INTEL_BOX = {"event": "config:0-7", "umask": "config:8-15,32-63", "edge": "config:18", "inv": "config:23",
             "thresh": "config:24-31", "cmask": "config:24-28"}
INTEL_IO_BOX = {**INTEL_BOX, "umask": "config:8-15", "ch_mask": "config:36-47", "fc_mask": "config:48-50"}
AMD_BOX = {"event": "config:0-7,32-38", "umask": "config:8-15,24-27", "enallslices": "config:46", "enallcores": "config:47",
           "sliceid": "config:48-50", "threadmask": "config:56-57"}
TRANSACTIONS = {"cycles-t": "event=0x3c,in_tx=1", "cycles-ct": "event=0x3c,in_tx=1,in_tx_cp=1",
                "tx-start": "event=0xc9,umask=0x1", "el-start": "event=0xc8,umask=0x1"}
SHARES = "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split()


def top_down(count):
    return {"slots": "event=0x00,umask=0x4",
            **{f"topdown-{name}": f"event=0x00,umask={0x80 + number:#x}" for number, name in enumerate(SHARES[:count])}}


def other_pmu(machine, name, formats, events=None, **files):
    machine.pmu(name, MADE_UP_TYPES + len(list((machine.root / "sys/bus/event_source/devices").iterdir())), formats, events,
                **files)


def boxes(machine, formats, *names):
    for name in names:
        other_pmu(machine, name, formats, cpumask="0")


def counters(machine, number):
    """The group by which tacho finds their number, is refused beyond it."""
    for kind in HARDWARE, CACHE, RAW:
        machine.count(1000, f"type={kind}")
    machine.refuse(EINVAL, "config=0xc5", "pid=0", f"position>{number - 1}")
    machine.refuse(EINVAL, "crosses_pmus=1")
    machine.counters = number


def x86(machine, vendor, family, model, stepping=0):
    """One socket of two cores with two threads each."""
    machine.cpus([(0, 0), (0, 1)] * 2)
    machine.write("sys/devices/system/cpu/smt/active", 1)
    machine.write("proc/cpuinfo", f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
                                  f"model name\t: Made up\nstepping\t: {stepping}\nflags\t\t: {'fpu ' * 400}\n"
                                  f"bogomips\t: {TSC_HERTZ / 500_000:.2f}")
    machine.cpuid = f"{vendor}-{family}-{model:X}-{stepping:X}"
    other_pmu(machine, "msr", {"event": "config:0-63"},
              {name: f"event={number}" for number, name in enumerate(["tsc", "aperf", "mperf", "pperf", "smi"])})


def intel(machine, model, stepping=0):
    x86(machine, "GenuineIntel", 6, model, stepping)
    other_pmu(machine, "power", {"event": "config:0-7"},
              {"energy-pkg": "event=2", "energy-pkg.scale": "0.25", "energy-pkg.unit": "Joules", "energy-ram": "event=3"}, cpumask="0")
    for name in "cstate_core", "cstate_pkg":
        other_pmu(machine, name, {"event": "config:0-63"},
                  {f"c{state}-residency": f"event={state}" for state in range(1, 11)}, cpumask="0")


def intel_server_boxes(machine, *more):
    boxes(machine, INTEL_BOX, *(f"uncore_{name}" for name in (
        "cha_0", "cha_1", "imc_0", "imc_1", "irp_0", "m2m_0", "m2pcie_0", "m3upi_0", "pcu", "ubox", "upi_0", "upi_1", *more)))
    boxes(machine, INTEL_IO_BOX, "uncore_iio_0", "uncore_iio_1")


def skylake_x(machine):
    intel(machine, 0x55, 4)
    machine.pmu("cpu", RAW, INTEL_CORE, TRANSACTIONS, freeze_on_smi=0)
    intel_server_boxes(machine)
    counters(machine, 4)


def ice_lake(machine):
    intel(machine, 0x7e)
    machine.pmu("cpu", RAW, INTEL_CORE, {**TRANSACTIONS, **top_down(4)})
    boxes(machine, INTEL_BOX, "uncore_arb", "uncore_clock", "uncore_imc_free_running_0", "uncore_imc_free_running_1")
    counters(machine, 8)


def ice_lake_x(machine):
    intel(machine, 0x6a)
    machine.pmu("cpu", RAW, INTEL_CORE, {**TRANSACTIONS, **top_down(4)})
    intel_server_boxes(machine, "iio_free_running_0", "imc_free_running_0")
    counters(machine, 8)


def sapphire_rapids(machine):
    intel(machine, 0x8f)
    machine.pmu("cpu", RAW, INTEL_CORE, {**TRANSACTIONS, **top_down(8)}, freeze_on_smi=0)
    machine.write("sys/firmware/acpi/tables/NFIT", "")
    intel_server_boxes(machine, "iio_free_running_0", "cxlcm_0", "cxldp_0", "m2hbm_0", "mchbm_0", "mdf_0")
    counters(machine, 8)


def alder_lake(machine):
    intel(machine, 0x97)
    machine.pmu("cpu_core", RAW, INTEL_CORE, top_down(8), cpus="0,2")
    machine.pmu("cpu_atom", MADE_UP_TYPES, INTEL_CORE, cpus="1,3")
    boxes(machine, INTEL_BOX, "uncore_arb_0", "uncore_clock", "uncore_imc_0", "uncore_imc_1", "uncore_imc_free_running_0",
          "uncore_imc_free_running_1")
    counters(machine, 8)


def zen(family, model):
    def fill(machine):
        x86(machine, "AuthenticAMD", family, model)
        machine.pmu("cpu", RAW, {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
                                 "cmask": "config:24-31"})
        boxes(machine, AMD_BOX, "amd_l3", "amd_df")
        boxes(machine, {"event": "config:0-7", "rdwrmask": "config:8-9"}, "amd_umc_0", "amd_umc_1")
        counters(machine, 6)
    return fill


zen_3, zen_4, zen_5 = zen(25, 0x01), zen(25, 0x11), zen(26, 0x02)


def neoverse(midr, slots):
    def fill(machine):
        machine.cpus([(0, core) for core in range(4)])
        machine.cpuid = f"{midr:#018x}"
        for cpu in range(4):
            machine.write(f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1", machine.cpuid)
        machine.pmu("armv8_pmuv3_0", MADE_UP_TYPES, {"event": "config:0-15"}, caps={"slots": f"{slots:#010x}"}, cpus="0-3")
        counters(machine, 6)
    return fill


neoverse_n1, neoverse_n2, neoverse_v2 = neoverse(0x413fd0c1, 0), neoverse(0x410fd490, 5), neoverse(0x410fd4f1, 8)
