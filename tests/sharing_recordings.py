"""Made-up loads and stores of threads that share cache lines."""
import os

from recordings import USUAL, Event, Feature, Field, Mode, Recording, Type

LOAD, STORE, HIT, MISS = 2, 4, 1 << 6, 1 << 7
L1, LFB, L2, L3, RAM, REMOTE_RAM, _, REMOTE_CACHE, _, IO, UNCACHED = (1 << bit for bit in range(8, 19))
SNOOP_HIT, HITM, LOCKED, REMOTE, PEER = 1 << 21, 1 << 23, 1 << 25, 1 << 37, 1 << 39
READ, WRITE = LOAD | HIT | L1, STORE | HIT | L1
LOCAL_HITM, REMOTE_HITM = LOAD | HIT | L3 | HITM, LOAD | HIT | REMOTE_CACHE | HITM
CODE, HEAP, BLOCK = 0x1000, 0x100000, 1 << 27
PID, NUMA_TOPOLOGY, MEM_TOPOLOGY = 10, 14, 22
DATA = Mode.USER | 1 << 13


def claim_this_machine(made):
    """Files without a build-id are trusted only where they were recorded."""
    made.features |= {Feature.HOSTNAME: made.text(os.uname().nodename), Feature.OSRELEASE: made.text(os.uname().release)}


class Sharing(Recording):
    """Thread PID + n runs on CPU n. CPUs 0-1 and the first block of memory are node 0; 2-3 and the second are node 1."""

    def __init__(self, more=0):
        super().__init__(Event("accesses", USUAL | Field.ADDR | Field.CPU | Field.WEIGHT | Field.DATA_SRC | Field.PHYS_ADDR | more))
        self.features[NUMA_TOPOLOGY] = self.pack("I", 2) + b"".join(
            self.pack("IQQ", node, 1, 1) + self.text(cpus) for node, cpus in enumerate(["0-1", "2-3"]))
        self.features[MEM_TOPOLOGY] = self.words(1, BLOCK, 2, 0, 2, 2, 1, 1, 2, 2, 2)
        self.comm(0, PID, "sharer")
        self.mmap(0, PID, CODE, "/nowhere/program")
        self.mmap(0, PID, HEAP, "[heap]", 0x100000, mode=DATA)

    def map_data(self, pid, start, path, inode, flags):
        body = self.pack("iiQQQIIQQII", pid, pid, start, 0x1000, 0, 0, 1, inode, 0, 3, flags) + path.encode() + b"\0"
        self.add_with_trailer(Type.MMAP2, body, len(self.records), pid, DATA)

    def access(self, thread, address, source, times=1, weight=0, ip=CODE, physical=0, pid=PID, **more):
        for _ in range(times):
            self.sample(len(self.records), pid, ip, tid=pid + thread, cpu=thread % 4, address=address, source=source,
                        weight=weight, **more)
            self.records[-1] = self.framed(Type.SAMPLE, self.records[-1][8:] + self.words(physical),
                                           more.get("mode", Mode.USER))

    def write(self, box):
        (box.path / "perf.data").write_bytes(self.as_file())


def known_sharing(more=0):
    """The first line is shared falsely, the second truly, and the third in both ways. The fourth's writer is unseen."""
    made = Sharing(more)
    for thread, offset, source, times, weight in [
            (0, 0x00, LOCAL_HITM, 30, 100), (0, 0x00, WRITE, 5, 0), (0, 0x00, READ, 2, 7),
            (2, 0x08, REMOTE_HITM, 10, 300), (2, 0x08, WRITE, 15, 0), (3, 0x10, READ, 4, 5),
            (0, 0x40, LOCAL_HITM | LOCKED, 20, 90), (1, 0x40, LOCAL_HITM | LOCKED, 10, 120),
            (0, 0x80, WRITE, 1, 0), (1, 0x80, LOCAL_HITM, 15, 80), (1, 0x88, LOCAL_HITM, 5, 80),
            (1, 0xc0, LOCAL_HITM, 10, 80), (1, 0xc0, WRITE, 1, 0), (0, 0x100, WRITE, 9, 0)]:
        made.access(thread, HEAP + offset, source, times, weight, CODE + offset, BLOCK + offset)
    return made
