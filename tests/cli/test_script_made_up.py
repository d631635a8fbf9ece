"""script on recordings written by the tests, for what no recorder here produces."""
import random
import select
import subprocess

import pytest
from harness import NEWEST_PERF, need
from recordings import ANY_BRANCH, IN_USER, USUAL, Event, Field, Mode, Recording, Type

RAW_EVENT, SWITCH_CPU_WIDE, CGROUP, TEXT_POKE, KSYMBOL = 4, 15, 19, 20, 17


def script(box, made, *options):
    (box.path / "perf.data").write_bytes(made.as_file())
    return box.tacho("script", *options).stdout


def assert_as_newest_perf(box, made, *options):
    need(NEWEST_PERF)
    ours = script(box, made, *options)
    assert ours and ours == box.run(NEWEST_PERF, "script", *options).stdout


def numbers_of_every_length(limit):
    chance = random.Random(1)
    edges = {base**power + step for base in (10, 16) for power in range(20) for step in (-1, 0)}
    return sorted(number for number in edges | {chance.getrandbits(n % 64 + 1) for n in range(3000)} if 0 < number < limit)


@pytest.mark.parametrize("nanoseconds", [False, True])
def test_numbers_of_every_length_are_spelled_as_printf_does(box, nanoseconds):
    made, numbers = Recording(), numbers_of_every_length(2**64 - 1)
    for number in numbers:
        made.sample(number, number % 2**31, number, period=number)
    fraction = (lambda n: f"{n % 10**9:09}") if nanoseconds else (lambda n: f"{n % 10**9 // 1000:06}")
    assert script(box, made, "-F", "tid,time,period,ip", *["--ns"] * nanoseconds).splitlines() == [
        f"{n % 2**31:7} {n // 10**9:5}.{fraction(n)}: {n:10}  {n:16x}" for n in numbers]


def test_offsets_of_every_length_are_right(box):
    start, offsets = 0xffff000000000000, [0, *numbers_of_every_length(2**40)]
    made = Recording()
    made.add_with_trailer(KSYMBOL, made.pack("QIHH", start, 2**32 - 1, 1, 0) + b"wide\0", 1, 0, Mode.KERNEL)
    for time, offset in enumerate(offsets * 2, 2):
        made.sample(time, 7, start + offset, mode=Mode.KERNEL)
    assert script(box, made, "-F", "ip,sym,symoff").split()[1::2] == [
        f"wide+{offset:#x}" if offset < 2**32 - 1 else "[unknown]" for offset in offsets * 2]


def test_memory_fields_are_the_newest_perfs(box):
    made = Recording(Event("loads", USUAL | Field.ADDR | Field.WEIGHT | Field.DATA_SRC, type=RAW_EVENT))
    levels = [level << 33 | 0x40 for level in range(16) if level != 7]  # perf has no name for L0
    for time, source in enumerate([0, *(1 << bit for bit in range(51)), *levels, 0x80242000080, 0x68100342], 1):
        made.sample(time, 7, 0x1000, address=time << 12, weight=time, source=source)
    assert_as_newest_perf(box, made)


@pytest.mark.parametrize("fields", ["brstack", "ip,brstack,dso", "brstacksym", "brstacksym,dsoff", "brstackoff"])
def test_branches_are_the_newest_perfs_in_either_byte_order(box, fields):
    def made(order):
        result = Recording(Event("cycles", USUAL | Field.BRANCHES, type=0, branch_type=ANY_BRANCH), order=order)
        result.mmap(1, 7, 0x4000, "/gone", offset=0x2000)
        result.sample(2, 7, 0x4010, branches=[(0x4001, 0x4100, True, 65535), (0x4200, 0x9000, False, 3)])
        result.sample(3, 7, 0x4010)
        return result

    assert script(box, made(">"), "-F", fields) == script(box, made("<"), "-F", fields)
    assert_as_newest_perf(box, made("<"), "-F", fields)


def test_rare_records_are_the_newest_perfs(box):
    made = Recording()
    for time, misc in enumerate((0, 1 << 13, 3 << 13), 1):
        made.add_with_trailer(SWITCH_CPU_WIDE, made.pack("II", 3, 4), time, 7, misc)
    made.add_with_trailer(TEXT_POKE, made.pack("QHH", 0x1234, 2, 18) + bytes(range(20)), 4, 7, Mode.KERNEL)
    made.add_with_trailer(Type.LOST, made.words(1, 9), 5, 7)
    made.add_with_trailer(CGROUP, made.words(5) + b"/jobs\0", 6, 7)
    assert_as_newest_perf(box, made, "-F", "+misc", *(f"--show-{kind}-events" for kind in ("switch", "text-poke", "lost", "cgroup")))


def test_a_round_follows_its_records(box):
    made = Recording()
    for time in range(1, 4):
        made.sample(time, 7, time)
        made.round()
    assert script(box, made, "-F", "ip", "--show-round-events").split() == [
        word for time in "123" for word in (time, "PERF_RECORD_FINISHED_ROUND")]


def test_a_live_pipe_is_shown_before_it_ends(box):
    made = Recording()
    for second in range(1, 9):
        made.sample(second * 10**9, 7, 0x1000)
        made.round()
    process = box.start(box.program, "script", "-F", "time", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=False, bufsize=0)
    process.stdin.write(made.as_pipe())
    assert select.select([process.stdout], [], [], 60)[0]
    assert process.communicate()[0].split() == [b"%d.000000:" % second for second in range(1, 9)]


def test_every_mode_is_shown(box):
    made = Recording()
    for mode in Mode:
        made.sample(mode, 7, 0x1000, mode=mode)
    assert script(box, made, "-F", "misc").split() == list("KUHGg")


def test_text_from_a_recording_cannot_drive_a_terminal_or_add_lines(box):
    made = Recording(Event("ev\x1bent"))
    made.comm(1, 7, "a\nb\x1b[2J")
    made.mmap(2, 7, 0x1000, "/c\rd\x07")
    made.sample(3, 7, 0x1010)
    text = script(box, made, "--show-task-events", "--show-mmap-events", "-F", "+srcline")
    assert len(text.splitlines()) == 4 and text.replace("\n", "").isprintable()
    assert all(spelled in text for spelled in (r"a\x0ab\x1b[2J", r"(/c\x0dd\x07)", r"ev\x1bent"))


def test_a_record_that_is_too_short_is_marked(box):
    made = Recording()
    made.add_with_trailer(TEXT_POKE, made.pack("QHH", 0x1234, 900, 900), 1, 7)
    assert script(box, made, "-F", "tid", "--show-text-poke-events") == "      7 PERF_RECORD_TEXT_POKE (cut short)\n"


@pytest.mark.threads
def test_fields_that_depend_on_earlier_lines_are_the_same_for_any_jobs(box):
    made, chance = Recording(Event(fields=USUAL | Field.CALLCHAIN | Field.DATA_SRC)), random.Random(2)
    times = sorted(chance.sample(range(1, 10**10), 8000))
    made.mmap(0, 7, 0x1000, "/gone")
    for number, time in enumerate(times):
        made.sample(time, 7 + number % 3, 0x1000, chain=(IN_USER, 0x1000 + number), source=0x2040 * (number == 5000))
    options = "--deltatime", "--ns", "-F", "+data_src,+dsoff"
    alone = script(box, made, *options, "--jobs", 1)
    assert all(box.tacho("script", *options, "--jobs", jobs).stdout == alone for jobs in (2, 5))
    heads = [line for line in alone.splitlines() if "cpu-clock" in line]
    assert [int(line.split()[2].strip(":").replace(".", "")) for line in heads] == [
        after - before for before, after in zip([times[0], *times], times)]
    assert len(heads[4999]) < len(heads[5000]) == len(heads[-1])


@pytest.mark.once
def test_names_stay_right_when_there_are_too_many_to_keep(box):
    made, path, count = Recording(Event(fields=USUAL | Field.CALLCHAIN)), "/" + "long" * 500, 10000
    made.mmap(0, 7, 0x10000, path, length=count)
    offsets = [*range(count), *range(100)]
    for time, offset in enumerate(offsets, 1):
        made.sample(time, 7, 0, chain=(IN_USER, 0x10000 + offset))
    assert script(box, made, "-F", "ip,dsoff", "--jobs", 1).split()[1::2] == [f"({path}+{offset:#x})" for offset in offsets]
