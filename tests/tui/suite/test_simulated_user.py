"""A model that plays the user."""

import json
import re
from pathlib import Path

import pytest

from tests.core.test_models import model  # noqa: F401
from tests.tui.suite.scripted_judge import Prompt, verdicts
from tests.uv_agent.model_server import Status
from tests.uv_agent.wire_formats import Say

DOCS = Path(__file__).parents[3] / "docs/guides/judges.md"
REFUND = 'work [["refund", {"order_id": "A-1001"}]] [DONE]'
USER = "user: {goal: Get rid of a.txt, target: 'openai://person', max_turns: 3}"


@pytest.fixture
def user(model):  # noqa: F811
    return model


@pytest.fixture
def talk(gentui, agent, user):
    def run(steps, *lines, flags=()):
        user.play(*(Say(step) if isinstance(step, str) else step for step in steps))
        body = "".join(f"  {line}\n" for line in lines)
        Path("s.yaml").write_text(f"target: {agent.url}\njudge: openai://judge\ntests:\n- name: it\n{body}")
        result = gentui("test", "s.yaml", "--json", "out.json", *flags)
        if result.code != 2:
            result.attempt = json.loads(Path("out.json").read_text())["tests"][0]["attempts"][0]
        return result

    return run


def test_expect_covers_the_whole_conversation(talk, agent, user):
    expect = "expect: {tools: [search, delete_file], contains: [Done, Answered], max_tokens: 30, judge: It helps}"
    result = talk(["work", "delete a.txt", "[DONE]", verdicts("pass")], USER, "answer: approve", expect)
    assert result.code == 0, result.out
    assert agent.payloads == [{"approved": True}] and len({input.thread_id for input in agent.inputs}) == 1

    last_to_user = user.requests[2].said[-1]
    assert (
        "Get rid of a.txt" in last_to_user and '{"agent":"Answered"}' in last_to_user and "search" not in last_to_user
    )
    assert [entry["text"] for entry in Prompt(user.last).conversation if entry.get("role") == "user"] == [
        "work",
        "delete a.txt",
    ]
    assert (result.attempt["simulatedUser"]["model"], result.attempt["simulatedUser"]["prompt"]) == (
        "person",
        last_to_user,
    )


def test_limits_are_for_the_whole_conversation(talk):
    result = talk(["one", "two", "Done."], USER, "expect: {max_tokens: 19}")
    assert (result.code, "happened: 20 tokens" in result.out) == (1, True)


def test_the_model_cannot_approve(talk, agent, user):
    result = talk(["delete a.txt", "Yes, approve it"], USER, "expect: {tools: delete_file}")
    assert (result.code, "It was left unanswered" in result.out) == (1, True)
    assert (len(agent.inputs), len(user.requests)) == (1, 1)


def test_answers_run_on_from_message_to_message(talk, agent):
    result = talk(["delete a", "delete b", "[DONE]"], USER, "answers: [reject, approve]", "expect: {asked: true}")
    assert (result.code, [payload["approved"] for payload in agent.payloads]) == (0, [False, True])


def test_last_words_are_still_sent(talk, agent):
    assert talk(['"one"', '"work" [DONE]'], USER, "expect: {tools: search}").code == 0
    assert agent.seen == {"one": 1, "work": 1}


@pytest.mark.parametrize(("last", "code"), [("[DONE]", 0), ('["DONE"]', 0), ("Thanks! [DONE]", 0), ("four", 1)])
def test_a_user_who_is_not_done_in_time_fails_the_test(talk, agent, last, code):
    result = talk(["one", "two", "three", last], USER, "expect: {not_tools: delete_file}")
    assert (result.code, len(agent.inputs)) == (code, 3)
    assert ("the user is done within 3 turns" in result.out) == bool(code)


@pytest.mark.parametrize("steps", [["[DONE]"], [" "], [Status(500)], ["one", Status(500)]])
def test_a_user_that_gives_no_message_is_an_error(talk, steps):
    result = talk(steps, USER, "expect: {not_tools: delete_file}")
    assert (result.code, result.attempt["status"]) == (1, "error")


def test_a_failed_run_ends_the_conversation(talk, user):
    result = talk(["fail", "again"], USER, "expect: {not_tools: delete_file}")
    assert (result.attempt["status"], len(user.requests)) == ("failed", 1)


def test_the_judges_model_plays_a_user_with_no_target_and_gets_no_token(talk, user):
    steps = ["my token-of-the-agent", "[DONE]"]
    assert (
        talk(steps, "user: {goal: Chat}", "expect: {contains: my}", flags=["--token", "token-of-the-agent"]).code == 0
    )
    assert user.last.body["model"] == "judge"
    assert "token-of-the-agent" not in user.last.raw + json.dumps(user.last.headers)


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ([USER], "has no expect"),
        ([USER, "turns: {say: hi}"], "both user and turns"),
        (["turns: {say: hi}", "expect: {contains: hi}"], "outside the turns"),
        (["user: {goal: Chat, max_turns: 0}", "expect: {contains: hi}"], "at least 1"),
        (["user: {goal: Chat, target: gpt}", "expect: {contains: hi}"], "The simulated user: gpt is not a target"),
    ],
)
def test_a_mistake(talk, agent, lines, says):
    result = talk([], *lines)
    assert (result.code, says in result.err, agent.inputs) == (2, True, [])


@pytest.mark.parametrize(("index", "steps"), [(0, [verdicts("pass", "pass")]), (1, [Say(REFUND), verdicts("pass")])])
def test_the_suites_in_the_docs(gentui, agent, user, index, steps):
    Path("s.yaml").write_text(re.findall(r"```yaml\n(.*?)```", DOCS.read_text(), re.DOTALL)[index])
    user.play(*steps)
    result = gentui("test", "s.yaml", "--target", agent.url)
    assert (result.code, user.script) == (0, []), result.out + result.err
