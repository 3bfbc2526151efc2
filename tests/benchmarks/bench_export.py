"""Exports of 1,000 turns, each with a formatted reply, a search result and two model calls that repeat the history.

`stall_ms` is the most CPU time that the process uses between two turns of its event loop, as in an app. The browser's
figures are the CPU time of the page's main thread. They need Chromium on PATH.
"""

import asyncio
import json
import tempfile
import time
from pathlib import Path

from gentui.export.document import Document
from gentui.export.files import Destination
from gentui.export.snapshot import copy_thread
from gentui_core import Emitter, Session
from gentui_core.adapter import Tracer
from gentui_core.spans.prices import Prices
from gentui_core.testing import ScriptedClient
from tests.tui.suite.page.browser import CHROMIUM, chromium

TURNS = 1000
REPLY = """\
## Order {n}

I found **three** results for order {n}, in `orders/{n}.py`. The first is the *most recent*, and the others are kept \
for the record. See https://example.com/orders/{n} for the rest.

- The parcel left the depot on Monday.
- It should arrive within {n} hours.

```python
def total_{n}(items):
    return sum(item.price * {n} for item in items)
```
"""


async def long_session():
    history = []

    def call_model(role, content):
        history.append({"role": role, "parts": [{"type": "text", "content": content}]})
        Tracer().start("model", "m", describe=lambda: {"system": "Be brief. " * 200, "messages": history}).end()

    def agent(input):
        n = len(history) // 2
        hits = json.dumps([{"title": f"Order {n}.{i}", "score": 1 / (i + 2), "text": "word " * 30} for i in range(3)])
        call_model("user", input.messages[-1].content)
        call_model("tool", hits)
        emit = Emitter(input)
        search = [emit.tool_call(f"c{n}", "search", {"query": f"order {n}"}), emit.tool_result(f"c{n}", hits)]
        return [emit.start(), *search, emit.text(REPLY.format(n=n)), emit.finish()]

    session = Session(ScriptedClient(agent), send_history=False)
    for number in range(TURNS):
        await session.send(f"Where is order {number}?")
    return session


async def export_figures(session, path, format):
    async def export():
        await Document("agent", [await copy_thread(session, Prices())]).write(Destination(path, format))

    started = last = time.process_time()
    stall = 0
    task = asyncio.create_task(export())
    while not task.done():
        await asyncio.wait([task], timeout=0.001)
        now = time.process_time()
        stall = max(stall, now - last)
        last = now
    task.result()
    figures = {"s": last - started, "mb": path.stat().st_size / 1e6, "stall_ms": stall * 1000}
    return {f"{format}_{name}": value for name, value in figures.items()}


def browser_figures(path):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chromium(folder) as browser:
        browser.call("Performance.enable", timeDomain="threadTicks")

        def used_ms():
            metrics = browser.call("Performance.getMetrics")["metrics"]
            return 1000 * next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        browser.open(path)
        figures = {"open_ms": used_ms()}
        while not browser.evaluate(f"document.getElementById('turn-{TURNS}') !== null"):
            browser.press()
        return figures | {"all_turns_ms": used_ms()}


async def measure_in(folder):
    session = await long_session()
    page = Path(folder, "a.html")
    figures = await export_figures(session, page, "html") | await export_figures(session, Path(folder, "a.md"), "md")
    return figures | (browser_figures(page) if CHROMIUM else {})


def measure():
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(measure_in(folder))
