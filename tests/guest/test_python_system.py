"""Python's frames on arm64, whose C library lays out threads differently."""
import re

APP = """\
import _thread, sys, time, zlib
def pack():
    end = time.thread_time() + 0.2
    while time.thread_time() < end: zlib.compress(bytes(range(256)) * 200, 9)
def wait():
    open("ready", "w")
    time.sleep(600)
def main():
    _thread.start_new_thread(wait, ())
    sorted([1], key=lambda item: pack())
    time.sleep(int(sys.argv[1]))
main()
"""


def test_frames_on_whole_cpus_and_of_sleeping_threads(box, guest):
    (box.path / "app.py").write_text(APP)
    guest("""
        tacho record -e cpu-clock:u -F 100 -g -a -o all.data -- /usr/bin/python3.11 -S app.py 0
        rm ready
        /usr/bin/python3.11 -S app.py 600 &
        until [ -e ready ]; do sleep 0.5; done
        sleep 0.5
        tacho record -g --off-cpu -o asleep.data -p $! -- sleep 0.2
        kill $!
    """, arm64=True, packages="libbpf1 python3.11-minimal")

    def folded(name):
        return box.tacho("export", "--format", "folded", "--hide-interpreter", "-i", name, "-o", "-").stdout

    in_zlib = [stack for stack in folded("all.data").splitlines() if ";deflate" in stack]
    callers = r";py::<module>:[^;]*;py::main:[^;]*;py::main.<locals>.<lambda>:[^;]*;py::pack:[^;]*app.py;deflate"
    assert in_zlib and all(re.search(callers, stack) for stack in in_zlib), in_zlib
    assert re.search(r";py::wait:[^;]*app.py;[^;]*clock_nanosleep", folded("asleep.data"))
