"""sched on whole CPUs: tacho's recordings against the kernel's account, and perf's against perf."""
import json
import re

from harness import NEWEST_PERF, need
from sched_layouts import compare_latencies, compare_runs, latencies, with_missing_switches
from tracing import mount_tracefs


def check_perfs_recording(box, sched, sheet):
    def both(*words):
        return (sched("perfs", *words),
                box.run(*box.prefix, NEWEST_PERF, "sched", *words, "-i", "perfs.data").stdout)

    untimed = {row["tid"]: row["untimed"] for row in sheet("perfs", "latency", "-p")["rows"]}
    gapped = with_missing_switches(sched("perfs", "script"))
    assert compare_latencies(*both("latency", "-p"), untimed, but=gapped) >= 4
    exits = {tid: time for time, tid in re.findall(
        r"([\d.]+): PERF_RECORD_EXIT\(\d+:(\d+)", sched("perfs", "script", "--show-task-events"))}

    def living(row):
        tid = re.search(r"\[(\d+)[/\d]*\]$|$", row[2])[1]
        return int(tid or 0) not in gapped and float(row[0]) < float(exits.get(tid, "inf"))

    assert compare_runs(*both("timehist", "-n", "--state"), living) > 100
    for pattern, words in (r"(?m)^.* secs", ["map"]), (r"CPU.* idle .*|Total scheduling.*", ["timehist", "-s"]):
        ours, perfs = (re.findall(pattern, text) for text in both(*words))
        assert ours[:30] == perfs[:30] != []


def test_sched(box, guest):
    need(NEWEST_PERF, "perf")
    box.build("queue", "run_queue.c", "-pthread")
    guest("""
        cp queue /tmp; tacho sched record -o /tmp/ours.data /tmp/queue >accounts
        tacho sched record -o /tmp/sleep.data sleep 0.05
        tacho sched record --tasks-only -o /tmp/tasks.data /tmp/queue >/dev/null
        tacho sched record -C 1 -o /tmp/one.data true
        perf sched record -o /tmp/perfs.data /tmp/queue >/dev/null
        tacho sched record -m 1 -o /tmp/lossy.data perf bench sched messaging -g 1 -l 10 >/dev/null
        cp /tmp/*.data .
    """)
    mount_tracefs(box)

    def sched(name, *words):
        return box.tacho("sched", *words, "-i", f"{name}.data").stdout

    def sheet(name, *words):
        return json.loads(sched(name, *words, "--json"))

    tid, ran, waited, turns = map(int, (box.path / "accounts").read_text().split()[:4])
    ours = sheet("ours", "latency")
    partner = next(row for row in ours["rows"] if row["tid"] == tid)
    assert ours["whole_cpus"] and partner["name"] == "partner" and partner["count"] + partner["untimed"] >= turns
    assert partner["runtime_ns"] >= ran and partner["total_ns"] >= 0.8 * waited
    assert partner["total_ns"] - partner["max_ns"] <= 1.2 * waited
    assert tid in latencies(box.run(*box.prefix, "perf", "sched", "latency", "-p", "-i", "ours.data").stdout)
    # Only whole CPUs are sure to show the timer's wake-up.
    assert any(row["name"] == "sleep" and (row["wait_ns"] or 0) >= 45e6 and row["delay_ns"] is not None
               for row in sheet("sleep", "timehist")["events"])
    waits = [row["wait_ns"] for row in sheet("tasks", "timehist")["events"] if row["name"] == "partner"]
    assert len(waits) >= 10 and None not in waits[1:]
    assert "only 1 of 2 CPUs" in "".join(sheet("one", "latency")["notes"])
    lossy = sheet("lossy", "latency")
    assert lossy["lost"] and lossy["untimed"] and "across lost records" in "".join(lossy["notes"])
    check_perfs_recording(box, sched, sheet)
