"""The parts of a comparison that have no screen: each side's settings, the queues, the pairs and the diff."""

import asyncio
import random
from pathlib import Path

import pytest

from gentui.comparison.diff import blocks
from gentui.comparison.sending import Comparison
from gentui.comparison.turns import Pairing
from gentui.config.sides import settings_of_sides
from gentui.paths import config_folder
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.themes import THEMES
from gentui.tui.shell.status import Status, StatusLine
from gentui.tui.shell.versus.summary import Facts, Summary, summary_line
from gentui_core import Answer, Session, UsageError
from gentui_core.conversation.chat import Chat
from gentui_core.testing import ScriptedClient
from tests.support.driver import app_started_by
from tests.support.events import STARTED, interrupt, run, text

X, Y, Z = (f"http://127.0.0.1:1/{name}" for name in "xyz")
CREDENTIALS = 'token = "of-file"\nheaders = {X-Org = "acme"}\nprops = {tier = "gold", deep = {api_key = "k"}}\n'


def configs(first, second, trust=True, **flags):
    sides = settings_of_sides({"url": first, **flags}, {"url": second}, trust=trust)
    return [side.settings.config for side in sides]


def write_user_config(text):
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.toml").write_text(text)


@pytest.mark.parametrize(
    ("address_line", "first", "second", "owners"),
    [
        (f'url = "{X}"', X, Y, "A"),
        (f'url = "{X}"', Y, f"{X}/", "B"),
        (f'url = "{X}"', Y, Z, ""),
        (f'url = "{X}"', X, X, "AB"),
        ('url = "named"', Y, X, "B"),
        (f'url = "{X}"', Y, "named", "B"),
        (f'url = "{Z}"', Y, "named", ""),
        ("", X, Y, "A"),
        ("", X, "http://localhost:8000/agent", "B"),
    ],
)
def test_a_files_credentials_go_to_its_own_address(address_line, first, second, owners):
    Path("gentui.toml").write_text(f'{address_line}\n{CREDENTIALS}send_history = false\n[targets.named]\nurl = "{X}"')
    for letter, config in zip("AB", configs(first, second), strict=True):
        got = (config.token, config.headers, config.forwarded_props, config.send_history)
        if letter in owners:
            assert got == ("of-file", {"X-Org": "acme"}, {"tier": "gold", "deep": {"api_key": "k"}}, False)
        else:
            assert got == (None, {}, {"tier": "gold", "deep": {}}, True)


def test_flags_and_variables_are_as_and_a_table_is_its_targets(monkeypatch):
    monkeypatch.setenv("GENTUI_TOKEN", "of-variable")
    Path("gentui.toml").write_text(f'[targets.b]\nurl = "{Y}"\ntoken = "of-table"\ncontext = {{secret = "s"}}')
    flags = {"aws_profile": "p", "qualifier": "q", "region": "r", "otel": 4318, "python": "py", "system": "Be brief."}
    a, b = configs(X, "b", **flags)
    assert (a.token, a.context, {key: getattr(a, key) for key in flags}) == ("of-variable", {}, flags)
    assert (b.token, b.context, b.python, b.system) == ("of-table", {"secret": "s"}, "py", "Be brief.")
    assert (b.aws_profile, b.qualifier, b.region, b.otel) == (None, None, None, False)
    assert [config.token for config in configs("b", X)] == ["of-variable", None]
    assert [config.otel for config in configs("agent.py", X, otel=4318)] == [False, 4318]
    monkeypatch.setenv("GENTUI_URL", X)
    assert [config.token for config in configs("b", X)] == ["of-table", "of-variable"]
    assert [config.token for config in configs(X, X)] == ["of-variable", None]
    assert [config.token for config in configs(Y, Z)] == ["of-variable", None]


def test_an_untrusted_folder_decides_nothing_for_b():
    write_user_config('token = "of-user"')
    Path("gentui.toml").write_text(f'url = "{Y}"\n[targets.b]\nurl = "agent.py"')
    assert [config.token for config in configs(X, Y, trust=False)] == ["of-user", None]
    assert [config.token for config in configs(X, Y, trust=True)] == [None, "of-user"]
    with pytest.raises(UsageError, match="Pass --trust"):
        app_started_by(X, "--vs", "b")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--vs-token", "t"], "go with --vs"),
        (["--vs", Y, "--replay", "r"], "--vs NAME.jsonl"),
        (["--token", "a", "--vs", Y, "--token=b"], "--vs-token"),
        (["-H", "X-Key: a", "--vs", Y, "-H", "x-key: b"], "--vs-header"),
        (["--system", "a", "--vs", Y, "--system", "b", "--vs-system", "c"], "more system prompts than sides"),
        (["--vs", Y, "--vs", Z], "two sides"),
        (["--vs", "nowhere"], "nowhere is not a target"),
        (["--vs", "missing.jsonl"], "There is no recording"),
        (["--vs", "b", "--otel", "--trust"], "a port of its own"),
    ],
)
def test_what_cannot_be_meant_is_refused_with_a_fix(arguments, advice):
    Path("gentui.toml").write_text(f'[targets.b]\nurl = "{Y}"\notel = true')
    with pytest.raises(UsageError, match=advice):
        app_started_by(X, *arguments)


@pytest.mark.parametrize("seed", range(25))
async def test_every_message_reaches_both_sides_in_order_or_is_given_back_once(seed):
    chance = random.Random(seed)
    gates = []

    def script(input):
        gates.append(asyncio.Event())
        endings = [
            run(text("Fine.")),
            run(text("Fine.")),
            [STARTED, OSError("broke")],
            run(interrupts=[interrupt("i")]),
        ]
        return [gates[-1], *chance.choice(endings)]

    def answer(chat):
        if chat.open_question is not None and not chat.busy:
            chat.answer(chat.open_question, Answer("approve"))

    chats = [Chat(Session(ScriptedClient(script))) for _ in "AB"]
    returned = []
    comparison = Comparison(chats, lambda messages: returned.extend(each.text for each in messages), lambda: None)
    typed = []
    for step in range(40):
        action = chance.choice(["send", "send", "go on", "go on", "go on", "answer", "stop"])
        if action == "send":
            typed.append(f"message {step}")
            comparison.send(typed[-1])
        elif action == "go on" and gates:
            gates.pop(chance.randrange(len(gates))).set()
        elif action == "answer":
            answer(chance.choice(chats))
        elif action == "stop":
            for chat in chats:
                chat.stop()
        for _ in range(chance.randrange(8)):
            await asyncio.sleep(0)
    while any(chat.busy or comparison.waiting(chat) for chat in chats):
        for gate in gates:
            gate.set()
        for chat in chats:
            answer(chat)
            if comparison.is_holding(chat) and comparison.waiting(chat) and not chat.busy:
                await chat.retry()
        await asyncio.sleep(0)

    sent = [message for message in typed if message not in returned]
    assert len(sent) + len(returned) == len(typed)
    assert [(pair.a.text, pair.b.text) for pair in Pairing(*chats).pairs()] == list(zip(sent, sent, strict=True))


async def test_a_side_is_not_held_up_and_a_new_thread_takes_no_old_message():
    def stuck_at(message):
        def script(input):
            return [asyncio.Event()] if input.messages[-1].content == message else run(text("Fine."))

        return Chat(Session(ScriptedClient(script)))

    a, b = stuck_at("three"), stuck_at("one")
    returned = []
    comparison = Comparison([a, b], lambda messages: returned.extend(each.text for each in messages), lambda: None)
    for message in ("one", "two"):
        comparison.send(message)
        await a.wait()
    comparison.send("three")
    comparison.send("four")
    assert (comparison.waiting(a), comparison.waiting(b)) == (1, 3)
    starting = comparison.new_thread()
    comparison.send("fresh")
    await asyncio.gather(*starting)
    while comparison.waiting(a) or comparison.waiting(b):
        await asyncio.sleep(0)
    await asyncio.gather(a.wait(), b.wait())
    assert returned == ["four"]

    # A widget's message goes to its own side alone.
    a.send("from a widget")
    comparison.send("last")
    while len(a.log.sent) < 3 or a.busy or b.busy:
        await asyncio.sleep(0)
    numbers = [tuple(sent and sent.number for sent in pair) for pair in Pairing(a, b).pairs()]
    assert numbers == [(1, 1), (2, None), (3, 2)]


async def test_a_message_typed_during_the_start_stays_out_of_a_later_thread():
    a, b = Chat(), Chat()
    comparison = Comparison([a, b], lambda messages: None, lambda: None)
    comparison.send("one")
    comparison.send("two")
    a.attach(Session(ScriptedClient("Fine.")))
    b.attach(Session(ScriptedClient([asyncio.Event()], "Fine.")))
    a.start()
    b.start()
    while len(a.log.sent) < 2:
        await asyncio.sleep(0)
    await asyncio.gather(*comparison.new_thread())
    comparison.send("fresh")
    while comparison.waiting(b):
        await asyncio.sleep(0)
    await asyncio.gather(a.wait(), b.wait())
    assert [message.content for message in b.log.sent] == ["fresh"]


def test_a_diff_holds_both_texts_whole_and_finds_the_changes_in_a_long_one():
    chance = random.Random(1)
    for _ in range(200):
        a, b = ([str(chance.randrange(chance.choice([3, 300]))) for _ in range(chance.randrange(160))] for _ in "AB")
        found = blocks(a, b)
        assert [item for block in found for item in block.a] == a
        assert [item for block in found for item in block.b] == b
    a = [f"line {number}" for number in range(20_000)]
    b = [line if number % 2 else "changed" for number, line in enumerate(a)]
    assert [(*block.a, *block.b) for block in blocks(a, b) if not block.is_equal] == [(x, "changed") for x in a[::2]]


@pytest.mark.parametrize(("target", "shown"), [("demo", "B · demo"), ("long/" * 20, "B")])
def test_the_status_line_names_a_side_whole_or_by_its_letter(target, shown):
    line = StatusLine(target)
    line.status = Status(target, side="B")
    assert line.draw(78, Ink(THEMES[0]))[0].text.removeprefix("● ready").strip() == shown


def test_the_figures_fit_eighty_columns_however_long_they_are():
    def facts(name, times):
        return Facts((name * 40,) * times, "12m 05s", "99.9k", "<$0.0001")

    line = summary_line(Summary(100, facts("a", 12), facts("b", 10)), 78, Ink(THEMES[0]))
    assert line.text == "#100 12/10 tools · 12m 05s/12m 05s · 99.9k/99.9k tokens · <$0.0001/<$0.0001"
