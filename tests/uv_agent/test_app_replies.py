import pytest

from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say

pytestmark = pytest.mark.usefixtures("shop")


async def test_a_reply_keeps_its_paths_and_raw_shows_its_marks_too(agent, model):
    model.play(Say("I **changed** pkg/__init__.py"))
    async with opened() as ui:
        await ui.turn("go")
        await ui.see("I changed pkg/__init__.py")
        await ui.command("/raw", "I **changed** pkg/__init__.py")
        await ui.command("/raw", "I changed pkg/__init__.py")
