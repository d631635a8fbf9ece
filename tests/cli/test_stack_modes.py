"""What -g comes to for each kind of event: whole stacks, or frame pointers and a word on it."""
import json

from recorded import record
from tracing import mount_tracefs

SLEEP = "syscalls:sys_enter_clock_nanosleep"
SLEEPER = """
#include <unistd.h>
__attribute__((noinline)) int rest(void) { return usleep(1000) + 1; }
int main(void) { for (int i = 0; i < 20; i++) rest(); }
"""


def build_sleeper(box):
    (box.path / "sleeper.c").write_text(SLEEPER)
    box.run("gcc", "-O1", "-fomit-frame-pointer", "sleeper.c", "-o", "sleeper")
    return "./sleeper"


def samples_below(box, event_name):
    document = json.loads(box.tacho("report", "--json", "--children", "-s", "symbol").stdout)
    event, = (event for event in document["events"] if event["name"] == event_name)
    return {row["keys"]["symbol"]: row["children"]["samples"] for row in event["rows"]}


def test_a_tracepoint_beside_waits_is_unwound_too(box):
    mount_tracefs(box)
    assert "frame pointers" not in record(box, "--off-cpu", "-e", SLEEP, build_sleeper(box)).messages
    below = samples_below(box, SLEEP)
    assert below["rest"] == below["main"] == 20


def test_g_says_that_every_occurrence_gets_frame_pointers(box):
    assert "-g follows frame pointers" in record(box, "-g", "-e", "page-faults:u", "-c", 1, "true").messages
    assert "frame pointers" not in record(box, "-g", "-e", "page-faults:u", "-c", 10, "true").messages
    assert "frame pointers" not in record(box, "--call-graph", "fp", "-e", "page-faults:u", "-c", 1, "true").messages
