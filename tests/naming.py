"""What the tests of names share: recording briefly, and reading each sample's name."""
import itertools
import re

import pytest
from harness import need, need_root

SAMPLING = ["-e", "cpu-clock:u", "-F", "1999"]
BRIEF = "-DMS=100"


def need_namespaces(box):
    need_root()
    need("unshare")
    if box.run("unshare", "-mpf", "true", status=None).returncode:
        pytest.skip("needs to create namespaces")


def record(box, *arguments, **options):
    return box.tacho("record", *SAMPLING, *arguments, **options)


def perf_record(box, perf, *arguments):
    return box.run(perf, "record", "--no-bpf-event", "-o", "perf.data", *SAMPLING, *arguments)


def leaves(box, *arguments):
    """The function of each sample, in time order."""
    return re.findall(r"^\s*[0-9a-f]+ (.*?)\s*$", box.tacho("script", "-G", "-F", "ip,sym", *arguments).stdout, re.M)


def assert_mostly(names, wanted):
    assert len(names) >= 30 and names.count(wanted) >= 0.8 * len(names), set(names)
    assert not [name for name in names if name.startswith("never_")]


def phases(names, prefix):
    """The names with this prefix, in the order in which they ran."""
    return [name for name, _ in itertools.groupby(name for name in names if name.startswith(prefix))]


def report(box, *arguments):
    return box.tacho("report", "--stdio", *arguments)
