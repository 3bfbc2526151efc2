"""Lays out one span for reading: a summary, and then its parts, of which the long ones open."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import partial
from typing import Any

from rich.segment import Segment
from rich.style import Style

from gentui.reading.terminal.sequences import has_controls
from gentui.tui.chat.trace.figures import short_count
from gentui.tui.chat.trace.prompt_parts import Part, PromptParts, message_parts, prompt_parts, size_of
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.data import data_lines, pretty
from gentui.tui.kit.draw.ink import BOLD, ITALIC
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span, spread
from gentui.tui.kit.draw.terminal import terminal_excerpt, terminal_lines
from gentui_core.files.blocks import with_files_named
from gentui_core.files.contents import readable_text
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.spans.prices import format_cost
from gentui_core.spans.span import Span
from gentui_core.text import one_line

_PREVIEW_ROWS = 8
_LONGEST_PREVIEWED = 4000
_LONGEST_COMPARED = 50_000
_LONGEST_SETTING = 60
_MARGIN = "    "
_GAP_NOTE = "The trace does not say where this time went. It may have gone on a hook, a queue or the network."
_EVENTS_NOTE = "The agent sent no trace of this, so its times come from when the events arrived."


@dataclass(frozen=True, slots=True)
class OutlineRow:
    draw: Callable[[], Sequence[Segment]]
    """A long history has thousands of rows, so one is only drawn when it is in view."""
    part: int | None = None
    """The number of the part that Enter opens or closes."""
    section: str = ""
    """The key that goes to this row."""


@dataclass(frozen=True)
class Subject:
    """A span, with what is known of it from the rest of the thread."""

    span: Span
    seconds: float
    cost: float | None = None
    previous: Span | None = None
    """The same agent's model call before this one."""


class Outline:
    """Builds the rows. `opened` has the numbers of the parts that are shown whole, or is None for all of them.

    A tool's result and error have their terminal colours, unless `raw`. All of a model call is always raw.
    """

    def __init__(
        self, subject: Subject, opened: set[int] | None, width: int, app: SafeApp, *, raw: bool = False
    ) -> None:
        self._raw = raw or subject.span.kind == "model"
        self._subject = subject
        self._span = subject.span
        self._opened = opened
        self._width = width
        self._app = app
        self._say = app.say
        self._ink = app.ink
        self._input_size = 0
        self.part_count = 0
        self.rows: list[OutlineRow] = []
        self._add_summary()
        if self._span.kind == "model":
            self._add_call()
        else:
            self._add_work()

    def _add_summary(self) -> None:
        shown = self._span
        ink = self._ink
        self._add_lines(plain(" · ".join(self._facts()), self._width))
        if shown.kind == "model":
            settings = [f"{key}={one_line(to_json(value), _LONGEST_SETTING)}" for key, value in shown.settings.items()]
            named = [shown.provider, shown.model, *settings]
            self._add_lines(plain(" · ".join(word for word in named if word), self._width, ink.muted))
        if shown.error:
            self._add_lines(indent(self._error_lines(self._width - 2), Segment("✗ ", ink.error)))
        notes = [self._app.translate(shown.note)]
        if shown.kind == "gap":
            notes.append(self._say(_GAP_NOTE))
        if shown.from_events:
            notes.append(self._say(_EVENTS_NOTE))
        for note in filter(None, notes):
            self._add_lines(plain(note, self._width, ink.warning))

    def _error_lines(self, width: int) -> list[Line]:
        error = self._app.translate(self._span.error)
        if self._raw:
            return plain(error, width, self._ink.error)
        return terminal_lines(error, width, self._ink, self._ink.error)

    def _facts(self) -> list[str]:
        shown = self._span
        say = self._say
        took = self._app.duration(self._subject.seconds)
        facts = [took if shown.end is not None else say("not finished after {}", took)]
        if shown.first_token is not None:
            facts.append(say("first token {}", self._app.duration(max(shown.first_token - shown.start, 0))))
        tokens = shown.tokens
        if tokens is not None and tokens.input is not None:
            parts = {say("cached"): tokens.cached, say("written to the cache"): tokens.cache_write}
            facts.append(f"↑{tokens.input:,}{_of_which(parts)}")
        if tokens is not None and tokens.output is not None:
            facts.append(f"↓{tokens.output:,}{_of_which({say('reasoning'): tokens.reasoning})}")
        if self._subject.cost is not None:
            facts.append(format_cost(self._subject.cost))
        if shown.finish_reason:
            facts.append(shown.finish_reason)
        if shown.kind != "model":
            facts.append(say("started at {}", time.strftime("%H:%M:%S", time.localtime(shown.start))))
        return facts

    def _add_work(self) -> None:
        """Add what a tool, an agent or a step was given, and what came of it."""
        shown = self._span
        arguments = (
            parse_json(shown.arguments, shown.arguments) if isinstance(shown.arguments, str) else shown.arguments
        )
        result = shown.result
        if shown.from_events and shown.item is not None and result:
            result = readable_text(shown.item)
        values = {"arguments": arguments, "result": result, "traceback": shown.traceback or None}
        for title, value in values.items():
            if value is not None:
                is_output = not self._raw and title != "arguments" and isinstance(value, str) and has_controls(value)
                part = Part(self._say(title), value, size_of(value), is_output=is_output)
                self._add_lines([BLANK])
                self._add_part(part, starts_open=title == "traceback")

    def _add_call(self) -> None:
        call = self._span
        previous = self._subject.previous
        parts = prompt_parts(call, previous, self._say)
        self._input_size = sum(part.size for part in parts.all)
        if self._input_size:
            self._add_shares(parts)
        if previous is not None and call.sent is not None:
            changes = _describe_changes(parts, self._app)
            self._add_lines(plain(self._say("Since the last call: {}", changes), self._width))

        self._add_system_prompt(parts.system)
        self._add_heading("t", self._say("Tools"), parts.tools, call.tools)
        for part in parts.tools:
            self._add_part(part)
        self._add_heading("m", self._say("Messages"), parts.messages, call.sent)
        for part in parts.messages:
            self._add_part(part, is_brief=previous is not None and not part.change, section="n" if part.change else "")

        # What follows is no part of the input.
        self._input_size = 0
        reply = message_parts(call.output or [], say=self._say)
        self._add_heading("r", self._say("Reply"), reply, call.output)
        for part in reply:
            self._add_part(replace(part, number=0))
        extras = {"settings": call.settings, "traceback": call.traceback}
        for title, value in extras.items():
            if value:
                self._add_lines([BLANK])
                self._add_part(Part(self._say(title), value, size_of(value)), starts_open=title == "traceback")

    def _add_system_prompt(self, parts: list[Part]) -> None:
        """Add the system prompt, which is its section's heading too, and how it differs from the one before."""
        if not parts:
            self._add_heading("s", self._say("System prompt"), parts, self._span.system)
            return
        (part,) = parts
        self._add_lines([BLANK])
        self._add_part(replace(part, title=self._say("System prompt")), section="s")
        previous = self._subject.previous
        if part.change == "changed" and previous is not None:
            self._add_system_changes(previous.system or "", part.value)

    def _add_shares(self, parts: PromptParts) -> None:
        """Add a bar that the input's three sections share by their size, and name the largest part."""
        ink = self._ink
        say = self._say
        sections = [
            (say("system"), parts.system, ink.secondary),
            (say("tools"), parts.tools, ink.primary),
            (say("messages"), parts.messages, ink.accent),
        ]
        bar = []
        legend = []
        size_so_far = 0
        cells_so_far = 0
        for name, section, color in sections:
            size = sum(part.size for part in section)
            size_so_far += size
            cells = round(self._width * size_so_far / self._input_size) - cells_so_far
            cells_so_far += cells
            bar.append(Segment("▄" * cells, color))
            legend += [Segment("■ ", color), Segment(f"{name} {self._percent(size)}  ")]
        largest = max(parts.all, key=lambda part: part.size)
        title = say("the tool {}", largest.title) if largest in parts.tools else largest.title
        if largest.number:
            title = say("{} in message {}", title, largest.number)
        self._add_lines([Line(bar), spread(legend, [Segment(say("by characters"), ink.muted)], self._width)])
        self._add_lines(plain(say("Largest part: {}, {}", title, self._percent(largest.size)), self._width))

    def _add_heading(self, key: str, title: str, parts: list[Part], reported: object) -> None:
        ink = self._ink
        left = [Segment(title, ink.primary + BOLD)]
        if reported is None:
            left.append(Segment(f"  {self._say('not reported')}", ink.muted))
        elif not parts:
            left.append(Segment(f"  {self._say('none')}", ink.muted))
        size = sum(part.size for part in parts)
        right = self._size_segments(size, self._input_size, BOLD) if len(parts) > 1 else []
        heading = spread(left, right, self._width)
        self._add_lines([BLANK])
        self.rows.append(OutlineRow(lambda: heading.segments, section=key))

    def _add_part(self, part: Part, *, is_brief: bool = False, starts_open: bool = False, section: str = "") -> None:
        """Add a part's heading and the start of it. One that `is_brief` has only its heading until it is opened."""
        part = replace(part, value=with_files_named(part.value))
        number = self.part_count
        self.part_count += 1
        is_open = self._opened is None or (number in self._opened) != starts_open
        if is_brief and not is_open:
            self.rows.append(OutlineRow(partial(self._brief_heading, part, self._input_size), number))
            return
        lines, has_more = self._whole(part) if is_open else self._preview(part)
        mark = "▸ " if has_more else "▾ "
        title_style = self._ink.primary + BOLD if section == "s" else BOLD
        left = self._title(part, mark, title_style)
        heading = spread(left, self._size_segments(part.size, self._input_size, self._ink.muted), self._width)
        self.rows.append(OutlineRow(lambda: heading.segments, number, section))
        self._add_lines(indent(lines, Segment(_MARGIN)), number)

    def _brief_heading(self, part: Part, input_size: int) -> Sequence[Segment]:
        start = span(f"  {one_line(_as_text(part.value), self._width)}", self._ink.muted)
        size = self._size_segments(part.size, input_size, self._ink.muted)
        return spread([*self._title(part, "▸ ", None), start], size, self._width).segments

    def _title(self, part: Part, mark: str, style: Style | None) -> list[Segment]:
        ink = self._ink
        title = [Segment(mark, ink.muted)]
        if part.number:
            title.append(Segment(f"{part.number} ", ink.muted))
        title.append(span(one_line(part.title, self._width), style))
        if part.change:
            title.append(Segment(f"  {self._say(part.change)}", ink.success + BOLD))
        return title

    def _whole(self, part: Part) -> tuple[list[Line], bool]:
        width = self._width - len(_MARGIN)
        lines = self._value_lines(part.value, part, width)
        if part.schema is not None:
            lines += plain(pretty(part.schema), width, self._ink.muted)
        return lines, False

    def _preview(self, part: Part) -> tuple[list[Line], bool]:
        """Return the first rows of a part, and whether there is more to it."""
        width = self._width - len(_MARGIN)
        if part.is_output:
            note = self._say("… part of {} · enter shows all", self._characters(part.size))
            lines = terminal_excerpt(part.value, _PREVIEW_ROWS, width, self._ink, note=note)
            return lines, any(line.text == note for line in lines)
        is_long = size_of(part.value) > _LONGEST_PREVIEWED
        value = _as_text(part.value)[:_LONGEST_PREVIEWED] if is_long else part.value
        lines = self._value_lines(value, part, width)
        is_cut = is_long or len(lines) > _PREVIEW_ROWS + 1
        if is_cut:
            note = self._say("… the start of {} · enter shows all", self._characters(size_of(part.value)))
            lines = [*lines[:_PREVIEW_ROWS], Line([Segment(note, self._ink.muted)])]
        if part.schema is not None:
            parameters = _describe_parameters(part.schema) or self._say("no parameters")
            lines += plain(parameters, width, self._ink.muted)[:_PREVIEW_ROWS]
        return lines, is_cut or part.schema is not None

    def _value_lines(self, value: Any, part: Part, width: int) -> list[Line]:
        if value == "":
            return plain(
                self._say("(no description)" if part.schema is not None else "(empty)"), width, self._ink.muted
            )
        if part.is_reasoning:
            return plain(_as_text(value), width, ITALIC)
        if part.is_output:
            return terminal_lines(value, width, self._ink)
        return data_lines(value, width, self._ink)

    def _add_system_changes(self, before: str, after: str) -> None:
        if len(before) + len(after) > _LONGEST_COMPARED:
            return
        ink = self._ink
        # The first two lines name the files.
        changes = list(unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm=""))[2:]
        self._add_lines([Line([Segment(f"  {self._say('what has changed')}", BOLD)])])
        for change in changes:
            if not change.startswith("@"):
                style = ink.success if change.startswith("+") else ink.error
                lines = plain(change[1:], self._width - len(_MARGIN), style)
                self._add_lines(indent(lines, Segment(f"  {change[0]} ", style)))

    def _size_segments(self, size: int, input_size: int, style: Style) -> list[Segment]:
        """Draw a part's size: for the input, its share and about how many tokens that is."""
        if not input_size:
            return [Segment(self._say("{} chars", short_count(size)), style)]
        tokens = self._span.tokens
        if tokens is None or tokens.input is None:
            amount = self._say("{} chars", short_count(size))
        else:
            amount = "≈" + self._say("{} tokens", short_count(round(tokens.input * size / input_size)))
        return [Segment(f"{amount} {_percent(size, input_size):>4}", style)]

    def _characters(self, number: int) -> str:
        return self._app.count(number, "{} character", "{} characters")

    def _percent(self, size: int) -> str:
        return _percent(size, self._input_size)

    def _add_lines(self, lines: Sequence[Line], part: int | None = None) -> None:
        self.rows += [OutlineRow(partial(list, line.segments), part) for line in lines]


def _percent(size: int, whole: int) -> str:
    percent = round(100 * size / whole)
    return "<1%" if size and not percent else f"{percent}%"


def _of_which(parts: dict[str, int | None]) -> str:
    named = [f"{number:,} {name}" for name, number in parts.items() if number]
    return f" ({', '.join(named)})" if named else ""


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def _describe_changes(parts: PromptParts, app: SafeApp) -> str:
    say = app.say
    changes = []
    if parts.new_messages:
        changes.append(app.count(parts.new_messages, "{} new message", "{} new messages"))
    if parts.dropped_messages:
        changes.append(app.count(parts.dropped_messages, "{} message left out", "{} messages left out"))
    changes += [say("a {} system prompt", say(part.change)) for part in parts.system if part.change]
    changes += [say("the {} tool {}", say(part.change), part.title) for part in parts.tools if part.change]
    changes += [say("no tool {}", name) for name in parts.dropped_tools]
    return ", ".join(changes) or say("nothing")


def _describe_parameters(schema: Any) -> str:
    """Write a line for each parameter of a tool, with its type and its description."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict):
        return to_json(schema)[:_LONGEST_PREVIEWED]
    lines = []
    for name, about in properties.items():
        details = about if isinstance(about, dict) else {}
        line = f"{name}: {details['type']}" if "type" in details else name
        if details.get("description"):
            line += f" · {details['description']}"
        lines.append(line)
    return "\n".join(lines)[:_LONGEST_PREVIEWED]
