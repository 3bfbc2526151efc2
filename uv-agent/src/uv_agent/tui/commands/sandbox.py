"""/sandbox: what scripts can touch, and choosing that until the app quits."""

from __future__ import annotations

from functools import partial
from typing import cast

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.config.schema import SandboxMode
from uv_agent.sandbox.sandbox import Sandbox
from uv_agent.sandbox.status import GAPS, SandboxStatus
from uv_agent.sandbox.telling import warnings_for
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import short_path
from uv_agent.tui.language import Say
from uv_agent.tui.panels import FullPicker, Page, Rows, heading, table, warning_lines


async def choose_sandbox(context: Context, mode: str) -> None:
    """Use the mode that is named. With none, show what holds, and offer to change it."""
    app = context.app
    say = app.say
    sandbox = context.agent.engine.sandbox
    if not mode:
        status = await in_background(sandbox.status)
        page = Page(say("Sandbox"), partial(_draw, app, sandbox, status), more=say("change"))
        if not await app.push_screen_wait(page):
            return
        modes = _modes(say)
        choices = [Choice(name, name, meaning) for name, meaning in modes.items()]
        mode = await app.push_screen_wait(FullPicker(say("Sandbox"), choices, start=list(modes).index(status.mode)))
    if mode:
        await _set_mode(context, mode.lower())


def _modes(say: Say) -> dict[str, str]:
    return {
        "workspace": say("Scripts write only to this folder and a temp folder."),
        "read-only": say("Scripts write only to a temp folder."),
        "off": say("Scripts write wherever you can."),
    }


async def _set_mode(context: Context, mode: str) -> None:
    say = context.app.say
    engine = context.agent.engine
    modes = _modes(say)
    if mode not in modes:
        raise UsageError(say("Choose one of: {}", ", ".join(modes)))
    engine.sandbox.choose(cast(SandboxMode, mode))
    status = await in_background(engine.sandbox.status)
    notice = context.agent.session.conversation.notice
    if not status.why_not:
        notice(modes[mode])
    warnings = warnings_for(status)
    engine.new_warnings(warnings)  # So the next turn does not repeat them.
    for warning in warnings:
        notice(warning, "warning")
    if context.agent.chat.busy or engine.processes.running:
        notice(say("What is running now keeps the sandbox that it started in."))


def _draw(app: SafeApp, sandbox: Sandbox, status: SandboxStatus, width: int, ink: Ink) -> list[Line]:
    say = app.say
    lines = table(_rows(say, sandbox, status), width, ink)
    if status.why_not:
        return [*lines, BLANK, *warning_lines(map(app.translate, warnings_for(status)), width, ink)]
    if not status.holds or status.mode == "off":
        return lines
    lines += heading(say("Not guarded"))
    lines += plain(say("A script can read your files, apart from uv-agent's keys."), width)
    if status.mode == "workspace":
        lines += plain(say("What it writes in this folder is not confined when you run it yourself."), width)
    return lines + warning_lines([say(GAPS[gap]) for gap in status.gaps], width, ink)


def _rows(say: Say, sandbox: Sandbox, status: SandboxStatus) -> Rows:
    if not status.holds:
        return [(say("mode"), "off"), (say("writes to"), say("anywhere that you can")), (say("network"), say("on"))]
    rows = [(say("mode"), status.mode), (say("writes to"), _places(say, sandbox, status))]
    if status.mode == "workspace" and not status.is_fallback:
        rows.append((say("but not to"), ".git, .uv-agent, .agents"))
    rows.append((say("network"), say("on") if status.network else say("off")))
    rows.append((say("enforced by"), _method(say, status)))
    return rows


def _places(say: Say, sandbox: Sandbox, status: SandboxStatus) -> str:
    if status.mode == "off":
        return say("anywhere that you can")
    roots = [short_path(root) for root in sandbox.writable_roots(status.mode)]
    return "\n".join([*roots, say("a temp folder, which is removed when you quit")])


def _method(say: Say, status: SandboxStatus) -> str:
    if status.is_fallback:
        return say("Landlock alone, since namespaces are blocked here")
    if status.support and status.support.landlock_version:
        return say("namespaces and Landlock")
    return say("namespaces")
