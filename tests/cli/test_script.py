"""script on real recordings. The newest perf is matched byte for byte, and the older one word for word."""
import re
import subprocess

import pytest
from harness import NEWEST_PERF, WORKLOADS, Box, need, need_root, need_shared
from tracing import mount_tracefs

CLOCK = ("-e", "cpu-clock:u", "-F", "2000")
PAGES = 40
RECORDINGS = {
    "flat": (*CLOCK, "./inlined"),
    "fp": (*CLOCK, "--call-graph", "fp", "./inlined"),
    "dwarf": (*CLOCK, "--call-graph", "dwarf,2048", "./inlined"),
    "stripped": (*CLOCK, "./stripped"),
    "mixed": ("-e", "cpu-clock/call-graph=fp/u,page-faults/period=1/u", "./inlined"),
    "group": ("-e", "{cpu-clock:u,task-clock:u}:S", "./inlined"),
    "faults": ("-e", "page-faults:u", "-c", "1", "-d", "-W", "-I", "--user-regs=sp", "--sample-cpu", "-k", "mono",
               "--data-page-size", "--code-page-size", "--switch-events", "sh", "-c", f"./touch {PAGES}; sleep 0.01"),
}
OWN_CODE = ("-S", "hot,touch")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    need("perf")
    box = Box(tmp_path_factory.mktemp("script"))
    box.build("inlined", "inlined.c", "-g", "-DMS=30")
    box.build("stripped", "inlined.c", "-s", "-no-pie", "-DMS=30")
    box.build("touch", "touch_pages.c", "-g")
    return box


def recording(studio, name):
    """By stock perf, so that only the reading is tacho's."""
    if not (studio.path / f"{name}.data").exists():
        studio.run("perf", "record", "-q", "-B", "--no-bpf-event", "-o", f"{name}.data", *RECORDINGS[name])
    return "-i", f"{name}.data"


def script(studio, name, *options, **how):
    return studio.tacho("script", *recording(studio, name), *options, **how)


def assert_as_newest_perf(box, *options):
    need(NEWEST_PERF)
    ours = box.tacho("script", *options).stdout
    assert ours and ours == box.run(NEWEST_PERF, "script", *options).stdout


@pytest.mark.parametrize("name, options", [
    ("flat", ""), ("flat", "--ns"), ("flat", "--reltime"), ("flat", "--deltatime --ns"), ("flat", "-F comm"),
    ("flat", "-F pid,tid,ip"), ("flat", "-F +pid,+misc,-event"), ("flat", "-F ip,dso"), ("flat", "-F ip,sym,dsoff"),
    ("flat", "-F +srcline"), ("flat", "-F sw:period,ip -F hw:comm"), ("flat", "-F ip -F +comm"),
    ("flat", "-F comm -F tid"), ("fp", "-G"), ("fp", "--max-stack 1"), ("fp", "--max-stack 2 --no-inline"),
    ("fp", "-F -ip"), ("fp", "-F ip --max-stack 1"), ("fp", "-F +srcline --max-stack 1 --full-source-path"),
    ("dwarf", "--max-stack 2"), ("dwarf", "--max-stack 2 -F +srcline,+dsoff,+uregs"),
    ("dwarf", "--max-stack 2 --no-inline -F +srcline"), ("mixed", "--max-stack 1"), ("group", ""), ("faults", ""),
    ("faults", "-F addr,sym,dso"), ("faults", "-F tod,time --ns"),
    ("faults", "-F +addr,+tod,+data_src,+weight,+ins_lat,+retire_lat,+iregs,+uregs,+data_page_size,+code_page_size"),
])
def test_lines_are_the_newest_perfs(studio, name, options):
    assert_as_newest_perf(studio, *recording(studio, name), *OWN_CODE, *options.split())


@pytest.mark.parametrize("options", ["", "-F +srcline,+dsoff"])
def test_code_without_names_is_shown_as_by_perf(studio, options):
    assert_as_newest_perf(studio, *recording(studio, "stripped"), "--dsos", "stripped", *options.split())


@pytest.mark.parametrize("kinds", ["task", "mmap", "switch", "task mmap switch"])
def test_other_records_are_the_newest_perfs(studio, kinds):
    assert_as_newest_perf(studio, *recording(studio, "faults"), "-F", "comm,pid,tid,cpu,misc,time,event",
                          *(f"--show-{kind}-events" for kind in kinds.split()))


@pytest.mark.parametrize("name, options", [("flat", ""), ("group", "--ns"), ("fp", "-G"), ("faults", "-F +addr")])
def test_words_are_both_perfs(studio, perf, name, options):
    options = (*OWN_CODE, *options.split())
    ours = script(studio, name, *options).stdout.split()
    assert ours and ours == studio.run(perf, "script", *recording(studio, name), *options).stdout.split()


def test_both_perfs_print_tachos_recordings_alike(box, perf):
    box.tacho("record", *CLOCK, box.build("inlined", "inlined.c", "-DMS=30"))
    ours = box.tacho("script", *OWN_CODE).stdout.split()
    assert ours and ours == box.run(perf, "script", *OWN_CODE).stdout.split()


@pytest.mark.parametrize("options", ["", "-G", "-F +pid", "-F trace:event,trace", "-F +period,+ip -G"])
def test_tracepoints_are_the_newest_perfs(box, options):
    mount_tracefs(box)
    box.tacho("record", "-g", "-e", "sched:sched_process_exec,sched:sched_process_exit", "sh", "-c", "/bin/true; :")
    assert_as_newest_perf(box, "--max-stack", "1", *options.split())


def test_cgroups_are_the_newest_perfs(box):
    need("perf")
    need_root()
    box.run("perf", "record", "-q", "-B", "--no-bpf-event", "-o", "perf.data", "--all-cgroups", "-e", "page-faults:u", "true")
    assert_as_newest_perf(box, "-F", "comm,cgroup,ip", "--show-cgroup-events")


def test_inlined_calls_and_their_lines_are_the_sources(studio):
    source = (WORKLOADS / "inlined.c").read_text().splitlines()
    line = {text: source.index(text) + 1 for text in ("\tBURN();", "\tinner_step();", "\t\touter_step();", "\thot();")}
    expected = [f"inlined.c:{number}" for number in line.values()]
    stacks = script(studio, "dwarf", "-F", "ip,sym,srcline", "-S", "hot").stdout.split("\n\n")
    spinning = [stack for stack in stacks if "inner_step" in stack]
    assert spinning
    for stack in spinning:
        assert re.findall(r"\t +\w+ (\S+)", stack)[:4] == ["inner_step", "outer_step", "hot", "main"]
        assert re.findall(r"inlined\.c:\d+", stack) == expected


def test_a_return_address_has_the_line_of_its_call(studio):
    line = (WORKLOADS / "inlined.c").read_text().splitlines().index("\thot();") + 1
    text = script(studio, "fp", "-F", "ip,sym,srcline", "-S", "hot").stdout
    assert set(re.findall(r" main\n +(\S+)", text)) == {f"inlined.c:{line}"}


def test_data_addresses_are_the_pages_touched(studio):
    addresses = [int(line, 16) for line in script(studio, "faults", "-F", "addr", "-S", "touch").stdout.split()]
    steps = {after - before for before, after in zip(addresses, addresses[1:])}
    assert len(addresses) == PAGES and len(steps) == 1


def test_names_are_demangled_unless_told_otherwise(box):
    (box.path / "space.cpp").write_text('#include "spin.h"\nnamespace space { FUNCTION void spin(int) { SPIN(30); } }\n'
                                        'extern "C" FUNCTION void a() { SPIN(30); }\nint main() { space::spin(1); a(); }')
    box.tacho("record", *CLOCK, box.build("space", "space.cpp", compiler="g++"))
    assert {"space::spin", "a"} <= set(box.tacho("script", "-F", "ip,sym").stdout.split())
    assert "_ZN5space4spinEi" in box.tacho("script", "-F", "ip,sym", "--no-demangle").stdout.split()


def test_a_pipe_on_standard_input_is_read(box):
    made = box.tacho("record", *CLOCK, "-o", "-", box.build("inlined", "inlined.c", "-DMS=30"), text=False).stdout
    (box.path / "saved").write_bytes(made)
    assert b" hot+0x" in box.tacho("script", input=made, text=False).stdout == box.tacho("script", "-i", "saved", text=False).stdout


@pytest.mark.parametrize("fields, message", [
    ("smy", "Did you mean 'sym'"), ("ip,+sym", "cannot be mixed"), ("", "empty"), ("hard:ip", "no event type 'hard'"),
    ("sw:trace", "only tracepoints"), ("metric", "stat -I"), ("ip,symoff", "needs the field 'sym'"),
    ("srcline", "needs the field 'ip'"), ("+cpu", "--sample-cpu"), ("sw:+addr", "Record with -d"), ("+tod", "-k"),
])
def test_fields_that_cannot_be_printed_are_refused(studio, fields, message):
    done = script(studio, "flat", "--header", "-F", fields, status=None)
    assert done.returncode and message in done.stderr and not done.stdout


def test_a_full_disk_is_an_error(studio):
    with open("/dev/full", "w") as full:
        assert "No space left" in script(studio, "flat", stdout=full, status=1).stderr


# Each difference that is kept out of the comparison has its reason here.
# perf names another machine's kernel addresses by the running kernel's symbols.
NO_NAMES = "-F -sym,-symoff,-dso"
# Without the binaries, perf leaves out the sampled user frame of a copied stack, and tacho shows it.
NO_COPIED_STACKS = f"-G {NO_NAMES}"
# In a few stacks from branch records, perf has a kernel address where tacho has the innermost user frame.
NO_BRANCH_STACKS = f"-G {NO_NAMES}"
# perf calls a thread ":2008" once it has exited, and tacho keeps its name.
NO_COMMAND = "-F -comm"


@pytest.mark.once
@pytest.mark.parametrize("name, options", [
    ("quipper-weight-struct", NO_NAMES), ("quipper-branch-4.14", f"{NO_NAMES} -F +brstack"),
    ("autofdo-propeller-sample-1", "-F +brstack"), ("autofdo-propeller-sample-1", "-F brstack,dso"),
    ("autofdo-propeller-sample-1", "-F brstackoff"), ("perfparser-zstd-4.18-b", f"{NO_COPIED_STACKS} --show-cgroup-events"),
    ("covlizer-lbr-callstack-6.12", NO_BRANCH_STACKS), ("hopper-dwarf-stack-5.18", f"{NO_COPIED_STACKS} -F +uregs"),
    ("quipper-ctx-switch-namespaces-4.14", f"{NO_NAMES} --show-namespace-events --show-switch-events"),
    ("damo-tracepoint-5.12", "--show-bpf-events"), ("tracepoints-pipe", NO_COMMAND),
])
def test_recordings_from_real_hardware_are_the_newest_perfs(box, name, options):
    box.run("zstd", "-dqo", "perf.data", need_shared(f"corpus/{name}.data.zst"))
    assert_as_newest_perf(box, "-f", "-i", "perf.data", *options.split())


def test_a_return_address_with_no_call_before_it_is_named(box):
    (box.path / "start.c").write_text("""
        #include <ucontext.h>
        void outer(void);
        int main(void)
        {
            static char stack[65536];
            ucontext_t back, context;
            getcontext(&context);
            context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
            context.uc_link = &back;
            makecontext(&context, outer, 0);
            return swapcontext(&back, &context);
        }""")
    program = box.build("app", "chain.c", "start.c", "-DNO_MAIN", "-DMS=50", "-static")
    box.tacho("record", "-q", "-e", "cpu-clock:u", "--call-graph", "dwarf", program)
    callers = re.findall(r" outer\n\s+\w+ (.*)", box.tacho("script", "-F", "ip,sym").stdout)
    assert callers and all("context" in caller for caller in callers)


def test_all_cpus_is_the_default(studio):
    plain = script(studio, "faults", "-F", "+cpu").stdout
    assert plain.count(" touch+") >= PAGES
    assert script(studio, "faults", "-F", "+cpu", "-a").stdout == script(studio, "faults", "-F", "+cpu", "--all-cpus").stdout == plain
    assert_as_newest_perf(studio, *recording(studio, "faults"), "-a", "-F", "cpu,tid,ip")
