"""trace -i on made-up recordings: other processors, losses, and what no kernel would write."""
import re
import struct

from recordings import Feature
from syscall_traces import calls_in, objects, rows_in
from vm_recordings import VmRecording

TRACEPOINTS = {
    "raw_syscalls:sys_enter": ({"id": "Q", "args": "48s"}, '""'),
    "raw_syscalls:sys_exit": ({"id": "Q", "ret": "Q"}, '""'),
}
READ, OPENAT_OF_ARM64, CLONE_OF_ARM64 = 0, 56, 220


class Trace(VmRecording):
    def __init__(self, arch="x86_64"):
        super().__init__(TRACEPOINTS, switches=False)
        self.features[Feature.ARCH] = self.text(arch)

    def enter(self, time, number, *arguments):
        self.trace(time, 7, "syscalls:sys_enter", id=number, args=struct.pack(f"{len(arguments)}q", *arguments))

    def leave(self, time, number, result=0):
        self.trace(time, 7, "syscalls:sys_exit", id=number, ret=result % 2**64)

    def shown(self, box, *options, status=0):
        (box.path / "perf.data").write_bytes(self.as_file())
        done = box.tacho("trace", "-i", "perf.data", *options, status=status)
        return done.stdout if "--json" in options else done.stderr


def test_arm64_has_its_own_numbers_flags_and_order(box):
    made = Trace("aarch64")
    made.enter(10, OPENAT_OF_ARM64, -100, 16, 0o40000 | 0o100000 | 1 << 30)
    made.leave(11, OPENAT_OF_ARM64, -20)
    made.enter(12, CLONE_OF_ARM64, 0x80100, 0, 0, 0x70)
    made.leave(13, CLONE_OF_ARM64, 8)
    text = made.shown(box)
    assert re.search(r"flags: RDONLY\|DIRECTORY\|NOFOLLOW\|0x40000000\) += -1 ENOTDIR", text)
    assert "clone(clone_flags: VM|SETTLS, tls: 0x70)" in text and "holds no paths" in text


def test_unknown_calls_and_processors_go_by_number(box):
    for arch, number in ("x86_64", 999), ("ppc64le", READ):
        made = Trace(arch)
        made.enter(10, number, 1, 0, 255)
        made.leave(11, number, -3000)
        text = made.shown(box, "-S")
        assert f"syscall_{number}(arg0: 0x1, arg2: 0xff)" in text and rows_in(text)[f"syscall_{number}"][:2] == (1, 1)
        assert ("shown by number" in text) == (arch == "ppc64le")


def test_statistics(box):
    made = Trace()
    made.leave(5, READ)
    for start, length in (10_000, 1000), (20_000, 2000), (30_000, 6000):
        made.enter(start, READ)
        made.leave(start + length, READ)
    assert rows_in(made.shown(box, "-s"))["read"] == (4, 0, 9, 1, 3, 6, 50.92)
    assert [call["duration_ns"] for call in calls_in(made.shown(box, "--json", "--duration", 1))] == [2e6, 6e6]


def test_no_call_is_timed_across_a_loss_that_is_told_late(box):
    made = Trace()
    made.enter(10, READ)
    made.cpu = 1
    made.leave(900_000, READ)
    made.enter(900_010, READ)
    made.leave(900_015, READ)
    made.cpu = 0
    made.lost(950_000, 2)
    *calls, summary = objects(made.shown(box, "--json"))
    assert [call["duration_ns"] for call in calls] == [None, None, 5000] and summary["lost"] == 2
    assert rows_in(made.shown(box, "-s"))["read"][:3] == (2, 0, 0.005)


def test_what_a_recording_lacks_is_said(box):
    made = Trace()
    made.enter(10, READ)
    assert "no sched:sched_stat_runtime" in made.shown(box, "--sched", status=1)
    assert "holds no stacks" in made.shown(box, "--call-graph", "dwarf", status=1)
    assert "another CPU" in made.shown(box, "-C", 0)
