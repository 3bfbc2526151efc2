"""/level and /approval, which hold until the app quits, and /config, which writes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.config.layers import file_to_edit, save_setting
from uv_agent.tui.context import Context
from uv_agent.tui.language import LANGUAGES
from uv_agent.tui.panels import FullPicker, Page, heading
from uv_agent.tui.welcome import short_path


def choose_level(context: Context, name: str) -> Awaitable[None] | None:
    engine = context.agent.engine
    if not name:
        return _pick_then(
            context, choose_level, context.app.say("Level"), _levels(context), engine.config.route(engine.level).level
        )
    spelt = next((level for level in engine.config.settings.levels if level.lower() == name.lower()), name)
    route = engine.config.route(name if name in engine.config.settings.levels else spelt)
    engine.level = route.level
    context.agent.session.conversation.notice(
        context.app.say("The level is {} ({}) from the next turn.", route.level, route.model.model)
    )
    return None


def choose_approval(context: Context, mode: str) -> Awaitable[None] | None:
    engine, modes = context.agent.engine, _approvals(context)
    if not mode:
        return _pick_then(context, choose_approval, context.app.say("Approval"), modes, engine.approval)
    if mode.lower() not in modes:
        raise UsageError(context.app.say("Choose one of: {}", ", ".join(modes)))
    engine.chosen_approval = "ask" if mode.lower() == "ask" else "auto"
    context.agent.session.conversation.notice(modes[engine.approval])
    return None


async def edit_config(context: Context, _: str) -> None:
    """The files are read again first, so this is also how an edit made elsewhere comes into force."""
    say, engine, row = context.app.say, context.agent.engine, 0
    await _reload_config(context)
    while True:
        settings = engine.config.settings
        themes = {
            name: say("dark" if theme.dark else "light") for name, theme in sorted(context.app.available_themes.items())
        }
        editable: dict[tuple[str, str], tuple[Any, Mapping[Any, str]]] = {
            ("runtime", "default_level"): (engine.config.default_level, _levels(context)),
            ("ui", "language"): (settings.ui.language, {code: say(name) for code, name in LANGUAGES.items()}),
            ("runtime", "auto_compress"): (
                settings.runtime.auto_compress,
                {True: say("Summarise when the context fills"), False: say("Never summarise")},
            ),
            ("runner", "approval"): (settings.runner.approval, _approvals(context)),
            ("ui", "theme"): (context.app.theme, themes),
        }
        choices = [Choice(key[1], key, _spelt(value)) for key, (value, _) in editable.items()]
        choices.append(Choice(say("Sources and the merged config"), (), say("secrets hidden"), "sources"))
        key = await context.app.push_screen_wait(FullPicker(say("Config"), choices, start=row))
        if key is None:
            return
        row = [choice.value for choice in choices].index(key)
        if not key:
            await context.app.push_screen_wait(
                Page(say("Config"), lambda width, ink: _draw_config(context, width, ink))
            )
        elif (value := await _pick(context, key[1], editable[key][1], editable[key][0])) is not None:
            await _save(context, key, value)


async def _save(context: Context, key: tuple[str, str], value: Any) -> None:
    engine = context.agent.engine
    # A level that only this project has must not become the default of every other.
    path = file_to_edit(engine.config.layers, key, *[("levels", value)] * (key[1] == "default_level"))
    save_setting(path, key, value)
    if key[1] == "default_level":
        engine.level = None
    elif key[1] == "approval":
        engine.chosen_approval = None
    await _reload_config(context)
    context.app.notify(context.app.say("Saved in {}", short_path(path)), timeout=3)


async def _reload_config(context: Context) -> None:
    await context.agent.reload_config()
    context.apply_config()


def _draw_config(context: Context, width: int, ink: Ink) -> Sequence[Line]:
    config = context.agent.engine.config
    sources = ["defaults", *(short_path(layer.source) for layer in config.layers)]
    return [
        *heading(context.app.say("Sources, weakest first"), first=True),
        *plain("\n".join(f"{number}. {source}" for number, source in enumerate(sources, 1)), width),
        *(line for warning in config.warnings for line in plain(warning, width, ink.warning)),
        *heading(context.app.say("Merged")),
        *code_lines(context.agent.engine.scrub(pretty(config.redacted())), "json", width, ink),
    ]


def _levels(context: Context) -> dict[str, str]:
    models = {
        name: context.agent.engine.config.route(name).model for name in context.agent.engine.config.settings.levels
    }
    return {name: f"{model.model} · {model.provider}" for name, model in models.items()}


def _approvals(context: Context) -> dict[str, str]:
    return {
        "ask": context.app.say("Each script waits for your approval."),
        "auto": context.app.say("Scripts run without asking."),
    }


async def _pick(context: Context, title: str, options: Mapping[Any, str], current: Any) -> Any:
    choices = [Choice(_spelt(value) + " ✓" * (value == current), value, detail) for value, detail in options.items()]
    start = list(options).index(current) if current in options else 0
    return await context.app.push_screen_wait(FullPicker(title, choices, start=start))


async def _pick_then(
    context: Context, command: Callable[[Context, str], object], title: str, options: Mapping[str, str], current: str
) -> None:
    if value := await _pick(context, title, options, current):
        command(context, value)


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value or "")
