"""Reads the text of `sched`, whether tacho's or perf's, and compares the two."""
import re

LATENCY = re.compile(r"(?m)^  (.*):(\d+) *\| +(\S+) ms \| +(\d+) \| (avg: .* s \| max end: +\S+ s)")
RUN = re.compile(r"(?m)^ +(\S+) \[(\d+)\]  (\S.*?) +([\d.]+|-) +([\d.]+|-) +([\d.]+|-)(.*?) *$")


def latencies(text):
    """By thread: run time, count, and the rest of perf's columns."""
    return {int(tid): (runtime, int(count), rest) for _, tid, runtime, count, rest in LATENCY.findall(text)}


def with_missing_switches(script):
    """The threads that are woken twice, or switch in or out twice, in a row. perf turns events on and off CPU by CPU."""
    last, found = {}, set()
    for woken, leaving, coming in re.findall(r"sched_waking: .* pid=(\d+)|prev_pid=(\d+).*next_pid=(\d+)", script):
        for tid, what in (woken, "woken"), (leaving, "out"), (coming, "in"):
            if tid and tid != "0" and last.get(tid) == what:
                found.add(int(tid))
            last[tid] = what
    # One that has run time, and then comes without having left, ran before switches were recorded.
    first = {}
    for ran, leaving, coming in re.findall(r"sched_stat_runtime: .* pid=(\d+)|prev_pid=(\d+).*next_pid=(\d+)", script):
        if first.get(coming) == "ran":
            found.add(int(coming))
        first.setdefault(ran, "ran")
        first[leaving] = first[coming] = "switched"
    return found


def compare_latencies(ours, perfs, untimed, but=()):
    """perf counts a first turn whose wake-up it has not seen as a delay of 0, which changes the count and the mean."""
    ours, perfs = latencies(ours), latencies(perfs)
    ours = {tid: row for tid, row in ours.items() if tid not in but}
    for tid, (runtime, count, rest) in ours.items():
        if untimed[tid] and perfs[tid][1] == count + 1:
            assert (runtime, rest.split("|")[1:]) == (perfs[tid][0], perfs[tid][2].split("|")[1:]), tid
        else:
            assert (runtime, count, rest) == perfs[tid], (tid, ours[tid], perfs[tid])
    return len(ours)


def compare_runs(ours, perfs, living):
    """Every figure that tacho knows is perf's too. perf forgets a thread as it ends, and gives idleness a delay."""
    ours, perfs = RUN.findall(ours), RUN.findall(perfs)
    assert [row[:2] for row in ours] == [row[:2] for row in perfs]
    compared = 0
    for own, other in zip(ours, perfs):
        if living(own):
            figures = (3, 5) if own[2] == "<idle>" else (3, 4, 5)
            assert all(own[i] in ("-", other[i]) for i in figures) and own[6] == other[6], (own, other)
            compared += sum(own[i] != "-" for i in figures)
    return compared
