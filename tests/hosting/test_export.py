"""An export of a conversation with a Python agent."""

from pathlib import Path

from tests.support.driver import app_started_by, driving

AGENT = """
import os

def agent(message):
    return "It is " + os.environ["SHOP_TOKEN"]
"""


async def test_a_credential_of_the_agents_env_file_is_taken_out():
    Path("agent.py").write_text(AGENT)
    Path(".env").write_text("SHOP_TOKEN=only-the-agent-knows")
    async with driving(app_started_by("agent.py")) as ui:
        await ui.turn("go")
        await ui.see("It is only-the-agent-knows")
        await ui.say("/export a.md")
        await ui.toast("Wrote")
    assert "> It is [redacted]" in Path("a.md").read_text(encoding="utf-8")
