"""AGENTS.md, CLAUDE.md and SKILL.md as people have them."""

import subprocess
from pathlib import Path

import pytest

from tests.uv_agent.harness import write
from tests.uv_agent.screens import opened
from tests.uv_agent.test_docs import example
from uv_agent.workspace import deeper_rules
from uv_agent.workspace.context import read_context


def loaded():
    return [rule.text for rule in read_context(Path.cwd()).rules]


@pytest.mark.parametrize("in_git", [True, False])
async def test_the_model_is_told_of_the_rules_below(agent, model, in_git):
    named = ["api/AGENTS.md", "docs/AGENTS.md", "web/CLAUDE.md", "api/v 1/agents.md"]
    for path in [*named, "api/CLAUDE.md", "docs/guide/agents.md", "node_modules/x/AGENTS.md", "gone/AGENTS.md"]:
        write(path, "DEEP-RULE")
    if in_git:
        write(".gitignore", "node_modules\nbuild\n")
        write("build/AGENTS.md", "DEEP-RULE")
        subprocess.run("git init -q && git add api gone", shell=True, check=True)
    Path("gone/AGENTS.md").unlink()
    await agent.say()
    [update] = model.last.context_updates
    section = update.partition("## rules in deeper folders\nBefore you work in a folder, read its rules")[2]
    assert section.split("\n")[1:-2] == [f"- {path}" for path in named]
    assert "DEEP-RULE" not in model.last.raw


def test_the_rules_in_a_submodule_are_named_beside_untracked_ones():
    write("lib/AGENTS.md", "rule")
    commit = "git -c user.name=A -c user.email=a@example.com commit -qm all"
    subprocess.run(f"git init -q && git add . && {commit}", shell=True, check=True, cwd="lib")
    subprocess.run("git init -q && git submodule -q add ./lib lib", shell=True, check=True)
    write("new/AGENTS.md", "rule")
    found = read_context(Path.cwd()).deeper_rules
    assert (found.paths, found.complete) == (["lib/AGENTS.md", "new/AGENTS.md"], True)


def test_a_long_list_and_a_large_tree_are_cut_and_say_so(monkeypatch):
    for number in range(41):
        write(f"p{number:02}/AGENTS.md", "rule")
    lines = read_context(Path.cwd()).sections()["rules in deeper folders"].split("\n")
    assert lines[-2] == "- p39/AGENTS.md" and lines[-1].startswith("Not all are listed")

    monkeypatch.setattr(deeper_rules, "_slow_searches", {})
    monkeypatch.setattr(deeper_rules, "_MAX_FOLDERS", 3)
    monkeypatch.setattr(deeper_rules, "_SLOW_SEARCH_SECONDS", 0)
    found = read_context(Path.cwd()).deeper_rules
    assert (found.paths, found.complete) == (["p00/AGENTS.md", "p01/AGENTS.md"], False)
    assert read_context(Path.cwd()).deeper_rules is found


def test_claude_md_is_read_where_there_is_no_agents_md():
    write("CLAUDE.md", "claude")
    write("AGENTS.local.md", "local")
    assert loaded() == ["claude", "local"]
    write("AGENTS.md", "agents")
    assert loaded() == ["agents", "local"]


def test_imports_are_read_once_and_stay_in_the_project(monkeypatch):
    write("repo/.git/HEAD", "")
    write("repo/AGENTS.md", "root")
    main = "@../AGENTS.md\nSee @docs/style.md. Not `@a.md`, me@a.md, @.env\n```\n@a.md\n```\n@../../out.md @absent.md"
    write("repo/app/CLAUDE.md", main)
    write("repo/app/docs/style.md", "style @../CLAUDE.md @more.md")
    write("repo/app/docs/more.md", "more")
    for path in ("out.md", "repo/app/a.md", "repo/app/.env"):
        write(path, "unwanted")
    monkeypatch.chdir("repo/app")
    assert loaded() == ["root", main, "style @../CLAUDE.md @more.md", "more"]
    outside, absent = read_context(Path.cwd()).warnings
    assert "@../../out.md" in outside and "is outside" in outside and "no such file" in absent


def test_links():
    write("CLAUDE.md", "shared")
    write(".env", "KEY=secret")
    links = {"AGENTS.md": "CLAUDE.md", "AGENTS.a.md": "AGENTS.md", "AGENTS.b.md": ".env", "AGENTS.c.md": "absent"}
    for name, target in links.items():
        Path(name).symlink_to(target)
    assert loaded() == ["shared"]
    not_markdown, broken = read_context(Path.cwd()).warnings
    assert "not Markdown" in not_markdown and "leads to no file" in broken


@pytest.mark.parametrize("neighbour", ["", "argument-hint: [a] [b]\n", "metadata:\n  description: other\n"])
@pytest.mark.parametrize(
    "written",
    [
        "Ship it.\n  Use when: it's #1",
        "Ship it.\nUse when: it's #1",
        "\n  Ship it. Use when: it's #1",
        ">-\n  Ship it.\n\n  Use when: it's #1",
        "| # A comment\n  Ship it.\n  Use when: it's #1",
        ">\nShip it.\nUse when: it's #1",
        '"Ship it.\\n\n  Use when: it\'s #1"',
        "'Ship it. Use when: it''s #1' # A comment",
        "'Ship it. Use when: it's #1'",
        "Ship it. Use when: it's #1 # A comment\n# Another",
    ],
)
def test_a_skills_description(written, neighbour):
    text = f'\ufeff---\nname: "ship"\ndescription: {written}\n{neighbour}---\nBody'
    write(".agents/skills/folder/SKILL.md", text.replace("\n", "\r\n"))
    assert read_context(Path.cwd()).skills["ship"].description == "Ship it. Use when: it's #1"


async def test_the_app_shows_what_the_model_is_told(shop):
    write("CLAUDE.md", "Be brief.")
    write("api/AGENTS.md", "DEEP-RULE")
    servers = {
        "web": {"url": "http://127.0.0.1:9/SECRET", "headers": {"A": "SECRET"}},
        "off": {"command": "x", "disabled": True},
        "keyed": {"url": "http://127.0.0.1:9", "headers": {"A": "${TEST_MODEL_KEY}"}},
    }
    write(".agents/mcp.json", {"servers": servers})
    async with opened() as ui:
        await ui.command("/rules", "~/shop/CLAUDE.md", "In subfolders", "api/AGENTS.md")
        await ui.close()
        await ui.command("/mcp", "127.0.0.1:9", "Disabled, so not offered", "model: TEST_MODEL_KEY holds")
        assert "SECRET" not in ui.screen()
        await ui.close()
        await ui.command("/context", "more rules  1 in subfolders", "MCP         web  ")


def test_the_manuals_examples_load(monkeypatch):
    monkeypatch.setenv("TICKETS_TOKEN", "x")
    write("AGENTS.md", example("uv-agent/context.md", "markdown"))
    write(".agents/skills/release/SKILL.md", example("uv-agent/context.md", "yaml"))
    write(".agents/mcp.json", example("uv-agent/context.md", "json"))
    context = read_context(Path.cwd())
    assert context.warnings == [] and "pytest -q" in context.rules[0].text
    assert context.skills["release"].description.endswith("tag a version.")
    assert [server.description for server in context.offered_servers] == ["The order database", ""]
