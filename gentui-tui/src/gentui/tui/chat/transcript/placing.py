"""What the transcript needs to know about an entry: how it is indented, and which item it stands for."""

from __future__ import annotations

from gentui_core.conversation.entries import AgentHeading, AgentResult, Passage, QuickSteps, Surface
from gentui_core.conversation.items import Item, Step
from gentui_core.conversation.layout import Layout

# The transcript's styles indent the work of sub-agents down to this depth.
_DEEPEST_INDENT = 4
_MARKDOWN_MARKS = str.maketrans("", "", "*`~_")


def classes_for(entry: Item, above: Item | None, layout: Layout) -> frozenset[str]:
    """Return the style classes that give an entry its indent and its margin."""
    # A result ends the bar that its heading began, so it stands in line with that.
    is_result = isinstance(entry, AgentResult)
    depth = layout.depth_of(entry) - int(is_result)
    if depth:
        return frozenset({"-nested", f"-depth-{min(depth, _DEEPEST_INDENT)}"})
    follows_a_step = isinstance(entry, Step | QuickSteps) and isinstance(above, Step | QuickSteps)
    follows_its_source = isinstance(entry, Surface) and entry.source is above
    return frozenset({"-tight"} if is_result or follows_a_step or follows_its_source else ())


def item_behind(entry: Item) -> Item | None:
    """Return the item that an entry stands for. A passage stays itself, since each has its own model call."""
    if isinstance(entry, AgentResult):
        entry = entry.heading
    if isinstance(entry, AgentHeading):
        return entry.call or entry.agent
    if isinstance(entry, Surface):
        return entry.source
    if isinstance(entry, QuickSteps):
        return entry.steps[0] if entry.steps else None
    return entry


def entry_with(text: str, item: Item, layout: Layout) -> Item:
    """Return the entry of an item that holds `text`, whatever its letter case and Markdown marks."""
    entries = layout.entries_of(item)
    sought = text.casefold().translate(_MARKDOWN_MARKS)
    for entry in entries:
        if sought in _text_of(entry).casefold().translate(_MARKDOWN_MARKS):
            return entry
    # A result is not searched here, since it may be encoded. Its card knows how to find a text in it.
    return entries[-1] if isinstance(entries[-1], AgentResult) else entries[0]


def _text_of(entry: Item) -> str:
    if isinstance(entry, Passage):
        return entry.text
    if isinstance(entry, AgentHeading):
        of_call = f"{entry.call.name} {entry.call.arguments}" if entry.call else ""
        of_agent = f"{entry.agent.name} {entry.agent.description}" if entry.agent else ""
        return f"{of_call} {of_agent}"
    return ""
