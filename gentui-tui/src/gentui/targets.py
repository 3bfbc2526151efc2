"""Makes a Client for the target that the user named. Every kind of target is an entry point in `gentui.targets`."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.address import COMMANDS, Address, parse_address
from gentui_core.errors import GentuiError, UsageError
from gentui_core.target import Target

if TYPE_CHECKING:
    from gentui.config.model import Config
    from gentui_core import Client, Session

loading: ContextVar[bool] = ContextVar("gentui_loading_target", default=False)
"""True while a target's own code is imported. An agent file that ends by starting the app must not start a second."""

# The kinds of target that come in a package of their own, and what a message calls each.
_OPTIONAL_KINDS = {"agentcore": "An AgentCore runtime", "strands": "A Strands agent"}
_URL_WITHOUT_SCHEME = re.compile(r"[\w.-]+(:\d+|/)")
_DOTTED_NAMES = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_ENDPOINT_SEPARATOR = "/runtime-endpoint/"


def check_address(config: Config, held: list[str]) -> None:
    """Raise UsageError if the config's address cannot be a target, without the wait for a connection.

    `held` is what an untrusted folder would have changed.
    """
    if parse_address(config.address).kind is not None:
        return
    error = _no_such_target(config, None)
    if held:
        raise UsageError(error.title, fix="Only this folder names it. Pass --trust if you trust the folder.")
    raise error


def connect(config: Config, notify: Callable[[str], None] = lambda text: None) -> Client:
    """Return the Client for the config's target. This may be slow, and may be called in a thread."""
    from importlib.metadata import entry_points

    kind = parse_address(config.address).kind
    candidates = list(entry_points(group="gentui.targets", name=kind or ""))
    if not candidates:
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
    reset_token = loading.set(True)
    try:
        make_client = candidates[0].load()
        client: Client = make_client(target)
    except GentuiError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot open {config.shown_address}", f"{type(error).__name__}: {error}") from None
    finally:
        loading.reset(reset_token)
    return client


def new_session(client: Client, config: Config) -> Session:
    from gentui_core import UI_TOOLS, Session

    tools = UI_TOOLS if config.ui_tools else ()
    return Session(client, send_history=config.send_history, forwarded_props=config.forwarded_props, tools=tools)


def identity(config: Config) -> str:
    """Return the text that tells this target from others in a journal. It holds no credential.

    A hash of it names the folder of the target's saved threads. So it must never change for a target that a release
    could open, or `--continue` would lose them.
    """
    address = parse_address(config.shown_address)
    if address.kind == "agentcore" and config.qualifier:
        return f"{address.text}#{config.qualifier}"
    if address.file is not None:
        return _file_identity(address)
    if address.is_module and ".py" in address.text:
        # A module such as bots.python_helper:agent is no file, but its threads are stored as if it were one.
        return str(Path.cwd() / address.text)
    return address.text


def address_from_identity(text: str) -> Address:
    """Return an address that opens the target whose `identity` is `text`. A plain address comes back as it is."""
    address = parse_address(text)
    if address.kind == "agentcore" and "#" in text:
        arn, _, qualifier = text.partition("#")
        runtime, _, _ = arn.partition(_ENDPOINT_SEPARATOR)
        return parse_address(f"{runtime}{_ENDPOINT_SEPARATOR}{qualifier}")
    path = Path(text)
    last_part = parse_address(path.name)
    if last_part.is_module and path.parent == Path.cwd():
        return last_part
    return address


def _file_identity(address: Address) -> str:
    """Return the address with an absolute path, so that it means the same in every folder."""
    path = Path(address.anchored_to(Path.cwd()))
    if address.kind == "strands" and path.parent == Path.cwd():
        # A file such as AGENT.PY:agent is no module, but its threads are stored as if it were one.
        reads_like_a_module = _DOTTED_NAMES.fullmatch(path.name) and ".py" not in path.name
        if reads_like_a_module:
            return path.name
    return str(path)


def _no_such_target(config: Config, kind: str | None) -> UsageError:
    """Return the error for an address that no entry point serves, with a guess at what was meant."""
    address = config.shown_address
    if kind in _OPTIONAL_KINDS:
        return UsageError(
            f"{_OPTIONAL_KINDS[kind]} needs the gentui-{kind} package",
            fix=f"In a clone of Gentui, `uv sync` adds it. Elsewhere, install gentui[{kind}] from the same wheels or "
            "git URL as this Gentui; docs/install.md has the commands.",
        )
    fix = "A target is a URL, an AgentCore ARN, agent.py:agent, a recording, demo, or a name from [targets]."
    if kind is None and _URL_WITHOUT_SCHEME.match(address):
        fix = f"Did you mean http://{address}?"
    elif kind is None and Path(f"{address}.jsonl").is_file():
        fix = f"Did you mean the recording {address}.jsonl?"
    elif close := get_close_matches(address, [*config.targets, "demo", *COMMANDS], n=1):
        fix = f"Did you mean {close[0]}? {fix}"
    return UsageError(f"{address} is not a target", fix=fix)
