"""buildid-list, buildid-cache and archive, with stock perf as the oracle."""
import re
import shutil
import tarfile

import pytest
from harness import need, need_root

# Without -N, perf would fill the cache by itself.
RECORD = ["record", "-N", "--no-bpf-event", "-o", "perf.data"]


def build_id(box, path):
    return re.search(r"Build ID: (\w+)", box.run("readelf", "-n", path).stdout)[1]


def lines(done):
    return sorted(done.stdout.splitlines())


def without_vdso(listed):
    """If it was sampled, perf 7.2 lists a temporary copy of its own in its place, with no id."""
    return [line for line in listed if "vdso" not in line]


def hottest(box, perf):
    report = box.run(perf, "report", "-i", "perf.data", "--stdio", "-q", "-s", "sym").stdout
    return report.split()[2]


@pytest.mark.parametrize("recording", [[], ["--buildid-all"]], ids=["usual", "all"])
def test_the_list_is_perfs(box, perf, recording):
    program = box.build("chain", "chain.c", "-DMS=50")
    box.run(perf, *RECORD, "-e", "cpu-clock", *recording, program)
    ours = lines(box.tacho("buildid-list"))
    assert without_vdso(ours) == without_vdso(lines(box.run(perf, "buildid-list")))
    assert f"{build_id(box, program)} {box.path}/chain" in ours


def test_hits_leave_out_what_never_ran(box, perf):
    (box.path / "idle.c").write_text("void idle(void) {}")
    box.build("idle.so", "idle.c", "-shared", "-nostartfiles")
    program = box.build("chain", "chain.c", "-DMS=50", "-Wl,--no-as-needed", "./idle.so")
    box.tacho("record", "-e", "cpu-clock:u", "--buildid-all", program)
    assert "idle.so" in box.tacho("buildid-list").stdout
    hit = lines(box.tacho("buildid-list", "-H"))
    assert without_vdso(hit) == without_vdso(lines(box.run(perf, "buildid-list", "-H")))
    assert "idle.so" not in "".join(hit) and "/chain" in "".join(hit)


def test_a_pipe_lists_what_was_hit(box):
    program = box.build("chain", "chain.c", "-DMS=50")
    piped = box.tacho("record", "-e", "cpu-clock", "-o", "-", program, text=False).stdout
    assert build_id(box, program).encode() in box.tacho("buildid-list", input=piped, text=False).stdout


def test_a_program_and_the_kernel_have_their_own(box, perf):
    need_root()
    program = box.build("chain", "chain.c", "-Wl,--build-id=md5")
    assert box.tacho("buildid-list", "-i", program).stdout == build_id(box, "chain") + "\n"
    assert box.tacho("buildid-list", "-k").stdout == box.run(perf, "buildid-list", "-k").stdout
    assert box.tacho("buildid-list", "-m").stdout.splitlines()[0] in box.run(perf, "buildid-list", "-m").stdout


def test_perf_names_a_rewritten_program_from_our_cache(box, perf):
    program = box.build("chain", "chain.c", "-DMS=50")
    box.run(perf, *RECORD, "-e", "cpu-clock:u", program)
    entry = f"{build_id(box, program)} {box.path}/chain"
    assert entry in lines(box.tacho("buildid-cache", "-M", "perf.data"))
    box.tacho("buildid-cache", "-a", program)
    assert entry not in lines(box.tacho("buildid-cache", "-M", "perf.data"))
    assert lines(box.run(perf, "buildid-cache", "-l")) == lines(box.tacho("buildid-cache", "-l")) == [entry]
    (box.path / "chain").write_bytes(b"rewritten in place")
    assert hottest(box, perf) == "hot"


def test_entries_are_removed_by_build_by_path_or_all(box, perf):
    ids = []
    for name, time in (("a", 1), ("a", 2), ("a", 3), ("b", 4), ("c", 5)):
        box.run(perf, "buildid-cache", "-a", box.build(name, "chain.c", f"-DMS={time}"))
        ids.append(build_id(box, name))

    def left(*options):
        return {line.split()[0] for line in lines(box.tacho("buildid-cache", *options, "-l"))}

    assert left("-r", "a") == set(ids) - {ids[2]}
    (box.path / "a").unlink()
    assert left("-p", "a") == set(ids[3:])
    copy = box.path / f"home/.debug{box.path}/b/{ids[3]}/elf"
    copy.unlink()
    copy.write_text("spoilt")
    assert left("-u", "b") == set(ids[3:]) and copy.read_bytes() == (box.path / "b").read_bytes()
    assert left("-P") == set()
    assert not [path for path in (box.path / "home").rglob("*") if not path.is_dir()]


def test_one_bad_file_does_not_stop_the_rest(box):
    box.build("good", "chain.c")
    box.build("nameless", "chain.c", "-Wl,--build-id=none")
    said = box.tacho("--buildid-dir", "c[ache", "buildid-cache", "-a", "absent,nameless,good", status=1).stderr
    assert "absent" in said and "nameless has no build-id" in said
    assert box.tacho("--buildid-dir", "c[ache", "buildid-cache", "-l").stdout.endswith("/good\n")
    assert "is not in" in box.tacho("buildid-cache", "-r", "good", status=1).stderr
    assert "nothing to do" in box.tacho("buildid-cache", status=129).stderr


def test_a_link_cannot_lead_removal_out_of_the_cache(box):
    (box.path / "home/.debug/.build-id/ab").mkdir(parents=True)
    (box.path / "home/mine").mkdir()
    (box.path / "home/mine/elf").write_text("precious")
    (box.path / "home/.debug/.build-id/ab/cdef").symlink_to("../../../mine")
    box.tacho("buildid-cache", "-P")
    assert (box.path / "home/mine/elf").exists()


def test_an_archive_carries_names_to_another_machine(box, perf):
    need("tar", "bzip2")
    first, second = box.build("-it's", "chain.c", "-DMS=90"), box.build("gone", "chain.c", "-DMS=20")
    box.run(perf, *RECORD, "-e", "cpu-clock:u", first, second)
    (box.path / "gone").unlink()
    done = box.tacho("archive")
    assert "gone is not in the archive" in done.stderr
    shutil.rmtree(box.path / "home/.debug")
    (box.path / "-it's").unlink()
    assert hottest(box, perf) != "hot"
    box.run("sh", "-c", done.stdout.splitlines()[-1])
    assert hottest(box, perf) == "hot"


def test_an_archive_holds_the_kernels_symbols_privately(box):
    need_root()
    need("tar", "bzip2", "perf")
    box.run("perf", *RECORD, "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=500")
    box.tacho("archive", "perf.data")
    path = box.path / "perf.data.tar.bz2"
    kernel = box.run("perf", "buildid-list", "-k").stdout.strip()
    with tarfile.open(path) as archive:
        assert b" T _stext\n" in archive.extractfile(f"./[kernel.kallsyms]/{kernel}/kallsyms").read()
    assert path.stat().st_mode & 0o077 == 0
