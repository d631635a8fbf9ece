"""Runs tacho, its peers and small workloads for the tests. Each test has a folder and a HOME."""
import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TACHO_BUILD", ROOT / "build")).resolve()
TACHO = BUILD / "tacho"
WORKLOADS = ROOT / "tests/workloads"
SHARED = ROOT.parent / "shared"
NEWEST_PERF = Path(os.environ.get("TACHO_PEERS", Path.home() / ".cache/tacho-bench/peers"), "bin/perf-new")
READERS = Path(os.environ.get("TACHO_READERS", Path.home() / ".cache/tacho-dev/readers"))
SANITIZER_STATUS = 97
CRASHES = {signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV, signal.SIGTRAP}
WITHOUT_BPF = "--bounding-set=-sys_admin,-bpf"  # for setpriv


def need(*programs):
    for program in programs:
        if not shutil.which(str(program)):
            pytest.skip(f"needs {program}")


def need_root():
    if os.geteuid():
        pytest.skip("needs root")


def need_shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the project")
    return SHARED / path


def refuse_tracing_with_bpf(command):
    """The kernel runs trace's BPF programs for every process of the machine, so only a guest may load them."""
    line = " ".join(map(str, command))
    if WITHOUT_BPF in command or command[-1] == "--help":
        return
    assert not re.search(r"\btacho[\w-]* trace (?!-i |(record )?--no-strings\b)", f"{line} "), \
        f"{line}\nMake --no-strings or -i the first option, or move the test to tests/guest."


class Box:
    """A scratch folder in which commands run."""

    def __init__(self, path):
        self.path = path
        self.program = TACHO
        self.prefix = []
        self.started = []
        (path / "home").mkdir()
        sanitizer = f"exitcode={SANITIZER_STATUS}:halt_on_error=1"
        # LeakSanitizer 14 misreads the thread-local storage of a library that is loaded late, such as libdw, and crashes.
        sanitizer += ":intercept_tls_get_addr=0"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(path / "home"), "LC_ALL": "C",
                    "ASAN_OPTIONS": sanitizer, "UBSAN_OPTIONS": sanitizer, "TSAN_OPTIONS": sanitizer}

    def run(self, *command, status=0, **options):
        """Checks the exit status. With None any exit will do, but death by a signal never does: ask for -9 and so on."""
        done = self.run_unchecked(*command, **options)
        assert done.returncode != SANITIZER_STATUS, done.stderr
        if status is None:
            assert done.returncode >= 0, f"killed by signal {-done.returncode}\n{done.stderr}"
            # This is how a shell, or tacho for its workload, passes a crash on.
            assert done.returncode - 128 not in CRASHES, f"status {done.returncode}\n{done.stderr}"
        else:
            assert done.returncode == status, done.stderr
        return done

    def run_unchecked(self, *command, timeout=120, **options):
        refuse_tracing_with_bpf(command)
        if "record" in command and "stdout" not in options:  # a pipe would get the recording
            with tempfile.TemporaryFile("w+" if options.get("text", True) else "w+b") as output:
                done = self.run_unchecked(*command, timeout=timeout, stdout=output, **options)
                output.seek(0)
                done.stdout = output.read()
            return done
        options = {"text": True, "errors": "replace", "cwd": self.path, "env": self.env,
                   "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        if not options["text"]:
            del options["errors"]
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run([str(word) for word in command], timeout=timeout, **options)

    def start(self, *command, **options):
        """A process in the background. It is killed when the test ends."""
        refuse_tracing_with_bpf(command)
        options = {"cwd": self.path, "env": self.env, "stdin": subprocess.DEVNULL, "text": True, **options}
        if "record" in command:
            options.setdefault("stdout", subprocess.DEVNULL)
        self.started.append(subprocess.Popen([str(word) for word in command], **options))
        return self.started[-1]

    def tacho(self, *arguments, **options):
        return self.run(*self.prefix, self.program, *arguments, **options)

    def build(self, output, source, *flags, compiler="gcc"):
        """Compiles a file in this folder or in tests/workloads, with frame pointers."""
        need(compiler)
        source = source if (self.path / source).exists() else WORKLOADS / source
        self.run(compiler, "-O2", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
                 "-Wl,--build-id", f"-I{WORKLOADS}", source, *flags, "-o", output)
        return f"./{output}"

    def drop_root(self):
        """From here on tacho runs as an ordinary user under perf_event_paranoid 2."""
        if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
            pytest.skip("needs perf_event_paranoid=2")
        if os.geteuid():
            return
        nobody = pwd.getpwnam("nobody")
        self.program = shutil.copy(TACHO, self.path / "tacho")
        self.run("chown", "-R", "nobody", ".")
        self.prefix = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        crashed = [process.args for process in self.started
                   if -process.returncode in CRASHES or process.returncode == SANITIZER_STATUS]
        assert not crashed, "crashed in the background"
