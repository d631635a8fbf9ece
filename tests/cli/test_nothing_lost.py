"""Files that change under a reader, writers that fail or overlap, and input that unpacks to far more than it is."""
import os
import resource
import signal
import subprocess

import pytest
from harness import need, need_root
from known_stacks import CLOCK as SAMPLES
from known_stacks import MS, SPACING, USER, build_program, write
from recorded import CLOCK, Recorder, record, script, wait_until
from recordings import IN_USER, USUAL, Event, Feature, Field, Recording, Type

UNTIL_GO = "sh", "-c", "until [ -e go ]; do sleep 0.01; done"
FAULTS = "-e", "page-faults:u", "-c", 1


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.is_file())


def long_recording(pid):
    """Its text is far more than a pipe holds, and it takes several windows to read."""
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    for time in range(1, 3000):
        made.sample(time, pid, USER, chain=[IN_USER, *[USER] * 500])
        made.round()
    return made.as_file()


def blocked_script(box):
    (box.path / "perf.data").write_bytes(long_recording(7))
    reader = box.start(box.program, "script", "--max-stack", 20, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert reader.stdout.read(1)
    return reader


def test_a_recording_that_shrinks_under_its_reader(box):
    reader = blocked_script(box)
    os.truncate(box.path / "perf.data", 0)
    said = reader.communicate(timeout=60)[1]
    assert reader.returncode == 1 and said.count(f"tacho: {box.path}/perf.data shrank while it was being read") == 1


def test_a_recording_that_is_copied_over_under_its_reader(box):
    reader = blocked_script(box)
    with open(box.path / "perf.data", "r+b") as file:
        file.write(long_recording(8))
    said = reader.communicate(timeout=60)[1]
    assert reader.returncode == 1 and "perf.data was overwritten while it was being read" in said


def test_the_message_waits_for_the_pager(box, tmux):
    (box.path / "perf.data").write_bytes(long_recording(7))
    tmux.tacho("script --max-stack 20", "PAGER='head -c 1 >first; : >perf.data; cat >/dev/null; sleep 0.2; echo pager ends'")
    tmux.expect("pager ends\ntacho: ", "shrank")
    assert tmux.status() == 1


def test_a_program_that_shrinks_under_a_reader(box):
    program = box.path / "pro\x1bgram"
    build_program(box, program, ["early", "late"])
    made = Recording()
    made.features[Feature.HOSTNAME] = made.text(os.uname().nodename)
    made.mmap(1, 7, USER, str(program), 3 * SPACING)
    for time in range(1, 5):
        made.sample(time * 200 * MS, 7, USER + SPACING)
        made.round()
    first = made.as_pipe()
    made.sample(1000 * MS, 7, USER + 2 * SPACING)
    reader = box.start(box.program, "script", text=False, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    reader.stdin.write(first)
    reader.stdin.flush()
    assert b"early" in reader.stdout.readline()
    os.truncate(program, 0)
    said = reader.communicate(made.records[-1], timeout=60)[1]
    assert reader.returncode == 1 and b"/pro?gram shrank" in said


@pytest.mark.parametrize("file, said", [("program", "was overwritten"), ("perf.data", "Shares in lex (100 samples")])
def test_the_browser_outlives_a_file_that_shrinks(box, tmux, file, said):
    need("objdump")
    write(box, SAMPLES[:100])
    before = tmux.state()
    tmux.tacho("report --no-children")
    tmux.expect("q quit", "lex")
    os.truncate(box.path / file, 0)
    tmux.press("a")
    tmux.expect(said)
    tmux.press("q q")
    assert tmux.status() == 0 and tmux.state() == before


def test_a_name_that_is_being_recorded_to_is_refused(box):
    record(box, *CLOCK, "-o", "other", "true")
    long = Recorder(box, *FAULTS, *UNTIL_GO)
    for command in ("record", *CLOCK, "touch", "ran"), ("stat", "record", "touch", "ran"), ("repair", "-o", "perf.data", "other"):
        assert "still being written to perf.data" in box.tacho(*command, status=1).stderr
    assert names(box.path) == ["other", "perf.data"]
    (box.path / "go").touch()
    assert long.wait().samples == len(script(box, "tid")) > 0
    record(box, *CLOCK, "true")


def test_a_dated_recording_goes_beside_a_running_one(box):
    long = Recorder(box, *FAULTS, *UNTIL_GO)
    short = record(box, *FAULTS, "--timestamp-filename", "true")
    dated, = set(names(box.path)) - {"perf.data"}
    assert len(dated) == len("perf.data.2030010203040506") and len(script(box, "tid", "-i", dated)) == short.samples
    (box.path / "go").touch()
    assert long.wait().samples == len(script(box, "tid"))


@pytest.mark.parametrize("deed, expected", [
    ("mv out/data out/moved", "{box}/out/moved"),
    ("rm out/data", "out/data"),
    ("rm out/data; echo other >out/data", "out/data.{pid}"),
    ("rm -r out", "{box}/spare/data"),
])
def test_a_recording_is_where_the_recorder_says(box, deed, expected):
    (box.path / "out").mkdir()
    (box.path / "spare").mkdir()
    box.env["TMPDIR"] = str(box.path / "spare")
    recorder = Recorder(box, *FAULTS, *UNTIL_GO, output="out/data")
    box.run("sh", "-c", f"{deed}; touch go")
    written, expected = recorder.wait(), expected.format(box=box.path, pid=recorder.process.pid)
    assert f"wrote {expected} (" in written.messages
    assert (f"is in {expected}, and not in out/data" in written.messages) == (expected != "out/data")
    assert len(script(box, "tid", "-i", expected)) == written.samples
    assert "echo" not in deed or (box.path / "out/data").read_text() == "other\n"


def test_a_recording_that_was_emptied_is_not_called_written(box):
    recorder = Recorder(box, *FAULTS, *UNTIL_GO)
    box.run("sh", "-c", ": >perf.data; touch go")
    said = recorder.process.communicate(timeout=60)[1]
    assert recorder.process.returncode == 1 and "was emptied or overwritten" in said
    assert "wrote" not in said and "can be reported" not in said


@pytest.mark.parametrize("failure", ["thread", "room"])
def test_a_start_that_fails_late_costs_no_recording(box, failure):
    need("prlimit")
    record(box, *FAULTS, "true")
    header = int.from_bytes((box.path / "perf.data").read_bytes()[40:48], "little")
    earlier = {name: name for name in ("perf.data", "perf.data.old")}
    for name in earlier:
        (box.path / name).write_text(name)
    # No thread can have such a stack; and the header fits, but no record.
    limit = f"--stack={1 << 50}" if failure == "thread" else f"--fsize={header + 4}"
    if failure == "thread" and b"san_init" in box.program.read_bytes():
        limit = f"--fsize={header}"  # a sanitizer needs the usual layout of memory
    done = box.run("prlimit", limit, box.program, "record", *FAULTS, "true", status=1)
    assert "cannot start a thread" in done.stderr or "perf.data is as it was" in done.stderr
    assert {name: (box.path / name).read_text() for name in names(box.path)} == earlier


WRITERS = [("export", "--format", "firefox"), ("export", "--format", "folded"), ("flame",), ("repair",),
           ("inject", "-i", "perf.data"), ("list", "sw")]


@pytest.mark.parametrize("command", WRITERS)
def test_a_writer_that_is_killed_leaves_the_former_file_alone(box, command):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    write(box, SAMPLES)
    (box.path / "out").mkdir()
    (box.path / "out/result").write_text("former")
    box.tacho(command[0], "-o", "out/result", *command[1:], preexec_fn=limit_size, status=-signal.SIGXFSZ)
    assert names(box.path / "out") == ["result"] and (box.path / "out/result").read_text() == "former"


@pytest.mark.once
def test_a_draft_that_needs_a_name_is_removed_before_the_signal(box):
    """Without /proc/self/fd a nameless file cannot be linked, so this goes the way that NFS does."""
    need_root()
    need("unshare", "prlimit")
    write(box, SAMPLES)
    (box.path / "out").mkdir()
    hidden = "unshare", "-m", "sh", "-c", 'mount -t tmpfs none /proc/$$/fd && exec "$@"', "-"
    export = box.program, "export", "--format", "folded", "-o", "out/result"
    box.run(*hidden, "prlimit", "--fsize=16", "--core=0", *export, status=-signal.SIGXFSZ)
    assert names(box.path / "out") == []
    box.run(*hidden, *export)
    assert names(box.path / "out") == ["result"] and "main;parse" in (box.path / "out/result").read_text()


def test_killed_commands_leave_no_temporary_file(box):
    (box.path / "out").mkdir()
    box.env["TMPDIR"] = str(box.path / "out")
    for command, count in (("inject", "--jit", "-o", "out/x"), 2), (("stat", "record", "-o", "out/x", "cat"), 1):
        process = box.start(box.program, *command, stdin=subprocess.PIPE)

        def open_files():
            listed = box.run("ls", "-l", f"/proc/{process.pid}/fd", status=None).stdout
            return listed.count(f"{box.path}/out/")

        wait_until(lambda: open_files() == count)
        process.kill()
        process.communicate()
        assert names(box.path / "out") == []


def write_bomb(box, made, copies):
    """The records so far, packed, and that many times over."""
    need("zstd")
    packed = box.run("zstd", "-1", input=b"".join(made.records), text=False).stdout
    made.compress(Type.COMPRESSED)
    made.records = [made.framed(Type.COMPRESSED, packed)] * copies
    (box.path / "perf.data").write_bytes(made.as_file())
    assert (box.path / "perf.data").stat().st_size < 1 << 20


@pytest.mark.once
def test_records_without_rounds_take_no_more_than_the_stated_memory(box):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    made.sample(5, 7, USER, chain=[IN_USER] * 4000)
    made.records *= 500
    write_bomb(box, made, 150)  # 2.4 GB
    reader = box.start(box.program, "report", "--stdio", "-q", "-n", "-g", "none", "--no-children", "-s", "pid",
                       stdout=subprocess.PIPE)
    rows = reader.stdout.read()
    assert os.wait4(reader.pid, 0)[2].ru_maxrss < 1.25 * 2**20 and rows.split()[:2] == ["100.00%", "75000"]


def test_packed_descriptions_without_end_are_refused(box):
    made = Recording()
    made.add(78, made.words(2, 1) + b"n" * 60000)  # renames the event
    made.records *= 100
    write_bomb(box, made, 1000)
    assert "MiB of descriptions of events" in box.tacho("report", "--stdio", status=1).stderr
