"""Unwinding: at every instruction of a running program, and on made-up samples for each architecture."""
import platform
import random
import struct
from collections import Counter

import pytest
from harness import BUILD, WORKLOADS, need
from signal_stacks import assert_stacks_of_frames_c

WHOLE, CUT_COPY, CUT_NO_RULE, CUT_DEPTH, CUT_NO_FILE, CUT_OTHER_STACK, CUT_ASLEEP, CUT_GAP = range(8)
MISSING, JIT, STACK = 0x500010, 0x600010, 0x7ff000
CONTEXT_USER = 2**64 - 512
# The start-up files' own routines have no rules, and no frame pointers either.
WITHOUT_RULES = {"_init", "_fini", "frame_dummy", "deregister_tm_clones", "__do_global_dtors_aux"}


def need_to_run(box, program):
    try:
        box.run(program)
    except OSError:
        pytest.skip("needs a kernel that runs 32-bit programs")


def stepped(box, program):
    """Counts the steps of a whole run by verdict and function."""
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 machine")
    steps = Counter()
    for line in box.run(BUILD / "tests/step_unwind", program).stdout.splitlines():
        verdict, count, function, place = line.split(maxsplit=3)
        steps[verdict, place.split()[0] if place.startswith("[") else function] += int(count)
    return steps


@pytest.mark.once
def test_every_instruction_of_a_dynamic_program(box):
    need("ld.lld")
    steps = stepped(box, box.build("app", "frames.c", "-fomit-frame-pointer", "-fuse-ld=lld", "-Wl,-z,lazy"))
    # Generated code is lost for one instruction, between saving the frame pointer and setting it.
    assert steps.pop(("cut", "[JIT]")) == 1
    assert {function for verdict, function in steps if verdict != "right"} <= WITHOUT_RULES
    for function in ("realigned", "compare", "qsort@plt", "[vdso]", "[JIT]", "from_generated", "in_handler"):
        assert steps["right", function]


@pytest.mark.once
def test_every_instruction_of_assembly_without_rules(box):
    (box.path / "app.c").write_text("""
        void pushes(int), borrows_bp(int), realigns(int), calls_back(int, void (*)(int)), may_abort(int);
        int main(void) { borrows_bp(2); realigns(2); calls_back(2, pushes); may_abort(1); return 0; }""")
    steps = stepped(box, box.build("app", "app.c", WORKLOADS / "bare_frames.S", "-static"))
    for function in ("pushes", "borrows_bp", "realigns", "calls_back", "may_abort"):
        assert {verdict for verdict, name in steps if name == function} == {"right"}


@pytest.mark.once
def test_every_instruction_of_a_32_bit_program(box):
    program = box.build("app", "frames.c", "-fomit-frame-pointer", "-static", compiler="i686-linux-gnu-gcc")
    need_to_run(box, program)
    steps = stepped(box, program)
    # A little of the C library's assembly has no rules, or wrong ones.
    assert sum(count for (verdict, _), count in steps.items() if verdict == "right") > 0.995 * steps.total()
    for function in ("realigned", "compare", "in_handler", "handler", "interrupted"):
        assert steps["right", function] and not steps["cut", function] and not steps["wrong", function]
    assert steps["right", "[vdso]"]


X86 = """
.globl _start
_start:     call flat
in_start:   hlt
flat:       .cfi_startproc; sub $(3*W), %SP; .cfi_adjust_cfa_offset 3*W; call framed
in_flat:    nop; .cfi_endproc
framed:     .cfi_startproc; push %BP; .cfi_adjust_cfa_offset W; .cfi_offset %BP, -2*W
            mov %SP, %BP; .cfi_def_cfa_register %BP; call leaf
in_framed:  pop %BP; .cfi_def_cfa %SP, W
popped:     ret; .cfi_endproc
leaf:       .cfi_startproc; ret; .cfi_endproc
by_bx:      .cfi_startproc; .cfi_def_cfa %BX, W; call leaf
in_by_bx:   nop; .cfi_endproc
saves_bx:   .cfi_startproc; .cfi_def_cfa_offset 2*W; .cfi_offset %BX, -2*W; nop; .cfi_endproc
endless:    .cfi_startproc; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; nop; .cfi_endproc
thread:     .cfi_startproc; .cfi_undefined %IP; call flat
in_thread:  nop; .cfi_endproc
            .skip 256
bare:       call leaf
in_bare:    nop
            .skip 16
planted:    .cfi_startproc; nop; .cfi_endproc
            call leaf
follows:    .cfi_startproc; nop; .cfi_endproc
            .skip 16
sigreturn:  SIGRETURN
            .skip 16
described:  .cfi_startproc; .cfi_signal_frame; nop; .cfi_endproc
"""

ARM64 = """
.globl _start
_start:     .cfi_startproc; .cfi_undefined x30; bl signs
in_start:   nop; .cfi_endproc
signs:      .cfi_startproc; hint #25; .cfi_negate_ra_state; stp x29, x30, [sp, #-48]!
            .cfi_def_cfa_offset 48; .cfi_offset x29, -48; .cfi_offset x30, -40; mov x29, sp; bl bare
in_signs:   nop; .cfi_endproc
leaf:       .cfi_startproc; ret; .cfi_endproc
bare:       ret
sigreturn:  mov x8, #139; svc #0
"""


class MadeUp:
    """Unwinds made-up samples over a small program. Addresses may be given by their labels."""

    def __init__(self, box, machine, recorded_on=None, more="", name="app"):
        need("clang", "ld.lld", "llvm-nm")
        self.box, self.machine, self.name = box, recorded_on or machine, name
        self.word = 4 if machine == "i386" else 8
        self.bits = {"fp": 29, "lr": 30, "sp": 31, "pc": 32} if machine == "aarch64" else {"bx": 1, "fp": 6, "sp": 7, "pc": 8}
        (box.path / "code.S").write_text(source_for(machine) + more)
        box.run("clang", f"--target={machine}-linux-gnu", "-c", "code.S")
        box.run("ld.lld", "--image-base=0x400000", "-zseparate-code", "--eh-frame-hdr", "code.o", "-o", name)
        self.labels = {label: int(address, 16) for address, _, label in map(str.split, box.run("llvm-nm", name).stdout.splitlines())}

    def numbers(self, words):
        return [self.labels.get(word, word) for word in words]

    def pack(self, stack=(), chain=(), room=64, filled=True, **registers):
        registers = {name: 0 for name in self.bits} | {"sp": STACK} | registers
        parts = [struct.pack(f"={len(words)}{form}", *self.numbers(words)) for words, form in (
            ([registers[name] for name in self.bits], "Q"), (chain, "Q"), (stack, "Q" if self.word == 8 else "I"))]
        head = struct.pack("=4Q", room, self.word // 4, sum(1 << bit for bit in self.bits.values()), filled)
        return head + b"".join(struct.pack("=Q", len(part)) + part for part in parts)

    def run(self, samples):
        done = self.box.run(BUILD / "tests/unwind_made_up", self.machine, self.box.path / self.name, input=samples, text=False)
        return [list(map(int, line.split())) for line in done.stdout.splitlines()]

    def check(self, end, frames, **sample):
        assert self.run(self.pack(**{"pc": frames[0], **sample})) == [[end, *self.numbers(frames)]]

    def slot(self, number):
        return STACK + number * self.word


def source_for(machine):
    if machine == "aarch64":
        return ARM64
    prefix, word, sigreturn = ("e", 4, "mov $173, %eax; int $0x80") if machine == "i386" else ("r", 8, "mov $15, %rax; syscall")
    names = "".join(f"#define {name} {prefix}{name.lower()}\n" for name in ("SP", "BP", "BX", "IP"))
    return f"{names}#define W {word}\n#define SIGRETURN {sigreturn}\n{X86}"


@pytest.fixture(params=["x86_64", "i386 on x86_64"])
def x86(request, box):
    return MadeUp(box, *request.param.split(" on "))


def test_x86_says_why_a_stack_ends(x86):
    stack = ["in_framed", 0, 1, "in_flat", 0, 0, 0, "in_start", 1]
    frames = ["leaf", "in_framed", "in_flat", "in_start"]
    fp = x86.slot(2)
    x86.check(WHOLE, frames, stack=stack, fp=fp)
    x86.check(WHOLE, frames, stack=stack, fp=fp, room=4)
    x86.check(CUT_DEPTH, frames[:3], stack=stack, fp=fp, room=3)
    x86.check(CUT_COPY, frames[:3], stack=stack[:7], fp=fp)
    x86.check(CUT_COPY, ["leaf"])
    x86.check(CUT_GAP, frames[:3], stack=stack[:7], fp=fp, filled=False)
    x86.check(WHOLE, frames, stack=stack, fp=fp, filled=False)
    x86.check(WHOLE, ["leaf", "in_thread"], stack=["in_thread"])
    x86.check(CUT_NO_RULE, ["leaf"], stack=[0x12345])
    x86.check(CUT_NO_RULE, ["endless"], stack=["in_thread"])
    # A frame pointer that happens to be zero does not make a stack whole.
    x86.check(CUT_NO_RULE, ["leaf", "in_bare"], stack=["in_bare"], fp=0)
    x86.check(CUT_NO_FILE, ["leaf", MISSING], stack=[MISSING])
    x86.check(CUT_NO_FILE, ["leaf", MISSING, "in_thread"], stack=[MISSING, 0, "in_thread"], fp=x86.slot(1))


def test_x86_recovers_registers(x86):
    x86.check(WHOLE, ["saves_bx", "in_by_bx", "in_thread"], stack=[x86.slot(3), "in_by_bx", 0, "in_thread"], bx=1)
    x86.check(WHOLE, ["popped", "in_framed", "in_thread"], stack=["in_framed", 0, 0, "in_thread"], fp=x86.slot(2))


def test_x86_follows_frame_pointers_through_code_without_rules(x86):
    stack = [0, x86.slot(3), JIT + 8, 0, "in_flat", 0, 0, 0, "in_thread"]
    x86.check(WHOLE, [JIT, JIT + 8, "in_flat", "in_thread"], stack=stack, fp=x86.slot(1))
    x86.check(CUT_NO_RULE, [JIT, "in_bare"], stack=[0, 0, "in_bare"], fp=x86.slot(1))
    x86.check(CUT_NO_RULE, [JIT, JIT + 8], stack=[0, 0, JIT + 8], fp=x86.slot(1))
    x86.check(CUT_NO_RULE, [JIT], stack=[0, 0, 0x12345], fp=x86.slot(1))
    x86.check(CUT_NO_RULE, [JIT, JIT + 8], stack=[0, x86.slot(1), JIT + 8], fp=x86.slot(1))
    # What an earlier call left on top of the stack is not taken for the return address.
    x86.check(WHOLE, [JIT, "in_thread"], stack=["in_framed", 0, "in_thread"], fp=x86.slot(1))


def test_code_that_does_not_show_its_frame_hides_no_caller(box):
    for machine in "x86_64", "i386":
        x86 = MadeUp(box, machine, more="calls: .cfi_startproc; call spins; in_calls: nop; .cfi_endproc; spins: jmp spins")
        x86.check(CUT_NO_RULE, ["spins"], stack=[1, "in_calls", 0, "in_thread"], fp=x86.slot(2))
        x86.check(WHOLE, ["spins", "in_thread"], stack=[1, 2, 0, "in_thread"], fp=x86.slot(2))


def test_compiled_java_does_not_pass_for_the_interpreter(x86):
    fp, compiled = x86.slot(5), JIT + 0x80000
    x86.check(CUT_NO_RULE, [JIT], stack=[1, fp, compiled, 2, x86.slot(7), 0, "in_thread"], fp=fp)
    # Code nearby is the interpreter's own.
    x86.check(WHOLE, [JIT, "in_thread"], stack=[1, fp, JIT + 8, 2, x86.slot(7), 0, "in_thread"], fp=fp)
    # The interpreter's own frame; and another runtime's, with what an earlier call left in it.
    x86.check(WHOLE, [JIT, "in_thread"], stack=[1, 2, 3, 4, x86.slot(7), 0, "in_thread"], fp=fp)
    x86.check(WHOLE, [JIT, "in_thread"], stack=[1, fp, compiled, 2, 3, 0, "in_thread"], fp=fp)


def test_a_null_frame_pointer_ends_a_stack_of_go(box):
    go = MadeUp(box, "x86_64", more='.section .go.buildinfo, "a"; .byte 0')
    go.check(WHOLE, [JIT, "in_bare"], stack=[0, 0, "in_bare"], fp=go.slot(1))


def test_pythons_trampolines_are_passed_with_and_without_a_frame_record(box):
    python = MadeUp(box, "x86_64", name="libpython3.12.so", more="""
        .type _PyEval_EvalFrameDefault, @function
        _PyEval_EvalFrameDefault: .cfi_startproc; call flat
        evaluates: nop; .cfi_endproc; .size _PyEval_EvalFrameDefault, 6""")
    for innermost in "_PyEval_EvalFrameDefault", "evaluates":
        frames = [innermost, JIT, "evaluates", JIT + 16, "in_thread"]
        python.check(WHOLE, frames, stack=[JIT, 0, "evaluates", JIT + 16, 0, "in_thread"], fp=1)
    # The caller's frame pointer, left in place or saved, must not hide the caller.
    frames = ["evaluates", JIT, "in_framed", "in_thread"]
    python.check(WHOLE, frames, stack=[JIT, 0, "in_framed", 0, "in_thread"], fp=python.slot(3))
    python.check(WHOLE, frames, stack=[JIT, python.slot(3), "in_framed", 0, "in_thread"], fp=python.slot(1))
    python.check(CUT_NO_RULE, ["leaf", JIT], stack=[JIT, 0, "in_thread"], fp=1)


def test_a_return_address_that_no_call_left_starts_a_stack(x86):
    x86.check(WHOLE, ["leaf", "planted"], stack=["planted", 0, "in_thread"], fp=x86.slot(1))
    x86.check(CUT_NO_RULE, ["leaf", "follows"], stack=["follows"], fp=1)


def test_a_handler_on_its_own_stack_is_not_blamed_on_the_copy(x86):
    sp_at, pc_at = (20, 21) if x86.word == 8 else (47, 54)
    frames = ["leaf", x86.labels["sigreturn"] + 1, x86.labels["flat"] + 1]
    for sp, end in (STACK + 4096, CUT_COPY), (STACK - 4096, CUT_OTHER_STACK), (STACK + 2**30, CUT_OTHER_STACK):
        context = [0] * 60
        context[sp_at], context[pc_at] = sp, "flat"
        x86.check(end, frames, stack=["sigreturn", *context])


def test_x86_signal_return_without_rules(x86):
    sp_at, pc_at = (20, 21) if x86.word == 8 else (47, 54)
    context = [0] * 60
    context[sp_at], context[pc_at] = x86.slot(61), "flat"
    frames = ["leaf", x86.labels["sigreturn"] + 1, x86.labels["flat"] + 1, "in_thread"]
    x86.check(WHOLE, frames, stack=["sigreturn", *context, "in_thread"])


def test_x86_signal_rules_that_start_at_the_return_address(x86):
    frames = ["leaf", x86.labels["described"] + 1, x86.labels["flat"] + 1, "in_thread"]
    x86.check(WHOLE, frames, stack=["described", "flat", "in_thread"])


def test_the_kernels_chain_is_spliced_on_while_it_is_right(x86):
    sample = {"stack": [x86.slot(2), "in_framed", x86.slot(900), "in_framed"], "fp": STACK}
    chain = [CONTEXT_USER, "in_framed", "in_framed", "in_framed", "in_framed"]
    x86.check(WHOLE, ["in_framed"] * 4 + ["in_thread"], chain=[*chain, "in_thread"], **sample)
    x86.check(WHOLE, ["in_framed"] * 4 + ["in_thread"], chain=[*chain, "in_thread"], filled=False, **sample)
    x86.check(CUT_COPY, ["in_framed"] * 4 + ["in_flat"], chain=[*chain, "in_flat", "in_thread"], **sample)
    x86.check(CUT_COPY, ["in_framed"] * 3, chain=[*chain[:2], "in_flat", *chain[3:], "in_thread"], **sample)


@pytest.fixture
def arm64(box):
    return MadeUp(box, "aarch64")


@pytest.mark.parametrize("signature", [0, 0x5b << 48, 0x2d5b << 39], ids=["unsigned", "48-bit", "39-bit"])
def test_arm64_link_register_and_signed_addresses(arm64, signature):
    stack = [0, arm64.labels["in_start"] | signature, 0, 0, 0, 0]
    for innermost in ("leaf", "bare"):
        arm64.check(WHOLE, [innermost, "in_signs", "in_start"], lr="in_signs", stack=stack, fp=STACK)
    arm64.check(CUT_COPY, ["leaf", "in_signs"], lr="in_signs", stack=stack[:1])
    # The link register is known only in the innermost frame.
    arm64.check(CUT_NO_RULE, ["in_signs", arm64.labels["leaf"] + 4], lr="in_start", stack=[0, arm64.labels["leaf"] + 4])


def test_arm64_assembly_shows_its_frame(box):
    arm64 = MadeUp(box, "aarch64", more="""
                   .skip 16
        spills:    stp x19, x20, [sp, #-16]!; sub sp, sp, #16
        in_spills: subs x0, x0, #1; b.ne in_spills; add sp, sp, #16; ldp x19, x20, [sp], #16; ret
        nests:     str x30, [sp, #-16]!; bl spills
        in_nests:  ldr x30, [sp], #16; ret""")
    outer = [0, "in_start", 0, 0, 0, 0]
    arm64.check(WHOLE, ["spills", "in_signs", "in_start"], lr="in_signs", stack=outer)
    arm64.check(WHOLE, ["in_spills", "in_nests", "in_signs", "in_start"], lr="in_nests", stack=[1, 2, 3, 4, "in_signs", 5, *outer])


def test_arm64_frames_sized_by_the_vector_length(box):
    # The CFA is sp + 8 * VG.
    arm64 = MadeUp(box, "aarch64", more="""
        scalable: .cfi_startproc; .cfi_escape 0x0f, 8, 0x8f, 0, 0x92, 46, 0, 0x38, 0x1e, 0x22; nop; .cfi_endproc""")
    sample = {"lr": "in_signs", "stack": [1, 2, 3, 4, 0, "in_start", 0, 0, 0, 0]}
    arm64.check(CUT_NO_RULE, ["scalable"], **sample)
    arm64.bits["vg"] = 46
    arm64.check(WHOLE, ["scalable", "in_signs", "in_start"], vg=4, **sample)


def test_arm64_finds_its_way_back_from_frame_records(arm64):
    stack = [0, 0, arm64.slot(8), "in_signs", 0, 0, 0, 0, 0, "in_start", 0, 0, 0, 0]
    arm64.check(WHOLE, [JIT, "in_signs", "in_start"], lr=JIT + 64, stack=stack, fp=arm64.slot(2))


def test_arm64_signal_frame_is_known_by_its_code_or_its_contents(arm64):
    for trampoline, header in (arm64.labels["sigreturn"], 0), (MISSING, 528 << 32 | 0x46508001):
        context = [0] * 39 + [0] * 30 + ["in_signs", arm64.slot(76), "leaf", 0, 0, header, 0]
        frames = ["leaf", trampoline + 1, arm64.labels["leaf"] + 1, "in_signs", "in_start"]
        arm64.check(WHOLE, frames, lr=trampoline, stack=[*context, 0, "in_start"])


@pytest.mark.parametrize("machine", ["x86_64", "i386", "aarch64"])
def test_random_stacks_give_only_mapped_callers(box, machine):
    made_up = MadeUp(box, machine)
    chooser = random.Random(1)
    top = 256**made_up.word
    words = [*made_up.labels, JIT, MISSING, 0, 1, top - 1, top - 8, top - 512, *map(made_up.slot, range(-2, 40, 3))]
    samples = [made_up.pack(stack=chooser.choices(words, k=chooser.randrange(90)), chain=chooser.choices(words, k=4),
                            room=chooser.randrange(9), **{name: chooser.choice(words) for name in made_up.bits})
               for _ in range(5000)]
    results = made_up.run(b"".join(samples))
    assert len(results) == len(samples) and {end for end, *_ in results} >= set(range(5))
    assert all(0x400000 < address <= 0x700000 for result in results for address in result[2:])


@pytest.mark.threads
@pytest.mark.parametrize("mode", ["dwarf", "unwind"])
@pytest.mark.parametrize("flavour", ["gcc", "i686-linux-gnu-gcc -static"])
def test_recorded_stacks_pass_through_a_signal_frame(box, flavour, mode):
    compiler, *flags = flavour.split()
    program = box.build("app", "frames.c", "-DSPINS", "-DMS=150", "-fomit-frame-pointer", *flags, compiler=compiler)
    need_to_run(box, program)
    box.tacho("record", "-e", "cpu-clock:u", "-F", 1000, "--call-graph", f"{mode},32768", program)
    assert_stacks_of_frames_c(box, "perf.data")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is x86-64 assembly")
def test_a_recording_alone_unwinds_from_code_without_rules(box):
    need("ld.lld")
    program = box.build("app", "bare_leaves.c", "-DMS=200", "-fomit-frame-pointer", "-fuse-ld=lld")
    box.tacho("record", "-N", "-e", "cpu-clock:u", "-F", 2000, "--call-graph", "dwarf,2048", "-o", "perf.data", program)
    (box.path / "app").unlink()
    stacks = [text.split()[1::2] for text in box.tacho("script", "-F", "ip,sym", "--no-inline").stdout.split("\n\n")]
    without_rules = [stack for stack in stacks if stack[:1] in (["bare"], ["pthread_testcancel@plt"])]
    assert len(without_rules) > 30
    assert {(*stack[1:3], stack[-1]) for stack in without_rules} == {("caller", "main", "_start")}
