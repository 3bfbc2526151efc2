"""uv-agent's app under a pilot, in ~/shop, with the scripted model."""

import re
from contextlib import asynccontextmanager
from pathlib import Path

from tests.support.driver import Driver, driving
from uv_agent.tui.agent import Options
from uv_agent.tui.app import AgentApp

SNAPSHOTS = Path(__file__).parent / "snapshots"
WAIT = "import os, time\nprint('started')\nwhile not os.path.exists('../go'):\n    time.sleep(0.01)"


class Screen(Driver):
    @property
    def text(self):
        return self.app.prompt.text

    async def say(self, text):
        self.burst(*text, "ctrl+j")
        await self.pilot.pause(0.01)

    async def command(self, text, *expected):
        self.burst(*text, "enter")
        await self.pilot.pause(0.01)
        await self.see(*expected)

    async def close(self):
        await self.press("escape")
        await self.until(lambda: len(self.app.screen_stack) == 1)

    async def looks_like(self, name):
        await self.becomes_snapshot(SNAPSHOTS / f"{name}.txt")

    def timeless_screen(self):
        screen = re.sub(r"(run|thr)_[0-9a-f]{16}", r"\1_" + "0" * 16, super().timeless_screen())
        return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "YYYY-MM-DD hh:mm", screen)


@asynccontextmanager
async def opened(size=(80, 24), **options):
    async with driving(AgentApp(Options(Path.cwd(), **options)), size) as driver:
        yield Screen(driver.app, driver.pilot)
