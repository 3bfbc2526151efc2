"""How surfaces are laid out, with no app."""

import random

import pytest
from rich.cells import cell_len

from gentui.a2ui import catalog
from gentui.a2ui.tree import tree_of
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.themes import THEMES
from gentui.tui.widgets.a2ui.blocks import Rows
from gentui.tui.widgets.a2ui.frame import framed
from gentui.tui.widgets.a2ui.painter import Painter, PluginSizes
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.items import Item
from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    bound,
    button,
    call,
    column,
    component,
    each_version,
    label,
    surface,
)

INK = Ink(THEMES[0])
ENTRY = Surface(id="s", source=Item(id="call"), building=False)


def block_of(tree, width):
    return framed(ENTRY, Painter(tree, INK, PluginSizes()), width)


def drawn(components, data=None, width=60, version="v0.9"):
    """The rows inside the frame."""
    rows = Rows(block_of(tree_of(surface(components, data, version=version)), width))
    return [line.text[2:-2].rstrip() for line in rows[1:-1]]


@each_version
def test_every_basic_component_is_drawn(version):
    sizes = [{"label": "Small", "value": "s"}, {"label": "Large", "value": "l"}]
    components = column(
        [
            component("head", "Row", children=["icon", "title", "rule", "price"]),
            component("icon", "Icon", name="star"),
            label("title", "A **bold** offer"),
            component("rule", "Divider", axis="vertical"),
            label("price", call("formatCurrency", value=bound("/price"), currency="EUR"), variant="caption"),
        ],
        component("line", "Divider"),
        component("image", "Image", url="https://example.com/a.png", description="A lamp"),
        component("video", "Video", url="https://example.com/a.mp4"),
        component("sound", "AudioPlayer", url="https://example.com/a.mp3", description="Its hum"),
        [
            component("card", "Card", child="list"),
            component("list", "List", children={"componentId": "item", "path": "/items"}),
            label("item", bound("name")),
        ],
        [component("tabs", "Tabs", tabs=[{"title": "One", "child": "page"}]), label("page", "First page")],
        [component("modal", "Modal", trigger="more", content="page"), *button("more", "More")],
        component("field", "TextField", label="Name", value=bound("/name")),
        component("box", "CheckBox", label="Gift", value=True),
        component("size", "ChoicePicker", options=sizes, value=["l"]),
        component("count", "Slider", value=5, max=10),
        component("day", "DateTimeInput", value="", enableDate=True),
        button("buy", "Buy"),
    )
    assert {each["component"] for each in components} == set(catalog.BASIC)
    data = {"price": 1234.5, "name": "Ada", "items": [{"name": "Brass"}, {"name": "Glass"}]}
    assert [row for row in drawn(components, data, 40, version) if row] == [
        "★ A bold offer  │  €1,234.50",
        "────────────────────────────────────",
        "▣ A lamp",
        "  https://example.com/a.png",
        "► Video",
        "  https://example.com/a.mp4",
        "♪ Its hum",
        "  https://example.com/a.mp3",
        "╭──────────────────────────────────╮",
        "│ Brass                            │",
        "│ Glass                            │",
        "╰──────────────────────────────────╯",
        " One",
        "━━━━━───────────────────────────────",
        "First page",
        "▐ More ▸ ▌",
        "Name",
        " Ada",
        "[x] Gift",
        "( ) Small  (•) Large",
        "━━━━━━━━━━━━━━━━●──────────────── 5",
        " YYYY-MM-DD",
        "▐ Buy ▌",
    ]


def test_a_row_wraps_when_it_is_narrow():
    buttons = [button(name, name.title()) for name in ("accept", "decline", "postpone")]
    components = column(*buttons)
    components[0]["component"] = "Row"
    assert drawn(components) == ["▐ Accept ▌ ▐ Decline ▌ ▐ Postpone ▌"]
    assert drawn(components, width=30) == ["▐ Accept ▌ ▐ Decline ▌", "▐ Postpone ▌"]


def test_weighted_rows_line_up_whatever_is_in_them():
    components = [
        component("root", "List", children={"componentId": "row", "path": "/rows"}),
        component("row", "Row", children=["a", "b", "c"]),
        *(label(name, bound(name), weight=1) for name in "abc"),
    ]
    rows = drawn(components, {"rows": [{"a": "x" * 18, "b": "B", "c": "C"}, {"a": "x", "b": "B", "c": "C"}]}, 40)
    assert rows[0].index("B") == rows[1].index("B")
    assert rows[0].index("C") == rows[1].index("C")


def test_the_frame_holds_still_while_the_user_types():
    tree = tree_of(surface(BOOKING, BOOKING_DATA))
    painter = Painter(tree, INK, PluginSizes())
    before = framed(ENTRY, painter, 100).width
    tree.enter(tree.root.children[1], "Wolfeschlegelsteinhausen " * 3)
    assert framed(ENTRY, painter, 100).width == before


@pytest.mark.parametrize("words", ["- 5%", "+ 3 more", "1. Mix", "a_b_c", "2 * 3 * 4", "[red]x[/red]"])
def test_a_short_text_keeps_its_characters(words):
    assert drawn([label("root", words)]) == [words]


def test_a_symbol_has_the_width_that_all_terminals_agree_on():
    assert drawn([label("root", "☀\ufe0f 21°")]) == ["☀ 21°"]


def test_an_unknown_component_is_a_box_with_its_children():
    metric = component("root", "Metric", title=bound("/title"), child="value", action={"event": {"name": "more"}})
    assert drawn([metric, label("value", "42")], {"title": "Sales"}, 44) == [
        "╭─ Metric · unknown component ─────────╮",
        "│ title: Sales                         │",
        "│ 42                                   │",
        "│ ▐ more ▌                             │",
        "╰──────────────────────────────────────╯",
    ]


def test_a_cycle_and_a_missing_child_are_shown_where_they_are():
    rows = drawn([component("root", "Column", children=["a", "root", "gone"]), label("a", "Still here")])
    assert rows[:3] == ["Still here", '⋯ "root" is inside itself', '⋯ "gone" has not arrived']
    assert rows[4] == '! Column "root": its child "gone" is missing.'
    assert rows[5].startswith("! Self-reference detected")


HOSTILE = "\x1b]0;x\x07\x1b[2J\u202e\r\n\t界"
VALUES = [None, True, -1, 0, 2.5, 1e308, "", "a", "b", "root", HOSTILE, "word " * 30, [], ["a", "b", 3], {}, [{}]]
VALUES += [bound("/list"), bound("/text"), bound("/text/x"), call("regex", value="a", pattern="(")]
VALUES += [{"componentId": "b", "path": "/list"}, [{"label": HOSTILE, "value": 1, "title": HOSTILE, "child": "b"}]]


def random_component(id, chance):
    kind = chance.choice([*catalog.BASIC, "Row", "Column", HOSTILE])
    known = catalog.BASIC.get(kind, catalog.BASIC["Button"]).properties
    properties = {}
    for name in [*known, "weight", "accessibility"]:
        if chance.random() < 0.75:
            properties[name] = chance.choice([*VALUES, *known.get(name, {}).get("enum", ()) * 3])
    if "children" in known and chance.random() < 0.7:
        properties["children"] = chance.sample("abcd", 3)
    return component(id, kind, **properties)


@pytest.mark.parametrize("seed", range(4))
def test_any_surface_fits_its_width_and_holds_no_control_character(seed):
    chance = random.Random(seed)
    for _ in range(40):
        components = [random_component(id, chance) for id in ("root", *"abcd")]
        data = {"list": [1, {"a": HOSTILE}], "text": HOSTILE}
        tree = tree_of(surface(components, data, version=chance.choice(["v0.9", "1.0"])))
        for node in tree.nodes.values():
            if node.kind == "Modal":
                tree.toggle_modal(node)
        for width in (chance.randint(1, 20), 76):
            block = block_of(tree, width)
            for line in Rows(block):
                assert cell_len(line.text) <= width, components
                assert not set(line.text) & set("\x1b\x07\u202e\r\n\t"), components
            assert all(spot.region.bottom < block.height for spot in block.spots(0, 0))
