"""`uv-agent` with no subcommand."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui.tui.kit.terminal import require_terminal, run_app
from gentui_core.text import visible
from uv_agent.config.layers import Layer, UntrustedFolder, merge, read_layers, trust_store
from uv_agent.tui.agent import Options
from uv_agent.tui.app import AgentApp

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
    require_terminal('With no terminal, use: uv-agent ask "PROMPT"')
    workspace = Path.cwd()
    try:
        layers = read_layers(workspace, trust=trust)
    except UntrustedFolder as untrusted:
        trust = _ask_to_trust(workspace, untrusted)
        layers = read_layers(workspace, trust=trust)
    options = Options(workspace, thread, level, approval, trust, sandbox, latest=latest, prompt=prompt)
    app = AgentApp(options, _ui_section(layers))
    exit_code = run_app(app)
    if app.refusal is not None:
        raise app.refusal
    _print_last_words(app)
    return exit_code


def _ask_to_trust(workspace: Path, untrusted: UntrustedFolder) -> bool:
    """Ask whether to use the folder's own config, and remember the answer. No one is asked twice."""
    if trust_store().decision(workspace) is not None:
        return False
    print(f"{visible(untrusted.detail)}\n\nTrust this folder? [y/N] ", end="", flush=True)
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
        print(f"{app.say('To go on:')} uv-agent {engine.flags_to_resume(thread_id)}")
