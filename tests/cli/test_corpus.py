"""Public recordings from other machines, against their manifest and against the newest perf."""
import json
import re
from collections import Counter

import pytest
from harness import NEWEST_PERF, need, need_shared

pytestmark = pytest.mark.once


def unpack(box, name):
    need("zstd")
    box.run("zstd", "-qdf", need_shared(f"corpus/{name}.data.zst"), "-o", "perf.data")


def table(box, reader, mode, sort):
    """Counts by event and keys. Neither reader finds a file; perf's columns are widened, or it cuts names."""
    need(reader)
    extra = ["--kallsyms", "/dev/null", "-w", ",".join(["80"] * 14)] if reader == NEWEST_PERF else []
    text = box.run(reader, "report", "--stdio", "--symfs", "home", "-n", "-t", ";", *extra, mode, "-s", sort).stdout
    counts, event = Counter(), -1
    for line in text.replace("kernel.vmlinux", "kernel.kallsyms").splitlines():
        event += line.startswith("# Samples:")
        if line and not line.startswith("#"):
            # perf adds a column for instructions per cycle.
            _, count, *keys = (cell.strip() for cell in line.split(";")[:2 + len(sort.split(","))])
            # Where nothing is mapped, perf calls every address a hypervisor's.
            counts[(event, *(re.sub(r"^\[.\] ", "", key) for key in keys))] += int(count)
    assert counts
    return counts


def branches(counts):
    """perf prints 32,768 cycles and more as a negative number, and counts from a module's start, a whole page."""
    def place(dso, address):
        return address[-3:] if re.fullmatch(r"\[(?!kernel|vdso|unknown).*\]", dso) else address

    alike = Counter()
    for (*keys, dso_from, dso_to, origin, target, missed, cycles), count in counts.items():
        alike[(*keys, dso_from, dso_to, place(dso_from, origin), place(dso_to, target), missed,
               cycles if cycles == "-" else int(cycles) % 65536)] += count
    return alike


def test_every_file_has_the_samples_of_its_manifest(box):
    need("zstd")
    assert " 0 failed, 0 skipped" in box.run(need_shared("corpus/check"), box.program, timeout=600).stdout


def test_report_and_script_find_damage_only_where_there_is_some(box):
    manifest = [line.split("\t") for line in need_shared("corpus/manifest.tsv").read_text().splitlines()]
    for row in (dict(zip(manifest[0], values)) for values in manifest[1:]):
        unpack(box, row["file"].removesuffix(".data.zst"))
        flawed = re.search("unfinished|trailing-bytes|vendor-pipe-records", row["features"])
        for command in "report", "script":
            messages = box.tacho(command).stderr
            assert flawed or not re.search("damaged|incomplete|left out|round marker", messages), row["file"]


def test_recordings_of_the_lab(box):
    for path in need_shared("lab/recordings").iterdir():
        document = json.loads(box.tacho("report", "-f", "--json", "-i", path).stdout)
        samples = sum(event["samples"] for event in document["events"])
        lines = box.tacho("script", "-f", "-G", "-i", path).stdout.splitlines()
        if path.name == "stat-record.data":
            assert not samples and [sum(int(line.split()[2]) for line in lines if line.endswith(event))
                                    for event in ("page-faults", "context-switches")] == [66, 134]
        else:
            assert len(lines) == samples
        assert bool(samples) != any("stat report" in note for note in document["notes"])
        assert not any("damaged" in note for note in document["notes"])


@pytest.mark.parametrize("name", ["quipper-branch-3.8", "quipper-branch-4.14", "quipper-branch-stack-hw-index",
                                  "autofdo-vmlinux", "autofdo-propeller-sample", "chromeos-branch-next",
                                  "quipper-raw-callgraph-branch-3.4"])
def test_branches_are_those_of_perf(box, name):
    unpack(box, name)
    options = ["-b", "comm,dso_from,dso_to,symbol_from,symbol_to,mispredict,cycles"]
    assert branches(table(box, box.program, *options)) == branches(table(box, NEWEST_PERF, *options))


def test_memory_accesses_are_those_of_perf(box):
    unpack(box, "quipper-weight-struct")
    options = ["--mem-mode", "local_weight,mem,symbol,dso,snoop,tlb,locked,blocked,local_ins_lat"]
    assert table(box, box.program, *options) == table(box, NEWEST_PERF, *options)


def test_a_foreign_kernel_is_not_named_from_this_one(box):
    unpack(box, "quipper-weight-struct")
    events = json.loads(box.tacho("mem", "report", "--json").stdout)["events"]
    in_kernel = [row["keys"] for event in events for row in event["rows"] if row["mode"] == "kernel"]
    assert in_kernel and all(keys[key].startswith("0x") for keys in in_kernel for key in ("symbol", "symbol_daddr"))


@pytest.mark.parametrize("name", ["covlizer-lbr-callstack-6.12", "perfparser-lbr-callstack-5.4"])
def test_stacks_from_branch_records_are_those_of_perf(box, name):
    need(NEWEST_PERF)
    unpack(box, name)
    ours, theirs = ([[int(word, 16) for word in block.split()]
                     for block in box.run(reader, "script", "-F", "ip", "--symfs", "home").stdout.split("\n\n")]
                    for reader in (box.program, NEWEST_PERF))
    assert len(ours) == len(theirs) > 1
    for our, their in zip(ours, theirs):
        # Under a sample in the kernel, perf repeats the kernel's address as the first user frame.
        at = sum(address >> 63 for address in our)
        if at < len(our) and their[at] >> 63:
            their[at] = our[at]
        assert our == their


@pytest.mark.parametrize("name", ["quipper-group-desc-4.14", "hotspot-perfformatlost", "quipper-lost-samples-4.4",
                                  "quipper-piped-header-features-group-desc-6.8"])
def test_groups_are_those_of_perf(box, name):
    need(NEWEST_PERF)
    unpack(box, name)
    options = ["report", "--stdio", "--group", "-q", "-n", "--show-total-period", "-s", "dso", "--no-children", "-g", "none"]
    ours, theirs = (sorted(map(str.split, box.run(reader, *options).stdout.replace("vmlinux", "kallsyms").strip().splitlines()))
                    for reader in (box.program, NEWEST_PERF))
    assert ours == theirs != []


def test_pictures_and_exports_hold_every_sample(box):
    for path in sorted(need_shared("corpus").glob("*.data.zst")):
        unpack(box, path.name.removesuffix(".data.zst"))
        events = [event for event in json.loads(box.tacho("report", "--json", "--no-branch-stack", "-s", "comm", "-g", "none").stdout)["events"]
                  if event["samples"]]
        if not events:
            assert "has no samples" in box.tacho("flame", status=1).stderr
            continue
        lines = box.tacho("export", "--format", "folded", "-n").stdout.splitlines()
        assert sum(int(line.rpartition(" ")[2]) for line in lines) == events[0]["samples"], path.name
        box.tacho("flame")
