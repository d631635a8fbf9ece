"""Working in the page of flame: its address, its panel, its search, and what the keys are about."""
import itertools
import json

import pytest
from browser import CONTROL, SHIFT
from flame_pages import known, page  # noqa: F401
from known_stacks import APP, CLOCK, MS, SPACING, START, USER, Sample, in_turn, recording_from_here, write
from recordings import IN_USER, PREEMPTED, SWITCH_OUT, USUAL, Event, Field, Recording, Type

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
LONG_NAME = f"storage::engine::Table<{STRING}, std::vector<{STRING}, std::allocator<{STRING} > > >::find_row"


def view(page):
    return page.texts("#total, #limits button, #matches, #status, #rows tr, header [aria-pressed=true]"), page.browser.value(
        "[byId('event').selectedIndex, byId('search').value]")


def choose_row(page, name):
    page.click(f"#rows tr:nth-child({page.names().index(name) + 1})")


def choose_threads(page, *labels):
    page.click("#threads-button")
    for label in labels:
        place = [text.rpartition(" ")[0] for text in page.texts("#thread-list button")].index(label)
        page.click(f"#thread-list > :nth-child({place + 1})", modifiers=CONTROL * (len(labels) > 1))


def choose_second_event(page):
    page.browser.value("byId('event').focus()")
    page.press("ArrowDown")


def drag(page, start, end):
    page.browser.drag(page.browser.point("#timeline", start), page.browser.point("#timeline", end))


def clipboard(page):
    page.press("/", "Backspace")
    page.browser.paste()
    pasted = page.browser.value("byId('search').value")
    page.press("Escape")
    return pasted


def test_the_address_holds_the_view_and_back_undoes_each_step(known):
    steps = [lambda: choose_threads(known, "app, 2 threads"), lambda: drag(known, 0.205, 0.695), lambda: known.click("#inverted"),
             lambda: known.click(known.at(0.1, 1)), lambda: known.search("r & #%é|re"), lambda: choose_row(known, "render")]
    views = [view(known)]
    for step in steps:
        step()
        assert view(known) not in views
        views.append(view(known))
    assert known.texts(".limit") == ["app, 2 threads", "0.2 s to 0.7 s", "Zoomed to draw", "Marking render"]
    fragment = known.fragment()
    known.browser.reload()
    assert view(known) == views[-1]
    for former in reversed(views[:-1]):
        known.browser.go(-1)
        assert view(known) == former
    known.browser.go(len(steps))
    assert view(known) == views[-1]
    known.open(fragment)
    assert view(known) == views[-1]


def test_an_address_fits_the_next_recording_or_says_what_does_not(known):
    known.click(known.at(0.2, 3))
    zoomed = known.fragment()
    known.draw(*write(known.box, in_turn((5, APP, "main aardvark")) + CLOCK))
    known.follow(zoomed)
    assert known.texts(".limit") == ["Zoomed to parse"] and known.texts("#announcements p") == []
    known.follow("#event=cycles&threads=7,%25&range=9,x&zoom=q.r&join=<b>&widths=before&direction=inverted")
    assert "address's event and threads and range and widths and join and zoom" in known.text("#announcements")
    assert known.texts(".limit") == [] and known.texts("header [aria-pressed=true]") == ["Inverted"]


def test_the_theme_is_remembered(known):
    for theme in "dark", "light":
        known.click("#theme")
        known.browser.reload()
        assert known.browser.value("[document.documentElement.dataset.theme, location.hash]") == [theme, ""]


def test_the_event_is_the_same_after_leaving_the_page(known):
    choose_second_event(known)
    chosen = view(known)
    known.browser.load("Page.navigate", url="about:blank")
    entry = known.browser.call("Page.getNavigationHistory")["entries"][-2]
    known.browser.load("Page.navigateToHistoryEntry", entryId=entry["id"])
    assert view(known) == chosen and chosen[0][0] == "150 of page-faults, 30 samples" and chosen[1][0] == 1


def test_the_keys_are_about_the_function_in_the_status_line(known):
    known.browser.value("delete Navigator.prototype.clipboard")  # as over plain http
    choose_row(known, "draw")
    assert known.text("#status") == "draw program Total 400 ms (40.0%) Self 400 ms (40.0%)"
    known.click(known.at(0.2, 3))
    known.press("c")
    assert known.text("#announcements") == "Copied parse" and clipboard(known) == "parse"
    assert known.hover(0.5, 2).startswith("main")
    known.press("ArrowDown")
    known.click("#copy")
    assert known.text("#status").startswith("lex") and clipboard(known) == "lex"
    known.press("ArrowDown")
    assert known.hover(0.5, 2).startswith("main")
    known.press("f")
    assert known.texts(".limit") == ["Callees of lex"]


def test_a_range_is_shown_as_the_option_that_takes_it(known):
    drag(known, 0.305, 0.495)
    known.click("#limits .option")
    option, shown = clipboard(known), known.texts("#total, #rows tr")
    assert option == "--time +0.3,+0.5"
    known.draw("--kallsyms", "kallsyms", *option.split())
    assert known.texts("#total, #rows tr") == shown
    # That page's timeline goes on counting from the recording's start.
    drag(known, 0.51, 0.999)
    assert known.texts("#limits button") == ["400 ms to 500 ms", "--time +0.4,+0.5"] and known.names() == ["draw", "main", "render"]


def test_a_thread_that_renames_itself_is_one(page):
    write(page.box, in_turn((1, APP, "main")))
    made = recording_from_here(Event("cpu-clock", USUAL | Field.CALLCHAIN))
    made.mmap(2, 100, USER, str(page.box.path / "program"), 2 * SPACING)
    for step, (tid, name, count) in enumerate([(100, "start", 5), (100, "app", 15), (101, "app", 10), (101, "worker", 40),
                                               (102, "app", 10), (102, "worker", 20)]):
        made.add_with_trailer(Type.COMM, made.pack("ii", 100, tid) + name.encode() + b"\0", START + step * 100 * MS, 100)
        for number in range(count):
            made.sample(START + (step * 100 + number + 1) * MS, 100, USER + SPACING, MS, chain=[IN_USER, USER + SPACING], tid=tid)
    (page.box.path / "perf.data").write_bytes(made.as_file())
    page.draw()
    page.click("#threads-button")
    assert page.texts("#thread-list button") == [
        "All threads 100.0%", "app, 3 threads 100.0%", "worker 101 in 100 (also app) 50.0%", "worker 102 in 100 (also app) 30.0%",
        "app 100 (also start) 20.0%"]
    page.click("#thread-list :nth-child(3)")
    assert page.texts(".limit") == ["worker 101"] and page.text("#total") == "50.0 ms of cpu-clock, 50 samples"
    assert page.fragment() == "#threads=101"


def test_search_takes_what_people_type(page):
    page.draw(*write(page.box, in_turn((40, APP, "main malloc"), (20, APP, "main free"), (10, APP, "main xmalloc"),
                                       (5, APP, "main operator|"), (25, APP, ["main", LONG_NAME]))))
    shortened, = (name for name in page.names() if "…" in name)
    for text, share in {"malloc|free": 70, "^malloc$": 40, "/MALLOC/i": 50, "malloc ": 50, shortened: 25, "operator|": 5}.items():
        assert page.search(text) == f"{share}.0% of all", text
    assert [page.search(text) for text in ("/MALLOC/", "calloc", "free(", "operator[]")] == ["no such name"] * 4


def test_search_scrolls_and_steps(page):
    chain = ["main"] + [f"level{number}" for number in range(60)]
    page.draw(*write(page.box, in_turn((300, APP, chain + ["needle"]), (599, APP, "main wide"), (100, APP, "main wide needle"),
                                       (1, APP, "main few needle"))))
    assert page.search("needle") == "40.1% of all"
    assert page.browser.value("byId('graph').scrollTop") > 40 * 19
    seen = []
    for _ in range(4):
        page.press("Enter")
        seen.append((page.text("#match-number"), page.text("#status").split()[3], page.texts(".limit")))
    assert seen == [("1 of 3", "300", []), ("2 of 3", "100", []), ("3 of 3", "1.00", ["Zoomed to few"]), ("1 of 3", "300", [])]
    page.press("Enter", "Enter", modifiers=SHIFT)
    assert page.text("#match-number") == "2 of 3"
    page.browser.value("byId('graph').scrollTop = 0")
    page.click(page.at(0.5, 2))
    assert page.text("#matches") == "14.3% of the zoom, 40.1% of all" and page.texts(".limit") == ["Zoomed to wide"]
    drag(page, 0.01, 0.2)
    assert page.search("wide") == "none in this selection"


def test_the_function_column_fits_at_half_width(box, page):
    fields = USUAL | Field.CALLCHAIN
    made = Recording(Event(fields=fields, period=MS), Event("off-cpu-switches", fields, config=3))
    for number, way_out in enumerate((SWITCH_OUT, SWITCH_OUT | PREEMPTED)):
        made.switch(START + 20 * number * MS, 10)
        made.switch(START + (20 * number + 5) * MS, 10, way_out)
    made.switch(START + 40 * MS, 10)
    (box.path / "perf.data").write_bytes(made.as_file())
    page.draw(width=960)
    assert {"On CPU", "Blocked", "Preempted", "Object"} < set(page.texts("th"))
    name, table = (page.browser.value(f"document.querySelector('{each}').getBoundingClientRect().toJSON()")
                   for each in ("#rows .name", "#functions"))
    assert name["width"] >= 240 and name["right"] <= table["right"]


def test_a_double_click_zooms_once_and_a_zoom_ends_the_marking(known):
    choose_row(known, "draw")
    assert known.texts(".limit") == ["Marking draw"] and known.color(0.2, 3)[3] < 255
    known.click(known.at(0.05, 3), count=2)
    assert known.texts(".limit") == ["Zoomed to parse"] and known.color(0.5, 3)[3] == 255
    known.press("Escape")
    # After the first click, app lies here.
    known.click(known.at(0.38, 3), count=2)
    assert known.texts(".limit") == ["Zoomed to render"] and known.text("#status").startswith("render program Total 50.0 ms")


def test_a_long_name_keeps_its_own_part_everywhere(page):
    page.draw(*write(page.box, in_turn((9, APP, ["main", LONG_NAME, LONG_NAME]))), width=960)
    page.click(page.at(0.5, 2))
    places = "#limits span, #status .name, #rows tr:first-child .name, #panel-name, #callees .name"
    assert [text.endswith("find_row") for text in page.texts(places)] == [True] * 5
    assert page.browser.value(f"[...document.querySelectorAll('{places}')].filter(node => node.scrollWidth > node.clientWidth).length") == 0
    page.press("c")
    assert clipboard(page) == LONG_NAME
    for name, short in {"net/http.(*conn).serveRequest": "(*conn).serveRequest", "java.util.HashMap.computeIfAbsent": "computeIfAbsent",
                        "py::<module>:/usr/lib/app.py": "<module>:…/app.py", "py::Parser.run.<locals>.step:/a/b.py": "<locals>.step:…/b.py",
                        "handle_the_request.constprop.0": "handle_the_request.…", "ns::Type::step [or ns::other]": "step [or ns::other]"}.items():
        assert page.browser.value(f"shorten({json.dumps(name)}, 20)") == short


def test_code_that_has_gone_is_found(box, page):
    write(box, in_turn((320, APP, "main gone"), (680, APP, "main same")), "old.data", "old")
    write(box, in_turn((690, APP, "main same"), (50, APP, "main added")))
    page.draw("--diff", "old.data")
    assert page.names()[:2] == ["gone", "added"] and page.texts("#limits button") == ["Show the 32.0% that has gone"]
    assert page.search("gone") == "32.0% before, now gone" and page.names() == ["gone"]
    page.press("Enter")
    assert page.text("#status").startswith("gone Change −320 ms") and page.color(0.9, 2)[3] == 255
    assert page.texts("#callers .entry") == ["−320 ms main"] and page.texts("#widths [aria-pressed=true]") == ["Before"]
    assert page.search("added") == "new, 6.8% after"
    page.press("Enter")
    assert page.text("#status").startswith("added Change +50.0 ms")
    page.follow("#threads=100&range=0,0.1")
    assert "address's threads and range" in page.text("#announcements") and page.texts(".limit") == []


def test_the_thread_list_and_empty_selections(known):
    known.click("#threads-button")
    known.press(*"tool")
    known.click("#threads p")
    known.press("Escape")
    assert known.texts("#threads") == []
    known.click(known.at(0.2, 3))
    choose_threads(known, "worker 101 in 100")
    assert known.texts(".limit") == ["worker 101"]
    known.click(".limit")
    assert known.texts(".limit") == []
    choose_threads(known, "tool 200")
    drag(known, 0.1, 0.2)
    assert known.text("#total") == "No samples of cpu-clock in this selection" and known.texts("#empty")


def test_a_drag_keeps_the_zoom_that_it_passes_by(known):
    known.click(known.at(0.2, 3))
    browser = known.browser
    browser.mouse("mousePressed", browser.point("#timeline", 0.9), button="left", clickCount=1)
    for across in 0.8, 0.1:
        browser.mouse("mouseMoved", browser.point("#timeline", across), button="left", buttons=1)
    browser.mouse("mouseReleased", browser.point("#timeline", 0.1), button="left", clickCount=1)
    assert known.texts(".limit")[1:] == ["Zoomed to parse"]
    browser.go(-1)
    assert known.texts(".limit") == ["Zoomed to parse"]


def test_the_panel_has_callers_and_callees(known):
    choose_row(known, "lex")
    assert known.text("#panel-figures") == "All its calls: total 350 ms (35.0%), self 150 ms (15.0%)"
    assert known.texts("#callers .entry") == ["20.0% main", "10.0% parse", "5.0% render"]
    assert known.texts("#callees .entry") == ["20.0% sys_read"]
    known.click("#callers .entry:nth-of-type(3)")
    assert known.text("#panel-name") == "render" and known.texts("#callees .entry") == ["40.0% draw", "10.0% render", "5.0% lex"]
    drag(known, 0.705, 0.795)
    assert known.texts("#callers .entry") == ["100.0% main", "100.0% render"]
    known.click("#join")
    assert known.texts(".limit")[1:] == ["Callees of render"]


def write_with_lines(box):
    """main has lines 2 and 3, and work 6 and 7. A line is 16 bytes long."""
    (box.path / "app.c").write_text("int main(void) {\n\twork(1);\n\twork(2); /* </script><b> */\n}\n"
                                    "void work(int secret) {\n\tcheap();\n\tcostly();\n}\n")
    samples = [Sample(START + number * MS, APP, stack) for number, stack in enumerate(
        [(2, 7)] * 50 + [(3, 7)] * 20 + [(3, 6)] * 20 + [(3,)] * 10)]
    (box.path / "app.s").write_text(f'.file 1 "{box.path}/app.c"\n.balign {SPACING}\n' + "".join(
        f".type {name},@function\n{name}:\n" + "".join(f".loc 1 {line}\n" + "nop\n" * 16 for line in lines) + f".size {name},32\n"
        for name, lines in (("main", (2, 3)), ("work", (6, 7)))))
    box.run("gcc", "-g", "-shared", "-nostdlib", "-Wl,-z,separate-code,-z,max-page-size=4096", "app.s", "-o", "app")
    for path, fields in ("perf.data", USUAL | Field.CALLCHAIN), ("flat.data", USUAL):
        made = recording_from_here(Event("cpu-clock", fields))
        made.mmap(2, 100, USER, str(box.path / "app"), 2 * SPACING)
        for time, _, lines, period, _ in samples:
            chain = [USER + SPACING + 16 * (2, 3, 6, 7).index(line) + 8 for line in reversed(lines)]
            made.sample(time, 100, chain[0], period, chain=[IN_USER, *chain])
        (box.path / path).write_bytes(made.as_file())


def test_hot_lines_follow_the_selection_and_have_text_only_when_asked(box, page):
    write_with_lines(box)
    page.draw()
    choose_row(page, "work")
    assert page.texts("#lines .entry") == ["70.0% 70.0% 7", "20.0% 20.0% 6"] and "line in app.c" in page.text("#lines h3")
    assert "costly" not in (box.path / "flame.html").read_text()
    page.draw("--source")
    choose_row(page, "main")
    assert sorted(page.texts("#lines .entry")) == ["50.0% 10.0% 3 work(2); /* </script><b> */", "50.0% 2 work(1);"]
    assert "secret" not in (box.path / "flame.html").read_text()
    drag(page, 0.01, 0.45)
    assert page.texts("#lines .entry") == ["100.0% 2 work(1);"]

    (box.path / "moved").mkdir()
    (box.path / "app.c").rename(box.path / "moved/app.c")
    assert "source is missing" in box.tacho("flame", "--source").stderr
    page.draw("-i", "flat.data", "--source", "--prefix", "moved", "--prefix-strip", len(box.path.parts) - 1)
    choose_row(page, "work")
    assert page.texts("#lines .entry") == ["70.0% 70.0% 7 costly();", "20.0% 20.0% 6 cheap();"]


@pytest.mark.parametrize("options, said", [("--source -o x.svg", "a picture shows no lines"), ("--prefix x", "need --source"),
                                           ("--source --diff old.data", "cannot go with --diff"),
                                           ("--max-boxes 9 -o x.svg", "a picture merges nothing")])
def test_options_are_refused_where_they_would_do_nothing(box, options, said):
    assert said in box.tacho("flame", *options.split(), status=129).stderr


def test_small_functions_are_merged_and_the_page_says_so(box, page):
    write(box, in_turn(*((1, APP, f"main f{n} f{n + 1}") for n in range(0, 40, 2)), (1, APP, "main f0 hot"), (19, APP, "main hot")))
    page.draw("--max-functions", 10)
    note = "39 functions of at most 2.5% each are merged into [small functions]"
    assert note in page.said and note in page.text("#gist")
    assert "f31" not in json.loads(page.browser.value("byId('facts').textContent"))["texts"]
    assert page.texts("#rows tr") == ["20.0 ms 50.0% 20.0 ms 50.0% [small functions] program", "20.0 ms 50.0% 20.0 ms 50.0% hot program",
                                      "40.0 ms 100.0% main program", "2.00 ms 5.0% f0 program"]
    assert page.search("f31") == "no such name, or too small"


def test_small_calls_are_merged_and_every_self_stays(box, page):
    paths = itertools.product("abc", repeat=5)
    write(box, in_turn((57, APP, "main hot a"), *((1, APP, ["main", *path]) for path in paths)))
    page.draw("--max-boxes", 100)
    assert "are merged into [small calls], so a function's total may be too low, by up to 81% of all" in page.said
    assert [row.split()[:3] for row in page.texts("#rows tr")[:3]] == [["138", "ms", "46.0%"], ["81.0", "ms", "27.0%"], ["81.0", "ms", "27.0%"]]
    assert page.names()[3:] == ["main", "[small calls]", "hot"]
    assert page.hover(0.1, 2).startswith("a program Total 81.0 ms") and page.hover(0.1, 3).startswith("[small calls] Total 81.0 ms")
    assert page.hover(0.9, 3).startswith("a program Total 57.0 ms")
    assert page.texts("th")[1] == "Total, at least" and page.search("^b$").startswith("at least ")
    choose_row(page, "b")
    assert page.text("#panel-figures").startswith("All its calls: total at least ")


@pytest.mark.threads
def test_a_large_page_is_merged_unasked_and_alike_by_any_number_of_jobs(box):
    small = 30_010
    (box.path / "many.s").write_text(f".balign {SPACING}\n" + "".join(
        f".type f{n},@function\nf{n}: .skip 16\n.size f{n},16\n" for n in range(small + 1)))
    box.run("gcc", "-shared", "-nostdlib", "-Wl,-z,separate-code,-z,max-page-size=4096", "many.s", "-o", "many")
    made = recording_from_here(Event("cpu-clock", USUAL | Field.CALLCHAIN))
    made.mmap(2, 100, USER, str(box.path / "many"), 200 * SPACING)
    for first in range(1, small, 10):
        chain = [USER + SPACING + 16 * function + 8 for function in (*range(first, first + 10), 0)]
        made.sample(START + first * MS, 100, chain[0], MS, chain=[IN_USER, *chain])
    (box.path / "perf.data").write_bytes(made.as_file())
    assert "30010 functions of at most 0.033% each are merged" in box.tacho("flame", "--jobs", 3).stderr
    assert box.tacho("flame", "--jobs", 1, "-o", "-").stdout == (box.path / "flame.html").read_text()


def test_many_small_threads_share_a_box_on_a_large_page(page):
    page.draw(*write(page.box, in_turn((60, APP, "main"), *((1, (f"job{n}", 100, 101 + n), "main work") for n in range(40)))))
    boxes, notes = page.browser.value("""[MERGE_COMMANDS.rows, 40].map(rows => {
        MERGE_COMMANDS.rows = rows;
        const profile = new Profile(JSON.parse(byId("facts").textContent), new NumberReader(byId("numbers").textContent));
        const state = initialState(profile), tree = new Tree(profile, new Weights(profile, state), state);
        return [tree.childrenOf(tree.root, 0).map(box => [box.frame.func.name, box.amount.samples]), profile.facts.notes] })
        .find(([boxes]) => boxes.length !== 41)""")
    assert boxes == [["app", 60], ["[small threads]", 40]] and notes[-1].startswith("threads of 40 names, of under 2% each")
