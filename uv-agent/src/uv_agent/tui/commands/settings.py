"""/level, /approval and /raw, which hold until the app quits, and /config, which writes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.data import pretty
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.config.layers import file_to_edit, save_setting
from uv_agent.config.load import Config
from uv_agent.engine.engine import Engine
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import short_path
from uv_agent.tui.language import LANGUAGES, Say
from uv_agent.tui.panels import FullPicker, Page, heading, warning_lines

_DEFAULT_LEVEL = ("runtime", "default_level")
_APPROVAL = ("runner", "approval")
# The value of the last choice in /config, which shows the config and edits nothing.
_SHOW_SOURCES = object()


@dataclass(frozen=True)
class _Setting:
    """A setting that /config can change."""

    key: tuple[str, str]
    """Its section and its name."""
    value: Any
    options: Mapping[Any, str]
    """The values that it can take, each with its meaning."""

    @property
    def name(self) -> str:
        return self.key[1]


def choose_level(context: Context, name: str) -> Awaitable[None] | None:
    """Use the level that is named, or else ask for one."""
    if name:
        _set_level(context, name)
        return None
    app = context.app
    engine = context.agent.engine
    engine.config.route()  # With no model, this says what to write.
    levels = _level_options(engine.config)
    current = context.agent.route.level if context.agent.route else ""
    return _pick_then(app, app.say("Level"), levels, current, partial(_set_level, context))


def toggle_raw(context: Context, _: str) -> None:
    raw = not context.view.settings.raw_replies
    context.view.show_raw_replies(raw)
    say = context.app.say
    context.app.notify(say("Replies are shown as they were sent.") if raw else say("Replies are formatted."))


def choose_approval(context: Context, mode: str) -> Awaitable[None] | None:
    """Use the approval mode that is named, or else ask for one."""
    if mode:
        _set_approval(context, mode)
        return None
    app = context.app
    modes = _approval_options(app.say)
    current = context.agent.engine.approval
    return _pick_then(app, app.say("Approval"), modes, current, partial(_set_approval, context))


async def edit_config(context: Context, _: str) -> None:
    """List the settings, and save each that the user changes, until they close the list.

    The files are read again first, so this is also how an edit made elsewhere comes into force.
    """
    app = context.app
    engine = context.agent.engine
    await _reload_config(context)
    row = 0
    while True:
        choices = _config_choices(app, engine.config)
        chosen = await app.push_screen_wait(FullPicker(app.say("Config"), choices, start=row))
        if chosen is None:
            return
        row = [choice.value for choice in choices].index(chosen)
        if chosen is _SHOW_SOURCES:
            await app.push_screen_wait(Page(app.say("Config"), partial(_draw_config, app, engine)))
        else:
            await _edit_setting(context, chosen)


def _set_level(context: Context, name: str) -> None:
    agent = context.agent
    config = agent.engine.config
    route = config.route(_match_in_any_case(name, config.settings.levels))
    agent.use_level(route.level, in_every_thread=True)
    words = context.app.say("The level is {} ({}) from the next turn.", route.level, route.model.model)
    agent.session.conversation.notice(words)


def _match_in_any_case(name: str, known_names: Collection[str]) -> str:
    """The known name that differs from `name` only in letter case, unless `name` is one itself or there is none."""
    if name not in known_names:
        for known in known_names:
            if known.lower() == name.lower():
                return known
    return name


def _set_approval(context: Context, mode: str) -> None:
    agent = context.agent
    say = context.app.say
    modes = _approval_options(say)
    if mode.lower() not in modes:
        raise UsageError(say("Choose one of: {}", ", ".join(modes)))
    agent.engine.choose_approval("ask" if mode.lower() == "ask" else "auto")
    agent.session.conversation.notice(modes[agent.engine.approval])


def _config_choices(app: SafeApp, config: Config) -> list[Choice]:
    say = app.say
    settings = config.settings
    languages = {code: say(name) for code, name in LANGUAGES.items()}
    compression = {True: say("Summarise when the context fills"), False: say("Never summarise")}
    sending = {True: say("Enter sends, and Esc stops"), False: say("Ctrl+J sends, and Enter starts a new line")}
    editable = [
        _Setting(_DEFAULT_LEVEL, config.default_level, _level_options(config)),
        _Setting(("ui", "language"), settings.ui.language, languages),
        _Setting(("runtime", "auto_compress"), settings.runtime.auto_compress, compression),
        _Setting(_APPROVAL, settings.runner.approval, _approval_options(say)),
        _Setting(("ui", "theme"), app.theme, _theme_options(app)),
        _Setting(("ui", "enter_sends"), settings.ui.enter_sends, sending),
    ]
    choices = [Choice(setting.name, setting, _label_of(setting.value)) for setting in editable]
    sources = Choice(say("Sources and the merged config"), _SHOW_SOURCES, say("secrets hidden"), keywords="sources")
    return [*choices, sources]


async def _edit_setting(context: Context, setting: _Setting) -> None:
    """Ask for a setting's new value, save it, and put it into force in place of any /level or /approval."""
    app = context.app
    engine = context.agent.engine
    value = await _pick(app, setting.name, setting.options, setting.value)
    if value is None:
        return
    keys = [setting.key]
    if setting.key == _DEFAULT_LEVEL:
        # A level that only this project has must not become the default of every other.
        keys.append(("levels", value))
    path = file_to_edit(engine.config.layers, *keys)
    save_setting(path, setting.key, value)
    if setting.key == _DEFAULT_LEVEL:
        context.agent.use_level(value, in_every_thread=False)
    elif setting.key == _APPROVAL:
        engine.choose_approval(None)
    await _reload_config(context)
    app.notify(app.say("Saved in {}", short_path(path)), timeout=3)


async def _reload_config(context: Context) -> None:
    await context.agent.reload_config()
    context.apply_config()


def _draw_config(app: SafeApp, engine: Engine, width: int, ink: Ink) -> Sequence[Line]:
    say = app.say
    config = engine.config
    sources = [say("defaults"), *(app.translate(short_path(layer.source)) for layer in config.layers)]
    numbered = "\n".join(f"{number}. {source}" for number, source in enumerate(sources, 1))
    merged = engine.scrub(pretty(config.redacted()))
    return [
        *heading(say("Sources, weakest first"), first=True),
        *plain(numbered, width),
        *warning_lines(map(app.translate, config.warnings), width, ink),
        *heading(say("Merged")),
        *code_lines(merged, "json", width, ink),
    ]


def _level_options(config: Config) -> dict[str, str]:
    options = {}
    for name in config.settings.levels:
        model = config.route(name).model
        options[name] = f"{model.model} · {model.provider}"
    return options


def _approval_options(say: Say) -> dict[str, str]:
    return {"ask": say("Each script waits for your approval."), "auto": say("Scripts run without asking.")}


def _theme_options(app: SafeApp) -> dict[str, str]:
    options = {}
    for name, theme in sorted(app.available_themes.items()):
        options[name] = app.say("dark") if theme.dark else app.say("light")
    return options


async def _pick(app: SafeApp, title: str, options: Mapping[Any, str], current: Any) -> Any:
    """Ask for one of `options`, starting on the current one. Returns None if the user chooses none."""
    choices = []
    start = 0
    for index, (value, meaning) in enumerate(options.items()):
        label = _label_of(value)
        if value == current:
            label += " ✓"
            start = index
        choices.append(Choice(label, value, meaning))
    return await app.push_screen_wait(FullPicker(title, choices, start=start))


async def _pick_then(
    app: SafeApp, title: str, options: Mapping[str, str], current: str, apply: Callable[[str], None]
) -> None:
    value = await _pick(app, title, options, current)
    if value:
        apply(value)


def _label_of(value: object) -> str:
    """Write a setting's value as the config file would, without quotes."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)
