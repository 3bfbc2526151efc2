"""What a Strands agent reports in the caller's process. tests/hosting/test_tracing.py has the contract."""

from dataclasses import replace

import httpx
import pytest
from pydantic import BaseModel
from strands import Agent, tool
from strands.agent.conversation_manager import SummarizingConversationManager
from strands.hooks import BeforeModelCallEvent
from strands.middleware import InvokeModelStage
from strands.models import BedrockModel
from strands.models.openai import OpenAIModel
from strands.models.routing import ModelRouter
from strands.types.exceptions import ContextWindowOverflowException

from gentui_core import UI_TOOLS, ToolCall
from gentui_core.spans.tokens import Tokens
from gentui_core.transport.asgi import create_app
from gentui_strands import StrandsAGUIAdapter
from tests.strands.helpers import Recorder, items, multiply
from tests.strands.test_model_errors import refusing
from tests.strands.test_teams import graph, node, team
from tests.support.serving import serving
from tests.support.strands_model import Call, ScriptedModel, Think
from tests.support.traces import as_history, model_calls, spans_of

MULTIPLY = Call("multiply", {"a": 2, "b": 3}, id="same")


class Verdict(BaseModel):
    is_good: bool


def tree(session):
    """Each span's name, with its parent's. Every span must have ended, and have been read in full."""
    spans = {span.id: span for span in spans_of(session)}
    assert [span.name for span in spans.values() if span.end is None or span.note] == []
    return [(span.name, span.parent and spans[span.parent].name) for span in spans.values()]


def tool_spans(session):
    return [span for span in spans_of(session) if span.kind == "tool"]


async def test_a_call_is_what_middleware_left_of_it(chat):
    def rewrite(context):
        messages = [{"role": "user", "content": [{"text": "Rewritten"}]}]
        return replace(context, messages=messages, system_prompt="Changed", tool_specs=[])

    agent = node("main", "Hello", system_prompt="Original", tools=[multiply])
    agent.add_middleware(InvokeModelStage.Input, rewrite)
    agent.model.update_config(temperature=0.5)
    session = chat(agent)
    await session.send("go")
    (call,) = model_calls(session)
    assert (call.system, as_history(call.messages), call.tools) == ("Changed", [["user", "Rewritten"]], [])
    assert (call.name, call.model, call.provider, call.settings) == ("scripted", "scripted", "", {"temperature": 0.5})
    assert call.finish_reason == "end_turn"


async def test_a_call_that_a_hook_answered_is_no_model_call(chat):
    agent = node("main", "Hello")
    agent.add_hook(lambda event: setattr(event, "cancel", "Not today"), BeforeModelCallEvent)
    session = chat(agent)
    await session.send("go")
    assert tree(session) == [("main", None)]


@pytest.mark.filterwarnings("ignore:The conversation_manager parameter")
async def test_a_failed_attempt_and_a_summary_are_calls(chat, monkeypatch):
    replies = ("One", "Two", ["Half", ContextWindowOverflowException("too long")], "The summary", "Three")
    manager = SummarizingConversationManager(summary_ratio=0.5, preserve_recent_messages=1)
    agent = node("main", *replies, conversation_manager=manager)
    # The summary becomes a user's message, beside another.
    monkeypatch.setattr("tests.support.strands_model.check_history", lambda messages: None)
    session = chat(agent)
    for text in "abc":
        await session.send(text)
    calls = model_calls(session)
    assert [as_history(call.output)[0][1] for call in calls] == ["One", "Two", "Half", "The summary", "Three"]
    assert [len(call.messages) for call in calls] == [len(messages) for messages in agent.model.seen]
    assert ["too long" in call.error for call in calls] == [False, False, True, False, False]
    assert tree(session)[-3:] == [("scripted", "main")] * 3


async def test_each_model_that_a_router_tries_is_a_call(chat):
    session = chat(Agent(name="main", model=ModelRouter([ScriptedModel(OSError("down")), ScriptedModel("Up")])))
    await session.send("go")
    assert [call.error for call in model_calls(session)] == ["OSError: down", ""]


async def test_a_model_that_passes_a_request_on_is_counted_once(chat):
    class Forgetful(ScriptedModel):
        async def stream(self, messages, *arguments, **options):
            async for chunk in super().stream(messages[-1:], *arguments, **options):
                yield chunk

    session = chat(Agent(model=Forgetful()))
    await session.send("one")
    await session.send("two")
    assert [as_history(call.messages) for call in model_calls(session)] == [[["user", "one"]], [["user", "two"]]]


async def test_a_reply_is_the_same_message_when_it_is_sent_back_and_an_image_is_only_named(chat):
    @tool
    def look() -> dict:
        """Look."""
        image = {"format": "png", "source": {"bytes": b"pixels"}}
        return {"status": "success", "content": [{"text": "Here"}, {"image": image}]}

    session = chat(node("main", [Think("Hm"), "Let ", "me look", Call("look")], "Seen", tools=[look]))
    await session.send("go")
    first, second = model_calls(session)
    assert [part["type"] for part in first.output[0]["parts"]] == ["reasoning", "text", "tool_call"]
    assert second.messages[1] == first.output[0]
    assert second.messages[2]["parts"][0]["response"][1] == {"type": "blob", "mime_type": "image/png", "size": 6}


@pytest.mark.parametrize("input_tokens", [50, 100])
async def test_cached_tokens_are_in_the_input_however_the_provider_counts(chat, input_tokens):
    cache = {"cacheReadInputTokens": 40, "cacheWriteInputTokens": 10}

    class Cached(ScriptedModel):
        async def stream(self, *arguments, **options):
            usage = {"inputTokens": input_tokens, "outputTokens": 5, "totalTokens": 105, **cache}
            yield {"messageStop": {"stopReason": "end_turn"}}
            yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}

    session = chat(Agent(model=Cached()))
    await session.send("go")
    assert model_calls(session)[0].tokens == Tokens(input=100, output=5, cached=40, cache_write=10)


async def test_a_forced_output_has_its_tool_choice(chat):
    session = chat(node("main", "Prose", Call("Verdict", {"is_good": True}), structured_output_model=Verdict))
    await session.send("go")
    free, forced = model_calls(session)
    assert "tool_choice" not in free.settings
    assert forced.settings["tool_choice"] == {"tool": {"name": "Verdict"}}


async def test_a_call_for_structured_output_alone_is_seen(chat):
    class Judge(ScriptedModel):
        async def structured_output(self, output_model, prompt, system_prompt=None, **options):
            yield {"output": output_model(is_good=True)}

    @tool
    async def judge() -> str:
        """Judge."""
        prompt = [{"role": "user", "content": [{"text": "Good?"}]}]
        return str([event async for event in Judge().structured_output(Verdict, prompt)])

    session = chat(node("main", Call("judge"), "Done", tools=[judge]))
    await session.send("go")
    call = model_calls(session)[1]
    assert as_history(call.messages + call.output) == [["user", "Good?"], ["assistant", '{"is_good":true}']]
    assert (call.parent, call.settings["output_schema"]["title"]) == (tool_spans(session)[0].id, "Verdict")


@pytest.mark.parametrize("kind", ["graph", "swarm"])
async def test_a_teams_nodes_are_its_agents_and_their_tools_have_their_cards(chat, kind):
    @tool
    async def broken() -> str:
        """Fail."""
        raise KeyError("no such order")

    session = chat(team(kind, node("second", Call("broken"), "Sorry", tools=[broken])))
    await session.send("go")
    name = kind.title()
    assert {(name, None), ("first", name), ("second", name), ("broken", "second")} <= set(tree(session))
    assert [span.call_id for span in tool_spans(session)] == [card.id for card in items(session, ToolCall)]
    assert 'raise KeyError("no such order")' in items(session, ToolCall)[-1].traceback


async def test_parallel_nodes_keep_their_own_calls(chat):
    nodes = [node(name, MULTIPLY, name, tools=[multiply]) for name in ("left", "right")]
    session = chat(graph(*nodes, edges=()))
    await session.send("go")
    owners = {card.id: card.owner.name for card in items(session, ToolCall)}
    names = {span.id: span.name for span in spans_of(session)}
    assert {span.call_id: names[span.parent] for span in tool_spans(session)} == owners
    assert sorted(owners.values()) == ["left", "right"]


async def test_an_agent_that_a_tool_makes_and_calls_is_under_that_tool(chat):
    @tool
    def consult() -> str:
        """Ask another agent."""
        return str(node("inner", MULTIPLY, "Six", tools=[multiply], callback_handler=None)("2*3"))

    session = chat(node("main", Call("consult", id="same"), "Done", tools=[consult]))
    await session.send("go")
    assert tree(session)[2:6] == [
        ("consult", "main"),
        ("inner", "consult"),
        ("scripted", "inner"),
        ("multiply", "inner"),
    ]
    outer, inner = tool_spans(session)
    assert (outer.call_id, outer.arguments, outer.result) == ("same", None, None)
    assert (inner.call_id, inner.arguments, inner.result) == ("", {"a": 2, "b": 3}, "6.0")
    assert len(session.spans.turns[0].model_uses()) == 4


async def test_the_clients_own_tool_has_no_span(chat):
    table = {"title": "T", "columns": ["x"], "rows": [[1]]}
    session = chat(node("main", Call("show_table", table), "Shown"), tools=UI_TOOLS)
    await session.send("go")
    assert tree(session) == [("main", None), ("scripted", "main")] * 2


async def test_a_key_in_a_models_config_reaches_no_span(chat):
    params = {"temperature": 0, "extra_headers": {"Authorization": "Bearer header-secret"}}
    with refusing(401, {"error": {"message": "Bad key-of-the-client or header-secret"}}) as url:
        model = OpenAIModel(client_args={"base_url": url, "api_key": "key-of-the-client"}, model_id="m", params=params)
        session = chat(Agent(model=model))
        seen = Recorder(session)
        await session.send("go")
    (call,) = model_calls(session)
    assert "Bad [redacted] or [redacted]" in call.error
    assert (call.settings["params"]["temperature"], call.provider) == (0, "")
    reports = repr([record for record in seen.records if hasattr(record, "span")])
    assert "key-of-the-client" not in reports
    assert "header-secret" not in reports


async def test_bedrock_is_named_as_its_prices_are(chat):
    with refusing(403, {"message": "No"}) as url:
        session = chat(Agent(model=BedrockModel(endpoint_url=url, model_id="us.anthropic.claude-x")))
        await session.send("go")
    (call,) = model_calls(session)
    assert (call.model, call.provider, call.note) == ("us.anthropic.claude-x", "aws", "")


async def test_nothing_is_reported_outside_our_runs_or_to_a_servers_callers(chat):
    agent = node("main", "Hello", system_prompt="A PRIVATE RULE")
    session = chat(agent)
    await session.send("go")
    assert str(await agent.invoke_async("again")) == "Hello\n"
    request = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "hello"}]}
    with serving(create_app(StrandsAGUIAdapter(agent))) as url:
        async with httpx.AsyncClient(trust_env=False) as http:
            response = await http.post(f"{url}/agent", json=request)
    assert "RUN_FINISHED" in response.text
    assert "A PRIVATE RULE" not in response.text
    assert len(model_calls(session)) == 1
