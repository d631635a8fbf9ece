"""stat: on workloads with known counts, beside perf, and on machines with scripted counts."""
import csv
import os
import re
import signal
import statistics
import subprocess
import sys

import pytest
from counts import json_lines, metrics, stat, values
from harness import NEWEST_PERF, need
from machines import CACHE, HARDWARE, PMUS, RAW, SOFTWARE, Machine, models
from tracing import mount_tracefs

CYCLES, INSTRUCTIONS = (f"type={HARDWARE}", "config=0"), (f"type={HARDWARE}", "config=1")
TASK_CLOCK = f"type={SOFTWARE}", "config=1"
TOUCHED = 5000
AFTER_AN_INTERVAL = "until grep -q interval counts; do sleep 0.01; done"


@pytest.fixture
def app(box):
    return box.build("app", "known_counts.c", "-no-pie")


def test_page_faults_of_children_count_unless_left_out(box, app):
    def faults(*arguments):
        return sum(values(stat(box, "-e", "faults:u", *arguments)[0]).values())

    assert faults(app, TOUCHED) - faults(app, 0) == pytest.approx(TOUCHED, abs=10)
    twice = "sh", "-c", f"{app} {TOUCHED}; {app} {TOUCHED}; :"
    assert faults("-i", *twice) < 1000 < 2 * TOUCHED < faults(*twice)


def test_system_calls_are_exact_and_can_be_filtered(box, app):
    mount_tracefs(box)
    lines, _ = stat(box, "-e", "syscalls:sys_*_getppid", "-e", "syscalls:sys_enter_mmap", "--filter", "fd != 0",
                    "--filter", f"len == {1235 * os.sysconf('SC_PAGESIZE')}", app, 1234)
    assert values(lines) == {"syscalls:sys_enter_getppid": 1234, "syscalls:sys_exit_getppid": 1234,
                             "syscalls:sys_enter_mmap": 1}
    said = box.tacho("stat", "-e", "syscalls:sys_enter_mmap", "--filter", "size > 1", "true", status=129).stderr
    assert "rejects the filter" in said
    assert " len" in box.tacho(*re.search(r"'tacho (list .*)' shows", said)[1].split()).stdout


def test_breakpoint_hits_are_exact(box, app):
    address = {line.split()[-1]: "0x" + line.split()[0] for line in box.run("nm", app).stdout.splitlines()}
    lines, said = stat(box, "-e", f"mem:{address['watched']}/8:w:u,mem:{address['step']}:x:u", app, 77)
    if "not available" in said:
        pytest.skip("needs hardware breakpoints")
    assert list(values(lines).values()) == [77, 77]


def test_an_ordinary_user_gets_no_false_zero(box, app):
    box.drop_root()
    lines, said = stat(box, "-e", "cs,migrations,faults", app, 3000)
    counted = values(lines)
    assert counted["cs"] >= 30 and counted["faults:u"] >= 3000 and counted["migrations:u"] == "<not counted>"
    assert "resource usage" in said and "perf_event_paranoid is 2" in said
    assert values(stat(box, "-i", "-e", "cs", app, 3000)[0]) == {"cs:u": "<not counted>"}
    assert values(stat(box, "-r", "2", "-e", "cs", app, 3000)[0])["cs"] >= 30


def test_tool_events_agree_with_the_clock(box):
    spin = box.build("spin", "chain.c")
    counted = values(stat(box, "-e", "task-clock,duration_time,user_time,system_time", spin)[0])
    clock = next(value for name, value in counted.items() if name.startswith("task-clock")) * 1e6
    assert counted["user_time"] + counted["system_time"] == pytest.approx(clock, rel=0.5)
    assert counted["duration_time"] >= 0.99 * clock


def shape(text):
    """The layout alone: numbers become 0 and keep their last column, and metrics go."""
    text = re.sub(r"[ \d]*\d\.(\d+)", lambda found: f"0.{'0' * len(found[1])}".rjust(len(found[0])), text)
    text = re.sub(r" *\d+(?= )", lambda found: "0".rjust(len(found[0])), text)
    return [re.sub(r"(?<=.)# .*|\( \+-.*", "", line).rstrip() for line in text.splitlines()]


@pytest.mark.once
@pytest.mark.parametrize("options", [[], ["-r", "2"], ["-I", "10000", "--summary"]], ids=str)
def test_the_three_forms_are_those_of_perf(box, options):
    need(NEWEST_PERF)

    def both(*form):
        arguments = "stat", *options, *form, "--log-fd", 1, "-e", "task-clock:u,faults:u", "true"
        return box.tacho(*arguments).stdout, box.run(NEWEST_PERF, *arguments).stdout

    ours, theirs = both()
    assert shape(ours) == shape(theirs)
    ours, theirs = ([re.sub(r"\d+", "0", line).split(",")[:-2] for line in text.splitlines()] for text in both("-x,"))
    assert ours == theirs
    ours, theirs = ([[(key, type(value)) for key, value in line.items() if not key.startswith("metric")]
                     for line in json_lines(text)] for text in both("-j"))
    assert ours == theirs


def test_names_stay_text_in_every_form(box):
    event = "software/config=2,name='a,\"b\\'/"
    [row] = csv.reader(box.tacho("stat", "-x,", "-e", event + "u", "true").stderr.splitlines())
    assert row[2] == 'a,"b\\' and len(row) == 7
    assert list(values(stat(box, "-e", event + "u", "true")[0])) == ['a,"b\\']
    assert "\x1b" not in box.tacho("stat", "true", "\x1b[2J").stderr
    assert box.tacho("stat", "-x", "\\t", "-e", "cs:u", "true").stderr.count("\t") == 6


def test_output_files(box):
    def run(*options, command="true", **more):
        return box.tacho("stat", "-x,", "-e", "faults:u", *options, command, **more)

    path = box.path / "out"
    for options, lines in ([], 1), (["--append"], 2), ([], 1):
        assert run("-o", "out", *options).stderr == ""
        assert path.read_text().count("faults:u") == path.read_text().count("# started on") == lines
    assert "cannot run" in run("-o", "out", command="nonesuch", status=1).stderr
    assert "faults:u" in path.read_text()
    with open(path, "w") as shared:
        box.tacho("stat", "-e", "faults:u", "-o", "/dev/stdout", "seq", 1000, stdout=shared)
    assert re.match("\n".join(map(str, range(1, 1001))) + "\n# started on .*faults:u", path.read_text(), re.S)
    assert "faults:u" in run("--log-fd", "1").stdout
    assert "No space" in run("-o", "/dev/full", status=1).stderr
    assert "cannot write" in run("-o", "no/folder", status=1).stderr


@pytest.mark.parametrize("ending, status, words", [("exit 3", 3, ""), ("kill -SEGV $$", 139, "killed by signal 11")])
@pytest.mark.parametrize("runs", [1, 2])
def test_the_workloads_end_is_passed_on(box, ending, status, words, runs):
    lines, said = stat(box, "-r", runs, "-e", "faults:u", "sh", "-c", ending, status=status)
    assert values(lines)["faults:u"] > 0 and words in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_counts_are_printed_on_a_signal_even_if_the_workload_ignores_it(box, number):
    running = box.start(box.program, "stat", "-j", "-e", "faults:u", "sh", "-c", "trap '' INT TERM; echo; read x",
                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    running.stdout.readline()
    running.send_signal(number)
    assert values(json_lines(running.stderr.readline()))["faults:u"] > 0
    running.stdin.close()
    assert running.wait() == 128 + number


def test_ctrl_c_reaches_the_workload_once(box, tmux):
    (box.path / "wait.py").write_text("""if True:
        import signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGCONT])
        print("waiting", flush=True)
        sys.stdin.readline()
        print("pending:", *sorted(each.name for each in signal.sigpending()), "only")""")
    tmux.tacho(f"stat -e faults:u {sys.executable} wait.py")
    tmux.expect("waiting")
    tmux.press("C-c")
    tmux.expect("time elapsed")
    tmux.press("Enter")
    tmux.expect("pending: SIGINT only")  # a SIGCONT follows each signal from tacho
    assert tmux.status() == 128 + signal.SIGINT


def test_timeout_and_delay(box, app):
    counted = values(stat(box, "--timeout", "30", "-e", "duration_time", "sleep", "100")[0])
    assert 30e6 <= counted["duration_time"] < 50e9
    lines, said = stat(box, "-D", "100000", "-e", "faults:u", app, 100)
    assert values(lines) == {"faults:u": "<not counted>"} and "before counting" in said
    lines, _ = stat(box, "-D", "10", "-I", "5", "--summary", "-e", "faults:u",
                    "sh", "-c", f"{AFTER_AN_INTERVAL}; {app} {TOUCHED}")
    assert values(lines[-1:])["faults:u"] >= TOUCHED


def test_control_counts_only_what_is_enabled(box, app):
    box.run("mkfifo", "control", "ack")
    script = (f"tell() {{ echo $1 >control; read answer <ack; }}; "
              f"{app} 4000; tell enable; {app} 2000; tell disable; {app} 4000")
    lines, _ = stat(box, "-D", "-1", "--control", "fifo:control,ack", "-e", "faults:u", "sh", "-c", script)
    assert 2000 <= values(lines)["faults:u"] < 2500


def test_attaching(box, app):
    box.run("mkfifo", "go", "done")
    shell = box.start("sh", "-c", f"echo >done; while read x <go; do {app} {TOUCHED}; echo >done; done")
    (box.path / "done").read_text()  # a process takes its new name only late in its exec
    timer = "sh", "-c", "echo >go; read x <done"
    for option in "-p", "-t":
        [line], _ = stat(box, option, shell.pid, "--per-thread", "-e", "faults:u", *timer)
        assert line["thread"] == f"sh-{shell.pid}" and TOUCHED <= float(line["counter-value"]) < TOUCHED + 500


def test_repeats_give_the_mean_and_its_error(box, app):
    sizes = [1000, 2000, 6000]
    (box.path / "sizes").write_text("".join(f"{size}\n" for size in sizes))
    with open(box.path / "sizes") as sizes_file:
        [line], _ = stat(box, "-r", "3", "-e", "faults:u", "sh", "-c", f"read n; exec {app} $n", stdin=sizes_file)
    mean = float(line["counter-value"])
    assert 3000 <= mean < 3300
    assert line["variance"] == pytest.approx(100 * statistics.stdev(sizes) / 3**0.5 / mean, rel=0.02)


def test_intervals_add_up_to_the_summary(box, app):
    lines, _ = stat(box, "-I", "5", "--summary", "-e", "faults:u", "sh", "-c", f"{AFTER_AN_INTERVAL}; {app} {TOUCHED}")
    *intervals, summary = lines
    times = [line["interval"] for line in intervals]
    assert len(times) > 1 and times == sorted(times) and "interval" not in summary
    assert sum(float(line["counter-value"]) for line in intervals if line["event-runtime"]) == float(
        summary["counter-value"]) >= TOUCHED
    assert len(stat(box, "-I", "1", "--interval-count", "3", "-e", "cs:u", "sleep", "100")[0]) == 3


@pytest.mark.parametrize("option, key, expected", [
    ("-A", "cpu", {str(cpu): 2**cpu for cpu in range(8)}),
    ("--per-core", "core", {"S0-D0-C0": 17, "S0-D0-C1": 34, "S1-D0-C0": 68, "S1-D0-C1": 136}),
    ("--per-die", "die", {"S0-D0": 51, "S1-D0": 204}),
    ("--per-socket", "socket", {"S0": 51, "S1": 204}),
    ("--per-node", "node", {"N0": 51, "N1": 204}),
])
def test_counts_by_place(box, option, key, expected):
    machine = Machine(box, models.intel_server)
    for cpu in range(8):
        machine.count(2**cpu, *CYCLES, f"cpu={cpu}")
    lines, _ = stat(box, "-a", option, "-e", "cycles", "true")
    assert [(line[key], float(line["counter-value"])) for line in lines] == list(expected.items())
    assert all(line.get("counters", 1) == 8 // len(expected) for line in lines)


def test_a_multiplexed_count_is_scaled_and_marked(box):
    machine = Machine(box, models.intel_server)
    machine.count(2**61 + 1, *CYCLES, enabled=4000, running=1000)
    machine.count(7, *INSTRUCTIONS, enabled=10**9, running=10**9 - 1)
    said = box.tacho("stat", "-e", "cycles,instructions", "true").stderr
    assert re.search(rf"^ *{2**63 + 4} +cycles +\(25.00%\)$", said, re.M) and "(99.99%)" in said
    assert "estimates" in said and "kernel.nmi_watchdog=0" in said
    assert box.tacho("stat", "-x,", "--no-scale", "-e", "cycles", "true").stderr == f"{2**61 + 1},,cycles,1000,25.00,,\n"


def test_time_on_the_other_kind_of_core_is_not_estimated(box):
    machine = Machine(box, models.intel_hybrid)
    core, atom = (f"type={HARDWARE}", f"config={4 << 32}"), (f"type={HARDWARE}", f"config={10 << 32}")
    for factor in 1, 2:  # the second time, each also waits for a counter half of the time
        machine.count(900, *core, enabled=factor * 100, running=90)
        machine.count(50, *atom, enabled=factor * 100, running=10)
        lines, _ = stat(box, "-e", "cycles", "true")
        assert values(lines) == {"cpu_core/cycles/": factor * 900, "cpu_atom/cycles/": factor * 50}
        [merged], _ = stat(box, "--hybrid-merge", "-e", "cycles", "true")
        assert values([merged]) == {"cycles": factor * 950}
        assert {line["pcnt-running"] for line in lines + [merged]} == {100 / factor}
    lines, said = stat(box, "-e", "cpu_atom/cycles/", "true")
    assert values(lines) == {"cpu_atom/cycles/": 50} and "not scaled" in said


@pytest.mark.parametrize("text", ["{cycles,task-clock,faults}", "{task-clock,cycles,faults}", "cycles,task-clock,faults"])
def test_an_unsupported_event_stops_nothing(box, text):
    Machine(box, models.vm_without_pmu).count(5 * 10**6, *TASK_CLOCK)
    lines, said = stat(box, "-e", text, "touch", "ran")
    assert values(lines) == {"cycles": "<not supported>", "task-clock": 5, "faults": 1000}
    assert (box.path / "ran").exists() and "KVM guest" in said
    assert len(box.tacho("stat", "-x,", "-e", text, "true").stderr.splitlines()) == 3


@pytest.mark.parametrize("model, text", [
    (models.intel_hybrid, "{cpu_core/cycles/,cpu_atom/instructions/}"),
    (models.intel_server, "{cycles,power/energy-pkg/}"),
    (models.intel_server, "{r1,r2,r3,r4,r5,r6,r7}:W"),
])
def test_a_refused_group_is_split_with_a_note(box, model, text):
    Machine(box, model)
    lines, said = stat(box, "-e", text, "true")
    assert len(lines) == text.count(",") + 1 and all(line["event-runtime"] for line in lines)
    assert "group was split" in said


def test_default_events_and_derived_figures(box):
    machine = Machine(box, models.intel_server)
    machine.count(2 * 10**9, *TASK_CLOCK)
    machine.count(6 * 10**9, *CYCLES)
    machine.count(15 * 10**8, *INSTRUCTIONS)
    machine.count(50, f"type={HARDWARE}", "config=5")
    machine.count(125, f"type={CACHE}", "config&0x10000")
    lines, said = stat(box, "-ddd", "true")
    derived = metrics(lines)
    assert derived.pop("CPUs_utilized") > 0 and said == ""
    assert derived == pytest.approx({
        "cs_per_second": 500, "migrations_per_second": 500, "page_faults_per_second": 500, "cycles_frequency": 3,
        "insn_per_cycle": 0.25, "branch_frequency": 0.0005, "branch_miss_rate": 5,
        **{f"{cache}_miss_rate": 12.5 for cache in ("l1d", "llc", "l1i", "dtlb", "itlb", "l1_prefetch")}})
    assert [len(stat(box, *detail, "true")[0]) for detail in ([], ["-d"], ["-d", "-d"])] == [8, 12, 18]
    assert re.search(r"# +4.00 cycles  cycles_per_insn", box.tacho("stat", "true").stderr)
    assert metrics(stat(box, "-e", "cycles:k,instructions:u", "true")[0]) == {}
    assert metrics(stat(box, "-M", "CPI,GHz", "true")[0])["cycles_per_insn"] == 4


@pytest.mark.parametrize("formula", [
    "cycles / instructions", "cycles - instructions - 1", "2 + cycles * 3 / (instructions - 4)", "-cycles * -2.5e1",
    "max(cycles, min(1, instructions)) / 7", "instructions-2*cycles"])
def test_a_users_metric(box, formula):
    machine = Machine(box, models.intel_server)
    machine.count(700, *CYCLES)
    machine.count(24, *INSTRUCTIONS)
    lines, _ = stat(box, "-M", f"mine={formula},other = cpu@event=1,umask=2@ / page-faults", "true")
    assert metrics(lines)["mine"] == pytest.approx(eval(formula, {"cycles": 700, "instructions": 24}))
    assert metrics(lines)["other"] == 1


def test_a_metric_without_a_value_says_so(box):
    Machine(box, models.vm_without_pmu)
    lines, _ = stat(box, "-M", "IPC,zero=faults / 0", "true")
    assert [line["metric-value"] for line in lines if "metric-value" in line] == ["nan", "nan"]
    assert "topdown-*" in box.tacho("stat", "-M", "TopdownL1", "true", status=1).stderr


def test_top_down_by_slots(box):
    machine = Machine(box, models.intel_hybrid)
    for config, count in (0x8000, 10), (0x8100, 20), (0x8200, 30), (0x8300, 40):
        machine.count(count, f"type={RAW}", f"config={config}", "position>0")
    lines, _ = stat(box, "--topdown", "true")
    names = "tma_retiring", "tma_bad_speculation", "tma_frontend_bound", "tma_backend_bound"
    for pmu, shares in ("cpu_core", (10, 20, 30, 40)), ("cpu_atom", (25,) * 4):
        assert metrics([line for line in lines if line["event"].startswith(pmu)]) == dict(zip(names, shares))


def test_top_down_by_bubbles(box):
    machine = Machine(box, models.intel_server)
    for config, count in (0x3c, 250), (0x10e, 400), (0x2c2, 300), (0x19c, 150), (0x10d, 5):
        machine.count(count, f"type={RAW}", f"config={config}")
    assert metrics(stat(box, "-M", "TopdownL1", "true")[0]) == {
        "tma_retiring": 30, "tma_bad_speculation": 12, "tma_frontend_bound": 15, "tma_backend_bound": 43}


def test_top_down_by_bubbles_needs_whole_cores_if_their_threads_share_the_slots(box):
    machine = Machine(box, models.intel_server)
    for file, text in (("format/any", "config:21"), ("events/topdown-total-slots", "event=0x3c,umask=0x0,any=1"),
                       ("events/topdown-total-slots.scale", 2)):
        machine.write(f"{PMUS}/cpu/{file}", text)
    for target in [], ["-a", "-A"]:
        assert "whole cores" in box.tacho("stat", "--topdown", *target, "touch", "ran", status=1).stderr
    assert not (box.path / "ran").exists()
    lines, said = stat(box, "--topdown", "-a", "--per-core", "true")
    assert (metrics(lines)["tma_retiring"], said) == (50, "")
    assert "both threads" in stat(box, "--topdown", "-C0", "true")[1]
    stat(box, "-e", "topdown-total-slots", "true")


@pytest.mark.parametrize("arguments, words", [
    ("-A", "need -a"), ("--per-thread", "needs -p"), ("-a -A --per-core", "choose one"), ("-j -x,", "choose one"),
    ("-r2 -I10", "choose one"), ("--interval-count 2", "needs -I"), ("--append", "needs -o"), ("-D -1", "--control"),
    ("-D x", "milliseconds"), ("-n -e cs", "counts nothing"), ("--log-fd 99", "not open"), ("--iostat", "not built"),
    ("--table", "needs -r"), ("--table -r2 -j", "for people"), ("--interval-clear", "needs -I"),
    ("--all-user -e cs:k", "contradicts"), ("--metric-only -e cs", "no metric"),
    ("-M IPS", "'IPC'"), ("-M x=cs+", "column 4"), ("-M x=(cs", "')'"), ("-M x=1", "no event"),
    ("-M x=cs-faults", "spaces around"), ("-M x=cs,x=cs", "two metrics"), ("-M =cs", "needs a name"),
    ("-M x=" + "(" * 5000, "too deeply"),
], ids=lambda value: value[:20])
def test_wrong_command_lines(box, arguments, words):
    assert words in box.tacho("stat", *arguments.split(), "touch", "ran", status=129).stderr
    assert not (box.path / "ran").exists()
