"""The page of flame, used with mouse and keyboard in Chromium."""
import json
import re

import pytest
from browser import CONTROL, SHIFT
from flame_pages import known, page  # noqa: F401
from harness import need_root
from known_stacks import APP, LONG_NAMES, ODD_NAMES, ODD_SHOWN, in_turn, write, write_waits


def test_a_narrow_box_keeps_the_functions_own_name(page):
    page.draw(*write(page.box, in_turn((1, APP, ["main"]))))
    for name, short in LONG_NAMES.items():
        assert page.browser.value(f"shorten({json.dumps(name)}, 20)") == short.replace("*", "…")


def test_boxes_zoom_and_inverted_view(known):
    assert known.text("#heading") == "app and others in perf.data 1.00 s of cpu-clock, 1,000 samples"
    assert known.hover(0.2, 3) == "parse program Total 350 ms 35.0% 350 samples Self 250 ms 25.0% 250 samples"
    assert known.hover(0.9, 5).startswith("copy_page [kernel.kallsyms] Total 200 ms 20.0%")
    assert known.hover(0.2, 4) == "" and known.color(0.2, 4)[3] == 0 and known.color(0.2, 3)[3] == 255
    known.click(known.at(0.2, 3))
    assert known.text("#limits") == "Zoomed to parse" and known.names() == ["parse", "lex", "main"]
    assert known.hover(0.25, 4).startswith("lex program Total 100 ms 10.0%") and known.hover(0.32, 4) == ""
    known.click("#limits button")
    assert known.hover(0.5, 1).startswith("worker Total 400 ms")
    known.click("#inverted")
    assert known.hover(0.2, 1).startswith("draw program Total 400 ms 40.0% 400 samples Self 400 ms")
    assert known.hover(0.35, 3).startswith("render program Total 100 ms")


def test_a_zoom_glides_to_its_end(known):
    known.browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-reduced-motion", "value": "no-preference"}])
    known.click(known.at(0.9, 1))
    known.browser.value("new Promise(done => setTimeout(() => requestAnimationFrame(done), ZOOM_MS))")
    assert known.hover(0.001, 5).startswith("copy_page") and known.hover(0.999, 1).startswith("tool")


def test_the_table_sorts_and_leads_to_a_function(known):
    assert known.texts("#rows tr") == [
        "400 ms 40.0% 400 ms 40.0% draw program", "250 ms 25.0% 350 ms 35.0% parse program",
        "200 ms 20.0% 200 ms 20.0% copy_page [kernel.kallsyms]", "150 ms 15.0% 350 ms 35.0% lex program",
        "1.00 s 100.0% main program", "450 ms 45.0% render program", "200 ms 20.0% sys_read [kernel.kallsyms]"]
    known.click("th:nth-child(2) button")
    assert known.names()[:3] == ["main", "render", "draw"]
    known.click("th:nth-child(3) button")
    assert known.names() == sorted(known.names())
    known.click("th:nth-child(3) button")
    assert known.names() == sorted(known.names(), reverse=True)
    known.click("#rows tr:nth-child(5)", count=2)
    assert known.text("#limits") == "Callees of lex" and known.hover(0.5, 2).startswith("sys_read")
    known.press("i")
    assert known.text("#limits") == "Callers of lex"
    assert [known.hover(across, 2).split(" Total ")[1][:6] for across in (0.3, 0.7, 0.95)] == ["200 ms", "100 ms", "50.0 m"]


def test_search(known):
    known.press("/", *"LEX")
    assert known.text("#matches") == "35.0% of all" and known.names() == ["lex"]
    assert known.color(0.05, 4)[3] == 255 > known.color(0.05, 3)[3]
    known.press("Escape", "/", *"/^(render|draw)$/")
    assert known.text("#matches") == "45.0% of all" and known.names() == ["draw", "render"]
    known.press("Escape", "/", *"/(/")
    assert known.text("#matches") == "not a valid regular expression"


def test_threads_events_and_time(known):
    browser = known.browser
    known.click("#threads-button")
    assert known.texts("#thread-list button") == ["All threads 100.0%", "app, 2 threads 80.0%", "app 100 40.0%",
                                                  "worker 101 in 100 40.0%", "tool 200 20.0%"]
    known.click("#thread-list :nth-child(4)", modifiers=CONTROL)
    known.click("#thread-list :nth-child(5)", modifiers=CONTROL)
    assert known.text("#total") == "600 ms of cpu-clock, 600 samples"
    known.press(*"101", "Enter")
    assert known.text("#limits") == "worker 101" and known.names() == ["draw", "main", "render"]
    known.press("Escape")
    browser.drag(browser.point("#timeline", 0.305), browser.point("#timeline", 0.495))
    assert known.texts("#limits button") == ["0.3 s to 0.5 s", "--time +0.3,+0.5"]
    assert known.text("#total") == "200 ms of cpu-clock, 200 samples"
    assert known.texts("#rows tr")[0] == "100 ms 50.0% 100 ms 50.0% draw program"
    known.press("ArrowRight")
    known.press("ArrowRight", modifiers=SHIFT)
    assert known.text(".limit") == "0.32 s to 0.54 s"
    known.click("#timeline")
    browser.value("document.getElementById('event').focus()")
    known.press("ArrowDown")
    assert known.text("#total") == "150 of page-faults, 30 samples"
    assert known.texts("#rows tr")[0] == "110 73.3% 110 73.3% draw program"


def test_keyboard(known):
    known.press("ArrowDown", "ArrowRight", "ArrowDown", "ArrowDown")
    assert known.text("#status") == "render program Total 400 ms (40.0%)"
    known.press("ArrowLeft", "ArrowLeft", "Enter")
    assert known.text("#limits") == "Zoomed to parse"
    known.press("Backspace")
    assert known.text("#limits") == "Zoomed to main"
    known.press("f")
    assert known.text("#limits") == "Callees of main" and known.text("#status").startswith("all Total 1.00 s")
    known.press("Escape", "Tab", "ArrowDown", "ArrowDown", "Enter")
    assert known.text("#limits") == "Callees of parse"
    known.press("t", "?")
    assert known.names() == [] and known.texts("#help h2") == ["Keys"]


def test_themes_notes_and_odd_names(box, page):
    write(box, in_turn(*((1, ("</title>\udcff", 1, 1), [name]) for name in ODD_NAMES)))
    page.draw(theme="dark")
    assert page.text("h1") == r"</title>\xff in perf.data" and sorted(page.names()) == sorted(ODD_SHOWN)
    shown = [page.hover((n + 0.5) / len(ODD_SHOWN), 1).partition(" program Total")[0] for n in range(len(ODD_SHOWN))]
    assert shown == sorted(ODD_SHOWN)
    page.press("/", *"operator<<", "ArrowDown")
    assert page.names() == ["operator<<"] and page.texts("img") == []

    background = "getComputedStyle(document.body).backgroundColor"
    assert page.browser.value(background) == "rgb(20, 21, 25)"
    page.press("d", "n")
    assert page.browser.value(background) == "rgb(255, 255, 255)"
    notes = json.loads(box.tacho("report", "--json").stdout)["notes"]
    assert notes and page.texts("#notes li") == notes and "7 samples" in page.text("#overview")

    # Markup that got in all the same could neither run nor fetch anything.
    assert page.browser.value("""new Promise(resolve => {
        const script = document.createElement("script");
        document.addEventListener("securitypolicyviolation", event => resolve(event.effectiveDirective));
        script.textContent = "document.title = 'ran'";
        document.body.append(script) })""") == "script-src-elem"
    assert "default-src 'none'" in page.browser.value("document.querySelector('meta[http-equiv]').content")
    page.browser.problems = [each for each in page.browser.problems if each.get("entry", {}).get("source") != "security"]


def test_a_comparison(box, page):
    write(box, in_turn((200, APP, "main slower.isra.0"), (500, APP, "main same"), (300, APP, "main gone")), "old.data", "old")
    write(box, in_turn((400, APP, "main slower"), (510, APP, "main same")))
    page.draw("--diff", "old.data")
    assert page.texts("#rows tr")[1] == "+200 ms ×2.0 +200 ms ×2.0 200 ms 20.0% slower 400 ms 44.0%"
    assert page.hover(0.2, 2).startswith("same Change +10.0 ms +2.0% within sampling error Before 500 ms")
    red, _, blue, _ = page.color(0.8, 2)
    assert red > blue + 50
    page.click("#before")
    assert page.hover(0.6, 2).startswith("gone Change −300 ms gone Before 300 ms")
    red, _, blue, _ = page.color(0.6, 2)
    assert blue > red + 50


def test_a_comparison_takes_waits_as_measured(box, page):
    write_waits(box, "old.data", 1000)
    for milliseconds, is_noise in (2000, False), (1010, True):
        write_waits(box, "perf.data", milliseconds)
        page.draw("--diff", "old.data")
        assert ("within sampling error" in page.hover(0.5, 0)) == is_noise


def test_waits(box, page):
    need_root()
    page.draw("--off-cpu", "--", box.build("waiter", "waiter.c"), 50, 600)
    assert {"On CPU", "Blocked"} <= set(page.texts("th")) and "Blocked" in page.texts("#legend li")
    event, = json.loads(box.tacho("report", "--json", "-s", "symbol").stdout)["events"]
    blocked, = (row["self"]["period"] for row in event["rows"] if row["keys"]["symbol"] == "[blocked]")
    shown, unit = re.search(r"Blocked ([\d.]+) (m?s)", page.text("#status")).groups()
    assert float(shown) * (1e9 if unit == "s" else 1e6) == pytest.approx(blocked, rel=0.005)
    # One long sleep fills each slot that it covers.
    slots = page.browser.value("""(profile => weighSlots(profile, {event: 0}, null).map(kinds => kinds[Kind.BLOCKED]))(
        new Profile(JSON.parse(byId("facts").textContent), new NumberReader(byId("numbers").textContent)))""")
    assert sum(slots) == blocked and max(slots) == page.browser.value("JSON.parse(byId('facts').textContent).slotWidth")
