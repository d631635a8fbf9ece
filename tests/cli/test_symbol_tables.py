"""Symbols and PLT stubs of ELF files, against readelf and the disassemblers."""
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, need

CALLS = "".join(f"int f{i}(void);" for i in range(5)) + """
int (*address_taken(void))(void) { return f0; }
int call(void) { return f0() + f1() + f2() + f3() + f4(); }
"""


def names_at(box, file, addresses):
    """Maps each link address to (name, distance into it), or None."""
    segments = [[int(field, 16) for field in found] for found in re.findall(
        r"LOAD +(\w+) (\w+) \w+ (\w+)", box.run("readelf", "-lW", file).stdout)]
    offsets = [next(address - start + offset for offset, start, size in segments if 0 <= address - start < size)
               for address in addresses]
    lines = box.run(BUILD / "tests/name_offsets", box.path / file, input="".join(f"{at:x}\n" for at in offsets))
    rows = [line.split(" ", 2) for line in lines.stdout.splitlines()]
    assert [int(row[0], 16) for row in rows] == list(addresses)
    return {int(address, 16): None if into == "-" else (name, int(into, 16)) for address, into, name in rows}


def functions(box, file):
    """Maps (start, size) to the names that readelf gives it."""
    found = {}
    for start, size, name in re.findall(r": (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ (\S+)",
                                        box.run("readelf", "-sW", file).stdout):
        if int(size, 0):
            found.setdefault((int(start, 16), int(size, 0)), set()).add(name.split("@")[0])
    return found


def check_functions(box, file, truth):
    assert truth
    got = names_at(box, file, [at for start, size in truth for at in (start, start + size - 1)])
    for (start, size), names in truth.items():
        assert got[start][0].split("@")[0] in names and got[start][1] == 0
        assert got[start + size - 1] == (got[start][0], size - 1)


def cross_build(box, target, *flags):
    need("clang", "ld.lld")
    (box.path / "calls.c").write_text(CALLS)
    box.run("clang", f"--target={target}", "-O1", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", *flags, "calls.c",
            "-o", "lib.so")
    return "lib.so"


@pytest.mark.parametrize("target", ["x86_64-linux", "i386-linux", "aarch64-linux", "aarch64_be-linux", "powerpc-linux"])
def test_every_class_and_byte_order(box, target):
    file = cross_build(box, target)
    check_functions(box, file, functions(box, file))


@pytest.mark.once
def test_a_large_real_library(box):
    library = Path(box.run("gcc", "-print-file-name=libstdc++.so.6").stdout.strip()).resolve()
    check_functions(box, library, functions(box, library))


def check_stubs(box, file, disassembler, at_least):
    need(disassembler)
    stubs = {int(start, 16): name for start, name in re.findall(
        r"^(\w+) <([^*>]+@plt)>:", box.run(disassembler, "-d", file).stdout, re.M)}
    assert len(stubs) >= at_least
    got = names_at(box, file, [start + into for start in stubs for into in (0, 5)])
    for start, name in stubs.items():
        assert got[start] == (name, 0) and got[start + 5] == (name, 5)


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now"], ["-fcf-protection=full", "-Wl,-z,ibtplt"], ["-fuse-ld=lld"]],
                         ids=["lazy", "now", "ibt", "lld"])
def test_x86_stubs(box, bits, flags):
    need("ld.lld", "x86_64-linux-gnu-gcc")
    (box.path / "calls.c").write_text(CALLS)
    box.build("lib.so", "calls.c", bits, "-fPIC", "-shared", "-nostdlib", *flags, compiler="x86_64-linux-gnu-gcc")
    check_stubs(box, "lib.so", "x86_64-linux-gnu-objdump", 5)


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,force-bti"], ["-Wl,-z,pac-plt"]], ids=["plain", "bti", "pac"])
def test_arm64_stubs(box, flags):
    check_stubs(box, cross_build(box, "aarch64-linux", *flags), "llvm-objdump", 5)


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_the_stub_of_an_indirect_function_bears_its_name(box, flags):
    (box.path / "app.c").write_text("""
        static int real(void) { return 0; }
        static void *pick(void) { return real; }
        int indirect(void) __attribute__((ifunc("pick")));
        int main(void) { return indirect(); }""")
    box.build("app", "app.c", *flags)
    stub = int(re.search(r"(?:call|bl)\s+(\w+)", box.run("objdump", "--disassemble=main", "app").stdout)[1], 16)
    assert names_at(box, "app", [stub])[stub] == ("indirect@plt", 0)


def test_labels_gaps_and_nested_symbols(box):
    (box.path / "code.s").write_text("""
        .text
        .type outer,%function; .type inner,%function
        outer: .zero 4
        label: .zero 4
        inner: .zero 4
        .size inner,4
        .zero 4
        .size outer,16
        .zero 8
        unsized: .zero 8
        .section .other,"ax"
        .zero 8""")
    box.build("lib.so", "code.s", "-shared", "-nostdlib")
    start = min(functions(box, "lib.so"))[0]
    assert list(names_at(box, "lib.so", range(start, start + 40, 4)).values()) == [
        ("outer", 0), ("outer", 4), ("inner", 0), ("outer", 12), None, None, ("unsized", 0), ("unsized", 4), None, None]


def test_an_unsized_symbol_does_not_cover_stripped_functions(box):
    (box.path / "lib.c").write_text("""
        __asm__(".text; .globl unsized; unsized: ret");
        static __attribute__((used)) int hidden(int x) { return x * 3; }""")
    box.build("lib.so", "lib.c", "-shared", "-fno-toplevel-reorder")
    start = next(start for (start, _), names in functions(box, "lib.so").items() if "hidden" in names)
    box.run("strip", "lib.so")
    assert names_at(box, "lib.so", [start]) == {start: None}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_a_debug_link_leads_only_to_the_right_file(box, build_id, folder):
    (box.path / folder).mkdir(exist_ok=True)
    box.build("app", "chain.c", f"-Wl,--build-id={build_id}")
    box.build("other", "chain.c", f"-Wl,--build-id={build_id}", "-Dhot=never_recorded")
    truth = functions(box, "app")
    box.run("objcopy", "--only-keep-debug", "app", f"{folder}/app.debug")
    box.run("objcopy", "--strip-all", f"--add-gnu-debuglink={folder}/app.debug", "app")
    check_functions(box, "app", truth)

    shutil.copy(box.path / "other", box.path / folder / "app.debug")
    assert set(names_at(box, "app", [start for start, _ in truth]).values()) == {None}


def test_mini_debug_info_adds_to_the_dynamic_symbols(box):
    need("xz")
    box.build("app", "chain.c", "-Wl,--export-dynamic-symbol=hot")
    truth = functions(box, "app")
    box.run("objcopy", "--only-keep-debug", "--strip-symbol=hot", "app", "mini")
    box.run("xz", "mini")
    box.run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", "app")
    check_functions(box, "app", truth)
