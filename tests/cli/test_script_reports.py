"""The built-in scripts: script report, script record and script -l."""
import json

import pytest
from recordings import IN_KERNEL, USUAL, Event, Field, Mode, Recording
from tracing import mount_tracefs
from vm_recordings import VmRecording

KSYMBOL, KERNEL = 17, 0xffff000000000000
CALLS = """#include <unistd.h>
#include "spin.h"
FUNCTION void leaf(void) { SPIN(30); }
int main(void) { leaf(); for (int i = 0; i < 7; i++) getppid(); return 0; }
"""


@pytest.fixture
def stacks(box):
    """Two threads of one process, in the kernel."""
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    made.comm(1, 7, "app")
    for number, name in enumerate(["inner", "La/B;.<init>(I)V"]):
        made.add_with_trailer(KSYMBOL, made.pack("QIHH", KERNEL + 16 * number, 16, 1, 0) + name.encode() + b"\0", 1, 0, Mode.KERNEL)
    for time, (tid, *chain) in enumerate([(7, 1, 20), (8, 1, 20), (7, 1, 20), (7, 20)], 1):
        made.sample(time * 10**6, 7, KERNEL + chain[0], 5, mode=Mode.KERNEL, chain=[IN_KERNEL, *(KERNEL + at for at in chain)], tid=tid)
    (box.path / "made.data").write_bytes(made.as_file())


@pytest.mark.parametrize("options, lines", [
    ("--tid 7", {"app;La/B:.<init>(I)V;inner 2", "app;La/B:.<init>(I)V 1"}),
    ("-- --no-comm --tidy-java", {"a/B:.init;inner 3", "a/B:.init 1"}),
    ("--no-comm --tidy-java --kernel", {"a/B:.init_[k];inner_[k] 3", "a/B:.init_[k] 1"}),
    ("--tid 7 --tidy-java --include-pid", {"app-7;a/B:.init;inner 2", "app-7;a/B:.init 1"}),
    ("--tid 8 --tidy-java --include-tid", {":8-8;a/B:.init;inner 1"}),
    ("--tid 8 --tidy-java --include-tid --include-pid", {":8-7/8;a/B:.init;inner 1"})])
def test_stackcollapse(box, stacks, options, lines):
    assert set(box.tacho("script", "-i", "made.data", "report", "stackcollapse", *options.split()).stdout.splitlines()) == lines


def test_gecko_has_each_sample_with_its_stack(box, stacks):
    box.tacho("script", "report", "gecko", "-i", "made.data", "--save-only", "g.json", "--kernel-color", "red", "--user-color", "blue")
    profile, found = json.loads((box.path / "g.json").read_text()), []
    colors = [category["color"] for category in profile["meta"]["categories"]]
    for thread in profile["threads"]:
        def rows(name):
            return [dict(zip(thread[name]["schema"], row, strict=True)) for row in thread[name]["data"]]
        for sample in rows("samples"):
            names, stack = [], sample["stack"]
            while stack is not None:
                frame = rows("frameTable")[rows("stackTable")[stack]["frame"]]
                names.append(thread["stringTable"][frame["location"]].split(" (in ")[0][:5])
                assert colors[frame["category"]] == "red"
                stack = rows("stackTable")[stack]["prefix"]
            found.append((sample["time"], thread["tid"], *names))
    assert colors[0] == "blue"
    assert sorted(found) == [(0, 7, "inner", "La/B;"), (1, 8, "inner", "La/B;"), (2, 7, "inner", "La/B;"), (3, 7, "La/B;")]


def test_flamegraph_is_flames_page(box, stacks):
    box.tacho("flame", "-i", "made.data")
    box.tacho("script", "report", "flamegraph", "-i", "made.data", "--allow-download", "-f", "html")
    box.tacho("script", "report", "flamegraph", "-i", "made.data", "--", "-o", "other.html", "-e", "cpu-clock")
    assert len({(box.path / name).read_text() for name in ("flame.html", "flamegraph.html", "other.html")}) == 1
    box.tacho("script", "report", "flamegraph", "-i", "made.data", "-e", "cycles", status=1)


def counts(done):
    return [tuple(line.split()) for line in done.stdout.split("-\n")[1].splitlines()]


def test_syscall_counts(box):
    made = VmRecording({"raw_syscalls:sys_enter": ({"id": "Q"}, '""')})
    made.comm(1, 7, "seven")
    made.comm(1, 8, "narrow")
    made.mmap(1, 8, 0x1000, "/narrow")
    for time, (pid, number) in enumerate([(7, 0), (7, 110), (7, 110), (7, 999), (8, 3)], 1):
        made.trace(time, pid, "syscalls:sys_enter", id=number)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert counts(box.tacho("script", "report", "syscall-counts")) == [("getppid", "2"), ("read", "2"), ("syscall_999", "1")]
    assert counts(box.tacho("script", "report", "syscall-counts", "narrow", "-i", "perf.data")) == [("read", "1")]


def test_a_script_records_what_it_needs(box):
    (box.path / "calls.c").write_text(CALLS)
    program = box.build("calls", "calls.c")
    lines = box.tacho("script", "stackcollapse", "-e", "cpu-clock:u", program).stdout
    assert ";main;leaf " in lines and (box.path / "stackcollapse.data").exists() and not (box.path / "perf.data").exists()
    assert "script record syscall-counts" in box.tacho("script", "report", "syscall-counts", "-i", "stackcollapse.data", status=1).stderr
    mount_tracefs(box)
    box.tacho("script", "record", "syscall-counts", program)
    assert ("getppid", "7") in counts(box.tacho("script", "report", "syscall-counts"))


def test_the_scripts_are_listed_and_others_refused(box):
    assert [line.split()[0] for line in box.tacho("script", "-l").stdout.splitlines()[1:]] == [
        "flamegraph", "gecko", "stackcollapse", "syscall-counts"]
    assert "lock contention" in box.tacho("script", "report", "futex-contention", status=129).stderr
    assert "script -l" in box.tacho("script", "nonsense", status=129).stderr
