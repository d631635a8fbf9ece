"""Stacks through code without unwind rules: the caller is found, or the stack is marked."""
import json
import platform
import re
from collections import Counter

import pytest
from harness import BUILD, WORKLOADS, need
from recorded import CLOCK, record

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the workloads are x86-64 assembly")

CALLER = """
#include "spin.h"
void pushes(int), borrows_bp(int), realigns(int), calls_back(int, void (*)(int));
FUNCTION void called_back(int turns) { pushes(turns); }
FUNCTION void encrypt(int turns) { borrows_bp(turns); realigns(turns); calls_back(turns, called_back); }
FUNCTION void serve(void) { REPEAT_FOR(MS) encrypt(100000); }
int main(void) { serve(); return 0; }
"""

MULTIPLIER = """
#include <gmp.h>
#include "spin.h"
FUNCTION void power(mpz_t number) { mpz_ui_pow_ui(number, 3, 100000); }
int main(void) { mpz_t number; mpz_init(number); REPEAT_FOR(MS) power(number); return 0; }
"""

JAVA = """
public class Busy {
    static long leaf(long x) { for (int i = 0; i < 2000; i++) x = x * 31 + (x >> 3); return x; }
    static long middle(long x) { return leaf(x) + 1; }
    static long outer(long x) { return middle(x) + 1; }
    public static void main(String[] arguments) {
        long x = 1;
        for (int i = 0; i < 150000; i++) x = outer(x);
        System.out.println(x);
    }
}
"""


def folded(box):
    """Samples by stack, from the root."""
    lines = box.tacho("export", "--format", "folded", "--no-inline", "-o", "-").stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def share(stacks, part):
    return sum(weight for stack, weight in stacks.items() if part in stack) / sum(stacks.values())


@pytest.mark.parametrize("mode", ["unwind", "dwarf,2048"])
def test_assembly_keeps_its_callers(box, mode):
    (box.path / "app.c").write_text(CALLER)
    record(box, *CLOCK, "-N", "--call-graph", mode, box.build("app", "app.c", WORKLOADS / "bare_frames.S", "-DMS=200"))
    (box.path / "app").unlink()
    ends = {stack.partition(";main;")[2] for stack in folded(box) if stack.endswith(("pushes", "borrows_bp"))}
    assert ends - {"serve;encrypt;pushes"} == {
        f"serve;encrypt;{rest}" for rest in ("borrows_bp", "realigns;pushes", "calls_back;called_back;pushes")}


@pytest.mark.parametrize("mode", ["unwind", "dwarf"])
def test_a_caller_that_cannot_be_found_is_not_passed_over(box, mode):
    """The frame pointer is still that of `hidden`, which no stack has, and whose code must be stored all the same."""
    (box.path / "app.c").write_text(r"""
        #include "spin.h"
        void keeps_sp_elsewhere(void);
        __asm__(".text; .type keeps_sp_elsewhere, @function; keeps_sp_elsewhere: push %r12; mov %rsp, %r12; and $-64, %rsp;"
                "call hot; mov %r12, %rsp; pop %r12; ret; .size keeps_sp_elsewhere, . - keeps_sp_elsewhere; .skip 64");
        FUNCTION void hot(void) { SPIN(60); }
        FUNCTION void hidden(void) { keeps_sp_elsewhere(); __asm__(".rept 64; nop; .endr"); }
        int main(void) { hidden(); }""")
    record(box, *CLOCK, "-N", "--call-graph", mode, box.build("app", "app.c", "-fno-omit-frame-pointer"))
    assert {stack for stack in folded(box) if stack.endswith(";hot")} == {"app;[truncated];keeps_sp_elsewhere;hot"}


@pytest.mark.parametrize("mode", ["unwind", "dwarf"])
@pytest.mark.parametrize("prologue, epilogue, whole", [("53", "5b", False), ("55 48 89 e5 53", "5b 5d", True)], ids=["push", "record"])
def test_generated_code_without_a_frame_record_hides_no_caller(box, mode, prologue, epilogue, whole):
    code = "".join(f"\\x{byte}" for byte in f"{prologue} 48 ff cf 75 fb {epilogue} c3".split())  # counts rdi down
    (box.path / "app.c").write_text(f"""
        #include <string.h>
        #include <sys/mman.h>
        #include "spin.h"
        FUNCTION void run(void (*code)(long)) {{ REPEAT_FOR(60) code(1000000); }}
        int main(void) {{ run(memcpy(mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), "{code}", sizeof("{code}"))); }}""")
    record(box, *CLOCK, "-N", "--call-graph", mode, box.build("app", "app.c", "-fno-omit-frame-pointer"))
    generated = {stack: weight for stack, weight in folded(box).items() if "[JIT]" in stack}
    assert share(generated, ";main;run;[JIT]" if whole else ";[truncated];[JIT]") > 0.9


@pytest.mark.once
def test_reading_on_agrees_with_objdump_and_the_compilers_rules(box):
    need("objdump")
    library = box.run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    listing = box.run("objdump", "-dw", "-j", ".text", library).stdout
    # No sample falls on padding. objdump joins fwait to the next instruction.
    lengths = {address: len(code.split()) for address, code, text in re.findall(r"(?m)^ +(\w+):\t([^\t]+)\t(.*)", listing)[::5]
               if not re.search("nop|xchg +%ax,%ax", text) and not code.startswith("9b")}
    found = [line.split() for line in box.run(BUILD / "tests/lookahead_compare", library, input="\n".join(lengths)).stdout.splitlines()]
    assert [address for (address, length), (ours, _) in zip(lengths.items(), found, strict=True) if int(ours) not in (0, length)] == []
    verdicts = Counter(verdict for _, verdict in found)
    assert verdicts["same"] > 0.85 * len(found) and verdicts["differs"] < 0.005 * len(found)


def test_the_assembly_of_gmp_is_unwound(box):
    (box.path / "app.c").write_text(MULTIPLIER)
    record(box, *CLOCK, "--call-graph", "unwind,65528", box.build("app", "app.c", "-DMS=300", "-fomit-frame-pointer", "-lgmp"))
    in_gmp = {stack: weight for stack, weight in folded(box).items() if "__gmpn_" in stack}
    assert share(in_gmp, ";main;power;__gmpz_ui_pow_ui;") > 0.9
    assert all(";main;power;" in stack or "[truncated]" in stack for stack in in_gmp)


@pytest.mark.once
@pytest.mark.parametrize("preserved", "+-")
def test_java_shows_every_caller_or_is_marked(box, preserved):
    need("java", "javac")
    (box.path / "Busy.java").write_text(JAVA)
    box.run("javac", "Busy.java")
    record(box, *CLOCK, "-g", "java", f"-XX:{preserved}PreserveFramePointer", "-XX:-Inline", "-XX:+UnlockDiagnosticVMOptions",
           "-XX:+DumpPerfMapAtExit", "Busy")
    in_leaf = {stack: weight for stack, weight in folded(box).items() if "Busy.leaf" in stack.rpartition(";")[2]}
    if preserved == "+":
        assert share(in_leaf, "[truncated]") < 0.05 and share(in_leaf, "Busy.middle") > 0.5
    else:
        assert share(in_leaf, "[truncated]") > 0.9
        assert any("PreserveFramePointer" in note for note in json.loads(box.tacho("report", "--json").stdout)["notes"])
