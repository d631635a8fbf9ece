"""--header, and report -D."""
import re

import pytest
from harness import NEWEST_PERF, need, need_shared
from recordings import Feature, Recording

FAULTS = "-e", "page-faults:u", "-c", "10"


def unpack(box, name):
    box.run("zstd", "-dqo", "perf.data", need_shared(f"corpus/{name}.data.zst"))


def assert_header_as_newest_perf(box, *options):
    need(NEWEST_PERF)
    options = "script", "-f", "-i", "perf.data", *options
    ours, theirs = box.tacho(*options).stdout, box.run(NEWEST_PERF, *options).stdout
    if "# data size      : 0" in ours:  # perf shows only the ids that a pipe's feature repeats
        ours, theirs = (re.sub(r"id = {.*?}", "", text) for text in (ours, theirs))
    assert "# arch : " in ours and ours == theirs


@pytest.mark.parametrize("options", [(), ("-I",)])
def test_the_header_is_the_newest_perfs(box, perf, options):
    box.run(perf, "record", "-q", "--no-bpf-event", "-o", "perf.data", "-k", "mono", "-e", "{page-faults:u,minor-faults:u}", "true")
    assert_header_as_newest_perf(box, "--header-only", *options)


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_the_header_of_tachos_recordings_comes_before_the_samples(box, output):
    made = box.tacho("record", *FAULTS, "-o", output, "true", text=False).stdout
    if made:
        (box.path / "perf.data").write_bytes(made)
    assert_header_as_newest_perf(box, "--header", "-F", "time")


@pytest.mark.once
@pytest.mark.parametrize("name", ["lpd-sleep-compressed", "quipper-group-desc-4.14", "quipper-numatopology-3.2",
                                  "covlizer-lbr-callstack-6.12", "quipper-i686-3.4", "android-add-counter"])
def test_headers_from_other_machines_are_the_newest_perfs(box, name):
    unpack(box, name)
    assert_header_as_newest_perf(box, "--header-only", "-I")


def test_each_damaged_feature_is_named_and_the_others_are_shown(box):
    made = Recording()
    for feature in 11, 13, 14, 16, 20, 22, 25, 26, 28, 29, 30, 31:
        made.features[feature] = b"\xff" * 12
    made.features[Feature.HOSTNAME] = made.text("host\x1b[2J")
    made.sample(1, 7, 0x1000)
    (box.path / "perf.data").write_bytes(made.as_file())
    text = box.tacho("script", "--header-only", "-I").stdout
    assert text.count("is damaged") == 12 and "# CMDLINE is damaged" in text
    assert r"# hostname : host\x1b[2J" in text and "# arch : x86_64" in text


def dumped_records(text):
    """Each kernel record's lines by its offset, without those that tacho leaves out or shortens."""
    records = {}
    for part in re.split(r"\n\n(?=0x\w+@)", "\n" + text.split("\nAggregated stats")[0]):
        if (found := re.match(r"(0x\w+)@\S+ \[\w+\]: event: (\d+)", part)) and int(found[2]) in (1, 3, 4, 7, 9, 10):
            records[found[1]] = [re.sub(r"(ustack: size \d+), offset.*", r"\1", line) for line in part.splitlines()
                                 if line and not re.match(r" \.+ (thread|dso):", line)]
    return records


def assert_dump_as_newest_perf(box):
    need(NEWEST_PERF)
    options = "report", "-D", "-f", "-i", "perf.data"
    ours = dumped_records(box.tacho(*options).stdout)
    assert len(ours) > 3 and ours == dumped_records(box.run(NEWEST_PERF, *options).stdout)


@pytest.mark.parametrize("options", [
    "-e page-faults:u -c 10 -d -W -I --sample-cpu --data-page-size --call-graph dwarf,64",
    "-e {page-faults:u,minor-faults:u}:S -c 10 --call-graph fp",
])
def test_dumped_records_are_the_newest_perfs(box, options):
    box.tacho("record", *options.split(), "sh", "-c", "/bin/true; :")
    assert_dump_as_newest_perf(box)


@pytest.mark.once
def test_dumped_branches_are_the_newest_perfs(box):
    unpack(box, "quipper-branch-4.14")
    assert_dump_as_newest_perf(box)


@pytest.mark.parametrize("order", "<>")
def test_the_dump_holds_every_byte_of_a_pipe(box, order):
    made = Recording(order=order)
    made.comm(1, 7, "name")
    made.add(200, b"unheard!")
    made.sample(2, 7, 0x1234)
    text = box.tacho("report", "-D", "-i", "-", input=made.as_pipe(), text=False).stdout.decode()
    assert bytes.fromhex("".join(re.findall(r"^\.  \w{4}: (.{48})", text, re.M))) == made.as_pipe()[16:]
    assert "PERF_RECORD_UNKNOWN" in text and "7/7: 0x1234 period: 1" in text
