"""`shows`, `fill` and `press` in a suite."""

# ruff: noqa: F811

import json
from pathlib import Path

import pytest

from tests.core.test_models import model  # noqa: F401
from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    SEATS,
    bound,
    button,
    call,
    column,
    component,
    delete,
    each_version,
    label,
    set_data,
    surface,
)
from tests.tui.suite.scripted_judge import Prompt, verdicts
from tests.tui.suite.surface_agent import (  # noqa: F401
    activity,
    agent,
    raw_result,
    result,
    served,
    text,
    without_the_extra,
)
from tests.uv_agent.wire_formats import Say

FIELDS = {
    "note": ("TextField", {}),
    "agree": ("CheckBox", {}),
    "seat": ("ChoicePicker", {"options": SEATS}),
    "seats": ("ChoicePicker", {"options": SEATS, "variant": "multipleSelection"}),
    "guests": ("Slider", {"min": 1, "max": 8}),
    "day": ("DateTimeInput", {"enableDate": True}),
    "start": ("DateTimeInput", {"enableDate": True, "enableTime": True}),
    "word": ("TextField", {"variant": "obscured"}),
}
EVERY_INPUT = column(
    *(
        component(id, kind, label=f"{id.title()}:", value=bound(f"/{id}"), **more)
        for id, (kind, more) in FIELDS.items()
    ),
    button("send", "**Send**", {id: bound(f"/{id}") for id in FIELDS}),
)
CART = [
    component("root", "List", children={"componentId": "row", "path": "/items"}),
    component("row", "Row", children=["what", "amount", "remove"]),
    label("what", bound("name")),
    component("amount", "TextField", label="Amount", value=bound("amount")),
    *button("remove", "Remove", {"name": bound("name"), "amount": bound("amount")}),
]
CART_DATA = {"items": [{"name": name, "amount": "1"} for name in ("Oat milk", "Milk", "Tea")]}
TABS = [{"title": "Order", "child": "order"}, {"title": "Help", "child": "help"}]
HIDING = column(
    [component("tabs", "Tabs", tabs=TABS), label("order", "One tea"), label("help", "Call us")],
    [
        component("modal", "Modal", trigger="open", content="dialog"),
        *button("open", "Cancel order"),
        component("dialog", "Column", children=["why", "confirm"]),
        component("why", "TextField", label="Reason", value=bound("/why")),
        *button("confirm", "Cancel order", {"why": bound("/why")}),
    ],
    button("terms", "Terms", action={"functionCall": call("openUrl", url="https://example.com")}),
)
PAGES = {"inputs": (EVERY_INPUT, {}), "cart": (CART, CART_DATA), "hiding": (HIDING, {})}


@pytest.fixture(autouse=True)
def pages(agent):
    agent.says.update({name: [result(surface(*page))] for name, page in PAGES.items()})


@each_version
def test_a_form_is_filled_in_and_sent(turns, agent, version):
    agent.says["form"] = [result(surface(BOOKING, BOOKING_DATA, version=version))]
    done = turns("""
        - say: form
          expect: {shows: [book a TABLE, '[Book] (disabled)']}
        - fill: {Name: ''}
          expect: {shows: Give a name.}
        - fill: {name: Ada}
          expect: {shows: A table for Ada}
        - fill: {Seat: Terrace, Send me offers: yes}
          press: Book
          expect: {shows: 'Ticket 4821 Thanks, Ada', tools: show_page}
    """)
    assert done.code == 0, done.out
    assert [action["context"] for action in agent.actions] == [{"name": "Ada", "seat": ["out"], "news": True}]
    assert len(agent.inputs) == 2


def test_each_kind_of_input_takes_what_yaml_makes_of_a_value(turns, agent):
    done = turns("""
        - say: inputs
        - fill: {Note: 1.10, agree: 'TRUE', Seat: out, Seats: [terrace, Inside], Guests: 4, Day: 2027-03-01}
          press: Send
        - fill: {Note: no, /agree: off, Seat: [], Seats: 'Inside, out', Start: 2027-03-01 19:30}
          press: send
    """)
    assert done.code == 0, done.out
    first, second = [action["context"] for action in agent.actions]
    assert list(first.values())[:6] == ["1.10", True, ["out"], ["out", "in"], 4, "2027-03-01"]
    assert list(second.values())[:7] == ["no", False, [], ["in", "out"], 4, "2027-03-01", "2027-03-01T19:30:00"]


@pytest.mark.parametrize(
    ("page", "turn", "happened"),
    [
        ("nothing", "press: Book", "there is no surface"),
        ("form", "press: Book", "it is disabled: Give a name."),
        ("form", "press: Boo", 'no such button. There are: "Book"'),
        ("form", "{fill: {Name: Ada, Age: 3}, press: Book}", 'There are: "Name", "Seat", "Send me offers"'),
        ("inputs", "{fill: {Agree: maybe}, press: Send}", "takes true or false"),
        ("inputs", "{fill: {Seat: Roof}, press: Send}", 'no option "Roof". There are: "Inside", "Terrace"'),
        ("inputs", "{fill: {Seat: [in, out]}, press: Send}", "only one of its options"),
        ("inputs", "{fill: {Note: [a]}, press: Send}", "not a list"),
        ("inputs", "{fill: {Guests: 9}, press: Send}", "from 1 to 8 in steps of 1"),
        ("inputs", "{fill: {Day: 2027-02-30}, press: Send}", "Write it as YYYY-MM-DD"),
        ("cart", "press: Remove", "as in: Remove (Oat milk); Remove (3)"),
        ("cart", "press: Remove (4)", "there are 3 of that name"),
        ("cart", "press: Remove (ilk)", "there are 3 of that name"),
        ("hiding", "{press: Help, expect: {not_contains: sorry}}", "sends nothing"),
        ("hiding", "{press: Terms, answers: approve}", "sends nothing"),
        ("hiding", "{press: Order, expect: {shows: Call us}}", "in a closed tab or modal"),
    ],
)
def test_what_cannot_be_done_fails_with_what_there_is_and_sends_nothing(turns, agent, page, turn, happened):
    done = turns(f"- say: {page}\n- {turn}\n- say: more")
    assert done.code == 1 and happened in done.out and "turn 2 of 3: " in done.out
    assert len(agent.inputs) == 1


def test_a_row_is_chosen_by_its_text_or_its_place(turns, agent):
    done = turns("- say: cart\n- {fill: {Amount (2): 5}, press: Remove (milk)}\n- press: remove (3)")
    assert done.code == 0, done.out
    assert [list(action["context"].values()) for action in agent.actions] == [["Milk", "5"], ["Tea", "1"]]


@pytest.mark.parametrize("opening", ["- {press: Cancel order, expect: {shows: Reason}}", ""])
def test_tabs_and_modals_open_by_a_press_or_on_the_way_to_a_field(turns, agent, opening):
    tab = "- {press: Help, expect: {shows: Call us}}"
    done = turns(f"- say: hiding\n{tab}\n{opening}\n- {{fill: {{Reason: late}}, press: Cancel order}}")
    assert done.code == 0, done.out
    assert [(action["name"], action["context"]) for action in agent.actions] == [("confirm", {"why": "late"})]


def test_the_newest_of_two_like_surfaces_is_used(turns, agent):
    agent.says["again"] = [result(surface(BOOKING, BOOKING_DATA, id="second"))]
    assert turns("- say: form\n- say: again\n- {fill: {Name: Ada}, press: Book}").code == 0
    assert agent.actions[0]["surfaceId"] == "second"


@pytest.mark.parametrize(
    ("steps", "happened"),
    [
        ([text("Sorry")], "left from an earlier turn"),
        ([result([delete()])], "the agent sent or changed no surface"),
        ([result([set_data("", "/name")])], '"s" shows: Book a table · Name: · '),
    ],
)
def test_what_the_agent_left_deleted_or_cleared_is_not_shown(turns, agent, steps, happened):
    agent.on_action = lambda action: steps
    done = turns("- say: form\n- {fill: {Name: Ada}, press: Book, expect: {shows: A table for Ada}}")
    assert done.code == 1 and happened in done.out


def test_an_activity_of_an_earlier_turn_may_be_updated(turns, agent):
    agent.says["one"] = [activity(surface(column(label("a", "First"))))]
    agent.says["two"] = [activity(surface(column(label("a", "Second"))))]
    assert turns("- say: one\n- {say: two, expect: {shows: Second}}").code == 0


def test_a_question_after_a_press_is_answered_as_after_a_message(turns, agent):
    agent.on_action = lambda action: ["ask"]
    agent.says["answer"] = [text("Booked")]
    turn = "- say: form\n- {fill: {Name: Ada}, press: Book, expect: {contains: Booked}"
    assert turns(turn + ", answer: approve}").code == 0
    assert "left unanswered" in turns(turn + "}").out


@pytest.mark.parametrize(
    "step", [result(surface(BOOKING[:-1], id="bad")), raw_result({"code": "a2ui_recovery_exhausted", "error": "bad"})]
)
def test_an_invalid_surface_fails_a_test_of_surfaces_and_warns_in_any_other(turns, agent, step):
    agent.says["form"].append(step)
    about_surfaces = turns("- {say: form, expect: {shows: Book a table}}")
    assert about_surfaces.code == 1 and "expected: every surface is valid" in about_surfaces.out
    other = turns("- say: form")
    assert other.code == 0 and "warning: " in other.out and "bad" in other.out


def test_without_the_extra_a_test_of_surfaces_does_not_run_and_any_other_warns(turns, agent, without_the_extra):
    done = turns("- {say: form, expect: {shows: Book}}")
    assert (done.code, agent.inputs) == (2, []) and "gentui[a2ui" in done.err
    done = turns("- say: form")
    assert done.code == 0 and "Surfaces went unchecked" in done.out


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("- press: Book", "the first turn has no surface"),
        ("- say: form\n- {say: hi, fill: {a: b}}", "cannot have say"),
        ("- say: form\n- {fill: {a: b}, expect: {not_contains: c}}", "not_contains has nothing to check"),
        ("- say: form\n- {fill: {a: b}, answer: approve}", "answer has no effect"),
        ("- say: form\n- {fill: {a: b, a: c}}", "given twice"),
        ("- say: form\n- {pres: Book}", "Did you mean press?"),
        ("- {say: form, expect: {show: Book}}", "Did you mean shows?"),
    ],
)
def test_a_turn_that_could_not_work_is_refused_before_any_test_runs(turns, text, problem):
    done = turns(text)
    assert done.code == 2 and problem in done.err


def test_a_test_that_is_written_as_its_one_turn_is_told_so(gentui):
    Path("s.yaml").write_text("tests: [{name: it, fill: {Name: Ada}, press: Book}]")
    assert "this fill is outside the turns" in gentui("test", "s.yaml").err


@pytest.mark.parametrize(
    "last_turn", ["{fill: {Word: {{magic}}, Agree: {{ok}}}, press: Send}", "{fill: {Word: {{magic}}}}"]
)
def test_a_password_from_a_dataset_is_sent_and_reaches_no_report(gentui, agent, last_turn):
    agent.on_action = lambda action: [text(f"You said {agent.actions[0]['context']['word']}")]
    Path("rows.csv").write_text("magic,ok\nopen-sesame,TRUE\n")
    Path("s.yaml").write_text(
        f"target: {agent.url}\ntests:\n- name: it\n  cases: rows.csv\n  turns:\n  - say: inputs\n  - {last_turn}\n"
        "  - {press: Send, expect: {contains: welcome}}\n"
    )
    done = gentui("test", "s.yaml", "--json", "o.json", "--html", "o.html", "--junit", "o.xml", "--recordings", "kept")
    assert done.code == 1 and agent.actions[0]["context"]["word"] == "open-sesame"
    assert "You said [redacted]" in done.out
    files = [*Path().glob("o.*"), *Path("kept").glob("*.jsonl")]
    assert len(files) == 4 and "sesame" not in done.out + "".join(file.read_text() for file in files)


def test_a_press_empties_a_password_as_it_does_in_the_app(turns, agent):
    agent.on_action = lambda action: [text("Try again")]
    assert turns("- say: inputs\n- {fill: {Word: open-sesame, Note: hi}, press: Send}\n- press: Send").code == 0
    first, second = (action["context"] for action in agent.actions)
    assert (first["word"], second["word"], second["note"]) == ("open-sesame", "", "hi")


def test_results_and_the_judge_get_what_surfaces_showed_under_the_suites_turn_numbers(turns, model):
    model.play(verdicts("pass"))
    suite = "- say: form\n- fill: {Name: Ada}\n- {press: Book, expect: {judge: It thanks}}"
    assert turns(suite, "--judge", "openai://judge", "--json", "o.json").code == 0
    entries = json.loads(Path("o.json").read_text())["tests"][0]["attempts"][0]["conversation"]
    assert [(entry["turn"], entry.get("surface") or entry.get("role", "tool")) for entry in entries] == [
        *[(1, "user"), (1, "tool"), (1, "s"), (2, "s")],
        *[(3, "user"), (3, "tool"), (3, "done")],
    ]
    prompt = Prompt(model.last)
    assert "did in turn 3." in prompt.text
    assert prompt.conversation[-1] == {
        "type": "screen shown to the user",
        "turn": 3,
        "text": "Ticket 4821\nThanks, Ada",
    }


def test_a_simulated_user_reads_a_surface(gentui, agent, model):
    model.play(Say("form"), Say("thanks [DONE]"))
    user = "user: {goal: Book, target: 'openai://person'}"
    Path("s.yaml").write_text(f"target: {agent.url}\ntests: [{{name: it, {user}, expect: {{shows: Terrace}}}}]")
    assert gentui("test", "s.yaml").code == 0
    assert "Seat: (x) Inside ( ) Terrace" in model.last.said[-1] and "a2ui_operations" not in model.last.said[-1]
