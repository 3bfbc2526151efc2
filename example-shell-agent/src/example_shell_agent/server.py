"""The `server` command, which serves the agent over AG-UI."""

from __future__ import annotations

import argparse
import logging
import sys

from strands.models import Model

from example_shell_agent.agent import make_agent
from example_shell_agent.memory import Memory
from example_shell_agent.providers import make_model, ollama_problem
from example_shell_agent.scripted import ScriptedModel
from example_shell_agent.settings import Settings, load_settings
from gentui_core import Client
from gentui_core.command import exit_status
from gentui_core.transport.serve import serve
from gentui_strands import StrandsAGUIAdapter

IDLE_SECONDS = 30 * 60


def make_client(settings: Settings, model: Model) -> Client:
    """Return a Client with an agent for each thread.

    A thread that was evicted, or that outlived the server, is rebuilt from its history.
    """
    memory = Memory(settings.memory_dir) if settings.memory else None
    return StrandsAGUIAdapter(lambda: make_agent(settings, model, memory), idle_seconds=IDLE_SECONDS)


def main(argv: list[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
    return exit_status(lambda: _serve(load_settings(), args))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="server",
        description="Serve an AG-UI agent that proposes shell commands and runs those that you approve.",
        epilog="Set GENTUI_MODEL in the environment or in .env to choose the model. .env.example lists all settings.",
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="listen on this address (default: %(default)s); "
        "an address that other machines can reach needs GENTUI_TOKEN or --no-auth",
    )
    parser.add_argument("--port", type=int, default=8000, help="listen on this port (default: %(default)s)")
    parser.add_argument("--scripted", action="store_true", help="answer by a few fixed rules, with no model or API key")
    parser.add_argument(
        "--no-auth",
        action="store_true",
        help="allow any --host without a token; use it only behind a gateway, such as AgentCore, that checks callers",
    )
    return parser


def _serve(settings: Settings, args: argparse.Namespace) -> int:
    model: Model
    if args.scripted:
        model = ScriptedModel()
        model_name = "scripted (fixed rules, not a real model)"
    else:
        model = make_model(settings)
        model_name = settings.model
        if problem := ollama_problem(settings):
            print(f"warning: {problem}", file=sys.stderr)

    def announce(url: str) -> None:
        print(f"Model:    {model_name}")
        print(f"Folder:   {settings.shell_cwd}")
        print(f"Connect:  gentui {url}", flush=True)

    token = settings.token.get_secret_value() if settings.token else None
    client = make_client(settings, model)
    serve(client, host=args.host, port=args.port, token=token, no_auth=args.no_auth, on_ready=announce)
    return 0
