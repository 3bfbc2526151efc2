"""From what the user named to a Client. Every kind, built in or not, is an entry point in `gentui.targets`."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.paths import user_path
from gentui_core.errors import GentuiError, UsageError
from gentui_core.target import Target

if TYPE_CHECKING:
    from gentui.config.model import Config
    from gentui_core import Client, Session

COMMANDS = ("run", "test", "check", "serve", "config", "trust")

loading: ContextVar[bool] = ContextVar("gentui_loading_target", default=False)
"""True while a target's own code is imported. An agent file that ends by starting the app must not start a second."""

_PACKAGES = {"agentcore": "An AgentCore runtime", "strands": "A Strands agent"}


def kind_of(address: str) -> str | None:
    """The name of the entry point that serves `address`."""
    if scheme := re.match(r"([A-Za-z][\w+.-]+)://", address):
        return "http" if scheme[1].lower() == "https" else scheme[1].lower()
    if address == "demo":
        return "demo"
    if address.startswith("arn:"):
        return "agentcore"
    if address.lower().endswith((".jsonl", ".json")):
        return "replay"
    if re.fullmatch(r".+\.py(:[\w.]+)?|[^\W\d][\w.]*:[^\W\d][\w.]*", address):
        return "strands"
    return None


def check_address(config: Config, held: list[str]) -> None:
    """Refuse at once what cannot be a target. `held` is what an untrusted folder would have changed."""
    if kind_of(config.address) is None:
        error = _no_such_target(config, None)
        raise (
            UsageError(error.title, fix="Only this folder names it. Pass --trust if you trust the folder.")
            if held
            else error
        )


def connect(config: Config, notify: Callable[[str], None] = lambda text: None) -> Client:
    """The Client for the config's target. This may be slow, and may be called in a thread."""
    from importlib.metadata import entry_points

    kind = kind_of(config.address)
    found = next(iter(entry_points(group="gentui.targets", name=kind or "")), None)
    if found is None:
        raise _no_such_target(config, kind)
    target = Target(
        address=config.address,
        token=config.token,
        headers=config.headers,
        timeout=config.timeout,
        region=config.region,
        profile=config.aws_profile,
        qualifier=config.qualifier,
        reload=config.reload,
        notify=notify,
    )
    token = loading.set(True)
    try:
        client: Client = found.load()(target)
    except GentuiError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot open {config.shown_address}", f"{type(error).__name__}: {error}") from None
    finally:
        loading.reset(token)
    return client


def new_session(client: Client, config: Config) -> Session:
    from gentui_core import UI_TOOLS, Session

    tools = UI_TOOLS if config.ui_tools else ()
    return Session(client, send_history=config.send_history, forwarded_props=config.forwarded_props, tools=tools)


def identity(config: Config) -> str:
    """What tells one target from another in a journal: no credential, and no relative path."""
    address = config.shown_address
    if kind_of(address) == "replay" or (kind_of(address) == "strands" and ".py" in address):
        return str(user_path(address).absolute())
    return f"{address}#{config.qualifier}" if config.qualifier and kind_of(address) == "agentcore" else address


def _no_such_target(config: Config, kind: str | None) -> UsageError:
    address = config.shown_address
    if kind in _PACKAGES:
        return UsageError(
            f"{_PACKAGES[kind]} needs the gentui-{kind} package",
            fix=f"In a clone of Gentui, `uv sync` adds it. Elsewhere, install gentui[{kind}] from the same wheels or "
            "git URL as this Gentui; docs/install.md has the commands.",
        )
    fix = "A target is a URL, an AgentCore ARN, agent.py:agent, a recording, demo, or a name from [targets]."
    if kind is None and re.match(r"[\w.-]+(:\d+|/)", address):
        fix = f"Did you mean http://{address}?"
    elif kind is None and Path(f"{address}.jsonl").is_file():
        fix = f"Did you mean the recording {address}.jsonl?"
    elif close := get_close_matches(address, [*config.targets, "demo", *COMMANDS], n=1):
        fix = f"Did you mean {close[0]}? {fix}"
    return UsageError(f"{address} is not a target", fix=fix)
