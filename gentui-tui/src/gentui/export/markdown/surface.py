"""Writes what a surface shows as Markdown, in reading order, with every tab and what each Modal opens."""

from __future__ import annotations

from gentui.a2ui import catalog, inputs
from gentui.a2ui.nodes import INPUTS, MEDIA, Node
from gentui.a2ui.shown import icon_in, media_of, other_properties, value_in
from gentui.export.markdown.blocks import plain, quoted, reply
from gentui.export.markdown.inline import code_span
from gentui.reading.markdown.plain import plain_lines
from gentui_core.contract import as_text
from gentui_core.text import visible

_HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_FIT_IN_A_LINE = ("Text", "Icon", "Button")


def surface_text(root: Node) -> str:
    """Return the whole of a surface, which the caller puts in a quote."""
    return "\n\n".join(_blocks(root))


def _blocks(node: Node) -> list[str]:
    if node.kind in INPUTS:
        return _input(node)
    if node.kind in MEDIA:
        media = media_of(node)
        address = code_span(visible(" ".join(media.address.split()))) if media.address.strip() else ""
        return [f"{_line(f'{media.name.capitalize()}: {media.description}')} {address}".strip()]
    match node.kind:
        case "Text" if node.text("variant") not in _HEADINGS:
            return _if_any(reply(node.text("text")))
        case "Text":
            return _if_any(_bold(_words(node)))
        case "" | "Icon" | "Button":
            return [_line(_words(node))]
        case "Divider":
            return [] if node.text("axis") == "vertical" else ["---"]
        case "Row" if all(child.kind in _FIT_IN_A_LINE and "\n" not in _words(child) for child in node.children):
            return _if_any(_line(" ".join(map(_words, node.children))))
        case "Tabs":
            return _tabs(node)
        case "Modal":
            return [*_inside(node.children[:1]), "This opens a dialog:", *_set_apart(_inside(node.children[1:]))]
        case "Card" if node.parent is not None:
            return _set_apart(_inside(node.children))
    if node.kind in catalog.BASIC:
        return _inside(node.children)
    properties = [_line(f"{name}: {text}") for name, text in other_properties(node).items()]
    return _set_apart([*_if_any(_line(node.kind)), *properties, *_inside(node.children)])


def _words(node: Node) -> str:
    match node.kind:
        case "Text":
            return "\n".join(plain_lines(node.text("text")))
        case "Icon":
            return icon_in(node)
        case "Button":
            label = " ".join(plain_lines(node.label))
            return f"[ {label} ] (disabled)" if node.failures else f"[ {label} ]"
    return f"({node.text('text')})"


def _input(node: Node) -> list[str]:
    if node.kind == "CheckBox":
        return [_option(node.label, inputs.is_ticked(node))]
    label = f"{node.label.removesuffix(':')}: " if node.label else ""
    if node.kind == "ChoicePicker":
        chosen = inputs.chosen_in(node)
        options = [_option(choice.label, choice.value in chosen) for choice in inputs.choices_of(node)]
        return [*_if_any(_line(label)), *_if_any("\n".join(options))]
    value = value_in(node)
    return [plain(label + (value or "(empty)")), *(_line(f"! {failure}") for failure in node.failures if value)]


def _option(label: str, is_chosen: bool) -> str:
    return f"- [{'x' if is_chosen else ' '}] {_line(label)}"


def _tabs(node: Node) -> list[str]:
    blocks = []
    for tab, child in zip(node.objects("tabs"), node.children, strict=False):
        blocks += [_bold(f"Tab: {as_text(tab.get('title'))}"), *_blocks(child)]
    return blocks


def _inside(nodes: list[Node]) -> list[str]:
    return [block for node in nodes for block in _blocks(node)]


def _set_apart(blocks: list[str]) -> list[str]:
    return [quoted("\n\n".join(blocks))] if blocks else []


def _if_any(block: str) -> list[str]:
    return [block] if block.strip() else []


def _bold(text: str) -> str:
    return f"**{_line(text)}**" if text.strip() else ""


def _line(text: str) -> str:
    return plain(" ".join(text.split()))
