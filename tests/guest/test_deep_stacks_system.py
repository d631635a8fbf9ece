"""The BPF program on other kernels: on whole CPUs and cgroups, and on arm64."""
import re

from deep_stacks import FLAGS, wholeness
from recorded import closing_line, script


def test_whole_cpus_and_cgroups(box, guest):
    app = box.build("app", "deep.c", *FLAGS)
    guest(f"""
        record="tacho record -g -F 100"
        {app} thread 200 600000 & before=$!
        $record -a -o all.data -- sh -c 'sleep 0.5; {app} signal 100 300' 2>all.log
        tacho top -F 100 -g --stdio -d 0.5 >top.txt & top=$!
        until grep -qs ' in_thread' top.txt; do sleep 0.2; done
        kill $before $top; wait
        $record -C 1 -o one.data -- taskset -c 1 {app} main 200 300
        mkdir /sys/fs/cgroup/busy
        $record -e cpu-clock -a -G busy -o group.data -- sh -c 'echo $$ >/sys/fs/cgroup/busy/cgroup.procs; {app} main 200 300'
        $record --off-cpu -a -o waits.data -- {app} asleep 200 300
        sysctl -q kernel.perf_event_paranoid=2
        setpriv --bounding-set=-bpf,-sys_admin $record -a -o refused.data true 2>refused.log
    """)
    for name, place in ("one", "main"), ("group", "main"), ("waits", "asleep"):
        assert all(wholeness(box, place, 200, f"{name}.data"))
    written = closing_line((box.path / "all.log").read_text())
    assert len(script(box, "tid", "-i", "all.data")) == written.samples and not written.lost
    folded = box.tacho("export", "--format", "folded", "-i", "all.data", "-o", "-").stdout
    assert re.search(r";in_thread;work;reader;(descend;){200}read_leaf", folded)
    assert re.search(r";main;interrupted;.*;in_handler;work;reader;(descend;){100}read_leaf", folded)
    assert "-g follows frame pointers" in (box.path / "refused.log").read_text()


def test_arm64(box, guest):
    app = guest.build_arm64("app", "deep.c", *FLAGS, "-mbranch-protection=pac-ret")
    places = "main", "thread", "signal"
    guest(f"""
        for place in {" ".join(places)}; do tacho record -e cpu-clock:u -F 250 -g -o $place.data {app} $place 200 100; done
        tacho record -e cycles -c 4000000 -g -a -o cycles.data {app} thread 200 100
    """, arm64=True, packages="libbpf1")
    for place in places:
        assert all(wholeness(box, place, 200, f"{place}.data"))
    assert all(wholeness(box, "thread", 200, "cycles.data"))
