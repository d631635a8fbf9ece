"""The browser, seen through tmux, on recordings whose shares are known."""
import os
import random
import re
import signal
import unicodedata

import pytest
from harness import need
from recordings import IN_KERNEL, USUAL, Event, Field, Mode, Recording, Type

KERNEL = 0xffffffff81000000
WIDE, HOSTILE = "計算する関数" * 4, "red\x1b[31m\u202e"
FUNCTIONS = ["main", "parse", "lex", "emit", "copy", WIDE]
# Thread, stack from the root, and samples of 200. `copy` lies in a module.
STACKS = [(1, "main parse lex", 80), (2, "main parse lex", 20), (1, "main parse", 20), (1, "main emit lex", 10),
          (3, "main emit copy", 50), (4, f"main {WIDE}", 20)]
REPORT = "report --kallsyms symbols"


def address_of(name):
    return KERNEL + (0x100000 if name == "copy" else 0x100 * (1 + FUNCTIONS.index(name)))


def write_recording(box, grouped=False):
    fields = USUAL | Field.CALLCHAIN
    made = Recording(Event("ticks", fields), Event("misses", fields))
    if grouped:
        made.group()
    made.mmap(0, -1, KERNEL, "[kernel.kallsyms]_text", 0x10000, KERNEL, Mode.KERNEL)
    made.mmap(0, -1, address_of("copy"), "[extra]", 0x1000, 0, Mode.KERNEL)
    for pid, name in enumerate(("work", "work", "write", HOSTILE), 1):
        made.comm(1, pid, name)
    for event, stacks in enumerate((STACKS, [(1, "main emit", 100)])):
        for pid, stack, count in stacks:
            chain = [address_of(name) + 8 for name in reversed(stack.split())]
            for _ in range(count):
                made.sample(2, pid, chain[0], event=event, mode=Mode.KERNEL, chain=[IN_KERNEL, *chain])
    made.add_with_trailer(Type.LOST, made.words(1, 7), 3, 1)
    (box.path / "perf.data").write_bytes(made.as_file())
    symbols = [(KERNEL, "_text"), (KERNEL + 0x10000, "_etext")]
    symbols += [(address_of(name), name + "\t[extra]" * (name == "copy")) for name in FUNCTIONS]
    (box.path / "symbols").write_text("".join(f"{address:x} T {name}\n" for address, name in sorted(symbols)))


def browse(tmux, options="", variables=""):
    write_recording(tmux.box, "GROUPED" in variables)
    tmux.tacho(f"{REPORT} {options}", variables)
    return tmux.expect("q quit")


def rows(lines):
    return [line.lstrip("+-").split() for line in lines if re.match(r"[-+ ] *\d+\.\d\d%", line)]


def columns(text):
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in text)


@pytest.mark.parametrize("options", ["", "--no-children -n -s pid,sym", "-s dso --percent-limit 30",
                                     "-c work --percentage relative"])
def test_rows_are_those_of_the_text_report(box, tmux, options):
    options += " -s comm,dso,sym" * ("-s" not in options)
    tmux.resize(150, 30)
    shown = [row[:2] + row[-1:] for row in rows(browse(tmux, options))]
    text = box.tacho(*REPORT.split(), *options.split(), "-g", "none").stdout.split("event 'misses'")[0]
    assert shown == [row[:2] + row[-1:] for row in rows(text.splitlines())] != []


def test_callers_and_callees(tmux):
    browse(tmux, "-s sym")
    tmux.press("/ p a r Enter Enter")
    tmux.expect("- 60.00% 10.00% [k] parse\n- callees\n50.00% lex\n- callers\nmain\n", without="emit")
    tmux.press("/ L E X Enter e")
    tmux.expect("- 55.00% 55.00% [k] lex\n- callers\n- 50.00% parse\nmain\n- 5.00% emit\nmain\n")
    tmux.press("Down Down Down +")
    tmux.expect("- callers\n+ 50.00% parse\n- 5.00% emit\n")
    tmux.escape("+ 100.00% 0.00% [k] main\n- 60.00%")
    tmux.press("E Home V")
    tmux.expect("[k] main\n- callees\n- 60.00% parse [kernel.kallsyms]\n50.00% lex", "25.00% copy [extra]")
    tmux.press("C o")
    assert [row[-1] for row in rows(tmux.expect("Symbol\n+ 55.00%", without="callers"))][:2] == ["lex", "copy"]


def test_zooms_limits_and_events(tmux):
    browse(tmux, "--no-children")
    tmux.press("t")
    tmux.expect("all threads called work\n45.00% 1 work\n10.00% 2 work\n")
    tmux.press("End Enter")
    assert rows(tmux.expect("[thread 2 work]", "20 samples", "q quit")) == [["10.00%", "work", "[kernel.kallsyms]", "[k]", "lex"]]
    tmux.press("t t Enter F")
    tmux.expect("[threads work] [relative]", "84.62% work", "15.38% work", without="write")
    tmux.escape("55.00% work", without="[threads")
    tmux.press("Down d")
    assert rows(tmux.expect("[in [extra]]", "100.00%", without="work")) == [["100.00%", "write", "[extra]", "[k]", "copy"]]
    tmux.press("F d k")
    tmux.expect("[in [kernel.kallsyms]]", "55.00% work", without="copy")
    tmux.press("k L 2 0 Enter")
    tmux.expect("[from 20%]", "copy", without="parse")
    tmux.press("L x Enter")
    tmux.expect("'x' is not a percentage")
    tmux.press("Tab")
    tmux.expect("misses: 100 samples", "100.00% work [kernel.kallsyms] [k] emit", without="lex")
    tmux.press("n")
    tmux.expect("Measured:", "7 records were lost", "Record with a larger -m")
    tmux.press("q i")
    tmux.expect("elsewhere")
    tmux.press("q ?")
    tmux.expect("Keys", "zoom to a thread")
    tmux.press("q q")
    assert tmux.status() == 0


def test_groups_and_hierarchies(tmux):
    browse(tmux, "--no-children -s sym", "GROUPED=1")
    tmux.expect("Symbol\n+ 55.00% 0.00% [k] lex")
    tmux.press("1")
    tmux.expect("misses:", "Symbol\n+ 0.00% 100.00% [k] emit")
    tmux.press("q")
    assert tmux.status() == 0
    assert [row[0] for row in rows(browse(tmux, "-H -s comm,sym"))] == ["65.00%", "25.00%", "10.00%"]
    tmux.press("Enter Down Enter")
    tmux.expect("- 65.00% work\n- 55.00% [k] lex\n- callers\n+ 50.00% parse\n+ 5.00% emit\n+ 10.00% [k] parse\n+ 25.00% write")
    tmux.press("/ c o p y Enter")
    tmux.expect("- 25.00% write\n+ 25.00% [k] copy", without="work")


def test_flame_graph_has_true_widths(tmux):
    def boxes(lines, first):
        line = next(line for line in lines if line.startswith(f"|{first}"))
        return [(box.strip("|."), columns(box)) for box in re.findall(r"\|[^| ]*", line)]

    browse(tmux, "-s sym", "NO_COLOR=1")
    tmux.press("g")
    lines = tmux.expect("100.00% 200 samples all", "|lex", "g table")
    assert boxes(lines, "parse") == [("parse", 60), ("emit", 30), (WIDE[:4], 10)]
    assert boxes(lines, "lex") == [("lex", 50), ("copy", 25), ("lex", 5)]
    tmux.press("Down Down Right Enter")
    assert boxes(tmux.expect("30.00% 60 samples emit", "\n|copy", without="parse"), "copy") == [("copy", 83), ("lex", 17)]
    tmux.escape("|parse")


def test_names_stay_text_at_any_size(tmux):
    tmux.resize(150, 30)
    lines = browse(tmux, "--no-children")
    table = [line for line in lines if "[k] " in line]
    assert len({columns(line[:line.index("[k] ")]) for line in table}) == 1
    assert any(r"red\x1b[31m\xe2\x80\xae" in line and WIDE in line for line in table)
    for width in 41, 40, 24:
        tmux.resize(width, 12)
        lines = tmux.until(lambda lines: any(WIDE[0] in line and "…" in line and columns(line) >= width - 1 for line in lines)
                           and len(rows(lines)) == 4 and "? help" in lines[-1])
        assert rows(lines)[0][-1] == "lex"
    tmux.resize(70, 12)
    tmux.until(lambda lines: lines[-1].endswith("…") and len(lines[-1]) == 70)
    tmux.press("Right Right Right")
    tmux.expect("55.00% [k] lex", WIDE + "\n", without="work")
    tmux.press("q")
    assert tmux.status() == 0
    tmux.resize(100, 30)
    assert "\\xe8\\xa8\\x88" in "".join(browse(tmux, "-s sym", "LC_ALL=C"))


def test_colour_can_be_refused(tmux):
    for variables, coloured in ("", True), ("NO_COLOR=1", False):
        browse(tmux, "", variables)
        tmux.press("Enter g")
        tmux.expect("|main")
        assert bool(re.search(r"\x1b\[[\d;]*3[1-6]m", "".join(tmux.lines(styled=True)))) == coloured
        tmux.press("q")
        assert tmux.status() == 0


def test_the_terminal_is_restored_on_every_exit(box, tmux):
    tmux.enter("ulimit -c 0")
    before = tmux.state()
    keys = {"q": 0, "C-c": 0, "C-\\": 128 + signal.SIGQUIT}
    signals = {number: 128 + number for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS,
                                                  signal.SIGRTMIN)}
    for ending, status in {**keys, **signals}.items():
        browse(tmux, variables="ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0")
        assert tmux.state()[0] == ["1", "0", "0"] and tmux.state()[1] != before[1]
        tmux.press(ending) if ending in keys else os.kill(tmux.pid(), ending)
        assert tmux.status() == status and tmux.state() == before
    browse(tmux)
    tmux.press("Enter")
    tmux.expect("callees")
    tmux.press("C-z")
    assert tmux.status() == 128 + signal.SIGTSTP and tmux.state() == before
    tmux.resize(80, 20)
    tmux.enter("fg")
    assert "q quit" in tmux.expect("callees", "q quit")[19]
    tmux.press("q")
    assert tmux.status() == 0 and tmux.state() == before


def test_plain_text_where_there_is_no_screen(box, tmux):
    write_recording(box)
    for arguments, variables in ("--stdio", ""), ("| cat", ""), ("", "TERM=dumb"), ("</dev/null", ""), ("-t ,", ""):
        tmux.tacho(f"{REPORT} -g none -s comm {arguments}", f"PAGER= {variables}")
        tmux.expect("# Samples: 100 of event 'misses'")
        assert tmux.status() == 0
    assert "needs a terminal" in box.tacho("report", "--tui", status=1).stderr
    assert "cannot be combined" in box.tacho("report", "--tui", "--json", status=129).stderr
    tmux.tacho(f"{REPORT} -c nobody")
    tmux.expect("no sample of perf.data passes the filters")


def test_annotation_has_the_shares_of_annotate(box, tmux):
    need("objdump")
    box.tacho("record", "-e", "cpu-clock:u", "-g", box.build("app", "chain.c", "-g", "-DMS=100"))
    expected = {address: share for share, address in re.findall(r"(?m)^ +(\d+\.\d\d) +: +([0-9a-f]+):", box.tacho("annotate", "hot").stdout)
                if float(share)}
    tmux.resize(100, 70)
    tmux.tacho("report --no-children")
    tmux.expect("[.] hot")
    tmux.press("a")
    screen = "\n".join(tmux.expect("Shares in hot", "SPIN(MS);", "q back"))
    shown = re.findall(r"(?m)^ *(\d+\.\d\d)% +(?:->)? +([0-9a-f]+):", screen)
    assert {address: share for share, address in shown} == expected != {}
    tmux.press("s")
    tmux.expect("Shares in hot", without="SPIN")
    tmux.press("q Enter Down Down a")
    tmux.expect("No sample fell in middle itself")
    tmux.press("q")
    assert tmux.status() == 0
    tmux.tacho("report --no-children --objdump ./absent")
    tmux.expect("[.] hot")
    tmux.press("a")
    tmux.expect("Cannot annotate", "absent")


@pytest.mark.parametrize("options", ["", "-H -n", "-s comm --no-children -g fractal,0,1,count"])
def test_any_keys_at_any_size(tmux, options):
    chance = random.Random(options)
    keys = [*"+eEcCoVHgatdkFnim/L?01s", *"Up Down Down Down Left Right Enter Enter Tab BTab NPage PPage Home End".split(),
            "BSpace", "F1", "F7", "C-l", "M-x", "計"]
    browse(tmux, options, "GROUPED=1" * bool(options))
    for size in (100, 30), (1, 1), (7, 3), (30, 4), (300, 5), (2, 50), (60, 12):
        tmux.resize(*size)
        tmux("send-keys", *chance.choices(keys, k=400))
    tmux.resize(100, 30)
    # Whatever is open, the first keys lead to a view that takes a search.
    tmux.press("Enter Left ? Left ? Left / f i n i s")
    tmux.expect("Search: finis")
    tmux.press("C-c")
    assert tmux.status() == 0
