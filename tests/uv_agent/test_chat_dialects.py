"""Threads on Chat Completions servers that hold their vendors' rules. All have one host, and no vendor's name."""

import base64
import itertools
import json
import random

import ag_ui.core as ag
import pytest

from gentui_core import Answer, FrontendTool, ModelClient, Notice, Session
from gentui_core.models.chat_messages import ChatMessages
from gentui_core.models.dialect import Dialect
from tests.uv_agent.chat_vendors import deepseek, gemini, mistral, no_unknown_fields, replies_in, serve
from tests.uv_agent.harness import until, write
from tests.uv_agent.model_server import Cut, Request, Status
from tests.uv_agent.test_chat_replies import CALL, CHAT, stream
from tests.uv_agent.wire_formats import Say
from uv_agent.client import engine_of

IDLE = {"script_id": "scr_none"}
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


def reasoning_sent(request):
    return [reply.get("reasoning_content") for reply in replies_in(request)]


def assert_each_begins_with_the_last(requests):
    for earlier, later in itertools.pairwise(requests):
        assert later.raw.startswith(earlier.raw.removesuffix("]}"))


async def test_deepseek_gets_reasoning_on_every_reply(agent, model):
    refused = serve(model, deepseek, Say("Hi", reasoning="one"), Say(calls=[IDLE]), Say("Seen", reasoning="two"))
    await agent.say(level=CHAT)
    await agent.say(level=CHAT)
    await agent.restart()
    await agent.say(level=CHAT)
    assert (reasoning_sent(model.last), refused) == (["one", " ", "two"], [])
    assert_each_begins_with_the_last(model.requests)


async def test_deepseek_refuses_another_levels_replies_only_once(agent, model):
    refused = serve(model, deepseek, Say("Hi", [IDLE], "PRIVATE"), Say("Seen"), Say(calls=[IDLE]))
    await agent.say(level="anthropic_messages")
    await agent.say(level=CHAT)
    await agent.say(level=CHAT)
    assert (reasoning_sent(model.last), len(refused), len(agent.notices)) == ([" "] * 4, 1, 1)
    assert_each_begins_with_the_last(model.requests[3:])


async def test_deepseek_gets_the_reasoning_of_a_reply_that_was_stored_without_it(agent, model):
    serve(model, deepseek, Say("Hi", reasoning="one"))
    await agent.say(level=CHAT)
    await agent.restart()
    stored = agent.thread_file.read_text()
    agent.thread_file.write_text(stored.replace(',"reasoning_content":"one"', ""))
    assert agent.records("reply")[0]["native"] == [{"role": "assistant", "content": "Hi"}]
    await agent.say(level=CHAT)
    assert reasoning_sent(model.last) == ["one"]


async def test_a_server_that_refuses_the_reasoning_that_it_sent_gets_it_no_more(agent, model):
    refused = serve(model, no_unknown_fields, Say(calls=[IDLE], reasoning="one"), Say("Seen", reasoning="two"))
    await agent.say(level=CHAT)
    await agent.say(level=CHAT)
    assert (reasoning_sent(model.last), len(refused)) == ([None, None], 1)


async def test_a_refusal_that_the_new_form_does_not_cure_ends_the_turn(agent, model):
    model.default = Status(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    await agent.say(level=CHAT, status="error")
    assert len(model.requests) == 2


async def test_gemini_takes_over_a_turn_that_another_level_began(agent, model):
    agent.configure(runner={"approval": "ask"})
    signed = CALL | {"extra_content": {"google": {"thought_signature": "real"}}}
    refused = serve(model, gemini, Say(calls=[{"code": "1"}, IDLE]), stream({"tool_calls": [signed]}))
    await agent.say(status="interrupt")
    engine_of(agent.session.client).choose_level(CHAT)
    agent.session.answer(agent.session.questions[0], Answer("reject"))
    assert (await agent.session.resume()).status == "success"

    calls = [call for reply in replies_in(model.last) for call in reply["tool_calls"]]
    stand_in = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert [call.get("extra_content") for call in calls] == [stand_in, None, signed["extra_content"]]
    assert len(refused) == 1


async def test_mistral_takes_a_thread_with_another_levels_calls_a_stop_and_a_compaction(agent, model):
    replies = [Say("Hi", [IDLE, IDLE], "PRIVATE"), Say("Seen"), stream({"tool_calls": [CALL]}), Cut(Say(), 0, True)]
    too_long = Status(400, "Prompt is too large for model with 32768 maximum context length")
    refused = serve(model, mistral, *replies, Say("word " * 9000, input_tokens=9000), too_long)
    await agent.say("one", level="anthropic_messages")
    turn = agent.session.send("two", {"level": CHAT})
    await until(lambda: len(model.requests) == 4)
    agent.session.stop()
    await turn
    await agent.say("three", level=CHAT)
    assert_each_begins_with_the_last(model.requests[2:])
    await agent.say("four", level=CHAT)
    assert (refused, len(agent.records("compaction"))) == ([], 1)
    assert "four" in model.last.items[1]["content"]


async def test_mistral_takes_an_image_and_a_queued_message_after_a_result(agent, model):
    write("a.gif", PIXEL)
    arguments = json.dumps({"code": "import uv_agent_runtime; uv_agent_runtime.look_at('a.gif')"})
    look = stream({"tool_calls": [CALL | {"function": {"name": "run_python", "arguments": arguments}}]})
    inbox = engine_of(agent.start().client).inbox("thr_test")
    model.play(lambda _: inbox.add_message("also this") or look)
    refused = serve(model, mistral)
    await agent.say(level=CHAT)
    assert refused == []
    assert [part["type"] for part in model.last.items[-1]["content"]] == ["text", "image_url", "text"]
    assert model.last.said[-1] == "also this"


def test_any_history_goes_in_mistrals_order_with_nothing_lost():
    rng = random.Random(0)
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    for _ in range(150):
        history = ChatMessages(Dialect())
        texts = [f"<{number}>" for number in range(8)]
        for text in texts:
            result = {"role": "tool", "tool_call_id": CALL["id"], "content": text}
            steps = [
                [{"role": "user", "content": text}],
                [{"role": "user", "content": [{"type": "text", "text": text}, image]}],
                [{"role": "assistant", "content": text}],
                [{"role": "assistant", "content": None, "tool_calls": [CALL]}, result],
            ]
            for message in rng.choice(steps):
                history.add(message)
        history.add({"role": "user", "content": "last"})
        raw = json.dumps({"messages": history.messages})
        assert mistral(Request("/chat/completions", {}, raw, 0)) is None, raw
        assert sorted(texts, key=raw.index) == texts


@pytest.fixture
async def bare(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    session = Session(ModelClient("openai://m"))
    session.tools = {"add": FrontendTool("add", "Adds.", handler=lambda args: 2)}
    yield session
    await session.aclose()


async def test_a_bare_deepseek_gets_reasoning_on_every_reply(model, bare):
    refused = serve(model, deepseek, Say("Hi"), Say("Hi", reasoning="one"), Say(calls=[{}], name="add"))
    for _ in range(3):
        assert (await bare.send("go")).status == "success"
    assert (reasoning_sent(model.last), len(refused)) == ([" ", "one", " "], 1)
    [notice] = [item.text for item in bare.conversation.items if isinstance(item, Notice)]
    assert "reasoning_content" in notice
    assert [bool(span.error) for span in bare.spans.turns[1].model_calls()] == [True, False]


@pytest.mark.parametrize("rule", [mistral, gemini])
async def test_a_bare_model_takes_over_another_agents_calls(model, bare, rule):
    call = {"id": "toolu_01-x", "type": "function", "function": {"name": "add", "arguments": "{}"}}
    messages = [
        {"role": "assistant", "content": "Welcome"},
        {"role": "user", "content": "one"},
        {"role": "user", "content": "two"},
        {"role": "assistant", "toolCalls": [call]},
        {"role": "tool", "toolCallId": call["id"], "content": "2"},
    ]
    serve(model, rule)
    numbered = [{"id": str(number), **message} for number, message in enumerate(messages)]
    events = [event async for event in bare.client.run(ag.RunAgentInput(thread_id="t", run_id="r", messages=numbered))]
    assert [event.type for event in events if event.type.startswith("RUN_")] == ["RUN_STARTED", "RUN_FINISHED"]
    assert "one\n\ntwo" in model.last.said
