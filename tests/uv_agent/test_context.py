import shutil
from pathlib import Path

import pytest

from tests.uv_agent.harness import APIS, write
from tests.uv_agent.model_server import Status
from tests.uv_agent.wire_formats import Say, python
from uv_agent.workspace.context import read_context

SMALL = {"models": {api: {"context_window_tokens": 10_000} for api in APIS}}


def updates(request):
    return request.context_updates


def is_summary_request(request):
    return "tools" not in request.body


def bulky(label, input_tokens):
    """A step of about 600 tokens that starts no script."""
    return Say(f"{label} {'word ' * 480}", [{"run_id": label}], input_tokens=input_tokens)


async def test_rules_load_from_home_and_from_the_git_root_down(agent, model, monkeypatch):
    order = ["~/.agents/AGENTS.md", "repo/AGENTS.md", "repo/AGENTS.local.md", "repo/a/agents.md", "repo/a/b/AGENTS.md"]
    for number, path in enumerate(order):
        write(path, f"\ufeffRULE-{number}\r\n")
    for path in ("AGENTS.md", "repo/other/AGENTS.md", "repo/a/b/deeper/AGENTS.md", "repo/.git/HEAD"):
        write(path, "RULE-unrelated")
    monkeypatch.chdir("repo/a/b")
    await agent.say()
    [update] = updates(model.last)
    assert [line for line in update.split("\n") if "RULE" in line] == [f"RULE-{number}" for number in range(5)]
    assert "RULE" not in model.last.body["instructions"]


async def test_an_update_is_appended_only_when_first_seen_changed_or_removed(agent, model):
    await agent.say()
    [project] = updates(model.last)
    assert project.count("## ") == 1
    write("AGENTS.md", "Use tabs.")
    write(".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Cut a release\n---\nSKILL-BODY")
    write(".agents/mcp.json", {"servers": {"db": {"command": "x", "description": "Orders", "env": {"T": "SECRET"}}}})
    await agent.say()
    await agent.restart()
    await agent.say()
    _, first = updates(model.last)
    assert all(words in first for words in ("Use tabs.", "- ship: Cut a release", "- db: Orders"))
    assert "SKILL-BODY" not in first and "SECRET" not in first

    model.play(python("open('AGENTS.md', 'w').write('Use spaces.')"))
    await agent.say()
    changed = updates(model.last)[2]
    assert "replaces the earlier text)\nUse spaces." in changed and "ship" not in changed

    shutil.rmtree(".agents")
    await agent.say()
    await agent.say()
    _, _, _, removed = updates(model.last)
    assert "Do not rely on the earlier skills" in removed and "Do not rely on the earlier MCP servers" in removed
    assert len(agent.records("context")) == 4
    assert not any("workspace_context" in text for text in agent.texts("user"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\nname: ship\r\ndescription: 'Use when: releasing'\r\n---\r\n",
        "\n---\nName: ship\nDescription: >\n  Use when:\n  releasing\n---\n",
        "---\ndescription: Use when: releasing\n---\n",
        "# Ship\n\nUse when: releasing\n",
    ],
)
def test_a_skill_as_people_write_it(text):
    write("~/.agents/skills/ship/SKILL.md", text)
    assert read_context(Path.cwd()).skills["ship"].description == "Use when: releasing"


async def test_an_unreadable_file_is_one_warning_and_the_turn_goes_on(agent, model):
    write(".agents/mcp.json", "{broken")
    write("AGENTS.md", "règle".encode("utf-16"))
    write("AGENTS.long.md", "x" * 100_000)
    await agent.say()
    await agent.say()
    not_utf8, long, broken = agent.notices
    assert "AGENTS.md was not loaded: it is not UTF-8" in not_utf8
    assert "first 32,000 characters" in long and len(model.last.raw) < 40_000
    assert "mcp.json is not valid JSON" in broken


@pytest.mark.parametrize("api", APIS)
async def test_compaction_in_mid_turn(agent, model, api):
    agent.configure(**SMALL, runtime={"compression": {"prompt": "CONDENSE"}})
    write("AGENTS.md", "RULE")
    steps = [bulky(f"step-{number}", 900 + 700 * number) for number in range(10)]
    model.play(*steps, Say("SUMMARY"), Say("Finished."))
    await agent.say("THE TASK", level=api)

    before, summary_request, after = model.requests[-3:]
    assert [is_summary_request(request) for request in model.requests] == [False] * 10 + [True, False]
    assert "CONDENSE" in summary_request.raw and "step-0" in summary_request.raw
    assert "RULE" not in summary_request.raw and "step-9" not in summary_request.raw
    assert "SUMMARY" in after.said[0] and after.said[1] == "THE TASK"
    assert "step-9" in after.raw and "step-0" not in after.raw
    assert len(updates(before)) == len(updates(after)) == 1
    assert len(after.raw) / 4 < 3000
    assert len(agent.records("reply")) == 11 and "step-0" in agent.thread_file.read_text()
    assert "SUMMARY" not in "".join(agent.texts())

    await agent.restart()
    await agent.say(level=api)
    assert model.last.raw.startswith(after.raw.removesuffix("]}"))


@pytest.mark.parametrize(
    ("runtime", "compacts"),
    [
        ({}, False),
        ({"compression": {"trigger_ratio": 0.5}}, True),
        ({"compression": {"trigger_ratio": 0.5, "min_tokens": 8000}}, False),
        ({"compression": {"trigger_ratio": 0.5}, "auto_compress": False}, False),
    ],
)
async def test_the_trigger(agent, model, runtime, compacts):
    agent.configure(**SMALL, runtime=runtime)
    model.play(Say("word " * 2000, input_tokens=6000))
    await agent.say("one")
    await agent.say("two")
    assert any(map(is_summary_request, model.requests)) == compacts
    assert model.last.said[-1] == "two"


async def test_a_higher_target_keeps_more_and_the_summary_can_come_from_another_level(agent, model):
    agent.configure(**SMALL, runtime={"compression": {"target_ratio": 0.6, "model_level": "chat_completions"}})
    model.play(*[bulky(f"step-{number}", 900 + 700 * number) for number in range(10)])
    await agent.say()
    assert [request.api for request in model.requests[-2:]] == ["chat_completions", "responses"]
    assert 4 <= len(model.last.results) < 8


async def test_a_failed_summary_loses_nothing(agent, model):
    agent.configure(**SMALL)
    model.play(Say("word " * 2000, input_tokens=8000), Status(400))
    await agent.say("one")
    await agent.say("two")
    assert model.last.said == ["one", "two"]
    assert agent.notices[-1].startswith("Carrying on without a summary.")


async def test_a_request_that_the_provider_finds_too_long_is_compacted_and_sent_again(agent, model):
    model.play(Say("word " * 9000, input_tokens=9000), Status(400, {"error": {"code": "context_length_exceeded"}}))
    await agent.say("one")
    await agent.say("two")
    assert model.last.said[0].startswith("<summary>") and model.last.said[1:] == ["two"]


async def test_rules_that_fill_the_window_do_not_cause_a_summary_at_each_step(agent, model):
    agent.configure(**SMALL)
    write("AGENTS.md", "rule " * 6000)
    model.play(*[Say(calls=[{}], input_tokens=8500)] * 4)
    await agent.say()
    assert not any(map(is_summary_request, model.requests))


@pytest.mark.parametrize("document", [{"mcpservers": {"a": {"command": "x"}}}, {"a": {"command": "x"}}])
def test_servers_under_another_key_are_a_warning(document):
    write(".agents/mcp.json", document)
    assert 'must look like {"servers"' in read_context(Path.cwd()).warnings[0]
