"""ChatView on its own, in an app that is neither of ours."""

import asyncio
from contextlib import asynccontextmanager

from textual.containers import Horizontal

from gentui.tui.chat.prompt import Prompt
from gentui.tui.chat.suggestions import Suggestions
from gentui.tui.chat.view import ChatView
from gentui.tui.kit.app import SafeApp
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget
from gentui_core import Session
from gentui_core.conversation.chat import Chat
from gentui_core.testing import ScriptedClient
from tests.support.driver import Driver
from tests.support.events import STARTED, event, interrupt, result, run, text, tool


def view_on(client):
    chat = Chat(Session(client))

    def submit(text):
        chat.send(text)
        return True

    prompt = Prompt(submit, Suggestions(dict), "")
    return ChatView(chat, home=prompt, below=[prompt])


class SideBySide(SafeApp):
    def __init__(self, left, right):
        super().__init__()
        self.left = view_on(left)
        self.right = view_on(right)

    def compose(self):
        yield Horizontal(self.left, self.right)


@asynccontextmanager
async def side_by_side(left, right):
    app = SideBySide(left, right)
    async with app.run_test(size=(120, 30)) as pilot:
        yield Driver(app, pilot), app.left, app.right
        assert not app.faults


def shown_in(ui, view):
    return "\n".join(row[view.region.x : view.region.right] for row in ui.rows())


async def say_in(ui, view, message):
    view.go_home()
    await ui.say(message)


def deleting(path, reply):
    asking = run(
        text(f"May I delete {path}?"), tool("delete", {"path": path}, id="c"), interrupts=[interrupt("i", "c")]
    )
    return ScriptedClient(f"Hello from {path}.", asking, run(result("c", "ok"), text(reply)))


async def test_two_views_chat_and_approve_apart():
    left_client, right_client = deleting("a.txt", "Left is done."), deleting("b.txt", "Right is done.")
    async with side_by_side(left_client, right_client) as (ui, left, right):
        await say_in(ui, left, "hi left")
        await say_in(ui, right, "hi right")
        await ui.see("Hello from a.txt.", "Hello from b.txt.")
        await say_in(ui, left, "clean left")
        await say_in(ui, right, "clean right")
        await ui.see("path: a.txt", "path: b.txt")

        # Both questions have the same id, and each view answers its own.
        for view, client, other, reply in (
            (right, right_client, left, "Right is done."),
            (left, left_client, None, "Left is done."),
        ):
            view.go_home()
            await ui.press("tab")
            await ui.until(lambda view=view: view.query_one("Buttons").has_focus and ui.app.focused.armed)
            await ui.press("y")
            await ui.until(lambda view=view, reply=reply: reply in shown_in(ui, view))
            assert client.inputs[-1].resume[0].payload == {"approved": True}
            assert ui.app.focused is view.home
            if other is not None:
                assert other.chat.open_question is not None and len(left_client.inputs) == 2

        assert [input.messages[0].content for input in left_client.inputs] == ["hi left"] * 3
        assert [input.messages[0].content for input in right_client.inputs] == ["hi right"] * 3
        assert "b.txt" not in shown_in(ui, left) and "a.txt" not in shown_in(ui, right)


async def test_stray_typing_and_a_returned_queue_go_to_their_own_prompt():
    gate = asyncio.Event()
    failing = ScriptedClient([STARTED, gate, event("RUN_ERROR", message="boom")])
    asking = ScriptedClient(run(tool("delete", {}, id="c"), interrupts=[interrupt("i", "c")]))
    async with side_by_side(failing, asking) as (ui, left, right):
        await say_in(ui, left, "first")
        await say_in(ui, left, "queued")
        await say_in(ui, right, "go")
        await ui.see("Approve")
        await ui.press("tab")
        await ui.until(lambda: right.query_one("Buttons").has_focus and ui.app.focused.armed)
        ui.burst(*"you should not")
        gate.set()
        await ui.until(lambda: (left.home.text, right.home.text) == ("queued", "you should not"))
        assert len(asking.inputs) == 1


async def test_a_widget_submits_to_the_chat_that_shows_it():
    @register_widget("pick")
    class Pick(ToolWidget):
        def on_result(self, text):
            self.submit(f"I pick {text}")

    left_client = ScriptedClient("Unused.")
    right_client = ScriptedClient(run(tool("pick", {}, "red")), "Good choice.")
    async with side_by_side(left_client, right_client) as (ui, _, right):
        await say_in(ui, right, "go")
        await ui.see("I pick red", "Good choice.")
        assert (len(left_client.inputs), len(right_client.inputs)) == (0, 2)
