import asyncio
import json
import random
from pathlib import Path

import pytest
import yaml

from gentui.demo import DemoClient
from gentui.suite.load import load_suite
from gentui.suite.saving.draft import draft_test
from gentui_core import UI_TOOLS, Answer, HttpClient, Session, UsageError
from gentui_core.conversation.chat import Chat
from gentui_core.headless import take_turn
from gentui_core.testing import ScriptedClient

FILE = Path("suite.yaml")


def save_test(*arguments, **options):
    draft = draft_test(*arguments, **options)
    draft.save()
    return draft


def chat(client, *turns, **options):
    """A turn is a message, or a message and its answers."""

    async def talk():
        session = Session(HttpClient(client) if isinstance(client, str) else client, **options)
        for turn in turns:
            text, *answers = [turn] if isinstance(turn, str) else turn
            await take_turn(session, text, lambda question, answers=answers: answers.pop(0) if answers else None)
        await session.aclose()
        return session

    return asyncio.run(talk())


def test_a_saved_conversation_passes_and_answers_as_the_user_did(gentui, agent):
    session = chat(
        agent.url,
        "work",
        ("delete a.txt", Answer("reject", "no")),
        ("delete a b", Answer("edit", {"path": "1e3"}), Answer("approve")),
        ("ask", Answer("custom", "approve")),
        ("ask", Answer("custom", {"edit": 1})),
        "fail",
        "count",
        "delete z",
    )
    assert save_test(session, FILE, agent.url).turn_count == 8
    given, agent.inputs[:] = agent.payloads, []
    result = gentui("test", FILE)
    assert result.code == 0, result.out
    assert agent.payloads == given
    assert "name: search\n" in FILE.read_text() and "ok: false" in FILE.read_text()
    assert gentui("test", FILE, "--target", "demo").code == 1


def test_the_demos_tour_passes(gentui):
    save_test(chat(DemoClient(0), ("tour", Answer("approve")), tools=UI_TOOLS), FILE, "demo")
    assert load_suite(FILE).cases[0].ui_tools
    result = gentui("test", FILE)
    assert result.code == 0, result.out


def test_any_text_survives(gentui, agent):
    pieces = [*"#:-[]{}'\"\\!&*|>% \n\t\r“”é😀\x00\x85\u2028\ufeff", "no", "1,000", "1e3", " #x", "null"]
    rng = random.Random(4)
    texts = [text for _ in range(60) if (text := "".join(rng.choices(pieces, k=rng.randint(1, 5)))).strip()]
    work = f"work {json.dumps([['tool', {text: text for text in texts}]])}"
    save_test(chat(agent.url, *texts, work, ("ask", Answer("custom", texts))), FILE, agent.url)
    turns = load_suite(FILE).cases[0].turns
    assert [turn.say for turn in turns[:-2]] == texts == turns[-1].answers[0].value
    result = gentui("test", FILE)
    assert result.code == 0, result.out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# mine\ntarget: demo\ntests:\n  - name: hello  # keep\n    turns: {say: a}", ""),
        ("\ufefftests:\r\n- name: hello\r\n  turns:\r\n  - say: |\r\n      a\r\n", "target: demo\r\n# end\r\n"),
        ("  tests:\n     -   {name: hello, turns: {say: a}}\n\n", "  target: demo\n"),
        ("---\ntests:\n- {name: hello, turns: {say: a}}\n", "...\n"),
    ],
)
def test_an_existing_suite_keeps_every_byte(before, after):
    FILE.write_bytes((before + after).encode())
    FILE.chmod(0o640)
    Path("link.yaml").symlink_to(FILE)
    save_test(chat(ScriptedClient("Hi"), "hello"), Path("link.yaml"), "http://localhost:1/agent")
    text = FILE.read_bytes().decode()
    assert text.startswith(before) and text.endswith(after) and FILE.stat().st_mode & 0o777 == 0o640
    assert text.count("\r\n") in (0, text.count("\n"))
    old, new = load_suite(FILE).cases
    assert (old.turns[0].say, new.name, new.target) == ("a", "hello (2)", "http://localhost:1/agent")


@pytest.mark.parametrize("text", ["print('mine')\n", "tests: [{name: a, turns: {say: a}}]", "tests:\n- nmae: a"])
def test_a_file_that_cannot_take_a_test_is_left_alone(text):
    FILE.write_text(text)
    with pytest.raises(UsageError):
        save_test(chat(ScriptedClient("Hi"), "hello"), FILE, "demo")
    assert (FILE.read_text(), list(Path().iterdir())) == (text, [FILE])


def test_no_secret_is_written_and_a_placeholder_is_never_sent_in_silence(agent):
    login = ("ask", Answer("custom", {"user": "ada", "password": "SECRET-1"}))
    message = "use SECRET-1 SECRET-2 SECRET-3 SECRET-4 sk-SECRET5abcdefghijklm postgres://ada:SECRET-6@db/shop"
    session = chat(agent.url, message, login, forwarded_props={"api_key": "SECRET-3"})
    draft = draft_test(session, FILE, f"{agent.url}?token=SECRET-4", secrets=["SECRET-2"])
    line = draft.save()
    assert "SECRET" not in FILE.read_text() + line + repr(draft.notes)
    warnings = "\n".join(note.reason for note in draft.notes if note.kind == "warning")
    assert "--target" in warnings and "under say" in warnings and "under answers" in warnings
    assert load_suite(FILE).cases[0].name.endswith("(sends [redacted])")


ORDINARY = {
    "code": "print(2)",
    "sort_key": "name",
    "issueKey": "PROJ-123",
    "key": "reports/2024/q1.pdf",
    "zip_code": "94107",
    "signature": "Best, Ada",
    "token": "ETH",
    "auth_mode": "oauth",
    "monkey": {"code": 404},
}
CREDENTIALS = {
    "apiKey": "abc",
    "x-api-key": "plainword",
    "openai_key": "a8f3k2m9x7",
    "key": "sk-abc",
    "code": "493817",
    "otp": 123456,
    "password": "letmein",
    "auth": {"user": "ada"},
    "token": "letmein",
    "secret_key": "letmein",
    "signature": "5f4dcc3b5aa765d61d83",
}


def test_data_with_a_suspect_name_is_sent_again_as_it_is(gentui, agent):
    async def talk():
        chat = Chat(Session(HttpClient(agent.url), state=ORDINARY))
        await take_turn(chat.session, "delete a.txt", lambda question: Answer("edit", ORDINARY))
        await take_turn(chat.session, "ask", lambda question: Answer("custom", ORDINARY))
        await chat.aclose()
        return chat

    talked = asyncio.run(talk())
    save_test(talked.session, FILE, agent.url, records=talked.log.records)
    given = agent.payloads
    agent.inputs.clear()
    assert gentui("test", FILE).code == 0
    assert (agent.payloads, agent.inputs[0].state) == (given, ORDINARY)
    assert "redacted" not in FILE.read_text()


async def test_a_credential_in_the_state_is_left_out_with_a_warning():
    talked = Chat(Session(ScriptedClient("Hi"), state={"user": {"name": "Ada", **CREDENTIALS}}))
    await talked.session.send("hello")
    draft = draft_test(talked.session, FILE, "demo", records=talked.log.records)
    assert yaml.safe_load(draft.text)["tests"][0]["state"] == {"user": {"name": "Ada"}}
    assert len([note for note in draft.notes if "is a credential" in note.reason]) == len(CREDENTIALS)


def test_a_suite_that_is_edited_while_the_draft_is_shown_keeps_that_edit():
    session = chat(ScriptedClient("Hi"), "hello")
    too_early = draft_test(session, FILE, "demo")
    save_test(session, FILE, "demo")
    with pytest.raises(UsageError, match="has changed"):
        too_early.save()
    draft = draft_test(session, FILE, "demo")
    FILE.write_text(f"# mine\n{FILE.read_text()}")
    with pytest.raises(UsageError, match="holds no test"):
        draft.save("")
    draft.save()
    assert (FILE.read_text().startswith("# mine"), len(load_suite(FILE).cases)) == (True, 2)


@pytest.mark.parametrize(
    ("target", "written"),
    [
        ("agent.py:agent", "../agent.py:agent"),
        ("arn:aws:x:runtime/a/runtime-endpoint/dev#prod", "arn:aws:x:runtime/a/runtime-endpoint/prod"),
    ],
)
def test_the_target_is_written_as_a_suite_reads_it(target, written):
    for _ in range(2):
        save_test(chat(ScriptedClient("Hi"), "hello"), Path("new/suite.yaml"), target)
    assert Path("new/suite.yaml").read_text().count("target:") == 1
    assert written in Path("new/suite.yaml").read_text()


async def test_retried_and_stopped_turns_are_left_out():
    session = Session(ScriptedClient("First", "Second", [asyncio.Event()]))
    with pytest.raises(UsageError, match="no finished turn"):
        save_test(session, FILE, "demo")
    await session.send("hello")
    await session.retry()
    turn = session.send("slow")
    with pytest.raises(UsageError, match="still working"):
        save_test(session, FILE, "demo")
    session.stop()
    await turn
    assert '"slow"' in [note.subject for note in save_test(session, FILE, "demo").notes]
    assert [turn.say for turn in load_suite(FILE).cases[0].turns] == ["hello"]
