"""The raw result of a run, on its card."""

import json

import pytest

from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")


async def test_a_run_shows_and_copies_what_the_model_was_sent(agent, model):
    model.play(python("print('a\\tb')"), Say("Printed"))
    async with opened() as ui:
        await ui.turn("go")
        await ui.press("shift+tab")
        await ui.see("r raw", "c copy")
        await ui.press("r")
        await ui.see("raw result", "a\\tb\\n", "r readable")
        await ui.press("c")
        await ui.toast("Copied")
        assert ui.app.clipboard == ui.app.focused.item.result_text
        assert json.loads(ui.app.clipboard)["stdout"] == "a\tb\n"
