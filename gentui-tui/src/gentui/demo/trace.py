"""The demo's trace: the model calls and tools that a real agent would have needed for a scene's events."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import ag_ui.core as ag

from gentui_core import UI_TOOLS
from gentui_core.adapter import OpenSpan, Tracer, to_json
from gentui_core.files.blocks import file_of_part
from gentui_core.protocol.wire import to_wire
from gentui_host import parts

_MODEL = "scripted-demo"
_NOTE = "The demo has no model. This is what one would have been sent, with four characters counted as a token."
_CHARACTERS_PER_TOKEN = 4
_SYSTEM_PROMPT = """\
You help a developer look after their machine.

Measure before you suggest anything, and show figures as a table or a chart.
Never run a command yourself: propose it, and wait for the answer."""
_SUBAGENT_PROMPT = "You look up the weather and the tides, and answer in one line."


def _tool(name: str, description: str, *parameters: str) -> dict[str, Any]:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return parts.tool_definition(name, description, {"type": "object", "properties": properties})


_TOOLS = [
    _tool("search_memory", "Find what the user has told you before.", "query"),
    _tool("propose_command", "Ask the user to approve a shell command.", "command", "explanation", "risk"),
    _tool("render_a2ui", "Show the user a screen of your own design.", "surfaceId", "components", "data"),
    _tool("run_command", "Run a command that the user has approved.", "command"),
    *(
        parts.tool_definition(tool.name, tool.description, tool.parameters)
        for tool in UI_TOOLS
        if tool.name in ("show_table", "show_chart")
    ),
]
_SUBAGENT_TOOLS = [
    _tool("get_weather", "Get the forecast for a city.", "city", "day"),
    _tool("get_tides", "Get the times of the tides at a port.", "port"),
]


@dataclass
class _Agent:
    span: OpenSpan
    system: str
    tools: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    call: OpenSpan | None = None
    reply: list[parts.Part] = field(default_factory=list)


class DemoTrace:
    """Reports the spans of one run. Pass each of its events to `follow`, as it is sent."""

    def __init__(self, input: ag.RunAgentInput) -> None:
        self._tracer = Tracer()
        history = [_as_message(message) for message in input.messages]
        main = _Agent(self._tracer.start("agent", "demo"), _SYSTEM_PROMPT, _TOOLS, history)
        self._agents: dict[str | None, _Agent] = {None: main}
        self._tools: dict[str, OpenSpan] = {}
        self._input_tokens = 0
        self._output_tokens = 0

    def follow(self, event: ag.BaseEvent) -> None:
        """Report what an event stands for. The end of the run is given its usage."""
        agent = self._agents.get(getattr(event, "subagent_run_id", None), self._agents[None])
        match event:
            case ag.ReasoningMessageContentEvent():
                self._add_words(agent, parts.reasoning(event.delta))
            case ag.TextMessageContentEvent():
                self._add_words(agent, parts.text(event.delta))
            case ag.ToolCallStartEvent():
                self._begin_call(agent)
                agent.reply.append(parts.tool_call(event.tool_call_id, event.tool_call_name, ""))
            case ag.ToolCallArgsEvent():
                call = agent.reply.pop()
                agent.reply.append(parts.tool_call(call["id"], call["name"], call["arguments"] + event.delta))
            case ag.ToolCallEndEvent():
                self._begin_tool(agent)
            case ag.ToolCallResultEvent():
                self._end_tool(agent, event)
            case ag.SubagentStartedEvent():
                span = self._tracer.start("agent", event.name, parent=agent.span)
                task = parts.message("user", [parts.text("How will Friday be in Lisbon?")])
                self._agents[event.subagent_run_id] = _Agent(span, _SUBAGENT_PROMPT, _SUBAGENT_TOOLS, [task])
            case ag.SubagentFinishedEvent():
                self._end_agent(agent)
            case ag.RunErrorEvent():
                self._end_agent(agent, event.message)
            case ag.RunFinishedEvent():
                self._end_agent(agent)
                counts = {"input_tokens": self._input_tokens, "output_tokens": self._output_tokens}
                event.usage = [ag.TokenUsage(provider="scripted", model=_MODEL, **counts)]

    def begin_call(self, subagent_id: str | None) -> None:
        """Begin a model call ahead of its first event."""
        self._begin_call(self._agents[subagent_id])

    def _begin_call(self, agent: _Agent) -> None:
        if agent.call is None:
            sent = {"system": agent.system, "tools": agent.tools, "messages": agent.messages}
            fields = {"model": _MODEL, "note": _NOTE, **sent}
            agent.call = self._tracer.start("model", _MODEL, parent=agent.span, describe=lambda: fields)

    def _add_words(self, agent: _Agent, part: parts.Part) -> None:
        self._begin_call(agent)
        if agent.reply and agent.reply[-1]["type"] == part["type"]:
            agent.reply[-1]["content"] += part["content"]
        else:
            agent.reply.append(part)

    def _end_call(self, agent: _Agent, error: str | None = None) -> None:
        if agent.call is None:
            return
        reply = parts.message("assistant", agent.reply)
        input_tokens = _tokens_in([agent.system, agent.tools, agent.messages])
        output_tokens = _tokens_in([part.get("content") or part.get("arguments") for part in agent.reply])
        self._input_tokens += input_tokens
        self._output_tokens += output_tokens
        usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        agent.call.end(lambda: {"output": [reply], "usage": usage}, error=error)
        agent.messages.append(reply)
        agent.call = None
        agent.reply = []

    def _begin_tool(self, agent: _Agent) -> None:
        call = agent.reply[-1]
        self._end_call(agent)
        # A proposal only asks, and runs nothing.
        if call["name"] != "propose_command":
            fields = {"call_id": call["id"]}
            self._tools[call["id"]] = self._tracer.start("tool", call["name"], parent=agent.span, describe=fields.copy)

    def _end_tool(self, agent: _Agent, event: ag.ToolCallResultEvent) -> None:
        agent.messages.append(parts.message("tool", [parts.tool_result(event.tool_call_id, _as_text(event))]))
        span = self._tools.pop(event.tool_call_id, None)
        if span is not None:
            failed = event.raw_event == {"status": "error"}
            span.end(error=str(event.content) if failed else None)

    def _end_agent(self, agent: _Agent, error: str | None = None) -> None:
        self._end_call(agent, error)
        agent.span.end(error=error)


def _as_message(message: ag.Message) -> dict[str, Any]:
    if isinstance(message, ag.ToolMessage):
        return parts.message("tool", [parts.tool_result(message.tool_call_id, _as_text(message))])
    found = [parts.text(_as_text(message))] if message.content else []
    for call in getattr(message, "tool_calls", None) or ():
        found.append(parts.tool_call(call.id, call.function.name, call.function.arguments))
    return parts.message(message.role, found)


def _as_text(holder: ag.Message | ag.ToolCallResultEvent) -> str:
    """Return the content of a message or a result, with a label for each file."""
    content = to_wire(holder)["content"]
    if not isinstance(content, list):
        return str(content)
    return "\n".join(part["text"] if part["type"] == "text" else file_of_part(part).label for part in content)


def _tokens_in(value: Any) -> int:
    return len(to_json(value)) // _CHARACTERS_PER_TOKEN
