"""`uv-agent ask`: one turn, with no screen."""

from __future__ import annotations

import asyncio
import contextlib
import io
import json
import os
import select
import signal
import stat
import sys
from typing import Any

import ag_ui.core as ag

from gentui_core import ProtocolWarning
from gentui_core.command import INTERRUPTED
from gentui_core.conversation.items import Item, Message, Notice, ToolCall
from gentui_core.conversation.run import Observer
from gentui_core.conversation.session import Session
from gentui_core.errors import UsageError
from gentui_core.headless import Progress, exit_code, take_turn
from gentui_core.protocol.wire import TOOL_OUTPUT_EVENT, parse_json, to_json, to_wire
from gentui_core.redact import scrub
from gentui_core.text import count, one_line, visible
from uv_agent.client import UvAgentClient, engine_of
from uv_agent.config.schema import Approval, SandboxMode
from uv_agent.engine.cost import require_price
from uv_agent.engine.engine import Engine
from uv_agent.engine.levels import choose_route, kept_level
from uv_agent.engine.reporter import INSTALL_EVENT, SCRIPT_EVENT
from uv_agent.paths import new_id
from uv_agent.runner.script import gist

MAX_STDIN_BYTES = 2_000_000
_STDIN_WAIT_SECONDS = 1
_LINE_CHARACTERS = 200
_NOT_APPROVED = "The script that waited for approval was not run. A message cannot approve a script; the app can."


def ask(
    prompt: str,
    *,
    thread: str | None,
    latest: bool,
    level: str | None,
    approval: Approval | None,
    sandbox: SandboxMode | None,
    trust: bool | None,
    as_json: bool,
) -> int:
    """Run one turn, print its answer, and return the exit code."""
    client = UvAgentClient(level=level, trust=trust, approval=approval, sandbox=sandbox)
    engine = engine_of(client)
    stored = engine.threads.chosen(thread, latest=latest)
    _check_level(engine, level, stored)
    thread_id = stored or new_id("thr")
    text = _message_text(prompt, _read_stdin())
    if not text.strip():
        raise UsageError("There is no prompt", fix='Give one, like: uv-agent ask "Why does the test fail?"')
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(f"thread: {thread_id}", file=sys.stderr, flush=True)
    if stored and engine.threads.read(stored).open_pause is not None:
        print(_NOT_APPROVED, file=sys.stderr, flush=True)
    session = Session(client, thread_id=thread_id)
    try:
        return asyncio.run(
            _run_turn(session, text, as_json, engine.flags_to_resume(thread_id), engine.config.secrets())
        )
    finally:
        if stopped := engine.processes.stopped_at_close:
            print(f"Stopped the background processes: {', '.join(stopped)}", file=sys.stderr)


def _check_level(engine: Engine, level: str | None, thread_id: str | None) -> None:
    """Raise UsageError for a wrong level, a missing key or a missing price, before stdin is read."""
    kept = kept_level(engine.threads.read(thread_id).records) if thread_id else None
    route = choose_route(engine.config, level, kept).route
    route.api_key()
    if engine.config.settings.runtime.max_cost is not None:
        require_price(route)


def _message_text(prompt: str, piped: str) -> str:
    """Join the prompt and what was piped in. Either one alone is the whole message."""
    if not piped:
        return prompt
    if not prompt.strip():
        return piped
    return f"{prompt}\n\n<stdin>\n{piped}\n</stdin>"


async def _run_turn(session: Session, text: str, as_json: bool, resume_flags: str, secrets: list[str]) -> int:
    # On a terminal the words stream as they come. A pipe gets the last message alone, once it is known to be that.
    streaming = sys.stdout.isatty() and not as_json
    progress = _ScriptProgress(streaming, secrets)
    session.observe(progress)
    json_lines = _JsonLines(session)
    if as_json:
        session.observe(json_lines)
    with contextlib.suppress(NotImplementedError):  # On Windows, Ctrl+C cancels this task instead.
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, session.stop)
    try:
        run = await take_turn(session, text)
    finally:
        await session.aclose()
        progress.end_line()
    if json_lines.failure is not None:
        raise json_lines.failure
    if run.status == "stopped":
        print(f"To continue this thread: uv-agent ask {resume_flags} PROMPT", file=sys.stderr)
        return INTERRUPTED
    if run.status == "interrupt":
        print(f"The script has not run. To approve or reject it: uv-agent {resume_flags}", file=sys.stderr)
    if run.status == "success" and progress.held_message and not as_json:
        print(visible(progress.held_message.text).rstrip("\n"), flush=True)
    return exit_code(run)


def _read_stdin() -> str:
    if sys.stdin.isatty():
        return ""
    # A parent that leaves its own pipe open would otherwise look like a hang.
    if _stdin_is_silent():
        print("Waiting for stdin to end. If nothing is piped, add </dev/null.", file=sys.stderr, flush=True)
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(data) > MAX_STDIN_BYTES:
        raise UsageError("More than 2 MB was piped in", fix="Save it to a file, and name the file in the prompt.")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip()


def _stdin_is_silent() -> bool:
    """Wait a moment, and say whether a pipe has neither sent anything nor ended. Windows cannot tell."""
    is_file = stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    if is_file or sys.platform == "win32":
        return False
    readable, _, _ = select.select([sys.stdin], [], [], _STDIN_WAIT_SECONDS)
    return not readable


class _JsonLines(Observer):
    """Prints each event as a line of JSON, and stops the run if it cannot."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.failure: OSError | None = None
        """Why the output could not be written."""

    def event(self, event: ag.BaseEvent) -> None:
        try:
            print(json.dumps(to_wire(event), separators=(",", ":")), flush=True)
        except BrokenPipeError:  # The reader has gone, as `head` does.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self._session.stop()
        except OSError as error:
            self.failure = error
            self._session.stop()


class _ScriptProgress(Observer):
    """Reports scripts, their live output and how they ended. Core's `Progress` reports everything else."""

    def __init__(self, streaming: bool, secrets: list[str]) -> None:
        self.held_message: Message | None = None
        """The main agent's latest message, unless it was streamed. If anything follows, it was not the answer."""
        self._progress = Progress(sys.stdout if streaming else None, sys.stderr, secrets)
        self._streaming = streaming
        self._secrets = secrets
        self._latest_message: Message | None = None
        self._output_line_open = False
        self._reported: set[tuple[str, str]] = set()

    def event(self, event: ag.BaseEvent) -> None:
        if not isinstance(event, ag.CustomEvent):
            return
        if event.name == TOOL_OUTPUT_EVENT:
            self._write_output(event.value["delta"])
        elif event.name == SCRIPT_EVENT:
            self._say(f"  {_describe_event(event.value['event'])}")
        elif event.name == INSTALL_EVENT and event.value["dependencies"]:
            names = scrub(", ".join(event.value["dependencies"]), self._secrets)
            self._say(f"  installing {one_line(names, _LINE_CHARACTERS)}")

    def warning(self, warning: ProtocolWarning) -> None:
        self._progress.warning(warning)

    def changed(self, item: Item | None) -> None:
        if isinstance(item, ToolCall):
            self._report_call(item)
            return
        if isinstance(item, Message) and isinstance(item.body, dict):
            self._report_tally(item, item.body)
            return
        if item is not None:
            self._end_output_line()
        if isinstance(item, Message) and item.role == "assistant" and item.owner is None:
            self._hold(item)
        if isinstance(item, Notice) and item.level == "error":
            self._log_held_message()
        self._progress.changed(item)

    def end_line(self) -> None:
        self._progress.end_line()

    def _hold(self, message: Message) -> None:
        """Take a message of the main agent's as the answer so far, once it has any text."""
        # Joining a message's text for each delta would cost its square, so that stops once it has some.
        if message is not self._latest_message and not message.text:
            return
        self._latest_message = message
        if message is not self.held_message:
            self._log_held_message()
        if not self._streaming:
            self.held_message = message

    def _log_held_message(self) -> None:
        """Write the held message to stderr, now that it has turned out not to be the answer."""
        if self.held_message:
            self._say(visible(self.held_message.text).strip())
        self.held_message = None

    def _report_call(self, call: ToolCall) -> None:
        if call.status == "streaming":
            return
        indent = "  " * call.depth
        if self._is_first_report(call, "start"):
            self._log_held_message()
            self._report_start(call, indent)
        if call.question is not None and self._is_first_report(call, "asked"):
            shown = _code_of(call) or ""
            self._say(visible(f"{call.question.message}\n\n{shown}".rstrip(), strict=True))
        if call.result_text is not None and self._is_first_report(call, "end"):
            self._say(f"{indent}  {_describe_result(parse_json(call.result_text, {}))}")

    def _report_start(self, call: ToolCall, indent: str) -> None:
        """Name a script by its description, if it has one. That is only the model's claim, so the gist follows."""
        code = _code_of(call)
        whole = scrub(code if isinstance(code, str) else call.arguments, self._secrets)
        heading = f"{indent}{one_line(call.name)}:"
        description = call.args.get("description") if call.args else None
        if isinstance(description, str) and description.strip():
            self._say(f"{heading} {one_line(scrub(description, self._secrets), _LINE_CHARACTERS)}")
            self._say(f"{indent}  code: {gist(whole)}")
        else:
            self._say(f"{heading} {gist(whole)}")

    def _report_tally(self, message: Message, tally: dict[str, Any]) -> None:
        if self._is_first_report(message, "end"):
            self._say(f"changed {count(tally['count'], 'file')}: +{tally['added']} -{tally['removed']}")

    def _is_first_report(self, item: Item, stage: str) -> bool:
        """Note that an item has reached `stage`, and say whether that is news."""
        if (item.id, stage) in self._reported:
            return False
        self._reported.add((item.id, stage))
        return True

    def _say(self, line: str) -> None:
        self.end_line()
        self._end_output_line()
        print(scrub(line, self._secrets), file=sys.stderr, flush=True)

    def _write_output(self, text: str) -> None:
        for line in visible(text).splitlines(keepends=True):
            margin = "" if self._output_line_open else "  │ "
            sys.stderr.write(margin + line)
            self._output_line_open = not line.endswith("\n")
        sys.stderr.flush()

    def _end_output_line(self) -> None:
        if self._output_line_open:
            print(file=sys.stderr)
        self._output_line_open = False


def _code_of(call: ToolCall) -> object:
    return call.args.get("code") if call.args else None


def _describe_event(event: dict[str, Any]) -> str:
    fields = dict(event)
    kind = fields.pop("kind", "event")
    message = fields.pop("message", "")
    others = to_json(fields) if fields else ""
    return one_line(f"{kind}: {message} {others}", _LINE_CHARACTERS)


def _describe_result(result: dict[str, Any]) -> str:
    if result.get("error"):
        ending = result["error"]
    elif result.get("timed_out"):
        ending = "timed out"
    else:
        ending = f"exit {result.get('returncode')}"
    text = one_line(ending, 300)
    if "run_id" in result:
        text += f" ({result['run_id']})"
    return text
