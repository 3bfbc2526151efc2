"""A surface as plain lines."""

from gentui.a2ui.outline import outline
from gentui.a2ui.tree import tree_of
from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    bound,
    button,
    column,
    component,
    each_version,
    label,
    surface,
)


@each_version
def test_a_form_is_read_with_its_labels_values_and_options(version):
    tree = tree_of(surface(BOOKING, BOOKING_DATA, version=version))

    assert outline(tree) == [
        "Book a table",
        "Name:",
        "Seat: (x) Inside ( ) Terrace",
        "[ ] Send me offers",
        "A table for",
        "[Book] (disabled)",
    ]


def test_markdown_rows_media_and_unknown_components_are_read_as_on_screen():
    components = column(
        label("notes", "## Your **order**\n\n- one `tea`\n- [menu](https://example.com/m)\n\n---\n\x1b[2J"),
        [component("sum", "Row", children=["word", "price"]), label("word", "Total"), label("price", "$4")],
        component("photo", "Image", url="https://example.com/a.png", description="A cup"),
        component("dot", "Image", url="data:image/png;base64,AAAA"),
        [component("metric", "Metric", title="Sales", child="inner"), label("inner", "up")],
    )

    assert outline(tree_of(surface(components))) == [
        "Your order",
        "• one tea",
        "• menu (https://example.com/m)",
        "␛[2J",
        "Total $4",
        "[image: A cup] (https://example.com/a.png)",
        "[image] (data:image/png;base64,…)",
        "Metric",
        "title: Sales",
        "up",
    ]


def test_closed_tabs_and_modals_are_read_only_on_request():
    tabs = component("tabs", "Tabs", tabs=[{"title": "A", "child": "first"}, {"title": "B", "child": "second"}])
    modal = component("modal", "Modal", trigger="more", content="terms")
    components = column(
        [tabs, label("first", "One"), label("second", "Two")], [modal, *button("more", "More"), label("terms", "Terms")]
    )
    tree = tree_of(surface(components))

    assert outline(tree) == ["A | B", "One", "[More]"]
    assert outline(tree, with_hidden=True) == ["A | B", "One", "Two", "[More]", "Terms"]


def test_a_password_is_not_read_even_where_a_text_repeats_it():
    field = component("field", "TextField", label="Password", variant="obscured", value=bound("/word"))
    tree = tree_of(surface(column(field, label("echo", bound("/word"))), {"word": "open sesame"}))

    assert outline(tree) == ["Password: ••••••", "[redacted]"]
