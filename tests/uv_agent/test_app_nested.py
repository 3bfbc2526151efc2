import pytest

from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")


async def test_a_script_that_asks_another_agent_has_its_output_below_that_agents_work(model):
    code = "from uv_agent_runtime import ask\nprint(ask('Where?').text.upper())"
    model.play(python(code), Say("In the shop."), Say("Found."))
    async with opened() as ui:
        await ui.turn("go")
        await ui.see("Found.")
        rows = [ui.find(text)[1] for text in ("exit 0", "◈ ask", "│   Where?", "● In the shop.", "│ IN THE SHOP.")]
        assert rows == list(range(rows[0], rows[0] + 5))
