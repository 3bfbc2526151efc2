"""Tools that the client declares to the backend and answers itself."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gentui_core import contract
from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import new_id


@dataclass(frozen=True)
class FrontendTool:
    """A tool that the model may call, and that runs in this process."""

    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema."""
    handler: Callable[[dict[str, Any]], Any] | None = None
    """Takes the arguments and returns, or awaits, the result. What it raises goes to the model as an error."""
    context: Callable[[], Mapping[str, str]] | None = None
    """Returns the context entries that go with each request in which the tool is offered."""

    async def answer(self, call: ToolCall) -> dict[str, Any]:
        """Run the handler, and return the tool message for `call`."""
        message = {"id": new_id(), "role": "tool", "toolCallId": call.id}
        try:
            content = contract.as_text(await self._run(call))
        except (Exception, SystemExit) as error:
            reason = str(error) or type(error).__name__
            return {**message, "content": f"Error: {reason}", "error": reason}
        return {**message, "content": content}

    async def _run(self, call: ToolCall) -> Any:
        args = call.args
        if args is None:
            raise contract.Misfit("the arguments are not one JSON object")
        if call.question is not None:
            args = call.question.approved_args(args)
        if not self.handler:
            return "ok"
        result = self.handler(args)
        if inspect.isawaitable(result):
            return await result
        return result


def _table_shown(args: dict[str, Any]) -> str:
    return f"The user can see the table ({len(contract.read_table(args).rows)} rows)."


def _chart_shown(args: dict[str, Any]) -> str:
    return f"The user can see the {contract.read_chart(args).type} chart."


def _form_unusable(args: dict[str, Any]) -> str:
    """Refuse a form. A call with a usable schema becomes a question, and never gets here."""
    raise contract.Misfit('"schema" must be a JSON Schema of type object, with properties')


def _not_approved(args: dict[str, Any]) -> str:
    """Say no. A call becomes a question, so this is reached only if the user was never asked."""
    return '{"approved":false}'


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required}


def _array(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


_TEXT = {"type": "string"}
_SCALAR = {"anyOf": [_TEXT, {"type": "number"}]}

UI_TOOLS = (
    FrontendTool(
        "show_table",
        "Show the user a table. Do not repeat its rows in your reply.",
        _object(["columns", "rows"], title=_TEXT, columns=_array(_TEXT), rows=_array(_array(_SCALAR))),
        _table_shown,
    ),
    FrontendTool(
        "show_chart",
        "Show the user a chart. Each series has one value for each x; histogram and box take raw samples and no x.",
        _object(
            ["type", "series"],
            type={"type": "string", "enum": list(contract.CHART_TYPES)},
            title=_TEXT,
            x=_array(_SCALAR),
            series=_array(_object(["values"], name=_TEXT, values=_array({"type": "number"}))),
            x_label=_TEXT,
            y_label=_TEXT,
            bins={"type": "integer"},
        ),
        _chart_shown,
    ),
    FrontendTool(
        "show_form",
        "Ask the user to fill in a form, and get the values back. `schema` is a JSON Schema object whose properties "
        "are strings, numbers, booleans, enums or arrays of enums.",
        _object(["schema"], title=_TEXT, schema={"type": "object"}),
        _form_unusable,
    ),
    FrontendTool(
        "ask_approval",
        'Ask the user a yes or no question before you act. Go on only if the result is {"approved": true}.',
        _object(["message"], message=_TEXT, details=_TEXT),
        _not_approved,
    ),
)
