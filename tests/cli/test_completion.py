"""Completion: what the program answers, and what a Tab does in the real shells."""
import os
import pty
import re
import select
from pathlib import Path

import pytest
from harness import ROOT, TACHO, need
from machines import Machine, models

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
SCRIPT = ROOT / "completion/tacho.bash"
SHELLS = {
    "bash": ("bash --norc -i", f"source {SCRIPT}"),
    "bash-completion": ("bash --norc -i", f"source {BASH_COMPLETION}; source {SCRIPT}"),
    "zsh": ("zsh -f -i", f"bindkey -e; fpath=({ROOT}/completion $fpath); autoload compinit; compinit -u -D"),
}
TYPED = {
    "reco": "record",
    "--no-pager mem rep": "--no-pager mem report",
    "record --call-g": "record --call-graph",
    "record --call-graph dw": "record --call-graph dwarf",
    "record -ge task-cl": "record -ge task-clock",
    "stat -e cycles,page-f": "stat -e cycles,page-faults",
    "stat --event=cs,sched:sched_sw": "stat --event=cs,sched:sched_switch",
    "stat -e sched:sched_wakeup -e irq:": "stat -e sched:sched_wakeup -e irq:softirq_entry",
    "stat -e cpu/mem-st": "stat -e cpu/mem-stores/",
    "flame -F 99 --call-graph dw": "flame -F 99 --call-graph dwarf",
    "mem report -s mem,dcachel": "mem report -s mem,dcacheline",
    "report -i old": "report -i old run.data",
    "report --input=old": "report --input=old run.data",
    "report -s comm,srcl": "report -s comm,srcline",
    "record -g -- unusual-pro": "record -g -- unusual-program",
    "stat record unusual-program --fast old": "stat record unusual-program --fast old run.data",
}


def simulate(box):
    machine = Machine(box, models.intel_server)
    machine.tracepoints(sched={"sched_switch": 1, "sched_wakeup": 2}, irq={"softirq_entry": 3})


def answer(box, *words):
    kind, *lines = box.tacho("--complete", "--", *words).stdout.splitlines()
    return kind, {line.split("\t")[0] for line in lines}


def test_every_command_and_option_is_known(box):
    commands = set(re.findall(r"^  ([a-z0-9-]+)  +[A-Z]", box.tacho("--help").stdout, re.M))
    assert answer(box, "") == ("words 0", commands | {"help"})

    def options(command):
        return set(re.findall(r"^  (?:-., |    )(--[\w-]+)", box.tacho(*command.split(), "--help").stdout, re.M))

    borrowed = {"flame": options("record") | {"--recording"}, "mem report": options("report")}
    for command in [*commands, "mem record", "mem report", "stat report", "kvm record", "kvm stat live"]:
        assert answer(box, *command.split(), "--")[1] == options(command) | borrowed.get(command, set()) | {"--help"}


def test_only_events_that_open_are_offered(box):
    simulate(box)
    kind, events = answer(box, "stat", "-e", "{cycles,")
    assert kind == "words 8" and {"instructions", "cs", "sched:sched_switch"} < events
    assert "stalled-cycles-frontend" not in events
    assert answer(box, "record", "-F", "99", "sleep", "-") == ("command 3", set())


@pytest.mark.once
@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_in_the_shell(box, shell):
    command, setup = SHELLS[shell]
    need(command.split()[0])
    if shell == "bash-completion" and not BASH_COMPLETION.exists():
        pytest.skip("needs bash-completion")
    simulate(box)
    (box.path / "old run.data").touch()
    (box.path / "bin").mkdir()
    (box.path / "bin/tacho").symlink_to(box.program)
    (box.path / "bin/unusual-program").symlink_to(TACHO)
    box.env.update(PATH=f"{box.path}/bin:{box.env['PATH']}", TERM="dumb", PS1="ready>")
    ours, theirs = pty.openpty()
    box.start("setsid", "-c", *command.split(), stdin=theirs, stdout=theirs, stderr=theirs)

    def send(keys, awaited):
        os.write(ours, keys.encode())
        seen = ""
        while not (found := re.search(awaited, seen, re.S)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096).decode()
        return found

    send("", "ready>")
    send(f"{setup}\n", r"\n.*ready>")
    # Ctrl-A, and then the line is printed instead of being run.
    got = {typed: send(f"tacho {typed}\t\x01echo GO''T \n", r"GOT tacho ([^\r\n]*)\r?\n.*ready>")[1] for typed in TYPED}
    os.close(ours)
    os.close(theirs)
    assert got == TYPED
