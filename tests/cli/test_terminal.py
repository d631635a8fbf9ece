"""Colour, the pager, progress and closed pipes, on a pseudo-terminal."""
import fcntl
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

import pytest
from harness import need
from recordings import Recording, Type

ESCAPE = re.compile(r"\x1b\[\d*m")
PAGED = [("report", "--stdio"), ("report", "--json"), ("report", "--stats"), ("report", "-D"), ("script",),
         ("evlist",), ("list", "sw"), ("report", "--help")]


class Screen:
    """A command that has a terminal to itself. The streams in `redirections` go elsewhere."""

    def __init__(self, box, *arguments, redirections=None, **variables):
        self.ours, theirs = pty.openpty()
        self.seen = b""
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs, **(redirections or {})}
        self.process = box.start(box.program, *arguments, **streams, env={**box.env, "TERM": "xterm", **variables},
                                 start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)

    def read(self):
        assert select.select([self.ours], [], [], 60)[0], self.seen
        try:
            self.seen += os.read(self.ours, 65536)
        except OSError:
            return False
        return True

    def expect(self, text):
        while text not in self.seen:
            assert self.read(), self.seen

    def type(self, keys):
        os.write(self.ours, keys)

    def end(self, status=0):
        while self.read():
            pass
        os.close(self.ours)
        assert self.process.wait(60) == status, self.seen
        return self.seen.decode().replace("\r\n", "\n")


def write_recording(box, samples=1000, lost=0):
    """Shares of 90%, 4.9% and 0.1% among others."""
    made = Recording()
    for pid, name in enumerate(("hot", "edge", "warm", "cold"), 1):
        made.comm(1, pid, name)
    for number in range(samples):
        made.sample(2 + number, 1 + sum(number % 1000 >= start for start in (900, 950, 999)), 0x1000)
    if lost:
        made.add_with_trailer(Type.LOST, made.words(1, lost), 2 + samples, 1)
    (box.path / "perf.data").write_bytes(made.as_file())


def test_shares_are_coloured_as_in_perf(box):
    write_recording(box)
    shown = Screen(box, "report", "--stdio", "-s", "comm", PAGER="").end()
    colours = {name: colour for colour, name in re.findall(r"(?m)^ +(?:\x1b\[(\d+)m)? *[\d.]+%\S*  (\w+)", shown)}
    assert colours == {"hot": "31", "edge": "31", "warm": "32", "cold": ""}


@pytest.mark.parametrize("command", [("report", "--stdio", "-n"), ("script",), ("evlist",), ("list", "sw")])
def test_colour_is_all_that_a_terminal_changes(box, command):
    write_recording(box)
    plain = box.tacho(*command).stdout

    def shown(*arguments, **variables):
        return Screen(box, *command, *arguments, redirections={"stderr": subprocess.DEVNULL}, PAGER="", **variables).end()

    coloured = shown()
    assert coloured != plain and ESCAPE.sub("", coloured) == plain
    assert shown(NO_COLOR="1") == shown(TERM="dumb") == shown("--color=never") == shown("--stdio-color", "never") == plain
    assert shown(NO_COLOR="") == shown("--color", NO_COLOR="1") == box.tacho(*command, "--stdio-color").stdout == coloured
    assert "always, never or auto" in box.tacho(*command, "--color=loud", status=129).stderr


@pytest.mark.parametrize("command", PAGED)
def test_the_pager_gets_all_the_output(box, command):
    write_recording(box)
    Screen(box, *command, PAGER="cat >paged", NO_COLOR="1").end()
    assert (box.path / "paged").read_text() == box.tacho(*command).stdout


@pytest.mark.parametrize("options, variables, expected", [
    ((), {"PAGER": "sed s/^/A/"}, "A"), ((), {"PAGER": "sed s/^/A/", "PERF_PAGER": "sed s/^/B/"}, "B"),
    ((), {"PAGER": "sed s/^/A/", "PERF_PAGER": ""}, ""), (("--no-pager",), {"PAGER": "sed s/^/A/"}, ""),
    (("--no-pager", "-p"), {"PAGER": "sed s/^/A/"}, "A"), ((), {"PAGER": "sed s/^/A/", "TERM": "dumb"}, ""),
    (("--paginate",), {"PAGER": "sed s/^/A/", "TERM": "dumb"}, "A"), ((), {"PATH": "/nowhere"}, ""),
    ((), {"PAGER": "sed s/^/$LESS/"}, "FRSX"), ((), {"PAGER": "sed s/^/$LESS/", "LESS": "i"}, "i")])
def test_which_pager(box, options, variables, expected):
    write_recording(box)
    assert Screen(box, *options, "evlist", NO_COLOR="1", **variables).end() == f"{expected}cpu-clock\n"


def test_no_pager_off_a_terminal(box):
    write_recording(box)
    assert box.tacho("-p", "evlist", env={**box.env, "TERM": "xterm", "PAGER": "sed s/^/A/"}).stdout == "cpu-clock\n"


def test_a_missing_pager_loses_nothing_and_a_failing_one_is_an_error(box):
    write_recording(box)
    shown = Screen(box, "evlist", PAGER="no-such-pager -x").end()
    assert "'no-such-pager -x' is not found" in shown and "cpu-clock" in shown
    assert "the pager 'false' failed" in Screen(box, "evlist", PAGER="false").end(status=1)


def test_notes_and_errors_come_after_the_pager(box):
    write_recording(box, lost=7)
    shown = Screen(box, "script", PAGER="cat >/dev/null; sleep 0.1; echo left").end()
    assert shown.startswith("left\ntacho: 7 records were lost")
    assert Screen(box, "report", "--stdio", PAGER="cat -").end().count("7 records were lost") == 1


def test_leaving_the_pager_early_is_no_failure(box):
    write_recording(box, 5000)
    assert len(Screen(box, "script", PAGER="head -1").end().splitlines()) == 1


def test_an_interrupt_that_the_pager_takes_cuts_nothing_short(box):
    write_recording(box, 5000)
    screen = Screen(box, "script", PAGER="trap '' INT; read first; echo ready; read key </dev/tty; wc -l")
    screen.expect(b"ready")
    screen.type(b"\x03")
    screen.expect(b"^C")
    screen.type(b"\n")
    assert screen.end().split()[-1] == "4999"


def test_an_interrupt_that_ends_the_pager_ends_tacho(box):
    write_recording(box, 5000)
    screen = Screen(box, "script", PAGER="read first; exec sh -c 'echo ready; exec sleep 100'")
    screen.expect(b"ready")
    screen.type(b"\x03")
    while screen.read():
        pass
    assert screen.process.wait(60) in (0, -signal.SIGINT) and b"tacho" not in screen.seen


def test_less_is_the_default(box):
    need("less")
    write_recording(box, 5000)
    screen = Screen(box, "script")
    screen.expect(b"hot")
    screen.type(b"q")
    assert screen.end().count("hot") < 100


@pytest.mark.parametrize("disposition, status", [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 128 + signal.SIGPIPE)])
def test_a_closed_pipe_ends_every_command_quietly(box, disposition, status):
    write_recording(box, lost=7)
    reading, writing = os.pipe()
    os.close(reading)
    for command in *PAGED, ("--help",), ("version",), ("inject", "-i", "perf.data", "-o", "-"):
        done = box.tacho(*command, stdout=writing, status=status, preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition))
        assert not done.stderr
    os.close(writing)


def stalled_report(box, **options):
    """Its kernel symbols come through a FIFO, so the work lasts until the test lets it end."""
    write_recording(box)
    os.mkfifo(box.path / "symbols")
    return Screen(box, "report", "--stdio", "--kallsyms", "symbols", PAGER="", **options)


def test_long_work_shows_progress_and_takes_it_back(box):
    screen = stalled_report(box)
    screen.expect(b" s)\r")
    (box.path / "symbols").write_text("ffff000000000000 T _text\n")
    progress, _, report = screen.end().rpartition("\r")
    assert re.fullmatch(r"(\rtacho: [a-z ]+( \d+%)? \(\d+ s\) *\r)+\r +", progress)
    assert "Overhead" in report


def test_no_progress_off_a_terminal(box):
    with open(box.path / "messages", "w") as messages:
        screen = stalled_report(box, redirections={"stderr": messages})
    with open(box.path / "symbols", "w") as symbols:
        time.sleep(0.8)
        symbols.write("ffff000000000000 T _text\n")
    assert "\r" not in screen.end() and not (box.path / "messages").read_bytes()
