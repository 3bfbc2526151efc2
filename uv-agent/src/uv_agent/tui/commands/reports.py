"""/help, /status, /context and /models: pages that change nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui_core.redact import redact_url
from gentui_core.spans.prices import format_cost
from gentui_core.spans.tokens import sum_tokens
from gentui_core.text import file_size, one_line
from uv_agent.config.layers import user_config_path
from uv_agent.config.schema import Model, Provider, Settings
from uv_agent.disk_use import DiskUse, disk_use
from uv_agent.engine.budget import estimate_text
from uv_agent.engine.engine import Engine
from uv_agent.providers.charges import Charge
from uv_agent.tui.agent import Agent
from uv_agent.tui.commands.workspace import read_workspace
from uv_agent.tui.context import Context
from uv_agent.tui.footer import meter
from uv_agent.tui.formatting import short_path
from uv_agent.tui.keys import KEYS_BY_PLACE, key_meanings
from uv_agent.tui.language import Say
from uv_agent.tui.palette import MEANINGS
from uv_agent.tui.panels import Page, Rows, heading, table
from uv_agent.tui.script_runs import runs_since_start
from uv_agent.undo.git import UndoOff
from uv_agent.workspace.context import WorkspaceContext
from uv_agent.workspace.deeper_rules import DeeperRules

# The keys are padded, so that their meanings line up with those of the commands.
_KEY_CELLS = 20
_MIN_NAME_CELLS = 12
_WIDEST_METER = 60
_METER_FIGURES_CELLS = 14


def show_help(context: Context, _: str) -> None:
    say = context.app.say
    keys = key_meanings(enter_sends=context.composer.enter_sends)
    sections = {
        say("Keys"): [(key.ljust(_KEY_CELLS), say(meaning)) for key, meaning in keys.items()],
        say("Commands"): [(say(usage), say(meaning)) for usage, meaning in MEANINGS.items()],
    }
    for place, local_keys in KEYS_BY_PLACE.items():
        sections[say(place)] = [(key.ljust(_KEY_CELLS), say(meaning)) for key, meaning in local_keys.items()]
    context.app.push_screen(Page(say("Help"), partial(_draw_sections, sections, names_are_keys=True)))


async def show_status(context: Context, _: str) -> None:
    agent = context.agent
    say = context.app.say
    undo = await _undo_status(context.app, agent.engine)
    disk = await in_background(lambda: disk_use(agent.engine.project))
    charges = list(agent.charges)
    costs = await in_background(lambda: [charge.cost for charge in charges])
    limit = agent.engine.config.settings.runtime.max_cost
    sections = {
        say("Thread"): [*_thread_rows(say, agent, disk), *_usage_rows(say, charges, costs, limit)],
        say("Model"): _route_rows(say, agent),
        say("Runner"): _runner_rows(say, agent, undo),
    }
    context.app.push_screen(Page(say("Status"), partial(_draw_sections, sections)))


async def show_context(context: Context, _: str) -> None:
    """Show how full the model's context is, and what the workspace puts in it."""
    agent = context.agent
    say = context.app.say
    window = agent.choose_route().route.model.context_window_tokens
    workspace = await read_workspace(context)
    sections = {
        say("Budget"): _budget_rows(say, agent, window),
        say("From the workspace"): _workspace_rows(context.app, workspace),
    }

    def draw(width: int, ink: Ink) -> list[Line]:
        cells = min(width - _METER_FIGURES_CELLS, _WIDEST_METER)
        return [Line(meter(agent, cells, ink)), BLANK, *_draw_sections(sections, width, ink)]

    context.app.push_screen(Page(say("Context"), draw))


def show_models(context: Context, _: str) -> None:
    say = context.app.say
    settings = context.agent.engine.config.settings
    sections = {name: _configured_model_rows(say, settings, name) for name in settings.models}
    note = say("To add or change a model, edit {}. /level chooses among the levels.", short_path(user_config_path()))

    def draw(width: int, ink: Ink) -> list[Line]:
        return [*plain(note, width, ink.muted), BLANK, *_draw_sections(sections, width, ink)]

    context.app.push_screen(Page(say("Models"), draw))


async def _undo_status(app: SafeApp, engine: Engine) -> str:
    try:
        await in_background(engine.snapshots.check)
    except UndoOff as off:
        return f"{app.say('off')}. {app.translate(off.detail)}"
    return app.say("on")


def _thread_rows(say: Say, agent: Agent, disk: DiskUse) -> Rows:
    sizes = say("{} of snapshots, {} of logs; see uv-agent prune", file_size(disk.snapshots), file_size(disk.logs))
    return [
        ("id", agent.session.thread_id),
        (say("title"), one_line(agent.title) or "–"),
        (say("folder"), short_path(agent.engine.workspace)),
        (say("stored in"), short_path(agent.engine.project)),
        (say("on disk"), sizes),
    ]


def _usage_rows(say: Say, charges: Sequence[Charge], costs: Sequence[float | None], limit: float | None) -> Rows:
    """The rows about the requests since the thread was opened, nested agents' and the summariser's included."""
    tokens = sum_tokens(charge.tokens for charge in charges)
    counts = say("{} in, {} out, since you opened the thread", f"{tokens.input or 0:,}", f"{tokens.output or 0:,}")
    rows = [(say("tokens"), counts)]
    if tokens.input:
        cached = tokens.cached or 0
        rows.append((say("cached"), say("{} of the input tokens ({})", f"{cached:,}", f"{cached / tokens.input:.0%}")))
    rows.append((say("cost"), _total_cost(say, charges, costs)))
    if limit is not None:
        rows.append((say("limit"), say("{} for each turn", format_cost(limit))))
    return rows


def _total_cost(say: Say, charges: Sequence[Charge], costs: Sequence[float | None]) -> str:
    """Add up the costs, or say why that cannot be done."""
    if not charges:
        return say("nothing yet")
    total = 0.0
    for charge, cost in zip(charges, costs, strict=True):
        if cost is not None:
            total += cost
        elif charge.tokens.input is None:
            return say("unknown: {} gave no token counts", charge.route.model.provider)
        else:
            return say("unknown: {} has no price in the config", charge.route.model.model)
    return format_cost(total)


def _route_rows(say: Say, agent: Agent) -> Rows:
    """The rows about the model that the next turn will use."""
    route = agent.route
    if route is None:
        return [(say("level"), say("none"))]
    return [
        (say("level"), route.level),
        *_model_rows(say, route.model, route.provider),
        (say("context"), _tokens_used(say, agent, route.model.context_window_tokens)),
    ]


def _runner_rows(say: Say, agent: Agent, undo: str) -> Rows:
    timeout = agent.engine.config.settings.runner.default_timeout_s
    sandbox = agent.engine.sandbox.last_status
    return [
        (say("sandbox"), sandbox.mode if sandbox.holds else "off"),
        (say("approval"), agent.engine.approval),
        (say("undo"), undo),
        (say("timeout"), say("{} s", f"{timeout:g}")),
        (say("runs"), len(runs_since_start(agent.runs))),
    ]


def _budget_rows(say: Say, agent: Agent, window: int) -> Rows:
    runtime = agent.engine.config.settings.runtime
    compaction = say("off")
    if runtime.auto_compress:
        trigger = max(int(runtime.compression.trigger_ratio * window), runtime.compression.min_tokens)
        target = int(runtime.compression.target_ratio * window)
        compaction = say("at {} tokens, down to about {}", f"{trigger:,}", f"{target:,}")
    free = max(window - agent.used_tokens, 0)
    return [
        (say("used"), _tokens_used(say, agent, window)),
        (say("free"), f"{free:,}"),
        (say("compaction"), compaction),
    ]


def _workspace_rows(app: SafeApp, workspace: WorkspaceContext) -> Rows:
    say = app.say
    rows = []
    for rule in workspace.rules:
        rows.append((say("rules"), f"{short_path(rule.path)} · ~{estimate_text(rule.text):,} {say('tokens')}"))
    if not workspace.rules:
        rows.append((say("rules"), say("none")))
    if workspace.deeper_rules.may_exist:
        rows.append((say("more rules"), _deeper_rules_summary(say, workspace.deeper_rules)))
    rows.append((say("skills"), ", ".join(workspace.skills) or say("none")))
    rows.append(("MCP", ", ".join(server.name for server in workspace.offered_servers) or say("none")))
    for warning in workspace.warnings:
        rows.append((say("warning"), app.translate(warning)))
    return rows


def _deeper_rules_summary(say: Say, deeper: DeeperRules) -> str:
    count = str(len(deeper.paths))
    if not deeper.complete:
        count += "+"
    return say("{} in subfolders, read when needed; see /rules", count)


def _configured_model_rows(say: Say, settings: Settings, name: str) -> Rows:
    model = settings.models[name]
    levels = [level_name for level_name, level in settings.levels.items() if level.model == name]
    return [
        *_model_rows(say, model, settings.providers[model.provider]),
        (say("context"), f"{model.context_window_tokens:,}"),
        (say("levels"), ", ".join(levels) or "–"),
    ]


def _model_rows(say: Say, model: Model, provider: Provider) -> Rows:
    return [
        (say("model"), f"{model.model} · {model.api}"),
        (say("provider"), f"{model.provider} · {redact_url(provider.base_url)}"),
    ]


def _tokens_used(say: Say, agent: Agent, window: int) -> str:
    used = f"{agent.used_tokens:,}"
    total = f"{window:,}"
    if agent.estimated:
        return say("{} of {} tokens, by our estimate", used, total)
    return say("{} of {} tokens, by the provider's count", used, total)


def _draw_sections(sections: Mapping[str, Rows], width: int, ink: Ink, *, names_are_keys: bool = False) -> list[Line]:
    """Draw a table under each title."""
    lines: list[Line] = []
    for title, rows in sections.items():
        lines += heading(title, first=not lines)
        lines += table(rows, width, ink, names_are_keys=names_are_keys, min_name_cells=_MIN_NAME_CELLS)
    return lines
