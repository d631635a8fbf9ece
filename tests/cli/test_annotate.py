"""annotate, against perf, objdump and recordings whose samples are placed by hand."""
import json
import os
import platform
import re

import pytest
from harness import need, need_root
from recordings import Event, Mode, Recording

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="expects x86-64 instructions")

BASE = 0x7f0000000000
TWO_LINES = """\
volatile long sink;
void helper(void) { sink = 0; }
void work(long n)
{
\tsink = n * 7;
\tsink = n ^ 5; /* \x1b[31m */
\thelper();
}
int main(int count, char **words) { work(count); }
"""


def annotate(box, *options, **more):
    need("objdump")
    return json.loads(box.tacho("annotate", "--json", *options, **more).stdout)


def function(document, name):
    return next(each for each in document["events"][0]["functions"] if each["symbol"] == name)


def listed(text):
    """The instruction lines of a text annotation, perf's or ours: address to value."""
    return {int(address, 16): value for value, address in re.findall(r"^ +([\d.]+) +: +([0-9a-f]+): ", text, re.M)}


def objdump(box, program, name, tool="objdump"):
    """A function's instructions by address."""
    need(tool)
    choice = "--disassemble=" if tool == "objdump" else "--disassemble-symbols="
    text = box.run(tool, "--no-show-raw-insn", choice + name, program).stdout
    return {int(address, 16): " ".join(words.split()) for address, words in re.findall(r"^ *([0-9a-f]+):\s+(.*)", text, re.M)}


def made_up(box, program, samples, *events):
    """Writes perf.data. A sample is (link address, period) and perhaps the event's number."""
    made = Recording(*events)
    for offset, address, size in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", box.run("readelf", "-lW", program).stdout):
        made.mmap(1, 7, BASE + int(address, 16), f"/{program}", int(size, 16), int(offset, 16))
    for time, (address, *more) in enumerate(samples, 2):
        made.sample(time, 7, BASE + address, *more)
    (box.path / "perf.data").write_bytes(made.as_file())
    return "--symfs", box.path


@pytest.fixture
def two_lines(box):
    """Samples with periods 10 and 20 on line 5, and 70 on line 6; and 100 in another function."""
    (box.path / "two.c").write_text(TWO_LINES)
    box.build("two", "two.c", "-g", "-O0")
    addresses = list(objdump(box, "two", "work"))
    lines = [int(line.split(":")[1].split()[0]) for line in box.run("addr2line", "-e", "two", *map(hex, addresses)).stdout.splitlines()]
    box.hot = addresses[lines.index(5)], addresses[lines.index(5) + 1], addresses[lines.index(6)]
    return made_up(box, "two", [*zip(box.hot, (10, 20, 70)), (min(objdump(box, "two", "helper")), 100)])


@pytest.mark.once
def test_shares_equal_perfs(box, perf):
    (box.path / "mix.c").write_text("""
        #include <stdlib.h>
        int order(const void *a, const void *b) { return *(int *)a % 1009 - *(int *)b % 1009; }
        int main(void) {
            static int numbers[200000];
            for (int i = 0; i < 200000; i++) numbers[i] = rand();
            qsort(numbers, 200000, sizeof(int), order);
        }""")
    box.run(perf, "record", "-e", "cpu-clock:u", "-F", "10000", "-o", "perf.data", box.build("mix", "mix.c", "-g"))
    functions = annotate(box)["events"][0]["functions"]
    in_libc = next(each["symbol"] for each in functions if "libc" in each["dso"])
    for name in "order", in_libc:
        for options in [], ["-n"], ["--show-total-period"], ["--percent-type", "local-hits"]:
            ours = listed(box.tacho("annotate", "--stdio", *options, name).stdout)
            assert ours == listed(box.run(perf, "annotate", "--stdio", "--no-source", *options, name).stdout)
            assert len(set(ours.values())) > 2


@pytest.mark.parametrize("flags", [["-pie", "-fPIE"], ["-no-pie"], ["-fuse-ld=lld"], ["-shared", "-fPIC"]], ids=str)
def test_instructions_and_names_equal_objdumps(box, flags):
    need(*["ld.lld"] * ("-fuse-ld=lld" in flags))
    (box.path / "two.c").write_text(TWO_LINES)
    box.build("two", "two.c", "-O0", *flags)
    expected = objdump(box, "two", "work")
    options = made_up(box, "two", [(address, 1 + number) for number, address in enumerate(expected)])
    instructions = function(annotate(box, *options), "work")["instructions"]
    assert [each["period"] for each in instructions] == list(range(1, len(expected) + 1))
    for each, (address, text) in zip(instructions, expected.items(), strict=True):
        assert int(each["address"], 16) == address
        # objdump names a slot of the GOT after what will be stored there.
        assert " ".join(each["text"].split()) == re.sub(r" <sink(@@Base)?[-+]0x\w+>| <sink@@Base>", "", text)


@pytest.mark.parametrize("target, call", [("aarch64", "bl"), ("i386", "call")])
def test_other_processors(box, target, call):
    need("ld.lld", "llvm-objdump")
    (box.path / "two.c").write_text(TWO_LINES)
    box.build("two", "two.c", "-O0", "-g", f"--target={target}-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
              "-Wl,-emain", compiler="clang")
    expected = objdump(box, "two", "work", "llvm-objdump")
    work = function(annotate(box, *made_up(box, "two", [(min(expected), 1)])), "work")
    assert [int(each["address"], 16) for each in work["instructions"]] == [at for at in expected if expected[at] != "nop"]
    assert [each["line"] for each in work["instructions"] if re.match(call + " .* <helper>", each["text"])] == [7]


def test_lines_and_summary(box, two_lines):
    document = annotate(box, *two_lines)
    assert [(each["symbol"], each["line"], each["percent"]) for each in document["events"][0]["hottest"]] == [
        ("helper", 2, 50), ("work", 6, 35), ("work", 5, 15)]
    assert [(each["line"], each["percent"], each["samples"], each["source"]) for each in function(document, "work")["lines"]] == [
        (6, 70, 1, "        sink = n ^ 5; /* \x1b[31m */"), (5, 30, 2, "        sink = n * 7;")]
    assert document["notes"] == []

    text = box.tacho("annotate", *two_lines, "-l", "work").stdout
    assert re.match(r"# Hottest.*\n#\n# +35.00% +work +two.c:6 +sink = n \^ 5; /\* \\x1b", text)
    assert "\n   70.00 two.c:6\n   30.00 two.c:5\n" in text and "   30.00 | two.c:5  sink = n * 7;\n" in text
    assert "\x1b" not in text and "<helper>:" not in text and text.count("// two.c:5") == 2


def test_options_go_on_after_dashes_and_a_name(box, two_lines):
    assert box.tacho("annotate", "--", "work", *two_lines).stdout == box.tacho("annotate", *two_lines, "work").stdout


@pytest.mark.parametrize("options, values", [
    ([], "10.00 20.00 70.00"), (["-n"], "1 1 1"), (["--show-total-period"], "10 20 70"),
    (["--percent-type", "local-hits"], "33.33 33.33 33.33"), (["--percent-type", "global-period"], "5.00 10.00 35.00"),
    (["--time", "0.000000003,"], "0.00 22.22 77.78")])
def test_what_the_column_shows(box, two_lines, options, values):
    shown = listed(box.tacho("annotate", "work", *two_lines, *options).stdout)
    assert [shown[address] for address in box.hot] == values.split()


def test_forms_of_the_listing(box, two_lines):
    def text(*options):
        return box.tacho("annotate", *two_lines, "-s", "work", *options).stdout

    assert "sink = " not in text("--no-source") and listed(text("--no-source")) == listed(text())
    assert re.search(r"push +rbp", text("-M", "intel")) and re.search(r":   55 +push +%rbp", text("--asm-raw"))
    assert f"| {box.path}/two.c:5" in text("-P") and "Hottest" not in text("-q")
    assert listed(text("--stdio2")) == {at: share for at, share in listed(text()).items() if float(share)}
    assert "\x1b[31m   70.00" in text("--color=always")
    need("llvm-objdump")
    assert "pushq" in text("--objdump", "llvm-objdump") and listed(text("--objdump", "llvm-objdump")) == listed(text())


def test_the_disassembler_runs_once_and_without_a_shell(box, two_lines):
    wrapper = box.path / "my objdump; $(touch hacked)"
    wrapper.write_text('#!/bin/sh\necho >>runs\nexec objdump "$@"\n')
    wrapper.chmod(0o755)
    assert annotate(box, *two_lines, "--objdump", wrapper) == annotate(box, *two_lines)
    assert (box.path / "runs").read_text() == "\n" and not (box.path / "hacked").exists()


@pytest.mark.parametrize("options, status, message", [
    (["wrok"], 1, "Did you mean 'work'?"), (["main"], 1, "no sample fell in a function named 'main'"),
    (["work", "helper"], 129, "one function's name"), (["-d", "libc.so.6"], 1, "passes the filters"),
    (["--percent-limit", "51"], 1, "no function reaches"), (["-M", "intle"], 129, "no style of x86 code"),
    (["--objdump", "absent"], 1, "cannot run absent"), (["--objdump", "true"], 1, "true gave no instructions"),
    (["--objdump", "ls"], 1, "ls failed: "), (["--prefix-strip", "1"], 129, "needs --prefix"),
    (["--tui"], 1, "needs a terminal"), (["--tui", "-l"], 129, "-l is for text")])
def test_refusals(box, two_lines, options, status, message):
    done = box.tacho("annotate", *two_lines, *options, status=status)
    assert message in done.stderr and not done.stdout


def test_source_that_changed_or_moved(box, two_lines):
    source = box.path / "two.c"
    built = (box.path / "two").stat().st_mtime
    os.utime(source, (built + 5, built + 5))
    done = box.tacho("annotate", *two_lines)
    assert "source is newer than the recorded code" in done.stderr and "n * 7;  [source changed]" in done.stdout

    os.utime(source, (built - 5, built - 5))
    (box.path / "moved").mkdir()
    source.rename(box.path / "moved/two.c")
    done = box.tacho("annotate", *two_lines)
    assert f"source is missing: {source}" in done.stderr and "   70.00 | two.c:6\n" in done.stdout
    done = box.tacho("annotate", *two_lines, "--prefix", "moved", "--prefix-strip", len(box.path.parts) - 1)
    assert "sink = n * 7;" in done.stdout and not done.stderr


def test_each_event_by_itself_and_samples_inside_an_instruction(box, two_lines):
    first, _, second = box.hot
    made_up(box, "two", [(first, 1, 0), (second + 1, 5, 1)], Event(), Event("page-faults", config=2))
    document = annotate(box, *two_lines)
    assert [(event["name"], [(int(line["address"], 16), line["period"]) for line in event["functions"][0]["lines"]])
            for event in document["events"]] == [("cpu-clock", [(first, 1)]), ("page-faults", [(second, 5)])]
    assert "samples fall inside an instruction" in document["notes"][0]


@pytest.mark.parametrize("recorder", ["tacho", "perf"])
def test_another_binary_is_refused_and_the_cache_has_the_right_one(box, recorder):
    need("perf")
    app = box.build("app", "inlined.c", "-g", "-DMS=30")
    box.run(box.program if recorder == "tacho" else "perf", "record", "-e", "cpu-clock:u", "-N", "-o", "perf.data", app)
    right = function(annotate(box), "hot")
    assert (right["lines"][0]["line"], right["lines"][0]["source"].strip()) == (6, "BURN();")
    assert function(annotate(box, "--no-inline"), "hot")["lines"][0]["line"] == 18
    headings = re.findall(r"\| (inlined.c:.*)", box.tacho("annotate", "hot").stdout)
    assert headings and all(above != below for above, below in zip(headings, headings[1:]))

    (box.path / "app").rename(box.path / "old")
    box.build("app", "inlined.c", "-g", "-DMS=31")
    for options in [], ["hot"]:
        done = box.tacho("annotate", *options, status=1)
        assert "app is not the file that was recorded" in done.stderr and "<hot>" not in done.stdout
    box.tacho("buildid-cache", "-a", "old")
    assert function(annotate(box), "hot") == right


def test_separate_debug_file_and_vdso(box):
    (box.path / "clock.c").write_text("""#include <time.h>
        int main(void) { for (int i = 0; i < 20000000; i++)
            time(0); for (volatile int i = 0; i < 30000000; i++); }""")
    app = box.build("app", "clock.c", "-g")
    box.run("objcopy", "--only-keep-debug", app, "app.debug")
    box.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", app)
    box.tacho("record", "-e", "cpu-clock:u", "-F", "20000", "--no-symbols", "-o", "perf.data", app)
    document = annotate(box, "--skip-missing")
    assert {line["line"] for line in function(document, "main")["lines"]} <= {2, 3}
    in_vdso = next(each for each in document["events"][0]["functions"] if each["dso"] == "[vdso]")
    assert "time" in in_vdso["symbol"] and any(each["text"].startswith("ret") for each in in_vdso["instructions"])
    assert sum(each["samples"] for each in in_vdso["instructions"]) == in_vdso["samples"] > 0


def test_kernel_with_and_without_its_image(box):
    (box.path / "two.c").write_text("void _text(void) {}\n" + TWO_LINES)
    box.build("vmlinux", "two.c", "-O0", "-g", "-nostdlib", "-static", "-fPIE", "-Wl,-emain,-Ttext=0xffffffff81000000")
    work, moved = objdump(box, "vmlinux", "work"), 0x3200000
    made = Recording()
    made.mmap(0, -1, 0xffffffff81000000 + moved, "[kernel.kallsyms]_text", offset=0xffffffff81000000 + moved, mode=Mode.KERNEL)
    made.sample(1, 7, list(work)[3] + moved, mode=Mode.KERNEL)
    (box.path / "perf.data").write_bytes(made.as_file())
    instructions = function(annotate(box, "-k", "vmlinux"), "work")["instructions"]
    assert {int(each["address"], 16): " ".join(each["text"].split()) for each in instructions} == work
    assert instructions[3]["samples"] == 1 and instructions[3]["line"] == 5

    (box.path / "kallsyms").write_text(box.run("nm", "vmlinux").stdout)
    done = box.tacho("annotate", "--kallsyms", "kallsyms", status=1)
    assert "cannot annotate work in [kernel.kallsyms] (100.0%)" in done.stderr and "--vmlinux FILE" in done.stderr
    assert "100.00%  work+0x" in done.stdout


def test_waits_are_left_out(box):
    (box.path / "nap.c").write_text('#include "spin.h"\n#include <unistd.h>\nint main(void) { usleep(100000); SPIN(30); }')
    need_root()
    box.tacho("record", "--off-cpu", "-o", "perf.data", box.build("nap", "nap.c"))
    events = annotate(box, "--skip-missing")["events"]
    assert len(events) == 1 and "[blocked]" not in {each["symbol"] for each in events[0]["functions"]}
    assert function({"events": events}, "main")["samples"]


def test_generated_code_after_inject(box):
    box.tacho("record", "-k", "1", "-e", "cpu-clock:u", "-o", "perf.data", box.build("jit", "jit_replaced.c", "-DMS=20"))
    assert "tacho inject --jit" in box.tacho("annotate", "round_1", status=1).stderr
    box.tacho("inject", "--jit", "-i", "perf.data", "-o", "out.data")
    code = function(annotate(box, "-i", "out.data", "round_1"), "round_1")
    assert "ret" in [each["text"] for each in code["instructions"]] and code["lines"][0]["file"].endswith("code.js")


def test_more_functions_than_one_run_takes(box):
    (box.path / "many.cpp").write_text("namespace n {" + "".join(f"int f{i}() {{ return {i + 1}; }}\n" for i in range(600)) + "}")
    box.build("many", "many.cpp", "-shared", "-O1", "-fcf-protection=none", "-fomit-frame-pointer", compiler="g++")
    addresses = re.findall(r"(\w+) T n::f", box.run("nm", "-C", "many").stdout)
    options = made_up(box, "many", [(int(address, 16), 1) for address in addresses])
    assert {each["symbol"]: each["instructions"][0]["text"] for each in annotate(box, *options)["events"][0]["functions"]} == {
        f"n::f{i}": f"mov    ${i + 1:#x},%eax" for i in range(600)}
    assert "Did you mean 'n::f7'?" in box.tacho("annotate", *options, "f7", status=1).stderr
    assert "<_ZN1n2f7Ev>:" in box.tacho("annotate", *options, "--no-demangle", "_ZN1n2f7Ev").stdout


def test_stripped_functions_are_found_by_their_unwinding_tables(box, two_lines):
    def figures(listing):
        return [(each["address"], each["period"]) for each in listing["instructions"]]

    named = function(annotate(box, *two_lines), "work")
    box.run("strip", "two")
    name = f"[unnamed {named['instructions'][0]['address']}]"
    assert figures(function(annotate(box, *two_lines), name)) == figures(named)
    chosen = annotate(box, *two_lines, f"{box.hot[1]:#018x}")["events"][0]["functions"]
    assert [(each["symbol"], each["period"]) for each in chosen] == [(name, 100)]
    box.run("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", "two")
    assert "cannot annotate some code in two (100.0%)" in box.tacho("annotate", *two_lines, status=1).stderr


def test_on_a_terminal_it_opens_the_browser(box, two_lines, tmux):
    need("objdump")
    tmux.tacho("annotate --symfs . work")
    tmux.expect("Shares in work (3 samples", "70.00% two.c:6", "70.00% 1. two.c:6 sink = n ^ 5;",
                "\n30.00% 2. two.c:5 sink = n * 7;\n---")
    tmux.press("2")
    tmux.until(lambda lines: any("7m" in line and f" {box.hot[1]:x}:" in line for line in lines), styled=True)
    tmux.resize(100, 15)
    tmux.expect("20.00%", "q back", without="Hottest")
    tmux.resize(100, 30)
    tmux.press("q")
    tmux.expect("[.] helper", "[.] work")
    (box.path / "two.c").write_text(TWO_LINES.replace("n * 7", "n * 8"))
    os.utime(box.path / "two.c", (2 ** 32, 2 ** 32))
    tmux.press("/ w o r k Enter a")
    tmux.expect("n * 8; [source changed]")
    tmux.press("q q")
    assert tmux.status() == 0
    tmux.tacho("annotate --symfs . wrok")
    tmux.expect("Did you mean 'work'?")
    assert tmux.status() == 1
    box.run("strip", "two")
    tmux.tacho(f"annotate --symfs . {box.hot[0] + 1:#x}")
    tmux.expect("Shares in [unnamed 0x", "(3 samples", f"70.00% {box.hot[2]:x}:", f"10.00% 3. {box.hot[0]:x}:")


@pytest.mark.parametrize("contents", [b"", b"\x90" * 20000], ids=["emptied", "overwritten"])
def test_a_program_that_changes_while_it_is_browsed_is_refused(box, two_lines, tmux, contents):
    tmux.tacho("report --symfs .")
    tmux.expect("[.] work")
    (box.path / "two").write_bytes(contents)
    tmux.press("a")
    tmux.expect("Cannot annotate", "was overwritten")


def test_an_interrupt_ends_a_disassembler_that_hangs(box, two_lines, tmux):
    (box.path / "hang.c").write_text('#include <stdio.h>\n#include <unistd.h>\nint main(void) { fopen("began", "w"); sleep(100); }')
    box.build("hang", "hang.c")
    tmux.tacho("annotate --symfs . --objdump ./hang")
    tmux.until(lambda _: (box.path / "began").exists())
    tmux.press("C-c")
    assert tmux.status() == 0


def test_source_is_stale_only_for_the_programs_that_are_older(box, two_lines):
    (box.path / "old").write_bytes((box.path / "two").read_bytes())
    os.utime(box.path / "old", (1000, 1000))
    made = Recording()
    for pid, name in enumerate(("two", "old"), 7):
        made.mmap(1, pid, BASE, f"/{name}", 0x2000, 0)
        made.sample(2, pid, BASE + box.hot[0])
    (box.path / "perf.data").write_bytes(made.as_file())
    functions = annotate(box, *two_lines)["events"][0]["functions"]
    assert {each["dso"]: each["lines"][0]["source_changed"] for each in functions} == {"/two": False, "/old": True}
