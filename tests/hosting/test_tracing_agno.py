"""What is particular to the trace of an Agno agent."""

import json

import pytest
from fastapi import FastAPI, Request, Response

from gentui_core import Answer, Session
from gentui_core.headless import take_turn
from gentui_core.spans.tokens import Tokens
from tests.hosting.environments import PROJECTS, make_project, needs_index
from tests.hosting.helpers import calls, say, write
from tests.hosting.test_tracing import assert_traced_as_received
from tests.support.serving import serving
from tests.support.traces import as_history, model_calls, spans_of, tools

pytestmark = needs_index

EXTRAS = ["openai==3.76.1", "openinference-instrumentation-agno==1.0.15", "opentelemetry-sdk==1.46.2"]
USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 50,
    "total_tokens": 150,
    "prompt_tokens_details": {"cached_tokens": 40},
    "completion_tokens_details": {"reasoning_tokens": 20},
}


@pytest.fixture(scope="module")
def project(shared, tmp_path_factory):
    return make_project("agno", tmp_path_factory.mktemp("agno"), shared)


@pytest.fixture
async def chat(project, clients):
    """Opens a Session on an agent of `traced.py`. All share one child."""
    sessions = []
    project.clear_log()

    def open(name):
        write(project.folder / "choice", name)
        sessions.append(Session(clients[project.target("traced.py:pick")]))
        return sessions[-1]

    yield open
    for session in sessions:
        assert [span.name for span in spans_of(session) if span.note or span.end is None] == []


def paths(session):
    """Each span as the names from its root to itself."""
    spans = {span.id: span for span in spans_of(session)}

    def path_of(span):
        return span.name if span.parent is None else f"{path_of(spans[span.parent])} > {span.name}"

    return [path_of(span) for span in spans.values()]


def order(*calls):
    return json.dumps(calls)


def delegations(*members):
    return order(*(["delegate_task_to_member", {"member_id": member, "task": "Go."}] for member in members))


def chat_api(bodies):
    """OpenAI's Chat Completions API. It streams a call of `multiply`, and then a reply."""
    app = FastAPI()

    @app.post("/chat/completions")
    async def complete(request: Request):
        bodies.append(await request.json())
        deltas = [{"role": "assistant", "content": "It is "}, {"content": "6."}]
        if bodies[-1]["messages"][-1]["role"] == "user":
            first = {"id": f"call_{len(bodies)}", "type": "function", "function": {"name": "multiply", "arguments": ""}}
            rest = [{"function": {"arguments": piece}} for piece in ('{"a": 2,', ' "b": 3}')]
            deltas = [{"tool_calls": [{"index": 0, **call}]} for call in (first, *rest)]
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        chunks.append({"choices": [], "usage": USAGE})
        head = {"id": f"reply_{len(bodies)}", "object": "chat.completion.chunk", "created": 1, "model": "gpt-4o"}
        frames = [f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks]
        return Response("".join(frames) + "data: [DONE]\n\n", media_type="text/event-stream")

    return app


async def check_the_real_client(framework, extras, folder, shared, host, monkeypatch):
    """Take a turn with `instrumented.py`, compare the trace with the requests, and return the user's own spans."""
    monkeypatch.delenv("OTEL_SDK_DISABLED")
    project = make_project(framework, folder, shared)
    requirements = (PROJECTS / framework / "requirements.txt").read_text().split()
    project.use_environment(requirements + extras, shared)
    bodies = []
    with serving(chat_api(bodies)) as url:
        write(folder / "url", url)
        session = host(project.target("instrumented.py"))
        assert await say(session, "two threes") == "It is 6."
    assert paths(session) == ["mine", "mine > gpt-4o", "mine > multiply", "mine > gpt-4o"]
    for call, body in zip(model_calls(session), bodies, strict=True):
        assert call.system == body["messages"][0]["content"]
        assert [message["role"] for message in call.messages] == [message["role"] for message in body["messages"][1:]]
        assert call.tools[0]["parameters"] == body["tools"][0]["function"]["parameters"]
        assert (call.model, call.provider, call.settings["temperature"]) == ("gpt-4o", "openai", 0.5)
        assert call.tokens == Tokens(input=100, output=50, cached=40, reasoning=20)
        assert "dummy" not in json.dumps(call.settings)
    first, second = model_calls(session)
    assert first.output[0]["parts"][0]["arguments"] == {"a": 2, "b": 3}
    assert first.output == second.messages[1:2]
    return (folder / "own.log").read_text().splitlines()


async def test_a_real_client_is_traced_beside_the_users_own_tracing(tmp_path, shared, host, monkeypatch):
    own = await check_the_real_client("agno", EXTRAS, tmp_path, shared, host, monkeypatch)
    assert own == ["OpenAIChat.ainvoke_stream", "multiply", "OpenAIChat.ainvoke_stream", "mine.arun"]


async def test_a_model_that_trims_for_its_base_class_is_counted_once_and_as_trimmed(chat, project):
    session = chat("trimming")
    await say(session, "hello")
    assert await say(session, "count") == "1"
    assert_traced_as_received(session, project)


async def test_a_compressed_result_is_traced_as_sent_with_the_call_that_compressed_it(chat):
    session = chat("compressing")
    await say(session, "tool")
    _, compression, last = model_calls(session)
    assert as_history(compression.output) == [["assistant", "about 5000"]]
    assert as_history(last.messages)[-1] == ["result", "about 5000"]


async def test_each_attempt_is_a_span(chat):
    session = chat("falling_back")
    await say(session, "hello")
    failure = "ModelProviderError: overloaded"
    attempts = [(call.name, call.error) for call in model_calls(session)]
    assert attempts == [("first", failure), ("first", failure), ("second", "")]
    assert not spans_of(session)[0].error


async def test_a_cached_reply_is_no_model_call(chat):
    for expected in (["agent", "model"], ["agent"]):
        session = chat("cached")
        assert await say(session, "hello") == "Hello, world!"
        assert [span.kind for span in spans_of(session)] == expected


@pytest.mark.parametrize(
    ("provider", "input", "output"), [("anthropic", 147, 50), ("google", 100, 70), ("openai", 100, 50)]
)
async def test_the_totals_include_cached_and_reasoning_tokens(chat, provider, input, output):
    session = chat(f"counted_by_{provider}")
    await take_turn(session, "where")
    (call,) = model_calls(session)
    assert call.provider == provider
    assert call.tokens == Tokens(input=input, output=output, cached=40, cache_write=7, reasoning=20)


async def test_the_settings_hold_the_schema_and_no_key(chat):
    session = chat("counted_by_anthropic")
    await take_turn(session, "where")
    (call,) = model_calls(session)
    assert call.settings.pop("response_format")["required"] == ["name"]
    assert call.settings == {"temperature": 0, "tool_choice": "none"}


async def test_an_image_is_only_its_size(chat):
    session = chat("with_tools")
    await take_turn(session, order(["draw", {}]))
    sent = [part for message in model_calls(session)[-1].messages for part in message["parts"]]
    assert {"type": "blob", "mime_type": "image/png", "size": 5} in sent


async def test_a_generator_that_fails_has_its_traceback(chat):
    session = chat("with_tools")
    await say(session, order(["count", {}]))
    assert 'raise ValueError("lost count")' in calls(session)[0].traceback


async def test_an_agent_that_a_tool_runs_is_under_it_with_its_own_calls(chat, project):
    session = chat("with_tools")
    await say(session, order(["ask_helper", {}]))
    assert_traced_as_received(session, project)
    assert "Agent > ask_helper > helper > multiply" in paths(session)
    outer, inner = tools(session)
    assert (outer.call_id, outer.arguments, outer.result) == (calls(session)[0].id, None, None)
    assert (inner.call_id, inner.arguments, inner.result) == ("", {"a": 125, "b": 42}, "5250")


@pytest.mark.parametrize("tool", ["run_workflow", "stream_workflow"])
async def test_a_workflow_has_its_steps(chat, tool):
    session = chat("with_tools")
    await say(session, order([tool, {}]))
    inside = {path.removeprefix(f"Agent > {tool} > press > ") for path in paths(session)}
    assert {"tidy", "left > left writer > scripted", "right > right writer > scripted"} <= inside


@pytest.mark.parametrize(("answer", "ran"), [("approve", [0, 1, 2]), ("reject", [0, 2])])
async def test_calls_with_one_id_each_have_their_own_card(chat, answer, ran):
    session = chat("repeating")
    await say(session, "go", answer)
    cards = calls(session)
    assert [span.call_id for span in tools(session)] == [cards[index].id for index in ran]
    assert ("removed a.txt" in cards[1].result.text) == (answer == "approve")
    assert [bool(card.traceback) for card in cards] == [False, False, True]


async def test_members_at_the_same_time_keep_their_own_spans_and_cards(chat, project):
    session = chat("team")
    run = await take_turn(session, delegations("ann", "bob"), lambda question: Answer("approve"))
    assert run.status == "success"
    spans = {span.id: span for span in spans_of(session)}
    shown = {call.id: (call.owner.name if call.owner else "leader", call.name) for call in calls(session)}
    assert {span.call_id: (spans[span.parent].name, span.name) for span in tools(session)} == shown
    assert len(shown) == 8
    assert len(model_calls(session)) == len(project.received())
    assert "leader > delegate_task_to_member > bob > multiply" in paths(session)


async def test_a_members_failure_is_its_own(chat):
    session = chat("team")
    await take_turn(session, delegations("refuser"))
    leader, member = [span for span in spans_of(session) if span.kind == "agent"]
    assert (leader.error, member.error) == ("", "InputCheckError: not today")
    assert "in refuse" in member.traceback
