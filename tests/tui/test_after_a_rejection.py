"""What the app tells you about a call that you rejected."""

from tests.support.events import interrupt, result, run, text, tool
from tests.tui.conftest import chat

ASKING = run(tool("refund", {"id": 7}, id="c"), interrupts=[interrupt("i", "c", "reason")])
DECLINED = run(result("c", "Rejected."), text("That was declined."))


async def test_the_trace_names_it_and_a_saved_test_warns_that_any_reply_passes():
    async with chat(ASKING, DECLINED, size=(100, 40)) as ui:
        await ui.turn("go")
        await ui.see("Add a reason f")
        await ui.answer("n")
        await ui.see("That was declined.", "● done")
        await ui.say("/save_test suite.yaml")
        await ui.see("Any reply passes after your rejection")
        await ui.press("escape", "ctrl+d")
        await ui.see("for you · you rejected refund")
