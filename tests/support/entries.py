"""Short ways to write sub-agents and steps, and to read a conversation's entries."""

from gentui_core import Message, Notice, Question, Step, Subagent, ToolCall
from gentui_core.conversation.entries import AgentHeading, AgentResult, Passage, QuickSteps, Surface
from tests.support.events import event


def agent_started(id, call=None, name=None, parent=None):
    fields = {"parentToolCallId": call, "parentSubagentRunId": parent}
    given = {key: value for key, value in fields.items() if value}
    return event("SUBAGENT_STARTED", subagentRunId=id, name=name or id, **given)


def agent_finished(id, **fields):
    return event("SUBAGENT_FINISHED", subagentRunId=id, **fields)


def agent_suspended(id):
    return agent_finished(id, outcome={"type": "suspended"})


def step(name, *inside, **tags):
    work = [frame for part in inside for frame in (part if isinstance(part, list) else [part])]
    return [event("STEP_STARTED", stepName=name, **tags), *work, event("STEP_FINISHED", stepName=name, **tags)]


def outline(conversation):
    """A line for each entry but the user's messages, indented by its depth."""
    entries = [entry for entry in conversation.entries if getattr(entry, "role", "") != "user"]
    return ["  " * conversation.layout.depth_of(entry) + _line(entry) for entry in entries]


def _line(entry):
    if isinstance(entry, Message):
        return entry.text if entry.role == "assistant" else f"({entry.text})"
    if isinstance(entry, ToolCall):
        return f"[{entry.name}]"
    if isinstance(entry, AgentHeading):
        return f"<{entry.name} {entry.status}>"
    if isinstance(entry, AgentResult):
        returned = entry.call.result_text if entry.call else ""
        parts = [entry.agent_text, "its reply" if entry.repeats_reply else returned]
        return "= " + " / ".join(part for part in parts if part)
    if isinstance(entry, QuickSteps):
        return "quick: " + " ".join(step.name for step in entry.steps)
    if isinstance(entry, Step):
        return f"step {entry.name}"
    if isinstance(entry, Question):
        return "?"
    if isinstance(entry, Surface):
        return f"{{{entry.id}{' deleted' if entry.deleted else ''}{' dropped' if entry.dropped else ''}}}"
    assert isinstance(entry, Notice)
    return f"! {entry.kind}"


def check_entries(conversation):
    """Assert that the entries show every item, once and whole, and that each card is in one piece."""
    entries = conversation.entries
    layout = conversation.layout
    assert len(set(entries)) == len(entries)
    expected = set()
    for item in conversation.items:
        own = layout.entries_of(item)
        expected.update(own)
        places = [entries.index(entry) for entry in own]
        assert places == sorted(places)
        if isinstance(own[0], Passage):
            assert "".join(passage.text for passage in own) == item.text
            assert {passage.dropped for passage in own} == {item.dropped}
        if isinstance(item, Subagent):
            assert item in own[0].invocations
        if isinstance(item, ToolCall) and item.question and own != [item]:
            assert item.question in entries
    assert {entry for entry in entries if not isinstance(entry, Question | Surface)} <= expected
    open_cards = []
    for entry in entries:
        over = list(layout.headings_over(entry))[::-1]
        assert open_cards[: len(over)] == over
        open_cards = over
        if isinstance(entry, AgentHeading):
            open_cards.append(entry)
        elif isinstance(entry, AgentResult):
            open_cards.pop()
