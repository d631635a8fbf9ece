"""Command lines from the examples and option descriptions of perf's manual pages, each with what it must print.

`./app N` faults N times in `step`, which `main` calls, and calls getppid N times.
"""
import re
import shlex

import pytest
from lock_recordings import LockRecording
from machines import CACHE, HARDWARE, RAW, Machine, models
from sched_recordings import small_history
from tracing import mount_tracefs

pytestmark = pytest.mark.once

RECORDINGS = ("-o perf.data -e faults:u -c 1 --call-graph fp ./app 300", "-o twice.data -e faults:u -c 1 --call-graph fp ./app 600",
              "-o group.data -e {faults,minor-faults}:Su -c 1 ./app 300", "-o calls.data -e syscalls:sys_enter_getppid ./app 300")
FLAT = "--no-children -g none"
SHARE = r" *\d+\.\d\d%"
SAMPLE = r" *app +\d+ +[\d.]+: +1 faults:u: +\w+ step\+0x\w+ \(\S+/app\)"
RECORD = "record -q -o new.data"
IN_STEP = "&& tacho script -i new.data -S step"


def only(*patterns):
    """The whole output, without its comments and empty lines."""
    return r"\A" + "".join(rf"{pattern} *\n" for pattern in patterns) + r"\Z"


def times(count, pattern):
    return rf"\A({pattern} *\n){{{count}}}\Z"


READING = {
    f"report --time 0%-50%,50%-100% -n -s sym {FLAT}": rf"^{SHARE} +300 +\[\.\] step$",
    f"report --time 50%/1,50%/2 -n -s sym {FLAT}": rf"^{SHARE} +300 +\[\.\] step$",
    f"report -F +period,sample {FLAT}": rf"^{SHARE} +300 +300 +app +app +\[\.\] step$",
    f"report -S file://names -n -s sym --percentage relative {FLAT}": only(r" *100.00% +300 +\[\.\] step"),
    "report --symbol-filter=ste -n -s sym -g none": only(rf"{SHARE * 2} +300 +\[\.\] step"),
    "report -g none nowhere": "no function's name holds 'nowhere'",
    "report -n -s sym -g none main": rf"^ +[5-9]\d\.\d\d%{SHARE} +\d +\[\.\] main$",
    f"report -s symbol_size,dso_size,sym {FLAT}": rf"^{SHARE} +[1-9]\d +4096 +\[\.\] step$",
    f"report -p ^main -x -s parent -n {FLAT}": only(rf"{SHARE} +30\d +main"),
    "report -g fractal,0.5,2,caller,function,count -S step --no-children": r"^ +main\n +step$",
    "report -g folded,period -S step --no-children": r"^300 step;main;",
    f"report --ignore-callees=^main -n -s sym {FLAT}": rf"^{SHARE} +30\d +\[\.\] main$",
    f"report -w 10,20,12 -S step {FLAT}": r"%  app {19}app {9}$",
    f"report --sort overhead,time --time-quantum 1000000s {FLAT}": only(r" *100.00% +\d*0\.000000"),
    f"report --show-cpu-utilization -s sym {FLAT}": rf"^({SHARE}) +0.00%\1 +\[\.\] step$",
    "report --group -i group.data -n -s sym": rf"^{SHARE * 2} +300 +300 +\[\.\] step$",
    "report -i calls.data -n -s enter_getppid.__syscall_nr/raw": only(r" *100.00% +300 +(110|173)"),
    "report -i calls.data -n -s %1.__syscall_nr": only(r" *100.00% +300 +(110|173)"),
    "report -i calls.data -s trace_fields": only(r" *100.00% +(110|173)"),
    "script -F comm,tid,trace -S step": times(300, r" *app +\d+"),
    "script -i calls.data -F trace: -F comm,tid,time,ip,sym": times(300, r" *app +\d+ +[\d.]+: +\w+ syscall"),
    "script -i calls.data -F comm,tid,time,ip,sym -F trace:": only(),
    "script -Fsw:-cpu,-period -G -S step": times(300, SAMPLE.replace(" +1 ", " ")),
    "script -F -cpu,+insn -G -S step": times(300, SAMPLE + " insn:( [0-9a-f]{2}){3,4}"),
    "script -F insnlen,disasm -S step": times(300, r" ilen: [34]\t\t(movb +\$0x1,\(%rdi\)|strb .*)"),
    "script -F +misc -G -S step": times(300, SAMPLE.replace(r"\d+ +", r"\d+ U +")),
    "script --symbols=step,0x4007a0 -G": times(300, SAMPLE),
    "script -S 0x$(nm app | sed -n 's/ t step//p') --addr-range 16 -G": times(300, SAMPLE),
    "script --stop-bt step -S step -F ip,sym": times(300, r"\s+\w+ step"),
    "script -L -i calls.data": times(300, r" {5}app +\d+ +\d+ +[\d.]+: syscalls:sys_enter_getppid:"),
    "script -s lang": r"^Python$",
    "script -d -i calls.data": r"Misordered timestamps: 0$",
    "script --per-event-dump -i group.data && grep -c ' step+' group.data.minor-faults.dump": r"^300$",
    "script --reltime -G": r"\A +app +\d+ +0\.000000: ",
    "diff --time 0%-50%,50%-100% perf.data twice.data": r"^ *300\.0 +600\.0 .* step$",
    "diff perf.data twice.data perf.data": r"^ *300\.0 +600\.0 .* 300\.0 +\+0\.0 .* step$",
    "diff -c wdiff:1,2 perf.data twice.data": rf"^{SHARE} +900 +app +\[\.\] step$",
    "diff -c ratio -F -p perf.data twice.data": r" 300 +2\.000000 +600 / 300 +600 +app +\[\.\] step$",
    "evlist -F": only("faults:u: sample_period=1"),
    "evlist -g -i group.data": only("{faults,minor-faults}"),
    "evlist --trace-fields -i calls.data": only("syscalls:sys_enter_getppid: trace_fields: __syscall_nr"),
    "annotate --stdio --percent-type global-hits step": r"\(300 samples, percent: global hits\)",
    "annotate --stdio -l -P step": r"^ +100\.00 /\S+/known_counts\.c:12$",
    "buildid-list -H": r"^[0-9a-f]{40} /\S+/app$",
    "lock report -i locks.data -t -F acquired,contended,avg_wait": r"^ +reader +2 +2 +2\.00 ms *$",
    "sched timehist -i sched.data -wnV": r"awakened: [\s\S]*next: ",
}
RUNNING = {
    "stat --null -r 5 --table true": r"(^ +[\d.]+ \([+-][\d.]+\) #*\n){5}",
    "stat --repeat 3 --null --sync --pre 'echo before' -- true": r"\A(before\n){3}.*\(3 runs\)",
    "stat --time 10 -e faults sleep 100": r"^ +\d+ +faults\b",
    "stat -I 10 --interval-count 2 -e faults sleep 100": times(2, r" +[\d.]+ .* faults.*"),
    "stat -e '{faults,minor-faults}:u' ./app 300": r"^ +([34]\d\d) +faults.*\n +\1 +minor-faults",
    "stat -e faults:u -x ';' -I 100000 --summary --no-csv-summary ./app 300": only(r" *[\d.]+;([34]\d\d);;faults.*", r"\1;;faults.*"),
    f"{RECORD} -e mem:0x$(nm app | sed -n 's/ D watched//p')/8:w -c 1 ./app 300 {IN_STEP} -F comm": times(300, " *app"),
    rf"{RECORD} -e faults/period=10,call-graph=fp,name=\'a:b=c\'/u ./app 300 {IN_STEP} -F period,event,ip,sym": r"^ +10 a:b=c: *\n.* step\n.* main$",
    f"{RECORD} --synth=no -e faults -c 1 ./app 300 {IN_STEP} -F comm": times(300, " *app"),
    r"record --user-regs=\?; echo $?": r"\b(SP IP|sp pc)\b.*\n129$",
    f"{RECORD} --max-size=1K -e faults -c 1 ./app 3000; tacho script -i new.data | wc -l": r"^[1-9]\d?$",
    f"{RECORD} -e faults/overwrite/ -c 1 ./app 300 {IN_STEP} -F comm": times(300, " *app"),
    f"{RECORD} --call-graph fp,2 -e faults -c 1 ./app 300 {IN_STEP} -F ip,sym": times(300, r"\s+\w+ step\n\s+\w+ main"),
    f"{RECORD} -k CLOCK_MONOTONIC_RAW -e faults true && tacho evlist -v -i new.data": r"clockid: 4\b",
    f"{RECORD} -m 512K,1M -e faults -c 1 ./app 300 {IN_STEP} -F comm": times(300, " *app"),
    f"{RECORD} --threads=core -z22 -e faults -c 1 ./app 300 {IN_STEP} -F comm": times(300, " *app"),
    f"{RECORD} -e syscalls:sys_enter_getppid --exclude-perf ./app 3 && tacho script -i new.data -F comm": times(3, " *app"),
    "trace --no-strings -F min --max-stack=2 --max-events 1 ./app 3": only(r".* minfault \[.*", r" +\S+ \(.*\)", r" +\S+ \(.*\)"),
    "trace --no-strings -e 'open*' --max-events 1 ./app 3": only(r".* openat\(dfd: CWD, .*"),
    "trace --no-strings --no-syscalls -F all ./app 3 2>&1 | grep -c 'minfault .step+'": only("3"),
    "trace --no-strings -e 'sched:*switch/nr=2/' ./app 500": times(2, r".* sched:sched_switch\(.*"),
    "probe -x ./app -D 'step;watched*' -D step:3": only(r"p:probe_app/step (\S+)", r"p:probe_app/step_L3 \1"),
    "probe -x ./app --line step:2+1": only("<step@.*:2>", r" +2 +\*page = 1;"),
    "probe -n $PWD/app step": r"^ +probe_app:step +\(on step in /\S+/app\)$",
    "probe -x ./app -D 'step@known_counts.c page:x64'": only(r"p:probe_app/step \S+ page_x64=%(di|x0):x64"),
    "probe -x ./app -F --filter 'st* & !*_*'": only("step"),
    "list --no-desc sw": r"^ +cpu-clock +\[Software event\]\n +task-clock ",
    "list --raw-dump sw": r"\Acpu-clock task-clock .* minor-faults ",
    "list --long-desc cache": r"^ +L1-dcache-loads .*\n {7}Loads that",
}
# The machine, and the type and config of each event that must be opened.
OF_HARDWARE = {
    "stat -e r1a8 -a true": (models.intel_server, {(RAW, 0x1a8)}),
    "stat -e cpu/event=0xa8,umask=0x1,name=LSD.UOPS_CYCLES,cmask=0x1/ true": (models.intel_server, {(RAW, 0x10001a8)}),
    r"stat -e cpu/event=0xa8,umask=0x1,cmask=0x1,name=\'LSD.UOPS_CYCLES:cmask=0x1\'/ true": (models.intel_server, {(RAW, 0x10001a8)}),
    "stat -A -a -e cpu/event=0,umask=0x3,percore=1/ true": (models.intel_server, {(RAW, 0x300)}),
    "stat -C 0 -a -e imc/cas_count_read/ -I 1000 true": (models.intel_server, {(20, 0x304), (21, 0x304)}),
    "stat -C 0 -a -e *imc*/cas_count_read/ -I 1000 true": (models.intel_server, {(20, 0x304), (21, 0x304)}),
    "stat -I 1000 -e power/energy-pkg/ -a true": (models.intel_server, {(23, 2)}),
    "record -e cpu/r1a8/ true": (models.intel_server, {(RAW, 0x1a8)}),
    "record -e {cycles,instructions}:S true": (models.intel_server, {(HARDWARE, 0), (HARDWARE, 1)}),
    "record -e cpu/r0x20000038f/ true": (models.amd_ibs, {(RAW, 0x20000038f)}),
    "record -a -e r076:p true": (models.amd_ibs, {(RAW, 0x76)}),
    "stat -e cpu_core/r1a/ true": (models.intel_hybrid, {(RAW, 0x1a)}),
    "stat -e cpu_atom/L1-icache-loads/ true": (models.intel_hybrid, {(CACHE, 10 << 32 | 1)}),
    "stat -e cpu_core/cycles/,cpu_atom/instructions/ true": (models.intel_hybrid, {(HARDWARE, RAW << 32), (10, 0xc0)}),
}


@pytest.fixture
def shell(box):
    mount_tracefs(box)
    box.build("app", "known_counts.c", "-O1", "-g", "-no-pie", "-Wl,-z,now")
    box.env["PATH"] = f"{box.program.parent}:{box.env['PATH']}"

    def wrong_ones(lines):
        said = {line: box.run(*box.prefix, "sh", "-c", f"exec 2>&1; tacho {line}", status=None) for line in lines}
        return {line: done.stdout[:600] for line, done in said.items()
                if done.returncode or not re.search(lines[line], re.sub(r"(?m)^( *#.*)?\n", "", done.stdout), re.M)}

    return wrong_ones


def test_lines_that_read(box, shell):
    locks = LockRecording()
    locks.name(10, "reader")
    locks.wait(100, 1100, 10, 0x1000)
    locks.wait(2000, 5000, 10, 0x1000)
    locks.save(box)
    (box.path / "perf.data").rename(box.path / "locks.data")
    (box.path / "sched.data").write_bytes(small_history().as_file())
    (box.path / "names").write_text("step\n")
    for options in RECORDINGS:
        box.tacho("record", *options.split())
    assert shell(READING) == {}


def test_lines_that_run(shell):
    assert shell(RUNNING) == {}


@pytest.mark.parametrize("line", OF_HARDWARE)
def test_lines_that_need_counters(box, line):
    model, events = OF_HARDWARE[line]
    machine = Machine(box, model)
    box.tacho(*shlex.split(line))
    assert {(attr.type, attr.config) for attr in machine.opened()} - {(1, 9)} == events  # but for the dummy event
