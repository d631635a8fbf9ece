"""Tracepoint samples print as libtraceevent and perf print them."""
import os
import re
import shutil

import pytest
from harness import BUILD, NEWEST_PERF, need, need_root, need_shared
from tracing import mount_tracefs

# What libtraceevent is known to misprint; see docs/tracepoints.md. test_tracefmt.c covers these.
LIBRARY_MISPRINTS = re.compile("|".join([
    r"\{[^{}\"]*\b[A-Za-z_]*[A-Z]{2}\w*[^{}\"]*, \"",  # an enumerator without its value
    r"<< \(?63",  # the top flag
    r"%c|%\*pb",
    r"REC->\w+ < \(\(\(|__print_flags\(REC->\w+ & \(0x|\"nested_cr3",  # precedence
    r"__print_array",  # without braces in version 1.7
]))


def compare_with_library(output):
    """Returns the names of all formats, and of those that were compared."""
    lines = output.split("\n")
    formats, compared = {}, set()
    for title, theirs, ours in zip(lines[::3], lines[1::3], lines[2::3]):
        name, _, text = title.partition(" ")
        if name not in formats:
            formats[name] = LIBRARY_MISPRINTS.search(text)
        if ours.startswith("[FAILED TO PARSE]"):
            assert theirs == "FAILED", name
        elif theirs != "FAILED" and not formats[name]:
            assert ours.split() == theirs.split(), name  # it does not pad a value that has no name
            compared.add(name)
    return set(formats), compared


@pytest.mark.once
def test_every_format_of_this_kernel_agrees_with_libtraceevent(box):
    mount_tracefs(box)
    done = box.run(*box.prefix, BUILD / "tests/trace_oracle", 20)
    formats, compared = compare_with_library(done.stdout)
    assert done.stderr == ""
    assert {"sched:sched_switch", "raw_syscalls:sys_enter", "kmem:kfree"} <= compared
    assert len(compared) > 0.85 * len(formats)


@pytest.mark.parametrize("name", ["curt-tracepoint-ppc64le-4.13", "damo-tracepoint-5.12", "haskell-args",
                                  "perfparser-probe-stream", "android-tracepoint-event", "tracepoints-pipe"])
def test_formats_of_other_kernels_agree_with_libtraceevent(box, name):
    need("zstd")
    box.run("zstd", "-d", need_shared(f"corpus/{name}.data.zst"), "-o", "in.data")
    _, compared = compare_with_library(box.run(BUILD / "tests/trace_oracle", 50, box.path / "in.data").stdout)
    assert compared


EVENTS = ("sched:sched_switch,sched:sched_process_exec,sched:sched_process_fork,sched:sched_wakeup_new,kmem:kmalloc,"
          "kmem:kfree,exceptions:page_fault_user,raw_syscalls:*,syscalls:sys_enter_openat,signal:signal_generate,"
          "rcu:rcu_utilization,tlb:tlb_flush,task:task_rename")


def printable(name):
    text = name.decode(errors="backslashreplace")
    return re.sub("[\0-\x1f\x7f-\x9f]", lambda found: "".join(f"\\x{byte:02x}" for byte in found[0].encode()), text).encode()


def traces(box, program):
    printed = box.run(program, "script", "-i", "perf.data", "-F", "time,event,trace", text=False).stdout
    if program != box.program:  # the next task is anyone's, and perf prints any name as it is
        printed = re.sub(rb"(?s)(?<=next_comm=).{1,16}?(?= next_pid=)", lambda found: printable(found[0]), printed)
    return [line.split() for line in printed.decode(errors="replace").splitlines()]


@pytest.mark.threads
@pytest.mark.parametrize("recorder", ["tacho", "perf"])
def test_a_real_recording_prints_as_in_perf(box, perf, recorder):
    if os.uname().machine != "x86_64":
        pytest.skip("needs x86-64's tracepoints")
    mount_tracefs(box)
    box.run(*box.prefix, box.program if recorder == "tacho" else perf, "record", "-o", "perf.data", "-e", EVENTS,
            "sh", "-c", "sleep 0.01; ls / >/dev/null")
    ours = traces(box, box.program)
    assert sorted(ours) == sorted(traces(box, perf))
    assert len({line[1] for line in ours}) > 10
    assert any(re.fullmatch(r"call_site=[a-z_]\w+\+0x\w+", line[2]) for line in ours)


def test_a_file_name_cannot_reach_the_terminal(box):
    mount_tracefs(box)
    shutil.copy(shutil.which("true"), box.path / "\033[2J\n")
    box.tacho("record", "-e", "sched:sched_process_exec", "./\033[2J\n")
    printed = box.tacho("script").stdout
    assert "filename=./\\x1b[2J\\x0a pid=" in printed and "\033" not in printed and printed.count("\n") == 1


@pytest.mark.parametrize("name", ["curt-tracepoint-ppc64le-4.13", "damo-tracepoint-5.12", "haskell-args",
                                  "perfparser-probe-file", "tracepoints-tracepoint-6.6"])
def test_recordings_of_other_kernels_print_as_in_perf(box, name):
    perf = NEWEST_PERF if name.startswith("tracepoints") else "perf"  # neither reads them all
    need("zstd", perf)
    box.run("zstd", "-d", need_shared(f"corpus/{name}.data.zst"), "-o", "perf.data")
    assert sorted(traces(box, box.program)) == sorted(traces(box, perf)) != []


def rows(box, program, *options):
    lines = box.run(program, "report", "-i", "perf.data", "--stdio", "-n", *options).stdout.splitlines()
    return sorted(line.split() for line in lines if line.strip() and not line.startswith("#"))


@pytest.mark.parametrize("keys", [[], ["-s", "trace"], ["-s", "gfp_flags,call_site"], ["-s", "comm,kmem:kmalloc.bytes_req"]],
                         ids=["default", "trace", "fields", "qualified"])
def test_a_report_groups_as_perfs_does(box, perf, keys):
    mount_tracefs(box)
    box.tacho("record", "-e", "kmem:kmalloc", "sh", "-c", "ls / >/dev/null; :")
    ours = rows(box, box.program, *keys)
    assert ours == rows(box, perf, *keys) and len(ours) > 3


@pytest.mark.threads
def test_a_field_key_counts_what_the_workload_did(box):
    mount_tracefs(box)
    box.tacho("record", "-e", "syscalls:sys_exit_write", "sh", "-c",
              "dd if=/dev/zero of=/dev/null status=none bs=17 count=30; dd if=/dev/zero of=/dev/null status=none bs=5 count=10")
    assert rows(box, box.program, "-s", "ret") == [["25.00%", "10", "0x5"], ["75.00%", "30", "0x11"]]


@pytest.mark.parametrize("name", ["latency", "cmdline"])
def test_a_field_keeps_a_name_that_a_newer_column_has_too(box, name):
    mount_tracefs(box)
    pid = box.tacho("record", "-e", "sched:sched_process_exec", "sh", "-c", "echo $$").stdout.strip()
    file = box.path / "perf.data"
    file.write_bytes(file.read_bytes().replace(b"old_pid", name.encode()))
    assert rows(box, box.program, "-s", name) == [["100.00%", "1", pid]]


def test_tracefs_is_mounted_where_nobody_else_sees_it(box):
    need_root()
    need("unshare")
    box.prefix = ["unshare", "-m", "sh", "-c", 'umount -a -t tracefs,debugfs; exec "$@"', "sh"]
    look = "grep -c tracefs /proc/self/mounts /proc/$PPID/mounts; ls /proc/self/fd/*/events"
    done = box.tacho("record", "-e", "sched:sched_process_exit", "sh", "-c", look, status=2)
    assert re.findall(r":(\d+)", done.stdout) == ["0", "0"] and "sched" not in done.stdout
    assert "comm=grep" in box.tacho("script").stdout
    assert "sched:sched_switch" in box.tacho("list", "tracepoint").stdout
