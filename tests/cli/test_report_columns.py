"""report's -F, -w, -U and -v, beside perf on the same file."""
import json
import random
import re
from collections import Counter

import known_stacks
import pytest
from harness import NEWEST_PERF, WORKLOADS, need
from recordings import USUAL, Event, Field, Mode, Recording

BUILD_IDS = 2


def record(box):
    """Two runs of a program whose page faults are known: in the second, `leaf` has no name."""
    program = box.build("faults", "faults.c", "-g", "-Wl,-z,now")
    box.run("objcopy", "-N", "leaf", "-R", ".note.gnu.build-id", program, "nameless")
    box.tacho("record", "-q", "-e", "page-faults:u", "-c", "1", "--call-graph", "fp", "-m", "256", "sh", "-c",
              f"{program}; ./nameless")


def table(text):
    return [line.rstrip() for line in text[text.index("# Samples"):].splitlines() if re.match(r"  |# +[A-Z.]", line)]


@pytest.mark.once
def test_columns_are_perfs(box):
    need(NEWEST_PERF)
    record(box)
    leaf, = re.findall(r"(?m)^(\w+) [tT] leaf$", box.run("nm", "faults").stdout)
    for options in ("-F sample,period,dso", "-F dso,overhead", "-F overhead,sym -s dso", "-F +sample -s dso", "-F overhead",
                    "-F comm,overhead,sample -t ,", "-s sample,dso", "-s dso,overhead", "-s comm,dso -w 12,4,6",
                    "-s dso,comm -n -w 0,0,5", "-s dso -U", "-s dso -v", "-s comm --show-cpu-utilization -n",
                    "--symbol-filter=lef", "lef"):
        arguments = ["report", "--stdio", "--no-children", "-g", "none", "--percent-limit", "3", *options.split()]
        ours, theirs = box.tacho(*arguments).stdout, box.run(NEWEST_PERF, *arguments).stdout
        # perf shows the one instruction that faults.
        theirs = re.sub(r"0x[0-9a-f]{16}", f"0x{leaf}", theirs)
        # Rows below the limit decide how wide a column is.
        ours, theirs = ([line if "-w" in options else re.sub(r"([ .])\1+", r"\1", line).replace(" ,", ",") for line in table(text)]
                        for text in (ours, theirs))
        assert ours == theirs, options


def test_fields_choose_the_columns_and_the_order(box):
    record(box)
    lines = box.tacho("report", "-q", "-g", "none", "-F", "sym,sample", "-S", "leaf,left,recurse", "--no-children").stdout
    assert lines.split() == "[.] leaf 3750 [.] left 1672 [.] left 1672 [.] recurse 621 [.] recurse 621".split()
    top = box.tacho("report", "-q", "-g", "none", "-F", "overhead,overhead_children,sym").stdout.splitlines()
    shares = [float(line.split("%")[0]) for line in top if line]
    assert shares == sorted(shares, reverse=True) and shares[0] > 0


def test_unresolved_code_is_hidden_from_rows_and_stacks(box):
    record(box)
    everything, named = (json.loads(box.tacho("report", "--json", *option).stdout)["events"][0] for option in ([], ["-U"]))
    assert named["samples"] == sum(row["self"]["samples"] for row in everything["rows"] if row["named"]) <= everything["samples"] - 3750
    assert "0x" in box.tacho("report").stdout and "0x" not in box.tacho("report", "-U").stdout


def test_verbose_gives_paths_and_addresses(box):
    record(box)
    address = int(re.search(r"(\w+) T leaf", box.run("nm", "faults").stdout)[1], 16)
    assert re.search(rf"{box.path}/faults +{address:#x} +d \[\.\] leaf\n", box.tacho("report", "-v").stdout)


def test_shares_by_the_mode_of_the_cpu(box):
    made = Recording()
    for time, mode in enumerate([Mode.KERNEL] * 4 + [Mode.USER] * 3 + [Mode.GUEST_KERNEL] * 2 + [Mode.GUEST_USER], 1):
        made.sample(time, 7, 0x1000, mode=mode)
    (box.path / "perf.data").write_bytes(made.as_file())
    fields = "-F", "overhead_sys,overhead_us,overhead_guest_sys,overhead_guest_us,comm"
    for options in (), ("-H", "-s", "sym"):
        assert box.tacho("report", "-q", *fields, *options).stdout.split()[:5] == "40.00% 30.00% 20.00% 10.00% :7".split()
    [row] = json.loads(box.tacho("report", "--json", *fields).stdout)["events"][0]["rows"]
    assert row["overhead_guest_sys"]["samples"] == 2


def words(box, *options):
    return box.tacho("report", "-q", "-g", "none", *options).stdout.split()


def test_numbers_are_ordered_as_numbers(box):
    made = Recording(Event(fields=USUAL | Field.WEIGHT))
    for seconds, weight in (9, 96), (10, 4096), (100, 128):
        made.sample(seconds * 10**9 + 123_456_789, 7, 0x1000, weight=weight)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert words(box, "-F", "local_weight") == ["4096", "128", "96"]
    assert words(box, "-F", "time") == ["9.100000", "10.100000", "100.100000"]
    assert words(box, "-F", "time,sample", "--time-quantum", "20s", "--ns") == ["0.000000000", "2", "100.000000000", "1"]


def test_parents(box):
    names = known_stacks.write(box, known_stacks.CLOCK)
    choice = *names, "-F", "parent,sample", "-p", "^(render|lex|sys_read)$"
    assert words(box, *choice, "--no-children") == "[other] 250 lex 150 render 400 sys_read 200".split()
    assert words(box, *choice) == "[other] 250 lex 300 render 450".split()
    assert words(box, *names, "-x", "-s", "comm", "--no-children") == "20.00% tool sys_read".split()
    assert words(box, *names, "-x", "-s", "comm", "--no-children", "--percentage", "relative")[0] == "100.00%"
    assert "no sample has a parent" in box.tacho("report", "-p", "absent").stderr


def test_events_without_samples_have_no_column(box):
    known_stacks.write(box, known_stacks.FAULTS, stacks=False)
    assert words(box, "--group", "-s", "comm") == ["100.00%", "app"]
    assert words(box, "--group", "-s", "comm", "--no-skip-empty") == ["0.00%", "100.00%", "app"]
    assert "of events 'page-faults'" in box.tacho("report", "--group").stdout
    assert "cpu-clock stats" in box.tacho("report", "--stats", "--no-skip-empty").stdout


def test_a_comma_in_brackets_belongs_to_its_name(box):
    names = ["map<int, set<a, b> >::find", "operator<<", "operator>", "odd<", "f(a, b)", "unwanted"]
    known_stacks.write(box, known_stacks.in_turn(*((1, known_stacks.APP, [name]) for name in names)))
    for wanted in names[:5], names[4::-1]:
        assert box.tacho("script", "-G", "-F", "ip,sym", "-S", ",".join(wanted)).stdout.count("\n") == 5
    assert "passes the filters" in box.tacho("script", "-S", "map<int").stderr


def test_a_kernel_image_that_is_found_can_be_ignored(box):
    start, build_id = known_stacks.KERNEL, bytes(range(20))
    (box.path / "boot").mkdir()
    (box.path / "image.c").write_text("void _text(void) {}")
    box.run("gcc", "image.c", "-nostdlib", "-static", f"-Wl,-e_text,-Ttext={start:#x},--build-id=0x{build_id.hex()}",
            "-o", "boot/vmlinux-5.0.0-made-up")
    made = Recording()
    made.features[BUILD_IDS] = made.framed(0, made.pack("i24s", -1, build_id) + b"[kernel.kallsyms]".ljust(28, b"\0"), Mode.KERNEL)
    made.mmap(0, -1, start, "[kernel.kallsyms]_text", offset=start, mode=Mode.KERNEL)
    made.sample(1, 7, start, mode=Mode.KERNEL)
    (box.path / "perf.data").write_bytes(made.as_file())
    assert words(box, "--symfs", ".", "-F", "sym") == ["[k]", "_text"]
    assert words(box, "--symfs", ".", "-F", "sym", "--ignore-vmlinux") == ["[k]", f"{start:#x}"]


def test_source_files_with_their_folders(box):
    record(box)
    for key in "srcfile", "srcline":
        assert f" {WORKLOADS}/faults.c" in box.tacho("report", "-s", key, "-g", "none", "--full-source-path").stdout


def test_bad_lists_are_explained(box):
    record(box)
    for options, message in {"-F sybmol": "Did you mean", "-F ,": "at least one", "-F overhead -H": "at least one",
                             "-F simd": "not built", "-F overhead_children --no-children": "Record with -g",
                             "-w 5,x": "not a list", "-w 5,": "not a list", "-w 99999": "not a list", "-w 1.5": "not a list",
                             "-w " + "1," * 99 + "1": "not a list", "-w 5 --json": "cannot be combined"}.items():
        assert message in box.tacho("report", *options.split(), status=129).stderr


@pytest.mark.threads
@pytest.mark.parametrize("order", "<>")
def test_runs_of_samples_end_at_every_change(box, order):
    """Samples of one thread that follow each other are summed by a shorter way."""
    chance, truth = random.Random(1), Counter()
    fields = USUAL | Field.IDENTIFIER
    made = Recording(Event("first", fields), Event("second", fields, config=1), order=order)
    names, libraries = {}, {}
    pid, event, mode = 7, 0, Mode.USER
    for time in range(1, 6000):
        change = chance.randrange(150) if time > 1 else 0
        if change == 0:
            pid = chance.choice([7, 8])
        elif change == 1:
            event = 1 - event
        elif change == 2:
            mode = chance.choice([Mode.USER, Mode.KERNEL])
        if change == 3 or pid not in names:
            names[pid] = f"name{time}"
            made.comm(2 * time - 1, pid, names[pid])
        if change == 4 or pid not in libraries:
            libraries[pid] = f"lib{time}"
            made.mmap(2 * time - 1, pid, 0x1000, f"/absent/{libraries[pid]}")
        period = chance.randrange(1, 1000)
        made.sample(2 * time, pid, 0x1000 + chance.randrange(64), period, event, mode)
        truth[event, names[pid], libraries[pid] if mode == Mode.USER else "[unknown]"] += period
    (box.path / "perf.data").write_bytes(made.as_file())
    events = json.loads(box.tacho("report", "--json", "-s", "comm,dso").stdout)["events"]
    assert {(number, *row["keys"].values()): row["self"]["period"]
            for number, each in enumerate(events) for row in each["rows"]} == truth


@pytest.mark.parametrize("options", [[], ["-m"], ["--modules"]], ids=str)
def test_the_code_of_modules_is_named_with_or_without_asking(box, options):
    text, module = 0xffffffff81000000, 0xffffffffc0000000
    (box.path / "kallsyms").write_text(f"{text:x} T _text\n{text + 0x100:x} T schedule\n{text + 0x1000:x} T _etext\n"
                                       f"{module:x} t poll_queue\t[virtio]\n{module + 0x100:x} t kick_queue\t[virtio]\n")
    made = Recording()
    made.mmap(0, -1, text, "[kernel.kallsyms]_text", offset=text, mode=Mode.KERNEL)
    made.mmap(0, -1, module, "/lib/modules/5.0.0-made-up/virtio.ko", mode=Mode.KERNEL)
    for time, address in enumerate([text + 0x104, module + 4, module + 8], 1):
        made.sample(time, 7, address, mode=Mode.KERNEL)
    (box.path / "perf.data").write_bytes(made.as_file())
    [event] = json.loads(box.tacho("report", "--kallsyms", "kallsyms", "-s", "dso,sym", "--json", *options).stdout)["events"]
    assert [(*row["keys"].values(), row["self"]["samples"]) for row in event["rows"]] == [
        ("[virtio]", "poll_queue", 2), ("[kernel.kallsyms]", "schedule", 1)]
