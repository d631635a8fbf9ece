"""stat: means over runs, commands around them, and metrics where one name is several counters."""
import csv
import os
import re
import signal

import pytest
from counts import json_lines, metrics, stat, values
from machines import HARDWARE, RAW, Machine, models

TOUCHED = 5000
CYCLES = f"type={HARDWARE}", "config=0"


@pytest.fixture
def app(box):
    return box.build("app", "known_counts.c", "-no-pie")


def test_commands_around_each_run_are_not_counted(box, app):
    [line], _ = stat(box, "-r2", "--pre", f"{app} {TOUCHED}; echo pre >>log", "--post", f"{app} {TOUCHED}; echo post >>log",
                     "-e", "faults:u", "sh", "-c", "echo run >>log")
    assert (box.path / "log").read_text().split() == ["pre", "run", "post"] * 2
    assert 0 < float(line["counter-value"]) < 1000


@pytest.mark.parametrize("option, runs", [("--pre", 2), ("--post", 3)])
def test_a_failed_command_ends_the_runs_and_keeps_their_counts(box, option, runs):
    said = box.tacho("stat", "-r9", "-n", option, "echo >>log; [ $(wc -l <log) != 3 ] || exit 7", "true", status=1).stderr
    assert f"({runs} runs)" in said and f"{option} failed with status 7" in said


@pytest.mark.parametrize("rest", ["exec sleep 1000", "exit 1"])
def test_a_signal_during_the_command_before_a_run_prevents_the_run(box, rest):
    box.tacho("stat", "-n", "--pre", f"kill $PPID; {rest}", "touch", "ran", status=128 + signal.SIGTERM)
    assert not (box.path / "ran").exists()


def test_an_interrupted_run_is_left_out_of_the_mean(box, app):
    script = f"[ -e once ] && kill -INT $PPID && exec sleep 1000; : >once; exec {app} {TOUCHED}"
    [line], said = stat(box, "-r9", "-e", "faults:u", "sh", "-c", script, status=128 + signal.SIGINT)
    assert TOUCHED <= float(line["counter-value"]) < TOUCHED + 500 and "left out" in said


def test_a_run_in_which_the_task_slept_is_a_zero_in_the_mean(box, app):
    for name in "go", "done":
        os.mkfifo(box.path / name)
    shell = box.start("sh", "-c", f"echo >done; read x <go; {app} {TOUCHED}; echo >done; read x <go")
    (box.path / "done").read_text()
    asleep = f"until grep -q '^State:.S' /proc/{shell.pid}/status; do :; done"
    box.run("sh", "-c", asleep)
    lines, said = stat(box, "-p", shell.pid, "-e", "faults:u", "true")
    assert values(lines) == {"faults:u": "<not counted>"} and "nothing that was measured ran" in said
    [line], _ = stat(box, "-r4", "-p", shell.pid, "-e", "faults:u", "sh", "-c",
                     "[ -e once ] || { : >once; echo >go; read x <done; }")
    assert TOUCHED <= 4 * float(line["counter-value"]) < TOUCHED + 500


def test_threads_are_counted_only_on_the_chosen_cpus(box, app):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    for name in "go", "done":
        os.mkfifo(box.path / name)
    work = f"taskset -c {cpus[0]} {app} {TOUCHED}; taskset -c {cpus[1]} {app} {2 * TOUCHED}"
    shell = box.start("sh", "-c", f"while read x <go; do {work}; echo >done; done")
    for chosen, wanted in (cpus[:1], TOUCHED), (cpus[1:2], 2 * TOUCHED), (cpus[:2], 3 * TOUCHED):
        [line], _ = stat(box, "-p", shell.pid, "-C", ",".join(map(str, chosen)), "-e", "faults:u",
                         "sh", "-c", "echo >go; read x <done")
        assert wanted <= float(line["counter-value"]) < wanted + 1000 and line["pcnt-running"] == 100


def test_the_table_has_the_time_of_each_run(box):
    said = box.tacho("stat", "-r3", "--table", "-n", "sh", "-c", "[ -e once ] || sleep 0.2; : >once").stderr
    rows = [tuple(map(float, row)) for row in re.findall(r"^ +([\d.]+) \(([-+][\d.]+)\) #+$", said, re.M)]
    mean = float(re.search(r"# Final result:\n +([\d.]+) \+-", said)[1])
    assert len(rows) == 3 and rows[0][0] >= 0.2
    assert sum(time for time, _ in rows) / 3 == pytest.approx(mean, abs=1e-8)
    assert all(time - offset == pytest.approx(mean, abs=1e-8) for time, offset in rows)


def test_metrics_alone_in_every_form(box):
    machine = Machine(box, models.intel_server)
    machine.count(250, *CYCLES, "cpu=2")

    def printed(*form):
        return box.tacho("stat", "--metric-only", "-C1,2", "-A", "-M", "IPC,x=cycles / 0", *form, "true").stderr

    title = "instructions  insn_per_cycle"
    assert list(csv.reader(printed("-x,").splitlines())) == [["cpu", title, "x", ""], ["CPU1", "1.00", "", ""], ["CPU2", "4.00", "", ""]]
    assert json_lines(printed("-j")) == [{"cpu": "1", title: "1.00", "x": "none"}, {"cpu": "2", title: "4.00", "x": "none"}]
    heading, *rows = printed().splitlines()[3:6]
    assert [row.split() for row in rows] == [["CPU1", "1.00", "nan"], ["CPU2", "4.00", "nan"]]
    assert len(heading) == len(rows[0]) and heading.index(title) + len(title) == rows[0].index("1.00") + 4
    said = box.tacho("stat", "--metric-only", "-x,", "-M", "IPC", "-I1", "--interval-count", 30, "sleep", 1000).stderr
    assert said.count("time,") == 1 and said.count(",1.00,\n") == 30


def test_intervals_on_a_screen_and_an_unlabelled_summary(box):
    def printed(*options):
        return box.tacho("stat", "-I1", "--interval-count", 2, "-e", "faults:u", *options, "sleep", 1000).stderr

    assert printed("--interval-clear").count("\033[H\033[2J#") == 2
    assert [len(line.split(",")) for line in printed("-x,", "--summary", "--no-csv-summary").splitlines()] == [8, 8, 7]


@pytest.mark.parametrize("model, text, cycles", [
    (models.intel_server, "cpu/cpu-cycles/,cpu/instructions/", (f"type={RAW}", "config=0x3c")),
    (models.intel_hybrid, "cpu_atom/cycles/,cpu_core/instructions/,cpu_core/cycles/", (f"type={HARDWARE}", f"config={4 << 32}")),
    (models.arm, "armv8_pmuv3/cpu_cycles/,inst_retired", ("type=8", "config=0x11")),
], ids=["intel", "hybrid", "arm"])
def test_a_cores_own_aliases_give_derived_figures(box, model, text, cycles):
    Machine(box, model).count(400, *cycles)
    assert metrics(stat(box, "-e", text, "true")[0]) == {"insn_per_cycle": 2.5}


def test_an_amended_alias_is_another_event(box):
    Machine(box, models.intel_server)
    assert metrics(stat(box, "-e", "cpu/cpu-cycles,cmask=2/,instructions", "true")[0]) == {}


def test_the_frequency_of_one_kind_of_core_is_over_its_own_time(box):
    machine = Machine(box, models.intel_hybrid)
    machine.count(4500, f"type={HARDWARE}", f"config={4 << 32}", enabled=1000, running=900)
    machine.count(200, f"type={HARDWARE}", f"config={10 << 32}", enabled=1000, running=100)
    for options, wanted in ([], [2, 5]), (["--hybrid-merge"], [4.7]):
        lines, _ = stat(box, *options, "-M", "GHz", "true")
        assert [float(line["metric-value"]) for line in lines if "cycles" in line["event"]] == wanted


def test_named_events_keep_their_boxes_apart(box):
    machine = Machine(box, models.intel_server)
    for number, reads in (20, 100), (21, 300):
        machine.count(reads, f"type={number}", "config=1")
        machine.count(reads // 2, f"type={number}", "config=2")
    lines, _ = stat(box, "--no-merge", "-C0", "-e", "imc/event=1,name=rd/,imc/event=2,name=wr/", "-M", "x=rd / wr", "true")
    assert [(line["event"], float(line["metric-value"])) for line in lines[:2]] == [
        ("rd [uncore_imc_0]", 2), ("rd [uncore_imc_1]", 2)]


def test_a_cpu_that_never_had_a_counter_is_part_of_the_estimate(box):
    machine = Machine(box, models.intel_server)
    machine.count(0, *CYCLES, "cpu=1", running=0)
    [line], _ = stat(box, "-C0,1", "-e", "cycles", "true")
    assert (float(line["counter-value"]), line["pcnt-running"]) == (2000, 50)


def test_top_down_gets_its_group_even_if_an_event_is_counted_alone(box):
    Machine(box, models.intel_hybrid)
    lines, _ = stat(box, "-e", "topdown-retiring", "--topdown", "true")
    assert {line["metric-value"] for line in lines if line.get("event") == "cpu_core/topdown-be-bound/"} == {"25.000000"}


def test_a_small_figure_of_the_users_is_not_rounded_to_zero(box):
    Machine(box, models.intel_server)
    assert metrics(stat(box, "-M", "x=cycles / 8e12", "true")[0]) == {"x": 1.25e-10}
    assert "# 1.25e-10 x" in box.tacho("stat", "-M", "x=cycles / 8e12", "true").stderr


def test_a_count_that_cannot_rise_says_why(box):
    assert "always 0" in stat(box, "-e", "{cs,faults}:u", "true")[1]
    Machine(box, models.intel_hybrid)
    assert "cpu_atom/cycles/ counts on none of the chosen CPUs" in stat(box, "-C0", "-e", "cpu_atom/cycles/", "true")[1]


@pytest.mark.parametrize("events, words", [("task-clock:k", "whatever u or k says"), ("{faults,cpu-clock}:u", "whatever u or k says"),
                                           ("faults:G", "whatever G says"), ("task-clock:uk,faults:uH,cycles:G", "")])
def test_a_modifier_that_the_kernel_passes_over_gets_a_note(box, events, words):
    Machine(box, models.intel_server)
    said = stat(box, "-e", events, "true")[1]
    assert words in said if words else said == ""


def test_a_machine_without_counters_says_so_of_their_pmu_and_metrics(box):
    Machine(box, models.vm_without_pmu)
    assert "no hardware counters" in box.tacho("stat", "-e", "cpu/event=1/", "true", status=129).stderr
    assert box.tacho("list", "--raw-dump", "metric").stdout.split() == [
        "CPUs_utilized", "cs_per_second", "migrations_per_second", "page_faults_per_second"]


def test_stored_counts_take_no_option_that_is_for_a_run(box):
    for option in "--interval-clear", "--no-csv-summary":
        assert "unknown option" in box.tacho("stat", "report", option, status=129).stderr
