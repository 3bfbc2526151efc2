"""A script's colours and progress bars, on its card and in /runs."""

import json
from pathlib import Path

import pytest

from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")

PRINTED = "copied 10%\rcopied 100%\nsecret\rok    \n\x1b[32m3 passed\x1b[0m\n"
MARKED = ("copied 10%␍copied 100%", "secret␍ok", "␛[32m3 passed␛[0m")


async def see_it_as_a_terminal_would(ui):
    await ui.see("copied 100%", "ok ‹overwritten›", "3 passed")
    red, green, blue = ui.style_at("3 passed").color.triplet
    assert green > max(red, blue) + 40
    assert "10%" not in ui.screen()


async def test_output_is_read_live_and_afterwards_with_the_raw_text_one_key_away(model):
    Path("printed").write_bytes(PRINTED.encode())
    model.play(python(f"print(open('printed', newline='').read(), end='')\n{WAIT}"), Say("Done."))
    whole = f"{PRINTED}started\n"
    async with opened((100, 40)) as ui:
        await ui.say("go")
        await ui.see("│ started")
        await see_it_as_a_terminal_would(ui)
        await ui.press("shift+tab", "r")
        await ui.see(*MARKED)
        await ui.press("c")
        await ui.until(lambda: ui.app.clipboard.endswith(whole))

        Path("../go").touch()
        await ui.see("Done.", "raw result", r"secret\rok")
        await ui.press("c")
        await ui.until(lambda: ui.app.clipboard.startswith("{"))
        assert json.loads(ui.app.clipboard)["stdout"] == whole
        await ui.press("r")
        await see_it_as_a_terminal_would(ui)

        await ui.press("escape")
        await ui.command("/runs", "stdout", "^r raw")
        await see_it_as_a_terminal_would(ui)
        await ui.press("ctrl+r", "ctrl+y")
        await ui.see(*MARKED)
        assert ui.app.clipboard == whole
