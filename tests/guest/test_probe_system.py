"""`probe` where it writes to tracefs, which only a guest's may be."""
import re

import pytest

pytestmark = pytest.mark.once

SCRIPT = r"""
T=/sys/kernel/tracing
mountpoint -q $T || mount -t tracefs tracefs $T
defined() { cat $T/kprobe_events $T/uprobe_events; }
fails() { out=$1; shift; if tacho probe "$@" 2>$out; then exit 1; fi; }

tacho probe -q -n tcp_sendmsg
tacho probe -q -n -x ./gcc-O0 place
tacho probe -D 'tcp_sendmsg size sk->__sk_common.skc_family' >definition
fails refused -a tcp_sendmsg -a 'vfs_read %nonsense'
defined >nothing

for program in gcc-O0 gcc-O2 clang-O0 clang-O2; do
    tacho probe -q -x ./$program -a 'shop:in=place count why=why:string order->name:string order->packing.low
            order->packing.mode order->next->sizes[2] order->tag:string placed' \
        -a 'shop:out=place%return sum=$retval:s64' -a 'shop:line=place:7 why=why:string'
    tacho record -q -e 'shop:*' -o $program.data ./$program
    tacho script -i $program.data -F event,trace >$program.txt
    tacho probe -q -d 'shop:*'
done

tacho probe -q -a 'do_sys_openat2 filename=filename:ustring how->flags dfd' -a 'do_sys_openat2%return fd=$retval:s32'
tacho probe -q -m 9p 'v9fs_file_open inode->i_size'
tacho record -q -e 'probe:*' -o kernel.data cat definition /no/such >/dev/null 2>&1 || true
tacho script -i kernel.data -F event,trace >kernel.txt

tacho probe -q -x ./gcc-O2 place
fails exists -x ./gcc-O2 place
tacho probe -q -f -x ./gcc-O2 place
tacho probe -q -n -d '*'
fails kept -d 'do_sys*' -a no_such_function
perf stat -x, -o perf.counts -e probe_gcc:place_1 ./gcc-O2
perf probe -l >perf.list
perf probe -q -d place_1
perf probe -q -x ./gcc-O0 'theirs=twice number'
tacho stat -x, -o tacho.counts -e probe_gcc:theirs ./gcc-O0
tacho probe -l >tacho.list
tacho probe -l 'probe:v9*' >one.list

echo 1 >$T/events/probe_gcc/place/enable
fails busy -d '*'
defined >in-use
echo 0 >$T/events/probe_gcc/place/enable
tacho probe -d place 2>removed
fails no-match -d place
defined >>nothing
"""


def test_probes_are_defined_read_and_removed(box, guest):
    programs = [box.build(compiler + level, "orders.c", "-g", level, compiler=compiler)
                for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]
    guest(SCRIPT)

    def read(name):
        return (box.path / name).read_text()

    assert read("nothing") == ""
    assert re.fullmatch(r"p:probe/tcp_sendmsg _text\+\d+ size=%dx:x64 skc_family=\+16\(%di\):x16\n", read("definition"))
    assert "Invalid register name" in read("refused")
    for program in programs:
        text = read(f"{program}.txt")
        assert re.findall(r"shop:in: +\(.*?\) (.*)", text) == [
            f'count={count} why="A gift" name="pen" low=-3 mode=99 sizes=3 tag="tag" placed={6 + count}' for count in (1, 2, 3)], program
        assert re.findall(r"sum=(\d+)", text) == ["107", "109", "113"], program
        assert re.findall(r'shop:line:.* why="(.*)"', text) == ["A gift"] * 3, program

    assert re.search(r'filename="/no/such" flags=0x8000 dfd=-100\n.*__return.* fd=-2\n', read("kernel.txt"))
    assert re.search(rf"v9fs_file_open.* i_size={len(read('definition'))}\n", read("kernel.txt"))
    assert "already exists" in read("exists") and "no_such_function" in read("kept")
    assert re.search(r"^3,,probe_gcc:place_1", read("perf.counts"), re.M)
    assert re.search(r"^6,,probe_gcc:theirs", read("tacho.counts"), re.M)
    assert re.search(r"probe:do_sys_openat2 +\(on do_sys_openat2.* with filename flags dfd\)", read("perf.list"))
    assert re.search(r"probe:do_sys_openat2__return \(on do_sys_openat2%return with fd\)", read("tacho.list"))
    assert re.search(r"probe_gcc:theirs +\(on twice\+\d+ in /.*/gcc-O0 with number\)", read("tacho.list"))
    assert read("one.list") == "  probe:v9fs_file_open (on v9fs_file_open in 9p with i_size)\n"
    assert "in use" in read("busy") and re.fullmatch(r"p:probe_gcc/place .*\n", read("in-use"))
    assert read("removed") == "Removed event: probe_gcc:place\n" and "no event matches" in read("no-match")
