import json

from gentui import GentUI
from gentui.tui.shell.inspector import log
from gentui_core import HttpClient
from gentui_core.client import trace
from tests.support.driver import driving
from tests.support.events import event, run, text, tool
from tests.support.stress import stress_backend
from tests.tui.conftest import chat

WIDE = (160, 40)


async def test_the_request_is_shown_without_its_secrets():
    with stress_backend() as server:
        client = HttpClient(server.url, token="sk-secret-1", headers={"X-Org": "acme"})
        app = GentUI(client, forwarded_props={"apiKey": "sk-secret-2"}).build()
        async with driving(app, WIDE) as ui:
            await ui.turn("turn 1")
            await ui.press("ctrl+d", "right")
            await ui.see("POST http://127.0.0.1", "200 OK", "TOOL_CALL_RESULT")
            await ui.press("home", "c", "down")
            assert json.loads(app.clipboard)["forwardedProps"] == {"apiKey": "[redacted]"}
            await ui.press("enter")
            await ui.see("authorization: [redacted]", "x-org: acme")


async def test_a_frame_is_filtered_opened_and_copied_exactly_as_sent():
    odd = '{ "type" :"CUSTOM","name":"n\\u00e9",  "value":{"deep":{"er":[1]}}}'
    async with chat(run(text("hello"), odd), size=WIDE) as ui:
        await ui.turn("go")
        await ui.say("/dev")
        await ui.click("Events")
        await ui.see("TEXT_MESSAGE_END")
        await ui.press("/", *"custom", "enter")
        await ui.gone("TEXT_MESSAGE_END")
        await ui.press("enter")
        await ui.see("frame 5", 'name: "né"', "0: 1")
        await ui.press("down", "down", "left")
        await ui.gone("0: 1")
        await ui.press("c")
        assert ui.app.clipboard == odd
        await ui.press("escape", "d")
        await ui.gone("Inspector")
        await ui.press("d")
        assert ui.app.prompt.text == "d"


async def test_a_trace_is_never_taken_for_a_run_or_a_frame():
    def script(input):
        trace("run", "warming up")
        trace("frame", "buffer is empty")
        return run(text("hello"))

    async with chat(script, dev_pane=True, size=WIDE) as ui:
        await ui.turn("go")
        await ui.click("Events")
        await ui.see("TEXT_MESSAGE_END")
        assert "run warming up" in ui.screen()
        assert "frame buffer is empty" in ui.screen()


async def test_warnings_state_and_figures():
    patches = [event("STATE_DELTA", delta=[{"op": op, "path": "/n", "value": 5}]) for op in ("replace", "add")]
    async with chat(run(patches, tool("lookup", {}, "ok"), usage=[{"totalTokens": 9}]), size=WIDE) as ui:
        await ui.turn("go")
        await ui.see("1 warning")
        await ui.press("ctrl+d", "right")
        await ui.see("!  2 STATE_DELTA")
        await ui.press("w", "enter")
        await ui.see("A patch did not apply", "Send a snapshot first")
        await ui.press("escape", "right")
        await ui.see("+ /n 5", '"n": 5')
        await ui.press("right")
        await ui.see("first token", "tokens: 9 total", "✓ lookup", "[patch-failed]")


async def test_a_run_of_deltas_is_one_row_that_opens():
    async with chat(run(text("one ", "two ", "three"), text("four")), size=WIDE) as ui:
        await ui.turn("go")
        await ui.press("ctrl+d", "right")
        await ui.see('TEXT_MESSAGE_CONTENT ×3 "one two three"', 'delta="four"')
        assert 'delta="two "' not in ui.screen()
        await ui.click("×3")
        await ui.see('delta="two "')
        await ui.press("c")
        assert [json.loads(line)["delta"] for line in ui.app.clipboard.splitlines()] == ["one ", "two ", "three"]
        await ui.press("enter")
        await ui.gone('delta="two "')


async def test_each_change_to_the_state_has_a_diff():
    first = {"cart": ["pen", "ink"], "user": {"tier": "free", "a/b": 1}, "paid": 0}
    second = {"cart": ["pad", "pen", "ink"], "user": {"tier": "gold"}, "paid": False}
    snapshots = [event("STATE_SNAPSHOT", snapshot=state) for state in (first, second)]
    delta = event("STATE_DELTA", delta=[{"op": "remove", "path": "/cart/1"}])
    async with chat(run(snapshots, delta), size=(160, 50)) as ui:
        await ui.turn("go")
        await ui.press("ctrl+d", "right", "right")
        await ui.see("Earlier changes")
        lines = [line.text for line in ui.app.inspector.page.entries]
        assert [line for line in lines if line.startswith(("+", "-"))] == [
            '- /cart/1 "pen"',
            '+ /cart/0 "pad"',
            '- /user/tier "free"',
            '+ /user/tier "gold"',
            "- /user/a~1b 1",
            "- /paid 0",
            "+ /paid false",
            '+ /cart ["pen","ink"]',
            '+ /user {"tier":"free","a/b":1}',
            "+ /paid 0",
        ]


async def test_its_memory_is_bounded_and_it_says_what_it_dropped(monkeypatch):
    monkeypatch.setattr(log, "MAX_ENTRIES", 50)
    monkeypatch.setattr(log, "MAX_CHARACTERS", 20_000)
    async with chat(run(text(*"x" * 100)), run(text(*["y" * 5000] * 10)), dev_pane=True, size=WIDE) as ui:
        await ui.turn("go")
        await ui.click("Events")
        await ui.see("50 entries · 56 older dropped", "×47")
        await ui.press("escape")
        await ui.turn("go")
        assert sum(len(entry.text) for entry in ui.app.side.log.entries) <= 20_000


async def test_it_moves_beside_or_under_the_chat_as_the_terminal_is_resized():
    async with chat("hi", size=(120, 40)) as ui:
        await ui.press("ctrl+d")
        await ui.until(lambda: ui.app.inspector.region.x == 60)
        await ui.pilot.resize_terminal(80, 24)
        await ui.until(lambda: (ui.app.inspector.region.x, ui.app.inspector.region.width) == (0, 80))
        await ui.pilot.resize_terminal(120, 40)
        await ui.until(lambda: ui.app.inspector.region.x == 60)
