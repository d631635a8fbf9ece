"""Every form of recording, and what records mean to each other."""
import itertools
import json
import re
from collections import Counter

import pytest
from harness import NEWEST_PERF, need
from recorded import script
from recordings import (ANY_BRANCH, CALL_STACK, DEFERRED, EXEC, IN_GUEST_KERNEL, IN_KERNEL, IN_USER, READ_GROUP_WITH_IDS, USUAL, Event,
                        Feature, Field, Flag, Mode, Recording, Type)

KERNEL = 0xffffffff81000000
orders = pytest.mark.parametrize("order", "<>", ids=["little-endian", "big-endian"])


def report(box, made, *options):
    if made:
        (box.path / "perf.data").write_bytes(made if isinstance(made, bytes) else made.as_file())
    return json.loads(box.tacho("report", "--json", *options).stdout)


def periods(document):
    return {(event["name"], *row["keys"].values()): row["self"]["period"]
            for event in document["events"] for row in event["rows"]}


def remarks(document):
    """The notes, but for those about the made-up programs, which exist nowhere and have few samples."""
    return [note for note in document["notes"] if not re.search("no name|names are missing|frame pointers|too few samples", note)]


def chains(box, made):
    (box.path / "perf.data").write_bytes(made.as_file())
    done = box.tacho("script", "-F", "ip")
    return [[int(word, 16) for word in block.split()] for block in done.stdout.split("\n\n") if block.strip()], done.stderr


def pad_past_a_window(made, time):
    """Several megabytes of rounds that hold no samples. Returns the time after them."""
    for time in range(time, time + 120):
        made.add_with_trailer(Type.UNTHROTTLE, bytes(60000), time, 1)
        made.round()
    return time + 1


def story(fields=USUAL, **options):
    """Two processes and two events. Returns the recording, and the periods that it holds."""
    made = Recording(Event("first", fields), Event("second", fields, config=1), **options)
    made.comm(1, 10, "shell", EXEC)
    made.mmap(2, 10, 0x1000, "/shell")
    made.fork(3, 11, 10)
    made.comm(4, 11, "child", EXEC)
    made.mmap(5, 11, 0x1000, "/child")
    truth = Counter()
    for n in range(60):
        name, event = ("shell", "child")[n % 2], int(n % 3 == 0)
        made.sample(10 + n, 10 + n % 2, 0x1000 + n, period=2**33 + n, event=event)
        truth[made.events[event].name, name, name] += 2**33 + n
        if n % 7 == 0:
            made.round()
    return made, truth


@orders
@pytest.mark.parametrize("compression", [None, Type.COMPRESSED, Type.COMPRESSED2], ids=["plain", "zstd", "zstd2"])
@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_each_form_from_a_file_and_through_a_pipe(box, order, compression, form):
    made, truth = story(order=order)
    if compression:
        made.compress(compression)
    data = getattr(made, form)()
    piped = json.loads(box.tacho("report", "--json", "-s", "comm,dso", input=data, text=False).stdout)
    for document in report(box, data, "-s", "comm,dso"), piped:
        assert periods(document) == truth
        assert remarks(document) == []


@orders
def test_perf_agrees_that_the_made_up_files_hold_what_they_should(box, perf, order):
    made, truth = story(order=order)
    (box.path / "perf.data").write_bytes(made.as_file())
    found = Counter()
    for comm, period, event, _, dso in script(box, "comm,period,event,ip,dso", perf=perf):
        found[event.rstrip(":"), comm, dso.strip("(/)")] += int(period)
    assert found == truth


@orders
@pytest.mark.parametrize("size", [64, 72, 80, 96, 104, 112, 120, 136, 144, 200])
def test_attributes_of_every_age(box, order, size):
    made, truth = story(USUAL & ~Field.IDENTIFIER | Field.ID, order=order, attr_size=size)
    for data in made.as_file(), made.as_pipe(), made.as_file(magic=b"PERFFILE"), made.as_file(long_bits=32):
        assert periods(report(box, data, "-s", "comm,dso")) == truth


@orders
def test_the_oldest_header_leaves_events_to_be_named_by_their_attributes(box, order):
    made = Recording(Event(type=0, config=1, flags=Flag.SAMPLE_ID_ALL | Flag.EXCLUDE_KERNEL | 1 << 6 | 2 << 15),
                     order=order, attr_size=64)
    made.sample(1, 5, 0x10, period=7)
    [(name, _)] = found = periods(report(box, made.as_file(magic=b"PERFFILE", header_size=72), "-s", "comm"))
    assert re.fullmatch("instructions:upp[GH]*", name) and found[name, ":5"] == 7


def test_a_directory_is_merged_by_time(box):
    made, truth = story()
    made.write_directory(box.path / "perf.data", 3)
    (box.path / "perf.data/data.3").touch()
    assert periods(report(box, None, "-s", "comm,dso")) == truth
    times = box.tacho("script", "--ns", "-F", "time").stdout.split()
    assert times == sorted(times) and len(times) == 60


@pytest.mark.parametrize("form", [["-z"], ["--threads"], ["--threads", "-z"], ["-o", "-"], ["-z", "-o", "-"]], ids="".join)
def test_what_perf_records_in_each_form(box, perf, form):
    program = box.build("chain", "chain.c", "-DMS=20")
    done = box.run(perf, "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-g", "-o", "perf.data", *form,
                   program, text=False)
    if "-" in form:
        (box.path / "perf.data").write_bytes(done.stdout)
    ours = box.tacho("script", "-G", "-F", "tid,time,period,ip").stdout
    assert [line.split() for line in ours.splitlines()] == script(box, "tid,time,period,ip", "-i", "perf.data", perf=perf) != []


@pytest.mark.threads
@pytest.mark.parametrize("compressed", [False, True])
def test_without_round_markers_a_map_may_come_at_the_very_end(box, compressed):
    made = Recording()
    made.sample(5, 10, 0x1000, period=3)
    pad_past_a_window(made, 10)
    made.records = [record for record in made.records if record != made.framed(Type.ROUND)]
    made.mmap(2, 10, 0x1000, "/late")
    if compressed:
        made.compress(Type.COMPRESSED, 60000)
    assert periods(report(box, made, "-s", "dso")) == {("cpu-clock", "late"): 3}


def test_a_record_that_breaks_the_promise_of_the_rounds_is_used_and_noted(box):
    made = Recording()
    made.sample(1, 10, 0x1000)
    pad_past_a_window(made, 10)
    made.sample(2, 10, 0x1000)
    document = report(box, made)
    assert document["events"][0]["samples"] == 2 and remarks(document)[0].startswith("1 record is stored far out of time")


def test_samples_without_times_follow_the_order_of_the_file(box):
    made = Recording(Event(fields=Field.IP | Field.TID, flags=0, period=5))
    for name, samples in ("/old", 2), ("/new", 1):
        made.mmap(0, 10, 0x1000, name)
        for _ in range(samples):
            made.sample(0, 10, 0x1000)
    assert periods(report(box, made, "-s", "dso")) == {("cpu-clock", "old"): 10, ("cpu-clock", "new"): 5}


@pytest.mark.parametrize("rings", itertools.permutations(range(3)), ids=str)
def test_time_decides_whichever_ring_was_written_first(box, rings):
    """So maps come before their fork, and a reused pid before its first owner's end."""
    made = Recording()
    made.comm(1, 10, "shell", EXEC)
    made.mmap(2, 10, 0x1000, "/shell")
    made.fork(10, 11, 10)
    made.sample(11, 11, 0x1000, period=1)
    made.comm(12, 11, "cc", EXEC)
    made.mmap(13, 11, 0x2000, "/cc")
    made.sample(14, 11, 0x2000, period=2)
    made.sample(15, 11, 0x1000, period=4)
    made.exit(16, 11)
    made.fork(20, 11, 10)
    made.sample(21, 11, 0x2000, period=8)
    made.sample(22, 11, 0x1000, period=16)
    made.records = [record for ring in rings for record in made.records[ring::3]]
    made.round()
    assert periods(report(box, made, "-s", "comm,dso")) == {
        ("cpu-clock", "shell", "shell"): 17, ("cpu-clock", "cc", "cc"): 2,
        ("cpu-clock", "cc", "[unknown]"): 4, ("cpu-clock", "shell", "[unknown]"): 8}


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_unknown_records_and_features_are_skipped_and_counted(box, form):
    made, truth = story()
    for at, kind in (0, 40), (9, 63), (20, 120), (30, 32790):
        made.records.insert(at, made.framed(kind, bytes(24)))
    made.features |= {77: b"of the future", 200: b"of a vendor"}
    document = report(box, getattr(made, form)(), "-s", "comm,dso")
    assert periods(document) == truth
    assert remarks(document) == ["4 records of unknown types are skipped", "2 header features of unknown kinds are skipped"]


def test_payloads_are_passed_over_wherever_they_lie(box):
    made, truth = story()
    decoy = made.records[-1]
    made.records[8:8] = [made.framed(Type.AUXTRACE, made.words(len(decoy), 0, 0, 0, 0)) + decoy,
                         made.framed(Type.TRACING_DATA, made.pack("II", len(decoy), 0)) + decoy,
                         made.framed(Type.TRACING_DATA, made.pack("I", len(decoy)) + decoy)]
    document = report(box, made, "-s", "comm,dso")
    assert periods(document) == truth
    [note] = remarks(document)
    assert "hardware trace" in note and "not decoded" in note


def test_a_guest_never_gets_the_names_of_its_host(box):
    (box.path / "kallsyms").write_text(f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T of_the_host\n{KERNEL + 0x200:x} T _etext\n")
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", offset=KERNEL, mode=Mode.KERNEL)
    made.mmap(0, 0, KERNEL, "[guest.kernel.kallsyms]_text", offset=KERNEL, mode=Mode.GUEST_KERNEL)
    made.mmap(1, 10, 0x1000, "/qemu")
    address = KERNEL + 0x110
    made.sample(2, 10, address, period=1, mode=Mode.KERNEL, chain=(IN_KERNEL, address))
    made.sample(3, 10, address, period=2, mode=Mode.GUEST_KERNEL, chain=(IN_GUEST_KERNEL, address, address))
    made.sample(4, 10, 0x1010, period=4, mode=Mode.GUEST_USER, chain=(0x1010, 0x1020))
    document = report(box, made, "--kallsyms", "kallsyms", "-s", "dso,symbol")
    rows = {(row["mode"], row["keys"]["dso"], row["named"]) for row in document["events"][0]["rows"]}
    assert rows == {("kernel", "[kernel.kallsyms]", True), ("guest kernel", "[guest.kernel.kallsyms]", False),
                    ("guest user", "[unknown]", False)}
    assert box.tacho("script", "--kallsyms", "kallsyms").stdout.count("of_the_host") == 1


def deferring(**options):
    return Recording(Event(fields=USUAL | Field.CALLCHAIN, flags=Flag.SAMPLE_ID_ALL | Flag.DEFER_CALLCHAIN), **options)


def defer(made, time, pid, cookie):
    made.sample(time, pid, KERNEL, mode=Mode.KERNEL, chain=(IN_KERNEL, KERNEL, DEFERRED, cookie))


@orders
@pytest.mark.threads
def test_deferred_chains_find_their_samples_even_windows_later(box, order):
    made = deferring(order=order)
    for time, pid, cookie in (1, 10, 7), (2, 10, 7), (3, 11, 7), (4, 12, 7):
        defer(made, time, pid, cookie)
    made.deferred_chain(5, 11, 7, (0xb1, 0xb2))
    made.sample(6, 11, 0xc1, chain=(IN_USER, 0xc1))
    time = pad_past_a_window(made, 10)
    made.deferred_chain(time, 10, 7, (0xa1, 0xa2))
    pad_past_a_window(made, time + 1)
    found, messages = chains(box, made)
    assert found == [[KERNEL, 0xa1, 0xa2]] * 2 + [[KERNEL, 0xb1, 0xb2], [KERNEL], [0xc1]]
    assert "1 stack lacks its user part" in messages


def test_deferred_chains_of_the_newest_perf(box):
    need(NEWEST_PERF)
    program = box.build("arrays", "arrays.c")
    box.run(NEWEST_PERF, "record", "-N", "--no-bpf-event", "-e", "page-faults", "-c", "1", "--call-graph", "fp,defer",
            "-o", "perf.data", program, status=None)
    if "CALLCHAIN_DEFERRED" not in box.tacho("report", "--stats", status=None).stdout:
        pytest.skip("needs a kernel that defers call chains")
    ours = box.tacho("script", "-F", "ip", "--no-inline").stdout
    assert ours.split() == box.run(NEWEST_PERF, "script", "-F", "ip", "--no-inline").stdout.split()
    assert box.tacho("script", "-F", "ip,sym").stdout.count(" touch") >= 32 + 64


@orders
@pytest.mark.threads
def test_members_of_a_group_weigh_what_they_rose_by(box, order):
    made = Recording(*(Event(name, USUAL | Field.READ, read_format=READ_GROUP_WITH_IDS) for name in "ab"), order=order)
    made.mmap(1, 10, 0x1000, "/one")
    made.mmap(1, 10, 0x2000, "/two")
    made.sample(3, 10, 0x2000, counters=(30, 5))
    made.sample(2, 10, 0x1000, counters=(10, 5))
    made.sample(pad_past_a_window(made, 4), 10, 0x2000, counters=(70, 6))
    assert periods(report(box, made, "-s", "dso")) == {("a", "one"): 10, ("a", "two"): 60, ("b", "one"): 5, ("b", "two"): 1}


@pytest.mark.parametrize("recorder", ["tacho", "perf"])
@pytest.mark.parametrize("events", ["{cpu-clock,page-faults}:uS", "{cpu-clock,page-faults}:u"])
def test_a_group_is_reported_as_perf_does(box, recorder, events):
    need("perf", NEWEST_PERF)
    program = box.build("arrays", "arrays.c")
    box.run(box.program if recorder == "tacho" else recorder, "record", "-N", "-e", events, "-F", "10000",
            "-o", "perf.data", "--",
            "sh", "-c", f"for i in 1 2 3 4 5 6 7 8; do {program}; done; i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done")
    options = ["report", "--stdio", "--group", "-q", "-n", "--show-total-period", "-s", "dso", "-t", ";"]
    ours, theirs = (sorted(re.findall(r"[^ ;]+", line) for line in box.run(reader, *options).stdout.splitlines() if line)
                    for reader in (box.program, NEWEST_PERF))
    assert ours == theirs and all(len(row) == 7 for row in ours) and ours


def test_losses_are_counted_once_each(box):
    made, _ = story()
    for time, count in (100, 30), (101, 10):
        made.add_with_trailer(Type.LOST, made.words(1, count), time, 10)
    made.add_with_trailer(Type.LOST_SAMPLES, made.words(15), 102, 10)
    made.add_with_trailer(Type.LOST_SAMPLES, made.words(1000), 0, 10, misc=1 << 15)  # by the user's own filter
    for time, kind in enumerate([Type.THROTTLE, Type.UNTHROTTLE] * 3, 103):
        made.add_with_trailer(kind, made.words(time, 1, 1), time, 10)
    assert report(box, made)["lost"] == 40
    # The recorder's closing count holds the same losses, and those that no later record told of.
    made.add_with_trailer(Type.LOST_SAMPLES, made.words(60), 0, 10)
    document = report(box, made)
    assert (document["lost"], document["dropped_by_hardware"], document["throttled"]) == (60, 15, 3)
    assert "# Total Lost Samples: 75\n" in box.tacho("report").stdout
    for command in ["report"], ["report", "--stats"], ["script"]:
        messages = box.tacho(*command).stderr
        assert re.search(r"60 records were lost \(50.0%\).*\n.*larger -m", messages)
        assert re.search(r"dropped 15 samples \(20.0%\)\n.*longer period", messages)
        assert re.search(r"throttled sampling 3 times.*\n.*lower -F", messages)


@orders
def test_each_branch_is_a_row_with_its_own_flags(box, order):
    made = Recording(Event(fields=USUAL | Field.BRANCHES, branch_type=ANY_BRANCH), order=order)
    made.mmap(1, 10, 0x1000, "/one")
    made.mmap(1, 10, 0x2000, "/two")
    made.sample(2, 10, 0x1000, period=99, branches=[(0x1000, 0x2000, True, 40000), (0x2000, 0x1000, False, 3)] * 2)
    made.sample(3, 10, 0x1000, period=99, branches=[(0x2000, 0x1000, False, 3)])
    assert periods(report(box, made, "-s", "dso_from,dso_to,mispredict,cycles")) == {
        ("cpu-clock", "one", "two", "Y", "40000"): 2, ("cpu-clock", "two", "one", "N", "3"): 3}


def test_an_empty_branch_stack_with_and_without_its_index(box):
    made = Recording(Event(fields=Field.IP | Field.BRANCHES | Field.WEIGHT, branch_type=ANY_BRANCH | 1 << 17, flags=0))
    for index in (), (5,):
        made.add(Type.SAMPLE, made.words(0x1000, 0, *index, 77), Mode.USER)
    assert periods(report(box, made, "--no-branch-stack", "-s", "local_weight")) == {("cpu-clock", "77"): 2}


@pytest.mark.parametrize("markers, cure", [(1, "unwind,65528"), (7, "-fstack-clash-protection")])
def test_a_larger_copy_is_advised_only_where_it_helps(box, markers, cure):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN))
    made.sample(1, 10, 0x50, chain=(IN_USER, 0x50, *[IN_USER] * markers))
    note, = [note for note in report(box, made)["notes"] if "are truncated" in note]
    assert cure in note and ("65528" in note) == (markers == 1)


def test_calls_from_branch_records_replace_the_user_part(box):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN | Field.BRANCHES, branch_type=CALL_STACK))
    calls = [(0x100 + n, 0x200 + n, False, 0) for n in range(32)]
    made.sample(1, 10, 0x50, chain=(IN_USER, 0x50, 0xbad), branches=calls[:2])
    made.sample(2, 10, KERNEL, mode=Mode.KERNEL, chain=(IN_KERNEL, KERNEL, IN_USER, 0xbad), branches=calls[:2])
    assert chains(box, made)[0] == [[0x50, 0x100, 0x101], [KERNEL, 0x200, 0x100, 0x101]]
    assert report(box, made)["truncated_stacks"] == 0
    made.sample(3, 10, 0x50, chain=(IN_USER, 0x50), branches=calls)
    assert report(box, made)["truncated_stacks"] == 1


@pytest.mark.parametrize("source", ["capabilities", "hybrid", "model"])
def test_calls_that_fill_a_small_branch_buffer_are_marked_as_cut(box, source):
    made = Recording(Event(fields=USUAL | Field.CALLCHAIN | Field.BRANCHES, branch_type=CALL_STACK, type=0, config=10 << 32))

    def counted(*entries):
        return made.pack("I", len(entries)) + b"".join(entries)

    def depth(number):
        return counted(made.text("max_precise") + made.text("3"), made.text("branches") + made.text(str(number)))

    made.features.update({
        "capabilities": {Feature.CPU_PMU_CAPS: depth(16)},
        "hybrid": {Feature.PMU_MAPPINGS: counted(made.pack("I", 4) + made.text("cpu_core"), made.pack("I", 10) + made.text("cpu_atom")),
                   Feature.PMU_CAPS: counted(depth(32) + made.text("cpu_core"), depth(16) + made.text("cpu_atom"))},
        "model": {Feature.CPUID: made.text("GenuineIntel,6,63,2")},
    }[source])
    for time, calls in enumerate((15, 16, 16), 1):
        made.sample(time, 10, 0x50, chain=(IN_USER, 0x50), branches=[(0x100, 0x200, False, 0)] * calls)
    assert report(box, made)["truncated_stacks"] == 2


def test_counts_point_to_the_command_that_shows_them(box):
    box.tacho("stat", "record", "-e", "task-clock", "true")
    messages = box.tacho("report").stderr
    assert "'tacho stat report'" in messages and "Record for longer" not in messages
    assert "task-clock" in box.tacho("script").stdout
