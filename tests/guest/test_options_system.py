"""The rarer options of record, stat, trace and lock that need a whole machine."""
import json
import re
from collections import Counter

from counts import json_lines


def test_cgroups_threads_and_the_kernels_code(box, guest):
    box.build("app", "known_counts.c")
    box.build("locks", "kernel_locks.c", "-pthread")
    guest("""
        GETPPID=syscalls:sys_enter_getppid
        mkdir -p /sys/fs/cgroup/jobs/{a,b}
        echo 'echo $$ >/sys/fs/cgroup/jobs/$1/cgroup.procs; shift; exec "$@"' >inside
        both='sh inside a ./app 30; sh inside b ./app 50'
        tacho stat -j -o each -e $GETPPID --for-each-cgroup '^jobs' -- sh -c "$both"
        mkfifo /dev/shm/go /dev/shm/done
        (read _ </dev/shm/go; ./app 70; echo >/dev/shm/done) & echo $! >waiter
        tacho stat -j -o threads -a --per-thread -e $GETPPID -- sh -c 'echo >/dev/shm/go; read _ </dev/shm/done'
        tacho record -a --all-cgroups -e $GETPPID --no-symbols --kcore -o kept -- sh -c "$both"
        tacho record -a --all-cgroups -e $GETPPID --no-symbols --kcore -o kept -- sh -c "$both"
        perf report -i kept -s cgroup -n --stdio >perfs
        grep -m1 ' schedule$' /proc/kallsyms >symbol
        start=0x$(cut -d' ' -f1 symbol)
        for file in /proc/kcore kept/kcore_dir/kcore; do
            objdump -s --start-address=$start --stop-address=$(printf %#x $((start + 64))) $file | grep '^ f' | cut -c1-54 >$(basename $(dirname $file)).code
        done
        tacho trace --json -o calls --summary-mode cgroup -e getppid -- sh -c "$both"
        tacho lock contention -ab --lock-cgroup -G jobs --json -- sh inside a ./locks >waits
    """)

    def read(name):
        return (box.path / name).read_text()

    assert {line["cgroup"]: float(line["counter-value"]) for line in json_lines(read("each"))} == {"jobs": 80, "jobs/a": 30, "jobs/b": 50}
    assert [(line["thread"], float(line["counter-value"])) for line in json_lines(read("threads"))] == [(f"bash-{read('waiter').strip()}", 70)]
    paths = Counter(re.findall(r"/jobs/\w", box.tacho("script", "-i", "kept", "-F", "comm,cgroup").stdout))
    assert paths == {"/jobs/a": 30, "/jobs/b": 50} and "/jobs/b" in read("perfs")
    assert read("proc.code") == read("kcore_dir.code") != "" and read("symbol") in read("kept/kcore_dir/kallsyms")
    calls = {group["cgroup"]: group["syscalls"][0]["calls"] for group in json.loads(read("calls").splitlines()[-1])["cgroups"]}
    assert (calls["/jobs/a"], calls["/jobs/b"]) == (30, 50)
    assert [row["cgroup"] for row in json.loads(read("waits"))["rows"]] == ["/jobs/a"]
