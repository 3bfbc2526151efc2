from contextlib import asynccontextmanager

import pytest
from textual.widgets import Button

from gentui.tui.chat.questions import buttons
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget
from tests.support.events import interrupt, run, tool
from tests.tui.conftest import chat, inputs
from tests.tui.test_questions import resumed

NAME_FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


@pytest.fixture(autouse=True)
def quick_arming(monkeypatch):
    monkeypatch.setattr(buttons, "ARMING_SECONDS", 0.02)


@asynccontextmanager
async def first_of_two_rejected():
    """A chat with two approvals. The first is rejected but not sent, and the second has the keyboard."""
    calls = [tool("delete", {"path": path}, id=path) for path in "ab"]
    async with chat(run(*calls, interrupts=[interrupt("i", "a"), interrupt("j", "b")]), "ok") as ui:
        await ui.turn("go")
        await ui.answer("n")
        await ui.see("Rejected", "shift+tab goes back to it", "Change enter")
        first, second = ui.app.query("Buttons")
        await ui.until(lambda: second.has_focus and second.armed and first.armed)
        yield ui


def answers(ui):
    return [question.answer and question.answer.decision for question in ui.app.session.questions]


async def test_an_unsent_answer_is_changed_by_keyboard_and_a_held_enter_gives_no_new_one():
    async with first_of_two_rejected() as ui:
        first, second = ui.app.query("Buttons")
        await ui.press("shift+tab", "shift+tab", "enter")
        await ui.gone("Rejected")
        await ui.armed()
        await ui.press("enter")
        await ui.settle()
        assert (answers(ui), first.has_focus) == ([None, None], True)

        await ui.press("right", "enter")
        await ui.until(lambda: second.has_focus and second.armed)
        assert (answers(ui), len(inputs(ui))) == (["approve", None], 1)
        await ui.press("enter")
        assert await resumed(ui) == [{"approved": True}, {"approved": True}]
        await ui.gone("Change")


async def test_an_enter_that_arrives_with_shift_tab_does_not_approve_the_question_that_was_left():
    async with first_of_two_rejected() as ui:
        ui.burst("shift+tab", "shift+tab", "enter")
        await ui.until(lambda: answers(ui) != ["reject", None])
        assert (answers(ui), len(inputs(ui))) == ([None, None], 1)


@pytest.mark.parametrize("leaving", ["escape", "tab", "shift+tab"])
async def test_an_enter_that_arrives_with_a_key_that_leaves_the_buttons_approves_nothing(leaving):
    async with chat(run(tool("delete", {"path": "a"}, id="a"), interrupts=[interrupt("i", "a")]), "ok") as ui:
        await ui.turn("go")
        await ui.armed()
        await ui.press("tab")
        await ui.until(lambda: isinstance(ui.app.focused, buttons.Buttons) and ui.app.focused.armed)
        asking_run = ui.app.session.last_run
        ui.burst(leaving, "enter")
        await ui.until(lambda: not isinstance(ui.app.focused, buttons.Buttons))
        await ui.settle()
        assert (answers(ui), len(inputs(ui))) == ([None], 1)
        # A late Escape would stop the approving run before the backend saw it, so the inputs alone cannot tell.
        assert ui.app.session.last_run is asking_run


async def test_escape_at_the_buttons_clears_the_selection():
    async with first_of_two_rejected() as ui:
        ui.app.screen.text_select_all()
        await ui.until(lambda: ui.app.screen.selections)
        await ui.press("escape")
        await ui.until(lambda: ui.app.focused is ui.app.view.home)
        assert not ui.app.screen.selections


async def test_an_edit_a_form_and_a_widgets_own_question_come_back_on_a_click():

    @register_widget("pick")
    class Pick(ToolWidget):
        def on_interrupt(self, interrupt):
            self.show(Button("Blue"))
            return True

        def on_button_pressed(self):
            self.show("Picked")
            self.answer("k", "resolved", {"colour": "blue"})

    async def change(waiting):
        await ui.see("Change")
        await ui.settle()
        await ui.armed()
        await ui.click("Change")
        await ui.gone("Change")
        await ui.see(waiting)
        await ui.armed()
        assert (answers(ui), len(inputs(ui))) == ([None, None, None], 1)

    calls = [tool("shell", {"command": "ls"}, id="a"), tool("pick", {}, id="b")]
    asked = [interrupt("i", "a", "editedArgs"), interrupt("j", responseSchema=NAME_FORM), interrupt("k", "b")]
    async with chat(run(*calls, interrupts=asked), "ok", size=(80, 50)) as ui:
        await ui.turn("go")
        await ui.answer("e")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        await ui.press(*" -l", "ctrl+s")
        await change("Approve edited")
        await ui.until(lambda: getattr(ui.app.focused, "text", "") == "ls -l")

        await ui.settle()
        await ui.click("Blue")
        await change("Blue")

        ui.app.query_one("Form SearchInput").focus()
        await ui.settle()
        await ui.press(*"Ada", "ctrl+s")
        await change("Send")
        await ui.until(lambda: getattr(ui.app.focused, "value", "") == "Ada")

        for label in ("Send", "Approve edited", "Blue"):
            await ui.settle()
            await ui.armed()
            await ui.click(label)
        edited = {"approved": True, "editedArgs": {"command": "ls -l"}}
        assert await resumed(ui) == [edited, {"name": "Ada"}, {"colour": "blue"}]
