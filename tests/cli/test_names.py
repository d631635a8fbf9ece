"""Names stay right when files are deleted, rebuilt, replaced or hidden in containers."""
import http.server
import os
import re
import shutil
import struct
import sys
import threading
import time

import pytest
from harness import need, need_root
from naming import BRIEF, assert_mostly, leaves, need_namespaces, perf_record, phases, record, report

BUILD_IDS = pytest.mark.parametrize("build_id", ["-Wl,--build-id=sha1", "-Wl,--build-id=none"], ids=["id", "no-id"])


@pytest.mark.threads
@BUILD_IDS
@pytest.mark.parametrize("graph", ["fp", "dwarf", "unwind"])
def test_the_file_alone_gives_the_same_output(box, build_id, graph):
    record(box, "-N", "--call-graph", graph, box.build("app", "inlined.c", "-g", BRIEF, build_id))

    def outputs(*where):
        return (report(box, "-s", "dso,sym,srcline", *where).stdout, box.tacho("script", *where).stdout)

    before = outputs()
    assert "inner_step" in before[1] and "inlined.c:6" in before[0]
    box.build("app", "chain.c", "-g", "-Dhot=never_recorded", build_id)
    assert outputs() == before
    (box.path / "nothing").mkdir()
    assert outputs("--symfs", "nothing") == before


def test_code_that_a_symbol_table_leaves_out_is_explained(box):
    box.build("app", "chain.c", BRIEF)
    box.run("objcopy", "--strip-symbol=hot", "app")
    record(box, "./app")
    assert re.search(r"have no name, in \S*app\n.*leaves this code out", report(box).stderr)


@pytest.mark.parametrize("strip", ["--strip-all", "--discard-all"])
def test_debug_symbols_may_be_installed_after_recording(box, strip):
    box.build("app", "chain.c", BRIEF)
    box.run("objcopy", "--localize-symbol=hot", "app")
    box.run("objcopy", "--only-keep-debug", "app", "later.debug")
    box.run("objcopy", strip, "--add-gnu-debuglink=later.debug", "app")
    (box.path / "later.debug").rename(box.path / "aside")
    record(box, "./app")
    assert "stripped" in report(box).stderr
    (box.path / "aside").rename(box.path / "later.debug")
    assert_mostly(leaves(box), "hot")


@BUILD_IDS
@pytest.mark.parametrize("how", ["cp", "mv"])
def test_another_build_gives_no_names_to_a_recording_by_perf(box, perf, build_id, how):
    box.build("other", "chain.c", "-Dhot=never_recorded", build_id)
    perf_record(box, perf, "-N", box.build("app", "chain.c", BRIEF, build_id))
    assert_mostly(leaves(box), "hot")
    time.sleep(0.02)  # file times move in steps
    box.run(how, "other", "app")
    assert_mostly(leaves(box), "[unknown]")
    assert "is not the file that was recorded" in report(box).stderr


def test_a_program_replaced_while_perf_records_gets_no_wrong_names(box, perf):
    box.build("app", "chain.c", BRIEF)
    box.build("other", "chain.c", "-Dhot=never_recorded")
    perf_record(box, perf, "sh", "-c", "./app; mv other app")
    assert_mostly(leaves(box), "[unknown]")


@pytest.mark.parametrize("same_file", [False, True], ids=["another", "copy"])
def test_the_hosts_file_does_not_silently_name_a_container_that_perf_recorded(box, perf, same_file):
    need_namespaces(box)
    (box.path / "box").mkdir()
    box.build("app", "chain.c", BRIEF)
    box.build("other", "chain.c", "-Dhot=never_recorded", "-static")
    shutil.copy(box.path / ("app" if same_file else "other"), box.path / "box/app")
    perf_record(box, perf, "unshare", "-m", "sh", "-c", "mount -t tmpfs none box && cp app box/ && box/app; exit")
    assert_mostly(leaves(box), "hot" if same_file else "[unknown]")
    # A newer perf has the kernel supply build-ids, which leaves no doubt.
    in_doubt = not re.search(r"MMAP2.* <[0-9a-f]+>\]", box.run(perf, "script", "--show-mmap-events").stdout)
    assert ("names may be wrong" in report(box).stderr) == (same_file and in_doubt)


def test_perfs_cache_and_symfs_bring_a_deleted_program_back(box, perf):
    perf_record(box, perf, box.build("app", "chain.c", BRIEF))
    moved = box.path / "copy" / box.path.relative_to("/")
    moved.mkdir(parents=True)
    shutil.move(box.path / "app", moved)
    assert_mostly(leaves(box), "hot")
    shutil.rmtree(box.path / "home/.debug")
    assert_mostly(leaves(box), "[unknown]")
    assert_mostly(leaves(box, "--symfs", "copy"), "hot")


@BUILD_IDS
@pytest.mark.parametrize("how", ["cp", "mv"])
def test_libraries_replaced_at_one_path_and_address(box, build_id, how):
    for name in "abc":
        box.build(name, "chain.c", BRIEF, "-DNO_MAIN", f"-Dhot=plugin_{name}", "-shared", "-fPIC", build_id)
    steps = [step for name in "abc" for step in (f"!{how} {name} plugin.so", "./plugin.so")]
    record(box, box.build("host", "plugin_host.c"), *steps)
    assert phases(leaves(box), "plugin_") == ["plugin_a", "plugin_b", "plugin_c"]


def test_a_large_library_that_is_cut_short_costs_only_its_names(box):
    box.build("plugin.so", "chain.c", BRIEF, "-DNO_MAIN", "-shared", "-fPIC")
    os.truncate(box.path / "plugin.so", 2 << 20)
    record(box, "-g", box.build("host", "plugin_host.c"), "./plugin.so", "!: >plugin.so")
    assert_mostly(leaves(box), "[unknown]")
    assert "overwritten during the recording" in report(box).stderr


@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_deleted_and_memfd_files(box, user):
    box.build("app", "chain.c", "-DMS=200", "-Dhot=in_deleted")
    box.build("lib.so", "chain.c", "-DMS=200", "-DNO_MAIN", "-Dhot=in_memfd", "-shared", "-fPIC")
    box.build("host", "plugin_host.c")
    if user == "ordinary":
        box.drop_root()
    record(box, "sh", "-c", "exec 3<app; rm app; exec /proc/self/fd/3 ./host @lib.so")
    assert phases(leaves(box), "in_") == ["in_deleted", "in_memfd"]


@BUILD_IDS
def test_a_container_has_another_program_at_the_same_path(box, build_id):
    need_namespaces(box)
    (box.path / "bin").mkdir()
    box.build("bin/app", "chain.c", BRIEF, "-Dhot=on_host", build_id)
    box.build("inner", "chain.c", "-DMS=200", "-Dhot=on_tmpfs", build_id)
    record(box, "sh", "-c", "unshare -mpf sh -c 'mount -t tmpfs none bin; mv inner bin/app; bin/app'; bin/app")
    assert phases(leaves(box), "on_") == ["on_tmpfs", "on_host"]


def test_many_programs_need_no_descriptors(box):
    box.build("app", "chain.c", "-DMS=5")
    box.prefix = ["prlimit", f"--nofile={32 + 4 * os.cpu_count()}"]
    record(box, "sh", "-c", "for i in $(seq 80); do cp app app$i; ./app$i; done")
    box.run("sh", "-c", "rm app*")
    rows = report(box, "-s", "dso,sym").stdout
    assert len(re.findall(r" app\d+ +\[\.\] hot", rows)) == 80


@pytest.fixture
def stripped_with_server(box):
    """A recording of a stripped program, and a debuginfod server that has its debug file."""
    box.build("app", "chain.c", "-g", BRIEF)
    box.run("objcopy", "--only-keep-debug", "app", "served")
    box.run("strip", "app")
    build_id = re.search(r"Build ID: (\w+)", box.run("readelf", "-n", "app").stdout)[1]
    ended = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked += 1
            if server.stalls:
                ended.wait()
            elif self.path == f"/buildid/{build_id}/debuginfo":
                body = (box.path / "served").read_bytes()
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
            else:
                self.send_error(404)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.stalls = 0, False
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        box.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        try:
            record(box, "./app")
            assert server.asked == 0
            yield server
        finally:
            ended.set()
            server.shutdown()


@pytest.mark.once
def test_debuginfod_names_a_stripped_program(box, stripped_with_server):
    need("debuginfod-find")
    assert_mostly(leaves(box), "hot")


@pytest.mark.once
def test_a_silent_debuginfod_server_is_given_up_and_asked_again(box, stripped_with_server):
    need("debuginfod-find")
    stripped_with_server.stalls = True
    box.env["TACHO_DEBUGINFOD_SECONDS"] = "0.7"
    messages = box.tacho("report", "--stdio", timeout=30).stderr
    assert "debuginfod took too long" in messages and stripped_with_server.asked <= 1
    stripped_with_server.stalls = False
    del box.env["TACHO_DEBUGINFOD_SECONDS"]
    assert_mostly(leaves(box), "hot")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_debug_file_alone_names_a_recording_by_perf(box, linker):
    need("perf", f"ld.{linker}", "x86_64-linux-gnu-gcc")
    perf_record(box, "perf", "-N", box.build("app", "chain.c", "-g", BRIEF, f"-fuse-ld={linker}"))
    build_id = re.search(r"Build ID: (\w+)", box.run("readelf", "-n", "app").stdout)[1]
    folder = box.path / "store/usr/lib/debug/.build-id" / build_id[:2]
    folder.mkdir(parents=True)
    box.run("objcopy", "--only-keep-debug", "app", folder / f"{build_id[2:]}.debug")
    assert_mostly(leaves(box, "--symfs", "store"), "hot")


def test_kernel_and_vdso_names_are_perfs_and_are_stored(box, perf):
    need_root()
    (box.path / "app.c").write_text("""
        #include "spin.h"
        int main(void)
        {
            struct timespec t;
            REPEAT_FOR(300)
                for (int i = 0; i < 4; i++)
                    clock_gettime(CLOCK_MONOTONIC, &t), clock_getres(CLOCK_MONOTONIC, &t);
        }""")
    box.tacho("record", "-e", "cpu-clock", box.build("app", "app.c"))
    theirs = box.run(perf, "script", "-i", "perf.data", "-F", "ip,sym,dso").stdout.splitlines()
    (box.path / "nothing").mkdir()
    ours = box.tacho("script", "-F", "ip,sym,dso", "--symfs", "nothing").stdout.splitlines()
    pairs = [(a.split(), b.split()) for a, b in zip(ours, theirs, strict=True) if "([kernel.kallsyms])" in b]
    assert len(pairs) > 30 and all(a == b for a, b in pairs)
    assert sum(a[1] != "[unknown]" for a, _ in pairs) > 0.8 * len(pairs)
    # The vdso is stripped, and some kernels keep most of clock_gettime in a function that it does not export.
    named = [(a.split(), b.split()) for a, b in zip(ours, theirs) if "([vdso])" in b and "[unknown]" not in b]
    assert named and all(a == b and "clock_get" in a[1] for a, b in named)


def test_aliases_are_chosen_as_perf_chooses(box, perf):
    groups = [[("weak_one", "weak"), ("__local_one", "local")], [("local_two", "local"), ("__global_two", "globl")],
              [("__three", "globl"), ("_three", "globl")], [("four", "globl"), ("four_longer", "globl")]]
    source = '#include "spin.h"\n'
    for i, group in enumerate(groups):
        source += f"__attribute__((weak)) FUNCTION void ____f{i}(void) {{ SPIN(20); }}\n"
        source += "".join(f'__asm__(".{binding} {name}; .set {name}, ____f{i}");\n' for name, binding in group)
    (box.path / "app.c").write_text(source + "int main(void) { ____f0(); ____f1(); ____f2(); ____f3(); }")
    perf_record(box, perf, box.build("app", "app.c"))
    aliases = {name for group in groups for name, _ in group}
    theirs = aliases & set(box.run(perf, "script", "-i", "perf.data", "-F", "ip,sym").stdout.split())
    assert len(theirs) == len(groups) and aliases & set(leaves(box)) == theirs


@pytest.mark.parametrize("version, note", [(b"\0", "are damaged"), (b"\2", "A newer tacho")])
def test_an_unreadable_names_section_falls_back_to_the_files(box, version, note):
    record(box, box.build("app", "chain.c", BRIEF))
    data = bytearray((box.path / "perf.data").read_bytes())
    features = int.from_bytes(data[72:104], sys.byteorder)
    table = sum(struct.unpack_from("QQ", data, 40))
    at, = struct.unpack_from("Q", data, table + 16 * (features & (1 << 240) - 1).bit_count())
    data[at:at + 1] = version
    (box.path / "perf.data").write_bytes(data)
    assert_mostly(leaves(box), "hot")
    assert note in report(box).stderr


def test_a_dwo_that_the_recorder_lacked_is_missed_and_used_later(box):
    program = box.build("app", "inlined.c", "-g", "-gsplit-dwarf", BRIEF)
    (dwo,) = box.path.glob("*.dwo")
    hidden = dwo.rename(box.path / "hidden")
    record(box, "-N", "-g", program)
    (box.path / "nothing").mkdir()
    for where in [], ["--symfs", "nothing"]:
        shown = box.tacho("script", "-F", "ip,sym,srcline", *where)
        assert "inlined.c:6" in shown.stdout and "inner_step" not in shown.stdout
        assert "lacks some lines and inlined calls" in shown.stderr
    hidden.rename(dwo)
    shown = box.tacho("script", "-F", "ip,sym,srcline")
    assert "inner_step" in shown.stdout and "lacks" not in shown.stderr
