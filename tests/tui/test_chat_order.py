"""The screen follows the order of events, shows a sub-agent as one card, and folds quick, empty steps away."""

import asyncio
import re

from textual.widgets import Static

from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget
from gentui_core import Observer, Step
from tests.support.entries import agent_finished, agent_started, agent_suspended, step
from tests.support.events import FINISHED, STARTED, event, interrupt, result, run, text, tool
from tests.tui.conftest import chat, inputs

LOOK = tool("look", {}, "ok", id="c")
ASK = tool("ask", {"input": "Why is it slow?"}, id="c")


def shown(ui):
    """The transcript's rows under the user's message, without times or blank rows."""
    rows = [re.sub(r" \d+(\.\d)?m?s$", "", row[1:79].rstrip()) for row in ui.rows()]
    end = max(number for number, row in enumerate(ui.rows()) if row.startswith("╭"))
    return [row for row in rows[rows.index("❯ go") + 1 : end] if row]


def says(agent, words):
    return text(words, subagentRunId=agent)


async def test_text_after_a_call_stands_below_its_card_and_is_copied_whole():
    async with chat(run(text("Let me look. ", id="x"), LOOK, text("It is 20.", id="x"))) as ui:
        await ui.turn("go")
        assert [row[0] for row in shown(ui) if row[0] != " "] == ["●", "◆", "●"]
        assert (shown(ui)[0], shown(ui)[-1]) == ("● Let me look.", "● It is 20.")
        await ui.say("/copy")
        await ui.until(lambda: ui.app.clipboard == "Let me look. It is 20.")


async def test_code_that_a_call_cuts_goes_on_as_code():
    async with chat(run(text("```\na = 1\n", id="x"), LOOK, text("# **b**\n```\nSo **c**.", id="x"))) as ui:
        await ui.turn("go")
        await ui.see("# **b**", "So c.")


async def test_the_view_holds_still_when_the_message_that_is_being_read_is_cut():
    go_on = asyncio.Event()
    long = "\n\n".join(f"row {number}" for number in range(60))
    async with chat(run(text(long, id="x"), LOOK, go_on, text("The end.", id="x"))) as ui:
        await ui.say("go")
        await ui.see("look")
        await ui.press("pageup", "pageup")
        await ui.settle()
        before = [row[:70].rstrip() for row in ui.rows()[:15]]
        built = ui.app.view.transcript.built
        go_on.set()
        await ui.until(lambda: not ui.app.session.busy)
        await ui.settle()
        assert [row[:70].rstrip() for row in ui.rows()[:15]] == before
        assert ui.app.view.transcript.built <= built + 1


async def test_find_goes_to_the_passage_or_the_result_that_holds_the_words():
    filler = "\n\n".join(["filler"] * 40)
    work = [agent_started("ann", "c"), says("ann", filler), agent_finished("ann"), result("c", "a\n" * 20 + "pearl")]
    async with chat(run(text(filler, id="x"), ASK, *work, text(f"A needle.\n\n{filler}", id="x"))) as ui:
        await ui.turn("go")
        for word in ("needle", "pearl"):
            await ui.say(f"/find {word}")
            await ui.until(lambda: ui.app.has_dialog)
            await ui.see(word)
            await ui.press("enter")
            await ui.until(lambda word=word: ui.app.screen.get_selected_text() == word)
            await ui.see(word)


async def test_a_sub_agent_that_is_called_as_a_tool_is_one_card():
    go_on = asyncio.Event()
    work = [agent_started("ann", "c"), says("ann", "An index."), agent_finished("ann"), result("c", "An index.")]
    async with chat(run(ASK, go_on, *work, text("Add one."))) as ui:
        await ui.say("go")
        await ui.see("◆ ask")
        go_on.set()
        await ui.see("Add one.")
        await ui.settle()
        assert shown(ui) == [
            "◈ ann  via ask  ✓",
            "│ ❯ Why is it slow?",
            "│ ● An index.",
            "└ returned its last reply",
            "● Add one.",
        ]
        await ui.click("returned its last reply")
        await ui.see("└ An index.")
        await ui.click("via ask")
        await ui.see("input: Why is it slow?")


async def test_a_second_sub_agent_of_one_call_moves_the_first_a_level_in():
    go_on = asyncio.Event()
    first = [agent_started("ann", "c"), says("ann", "One."), agent_finished("ann")]
    second = [agent_started("bo", "c"), event("SUBAGENT_ERROR", subagentRunId="bo", message="Boom")]
    async with chat(run(ASK, *first, go_on, *second, result("c", "Half."))) as ui:
        await ui.say("go")
        await ui.see("One.")
        go_on.set()
        await ui.see("Half.")
        await ui.settle()
        assert shown(ui) == [
            "◈ ask  ✓",
            "│ ❯ Why is it slow?",
            "│ ◈ ann  ✓",
            "│ │ ● One.",
            "│ ◈ bo  ✗ failed",
            "│ └ Boom",
            "└ Half.",
        ]


async def test_a_sub_agents_result_has_the_keys_and_the_trace_link_of_any_card():
    sent = '{"content": [{"type": "text", "text": "No such table"}], "isError": true}'
    async with chat(run(ASK, agent_started("ann", "c"), agent_finished("ann"), result("c", sent))) as ui:
        await ui.turn("go")
        await ui.see("ann  via ask  ✗ failed", "No such table")
        await ui.press("shift+tab", "c")
        await ui.until(lambda: ui.app.clipboard == sent)
        for _ in ("the result", "the heading"):
            assert ui.app.view.transcript.item_of(ui.app.focused) is ui.app.session.conversation.calls["c"]
            await ui.press("shift+tab")


async def test_a_failure_and_a_file_come_after_the_work():
    file = {"type": "document", "source": {"type": "data", "mimeType": "text/plain", "value": "aGk="}}
    failure = event("SUBAGENT_ERROR", subagentRunId="ann", message="Boom")
    parts = [{"type": "text", "text": "Sorry"}, file]
    async with chat(run(ASK, agent_started("ann", "c"), says("ann", "Hm."), failure, result("c", parts))) as ui:
        await ui.turn("go")
        await ui.see("text/plain")
        assert shown(ui)[:5] == ["◈ ann  via ask  ✗ failed", "│ ❯ Why is it slow?", "│ ● Hm.", "├ Boom", "└ Sorry"]


async def test_questions_about_the_call_and_inside_it_are_asked_below_the_work():
    long = says("ann", "\n\n".join(["work"] * 40))
    outer = run(ASK, agent_started("ann", "c"), long, agent_suspended("ann"), interrupts=[interrupt("i", "c")])
    delete = tool("delete", {"path": "a.txt"}, id="d", subagentRunId="ann")
    inner = run(agent_started("ann", "c"), delete, agent_suspended("ann"), interrupts=[interrupt("j", "d")])
    last = run(agent_started("ann", "c"), result("d", "ok"), agent_finished("ann"), result("c", "All done."))
    async with chat(outer, inner, last) as ui:
        await ui.turn("go")
        await ui.see("Why is it slow?", "Approve y")
        await ui.answer("y")
        await ui.see("a.txt", "Approve y")
        await ui.answer("y")
        await ui.see("└ All done.")
        assert [input.resume[0].interrupt_id for input in inputs(ui)[1:]] == ["i", "j"]


async def test_a_plugins_widget_is_kept_when_its_tool_runs_a_sub_agent_and_asks_once():
    heard = []

    @register_widget("ask")
    class Ask(ToolWidget):
        def compose(self):
            yield Static("my widget")

        def on_start(self):
            heard.append("start")

        def on_result(self, text):
            heard.append(text)

    go_on = asyncio.Event()
    work = [agent_started("ann", "c"), says("ann", "Hm."), agent_suspended("ann")]
    async with chat(run(ASK, go_on, *work, interrupts=[interrupt("i", "c")]), run(result("c", "B"))) as ui:
        await ui.say("go")
        await ui.see("my widget")
        go_on.set()
        await ui.see("my widget", "◈ ann", "Hm.", "Approve y")
        await ui.settle()
        assert ui.screen().count("Approve y") == 1
        await ui.answer("y")
        await ui.until(lambda: heard == ["start", "B"])


async def test_quick_steps_are_one_line_that_opens():
    async with chat(run(step("guard"), step("model", text("Hi.")), step("audit"))) as ui:
        await ui.turn("go")
        assert shown(ui) == ["▸ 2 quick steps", "› model  ✓", "● Hi."]
        await ui.click("2 quick steps")
        await ui.see("audit")
        assert shown(ui)[:3] == ["▾ 2 quick steps", "  › guard  ✓", "  › audit  ✓"]


async def test_a_silent_step_is_held_back_for_a_moment_and_then_stays():
    go_on = asyncio.Event()
    started, finished = step("load")
    async with chat(run(started, go_on, finished, text("Hi."))) as ui:
        drawn_at_first = []

        def note(item):
            if isinstance(item, Step) and not drawn_at_first:
                ui.app.view.paint()
                drawn_at_first.append(ui.app.view.transcript.view_of(item))

        observer = Observer()
        observer.changed = note
        ui.app.session.observe(observer)
        await ui.say("go")
        await ui.see("load  • running")
        go_on.set()
        await ui.see("Hi.", "load  ✓")
        assert drawn_at_first == [None]


async def test_a_widget_that_was_added_during_a_folded_step_keeps_its_place():
    started, finished = step("b")

    async def script(input):
        yield STARTED
        yield [*step("a"), started]
        ui.app.view.add(Static("extra"))
        yield [finished, *text("Hi."), FINISHED]

    async with chat(script) as ui:
        await ui.turn("go")
        assert shown(ui) == ["▸ 2 quick steps", "extra", "● Hi."]
