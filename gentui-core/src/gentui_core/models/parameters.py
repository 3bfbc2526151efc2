"""Forwarded props as the parameters of a Chat Completions request."""

from __future__ import annotations

from typing import Any

from gentui_core.models.reply import Json

# Props that were meant for an agent, such as a user's id, must not reach the provider, which would refuse them.
_PARAMETERS = (
    *("temperature", "top_p", "top_k", "min_p", "seed", "stop", "max_tokens", "max_completion_tokens"),
    *("frequency_penalty", "presence_penalty", "logit_bias", "reasoning_effort", "verbosity", "service_tier"),
    *("response_format", "tool_choice", "parallel_tool_calls"),
)
_OTHER_PARAMETERS = "extra_body"
_RESERVED = ("messages", "model", "stream", "tools", "n")


def split_props(props: Any) -> tuple[Json, list[str]]:
    """Return the parameters that the props set, and a notice for each kind of prop that is not sent."""
    if not props:
        return {}, []
    if not isinstance(props, dict):
        return {}, ["The props were not sent, since they are not a JSON object."]
    others = dict(props)
    parameters = {name: others.pop(name) for name in props if name in _PARAMETERS or name in _RESERVED}
    if isinstance(others.get(_OTHER_PARAMETERS), dict):
        parameters |= others.pop(_OTHER_PARAMETERS)
    reserved = [name for name in parameters if name in _RESERVED]
    notices = []
    if reserved:
        notices.append(f"Props cannot set {', '.join(reserved)} in a request to a bare model, so that was ignored.")
    if others:
        notices.append(
            f"These props were not sent: {', '.join(map(str, others))}. A bare model takes only request parameters, "
            f'such as temperature. Put one that only your provider has in "{_OTHER_PARAMETERS}".'
        )
    return {name: value for name, value in parameters.items() if name not in _RESERVED}, notices
