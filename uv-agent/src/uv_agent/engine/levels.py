"""Which level a thread goes on with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import httpx

from gentui_core.errors import UsageError
from uv_agent.config.load import Config, Route
from uv_agent.threads.records import Record, Reply, UsedLevel, User


class LevelChoice(NamedTuple):
    route: Route
    warning: str = ""
    """Why this is not quite what the thread had."""


class OneRunLevel(NamedTuple):
    """A level that a request has named for its own run, and the one that the thread had before."""

    used: UsedLevel
    earlier: UsedLevel | None


def choose_route(config: Config, chosen: str | None, kept: UsedLevel | None) -> LevelChoice:
    """Resolve the level that the user has chosen, or else the one that the thread has kept, or else the default.

    Raises UsageError in place of sending a thread to another provider that the user has not chosen.
    """
    if chosen or kept is None:
        return LevelChoice(config.route(chosen))
    levels = config.settings.levels
    route = config.route(kept.level if kept.level in levels else None)
    if route.level == kept.level and is_same_model(route, kept):
        return LevelChoice(route)
    # A level may have been renamed, or the thread's model moved to another.
    for other in [route, *map(config.route, levels)]:
        if kept.origin and is_same_model(other, kept):
            return LevelChoice(other, _change_notice(kept, other))
    if _is_same_provider(config, route, kept):
        return LevelChoice(route, _change_notice(kept, route))
    if kept.level in levels:
        title = f"This thread was on {describe(kept)}, but that level now uses another provider"
    else:
        title = f"This thread was on {describe(kept)}, which the config no longer has"
    raise UsageError(
        title,
        f"Nothing was sent, since it would go to {describe(as_used(route))}.",
        f"Choose a level with --level or /level: {', '.join(levels)}.",
    )


def kept_level(records: Sequence[Record]) -> UsedLevel | None:
    """Return the level of a thread's last turn. A message has it even with no reply, but not in older threads."""
    kept = None
    replies = []
    for record in reversed(records):
        if isinstance(record, User) and record.sent_to:
            kept = record.sent_to
            break
        if isinstance(record, Reply) and record.level:
            replies.append(record)
    for reply in reversed(replies):
        if not _came_from(reply, kept):
            kept = UsedLevel(level=reply.level, origin=reply.origin)
    return kept


def as_used(route: Route) -> UsedLevel:
    return UsedLevel(level=route.level, origin=route.origin, host=httpx.URL(route.provider.base_url).host)


def is_same_model(route: Route, kept: UsedLevel) -> bool:
    """Compare as much as the thread has stored. A reply that broke off names only its level."""
    return kept.origin in ("", route.origin) and kept.host in ("", as_used(route).host)


def describe(used: UsedLevel) -> str:
    """Name a level with its model and provider, as in "small (qwen3 · ollama · localhost)"."""
    if not used.origin:
        return used.level
    _, _, provider_and_model = used.origin.partition(":")
    provider, _, model = provider_and_model.partition(":")
    facts = [fact for fact in (model, provider, used.host) if fact]
    return f"{used.level} ({' · '.join(facts)})"


def other_provider_notice(route: Route) -> str:
    """Say that a nested agent takes part of a thread's work to a provider that is not the thread's."""
    return f"A nested agent uses {describe(as_used(route))}, which is another provider."


def _came_from(reply: Reply, kept: UsedLevel | None) -> bool:
    return kept is not None and reply.level == kept.level and reply.origin in ("", kept.origin)


def _is_same_provider(config: Config, route: Route, kept: UsedLevel) -> bool:
    """Say whether a route has the thread's provider. One that was not stored is taken to be the config's only one."""
    if not kept.origin:
        return len(config.settings.providers) == 1
    _, _, provider_and_model = kept.origin.partition(":")
    return provider_and_model.startswith(f"{route.model.provider}:") and kept.host in ("", as_used(route).host)


def _change_notice(kept: UsedLevel, route: Route) -> str:
    return f"The config has changed. This thread was on {describe(kept)}, and goes on with {describe(as_used(route))}."
