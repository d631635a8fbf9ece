"""record --repeat: several runs of a command in one file."""
import json
from collections import Counter

import pytest
from recorded import CLOCK, Recorder, record, script, wait_until

EVERY_FAULT = ("-N", "-e", "page-faults:u", "-c", "1", "-m", "256")
FAULTS_IN_LEAF = 3750


@pytest.mark.parametrize("options", [(), ("-i",), ("-g", "-z", "-k", "monotonic_raw")], ids=["plain", "no-heirs", "more"])
def test_each_run_has_exactly_its_own_samples(box, options):
    record(box, *EVERY_FAULT, *options, "--repeat", "3", box.build("faults", "faults.c"))
    report = json.loads(box.tacho("report", "--json", "--no-children", "-S", "leaf", "-s", "run").stdout)
    assert {row["keys"]["run"]: row["self"]["samples"] for row in report["events"][0]["rows"]} == dict.fromkeys("123", FAULTS_IN_LEAF)
    assert not [note for note in report["notes"] if "unknown kind" in note]


def test_perf_reads_the_file(box, perf):
    record(box, *EVERY_FAULT, "--repeat", "2", box.build("faults", "faults.c"))
    in_leaf = Counter(words[0] for words in script(box, "pid,ip,sym", perf=perf) if words[2] == "leaf")
    assert list(in_leaf.values()) == [FAULTS_IN_LEAF] * 2


def test_runs_follow_each_other_and_the_first_failure_is_the_status(box):
    command = 'echo begin >>log; n=$(wc -l <log); sleep 0.01; echo end >>log; exit $((n == 3 ? 7 : 0))'
    said = record(box, *EVERY_FAULT, "--repeat", "3", "sh", "-c", command, status=7)
    assert (box.path / "log").read_text() == "begin\nend\n" * 3 and "run 2 of 3 ended with status 7" in said.messages
    assert "run 2 ended with status 7" in box.tacho("diff", "perf.data", "perf.data").stderr


def test_an_interrupt_starts_no_further_run(box):
    log = box.path / "log"
    recorder = Recorder(box, *EVERY_FAULT, "--repeat", "5", "sh", "-c", "echo >>log; test $(wc -l <log) = 1 || exec sleep 100")
    wait_until(lambda: log.exists() and log.read_text() == "\n\n")
    assert "only 1 of 5 runs" in recorder.interrupt().messages and log.read_text() == "\n\n"
    assert json.loads(box.tacho("diff", "--json", "perf.data", "perf.data").stdout)["baseline"]["runs"] == 1


def test_a_killed_recording_does_not_pass_for_one_run(box):
    recorder = Recorder(box, *EVERY_FAULT, "--repeat", "2", "sh", "-c", "echo $$ >>log; while kill -0 $PPID && test ! -e stop; do sleep 0.05; done")
    recorder.process.kill()
    (box.path / "stop").touch()
    recorder.process.communicate()
    assert len((box.path / "log").read_text().split()) == 1
    assert "lists no whole run" in box.tacho("diff", "perf.data", "perf.data", status=1).stderr


@pytest.mark.parametrize("arguments", ["--repeat 0 true", "--repeat 101 true", "--repeat 2 -p 1", "--repeat 2 -o - true",
                                       "--repeat 2 -D 5 true", "--repeat 2 --overwrite true", "--repeat 2 --switch-output true"])
def test_what_cannot_be_repeated_is_refused(box, arguments):
    assert "--repeat" in box.tacho("record", *CLOCK, *arguments.split(), status=129).stderr
    assert not (box.path / "perf.data").exists()
