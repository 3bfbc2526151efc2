"""Replacing the older part of the model's input with a summary. The thread file keeps everything."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gentui_core.process import Capture
from uv_agent.config.schema import Compression
from uv_agent.engine.budget import ContextUse, estimate
from uv_agent.providers.wire import Prompt
from uv_agent.threads.history import Said
from uv_agent.threads.records import Call, Compaction, ContextUpdate, Note, Record, Reply, Result, User

_INSTRUCTIONS = (
    "Summarise this part of a coding agent's conversation, so that the agent can carry on from your summary alone. "
    "Keep the user's goals and constraints, decisions and their reasons, files changed, commands and ids worth "
    "reusing, exact errors that still stand, and what is left to do. Leave out whatever has stopped mattering."
)
_SUMMARY_TOKENS = 2000
_RECORD_CHARACTERS = 8000


@dataclass(frozen=True)
class Plan:
    summarised: list[Record]
    kept: list[Record]
    summary_tokens: int

    def prompt(self, settings: Compression, window_tokens: int) -> Prompt:
        """The transcript goes as text, which any model on any API can read, cut to fit that model's window."""
        transcript = Capture(2 * window_tokens)
        for record in self.summarised:
            transcript.add("".join(f"{part}\n\n" for part in _transcribe(record)))
        request = f"<transcript>\n{transcript.text}</transcript>\n\nWrite at most {self.summary_tokens // 2} words."
        return Prompt(settings.prompt or _INSTRUCTIONS, [Said(request)])

    def record(self, summary: str) -> Compaction:
        return Compaction(summary=summary, kept=[record.id for record in self.kept])


def is_due(use: ContextUse, settings: Compression) -> bool:
    return use.used_tokens >= max(settings.trigger_ratio * use.window_tokens, settings.min_tokens)


def plan(active: Sequence[Record], use: ContextUse, fixed_tokens: int, settings: Compression) -> Plan | None:
    """Keep the newest steps that fit `target_ratio`, and the user's last request. None if too little would be freed."""
    records: list[Record] = [record for record in active if not isinstance(record, ContextUpdate)]
    # Estimates are scaled so that they add up to what the provider counted.
    scale = max(use.used_tokens / (fixed_tokens + estimate(active)), 1)
    target = settings.target_ratio * use.window_tokens
    summary_tokens = max(min(_SUMMARY_TOKENS, int(target / 4)), 100)
    request = next((index for index in range(len(records) - 1, -1, -1) if isinstance(records[index], User)), None)
    pinned = [] if request is None else [records[request]]
    always = fixed_tokens + estimate(active) - estimate(records) + estimate(pinned)
    room = (target - summary_tokens) / scale - always

    cut = len(records)
    for index in range(len(records) - 1, -1, -1):
        room -= 0 if index == request else estimate([records[index]])
        if room < 0 or isinstance(records[index], Compaction):
            break
        if isinstance(records[index], User | Note | Reply):  # Never between a call and its result.
            cut = index
    if request is not None and request >= cut:
        pinned = []
    # When rules or one long request fill the window by themselves, summarising at each step would free nothing.
    freed = estimate(
        [record for record in records[:cut] if record not in pinned and not isinstance(record, Compaction)]
    )
    if freed * scale < summary_tokens:
        return None
    return Plan(records[:cut], pinned + records[cut:], summary_tokens)


def _transcribe(record: Record) -> Iterator[str]:
    if isinstance(record, Compaction):
        yield f"[summary of what came before]\n{record.summary}"
    elif isinstance(record, User | Note):
        yield f"[{record.type}]\n{_clip(record.text, 4 * _RECORD_CHARACTERS)}"
    elif isinstance(record, Reply):
        yield from [f"[agent]\n{_clip(record.text)}"] if record.text else []
        yield from (f"[agent calls {call.name}]\n{_clip(call.arguments)}" for call in record.calls)
    elif isinstance(record, Result):
        yield f"[result]\n{_clip(record.content)}" + "".join(f"\n(image: {image.source})" for image in record.images)


def _clip(text: str, limit: int = _RECORD_CHARACTERS) -> str:
    capture = Capture(limit)
    capture.add(text)
    return capture.text


@dataclass
class Unheard:
    """Listens to the summariser, of whose words the user hears nothing."""

    warn: Callable[[str], None]

    def text(self, delta: str) -> None: ...
    def reasoning(self, delta: str) -> None: ...
    def call_started(self, call: Call) -> None: ...
    def call_arguments(self, call: Call, delta: str) -> None: ...

    def retrying(self, notice: str) -> None:
        self.warn(notice)
