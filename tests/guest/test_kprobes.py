"""Probes on a kernel that has kprobes, on whole CPUs, and on arm64."""
import json
import re
import shutil
from pathlib import Path


def counts_in(box, name):
    return [line.split(",")[0] for line in (box.path / name).read_text().splitlines() if line[:1].isdigit()]


def calls_in(box, name):
    return [(target["count"], target["unreturned"], target["unentered"], target["lost"])
            for target in json.loads((box.path / name).read_text())["targets"]]


def test_kernel_probes_and_whole_cpus(box, guest):
    box.build("app", "probed.c", "-pthread")
    done = guest("""
        tacho stat -x, -o kernel -e kprobe:__x64_sys_getppid,kretprobe:__x64_sys_getppid -- \\
            perl -e '$> = 65534; defined(my $child = fork) or die; getppid for 1..500; wait'
        tacho stat -x, -o cpus -a -e uprobe:./app:work ./app
        tacho record -o data -e kprobe:__x64_sys_getppid -- perl -e 'getppid for 1..70' >/dev/null
        tacho script -i data -F event >events
        tacho record -a -e cpu-clock:u -F 20 -o data --calls work ./app >/dev/null
        tacho report -i data --calls --json >calls
        ! tacho stat -e kprobe:__x64_sys_getpppid true
    """)
    assert (counts_in(box, "kernel"), counts_in(box, "cpus")) == (["1000", "1000"], ["600"])
    assert (box.path / "events").read_text().split() == ["kprobe:__x64_sys_getppid:"] * 70
    assert calls_in(box, "calls") == [(600, 0, 0, 0)]
    assert "Did you mean '__x64_sys_getppid'" in done.stdout + done.stderr


def test_probes_on_arm64(box, guest):
    # The header of the markers is the same for every processor.
    (box.path / "include/sys").mkdir(parents=True)
    for header in Path("/usr/include").glob("*/sys/sdt*.h"):
        shutil.copy(header, box.path / "include/sys")
    guest.build_arm64("app", "probed.c", "-g", "-pthread", "-Iinclude", "-mbranch-protection=standard",
                      "-Dnoipa=noinline")
    guest.build_arm64("marked", "marked.c", "-Iinclude", "-O0")
    guest("""
        tacho stat -x, -o counts -e uprobe:./app:work,uretprobe:./app:work,sdt_app:tick,kprobe:__arm64_sys_wait4 ./app
        tacho record -g -o data -e uprobe:./app:work,uretprobe:./app:work ./app alone
        tacho script -i data -F ip,sym >stacks
        tacho record -o data -e sdt_shop:sale ./marked
        tacho script -i data -F trace >arguments
        tacho record -g -o data --calls work ./app alone
        tacho report -i data --calls --json >calls
        tacho script -i data -F ip,sym,dso >samples
    """, arm64=True)
    assert counts_in(box, "counts") == ["600", "600", "600", "2"]
    assert len(re.findall(r" work\n.* loop.*\n.* main\n", (box.path / "stacks").read_text())) == 200
    assert calls_in(box, "calls") == [(100, 0, 0, 0)] and "[uprobes]" not in (box.path / "samples").read_text()
    assert (box.path / "arguments").read_text() == "arg1=-3 arg2=200 arg3=1099511627776 arg4=42\narg1=7\n"
