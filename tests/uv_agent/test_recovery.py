"""No one item ends a thread for good."""

import json
import re

import pytest

from tests.uv_agent.model_server import Status
from tests.uv_agent.provider_rules import IDLE, Claude, Strict, bad_request
from tests.uv_agent.wire_formats import Say, python
from uv_agent.client import engine_of


async def goes_on_at_once(agent, server, level=None):
    rejected = server.rejected
    await agent.restart()
    await agent.say("later", level=level)
    assert server.rejected == rejected


@pytest.mark.parametrize("auto_compress", [True, False])
async def test_a_message_larger_than_the_window_is_cut(agent, model, auto_compress):
    agent.configure(runtime={"auto_compress": auto_compress})
    server = Strict(model, lambda request: len(request.raw) > 60_000 and "prompt is too long")
    await agent.say("START " + "word " * 200_000 + "END")
    assert re.fullmatch(r"START .*characters omitted.*END", model.last.said[0], re.DOTALL)
    assert "the middle of 1 long text" in agent.notices[-1]
    await goes_on_at_once(agent, server)


async def test_a_long_conversation_is_not_cut_when_compaction_is_off(agent, model):
    agent.configure(runtime={"auto_compress": False})
    Strict(model, lambda request: len(request.said) > 5 and "prompt is too long")
    for _ in range(5):
        await agent.say("word " * 2000)
    await agent.say("word " * 2000, status="error")
    assert len(model.requests) == 6


async def test_blank_text_and_lone_surrogates_are_never_sent(agent, model):
    claude = Claude(model, Say(" ", ['{"script_id": "\\ud83d"}'], "hmm"), Say("half \ud83d"))
    engine_of(agent.start().client).inbox("thr_test").add_message(" \n")
    await agent.say("half \udc80", level="anthropic_messages")
    await goes_on_at_once(agent, claude, "anthropic_messages")
    assert claude.rejected == 0 and not re.search("[\ud800-\udfff]", json.dumps(model.last.body, ensure_ascii=False))


async def test_a_call_with_a_bad_name_is_renamed(agent, model):
    name = "run python<|channel|>"
    server = Strict(model, lambda request: f'"{name}"' in request.raw and "Invalid 'input[2].name'")
    model.play(Say(calls=[IDLE], name=name))
    await agent.say(status="error")
    await agent.say()
    assert "invalid_name" in model.last.raw and name in model.last.results[0]
    await goes_on_at_once(agent, server)
    await goes_on_at_once(agent, server, "anthropic_messages")


async def test_a_call_id_that_the_provider_will_not_take_back_is_replaced(agent, model):
    server = Strict(model, lambda request: "c.1:0" in request.raw and "Invalid id", Say(calls=[IDLE]))
    await agent.say(level="chat_completions", status="error")
    await agent.say(level="chat_completions")
    await goes_on_at_once(agent, server, "chat_completions")


async def test_a_result_or_a_message_that_is_rejected_is_withheld(agent, model):
    server = Strict(
        model, lambda request: "<|end|>" in request.raw and "Invalid token", python("print('<|' + 'end|>')")
    )
    await agent.say("zero", status="error")
    await agent.say("one")
    assert model.last.results == ["(Left out: the provider refused this text.)"]
    await agent.say("<|end|>", status="error")
    await agent.say("two")
    await goes_on_at_once(agent, server)
    assert model.last.said == ["zero", "one", "(Left out: the provider refused this text.)", "two", "later"]


@pytest.mark.parametrize(
    ("error", "is_sent_once"),
    [
        (Status(401, "Bad signature"), True),
        (bad_request("The image or the reasoning was flagged.", code="misalignment_policy_violation"), True),
        (bad_request("Unsupported parameter: 'temperature'"), True),
        (bad_request("Your credit balance is too low to access the Anthropic API."), True),
        (bad_request("Output blocked by content filtering policy"), True),
        (bad_request("API key not valid. Please pass a valid API key."), True),
        (bad_request("No."), False),
    ],
)
async def test_nothing_is_left_out_for_a_failure_with_another_cause(agent, model, error, is_sent_once):
    agent.configure(providers={"test": {"params": {"temperature": 0}}})
    model.play(Say("ok", reasoning="hmm"))
    await agent.say()
    server = Strict(model, lambda request: error)
    await agent.say(status="error")
    assert server.rejected == 1
    await agent.say(status="error")
    assert (server.rejected == 2) == is_sent_once
    model.play(Say("done"))
    await agent.say()
    assert "PRIVATE" in model.last.raw and agent.notices == ["The agent failed"] * 2
