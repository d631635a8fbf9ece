"""libtacho on known work, on simulated machines and on made-up recordings."""
import errno
import platform
import re
import resource
import signal
from pathlib import Path

import pytest
from harness import BUILD, ROOT, WORKLOADS, need
from library import ADDRESS, DATA_SOURCE, LATENCY, POLL, SIGNAL, SOURCE, STACK, THREAD, USER, parse, use
from machines import HARDWARE, RAW, SOFTWARE, Machine, models
from recordings import IN_USER, USUAL, Event, Field, Recording

BY_SIGNAL = dict(delivery=SIGNAL, signal=int(signal.SIGUSR1))
WAYS = {"poll": dict(delivery=POLL, polls=1), "thread": dict(delivery=THREAD), "signal": dict(BY_SIGNAL, every=500),
        "never drained": dict(delivery=POLL)}


def sample_faults(box, faults, fields=ADDRESS, **settings):
    done = use(box, "sample", "page-faults:u", faults=faults, period=1, fields=fields, **settings)
    [got] = done.lines
    got.notes = done.stderr
    return got


@pytest.mark.threads
@pytest.mark.parametrize("scope, expected", [(0, 4000), (1, 12000)])
def test_counters_cover_the_region_and_the_scope(box, scope, expected):
    faults, clock = use(box, "count", "page-faults:u,task-clock:u", faults=4000, threads=2, scope=scope).lines
    assert expected <= faults.value == faults.raw < expected + 3900
    assert (faults.name, faults.share, faults.direct, faults.rise) == ("page-faults:u", 1, 0, 0)
    assert clock.value == pytest.approx(clock.enabled, rel=0.1) and clock.value > 0


def test_a_shared_counter_is_scaled(box):
    machine = Machine(box, models.intel_server)
    machine.count(1000, f"type={HARDWARE}", "config=0", enabled=400, running=100)
    machine.count(0, f"type={HARDWARE}", "config=1", enabled=400, running=0)
    cycles, instructions, energy = use(box, "count", "cycles,instructions,power/energy-pkg/").lines
    # Each read moves the script on by a step, and two reads follow the start.
    assert (cycles.raw, cycles.value, cycles.share) == (2000, 8000, 0.25)
    assert (instructions.value, instructions.share) == (0, 0)
    assert (energy.value, energy.unit, energy.scale) == (4000, "Joules", pytest.approx(2**-32, rel=1e-5))


def test_the_programs_decimal_comma_leaves_scales_alone(box):
    need("localedef")
    if not Path("/usr/share/i18n/charmaps").exists():
        pytest.skip("needs the package locales")
    (box.path / "comma.txt").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
    box.run("localedef", "-c", "-i", "./comma.txt", "./comma", status=None)  # it warns of the other categories
    box.env.update(LOCPATH=str(box.path), NUMBERS="comma")
    Machine(box, models.intel_server)
    [energy] = use(box, "count", "power/energy-pkg/").lines
    assert energy.scale == "2,32831e-10"


def test_only_a_threads_count_does_without_its_own_proc(box):
    inside = "unshare", "--user", "--map-root-user", "--pid", "--fork"
    if box.run(*inside, "true", status=None).returncode:
        pytest.skip("needs user and pid namespaces")
    [faults] = parse(box.run(*inside, USER, "count", "page-faults:u", "faults=4000").stdout)
    assert 4000 <= faults.value < 7900
    for verb, scope in ("count", 1), ("sample", 0):
        assert "under its own id" in box.run(*inside, USER, verb, "page-faults:u", f"scope={scope}", status=1).stderr


def test_kinds_of_core_add_up_and_are_not_scaled_for_each_other(box):
    machine = Machine(box, models.intel_hybrid)
    machine.count(700, f"config={RAW << 32}", enabled=100, running=75)
    machine.count(300, f"config={10 << 32}", enabled=100, running=25)
    [cycles] = use(box, "count", "cycles").lines
    assert (cycles.name, cycles.value, cycles.share) == ("cycles", 2000, 1)


@pytest.mark.parametrize("scope, change, missed", [
    (1, "echo 0-4 >online", ["CPU 4"]), (1, "true", []), (0, "echo 0-4 >online", [])])
def test_a_cpu_that_comes_online_is_missed_by_a_process_but_not_by_a_thread(box, scope, change, missed):
    machine = Machine(box, models.amd_ibs)
    machine.cpus([(0, core) for core in range(4)])
    box.env["BEFORE_NOTES"] = f"cd {machine.root}/sys/devices/system/cpu; {change}"
    assert re.findall(r"what ran on (.*) is missing", use(box, "sample", "cycles", scope=scope).stderr) == missed


def test_errors_have_the_tools_explanations(box):
    machine = Machine(box, models.vm_without_pmu)
    said = use(box, "count", "page-faults,cycles", status=1).stderr
    assert said.startswith(f"error 4, errno {errno.ENOENT}: cycles: not available here\n") and "-cpu host" in said
    assert "sampling cpu-clock" in use(box, "sample", "").stderr
    models.ordinary_user(machine)
    assert "the kernel is left out" in use(box, "count", "page-faults").stderr
    for verb in "count", "sample":
        assert "only in the kernel" in use(box, verb, "context-switches", status=1).stderr


def check_accounts(got, faults, way):
    # Beside those that are made on purpose there are a few more, which the kernel's usage counts too.
    assert faults <= got.delivered + got.lost <= got.faults and not got.out_of_order
    assert ("samples were lost" in got.notes) == (got.lost > 0)
    if way == "never drained":
        assert got.delivered <= 65536 // 56 < got.delivered + 30
    elif way == "thread":
        assert got.off_thread > 0
    else:
        assert (got.in_memory, got.lost, got.off_thread) == (faults, 0, 0)
    if way == "signal":
        assert got.signals == got.delivered // 500
    if way == "poll":
        assert got.wakeups == pytest.approx(got.delivered * 56 / 32768, abs=2)


@pytest.mark.once
@pytest.mark.parametrize("way", ["thread", "signal"])
def test_a_million_samples_pass_through_a_small_ring(box, way):
    check_accounts(sample_faults(box, 1_000_000, ring=65536, **WAYS[way]), 1_000_000, way)


@pytest.mark.parametrize("way", [pytest.param(way, marks=[pytest.mark.threads] * (way == "thread")) for way in WAYS])
def test_every_sample_is_delivered_or_counted_as_lost(box, way):
    check_accounts(sample_faults(box, 30_000, ring=65536, **WAYS[way]), 30_000, way)


def test_signals_by_default_come_before_the_ring_is_full(box):
    got = sample_faults(box, 5000, ADDRESS | STACK, ring=8192, **BY_SIGNAL)
    assert (got.in_memory, got.lost) == (5000, 0) and got.frames.startswith("touch_pages;cause_faults;work;")


def test_mappings_do_not_crowd_out_samples_between_signals(box):
    if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] < [6, 10]:
        pytest.skip("needs Linux 6.10")
    got = sample_faults(box, 1000, ring=65536, maps=3000, every=500, **BY_SIGNAL)
    assert (got.in_memory, got.lost) == (1000, 0) and "lost" not in got.notes


def test_a_clock_signals_too(box):
    [got] = use(box, "sample", "cpu-clock:u", frequency=10000, turns=200_000_000, every=50, **BY_SIGNAL).lines
    assert got.delivered > 100 and got.delivered / 100 <= got.signals <= got.delivered / 25


@pytest.mark.threads
def test_a_process_is_sampled_and_named_on_the_librarys_thread(box):
    got = sample_faults(box, 1500, ADDRESS | STACK, scope=1, threads=3, delivery=THREAD, fill=1, ring=2 << 20, name=1)
    assert got.in_memory == got.named == 6000 and got.off_thread and not got.lost


def test_code_is_named_after_it_has_been_unloaded(box):
    (box.path / "plugin.cpp").write_text("""namespace deep { inline __attribute__((always_inline)) void store(char *to) {
        *(volatile char *)to = 1; } }
        extern "C" void plugin_touches(char *memory) { deep::store(memory); }""")
    plugin = box.build("plugin.so", "plugin.cpp", "-g", "-shared", "-fPIC", compiler="g++")
    got = sample_faults(box, 0, ADDRESS | SOURCE, plugin=plugin)
    assert (got.frames, got.object) == ("deep::store@plugin.cpp:2*;plugin_touches@plugin.cpp:3", f"{box.path}/plugin.so")


def test_a_saved_recording_stands_alone(box, perf):
    plugin = box.path / "plugin.c"
    plugin.write_text("void plugin_touches(volatile char *memory) { memory[1 << 20] = 1; }")
    got = sample_faults(box, 3000, ADDRESS | STACK, save="own.data", plugin=box.build("plugin.so", plugin, "-shared"),
                        ring=65536, **BY_SIGNAL)
    theirs = box.run(perf, "script", "-i", "own.data", "-G", "-F", "ip,sym").stdout
    (box.path / "plugin.so").unlink()
    ours = box.tacho("script", "-i", "own.data", "-G", "-F", "ip,sym")
    for text in theirs, ours.stdout:
        names = [line.split(maxsplit=1)[1] for line in text.splitlines()]
        assert names.count("touch_pages") == 3000 and "plugin_touches" in names
    assert len(ours.stdout.splitlines()) == got.delivered and not (box.path / "home/.debug").exists()
    stacks = [line.frames for line in use(box, "read", "own.data").lines]
    assert sum(stack.startswith("touch_pages;cause_faults;work;") for stack in stacks) == 3000


def test_losses_are_saved(box):
    got = sample_faults(box, 3000, ring=8192, save="perf.data")
    assert got.lost > 2000 and f"{got.lost} records were lost" in use(box, "read", "perf.data").stderr


def test_a_killed_program_leaves_what_was_drained(box, perf):
    use(box, "sample", "page-faults:u", faults=3000, period=1, save="perf.data", die=1, every=100, status=-9, **BY_SIGNAL)
    for program in perf, box.program:
        assert 2800 <= box.run(program, "script", "-i", "perf.data", "-F", "ip,sym").stdout.count("touch_pages") <= 3000


def test_a_full_disk_is_an_error_and_leaves_a_recording(box):
    done = box.run(USER, "sample", "page-faults:u", "faults=20000", "period=1", "polls=1", "ring=65536", "save=perf.data",
                   status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert f"errno {errno.EFBIG}: cannot write perf.data" in done.stderr
    assert box.tacho("script", "-F", "ip,sym").stdout.count("touch_pages") > 2000


def sampled_loads(box, machine, events):
    done = use(box, "sample", events, period=101, fields=ADDRESS | LATENCY | DATA_SOURCE | STACK, every=64, **BY_SIGNAL)
    return [attr for attr in machine.opened() if attr.type != SOFTWARE], done.stderr


def test_loads_above_a_latency(box):
    (loads, companion), notes = sampled_loads(box, Machine(box, models.intel_server), "cpu/mem-loads,ldlat=30/pp")
    wanted = Field.ADDR | Field.DATA_SRC | Field.CALLCHAIN | 1 << 24
    assert (loads.type, loads.config, loads.config1, loads.precise, loads.period) == (RAW, 0x1cd, 30, 2, 101)
    assert loads.sample_type & wanted == wanted and loads.read_format & 16 and loads.cpu == -1
    assert (companion.config, companion.config1, companion.precise, companion.period) == (0x1cd, 30, 2, 64 * 101)
    assert companion.group == loads.result and "signals at every" not in notes


def test_loads_get_the_leader_that_newer_cores_need(box):
    machine = Machine(box, models.intel_hybrid)
    attrs, _ = sampled_loads(box, machine, "cpu_core/mem-loads,ldlat=30/pp")
    assert [(attr.config, attr.position, attr.period) for attr in attrs] == [(0x8203, 0, 101), (0x1cd, 1, 101), (0x1cd, 2, 6464)]
    attrs, _ = sampled_loads(box, machine, "mem-loads/ldlat=30/pp")
    assert {(attr.config, attr.config1, attr.period) for attr in attrs} >= {
        (config, 30, period) for config in (0x1cd, 0x5d0) for period in (101, 6464)}


def test_without_a_companion_every_sample_signals(box):
    machine = Machine(box, models.amd_ibs)
    machine.refuse(errno.EINVAL, "type=11", "position>0")
    attrs, notes = sampled_loads(box, machine, "ibs_op//")
    assert len(attrs) == 1 and "signals at every sample" in notes


@pytest.mark.parametrize("order", "<>")
def test_reading_gives_every_field_in_time_order(box, order):
    made = Recording(Event("loads", USUAL | Field.ADDR | Field.WEIGHT | Field.DATA_SRC | Field.CALLCHAIN), order=order)
    made.mmap(1, 7, 0x1000, "/gone/library.so")
    made.sample(30, 7, 0x9000, period=3)
    made.sample(20, 7, 0x1010, period=5, address=64, weight=90, source=2 | 1 << 6 | 3 << 33, chain=(IN_USER, 0x1010, 0x1020))
    (box.path / "perf.data").write_bytes(made.as_file())
    done = use(box, "read", "perf.data")
    assert vars(done.lines[0]) == dict(event="loads", time=20, tid=7, period=5, ip=0x1010, address=64, latency=90,
                                       source="LOAD_L3_hit", depth=2, frames="?;?", offset=0, object="/gone/library.so")
    assert [(line.time, line.frames, line.object) for line in done.lines[1:]] == [(30, "?", "?")]
    assert "library.so" in done.stderr and len(use(box, "read", "perf.data", most=1).lines) == 1


def test_reading_names_frames_as_script_does(box):
    program = box.build("inlined", WORKLOADS / "inlined.c", "-g", "-DMS=60")
    box.tacho("record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-F", "1000", program)
    ours = [re.sub(r"@[^;]*", "", line.frames).split(";") for line in use(box, "read", "perf.data", fields=SOURCE).lines]
    script = [[line.split()[1].replace("[unknown]", "?").split("@")[0] for line in sample.strip().splitlines()]
              for sample in box.tacho("script", "-F", "ip,sym").stdout.strip().split("\n\n")]
    # As perf does, script names an unwound return address by the byte before, which here has another label.
    ours = [[name.replace("_dl_start_user", "_start") for name in stack] for stack in ours]
    script = [[name.replace("_dl_start_user", "_start") for name in stack] for stack in script]
    assert ours == script and ["inner_step", "outer_step", "hot", "main"] in [stack[:4] for stack in ours]


@pytest.mark.once
def test_only_what_the_header_declares_is_exported(box):
    declared = set(re.findall(r"\b(tacho_\w+)\(", (ROOT / "include/tacho.h").read_text()))
    shared = box.run("nm", "-D", "--defined-only", "-j", BUILD / "src/lib/libtacho.so").stdout.split()
    assert {name for name in shared if not name.startswith("TACHO_")} == {f"{name}@@TACHO_0.1" for name in declared}
    assert set(re.findall(r" [A-Z] (\S+)", box.run("nm", "--defined-only", "-g", BUILD / "src/lib/libtacho.a").stdout)) == declared
    used = set(box.run("nm", "-u", "-j", BUILD / "src/lib/libtacho.a").stdout.split())
    assert not used & {"exit", "abort", "printf", "puts", "fprintf", "stderr", "stdout", "mallopt"}
