"""Draws the frame around a surface. It says whose screen this is, so that nothing in it can pass for ours."""

from __future__ import annotations

from rich.segment import Segment

from gentui.a2ui.nodes import Node
from gentui.a2ui.problems import Problem
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, indent, plain, span
from gentui.tui.kit.translations import Translate
from gentui.tui.widgets.a2ui.blocks import BOX_CELLS, Block, Box, Leaf, stacked
from gentui.tui.widgets.a2ui.painter import Painter
from gentui_core.conversation.entries import Surface
from gentui_core.errors import GentuiError
from gentui_core.text import NAME_LIMIT, count, one_line

_NARROWEST = 56
_WIDEST = 120
_MOST_PROBLEMS = 4


def framed(surface: Surface, painter: Painter, width: int, translate: Translate = str) -> Block:
    """Draw a surface at the width that suits it, with what is wrong with it at the end."""
    ink = painter.ink
    root = _inside_card(painter)
    outer = min(max(painter.first_width(root) + BOX_CELLS, _NARROWEST), _WIDEST, width)
    inner = max(outer - BOX_CELLS, 1)
    has_content = bool(root.kind) or not surface.building
    body = painter.block(root, inner) if has_content else Leaf(plain("…", inner, ink.muted), inner)
    problems = [problem for problem in painter.tree.problems if _is_worth_showing(problem, surface)]
    inside = stacked([body, Leaf(_problem_lines(problems, inner, ink, translate), inner)], inner, gap=1)
    return _box(surface, inside, outer, ink, translate)


def notice(surface: Surface, error: Exception | None, width: int, ink: Ink, translate: Translate) -> Block:
    """Draw a surface that has nothing to show: yet, any more, or because of `error`."""
    if surface.deleted:
        text = f"The agent removed the surface {one_line(surface.id, NAME_LIMIT)}."
        return Leaf(plain(translate(text), width, ink.muted), width)
    if isinstance(error, GentuiError):
        # Outside a frame, the command in the fix can be copied whole.
        return Leaf([*plain(error.title, width, ink.warning), *plain(error.fix, width)], width)
    outer = width if error else min(_NARROWEST, width)
    inner = max(outer - BOX_CELLS, 1)
    if error is None:
        lines = plain("…", inner, ink.muted)
    else:
        cause = one_line(f"{type(error).__name__}: {error}", 300)
        lines = plain(translate(f"It cannot be drawn: {cause}"), inner, ink.warning)
    return _box(surface, Leaf(lines, inner), outer, ink, translate)


def _inside_card(painter: Painter) -> Node:
    """Return the root, or what it holds if it is a Card: the frame then stands for that."""
    root = painter.tree.root
    is_plain_card = root.kind == "Card" and len(root.children) == 1 and not painter.is_plugin(root)
    return root.children[0] if is_plain_card else root


def _box(surface: Surface, inside: Block, width: int, ink: Ink, translate: Translate) -> Box:
    title = [Segment(translate("agent's surface"), ink.secondary)]
    if surface.dropped:
        title.append(Segment(f" · {translate(surface.dropped)}", ink.warning))
    title.append(span(f" · {one_line(surface.id, NAME_LIMIT)}", ink.muted))
    return Box(inside, width, ink.faint, title)


def _is_worth_showing(problem: Problem, surface: Surface) -> bool:
    """An unknown component has its own box, and what is missing may yet arrive."""
    if problem.kind == "incomplete":
        return not surface.building
    return problem.kind != "unknown-component"


def _problem_lines(problems: list[Problem], width: int, ink: Ink, translate: Translate) -> list[Line]:
    lines: list[Line] = []
    for problem in problems[:_MOST_PROBLEMS]:
        style = ink.muted if problem.kind == "unknown-property" else ink.warning
        lines += indent(plain(problem.text, width - 2, style), Segment("! ", style))
    if more := len(problems[_MOST_PROBLEMS:]):
        lines += plain(translate(f"… {count(more, 'more problem')}, which gentui check lists"), width, ink.muted)
    return lines
