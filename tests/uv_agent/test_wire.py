"""Requests and the scripted server's replies, checked against each vendor's own SDK types."""

import base64
import collections.abc
import functools
import types
import typing

import pytest
import typing_extensions as ext
from pydantic import TypeAdapter

from tests.uv_agent.harness import APIS, KEY, write
from tests.uv_agent.provider_rules import picture
from tests.uv_agent.wire_formats import FORMATS, Say, python

PNG = picture((4, 4))


@functools.cache
def sdk(api):
    """The types of a streaming request, a plain request, a whole reply and an event."""
    if api == "responses":
        from openai.types.responses import Response, ResponseStreamEvent
        from openai.types.responses import response_create_params as p

        return p.ResponseCreateParamsStreaming, p.ResponseCreateParamsNonStreaming, Response, ResponseStreamEvent
    if api == "chat_completions":
        from openai.types.chat import ChatCompletion, ChatCompletionChunk
        from openai.types.chat import completion_create_params as p

        return (
            p.CompletionCreateParamsStreaming,
            p.CompletionCreateParamsNonStreaming,
            ChatCompletion,
            ChatCompletionChunk,
        )
    from anthropic.types import Message, RawMessageStreamEvent
    from anthropic.types import message_create_params as p

    return p.MessageCreateParamsStreaming, p.MessageCreateParamsNonStreaming, Message, RawMessageStreamEvent


@functools.cache
def fields(kind):
    return ext.get_type_hints(kind, include_extras=True)


def fits(value, kind):
    """Pydantic would pass unknown keys, and would not look inside an Iterable."""
    origin, args = ext.get_origin(kind), ext.get_args(kind)
    if origin in (ext.Required, ext.NotRequired, ext.Annotated):
        return fits(value, args[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, arg) for arg in args)
    if origin in (typing.Literal, ext.Literal):
        return value in args
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(fits(item, args[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(fits(item, args[1]) for item in value.values())
    if ext.is_typeddict(kind):
        hints = fields(kind)
        required = {key for key, hint in hints.items() if ext.get_origin(hint) is ext.Required}
        known = isinstance(value, dict) and required <= value.keys() <= hints.keys()
        return known and all(fits(item, hints[key]) for key, item in value.items())
    return isinstance(kind, type) and isinstance(value, int | float if kind is float else kind)


@pytest.mark.parametrize("api", APIS)
def test_the_scripted_replies_are_what_the_sdk_expects(api):
    whole, events = FORMATS[api](Say("hello", [{"code": "1"}, {"code": "2"}], "hmm"), 1)
    _, _, reply_type, event_type = sdk(api)
    reply_type.model_validate(whole)
    adapter = TypeAdapter(event_type)
    assert all(adapter.validate_python(event).model_fields_set == set(event) for event in events if event != "[DONE]")


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("api", APIS)
async def test_reasoning_parallel_calls_images_usage_and_foreign_history(agent, model, api, stream):
    agent.configure(providers={"test": {"params": {"stream": stream}}})
    write("shot.png", PNG)
    model.play(python("print('elsewhere')"), Say("earlier"))
    await agent.say(level=APIS[APIS.index(api) - 1])
    look = "import uv_agent_runtime as r; r.look_at('shot.png', note='the layout')"
    model.play(Say("Looking.", [{"code": look}, {"code": "print(2)"}], "I should look."), Say("Seen."))
    run = await agent.say(level=api)

    assert agent.texts() == ["earlier", "Looking.", "Seen."]
    assert agent.texts("reasoning") == ["I should look."]
    assert model.last.printed == ["elsewhere", "[no output]", "2"]
    assert base64.b64encode(PNG).decode() in model.last.raw
    assert "the layout" in model.last.said[-1]
    assert (run.usage.input, run.usage.output) == (200, 20)
    assert agent.records("reply")[-1]["usage"] == {
        "input_tokens": 100,
        "output_tokens": 10,
        "cached_tokens": 40,
        "reasoning_tokens": 3,
    }

    body = model.last.body
    request_type = sdk(api)[0 if stream else 1]
    for message in body.get("messages", []):
        message.pop("reasoning_content", None)  # DeepSeek's addition, sent only to a server that sent it.
    assert fits(body, request_type)
    assert not fits(body | {"surplus": 1}, request_type)
    assert not fits(body | {"tools": [{"type": "function"}]}, request_type)
    headers = model.last.headers
    if api == "anthropic_messages":
        assert (model.last.path, headers["x-api-key"], headers["anthropic-version"]) == (
            "/v1/messages",
            KEY,
            "2023-06-01",
        )
    else:
        assert headers["authorization"] == f"Bearer {KEY}"
