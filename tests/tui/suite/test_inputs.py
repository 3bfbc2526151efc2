import asyncio
import json
from pathlib import Path

import pytest

from gentui.suite.saving.draft import draft_test
from gentui_core import Attachment, HttpClient, Session
from gentui_core.attachments import attachments_in
from gentui_core.conversation.chat import Chat
from gentui_core.protocol.wire import to_wire
from tests.core.test_journal import SAMPLES


def given(agent):
    """The state, context, props and files of each request."""
    found = []
    for input in agent.inputs:
        files = [(file.name, file.data) for file in attachments_in(to_wire(input.messages[-1])["content"])]
        context = {entry.description: entry.value for entry in input.context}
        found.append((input.state, context, input.forwarded_props, files))
    return found


@pytest.mark.parametrize("command", ["run", "check"])
def test_flags_give_the_inputs_over_the_config(gentui, agent, command):
    Path("gentui.toml").write_text('state = {a = 1}\nprops = {p = 1}\n[context]\ntier = "gold"')
    Path("state.json").write_bytes(b'\xef\xbb\xbf{\r\n"b": 2}\r\n')
    Path("a.png").write_bytes(b"png")
    flags = ["--state", "@state.json", "--props", '{"q": 2}', "--context", "user = a=b", "--attach", "a.png"]
    result = gentui(command, agent.url, "-m", "one", "-m", "two", *flags)
    assert result.code == 0, result.err
    inputs = ({"b": 2}, {"tier": "gold", "user": "a=b"}, {"p": 1, "q": 2})
    assert given(agent) == [(*inputs, [("a.png", b"png")]), (*inputs, [])]


def test_wrong_inputs_are_refused_before_anything_is_sent(gentui, agent):
    cases = {
        ("--state", "{'a': 1}"): "line 1, column 2",
        ("--state", '{"a": NaN}'): "not a number that JSON can hold",
        ("--state", '{"a": 1, "a": 2}'): "twice",
        ("--state", "[" * 5000): "nested too deeply",
        ("--state", "state.json"): "write @state.json",
        ("--state", "@none.json"): "cannot read none.json",
        ("--props", "[1]"): "must be a JSON object",
        ("--context", "gold"): "has no description",
        ("--context", "a=1", "--context", "a=2"): "has a twice",
        ("--attach", "none.png"): "Cannot read none.png",
        ("--from", "none"): "There is no recording none",
    }
    for flags, cause in cases.items():
        result = gentui("run", agent.url, "-m", "hello", *flags)
        assert (result.code, cause in result.err) == (2, True), result.err
    assert agent.inputs == []


@pytest.mark.parametrize("line", ['attach = ["mine.json"]', 'state = "@mine.json"', 'system = "@mine.json"'])
def test_an_untrusted_folder_cannot_have_a_file_sent(gentui, agent, line):
    Path("mine.json").write_text("{}")
    Path("gentui.toml").write_text(f'url = "{agent.url}"\n{line}')
    assert (gentui("run", "-m", "hello").code, agent.inputs) == (2, [])
    assert gentui("run", "-m", "hello", "--trust").code == 0


def test_run_sends_a_file_alone(gentui, agent):
    Path("a.png").write_bytes(b"png")
    assert gentui("run", agent.url, "-m", "", "--attach", "a.png").code == 0
    assert given(agent) == [({}, {}, {}, [("a.png", b"png")])]


def test_run_carries_a_recording_on_and_prints_only_the_new_reply(gentui, agent):
    result = gentui("run", agent.url, "-m", "count", "--from", SAMPLES / "journal-1-inputs.jsonl")
    assert (result.code, result.out) == (0, "3\n")
    assert "will not remember them" in result.err
    assert given(agent) == [({"cart": ["tea"]}, {"customer": "u-42"}, {}, [])]


def test_a_suite_a_test_and_a_turn_each_give_inputs(gentui, agent):
    Path("suites").mkdir()
    Path("suites/a.png").write_bytes(b"png")
    Path("suites/state.json").write_text(json.dumps({"n": 2}))
    Path("suites/a.yaml").write_text(f"""
target: {agent.url}
state: {{n: 1}}
context: {{tier: gold}}
tests:
  - name: a
    props: {{p: 1}}
    attach: a.png
    turns:
      - say: one
      - say: two
        state: '@state.json'
        context: {{tier: 42}}
      - attach: [a.png]
""")
    assert gentui("test", "suites/a.yaml").code == 0
    files = [("a.png", b"png")]
    assert given(agent) == [
        ({"n": 1}, {"tier": "gold"}, {"p": 1}, files),
        ({"n": 2}, {"tier": "42"}, {"p": 1}, []),
        ({"n": 2}, {"tier": "gold"}, {"p": 1}, files),
    ]


def test_a_check_that_has_lost_its_indentation_is_not_taken_for_an_input(turns):
    result = turns("- say: work\n  expect:\n    contains: Done\n  state: {tags: []}")
    assert (result.code, "would be set, and not checked" in result.err) == (2, True)
    assert "suite.yaml:6:17: Cannot read none.png" in turns("- say: a\n  attach: none.png").err


def test_a_saved_test_sends_the_inputs_again_but_no_secret(gentui, agent):
    async def talk():
        props = {"p": 1, "api_key": "sk-very-secret"}
        chat = Chat(Session(HttpClient(agent.url), state={"n": 1}, context={"tier": "gold"}, forwarded_props=props))
        await chat.session.send("one", attachments=[Attachment("a.png", "image/png", b"first")])
        chat.session.set_state({"n": 2})
        chat.session.context = {"tier": "no"}
        await chat.session.send("two", attachments=[Attachment("a.png", "image/png", b"second")])
        await chat.aclose()
        return chat

    chat = asyncio.run(talk())
    draft = draft_test(chat.session, Path("suite.yaml"), agent.url, records=chat.log.records)
    assert "props.api_key" in [note.subject for note in draft.notes]
    draft.save()
    expected = [(state, context, {"p": 1}, files) for state, context, _, files in given(agent)]
    agent.inputs.clear()
    assert gentui("test", "suite.yaml").code == 0
    assert given(agent) == expected
