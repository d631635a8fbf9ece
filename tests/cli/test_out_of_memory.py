"""Fails one allocation after another. Each run must give the usual result, or say that memory was lacking.

A first run lists a command's allocations with their callers. Of those made from the same place, only the first is
failed, and a seeded sample of the places keeps the time in bounds. TACHO_EVERY_ALLOCATION=1 fails them all.
"""
import gzip
import os
import random
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import BUILD, SANITIZER_STATUS, Box, need
from lock_recordings import LockRecording
from machines import Machine, models, processors
from recordings import IN_USER, SWITCH_OUT, USUAL, Event, Field, Flag, Mode, Recording, Type
from sched_recordings import small_history
from sharing_recordings import known_sharing
from small_tables import install_tables
from vm_recordings import X86, VmRecording

FAILING = BUILD / "tests/machines/tacho-failing"
EVERY = bool(os.environ.get("TACHO_EVERY_ALLOCATION"))
MOST_RUNS = 60 if "san" in BUILD.name else 400  # of one command
MOST_FAULTS = 20
CALLERS_OF_A_PLACE = 4  # enough to see past a container's own functions
ADMISSION = re.compile("out of memory|lack of memory|Cannot allocate memory")
FAULTS = "-e", "page-faults:u", "-c", "1"
PAGES = 20

Done = subprocess.CompletedProcess[str]


def made_up_waits() -> Recording:
    fields, flags = USUAL | Field.CALLCHAIN, Flag.SAMPLE_ID_ALL | Flag.INHERIT
    made = Recording(Event(fields=fields, flags=flags), Event("off-cpu-switches", fields, flags, config=3))
    made.comm(1, 10, "parent")
    made.fork(2, 11, 10)
    for time, pid in (10, 10), (30, 11), (50, 10):
        made.sample(time, pid, 0x1000, chain=(IN_USER, 0x1000, 0x2000))
        made.sample(time + 1, pid, 0x3000, event=1, mode=Mode.KERNEL, chain=(IN_USER, 0x3000))
        made.switch(time + 1, pid, SWITCH_OUT)
        made.switch(time + 9, pid)
        made.round()
    return made


def made_up_accesses() -> Recording:
    made = Recording(Event("accesses", USUAL | Field.ADDR | Field.WEIGHT | Field.DATA_SRC))
    for n in range(6):
        made.sample(1 + n, 10, 0x1000, address=0x8000 + 8 * n, weight=5 + n, source=2 | 1 << 6 | (1 + n % 3) << 33)
    made.compress(Type.COMPRESSED)
    return made


def made_up_exits() -> Recording:
    made = VmRecording(X86)
    made.name((50, 51), "vcpu")
    for n, reason in enumerate([10, 12, 30, 10]):
        made.vmx_exit((50, 51), 10 + 10 * n, 15 + 10 * n, reason)
    made.runs((50, 51), 60, 70)
    made.lost(80, 1)
    return made


def made_up_locks() -> Recording:
    made = LockRecording()
    for n in range(4):
        made.wait(10 + 10 * n, 15 + 11 * n, 50, 0x1000 + n % 2)
    made.lost(80, 1)
    return made


@pytest.fixture(scope="module")
def inputs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    box = Box(tmp_path_factory.mktemp("inputs"))
    # Static, so that no run has to read the system's libraries.
    box.build("touch", "touch_pages.c", "-g", "-static")
    for name, options in ("stored", "-g"), ("other", "-g"), ("raw", "--call-graph dwarf,1024 --no-symbols"):
        box.tacho("record", "-N", *FAULTS, *options.split(), "-o", name, "./touch", PAGES + len(name))
    whole = (box.path / "raw").read_bytes()
    (box.path / "cut").write_bytes(whole[:len(whole) // 2])
    (box.path / "waits").write_bytes(made_up_waits().as_pipe())
    (box.path / "accesses").write_bytes(made_up_accesses().as_file())
    (box.path / "sharing").write_bytes(known_sharing().as_file())
    (box.path / "switches").write_bytes(small_history().as_file())
    (box.path / "exits").write_bytes(made_up_exits().as_file())
    (box.path / "locks").write_bytes(made_up_locks().as_file())
    return box.path


def chosen(log: Path) -> dict[int, list[str]]:
    """The numbers of the allocations to fail, each with its callers."""
    every = {int(number): callers for number, *callers in map(str.split, log.read_text().splitlines())}
    if EVERY:
        return every
    firsts = sorted({tuple(every[number][:CALLERS_OF_A_PLACE]): number for number in sorted(every, reverse=True)}.values())
    return {number: every[number] for number in random.Random(1).sample(firsts, min(len(firsts), MOST_RUNS))}


def fail_in_turn(box: Box, arguments: list[str], result: Callable[[Done], object]) -> None:
    """`result` tells what a run that succeeded has given its user."""
    def run(**settings: object) -> Done:
        (box.path / "out").unlink(missing_ok=True)
        shutil.rmtree(box.path / "home/.debug", ignore_errors=True)
        env = {**box.env, **{name: str(value) for name, value in settings.items()}}
        return box.run_unchecked(FAILING, *arguments, env=env, timeout=60)

    def fault(done: Done) -> str | None:
        if done.returncode not in (0, 1, 129):
            return "a sanitizer's report" if done.returncode == SANITIZER_STATUS else f"status {done.returncode}"
        if ADMISSION.search(done.stderr):
            return None
        if done.returncode:
            return "an error that blames something else"
        given = result(done)
        return None if given == usual or ADMISSION.search(str(given)) else "a different result, in silence"

    first = run(TACHO_LOG_ALLOCATIONS="log")
    assert first.returncode == 0 and not ADMISSION.search(first.stderr), first.stderr
    usual, faults, admitted = result(first), [], 0
    assert not ADMISSION.search(str(usual))
    for number, callers in chosen(box.path / "log").items():
        done = run(TACHO_FAIL_ALLOCATION=number)
        admitted += bool(ADMISSION.search(done.stderr))
        if what := fault(done):
            names = re.findall(r"(?m)^([\w?]+).* at ", box.run("addr2line", "-fpe", FAILING, *callers).stdout)
            faults.append(f"allocation {number} ({' < '.join(names)}): {what}\n{done.stderr}")
        if len(faults) == MOST_FAULTS:
            break
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
    assert admitted, "no allocation failed"


def all_output(box: Box, done: Done) -> tuple[str, str, bytes]:
    written = (box.path / "out").read_bytes() if (box.path / "out").exists() else b""
    return done.stdout, done.stderr, gzip.decompress(written) if written.startswith(b"\x1f\x8b") else written


@pytest.mark.parametrize("line", [
    "report -i stored --jobs 1", "report -i raw --jobs 1 --no-children -s sym,srcline -g caller",
    "report -i stored --jobs 1 --hierarchy -g none -s comm,dso,sym -c touch", "report -i waits --jobs 1 --json",
    "report -i cut --jobs 1 -t , -g folded", "report -i stored --jobs 1 --header-only -I",
    "script -i raw --jobs 1 -F +srcline", "script -i exits --jobs 1 --show-switch-events",
    "annotate -i stored --jobs 1 --stdio touch", "annotate -i stored --jobs 1 --json touch",
    "diff --jobs 1 stored other", "diff --jobs 1 -c delta stored other",
    "flame -i stored --jobs 1 -o out", "export -i waits --jobs 1 --format folded",
    "export -i stored --jobs 1 --format pprof -o out", "export -i stored --jobs 1 --format firefox",
    "export -i waits --jobs 1 --format trace-event", "flame -i stored --jobs 1 -o out --source --max-functions 2 --max-boxes 1",
    "sched latency -i switches --jobs 1", "sched timehist -i switches --jobs 1 -SMw", "sched map -i switches --jobs 1",
    "kvm -i exits stat report --jobs 1", "mem report -i accesses --jobs 1", "c2c report -i sharing --jobs 1",
    "trace -i exits --jobs 1 -S", "trace -i exits --jobs 1 -S --json",
    "lock contention -i locks --jobs 1 -v -Y mutex", "lock contention -i waits --jobs 1 --user --json",
    "inject -i raw -o out", "repair -i cut -o out", "evlist -i stored -v", "buildid-list -i stored",
    "inject -i raw -o out -B", "inject -i raw -o out --convert-callchain",
    "inject -i stored -o out --aslr", "data convert -i switches --jobs 1 --to-json -", "script report gecko -i stored --jobs 1 --save-only -",
])
def test_reading(box: Box, inputs: Path, line: str) -> None:
    need("addr2line", "objdump")
    for file in inputs.iterdir():
        if file.is_file():
            (box.path / file.name).symlink_to(file)
    fail_in_turn(box, line.split(), lambda done: all_output(box, done))


@pytest.mark.parametrize("line", [
    "stat -x, -e {cycles,instructions},branches,task-clock true", "stat -x, -a --per-core -e cycles true",
    "stat -x, --metric-only -M Cache,x=cycles/branches true", "list --json --details hw metric mem"])
def test_on_a_simulated_machine(box: Box, line: str) -> None:
    def without_rates(done: Done) -> tuple[str, str]:
        """Those depend on the real clock."""
        return done.stdout, re.sub(r"[\d.]+,(CPUs utilized|GHz)", "", done.stderr)

    need("addr2line")
    Machine(box, models.intel_server).tracepoints(kmem={"kmalloc": 1})
    fail_in_turn(box, line.split(), without_rates)


@pytest.mark.once
@pytest.mark.parametrize("line", ["tables install linux", "stat -x, -e wide.one -M Pairs,Other,bytes,by_smt,optional,usual --topdown true",
                                  "list --json vendor metricgroup", "topdown --no-sample -q -l2 true"])
def test_with_vendors_tables(box: Box, line: str) -> None:
    def without_times(done: Done) -> tuple[str, str]:
        return done.stdout, re.sub(r"(?m)^\d+,,duration_time|tacho: the runs took.*\n.*\n", "", done.stderr)

    need("addr2line")
    Machine(box, processors.sapphire_rapids)
    install_tables(box)
    fail_in_turn(box, line.split(), without_times)


@pytest.mark.parametrize("options", ["--call-graph unwind", "-z --call-graph dwarf,1024"])
def test_recording(box: Box, inputs: Path, options: str) -> None:
    def stacks_in_touch(_: Done) -> list[str] | str:
        """By the names in the file alone. Where they are lacking, the file may tell its reader why."""
        read = box.tacho("export", "-i", "out", "--symfs", "home", "--format", "folded")
        found = [stack for stack in read.stdout.splitlines() if stack.endswith(f";main;touch {PAGES}")]
        assert found or ADMISSION.search(read.stderr), read.stdout + read.stderr
        return found or read.stderr

    need("addr2line")
    fail_in_turn(box, ["record", "--jobs", "1", *options.split(), *FAULTS, "-o", "out", str(inputs / "touch"), str(PAGES)],
                 stacks_in_touch)
