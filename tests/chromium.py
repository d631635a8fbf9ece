"""Drives Chromium over its debugging pipe. Pages get real mouse and key events, and no network."""
import base64
import json
import os
import select
import subprocess

from browser import CONTROL, PATIENCE_S, SHIFT, Browser  # noqa: F401

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-extensions", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
         # A window, spare processes and the browser's own pages would cost more than several tests.
         "--no-startup-window", "--disable-software-rasterizer",
         "--disable-features=SpareRendererForSitePerProcess,RenderDocument,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,"
         "PreloadTopChromeWebUI,OptimizationHints,Translate,MediaRouter"]
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40}


class Chromium(Browser):
    """One tab. `problems` gathers exceptions, errors and dialogs, and `requests` every address asked for."""

    def __init__(self, program, folder):
        flags = FLAGS + [f"--user-data-dir={folder}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                        bufsize=0, env={"PATH": os.environ["PATH"], "HOME": str(folder)})
        self.received, self.calls, self.session = b"", 0, None
        self.problems, self.requests, self.loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        while b"\0" not in self.received:
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], "the browser does not answer"
            more = self.process.stdout.read(1 << 20)
            assert more, "the browser has ended"
            self.received += more
        text, _, self.received = self.received.partition(b"\0")
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        self.loaded |= method == "Page.loadEventFired"
        if method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        if method in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening") or (
                method == "Log.entryAdded" and details["entry"]["level"] == "error"):
            self.problems.append(details)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        session = {"sessionId": self.session} if self.session else {}
        self.process.stdin.write(json.dumps({"id": self.calls, "method": method, "params": parameters, **session}).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, address, theme="light", width=1200, height=800, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme},
                                                          {"name": "prefers-reduced-motion", "value": "reduce"}])
        self.forget_storage()
        if "#" in address:  # else the page that is open might only follow it
            self.load("Page.navigate", url="about:blank")
        self.problems, self.requests = [], []
        self.load("Page.navigate", url=address)

    def reload(self):
        self.load("Page.reload")

    def load(self, method, **parameters):
        self.loaded = False
        self.call(method, **parameters)
        while not self.loaded:
            self.receive()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def mouse(self, kind, point, **details):
        self.call("Input.dispatchMouseEvent", type=kind, **point, **details)

    def click(self, point, count=1, modifiers=0):
        point = self.point(point) if isinstance(point, str) else point
        for number in range(1, count + 1):
            for kind in "mousePressed", "mouseReleased":
                self.mouse(kind, point, button="left", clickCount=number, modifiers=modifiers)

    def drag(self, start, end):
        self.mouse("mousePressed", start, button="left", clickCount=1)
        self.mouse("mouseMoved", end, button="left", buttons=1)
        self.mouse("mouseReleased", end, button="left", clickCount=1)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, modifiers=modifiers,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def type(self, text):
        self.call("Input.insertText", text=text)

    def paste(self):
        self.call("Input.dispatchKeyEvent", type="keyDown", key="v", modifiers=CONTROL, commands=["paste"])

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
