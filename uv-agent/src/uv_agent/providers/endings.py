"""What the end of a reply means, in the three APIs and their imitations."""

from __future__ import annotations

from gentui_core.models.chat import USUAL_ENDINGS
from gentui_core.models.failures import ProviderError
from gentui_core.models.reply import ReplyReader
from gentui_core.text import one_line
from uv_agent.config.load import Route
from uv_agent.threads.records import Reply

REFUSAL = "refusal"
BLOCKED = (REFUSAL, "content_filter", "safety", "prohibited_content", "recitation", "sensitive")
AT_THE_CAP = ("length", "max_tokens", "max_output_tokens")
WINDOW_FULL = ("model_context_window_exceeded", "model_length")
# Many Chat Completions servers end with `stop` though the reply has calls, and some give no reason at all.
_WHOLE = ("", *USUAL_ENDINGS)
# DeepSeek is short of machines, or Gemini could not parse the call that its model wrote.
_PASSING = ("insufficient_system_resource", "malformed_function_call")
_CAP_PARAMS = {
    "responses": "max_output_tokens",
    "chat_completions": "max_tokens (or max_completion_tokens)",
    "anthropic_messages": "max_tokens",
}


def why_cut_short(reader: ReplyReader) -> str | None:
    """Return why a reply is not whole, or None if it is. An ending that is not known to be good is not."""
    if reader.refused:
        return REFUSAL
    if reader.cut_short:
        return _name(reader.cut_short)
    reason = _name(reader.finish_reason or "")
    return None if reason in _WHOLE else reason


def may_pass(reason: str) -> bool:
    """Say whether the same request is likely to end well if it is sent again."""
    return any(name in reason for name in _PASSING)


def not_run(reply: Reply) -> str:
    """Tell the model why the calls of a reply that was cut short did not run."""
    if reply.cut_short in AT_THE_CAP:
        return "Not run: your reply was cut off at the output limit. Send it again in shorter scripts, one at a time."
    return f"Not run: the reply did not end by asking for it ({reply.cut_short})."


def failure_of(route: Route, reply: Reply) -> ProviderError:
    """Return the error that ends a turn at a reply that was cut short."""
    reason = reply.cut_short
    details = [reply.explanation]
    if reply.calls:
        details.append("Its script was not run.")
    fix = "Send it again, or try another level."
    if reason in BLOCKED:
        title = "The model refused" if reason == REFUSAL else f"The provider's filter stopped the reply ({reason})"
        fix = "Put the request in other words, try another level, or start a new thread."
    elif reason in AT_THE_CAP:
        title = f"The reply was cut off at the output limit ({reason})"
        if not reply.text.strip() and not reply.calls:
            details.append("The limit includes thinking, which took all of it.")
        fix = f"Raise {_CAP_PARAMS[route.model.api]} in the model's params, lower its effort, or ask for less at once."
    elif reason in WINDOW_FULL:
        title = f"The reply was cut off at the end of the model's context ({reason})"
        fix = "Set the model's context_window_tokens to its real size, or start a new thread."
    elif reply.paused:
        title = f"The provider kept pausing the reply ({reason})"
        fix = 'Say "continue" to go on.'
    elif reason in _WHOLE:
        title = f"The reply has a call, but did not end by asking for it to be run ({reason})"
    else:
        title = f"{route.model.provider} did not finish the reply ({reason})"
    return ProviderError(title, "\n".join(detail for detail in details if detail), fix)


def _name(reason: object) -> str:
    return one_line(str(reason)).lower()
