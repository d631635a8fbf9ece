"""Tracepoint samples print as libtraceevent and perf print them."""
import re

import pytest
from harness import BUILD, need, need_shared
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
