"""Copies a thread. This runs on the event loop, which alone may read a thread, and gives way to its other tasks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from gentui.background import in_background
from gentui.export.entries import (
    Activity,
    Call,
    Decision,
    Entry,
    History,
    Note,
    Pressed,
    Returned,
    Said,
    SurfaceCopy,
    ThreadCopy,
    Work,
)
from gentui.reading.drop_note import drop_note
from gentui.reading.results.calls import heading_status
from gentui.trace_json import span_json, usage_json
from gentui_core.a2ui.action import Action
from gentui_core.approvals.answer import VERDICT_WORDS
from gentui_core.contract import as_text
from gentui_core.conversation.entries import AgentHeading, AgentResult, Passage, QuickSteps, Surface
from gentui_core.conversation.items import Item, Message, Notice, Question, Step, ToolCall
from gentui_core.conversation.thread import Thread
from gentui_core.files.contents import contents_of
from gentui_core.spans.contents import MessageList
from gentui_core.spans.prices import Prices
from gentui_core.spans.span import Span
from gentui_core.spans.timeline import timeline
from gentui_core.spans.turn import Turn
from gentui_core.timeslice import TimeSlice

Asked = Callable[[Question], tuple[str, str]]
"""Returns the message of a question and the arguments that it is about, as the user was shown them."""

_REFUSED = "An answer was sent, but the backend did not accept it"


def as_sent(question: Question) -> tuple[str, str]:
    return question.message, question.call.arguments if question.call else ""


async def copy_thread(thread: Thread, prices: Prices, *, prompts: bool = True, asked: Asked = as_sent) -> ThreadCopy:
    """Copy the conversation and its trace. Without `prompts`, the trace holds nothing of what a model was sent."""
    conversation = thread.conversation
    # What uv-agent reads back from a stored thread has no times, and so no trace.
    turns = [turn for turn in thread.spans.turns if turn.runs[0].started]
    time_slice = TimeSlice()
    entries: list[Entry] = []
    for item in list(conversation.entries):
        entries += _entries_of(item, conversation.layout.depth_of(item), asked)
        await time_slice.yield_if_due()

    uses = [use for turn in turns for use in turn.model_uses()]
    if prices.needs_list(uses):
        await in_background(prices.load_list)
    trace = _TraceCopy(prices, prompts)
    for turn in turns:
        trace.add(turn)
        await time_slice.yield_if_due()
    return ThreadCopy(
        entries=entries,
        state=conversation.state,
        spans=trace.spans,
        histories=trace.histories,
        usage=usage_json(uses, prices),
        started=turns[0].runs[0].started if turns else 0,
    )


def _entries_of(item: Item, depth: int, asked: Asked) -> Iterator[Entry]:
    place: dict[str, Any] = {
        "turn": item.turn,
        "agent": item.owner.name if item.owner else "",
        "depth": depth,
        "dropped": drop_note(item.dropped),
    }
    match item:
        case Message():
            yield _message(item, place)
        case ToolCall(question=Question() as question):
            decision = _decision(question, asked, place)
            yield decision
            yield replace(_call(item, place), asked=decision.arguments)
        case ToolCall():
            yield _call(item, place)
        case Question():
            yield _decision(item, asked, place)
        case Step():
            yield Work(kind="step", name=item.name, status=item.status, seconds=_seconds(item), **place)
        case QuickSteps():
            names = ", ".join(step.name for step in item.steps)
            yield Work(kind="steps" if len(item.steps) > 1 else "step", name=names, status="done", **place)
        case AgentHeading():
            yield _subagent(item, place)
        case AgentResult():
            yield _returned(item, place)
        case Notice():
            yield _note(item, place)
        case Surface():
            messages = list(item.messages)
            yield SurfaceCopy(name=item.id, messages=messages, building=item.building, deleted=item.deleted, **place)


def _message(message: Message, place: dict[str, Any]) -> Entry:
    if message.action is not None:
        return _pressed(message.action, place)
    if message.role == "activity":
        return Activity(name=as_text(message.fields.get("activityType")), data=message.body_to_keep(), **place)
    text, files = contents_of(message)
    if isinstance(message, Passage):
        text = message.open_fence + text
    is_markdown = message.role == "assistant" and not message.structured
    return Said(role=message.role, text=text, files=files, is_markdown=is_markdown, is_json=message.structured, **place)


def _pressed(action: Action, place: dict[str, Any]) -> Pressed:
    event = action.event
    context = event.get("context") or {}
    return Pressed(
        role="user",
        text=as_text(event.get("userMessage")),
        button=action.label or as_text(event.get("sourceComponentId")),
        name=as_text(event.get("name")),
        surface=action.surface_id,
        values=context if isinstance(context, dict) else {"context": context},
        data=action.data,
        **place,
    )


def _call(call: ToolCall, place: dict[str, Any]) -> Call:
    text, files = contents_of(call)
    output = f"… earlier output is not kept here\n{call.output}" if call.output_cut else call.output
    return Call(
        name=call.name,
        arguments=call.arguments,
        result=None if call.result is None else text,
        status=call.status,
        output=output if call.result is None else "",
        traceback=call.traceback,
        seconds=_seconds(call),
        files=files,
        **place,
    )


def _decision(question: Question, asked: Asked, place: dict[str, Any]) -> Decision:
    message, arguments = asked(question)
    decision = Decision(
        message=message or "Allow this?",
        tool=question.call.name if question.call else "",
        arguments=arguments,
        details=as_text(question.details),
        verdict=_REFUSED if question.refused else "Not answered",
        status="waiting",
        **place,
    )
    answer = question.answer
    if answer is None:
        return decision
    verdict = VERDICT_WORDS[answer.decision]
    if question.open:
        verdict += ", but not sent"
    status = "rejected" if question.denied else "done"
    return replace(decision, verdict=verdict, status=status, answer=as_text(answer.value))


def _subagent(heading: AgentHeading, place: dict[str, Any]) -> Work:
    call = heading.call
    return Work(
        kind="sub-agent" if heading.agent else "tool",
        name=heading.name,
        status=heading_status(heading),
        description=heading.agent.description if heading.agent else "",
        tool=call.name if call else "",
        arguments=call.arguments if call else "",
        seconds=heading.seconds,
        **place,
    )


def _returned(end: AgentResult, place: dict[str, Any]) -> Returned:
    call = _call(end.call, place) if end.call else None
    if call is not None and end.repeats_reply:
        call = replace(call, result=None)
    text = end.agent_text
    if end.repeats_reply and not text:
        text = "The sub-agent's last reply is the result."
    return Returned(name=end.heading.name, status=heading_status(end.heading), text=text, call=call, **place)


def _note(notice: Notice, place: dict[str, Any]) -> Note:
    error = notice.error
    if error is None:
        return Note(level=notice.level, text=notice.text, **place)
    return Note(level=notice.level, text=error.title, detail=error.detail, fix=error.fix, **place)


def _seconds(item: Item) -> float | None:
    return item.ended - item.started if item.ended else None


class _TraceCopy:
    def __init__(self, prices: Prices, prompts: bool) -> None:
        self.spans: list[dict[str, Any]] = []
        self.histories: list[History] = []
        self._prices = prices
        self._prompts = prompts
        self._indexes: dict[MessageList, int] = {}

    def add(self, turn: Turn) -> None:
        for row in timeline(turn).rows:
            span = row.span if self._prompts else _without_prompts(row.span)
            entry = span_json(replace(span, sent=None), self._prices)
            entry["parent"] = row.parent_id
            entry["turn"] = turn.number
            if span.sent is not None:
                entry["history"] = self._index_of(span.sent)
            self.spans.append(entry)

    def _index_of(self, sent: MessageList) -> int:
        """Return the index of a list of messages, after adding it and those that it builds on."""
        new = []
        link: MessageList | None = sent
        while link is not None and link not in self._indexes:
            new.append(link)
            link = link.base
        for link in reversed(new):
            earlier = None if link.base is None else self._indexes[link.base]
            self._indexes[link] = len(self.histories)
            self.histories.append(History(earlier, link.keep, link.added))
        return self._indexes[sent]


def _without_prompts(span: Span) -> Span:
    return replace(span, settings={}, system=None, sent=None, tools=None, output=None, arguments=None, result=None)
