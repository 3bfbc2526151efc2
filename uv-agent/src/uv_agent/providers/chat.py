"""A thread as a request to the Chat Completions API, whose format is in `gentui_core.models.chat`."""

from __future__ import annotations

from gentui_core.models import chat
from gentui_core.models.chat_messages import ChatMessages
from gentui_core.models.reply import Json
from uv_agent.config.load import Route
from uv_agent.providers.wire import Api, Prompt, is_own
from uv_agent.threads.history import ModelStep, UserInput


def _body(route: Route, prompt: Prompt) -> Json:
    history = ChatMessages(prompt.dialect)
    history.add({"role": "system", "content": prompt.system})
    for item in prompt.items:
        if isinstance(item, UserInput):
            history.add(_user_message(item))
        else:
            _add_step(history, route, item)
    functions = [vars(tool) for tool in prompt.tools]
    return chat.request_body(route.model.model, history.messages, functions, streaming=route.params.get("stream", True))


def _add_step(history: ChatMessages, route: Route, step: ModelStep) -> None:
    """Add a reply, and then the results of its calls."""
    reply = step.reply
    if is_own(route, reply):
        ids = [call.provider_id for call in reply.calls]
        for message in reply.native:
            history.add(message, reply.reasoning)
    else:
        ids = [chat.portable_call_id(call.id) for call in reply.calls]
        calls = [chat.tool_call(id, call.name, call.arguments) for id, call in zip(ids, reply.calls, strict=True)]
        history.add(chat.assistant_message(reply.text, calls))
    for call_id, result in zip(ids, step.results, strict=True):
        history.add(chat.tool_message(call_id, result.content))


def _user_message(item: UserInput) -> Json:
    if item.image is None:
        return {"role": "user", "content": item.text}
    return {"role": "user", "content": [chat.text_part(item.text), chat.image_part(item.image.url)]}


CHAT_COMPLETIONS = Api(chat.PATH, _body, chat.ChatReader)
