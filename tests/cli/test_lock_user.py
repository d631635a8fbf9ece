"""`lock contention --user`, on programs in which one function keeps another waiting a known number of times."""
import json
import re

import pytest
from harness import WORKLOADS, need, need_root
from recordings import IN_USER, SWITCH_OUT, USUAL, Event, Field, Flag, Mode, Recording

ROUNDS, LEAST_WAIT = 5, 10e6


def build(box, *flags):
    return box.build("app", "user_locks.c", "-pthread", "-fomit-frame-pointer", *flags)


def record(box, *words):
    need_root()
    return box.tacho("record", "--off-cpu", *words).stdout


def locks(box, *options):
    return json.loads(box.tacho("lock", "contention", "--user", "--json", *options).stdout)


def functions(parts):
    return {part["functions"]: part["count"] for part in parts}


def the_lock(found, name):
    row, = (row for row in found["rows"] if re.fullmatch(name, row["lock"]))
    return row


@pytest.mark.parametrize("kind, name, lock_type", [
    ("mutex", "cache_lock", "mutex"), ("pi", "cache_lock", "mutex"), ("member", r"server\+0x10000", "mutex"),
    ("heap", r"\[(heap|anon)\]\+0x\w+ at 0x\w+", "mutex"), ("rwlock", "table_lock", "rwlock"), ("semaphore", "tickets", "semaphore")])
def test_the_lock_its_waiter_and_its_holder_are_named_without_the_program(box, kind, name, lock_type):
    spent = int(record(box, "-N", build(box), kind))
    (box.path / "app").unlink()
    found = locks(box)
    row = the_lock(found, name)
    assert (row["type"], row["count"], row["is_variable"]) == (lock_type, ROUNDS, kind != "heap")
    assert LEAST_WAIT <= row["min_ns"] <= row["max_ns"] < row["total_ns"] <= spent
    assert re.fullmatch("take < .*main", *functions(row["waiters"]))
    assert functions(row["holders"]) == {"hold < holder": ROUNDS}


@pytest.mark.parametrize("kind, memory", [("shared", ".*/memory"), ("inherited", "/dev/zero.*")])
def test_a_lock_in_shared_memory_is_one_row_for_all_processes(box, kind, memory):
    record(box, build(box), kind)
    row = the_lock(locks(box), memory + r"\+0x140")
    assert (row["count"], row["pid"]) == (2 * ROUNDS, None)
    assert sum(count for name, count in functions(row["holders"]).items()
               if re.fullmatch(r"hold < holder .*\(in another process: app\)", name)) == 2 * ROUNDS


@pytest.mark.parametrize("libc_has_symbols", [True, False])
def test_the_wait_for_a_signal_stands_apart_from_that_for_the_mutex_after_it(box, libc_has_symbols):
    app = build(box)
    if not libc_has_symbols:
        need("unshare")
        box.prefix = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /usr/lib/debug; exec "$@"', "sh"]
    record(box, app, "condvar")
    found = locks(box)
    idle, = (row for row in found["idle"] if row["lock"] == "has_work")
    assert (idle["type"], idle["count"], functions(idle["wakers"])) == ("condvar", ROUNDS, {"hold < holder": ROUNDS})
    assert [(row["lock"], row["type"]) for row in found["rows"]] == [("cache_lock", "mutex")]
    text = box.tacho("lock", "contention", "--user").stdout
    assert re.search(r"holder is inferred.*cache_lock\n.* waiter +take .*\n.* holder +hold .*# Idle.*has_work\n", text, re.S)


@pytest.mark.once
@pytest.mark.parametrize("language, names", [("cc", ("store::cache_lock", "store::table_lock")),
                                             ("rs", ("user_locks::CACHE_LOCK", "user_locks::TABLE_LOCK"))])
def test_locks_of_other_languages(box, language, names):
    if language == "cc":
        box.build("app", "user_locks.cc", "-g", "-std=c++17", "-pthread", compiler="g++")
    else:
        need("rustc")
        box.run("rustc", "-O", "-g", "--edition=2021", WORKLOADS / "user_locks.rs", "-o", "app", env=None)
    record(box, "./app")
    found = locks(box, "--max-stack", 1)
    for name, lock_type in zip(names, ("mutex", "rwlock")):
        row = the_lock(found, name)
        assert (row["type"], row["count"]) == (lock_type, ROUNDS)
        assert re.search(r"\btake\b", *functions(row["waiters"])) and re.search(r"\bhold\b", *functions(row["holders"]))


def test_filters_threads_and_jobs(box):
    record(box, build(box), "condvar")
    for options in ("-L", "cache_lock"), ("-Y", "mutex"), ("-S", "cond_wait", "-Y", "mutex,join"):
        found = locks(box, *options)
        assert [row["lock"] for row in found["rows"] + found["idle"]] == ["cache_lock"]
    whole = locks(box)
    thread, = locks(box, "-t")["rows"]
    row, = whole["rows"]
    assert (thread["tid"], thread["comm"], thread["total_ns"]) == (row["pid"], "app", row["total_ns"])
    assert locks(box, "--jobs", 1) == locks(box, "--jobs", 3) == whole


def test_an_ordinary_user_gets_the_sleeps_by_thread_and_the_reason(box):
    app = build(box)
    box.drop_root()
    box.tacho("record", "--off-cpu", app, "mutex")
    found = locks(box)
    assert not found["rows"] and len(found["unexplained"]) == 2
    assert min(row["total_ns"] for row in found["unexplained"]) >= ROUNDS * LEAST_WAIT
    assert any("without a stack" in note and "CAP_PERFMON" in note for note in found["notes"])


def test_a_recording_without_arguments_and_wakeups_gives_the_waiters_and_says_what_it_lacks(box):
    app = box.path / build(box, "-static")
    address = {name: int(value, 16) + 1 for value, name in
               re.findall(r"(?m)^(\w+) \w (take|pthread_mutex_lock|pthread_cond_wait|read)$", box.run("nm", app).stdout)}
    fields, flags = USUAL | Field.CALLCHAIN, Flag.SAMPLE_ID_ALL | Flag.INHERIT
    made = Recording(Event(fields=fields, flags=flags), Event("off-cpu-switches", fields, flags, config=3))
    made.mmap(1, 10, 0x400000, str(app), length=1 << 20)
    for time, leaf in (100, "pthread_mutex_lock"), (200, "pthread_cond_wait"), (300, "read"):
        made.sample(time, 10, address[leaf], event=1, mode=Mode.KERNEL, chain=(IN_USER, address[leaf], address["take"]))
        made.switch(time, 10, SWITCH_OUT)
        made.switch(time + 70, 10)
    (box.path / "perf.data").write_bytes(made.as_file())
    found = locks(box, "--symfs", "/")
    (row,), (idle,) = found["rows"], found["idle"]
    assert (row["lock"], row["type"], row["total_ns"], idle["type"]) == ("[address unknown]", "mutex", 70, "condvar")
    assert (functions(row["waiters"]), functions(row["holders"])) == ({"take": 1}, {"[not seen]": 1})
    assert all(any(text in note for note in found["notes"]) for text in ("traced to a lock", "holders are unknown"))


@pytest.mark.once
def test_a_waiter_in_python_is_named_by_its_python_function(box, bpf):
    need("/usr/bin/python3")
    (box.path / "turns.py").write_text("""import threading, time
lock = threading.Lock()
def take():
    with lock: pass
def hold():
    with lock:
        threading.Thread(target=take).start()
        time.sleep(0.2)
hold()
""")
    record(box, "/usr/bin/python3", "turns.py")
    top = locks(box, "--max-stack", 1, "-k", "wait_max", "-S", "py::take")["rows"][0]
    assert top["type"] == "semaphore"
    assert re.match("py::take:", *functions(top["waiters"]))
