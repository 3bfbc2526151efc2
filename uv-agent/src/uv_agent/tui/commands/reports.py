"""/help, /status, /context and /models: pages that change nothing."""

from __future__ import annotations

from collections.abc import Sequence

from gentui.background import in_background
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui.tui.kit.draw.view import Draw
from gentui_core.redact import redact_url
from gentui_core.text import one_line
from uv_agent.config.layers import user_config_path
from uv_agent.engine.budget import estimate_text
from uv_agent.tui.context import Context
from uv_agent.tui.footer import meter
from uv_agent.tui.palette import MEANINGS
from uv_agent.tui.panels import Page, heading, table
from uv_agent.tui.welcome import short_path
from uv_agent.undo.git import UndoOff
from uv_agent.workspace.context import read_context

Rows = Sequence[tuple[str, object]]

KEYS = {
    "enter": "Break the line",
    "ctrl+j, ctrl+enter": "Send. During a turn, queue for the model's next step",
    "esc": "Clear the composer, or close the panel",
    "ctrl+c ctrl+c": "Stop the turn, or quit if there is none",
    "ctrl+p, /": "The commands",
    "ctrl+o": "Go back to a thread",
    "ctrl+s": "The thread, the model and the runner",
    "@": "Complete a file's path",
    "↑ ↓": "Earlier messages, in an empty composer",
    "tab": "Go to the script that waits for approval",
    "shift+tab": "Go back through the cards; enter expands one",
    "pgup pgdn": "Scroll; ctrl+home and ctrl+end go to the ends",
}


def show_help(context: Context, _: str) -> None:
    keys = [(key.ljust(20), context.app.say(meaning)) for key, meaning in KEYS.items()]
    commands = [(usage, context.app.say(meaning)) for usage, meaning in MEANINGS.items()]
    context.app.push_screen(
        Page(
            context.app.say("Help"),
            _sections({context.app.say("Keys"): keys, context.app.say("Commands"): commands}, keys=True),
        )
    )


async def show_status(context: Context, _: str) -> None:
    agent, say = context.agent, context.app.say
    engine, route, usage = agent.engine, agent.route, agent.session.usage
    runner = engine.config.settings.runner
    try:
        await in_background(engine.snapshots.check)
        undo = say("on")
    except UndoOff as off:
        undo = f"{say('off')}. {off.detail}"
    thread: Rows = [
        ("id", agent.session.thread_id),
        (say("title"), one_line(agent.title) or "–"),
        (say("folder"), short_path(engine.workspace)),
        (say("stored in"), short_path(engine.project)),
        (say("tokens"), say("{} in, {} out, since it was opened", f"{usage.input or 0:,}", f"{usage.output or 0:,}")),
    ]
    model: Rows = [(say("level"), say("none"))]
    if route:
        model = [
            (say("level"), route.level),
            (say("model"), f"{route.model.model} · {route.model.api}"),
            (say("provider"), f"{route.model.provider} · {redact_url(route.provider.base_url)}"),
            (say("context"), _used(context, route.model.context_window_tokens)),
        ]
    scripts: Rows = [
        (say("approval"), engine.approval),
        (say("undo"), undo),
        (say("timeout"), f"{runner.default_timeout_s:g} s"),
        (say("runs"), len(agent.runs)),
    ]
    context.app.push_screen(
        Page(say("Status"), _sections({say("Thread"): thread, say("Model"): model, say("Runner"): scripts}))
    )


async def show_context(context: Context, _: str) -> None:
    engine, say = context.agent.engine, context.app.say
    window = engine.config.route(engine.level).model.context_window_tokens
    workspace, runtime = await in_background(lambda: read_context(engine.workspace)), engine.config.settings.runtime
    trigger = max(int(runtime.compression.trigger_ratio * window), runtime.compression.min_tokens)
    target = int(runtime.compression.target_ratio * window)
    compaction = say("at {} tokens, down to about {}", f"{trigger:,}", f"{target:,}")
    budget: Rows = [
        (say("used"), _used(context, window)),
        (say("free"), f"{max(window - context.agent.used_tokens, 0):,}"),
        (say("compaction"), compaction if runtime.auto_compress else say("off")),
    ]
    loaded: Rows = [
        *(
            (say("rules"), f"{short_path(rule.path)} · ~{estimate_text(rule.text):,} {say('tokens')}")
            for rule in workspace.rules
        ),
        *[(say("rules"), say("none"))] * (not workspace.rules),
        (say("skills"), ", ".join(workspace.skills) or say("none")),
        ("MCP", ", ".join(workspace.servers) or say("none")),
        *((say("warning"), warning) for warning in workspace.warnings),
    ]
    body = _sections({say("Budget"): budget, say("From the workspace"): loaded})
    context.app.push_screen(
        Page(say("Context"), lambda w, ink: [Line(meter(context.agent, min(w - 14, 60), ink)), BLANK, *body(w, ink)])
    )


def show_models(context: Context, _: str) -> None:
    settings, say = context.agent.engine.config.settings, context.app.say
    body = _sections(
        {
            name: [
                (say("model"), f"{model.model} · {model.api}"),
                (say("provider"), f"{model.provider} · {redact_url(settings.providers[model.provider].base_url)}"),
                (say("context"), f"{model.context_window_tokens:,}"),
                (say("levels"), ", ".join(key for key, level in settings.levels.items() if level.model == name) or "–"),
            ]
            for name, model in settings.models.items()
        }
    )
    note = say("To add or change a model, edit {}. /level chooses among the levels.", short_path(user_config_path()))
    context.app.push_screen(
        Page(say("Models"), lambda width, ink: [*plain(note, width, ink.muted), BLANK, *body(width, ink)])
    )


def _used(context: Context, window: int) -> str:
    words = (
        "{} of {} tokens, by our estimate" if context.agent.estimated else "{} of {} tokens, by the provider's count"
    )
    return context.app.say(words, f"{context.agent.used_tokens:,}", f"{window:,}")


def _sections(sections: dict[str, Rows], *, keys: bool = False) -> Draw:
    def draw(width: int, ink: Ink) -> list[Line]:
        lines: list[Line] = []
        for title, rows in sections.items():
            lines += [*heading(title, first=not lines), *table(rows, width, ink, keys=keys, at_least=12)]
        return lines

    return draw
