"""flame's command line and its SVG pictures. test_flame_page.py opens its pages."""
import json
import re
import signal
from collections import Counter
from xml.etree import ElementTree

import pytest
from known_stacks import APP, CLOCK, FAULTS, LONG_NAMES, ODD_NAMES, ODD_SHOWN, in_turn, write, write_waits

SVG = "{http://www.w3.org/2000/svg}"


def boxes(path):
    """By their stacks, which follow from where they lie: the share of the width, the colour and the figures."""
    placed, found = [], {}
    for group in ElementTree.parse(path).iter(f"{SVG}g"):
        name, *_, figures = group.find(f"{SVG}title").text.split("\n")
        rectangle = group.find(f"{SVG}rect")
        x, y, width = (float(rectangle.get(key)) for key in ("x", "y", "width"))
        stack = next(((*above, name) for above, left, right, top in placed if top == y - 18 and left <= x + width / 2 <= right), ())
        placed.append((stack, x, x + width, y))
        found[stack] = width / (placed[0][2] - placed[0][1]), rectangle.get("fill"), figures
    return found


def facts(path):
    return json.loads(re.search(r'<script id="facts"[^>]*>(.*?)</script>', path.read_text(), re.S)[1])


@pytest.mark.parametrize("inverted", [False, True])
def test_a_picture_has_each_box_in_its_place(box, inverted):
    box.tacho("flame", "-o", "x.svg", *write(box, CLOCK + FAULTS), *["--inverted"] * inverted)
    stacks = [(sample.thread[0], *sample.stack)[::-1 if inverted else 1] for sample in CLOCK]
    expected = Counter(stack[:depth] for stack in stacks for depth in range(len(stack) + 1))
    found = boxes(box.path / "x.svg")
    assert {stack: share for stack, (share, _, _) in found.items()} == pytest.approx(
        {stack: count / len(CLOCK) for stack, count in expected.items()}, abs=0.001)
    assert found[("draw",) if inverted else ("worker",)][2] == "400.000 ms, 40.00%, 400 samples"
    assert "only the event cpu-clock is shown" in (box.path / "x.svg").read_text()


def test_a_narrow_box_keeps_the_functions_own_name(box):
    box.tacho("flame", "-o", "x.svg", *write(box, in_turn((123, APP, list(LONG_NAMES)), (877, APP, ["rest"]))))
    labels = {group.find(f"{SVG}title").text.split("\n")[0]: group.find(f"{SVG}text").text
              for group in ElementTree.parse(box.path / "x.svg").iter(f"{SVG}g")}
    assert {name: labels[name] for name in LONG_NAMES} == {name: short.replace("*", "") for name, short in LONG_NAMES.items()}


def test_odd_names_stay_text(box):
    write(box, in_turn(*((1, APP, [name]) for name in [*ODD_NAMES, "no\uffffcharacter"])), path="<b>.data")
    box.tacho("flame", "--format", "svg", "-i", "<b>.data")
    assert set(boxes(box.path / "flame.svg")) == {(), *((name,) for name in [*ODD_SHOWN, r"no\xef\xbf\xbfcharacter"])}
    assert {node.tag.removeprefix(SVG) for node in ElementTree.parse(box.path / "flame.svg").iter()} == {
        "svg", "g", "title", "rect", "text"}
    box.tacho("flame", "-i", "<b>.data")
    assert set(ODD_SHOWN) <= set(facts(box.path / "flame.html")["texts"])
    assert "<title>app in &lt;b&gt;.data</title>" in (box.path / "flame.html").read_text()


def test_a_comparison_matches_names_across_builds(box):
    write(box, in_turn((200, ("old", 1, 1), "main slower.isra.0"), (400, ("old", 1, 1), "main faster"),
                       (400, ("old", 1, 1), "main same.constprop.1")), "old.data", "old")
    write(box, in_turn((500, APP, "main slower"), (100, APP, "main faster.part.0"), (410, APP, "main same")))
    box.tacho("flame", "--diff", "old.data", "-o", "x.svg")
    found = {stack[-1]: both for stack, (_, *both) in boxes(box.path / "x.svg").items() if stack}
    redness = {name: int(color[1:3], 16) - int(color[5:], 16) for name, (color, _) in found.items()}
    assert redness["slower"] > 50 and redness["faster"] < -50 and abs(redness["same"]) < 10 and abs(redness["main"]) < 10
    assert found["slower"][1] == "500.000 ms, 49.50%, 500 samples; before: 200.000 ms"


def test_a_single_wait_that_grew_is_no_sampling_error(box):
    for path, longer in ("old.data", 1000), ("perf.data", 2000):
        write_waits(box, path, longer)
    box.tacho("flame", "--diff", "old.data", "-o", "x.SVG")
    _, color, _ = boxes(box.path / "x.SVG")[()]
    assert int(color[1:3], 16) - int(color[5:], 16) > 50


def test_an_output_keeps_its_mode_and_a_log_its_lines(box):
    write(box, CLOCK[:200])
    log = box.path / "log"
    log.write_text("earlier\n")
    log.chmod(0o640)
    box.run("sh", "-c", '"$0" flame -o /dev/stdout >>log && "$0" flame -o /dev/fd/7 7>>log', box.program)
    assert log.read_text().startswith("earlier\n") and log.read_text().count("<!DOCTYPE") == 2
    box.tacho("flame", "-o", "log")
    assert log.read_text().startswith("<!DOCTYPE") and log.stat().st_mode & 0o777 == 0o640


def test_records_and_draws_in_one_step(box):
    program = box.build("chain", "chain.c", "-DMS=50", "-fomit-frame-pointer")
    done = box.tacho("flame", "-e", "cpu-clock", "-c", 500_000, "-o", "x.svg", "--", program, "/bin/sh", "-c", "exit 3", status=3)
    assert done.stderr.endswith("tacho: wrote x.svg\n")
    assert any(stack[-4:] == ("main", "outer", "middle", "hot") and share > 0.5
               for stack, (share, _, _) in boxes(box.path / "x.svg").items())
    assert "500000" in box.tacho("evlist", "-F").stdout


def test_the_options_for_reading_go_with_a_command(box):
    (box.path / "kallsyms").write_text("ffffffff81000000 T _text\nffffffff81001000 T _etext\n")
    program = box.build("chain", "chain.c", "-DMS=50")
    box.tacho("flame", "-e", "cpu-clock", "-o", "x.svg", "--max-stack", 3, "--symbols", "hot", "--time", "0%-100%",
              "--waits", "raw", "--symfs", "/", "--kallsyms", "kallsyms", "--force", "--", program)
    found = boxes(box.path / "x.svg")
    assert found[("outer", "middle", "hot")][0] > 0.9
    assert max(map(len, found)) == 3


def test_symbols_without_names_undoes_no_symbols(box):
    program = box.build("chain", "chain.c", "-DMS=100")
    box.tacho("flame", "-e", "cpu-clock", "-N", "--no-symbols", "--symbols", "--", program)
    (box.path / program).unlink()
    assert ";middle;hot " in box.tacho("export", "--format", "folded").stdout


def test_records_a_running_process(box):
    process = box.start(box.build("chain", "chain.c", "-DMS=60000"))
    box.tacho("flame", "-e", "cpu-clock", "-p", process.pid, "--duration", "500ms")
    assert {"chain", "middle", "hot"} <= set(facts(box.path / "flame.html")["texts"])


def test_an_interrupt_ends_the_recording_and_still_draws(box):
    program = box.build("chain", "chain.c", "-DMS=50")
    box.tacho("flame", "-e", "cpu-clock", "--", program, "/bin/sh", "-c", "kill -INT $PPID; exec sleep 60",
              status=128 + signal.SIGINT)
    assert "hot" in facts(box.path / "flame.html")["texts"]


def test_a_comparison_allows_for_the_number_of_runs(box):
    program = box.build("chain", "chain.c", "-DMS=40")
    box.tacho("record", "-g", "-e", "cpu-clock", "--repeat", 2, "-o", "old.data", program)
    done = box.tacho("flame", "-q", "-e", "cpu-clock", "--diff", "old.data", "--recording", "new.data", "--", program)
    assert done.stderr == "" and (box.path / "new.data").exists() and not (box.path / "perf.data").exists()
    assert [(event["isBase"], event["scale"]) for event in facts(box.path / "flame.html")["events"]] == [(True, 0.5), (False, 1)]


@pytest.mark.parametrize("options, status, message", [
    ("./program", 129, "or -- COMMAND to make one"),
    ("-i perf.data -- touch ran", 129, "unexpected word 'perf.data'"),
    ("-F 99", 129, "Those of 'tacho record' need -- COMMAND after them"),
    ("--format png", 129, "'png' is neither html nor svg"),
    ("-o x.PNG -- touch ran", 129, "cannot write a .PNG file"),
    ("-o perf.data", 129, "perf.data is a recording, and is not overwritten"),
    ("--diff missing", 1, "missing"),
    ("--diff perf.data.old -e cpu-clock", 1, "perf.data.old has no samples of cpu-clock"),
    ("--comms nobody", 1, "no sample of perf.data passes the filters"),
    ("-o missing/x.html -- touch ran", 1, "cannot create missing/x.html"),
    ("-o . -- touch ran", 1, "cannot write ."),
    ("--diff missing -- touch ran", 1, "--diff: cannot read missing"),
    ("--diff perf.data -- touch ran", 129, "would take the place of perf.data,"),
    ("--diff perf.data.old -- touch ran", 129, "would take the place of perf.data.old,"),
    ("--recording both -o both -- touch ran", 129, "would both be both"),
    ("--recording both -o home/../both -- touch ran", 129, "would both be both"),
    ("-- ./missing", 1, "cannot run './missing'"),
    ("--switch-output -- touch ran", 129, "flame draws one recording"),
])
def test_a_failure_says_why_and_changes_nothing(box, options, status, message):
    write(box, FAULTS, "perf.data.old")
    write(box, CLOCK[:200])
    (box.path / "flame.html").write_text("as it was")
    before = {path: path.read_bytes() for path in box.path.iterdir() if path.is_file()}
    assert message in box.tacho("flame", *options.split(), status=status).stderr
    assert before == {path: path.read_bytes() for path in box.path.iterdir() if path.is_file()}
