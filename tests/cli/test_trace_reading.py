"""trace -i on made-up recordings: other processors, losses, the BPF programs' messages, and what no kernel would write."""
import re
import struct

from recordings import USUAL, Event, Feature, Field, Type
from syscall_traces import calls_in, objects, rows_in
from vm_recordings import VmRecording

TRACEPOINTS = {
    "raw_syscalls:sys_enter": ({"id": "Q", "args": "48s"}, '""'),
    "raw_syscalls:sys_exit": ({"id": "Q", "ret": "Q"}, '""'),
}
READ, OPENAT_OF_ARM64, CLONE_OF_ARM64 = 0, 56, 220
WRITE, CLOSE, SENDFILE, CONNECT, EXECVE, OPENAT, PIPE2, OPEN_OF_I386 = 1, 3, 40, 42, 59, 257, 293, 5
MESSAGES = Event("syscall-arguments", USUAL | Field.CPU | Field.RAW, config=10)
BYTES, FILE, RESULT, IS_32_BIT = 1, 2, 3, 4
CUT, DELETED = 1, 2
PIPEFS = 0x50495045


class Trace(VmRecording):
    def __init__(self, arch="x86_64", others=()):
        super().__init__(TRACEPOINTS, switches=False, others=others)
        self.features[Feature.ARCH] = self.text(arch)

    def enter(self, time, number, *arguments):
        self.trace(time, 7, "syscalls:sys_enter", id=number, args=struct.pack(f"{len(arguments)}q", *arguments))

    def leave(self, time, number, result=0):
        self.trace(time, 7, "syscalls:sys_exit", id=number, ret=result % 2**64)

    def message(self, time, number, kind, which=0, data=b"", flags=0, size=None):
        raw = struct.pack("BBHii", kind, flags, len(data) if size is None else size, number, which) + data
        raw += bytes(-(len(raw) + 4) % 8)
        self.add(Type.SAMPLE, self.words(len(TRACEPOINTS) + 1, 0) + self.ids(7) + self.words(1000 * time, self.cpu, 1)
                 + self.pack("I", len(raw)) + raw, 1)

    def call(self, number, arguments, result, *messages):
        time = 10 * len(self.records) + 10
        for message in messages:
            self.message(time, number, *message)
        self.enter(time + 1, number, *arguments)
        self.leave(time + 2, number, result)

    def shown(self, box, *options, status=0):
        (box.path / "perf.data").write_bytes(self.as_file())
        done = box.tacho("trace", "-i", "perf.data", *options, status=status)
        return done.stdout if "--json" in options else done.stderr


def described(path="", magic=0, inode=0):
    return struct.pack("=IQ", magic, inode) + b"".join(part.encode() + b"\0" for part in reversed(path.split("/")[1:]))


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


def test_messages_give_texts_addresses_and_files(box):
    made = Trace(others=[MESSAGES])
    made.call(OPENAT, (-100, 16), 3, (BYTES, 1, b'a"b\n'), (RESULT, 0, described("/etc/a")))
    made.call(OPENAT, (-100, 16), -36, (BYTES, 1, b"d" * 4096, CUT))
    made.call(OPENAT, (-100, 16), -14)
    made.call(CONNECT, (4, 16, 16), 0, (BYTES, 1, struct.pack("H", 2) + bytes([0, 80, 127, 0, 0, 1]) + bytes(8)))
    made.call(PIPE2, (16,), 0, (BYTES, 0, struct.pack("ii", 5, 6)))
    made.call(WRITE, (6, 16, 9), 9, (FILE, 6, described(magic=PIPEFS, inode=2**32)))
    made.call(CLOSE, (3,), 0, (FILE, 3, described("/etc/a"), DELETED))
    made.call(CLOSE, (3,), -9, (FILE, 3))
    made.call(OPEN_OF_I386, (16,), -2, (IS_32_BIT,), (BYTES, 0, b"narrow"))
    made.call(EXECVE, (16, 32), 0, (BYTES, 0, b"/bin/true"), (BYTES, 1, b"true\0hunter 2\0"))
    text = re.sub(r" += ", " = ", made.shown(box))
    for expected in [r'filename: "a\"b\x0a"', "= 3</etc/a>", f'"{"d" * 4096}"...', "filename: 0x10 (unread)", "1 argument is marked",
                     "uservaddr: {127.0.0.1:80}", "fildes: [5, 6]", "write(fd: 6<pipe:[4294967296]>", "close(fd: 3</etc/a (deleted)>)",
                     "close(fd: 3) = -1 EBADF", 'open(filename: "narrow"', 'argv: ["true", "hunter 2"]']:
        assert expected in text
    first, long, unread = calls_in(made.shown(box, "--json"), "openat")
    assert (first["arguments"]["filename"], first["files"]) == ('a"b\n', {"result": "/etc/a"})
    assert long["arguments_cut"] and unread["arguments"]["filename"] == {"unread": "0x10"}
    box.tacho("inject", "--no-command-lines", "-i", "perf.data", "-o", "stripped.data")
    assert b"hunter" not in (box.path / "stripped.data").read_bytes()
    assert '"/bin/true", argv: 0x20 (unread)' in box.tacho("trace", "-i", "stripped.data").stderr


def test_files_are_remembered_and_summed_though_they_share_a_slot(box):
    made = Trace(others=[MESSAGES])
    made.call(READ, (3, 16, 5), 5, (FILE, 3, described("/source")))
    made.call(SENDFILE, (67, 3, 0, 20), 20, (FILE, 67, described("/copy")))
    made.call(WRITE, (67, 16, 300), 300)
    rows = objects(made.shown(box, "--json", "--summary-mode", "file"))[-1]["files"]
    assert {row["file"]: (row["calls"], row["bytes_read"], row["bytes_written"]) for row in rows} == {
        "/source": (2, 25, 0), "/copy": (2, 0, 320)}
    assert re.search(r"(?m)^ +2 +0 +[\d.]+ +[\d.]+ +0 +320  /copy$", made.shown(box, "--summary-mode", "file"))
    assert "left out" not in made.shown(box, "--summary-mode", "file")
    vmsplice = 278
    made.call(vmsplice, (67, 16, 1), 40)
    assert "vmsplice are left out (calls: 1)" in made.shown(box, "--summary-mode", "file")


def test_messages_that_make_no_sense_are_passed_over(box):
    made = Trace(others=[MESSAGES])
    made.call(OPENAT, (-100, 16), -2, (BYTES, 1, b"longer than its sample", 0, 5000), (BYTES, 6, b"x"), (FILE, -1, b"x"), (99, 1, b"x"))
    call, = calls_in(made.shown(box, "--json"))
    assert (call["arguments"]["filename"], call["files"]) == ({"unread": "0x10"}, {})


def add_reads(made, time, count):
    for i in range(count):
        made.enter(time + 2 * i, READ)
        made.leave(time + 2 * i + 1, READ)


def test_a_loss_is_foreseen_in_either_half_of_a_file(box):
    for before, after in (0, 30_000), (30_000, 0):
        made = Trace()
        made.cpu = 1
        add_reads(made, 10, before)
        made.cpu = 0
        made.enter(1_000_000, READ, 77_777)
        made.cpu = 1
        made.leave(1_900_000, READ)
        made.cpu = 0
        made.lost(1_950_000, 2)
        add_reads(made, 2_000_000, after)
        text = made.shown(box)
        assert (box.path / "perf.data").stat().st_size > 4 << 20
        assert re.search(r"\( +\): .* read\(fd: 77777\) += \?", text)


def test_lines_keep_their_order_with_any_number_of_workers(box):
    made = Trace()
    calls = [(i % 3, i // 7 % 5 + 1, -9 if i % 11 == 0 else i) for i in range(3000)]
    for i, (fd, count, result) in enumerate(calls):
        made.enter(10 + 2 * i, READ, fd, 0, count)
        made.leave(11 + 2 * i, READ, result)
    for jobs in 1, 4:
        shown = re.findall(r"read\(fd: (\d+), count: (\d+)\) += (-?\d+)", made.shown(box, "--jobs", jobs))
        assert [tuple(map(int, call)) for call in shown] == [(fd, count, max(result, -1)) for fd, count, result in calls]


def test_rounds_of_several_batches_are_read_ahead_whole(box):
    made, rounds, calls = Trace(), 3, 60_000
    for number in range(rounds):
        add_reads(made, 10 + number * 2 * calls, calls)
        made.round()
    for jobs in 1, 3:
        assert rows_in(made.shown(box, "-s", "--jobs", jobs))["read"][:3] == (rounds * calls, 0, rounds * calls / 1000)
    assert (box.path / "perf.data").stat().st_size > rounds * (9 << 20)
