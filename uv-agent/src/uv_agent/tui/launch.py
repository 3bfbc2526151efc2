"""`uv-agent` with no subcommand."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.tui.kit.terminal import require_terminal, run_app
from gentui_core.text import visible
from uv_agent.config.layers import Layer, UntrustedFolder, merge, read_layers, trust_store
from uv_agent.tui.agent import Options
from uv_agent.tui.app import AgentApp

if TYPE_CHECKING:
    from uv_agent.config.schema import Approval


def launch(*, thread: str | None, level: str | None, approval: Approval | None, trust: bool | None) -> int:
    require_terminal('With no terminal, use: uv-agent ask "PROMPT"')
    workspace = Path.cwd()
    layers, trust = _layers_after_asking(workspace, trust)
    ui = merge(*(layer.values for layer in layers)).get("ui")
    app = AgentApp(Options(workspace, thread, level, approval, trust), ui if isinstance(ui, dict) else {})
    code = run_app(app)
    if app.refusal:
        raise app.refusal
    if app.session and app.agent.engine.threads.exists(app.session.thread_id):
        print(f"{app.say('To go on:')} uv-agent {app.agent.engine.flags_to_resume(app.session.thread_id)}")
    return code


def _layers_after_asking(workspace: Path, trust: bool | None) -> tuple[list[Layer], bool | None]:
    try:
        return read_layers(workspace, trust=trust), trust
    except UntrustedFolder as untrusted:
        trusted = False
        if trust_store().decision(workspace) is None:
            print(visible(untrusted.detail), "\nTrust this folder? [y/N] ", sep="\n", end="", flush=True)
            if answer := sys.stdin.readline():
                trusted = answer.strip().lower() in ("y", "yes")
                trust_store().remember(workspace, trusted)
        return read_layers(workspace, trust=trusted), trusted
