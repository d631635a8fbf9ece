"""The page of flame in a browser, as tests see it."""
import json

import pytest
from known_stacks import CLOCK, FAULTS, write

ROW = 19
ADDRESS_PAUSE_MS = 300


class Page:
    def __init__(self, box, browser):
        self.box, self.browser = box, browser
        self.address, self.said = (box.path / "flame.html").as_uri(), ""
        self.click, self.press, self.texts = browser.click, browser.press, browser.texts

    def draw(self, *options, **looks):
        self.said = self.box.tacho("flame", *options).stderr
        self.open(**looks)

    def draw_known(self):
        self.draw(*write(self.box, CLOCK + FAULTS))
        return self

    def open(self, fragment="", **looks):
        self.browser.open(self.address + fragment, **looks)

    def follow(self, fragment):
        """Without loading the page again."""
        self.browser.value(f"""new Promise(done => {{
            addEventListener("popstate", () => setTimeout(done), {{ once: true }}); location.hash = {json.dumps(fragment)} }})""")

    def text(self, selector):
        text, = self.texts(selector)
        return text

    def at(self, across, depth):
        return self.browser.point("#boxes", across, (depth + 0.4) * ROW)

    def hover(self, across, depth):
        self.browser.mouse("mouseMoved", self.at(across, depth))
        return "".join(self.texts("#tooltip"))

    def color(self, across, depth):
        """Red, green, blue and opacity."""
        return self.browser.value(f"""(canvas => [...canvas.getContext("2d").getImageData(
            canvas.width * {across}, {depth * ROW + 2}, 1, 1).data])(document.getElementById("boxes"))""")

    def names(self):
        return self.texts("#rows .name")

    def search(self, text):
        """What the page says that it has found."""
        self.browser.value("byId('graph').focus()")
        self.press("/")
        self.browser.type(text)
        return self.text("#matches")

    def fragment(self):
        """Once the address has caught up with a gesture."""
        return self.browser.value(f"new Promise(done => setTimeout(() => done(location.hash), {ADDRESS_PAUSE_MS}))")


@pytest.fixture
def page(box, chromium):
    made = Page(box, chromium)
    yield made
    assert chromium.problems == []
    assert {address for address in chromium.requests if not address.startswith("data:")} == {made.address}


@pytest.fixture
def known(page):
    return page.draw_known()
