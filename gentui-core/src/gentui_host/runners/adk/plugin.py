"""The plugin that each run adds to the user's App."""

from __future__ import annotations

import asyncio
from contextvars import ContextVar
from typing import Any

from ag_ui.core import Tool
from ag_ui_adk.client_proxy_tool import ClientProxyTool
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins.base_plugin import BasePlugin

from gentui_host.runners.adk.observer import Observer

# The call whose tool is running in this task.
_running_call: ContextVar[str | None] = ContextVar("gentui_adk_running_call", default=None)


class Plugin(BasePlugin):
    """Offers the client's tools, and tells the observer what the Runner's stream leaves out."""

    def __init__(self, observer: Observer) -> None:
        super().__init__(name="gentui")
        self._observer = observer
        self._session_id = observer.request["threadId"]
        self._paused: set[tuple[str, str | None]] = set()
        """The agents that have called a tool of the client's."""

    async def before_agent_callback(self, *, agent: Any, callback_context: Any) -> None:
        self._observer.agents[agent.name] = agent

    async def before_model_callback(self, *, callback_context: Any, llm_request: Any) -> Any:
        if _agent_key(callback_context) in self._paused:
            # A call beside the client's has its result, and ADK would send the model that one alone.
            return LlmResponse()
        if callback_context.session.id == self._session_id and _takes_more_tools(llm_request):
            new = [Tool(**tool) for tool in self._observer.offered if tool["name"] not in llm_request.tools_dict]
            # The calls reach the adapter with the others that wait, so nothing reads this queue.
            llm_request.append_tools([ClientProxyTool(tool, asyncio.Queue()) for tool in new])
        return None

    async def before_tool_callback(self, *, tool: Any, tool_args: Any, tool_context: Any) -> None:
        _running_call.set(tool_context.function_call_id)
        if isinstance(tool, ClientProxyTool):
            self._observer.client_calls.add(tool_context.function_call_id)
            self._paused.add(_agent_key(tool_context))

    async def on_tool_error_callback(self, *, tool: Any, tool_args: Any, tool_context: Any, error: Any) -> None:
        if isinstance(error, Exception):
            self._observer.tool_errors[tool_context.function_call_id] = error

    async def on_event_callback(self, *, invocation_context: Any, event: Any) -> None:
        # An AgentTool has a Runner and a session of its own.
        if invocation_context.session.id != self._session_id and (call_id := _running_call.get()):
            await self._observer.observe(event, call_id)


def _takes_more_tools(llm_request: Any) -> bool:
    """Return whether functions can be added. Gemini may refuse them beside an output schema or a built-in tool."""
    config = llm_request.config
    return config.response_schema is None and all(tool.function_declarations for tool in config.tools or ())


def _agent_key(context: Any) -> tuple[str, str | None]:
    """Return what tells a running agent from the others. Older versions of ADK give no branch."""
    return context.agent_name, getattr(context, "branch", None)
