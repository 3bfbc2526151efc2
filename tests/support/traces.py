"""Reads a Session's trace, and makes one."""

import json

from ag_ui.core import TokenUsage

from gentui_core import Emitter
from gentui_core.adapter import Tracer
from gentui_core.protocol.wire import new_id
from gentui_host import parts


def spans_of(session):
    """Every span, in the order of their starts."""
    spans = [span for turn in session.spans.turns for span in turn.spans.values()]
    return sorted(spans, key=lambda span: span.start)


def model_calls(session):
    return [call for turn in session.spans.turns for call in turn.model_calls()]


def tools(session):
    return [span for span in spans_of(session) if span.kind == "tool"]


def tree_of(session):
    """Each span's kind and name, indented by its depth."""
    spans = {span.id: span for span in spans_of(session)}

    def depth(span):
        return 0 if span.parent is None else 1 + depth(spans[span.parent])

    return [f"{'  ' * depth(span)}{span.kind} {span.name}" for span in spans.values()]


def as_history(messages):
    """Messages in the form that the scripted models read theirs into: [role, text] pairs, with no reasoning."""
    history = []
    for message in messages:
        for part in message["parts"]:
            if part["type"] == "text":
                history.append([message["role"], part["content"]])
            elif part["type"] == "tool_call":
                history.append(["call", part["name"]])
            elif part["type"] == "tool_call_response":
                response = part["response"]
                history.append(["result", response if isinstance(response, str) else json.dumps(response)])
    return history


SYSTEM = "You keep the shop.\nNever guess."
TOOLS = [parts.tool_definition("lookup", "Find an order.", {"properties": {"id": {"type": "string"}}})]


class TracedAgent:
    """A Client that looks something up and answers, with two model calls. A message may name a fault.

    `fields` replace those that each model call reports.
    """

    def __init__(self, **fields):
        self.fields = fields
        self.sent = []
        self._histories = {}

    async def run(self, input):
        emit = Emitter(input)
        said = input.messages[-1].content
        history = self._histories.setdefault(input.thread_id, [])
        history.append(parts.message("user", [parts.text(said)]))
        tracer = Tracer()
        agent = tracer.start("agent", "shop")
        call_id = new_id()
        self._call_model(tracer, agent, history, parts.tool_call(call_id, "lookup", {"id": said}))
        for event in emit.start() + emit.tool_call(call_id, "lookup", {"id": said}):
            yield event
        tool = tracer.start("tool", "lookup", parent=agent, describe=lambda: {"call_id": call_id})
        try:
            result = _look_up(said)
        except KeyError as error:
            result = "It failed."
            tool.end(error=error)
        tool.end()
        history.append(parts.message("tool", [parts.tool_result(call_id, result)]))
        self._call_model(tracer, agent, history, parts.text(f"Answer to {said}."))
        agent.end()
        events = emit.tool_result(call_id, result, failed=said == "raise") + emit.text(f"Answer to {said}.")
        for event in events + emit.finish(usage=[TokenUsage(input_tokens=2000, output_tokens=200)]):
            yield event

    async def aclose(self):
        pass

    def _call_model(self, tracer, agent, history, reply):
        request = {"model": "claude-sonnet-4-5", "system": SYSTEM, "tools": TOOLS, "messages": history, **self.fields}
        self.sent.append(list(history))
        call = tracer.start("model", request["model"], parent=agent, describe=lambda: request)
        history.append(parts.message("assistant", [reply]))
        usage = {"input_tokens": 1000, "cached_tokens": 400, "output_tokens": 100, "reasoning_tokens": 30}
        call.end(lambda: {"output": history[-1:], "usage": usage})


def _look_up(said):
    if said == "raise":
        raise KeyError("no such order")
    return f"first line of {said}\nsecond line"
