"""record on processes that already run."""
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import need_root
from recorded import CLOCK, Recorder, leaves, let_run, mostly, record, script, stacks, wait_until


def start_crowd(box, *arguments, **options):
    process = box.start(box.build("crowd", "crowd.c", "-pthread", "-fomit-frame-pointer"), *arguments, **options)
    wait_until((box.path / "ready").exists)
    return process


def watch(box, process, *arguments):
    recorder = Recorder(box, *CLOCK, *arguments)
    let_run(process, 0.06)
    return recorder.interrupt()


@pytest.mark.threads
@pytest.mark.parametrize("kind", ["idle", "orphan"])
def test_names_and_stacks(box, kind):
    crowd = start_crowd(box, kind)
    watch(box, crowd, "-g", "-p", crowd.pid)
    assert mostly(Counter((stack[0], len(stack) >= 3) for stack in stacks(box)), ("hot", True))
    assert {words[0] for words in script(box, "comm")} == {"crowd"}


def test_one_thread(box):
    crowd = start_crowd(box, "idle")
    assert watch(box, crowd, "-t", crowd.pid).samples == 0
    worker, = set(os.listdir(f"/proc/{crowd.pid}/task")) - {str(crowd.pid)}
    (box.path / "perf.data").unlink()
    watch(box, crowd, "-t", worker)
    assert mostly(leaves(box), "hot")


def test_one_user(box):
    need_root()
    user = 2000000000 + os.getpid()
    box.path.chmod(0o777)
    crowd = start_crowd(box, "idle", user=user)
    watch(box, crowd, "-u", user)
    assert {words[0] for words in script(box, "pid")} == {str(crowd.pid)}


def test_ends_with_its_target_and_spares_it_otherwise(box):
    target = box.start("sleep", 100)
    record(box, *CLOCK, "-p", target.pid, "--", "sleep", 0.01)
    record(box, *CLOCK, "-p", target.pid, "--duration", "10ms")
    assert target.poll() is None
    recorder = Recorder(box, *CLOCK, "-p", target.pid, output="last")
    target.kill()
    assert recorder.wait().lost == 0


def test_two_thousand_threads_under_a_low_file_limit(box):
    crowd = start_crowd(box, "idle", 2000)
    box.prefix = ["prlimit", "--nofile=1024:"]
    watch(box, crowd, "-p", crowd.pid)
    assert mostly(leaves(box), "hot")
    box.prefix = ["prlimit", "--nofile=1024:1024"]
    assert "too many open files" in box.tacho("record", *CLOCK, "-p", crowd.pid, "true", status=1).stderr


def test_threads_that_come_and_go(box):
    crowd = start_crowd(box, "churn")

    def attach():
        written = record(box, "-e", "{cpu-clock,page-faults}", "--no-symbols", "-B", "-p", crowd.pid, "sleep", 0.02)
        assert script(box, "comm,pid", perf=box.program) == [["crowd", str(crowd.pid)]] * written.samples
        return written.samples

    for _ in range(15):
        attach()
    wait_until(attach)  # on a busy machine the threads may not run in so short a time


def test_threads_born_during_the_attach_are_sampled_exactly_once(box):
    crowd = start_crowd(box, "late", 500, stdout=subprocess.PIPE)
    recorder = Recorder(box, "-e", "page-faults:u", "-c", 1, "-p", crowd.pid)
    (box.path / "go").touch()
    workers = int(crowd.communicate()[0])
    assert recorder.wait().lost == 0
    touched = Counter(words[0] for words in script(box, "tid,ip,sym") if words[-1] == "touch")
    assert len(touched) == workers and set(touched.values()) == {10}


def test_the_proc_of_another_pid_namespace_is_refused(box):
    """There, the target's id would lead to the name and the mappings of a stranger."""
    if box.run("unshare", "-pf", "true", status=None).returncode:
        pytest.skip("needs pid namespaces")
    for verb in "record", "stat":
        done = box.run("unshare", "-pf", "sh", "-c", f'"$0" {verb} -e task-clock -o out -p $$ true; exit', box.program, status=1)
        assert "under its own id" in done.stderr


def test_slow_maps_time_out_with_a_note(box):
    crowd = start_crowd(box, "maps")
    written = watch(box, crowd, "-p", crowd.pid, "--proc-map-timeout", 1)
    assert "--proc-map-timeout" in written.messages and written.samples > 100


@pytest.mark.threads
def test_samples_do_not_wait_for_the_mappings_and_still_get_their_names(box, perf):
    crowd = start_crowd(box, "maps")

    def samples_came_first():
        watch(box, crowd, "-p", crowd.pid, "--proc-map-timeout", 60000)
        return "PERF_RECORD_SAMPLE" in box.tacho("report", "-D").stdout.split("PERF_RECORD_MMAP2")[0]

    wait_until(samples_came_first)
    assert leaves(box, perf=perf) == leaves(box, perf=box.program) and "[unknown]" not in leaves(box, perf=perf)


def start_stalled_recorder(box, *arguments, pid):
    """Its reading of /proc never ends: the maps of the first process are a FIFO without a writer."""
    need_root()
    if box.run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    first = box.start("sleep", 600).pid
    os.mkfifo(box.path / "silent")
    wait_until(lambda: "nanosleep" in Path(f"/proc/{first}/wchan").read_text())
    box.prefix = ["unshare", "-m", "sh", "-c", f'mount --bind silent /proc/{first}/task/{first}/maps && exec "$@"', "sh"]
    recorder = Recorder(box, *arguments, "-p", f"{first},{pid}")
    box.prefix = []
    return recorder


@pytest.mark.threads
def test_a_kill_while_proc_is_read_leaves_the_samples_with_whole_stacks(box):
    app = box.start(box.build("app", "chain.c", "-fomit-frame-pointer", "-DMS=60000"))
    let_run(app, 0.02)
    recorder = start_stalled_recorder(box, *CLOCK, "-g", pid=app.pid)
    wait_until(lambda: len(stacks(box, perf=box.program)) > 100)
    recorder.process.kill()
    assert "FINISHED_INIT" not in box.tacho("report", "--stats").stdout
    found = stacks(box)
    assert sum(stack[:4] == ["hot", "middle", "outer", "main"] for stack in found) > 0.8 * len(found) > 80


def test_a_kill_while_proc_is_read_leaves_late_threads_sampled_exactly_once(box):
    crowd = start_crowd(box, "late", 200, stdout=subprocess.PIPE)
    recorder = start_stalled_recorder(box, "-e", "page-faults:u", "-c", 1, "--call-graph", "unwind,256", pid=crowd.pid)
    (box.path / "go").touch()
    workers = int(crowd.communicate()[0])

    def touched():
        return Counter(words[0] for words in script(box, "tid,ip,sym", perf=box.program) if words[-1] == "touch")

    wait_until(lambda: sum(touched().values()) >= 10 * workers)
    recorder.process.kill()
    assert len(touched()) == workers and set(touched().values()) == {10}
