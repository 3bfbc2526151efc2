"""What the user did on a surface, and the form in which a backend is told."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gentui_core.protocol.wire import to_json
from gentui_core.redact import REDACTED, SHORTEST_SECRET, KeyedSecret, scrub, secret_values

ACTION_TOOL = "log_a2ui_event"
ACTION_PROP = "a2uiAction"


@dataclass(frozen=True)
class Action:
    """The press of a button that has an event for the agent."""

    event: dict[str, Any]
    """A2UI's `userAction`: `name`, `surfaceId`, `sourceComponentId`, `timestamp` and `context`."""
    label: str = ""
    """What the button said."""
    filled: dict[str, Any] = field(default_factory=dict)
    """What the user had entered, by its path in the surface's data."""
    data: Any = None
    """All the surface's data, if it asked for that with `sendDataModel`."""
    middleware: bool = False
    """The backend has AG-UI's A2UI middleware, which tells the model of the action itself."""

    @property
    def surface_id(self) -> str:
        return str(self.event.get("surfaceId", ""))

    @property
    def wording(self) -> str:
        """The action in words, for the model."""
        name = to_json(self.event.get("name"))
        button = to_json(self.label or self.event.get("sourceComponentId"))
        parts = [f"The user pressed {button} on the surface {to_json(self.surface_id)}, for the action {name}."]
        if self.event.get("userMessage"):
            parts.append(f"Message: {self.event['userMessage']}")
        parts.append(f"Context: {to_json(self.event.get('context', {}))}")
        if self.data is not None:
            parts.append(f"Data model: {to_json(self.data)}")
        return "\n".join(parts)

    def repeats(self, other: Action) -> bool:
        """Whether both come from the same button and say the same, with or without their secrets."""
        if any(self.event.get(key) != other.event.get(key) for key in ("surfaceId", "sourceComponentId")):
            return False
        return self.event.get("context") == other.event.get("context") or REDACTED in other.wording

    def as_props(self) -> dict[str, Any]:
        return {ACTION_PROP: {"userAction": self.event}}

    def as_messages(self, id: str) -> list[dict[str, Any]]:
        """Return the call and the result through which a model learns of the action. The first has this id."""
        # OpenAI takes at most 40 characters as a call's id.
        call_id = f"call_{id.replace('-', '')}"
        function = {"name": ACTION_TOOL, "arguments": to_json(self.event)}
        return [
            {"id": id, "role": "assistant", "toolCalls": [{"id": call_id, "type": "function", "function": function}]},
            {"id": f"{id}-result", "role": "tool", "toolCallId": call_id, "content": self.wording},
        ]


class Press(NamedTuple):
    """An action that is about to be sent."""

    action: Action
    obscured: tuple[str, ...] = ()
    """What was typed in the fields that hide their text."""

    @property
    def secrets(self) -> list[str]:
        """The values that are sent, but never shown or stored."""
        named = [*secret_values(self.action.event.get("context")), *secret_values(self.action.data)]
        return [secret for secret in (*self.obscured, *named) if secret]

    @property
    def secrets_to_find(self) -> list[str]:
        """The secrets as they are looked for in a response: a short one goes by its key in what was sent."""
        secrets = self.secrets
        short = {secret for secret in secrets if len(secret) < SHORTEST_SECRET}
        keyed = _entries_with([self.action.event.get("context"), self.action.data], short)
        return list(dict.fromkeys([*(secret for secret in secrets if secret not in short), *keyed]))

    def without_secrets(self) -> Action:
        action = self.action
        secrets = self.secrets
        event = dict(action.event)
        for key in ("context", "userMessage"):
            if key in event:
                event[key] = _masked(event[key], secrets)
        filled = {path: value for path, value in action.filled.items() if _masked(value, secrets) == value}
        label = scrub(action.label, secrets)
        return replace(action, event=event, label=label, filled=filled, data=_masked(action.data, secrets))


def event_in(props: Any) -> dict[str, Any]:
    """Return the event of the action in a request's forwarded props. It is empty if they hold none."""
    prop = props.get(ACTION_PROP) if isinstance(props, dict) else None
    event = prop.get("userAction") if isinstance(prop, dict) else None
    return event if isinstance(event, dict) else {}


def identity_of(event: Any) -> str:
    """Return what tells one action from all others, whatever ids a backend has given its messages."""
    if not isinstance(event, dict):
        return ""
    return to_json([event.get("surfaceId"), event.get("sourceComponentId"), event.get("timestamp")])


def _entries_with(data: Any, values: Collection[str]) -> Iterator[KeyedSecret]:
    if isinstance(data, list):
        for item in data:
            yield from _entries_with(item, values)
    elif isinstance(data, dict):
        for key, item in data.items():
            if isinstance(item, str) and item in values:
                yield KeyedSecret.of(key, item)
            yield from _entries_with(item, values)


def _masked(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    if not isinstance(value, str):
        return value
    return REDACTED if value in secrets else scrub(value, secrets)
