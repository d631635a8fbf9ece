"""Made-up recordings of threads in time. Times are in milliseconds from START."""
import os

from known_stacks import MS, SPACING, START, USER, build_program
from recordings import IN_USER, PREEMPTED, SWITCH_OUT, USUAL, Event, Feature, Field, Mode, Recording

FUNCTIONS = "main", "compile", "link", "serve", "take_lock", "read_request"
STACK_POINTER = 1 << 7


def at(time):
    return START + round(time * MS)


class Schedule:
    """`knows` is "samples", "switches" or "waits". A running thread is sampled as each millisecond ends; with waits, halfway."""

    def __init__(self, box, knows, times_calls=False):
        fields = USUAL | Field.CALLCHAIN
        self.box, self.knows = box, knows
        probes = [Event(f"call-{role}:serve", USUAL | Field.REGS_USER, type=8, user_regs=STACK_POINTER) for role in ("entry", "return")]
        self.made = Recording(Event(fields=fields, period=MS), *[Event("off-cpu-switches", fields, config=3)] * (knows == "waits"),
                              *probes * times_calls)
        self.made.features[Feature.HOSTNAME] = self.made.text(os.uname().nodename)
        self.made.comm(0, 1, "init")
        self.made.mmap(0, 1, USER, str(box.path / "program"), (len(FUNCTIONS) + 1) * SPACING)

    def sample(self, time, pid, function, **details):
        frames = [USER + (FUNCTIONS.index(name) + 1) * SPACING + 8 for name in (function, "main")]
        self.made.sample(at(time), pid, frames[0], MS, chain=(IN_USER, *frames), **details)

    def start(self, time, pid, name):
        self.made.fork(at(time), pid, 1)
        self.made.comm(at(time), pid, name)

    def run(self, start, end, pid, function, then="blocks", waits_in="main"):
        """`then` is "blocks", "yields" or "exits"."""
        if self.knows != "samples":
            self.made.switch(at(start), pid)
        for time in range(start + 1, end + 1):
            self.sample(time - (self.knows == "waits") / 2, pid, function)
        if then == "exits":
            return self.made.exit(at(end), pid)
        if self.knows == "waits":
            self.sample(end, pid, waits_in, event=1, mode=Mode.KERNEL)
        if self.knows != "samples":
            self.made.switch(at(end), pid, SWITCH_OUT | PREEMPTED * (then == "yields"))

    def call(self, start, end, pid, depth=0):
        for time, event in (start, -2), (end, -1):
            self.made.sample(at(time), pid, USER, event=len(self.made.events) + event, registers=[0x7000 - 64 * depth])

    def write(self):
        build_program(self.box, "program", FUNCTIONS)
        (self.box.path / "perf.data").write_bytes(self.made.as_file())


def write_build(box, knows):
    """Two compilers at a time for 300 ms, the linker alone for 400 ms, and two compilers at a time again."""
    schedule = Schedule(box, knows)
    for number, start in enumerate((0, 100, 200, 700, 800, 900)):
        for pid in 10 + 2 * number, 11 + 2 * number:
            schedule.start(start, pid, "cc")
            schedule.run(start, start + 99, pid, "compile", "exits")
    schedule.start(300, 50, "ld")
    schedule.run(300, 699, 50, "link", "exits")
    schedule.write()


def write_server(box, knows):
    """Two workers that run for 2 ms in every 10. From 402 ms the second waits for a lock, for 208 ms. A third sleeps all along."""
    schedule = Schedule(box, knows)
    for pid, name in (10, "worker"), (11, "worker"), (12, "janitor"):
        schedule.start(0, pid, name)
    schedule.run(0, 1, 12, "main")
    schedule.run(990, 991, 12, "main", "exits")
    for start in range(0, 1000, 10):
        then = "exits" if start == 990 else "blocks"
        schedule.run(start, start + 2, 10, "serve", then, "read_request")
        if not 400 < start < 610:
            schedule.run(start, start + 2, 11, "serve", then, "take_lock" if start == 400 else "read_request")
    schedule.write()


def write_calls(box):
    """A short call, and one of 70 ms that sleeps for 40 and calls itself 33 deep."""
    schedule = Schedule(box, "switches", times_calls=True)
    schedule.start(0, 10, "worker")
    schedule.run(0, 40, 10, "serve")
    schedule.run(80, 100, 10, "take_lock", "exits")
    schedule.call(5.25, 10.25, 10)
    for depth in range(34):
        schedule.call(20.25 + depth / 4, 90.25 - depth / 4, 10, depth)
    schedule.write()
