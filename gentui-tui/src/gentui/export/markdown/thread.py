"""Writes the entries of a conversation as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from gentui.export import cards
from gentui.export.cards import CardReader, Code, Data, Output, Part, Plan, Remark
from gentui.export.entries import (
    Activity,
    Call,
    Decision,
    Entry,
    Note,
    Pressed,
    Returned,
    Said,
    SurfaceCopy,
    ThreadCopy,
    Work,
)
from gentui.export.markdown.blocks import fence, plain, quoted, reply, table
from gentui.export.markdown.inline import code_span, escaped_line
from gentui.export.markdown.surface import surface_text
from gentui.export.surface import read_surface
from gentui.reading.terminal import without_styles
from gentui_core.contract import Table, Task, as_text
from gentui_core.files.file import File
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import visible, visible_name


def to_markdown(title: str, threads: Sequence[ThreadCopy], read_card: CardReader) -> str:
    blocks = [f"# {_line(title)}"]
    for number, thread in enumerate(threads, 1):
        if len(threads) > 1:
            blocks.append(f"# Thread {number} of {len(threads)}")
        for entry in thread.entries:
            blocks += _entry(entry, read_card)
    return "\n\n".join(blocks) + "\n"


def _entry(entry: Entry, read_card: CardReader) -> Iterator[str]:
    match entry:
        case Pressed():
            yield from _pressed(entry)
        case SurfaceCopy():
            yield from _surface(entry)
        case Said():
            yield from _said(entry)
        case Call() | Activity():
            yield from _card(entry, read_card)
        case Decision():
            yield from _decision(entry)
        case Note():
            yield _label(entry, entry.level.capitalize())
            yield from (quoted(plain(text)) for text in (entry.text, entry.detail, entry.fix) if text.strip())
        case Work():
            yield from _work(entry)
        case Returned():
            yield _label(entry, "End of sub-agent", entry.name, entry.status)
            yield from _parts(cards.returned_parts(entry))
            yield from _files(entry.call.files if entry.call else ())


def _said(said: Said) -> Iterator[str]:
    if said.role in ("user", "assistant"):
        yield f"## {said.role.capitalize()}{_place(said)}"
    else:
        yield _label(said, said.role.capitalize())
    if said.is_json:
        yield fence(said.text, "json")
    elif said.text.strip():
        yield quoted(reply(said.text) if said.is_markdown else plain(said.text))
    yield from _files(said.files)


def _pressed(press: Pressed) -> Iterator[str]:
    yield f"## User{_place(press)}"
    yield f"**Pressed** {_name(press.button)}, which sent {_name(press.name)} from the surface {_name(press.surface)}"
    if press.text.strip():
        yield quoted(plain(press.text))
    if press.values:
        yield quoted(plain("\n".join(f"{name}: {as_text(value)}" for name, value in press.values.items())))
    if press.data is not None:
        yield from _parts([Data("The surface's data", to_json(press.data))])


def _surface(surface: SurfaceCopy) -> Iterator[str]:
    reading = read_surface(surface)
    yield _label(surface, "Surface", surface.name)
    if reading.root is not None:
        yield quoted(surface_text(reading.root))
    yield from _parts(reading.parts)
    if reading.problems:
        yield "Problems:"
        yield quoted(plain("\n".join(reading.problems)))


def _card(entry: Call | Activity, read_card: CardReader) -> Iterator[str]:
    card = cards.whole_card(entry, read_card)
    yield _label(entry, "Tool" if isinstance(entry, Call) else "Activity", card.name, card.ending or card.status)
    if card.title.strip():
        yield quoted(plain(card.title))
    yield from _parts(card.parts)
    if isinstance(entry, Call):
        yield from _files(entry.files)


def _decision(decision: Decision) -> Iterator[str]:
    yield _label(decision, "Question about" if decision.tool else "Question", decision.tool)
    yield quoted(plain(visible(decision.message, strict=True)))
    yield from _parts(cards.asked_parts(decision.arguments, decision.details))
    yield f"**Decision:** {decision.verdict}"
    if decision.answer:
        yield from _parts([cards.strict_code("Answer", decision.answer)])


def _work(work: Work) -> Iterator[str]:
    yield _label(work, work.kind.capitalize(), work.name, work.status)
    if work.description.strip():
        yield quoted(plain(work.description))
    if work.tool:
        yield f"Arguments of {_name(work.tool)}:\n{_data(work.arguments)}"


def _label(entry: Entry, kind: str, name: str = "", status: str = "") -> str:
    label = f"**{kind}**"
    if name.strip():
        label += f" {_name(name)}"
    if status:
        label += f": {_line(status)}"
    return label + _place(entry)


def _place(entry: Entry) -> str:
    """Name the sub-agent that an entry belongs to, and say why it left the history."""
    words = f" (in {_name(entry.agent)})" if entry.agent else ""
    return f"{words}, {entry.dropped}" if entry.dropped else words


def _parts(parts: Iterable[Part]) -> Iterator[str]:
    for part in parts:
        match part:
            case Data(is_drawn=True):
                continue
            case Data() if part.text.strip() or part.label == "Result":
                yield f"{part.label}:\n{_data(part.text)}"
            case Code():
                yield f"{part.label}:\n{fence(visible(part.text, strict=part.strict), part.language)}"
            case Output():
                yield f"{part.label}:\n{fence(without_styles(part.text))}"
            case Remark() if part.text.strip():
                yield quoted(plain(part.text))
            case Plan() if part.tasks:
                yield "\n".join(map(_task, part.tasks))
            case Table() if part.columns:
                yield table([[_line(as_text(cell)) for cell in row] for row in [part.columns, *part.rows]])


def _data(text: str) -> str:
    """Write JSON as it was sent, and other text as a terminal shows it."""
    if parse_json(text) is not None:
        return fence(text, "json")
    return fence(without_styles(text) if "\x1b" in text or "\r" in text else text)


def _task(task: Task) -> str:
    box = "[x]" if task.status == "completed" else "[ ]"
    status = "" if task.status in ("completed", "pending") else f" ({task.status})"
    return f"- {box} {_line(task.content + status)}"


def _files(files: Sequence[File | str]) -> Iterator[str]:
    for file in files:
        yield f"File: {_name(file if isinstance(file, str) else file.label)}"


def _name(name: str) -> str:
    return code_span(visible_name(name))


def _line(text: str) -> str:
    return escaped_line(visible(text))
