"""/rules, /skills and /mcp: what the model is told of the workspace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import short_path
from uv_agent.tui.language import Say
from uv_agent.tui.panels import FullPicker, Page, Rows, heading, table, warning_lines
from uv_agent.workspace.context import WorkspaceContext, read_context
from uv_agent.workspace.deeper_rules import DeeperRules
from uv_agent.workspace.rules import MAX_RULE_CHARACTERS
from uv_agent.workspace.servers import Server
from uv_agent.workspace.skills import Skill

_SKILL_CHARACTERS = 4 * MAX_RULE_CHARACTERS


async def show_rules(context: Context, _: str) -> None:
    say = context.app.say
    workspace = await read_workspace(context)
    context.app.push_screen(Page(say("Rules"), partial(_draw_rules, context.app, workspace)))


async def show_skills(context: Context, name: str) -> None:
    """Show the skill that is named. With a part of a name, or with none, ask which."""
    app = context.app
    say = app.say
    workspace = await read_workspace(context)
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
    workspace = await read_workspace(context)
    context.app.push_screen(Page(say("MCP servers"), partial(_draw_servers, context.app, workspace)))


async def read_workspace(context: Context) -> WorkspaceContext:
    engine = context.agent.engine
    return await in_background(partial(read_context, engine.workspace, engine.config.script_variables()))


def _skill_named(name: str, skills: Mapping[str, Skill]) -> Skill | None:
    for skill in skills.values():
        if skill.name.lower() == name.lower():
            return skill
    return None


def _server_rows(say: Say, server: Server) -> Rows:
    rows = []
    if server.description:
        rows.append((say("description"), server.description))
    if server.command:
        rows.append((say("command"), server.command))
    if server.host:
        rows.append((say("host"), server.host))
    rows.append((say("declared in"), short_path(server.path)))
    return rows


def _draw_rules(app: SafeApp, workspace: WorkspaceContext, width: int, ink: Ink) -> Sequence[Line]:
    say = app.say
    lines = warning_lines(map(app.translate, workspace.rule_warnings), width, ink)
    for rule in workspace.rules:
        lines += _draw_file(rule.path, rule.text, width, ink, first=not lines)
    if workspace.deeper_rules.may_exist:
        lines += heading(say("In subfolders"), first=not lines)
        lines += _draw_deeper_rules(say, workspace.deeper_rules, width, ink)
    if not lines:
        return plain(say("No rules. Write them in AGENTS.md, here or in ~/.agents."), width, ink.muted)
    return lines


def _draw_deeper_rules(say: Say, deeper: DeeperRules, width: int, ink: Ink) -> list[Line]:
    lines = [*plain(say("The model is told to read these before it works in their folders."), width, ink.muted)]
    for path in deeper.paths:
        lines += plain(path, width)
    if not deeper.complete:
        lines += plain(say("There may be more. The model is told to look for them."), width, ink.muted)
    return lines


def _draw_servers(app: SafeApp, workspace: WorkspaceContext, width: int, ink: Ink) -> Sequence[Line]:
    say = app.say
    lines = warning_lines(map(app.translate, workspace.server_file_warnings), width, ink)
    for server in workspace.servers.values():
        lines += heading(server.name, first=not lines)
        lines += table(_server_rows(say, server), width, ink)
        if server.disabled:
            lines += plain(say("Disabled, so not offered to the model."), width, ink.muted)
        elif server.problem:
            lines += plain(say("Not offered to the model: {}", app.translate(server.problem)), width, ink.warning)
        else:
            for warning in server.warnings:
                lines += plain(app.translate(warning), width, ink.warning)
    if not lines:
        return plain(say("No MCP servers. Declare them in .agents/mcp.json."), width, ink.muted)
    return lines


def _draw_file(path: Path, text: str, width: int, ink: Ink, *, first: bool) -> list[Line]:
    return [*heading(short_path(path), first=first), *code_lines(text.rstrip(), "markdown", width, ink)]
