"""What a recording holds according to stock perf, and what tacho said when it wrote it."""
import re
import subprocess
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from harness import need

CLOCK = ("-e", "cpu-clock:u")
DATA_SIZE = slice(48, 56)  # in the file's header


def closing_line(messages):
    found = re.search(r"wrote .* \((\d+) samples\), (\d+) lost", messages)
    assert found, messages
    return SimpleNamespace(samples=int(found[1]), lost=int(found[2]), messages=messages)


def record(box, *arguments, **options):
    return closing_line(box.tacho("record", *arguments, **options).stderr)


def script(box, fields, *arguments, perf="perf"):
    """One list of words for each sample."""
    need(perf)
    output = box.run(perf, "script", "-f", "-G", "-F", fields, *arguments).stdout
    return [line.split() for line in output.splitlines() if line.strip()]


def leaves(box, *arguments, perf="perf"):
    return Counter(words[1] for words in script(box, "ip,sym", *arguments, perf=perf))


def stacks(box, *arguments, perf="perf"):
    """Each sample's functions, leaf first."""
    need(perf)
    output = box.run(perf, "script", "-f", "--no-inline", "-F", "ip,sym", *arguments).stdout
    return [[line.split()[1] for line in block.splitlines() if line.strip()]
            for block in output.split("\n\n") if block.strip()]


def mostly(counts, name):
    return counts[name] >= 0.8 * sum(counts.values()) > 0


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute in vain"
        time.sleep(0.005)


def cpu_seconds(pid):
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


def let_run(process, seconds):
    """Waits until the process has used that much more CPU time."""
    start = cpu_seconds(process.pid)
    wait_until(lambda: cpu_seconds(process.pid) >= start + seconds)


class Recorder:
    """tacho record in the background. Once this exists, sampling has begun and mappings are read."""

    def __init__(self, box, *arguments, output="perf.data", **options):
        self.file = box.path / output
        self.process = box.start(*box.prefix, box.program, "record", "-o", output, *arguments,
                                 stderr=subprocess.PIPE, **options)
        wait_until(lambda: self.has_records() or self.process.poll() is not None)

    def has_records(self):
        return self.file.exists() and any(self.file.read_bytes()[DATA_SIZE])

    def wait(self, status=0):
        messages = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == status, messages
        return closing_line(messages)

    def interrupt(self, number=2):
        self.process.send_signal(number)
        return self.wait(128 + number)
