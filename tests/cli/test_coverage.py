"""Work that a measurement does not cover is announced: older children, daemons, and programs that may not be traced."""
import json
import re
import subprocess

import pytest
from harness import need_root
from recorded import CLOCK, leaves, mostly, script, wait_until

COMMANDS = {"record": ["record", *CLOCK], "stat": ["stat", "-e", "task-clock"]}
LINES = {**COMMANDS, "top": ["top", "--stdio", "-e", "cpu-clock:u"]}
each_command = pytest.mark.parametrize("command", COMMANDS)


def messages(box, command, *arguments):
    return box.tacho(*LINES[command], *arguments).stderr


def start_server(box, worker):
    """An idle parent, whose grandchild is the worker. That ends when its parent does."""
    inner = f"setpriv --pdeathsig KILL {worker} & echo $! >pid.new; mv pid.new pid; wait"
    parent = box.start("sh", "-c", f"setpriv --pdeathsig KILL sh -c '{inner}' & wait")
    wait_until((box.path / "pid").exists)
    return parent.pid, (box.path / "pid").read_text().strip()


def until_it_has_worked(pid):
    ticks = f"$(cut -d' ' -f14 /proc/{pid}/stat)"
    return "--", "sh", "-c", f"end=$(({ticks} + 8)); while [ {ticks} -lt $end ]; do sleep 0.02; done"


@pytest.mark.parametrize("command", LINES)
def test_an_idle_parent_names_its_busy_descendants_and_tree_takes_them(box, command):
    parent, worker = start_server(box, box.build("app", "chain.c", "-DMS=60000"))
    said = messages(box, command, "-p", parent, *until_it_has_worked(worker))
    assert f"not measured: {worker} (app)" in said and "--tree" in said
    done = box.tacho(*LINES[command], "--tree", "-p", parent, *until_it_has_worked(worker))
    said = done.stderr
    assert "not measured" not in said
    if command == "record":
        assert mostly(leaves(box), "hot") and {words[0] for words in script(box, "pid")} == {worker}
    elif command == "top":
        assert re.search(r"app +\[\.\] hot", done.stdout)
    else:
        assert float(re.search(r"([\d.]+) msec", said)[1]) > 50


@each_command
def test_idle_children_and_tacho_itself_are_not_worth_a_note(box, command):
    parent, _ = start_server(box, "sleep 60")
    assert "not measured" not in messages(box, command, "-p", parent, "--", "sleep", 0.05)
    box.prefix = ["sh", "-c", f'"$@" -p $$ {box.build("app", "chain.c", "-DMS=60")}; true', "sh"]
    assert "not measured" not in messages(box, command)


def test_tree_leaves_tacho_and_its_command_out(box):
    box.prefix = ["sh", "-c", f'"$@" -p $$ {box.build("app", "chain.c", "-DMS=60")}; true', "sh"]
    assert "(0 samples)" in messages(box, "record", "--tree")


@each_command
def test_tree_needs_a_process(box, command):
    assert "--tree needs -p" in box.tacho(*COMMANDS[command], "--tree", "true", status=None).stderr


@pytest.mark.parametrize("command", [*COMMANDS, "top"])
def test_a_daemon_is_announced(box, command):
    """It lasts until its standard input closes."""
    daemon = "exec 3<&0; setsid cat <&3 >/dev/null 2>&1 & echo $! >pid"
    tacho = box.start(box.program, *LINES[command], "--", "sh", "-c", daemon, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    said = tacho.stderr.read()
    tacho.stdin.close()
    assert tacho.wait() == 0 and "still run" in said
    assert command != "record" or f"still run: {(box.path / 'pid').read_text().strip()} (" in said
    assert "still run" not in messages(box, command, "--", "sh", "-c", "true | cat; sleep 0.01 & wait")


@pytest.mark.parametrize("form, read", [("-j", lambda line: json.loads(line)["event"]), ("-x,", lambda line: line.split(",")[2])])
def test_notes_on_other_processes_keep_out_of_the_lines_that_scripts_read(box, form, read):
    parent, worker = start_server(box, box.build("app", "chain.c", "-DMS=60000"))
    for target, words in (["sh", "-c", "sleep 1 >/dev/null 2>&1 &"], "still run"), (["-p", parent, *until_it_has_worked(worker)], "not measured"):
        assert [read(line) for line in messages(box, "stat", form, *target).splitlines()] == ["task-clock"]
        assert words in messages(box, "stat", form, "-o", "counts", *target)


@each_command
@pytest.mark.parametrize("mode", [0o711, 0o4755, 0o755])
@pytest.mark.parametrize("line", ["exec ./app", "./app; true"])
def test_a_program_that_may_not_be_traced_is_announced(box, command, mode, line):
    need_root()
    box.build("app", "chain.c", "-DMS=120")
    box.drop_root()
    box.run("chown", "root", "app")
    (box.path / "app").chmod(mode)
    said = messages(box, command, "sh", "-c", line)
    assert ("set-user-ID or unreadable" in said) == (mode != 0o755)
    assert command == "stat" or mode == 0o755 or "(app)" in said


@pytest.mark.parametrize("command", LINES)
@pytest.mark.parametrize("mode", [0o4755, 0o755])
def test_a_running_process_that_becomes_untraceable_is_announced_to_root_too(box, command, mode):
    need_root()
    box.build("app", "chain.c", "-DMS=60000")
    box.run("chown", "nobody", "app")
    (box.path / "app").chmod(mode)
    box.run("mkfifo", "go")
    target = box.start("sh", "-c", "read line <go; exec ./app")
    begin = f"echo >go; until grep -q app /proc/{target.pid}/comm; do sleep 0.01; done; sleep 0.1"
    said = messages(box, command, "-p", target.pid, "--", "sh", "-c", begin)
    assert ("set-user-ID or unreadable" in said) == (mode != 0o755)


def test_many_short_processes_are_no_gap_in_the_counts(box):
    assert "cover only" not in messages(box, "stat", "sh", "-c", "for i in $(seq 300); do /bin/true; done")
