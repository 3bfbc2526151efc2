"""Offers the client's tools to the agent."""

from __future__ import annotations

from typing import Any

from agents import FunctionTool

from gentui_host import history
from gentui_host.history import Message


class FrontendTools:
    """The client's tools. Each pauses the run as an approval does, and then returns what the client has sent."""

    def __init__(self, declarations: list[dict[str, Any]]) -> None:
        self._declarations = declarations
        self._results: dict[str, str] = {}
        self._offered: set[tuple[int, str]] = set()
        """The identity of an agent and the name of a tool, for each offer."""

    def offer(self, agent: Any, own_tools: list[Any]) -> list[Any]:
        """Return those for whose names `agent` has no tool of its own."""
        taken = {getattr(tool, "name", None) for tool in (*agent.tools, *own_tools)}
        tools = []
        for declaration in self._declarations:
            name = declaration["name"]
            if name in taken:
                self._offered.discard((id(agent), name))
            else:
                self._offered.add((id(agent), name))
                tools.append(self._make_tool(declaration))
        return tools

    def was_offered(self, agent: Any, name: str) -> bool:
        return (id(agent), name) in self._offered

    def read_results(self, messages: list[Message]) -> None:
        """Keep the results that come after the user's last message."""
        self._results = {}
        for message in messages:
            if message["role"] == "user":
                self._results = {}
            elif message["role"] == "tool":
                self._results[message["toolCallId"]] = history.text_of(message)

    def has_result(self, call_id: str) -> bool:
        return call_id in self._results

    def _make_tool(self, declaration: dict[str, Any]) -> Any:
        return FunctionTool(
            name=declaration["name"],
            description=declaration.get("description", ""),
            params_json_schema=declaration.get("parameters") or {"type": "object", "properties": {}},
            on_invoke_tool=self._invoke,
            strict_json_schema=False,
            needs_approval=True,
        )

    async def _invoke(self, context: Any, arguments: str) -> str:
        return self._results[context.tool_call_id]
