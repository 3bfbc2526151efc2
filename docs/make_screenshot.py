"""Draws the README's picture by running the app on three of the demo's scenes."""

import asyncio
import re
import sys
from pathlib import Path

from gentui import GentUI
from gentui.config import Config
from gentui.demo import DemoClient
from gentui.tui.shell.preload import import_for_rich_replies

# The demo plays the scene that a word of each message names.
MESSAGES = [
    "Use a tool to check the weather",
    "Show my largest folders in a table",
    "Free some space, once I approve",
]


async def screenshot() -> str:
    # A user takes long enough to type that the app has done this. Otherwise the first card's time would include it.
    import_for_rich_replies()
    app = GentUI(DemoClient(pace=0.3), Config(url="demo", splash=False, save_threads=False, dev_pane=True)).build()
    async with app.run_test(size=(132, 38)) as pilot:
        for message in MESSAGES:
            app.submit_text(message)
        async with asyncio.timeout(60):
            while not any(buttons.armed for buttons in app.query("Buttons")):
                await pilot.pause(0.05)
        await pilot.press("tab")
        await pilot.pause(0.3)
        svg = app.export_screenshot(title="gentui --demo")
    # A README may not load fonts from elsewhere, so the picture names ones that readers have.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas")


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("screenshot.svg")
    path.write_text(asyncio.run(screenshot()), encoding="utf-8")
