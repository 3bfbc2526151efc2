"""Writes text so that CommonMark and GitHub show each of its characters, with no more escapes than that takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from markdown_it import MarkdownIt

from gentui.reading.markdown import Piece
from gentui.reading.markdown.inline import BARE_URL

# Whatever may follow the end of a piece counts as markup.
_MARKUP = re.compile(
    r"""
      [`]
    | \[ (?=\^)
    | \\ (?! [^\W_] )
    | \* (?![ ]) | (?<![ ]) \*
    | _ (?! [^\W_] ) | (?<! [^\W_] ) _
    | & (?= \#? \w* (?:;|\Z) )
    | \] (?= [(:] )
    # GitHub would make a link of what follows these, in which it ignores escapes.
    | : (?=//) | (?<=[Ww]{3}) \.
    """,
    re.VERBOSE,
)
_MAY_OPEN_A_TAG = re.compile("<(?! )")
# GitHub strikes out the text between two tildes, and sets that between two dollars as a formula.
_PAIRED = "~$"
_BEGINS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=[#>=|\[]|[-+](?!\w)|:-|\*(?:\s|$)))", re.MULTILINE)
_EDGE_SPACES = re.compile(r"^[^\S\n]+|(?<![^\S\n])[^\S\n]+$", re.MULTILINE)
_EDGES = re.compile(r"(\s*)(.*\S|)(\s*)", re.DOTALL)
_WORDS_AND_EDGES = re.compile(r"([\W_]*)(.*[^\W_]|)(.*)", re.DOTALL)
_LINE_BREAK = "  \n"
_CHECKER = MarkdownIt("commonmark").enable("strikethrough")


def escaped(text: str) -> str:
    """Write plain text, of one paragraph."""
    return inline_text([Piece(text)])


def escaped_line(text: str) -> str:
    """Write plain text for a heading or a cell, which cannot hold a line break."""
    return inline_line([Piece(text)])


def inline_line(pieces: Sequence[Piece]) -> str:
    written = _with_emphasis([piece._replace(text=piece.text.replace("\n", " ↵ ")) for piece in pieces])
    # A heading would lose the hashes at its end.
    return re.sub(r"(?<!\S)(?=#+$)", r"\\", written.strip(" \t"))


def inline_text(pieces: Sequence[Piece]) -> str:
    """Write a paragraph, in which each line keeps its break and its indentation."""
    written = _with_emphasis(pieces).strip("\n")
    written = _EDGE_SPACES.sub(_kept_if_indentation, written)
    written = _BEGINS_A_BLOCK.sub(r"\1\\", written)
    return _LINE_BREAK.join(line or "&nbsp;" for line in written.split("\n"))


def code_span(text: str) -> str:
    """Write one line as code, between more backticks than it has in a row."""
    text = text.replace("\n", " ")
    if not text.strip():
        return text
    ticks = "`" * (longest_run_of_backticks(text) + 1)
    needs_padding = text[0] in "` " or text[-1] in "` "
    return f"{ticks} {text} {ticks}" if needs_padding else f"{ticks}{text}{ticks}"


def longest_run_of_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _kept_if_indentation(spaces: re.Match[str]) -> str:
    is_indentation = spaces.start() == 0 or spaces.string[spaces.start() - 1] == "\n"
    return "&nbsp;" * len(spaces[0].expandtabs(4)) if is_indentation else ""


def _with_emphasis(pieces: Sequence[Piece]) -> str:
    """Write the pieces with their emphasis if CommonMark can express it, and else without.

    It cannot where a mark stands between punctuation and a letter, as in `**注意：**这`. The marks then move inwards.
    """
    whole = "".join(piece.text for piece in pieces if not piece.code)
    paired = "".join(character for character in _PAIRED if whole.count(character) > 1)
    unstyled = _write([piece._replace(bold=False, italic=False, struck=False) for piece in pieces], paired, _EDGES)
    if not any(map(_marks_of, pieces)):
        return unstyled
    for edges in (_EDGES, _WORDS_AND_EDGES):
        # Two struck stretches that touch are one. GitHub would show their four tildes.
        written = _write(pieces, paired + "~", edges).replace("~~~~", "")
        if _shown(written) == _shown(unstyled):
            return written
    return unstyled


def _write(pieces: Sequence[Piece], paired: str, edges: re.Pattern[str]) -> str:
    """Write each stretch of one emphasis. What `edges` finds at its ends stays outside its marks."""
    written = []
    for marks, group in groupby(pieces, _marks_of):
        stretch = _joined(list(group))
        if not marks:
            written.append(_write_plain(stretch, paired))
            continue
        before, stretch[0] = _split_start(stretch[0], edges)
        stretch[-1], after = _split_end(stretch[-1], edges)
        inside = _write_plain(stretch, paired)
        if inside:
            inside = f"{marks}{inside}{marks[::-1]}"
        written += [_write_text(before, paired), inside, _write_text(after, paired)]
    return "".join(written)


def _joined(pieces: list[Piece]) -> list[Piece]:
    """Join neighbours that are both code or both not. A link is only its text, since its address follows it."""
    return [
        Piece("".join(piece.text for piece in group), code=is_code)
        for is_code, group in groupby(pieces, lambda piece: piece.code)
    ]


def _split_start(piece: Piece, edges: re.Pattern[str]) -> tuple[str, Piece]:
    parts = edges.fullmatch(piece.text)
    if piece.code or parts is None:
        return "", piece
    return parts[1], Piece(parts[2] + parts[3])


def _split_end(piece: Piece, edges: re.Pattern[str]) -> tuple[Piece, str]:
    parts = edges.fullmatch(piece.text)
    if piece.code or parts is None:
        return piece, ""
    if not parts[2]:
        return Piece(""), piece.text
    return Piece(parts[1] + parts[2]), parts[3]


def _marks_of(piece: Piece) -> str:
    marks = ""
    if piece.struck:
        marks += "~~"
    if piece.bold:
        marks += "**"
    if piece.italic:
        marks += "*"
    return marks


def _write_plain(pieces: Sequence[Piece], paired: str) -> str:
    return "".join(code_span(piece.text) if piece.code else _write_text(piece.text, paired) for piece in pieces)


def _write_text(text: str, paired: str) -> str:
    """Escape text. Each web address in it becomes a link to itself."""
    parts = BARE_URL.split(text)
    # A split on a pattern with a group puts the matches at the odd places.
    for index, part in enumerate(parts):
        is_a_link = index % 2 == 1 and _is_shown_as_it_is(part)
        parts[index] = f"<{part}>" if is_a_link else _escape(part, paired)
    return "".join(parts)


def _escape(text: str, paired: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", text)
    # Not every viewer takes a backslash before a tag for an escape.
    text = _MAY_OPEN_A_TAG.sub("&lt;", text)
    for character in set(paired):
        text = text.replace(character, f"\\{character}")
    return text


@lru_cache(1024)
def _is_shown_as_it_is(address: str) -> bool:
    """Whether a viewer leaves the address of a link alone. Some decode `%20` and `&amp;`."""
    return "`" not in address and not re.search(r"&#?\w+;", address) and _shown(f"<{address}>") == address


def _shown(markdown: str) -> str:
    """Return the characters that a viewer shows, apart from spaces at the ends of lines."""
    tokens = _CHECKER.parseInline(markdown)[0].children or []
    return "".join(token.content for token in tokens)
