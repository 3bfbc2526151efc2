import asyncio
import re
from pathlib import Path

import pytest
from textual import events
from textual.scrollbar import ScrollTo

from gentui import GentUI
from gentui.config import Config
from gentui.config.load import load_settings
from gentui.tui.shell.app import GentuiApp
from gentui.tui.shell.launch import Launch
from gentui_core import HttpClient, TransportError
from tests.support.driver import driving
from tests.support.events import FINISHED, STARTED, event, result, run, text, tool
from tests.support.stress import AWKWARD, closed_port, stress_backend
from tests.tui.conftest import chat, inputs


def said(ui):
    return [input.messages[-1].content for input in inputs(ui)]


async def test_a_reply_shows_as_it_streams_and_esc_keeps_it():
    async with chat([STARTED, text("So **far**")[:2], asyncio.Event()], "next reply") as ui:
        await ui.say("hello")
        await ui.see("❯ hello", "● So far", "running", "esc stop")
        await ui.press("escape")
        await ui.see("So far", "Stopped.", "● stopped")
        await ui.turn("again")
        await ui.see("next reply", "● done")


async def test_reasoning_streams_then_folds_and_can_be_opened_or_hidden():
    gate = asyncio.Event()
    thought = event("REASONING_MESSAGE_CHUNK", messageId="t", delta="pondering deeply")
    async with chat([STARTED, thought, gate, text("Answer"), FINISHED]) as ui:
        await ui.say("think")
        await ui.see("Thinking…", "pondering deeply")
        gate.set()
        await ui.see("Thought for", "Answer")
        await ui.gone("pondering")
        await ui.click("Thought for")
        await ui.see("pondering deeply")
        await ui.say("/reasoning")
        await ui.gone("Thought for")


async def test_a_card_goes_through_its_states_and_expands_by_keyboard():
    gates = [asyncio.Event() for _ in range(2)]
    start, _, end, done = tool("search", {}, "\n".join(f"hit {n}" for n in range(9)), id="c")
    first, rest = (event("TOOL_CALL_ARGS", toolCallId="c", delta=delta) for delta in ('{"q": "ca', 'ts"}'))
    async with chat([STARTED, start, first, gates[0], rest, end, gates[1], done, FINISHED]) as ui:
        await ui.say("go")
        await ui.see('search({"q": "ca)', "writing")
        gates[0].set()
        await ui.see('search(q="cats")  • running')
        gates[1].set()
        await ui.see("✓ done", "hit 4", "the start of 9 lines")
        assert "hit 8" not in ui.screen()
        await ui.press("shift+tab", "enter")
        await ui.see("q: cats")
        await ui.press("ctrl+end")
        await ui.see("hit 8")


async def test_keys_in_one_burst_act_in_order():
    async with chat("ok") as ui:
        ui.burst(
            *"wrong", "ctrl+u", *"rigt", "left", "h", "end", "ctrl+j", *"two", "shift+enter", "3", "enter", *"draft"
        )
        await ui.until(lambda: said(ui) == ["right\ntwo\n3"] and ui.app.prompt.text == "draft")
        await ui.press("up")
        assert ui.app.prompt.text == "right\ntwo\n3"
        await ui.press("down")
        assert ui.app.prompt.text == "draft"


async def test_what_is_typed_or_pasted_at_a_card_goes_to_the_prompt():
    async with chat(run(tool("f", {}, "ok"))) as ui:
        await ui.turn("go")
        await ui.press("shift+tab")
        ui.burst(*"hello there")
        await ui.until(lambda: ui.app.prompt.text == "hello there")
        await ui.press("shift+tab")
        ui.app.post_message(events.Paste("!"))
        await ui.until(lambda: ui.app.prompt.text == "hello there!")


async def test_a_long_traceback_shows_its_cause():
    traceback = "Traceback\n" + "  a frame\n" * 40 + "KeyError: "
    failed = result("c", traceback + "tool", rawEvent={"status": "error"})
    async with chat(
        [STARTED, tool("f", {}, id="c"), failed, event("RUN_ERROR", message=traceback + "run")], size=(80, 40)
    ) as ui:
        await ui.turn("go")
        await ui.see("KeyError: tool", "KeyError: run")


async def test_a_paste_stays_whole_and_is_not_sent():
    async with chat("ok") as ui:
        ui.app.post_message(events.Paste("one\r\n\ttwo\r/quit\n"))
        await ui.see("/quit")
        assert inputs(ui) == []
        await ui.press("enter")
        await ui.until(lambda: said(ui) == ["one\n\ttwo\n/quit\n"])


async def test_commands_complete_and_a_mistyped_one_is_not_sent():
    async with chat("ok") as ui:
        await ui.say("/hlep")
        await ui.toast("Did you mean /help?")
        assert ui.app.prompt.text == "/hlep"
        await ui.press("ctrl+u", "/", "h")
        await ui.see("the commands and keys")
        await ui.press("tab", "enter")
        await ui.see("send the last message again")
        await ui.turn("/etc/hosts is a file")
        await ui.turn("//help")
        assert said(ui) == ["/etc/hosts is a file", "/help"]


@pytest.mark.parametrize("command", ["/new", "/clear"])
async def test_a_new_thread_stops_the_run_and_forgets(command):
    async with chat([STARTED, text("old words")[:2], asyncio.Event()], "fresh") as ui:
        await ui.say("first")
        await ui.see("old words")
        ui.burst(*command, "enter", *"second", "enter")
        await ui.see("fresh")
        assert "old words" not in ui.screen()
        assert (len(inputs(ui)[1].messages), inputs(ui)[1].thread_id != inputs(ui)[0].thread_id) == (1, True)


async def test_a_message_typed_during_a_run_waits_and_comes_back_if_the_run_fails():
    gates = [asyncio.Event(), asyncio.Event()]
    async with chat(
        [STARTED, gates[0], text("one"), FINISHED], [STARTED, gates[1], event("RUN_ERROR", message="boom")]
    ) as ui:
        for message in ("a", "b", "c"):
            await ui.say(message)
        await ui.see("2 messages queued")
        gates[0].set()
        await ui.see("1 message queued")
        gates[1].set()
        await ui.until(lambda: ui.app.prompt.text == "c")
        assert said(ui) == ["a", "b"]


async def test_a_failure_shows_its_fix_and_retry_sends_the_message_again():
    async with chat([TransportError("Cannot connect", "refused [/x]", "Start it.")], "back") as ui:
        await ui.turn("hello")
        await ui.see("✗ Cannot connect", "refused [/x]", "→ Start it.", "not sent", "● failed")
        await ui.turn("/retry")
        await ui.see("back")
        assert [message.content for message in inputs(ui)[1].messages] == ["hello"]


async def test_with_no_backend_at_the_default_url_it_points_to_the_demo(monkeypatch):
    url = f"http://127.0.0.1:{closed_port()}/agent"
    monkeypatch.setattr("gentui.tui.shell.connection.DEFAULT_URL", url)
    async with driving(GentuiApp(Launch(load_settings({"url": url})))) as ui:
        await ui.turn("hello")
        await ui.see("Connection refused", "gentui --demo")


async def test_a_target_that_cannot_be_opened_says_so_at_once():
    async with driving(GentuiApp(Launch(load_settings({"url": "nothing://here"})))) as ui:
        await ui.see("nothing://here is not a target")


async def test_every_awkward_stream_shows_and_the_next_message_works():
    with stress_backend() as server:
        async with driving(GentUI(HttpClient(server.url)).build(), (100, 50)) as ui:
            for name in AWKWARD:
                await ui.say("/new")
                await ui.gone("DONE")
                await ui.turn(name)
                await ui.see("ENDMARK")
                assert "\x1b" not in ui.screen()
                await ui.turn("turn 1")
                await ui.see("DONE1X")


def numbered(count):
    return run([frame for n in range(count) for frame in text(f"Message {n}.")])


async def test_a_long_thread_keeps_few_widgets_and_pages_without_a_jump():
    async with chat(numbered(2000)) as ui:
        await ui.turn("go")
        await ui.see("Message 1999.")

        def numbers():
            return [int(row.split()[2].rstrip(".")) for row in ui.rows() if row.startswith(" ● Message")]

        for key, sign in [("pageup", -1)] * 8 + [("pagedown", 1)] * 5:
            before = numbers()
            await ui.press(key)
            await ui.until(lambda before=before: numbers() != before)
            await ui.settle()
            assert numbers() == list(range(numbers()[0], numbers()[-1] + 1))
            assert (numbers()[0] - before[0]) * sign in (8, 9)
            assert len(ui.app.view.transcript.children) < 50
        await ui.press("ctrl+home")
        await ui.see("Message 0.", "Gentui")
        await ui.press("ctrl+end")
        await ui.see("Message 1999.")


async def test_the_view_follows_until_the_reader_scrolls_up():
    gate = asyncio.Event()
    async with chat(
        [*numbered(60)[:-1], gate, [frame for n in range(200) for frame in text(f"Later {n}")], FINISHED]
    ) as ui:
        await ui.say("go")
        await ui.see("Message 59.")
        await ui.settle()
        await ui.press("pageup")
        await ui.see("^end newest")
        await ui.settle()
        held = [row[:40] for row in ui.rows()[:18]]
        gate.set()
        await ui.see("● done")
        await ui.settle()
        assert [row[:40].rstrip() for row in ui.rows()[:18]] == [row.rstrip() for row in held]
        await ui.press("ctrl+end")
        await ui.see("Later 199")


async def test_selected_text_is_copied_without_gutters_or_wraps():
    sentence = "Begin " + "wide 漢字 words " * 8 + "end."
    async with chat(f"{sentence}\n\n```\n  indented(1)\n```\n\nlast") as ui:
        await ui.turn("go")
        x, y = ui.find("last")
        await ui.pilot.mouse_down(offset=ui.find("Begin"))
        await ui.pilot.hover(offset=(x + 2, y))
        await ui.pilot.mouse_up(offset=(x + 2, y))
        await ui.press("ctrl+c")
        await ui.toast("Copied")
        assert ui.app.clipboard == f"{sentence}\n\n  indented(1)\n\nlas"


async def test_a_selection_holds_the_view_still_until_it_is_copied():
    gate, never = asyncio.Event(), asyncio.Event()
    later = [frame for n in range(200) for frame in text(f"Later {n}")]
    async with chat([*numbered(30)[:-1], gate, later, never]) as ui:
        await ui.say("go")
        await ui.see("Message 29.")
        await ui.settle()
        await ui.click("Message 28.", times=2)
        await ui.until(ui.app.screen.get_selected_text)
        gate.set()
        await ui.until(lambda: len(ui.app.session.conversation.items) > 230)
        await ui.settle()
        await ui.press("ctrl+c")
        assert (ui.app.clipboard, ui.app.session.busy) == ("Message 28.", True)
        await ui.see("Later 199")


async def test_the_scrollbar_stands_for_the_whole_thread():
    async with chat(numbered(1000)) as ui:
        await ui.turn("go")
        bar = ui.app.view.transcript.vertical_scrollbar
        for share, wanted in (
            (0.5, r"Message (49|50)\d\."),
            (0, "Message 0"),
            (0.8, r"Message (79|80)\d\."),
            (1, "999"),
        ):
            bar.post_message(ScrollTo(y=bar.window_virtual_size * share))
            await ui.until(lambda wanted=wanted: re.search(wanted, ui.screen()))
            await ui.settle()
            await (ui.see if share < 1 else ui.gone)("^end newest")
            assert bar.position / bar.window_virtual_size == pytest.approx(share, abs=0.02)


async def test_a_new_thread_gives_a_queued_message_back():
    async with chat([STARTED, asyncio.Event()]) as ui:
        for message in ("first", "queued", "/new"):
            await ui.say(message)
        await ui.until(lambda: ui.app.prompt.text == "queued" and not ui.app.session.busy)


async def test_only_web_links_open_and_only_on_a_click(monkeypatch):
    async with chat("[docs](https://example.test/a) and [app](ssh://example.test)") as ui:
        opened = []
        monkeypatch.setattr(ui.app, "open_url", opened.append)
        await ui.turn("go")
        await ui.click("app (")
        await ui.toast("Only web and mail links")
        await ui.click("docs")
        await ui.until(lambda: opened == ["https://example.test/a"])


async def test_resizing_and_every_theme_redraw_the_text():
    async with chat(
        run(text("word " * 14 + "`code` end"), tool("show_chart", {"series": [{"values": [1, 2]}]}, "ok")),
        size=(100, 40),
    ) as ui:
        await ui.turn("go")
        await ui.see("word " * 14 + "code end")
        before = ui.style_at("code").color
        await ui.say("/theme CLAUDE")
        await ui.until(lambda: ui.style_at("code").color != before)
        for theme in ("ansi-dark", "ansi-light", "nord", "gentui-light"):
            await ui.say(f"/theme {theme}")
            await ui.settle()
        await ui.pilot.resize_terminal(12, 6)
        await ui.settle()
        await ui.pilot.resize_terminal(50, 40)
        await ui.see("word code end")
        assert "word " * 14 not in ui.screen()


async def test_the_theme_picker_previews_and_esc_takes_it_back():
    async with chat("ok") as ui:
        await ui.say("/theme")
        await ui.see("dracula")
        await ui.press(*"nor")
        await ui.until(lambda: ui.app.theme == "nord")
        await ui.press("escape")
        await ui.until(lambda: ui.app.theme == "gentui")
        await ui.say("/theme")
        await ui.see("dracula")
        ui.burst(*"claude", "enter")
        await ui.until(lambda: ui.app.theme == "claude" and len(ui.app.screen_stack) == 1)
        await ui.say("/theme nrod")
        await ui.toast("Did you mean nord?")


async def test_the_look_settings():
    config = Config(title="Acme [x]", subtitle="helper", placeholder="Ask away", welcome="At {url} {other}", logo=False)
    config.show_time, config.time_format, config.dev_pane = True, "at %Y", True
    config.themes, config.theme = {"mine": {"primary": "#0000ff", "dark": False}}, "mine"
    async with chat(
        run(text("hi"), usage=[{"inputTokens": 1200, "outputTokens": 5}]), config=config, size=(120, 30)
    ) as ui:
        await ui.see("Acme [x]  helper", "Ask away", "At ScriptedClient {other}", "Inspector")
        await ui.turn("go")
        await ui.see("at 20", "↑1,200 ↓5 tokens")
        assert ("█" in ui.screen(), ui.style_at("❯").color.triplet.blue > 250) == (False, True)


async def test_the_users_css_restyles_what_it_names_and_reloads():
    def rules(color):
        selectors = ".user, .assistant, .thinking, .error, ToolWidget, #prompt"
        return f"\ufeff{selectors} {{ color: {color}; }}\r\n#chat {{ background: #010203; }}"

    def colors():
        return {
            ui.style_at(word).color.triplet
            for word in ("mine", "theirs", "Thought", "The agent failed", "lookup", "typed")
        }

    Path("my.tcss").write_text(rules("#ff0000"), encoding="utf-8")
    thought = event("REASONING_MESSAGE_CHUNK", messageId="t", delta="hm")
    script = [STARTED, thought, text("theirs"), tool("lookup", {}, "ok"), event("RUN_ERROR", message="x")]
    async with chat(script, css="my.tcss", size=(80, 40)) as ui:
        await ui.turn("mine")
        await ui.press(*"typed")
        await ui.see("typed")
        assert (colors(), ui.style_at("theirs").bgcolor.triplet) == ({(255, 0, 0)}, (1, 2, 3))
        for mistake in (".user {\n  colour: red; }", ".user { color: $nothing; }", "{{{"):
            ui.app.clear_notifications()
            Path("my.tcss").write_text(mistake)
            await ui.toast("my.tcss was not loaded: Line")
        assert colors() == {(255, 0, 0)}
        Path("my.tcss").write_text(rules("#00ff00"), encoding="utf-8")
        await ui.until(lambda: colors() == {(0, 255, 0)})


async def test_a_structured_result_is_shown_as_it_came():
    async with chat(run(result={"file": "pkg/__init__.py", "sum": "2*3*4"})) as ui:
        await ui.turn("go")
        await ui.see('"file": "pkg/__init__.py"', '"sum": "2*3*4"')


async def test_a_users_border_around_the_panes_is_drawn_whole():
    Path("frame.tcss").write_text("#panes { border: round red; }")
    async with chat("hi", css="frame.tcss") as ui:
        await ui.until(lambda: [row[:1] for row in ui.rows()[:3]] == ["╭", "│", "│"])


async def test_the_key_hints_come_back_when_a_dialog_closes():
    async with chat("hi") as ui:
        await ui.say("/theme")
        await ui.see("─ Theme")
        await ui.gone("enter send")
        await ui.press("escape")
        await ui.see("enter send")
