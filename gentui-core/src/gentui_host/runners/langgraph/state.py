"""Writes the user's edits into a thread's checkpoint.

As the graph's input, a state would pass through the reducers, and lose its types and some keys. `update_state` uses the
reducers too, and drops an open question. So the newest checkpoint is stored again, under its own id.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from langgraph._internal._typing import MISSING
from langgraph.checkpoint.base import copy_checkpoint, empty_checkpoint
from langgraph.pregel import Pregel
from pydantic import PydanticUserError, TypeAdapter

from gentui_host.inputs import ClientState, StateEdits
from gentui_host.runners.langgraph.inputs import as_data


@dataclass
class ThreadState:
    """What a thread keeps beside its checkpoints."""

    client_state: ClientState = field(default_factory=ClientState)
    replaced_writes: set[tuple[str, str]] = field(default_factory=set)
    """The task and the key of each write that a paused step holds, and that an edit has since replaced."""


async def store_edits(graph: Any, stored: Any, edits: StateEdits, thread: ThreadState) -> None:
    """Store the edits in the graph whose state is `stored`, and in its paused subgraphs that share the keys."""
    changed = {key: _typed(graph.channels[key], value) for key, value in edits.changed.items() if key in graph.channels}
    changed.update({key: _first_value(graph.channels[key]) for key in edits.removed if key in graph.channels})
    if not changed:
        return
    await _store_again(graph.checkpointer, stored.config, changed, thread)
    for task in stored.tasks:
        subgraph = graph.nodes[task.name].bound if task.name in graph.nodes else None
        if isinstance(subgraph, Pregel) and isinstance(task.state, dict):
            subgraph = subgraph.copy({"checkpointer": graph.checkpointer})
            await store_edits(subgraph, await graph.aget_state(task.state), edits, thread)


async def _store_again(saver: Any, config: Any, changed: dict[str, Any], thread: ThreadState) -> None:
    saved = await saver.aget_tuple(config)
    checkpoint = copy_checkpoint(saved.checkpoint) if saved else empty_checkpoint()
    values = {**checkpoint["channel_values"], **changed}
    checkpoint["channel_values"] = {key: value for key, value in values.items() if value is not MISSING}
    versions = {key: saver.get_next_version(checkpoint["channel_versions"].get(key), None) for key in changed}
    checkpoint["channel_versions"].update(versions)

    place = {"checkpoint_ns": "", **config["configurable"], "checkpoint_id": None}
    metadata = {"source": "update", "step": -1, "parents": {}}
    if saved:
        metadata = saved.metadata
        thread.replaced_writes.update((task, key) for task, key, _ in saved.pending_writes or () if key in versions)
        if saved.parent_config:
            place["checkpoint_id"] = saved.parent_config["configurable"]["checkpoint_id"]
    await saver.aput({"configurable": place}, checkpoint, metadata, versions)


def _first_value(channel: Any) -> Any:
    """Return what the channel holds before any write. With no stored value, a reducer would replay its old writes."""
    empty = channel.from_checkpoint(MISSING)
    return empty.get() if empty.is_available() else MISSING


def _typed(channel: Any, value: Any) -> Any:
    """Return the value as the channel's type, if that loses nothing."""
    with suppress(PydanticUserError, ValueError):
        typed = TypeAdapter(channel.ValueType).validate_python(value)
        if as_data(typed) == value:
            return typed
    return value
