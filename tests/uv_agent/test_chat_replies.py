"""Chat Completions replies as OpenRouter, Mistral and less careful servers stream them."""

import pytest

from tests.uv_agent.chat_vendors import replies_in
from tests.uv_agent.model_server import Events, Status

CHAT = "chat_completions"
# A call that is answered without starting uv.
IDLE = '{"script_id": "scr_none"}'
CALL = {"index": 0, "id": "abcdefghi", "type": "function", "function": {"name": "run_python", "arguments": IDLE}}


def stream(*deltas, reason="tool_calls"):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return Events([*events, {"choices": [{"delta": {}, "finish_reason": reason}]}, "[DONE]"])


def piece(name=None, arguments=None, index=0, **keys):
    return {"tool_calls": [{"index": index, **keys, "function": {"name": name, "arguments": arguments}}]}


def detail(kind, index=0, **fields):
    return {"type": f"reasoning.{kind}", "index": index, "format": "any", **fields}


def thinking(text, **more):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}], **more}


@pytest.mark.parametrize(
    "deltas",
    [
        [piece(id="a"), piece("run_python"), piece(arguments=IDLE)],
        [piece("", IDLE[:5], id="a"), piece(arguments=IDLE[5:]), piece("run_python")],
        [piece("run_", "", id="a"), piece("python", IDLE)],
        [piece("run", id="a"), piece("run_python"), piece("run_python", IDLE)],
        [piece(), piece("run_python", IDLE, id="a")],
    ],
    ids=["late", "after the arguments", "in pieces", "growing", "with a late id"],
)
async def test_a_name_that_comes_late_is_the_calls_name(agent, model, deltas):
    model.play(stream(*deltas))
    await agent.say(level=CHAT)
    [stored] = agent.records("reply")[0]["calls"]
    assert (stored["name"], stored["provider_id"], stored["arguments"]) == ("run_python", "a", IDLE)
    assert [event.tool_call_name for event in agent.events if event.type == "TOOL_CALL_START"] == ["run_python"]
    assert "".join(event.delta for event in agent.events if event.type == "TOOL_CALL_ARGS") == IDLE


async def test_calls_keep_their_order_while_one_waits_for_its_name(agent, model):
    deltas = [piece(id="a"), piece("second", "{}", 1, id="b"), piece("first"), piece("third", "", 2, id="c")]
    model.play(stream(*deltas))
    await agent.say(level=CHAT)
    assert [call["name"] for call in agent.records("reply")[0]["calls"]] == ["first", "second", "third"]


@pytest.mark.parametrize("repeated", [True, False], ids=["beside reasoning", "alone"])
async def test_openrouters_details_show_once_and_go_back_whole_and_in_order(agent, model, repeated):
    pieces = [
        detail("text", text="One ", signature=""),
        detail("text", text="two. ", signature=None),
        detail("text", signature="first"),
        detail("text", text="Three. "),
        detail("text", text="", signature="second"),
        detail("summary", 1, summary="In "),
        detail("summary", 1, summary="short. "),
        detail("summary", 2, summary="Also."),
        detail("encrypted", 2, data="AAA", id="rs_1"),
        detail("encrypted", 2, data="BBB"),
    ]
    deltas = [{"reasoning_details": [each]} for each in pieces]
    if repeated:
        for delta, each in zip(deltas, pieces, strict=True):
            delta["reasoning"] = each.get("text") or each.get("summary")
    model.play(stream(*deltas[:-1], {"tool_calls": [CALL]}, deltas[-1]))
    await agent.say(level=CHAT)

    assert agent.texts("reasoning") == ["One two. Three. In short. Also."]
    assert replies_in(model.last)[0]["reasoning_details"] == [
        detail("text", text="One two. ", signature="first"),
        detail("text", text="Three. ", signature="second"),
        detail("summary", 1, summary="In short. "),
        *pieces[-3:],
    ]


async def test_the_details_of_a_whole_reply_go_back_as_they_came(agent, model):
    details = [detail("summary", summary="A"), detail("summary", summary="B"), detail("encrypted", data="AAA")]
    message = {"content": "Hello", "reasoning": "AB", "reasoning_details": details}
    model.play(Status(200, {"choices": [{"message": message, "finish_reason": "stop"}]}))
    await agent.say(level=CHAT)
    await agent.say(level=CHAT)
    assert agent.texts("reasoning") == ["AB"]
    assert replies_in(model.last) == [{"role": "assistant", "content": "Hello", "reasoning_details": details}]


async def test_mistrals_thinking_is_shown_and_goes_back_as_a_part(agent, model):
    last = [thinking("ing.", signature="sig"), {"type": "text", "text": "Look"}]
    model.play(stream({"content": [thinking("Think")]}, {"content": last}, {"content": "ing.", "tool_calls": [CALL]}))
    await agent.say(level=CHAT)

    assert (agent.texts("reasoning"), agent.texts()) == (["Thinking."], ["Looking.", "done"])
    [reply] = replies_in(model.last)
    assert reply.keys() == {"role", "content", "tool_calls"}
    assert reply["content"] == [thinking("Thinking.", signature="sig"), {"type": "text", "text": "Looking."}]
    traced = agent.session.spans.turns[-1].model_calls()[-1].messages
    assert "Thinking." in repr(traced)
    assert "'thinking'" not in repr(traced)


async def test_thinking_that_came_as_a_string_goes_back_as_one(agent, model):
    deltas = [{"content": [{"type": "thinking", "thinking": text}]} for text in ("Think", "ing.")]
    model.play(stream(*deltas, {"tool_calls": [CALL]}))
    await agent.say(level=CHAT)
    assert replies_in(model.last)[0]["content"] == [{"type": "thinking", "thinking": "Thinking."}]


@pytest.mark.parametrize("key", ["delta", "message"])
async def test_an_error_in_a_choice_is_the_turns_error(agent, model, key):
    choice = {key: {"content": "Half"}, "finish_reason": "error", "error": {"code": 400, "message": "It went wrong."}}
    document = {"choices": [choice]}
    model.play(Events([document, "[DONE]"]) if key == "delta" else Status(200, document))
    run = await agent.say(level=CHAT, status="error")
    assert "It went wrong." in run.error.detail


@pytest.mark.parametrize(
    ("reply", "cut_short"),
    [
        (stream({"content": "Text"}, reason="STOP"), None),
        (stream({"content": "Text"}, reason="eos"), None),
        (stream({"content": "Text"}, reason="a_new_reason"), "a_new_reason"),
        (stream({"content": "Te"}, {"refusal": "xt"}, reason="stop"), "refusal"),
    ],
)
async def test_an_ending_that_is_not_a_usual_one_is_stored(agent, model, reply, cut_short):
    model.play(reply)
    await agent.start().send("go", {"level": CHAT})
    stored = agent.records("reply")[0]
    assert (stored["text"], stored.get("cut_short")) == ("Text", cut_short)
