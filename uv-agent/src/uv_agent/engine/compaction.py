"""Replacing the older part of the model's input with a summary. The thread file keeps everything."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gentui_core.process import Capture
from uv_agent.config.schema import Compression
from uv_agent.engine.budget import ContextUse, estimate, estimate_record
from uv_agent.providers.wire import Prompt
from uv_agent.threads.history import UserInput
from uv_agent.threads.records import Call, Compaction, ContextUpdate, LeftOut, Note, Record, Reply, Result, User
from uv_agent.threads.result_text import result_text

_INSTRUCTIONS = (
    "Summarise this part of a coding agent's conversation, so that the agent can carry on from your summary alone. "
    "Keep the user's goals and constraints, decisions and their reasons, files changed, commands and ids worth "
    "reusing, exact errors that still stand, and what is left to do. Leave out whatever has stopped mattering."
)
_MIN_SUMMARY_TOKENS = 100
_MAX_SUMMARY_TOKENS = 2000
_RECORD_CHARACTERS = 8000
_USER_CHARACTERS = 32_000
# Both err on the safe side.
_CHARACTERS_PER_TOKEN = 2
_TOKENS_PER_WORD = 2


@dataclass(frozen=True)
class Plan:
    """Which records a summary will replace, which stay whole, and how long the summary may be."""

    summarised: list[Record]
    kept: list[Record]
    summary_tokens: int

    def prompt(self, settings: Compression, window_tokens: int, left_out: LeftOut, focus: str = "") -> Prompt:
        """Make the request for the summary.

        The transcript goes as text, which any model on any API can read, cut to fit that model's window.
        """
        transcript = Capture(_CHARACTERS_PER_TOKEN * window_tokens)
        for record in self.summarised:
            if left_out.withholds(record):  # It would get the summary refused too.
                continue
            for part in _transcribe(record):
                transcript.add(f"{part}\n\n")
        words = self.summary_tokens // _TOKENS_PER_WORD
        request = f"<transcript>\n{transcript.text}</transcript>\n\nWrite at most {words} words."
        if focus:
            request += f" The user wants the summary to focus on this: {focus}"
        return Prompt(settings.prompt or _INSTRUCTIONS, [UserInput(request)])

    def record(self, summary: str) -> Compaction:
        return Compaction(summary=summary, kept=[record.id for record in self.kept])


def is_due(use: ContextUse, settings: Compression) -> bool:
    return use.used_tokens >= max(settings.trigger_ratio * use.window_tokens, settings.min_tokens)


def plan(active: Sequence[Record], use: ContextUse, fixed_tokens: int, settings: Compression) -> Plan | None:
    """Keep the newest steps that fit `target_ratio`, and the user's last request. None if too little would be freed."""
    records: list[Record] = [record for record in active if not isinstance(record, ContextUpdate)]
    context_updates = [record for record in active if isinstance(record, ContextUpdate)]
    # Estimates are scaled so that they add up to what the provider counted.
    scale = max(use.used_tokens / (fixed_tokens + estimate(active)), 1)
    target = settings.target_ratio * use.window_tokens
    summary_tokens = _summary_tokens(target / 4)

    request = _last_request(records)
    always_sent = fixed_tokens + estimate(context_updates)
    if request is not None:
        always_sent += estimate_record(records[request])
    room = (target - summary_tokens) / scale - always_sent
    cut = _first_kept(records, room, request)

    older = records[:cut]
    pinned = []
    if request is not None and request < cut:
        pinned.append(records[request])
    # When rules or one long request fill the window by themselves, summarising at each step would free nothing.
    dropped = [record for record in older if record not in pinned and not isinstance(record, Compaction)]
    if estimate(dropped) * scale < summary_tokens:
        return None
    return Plan(summarised=older, kept=pinned + records[cut:], summary_tokens=summary_tokens)


def plan_for_all(active: Sequence[Record], window_tokens: int, settings: Compression) -> Plan | None:
    """Summarise all that the model has dealt with, as the user has asked. None if too little would be freed."""
    records: list[Record] = [record for record in active if not isinstance(record, ContextUpdate)]
    cut = len(records)
    # Messages and notes that no reply has followed stay whole.
    for index in reversed(range(len(records))):
        if isinstance(records[index], Reply | Result | Compaction):
            break
        cut = index
    older = records[:cut]
    if estimate([record for record in older if not isinstance(record, Compaction)]) < 2 * _MIN_SUMMARY_TOKENS:
        return None
    room = min(settings.target_ratio * window_tokens / 4, estimate(older) / 2)
    return Plan(summarised=older, kept=records[cut:], summary_tokens=_summary_tokens(room))


def _summary_tokens(room: float) -> int:
    return max(min(_MAX_SUMMARY_TOKENS, int(room)), _MIN_SUMMARY_TOKENS)


def _last_request(records: list[Record]) -> int | None:
    """Return the index of the user's last message."""
    for index in reversed(range(len(records))):
        if isinstance(records[index], User):
            return index
    return None


def _first_kept(records: list[Record], room: float, request: int | None) -> int:
    """Return the index from which the records fit in `room` tokens. The one at `request` is counted already."""
    cut = len(records)
    for index in reversed(range(len(records))):
        record = records[index]
        if index != request:
            room -= estimate_record(record)
        if room < 0 or isinstance(record, Compaction):
            break
        if isinstance(record, User | Note | Reply):  # Never between a call and its result.
            cut = index
    return cut


def _transcribe(record: Record) -> Iterator[str]:
    """Yield a record's paragraphs of the transcript."""
    if isinstance(record, Compaction):
        yield f"[summary of what came before]\n{record.summary}"
    elif isinstance(record, User | Note):
        yield f"[{record.type}]\n{_clip(record.text, _USER_CHARACTERS)}"
    elif isinstance(record, Reply):
        if record.text:
            yield f"[agent]\n{_clip(record.text)}"
        for call in record.calls:
            yield f"[agent calls {call.name}]\n{_clip(call.arguments)}"
    elif isinstance(record, Result):
        images = "".join(f"\n(image: {image.source})" for image in record.images)
        yield f"[result]\n{_clip(result_text(record))}{images}"


def _clip(text: str, limit: int = _RECORD_CHARACTERS) -> str:
    capture = Capture(limit)
    capture.add(text)
    return capture.text


@dataclass
class SilentListener:
    """Drops the summariser's reply as it streams, and passes on only the notice of a retry."""

    warn: Callable[[str], None]

    def text(self, delta: str) -> None: ...
    def reasoning(self, delta: str) -> None: ...
    def call_started(self, call: Call) -> None: ...
    def call_arguments(self, call: Call, delta: str) -> None: ...

    def retrying(self, notice: str) -> None:
        self.warn(notice)
