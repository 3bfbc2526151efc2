"""The trace of a turn, compared with the bodies that the model's server received."""

import json

import httpx
import pytest

from gentui.cli import main as gentui
from gentui_core import Answer, ToolCall
from gentui_core.spans.tokens import Tokens
from tests.interop.own_servers import listening
from tests.strands.helpers import Recorder
from tests.support.traces import model_calls, spans_of
from tests.uv_agent.harness import APIS, KEY, until, write
from tests.uv_agent.model_server import Cut, Status
from tests.uv_agent.provider_rules import picture
from tests.uv_agent.wire_formats import Say

IMAGE = picture((4, 4), "GIF")
PROMPT_KEYS = ("model", "instructions", "system", "input", "messages", "tools")


def system_of(request):
    body = request.body
    if request.api == "chat_completions":
        return body["messages"][0]["content"]
    return body.get("instructions") or body["system"]


def tools_of(request):
    tools = [tool.get("function", tool) for tool in request.body.get("tools", [])]
    return [(tool["name"], tool["description"], tool.get("parameters") or tool["input_schema"]) for tool in tools]


def parts_of(call, kind):
    return [part for message in call.messages for part in message["parts"] if part["type"] == kind]


def pairs_of(call):
    """A span's messages in the form of `Request.pairs`."""
    for message in call.messages:
        for part in message["parts"]:
            if part["type"] == "tool_call":
                yield "call", part["id"], None
            elif part["type"] == "tool_call_response":
                yield "result", part["id"], part["response"]
            elif part["type"] == "text" and message["role"] == "user":
                yield "user", None, part["content"]


def assert_traced_as_received(agent):
    assert [span.note for span in spans_of(agent.session) if span.note] == []
    for call, request in zip(model_calls(agent.session), agent.model.requests, strict=True):
        assert call.name == call.model == request.body["model"]
        assert call.system == system_of(request)
        assert list(pairs_of(call)) == list(request.pairs())
        assert [tuple(tool.values()) for tool in call.tools] == tools_of(request)
        assert call.settings == {key: value for key, value in request.body.items() if key not in PROMPT_KEYS}


def tree(session):
    spans = {span.id: span for span in spans_of(session)}
    return [(span.kind, span.name, span.parent and spans[span.parent].name) for span in spans.values()]


@pytest.mark.parametrize(
    ("api", "finish_reason", "cache_write"),
    [("responses", "completed", 0), ("chat_completions", "stop", 0), ("anthropic_messages", "end_turn", 5)],
)
async def test_the_trace_is_what_the_provider_received(agent, model, api, finish_reason, cache_write):
    agent.configure(levels={api: {"params": {"temperature": 0.25, "model": "renamed"}}})
    write("a.gif", IMAGE)
    arguments = {"code": "import uv_agent_runtime; uv_agent_runtime.look_at('a.gif')"}
    model.play(Status(503, headers={"retry-after": 0}), Say("Looking.", [arguments], reasoning="Hm."), Say("Seen."))
    await agent.say("look", level=api)
    turn, refused, calling, script, answering = spans_of(agent.session)
    assert [span.parent for span in (turn, refused, calling, script, answering)] == [None, *[turn.id] * 4]
    assert ("503" in refused.error, refused.output, refused.tokens) == (True, [], None)

    reasoning, text, call = calling.output[0]["parts"]
    assert (reasoning["content"], text["content"], call["arguments"]) == ("Hm.", "Looking.", arguments)
    assert parts_of(answering, "reasoning") + parts_of(answering, "tool_call") == [reasoning, call]
    assert text in parts_of(answering, "text")
    assert parts_of(answering, "blob") == [{"type": "blob", "mime_type": "image/gif", "size": len(IMAGE)}]
    assert answering.tokens == Tokens(input=100, output=10, cached=40, cache_write=cache_write, reasoning=3)
    assert (answering.finish_reason, answering.settings["temperature"]) == (finish_reason, 0.25)
    times = [calling.start, calling.first_token, calling.end, script.start, script.end, answering.start, turn.end]
    assert times == sorted(times)
    assert [use.is_one_call for use in agent.session.spans.turns[0].model_uses()] == [True, True]

    # Another API gets the history converted, with other ids.
    await agent.say("again", level=APIS[APIS.index(api) - 1])
    assert_traced_as_received(agent)


async def test_a_summary_is_a_call_of_its_own(agent, model):
    model.play(Say("word " * 9000, input_tokens=9000), Status(400, {"error": {"code": "context_length_exceeded"}}))
    await agent.say("one")
    await agent.say("two")
    assert_traced_as_received(agent)
    assert tree(agent.session)[3:] == [
        ("model", "m", "uv-agent"),
        ("step", "summary", "uv-agent"),
        ("model", "m", "summary"),
        ("model", "m", "uv-agent"),
    ]


async def test_only_a_script_that_ran_has_a_span_and_it_is_in_the_run_that_approved_it(agent, model):
    agent.configure(runner={"approval": "ask"})
    model.play(Say(calls=["not JSON", {"code": "print(1)"}, {"code": "raise SystemExit(3)"}]))
    await agent.say(status="interrupt")
    session = agent.session
    for decision in ("reject", "approve"):
        session.answer(session.questions[0], Answer(decision))
        await session.resume()
    (script,) = [span for span in spans_of(session) if span.kind == "tool"]
    card = [item for item in session.conversation.items if isinstance(item, ToolCall)][-1]
    assert (script.call_id, script.run_id, script.error) == (card.id, session.last_run.id, "Exit code 3.")
    assert [span for span in spans_of(session) if span.error or span.end is None] == [script]
    assert model_calls(session)[0].output[0]["parts"][0]["arguments"] == "not JSON"
    assert_traced_as_received(agent)


async def test_a_nested_agent_is_under_its_script(agent, model):
    await agent.output("import uv_agent_runtime; uv_agent_runtime.ask('help')")
    assert tree(agent.session)[2:5] == [
        ("tool", "run_python", "uv-agent"),
        ("agent", "ask", "run_python"),
        ("model", "m", "ask"),
    ]
    assert_traced_as_received(agent)


async def test_a_call_that_hangs_can_be_studied_and_stopping_it_is_no_failure(agent, model):
    model.play(Cut(Say("Half a reply"), 2, hang=True))
    session = agent.start()
    session.send("go")
    await until(agent.texts)
    assert_traced_as_received(agent)
    session.stop()
    await session.wait()
    assert [(span.end, span.error) for span in spans_of(session)] == [(None, "")] * 2


async def test_a_key_reaches_no_span(agent, model):
    key = "sk-from-the-config-file"
    agent.configure(providers={"test": {"api_key": key, "params": {"user": key}}})
    seen = Recorder(agent.start())
    model.play(Say(f"I know {key}"), Status(401, {"error": {"message": f"Bad key {key}"}}))
    await agent.say(f"Mine are {key} and {KEY}")
    await agent.say(status="error")
    assert "Bad key [redacted]" in model_calls(agent.session)[1].error
    reports = repr([record for record in seen.records if hasattr(record, "span")])
    assert "I know [redacted]" in reports
    assert key not in reports
    assert KEY not in reports


@pytest.mark.parametrize(("name", "provider"), [("test", ""), ("OpenAI", "openai"), ("ollama", "ollama")])
async def test_a_provider_is_named_only_if_it_is_known(agent, model, name, provider):
    agent.configure(providers={name: {"base_url": f"{model.url}/v1"}}, models={"responses": {"provider": name}})
    await agent.say()
    assert model_calls(agent.session)[0].provider == provider


@pytest.mark.parametrize("command", [("uv-agent", "serve"), ("gentui", "serve", "agent.py")])
def test_a_server_sends_no_prompt_to_its_callers(agent, model, command):
    write("agent.py", "from uv_agent import UvAgentClient\nagent = UvAgentClient()")
    write("AGENTS.md", "A PRIVATE RULE")
    request = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "hello"}]}
    with listening(*command, "--token", "the-token") as url:
        headers = {"authorization": "Bearer the-token"}
        events = httpx.post(url, json=request, headers=headers, trust_env=False, timeout=60).text
    assert "RUN_FINISHED" in events
    assert "A PRIVATE RULE" in model.last.raw
    assert "A PRIVATE RULE" not in events
    assert json.dumps(system_of(model.last)[:40])[1:-1] not in events


def test_gentui_hosts_the_client_with_a_trace(agent, model, capfd):
    code = gentui(["run", "uv_agent:UvAgentClient", "-m", "hello", "--json"])
    out, err = capfd.readouterr()
    assert code == 0, err
    turn, call = json.loads(out)["trace"]
    assert (turn["name"], call["system"]) == ("uv-agent", system_of(model.last))
