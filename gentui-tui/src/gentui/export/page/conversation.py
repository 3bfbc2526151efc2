"""The entries of a conversation, for conversation.js."""

from __future__ import annotations

from typing import Any

from gentui.export import cards
from gentui.export.cards import CardReader, Data, card_of
from gentui.export.entries import Activity, Call, Decision, Entry, Note, Pressed, Returned, Said, SurfaceCopy, Work
from gentui.export.page.figures import time_text
from gentui.export.page.parts import describe_file, describe_parts
from gentui.export.page.text import code_text, terminal_text
from gentui_core.contract import as_text
from gentui_core.protocol.wire import to_json
from gentui_core.text import visible, visible_name


def describe_entry(entry: Entry, read_card: CardReader = card_of) -> dict[str, Any]:
    described = _describe(entry, read_card)
    described["turn"] = entry.turn
    # What is empty is left out, which keeps a long page small.
    for key, value in (("agent", entry.agent), ("depth", entry.depth), ("dropped", entry.dropped)):
        if value:
            described[key] = value
    return described


def _describe(entry: Entry, read_card: CardReader) -> dict[str, Any]:
    match entry:
        case Pressed():
            return _pressed(entry)
        case SurfaceCopy():
            # It leads to the Markdown parser, which a test report does without.
            from gentui.export.page.surface import describe_surface

            return describe_surface(entry)
        case Said():
            return _said(entry)
        case Call() | Activity():
            return _card(entry, read_card)
        case Decision():
            return _decision(entry)
        case Note():
            detail = terminal_text(entry.detail)
            return {"type": "notice", "level": entry.level, "text": entry.text, "detail": detail, "fix": entry.fix}
        case Work():
            return _work(entry)
    assert isinstance(entry, Returned)
    return _returned(entry)


def _said(said: Said) -> dict[str, Any]:
    described: dict[str, Any] = {"type": "message", "role": said.role, "text": said.text}
    if said.is_json:
        described["code"] = code_text(said.text, "json")
    elif said.is_markdown:
        # A test report shows replies as they were sent, and does without the Markdown parser.
        from gentui.export.page.prose import describe_prose

        described["blocks"] = describe_prose(said.text)
    if said.files:
        described["files"] = [describe_file(file) for file in said.files]
    return described


def _pressed(press: Pressed) -> dict[str, Any]:
    values = [{"label": name, "text": as_text(value)} for name, value in press.values.items()]
    return {
        "type": "pressed",
        "button": press.button,
        "about": f"sent {visible_name(press.name)} from the surface {visible_name(press.surface)}",
        "text": press.text,
        "values": values,
        "parts": describe_parts([] if press.data is None else [Data("The surface's data", to_json(press.data), True)]),
    }


def _card(entry: Call | Activity, read_card: CardReader) -> dict[str, Any]:
    card = cards.whole_card(entry, read_card)
    described: dict[str, Any] = {
        "type": "card",
        "name": visible_name(card.name),
        "status": card.status,
        "parts": describe_parts(card.parts),
    }
    if card.title:
        described["title"] = card.title
    if card.ending:
        described["ending"] = card.ending
    if isinstance(entry, Call):
        described |= _as_sent(entry)
    else:
        described["speaker"] = "activity"
    return described


def _as_sent(call: Call) -> dict[str, Any]:
    described: dict[str, Any] = {"arguments": call.arguments, "result": call.result}
    if call.seconds is not None:
        described["time"] = time_text(call.seconds)
    if call.files:
        described["files"] = [describe_file(file) for file in call.files]
    return described


def _decision(decision: Decision) -> dict[str, Any]:
    answer = [cards.strict_code("Answer", decision.answer)] if decision.answer else []
    return {
        "type": "question",
        "text": visible(decision.message, strict=True),
        "name": visible_name(decision.tool),
        "parts": describe_parts(cards.asked_parts(decision.arguments, decision.details)),
        "verdict": decision.verdict,
        "status": decision.status,
        "answer": describe_parts(answer),
    }


def _work(work: Work) -> dict[str, Any]:
    described = {"name": visible_name(work.name), "status": work.status, "time": time_text(work.seconds)}
    if work.kind in ("step", "steps"):
        return {**described, "type": "step", "speaker": work.kind}
    parts: list[cards.Part] = [cards.Remark(work.description)] if work.description else []
    if not work.tool:
        return {**described, "type": "card", "speaker": work.kind, "parts": describe_parts(parts)}
    parts.append(Data("Arguments", work.arguments))
    title = "" if work.tool == work.name else f"run by {work.tool}"
    called = {"title": title, "arguments": work.arguments, "parts": describe_parts(parts)}
    return {**described, "type": "card", "speaker": work.kind, **called}


def _returned(end: Returned) -> dict[str, Any]:
    described = {"type": "returned", "status": end.status, "parts": describe_parts(cards.returned_parts(end))}
    if end.call is None:
        return described
    return {**described, **_as_sent(end.call), "arguments": None}
