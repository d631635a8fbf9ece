"""What record may do only on a machine of its own: whole CPUs, cgroups, and a real PMU driver."""
import json
import re
from collections import Counter

import pytest
from recorded import closing_line, leaves, script, stacks


def summary(box, path):
    return json.loads(box.tacho("report", "--json", "-s", "comm", "-i", path).stdout)


def test_whole_cpus_and_cgroups(box, guest):
    app = box.build("app", "touch_pages.c")
    guest(f"""
        tacho record -a -g -F 500 -o all.data -- ls -lR /usr/include/linux >/dev/null 2>all.log
        cp /proc/kallsyms kallsyms
        clock="taskset -c 1 tacho record -a -C 0 -e cpu-clock -F 250 --no-symbols"
        $clock -o idle.data sleep 0.5
        while :; do :; done & spinner=$!
        taskset -p 1 $spinner
        $clock -o busy.data sleep 0.5
        kill $spinner
        faults="tacho record -e page-faults:u -c 1 --no-symbols"
        $faults -C 1 -o one.data -- sh -c 'taskset -c 0 {app} 100; taskset -c 1 {app} 20'
        mkdir /sys/fs/cgroup/busy
        $faults -a -G busy -o group.data -- sh -c '{app} 100; echo $$ >/sys/fs/cgroup/busy/cgroup.procs; {app} 30'
        $faults -G absent true 2>absent.log || [ $? = 1 ]
        tacho record -a -e syscalls:sys_enter_write --exclude-perf --no-symbols -o writes.data -- sh -c 'sleep 0.5; echo'
        mkfifo /dev/shm/ctl /dev/shm/ack
        taskset -c 0 tacho record -C 0 -e syscalls:sys_enter_ioctl --overwrite --control fifo:/dev/shm/ctl,/dev/shm/ack \\
            --no-symbols -o paused.data -- sh -c 'echo snapshot >/dev/shm/ctl; read done </dev/shm/ack' 2>paused.log
        mkdir small; mount -t tmpfs -o size=64k none small
        $faults -o small/full.data {app} 10000 2>full.log || [ $? = 1 ]
        cp small/full.data .
        sysctl -q kernel.perf_event_max_sample_rate=250
        tacho record -e cpu-clock -c 100000 --no-symbols -o throttled.data {app} 10000 2>throttled.log
        online=/sys/devices/system/cpu/cpu1/online
        $faults -a -o returned.data -- sh -c "echo 0 >$online; echo 1 >$online; taskset -c 1 {app} 20"
    """)
    idle, busy = summary(box, "idle.data"), summary(box, "busy.data")
    assert idle["busy"]["cpus"] == [0] and idle["busy"]["percent"] < 75 < busy["busy"]["percent"]
    assert "other work" in str(busy["notes"]) and "other work" not in str(summary(box, "one.data")["notes"])
    everything = "-i", "all.data", "--kallsyms", "kallsyms"
    assert len(script(box, "tid", *everything)) == closing_line((box.path / "all.log").read_text()).samples
    functions = {function for stack in stacks(box, *everything) for function in stack}
    assert {"do_syscall_64", "p9_client_rpc"} <= functions
    assert "[9pnet]" in box.run("perf", "script", *everything).stdout
    assert leaves(box, "-i", "one.data")["touch"] == 20
    assert leaves(box, "-i", "group.data")["touch"] == 30
    writers = {words[0] for words in script(box, "comm", "-i", "writes.data")}
    assert "sh" in writers and not any(name.startswith("tacho") for name in writers)
    assert "cgroup 'absent'" in (box.path / "absent.log").read_text()
    # The call that ends the buffer's pause is itself a sample.
    assert "while its snapshot is copied" in (box.path / "paused.log").read_text()
    assert "smaller -m" in str(summary(box, "paused.data")["notes"])
    assert "what ran on CPU 1 is missing" in str(summary(box, "returned.data")["notes"])
    assert not leaves(box, "-i", "returned.data")["touch"]
    assert "No space left" in (box.path / "full.log").read_text()
    assert leaves(box, "-i", "full.data")["touch"] > 1000
    throttles = re.search(r" THROTTLE events: +(\d+)", box.run("perf", "report", "--stats", "-i", "throttled.data").stdout)[1]
    assert f"throttled sampling {throttles} times" in (box.path / "throttled.log").read_text()


def test_waits_of_the_whole_machine(box, guest):
    app = box.build("waiter", "waiter.c", "-fomit-frame-pointer")
    guest(f"""
        cp /bin/sleep dormant; ./dormant 1000 &
        until grep -q nanosleep /proc/$!/wchan; do sleep 0.1; done
        tacho record -a --off-cpu -F 200 --no-symbols -o all.data -- {app} 100 500 2 >truth 2>log
    """)
    assert closing_line((box.path / "log").read_text()).lost == 0
    document = json.loads(box.tacho("report", "-i", "all.data", "--json", "-s", "comm,symbol").stdout)
    below = {tuple(row["keys"].values()): row["children"]["period"] for row in document["events"][0]["rows"]}
    _, asleep, lifetime = map(int, (box.path / "truth").read_text().split())
    assert below["waiter", "rest"] == pytest.approx(asleep, rel=0.05)
    assert below["dormant", "[already waiting]"] > lifetime
    assert not any("left out" in note for note in document["notes"])
    assert not any(comm == "swapper" for comm, _ in below)
    # Here a timer is seen on an idle CPU too. Without the kernel's symbols it is just an interrupt.
    wakers = box.tacho("report", "-i", "all.data", "--json", "-s", "waker", "--comms", "waiter", "--min-wait", "400ms")
    row, = json.loads(wakers.stdout)["events"][0]["rows"]
    assert row["keys"]["waker"] in ("[timer]", "[interrupt]") and row["self"]["samples"] == 2


def test_cycles_on_arm64(box, guest):
    loop = guest.build_arm64("loop", guest.lab / "counted-loop.c")
    app = guest.build_arm64("app", "chain.c", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-DMS=100")
    guest(f"""
        tacho record -e cycles:u -c 10000 -o cycles.data {loop} 10000000
        tacho record -e '{{cycles,instructions}}:Su' -c 100000 -o group.data {loop} 10000000
        tacho record -g -o stacks.data {app}
        tacho record -a -C 0 -c 200000 --no-symbols -o light.data sh -c '{loop} 120000000; sleep 0.5'
        tacho record -a -C 0 -c 200000 --no-symbols -o heavy.data {loop} 400000000
    """, arm64=True)
    assert abs(leaves(box, "-i", "cycles.data")["counted_loop"] - 2000) <= 5
    # The emulated clock has 1 GHz. The busy time differs, but not the cycles of a busy second.
    light, heavy = summary(box, "light.data"), summary(box, "heavy.data")
    assert light["busy"]["percent"] < 60 and heavy["busy"]["percent"] > 90
    assert all(0.8e9 < each["events"][0]["measured"]["per_busy_second"] < 1.2e9 for each in (light, heavy))
    totals = Counter()
    for period, event in script(box, "period,event", "-i", "group.data"):
        totals[event.split(":")[0]] += int(period)
    assert abs(totals["instructions"] - 2e7) < 2e5 and abs(totals["cycles"] - 2e7) < 2e5
    found = stacks(box, "-i", "stacks.data")
    assert sum(stack[:4] == ["hot", "middle", "outer", "main"] for stack in found) > 0.8 * len(found) > 30


def test_of_all_the_jvms_only_the_sampled_are_asked(box, guest):
    """Neither stand-in can answer, so a note tells of each request."""
    (box.path / "empty.c").write_text("int unused;\n")
    box.build("libjvm.so", "empty.c", "-shared")
    guest("""
        LD_PRELOAD=$PWD/libjvm.so sleep 600 & idle=$!
        LD_PRELOAD=$PWD/libjvm.so sh -c 'while :; do :; done' & busy=$!
        until grep -q nanosleep /proc/$idle/wchan && grep -q libjvm /proc/$busy/maps; do sleep 0.1; done
        tacho record -a -e cpu-clock -F 250 --no-symbols sleep 1 2>log
        echo $busy >busy
        kill $idle $busy
    """)
    asked = re.findall(r"the JVM (\d+) did not give", (box.path / "log").read_text())
    assert asked == (box.path / "busy").read_text().split()
