"""Tells emphasis from the `*`, `_` and `~` of paths, globs, identifiers and formulas.

`scan` judges each run of marks by its two neighbours. markdown-it then pairs the runs that may open with those that may
close, and `resolve` judges each pair by what lies between. Only equal runs pair, so `**Pass *args**` keeps its `*`.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Literal

from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

Verdict = Literal["emphasis", "text", "unsure"]
"""What a pair of marks is. An unsure one gives its style, and its marks are shown too."""

_TAGS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
_MARKS = tuple(_TAGS)
_RUN = re.compile(r"\*+|_+|~+")

# The ASCII punctuation that may stand beside a mark. A double mark is seldom an accident, so it is allowed more.
_BEFORE_OPENING = "([\"'>"
_BEFORE_DOUBLE_OPENING = _BEFORE_OPENING + "_*~"
_BETWEEN_WORDS = "/-:;,.!?"
_AFTER_OPENING = "([\"'`$"
_NEVER_AFTER_OPENING = ")]},;"
_BEFORE_CLOSING = ")]\"'`$%.,:;!?"
_NEVER_BEFORE_CLOSING = "([{^"
_AFTER_CLOSING = ")]\"'<.,:;!?-"
# Latin, Greek and Cyrillic come before this. Many later scripts put no space around an emphasised word.
_FIRST_UNSPACED_SCRIPT = "\u0590"

_BOLD_START_OF_A_WORD = re.compile(r"(?<![\w*])\*\*[A-Za-z0-9]+$")
_LONGEST_WORD = 40
_LONGEST_EMPHASIS = 1000
_IDENTIFIER = re.compile(r"[A-Za-z0-9_]+")
_TECHNICAL_WORD = re.compile(r"\w\.[a-z]{2}|\w/\w|[_\\^=]", re.ASCII)
_STARRED_NAME = re.compile(r"(?:args|kwargs|argv|ptr)\b")
_POINTER_TYPE = re.compile(r"\W*(?:char|int|void|float|double)")
_SEPARATORS = ("/", "\\")
# Those that `enum` and `ctypes` define.
_UNDERSCORED_NAMES = ("name", "value", "missing", "ignore", "order", "fields", "pack", "type", "length", "anonymous")


def scan(state: StateInline, silent: bool) -> bool:
    """Read a run of marks as text, and note whether it may open or close emphasis."""
    run = None if silent else _RUN.match(state.src, state.pos, state.posMax)
    if run is None:
        return False
    start, end = run.span()
    before = state.src[start - 1] if start else " "
    after = state.src[end : end + 2] or " "
    if before == "*" and not state.src.endswith("**", 0, start):
        # The `*` of a glob such as `*_test_*` is no boundary.
        before = "a"

    position = start
    for mark in _marks_in(run, state.src):
        token = state.push("text", "", 0)
        token.content = mark
        token.meta["start"] = position
        position += len(mark)
        if mark not in _TAGS or (before == after[0] and before in "\"'/"):
            continue
        opens = _may_open(mark, before, after[0])
        closes = _may_close(mark, before, after) or _ends_a_bold_start_of_word(run, state.src)
        # A length of 0 switches off CommonMark's rule for runs of unequal length.
        state.delimiters.append(Delimiter(_MARKS.index(mark), 0, len(state.tokens) - 1, -1, opens, closes))
    state.pos = end
    return True


def resolve(state: StateInline) -> None:
    """Turn the pairs that are emphasis into opening and closing tokens. Their `content` is what is still shown."""
    inside_links = [meta["delimiters"] for meta in state.tokens_meta if meta and "delimiters" in meta]
    for delimiters in (state.delimiters, *inside_links):
        for delimiter in delimiters:
            if delimiter.end < 0:
                continue
            opening = state.tokens[delimiter.token]
            closing = state.tokens[delimiters[delimiter.end].token]
            mark = opening.content
            verdict = _judge(mark, state.src, opening.meta["start"], closing.meta["start"])
            if verdict == "text":
                continue
            opening.type = f"{_TAGS[mark]}_open"
            closing.type = f"{_TAGS[mark]}_close"
            if verdict == "emphasis":
                opening.content = ""
                closing.content = ""


def _marks_in(run: re.Match[str], source: str) -> tuple[str, ...]:
    """Split `***` into a bold mark and an italic one, in the order in which they pair. Any other run is one mark."""
    if run[0] != "***":
        return (run[0],)
    start, end = run.span()
    if _is_boundary(source[start - 1 : start] or " "):
        following = source.find("*", end)
        italic_is_inside = following >= 0 and not source.startswith("**", following)
        return ("**", "*") if italic_is_inside else ("*", "**")
    italic_is_inside = not source.endswith("**", 0, source.rfind("*", 0, start) + 1)
    return ("*", "**") if italic_is_inside else ("**", "*")


def _is_boundary(character: str) -> bool:
    """Whether a word may begin or end at this character, which is no ASCII punctuation."""
    if character.isspace():
        return True
    if character.isascii():
        return False
    return not character.isalnum() or character >= _FIRST_UNSPACED_SCRIPT


def _may_open(mark: str, before: str, after: str) -> bool:
    if after.isspace() or after in _NEVER_AFTER_OPENING:
        return False
    if not after.isascii() and unicodedata.category(after) in ("Pe", "Pf", "Po") and after not in "¿¡…":
        return False
    if mark in ("**", "~~"):
        if before in _BETWEEN_WORDS:
            # As in `**yes**/**no**`, but not in `src/**.py`.
            return after.isalnum() or after in "`["
        return _is_boundary(before) or before in _BEFORE_DOUBLE_OPENING
    if mark != "*" and before.isalnum():
        return False
    stands_apart = _is_boundary(before) or before in _BEFORE_OPENING + "*~"
    starts_words = after.isalnum() or not after.isascii() or after in _AFTER_OPENING + "*~"
    return stands_apart and starts_words


def _may_close(mark: str, before: str, following: str) -> bool:
    after = following[0]
    if before.isspace() or before in _NEVER_BEFORE_CLOSING:
        return False
    if mark in ("**", "~~"):
        # As in `**Note:**text`, but not in `x**2`.
        ends_words = _is_boundary(before) or before in ":.!?"
        return ends_words or _is_boundary(after) or not after.isalnum()
    if mark != "*" and after.isalnum():
        return False
    if after in ".-" and following[1:].isalnum() and (after == "." or mark != "*"):
        # A file name goes on, as in `*test*.py`.
        return False
    ends_words = before.isalnum() or not before.isascii() or before in _BEFORE_CLOSING + "*~"
    stands_apart = _is_boundary(after) or after in _AFTER_CLOSING + "*~"
    return ends_words and stands_apart


def _ends_a_bold_start_of_word(run: re.Match[str], source: str) -> bool:
    """Whether this is the second mark of `**S**ingle` or `**API**s`."""
    start, end = run.span()
    if run[0] != "**" or not source[end : end + 1].isalpha():
        return False
    return _BOLD_START_OF_A_WORD.search(source, max(start - _LONGEST_WORD, 0), start) is not None


def _judge(mark: str, source: str, opening: int, closing: int) -> Verdict:
    """Judge a pair of marks, which start at `opening` and `closing`."""
    if closing - opening > _LONGEST_EMPHASIS:
        return "unsure"
    inside = source[opening + len(mark) : closing]
    end = closing + len(mark)
    before = source[opening - 1] if opening else "\n"
    after = source[end : end + 1] or "\n"
    if not any(character.isalnum() or not character.isascii() for character in inside):
        # Code between marks, as in **`*`**, is still emphasised.
        return "emphasis" if "`" in inside else "text"
    if mark == "*":
        return _judge_single_stars(inside, before, after)
    if mark == "**":
        return _judge_double_stars(inside)
    if mark == "~~":
        return "emphasis"
    return _judge_underscores(mark, inside, is_a_whole_line=before == after == "\n")


def _judge_single_stars(inside: str, before: str, after: str) -> Verdict:
    words = inside.split()
    if len(words) > 1 and (_STARRED_NAME.match(inside) or _POINTER_TYPE.fullmatch(words[-1])):
        return "text"
    if _has_a_wildcard(words[0]) or _has_a_wildcard(words[-1]):
        return "text"
    if "\n" in inside or _has_a_technical_edge(words):
        return "unsure"
    if before.isalnum() and after.isalnum():
        # This may be a product, as in 长*宽*高.
        return "unsure"
    is_quoted = before == after and before in "\"'"
    has_any_extension = inside.endswith(".") and inside.islower() and inside.count(".") == 1
    if len(words) == 1 and (is_quoted or has_any_extension):
        # This may be a glob, as in `-name "*test*"` and `*test.*`.
        return "unsure"
    return "emphasis"


def _judge_double_stars(inside: str) -> Verdict:
    words = inside.split()
    if len(words) > 1 and _STARRED_NAME.match(inside):
        return "text"
    # `**src/**` and `**/api/users**` are paths in bold, and `**/build/**` and `**/*.py` are globs.
    starts_in_a_path = inside.startswith(_SEPARATORS)
    ends_in_a_path = inside.endswith(_SEPARATORS)
    if starts_in_a_path and (ends_in_a_path or "*" in words[0]):
        return "text"
    return "unsure" if ends_in_a_path and len(words) > 1 else "emphasis"


def _judge_underscores(mark: str, inside: str, *, is_a_whole_line: bool) -> Verdict:
    if _IDENTIFIER.fullmatch(inside):
        if mark == "__":
            is_a_word = inside.isalpha() and inside.istitle()
        else:
            is_a_word = inside.isalpha() and inside not in _UNDERSCORED_NAMES
        return "emphasis" if is_a_word else "text"
    words = inside.split()
    if "\n" in inside or _has_a_technical_edge(words):
        return "unsure"
    # In a longer stretch the marks may belong to two names, as in `rename _cache to cache_`.
    is_a_phrase = len(words) <= 2 or is_a_whole_line or not inside[-1].isalnum()
    return "emphasis" if is_a_phrase else "unsure"


def _has_a_technical_edge(words: list[str]) -> bool:
    """Whether the first or the last word looks like a name or a path, of which the mark beside it may be a part."""
    edges = (words[0], words[-1])
    if words[0].startswith("(") and words[-1].endswith(")"):
        return False
    return any(_TECHNICAL_WORD.search(word) and not _is_markup(word) for word in edges)


def _has_a_wildcard(word: str) -> bool:
    return "*" in word and not _is_markup(word)


def _is_markup(word: str) -> bool:
    return "`" in word or "](" in word or "**" in word
