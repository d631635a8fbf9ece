"""What the kernel's and the processor's call chains lack, and the notes on it, in made-up recordings."""
import json
import platform

import pytest
from harness import need
from recordings import CALL_STACK, IN_KERNEL, IN_USER, USUAL, Event, Feature, Field, Mode, Recording, Type

BASE, KERNEL, LINK = 0x400000, 0xffffffff81000000, 1 << 30

ARM64 = """
#define FUNCTION(name, ...) .type name, %function; name: __VA_ARGS__; .size name, . - name
.globl _start
FUNCTION(_start, bl outer; in_start: brk #0)
FUNCTION(outer, stp x29, x30, [sp, #-16]!; mov x29, sp; bl middle; in_outer: ldp x29, x30, [sp], #16; ret)
FUNCTION(middle, stp x29, x30, [sp, #-16]!; saved: mov x29, sp; linked: bl leaf; in_middle: ldp x29, x30, [sp], #16; left: ret)
FUNCTION(leaf, subs x0, x0, #1; b.ne leaf; ret)
FUNCTION(endless, b endless)
"""


def program(box, machine, source):
    """Builds it, and returns its labels."""
    need("clang", "ld.lld", "llvm-nm")
    (box.path / "code.S").write_text(source)
    box.run("clang", f"--target={machine}-linux-gnu", "-c", "code.S")
    box.run("ld.lld", f"--image-base={BASE}", "-zseparate-code", "code.o", "-o", "app")
    return {label: int(address, 16) for address, _, label in map(str.split, box.run("llvm-nm", "app").stdout.splitlines())}


def mapping_app(box, machine, event):
    made = Recording(event)
    made.features.update({Feature.ARCH: made.text(machine), Feature.HOSTNAME: made.text(platform.node())})
    made.mmap(1, 10, BASE, str(box.path / "app"), length=0x100000)
    return made


def run(box, made, *arguments):
    (box.path / "perf.data").write_bytes(made.as_file())
    return box.tacho(*arguments)


def report(box, made, *options):
    return json.loads(run(box, made, "report", "--json", *options).stdout)


@pytest.mark.parametrize("other_registers", [0, 0b11])
def test_an_arm64_leaf_gets_its_caller_from_the_link_register(box, other_registers):
    at = program(box, "aarch64", ARM64)
    made = mapping_app(box, "aarch64", Event(fields=USUAL | Field.CALLCHAIN | Field.REGS_USER, user_regs=LINK | other_registers))
    others = [0] * other_registers.bit_count()
    cases = [("leaf", at["in_middle"], ["in_outer"]), ("leaf", at["in_middle"] | 0x5b << 48, ["in_outer"]),
             ("endless", at["in_middle"], ["in_outer"]), ("middle", at["in_outer"], []), ("saved", at["in_outer"], []),
             ("linked", at["in_outer"], ["in_outer"]), ("in_middle", at["in_middle"], ["in_outer"]), ("left", at["in_outer"], [])]
    for time, (pc, link, chain) in enumerate(cases, 2):
        made.sample(time, 10, at[pc], chain=[IN_USER, *map(at.get, [pc, *chain, "in_start"])], registers=[*others, link])
    made.sample(20, 10, KERNEL, mode=Mode.KERNEL, registers=[*others, at["in_middle"]],
                chain=[IN_KERNEL, KERNEL, IN_USER, at["leaf"], at["in_outer"], at["in_start"]])
    stacks = [text.split()[1::2] for text in run(box, made, "script", "-F", "ip,sym").stdout.strip().split("\n\n")]
    callers = ["middle", "outer", "_start"]
    assert stacks == [["leaf", *callers]] * 2 + [["endless", *callers]] + [callers] * 5 + [["[unknown]", "leaf", *callers]]


def test_calls_from_branch_records_are_whole_only_with_their_root(box):
    at = program(box, "x86_64", """
        .globl _start
        _start: .cfi_startproc; .cfi_undefined %rip; call work; .cfi_endproc
        work:   .cfi_startproc; call leaf; .cfi_endproc
        leaf:   .cfi_startproc; ret; .cfi_endproc""")
    made = mapping_app(box, "x86_64", Event(fields=USUAL | Field.CALLCHAIN | Field.BRANCHES, branch_type=CALL_STACK))
    calls = [(at["work"], at["leaf"], False, 0), (at["_start"], at["work"], False, 0)]
    made.sample(2, 10, at["leaf"], chain=(IN_USER, at["leaf"]), branches=calls)
    assert report(box, made)["truncated_stacks"] == 0
    made.sample(3, 10, at["leaf"], chain=(IN_USER, at["leaf"]), branches=calls[:1])
    document = report(box, made)
    assert document["truncated_stacks"] == 1 and any("calls made before sampling began" in note for note in document["notes"])


def with_one_cut_stack(period):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN, period=1000))
    for time in range(1, 1000):
        made.sample(time, 10, 0x50, chain=(IN_USER, 0x50))
    made.sample(1000, 10, 0x50, period=period, chain=(IN_USER, 0x50, IN_USER))
    return made


@pytest.mark.parametrize("options", [[], ["--no-children", "-g", "none"], ["--no-children", "-g", "none", "-s", "comm"]])
def test_cut_stacks_are_counted_whatever_the_report_shows(box, options):
    assert report(box, with_one_cut_stack(1), *options)["truncated_stacks"] == 1


@pytest.mark.parametrize("command", [["report"], ["script"], ["flame", "-o", "graph.svg"]])
def test_the_note_on_cut_stacks_goes_by_their_weight(box, command):
    assert "1 of 1000 stacks (50.0% of cpu-clock) are truncated" in run(box, with_one_cut_stack(999), *command).stderr
    done = run(box, with_one_cut_stack(1), *command)
    assert "are truncated" not in done.stdout + done.stderr


def test_json_keeps_the_notes_that_text_leaves_out(box):
    made = with_one_cut_stack(1)
    made.add_with_trailer(Type.LOST, made.words(1, 1), 1001, 10)
    notes = "\n".join(report(box, made)["notes"])
    assert "1 of 1000 stacks (0.1% of cpu-clock) are truncated" in notes and "1 record was lost" in notes
    assert "was lost" not in run(box, made, "report").stderr
    compared = json.loads(box.tacho("diff", "--json", "perf.data", "perf.data").stdout)
    assert any(note.startswith("perf.data: 1 record was lost") for note in compared["notes"])


def test_one_lost_occurrence_is_worth_a_note(box):
    made = Recording(Event("page-faults", config=2, period=1))
    for time in range(1, 1000):
        made.sample(time, 10, 0x50)
    made.add_with_trailer(Type.LOST, made.words(1, 1), 1001, 10)
    assert "1 record was lost" in run(box, made, "script").stderr


@pytest.mark.parametrize("function, broken", [("_start", False), ("work", True)])
def test_a_lone_frame_where_a_program_begins_is_no_break(box, function, broken):
    source = "".join(f".globl {name}; .type {name}, %function; {name}: nop; .size {name}, 4\n" for name in ("_start", "work"))
    address = program(box, "aarch64", source)[function]
    made = mapping_app(box, "aarch64", Event(fields=USUAL | Field.CALLCHAIN))
    made.sample(2, 10, address, chain=(IN_USER, address))
    done = run(box, made, "report")
    assert function in done.stdout and ("break off" in done.stderr) == broken


def test_one_events_broken_chains_are_not_drowned_by_anothers(box):
    made = Recording(Event("many", USUAL | Field.CALLCHAIN), Event("few", USUAL | Field.CALLCHAIN, config=2))
    made.mmap(1, 10, BASE, "/no/such/file")
    for time in range(2, 200):
        made.sample(time, 10, BASE, chain=(IN_USER, BASE, BASE + 16))
    made.sample(200, 10, BASE, event=1, chain=(IN_USER, BASE))
    assert "100% of the stacks break off early" in run(box, made, "report").stderr
