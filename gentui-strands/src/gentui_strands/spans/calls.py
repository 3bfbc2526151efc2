"""What is reported of a call to an agent, a model or a tool. Anything that could fail is read inside a `describe`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from strands import Agent
from strands.interrupt import InterruptException
from strands.multiagent import Status
from strands.types.exceptions import EventLoopException

from gentui_core.adapter import OpenSpan, to_json
from gentui_host import parts
from gentui_strands.cards import Card
from gentui_strands.events import result_text
from gentui_strands.frontend import is_frontend_tool
from gentui_strands.members import Team
from gentui_strands.spans import messages, model_config
from gentui_strands.spans.reply import describe_reply
from gentui_strands.spans.run_tracer import RunTracer
from gentui_strands.worker import on_agent_loop


class Call(ABC):
    """One call of a streaming method of `owner`, with these arguments."""

    span: OpenSpan

    def __init__(
        self, tracer: RunTracer, parent: Call | None, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.owner = owner
        self._tracer = tracer
        self._parent = parent
        self._parent_span = None if parent is None else parent.span
        self._args = args
        self._kwargs = kwargs

    def needs_span(self) -> bool:
        return True

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def read(self, event: Any) -> None:
        """Take one event of the stream, before its reader does."""

    @abstractmethod
    def end(self, error: BaseException | None = None) -> None: ...


class AgentCall(Call):
    """An agent, a graph or a swarm at work."""

    def needs_span(self) -> bool:
        is_call_of_super = self._parent is not None and self._parent.owner is self.owner
        return not is_call_of_super

    def start(self) -> None:
        class_name = type(self.owner).__name__
        self.span = self._tracer.start("agent", class_name, parent=self._parent_span, describe=self._describe_name)

    def read(self, event: Any) -> None:
        # A reader may stop at the result.
        if not isinstance(event, dict) or not hasattr(event.get("result"), "to_dict"):
            return
        if getattr(event["result"], "status", None) is Status.FAILED:
            self.span.end(error=f"The {type(self.owner).__name__} stopped before it was done.")
        else:
            self.span.end()

    def end(self, error: BaseException | None = None) -> None:
        while isinstance(error, EventLoopException):
            error = error.original_exception
        self.span.end(error=error)

    def _describe_name(self) -> dict[str, Any]:
        """Name a node as the chat does, by its id. A team that is no node keeps the name of its class."""
        if self._parent is not None and isinstance(self._parent.owner, Team):
            for node_id, node in self._parent.owner.nodes.items():
                if node.executor is self.owner:
                    return {"name": node_id}
        if isinstance(self.owner, Agent):
            return {"name": self.owner.name}
        return {}


class ModelCall(Call):
    """A call of `Model.stream`. If a user's model passes the request on to another, that is a span inside this."""

    def start(self) -> None:
        self._events: list[Any] = []
        class_name = type(self.owner).__name__
        self.span = self._tracer.start("model", class_name, parent=self._parent_span, describe=self._describe_start)

    def read(self, event: Any) -> None:
        self._events.append(event)
        if isinstance(event, dict) and ("contentBlockDelta" in event or "contentBlockStart" in event):
            self.span.note_first_token()

    def end(self, error: BaseException | None = None) -> None:
        self.span.end(self._describe_reply, error=error)

    def _describe_start(self) -> dict[str, Any]:
        self._tracer.add_secrets(model_config.secrets_of(self.owner))
        request = self._describe_request()
        settings = {**model_config.settings_of(self.owner), **request["settings"]}
        return {**model_config.describe_model(self.owner), **request, "settings": settings}

    def _describe_request(self) -> dict[str, Any]:
        return messages.describe_request(*self._args, **self._kwargs)

    def _describe_reply(self) -> dict[str, Any]:
        return describe_reply(self._events)


class StructuredOutputCall(ModelCall):
    """A call of `Model.structured_output`, which some providers answer without `stream`."""

    def _describe_request(self) -> dict[str, Any]:
        return messages.describe_structured_request(*self._args, **self._kwargs)

    def _describe_reply(self) -> dict[str, Any]:
        outputs = [event["output"] for event in self._events if "output" in event]
        return {"output": [parts.message("assistant", [parts.text(to_json(output))]) for output in outputs]}


class ToolCall(Call):
    """A tool's execution, after every hook and middleware has let it run."""

    @property
    def use(self) -> dict[str, Any]:
        use = self._args[0] if self._args else self._kwargs.get("tool_use")
        return use if isinstance(use, dict) else {}

    def needs_span(self) -> bool:
        # One tool may pass its call on to another, and the client's own tools do not run here.
        if isinstance(self._parent, ToolCall) and self._parent.use.get("toolUseId") == self.use.get("toolUseId"):
            return False
        return not is_frontend_tool(self.owner)

    def start(self) -> None:
        self._card: Card | None = None
        self._has_started = False
        self._last_event: Any = None
        # An agent that a tool calls like a function runs on a loop of its own, and has no cards.
        if on_agent_loop():
            self._tracer.translator.with_card(str(self.use.get("toolUseId")), self._link_card)
        name = str(self.use.get("name"))
        self.span = self._tracer.start("tool", name, parent=self._parent_span, describe=self._describe_call)
        self._has_started = True

    def read(self, event: Any) -> None:
        # Strands stops reading at a result or an interrupt.
        self._last_event = event
        if not isinstance(event, dict):
            return
        if event.get("type") == "tool_result" and "tool_result" in event:
            self._end_with(event["tool_result"], getattr(event, "exception", None))
        elif "tool_interrupt_event" in event:
            self.span.end()

    def end(self, error: BaseException | None = None) -> None:
        if isinstance(error, InterruptException):
            self.span.end()
        else:
            self._end_with(self._last_event, error)

    def _link_card(self, card: Card) -> None:
        """Tie the span to its card. An agent with no cards may have used the id of another agent's call."""
        if card.name != self.use.get("name") or card.finished:
            return
        self._card = card
        if self._has_started:
            self.span.update(self._describe_call)

    def _describe_call(self) -> dict[str, Any]:
        if self._card is None:
            return {"arguments": self.use.get("input")}
        return {"call_id": self._card.id}

    def _end_with(self, result: Any, error: BaseException | str | None) -> None:
        if not isinstance(result, dict) or "content" not in result:
            self.span.end(error=error)
            return
        if error is None and result.get("status") == "error":
            error = result_text(result)
        if self._card is not None:
            self.span.end(error=error)
        else:
            self.span.end(lambda: {"result": messages.tool_response(result["content"])}, error=error)
