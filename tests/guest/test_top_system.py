"""top on a machine of its own."""
import re


def test_whole_system_and_chosen_cpus(box, guest):
    app = box.build("app", "touch_pages.c")
    spinner = box.build("spinner", "phases.c")
    guest(f"""
        started() {{ until grep -qs '^# top' $1; do sleep 0.1; done; }}
        faults="tacho top -e page-faults:u -c 1 -z -n -d 0.5 -E 1000 --symbols touch,main"
        $faults >all.txt & all=$!
        $faults -C 1 >one.txt & one=$!
        started all.txt; started one.txt
        taskset -c 0 {app} 100; taskset -c 1 {app} 20
        for file in all.txt one.txt; do
            seen=$(grep -c '^# top' $file)
            until [ $(grep -c '^# top' $file) -gt $((seen + 2)) ]; do sleep 0.1; done
        done
        kill $all $one; wait
        {spinner} &
        tacho top -F 250 -g --no-children -s comm,dso,sym -d 0.5 >clock.txt &
        until grep -qs 'spinner.*early' clock.txt && grep -q 'swapper.*\\[k\\]' clock.txt; do sleep 0.2; done
    """)

    def touches(name):
        return sum(map(int, re.findall(r"(?m)^ +[\d.]+% +(\d+) +app +\[\.\] touch", (box.path / name).read_text())))

    assert (touches("all.txt"), touches("one.txt")) == (120, 20)
    clock = (box.path / "clock.txt").read_text()
    assert "# top: all CPUs" in clock and "do_idle" in clock and "only your own" not in clock
