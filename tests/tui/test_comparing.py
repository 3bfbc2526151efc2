"""`gentui A --vs B` in the app."""

import asyncio
import json
import re
from pathlib import Path

from gentui import plugins
from gentui.config.load import load_settings
from gentui.paths import state_folder
from gentui.tui.shell.app import GentuiApp
from gentui.tui.shell.launch import Launch, Role
from gentui_core import Answer, Emitter
from gentui_core.conversation.records import End, Received, Request
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from gentui_core.transport.asgi import create_app
from tests.support.driver import app_started_by, driving
from tests.support.events import STARTED, interrupt, result, run, text, tool
from tests.support.serving import serving
from tests.support.traces import TracedAgent


def side_by_side(first, second, size):
    def launch(client, letter):
        role = Role(letter, f"agent {letter}", [], [], keeps_threads_apart=letter == "B")
        return Launch(load_settings({"url": "in-process"}), client=client, role=role)

    both = launch(first, "A")
    both.versus = launch(second, "B")
    return driving(GentuiApp(both), size)


def asking(path):
    question = run(tool("delete", {"path": path}, id="c"), interrupts=[interrupt("i", "c")])
    return ScriptedClient(question, run(result("c", "ok"), text(f"Done with {path}.")))


def answers(client):
    return [entry.payload["approved"] for input in client.inputs for entry in input.resume or ()]


async def test_each_side_has_its_own_question_and_no_key_strays_to_the_other():
    a, b = asking("a.txt"), asking("b.txt")
    async with side_by_side(a, b, (120, 30)) as ui:
        await ui.say("clean")
        await ui.see("path: a.txt", "path: b.txt", "tab answer A", "^o side B", "^r diff")
        await ui.say("more")
        await ui.toast("Answer the agent first")
        await ui.press("ctrl+u")
        await ui.armed()
        for key in ("shift+tab", "tab"):
            for _ in range(6):
                await ui.press(key)
                assert ui.app.sides[1].view not in ui.app.focused.ancestors
        await ui.press("escape")

        await ui.answer("y")
        await ui.see("Done with a.txt.", "tab answer B")
        # The same keys again come before B's question can have been read.
        ui.burst("tab")
        await ui.until(lambda: ui.app.sides[1].view in ui.app.focused.ancestors)
        ui.burst("enter")
        await ui.settle()
        assert (answers(a), answers(b)) == ([True], [])

        # A click needs no second one to reach the side that is not active.
        await ui.press("ctrl+o")
        await ui.armed()
        await ui.click("Reject")
        await ui.see("Done with b.txt.", "Turn 1: both called delete")
        assert (answers(a), answers(b)) == ([True], [False])
        assert "tokens" not in ui.screen() and "$" not in ui.screen()


async def test_tabs_tell_of_the_hidden_side_and_esc_returns_a_message_once():
    never = asyncio.Event()
    a = ScriptedClient("First from A.", [STARTED, never], "Again from A.")
    b = ScriptedClient([ConnectionError("refused")], [STARTED, never], "Again from B.")
    async with side_by_side(a, b, (80, 24)) as ui:
        await ui.say("one")
        await ui.see("First from A.", "vs failed")
        assert re.match(r" A  agent A .*● done.* B  agent B .*● failed", ui.rows()[0])
        assert "refused" not in ui.screen()
        await ui.say("/retry")
        await ui.toast("Only B is retried")
        await ui.until(lambda: re.search(r"agent B .* running", ui.rows()[0]))
        await ui.say("two")
        await ui.say("three")
        await ui.see("1 message queued", "+2")
        await ui.press("escape")
        await ui.see("+1 held")
        await ui.settle()
        assert ui.app.prompt.text == "three"
        await ui.press("enter", "ctrl+o")
        await ui.see("Again from B.", "Turn 3: no tools")
        assert [input.messages[-1].content for input in b.inputs] == ["one", "one", "two", "three"]
        assert [input.messages[-1].content for input in a.inputs] == ["one", "two", "three"]


async def test_the_figures_the_diffs_and_the_inspectors():
    a, b = TracedAgent(), TracedAgent(system="You keep the big shop.\nNever guess.", model="unpriced")
    async with side_by_side(a, b, (80, 24)) as ui:
        await ui.press("ctrl+r")
        await ui.toast("There is nothing to compare yet")
        await ui.say("first")
        await ui.say("second")
        # Which form fits depends on how many digits the times have.
        summary = r"(#2 both|Turn 2: both called) lookup · \d.* 2,200 vs 2,200 tokens · \$0\.0\d+ vs \?"
        await ui.until(lambda: re.search(summary, ui.screen()))
        ui.app.clear_notifications()
        await ui.press("ctrl+r")
        await ui.see("turn 2 of 2", "Reply: the same", "Answer to second.")
        await ui.press("left", "tab")
        await ui.see("turn 1 of 2", "Prompt 1 of 2", "A You keep the shop.", "B You keep the big shop.", "user: first")
        assert ui.style_at("big").bgcolor != ui.style_at("You keep the big").bgcolor
        await ui.press("escape", "ctrl+d")
        await ui.see("Inspector of A", "claude-sonnet-4-5")
        await ui.press("ctrl+o")
        await ui.see("Inspector of B", "unpriced")
        assert ui.app.focused is ui.app.inspector.page
        await ui.pilot.resize_terminal(160, 45)
        await ui.see("Inspector of A", "Inspector of B")


class Echo:
    """A server that repeats its credentials, and any secret that it is told to know."""

    def __init__(self, name, knows):
        self.requests = []
        self.client = ScriptedClient(self._reply)
        self._name = name
        self._knows = knows
        self._app = create_app(self.client)

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            self.requests.append(str(scope["headers"]))
        await self._app(scope, receive, send)

    def _reply(self, input):
        emit = Emitter(input)
        return [
            emit.start(),
            emit.text(f"{self._name} heard {input.messages[-1].content}. {self._knows}"),
            emit.finish(),
        ]

    @property
    def all_it_got(self):
        return str([self.requests, self.client.inputs])


async def test_credentials_stay_apart_and_the_commands_and_plugins_act_on_the_right_sides():
    a, b = Echo("A", "bbb-token"), Echo("B", "aaa-token")
    events = []
    plugins.on_event("TEXT_MESSAGE_CONTENT")(lambda app, event: events.append(event.delta[0]))
    with serving(a) as url_a, serving(b) as url_b:
        flags = ["--token", "aaa-token", "-H", "X-Org: aaa-org", "--vs-token", "bbb-token", "--record", "rec.jsonl"]
        inputs = ["--props", '{"tier": "gold", "api_key": "aaa-key"}', "--context", "password=aaa-word"]
        async with driving(
            app_started_by(f"{url_a}/agent", "--vs", f"{url_b}/agent", *flags, *inputs), (140, 40)
        ) as ui:
            await ui.see("not sent here: the header", "X-Org")
            await ui.say('/state {"n": 1}')
            await ui.say("/context customer=u-42")
            await ui.say("one")
            await ui.see("A heard one.", "B heard one.", "Turn 1:")
            for input in (a.client.inputs[0], b.client.inputs[0]):
                assert (input.state, input.forwarded_props["tier"], input.context[-1].value) == (
                    {"n": 1},
                    "gold",
                    "u-42",
                )

            await ui.press("ctrl+o")
            # A switch that comes in the same burst must not overtake the secret.
            ui.burst(*'/props {"tier": "iron", "secret": "bbb-typed"}', "enter", "ctrl+o")
            await ui.toast("Only B gets")
            await ui.say("/side")
            await ui.say("/export_md b.md")
            await ui.toast("Wrote b.md")
            await ui.say("/state")
            await ui.see("State of B", "This changes B alone")
            await ui.press("escape")
            await ui.say("/edit 1 two")
            await ui.see("A heard two.", "B heard two.", "Turn 1:")
            assert a.client.inputs[1].forwarded_props == {"tier": "iron", "api_key": "aaa-key"}
            assert b.client.inputs[1].forwarded_props == {"tier": "iron", "secret": "bbb-typed"}
            await ui.press("ctrl+n")
            await ui.until(lambda: ui.app.clear_notifications() or "B heard one." in ui.screen())
            await ui.see("A heard one.")
            await ui.say("/threads two")
            await ui.see("Threads of B")
            await ui.press("enter")
            await ui.toast("The two threads do not have the same messages")
            ui.app.clear_notifications()
            await ui.press("ctrl+d")
            await ui.see("put otel = 4319 in")
            await ui.press("ctrl+d")

            await ui.app.new_thread()
            ui.app.submit_text("three", {"jwt": "aaa-plugin"})
            await ui.see("A heard three.", "B heard three.", "Turn 1:")
            assert ui.app.thread_id == a.client.inputs[2].thread_id != b.client.inputs[2].thread_id

    assert events == ["A", "A", "A"]
    secrets_of_a = {"aaa-token", "aaa-org", "aaa-key", "aaa-word", "aaa-plugin"}
    assert set(re.findall(r"[ab]{3}-[g-z][a-z]+", a.all_it_got)) == secrets_of_a
    assert set(re.findall(r"[ab]{3}-[g-z][a-z]+", b.all_it_got)) == {"bbb-token", "bbb-typed"}
    stored = [Path("rec-a.jsonl"), Path("rec-b.jsonl"), Path("b.md"), *state_folder().rglob("threads/*/*.jsonl")]
    assert len(stored) == 3 + 6
    for path in stored:
        assert "[redacted]" in path.read_text() and not re.search("(aaa|bbb)-token", path.read_text())


async def test_two_system_prompts_of_one_model_and_continue_reopens_each(monkeypatch):
    async def model(scope, receive, send):
        if scope["type"] != "http":
            return
        messages = json.loads((await receive())["body"])["messages"]
        choice = {
            "delta": {"content": f"Told {messages[0]['content']}, {len(messages)} messages"},
            "finish_reason": "stop",
        }
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
        await send({"type": "http.response.body", "body": f"data: {json.dumps({'choices': [choice]})}\n\n".encode()})

    with serving(model) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        command = ["openai://m", "--system", "terse", "--vs", "openai://m"]
        async with driving(app_started_by(*command, "--vs-system", "warm"), (120, 30)) as ui:
            await ui.say("one")
            await ui.see("A  openai://m · terse", "B  openai://m · warm", "Turn 1:")
        async with driving(app_started_by(*command, "--system", "warm", "--continue"), (120, 30)) as ui:
            await ui.see("Turn 1:")
            await ui.say("two")
            await ui.until(lambda: re.search("Told terse, 4 messages.*Told warm, 4 messages", ui.screen()))
            assert re.search("Told terse, 2 messages.*Told warm, 2 messages", ui.screen())


def record_two_turns(path, target=""):
    """The first turn took three seconds, around a wait of a minute for a rejection."""

    def said(id, content):
        return [{"id": id, "role": "user", "content": content}]

    def response(t, *steps, **fields):
        frames = [frame for step in run(*steps, **fields) for frame in (step if isinstance(step, list) else [step])]
        return [*(Received(t=t, data=json.dumps(frame)) for frame in frames), End(t=t)]

    journal = Journal(path, target=target)
    for record in [
        Request(t=100, thread_id="t", run_id="1", messages=said("u1", "clean @notes.txt")),
        *response(102, tool("delete", {"path": "x"}, id="c"), interrupts=[interrupt("i", "c")]),
        Request(t=162, thread_id="t", run_id="2", answers={"i": Answer("reject")}),
        *response(163, text("Left alone then."), usage=[{"inputTokens": 700, "outputTokens": 77}]),
        Request(t=200, thread_id="t", run_id="3", messages=said("u2", "bye")),
        *response(201, text("Goodbye then.")),
    ]:
        journal.record(record)
    journal.close()


async def test_a_test_saved_from_the_recorded_side_names_no_target():
    record_two_turns(Path("then.jsonl"))
    async with driving(app_started_by("demo", "--vs", "then.jsonl"), (160, 40)) as ui:
        await ui.say("hello")
        await ui.see("Left alone then.")
        await ui.press("ctrl+o")
        await ui.say("/save_test suite.yaml")
        await ui.see("this conversation is a recording")
        await ui.press("enter")
        await ui.toast("Saved")
    saved = Path("suite.yaml").read_text()
    assert "delete" in saved and "target" not in saved


async def test_a_recording_shows_what_it_did_then_and_offers_its_next_message():
    record_two_turns(Path("then.jsonl"))
    Path("notes.txt").write_text("private")
    client = ScriptedClient("Live reply.")
    with serving(create_app(client)) as url:
        async with driving(app_started_by(f"{url}/agent", "--vs", "then.jsonl"), (160, 40)) as ui:
            await ui.see("then.jsonl (recording)", "next recorded message: clean @notes.txt")
            assert "Left alone then." not in ui.screen()
            ui.burst("enter", "enter")
            await ui.see("✗ rejected", "Left alone then.", "no tools vs delete", "vs 3.0s", "? vs 777 tokens")
            assert client.inputs[0].messages[-1].content == "clean @notes.txt"
            assert "differs" not in ui.screen()
            await ui.see("next recorded message: bye")
            await ui.say("farewell")
            await ui.see("Goodbye then.", "Your message 2 differs from the recorded one", "vs 1.0s")
            await ui.say("more")
            await ui.see("The recording has ended, so it has no reply to message 3.")
            await ui.press("ctrl+o")
            await ui.say("/edit 2 bye")
            await ui.gone("differs")
            await ui.see("Goodbye then.", "Turn 2:")
            await ui.say("/new")
            await ui.gone("Left alone then.")
            await ui.see("next recorded message: clean")
    # A Python agent was still loading in the second before its first event.
    record_two_turns(Path("hosted.jsonl"), target="/project/agent.py")
    async with driving(app_started_by("then.jsonl", "--vs", "hosted.jsonl"), (160, 40)) as ui:
        await ui.see("Turn 2: no tools · 1.0s vs 0ms")
        assert "enter send" not in ui.screen()
        await ui.say("hello")
        await ui.toast("Both sides are recordings")
