"""`shows`: a surface of this turn has each of these texts."""

from __future__ import annotations

from yaml import Node

from gentui.background import in_background
from gentui.suite.checks.matching import as_json, describe_reply
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui.suite.surfaces.targets import has_words
from gentui_core.text import quoted


def read(doc: Document, node: Node, key: str) -> list[str]:
    return read_texts(doc, node, key)


def describe(text: str) -> str:
    return f"a surface shows {as_json(text)}"


async def mismatch(text: str, outcome: Outcome) -> str | None:
    return await in_background(lambda: _mismatch(text, outcome))


def _mismatch(text: str, outcome: Outcome) -> str | None:
    if any(has_words(shown.text, text) for shown in outcome.shown):
        return None
    lines = [f"{quoted(shown.id)} shows: {' · '.join(shown.lines) or 'nothing'}" for shown in outcome.shown]
    if not lines:
        lines = ["the agent sent or changed no surface in this turn", f"reply: {describe_reply(outcome.reply)}"]
    return "\n".join([*_where_it_is(text, outcome), *lines])


def _where_it_is(text: str, outcome: Outcome) -> list[str]:
    """Say why a text that a surface has does not count."""
    counted = {shown.id for shown in outcome.shown}
    for surface in outcome.surfaces:
        if not has_words(surface.shown(with_hidden=True).text, text):
            continue
        if surface.id in counted:
            return ["it is in a closed tab or modal, so press that first"]
        return [f"it is on {quoted(surface.id)}, but that is left from an earlier turn"]
    return []
