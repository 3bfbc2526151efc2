"""Chooses the texts on a turn's surfaces that a test can expect again."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from gentui.a2ui.nodes import INPUTS
from gentui.credentials import Credentials
from gentui.reading.markdown.plain import plain_lines
from gentui.suite.saving import patterns
from gentui.suite.surfaces.screen import OpenSurface
from gentui.suite.surfaces.targets import has_words
from gentui_core.redact import REDACTED

_MOST_TEXTS_READ = 100
_MOST_WORDS = 8
_SHORTEST_ENTRY = 2
_HAS_A_WORD = re.compile(r"[^\W\d_]{2}")


def texts_to_expect(changed: list[OpenSurface], before: str, entered: list[str], credentials: Credentials) -> list[str]:
    """Return the first text that is not in `before`, and the first that repeats what the user has just entered.

    A number, an id or a date may be another in the next run, so those are cut off, unless the user entered them.
    """
    shown = "\n".join(surface.shown().text for surface in changed)
    entered = [text for text in entered if len(text.strip()) >= _SHORTEST_ENTRY and REDACTED not in text]
    own_words = {word for text in entered for word in text.split()}
    texts = [credentials.scrub(text) for surface in changed for text in _texts_on(surface)]
    new_texts = [text for text in texts if not has_words(before, text)] or texts
    parts = [(_lasting_part(text, own_words), text) for text in new_texts]
    # A text with nothing cut off is the likelier to last: "Monday" may stand beside a day's number.
    parts.sort(key=lambda pair: pair[0] != pair[1])
    usable = [part for part, _ in parts if _HAS_A_WORD.search(part) and has_words(shown, part)]
    echoes = [part for part in usable if any(has_words(part, text) for text in entered)]
    return list(dict.fromkeys([*usable[:1], *echoes[:1]]))


def _texts_on(surface: OpenSurface) -> Iterator[str]:
    nodes = [node for node in surface.tree.shown() if node.kind in ("Text", *INPUTS)]
    for node in nodes[:_MOST_TEXTS_READ]:
        yield from plain_lines(node.text("text")) if node.kind == "Text" else [node.label]


def _lasting_part(text: str, own_words: Collection[str]) -> str:
    """Return the start of the longest run of words that has no number, id or credential."""
    runs: list[list[str]] = [[]]
    for word in text.split():
        may_change = any(character.isdigit() for character in word) or patterns.looks_random(word)
        if REDACTED in word or (may_change and word.strip(".,:;!?") not in own_words):
            runs.append([])
        else:
            runs[-1].append(word)
    return " ".join(max(runs, key=len)[:_MOST_WORDS])
