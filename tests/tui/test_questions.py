import asyncio
import time
from datetime import UTC, datetime

import pytest
from textual.widgets import Input

from gentui.tui.chat.questions import buttons
from gentui.tui.chat.questions.schema import ABSENT, fields_of
from gentui_core.protocol.wire import to_wire
from tests.support.events import FINISHED, STARTED, event, interrupt, result, run, text, tool
from tests.tui.conftest import chat, inputs

DELETED = run(result("c", "removed"), text("All done."))


def deleting(*keys, args=None, **fields):
    return run(tool("delete", args or {"path": "a.txt"}, id="c"), interrupts=[interrupt("i", "c", *keys, **fields)])


async def resumed(ui, count=2):
    await ui.until(lambda: len(inputs(ui)) == count and not ui.app.session.busy)
    return [entry.get("payload", entry["status"]) for entry in to_wire(inputs(ui)[-1])["resume"]]


@pytest.mark.parametrize(
    ("key", "approved", "status"), [("y", True, "✓ done"), ("enter", True, "✓ done"), ("n", False, "✗ rejected")]
)
async def test_by_keyboard(key, approved, status):
    async with chat(deleting(), DELETED) as ui:
        await ui.turn("go")
        await ui.see("path: a.txt", "Approve", "Reject", "waiting for you")
        assert "Edit" not in ui.screen()
        await ui.answer(key)
        assert await resumed(ui) == [{"approved": approved}]
        await ui.see("All done.", status)
        assert ui.app.focused is ui.app.prompt


async def test_a_question_shows_numbers_as_they_were_spelled():
    arguments = '{"amount": 19.90, "limit": 1e400, "rates": [0.10000000000000000001]}'
    async with chat(deleting(args=arguments)) as ui:
        await ui.turn("go")
        await ui.see("Approve", "amount: 19.90", "limit: 1e400", "rates: [0.10000000000000000001]")


async def test_by_mouse_and_only_once():
    async with chat(deleting(), DELETED) as ui:
        await ui.turn("go")
        await ui.armed()
        await ui.click("Approve", times=3)
        assert await resumed(ui) == [{"approved": True}]
        await ui.settle()
        assert len(inputs(ui)) == 2


async def test_there_are_no_buttons_before_the_interrupt():
    gate = asyncio.Event()
    script = deleting()
    async with chat([*script[:-1], gate, script[-1]]) as ui:
        await ui.say("go")
        await ui.see("delete(")
        assert "Approve" not in ui.screen()
        gate.set()
        await ui.see("Approve")


async def test_typing_never_approves_and_a_message_is_refused_but_kept(monkeypatch):
    async with chat(deleting(), DELETED) as ui:
        await ui.turn("go")
        await ui.armed()
        monkeypatch.setattr(buttons, "ARMING_SECONDS", 600)
        monkeypatch.setattr("gentui.tui.chat.typing_guard.TYPING_SECONDS", 600)
        await ui.say("yes y")
        await ui.toast("Answer the agent first")
        await ui.press("tab")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Buttons")
        await ui.press("enter", "y", "y")
        await ui.until(lambda: ui.app.prompt.text == "yes yyy")
        assert len(inputs(ui)) == 1


async def test_enter_does_not_approve_while_a_refused_message_is_in_the_prompt():
    async with chat(deleting(), DELETED) as ui:
        await ui.turn("go")
        await ui.say("no, keep it")
        await ui.answer("enter")
        await ui.settle()
        assert len(inputs(ui)) == 1
        await ui.press("right", "right", "enter")
        assert await resumed(ui) == [{"approved": False}]


async def test_a_sentence_typed_at_the_buttons_goes_whole_to_the_prompt():
    async with chat(deleting(), DELETED) as ui:
        await ui.turn("go")
        for sentence in ("why that file", "oh no", "dont yet", "you should not", "no wait"):
            ui.app.prompt.clear()
            await ui.answer("left")
            ui.burst(*sentence)
            await ui.until(lambda sentence=sentence: ui.app.prompt.text == sentence)
            assert (ui.app.session.questions[0].answer, len(inputs(ui))) == (None, 1)


async def test_a_letter_and_enter_is_that_letters_answer():
    async with chat(deleting(), DELETED) as ui:
        await ui.turn("go")
        await ui.answer("home")
        ui.burst("n", "enter")
        assert await resumed(ui) == [{"approved": False}]


async def test_text_cannot_pass_for_another_type():
    async with chat(deleting(args={"a": "true", "b": True, "c": "10", "d": "x ", "e": "x"})) as ui:
        await ui.turn("go")
        await ui.see('a: "true"', "b: true", 'c: "10"', 'd: "x "', "e: x ")


async def test_a_long_question_opens_at_its_top_and_says_how_much_is_off_the_screen():
    async with chat(deleting(args={"path": "first\n" + "line\n" * 40 + "last"}), DELETED) as ui:
        await ui.turn("go")
        await ui.see("◆ delete", "│ first", "↓ 30 more lines below")
        await ui.press("pagedown")
        await ui.see("lines above  ↓ 14 more lines below")
        await ui.armed()
        await ui.press("tab")
        await ui.see("│ last", "Approve", "↑ 29 more lines above")
        await ui.pilot.resize_terminal(80, 70)
        await ui.gone("more lines")
        await ui.armed()
        await ui.press("y")
        await ui.see("All done.")


async def test_a_short_question_that_is_scrolled_partly_away_says_so():
    later = text("\n\n".join("words" for _ in range(20)))
    asking = run(tool("delete", {"path": "a.txt"}, id="c"), later, interrupts=[interrupt("i", "c")])
    async with chat(asking) as ui:
        await ui.turn("go")
        await ui.see("path: a.txt", "Approve")
        assert "more line" not in ui.screen()
        ui.app.view.transcript.scroll_relative(y=5, animate=False)
        await ui.see("Approve", "↑ 3 more lines above")


async def test_the_next_long_question_is_shown_from_its_top_before_its_buttons_get_the_keyboard():
    calls = [tool("delete", {"path": "a.txt"}, id="a"), tool("delete", {"path": "first\n" + "line\n" * 40}, id="b")]
    before = text("\n\n".join("words" for _ in range(20)))
    async with chat(run(before, *calls, interrupts=[interrupt("i", "a"), interrupt("j", "b")])) as ui:
        await ui.turn("go")
        await ui.answer("y")
        await ui.see("│ first", "more lines below")
        await ui.settle()
        assert "│ first" in ui.screen() and ui.app.focused is ui.app.prompt
        await ui.press("tab")
        await ui.see("Approve", "more lines above")


async def test_stopping_after_an_approval_does_not_claim_that_nothing_ran():
    async with chat(deleting(), [STARTED, asyncio.Event()]) as ui:
        await ui.turn("go")
        await ui.answer("y")
        await ui.until(lambda: ui.app.session.busy and ui.app.session.last_run.frames)
        await ui.press("escape")
        await ui.see("it may have run")


async def test_the_card_shows_everything_with_hidden_characters_marked():
    args = {"command": "ls\u202e \x1b[8m\u200b", "note": "one\nforce: false", "tail": "x" * 150 + "END"}
    async with chat(deleting(args=args), size=(80, 40)) as ui:
        await ui.turn("go")
        await ui.see("ls‹U+202E› ␛[8m‹U+200B›", "│ force: false", "END")


async def test_arguments_with_a_repeated_key_are_shown_raw():
    async with chat(deleting(args='{"path": "/", "path": "a"}')) as ui:
        await ui.turn("go")
        await ui.see('{"path": "/", "path": "a"}')


async def test_an_edit_is_checked_and_its_draft_survives_a_rebuild():
    async with chat(deleting("editedArgs"), DELETED, size=(80, 40)) as ui:
        await ui.turn("go")
        await ui.answer("e")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        await ui.press("f7", *'{"path": "b"', "ctrl+s")
        await ui.see("not JSON")
        with ui.app._context():
            ui.app.view.transcript.rebuild()
        await ui.settle()
        await ui.press("escape", "tab")
        await ui.until(lambda: getattr(ui.app.focused, "text", "") == '{"path": "b"')
        await ui.press("}", "ctrl+s")
        assert await resumed(ui) == [{"approved": True, "editedArgs": {"path": "b"}}]
        await ui.see("Approved with changes", "path: b")


async def test_a_command_is_edited_as_text():
    proposal = tool("propose_command", {"command": "ls", "risk": "safe"}, id="c")
    async with chat(run(proposal, interrupts=[interrupt("i", "c", "command")]), DELETED) as ui:
        await ui.turn("go")
        await ui.answer("e")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        await ui.press(*" -d", "ctrl+s")
        assert await resumed(ui) == [{"approved": True, "command": "ls -d"}]


async def test_a_blocked_command_cannot_be_approved():
    proposal = tool("propose_command", {"command": "mkfs"}, "BLOCKED: formats a disk", id="c")
    async with chat(run(proposal, interrupts=[interrupt("i", "c")])) as ui:
        await ui.turn("go")
        await ui.see("blocked", "Reject")
        assert "Approve" not in ui.screen()


async def test_several_questions_go_as_one_resume_and_a_held_key_answers_only_one(monkeypatch):
    calls = [tool("delete", {"path": path}, id=path) for path in "ab"]
    async with chat(run(*calls, interrupts=[interrupt("i", "a"), interrupt("j", "b")]), "ok", size=(80, 40)) as ui:
        await ui.turn("go")
        await ui.armed()
        with monkeypatch.context() as slow:
            await ui.press("tab")
            await ui.until(lambda: getattr(ui.app.focused, "armed", False))
            slow.setattr(buttons, "ARMING_SECONDS", 600)
            await ui.press("y")
            await ui.see('delete(path="a")', "sent when the rest are answered")
            await ui.until(lambda: type(ui.app.focused).__name__ == "Buttons")
            await ui.press("y", "enter")
            await ui.settle()
        assert [question.answer is None for question in ui.app.session.questions] == [False, True]
        await ui.press("y", "tab")
        await ui.until(lambda: getattr(ui.app.focused, "armed", False))
        await ui.press("n")
        assert await resumed(ui) == [{"approved": True}, {"approved": False}]


async def test_a_question_that_expires_on_screen_can_only_be_cancelled():
    def script(input):
        return deleting(expiresAt=datetime.fromtimestamp(time.time() + 0.5, UTC).isoformat())

    async with chat(script, "ok") as ui:
        await ui.turn("go")
        await ui.see("Expired at", "Cancel")
        assert "Approve" not in ui.screen()
        await ui.answer("enter")
        assert await resumed(ui) == ["cancelled"]


async def test_a_refused_answer_leaves_the_question_open_with_raw_json_and_a_way_out():
    refusal = [STARTED, event("RUN_ERROR", message="wants a ticket")]
    async with chat(deleting(), refusal, refusal, "free", size=(80, 40)) as ui:
        await ui.turn("go")
        await ui.answer("y")
        await ui.see("wants a ticket", "did not take the last answer")
        await ui.answer("j")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        await ui.press("f7", *'{"ticket": 7}', "ctrl+s")
        assert await resumed(ui, 3) == [{"ticket": 7}]
        await ui.settle()
        await ui.armed()
        await ui.click("Dismiss")
        await ui.until(lambda: not ui.app.session.questions)
        await ui.turn("next")
        await ui.see("free")


async def test_a_question_that_takes_no_rejection_can_be_dismissed():
    value = {
        "action_requests": [{"name": "f", "args": {}}],
        "review_configs": [{"action_name": "f", "allowed_decisions": ["approve"]}],
    }
    async with chat(run(tool("f", {}), event("CUSTOM", name="on_interrupt", value=value, rawEvent={"id": "i"}))) as ui:
        await ui.turn("go")
        await ui.answer("x")
        await ui.until(lambda: not ui.app.session.questions)
        assert len(inputs(ui)) == 1


async def test_a_schema_with_no_fields_offers_no_form():
    async with chat(run(interrupts=[{"id": "i", "reason": "why", "responseSchema": {"type": "object"}}])) as ui:
        await ui.turn("go")
        await ui.see("Approve", "JSON j")
        assert "Form" not in ui.screen()


def choosing(*values, reason="input", **fields):
    return run(interrupts=[{"id": "i", "reason": reason, "responseSchema": {"enum": list(values)}, **fields}])


@pytest.mark.parametrize(("key", "payload"), [("y", "approved"), ("n", "rejected"), ("1", "later")])
async def test_a_choice_beside_yes_and_no_is_one_more_button(key, payload):
    async with chat(choosing("later", "rejected", "approved"), "ok") as ui:
        await ui.turn("go")
        await ui.see("Approve y   Reject n   later 1   JSON j")
        await ui.answer(key)
        assert await resumed(ui) == [payload]


async def test_a_small_choice_is_buttons_whose_labels_stay_text():
    async with chat(choosing("[b]red\x1b[2J", "green"), "ok") as ui:
        await ui.turn("go")
        await ui.see("[b]red␛[2J 1   green 2   Cancel n")
        await ui.answer("left")
        ui.burst(*"2 more")
        await ui.until(lambda: ui.app.prompt.text == "2 more")
        await ui.armed()
        await ui.click("green")
        assert await resumed(ui) == ["green"]


async def test_no_button_cancels_where_a_cancel_means_yes():
    async with chat(choosing("publish", "revise", reason="crewai:human_feedback")) as ui:
        await ui.turn("go")
        await ui.see("publish 1   revise 2   JSON j   Dismiss x", "would go ahead on a cancel")
        await ui.answer("x")
        await ui.until(lambda: not ui.app.session.questions)
        assert len(inputs(ui)) == 1


FORM = {
    "type": "object",
    "$defs": {"Size": {"enum": ["s", "m"]}},
    "properties": {
        "name": {"type": "string", "minLength": 2, "pattern": "^[a-z]+$"},
        "count": {"type": "integer", "minimum": 1, "default": 0},
        "ratio": {"anyOf": [{"type": "number", "exclusiveMaximum": 1}, {"type": "null"}]},
        "loud": {"type": "boolean"},
        "size": {"$ref": "#/$defs/Size"},
        "tags": {"type": "array", "items": {"oneOf": [{"const": 1, "title": "one"}, {"const": 2, "title": "two"}]}},
    },
    "required": ["name", "size"],
}


async def test_a_form_is_validated_and_filled_by_keyboard():
    question = {"id": "i", "reason": "input", "message": "Details?", "responseSchema": FORM}
    async with chat(run(interrupts=[question]), "ok", size=(80, 40)) as ui:
        await ui.turn("go")
        assert "Approve" not in ui.screen()
        await ui.press("tab")
        await ui.until(lambda: isinstance(ui.app.focused, Input))
        await ui.press("ctrl+s")
        await ui.see("required", "at least 1", "choose one")
        await ui.press(
            *"ann", "tab", "end", "backspace", "3", "tab", "tab", " ", "tab", "right", " ", "tab", " ", "right", " "
        )
        await ui.press("ctrl+s")
        assert await resumed(ui) == [{"name": "ann", "count": 3, "loud": True, "size": "m", "tags": [1, 2]}]


@pytest.mark.parametrize("next_field", ["tab", "enter"])
async def test_a_form_takes_keys_that_arrive_together(next_field):
    question = {"id": "i", "reason": "input", "message": "Details?", "responseSchema": FORM}
    name = "ann" * 40
    async with chat(run(interrupts=[question]), "ok", size=(80, 40)) as ui:
        await ui.turn("go")
        await ui.press("tab")
        await ui.until(lambda: isinstance(ui.app.focused, Input))
        ui.burst(*name, next_field, "end", "backspace", "3", next_field, next_field)
        ui.burst(" ", "tab", "right", " ", "tab", " ", "right", " ", "ctrl+s")
        assert await resumed(ui) == [{"name": name, "count": 3, "loud": True, "size": "m", "tags": [1, 2]}]


@pytest.mark.parametrize(
    ("key", "entered", "problem"),
    [
        ("name", "a", "at least 2"),
        ("name", "A1", "must match"),
        ("count", "1.5", "whole"),
        ("ratio", "nan", "a number"),
        ("ratio", "1", "less than 1"),
    ],
)
def test_what_a_field_refuses(key, entered, problem):
    field = next(field for field in fields_of(FORM) if field.key == key)
    with pytest.raises(ValueError, match=problem):
        field.read(entered)
    assert field.required or field.read("") is ABSENT


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string"},
        {"properties": {"a": 3, "b": {"enum": [], "type": 4, "anyOf": 1}}, "required": 5},
        {"$ref": "#/no", "type": "array"},
    ],
)
async def test_an_odd_schema_still_gives_a_way_to_answer(schema):
    async with chat(run(interrupts=[{"id": "i", "reason": "why", "responseSchema": schema}])) as ui:
        await ui.turn("go")
        await ui.see("JSON j", "Cancel")


async def test_the_ui_tools_ask_and_draw_with_no_backend_code():
    calls = [
        *tool("show_table", {"columns": ["x"], "rows": [["cell"]]}),
        *tool("ask_approval", {"message": "Ship it?"}),
    ]
    async with chat([STARTED, calls, FINISHED], "Shipped.", ui_tools=True) as ui:
        await ui.turn("go")
        await ui.see("cell", "Ship it?")
        await ui.answer("y")
        await ui.see("Shipped.")
        assert [message.content for message in inputs(ui)[1].messages if message.role == "tool"] == [
            "The user can see the table (1 rows).",
            '{"approved":true}',
        ]
