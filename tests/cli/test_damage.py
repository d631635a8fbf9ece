"""Recordings that are cut, damaged or unfinished: all that can be had is reported, with a warning."""
import ctypes
import json
import random
import re
import struct
import subprocess

import pytest
from harness import need
from recorded import wait_until
from recordings import Recording, Type
from tracing import mount_tracefs


def records_of(data, start, end):
    """The type, body and end of each whole record."""
    while start + 8 <= end:
        kind, _, size = struct.unpack_from("IHH", data, start)
        trailing = struct.unpack_from("I", data, start + 8)[0] if kind == Type.TRACING_DATA and start + 12 <= end else 0
        if start + size + trailing > end:
            return
        yield kind, data[start + 8:start + size], start + size + trailing
        start += size + trailing


def bounds(data):
    """Where the records start and end. Those of an unfinished file go on to its end."""
    if struct.unpack_from("Q", data, 8)[0] == 16:
        return 16, len(data)
    start, size = struct.unpack_from("QQ", data, 40)
    return start, start + size if size else len(data)


class ZstdBuffer(ctypes.Structure):
    _fields_ = ("bytes", ctypes.c_char_p), ("size", ctypes.c_size_t), ("at", ctypes.c_size_t)


def unpack(packed):
    """All whole blocks. Of a frame that is never closed, the zstd program may hold back the end of the last."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    stream, room = ctypes.c_void_p(zstd.ZSTD_createDStream()), ctypes.create_string_buffer(1 << 20)
    source, pieces = ZstdBuffer(packed, len(packed)), []
    while source.at < source.size or len(pieces[-1]) == len(room):
        out = ZstdBuffer(ctypes.cast(room, ctypes.c_char_p), len(room))
        assert zstd.ZSTD_decompressStream(stream, ctypes.byref(out), ctypes.byref(source)) >= 0
        pieces.append(room[:out.at])
    zstd.ZSTD_freeDStream(stream)
    return b"".join(pieces)


def samples_before(data, cut):
    """Counted without tacho."""
    start, end = bounds(data)
    records = list(records_of(data, start, min(end, cut)))
    packed = b"".join(body if kind == Type.COMPRESSED else body[8:8 + struct.unpack_from("Q", body)[0]]
                      for kind, body, _ in records if kind in (Type.COMPRESSED, Type.COMPRESSED2))
    if packed:
        unpacked = unpack(packed)
        records += records_of(unpacked, 0, len(unpacked))
    return sum(kind == Type.SAMPLE for kind, _, _ in records)


def read(box, data, status=0):
    (box.path / "hurt.data").write_bytes(data)
    done = box.tacho("report", "-i", "hurt.data", "--json", "-s", "comm", "-g", "none", "--no-children", status=status)
    return sum(event["samples"] for event in json.loads(done.stdout)["events"]) if done.stdout else None, done.stderr


def recording_command(box, recorder, options):
    """Returns it without a workload. Small buffers give many rounds and compressed records."""
    if recorder != "tacho":
        need(recorder)
    if "tracepoint" in options:
        mount_tracefs(box)
    words = {"plain": [], "pipe": ["-o", "-"], "zstd": ["-z"], "tracepoint": ["-e", "sched:sched_process_exec"]}
    return [*box.prefix, *([box.program, "record"] if recorder == "tacho" else [recorder, "record", "--no-bpf-event"]),
            "-N", "-m", "4", "-e", "page-faults/period=1/u", "-g", "-o", "perf.data",
            *(word for option in options for word in words[option])]


@pytest.mark.parametrize("recorder", ["tacho", "perf"])
@pytest.mark.parametrize("options", [["plain"], ["zstd"], ["tracepoint"], ["pipe", "tracepoint"]], ids="-".join)
def test_a_cut_at_any_byte_loses_only_what_follows(box, recorder, options):
    program = box.build("arrays", "arrays.c")
    done = box.run(*recording_command(box, recorder, options), "sh", "-c", f"{program};" * 6, text=False)
    box.prefix = []
    data = done.stdout if "pipe" in options else (box.path / "perf.data").read_bytes()
    start, end = bounds(data)
    ends = [end for _, _, end in records_of(data, start, end)]
    chance = random.Random(1)
    assert read(box, data)[0] == samples_before(data, end) > 0
    edge = chance.choice(ends[len(ends) // 2:-1])
    for cut in [*chance.sample(range(ends[1], end), 20), *chance.sample(range(end - 1, len(data)), min(6, len(data) - end)),
                edge - 1, edge, edge + 1, edge + 8, len(data) - 1]:
        samples, messages = read(box, data[:cut])
        assert samples == samples_before(data, cut), cut
        # A pipe has no length, so one that ends between two records is whole.
        assert "incomplete" in messages or ("pipe" in options and cut in ends), cut
        assert "is damaged" not in messages, cut


def numbered(count=100):
    made = Recording()
    made.comm(1, 10, "program")
    for n in range(count):
        made.sample(10 + n, 10, 0x1000)
    return made


def test_every_cut_of_a_small_file_gives_samples_or_a_reason(box):
    data = numbered(2).as_file()
    start, end = bounds(data)
    for cut in [*range(0, start, 7), *range(start, end + 20, 3)]:
        samples, messages = read(box, data[:cut], status=int(cut < start))
        assert samples == (samples_before(data, cut) if cut >= start else None), cut
        assert re.search("is empty|cut short|incomplete", messages), cut


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
@pytest.mark.parametrize("filling", [b"\0", b"\xff", None], ids=["zeros", "ones", "noise"])
def test_damage_in_the_middle_is_located_and_passed_over(box, form, filling):
    made = numbered()
    data = getattr(made, form)()
    first, after = data.index(made.records[40]), data.index(made.records[47])
    garbage = filling * (after - first - 3) if filling else random.Random(2).randbytes(after - first - 3)
    samples, messages = read(box, data[:first] + garbage + data[after - 3:])
    assert samples == 100 - 7
    assert f"no record at byte {first}\n  {after - first} bytes are passed over" in messages


def test_a_size_that_points_past_the_end_costs_one_record(box):
    made = numbered()
    made.records[50] = made.records[50][:6] + b"\xf8\xff" + made.records[50][8:]
    samples, messages = read(box, made.as_file())
    assert samples == 99 and f"at byte {made.as_file().index(made.records[50])}\n" in messages


@pytest.mark.parametrize("command", [["report", "-D"], ["stat", "report"], ["evlist"]], ids=str)
def test_an_android_record_is_read_within_its_long_size(box, command):
    """Its size is 65,536, with the high half in misc. It claims to hold 2 GiB."""
    made = Recording()
    made.records.append(struct.pack("IHHI", 32777, 1, 0, 1 << 31).ljust(1 << 16, b"\0"))
    made.sample(1, 1, 0x1000)
    (box.path / "perf.data").write_bytes(made.as_pipe())
    done = box.tacho(*command, status=1 if "stat" in command else 0)
    assert "holds no counts" in done.stderr if "stat" in command else done.stdout


def test_endless_damage_gets_a_few_notes(box):
    made = numbered(200)
    made.records[10::10] = [bytes(16)] * 20
    samples, messages = read(box, made.as_file())
    assert samples == 180 and messages.count("no record at byte") == 5 and "further places" in messages


def test_samples_that_make_no_sense_are_counted(box):
    made = Recording(*Recording().events * 2)
    made.sample(1, 10, 0x1000)
    made.add(Type.SAMPLE, made.words(1, 0x1000))
    made.add(Type.SAMPLE, made.words(99, 0x1000, 10, 2, 1))
    samples, messages = read(box, made.as_file())
    assert samples == 1 and "1 damaged record is left out" in messages and "1 sample is left out" in messages


@pytest.mark.parametrize("frames", [1, 2])
def test_a_broken_compressed_record_costs_the_rest_of_its_frame(box, frames):
    made, later = numbered(), numbered(7)
    made.compress(Type.COMPRESSED, len(made.records[0]) + 10 * len(made.records[1]))
    later.compress(Type.COMPRESSED)
    made.records[1] = made.framed(Type.COMPRESSED, b"\xff" * 40)
    made.records += later.records * (frames - 1)
    data = made.as_file()
    samples, messages = read(box, data)
    assert samples == 10 + 7 * (frames - 1)
    assert re.findall(r"ends at byte (\d+) does not unpack", messages) == [str(data.index(made.records[2]))]


@pytest.mark.parametrize("options", [["plain"], ["zstd"], ["tracepoint"]], ids="-".join)
def test_what_a_killed_perf_left_behind(box, perf, options):
    file = box.path / "perf.data"
    # The workload ends once its recorder has gone.
    recorder = box.start(*recording_command(box, perf, options), "sh", "-c", "while kill -0 $PPID; do /bin/true; done",
                         stderr=subprocess.DEVNULL)
    box.prefix = []
    wait_until(lambda: file.exists() and file.stat().st_size > 60000)
    recorder.kill()
    recorder.wait()
    data = file.read_bytes()
    samples, messages = read(box, data)
    assert samples == samples_before(data, len(data)) > 0
    assert "its recorder was killed" in messages and "tacho repair" in messages
    assert len(box.tacho("script", "-G", "-F", "tid").stdout.split()) == samples


@pytest.mark.parametrize("data, advice", [(b"", "is empty"), (b"\x7fELF" + bytes(200), "Record it first"),
                                          (b"\x1f\x8b" + bytes(200), "gunzip"), (b"PERFILE2" + b"\xff" * 200, "damaged")])
def test_what_is_no_recording_is_refused_with_advice(box, data, advice):
    samples, messages = read(box, data, status=1)
    assert samples is None and advice in messages
