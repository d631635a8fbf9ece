"""A recording needs nothing but itself, whatever happens to its programs or its recorder."""
import shutil
import signal
from collections import Counter

import pytest
from recorded import CLOCK, Recorder, let_run, mostly, record, wait_until
from tracing import mount_tracefs


def own_leaves(box, *arguments):
    output = box.tacho("script", "-G", "-F", "ip,sym", *arguments).stdout
    return Counter(line.split()[1] for line in output.splitlines() if line.strip())


@pytest.mark.parametrize("mode", ["unwind", "dwarf"])
def test_stacks_lines_and_inlined_calls_outlive_the_binary(box, mode):
    record(box, *CLOCK, "-F", 999, "--call-graph", mode, box.build("app", "inlined.c", "-g", "-fomit-frame-pointer", "-DMS=60"))
    before = box.tacho("script", "-F", "ip,sym,srcline").stdout
    (box.path / "app").unlink()
    shutil.rmtree(box.path / "home/.debug")
    assert box.tacho("script", "-F", "ip,sym,srcline").stdout == before
    assert all(before.count(text) > 30 for text in ("inner_step", "inlined.c:", "main"))


def test_binary_without_build_id_overwritten_during_the_recording(box):
    for name in "first", "second":
        box.build(name, "chain.c", "-Wl,--build-id=none", "-DMS=200", f"-Dhot=hot_{name}")
    record(box, *CLOCK, "sh", "-c", "for name in first second; do cp $name app; ./app; done")
    found = own_leaves(box)
    assert min(found["hot_first"], found["hot_second"]) > 0.4 * sum(found.values())


def test_output_moved_away_by_the_workload(box):
    app = box.build("app", "chain.c", "-DMS=50")
    record(box, *CLOCK, "-N", "sh", "-c", f"{app}; until mv perf.data moved; do :; done; echo other >perf.data")
    (box.path / "app").unlink()
    assert mostly(own_leaves(box, "-i", "moved"), "hot") and (box.path / "perf.data").read_text() == "other\n"


def test_killed_and_compressed_with_tracepoints(box):
    mount_tracefs(box)
    app = box.start(box.build("app", "chain.c", "-DMS=60000"))
    recorder = Recorder(box, "-z", "-e", "cpu-clock/name=ticks/u,sched:sched_switch", "-p", app.pid)
    let_run(app, 0.05)
    app.send_signal(signal.SIGSTOP)
    wait_until(lambda: "prev_state=T" in box.tacho("script", status=None).stdout)
    recorder.process.kill()
    recorder.process.wait()
    output = box.tacho("script").stdout
    assert output.count("ticks:") > 100 and "prev_comm=app" in output and " hot+" in output
