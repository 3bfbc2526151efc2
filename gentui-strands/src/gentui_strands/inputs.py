"""Gives an agent the request's state, context, props and files, and says what it cannot take."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

import ag_ui.core as ag
from strands import Agent
from strands.types.content import Message, Messages

from gentui_host import inputs
from gentui_host.inputs import ClientState, File
from gentui_strands.files import BlockMaker
from gentui_strands.members import Root, leading_agents
from gentui_strands.state import CONTEXT_KEY, apply_edits

_STRANDS_KEYS = ("agent", "model", "messages", "system_prompt", "tool_config", "request_state")
_STRANDS_PREFIX = "event_loop_"
_NAME_IS_TAKEN = "Strands cannot take that name. Use another."

current_inputs: ContextVar[RunInputs | None] = ContextVar("gentui_strands_inputs", default=None)
"""The inputs of the run that the calling task works for."""


class RunInputs:
    """What one request brings beside its text. `warn` shows the user a line."""

    def __init__(self, input: ag.RunAgentInput, root: Root, warn: Callable[[str], None]) -> None:
        self._request = {
            "threadId": input.thread_id,
            "protocolVersion": getattr(input, "protocol_version", None),
            "state": input.state,
            "forwardedProps": input.forwarded_props,
        }
        self._context = [entry.model_dump(include={"description", "value"}) for entry in input.context or ()]
        self.root = root
        self._leading_agents = leading_agents(root)
        self._warn = warn
        self.block_maker = BlockMaker(self._leading_agents, self._report_file)

    def edit_state(self, client_state: ClientState) -> None:
        """Apply the user's edits to `agent.state`."""
        self._show(inputs.shape_notices(self._request))
        edits = client_state.take_edits(self._request)
        if isinstance(self.root, Agent):
            refused = apply_edits(self.root, edits)
            self._show(inputs.keys_notice(self._request, "state", refused, _NAME_IS_TAKEN))
        elif edits.changed:
            self.warn_once(
                "The state did not reach the agents, since a graph or swarm has none. "
                "Send it as props, which every node finds in `invocation_state`.",
                edits.changed,
            )

    def invocation_state(self) -> dict[str, Any]:
        """Return the props, without those that Strands would overwrite with its own values."""
        props = deepcopy(inputs.props_of(self._request))
        names = [name for name in props if name in _STRANDS_KEYS or name.startswith(_STRANDS_PREFIX)]
        refused = {name: props.pop(name) for name in names}
        self._show(inputs.keys_notice(self._request, "props", refused, _NAME_IS_TAKEN))
        return props

    def store_context(self, agent: Agent) -> None:
        if self._context:
            agent.state.set(CONTEXT_KEY, self._context)
        else:
            agent.state.delete(CONTEXT_KEY)

    def with_context(self, agent: object, messages: Messages) -> Messages:
        """Return a model call's messages with the context before the user's newest words, as ag-ui-strands does."""
        if not self._context or agent not in self._leading_agents:
            return messages
        lines = [f"- {entry['description']}: {entry['value']}" for entry in self._context]
        text = "\n".join(["Context provided by the application:", *lines])
        for index in reversed(range(len(messages))):
            message = messages[index]
            if message["role"] == "user" and not any("toolResult" in block for block in message["content"]):
                return [*messages[:index], _with_text_first(message, text), *messages[index + 1 :]]
        return messages

    def warn_once(self, text: str, value: Any = None) -> None:
        self._show(inputs.notice_once(self._request, text, value))

    def _report_file(self, file: File, reason: str) -> None:
        self._show(inputs.file_notice(self._request, file, reason))

    def _show(self, notices: list[dict[str, Any]]) -> None:
        for notice in notices:
            self._warn(notice["value"]["text"])


def _with_text_first(message: Message, text: str) -> Message:
    """Join `text` to the message's first block if that is text too, since some providers take only one."""
    content = list(message["content"])
    if content and "text" in content[0]:
        content[0] = {**content[0], "text": f"{text}\n\n{content[0]['text']}"}
    else:
        content.insert(0, {"text": text})
    return {**message, "content": content}
