"""A real Chromium, driven through its DevTools pipe, which needs no driver and no port."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
# Chromium reads commands from descriptor 3 and answers on descriptor 4.
WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "ArrowUp": 38, "ArrowDown": 40}
# After it, what an action set off has been drawn.
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


@contextmanager
def chromium(folder):
    """Yield a Browser that keeps all its files in `folder`."""
    flags = [*FLAGS, f"--user-data-dir={folder}/profile"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["sh", "-c", WITH_PIPES, "sh", CHROMIUM, *flags, "about:blank"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": os.environ.get("TMPDIR", "/tmp")}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


def shown(selector):
    """JavaScript for the list of such elements that are not hidden."""
    return f"[...document.querySelectorAll({json.dumps(selector)})].filter((each) => each.checkVisibility())"


class Browser:
    """One tab. `events` holds all that the browser told of since a page was opened."""

    def __init__(self, process):
        self.process = process
        self.events = []
        self.unread = b""
        self.ids = count(1)
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        id = next(self.ids)
        command = {"id": id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.read()).get("id") != id:
            pass
        assert "error" not in message, message
        return message["result"]

    def read(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def events_of(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, fragment="", width=1280, height=900, scheme="dark"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        # Without the blank page, an address that differs only in its fragment would not be loaded again.
        for url in ("about:blank", Path(path).resolve().as_uri() + fragment):
            self.events.clear()
            self.call("Page.navigate", url=url)
            while not self.events_of("Page.loadEventFired"):
                self.read()
        self.evaluate(NEXT_FRAME)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return answer["result"].get("value")

    def texts(self, selector):
        """The text of each element that is not hidden, with single spaces between its pieces."""
        return self.evaluate(f"""{shown(selector)}.map((each) => {{
            const walker = document.createTreeWalker(each, NodeFilter.SHOW_TEXT);
            const pieces = [];
            while (walker.nextNode()) pieces.push(walker.currentNode.data.trim());
            return pieces.filter(Boolean).join(" ");
        }})""")

    def click(self, selector, containing=""):
        """Click with the mouse on the first such element that is not hidden."""
        x, y = self.evaluate(f"""(async () => {{
            const found = {shown(selector)}.find((each) => each.textContent.includes({json.dumps(containing)}));
            found.scrollIntoView({{block: "center"}});
            await {NEXT_FRAME};
            const box = found.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.evaluate(NEXT_FRAME)

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            code = KEY_CODES.get(key, 0)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)
        self.evaluate(NEXT_FRAME)

    def unfold_all(self):
        """Open every fold, and every fold in those."""
        while self.evaluate("[...document.querySelectorAll('details:not([open])')].map((d) => (d.open = true)).length"):
            self.evaluate(NEXT_FRAME)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    @property
    def requests(self):
        return [event["request"]["url"] for event in self.events_of("Network.requestWillBeSent")]

    @property
    def complaints(self):
        """Uncaught errors, dialogs, and what the browser logged, such as a breach of the page's policy."""
        methods = ("Runtime.exceptionThrown", "Page.javascriptDialogOpening", "Log.entryAdded")
        return [event for method in methods for event in self.events_of(method)]
