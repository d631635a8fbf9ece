"""Moving programs to another machine, and filling the cache from recordings, servers, containers and the kernel."""
import io
import re
import shutil
import struct
import tarfile

import pytest
from harness import need, need_root
from machines import Machine, models
from recorded import wait_until
from recordings import Feature, Recording


@pytest.fixture
def ids(box):
    """A recording with samples in two programs."""
    need("tar", "bzip2")
    made, found = Recording(), {}
    del made.features[Feature.HOSTNAME], made.features[Feature.OSRELEASE]
    for start, name in (0x10000, "one"), (0x20000, "two"):
        (box.path / "p.c").write_text(f"int main(void) {{ return {start}; }}")
        made.mmap(1, 7, start, str(box.path / box.build(name, "p.c")))
        made.sample(2, 7, start)
        found[name] = re.search(r"Build ID: (\w+)", box.run("readelf", "-n", name).stdout)[1]
    (box.path / "plain.data").write_bytes(made.as_file())
    box.tacho("inject", "-b", "-i", "plain.data", "-o", "perf.data")
    return found


def cached(box):
    return {line.rpartition("/")[2]: line.split()[0] for line in box.tacho("buildid-cache", "-l").stdout.splitlines()}


def copy_of(box, build_id):
    return (box.path / f"home/.debug/.build-id/{build_id[:2]}/{build_id[2:]}/elf").read_bytes()


def test_what_is_excluded_does_not_arrive(box, ids):
    (box.path / "known").write_text(f"{ids['one']} /anywhere\n\n")
    box.tacho("archive", "perf.data", "--exclude-buildids", "known")
    shutil.rmtree(box.path / "home/.debug")
    box.tacho("archive", "--unpack")
    assert cached(box) == {"two": ids["two"]} and copy_of(box, ids["two"]) == (box.path / "two").read_bytes()


def test_a_bundle_brings_the_recording_and_replaces_none(box, ids):
    recording = (box.path / "perf.data").rename(box.path / "mine.data").read_bytes()
    box.tacho("archive", "--all", "mine.data")
    bundle, = box.path.glob("perf.all-*.tar.bz2")
    with tarfile.open(bundle) as opened:
        assert opened.getnames() == ["perf.data", "perf.symbols.tar.bz2"]
    shutil.rmtree(box.path / "home/.debug")
    (box.path / "scratch").mkdir()
    box.env["TMPDIR"] = str(box.path / "scratch")
    box.tacho("archive", "--unpack", bundle)
    assert cached(box) == ids and (box.path / "perf.data").read_bytes() == recording
    (box.path / "perf.data").write_text("newer")
    assert "so does this folder" in box.tacho("archive", "--unpack", status=1).stderr
    assert (box.path / "perf.data").read_text() == "newer" and not list((box.path / "scratch").iterdir())


@pytest.mark.parametrize("name, kind, is_taken", [
    ("./perf.data", tarfile.REGTYPE, True), ("perf.data/data", tarfile.REGTYPE, True), ("perf.data", tarfile.FIFOTYPE, False),
    ("perf.data", tarfile.SYMTYPE, False), ("perf.data/data", tarfile.SYMTYPE, False)])
def test_a_bundles_recording_must_be_a_file_or_a_folder_of_files(box, ids, name, kind, is_taken):
    box.tacho("archive")
    recording, member = (box.path / "perf.data").rename(box.path / "mine.data").read_bytes(), tarfile.TarInfo(name)
    member.type, member.mode, member.linkname, member.size = kind, 0o755, "../mine.data", len(recording) * is_taken
    with tarfile.open(box.path / "bundle", "w:bz2") as bundle:
        bundle.add(box.path / "perf.data.tar.bz2", "perf.symbols.tar.bz2")
        bundle.addfile(member, io.BytesIO(recording))
    done = box.tacho("archive", "--unpack", "bundle", status=0 if is_taken else 1)
    if is_taken:
        assert (box.path / name).read_bytes() == recording
        assert (box.path / "perf.data").is_dir() or (box.path / name).stat().st_mode & 0o777 == 0o600
    else:
        assert "is no recording" in done.stderr and not list(box.path.glob("perf.dat[a]"))


def test_only_objects_inside_an_archive_are_taken(box):
    need("tar", "bzip2")
    (box.path / "secret").write_text("secret")
    with tarfile.open(box.path / "bad.tar.bz2", "w:bz2") as bad:
        for name, target in (".build-id/ab/cd", "../../bin/x/abcd"), ("bin/x/abcd/elf", str(box.path / "secret")), ("stray", None):
            member = tarfile.TarInfo(name)
            if target:
                member.type, member.linkname = tarfile.SYMTYPE, target
            bad.addfile(member, io.BytesIO())
    assert "holds no object" in box.tacho("archive", "--unpack", "bad.tar.bz2", status=1).stderr
    assert not (box.path / "home/.debug").exists() and (box.path / "secret").exists()
    assert "0 files" in box.tacho("archive", "--unpack", status=1).stderr


def test_a_recordings_objects_are_added_and_downloaded_only_if_asked(box, ids):
    if box.tacho("check", "feature", "debuginfod", status=None).returncode:
        pytest.skip("needs libdebuginfod")
    served = box.path / f"server/buildid/{ids['two']}/executable"
    served.parent.mkdir(parents=True)
    (box.path / "two").rename(served)
    box.env["DEBUGINFOD_URLS"] = url = f"file://{box.path}/server"
    assert "two is not added" in box.tacho("buildid-cache", "-a", "perf.data", status=1).stderr
    assert cached(box) == {"one": ids["one"]}
    del box.env["DEBUGINFOD_URLS"]
    assert "no server" in box.tacho("buildid-cache", "-a", "perf.data", "--debuginfod", status=129).stderr
    box.tacho("buildid-cache", "-a", "perf.data", f"--debuginfod={url}")
    assert cached(box) == ids and copy_of(box, ids["two"]) == served.read_bytes()


def test_a_file_is_found_as_another_process_sees_it(box, ids):
    need_root()
    need("unshare")
    inside = box.start("unshare", "-m", "sh", "-c", "mount --bind two one && touch ready && exec sleep 60")
    wait_until((box.path / "ready").exists)
    box.tacho("buildid-cache", "--target-ns", inside.pid, "-a", box.path / "one")
    assert cached(box) == {"one": ids["two"]}


def test_the_kernels_code_is_kept_once(box):
    machine, start, code = Machine(box, models.intel_server), 0xffffffff81000000, bytes(range(64))
    machine.write("proc/kallsyms", f"{start:x} T _text\n{start:x} T _stext\n{start + 32:x} T _etext")
    machine.write("sys/kernel/notes", "")
    (machine.root / "sys/kernel/notes").write_bytes(struct.pack("III4s", 4, 20, 3, b"GNU") + b"\xab" * 20)
    (machine.root / "proc/kcore").write_bytes(b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("HHIQQQIHHHHHH", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
                                              + struct.pack("IIQQQQQQ", 1, 7, 120, start, 0, 64, 64, 1) + code)
    folder = box.path / "home/.debug/[kernel.kcore]" / ("ab" * 20)
    for options, copies in ([], 1), ([], 1), (["-f"], 2):
        box.tacho("buildid-cache", "-k", "/proc/kcore", *options)
        assert len(list(folder.iterdir())) == copies
        box.run("sleep", "0.011")  # copies are named by hundredths of a second
    copy = next(folder.iterdir())
    assert (copy / "kcore").read_bytes().endswith(code[:32]) and copy.stat().st_mode & 0o077 == 0
    assert (copy / "kallsyms").read_text() == (machine.root / "proc/kallsyms").read_text()
