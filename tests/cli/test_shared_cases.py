"""Situations that users meet, each with a known right answer, from ../shared/cases."""
import shutil

import pytest
from harness import Box, need_shared
from lab import Guest

# Those that tacho gets right, and that need only the packages of the other tests.
CASES = """
    asm-no-cfi attach-main-thread-exited binary-deleted binary-replaced binary-replaced-no-build-id binary-replaced-uncached
    compressed-debug-zlib compressed-debug-zstd debug-frame-only deep-stack-two-callers diff-two-builds dwz
    jit-map-container-gone jit-map-container-running large-stack-frame lld-layout minidebuginfo mount-namespace-gone mutex-holder
    no-frame-pointers non-root-record non-root-stat-switches plt-sec recorder-killed split-dwarf stacks-after-exec
    stat-unsupported-leader stat-workload-crashes static-no-eh-frame-hdr thread-names trace-summary truncated-recording vdso
""".split()


@pytest.mark.once
@pytest.mark.parametrize("case", CASES)
def test_shared_case(box: Box, case: str) -> None:
    said = box.run(need_shared("cases/run"), case, env={**box.env, "PROFILER": str(box.program)}, status=None).stdout
    if said.startswith("skip"):
        pytest.skip(said.splitlines()[0])
    assert said.startswith(f"ok {case}\n"), said


def test_trace_paths(box: Box, guest: Guest) -> None:
    """In a guest, since it loads trace's BPF programs."""
    shutil.copytree(need_shared("cases"), box.path / "cases")  # the guest has its own /tmp, where ../shared may be
    said = guest("PROFILER=tacho TIMEOUT=500 cases/run trace-paths", status=None).stdout
    assert said.startswith("ok trace-paths\n"), said
