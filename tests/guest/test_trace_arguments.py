"""What trace's BPF programs read: paths, addresses, argv and files. The kernel runs them for every process, hence a guest.

Each test is one boot. It leaves its outputs in the box, and a function for each subject checks them.
"""
import re
import shutil

from harness import NEWEST_PERF, need
from syscall_traces import assert_known_calls, between_marks, calls_in, objects, opened_in, rows_in
from tracing import mount_tracefs

# The workloads' files are on the guest's own file system: the shared folder lacks some of the calls.
FOLDER = "/tmp/work"
PREAMBLE = f"""
    box=$PWD calls=$PWD/calls
    mkdir {FOLDER}; cd {FOLDER}
    as_text() {{ tacho trace "${{@:2}}" 2>"/tmp/$1" || {{ cat "/tmp/$1" >&2; false; }}; cp "/tmp/$1" "$box"; }}
    as_json() {{ tacho trace --json -o "$box/$1" "${{@:2}}"; }}
    record() {{ tacho trace record -o "$box/$1" "${{@:2}}"; }}
"""


def output(box, name):
    return (box.path / name).read_text()


def shown(box, recording, *options):
    return box.tacho("trace", "-i", recording, *options).stderr


def check_lines(text):
    assert_known_calls(text, FOLDER)
    assert "unread" not in text
    # An emulated call may take 100 ms and widen its column. tests/cli/test_trace.py checks the exact widths.
    assert re.search(r"(?m)^[ \d]{5}\d\.\d{3} \([ \d]+\d\.\d{3} ms\): calls\w*/\d+ getpid\(\) {62}= \d+$", text)


def check_agreement(our_text, strace_text):
    theirs = between_marks(strace_text.splitlines(), lambda line: line.partition("(")[0])
    ours = between_marks(calls_in(our_text), lambda call: call["name"])
    assert [call["name"] for call in ours] == [line.partition("(")[0] for line in theirs]
    for call, line in zip(ours, theirs):
        line = line.replace("FUTEX_WAKE_PRIVATE", "FUTEX_WAKE|FUTEX_PRIVATE_FLAG").replace(">(deleted)", " (deleted)>")
        assert call.get("error") == (re.search(r" = -1 (\w+)", line) or [None, None])[1], line
        values = [value for value in call["arguments"].values() if isinstance(value, str) and not value.startswith("0")]
        names = {name for value in values if re.fullmatch(r"[A-Z_|\d]+", value) for name in value.split("|")}
        # strace also looks into structs, and explains results.
        plain = re.sub(r"\{.*\}", "", line.rpartition(" = ")[0])
        assert names - {"IPPROTO_IP"} == set(re.findall(r"\b[A-Z][A-Z_\d]+\b", plain)) - {"AT_FDCWD", "NULL", "AT_STATX_SYNC_AS_STAT"}, line
        for text in values:
            assert re.fullmatch(r"[A-Z_|\d]+", text) or f'"{text.partition(":")[0]}"' in line, line
        files = re.findall(r"\b\d+<([^>]*)>", re.sub(r"pipe2\(\[.*\],", "", line))
        same = lambda file: re.sub(r"\[\d+\]|(?<=scratch) \(deleted\)", "", file)
        assert list(map(same, call["files"].values())) == list(map(same, files)), line


def check_paths_that_are_hard_to_read(box):
    for expected in ['filename: "from-the-disk"', "filename: 0x10 (unread)", r'filename: "a\"b\x0a\x1b[2J"',
                     'execve(filename: "/bin/true", argv: ["true", "two words"])', "1 argument is marked (unread)"]:
        assert expected in output(box, "odd")
    assert opened_in(output(box, "odd.json"))[1:4] == ["from-the-disk", {"unread": "0x10"}, 'a"b\n\033[2J']
    assert opened_in(output(box, "long.json")) == ["d/" * 2000]
    assert calls_in(output(box, "too-long.json"), "openat")[0]["arguments_cut"]


def check_children_and_threads(box):
    assert opened_in(output(box, "tasks.json")) == ["in-child", "in-thread", "after-exec"]
    assert opened_in(output(box, "alone.json")).count("child") == 0
    assert re.search(r"(?s)wait4\(upid: -1\) +\.\.\.\n.*in-child.*\[continued\]: wait4\(\)\) += \d+", output(box, "tasks"))


def test_decoding(box, guest):
    need("strace")
    box.build("calls", "calls.c", "-static", "-pthread")
    box.build("calls32", "calls.c", "-static", "-pthread", compiler="i686-linux-gnu-gcc")
    guest(PREAMBLE + f"""
        for program in calls calls32; do
            as_text $program.lines $box/$program all
            as_json $program.json $box/$program all
            strace -y -e signal=none -o $box/$program.strace $box/$program all
        done

        as_text odd -e openat,execve --max-events 6 $calls odd
        as_json odd.json $calls odd
        as_json long.json $calls open {"d/" * 2000} 1
        as_json too-long.json $calls open {"d" * 5000} 1

        as_json tasks.json $calls tasks
        as_json alone.json --no-inherit sh -c "$calls open child 1; :"
        as_text tasks $calls tasks
    """)
    for program in "calls", "calls32":
        check_lines(output(box, f"{program}.lines"))
        check_agreement(output(box, f"{program}.json"), output(box, f"{program}.strace"))
    check_paths_that_are_hard_to_read(box)
    check_children_and_threads(box)


def check_the_summary_by_file(box):
    *_, summary = objects(output(box, "ledger.json"))
    ledger, = [row for row in summary["files"] if row["file"] == f"{FOLDER}/ledger"]
    assert (ledger["calls"], ledger["bytes_written"], ledger["bytes_read"], summary["lost"]) == (701, 2100, 0, 0)
    assert re.search(r"(?m)^ +701 +0 +[\d.]+ +[\d.]+ +0 +2100  /.*/ledger$", output(box, "ledger"))


def check_that_a_copy_counts_for_both_of_its_files(box):
    rows = objects(output(box, "copy.json"))[-1]["files"]
    moved = {row["file"]: (row["calls"], row["bytes_read"], row["bytes_written"]) for row in rows}
    assert (moved[f"{FOLDER}/source"], moved[f"{FOLDER}/copy"]) == ((4, 321, 0), (4, 0, 321))
    assert (2, 300, 300) in [figures for name, figures in moved.items() if name.startswith("pipe:")]


def check_attaching_and_beginning_late(box):
    for option in "-p", "-t":
        assert f"write(fd: 1<{FOLDER}/earlier>" in output(box, f"attached{option}")
    late = opened_in(output(box, "late.json"))
    assert "late" in late and "early" not in late


def check_that_a_recording_keeps_paths_files_and_stacks(box):
    assert_known_calls(shown(box, "all.data"), FOLDER)
    assert shown(box, "all.data", "--jobs", 1) == shown(box, "all.data", "--jobs", 3)
    assert shown(box, "deep.data", "-e", "getppid").count(" descend (") == 4


def check_that_command_lines_can_be_left_out(box):
    box.tacho("inject", "--no-command-lines", "-i", "with.data", "-o", "stripped.data")
    assert '"hunter2"]' in shown(box, "with.data")
    for name in "stripped.data", "without.data":
        assert b"hunter" not in (box.path / name).read_bytes()
        text = shown(box, name)
        assert re.search(r'execve\(filename: "\S+calls", argv: 0x\w+ \(unread\)', text)
        assert 'filename: "kept"' in text and "--no-command-lines" in text


def check_that_perf_reads_past_the_messages(box):
    mount_tracefs(box)
    for perf in "perf", *filter(shutil.which, [NEWEST_PERF]):
        assert rows_in(box.run(*box.prefix, perf, "trace", "-s", "-i", "counted.data").stderr)["getppid"][0] == 25


def test_files_and_recordings(box, guest):
    need("perf")
    box.build("calls", "calls.c", "-static", "-pthread")
    guest(PREAMBLE + r"""
        as_json ledger.json --summary-mode file $calls ledger 700
        as_text ledger --summary-mode file $calls ledger 700
        printf %1000s >source
        as_json copy.json --summary-mode file $calls copy

        sh -c 'while :; do echo; sleep 0.5; done' >earlier & target=$!
        for option in -p -t; do
            as_text attached$option $option $target -e write --max-events 2
        done
        kill $target
        as_json late.json -D 3000 sh -c "$calls open early 1; sleep 6; $calls open late 1"

        record all.data $calls all
        record deep.data -g -e getppid $calls deep 3
        record counted.data $calls 25
        script="$calls 1 hunter\$((1 + 1)); $calls open kept 1"
        record with.data sh -c "$script"
        record without.data --no-command-lines sh -c "$script"
    """)
    check_the_summary_by_file(box)
    check_that_a_copy_counts_for_both_of_its_files(box)
    check_attaching_and_beginning_late(box)
    check_that_a_recording_keeps_paths_files_and_stacks(box)
    check_that_command_lines_can_be_left_out(box)
    check_that_perf_reads_past_the_messages(box)
