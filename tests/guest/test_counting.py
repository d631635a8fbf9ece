"""stat on real kernels: system-wide work on x86, and a real PMU driver on arm64."""
import json

import pytest
from counts import json_lines, metrics, values
from harness import need_shared


def lines_of(box, name):
    return json_lines((box.path / name).read_text())


def test_whole_cpus_and_cgroups(box, guest):
    box.build("app", "known_counts.c")
    guest("""
        GETPPID=syscalls:sys_enter_getppid
        tacho stat -j -o all -a -e sched:sched_switch -e sched:sched_wakeup -e irq:irq_handler_entry -e cs -- \\
            sh -c './app 2000; sync; ls -R /usr/include/linux >listing'
        tacho stat -j -o cpus -a -A -e $GETPPID -- sh -c 'taskset 1 ./app 300; taskset 2 ./app 500'
        tacho stat -j -o one -C 1 -e $GETPPID,cpu-clock -- sh -c 'taskset 1 ./app 300; taskset 2 ./app 500'
        mkdir /sys/fs/cgroup/{busy,idle}
        tacho stat -j -o cgroups -a -e $GETPPID,$GETPPID,$GETPPID -G busy,idle,/ -- \\
            sh -c './app 50; echo $$ >/sys/fs/cgroup/busy/cgroup.procs; exec ./app 1000'
        tacho doctor --json >doctor
        umount -a -t tracefs,debugfs
        tacho stat -j -o mounted -e $GETPPID ./app 7
        cp app guest-bin/tacho /tmp && sysctl kernel.perf_event_paranoid=2
        as_user() { (cd /tmp; setpriv --reuid=9 --regid=9 --clear-groups ./tacho stat -j -e $GETPPID ./app 9); }
        as_user 2>unmounted || eval "$(sed -n 's/.*sudo //p' unmounted)"
        as_user 2>locked || eval "$(sed -n 's/$(id -g)/9/; s/.*: sudo //p' locked)"
        as_user 2>unlocked
    """)
    counted = values(lines_of(box, "all"))
    assert counted["sched:sched_wakeup"] >= 20 and counted["irq:irq_handler_entry"] > 0
    assert counted["sched:sched_switch"] == pytest.approx(counted["cs"], abs=20) and counted["cs"] >= 40
    # The shell asks for its parent once, on either CPU.
    assert [float(line["counter-value"]) for line in lines_of(box, "cpus")] == pytest.approx([300, 500], abs=1)
    assert values(lines_of(box, "one"))["syscalls:sys_enter_getppid"] == pytest.approx(500, abs=1)
    assert metrics(lines_of(box, "one"))["CPUs_utilized"] == pytest.approx(1, abs=0.2)
    assert [(line["cgroup"], line["counter-value"].split(".")[0]) for line in lines_of(box, "cgroups")] == [
        ("busy", "1000"), ("idle", "<not counted>"), ("/", "1051")]
    checks = {check["name"]: check for check in json.loads((box.path / "doctor").read_text())["checks"]}
    assert checks["whole-cpus"]["works"] and checks["tracepoints"]["works"]
    assert "QEMU guest" in checks["hardware-counters"]["why"]
    assert "not mounted" in (box.path / "unmounted").read_text()
    assert list(values(lines_of(box, "mounted")).values()) == [7]
    assert "Only root" in (box.path / "locked").read_text()
    assert list(values(lines_of(box, "unlocked")).values()) == [9]


def test_a_real_pmu(box, guest):
    """In this guest a turn of the loop is two instructions, and an instruction is one cycle."""
    loop = guest.build_arm64("loop", need_shared("lab/counted-loop.c"))
    twelve = ",".join(["instructions:u"] * 12)
    guest(f"""
        tacho stat -j -o exact -e instructions:u,cycles:u,inst_retired:u -M 'cpi=cycles:u / instructions:u' {loop} 1000000
        tacho stat -j -o default {loop} 1000000
        tacho stat -j -o shared -e {twelve} {loop} 100000000 2>shared.said
        tacho stat -j -o strong -e '{{{twelve}}}' {loop} 1000 2>strong.said
        tacho stat -j -o weak -e '{{{twelve}}}:W' {loop} 100000000 2>weak.said
        tacho list --raw-dump hw >listed
        tacho doctor --json >doctor
        tacho record -o default.data {loop} 1000000
        tacho record -o clock.data -k boottime {loop} 1000 2>clock.said || true
    """, arm64=True)
    exact = lines_of(box, "exact")
    [count] = set(values(exact).values())
    assert 2000000 < count < 2050000 and metrics(exact)["cpi"] == 1
    assert metrics(lines_of(box, "default"))["insn_per_cycle"] == pytest.approx(1, rel=0.01)
    for name in "shared", "weak":
        lines = lines_of(box, name)
        assert [float(line["counter-value"]) for line in lines] == pytest.approx([2e8] * 12, rel=0.02)
        assert all(30 < line["pcnt-running"] < 70 for line in lines)
        assert "estimates" in (box.path / f"{name}.said").read_text()
    assert "cannot join its group" in (box.path / "strong.said").read_text()
    listed = (box.path / "listed").read_text().split()
    assert "instructions" in listed and "branch-misses" not in listed
    works = {check["name"]: check["works"] for check in json.loads((box.path / "doctor").read_text())["checks"]}
    assert works["hardware-counters"] and works["hardware-sampling"] and not works["branch-records"]
    assert not works["precise-sampling"]
    assert box.tacho("evlist", "-i", "default.data").stdout.split() == ["cycles:P"]
    assert "-k monotonic" in (box.path / "clock.said").read_text()
