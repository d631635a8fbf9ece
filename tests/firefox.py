"""Drives Firefox over Marionette, on a port of the loopback interface. It can look up no name, and has no network."""
import base64
import json
import os
import signal
import socket
import subprocess
import time

from browser import CONTROL, PATIENCE_S, SHIFT, Browser

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "layout.css.prefers-color-scheme.content-override": 1,  # light
    "ui.prefersReducedMotion": 1,
}
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
MODIFIERS = {CONTROL: "\ue009", SHIFT: "\ue008"}
DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


def move_to(point):
    return {"type": "pointerMove", "x": round(point["x"]), "y": round(point["y"]), "duration": 0}


class Firefox(Browser):
    """One tab."""

    def __init__(self, program, folder):
        folder.mkdir()
        (folder / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", folder, "about:blank"],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder), "MOZ_CRASHREPORTER_DISABLE": "1",
                 "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"})
        self.calls, self.stream = 0, None
        try:
            self.connect(folder / "MarionetteActivePort")
        except BaseException:
            self.close()
            raise

    def connect(self, port_file):
        deadline = time.monotonic() + 3 * PATIENCE_S
        while not (port_file.exists() and port_file.read_text()):
            assert self.process.poll() is None and time.monotonic() < deadline, "the browser does not start"
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port_file.read_text())), 3 * PATIENCE_S) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.call("NewSession")

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)) != b":":
            assert digit, "the browser has ended"
            length += digit
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        self.calls += 1
        message = json.dumps([0, self.calls, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, address, theme="light", width=1200, height=800):
        assert theme == "light"
        self.forget_storage()
        self.call("Navigate", url="about:blank")
        frame = self.value("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("SetWindowRect", width=width + frame[0], height=height + frame[1])
        self.call("Navigate", url=address)

    def reload(self):
        self.call("Refresh")

    def value(self, expression):
        return self.call("ExecuteScript", script=f"return ({expression})", args=[])["value"]

    def act(self, source, actions, modifiers=0):
        held = [key for bit, key in MODIFIERS.items() if modifiers & bit]
        for kind, steps in (("key", [{"type": "keyDown", "value": key} for key in held]), (source, actions),
                            ("key", [{"type": "keyUp", "value": key} for key in held])):
            if steps:
                self.call("PerformActions", actions=[{"type": kind, "id": kind, "actions": steps}])

    def mouse(self, kind, point):
        assert kind == "mouseMoved"
        self.act("pointer", [move_to(point)])

    def click(self, point, count=1, modifiers=0):
        self.call("ReleaseActions")  # or it might count as a double click with the one before
        self.act("pointer", [move_to(self.point(point) if isinstance(point, str) else point), *[DOWN, UP] * count], modifiers)

    def drag(self, start, end):
        self.act("pointer", [move_to(start), DOWN, move_to(end), UP])

    def press(self, *keys, modifiers=0):
        self.act("key", [{"type": kind, "value": KEYS.get(key, key)} for key in keys for kind in ("keyDown", "keyUp")], modifiers)

    def type(self, text):
        self.press(*text)

    def paste(self):
        self.press("v", modifiers=CONTROL)

    def screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=False)["value"])

    def close(self):
        if self.stream:
            self.stream.close()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
