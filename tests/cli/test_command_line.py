"""What all commands share: help, suggestions, and refusing by name."""
import re

import pytest


def commands(box):
    return re.findall(r"^  ([a-z0-9-]+)  +[A-Z]", box.tacho("--help").stdout, re.M)


def test_every_command_has_help_with_examples(box):
    assert {"record", "report", "script", "stat"} < set(commands(box))
    for command in commands(box):
        text = box.tacho(command, "--help").stdout
        assert re.search(rf"Examples:\n(.*\n)*  .*tacho {command}", text), command
        assert box.tacho("help", command).stdout == text


@pytest.mark.parametrize("arguments, message", [
    ("reprot", "Did you mean 'report'?"), ("report --stido", "Did you mean --stdio?"),
    ("report -stdio", "Did you mean --stdio?"), ("record --call-grahp fp true", "Did you mean --call-graph?"),
    ("report --h", "could be"), ("report --stdio=1", "takes no value"), ("report -i", "needs a value"),
    ("report perf.data", "put -i before it"), ("script home", "put -i before it"), ("report a b", "unexpected word"),
    ("mem report main", "unexpected word"), ("kwork", "'kwork' is not built"),
    ("stat reprot -i x", "Did you mean 'stat report'?"), ("stat -e cs recrod true", "Did you mean 'stat record'?"),
    ("mem -t load recrod true", "Did you mean 'mem record'?"), ("kvm --guest tpo", "Did you mean 'kvm top'?"),
    ("kvm stat reprot", "Did you mean 'kvm stat report'?"), ("kvm --host stat lvie", "Did you mean 'kvm stat live'?"),
    ("report --total-cycles", "--total-cycles is not built yet")])
def test_mistakes_get_a_hint(box, arguments, message):
    done = box.tacho(*arguments.split(), status=None)
    assert done.returncode and message in done.stderr


def test_a_program_is_not_taken_for_a_slip(box):
    (box.path / "reprot").symlink_to("/bin/true")
    box.tacho("stat", "-n", "reprot", env={**box.env, "PATH": str(box.path)})
    assert "Did you mean" not in box.tacho("stat", "-n", "--", "reprot", status=1).stderr


def test_messages_never_land_in_a_file_that_took_a_closed_descriptor(box):
    box.run("sh", "-c", f"exec {box.program} record -e cpu-clock:u true 0<&- 1>&- 2>&-")
    assert b"tacho: wrote" not in (box.path / "perf.data").read_bytes()
    assert "incomplete" not in box.tacho("report").stderr
