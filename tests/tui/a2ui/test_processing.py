"""What a surface's messages come to: values, checks, problems and limits."""

import json

import pytest
from a2ui.core.basic_catalog import BasicCatalog
from ag_ui_a2ui_toolkit import A2UI_SCHEMA_CONTEXT_DESCRIPTION

from gentui.a2ui import catalog, limits
from gentui.a2ui.processor import Processor
from gentui.a2ui.tool import render_tool
from gentui.a2ui.tree import Tree, tree_of
from gentui.config import load_config
from gentui.targets import new_session
from gentui_core import Session, UsageError
from gentui_core.testing import ScriptedClient
from tests.support.events import run, tool
from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    activity,
    bound,
    button,
    call,
    check,
    column,
    component,
    create,
    each_version,
    label,
    set_data,
    surface,
    update,
)


def node(tree, id):
    return next(each for each in tree.nodes.values() if each.id == id)


def problems(messages):
    return [(problem.kind, problem.text) for problem in tree_of(messages).problems]


@each_version
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (call("formatString", value="${/n} or ${formatNumber(value: ${/n}, decimals: 1)}"), "1234 or 1,234.0"),
        (call("pluralize", value=1, one="item", other="items"), "item"),
        (call("formatDate", value="2027-01-02T15:04:00Z", format="MMM d 'at' h:mm a"), "Jan 2 at 3:04 PM"),
        (bound("/files/0/name"), "~/notes"),
    ],
)
def test_values_are_worked_out(version, value, expected):
    messages = surface([label("root", value)], version=version)
    tree = tree_of([*messages, set_data({"n": 1234, "files": [{"path": "~/a", "name": "~/notes"}]}, version=version)])
    assert (tree.root.text("text"), tree.problems) == (expected, [])


def test_one_message_of_1_0_can_hold_a_whole_surface():
    components = [
        component("root", "List", children={"componentId": "row", "path": "/items"}),
        label("row", {"@call": "@index", "args": {"offset": 1}}),
    ]
    body = {"surfaceId": "s", "components": components, "dataModel": {"items": ["a", "b"]}}
    tree = tree_of([{"version": "v1.0", "createSurface": body}])
    assert ([row.text("text") for row in tree.root.children], tree.problems) == (["1", "2"], [])


@each_version
@pytest.mark.parametrize(
    ("condition", "wrong", "right"),
    [
        (call("required", value=bound("/x")), "", "a"),
        (call("email", value=bound("/x")), "a@", "a@b.co"),
        (call("regex", value=bound("/x"), pattern=r"^\d{4}$"), "123", "1234"),
        (call("length", value=bound("/x"), min=2), "a", "ab"),
        (call("numeric", value=bound("/x"), max=5), "6", "5"),
        (call("not", value=call("or", values=[call("required", value=bound("/x")), False])), "a", ""),
        (call("and", values=[call("required", value=bound("/x")), True]), "", "a"),
    ],
)
def test_a_check_disables_a_button_until_it_holds(version, condition, wrong, right):
    field = component("x", "TextField", label="X", value=bound("/x"))
    go = button("go", "Go", {"x": bound("/x")}, checks=[check(condition, "Not yet.")])
    tree = tree_of(surface(column(field, go), {"x": wrong}, version=version))
    with pytest.raises(UsageError) as refusal:
        tree.press(node(tree, "go"))
    assert refusal.value.detail == "Not yet."
    tree.enter(node(tree, "x"), right)
    assert tree.press(node(tree, "go")).action.event["context"] == {"x": right}


def test_the_agents_later_value_wins_over_an_edit_and_the_same_value_does_not():
    messages = surface(BOOKING, BOOKING_DATA)
    processor = Processor()
    first = Tree(processor.read(messages, 3))
    first.enter(node(first, "name"), "Ada")
    first.enter(node(first, "seat"), ["out"])
    messages.append(set_data({**BOOKING_DATA, "name": "Grace"}))
    second = Tree(processor.read(messages, 4))
    second.adopt(first.entered)
    assert node(second, "greeting").text("text") == "A table for Grace"
    assert node(second, "seat").props["value"] == ["out"]


@pytest.mark.parametrize(
    ("messages", "kind", "words"),
    [
        (surface([label("top", "x")]), "incomplete", 'the id "root"'),
        (surface([component("root", "Card", child="root")]), "invalid", "references itself"),
        (surface([component("root", "Text")]), "invalid", "'text' is a required property"),
        (surface([label("root", "x", gap=1)]), "unknown-property", 'no property "gap"'),
        (surface([label("root", call("shout", value="x"))]), "invalid", "shout"),
        (surface(button("root", "Go", action="go")), "invalid", "It takes {event: {name, context}}"),
        (surface([component("root", "Icon", name="cat")]), "invalid", 'no icon "cat"'),
        (surface([{"id": "root", "text": "x"}]), "invalid", 'The component "root" has no type'),
        ([{"createSurface": {"surfaceId": "s"}}], "invalid", "A message has no version"),
        (surface([component("root", "TextField", label="x", value="", validationRegexp="([")]), "invalid", "not valid"),
        ([create(version="1.0"), {**update([label("root", bound("/x"))]), "version": "1.0"}], "invalid", '"@path"'),
        (surface([component("root", "Title")]), "unknown-component", 'Title "root"'),
        (surface([label("root", "x"), label("root", "y")]), "invalid", "given to 2 components"),
        ([update([label("root", "x")])], "invalid", "never created"),
        ([{"beginRendering": {"surfaceId": "s", "root": "root"}}], "invalid", "v0.8"),
        ([create(), "junk", update([label("root", "x")])], "invalid", "message 2 was skipped"),
        ([*surface([label("root", "x")], {"a": "text"}), set_data(1, "/a/b")], "invalid", "message 4 was skipped"),
    ],
)
def test_a_problem_is_named(messages, kind, words):
    assert any(found == kind and words in text for found, text in problems(messages)), problems(messages)


def test_a_surface_with_another_catalogs_id_or_a_spare_component_has_no_problem():
    other = create(catalogId="https://a2ui.org/specification/v0_9/basic_catalog.json")
    assert problems([other, update([label("root", "x"), label("spare", "y")])]) == []


ORDER = [
    component("root", "Column", children={"componentId": "row", "path": "/items"}),
    component("row", "Row", children=["count", "order"]),
    component("count", "TextField", label="Count", variant="number", value=bound("count")),
    *button("order", "Order", {"name": bound("name"), "count": bound("count")}),
]


def order_of(*names):
    return tree_of(surface(ORDER, {"items": [{"name": name, "count": ""} for name in names]}))


def test_what_was_typed_stays_with_its_item_when_the_agent_moves_that():
    first = order_of("figs", "kale", "plum")
    first.enter(first.root.children[0].children[0], "1")
    first.enter(first.root.children[1].children[0], "2")
    second = order_of("kale", "plum")
    second.adopt(first.entered)
    assert [row.children[0].text("value") for row in second.root.children] == ["2", ""]
    assert second.root.children[0].children[1].key == first.root.children[1].children[1].key


def test_what_was_typed_does_not_go_to_another_field_with_the_same_path():
    first = tree_of(surface([component("root", "Card", child="name"), BOOKING[2]], {"name": ""}))
    first.enter(node(first, "name"), "Ada")
    second = tree_of(surface([component("root", "TextField", label="City", value=bound("/name"))], {"name": ""}))
    second.adopt(first.entered)
    assert second.root.text("value") == ""


def test_a_press_takes_only_its_own_values_and_only_in_their_form():
    tree = order_of("figs", "kale")
    (figs, order_figs), (kale, order_kale) = (row.children for row in tree.root.children)
    tree.enter(figs, "3")
    tree.enter(kale, "some")
    assert tree.press(order_figs).action.filled == {"/items/0/count": "3"}
    with pytest.raises(UsageError, match="Count is not filled in correctly"):
        tree.press(order_kale)


def repeated(path, id="root", child="row"):
    return component(id, "Column", children={"componentId": child, "path": path})


def checked_by(pattern):
    slow = check(call("regex", value="a" * 60 + "!", pattern=pattern), "No.")
    return [component("root", "CheckBox", label="x", value=True, checks=[slow])]


DOUBLING = [component(f"c{level}", "Column", children=[f"c{level + 1}"] * 4) for level in range(25)]
CHAIN = [component(f"c{level}", "Card", child=f"c{level + 1}") for level in range(40)]
SELF = "${formatString(value: ${/self})}" * 2


@pytest.mark.parametrize(
    ("components", "words"),
    [
        ([repeated("/rows"), label("row", "x")], "the first 2,000 are shown"),
        ([repeated("/rows"), repeated("/rows", "row", "cell"), component("cell", "Divider")], "components"),
        ([component("root", "Card", child="c0"), *DOUBLING], "components"),
        ([component("root", "Card", child="c0"), *CHAIN], "nested more than"),
        ([repeated("/rows"), label("row", bound("/long"))], "characters"),
        ([label("root", call("formatString", value=bound("/self")))], "calls functions"),
        ([label("root", call("formatNumber", value=1, decimals=10**9))], "decimals"),
        (checked_by("^(a|aa)+$"), "too slow"),
        (checked_by("(((a{999}){999}){999})"), "too big"),
    ],
)
def test_a_surface_past_a_limit_is_cut_short_and_says_so(components, words, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COMPONENTS", 2500)
    tree = tree_of(surface(components, {"rows": [0] * 3000, "long": "x" * 100_000, "self": SELF}))
    assert any(words in problem.text for problem in tree.problems), tree.problems
    assert len(tree.nodes) < 2600


def test_many_patterns_share_one_time_limit(monkeypatch):
    monkeypatch.setattr(limits, "ALL_PATTERNS_SECONDS", 1e-9)
    quick = check(call("regex", value="a", pattern="a"), "No.")
    row = component("row", "CheckBox", label="x", value=True, checks=[quick])
    first, second = tree_of(surface([repeated("/rows"), row], {"rows": [0, 0]})).root.children
    assert (first.failures, second.failures) == ([], ['The pattern "a" is too slow to check.'])


def test_a_template_may_repeat_itself_down_a_tree():
    components = [
        repeated("/kids"),
        component("row", "Column", children=["name", "below"]),
        label("name", bound("name")),
        repeated("kids", "below"),
    ]
    tree = tree_of(surface(components, {"kids": [{"name": "a", "kids": [{"name": "b"}]}]}))
    assert [each.text("text") for each in tree.shown() if each.kind == "Text"] == ["a", "b"]


def test_our_catalog_agrees_with_the_librarys():
    official = BasicCatalog("0.9").components
    assert set(catalog.BASIC) == set(official)
    for name, ours in catalog.BASIC.items():
        schema = official[name].schema
        assert set(ours.required) == set(schema["required"]) - {"id"}, name
        for key, allowed in ours.properties.items():
            theirs = json.dumps(schema["properties"][key])
            assert all(f'"{word}"' in theirs for word in allowed.get("enum", ())), (name, key)


async def test_the_model_is_offered_the_catalog_and_told_what_is_wrong():
    def render(components):
        return run(*tool("render_a2ui", {"surfaceId": "s", "components": components}))

    wrong = render([component("root", "Column", children=["lost"]), component("go", "Button", label="Go")])
    client = ScriptedClient(wrong, render(json.dumps([label("root", "x", gap=1)])), "Done.")
    session = Session(client, tools=[render_tool()])
    await session.send("go")
    first, second, third = client.inputs
    assert [entry.description for entry in first.context] == [A2UI_SCHEMA_CONTEXT_DESCRIPTION]
    assert set(json.loads(first.context[0].value)["components"]) == set(catalog.BASIC)
    assert session.context == {}
    assert all(words in second.messages[-1].error for words in ("'child' is a required", "lost", '"label"'))
    warnings = ['Text "root": it has no property "gap".']
    assert json.loads(third.messages[-1].content) == {"status": "rendered", "warnings": warnings}


@pytest.mark.parametrize(("target", "last_role"), [("http://127.0.0.1:1", "user"), ("agent.py", "tool")])
async def test_an_activity_is_taken_for_the_middlewares_only_on_a_server(target, last_role):
    client = ScriptedClient(run(activity(surface(button("root", "Go")))), "Done.")
    session = new_session(client, load_config(url=target))
    await session.send("go")
    tree = tree_of(session.conversation.surfaces.by_id["s"].messages)
    await session.act(tree.press(tree.root))
    assert client.inputs[-1].messages[-1].role == last_role
