"""Splits a text into blocks. A line begins one only if its first characters can hardly mean anything else."""

from __future__ import annotations

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode

from gentui_core.text import visible

Rule = Callable[[StateBlock, int, int, bool], bool]

# The parser drops what is nested deeper than its limit, so no list or quote begins near that depth.
_PARSER_DEPTH = 40
_DEEPEST_CONTAINER = 24

# Not `>= 3`, `>>> x` or `> 90%`.
_QUOTE = re.compile(r">(?:$|\*\*|\s(?!\s*\d)|\s+\d+[.)]\s)")
# Not a lone `*`, or a cron line such as `* */5 * * *`.
_LIST_ITEM = re.compile(r"(?![-+*]\s*$|\*(?: +[-\d*/,]+){4}(?: |$))")
_RULE = re.compile(r"(?:[-*_]+|[-*_] [-*_] [-*_])\s*$")
# Not a lone `#`, a line that ends in one, or `# a comment`.
_HEADING = re.compile(r"(?!# [a-z])#+\s.*[^#\s]\s*$|#+\s.*\w#\s*$")
# Not the `~~~~~^^^` of a traceback.
_FENCE = re.compile(r"`|~{3,4}(?:$|[\s\w])")

_BORDER = re.compile(r"(?<!\\)\|")
_BORDER_OR_CODE = re.compile(r"`[^`]+`|(?<!\\)\|")
_FENCE_LINE = re.compile(r"(`{3,}|~{3,})\s*([^`\s]*)[^`]*$")
_MARKDOWN_LANGUAGES = ("markdown", "md", "mdx")
_FORMULA_MARKS = (("$$", "$$"), ("\\[", "\\]"), ("\\begin{", "\\end{"))
_RESUMING_RULES: dict[str, Rule] = {
    "bullet_list": rules_block.list_block,
    "ordered_list": rules_block.list_block,
    "blockquote": rules_block.blockquote,
}
_DIFF_LOOKAHEAD = 40
LINES_OF_DOUBT = _DIFF_LOOKAHEAD + 4
"""Once this many lines follow the start of a block, an item or a row, no later text can move that start."""


class _Node(SyntaxTreeNode):
    """A node that does not know its parent. With no cycle, a tree is freed at once and not by a long collection."""

    parent = property(lambda node: None, lambda node, parent: None)


def parse_blocks(source: str, *, inside: str = "") -> list[SyntaxTreeNode]:
    """Return the top-level blocks of anyone's text, with its hidden characters marked.

    The types are markdown-it's, and `verbatim`, whose `content` is to be shown as it is. A list item's `info` is its
    own number, and its `markup` is its bullet or what follows the number. A paragraph, a heading or a cell has one
    child, whose `content` is for `parse_inline`.

    `inside` is the type of a list or a quote that `source` goes on with, from the start of one of its children.
    """
    return list(_Node(_PARSER.parse(visible(source), {"inside": inside})).children)


def rows_of(table: SyntaxTreeNode) -> list[list[SyntaxTreeNode]]:
    """Return the cells of each row of a table. The first row holds the headings."""
    return [row.children for section in table.children for row in section.children]


def alignment_of(cell: SyntaxTreeNode) -> str:
    """Return `left`, `right`, `center` or nothing. The parser gives it as CSS, such as `text-align:right`."""
    css = str(cell.attrs.get("style", ""))
    return css.removeprefix("text-align:")


def may_belong_to_a_diff(line: str) -> bool:
    """Whether later lines can still show that this one and those above it are a diff."""
    return line.startswith(("-", "+", " ", "\t")) and not line.isspace()


def _line(state: StateBlock, number: int) -> str:
    """Return a line without its indentation and the marks of the blocks around it."""
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _continues(state: StateBlock, number: int, end: int) -> bool:
    """Whether a line exists, is not blank, and lies in the list item or quote that is being read."""
    return number < end and not state.isEmpty(number) and state.sCount[number] >= state.blkIndent


def _add_verbatim(state: StateBlock, start: int, end: int) -> None:
    token = state.push("verbatim", "pre", 0)
    token.content = state.getLines(start, end, state.blkIndent, False)
    token.map = [start, end]
    state.line = end


def _only_at(first_line: re.Pattern[str], rule: Rule) -> Rule:
    """Return `rule`, limited to blocks whose first line matches."""

    def limited(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if state.level > _DEEPEST_CONTAINER or not first_line.match(_line(state, start)):
            return False
        return rule(state, start, end, silent)

    return limited


def _resumed(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Go on with a list or a quote. Its next line need not be one that could begin it."""
    rule = _RESUMING_RULES.get(state.env["inside"])
    return rule is not None and not state.tokens and rule(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a table. One with more cells than headings is kept as text, since markdown-it would drop those cells."""
    first_token = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    if silent:
        return True
    cells = [token for token in state.tokens[first_token:] if token.type == "inline"]
    headings, _rule, *body = [_line(state, number) for number in range(start, state.line)]
    columns = len(cells) // (1 + len(body))
    rows = [_split_row(line, columns) for line in (headings, *body)]
    if any(len(row) > columns for row in rows):
        del state.tokens[first_token:]
        _add_verbatim(state, start, state.line)
        return True
    # markdown-it's own cells have lost their backslashes, and end at a bar in code.
    for index, cell in enumerate(cells):
        row = rows[index // columns]
        column = index % columns
        cell.content = row[column] if column < len(row) else ""
    return True


def _split_row(line: str, columns: int) -> list[str]:
    """Return the cells of a row. If there would be too many, a bar inside a code span is no border."""
    cells = _split_at_borders(line, _BORDER)
    return cells if len(cells) <= columns else _split_at_borders(line, _BORDER_OR_CODE)


def _split_at_borders(line: str, pattern: re.Pattern[str]) -> list[str]:
    cells = []
    start = 0
    for match in pattern.finditer(line):
        if match[0] == "|":
            cells.append(line[start : match.start()].strip())
            start = match.end()
    if last := line[start:].strip():
        cells.append(last)
    return cells[1:] if line.startswith("|") else cells


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a fenced block. In one that holds Markdown, a fence with a language opens an inner block."""
    opening = _FENCE_LINE.match(_line(state, start))
    if opening is None or opening[2].lower() not in _MARKDOWN_LANGUAGES or silent or state.is_code_block(start):
        return rules_block.fence(state, start, end, silent)

    markup = opening[1]
    depth = 1
    number = start + 1
    while number < end and (state.isEmpty(number) or state.sCount[number] >= state.blkIndent):
        inner = _FENCE_LINE.match(_line(state, number))
        if inner and inner[1].startswith(markup) and not state.is_code_block(number):
            depth += 1 if inner[2] else -1
        if depth == 0:
            break
        number += 1

    state.line = number + 1 if depth == 0 else number
    token = state.push("fence", "code", 0)
    token.markup = markup
    token.info = opening[0].removeprefix(markup)
    token.content = state.getLines(start + 1, number, state.sCount[start], True)
    token.map = [start, state.line]
    return True


def _formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keep a formula or a C comment of several lines as text. It ends at its closing mark, or else at a blank line."""
    closing = _awaited_closing_mark(_line(state, start).rstrip())
    if closing is None:
        return False
    if silent:
        return True
    last = start
    while _continues(state, last + 1, end):
        last += 1
        if closing in _line(state, last):
            break
    _add_verbatim(state, start, last + 1)
    return True


def _awaited_closing_mark(line: str) -> str | None:
    """Return the mark that will close the formula or the comment which a line leaves open, if it leaves one open."""
    if line.startswith("/*") and "*/" not in line:
        return "*/"
    for opening, closing in _FORMULA_MARKS:
        is_at_an_edge = line.startswith(opening) or line.endswith(opening)
        if is_at_an_edge and closing not in line.replace(opening, "", 1):
            return closing
    return None


def _diff(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keep lines as text if some begin with `+` and some with `-`. As lists, both kinds would get a bullet."""
    signs: set[str] = set()
    number = start
    while _continues(state, number, end):
        is_indented = state.sCount[number] > state.blkIndent
        sign = _line(state, number)[:1]
        if not is_indented and sign in ("+", "-"):
            signs.add(sign)
        elif not is_indented or not signs:
            break
        if len(signs) < 2 and number - start > _DIFF_LOOKAHEAD:
            return False
        number += 1
    if len(signs) < 2:
        return False
    _add_verbatim(state, start, number)
    return True


def _new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _PARSER_DEPTH}).enable("table")
    # A reference would let a late line change an early block. An underlined heading would lose its row of `=` or `-`.
    parser.disable(["reference", "lheading", "inline"])
    ruler = parser.block.ruler
    # `alt` names the blocks that a rule may cut short.
    ruler.at("table", _table, {"alt": ["paragraph"]})
    ruler.at("fence", _only_at(_FENCE, _fence), {"alt": ["paragraph", "blockquote", "list"]})
    ruler.at("blockquote", _only_at(_QUOTE, rules_block.blockquote), {"alt": ["paragraph", "blockquote", "list"]})
    ruler.at("hr", _only_at(_RULE, rules_block.hr), {"alt": ["paragraph", "blockquote", "list"]})
    ruler.at("list", _only_at(_LIST_ITEM, rules_block.list_block), {"alt": ["paragraph", "blockquote"]})
    ruler.at("heading", _only_at(_HEADING, rules_block.heading), {"alt": ["paragraph", "blockquote"]})
    ruler.before("table", "resumed", _resumed)
    ruler.before("hr", "diff", _diff)
    ruler.before("paragraph", "formula", _formula, {"alt": ["paragraph", "blockquote"]})
    return parser


_PARSER = _new_parser()
