"""Kernel locks on all CPUs, on a kernel that lists its variables."""
import json
import re


def test_static_locks_are_named_and_the_figures_equal_perfs(box, guest):
    box.build("app", "kernel_locks.c", "-pthread")
    # A move between cgroups sleeps with cgroup_mutex held, so the others that start with it must wait.
    guest("""
        mkdir /sys/fs/cgroup/moved
        tacho lock record -a -o perf.data -- sh -c 'for round in 1 2 3 4 5; do
            for i in 1 2 3 4; do echo 0 >/sys/fs/cgroup/moved/cgroup.procs & done; wait; sleep 0.1; done; ./app'
        tacho lock contention -l --json >locks
        tacho lock contention -t >ours
        perf lock contention -t >theirs 2>&1
        grep -i ' [bd] ' /proc/kallsyms >variables
    """)
    starts = {name: int(address, 16) for address, _, name, *_ in map(str.split, (box.path / "variables").read_text().splitlines())}
    found = json.loads((box.path / "locks").read_text())
    named = [row for row in found["rows"] if row["symbol"]]
    assert "cgroup_mutex" in {row["symbol"] for row in named} and not found["lost"]
    for row in named:
        name, _, offset = row["symbol"].partition("+")
        assert starts[name] + int(offset or "0", 16) == int(row["address"], 16)

    # perf takes the idle tasks of all CPUs for one thread, and counts waits that did not end.
    ours, theirs = ({line[50:63]: line[:10] for line in (box.path / name).read_text().splitlines() if re.match(r" +\d.* app$| +\d.* :\d+$", line)}
                    for name in ("ours", "theirs"))
    assert ours and ours.items() <= theirs.items()
