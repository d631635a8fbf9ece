"""The DWARF readers against llvm-symbolizer and libdw, on Debian's binaries and on fresh builds."""
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, WORKLOADS, need

UNKNOWN = [("??", "??:0")]


def code_addresses(box, program, count):
    """Up to `count` addresses in the program's executable sections, as lines of text."""
    sections = re.findall(r"(?:PROG|NO)BITS +(\w+) \w+ (\w+) \w+ +AX ", box.run("readelf", "-SW", program).stdout)
    spans = [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in sections]
    share = min(1, count / sum(map(len, spans)))
    chooser = random.Random(1)
    chosen = [address for span in spans for address in chooser.sample(span, int(share * len(span)))]
    return "".join(f"{address:#x}\n" for address in sorted(chosen))


def chains(text):
    """For each address, its (function, place) pairs from the innermost out."""
    blocks = (block.split("\n") for block in text.rstrip("\n").split("\n\n"))
    return [list(zip(lines[::2], lines[1::2])) for lines in blocks]


def places(found):
    return [[place for _, place in chain] for chain in found]


def ours(box, program, addresses, gaps=""):
    done = box.run(BUILD / "tests/source_lookup", program, input=addresses)
    assert re.fullmatch(gaps, done.stderr)
    return chains(done.stdout)


def llvms(box, program, addresses):
    need("llvm-symbolizer", "llvm-objcopy")
    # Given symbols, it would name the outermost function from those.
    box.run("llvm-objcopy", "--allow-broken-links", "-R", ".symtab", "-R", ".dynsym", "-R", ".rela.dyn",
            "-R", ".rela.plt", "-R", ".rel.dyn", "-R", ".rel.plt", program, "oracle")
    text = box.run("llvm-symbolizer", "--no-demangle", "--obj=oracle", input=addresses).stdout
    return chains(re.sub(r":\d+$", "", text, flags=re.M))


def same_frame(our, their):
    """llvm writes a relative compilation directory twice."""
    return our == their or (our[0] == their[0] and our[1].startswith("./") and their[1].endswith("/" + our[1]))


def assert_same(addresses, found, expected):
    wrong = [(address, our, their) for address, our, their in zip(addresses.split(), found, expected, strict=True)
             if len(our) != len(their) or not all(map(same_frame, our, their))]
    assert not wrong, f"{len(wrong)} of {len(found)} differ, first {wrong[0]}"


def installed(box, name, compiler="gcc"):
    """A program by its path, or one of the compiler's libraries."""
    need(compiler, "readelf")
    path = Path(box.run(compiler, f"-print-file-name={name}").stdout.strip())
    if not path.exists():
        pytest.skip(f"needs {name}")
    return path.resolve()


def debug_file(box, program):
    build_id = re.search(r"Build ID: (\w+)", box.run("readelf", "-n", program).stdout)[1]
    path = Path("/usr/lib/debug/.build-id", build_id[:2], build_id[2:] + ".debug")
    if not path.exists():
        pytest.skip(f"needs the debug package of {program}")
    return path


@pytest.mark.once
@pytest.mark.parametrize("name, count", [("libc.so.6", 50000), ("libm.so.6", 10000), ("/usr/bin/python3", 50000)])
def test_lines_and_inlined_calls_of_debians_binaries(box, name, count):
    program = debug_file(box, installed(box, name))
    addresses = code_addresses(box, program, count)
    found = ours(box, program, addresses)
    assert sum(chain != UNKNOWN for chain in found) > 0.9 * count
    assert sum(len(chain) > 1 for chain in found) > 0.05 * count
    assert_same(addresses, found, llvms(box, program, addresses))


def build_shapes(box, compiler, *flags, link=("-no-pie",)):
    """Not position-independent by default: discarded code, left at address 0, would mislead llvm."""
    need(compiler)
    flags = ["-O2", "-g", "-ffunction-sections", *flags]
    for unit in ("FIRST", "SECOND"):
        box.run(compiler, *flags, f"-D{unit}_UNIT", "-c", WORKLOADS / "shapes.cpp", "-o", f"{unit}.o")
    box.run(compiler, *flags, "FIRST.o", "SECOND.o", "-Wl,--gc-sections,--build-id", *link, "-o", "app")
    return code_addresses(box, "app", 8000)


def rich(found):
    names = {function for chain in found for function, _ in chain}
    assert {"main", "_ZN6shapes7Counter3addEi"} <= names
    assert not any("never_linked" in name for name in names)
    assert max(map(len, found)) >= 5
    return found


@pytest.mark.parametrize("flavour", [
    "g++ -gdwarf-2", "g++ -gdwarf-4 -fdebug-types-section", pytest.param("g++ -gdwarf-5", marks=pytest.mark.threads),
    "g++ -gdwarf64 -gno-as-loc-support", "g++ -flto", "clang++ -gdwarf-3", "clang++ -gdwarf-5", "clang++ -gdwarf64",
    "clang++ -flto -fuse-ld=lld"])
def test_compilers_and_versions(box, flavour):
    addresses = build_shapes(box, *flavour.split())
    assert_same(addresses, rich(ours(box, "app", addresses)), llvms(box, "app", addresses))


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("target", ["i386", "aarch64", "aarch64_be", "armv7"])
def test_other_word_sizes_and_byte_orders(box, target, version):
    need("clang", "ld.lld")
    (box.path / "bare.c").write_text("""static volatile int sink;
        static inline void inner(int i) { sink += i; }
        static inline void outer(int n) { for (int i = 0; i < n; i++) inner(i); }
        void other(void) { outer(sink); }
        void _start(void) { outer(sink); inner(3); }""")
    box.run("clang", f"--target={target}-linux-gnu", "-O2", f"-gdwarf-{version}", "-ffunction-sections", "-c", "bare.c")
    box.run("ld.lld", "bare.o", "-o", "app")
    addresses = code_addresses(box, "app", 1000)
    found = ours(box, "app", addresses)
    assert ["inner", "outer", "_start"] in [[function for function, _ in chain] for chain in found]
    assert_same(addresses, found, llvms(box, "app", addresses))


@pytest.mark.once
def test_rust(box):
    need("rustc")
    box.run("rustc", "-O", "-g", "-Crelocation-model=static", WORKLOADS / "shapes.rs", "-o", "app", env=os.environ)
    addresses = code_addresses(box, "app", 10000)
    found = ours(box, "app", addresses)
    assert any("tally" in chain[-1][0] and len(chain) > 3 for chain in found)
    assert_same(addresses, found, llvms(box, "app", addresses))


def test_strict_dwarf_2_is_placed_by_its_line_tables(box):
    addresses = build_shapes(box, "g++", "-gdwarf-2", "-gstrict-dwarf")
    found = ours(box, "app", addresses)
    assert sum("shapes.cpp" in chain[0][1] for chain in found) > 100
    assert places(found) == places(llvms(box, "app", addresses))


@pytest.mark.parametrize("flavour", ["g++ -gdwarf-4", "g++ -gdwarf-5 -fuse-ld=gold", "clang++ -gdwarf-5"])
def test_discarded_code_does_not_cover_what_was_kept(box, flavour):
    addresses = build_shapes(box, *flavour.split(), link=["-pie"])
    assert int(addresses.split()[-1], 16) < 65536
    source = (WORKLOADS / "shapes.cpp").read_text().splitlines()
    filler = next(number for number, line in enumerate(source, 1) if ".fill" in line)
    assert not any(chain[0][1].endswith(f"shapes.cpp:{filler}") for chain in rich(ours(box, "app", addresses)))


@pytest.mark.threads
@pytest.mark.parametrize("flavour, packer", [
    ("g++ -gdwarf-4", "dwp"), ("g++ -gdwarf-5", None), ("g++ -gdwarf-5 -fdebug-types-section", None),
    ("clang++ -gdwarf-4", "llvm-dwp"), ("clang++ -gdwarf-5", "llvm-dwp")])
def test_split_dwarf(box, flavour, packer):
    addresses = build_shapes(box, *flavour.split())
    whole = rich(ours(box, "app", addresses))
    build_shapes(box, *flavour.split(), "-gsplit-dwarf")
    assert_same(addresses, ours(box, "app", addresses), whole)
    if packer:
        need(packer)
        box.run(packer, "FIRST.dwo", "SECOND.dwo", "-o", "packed")

    # Another unit's file is as good as none, and the lines are in the program itself.
    (box.path / "SECOND.dwo").replace(box.path / "FIRST.dwo")
    bare = ours(box, "app", addresses, gaps=r"missing .*/FIRST.dwo\n")
    assert [chain[0][1] for chain in bare] == [chain[0][1] for chain in whole]
    assert {function for chain in bare for function, _ in chain} == {"??"}
    if packer:
        (box.path / "packed").rename(box.path / "app.dwp")
        assert_same(addresses, ours(box, "app", addresses), whole)


@pytest.mark.threads
@pytest.mark.parametrize("options", [[], ["--dwarf-5"]])
def test_dwz(box, options):
    need("dwz")
    addresses = build_shapes(box, "g++")
    whole = rich(ours(box, "app", addresses))
    shutil.copy(box.path / "app", box.path / "sibling")
    box.run("dwz", *options, "-m", "common", "app", "sibling")
    assert_same(addresses, ours(box, "app", addresses), whole)

    # Another file in its place is not used: some names are lost, but no lines.
    shutil.copy(box.path / "FIRST.o", box.path / "common")
    assert places(ours(box, "app", addresses, gaps="missing common\n")) == places(whole)


def test_compressed_sections(box):
    addresses = build_shapes(box, "g++")
    whole = rich(ours(box, "app", addresses))
    for method in ("zlib", "zlib-gnu", "zstd"):
        box.run("objcopy", f"--compress-debug-sections={method}", "app", method)
        assert ours(box, method, addresses) == whole


def test_a_chain_too_long_keeps_its_ends(box):
    steps = "".join(f"STEP f{n}(void) {{ f{n - 1}(); }}\n" for n in range(1, 200))
    (box.path / "deep.c").write_text("#define STEP static inline __attribute__((always_inline)) void\n"
                                     f"volatile int sink; STEP f0(void) {{ sink++; }}\n{steps}int main(void) {{ f199(); }}")
    box.build("app", "deep.c", "-g")
    chain = max(ours(box, "app", code_addresses(box, "app", 1000)), key=len)
    assert [function for function, _ in chain] == [f"f{n}" for n in range(127)] + ["main"]
    assert chain[-2][1].endswith("deep.c:128") and chain[-1][1] == "??:0"


def assert_rules_as_libdw(box, program, count):
    addresses = code_addresses(box, program, count)
    *differences, found = box.run(BUILD / "tests/cfi_compare", program, input=addresses).stdout.splitlines()
    assert not differences
    assert int(found) > 0.5 * addresses.count("\n")


@pytest.mark.once
@pytest.mark.parametrize("compiler, name", [
    ("gcc", "libc.so.6"), ("gcc", "libstdc++.so.6"), ("gcc", "libcrypto.so.3"), ("gcc", "/usr/bin/python3"),
    ("i686-linux-gnu-gcc", "libc.so.6")])
def test_frame_rules_of_debians_binaries(box, compiler, name):
    assert_rules_as_libdw(box, installed(box, name, compiler), 50000)


@pytest.mark.parametrize("flavour", [
    "gcc -static -Wl,--no-eh-frame-hdr", "gcc -g -fno-asynchronous-unwind-tables",
    "clang -gdwarf-5 -gdwarf64 -fno-asynchronous-unwind-tables"])
def test_frame_rules_without_an_index(box, flavour):
    compiler, *flags = flavour.split()
    assert_rules_as_libdw(box, box.build("app", "chain.c", *flags, compiler=compiler), 20000)


UNIT = ".long 2f - 1f; 1: .short 4; .long {abbrevs}; .byte 8; {entries}; 2:"
# 1: a unit with ranges and lines. 2: a function that is an instance of another entry.
ABBREVS = ".byte 1, 0x11, 1, 0x55, 0x17, 0x10, 0x17, 0, 0, 2, 0x2e, 1, 0x55, 0x17, 0x31, 0x13, 0, 0"
ROOT_ENTRY = ".byte 1; .long 0, 0"
HOSTILE = {
    "units that share a long range list": {
        "info": ".rept 50000; " + UNIT.format(abbrevs=0, entries=ROOT_ENTRY) + "; .endr",
        "ranges": ".rept 50000; .quad 0x1000, 0x2000; .endr; .quad 0, 0"},
    "nested functions that share a list and refer to themselves": {
        "info": UNIT.format(abbrevs=0, entries=ROOT_ENTRY + "; .rept 50000; .byte 2; .long 0, 20; .endr"),
        "ranges": ".rept 50000; .quad 0x1000, 0x2000; .endr; .quad 0, 0"},
    "units that start at each of many abbreviations": {
        "info": "at = 0; .rept 50000; " + UNIT.format(abbrevs="at", entries=ROOT_ENTRY) + "; at = at + 5; .endr",
        "abbrev": ".rept 200000; .byte 9, 1, 0, 0, 0; .endr; " + ABBREVS},
    "attributes that take no room": {
        "info": UNIT.format(abbrevs=0, entries=ROOT_ENTRY + "; .fill 500000, 1, 3"),
        "abbrev": ABBREVS + ", 3, 0x2e, 0, 0x55, 0x19; .rept 500000; .byte 0x3f, 0x19; .endr; .byte 0, 0"},
    "a section that inflates a thousandfold": {"info": ".fill 20000000, 1, 0"},
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_files_that_would_take_forever_are_found_damaged(box, kind):
    sections = {"abbrev": ABBREVS, "ranges": ".quad 0x1000, 0x2000, 0, 0"} | HOSTILE[kind]
    (box.path / "hostile.s").write_text("".join(
        f".section .debug_{name}\n{text.replace('; ', chr(10))}\n" for name, text in sections.items()))
    box.run("gcc", "-shared", "-nostdlib", "-Wl,--compress-debug-sections=zlib" if "inflates" in kind else "-g0", "hostile.s", "-o", "app")
    assert ours(box, "app", "0x1000\n0x1001\n", gaps="damaged\n") == [UNKNOWN] * 2
