"""A thread as a request to the Chat Completions API, whose format is in `gentui_core.models.chat`."""

from __future__ import annotations

from collections.abc import Iterator

from gentui_core.models import chat
from gentui_core.models.reply import Json
from uv_agent.config.load import Route
from uv_agent.providers.wire import Api, Prompt, call_id, is_own
from uv_agent.threads.history import ModelStep, UserInput


def _body(route: Route, prompt: Prompt) -> Json:
    messages: list[Json] = [{"role": "system", "content": prompt.system}]
    for item in prompt.items:
        if isinstance(item, UserInput):
            messages.append(_user_message(item))
        else:
            messages += _step_messages(route, item)
    functions = [vars(tool) for tool in prompt.tools]
    return chat.request_body(route.model.model, messages, functions, streaming=route.params.get("stream", True))


def _step_messages(route: Route, step: ModelStep) -> Iterator[Json]:
    """Encode a reply, and then the results of its calls."""
    reply = step.reply
    if is_own(route, reply):
        yield from reply.native
    else:
        calls = [chat.tool_call(call.id, call.name, call.arguments) for call in reply.calls]
        yield chat.assistant_message(reply.text, calls)
    for call, result in zip(reply.calls, step.results, strict=True):
        yield chat.tool_message(call_id(route, reply, call), result.content)


def _user_message(item: UserInput) -> Json:
    if item.image is None:
        return {"role": "user", "content": item.text}
    return {"role": "user", "content": [chat.text_part(item.text), chat.image_part(item.image.url)]}


CHAT_COMPLETIONS = Api(chat.PATH, _body, chat.ChatReader)
