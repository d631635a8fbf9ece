"""Probes on a kernel that has kprobes, and on whole CPUs."""


def test_kernel_probes_and_whole_cpus(box, guest):
    box.build("app", "probed.c", "-pthread")
    done = guest("""
        tacho stat -x, -o kernel -e kprobe:__x64_sys_getppid,kretprobe:__x64_sys_getppid -- \\
            perl -e '$> = 65534; defined(my $child = fork) or die; getppid for 1..500; wait'
        tacho stat -x, -o cpus -a -e uprobe:./app:work ./app
        tacho record -o data -e kprobe:__x64_sys_getppid -- perl -e 'getppid for 1..70' >/dev/null
        tacho script -i data -F event >events
        ! tacho stat -e kprobe:__x64_sys_getpppid true
    """)

    def counts(name):
        return [line.split(",")[0] for line in (box.path / name).read_text().splitlines() if line[:1].isdigit()]

    assert (counts("kernel"), counts("cpus")) == (["1000", "1000"], ["600"])
    assert (box.path / "events").read_text().split() == ["kprobe:__x64_sys_getppid:"] * 70
    assert "Did you mean '__x64_sys_getppid'" in done.stdout + done.stderr
