"""Our subclass of the adapter. It overrides private names, which is why one version is pinned."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Any, Protocol

from ag_ui.core import StateSnapshotEvent
from ag_ui_langgraph.agent import LangGraphAgent

from gentui_host.runners.langgraph.feed import Feed
from gentui_host.runners.langgraph.files import to_langchain
from gentui_host.runners.langgraph.inputs import as_data, input_keys, state_keys
from gentui_host.runners.langgraph.questions import as_batch_of_one, is_call_approval


class Turn(Protocol):
    """What the adapter asks of the run that uses it."""

    feed: Feed

    def stream_options(self, graph_input: dict[str, Any]) -> dict[str, Any]: ...

    def questions(self, tasks: Any) -> list[Any]: ...


class Adapter(LangGraphAgent):
    turn: Turn

    async def prepare_stream(self, input: Any, agent_state: Any, config: Any) -> Any:
        """Hide the stored thread, or the adapter would answer a new message by repeating an open question."""
        prepared = await super().prepare_stream(input, agent_state._replace(values={}, tasks=()), config)
        return {**prepared, "stream": self.turn.feed.read(prepared["stream"], self)}

    def get_stream_kwargs(self, input: Any, **options: Any) -> dict[str, Any]:
        return {**super().get_stream_kwargs(input, **options), **self.turn.stream_options(input)}

    def langgraph_default_merge_state(self, state: Any, messages: Any, input: Any) -> Any:
        return super().langgraph_default_merge_state(state, to_langchain(input), input)

    def get_schema_keys(self, config: Any) -> dict[str, list[str]]:
        """Read the keys from the graph. The adapter builds JSON schemas, which is slow and fails for some types."""
        return {"input": input_keys(self.graph), "output": state_keys(self.graph)}

    def get_state_snapshot(self, state: Any) -> Any:
        return as_data({key: state[key] for key in state_keys(self.graph) if key in state})

    async def get_state_and_messages_snapshots(self, config: Any) -> AsyncGenerator[Any, None]:
        """Leave out the messages. The client would drop those of sub-agents and subgraphs, which they lack."""
        stored = await self.graph.aget_state(config)
        yield StateSnapshotEvent(snapshot=self.get_state_snapshot(stored.values))

    def _current_lane(self) -> str:
        """Keep each model call apart. With the adapter's one lane, the texts of parallel nodes are mixed."""
        return self.turn.feed.lane

    def _collect_interrupts(self, tasks: Any) -> list[Any]:
        return self.turn.questions(tasks)

    def _interrupts_to_agui(self, interrupts: Any) -> list[Any]:
        """Put back the whole question. The adapter drops its schema, and any key named `config` or `runtime`."""
        questions: list[Any] = super()._interrupts_to_agui(interrupts)
        for question, interrupt in zip(questions, interrupts, strict=True):
            value = interrupt.value
            schema = getattr(interrupt, "response_schema", None)
            if is_call_approval(interrupt):
                value = as_batch_of_one(value, schema)
                schema = None
            question.metadata["langgraph"]["raw"] = as_data(value)
            question.response_schema = schema or question.response_schema
            question.tool_call_id = question.tool_call_id or self.turn.feed.askers.get(interrupt.id)
        return questions
