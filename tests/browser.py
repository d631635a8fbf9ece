"""What the drivers of browsers have in common."""
import json

CONTROL, SHIFT = 2, 8
PATIENCE_S = 60


class Browser:
    """A driver adds `open`, `value`, `mouse`, `click`, `drag`, `press`, `type`, `paste`, `reload` and `close`."""

    def wait_for(self, condition):
        self.value(f"new Promise(function look(resolve) {{ {condition} ? resolve() : setTimeout(look, 20, resolve) }})")

    def texts(self, selector):
        """Of the elements that are displayed, with the parts of each apart."""
        return self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter(node => node.getClientRects().length)
            .map(node => {{ const walk = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), parts = [];
                            while (walk.nextNode()) if (walk.currentNode.data) parts.push(walk.currentNode.data);
                            return parts.join(" ") }})""")

    def point(self, selector, across=0.5, down=None):
        """`across` is a share of the element's width, and `down` is in pixels."""
        box = self.value(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        return {"x": box["left"] + across * box["width"], "y": box["top"] + (down or box["height"] / 2)}

    def go(self, steps):
        """Back or forward, within the page."""
        self.value(f"""new Promise(done => {{
            addEventListener("popstate", () => setTimeout(done), {{ once: true }}); history.go({steps}) }})""")

    def forget_storage(self):
        """All files share it."""
        self.value("location.protocol === 'file:' && localStorage.clear()")
