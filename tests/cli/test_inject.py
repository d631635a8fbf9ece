"""inject's changes other than --jit: build-ids, call chains, waits and hidden addresses."""
import re
import struct

import pytest
from recordings import ANY_BRANCH, DEFERRED, IN_KERNEL, USUAL, Event, Feature, Field, Mode, Recording
from sched_recordings import TRACEPOINTS
from tracing import mount_tracefs
from vm_recordings import VmRecording

CALLS = """#include "spin.h"
FUNCTION void leaf(void) { SPIN(40); }
FUNCTION void middle(void) { leaf(); }
int main(void) { middle(); return 0; }
"""
OTHER_ID = "ab" * 20


def program(box, name="calls", *flags):
    (box.path / "calls.c").write_text(CALLS + f"int {name};")
    return box.build(name, "calls.c", *flags)


def build_id(box, name):
    return re.search(r"Build ID: (\w+)", box.run("readelf", "-n", name).stdout)[1]


def inject(box, *options, **keywords):
    return box.tacho("inject", "-i", "perf.data", "-o", "out.data", *options, **keywords)


@pytest.fixture
def ids(box):
    """A recording without build-ids, with samples in one of its two programs."""
    made = Recording()
    del made.features[Feature.HOSTNAME], made.features[Feature.OSRELEASE]
    for start, name in (0x10000, "hit"), (0x20000, "idle"):
        made.mmap(1, 7, start, str(box.path / program(box, name)), 0x4000)
    made.sample(2, 7, 0x11000)
    (box.path / "perf.data").write_bytes(made.as_file())
    return {name: build_id(box, name) for name in ("hit", "idle")}


def listed(box, perf):
    lines = box.run(perf, "buildid-list", "-i", "out.data").stdout.splitlines()
    return {line.rpartition("/")[2]: line.split()[0] for line in lines}


def mapped(box, perf):
    text = box.run(perf, "script", "-i", "out.data", "--show-mmap-events").stdout
    return {name: found for found, name in re.findall(r"PERF_RECORD_MMAP[^<\n]*(?:<(\w+)>)?.*/(\w+)$", text, re.M)}


@pytest.mark.parametrize("option, in_list, in_maps, without", [
    ("-b", "hit", "", "hit idle"), ("--buildid-all", "hit idle", "", "hit idle"), ("-B", "hit", "hit", ""),
    ("--mmap2-buildid-all", "hit idle", "hit idle", "")])
def test_build_ids_go_where_they_are_asked_for(box, ids, perf, option, in_list, in_maps, without):
    inject(box, option)
    assert listed(box, perf) == {name: ids[name] for name in in_list.split()}
    assert mapped(box, perf) == {name: ids[name] for name in in_maps.split()} | dict.fromkeys(without.split(), "")


def test_known_build_ids_come_first(box, ids, perf):
    (box.path / "known").write_text(f"{OTHER_ID} {box.path}/hit\r\n{OTHER_ID} /unmapped\r\n")
    inject(box, "--known-build-ids=file://known")
    assert listed(box, perf) == {"hit": OTHER_ID}
    assert "does not begin with a build-id" in inject(box, "--known-build-ids=xyz /hit", status=129).stderr


def test_the_kernels_id_comes_from_its_image(box, perf):
    made = Recording()
    made.mmap(1, -1, 0xffffffff81000000, "[kernel.kallsyms]_text", offset=0xffffffff81000000, mode=Mode.KERNEL)
    made.sample(2, 7, 0xffffffff81000010, mode=Mode.KERNEL)
    (box.path / "perf.data").write_bytes(made.as_file())
    inject(box, "-k", program(box, "vmlinux"), "--ignore-vmlinux")
    assert box.run(perf, "buildid-list", "-i", "out.data").stdout == f"{build_id(box, 'vmlinux')} [kernel.kallsyms]\n"


def test_build_ids_pass_through_pipes(box, ids):
    piped = box.tacho("inject", "-i", "perf.data", text=False).stdout
    assert bytes.fromhex(ids["hit"]) not in piped
    injected = box.tacho("inject", "-b", input=piped, text=False).stdout
    (box.path / "hit").unlink()
    assert box.tacho("buildid-list", "-i", "-", input=injected, text=False).stdout.split()[0].decode() == ids["hit"]


def folded(box, name):
    return box.tacho("export", "--format", "folded", "-i", name).stdout


def test_call_chains_take_the_place_of_stacks(box, perf):
    box.tacho("record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-d", "-W", "--intr-regs", program(box, "calls", "-fomit-frame-pointer"))
    assert "stacks unwound" in inject(box, "--convert-callchain", "--unwind-style", "libdw", "-v").stderr
    assert folded(box, "out.data") == folded(box, "perf.data")
    assert "STACK_USER" not in box.run(perf, "evlist", "-v", "-i", "out.data").stdout
    assert re.search(r"leaf\n.*middle\n.*main\n", box.run(perf, "script", "-i", "out.data", "-F", "ip,sym").stdout)
    assert len({box.tacho("script", "-i", name, "-F", "time,addr,weight,iregs").stdout for name in ("perf.data", "out.data")}) == 1


def test_a_switch_gets_the_length_of_its_sleep(box):
    made = VmRecording({"sched:sched_switch": TRACEPOINTS["sched:sched_switch"],
                        "sched:sched_stat_sleep": ({"comm": "16s", "pid": "i", "delay": "Q"}, '""')}, switches=False)
    for time, pid, state in (1, 7, 1), (2, 8, 2), (9, 7, 2):
        made.trace(time, pid, "switch", prev_comm=b"", prev_pid=pid, prev_state=state, next_comm=b"")
    for time, pid, delay in (5, 7, 4000), (6, 9, 1), (12, 7, 3000):
        made.trace(time, 3, "stat_sleep", comm=b"", pid=pid, delay=delay)
        made.records[-1] = made.records[-1][:48] + made.words(delay) + made.records[-1][56:]  # the period
    (box.path / "perf.data").write_bytes(made.as_file())
    assert "not recorded: 1" in inject(box, "-s").stderr
    ours = box.tacho("script", "-i", "out.data", "-F", "tid,time,period,event,trace").stdout
    assert re.findall(r"(\d+) +0.0*(\d+): +(\d+) .*prev_state=(\w)", ours) == [("7", "5", "4000", "S"), ("7", "12", "3000", "D")]
    assert "cannot tell" in inject(box, "--aslr", status=1).stderr


@pytest.mark.once
def test_merged_switches_are_perfs(box, perf):
    mount_tracefs(box)
    box.run(*box.prefix, perf, "record", "-N", "-e", "sched:sched_switch,sched:sched_stat_runtime,sched:sched_process_exit", "-g",
            "-o", "perf.data", "sh", "-c", "sleep 0.01; sleep 0.01")
    inject(box, "-s")
    box.run(perf, "inject", "-s", "-i", "perf.data", "-o", "theirs.data")
    ours, theirs = (box.run(perf, "script", "-i", name, "-F", "tid,time,period,event,ip").stdout for name in ("out.data", "theirs.data"))
    assert ours == theirs != ""


def test_sched_stat_names_the_events_that_it_needs(box, ids):
    assert "sched_stat_sleep" in inject(box, "-s", status=1).stderr and not (box.path / "out.data").exists()


def test_no_address_of_a_real_program_is_left(box, perf):
    box.tacho("record", "-e", "cpu-clock,page-faults", "--call-graph", "dwarf", "-d", "--intr-regs", program(box))
    inject(box, "--aslr")
    assert "main;middle;leaf" in folded(box, "out.data")
    named = [sorted(line for line in folded(box, name).splitlines() if ";main;middle;leaf " in line) for name in ("perf.data", "out.data")]
    assert named[0] == named[1]
    assert "leaf" in box.run(perf, "report", "-i", "out.data", "--stdio").stdout
    text = box.tacho("script", "--show-mmap-events", "-F", "ip,addr").stdout
    real = {int(word, 16) for word in re.findall(r"\b(?:0x)?((?:5|7f|ffffffff)[0-9a-f]{8,11})\b", text)}
    hidden = (box.path / "out.data").read_bytes()
    assert len(real) > 10 and not [hex(address) for address in real if struct.pack("Q", address) in hidden]


def test_every_kind_of_address_moves_with_its_mapping(box):
    user, kernel = 0x7f1234560000, 0xffffffffa1230000
    made = Recording(Event(fields=USUAL | Field.ADDR | Field.CALLCHAIN | Field.BRANCHES | Field.REGS_USER | Field.WEIGHT,
                           branch_type=ANY_BRANCH, user_regs=1, flags=1 << 18 | 1 << 38))
    made.mmap(1, 7, user, "/under", 0x3000)
    made.mmap(2, 7, user + 0x1000, "//anon", offset=user + 0x1000)
    made.mmap(1, -1, kernel, "[kernel.kallsyms]_text", 2**64 - 1 - kernel, kernel, Mode.KERNEL)
    made.add_with_trailer(20, made.words(kernel + 8) + made.pack("HH", 0, 0), 2, 7)  # a change to the kernel's code
    made.sample(3, 7, kernel + 1, mode=Mode.KERNEL, chain=[IN_KERNEL, kernel + 1, DEFERRED, 99], address=user + 0x1010, weight=5,
                branches=[(user + 2, user + 0x9000, 0, 0)], registers=[user])
    made.deferred_chain(4, 7, 99, [user + 3, user + 0x2004])
    (box.path / "perf.data").write_bytes(made.as_file())
    assert "may hold addresses: 1" in inject(box, "--aslr").stderr
    assert box.tacho("script", "-i", "out.data", "-F", "addr,weight,ip,brstack").stdout.split() == [
        "100001010", "5", "ffff800010000001", "100000003", "100002004", "0x100000002/0x0/P/-/-/0//-"]
    hidden = (box.path / "out.data").read_bytes()
    assert not any(struct.pack("Q", secret)[2:6] in hidden for secret in (user, kernel, 2**64 - 1 - kernel))
