"""`uv-agent` with no subcommand."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui.tui.kit.terminal import require_terminal, run_app
from gentui.tui.kit.translations import Translations
from gentui_core.command import FAILED, WRONG_USAGE
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import visible
from uv_agent.config.layers import Layer, UntrustedFolder, merge, read_layers, trust_store
from uv_agent.tui.agent import Options
from uv_agent.tui.app import AgentApp
from uv_agent.tui.language import translations_for

if TYPE_CHECKING:
    from uv_agent.config.schema import Approval, SandboxMode


def launch(
    prompt: str,
    *,
    thread: str | None,
    latest: bool,
    level: str | None,
    approval: Approval | None,
    sandbox: SandboxMode | None,
    trust: bool | None,
) -> int:
    """Run the app in the current folder, and return its exit code. Raises GentuiError if it could not start."""
    options = Options(Path.cwd(), thread, level, approval, trust, sandbox, latest=latest, prompt=prompt)
    try:
        return _run(options)
    except GentuiError as error:
        language = _language_outside_the_app(options)
        if language is None:
            raise
        print(language.of_words("error: {}").format(visible(language.of_message(str(error)))), file=sys.stderr)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED


def _run(options: Options) -> int:
    require_terminal('With no terminal, use: uv-agent ask "PROMPT"')
    try:
        layers = read_layers(options.workspace, trust=options.trust)
    except UntrustedFolder as untrusted:
        options = replace(options, trust=_ask_to_trust(options, untrusted))
        layers = read_layers(options.workspace, trust=options.trust)
    app = AgentApp(options, _ui_section(layers))
    exit_code = run_app(app)
    if app.refusal is not None:
        raise app.refusal
    _print_last_words(app)
    return exit_code


def _language_outside_the_app(options: Options) -> Translations | None:
    """The language of what is printed. It is the system's if the config is what cannot be read."""
    try:
        ui = _ui_section(read_layers(options.workspace, trust=bool(options.trust)))
    except GentuiError:
        ui = {}
    return translations_for(str(ui.get("language", "auto")))


def _ask_to_trust(options: Options, untrusted: UntrustedFolder) -> bool:
    """Ask whether to use the folder's own config, and remember the answer. No one is asked twice."""
    workspace = options.workspace
    if trust_store().decision(workspace) is not None:
        return False
    question = f"{visible(untrusted.detail)}\n\nTrust this folder? [y/N] "
    language = _language_outside_the_app(options)
    print(question if language is None else language.of_message(question), end="", flush=True)
    answer = sys.stdin.readline()
    if not answer:
        # The end of input is no answer, so it is not remembered.
        return False
    trusted = answer.strip().lower() in ("y", "yes")
    trust_store().remember(workspace, trusted)
    return trusted


def _ui_section(layers: list[Layer]) -> dict[str, Any]:
    """The config's `ui` section, unchecked. The first screen needs it before the config's schema is imported."""
    ui = merge(*(layer.values for layer in layers)).get("ui")
    return ui if isinstance(ui, dict) else {}


def _print_last_words(app: AgentApp) -> None:
    if app.session is None:
        return
    engine = app.agent.engine
    if stopped := engine.processes.stopped_at_close:
        print(app.say("Stopped the background processes: {}", ", ".join(stopped)))
    thread_id = app.session.thread_id
    if engine.threads.exists(thread_id):
        print(f"{app.say('To continue this thread:')} uv-agent {engine.flags_to_resume(thread_id)}")
