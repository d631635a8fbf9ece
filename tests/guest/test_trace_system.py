"""trace on whole machines and cgroups, on arm64, and that its BPF programs read only their targets."""
import re

from syscall_traces import assert_known_calls, opened_in, rows_in


def test_only_targets_are_read(box, guest):
    box.build("calls", "calls.c", "-static", "-pthread")
    guest("""
        ./calls poll bystander-secret & other=$!
        tacho trace record -o command.data ./calls tasks
        tacho trace --json -i command.data -o command
        unshare -pf --mount-proc tacho trace record -o inside.data ./calls tasks
        tacho trace --json -i inside.data -o inside
        tacho trace record -i -o alone.data ./calls tasks

        ./calls poll attached & attached=$!
        tacho trace record -o attached.data -p $attached sleep 1
        tacho trace --json -i attached.data -o attached
        kill $attached

        # The id of a target that has ended goes to a stranger.
        mkfifo /tmp/ended /tmp/reused
        tacho trace record -o reuse.data bash -c './calls open first-holder 1 & wait; echo $! >/tmp/ended; read </tmp/reused' & tracing=$!
        read id </tmp/ended
        echo $((id - 1)) >/proc/sys/kernel/ns_last_pid
        ./calls open second-holder-secret 1 & test $! = $id
        wait $!; echo >/tmp/reused; wait $tracing

        mkdir /sys/fs/cgroup/busy
        tacho trace record -o cgroup.data -G busy -- \\
            sh -c './calls open outside 1; echo $$ >/sys/fs/cgroup/busy/cgroup.procs; exec ./calls open member 7'
        tacho trace --json -i cgroup.data -o cgroup
        tacho trace -s -G busy -o cgroup-summary -- sh -c './calls 50; echo $$ >/sys/fs/cgroup/busy/cgroup.procs; exec ./calls 1000'
        tacho trace --json -a -e openat -o all -- sh -c './calls open anybody 3; sleep 0.3'
        tacho trace -a -o everything -- sleep 0.3
        tacho trace record --no-strings -C 0 -o one-cpu.data -- ./calls 1
        tacho trace -s -i one-cpu.data 2>one-cpu
        taskset 1 tacho trace -s ./calls 1 2>pinned
        kill $other
    """)
    text = lambda name: (box.path / name).read_text()
    for name in "command", "inside", "alone", "attached", "reuse", "cgroup":
        assert b"-secret" not in (box.path / f"{name}.data").read_bytes(), name
    assert b"in-child" not in (box.path / "alone.data").read_bytes()
    assert b"first-holder" in (box.path / "reuse.data").read_bytes()
    assert opened_in(text("command")) == opened_in(text("inside")) == ["in-child", "in-thread", "after-exec"]
    assert opened_in(text("attached")).count("attached") >= 5
    assert opened_in(text("cgroup")) == ["member"] * 7
    assert rows_in(text("cgroup-summary"))["getppid"][0] == 1000
    assert opened_in(text("all")).count("anybody") == 3 and "bystander-secret" in opened_in(text("all"))
    assert "another CPU" in text("one-cpu") and "another CPU" not in text("pinned")
    assert "sleep/" in text("everything") and not re.search(r"tacho/\d+ (write|poll)\(", text("everything"))


def test_arm64(box, guest):
    guest.build_arm64("calls", "calls.c", "-pthread")
    guest("""
        tacho trace record -o all.data ./calls all
        tacho trace -s -o summary ./calls 100
    """, arm64=True)
    assert rows_in((box.path / "summary").read_text())["getppid"][:2] == (100, 0)
    shown = box.tacho("trace", "-i", "all.data").stderr
    assert re.search(r"openat\(.*flags: RDONLY\|DIRECTORY\)", shown) and re.search(r"kill\(pid: \d+, sig: USR1\)", shown)
