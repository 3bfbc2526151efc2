"""/rules, /skills and /mcp: what the model is told of the workspace."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gentui.background import in_background
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.tui.context import Context
from uv_agent.tui.panels import FullPicker, Page, heading, table
from uv_agent.tui.welcome import short_path
from uv_agent.workspace.context import MAX_RULE_CHARACTERS, WorkspaceContext, read_context
from uv_agent_runtime.mcp_declarations import read_declarations


async def show_rules(context: Context, _: str) -> None:
    workspace = await _read(context)
    files = {rule.path: rule.text for rule in workspace.rules}
    nothing = context.app.say("No rules. Write them in AGENTS.md, here or in ~/.agents.")
    context.app.push_screen(Page(context.app.say("Rules"), partial(_draw_files, files, workspace.warnings, nothing)))


async def show_skills(context: Context, name: str) -> None:
    skills = (await _read(context)).skills
    if not skills:
        raise UsageError(context.app.say("No skills. Each is a file: .agents/skills/NAME/SKILL.md"))
    skill = next((skill for skill in skills.values() if skill.name.lower() == name.lower()), None)
    if name and not any(name.lower() in known.lower() for known in skills):
        raise UsageError(
            context.app.say("No skill is named {}", name), fix=context.app.say("Choose one of: {}", ", ".join(skills))
        )
    choices = [Choice(each.name, each, each.description) for each in skills.values()]
    if skill := skill or await context.app.push_screen_wait(FullPicker(context.app.say("Skills"), choices, query=name)):
        with skill.path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(4 * MAX_RULE_CHARACTERS)
        context.app.push_screen(Page(skill.name, partial(_draw_files, {skill.path: text}, [], "")))


async def show_servers(context: Context, _: str) -> None:
    workspace, say = await _read(context), context.app.say
    # A server's arguments and environment can hold secrets, so they stay in their file.
    commands = {name: read_declarations(server.path)[name].get("command") for name, server in workspace.servers.items()}

    def draw(width: int, ink: Ink) -> Sequence[Line]:
        lines = [line for warning in workspace.warnings for line in plain(warning, width, ink.warning)]
        for name, server in workspace.servers.items():
            rows = [
                (say("description"), server.description or "–"),
                (say("command"), commands[name] or "–"),
                (say("declared in"), short_path(server.path)),
            ]
            lines += [*heading(name, first=not lines), *table(rows, width, ink)]
        return lines or plain(say("No MCP servers. Declare them in .agents/mcp.json."), width, ink.muted)

    context.app.push_screen(Page(say("MCP servers"), draw))


async def _read(context: Context) -> WorkspaceContext:
    return await in_background(lambda: read_context(context.agent.engine.workspace))


def _draw_files(files: dict[Path, str], warnings: list[str], nothing: str, width: int, ink: Ink) -> Sequence[Line]:
    lines = [line for warning in warnings for line in plain(warning, width, ink.warning)]
    for path, text in files.items():
        lines += [*heading(short_path(path), first=not lines), *code_lines(text.rstrip(), "markdown", width, ink)]
    return lines or plain(nothing, width, ink.muted)
