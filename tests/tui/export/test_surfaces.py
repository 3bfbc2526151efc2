"""Surfaces and actions in an export."""

from pathlib import Path

import pytest

from gentui.a2ui.outline import outline
from gentui.a2ui.tree import tree_of
from gentui.export.markdown.surface import surface_text
from gentui.suite.reports.page import render_page
from tests.support.actions import book
from tests.support.events import run, text, tool
from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    activity,
    bound,
    button,
    check,
    column,
    component,
    delete,
    each_version,
    envelope,
    label,
    surface,
)
from tests.tui.export.recordings import exported, record, record_turn
from tests.tui.export.test_markdown import HOSTILE, our_labels, viewed, words_of
from tests.tui.export.test_page import WIDER_THAN_WINDOW, show  # noqa: F401
from tests.tui.suite.page import made_up
from tests.tui.suite.page.browser import needs_chromium

FORM = surface(BOOKING, BOOKING_DATA)
FIELDS = ("text", "head", "alt", "url", "label", "value", "box", "pick", "option", "tab", "button", "kind", "prop")


def record_booking(version="v0.9"):
    async def talk(session):
        await session.send("A table, please")
        await book(session, "Ada")

    form = envelope(surface(BOOKING, BOOKING_DATA, version=version))
    record(talk, run(tool("show", {}, form)), run(text("Booked")))


def everything(say):
    """A surface in which each text is `say(NAME)`."""
    tabs = [{"title": say("tab"), "child": "inside"}]
    options = [{"label": say("option"), "value": 1}]
    parts = column(
        label("text", say("text"), variant=say("variant")),
        label("head", say("head"), variant="h1"),
        component("image", "Image", url=say("url"), description=say("alt")),
        component("field", "TextField", label=say("label"), value=say("value"), checks=[check(False, say("check"))]),
        component("box", "CheckBox", label=say("box"), value=True),
        component("pick", "ChoicePicker", label=say("pick"), options=options, value=[1]),
        [component("tabs", "Tabs", tabs=tabs), component("inside", "Icon", name=say("icon"))],
        [component("row", "Row", children=["go"], justify=say("justify")), *button("go", say("button"))],
        component("other", say("kind"), size=say("prop")),
    )
    return surface(parts, id=say("id"))


@each_version
def test_markdown_has_the_surface_as_it_stands_and_the_press_but_not_their_json(version):
    record_booking(version)
    markdown = exported("md")
    assert "**Surface** `s`\n\n> Book a table\n>\n> Name: Ada\n>\n> Seat:\n>\n> - [x] Inside\n" in markdown
    assert "## User\n\n**Pressed** `Book`, which sent `book` from the surface `s`\n\n> name: Ada" in markdown
    assert "updateComponents" not in markdown


@pytest.mark.parametrize("hostile", HOSTILE)
def test_a_surface_stays_in_its_quote_in_markdown(hostile):
    record_turn(activity(everything(lambda name: f"{name}Start plain {name}End")))
    harmless = viewed(exported("md"))
    record_turn(activity(everything(lambda name: f"{name}Start {hostile} {name}End")))
    tree = viewed(exported("md"))
    assert our_labels(tree) == our_labels(harmless)
    assert [name for name in (*FIELDS, "check") if f"{name}Start" not in words_of(tree)] == []


@pytest.mark.parametrize("junk", [None, True, -1e308, "", [], [None], {"a": []}])
def test_a_value_of_any_type_can_be_drawn(junk):
    sliders = [component("root", "Slider", min=junk, max=1e308, value=junk, weight=junk)]
    record_turn(
        activity(everything(lambda name: "s" if name == "id" else junk)), activity(surface(sliders, id="t"), "b")
    )
    for suffix in ("md", "html"):
        assert "cannot be drawn" not in exported(suffix)


@needs_chromium
def test_the_page_draws_the_form_and_the_press_and_folds_the_json(show):  # noqa: F811
    record_booking()
    page = show()
    assert page.texts(".surface .ui-value") == ["Ada"]
    assert [option.split()[-1] for option in page.texts(".ui-option.chosen")] == ["Inside"]
    assert page.texts("[data-speaker=user] .ui-button, [data-speaker=user] dd")[:2] == ["Book", "Ada"]
    assert "updateComponents" not in page.texts("main")[0]
    page.unfold_all()
    assert "updateComponents" in page.texts("main")[0]


@needs_chromium
def test_on_the_page_a_surface_is_text_and_has_no_control(show):  # noqa: F811
    hostile = f"</script><img src=a.png onerror=alert(1)> ![c](c.png) [d](javascript:alert(1)) \u202e{'W' * 80}"
    record_turn(activity(everything(lambda name: f"{name}Start {hostile}")))
    page = show(width=360, height=9000)
    [shown] = page.texts(".surface")
    assert [name for name in FIELDS if f"{name}Start </script>" not in shown] == []
    assert "\u202e" not in shown
    assert page.texts(".surface :is(img, a, input, button, .question, .verdict)") == []
    assert not page.evaluate(WIDER_THAN_WINDOW)


def test_problems_a_password_and_a_removal_are_told():
    hidden = component("word", "TextField", label="Word", variant="obscured", value=bound("/word"))
    parts = column(hidden, component("card", "Card", child="absent"))
    record_turn(activity(surface(parts, {"word": "hunter22"})), activity([*surface(parts, id="t"), delete("t")], "b"))
    markdown = exported("md")
    for expected in ("> Word: ••••••", '> > ("absent"', "Problems:", "The agent removed this surface."):
        assert expected in markdown
    assert "hunter22" not in markdown


def test_without_the_extra_a_surface_is_its_json_and_says_why(monkeypatch):
    monkeypatch.setattr("gentui.a2ui.has_library", lambda: False)
    record_turn(activity(FORM))
    for suffix in ("md", "html"):
        export = exported(suffix)
        assert "needs the a2ui extra" in export
        assert "Book a table" in export


@needs_chromium
def test_the_test_report_frames_what_a_surface_showed(browser):
    results = made_up.two_sides()
    entry = {"type": "message", "turn": 1, "role": "surface", "surface": "form", "text": "Name: Ada"}
    for test in results["tests"]:
        for attempt in test["attempts"]:
            attempt["conversation"] = [entry]
    Path("report.html").write_text(render_page(results), encoding="utf-8")
    browser.open("report.html", height=3000)
    browser.unfold_all()
    assert browser.texts(".surface")[0].endswith("Name: Ada")
    assert browser.complaints == []


def test_an_icon_with_materials_spelling_has_the_character_that_the_screen_shows():
    tree = tree_of(surface([component("root", "Icon", name="location_on")]))
    assert (surface_text(tree.root), outline(tree)) == ("⚑", ["⚑"])
