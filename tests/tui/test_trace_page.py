import asyncio
import json

from gentui import GentUI
from gentui.demo import DemoClient
from gentui_core.adapter import Tracer
from gentui_host import parts
from tests.support.driver import driving
from tests.support.events import run, text, tool
from tests.support.traces import SYSTEM, TracedAgent
from tests.tui.conftest import chat


def traced(client=None, size=(80, 24), **options):
    return driving(GentUI(client or TracedAgent(), splash=False, **options).build(), size)


def row_at_cursor(ui):
    return ui.app.inspector.page.current


async def test_the_status_line_keeps_the_turn_apart_from_the_thread():
    async with traced() as ui:
        await ui.turn("one")
        await ui.see("↑2,000 ↓200 tokens $0.0068 · last prompt 1,000")
        await ui.turn("two")
        await ui.see("turn ↑2,000 ↓200 $0.0068 · thread 4,400 $0.0137 · prompt 1,000")


async def test_an_unknown_price_shows_nothing_and_the_config_can_give_one():
    async with traced(TracedAgent(model="my-model")) as ui:
        await ui.turn("one")
        await ui.press("ctrl+d")
        await ui.until(lambda: ui.app.side.figures.prices.has_list)
        await ui.see("● my-model")
        await ui.settle()
        assert "$" not in ui.screen()
    async with traced(TracedAgent(model="my-model"), prices={"my-model": {"input": 100, "output": 0}}) as ui:
        await ui.turn("one")
        await ui.see("$0.2000")


async def test_a_model_call_opens_as_text_with_what_is_new_and_copies_as_json():
    async with traced(size=(100, 50)) as ui:
        await ui.turn("one")
        await ui.turn("two")
        await ui.press("ctrl+d")
        await ui.see("▾ one", "▾ two", "◆ lookup", "$0.0034")
        await ui.press("enter")
        await ui.see("↑1,000 (400 cached) · ↓100 (30 reasoning) · $0.0034", "Since the last call: 2 new messages")
        rows = [row.strip("│ ") for row in ui.rows()]
        assert {"You keep the shop.", "Never guess.", "Find an order.", "first line of two", "second line"} <= set(rows)
        assert "7 result of lookup  new" in ui.screen()
        assert "3 result of lookup  first line of one second line" in ui.screen()
        await ui.press("t", "down", "enter")
        await ui.see('"type": "string"')
        await ui.press("c")
        copied = json.loads(ui.app.clipboard)
        assert (copied["system"], copied["messages"]) == (SYSTEM, ui.app.launch.client.sent[-1])


async def test_a_changed_prompt_a_dropped_message_and_a_missing_tool_are_pointed_out():
    agent = TracedAgent()
    async with traced(agent, size=(100, 40)) as ui:
        await ui.turn("one")
        agent.fields = {"system": "You keep the shop.\nGuess.", "tools": [], "messages": [parts.message("user", [])]}
        await ui.turn("two")
        ui.burst("ctrl+d", "up", "up", "enter")
        await ui.see("1 new message, 3 messages left out, a changed system prompt, no tool lookup")
        await ui.see("- Never guess.", "+ Guess.")


async def test_d_on_a_card_or_a_reply_goes_to_its_span_and_a_card_has_its_traceback():
    async with traced(size=(140, 40)) as ui:
        await ui.turn("raise")
        await ui.turn("two")
        await ui.press(*["shift+tab"] * 4, "d")
        await ui.until(lambda: ui.app.inspector and row_at_cursor(ui))
        assert row_at_cursor(ui).span.output[0]["parts"] == [parts.text("Answer to raise.")]
        await ui.click("enter for the traceback")
        await ui.see('raise KeyError("no such order")')
        ui.app.query("ToolCard").first().focus()
        await ui.press("d")
        await ui.until(lambda: row_at_cursor(ui).span.error == "KeyError: 'no such order'")
        await ui.press("d")
        await ui.gone("Inspector")


async def test_the_filter_finds_words_in_a_prompt():
    async with traced() as ui:
        await ui.turn("one")
        await ui.turn("two")
        ui.burst("ctrl+d", "right", "left", "/", *"never guess -two", "enter")
        await ui.see("Inspector", "▾ one")
        await ui.gone("▾ two")
        assert ui.screen().count("● claude-sonnet-4-5") == 2
        assert "◈ shop" not in ui.screen()


async def test_f_gives_it_the_whole_screen_until_the_keyboard_leaves():
    async with traced() as ui:
        await ui.turn("one")
        await ui.press("ctrl+d", "f")
        await ui.until(lambda: ui.app.inspector.region.size == (80, 24))
        await ui.press("enter")
        await ui.see("System prompt")
        await ui.press("escape")
        await ui.see("f back")
        await ui.press("h", "i")
        await ui.see("│ hi", "Answer to one.")
        assert ui.app.inspector.region.height < 24


async def test_a_call_that_hangs_can_be_opened_and_stays_unfinished_after_a_stop():
    class Hanging:
        async def run(self, input):
            Tracer().start("model", "slowpoke", describe=lambda: {"system": "\x1b[2J[bold]Wait.", "messages": []})
            yield run()[0]
            await asyncio.Event().wait()

        async def aclose(self):
            pass

    async with traced(Hanging()) as ui:
        await ui.say("go")
        await ui.press("ctrl+d")
        await ui.until(lambda: any("slowpoke" in row and "running" in row for row in ui.rows()))
        await ui.press("enter")
        await ui.see("not finished after", "␛[2J[bold]Wait.", "Reply  not reported")
        await ui.press("escape", "escape", "escape")
        await ui.see("unfinished")


async def test_with_no_spans_it_says_that_the_events_made_the_timeline():
    async with chat(run(tool("lookup", {}, "ok"), text("hi"))) as ui:
        await ui.turn("go")
        await ui.press("ctrl+d")
        await ui.see("◆ lookup", "› reply", "The agent sent no trace")


async def test_the_demos_tour_has_a_trace_with_the_wait_set_apart():
    async with traced(DemoClient(pace=0), size=(140, 40)) as ui:
        await ui.turn("tour")
        await ui.answer("y")
        await ui.see("trace of all this")
        await ui.press("ctrl+d")
        await ui.see("● scripted-demo", "◆ show_chart", "for you ┄", "◆ run_command")
        await ui.press("enter")
        await ui.see("The demo has no model", "Never run a command yourself")
