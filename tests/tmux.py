"""A terminal for the tests to look at: a tmux server with a socket in the box, and a shell in it."""
import shlex
import time

from harness import need

PATIENCE_SECONDS = 60


class Tmux:
    def __init__(self, box):
        need("tmux")
        self.box = box
        self.commands = 0
        self("new-session", "-d", "-x", 100, "-y", 30, "PS1='ready$ ' LC_ALL=C.UTF-8 exec dash -i")
        self.expect("ready$")

    def __call__(self, *words, status=0):
        return self.box.run("tmux", "-u", "-S", "socket", "-f", "/dev/null", *words, status=status).stdout

    def lines(self, styled=False):
        return self("capture-pane", "-p", *["-e"] * styled).splitlines()

    def until(self, holds, styled=False):
        """Waits for a screen of which `holds` is true, and returns its lines."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(lines := self.lines(styled)):
            assert time.monotonic() < deadline, "\n".join(lines)
            time.sleep(0.03)
        return lines

    def expect(self, *texts, without=None):
        """Runs of spaces count as one."""
        def holds(lines):
            screen = "\n".join(" ".join(line.split()) for line in lines) + "\n"
            return all(text in screen for text in texts) and not (without and without in screen)
        return self.until(holds)

    def press(self, keys):
        self("send-keys", *keys.split())

    def escape(self, *texts, **options):
        """Waits for the outcome, so that the next key cannot join the escape in a sequence."""
        self.press("Escape")
        return self.expect(*texts, **options)

    def enter(self, line):
        self("send-keys", "-l", line + "\n")

    def tacho(self, arguments, variables=""):
        """Notes the pid in the file `pid`."""
        program = shlex.join(str(word) for word in [*self.box.prefix, self.box.program])
        self.enter(f"clear; {variables} sh -c 'echo $$ >pid; exec \"$@\"' - {program} {arguments}")

    def pid(self):
        return int((self.box.path / "pid").read_text())

    def resize(self, width, height):
        self("resize-window", "-x", width, "-y", height)

    def state(self):
        """All that a full-screen program changes."""
        device, *flags = self("display-message", "-p", "#{pane_tty} #{alternate_on} #{cursor_flag} #{wrap_flag}").split()
        return flags, self.box.run("stty", "-g", "-F", device).stdout

    def status(self):
        """That of the last command, once it has ended or stopped."""
        self.until(lambda lines: "ready$" in [line for line in lines if line][-1] if any(lines) else False)
        self.commands += 1
        self.enter(f"echo status{self.commands}=$?.")
        mark = f"status{self.commands}="
        lines = self.until(lambda lines: any(line.startswith(mark) for line in lines))
        return int(next(line for line in lines if line.startswith(mark))[len(mark):-1])
