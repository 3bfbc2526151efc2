"""Chat Completions servers that refuse what their vendors refuse. Each is a rule over a request."""

import itertools
import re

from tests.uv_agent.model_server import Status


def replies_in(request):
    return [message for message in request.items if message["role"] == "assistant"]


def _refusal(message):
    return Status(400, {"error": {"message": message, "type": "invalid_request_error"}})


def no_unknown_fields(request):
    for reply in replies_in(request):
        unknown = reply.keys() - {"role", "content", "tool_calls"}
        for call in reply.get("tool_calls", []):
            unknown |= call.keys() - {"id", "index", "type", "function"}
        if unknown:
            return _refusal(f"property '{min(unknown)}' is unsupported")
    return None


def deepseek(request):
    if request.body.get("tools") and not all(reply.get("reasoning_content") for reply in replies_in(request)):
        return _refusal("The `reasoning_content` in the thinking mode must be passed back to the API.")
    return None


def gemini(request):
    """Gemini checks the first call of each reply since the user's last message."""
    for message in itertools.takewhile(lambda message: message["role"] != "user", reversed(request.items)):
        for call in message.get("tool_calls", [])[:1]:
            if not call.get("extra_content", {}).get("google", {}).get("thought_signature"):
                error = {"code": 400, "message": "Function call is missing a thought_signature in functionCall parts."}
                return Status(400, [{"error": error}])
    return None


def mistral(request):
    """The rules of Mistral's API, and those of its models' chat templates."""
    roles = [message["role"] for message in request.items]
    if ("tool", "user") in itertools.pairwise(roles):
        return _refusal("Unexpected role 'user' after role 'tool'")
    speakers = [item["role"] for item in request.items if item["role"] != "tool" and "tool_calls" not in item]
    if not re.fullmatch("(system)?user(assistantuser)*", "".join(speakers)):
        return _refusal("Conversation roles must alternate")
    for kind, call_id, _ in request.pairs():
        if kind != "user" and not re.fullmatch("[a-zA-Z0-9]{9}", call_id):
            return _refusal(f"Tool call id was {call_id} but must be a-z, A-Z, 0-9, with a length of 9.")
    return no_unknown_fields(request)


def serve(model, rule, *replies):
    """Have `model` hold each request to a rule, and give `replies` to those that pass. Return the refused ones."""
    waiting = list(replies)
    usual = model.default
    refused = []

    def answer(request):
        if request.api == "chat_completions" and (refusal := rule(request)):
            refused.append(request)
            return refusal
        return waiting.pop(0) if waiting else usual

    model.default = answer
    return refused
