"""Recordings of the scheduler, event by event."""
from recordings import Feature
from vm_recordings import VmRecording

ID_INDEX = 69
STATES = {"R": 0, "S": 1, "D": 2, "X": 16, "R+": 256}
SWITCH_FORMAT = ('"prev_comm=%s prev_pid=%d prev_state=%s%s ==> next_pid=%d", REC->prev_comm, REC->prev_pid, '
                 '(REC->prev_state & 255) ? __print_flags(REC->prev_state & 255, "|", { 1, "S" }, { 2, "D" }, { 16, "X" }) : "R", '
                 'REC->prev_state & 256 ? "+" : "", REC->next_pid')
WAKEUP = ({"comm": "16s", "pid": "i", "prio": "i"}, '""')
TRACEPOINTS = {
    "sched:sched_switch": ({"prev_comm": "16s", "prev_pid": "i", "prev_prio": "i", "prev_state": "Q",
                            "next_comm": "16s", "next_pid": "i", "next_prio": "i"}, SWITCH_FORMAT),
    "sched:sched_waking": WAKEUP,
    "sched:sched_wakeup": WAKEUP,
    "sched:sched_wakeup_new": WAKEUP,
    "sched:sched_migrate_task": ({"comm": "16s", "pid": "i", "prio": "i", "orig_cpu": "i", "dest_cpu": "i"}, '""'),
    "sched:sched_stat_runtime": ({"comm": "16s", "pid": "i", "runtime": "Q"}, '""'),
}


class SchedRecording(VmRecording):
    """Times are in microseconds. Only the tracepoints name threads: by `names`, or else as t10, t11 and so on."""

    def __init__(self, without=(), of_task=-1, cpus=2, switches=False, names=None):
        super().__init__({name: fields for name, fields in TRACEPOINTS.items() if name not in without}, switches)
        self.names = names or {}
        self.features[Feature.NRCPUS] = self.pack("II", 2, 2)
        self.add(ID_INDEX, self.words(cpus) + b"".join(self.pack("QQqq", 1, cpu, cpu, of_task) for cpu in range(cpus)))

    def comm_of(self, tid):
        return self.names.get(tid, f"t{tid}").encode()

    def swap(self, time, cpu, leaving, state, coming, priority=120):
        self.cpu = cpu
        self.trace(time, leaving, "switch", prev_comm=self.comm_of(leaving), prev_pid=leaving, prev_prio=priority,
                   prev_state=STATES[state], next_comm=self.comm_of(coming), next_pid=coming, next_prio=120)

    def event(self, time, cpu, actor, name, tid, **values):
        self.cpu = cpu
        self.trace(time, actor, name, comm=self.comm_of(tid), pid=tid, prio=120, **values)

    def wake(self, time, cpu, waker, tid):
        self.event(time, cpu, waker, "waking", tid)


def small_history(**options):
    """Thread 10 has delays of 100 and 1000, and 11 of 900 and 30. CPU 1 idles from 1500 to 3030."""
    made = SchedRecording(**options)
    made.wake(1000, 0, 0, 10)
    made.swap(1100, 0, 0, "R", 10)
    made.event(1200, 0, 10, "wakeup_new", 11)
    made.swap(1500, 1, 12, "S", 0)
    made.event(2100, 0, 10, "stat_runtime", 10, runtime=1_000_000)
    made.swap(2100, 0, 10, "R+", 11)
    made.event(2600, 0, 11, "stat_runtime", 11, runtime=500_000)
    made.swap(2600, 0, 11, "D", 13, priority=125)
    made.wake(3000, 0, 13, 11)
    made.event(3010, 0, 13, "migrate_task", 11, orig_cpu=0, dest_cpu=1)
    made.event(3020, 1, 0, "wakeup", 11)
    made.swap(3030, 1, 0, "R", 11)
    made.swap(3100, 0, 13, "S", 10)
    made.swap(3330, 1, 11, "X", 0)
    made.swap(4100, 0, 10, "S", 0)
    return made
