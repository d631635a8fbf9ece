"""Recordings of waits for the kernel's locks, event by event."""
from vm_recordings import VmRecording

TRACEPOINTS = {"lock:contention_begin": ({"lock_addr": "Q", "flags": "I"}, '""'),
               "lock:contention_end": ({"lock_addr": "Q", "ret": "i"}, '""')}
SPIN, READ, WRITE, MUTEX = 1, 2, 4, 32


class LockRecording(VmRecording):
    def __init__(self, **options):
        super().__init__(TRACEPOINTS, switches=False, **options)

    def begin(self, time, task, lock, flags=MUTEX):
        self.trace(time, task, "begin", lock_addr=lock, flags=flags)

    def end(self, time, task, lock):
        self.trace(time, task, "end", lock_addr=lock)

    def wait(self, start, end, task, lock, flags=MUTEX):
        self.begin(start, task, lock, flags)
        self.end(end, task, lock)

    def save(self, box):
        (box.path / "perf.data").write_bytes(self.as_file())
