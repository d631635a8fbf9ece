"""Code keeps its names and callers on huge pages, in archives, in other files, and without section headers."""
import os
import platform
import re
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import need
from naming import BRIEF, assert_mostly, leaves, perf_record, record, report
from recordings import Event, Recording

X86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64 code and its pages")
RECORDERS = pytest.mark.parametrize("recorder", ["tacho", "perf"])
BARE = "-fomit-frame-pointer"


def record_by(box, recorder, *arguments):
    if recorder == "tacho":
        return record(box, "-N", *arguments)
    need("perf")
    return perf_record(box, "perf", "-N", *arguments)


def share_of_stacks(box, ending):
    rows = [line.rsplit(" ", 1) for line in box.tacho("export", "--format", "folded").stdout.splitlines()]
    return sum(int(weight) for stack, weight in rows if stack.endswith(ending)) / sum(int(weight) for _, weight in rows)


def build_mover(box, *flags):
    box.build("libmover.so", "moved_code.c", "-DMOVER", "-shared", "-fPIC")
    return box.build("app", "moved_code.c", BARE, "-fno-toplevel-reorder", "-fno-reorder-functions", *flags,
                     "-L.", "-lmover", f"-Wl,-rpath,{box.path}")


@X86_64
@pytest.mark.parametrize("recorder, options", [("tacho", ["--call-graph", "dwarf"]), ("tacho", ["--call-graph", "unwind", "-d"]),
                                               ("perf", ["--call-graph", "dwarf"])])
def test_code_moved_to_anonymous_memory(box, recorder, options):
    record_by(box, recorder, *options, build_mover(box, BRIEF))
    if recorder == "tacho":
        (box.path / "app").unlink()
    assert share_of_stacks(box, ";main;outer;middle;hot") > 0.8
    assert "huge pages" not in report(box).stderr


@X86_64
@pytest.mark.parametrize("recorder, size", [("tacho", "-DWHOLE"), ("perf", "-DLARGE")])
def test_code_moved_before_the_recording(box, recorder, size):
    app = box.start(build_mover(box, "-DMS=60000", size), stdout=subprocess.PIPE)
    app.stdout.readline()
    record_by(box, recorder, "--call-graph", "dwarf", "-p", app.pid, "--", box.build("timer", "chain.c", BRIEF))
    assert share_of_stacks(box, ";main;outer;middle;hot") > 0.8


@X86_64
def test_moved_code_keeps_the_names_that_an_older_recorder_stored(box):
    """That one took the code for a JIT's. So does today's, if the copy is too long; the test then cuts it to size."""
    app = build_mover(box, BRIEF, "-no-pie", "-DBEYOND=4096")
    symbols = box.run("nm", "-S", app).stdout
    start, size = re.search(r"(\w+) (\w+) T hot", symbols).groups()
    record(box, "-N", "sh", "-c", f"echo $$ >pid; echo {start} {size} listed >/tmp/perf-$$.map; exec {app}")
    Path(f"/tmp/perf-{int((box.path / 'pid').read_text())}.map").unlink()
    data, page = bytearray((box.path / "perf.data").read_bytes()), int(re.search(r"(\w+) T _init", symbols)[1], 16)
    [copy] = re.finditer(re.escape(struct.pack("Q", page)) + rb".{48}//anon", data, re.S)
    struct.pack_into("Q", data, copy.start() + 8, struct.unpack_from("Q", data, copy.start() + 8)[0] - 4096)
    (box.path / "perf.data").write_bytes(data)
    assert_mostly(leaves(box), "listed")


@X86_64
@pytest.mark.parametrize("size, name", [(4096, "[unknown]"), (2 << 20, "hot")])
def test_only_huge_pages_pass_for_the_code_of_a_library(box, size, name):
    """A JIT may take the place of a library that was unloaded."""
    build_mover(box, "-DLARGE")
    hot = int(re.search(r"(\w+) T hot", box.run("nm", "app").stdout)[1], 16)
    recording, base = Recording(Event()), 1 << 40
    recording.mmap(1, 2**30, 1 << 20, "/bin/sh")
    recording.mmap(2, 2**30, base, str(box.path / "app"), length=8 << 20)
    recording.mmap(3, 2**30, base + hot - hot % size, "//anon", length=size)
    recording.sample(4, 2**30, base + hot)
    (box.path / "perf.data").write_bytes(recording.as_file())
    assert leaves(box, "--symfs", "/") == [name]
    assert ("was unloaded" in report(box, "--symfs", "/").stderr) == (name == "hot")


@pytest.mark.once
def test_node_on_huge_pages(box):
    need("node")
    script = "for (let i = 0; i < 1e5; i++) JSON.parse(JSON.stringify({a: i, b: [1, 2]}))"
    record(box, "node", "--use-largepages=on", "-e", script)
    names = leaves(box)
    assert sum("Json" in name for name in names) > len(names) / 10


@X86_64
@RECORDERS
def test_libraries_in_an_archive(box, recorder):
    arguments = []
    with zipfile.ZipFile(box.path / "bundle.zip", "w") as bundle:
        bundle.writestr("readme", "compressed", zipfile.ZIP_DEFLATED)
        for name in "first", "second":
            (box.path / "lib.c").write_text(f"""#include "spin.h"
                DECOY(never_before) static FUNCTION void in_{name}(void) {{ BURN(); }}
                FUNCTION void entry(void) {{ in_{name}(); }}""")
            box.build("lib.so", "lib.c", "-shared", "-fPIC", "-g", BARE)
            member = zipfile.ZipInfo(f"lib/lib{name}.so")
            start = bundle.fp.tell() + 30 + len(member.filename) + 4
            member.extra = struct.pack("<HH", 0xd935, -start % 4096) + bytes(-start % 4096)
            bundle.writestr(member, (box.path / "lib.so").read_bytes())
            arguments += [start + -start % 4096, "0x" + re.search(r"(\w+) T entry", box.run("nm", "lib.so").stdout)[1], "-"]
    record_by(box, recorder, "--call-graph", "dwarf", box.build("app", "mapped_file.c", BRIEF, BARE), "bundle.zip", *arguments)
    if recorder == "tacho":
        (box.path / "bundle.zip").unlink()
    rows = report(box, "-g", "none", "--no-children", "-s", "dso,sym,srcline").stdout
    for name in "first", "second":
        assert share_of_stacks(box, f";main;entry;in_{name}") > 0.3
        assert re.search(rf"lib{name}\.so +\[\.\] in_{name} +lib\.c:2", rows)


@X86_64
@RECORDERS
def test_a_map_names_code_in_a_file_that_is_not_elf(box, recorder):
    count_down = b"\x48\xff\xcf\x75\xfb\xc3\0\0"  # 1: dec %rdi; jnz 1b; ret
    (box.path / "methods.cache").write_bytes(b"AOTCACHE" + 2 * count_down)
    box.build("app", "mapped_file.c", BRIEF)
    record_by(box, recorder, "-g", "sh", "-c", "echo $$ >pid; exec ./app methods.cache 0 8 precompiled 0 16 -")
    path = Path(f"/tmp/perf-{int((box.path / 'pid').read_text())}.map")
    try:
        if recorder == "tacho":
            path.unlink()
            (box.path / "methods.cache").unlink()
        assert share_of_stacks(box, ";precompiled") > 0.3
        done = report(box, "-g", "none", "--no-children", "-s", "dso,sym")
    finally:
        path.unlink(missing_ok=True)
    assert float(re.search(r"([\d.]+)% +methods\.cache", done.stdout)[1]) > 30
    assert "not an ELF file, and no perf map" in done.stderr


@pytest.mark.parametrize("hashes, graph", [("gnu", "dwarf"), ("sysv", "unwind")])
def test_a_library_without_section_headers(box, hashes, graph):
    box.build("libchain.so", "chain.c", "-DNO_MAIN", "-DMS=60", "-shared", "-fPIC", BARE, f"-Wl,--hash-style={hashes}")
    (box.path / "app.c").write_text("void outer(void); int main(void) { outer(); return 0; }")
    box.build("app", "app.c", BARE, "-L.", "-lchain", f"-Wl,-rpath,{box.path}")
    exported = re.findall(r"^(\w+) T (\w+)", box.run("nm", "-D", "libchain.so").stdout, re.M)
    with open(box.path / "libchain.so", "r+b") as library:
        library.seek(40)  # e_shoff
        library.write(bytes(8))
    record(box, "--call-graph", graph, "./app")
    assert share_of_stacks(box, ";main;outer;middle;hot") > 0.8

    recording = Recording(Event())
    recording.mmap(1, 7, 1 << 30, str(box.path / "libchain.so"), length=1 << 20)
    for time, (address, _) in enumerate(exported, 2):
        recording.sample(time, 7, (1 << 30) + int(address, 16))
    (box.path / "perf.data").write_bytes(recording.as_file())
    assert leaves(box, "--symfs", "/") == [name for _, name in exported]


@pytest.mark.once
def test_a_debug_file_that_cannot_be_opened_is_the_cause(box):
    box.build("app", "chain.c", "-g", BRIEF)
    box.run("objcopy", "--only-keep-debug", "app", "app.debug")
    box.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    record(box, "-N", "--no-symbols", "./app")
    os.truncate(box.path / "app.debug", 8 << 30)
    assert_mostly(leaves(box), "hot")
    said = box.run("prlimit", f"--as={4 << 30}", box.program, "report", "--stdio").stderr
    assert "app.debug: Cannot allocate memory" in said and "stripped" not in said
