"""/rules, /skills and /mcp: what the model is told of the workspace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from gentui.background import in_background
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import short_path
from uv_agent.tui.language import Say
from uv_agent.tui.panels import FullPicker, Page, Rows, heading, table, warning_lines
from uv_agent.workspace.context import MAX_RULE_CHARACTERS, Capability, WorkspaceContext, read_context
from uv_agent_runtime.mcp_declarations import read_declarations

_SKILL_CHARACTERS = 4 * MAX_RULE_CHARACTERS


async def show_rules(context: Context, _: str) -> None:
    say = context.app.say
    workspace = await _read_workspace(context)
    context.app.push_screen(Page(say("Rules"), partial(_draw_rules, say, workspace)))


async def show_skills(context: Context, name: str) -> None:
    """Show the skill that is named. With a part of a name, or with none, ask which."""
    app = context.app
    say = app.say
    workspace = await _read_workspace(context)
    skills = workspace.skills
    if not skills:
        raise UsageError(say("No skills. Each is a file: .agents/skills/NAME/SKILL.md"))
    if not any(name.lower() in known.lower() for known in skills):
        raise UsageError(say("No skill is named {}", name), fix=say("Choose one of: {}", ", ".join(skills)))
    skill = _skill_named(name, skills)
    if skill is None:
        choices = [Choice(each.name, each, each.description) for each in skills.values()]
        skill = await app.push_screen_wait(FullPicker(say("Skills"), choices, query=name))
    if skill is None:
        return
    with skill.path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_SKILL_CHARACTERS)
    app.push_screen(Page(skill.name, partial(_draw_file, skill.path, text, first=True)))


async def show_servers(context: Context, _: str) -> None:
    say = context.app.say
    workspace = await _read_workspace(context)
    servers = {name: _server_rows(say, name, server) for name, server in workspace.servers.items()}
    context.app.push_screen(Page(say("MCP servers"), partial(_draw_servers, say, servers, workspace.warnings)))


async def _read_workspace(context: Context) -> WorkspaceContext:
    return await in_background(partial(read_context, context.agent.engine.workspace))


def _skill_named(name: str, skills: Mapping[str, Capability]) -> Capability | None:
    for skill in skills.values():
        if skill.name.lower() == name.lower():
            return skill
    return None


def _server_rows(say: Say, name: str, server: Capability) -> Rows:
    """The rows about an MCP server. Its arguments and environment can hold secrets, so they stay in their file."""
    command = read_declarations(server.path)[name].get("command")
    return [
        (say("description"), server.description or "–"),
        (say("command"), command or "–"),
        (say("declared in"), short_path(server.path)),
    ]


def _draw_rules(say: Say, workspace: WorkspaceContext, width: int, ink: Ink) -> Sequence[Line]:
    lines = warning_lines(workspace.warnings, width, ink)
    for rule in workspace.rules:
        lines += _draw_file(rule.path, rule.text, width, ink, first=not lines)
    if not lines:
        return plain(say("No rules. Write them in AGENTS.md, here or in ~/.agents."), width, ink.muted)
    return lines


def _draw_servers(say: Say, servers: Mapping[str, Rows], warnings: list[str], width: int, ink: Ink) -> Sequence[Line]:
    lines = warning_lines(warnings, width, ink)
    for name, rows in servers.items():
        lines += heading(name, first=not lines)
        lines += table(rows, width, ink)
    if not lines:
        return plain(say("No MCP servers. Declare them in .agents/mcp.json."), width, ink.muted)
    return lines


def _draw_file(path: Path, text: str, width: int, ink: Ink, *, first: bool) -> list[Line]:
    return [*heading(short_path(path), first=first), *code_lines(text.rstrip(), "markdown", width, ink)]
