"""Who may read what tacho writes, what it gives away, and names that would be more than text."""
import csv
import gzip
import json
import re
import shutil

import pytest
from known_stacks import CLOCK, KERNEL, SPACING, in_turn, write
from recorded import record


def mode(path):
    return path.stat().st_mode & 0o7777


def cached(box, name):
    copy, = (box.path / "home/.debug").glob(f"**/{name}/*/elf")
    return copy


@pytest.mark.parametrize("folder, program, expected", [(0o755, 0o755, 0o755), (0o755, 0o700, 0o700), (0o755, 0o750, 0o700),
                                                       (0o700, 0o755, 0o700), (0o755, 0o4755, 0o755)])
def test_a_cached_copy_is_as_private_as_its_original(box, folder, program, expected):
    box.path.chmod(folder)
    if not all(mode(above) & 0o011 == 0o011 for above in box.path.parents):
        expected = 0o700
    (box.path / box.build("app", "touch_pages.c")).chmod(program)
    for command in ("buildid-cache", "-a", "app"), ("record", "-e", "page-faults:u", "-c", 1, "./app"):
        box.tacho(*command, umask=0)
        assert mode(cached(box, "app")) == expected
        shutil.rmtree(box.path / "home/.debug")


def test_a_copy_that_is_too_open_is_narrowed(box):
    box.build("app", "touch_pages.c")
    box.tacho("buildid-cache", "-a", "app")
    cached(box, "app").chmod(0o644)
    record(box, "-e", "page-faults:u", "-c", 1, "./app")
    assert mode(cached(box, "app")) == 0o600


@pytest.mark.parametrize("levels", [1, 2])
@pytest.mark.parametrize("option, status", [("-r", 0), ("-p", 0), ("-u", 1)])
def test_no_link_leads_out_of_the_cache(box, levels, option, status):
    box.build("app", "touch_pages.c")
    box.tacho("buildid-cache", "-a", "app")
    copy = cached(box, "app")
    copy.write_text("precious")
    link = copy.parents[levels - 1]
    link.rename(box.path / "outside")
    link.symlink_to(box.path / "outside")
    box.tacho("buildid-cache", option, "app", status=status)
    assert [path.read_text() for path in (box.path / "outside").glob("**/elf")] == ["precious"]
    assert bool(box.tacho("buildid-cache", "-l").stdout) == bool(status)


@pytest.mark.parametrize("command", [("flame",), ("export", "--format", "pprof")])
def test_an_export_is_made_to_be_shared_unless_the_umask_says_otherwise(box, command):
    write(box, CLOCK[:100])
    (box.path / "perf.data").chmod(0o600)
    for umask, expected in (0o022, 0o644), (0o077, 0o600):
        box.tacho(*command, "-o", "out", umask=umask)
        assert mode(box.path / "out") == expected
        (box.path / "out").unlink()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@pytest.mark.parametrize("named", [True, False])
def test_no_export_has_an_address_of_the_kernel(box, named):
    options = write(box, CLOCK) * named
    in_copy_page = KERNEL + 2 * SPACING + 8
    assert f"{in_copy_page:x}" in box.tacho("script", "-F", "ip").stdout
    profile = gzip.decompress(box.tacho("export", "--format", "pprof", *options, text=False).stdout)
    address_field = b"\x18"
    assert varint(KERNEL)[3:] not in profile and address_field + varint(in_copy_page - KERNEL) in profile
    for command in ("export", "--format", "firefox"), ("export", "--format", "folded"), ("flame", "-o", "-"):
        assert not re.search(f"{KERNEL >> 16:x}|{str(KERNEL)[:14]}", box.tacho(*command, *options).stdout)


TURNS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u2028\u2029"


@pytest.mark.parametrize("command", [
    "report --stdio", "report --json", "report -D", "report --stdio -t , -g folded", "script --show-task-events --show-mmap-events",
    "diff perf.data perf.data", "diff --json perf.data perf.data", "export --format folded", "export --format firefox", "flame -o -",
    "export --format trace-event", "flame -o - --format svg", "annotate --stdio", "annotate --json"])
def test_no_name_turns_a_line_round(box, command):
    name = f"left{TURNS}שלום"
    write(box, in_turn((200, (name, 100, 100), ["main", name])), program=name)
    done = box.tacho(*command.split())
    assert not set(TURNS) & set(done.stdout + done.stderr) and ("שלום" in done.stdout or "flame" in command)
    if command == "report --json":
        assert name in json.dumps(json.loads(done.stdout), ensure_ascii=False)


CELLS = {'"open': "'\"open", "=1+2": "'=1+2", "+A1": "'+A1", "-bash": "'-bash", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1",
         "a,=b": "a.=b", 'a,"b': 'a."b', "-1": "-1", 'mid"dle': 'mid"dle', "plain": "plain"}


def cells_of(text):
    """As a spreadsheet has them. No cell may be a formula, or take in the next line."""
    rows = list(csv.reader(text.splitlines(keepends=True)))
    assert len(rows) == len(text.splitlines())
    assert not [cell for row in rows for cell in row if re.match(r" *[=@]|[-+][A-Za-z]", cell)]
    return [[cell.rstrip() for cell in row] for row in rows if row]


def test_names_stay_one_cell_of_text(box):
    write(box, in_turn(*((20, (name, pid, pid), ["main", name.strip(), "leaf"]) for pid, name in enumerate(CELLS, 100))))
    rows = cells_of(box.tacho("report", "--stdio", "-q", "-t", ",", "-s", "comm", "-g", "none", "--no-children").stdout)
    assert sorted(name for _, name in rows) == sorted(CELLS.values())
    rows = cells_of(box.tacho("diff", "-q", "-t", ",", "-s", "comm", "perf.data", "perf.data").stdout)
    assert sorted(row[-1] for row in rows) == sorted(CELLS.values())
    for graph in "graph", "flat", "folded":
        assert cells_of(box.tacho("report", "--stdio", "--header", "-t", ",", "-g", graph).stdout)


def test_stat_writes_no_formula(box):
    shutil.copy(shutil.which("sleep"), box.path / "=1,2")
    sleeper = box.start("./=1,2", 60)
    done = box.tacho("stat", "-x", ",", "--per-thread", "-e", "task-clock", "-p", sleeper.pid, "true")
    assert cells_of(done.stderr)[0][0] == f"'=1,2-{sleeper.pid}"
