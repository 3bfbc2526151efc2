"""A request and its reply as a span holds them.

The request is read back from its body, since each API changes the history and the user's parameters can change
anything. Signatures and encrypted reasoning are left out.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gentui_core.models.chat_reasoning import reasoning_in, thinking_text
from gentui_core.models.reply import Json, ReplyReader
from gentui_host import parts

# By the names that the table of prices has for them.
_PROVIDERS = {
    "api.anthropic.com": "anthropic",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.openai.com": "openai",
    "api.x.ai": "x-ai",
    "generativelanguage.googleapis.com": "google",
    "openrouter.ai": "openrouter",
}
_PROVIDERS_AT_ANY_HOST = ("azure", "ollama")
_TEXT_TYPES = ("text", "input_text", "output_text")


def describe_request(api: str, provider: str | None, body: Json) -> Json:
    """Describe the body that is sent. Whatever is not its model, prompt or tools is a setting."""
    settings = dict(body)
    fields = {"model": settings.pop("model", "")}
    fields["tools"] = [_tool(tool) for tool in settings.pop("tools", ())]
    fields["system"], fields["messages"] = _PROMPT_READERS[api](settings)
    fields["settings"] = settings
    if provider:
        fields["provider"] = provider
    return fields


def describe_reply(reader: ReplyReader) -> Json:
    """Describe as much of the reply as has come."""
    reply = []
    if reader.reasoning:
        reply.append(parts.reasoning(reader.reasoning))
    if reader.text:
        reply.append(parts.text(reader.text))
    for call in reader.calls:
        reply.append(parts.tool_call(call.provider_id, call.name, reader.arguments(call)))
    fields: Json = {
        "output": [parts.message("assistant", reply)] if reply else [],
        "finish_reason": reader.finish_reason,
        "first_token": reader.first_token,
    }
    if usage := reader.usage:
        fields["usage"] = {
            "input_tokens": usage.total_input(),
            "output_tokens": usage.total_output(),
            "cached_tokens": usage.cached_tokens,
            "cache_write_tokens": reader.cache_write_tokens,
            "reasoning_tokens": usage.reasoning_tokens,
        }
    return fields


def known_provider(host: str, name: str) -> str | None:
    """Name the provider by its host. The user's name for it is free text, so it counts only if we know it."""
    if host in _PROVIDERS:
        return _PROVIDERS[host]
    if name.lower() in (*_PROVIDERS.values(), *_PROVIDERS_AT_ANY_HOST):
        return name.lower()
    return None


def _tool(tool: Json) -> Json:
    tool = tool.get("function", tool)
    schema = tool.get("parameters", tool.get("input_schema"))
    return parts.tool_definition(tool.get("name") or tool["type"], tool.get("description"), schema)


def _take_anthropic_prompt(body: Json) -> tuple[str, list[Json]]:
    system = _as_text(body.pop("system", ""))
    return system, [parts.message(item["role"], _content_parts(item["content"])) for item in body.pop("messages")]


def _take_chat_prompt(body: Json) -> tuple[str, list[Json]]:
    messages = body.pop("messages")
    system = ""
    if messages and messages[0]["role"] == "system":
        system = _as_text(messages[0]["content"])
        messages = messages[1:]
    return system, [parts.message(message["role"], _chat_parts(message)) for message in messages]


def _take_responses_prompt(body: Json) -> tuple[str, list[Json]]:
    """The items of one reply become one message, as they are in that reply's own span."""
    messages: list[Json] = []
    for item in body.pop("input"):
        role, content = _role_and_parts(item)
        if role == "assistant" and messages and messages[-1]["role"] == role:
            messages[-1]["parts"] += content
        else:
            messages.append(parts.message(role, content))
    return body.pop("instructions", ""), messages


_PROMPT_READERS: dict[str, Callable[[Json], tuple[str, list[Json]]]] = {
    "responses": _take_responses_prompt,
    "chat_completions": _take_chat_prompt,
    "anthropic_messages": _take_anthropic_prompt,
}
"""Each removes the system prompt and the messages from a body, and returns them."""


def _chat_parts(message: Json) -> list[parts.Part]:
    if message["role"] == "tool":
        return [parts.tool_result(message["tool_call_id"], message["content"])]
    content = []
    reasoning = reasoning_in(message)
    if reasoning.strip():
        content.append(parts.reasoning(reasoning))
    content += _content_parts(message.get("content"))
    for call in message.get("tool_calls", ()):
        content.append(parts.tool_call(call["id"], call["function"]["name"], call["function"]["arguments"]))
    return content


def _role_and_parts(item: Json) -> tuple[str, list[parts.Part]]:
    """Read one item of the Responses API."""
    match item.get("type", "message"):
        case "message":
            return item.get("role", "assistant"), _content_parts(item.get("content"))
        case "function_call_output":
            return "tool", [parts.tool_result(item["call_id"], item["output"])]
        case "function_call":
            return "assistant", [parts.tool_call(item["call_id"], item.get("name", ""), item["arguments"])]
        case "reasoning":
            paragraphs = item.get("summary") or item.get("content") or ()
            return "assistant", [parts.reasoning("\n\n".join(part.get("text") or "" for part in paragraphs))]
    return "assistant", [item]


def _content_parts(content: Any) -> list[parts.Part]:
    if isinstance(content, str):
        return [parts.text(content)]
    return [_block_part(block) for block in content or ()]


def _block_part(block: Json) -> parts.Part:
    """Read one block of a message's content. No two of the APIs give one `type` different meanings."""
    match block.get("type"):
        case kind if kind in _TEXT_TYPES:
            return parts.text(block["text"])
        case "thinking":
            return parts.reasoning(thinking_text(block.get("thinking")))
        case "redacted_thinking":
            return {"type": "redacted_thinking"}
        case "tool_use":
            return parts.tool_call(block["id"], block.get("name", ""), block["input"])
        case "tool_result":
            return parts.tool_result(block["tool_use_id"], block["content"])
        case "image":
            return parts.blob(block["source"]["media_type"], parts.base64_size(block["source"]["data"]))
        case "image_url":
            return parts.uri(block["image_url"]["url"])
        case "input_image":
            return parts.uri(block["image_url"])
        case "file":
            return parts.uri(block["file"]["file_data"])
        case "input_audio":
            audio = block["input_audio"]
            return parts.blob(f"audio/{audio['format']}", parts.base64_size(audio["data"]))
    return block


def _as_text(content: Any) -> str:
    return "\n".join(part["content"] for part in _content_parts(content))
