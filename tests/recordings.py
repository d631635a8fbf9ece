"""Writes recordings byte by byte, in forms that no recorder at hand produces."""
import struct
from dataclasses import dataclass
from enum import IntEnum, IntFlag

Type = IntEnum("Type", dict(MMAP=1, LOST=2, COMM=3, EXIT=4, THROTTLE=5, UNTHROTTLE=6, FORK=7, SAMPLE=9, MMAP2=10,
                            LOST_SAMPLES=13, SWITCH=14, DEFERRED=22, ATTR=64, TRACING_DATA=66, ROUND=68, AUXTRACE=71,
                            FEATURE=80, COMPRESSED=81, COMPRESSED2=83))
Mode = IntEnum("Mode", "KERNEL USER HYPERVISOR GUEST_KERNEL GUEST_USER")
Field = IntFlag("Field", "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCHES REGS_USER STACK_USER "
                         "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
                         "CODE_PAGE_SIZE WEIGHT_STRUCT")
Flag = IntFlag("Flag", dict(INHERIT=1 << 1, EXCLUDE_KERNEL=1 << 5, SAMPLE_ID_ALL=1 << 18, DEFER_CALLCHAIN=1 << 38))
Feature = IntEnum("Feature", dict(HOSTNAME=3, OSRELEASE=4, ARCH=6, NRCPUS=7, CPUID=9, EVENT_DESC=12, PMU_MAPPINGS=16,
                                  GROUP_DESC=17, DIR_FORMAT=24, COMPRESSED=27, CPU_PMU_CAPS=28, PMU_CAPS=31))
USUAL = Field.IP | Field.TID | Field.TIME | Field.PERIOD | Field.IDENTIFIER
IN_KERNEL, IN_USER, DEFERRED, IN_GUEST_KERNEL = (2**64 - n for n in (128, 512, 640, 2176))
READ_GROUP_WITH_IDS = 12
ANY_BRANCH, CALL_STACK = 1 << 3, 1 << 11
EXEC = SWITCH_OUT = 1 << 13
PREEMPTED = 1 << 14


@dataclass
class Event:
    name: str = "cpu-clock"
    fields: int = USUAL
    flags: int = Flag.SAMPLE_ID_ALL
    type: int = 1
    config: int = 0
    period: int = 1
    read_format: int = 0
    branch_type: int = 0
    user_regs: int = 0


def padded(data):
    return data + bytes(-len(data) % 8)


class Recording:
    """Records are stored in the order of the calls. Event number n has the id n + 1."""

    def __init__(self, *events, order="<", attr_size=128):
        self.events = events or (Event(),)
        self.order = order
        self.attr_size = attr_size
        self.records = []
        self.features = {
            Feature.HOSTNAME: self.text("elsewhere"),
            Feature.OSRELEASE: self.text("5.0.0-made-up"),
            Feature.ARCH: self.text("x86_64" if order == "<" else "s390x"),
            Feature.NRCPUS: self.pack("II", 4, 4),
            Feature.EVENT_DESC: self.pack("II", len(self.events), attr_size) + b"".join(
                self.attr(event) + self.pack("I", 1) + self.text(event.name) + self.words(number + 1)
                for number, event in enumerate(self.events)),
        }

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def text(self, text):
        data = padded(text.encode() + b"\0")
        return self.pack("I", len(data)) + data

    def bit_fields(self, *fields):
        """A word of (width, value) pairs, which a big-endian compiler allots from the top."""
        word = used = 0
        for width, value in fields:
            word |= value << (used if self.order == "<" else 64 - used - width)
            used += width
        return self.words(word)

    def attr(self, event):
        flags = self.bit_fields(*((2, event.flags >> 15 & 3) if bit == 15 else (1, event.flags >> bit & 1)
                                  for bit in range(64) if bit != 16))
        attr = (self.pack("IIQQQQ", event.type, self.attr_size, event.config, event.period, event.fields,
                          event.read_format) + flags + self.words(0, 0, 0, event.branch_type, event.user_regs))
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def group(self):
        self.features[Feature.GROUP_DESC] = (self.pack("I", 1) + self.text("{anon_group}")
                                             + self.pack("II", 0, len(self.events)))

    def framed(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))

    def add_with_trailer(self, kind, body, time, pid, misc=Mode.USER):
        first = self.events[0]
        parts = {Field.TID: self.pack("ii", pid, pid), Field.TIME: self.words(time), Field.ID: self.words(1),
                 Field.CPU: self.words(0), Field.IDENTIFIER: self.words(1)}
        trailer = b"".join(part for field, part in parts.items() if first.fields & field)
        self.add(kind, padded(body) + (trailer if first.flags & Flag.SAMPLE_ID_ALL else b""), misc)

    def comm(self, time, pid, name, misc=0):
        self.add_with_trailer(Type.COMM, self.pack("ii", pid, pid) + name.encode() + b"\0", time, pid, misc)

    def fork(self, time, pid, parent):
        self.add_with_trailer(Type.FORK, self.pack("iiiiQ", pid, parent, pid, parent, time), time, pid)

    def exit(self, time, pid):
        self.add_with_trailer(Type.EXIT, self.pack("iiiiQ", pid, pid, pid, pid, time), time, pid)

    def mmap(self, time, pid, start, path, length=0x1000, offset=0, mode=Mode.USER):
        body = self.pack("iiQQQ", pid, pid, start, length, offset) + path.encode() + b"\0"
        self.add_with_trailer(Type.MMAP, body, time, pid, mode)

    def deferred_chain(self, time, pid, cookie, chain):
        self.add_with_trailer(Type.DEFERRED, self.words(cookie, len(chain), *chain), time, pid)

    def switch(self, time, pid, misc=0):
        self.add_with_trailer(Type.SWITCH, b"", time, pid, misc)

    def round(self):
        self.add(Type.ROUND)

    def sample(self, time, pid, ip, period=1, event=0, mode=Mode.USER, chain=(), counters=(), branches=(), address=0,
               weight=0, source=0, registers=(), tid=None, cpu=0, cgroup=0, transaction=0):
        """`counters` are the group's running totals; a branch is (from, to, mispredicted, cycles)."""
        parts = {
            Field.IDENTIFIER: self.words(event + 1),
            Field.IP: self.words(ip),
            Field.TID: self.pack("ii", pid, tid or pid),
            Field.TIME: self.words(time),
            Field.ADDR: self.words(address),
            Field.ID: self.words(event + 1),
            Field.CPU: self.pack("II", cpu, 0),
            Field.PERIOD: self.words(period),
            Field.READ: self.words(len(counters), *(word for number, total in enumerate(counters)
                                                    for word in (total, number + 1))),
            Field.CALLCHAIN: self.words(len(chain), *chain),
            Field.BRANCHES: self.words(len(branches)) + b"".join(
                self.words(origin, target) + self.bit_fields((1, missed), (1, not missed), (2, 0), (16, cycles))
                for origin, target, missed, cycles in branches),
            Field.REGS_USER: self.words(2, *registers) if registers else self.words(0),
            Field.WEIGHT: self.words(weight),
            Field.WEIGHT_STRUCT: self.words(weight),
            Field.DATA_SRC: self.words(source),
            Field.TRANSACTION: self.words(transaction),
            Field.CGROUP: self.words(cgroup),
        }
        fields = int(self.events[event].fields)
        self.add(Type.SAMPLE, b"".join(part for field, part in parts.items() if fields & field.value), mode)

    def compress(self, kind, piece=100):
        """One zstd frame of stored blocks that is never closed, in pieces that records straddle."""
        data, opening = b"".join(self.records), b"\x28\xb5\x2f\xfd\x00\x38"
        self.records = []
        self.features[Feature.COMPRESSED] = self.pack("5I", 0, 1, 1, 1, 1 << 20)
        for start in range(0, len(data), piece):
            block = data[start:start + piece]
            block = (b"" if start else opening) + (len(block) << 3).to_bytes(3, "little") + block
            self.add(kind, block if kind == Type.COMPRESSED else padded(self.words(len(block)) + block))

    def magic(self):
        return self.words(int.from_bytes(b"PERFILE2", "little"))

    def as_file(self, magic=None, header_size=104, long_bits=64):
        """The oldest header has 72 bytes and no features. Their bitmap is made of the writer's longs."""
        count, data = len(self.events), b"".join(self.records)
        features = dict(sorted(self.features.items())) if header_size > 72 else {}
        attrs = b"".join(self.attr(event) + self.words(header_size + 8 * number, 8)
                         for number, event in enumerate(self.events))
        attrs_at = header_size + 8 * count
        data_at = attrs_at + len(attrs)
        bits = sum(1 << number for number in features)
        bitmap = b"".join(self.pack("Q" if long_bits == 64 else "I", bits >> shift & 2**long_bits - 1)
                          for shift in range(0, 256, long_bits))
        header = (magic or self.magic()) + self.words(header_size, self.attr_size + 16, attrs_at, len(attrs),
                                                      data_at, len(data), 0, 0) + bitmap
        table, at = b"", data_at + len(data) + 16 * len(features)
        for payload in features.values():
            table += self.words(at, len(payload))
            at += len(payload)
        return header[:header_size] + self.words(*range(1, count + 1)) + attrs + data + table + b"".join(features.values())

    def as_pipe(self):
        attrs = [self.framed(Type.ATTR, self.attr(event) + self.words(number + 1))
                 for number, event in enumerate(self.events)]
        features = [self.framed(Type.FEATURE, self.words(number) + payload) for number, payload in self.features.items()]
        return b"".join([self.magic(), self.words(16), *attrs, *features, *self.records])

    def write_directory(self, folder, parts):
        """Deals the records out to several files, as threads that each drain some rings would."""
        records = [record for record in self.records if record != self.framed(Type.ROUND)]
        folder.mkdir()
        for part in range(parts):
            (folder / f"data.{part}").write_bytes(b"".join(records[1:][part::parts]))
        self.records = records[:1]
        self.features[Feature.DIR_FORMAT] = self.words(1)
        (folder / "data").write_bytes(self.as_file())
