"""Machines that the tests do not have: their sysfs trees, and how their kernels answer.

    machine = Machine(box, intel_hybrid)     # from here on, box.tacho runs on it
    machine.refuse(errno.EBUSY, "type=0")    # newer rules go first; simulated.c has the conditions
    box.tacho("stat", "-e", "cycles", "true")
    machine.opened()                         # the attributes that the kernel took
"""
from types import SimpleNamespace

from harness import BUILD

PMUS = "sys/bus/event_source/devices"
ANY = 2**64 - 1  # a pid or CPU of -1, in a rule
HARDWARE, SOFTWARE, TRACEPOINT, CACHE, RAW, BREAKPOINT = range(6)
DISABLED, INHERIT, PINNED, EXCLUSIVE, NO_USER, NO_KERNEL, NO_HV, NO_IDLE = (1 << bit for bit in range(8))
FREQUENCY, ENABLE_ON_EXEC, NO_HOST, NO_GUEST = 1 << 10, 1 << 12, 1 << 19, 1 << 20
EXCLUDES = NO_USER | NO_KERNEL | NO_HV | NO_IDLE | NO_HOST | NO_GUEST
BRANCH_STACK, DATA_SOURCE = 1 << 11, 1 << 15


class Machine:
    def __init__(self, box, model):
        self.root = box.path / "machine"
        self.write("opened", "")
        self.write("rules", "")
        self.write("proc/self/status", "Name:\ttacho\nCapEff:\t000001ffffffffff\nSeccomp:\t0")
        self.set(perf_event_paranoid=2, perf_event_max_sample_rate=100000, perf_event_max_stack=127,
                 perf_event_mlock_kb=516, kptr_restrict=0, nmi_watchdog=0)
        for name, number in ("software", SOFTWARE), ("tracepoint", TRACEPOINT), ("breakpoint", BREAKPOINT):
            self.pmu(name, number)
        model(self)
        box.program = BUILD / "tests/machines/tacho-simulated"
        box.env["TACHO_MACHINE"] = str(self.root)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{text}\n" if text != "" else "")

    def set(self, **settings):
        for name, value in settings.items():
            self.write(f"proc/sys/kernel/{name}", value)

    def cpus(self, places):
        """`places` has each CPU's socket and core."""
        self.write("sys/devices/system/cpu/online", f"0-{len(places) - 1}")
        self.write("sys/devices/system/cpu/present", f"0-{len(places) - 1}")
        for cpu, (socket, core) in enumerate(places):
            self.write(f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id", socket)
            self.write(f"sys/devices/system/cpu/cpu{cpu}/topology/core_id", core)
            self.write(f"sys/devices/system/cpu/cpu{cpu}/node{socket}", "")

    def pmu(self, name, number, formats=None, events=None, caps=None, **files):
        self.write(f"{PMUS}/{name}/type", number)
        for folder, contents in ("format", formats), ("events", events), ("caps", caps), (".", files):
            for file, text in (contents or {}).items():
                self.write(f"{PMUS}/{name}/{folder}/{file}", text)
        self.count(1000, f"type={number}")

    def tracepoints(self, folder="sys/kernel/tracing", **systems):
        for system, events in systems.items():
            self.write(f"{folder}/events/{system}/enable", 0)
            for event, number in events.items():
                self.write(f"{folder}/events/{system}/{event}/id", number)

    def rule(self, conditions, *answer):
        older = (self.root / "rules").read_text()
        self.write("rules", " ".join([*conditions, ":", *map(str, answer)]) + "\n" + older)

    def refuse(self, code, *conditions):
        self.rule(conditions, code, 0, 0, 0)

    def count(self, value, *conditions, enabled=10**9, running=None):
        self.rule(conditions, 0, value, enabled, enabled if running is None else running)

    def attempts(self):
        """Each has the attribute's fields, the place, and a descriptor or minus errno as `result`."""
        lines = (self.root / "opened").read_text().splitlines()
        pairs = ([word.split("=") for word in line.split()] for line in lines)
        return [SimpleNamespace(**{name: -1 if int(value) == ANY else int(value) for name, value in pair})
                for pair in pairs]

    def opened(self):
        """What opened since the last call, leaving out tacho's trials on itself."""
        found = [attempt for attempt in self.attempts() if attempt.result >= 0 and attempt.pid != 0]
        self.write("opened", "")
        return found
