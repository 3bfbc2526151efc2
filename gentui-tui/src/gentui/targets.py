"""Makes a Client for the target that the user named. Every kind of target is an entry point in `gentui.targets`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.address import COMMANDS, PYTHON, Address, parse_address
from gentui_core.errors import GentuiError, UsageError
from gentui_core.redact import MODEL_SCHEMES
from gentui_core.target import Target

if TYPE_CHECKING:
    from gentui.config.model import Config
    from gentui_core import Client, Session

_URL_WITHOUT_SCHEME = re.compile(r"[\w.-]+(:\d+|/)")
_DOTTED_NAMES = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_MISSPELT_MODEL = re.compile(rf"(?P<scheme>{'|'.join(MODEL_SCHEMES)})[:/]+(?P<model>.+)", re.IGNORECASE)
_ENDPOINT_SEPARATOR = "/runtime-endpoint/"
# These report their own spans. An agent that also exports them would have each call counted twice.
_KINDS_WITHOUT_SERVER = (PYTHON, "demo", "replay", *MODEL_SCHEMES)
_KINDS_THAT_TAKE_HISTORY = (PYTHON, "demo", "replay", *MODEL_SCHEMES)

FIRST_STATE_IGNORED = "This conversation goes on with its own state. The one that you gave is for new threads."
SYSTEM_IGNORED = "The system prompt is not sent: only openai://MODEL and ollama://MODEL take one. An agent has its own."
OTEL_IGNORED = "--otel is ignored: it is for a server, and this target's trace needs no setup."


def check_address(config: Config, held: list[str]) -> None:
    """Raise UsageError if the config's address cannot be a target, without the wait for a connection.

    `held` is what an untrusted folder would have changed.
    """
    if parse_address(config.address).kind is not None:
        return
    error = _no_such_target(config, None)
    if held:
        raise UsageError(
            error.title, fix="Pass --trust if this folder's gentui.toml names it, and you trust the folder."
        )
    raise error


def connect(config: Config, notify: Callable[[str], None] = lambda text: None) -> Client:
    """Return the Client for the config's target. This may be slow, and may be called in a thread."""
    from importlib.metadata import entry_points

    kind = parse_address(config.address).kind
    candidates = list(entry_points(group="gentui.targets", name=kind or ""))
    if not candidates:
        raise _no_such_target(config, kind)
    if config.system is not None and kind not in MODEL_SCHEMES:
        notify(SYSTEM_IGNORED)
    try:
        make_client = candidates[0].load()
        client: Client = make_client(target_of(config, notify))
    except GentuiError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot open {config.shown_address}", f"{type(error).__name__}: {error}") from None
    return with_server_spans(client, config, notify, is_server=kind not in _KINDS_WITHOUT_SERVER)


def with_server_spans(client: Client, config: Config, notify: Callable[[str], None], *, is_server: bool) -> Client:
    """Return a Client that also receives its server's spans, if `otel` is on. This may be slow."""
    if config.otel_port is None:
        return client
    if not is_server:
        notify(OTEL_IGNORED)
        return client
    from gentui_core.otlp.client import OtlpClient

    headers = {name.lower(): value for name, value in config.headers.items()}
    receiving = OtlpClient(client, config.otel_port, traceparent=headers.get("traceparent"), notify=notify)
    if config.otel_port == 0:
        notify(f"Receiving spans on port {receiving.port}.")
    return receiving


async def wait_for_late_spans(session: Session) -> None:
    """With `otel`, wait a few seconds at most for the spans that a server exports after its runs have ended."""
    wait_for_spans = getattr(session.client, "wait_for_spans", None)
    if wait_for_spans is None:
        return
    runs = [run for turn in session.spans.turns for run in turn.runs]
    await wait_for_spans([run.id for run in runs if run.error is None or run.error.kind != "unreachable"])


def begin_connecting(config: Config, notify: Callable[[str], None]) -> Callable[[], Client]:
    """Return a function that does `connect`. A Python agent begins to load at once, in its own process."""
    if not is_hosted(config):
        return lambda: connect(config, notify)
    from gentui_core.hosting.client import HostedClient
    from gentui_core.hosting.listener import HostListener

    if config.otel_port is not None:
        notify(OTEL_IGNORED)
    if config.system is not None:
        notify(SYSTEM_IGNORED)
    client = HostedClient(target_of(config, notify), HostListener(notify))

    def wait_for_client() -> Client:
        client.wait_until_loaded()
        return client

    return wait_for_client


def is_hosted(config: Config) -> bool:
    """Return whether the target is a Python agent, which Gentui runs in a child process."""
    return parse_address(config.address).kind == PYTHON


def target_of(config: Config, notify: Callable[[str], None] = lambda text: None) -> Target:
    return Target(
        address=config.address,
        token=config.token,
        headers=config.headers,
        timeout=config.timeout,
        region=config.region,
        profile=config.aws_profile,
        qualifier=config.qualifier,
        reload=config.reload,
        watch=tuple(config.watch),
        python=config.python,
        system=config.system,
        notify=notify,
    )


def new_session(client: Client, config: Config) -> Session:
    from gentui.a2ui.tool import render_tool
    from gentui_core import UI_TOOLS, Session

    tools = (*UI_TOOLS, render_tool()) if config.ui_tools else ()
    # A hosted agent rebuilds a thread from the history after each reload, and a model remembers nothing.
    send_history = config.send_history or is_hosted(config) or parse_address(config.address).is_model
    session = Session(
        client,
        send_history=send_history,
        forwarded_props=config.forwarded_props,
        tools=tools,
        state=config.state,
        context=config.context or None,
    )
    session.may_have_middleware = not is_hosted(config)
    return session


def history_warning(config: Config) -> str | None:
    """Return what the user should know when a new thread is sent an old history, if the target may ignore it."""
    if parse_address(config.address).kind in _KINDS_THAT_TAKE_HISTORY:
        return None
    if not config.send_history:
        return (
            "This backend keeps its own history (send_history = false), and has none for the new thread. "
            "It is sent the earlier messages once, and starts empty if it ignores them."
        )
    return (
        "The earlier messages are sent under a new thread id. "
        "A backend that keeps its own history, as Agno does, will not remember them."
    )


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
    if address.kind == PYTHON and path.parent == Path.cwd():
        # A file such as AGENT.PY:agent is no module, but its threads are stored as if it were one.
        reads_like_a_module = _DOTTED_NAMES.fullmatch(path.name) and ".py" not in path.name
        if reads_like_a_module:
            return path.name
    return str(path)


def _no_such_target(config: Config, kind: str | None) -> UsageError:
    """Return the error for an address that no entry point serves, with a guess at what was meant."""
    address = config.shown_address
    if kind == "agentcore":
        from gentui_core.extras import how_to_add

        return UsageError("An AgentCore runtime needs the gentui-agentcore package", fix=how_to_add("agentcore"))
    fix = (
        "A target is a URL, an AgentCore ARN, agent.py, package.module:agent, openai://MODEL, ollama://MODEL, "
        "a recording, demo, or a name from [targets]."
    )
    if kind is None and os.path.isdir(address):
        fix = f"Did you mean the folder ./{address}?"
    elif kind is None and (meant := _MISSPELT_MODEL.fullmatch(address)):
        fix = f"Did you mean {meant['scheme']}://{meant['model']}?"
    elif kind is None and _URL_WITHOUT_SCHEME.match(address):
        fix = f"Did you mean http://{address}?"
    elif kind is None and os.path.isfile(f"{address}.py"):
        fix = f"Did you mean {address}.py?"
    elif kind is None and Path(f"{address}.jsonl").is_file():
        fix = f"Did you mean the recording {address}.jsonl?"
    elif close := get_close_matches(address, [*config.targets, "demo", *COMMANDS], n=1):
        fix = f"Did you mean {close[0]}? {fix}"
    return UsageError(f"{address} is not a target", fix=fix)
