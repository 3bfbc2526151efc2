"""Replies that do not end well."""

import json
from pathlib import Path

import pytest

from tests.uv_agent.harness import APIS
from tests.uv_agent.model_server import Events, Status
from tests.uv_agent.provider_rules import IDLE, Claude, Strict, claude_fault
from tests.uv_agent.wire_formats import FORMATS, Say, python

RESPONSES, CHAT, ANTHROPIC = APIS
TOUCH = {"code": "open('ran', 'w')"}
CAPS = {RESPONSES: "max_output_tokens", CHAT: "length", ANTHROPIC: "max_tokens"}


def edited(api, say, old, new):
    """A reply's stream, with a piece of its JSON replaced."""
    text = json.dumps(FORMATS[api](say, 1)[1])
    assert old in text
    return Events(json.loads(text.replace(old, new)))


def refusal(api):
    """A refusal that has a call all the same."""
    if api == ANTHROPIC:
        details = '"refusal", "stop_details": {"type": "refusal", "category": "cyber", "explanation": "I cannot."}'
        return edited(api, Say(calls=[TOUCH], ending="refusal"), '"refusal"', details)
    if api == CHAT:
        return edited(api, Say("I cannot.", [TOUCH]), '"content"', '"refusal"')
    return edited(api, Say("I cannot.", [TOUCH]), "output_text", "refusal")


@pytest.mark.parametrize("api", APIS)
async def test_a_refusal_is_explained_and_its_script_never_runs(agent, model, api):
    model.play(refusal(api))
    run = await agent.say(level=api, status="error")
    assert run.error.detail.startswith("The model refused\nI cannot.")
    assert [call.status for call in agent.session.conversation.calls.values()] == ["failed"]

    # As if the process had died as soon as the reply was stored.
    await agent.restart()
    stored = agent.thread_file.read_text()
    agent.thread_file.write_text(stored[: stored.index("\n", stored.index('"type":"reply"')) + 1])
    await agent.say(level=api)
    assert agent.results == [{"error": "Not run: the reply was cut short."}]
    assert not Path("ran").exists()


@pytest.mark.parametrize(("api", "ending", "refusals"), [(ANTHROPIC, "refusal", 1), (CHAT, "content_filter", 2)])
async def test_what_keeps_being_refused_is_left_out(agent, model, api, ending, refusals):
    model.default = lambda request: Say(ending=ending) if "FORBIDDEN" in request.raw else Say("done")
    await agent.say("before", level=api)
    for _ in range(refusals):
        await agent.say("FORBIDDEN", level=api, status="error")
    assert "that were refused" in agent.notices[-2]
    await agent.restart()
    await agent.say("after", level=api)
    assert "before" in model.last.raw and "after" in model.last.raw


@pytest.mark.parametrize(
    ("api", "endings"),
    [
        (RESPONSES, ["content_filter", "reasoning_deadline_exceeded"]),
        (CHAT, ["error", "abort", "content_filter", "never_heard_of"]),
        (ANTHROPIC, ["end_turn", "stop_sequence", "schema_enforcement_failed", "model_context_window_exceeded"]),
    ],
)
async def test_an_ending_that_does_not_ask_for_tools_fails_the_turn(agent, model, api, endings):
    agent.configure(runtime={"auto_compress": False})
    for ending in endings:
        model.play(Say("Half", [TOUCH], "hmm", ending=ending))
        run = await agent.say(level=api, status="error")
        assert f"({ending})\nIts script was not run." in run.error.detail
    assert [reply["text"] for reply in agent.records("reply")] == ["Half"] * len(endings)
    await agent.say(level=api)
    assert len(model.requests) == len(endings) + 1 and not Path("ran").exists()


async def test_chat_servers_have_many_words_for_a_good_ending(agent, model):
    endings = ["stop", "STOP", "function_call", "eos"]
    model.play(*[Say(calls=[IDLE], ending=ending) for ending in endings], Say("done", ending="eos_token"))
    await agent.say(level=CHAT)
    assert ["No saved script" in result for result in model.last.results] == [True] * 4


def test_ask_exits_1_with_the_cause_the_fix_and_what_streamed(agent, model, in_process):
    model.play(Say("Half an ans", ending="length"))
    result = in_process("ask", "--level", CHAT, "go")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.index("Half an ans") < result.stderr.index("output limit") < result.stderr.index("max_tokens")


async def test_a_nested_agent_that_is_cut_off_has_failed(agent, model):
    code = "from uv_agent_runtime import ask; result = ask('task'); print(result.returncode, result.stderr)"
    model.play(python(code), Say("Half", ending="max_output_tokens"))
    await agent.say()
    assert model.last.printed[0].startswith("1 The reply was cut off")


async def test_a_cap_reached_while_thinking_fails_and_the_unsigned_block_stays_out(agent, model):
    Claude(model, Say(reasoning="hmm", ending="max_tokens"))
    run = await agent.say(level=ANTHROPIC, status="error")
    assert "includes thinking" in run.error.detail
    whole, _ = FORMATS[ANTHROPIC](Say("Half", ending="max_tokens"), 1)
    whole["content"].append({"type": "thinking", "thinking": "cut", "signature": ""})
    model.play(Status(200, whole))
    await agent.say(level=ANTHROPIC, status="error")
    await agent.say(level=ANTHROPIC)
    assert len(model.requests) == 3


@pytest.mark.parametrize("api", APIS)
async def test_a_call_cut_by_the_cap_is_asked_for_again_but_not_for_ever(agent, model, api):
    cut = Say(calls=[TOUCH, '{"code": "pri'], ending=CAPS[api])
    model.play(cut)
    await agent.say(level=api)
    assert ["shorter scripts" in result for result in model.last.results] == [True, True]
    model.default = cut
    assert "output limit" in (await agent.say(level=api, status="error")).error.detail
    assert len(model.requests) == 5 and not Path("ran").exists()


async def test_a_passing_ending_is_retried(agent, model, monkeypatch):
    monkeypatch.setattr("uv_agent.providers.models._FIRST_BACKOFF_SECONDS", 0)
    agent.configure(providers={"test": {"max_retries": 1}})
    busy = Say("Half", [TOUCH], ending="insufficient_system_resource")
    model.play(busy, Say("done"), busy, busy)
    await agent.say(level=CHAT)
    assert "insufficient_system_resource" in (await agent.say(level=CHAT, status="error")).error.detail
    assert [reply["text"] for reply in agent.records("reply")] == ["done", "Half"] and not Path("ran").exists()


async def test_a_full_window_is_compacted_and_a_cut_summary_is_not_used(agent, model):
    full = Say("Half", ending="model_context_window_exceeded", input_tokens=12_000)
    cut_summary = Say("The first half", ending="max_tokens")
    server = Strict(model, claude_fault, Say("word " * 9000), full, cut_summary, full, Say("The summary."))
    await agent.say(level=ANTHROPIC)
    await agent.say(level=ANTHROPIC, status="error")
    assert agent.records("compaction") == [] and "without a summary" in agent.notices[-2]
    await agent.say(level=ANTHROPIC)
    assert ([line["summary"] for line in agent.records("compaction")], server.rejected) == (["The summary."], 0)


async def test_the_two_parts_of_a_paused_reply_are_one_answer(agent, model):
    model.play(Say("Part one, ", ending="pause_turn"), Say("and part two."))
    await agent.say(level=ANTHROPIC)
    assert agent.texts() == ["Part one, and part two."]


async def test_a_paused_reply_goes_back_as_it_is_but_not_for_ever(agent, model):
    search = Say(calls=[{"query": "uv"}], name="web_search", ending="pause_turn")
    paused = edited(ANTHROPIC, search, '"tool_use"', '"server_tool_use"')
    model.play(paused)
    await agent.say(level=ANTHROPIC)
    block = {"type": "server_tool_use", "id": "toolu_1_0", "name": "web_search", "input": {"query": "uv"}}
    assert model.last.items == [*model.requests[0].items, {"role": "assistant", "content": [block]}]
    assert (agent.texts(), agent.notices) == (["done"], [])
    model.default = paused
    assert "kept pausing" in (await agent.say(level=ANTHROPIC, status="error")).error.detail
    assert len(model.requests) == 2 + 11


@pytest.mark.parametrize(
    ("message", "sent"),
    [
        ("max_tokens: {} > 8192, which is the maximum allowed number of output tokens for m-20241022", [8192]),
        ("max_tokens is too large", [16_384, 8192]),
    ],
)
async def test_the_output_cap_is_lowered_for_a_model_that_allows_less(agent, model, message, sent):
    agent.configure(models={ANTHROPIC: {"context_window_tokens": 200_000}})
    Strict(model, lambda request: request.body["max_tokens"] > 8192 and message.format(request.body["max_tokens"]))
    await agent.say(level=ANTHROPIC)
    await agent.say(level=ANTHROPIC)
    assert [request.body["max_tokens"] for request in model.requests] == [50_000, *sent, 8192]
