"""Draws buttons and inputs. A control looks the same whether or not a widget has been put over it."""

from __future__ import annotations

from urllib.parse import urlsplit

from rich.segment import Segment
from rich.style import Style

from gentui.a2ui import inputs
from gentui.a2ui.nodes import Node
from gentui.reading.markdown import parse_inline
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, flow, indent, plain, span, width_of, wrap
from gentui.tui.widgets.a2ui.text import icon_of
from gentui_core.contract import as_text
from gentui_core.text import one_line

LONG_TEXT_ROWS = 4
_LONGEST_LABEL = 200
_FIELD_SHADE = 0.08
_BUTTON_SHADE = 0.16
_UNDERLINE = Style(underline=True)
_REVERSE = Style(reverse=True)


def button_words(node: Node, ink: Ink) -> str:
    """Return a button's icons and texts on one line. One that opens a link says where that leads."""
    words = []
    for inside in node.walk():
        if inside.kind == "Icon":
            words.append(icon_of(inside, ink).text)
        elif not inside.kind:
            words.append("⋯")
        elif inside.kind == "Text":
            pieces = parse_inline(one_line(inside.text("text"), _LONGEST_LABEL))
            words.append("".join(piece.text for piece in pieces))
        elif description := inside.text("description"):
            words.append(description)
    label = one_line(" ".join(words) or node.label, _LONGEST_LABEL)
    return f"{label} ↗ {one_line(_site_of(node.link))}" if node.link else label


def button_lines(node: Node, words: str, width: int, ink: Ink, *, focused: bool = False) -> list[Line]:
    """Draw a button. It never has an approval's colours, or a letter that presses it."""
    variant = node.text("variant")
    if variant == "borderless":
        style = ink.muted if node.failures else ink.primary + _UNDERLINE
        return plain(words, width, style + _REVERSE if focused else style)
    if ink.is_ansi:
        style = Style(bold=variant == "primary", dim=bool(node.failures), reverse=focused)
        return _between("[ ", plain(words, width - 4, style), " ]", style, width)
    page = ink.background.rich_color
    if focused:
        fill = ink.muted_color if node.failures else ink.colors.secondary
        style = Style(color=page, bold=True)
    elif node.failures:
        fill = ink.background.blend(ink.foreground, _FIELD_SHADE)
        style = ink.muted
    elif variant == "primary":
        fill = ink.colors.primary
        style = Style(color=page, bold=True)
    else:
        fill = ink.background.blend(ink.foreground, _BUTTON_SHADE)
        style = BOLD
    style += Style(bgcolor=fill.rich_color)
    lines = _between(" ", plain(words, width - 4, style), " ", style, width - 2)
    return _between("▐", lines, "▌", Style(color=fill.rich_color), width)


def field_lines(node: Node, width: int, ink: Ink) -> list[Line]:
    """Draw a text field that has no widget over it."""
    text = inputs.text_in(node)
    if node.is_obscured:
        text = "•" * len(text)
    shade = _UNDERLINE if ink.is_ansi else Style(bgcolor=ink.background.blend(ink.foreground, _FIELD_SHADE).rich_color)
    height = LONG_TEXT_ROWS if is_long_text(node) else 1
    lines = plain((text or placeholder_of(node))[: width * height], width - 2, shade if text else shade + ink.muted)
    lines = [*lines, *[Line()] * height][:height]
    return [Line([Segment(" ", shade), *line.segments], fill=shade) for line in lines]


def is_long_text(node: Node) -> bool:
    return node.kind == "TextField" and node.props.get("variant") == "longText"


def placeholder_of(node: Node) -> str:
    return inputs.date_format(node) if node.kind == "DateTimeInput" else one_line(node.text("placeholder"))


def check_box_lines(node: Node, width: int, ink: Ink, *, focused: bool = False) -> list[Line]:
    mark = Segment("[x]", ink.primary + BOLD) if inputs.is_ticked(node) else Segment("[ ]", ink.muted)
    lines = [Line([mark])]
    if label := node.text("label"):
        lines = indent(plain(label, width - 4), Segment("[x] "))
        lines[0] = Line([mark, Segment(" "), *lines[0].segments[1:]])
    return [Line(list(Segment.apply_style(line.segments, ink.cursor))) for line in lines] if focused else lines


def listed_choices(node: Node, sought: str) -> list[inputs.Choice]:
    return [choice for choice in inputs.choices_of(node) if sought.casefold() in choice.label.casefold()]


def picker_lines(node: Node, sought: str, width: int, ink: Ink, cursor: int | None = None) -> list[Line]:
    """Draw the options along a row if they fit, or are chips, and else one to a row."""
    chosen = inputs.chosen_in(node)
    options = []
    for index, choice in enumerate(listed_choices(node, sought)):
        segment = _option(node, choice, choice.value in chosen, ink)
        style = (segment.style or Style()) + Style.from_meta({"part": index})
        options.append(Segment(segment.text, style + _cursor_style(node, ink) if index == cursor else style))
    is_chips = node.props.get("displayStyle") == "chips"
    gap = 1 if is_chips else 2
    if is_chips or width_of(options) + gap * (len(options) - 1) <= width:
        lines = flow(options, gap, width, keep_spaces=True)
    else:
        lines = [line for option in options for line in wrap([option], width)]
    if node.props.get("filterable") is True:
        words = span(sought) if sought else Segment("type to filter", ink.muted)
        lines.insert(0, Line(clip([Segment("⌕ ", ink.muted), words], width)))
    return lines or [Line([Segment("no options", ink.muted)])]


def track_width(node: Node, width: int) -> int:
    """Return the cells of a slider's track. The room for its number is the same for every value."""
    low, high, step = inputs.range_of(node)
    widest = max(len(_number(value)) for value in (low, high, high - step, low + step))
    return max(width - widest - 1, 2)


def slider_lines(node: Node, width: int, ink: Ink, *, focused: bool = False) -> list[Line]:
    values = inputs.range_of(node)
    value = node.number("value", values.low)
    track = track_width(node, width)
    done = round(values.share(value) * (track - 1))
    color = ink.secondary if focused else ink.primary
    bar = [Segment("━" * done + "●", color), Segment("─" * (track - done - 1), ink.faint)]
    return [Line([*bar, Segment(" "), Segment(_number(value), ink.cursor + BOLD if focused else None)])]


def tab_lines(node: Node, open_tab: int, width: int, ink: Ink, *, focused: bool = False) -> list[Line]:
    """Draw the titles, and under them a rule that is thick below the open one."""
    titles = []
    for index, tab in enumerate(node.objects("tabs")[: len(node.children)]):
        style = ink.primary + BOLD if index == open_tab else ink.muted
        if focused and index == open_tab:
            style += ink.cursor
        title = one_line(as_text(tab.get("title")), _LONGEST_LABEL) or str(index + 1)
        titles.append(span(f" {title} ", style + Style.from_meta({"part": index})))
    lines = flow(titles, 1, width, keep_spaces=True)
    if len(lines) != 1:
        return [*lines, Line([Segment("─" * width, ink.faint)])]
    before = width_of(titles[:open_tab]) + open_tab
    own = width_of(titles[open_tab : open_tab + 1])
    rule = [Segment("─" * before, ink.faint), Segment("━" * own, ink.primary)]
    return [*lines, Line([*rule, Segment("─" * (width - before - own), ink.faint)])]


def _site_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or url
    except ValueError:
        return url


def _between(left: str, lines: list[Line], right: str, style: Style, width: int) -> list[Line]:
    """Centre each row between two ends."""
    framed = []
    for line in lines:
        spare = width - width_of(line.segments) - len(left) - len(right)
        start = Segment(left + " " * (spare // 2), style)
        end = Segment(" " * (spare - spare // 2) + right, style)
        framed.append(Line([start, *line.segments, end]))
    return framed


def _option(node: Node, choice: inputs.Choice, is_on: bool, ink: Ink) -> Segment:
    label = one_line(choice.label, _LONGEST_LABEL)
    if node.props.get("displayStyle") == "chips":
        color = ink.primary + BOLD if is_on else Style()
        return span(f" {'●' if is_on else '○'} {label} ", color + ink.block)
    marks = ("[x]", "[ ]") if inputs.takes_several(node) else ("(•)", "( )")
    return span(f"{marks[0]} {label}", ink.primary) if is_on else span(f"{marks[1]} {label}")


def _cursor_style(node: Node, ink: Ink) -> Style:
    return ink.cursor + _UNDERLINE if node.props.get("displayStyle") == "chips" else ink.cursor


def _number(value: float) -> str:
    return f"{value:.10g}"
