"""Keeps the table of docs/perf-compatibility.md true against tacho's options and perf's.

This proves that an option is refused by name, or that it is recognised and some other test gives it to its command.
"""
import re

import pytest
from harness import ROOT
from machines import Machine, models
from option_uses import words_of_tests

PAGE = (ROOT / "docs/perf-compatibility.md").read_text().partition("## Commands and options")[2].partition("\n## ")[0]
# The command, and its last column: what is refused.
ROWS = {name: set(re.findall(r"(?<![\w-])--?\w[\w-]*", refused))
        for name, refused in re.findall(r"(?m)^\| \[?`([a-z0-9 -]+)`.*\|(.*)\|$", PAGE)}
MISSING = re.findall(r"`([a-z0-9]+)`", re.search(r"(?m)^\| perf's other commands .*", PAGE)[0])
# perf runs these when asked for help, or shows another command's.
WITHOUT_HELP = {"archive", "c2c record", "mem record", "trace record"}
USAGE = 129

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def on_a_simulated_machine(box):
    """Some of the options name whole CPUs, and no slip of the parser may open events on the real ones."""
    Machine(box, models.intel_server)


def words(name):
    return [] if name == "tacho" else name.split()


def verdict(box, name, option):
    """Parsing stops at the second word at the latest, so nothing runs. Any other outcome is returned as it was said."""
    done = box.tacho(*words(name), option, "--help", "--help", status=None)
    said = done.stderr.partition("\n")[0]
    if done.returncode == 0 and done.stdout.startswith("usage: tacho"):
        return "recognised"
    if done.returncode in (1, USAGE) and option in said and "not built" in said:
        return "refused"
    # The option itself objects: to --help as its value, or to being alone.
    if done.returncode in (1, USAGE) and said.startswith(f"tacho: {option}: ") and "not built" not in said:
        return "recognised"
    return f"status {done.returncode}: {said}"


def spellings_of(box, perf, name):
    """A set for each option: its letter and its name."""
    if name == "tacho":
        return [{option} for option in box.run(perf, "--list-opts").stdout.split()]
    done = box.run(perf, *words(name), "-h", status=None)
    found = re.findall(r"^ {4,8}(?:(-\w)(?:, | |$))?(--[\w-]+)?", done.stdout + done.stderr, re.M)
    return [set(pair) - {""} for pair in found if any(pair)]


def commands_of(box, perf):
    known = {"tacho", *box.run(perf, "--list-cmds").stdout.split()}
    return [name for name in ROWS.keys() - WITHOUT_HELP if name.split()[0] in known]


def test_what_the_page_calls_missing_is_refused_by_name(box):
    assert [(name, option) for name, refused in ROWS.items() for option in refused if verdict(box, name, option) != "refused"] == []
    assert len(MISSING) > 5
    for name in MISSING:
        assert f"'{name}' is not built" in box.tacho(name, status=1).stderr


def test_each_command_of_perfs_is_on_the_page(box, perf):
    assert set(box.run(perf, "--list-cmds").stdout.split()) - {"help"} <= {name.split()[0] for name in (*ROWS, *MISSING)}


def test_each_option_of_perfs_is_recognised_or_on_the_page(box, perf):
    wrong = []
    for name in commands_of(box, perf):
        options = set().union(*spellings_of(box, perf, name))
        assert options, name
        wrong += [(name, option, found) for option in options - ROWS[name] if (found := verdict(box, name, option)) != "recognised"]
    assert wrong == []


def test_each_option_that_is_accepted_has_a_test(box, perf):
    tests = list(words_of_tests(without="test_perf_compatibility.py"))
    wrong = []
    for name in commands_of(box, perf):
        given = set().union(*(test for test in tests if set(words(name)) <= test))
        given |= ROWS[name]
        wrong += [(name, max(option, key=len)) for option in spellings_of(box, perf, name) if not option & given]
    assert not wrong, f"no test shows what these do: {sorted(wrong)}"


def test_what_does_not_exist_is_not_taken_for_recognised(box):
    assert "unknown option" in verdict(box, "report", "--no-such-option")
    assert "could be" in verdict(box, "report", "--s")
