"""top on processes with known behaviour."""
import os
import platform
import re
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import need, need_root
from machines import BRANCH_STACK, Machine, models

FAULTS = "-e", "page-faults:u", "-c", "1"
MOST_REFRESHES = 600


class Top:
    """Its tables as they come. A row is the words of its line."""

    def __init__(self, box, *arguments):
        self.process = box.start(*box.prefix, box.program, "top", "-d", "0.1", *arguments, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE)
        self.heading = self.process.stdout.readline()
        assert self.heading.startswith("# top: "), self.process.stderr.read()

    def __iter__(self):
        for _ in range(MOST_REFRESHES):
            if not self.heading:
                return
            text = self.heading
            while (line := self.process.stdout.readline()) and not line.startswith("# top: "):
                text += line
            self.heading = line
            self.last = SimpleNamespace(text=text, rows=[line.split() for line in re.findall(r"(?m)^ +[\d.]+%.*", text)])
            yield self.last
        pytest.fail(self.last.text)

    def until(self, holds):
        return next(table for table in self if holds(table))

    def end(self):
        tables = list(self)
        assert self.process.wait() == 0, self.process.stderr.read()
        return tables


def value(table, name, column=0):
    return sum(float(row[column].rstrip("%")) for row in table.rows if row[-1] == name)


def start_gated(box, command):
    """A shell that runs the command once it is let go."""
    shell = box.start("sh", "-c", f"read line; {command}", stdin=subprocess.PIPE)
    return shell, shell.stdin.close


@pytest.mark.threads
def test_with_zeroing_every_sample_is_shown_once(box):
    app = box.build("app", "touch_pages.c")
    shell, go = start_gated(box, f"for i in 1 2 3 4; do {app} 250; sleep 0.07; done")
    top = Top(box, "-p", shell.pid, *FAULTS, "-z", "-n", "-E", 1000, "-s", "comm,dso,sym")
    go()
    tables = top.end()
    assert sum(value(table, "touch", 1) for table in tables) == 1000
    assert {tuple(row[2:4]) for table in tables for row in table.rows if row[-1] == "touch"} == {("app", "app")}
    assert "(ended)" in tables[-1].text and "lost 0 (0 in all)" in tables[-1].text


@pytest.mark.threads
def test_a_command_is_watched_from_its_start_and_gives_its_status(box):
    app = box.build("app", "touch_pages.c")
    done = box.tacho("top", *FAULTS, "-d", 0.1, "-z", "-n", "-E", 1000, "-s", "comm,dso,sym", "--",
                     "sh", "-c", f"for i in 1 2 3 4; do {app} 250; sleep 0.07; done; exit 3", status=3)
    rows = [line.split() for line in re.findall(r"(?m)^ +[\d.]+%.*", done.stdout)]
    assert sum(int(row[1]) for row in rows if row[2:] == ["app", "app", "[.]", "touch"]) == 1000
    assert {row[2] for row in rows} == {"sh", "app", "sleep"} and not any("[unknown]" in row for row in rows)
    assert "# top: command sh (ended): " in done.stdout
    assert len(re.findall(r"(?m)^0x", done.stderr)) == 4 and not re.search(r"(?m)^0x", done.stdout)


def test_a_command_that_outlasts_top_is_stopped(box):
    box.tacho("top", *FAULTS, "--duration", "300ms", "--", "sh", "-c", "echo $$ >pid; exec sleep 100")
    assert not Path("/proc", (box.path / "pid").read_text().strip()).exists()


def test_a_command_times_another_target(box):
    app = box.start("sleep", 100)
    assert f"# top: process {app.pid} (ended)" in box.tacho("top", "-p", app.pid, *FAULTS, "--", "false", status=1).stdout
    assert app.poll() is None


def test_a_command_keeps_off_the_browsers_terminal(box, tmux):
    box.build("app", "touch_pages.c")
    before = tmux.state()
    tmux.tacho("top -e page-faults:u -c 1 -- sh -c 'cat; ./app 500; exit 4'")
    tmux.expect("command sh (ended)", "[.] touch")
    tmux.press("q")
    assert tmux.status() == 4 and tmux.state() == before
    assert not any(line.startswith("0x") for line in tmux.lines())


@pytest.mark.parametrize("change, missed", [("echo 0-4 >online", ["CPU 4"]), ("true", [])])
def test_a_cpu_that_comes_online_without_events_is_named(box, change, missed):
    machine = Machine(box, models.amd_ibs)
    machine.cpus([(0, core) for core in range(4)])
    done = box.tacho("top", "-e", "cycles", "--", "sh", "-c", f"cd {machine.root}/sys/devices/system/cpu; {change}")
    assert re.findall(r"what ran on (.*) is missing", done.stderr) == missed


def test_old_samples_fade_by_an_eighth(box):
    shell, go = start_gated(box, f"{box.build('app', 'touch_pages.c')} 800; exec sleep 100")
    top = Top(box, "-p", shell.pid, *FAULTS, "-n", "--symbols", "touch", "-s", "sym,cpu,dso,comm")
    go()
    top.until(lambda table: table.rows and Path(f"/proc/{shell.pid}/comm").read_text() == "sleep\n")
    top.until(lambda table: " 0 samples/s" in table.text)
    counts = [value(top.last, "app", 1)]
    for table in top:
        counts.append(value(table, "app", 1))
        if not table.rows:
            break
    assert len(counts) > 10 and all(abs(after - before * 7 / 8) <= 2 for before, after in zip(counts, counts[1:]))
    top.process.send_signal(signal.SIGINT)
    top.end()


def test_losses_are_counted(box):
    shell, go = start_gated(box, f"{box.build('app', 'touch_pages.c')} 3000")
    top = Top(box, "-p", shell.pid, *FAULTS, "-m", 1, "-z", "-n", "-s", "sym", "--symbols", "touch,main")
    top.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, top.process.pid, os.WSTOPPED)
    go()
    shell.wait()
    top.process.send_signal(signal.SIGCONT)
    tables = top.end()
    lost = int(re.search(r"\((\d+) in all\)", tables[-1].text)[1])
    assert 3000 <= lost + sum(value(table, "touch", 1) for table in tables) < 3500
    assert f"{lost} records were lost" in tables[-1].text and "lower -F" in top.process.stderr.read()


@pytest.mark.parametrize("how", [("-g",), ("--call-graph", "fp,folded,callee"), ("--call-graph", "dwarf,4096,0.5")])
def test_stacks(box, how):
    flags = [] if "fp" in how[-1] else ["-fomit-frame-pointer"]
    app = box.start(box.build("app", "chain.c", "-DMS=100000", *flags))
    top = Top(box, "-t", app.pid, "-e", "cpu-clock:u", *how)
    table = top.until(lambda table: value(table, "hot", 1) > 90 and value(table, "main") > 90)
    assert value(table, "outer") > 90 and value(table, "outer", 1) == 0
    assert re.search(r"hot;middle;outer;main" if "fp" in how[-1] else r"main\n +outer\n +middle\n[-| %.\d\n]*hot", table.text)


def test_rows_can_be_chosen(box):
    need_root()
    dd = box.start("dd", "if=/dev/zero", "of=/dev/null", "bs=1")

    def table(*options):
        top = Top(box, "-p", dd.pid, "-e", "cpu-clock", *options)
        top.until(lambda table: (count := re.search(r"Samples: (\d+)", table.text)) and int(count[1]) > 50 and table.rows)
        top.process.terminate()
        return top.last.rows

    assert {row[2] for row in table("-K")} == {"[.]"} and {row[2] for row in table("-U")} == {"[k]"}
    assert len(table("-E", 2)) == 2
    assert {row[1] for row in table("-s", "dso", "--dsos", "libc.so.6,dd", "--comms", "dd")} <= {"libc.so.6", "dd"}
    assert table("-s", "pid", "-F", 2000) == [["100.00%", f"{dd.pid}:dd"]]


def test_generated_code_is_named_as_its_list_grows(box):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    app = box.start(box.build("app", "jit.c", "-DMS=100000"))
    listing = Path(f"/tmp/perf-{app.pid}.map")
    while not (box.path / "ready").exists():
        time.sleep(0.01)
    try:
        whole = listing.read_text()
        listing.write_text(whole.splitlines(keepends=True)[0])
        top = Top(box, "-p", app.pid, "-e", "cpu-clock:u", "-z")
        top.until(lambda table: "of the samples have no name, in [JIT]" in table.text)
        listing.write_text(whole)
        assert "no name" not in top.until(lambda table: value(table, "jitted_loop") > 90).text
    finally:
        listing.unlink()


def test_dead_programs_are_let_go_and_living_ones_keep_their_names(box):
    """Maps that keep coming make top forget often, and must not keep it from starting."""
    churn = box.build("churn", "churn.c")
    first, second = box.build("first", "phases.c"), box.build("second", "phases.c", "-g")
    os.truncate(box.path / first, 1 << 21)  # top maps a large file, and copies a small one
    grower = box.start(churn, "maps")
    while not (box.path / "ready").exists():
        time.sleep(0.01)
    shell, go = start_gated(box, f"{first}; rm turn end; exec {second}")
    top = Top(box, "-p", f"{grower.pid},{shell.pid}", "-e", "cpu-clock:u", "-z", "--comms", "first,second")
    holds_first = lambda: str(box.path / "first") in Path(f"/proc/{top.process.pid}/maps").read_text()  # noqa: E731
    go()
    top.until(lambda table: value(table, "early"))
    assert holds_first()
    for name in "end", "turn":
        (box.path / name).touch()
    top.until(lambda table: not holds_first())
    grower.kill()
    (box.path / "turn").touch()
    assert ["second", "[.]", "late"] in [row[1:] for row in top.until(lambda table: value(table, "late")).rows]


@pytest.mark.parametrize("options", [(), ("--proc-map-timeout", 0)])
def test_the_first_samples_have_names_while_maps_keep_growing(box, options):
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 11):
        pytest.skip("needs Linux 6.11")
    # Lazy binding would run the dynamic loader's code too.
    grower = box.start(box.build("churn", "churn.c", "-Wl,-z,now"), "maps")
    while not (box.path / "ready").exists():
        time.sleep(0.01)
    table = Top(box, "-p", grower.pid, "-e", "cpu-clock:u", *options).until(lambda table: value(table, "grow_maps"))
    assert {row[1] for row in table.rows} <= {"churn", "libc.so.6"}
    assert ("timed out" in table.text) or not options


def test_an_ordinary_user_gets_their_own_processes(box):
    need_root()
    box.drop_root()
    user = 3_000_000 + os.getpid()
    box.path.chmod(0o755)
    box.prefix = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    box.start(box.build("other", "phases.c"))
    own = box.start(*box.prefix, box.build("own", "phases.c"))
    while Path(f"/proc/{own.pid}/comm").read_text() != "own\n":
        time.sleep(0.01)
    top = Top(box, "-s", "comm,sym")
    table = top.until(lambda table: value(table, "early") > 50)
    assert {row[1] for row in table.rows} == {"own"}
    assert f"user {user}:" in table.text and "showing only your own processes" in table.text


def test_the_browser_follows_the_program(box, tmux):
    need("objdump")
    app = box.start(box.build("app", "phases.c", "-g"))
    before = tmux.state()
    tmux.tacho(f"top -p {app.pid} -e cpu-clock:u -g --no-children -d 0.1")
    tmux.expect("[.] early", "samples/s, lost 0")
    tmux.press("/ e a r l y Enter Enter")
    tmux.expect("early\n- callers\nmain\n")
    tmux.press("a")
    tmux.expect("Shares in early", "BURN();", "% 1. phases.c:")
    (box.path / "turn").touch()
    tmux.press("q z a")
    tmux.expect("Shares in early (0 samples", without="1. phases.c:")
    tmux.press("q")
    tmux.expect("No row passes", "[zeroing]")
    tmux.press("z")
    tmux.escape("[.] late", without="early")
    tmux.press("f")
    frozen = tmux.expect("[frozen]", "[.] late")
    assert tmux.until(lambda lines: lines[1] != frozen[1])[0] == frozen[0]
    (box.path / "end").touch()
    tmux.expect("(ended)", "[.] late")
    tmux.press("q")
    assert tmux.status() == 0 and tmux.state() == before


def test_a_menu_acts_on_the_function_that_it_names(box, tmux):
    need("objdump")
    app = box.start(box.build("app", "phases.c"))
    tmux.tacho(f"top -p {app.pid} -e cpu-clock:u --symbols early,late -d 0.1")
    tmux.expect("[.] early")
    tmux.press("Enter")
    tmux.expect("Annotate early")
    (box.path / "turn").touch()
    time.sleep(1)
    tmux.press("Enter")
    tmux.expect("Shares in early")


def test_plain_tables_on_a_terminal(box, tmux):
    app = box.start(box.build("app", "phases.c"))
    before = tmux.state()
    tmux.tacho(f"top --stdio -p {app.pid} -d 0.1")
    assert tmux.expect("# top: ", "[.] early")[0].startswith("# top: ")
    tmux.press("q")
    assert tmux.status() == 0 and tmux.state() == before


@pytest.mark.parametrize("arguments, message", [
    ("-d soon", "number of seconds"), ("-F 99 -c 5", "cannot go with"), ("-K -U", "nothing to show"),
    ("-s sybmol", "Did you mean 'symbol'"), ("--call-graph fp,grpah", "Did you mean 'graph'"), ("-D", "not built"),
    ("--sym-annotate main", "needs the browser"), ("--fields weight1", "-W"), ("--fields latency", "only 'tacho report'"),
    ("--call-graph dwarf,99999", "from 1 to"), ("-e cylces", "cycles"), ("--tui", "needs a terminal"),
    ("-t 4194305", "no thread"), ("./program", "./program"), ("--kallsyms absent", "No such file"),
    ("-- ./absent", "cannot run")])
def test_bad_options_are_explained(box, arguments, message):
    done = box.tacho("top", "-p", box.start("sleep", 100).pid, *arguments.split(), status=None)
    assert done.returncode and message in done.stderr and not done.stdout


def test_rows_and_columns_are_chosen_as_in_report(box):
    app = box.build("app", "faults.c", "-Wl,-z,now")

    def last(*options):
        text = box.tacho("top", *FAULTS, "-d", "100", "-m", "1024", *options, "--", app).stdout
        return [line.split() for line in text.rpartition("# top: ")[2].splitlines() if line.startswith("  ")]

    assert [row[-1] for row in last("--fields", "sample,sym", "-f", 1000)] == ["leaf", "left"]
    assert last("--fields", "dso,sym", "-w", "2,6", "--symbols", "leaf,left") == [["ap", "[.]", "le"]] * 2
    assert last("-v", "--symbols", "leaf,left")[0][1] == str(box.path / "app")
    assert last("--call-graph", "fp,none", "--no-children", "--ignore-callees", "^main$")[0][-1] == "main"
    assert last("--force", "--overwrite", "--num-thread-synthesize", 2, "--ignore-vmlinux", "--demangle-kernel", "--addr2line", "false",
                "--raw-trace")[0][-1] == "leaf"
    grouped = last("-e", "cpu-clock:u", "--group", "--group-sort-idx", 1, "-e", "minor-faults:u", "--symbols", "leaf,left")
    assert {len(row) for row in grouped} <= {5, 6} and {row[-1] for row in grouped} == {"leaf", "left"}
    assert not last("-e", "major-faults:u", "--switch-on", "alignment-faults", "-e", "alignment-faults:u")
    assert [row[-1] for row in last("--switch-off", "page-faults", "--show-on-off-events", "--fields", "sample")] == ["1"]


def test_options_that_are_for_the_kernel_reach_it(box):
    machine = Machine(box, models.intel_server)
    namespaces, bpf_events, cgroup_sample = 1 << 28, 1 << 30, 1 << 21

    def opened(*options):
        box.tacho("top", *options, "--", "true")
        return machine.opened()

    plain = opened()
    assert not any(attr.sample_type & (BRANCH_STACK | cgroup_sample) or attr.flags & namespaces for attr in plain)
    assert [opened(*option.split())[0].branch_sample_type & 0x18 for option in ("-b", "-j any_call")] == [0x08, 0x10]
    assert opened("--all-cgroups")[0].sample_type & cgroup_sample
    assert any(attr.flags & namespaces for attr in opened("--namespaces"))
    assert not any(attr.flags & bpf_events for attr in opened("--no-bpf-event"))


def test_buffers_are_drained_at_real_time_priority(box):
    if box.run("chrt", "-f", "7", "true", status=None).returncode:
        assert "real-time priority 7" in box.tacho("top", "-r", 7, "--", "true", status=1).stderr
        return
    top = Top(box, "-r", 7, "-p", box.start("sleep", 100).pid)
    priorities = [os.sched_getparam(int(tid)).sched_priority for tid in os.listdir(f"/proc/{top.process.pid}/task")]
    assert [priority for priority in priorities if priority] == [7]


def test_a_function_is_opened_once_it_runs(box, tmux):
    need("objdump")
    app = box.start(box.build("app", "phases.c"))
    tmux.tacho(f"top -p {app.pid} -e cpu-clock:u -d 0.1 --sym-annotate late --asm-raw --percent-type global-hits")
    tmux.expect("[.] early")
    (box.path / "turn").touch()
    assert re.search(r"[0-9a-f]+:  ([0-9a-f]{2} )+ +\w", "\n".join(tmux.expect("Shares of all samples in late", "q back")))
