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

import ag_ui.core as ag

from gentui_core.command import INTERRUPTED
from gentui_core.conversation.items import Item, Message, ToolCall
from gentui_core.conversation.run import Observer
from gentui_core.conversation.session import Session
from gentui_core.errors import UsageError
from gentui_core.headless import Progress, exit_code, take_turn
from gentui_core.protocol.wire import TOOL_OUTPUT_EVENT, parse_json, to_json, to_wire
from gentui_core.redact import scrub
from gentui_core.text import count, one_line, visible
from uv_agent.client import UvAgentClient, engine_of
from uv_agent.config.schema import Approval
from uv_agent.engine.reporter import SCRIPT_EVENT
from uv_agent.paths import new_id
from uv_agent.runner.script import gist

MAX_STDIN_BYTES = 2_000_000
_STDIN_PATIENCE = 1


def ask(
    prompt: str, *, thread: str | None, level: str | None, approval: Approval | None, trust: bool | None, as_json: bool
) -> int:
    client = UvAgentClient(level=level, trust=trust, approval=approval)
    engine = engine_of(client)
    engine.config.route(level).api_key()
    thread_id = new_id("thr") if thread is None else engine.threads.read(thread).id
    piped = _read_stdin()
    text = f"{prompt}\n\n<stdin>\n{piped}\n</stdin>" if prompt.strip() and piped else piped or prompt
    if not text.strip():
        raise UsageError("There is no prompt", fix='Give one, like: uv-agent ask "Why does the test fail?"')
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(f"thread: {thread_id}", file=sys.stderr, flush=True)
    session = Session(client, thread_id=thread_id)
    return asyncio.run(_converse(session, text, as_json, engine.flags_to_resume(thread_id), engine.config.secrets()))


async def _converse(session: Session, text: str, as_json: bool, resume_flags: str, secrets: list[str]) -> int:
    # On a terminal the words stream as they come. A pipe gets the last message alone, once it is known to be that.
    streaming = sys.stdout.isatty() and not as_json
    progress = _Progress(streaming, secrets)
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
        print(f"To go on: uv-agent ask {resume_flags} PROMPT", file=sys.stderr)
        return INTERRUPTED
    if run.status == "interrupt":
        print(f"Nothing of it has run. To answer: uv-agent {resume_flags}", file=sys.stderr)
    if run.status == "success" and progress.held and not as_json:
        print(visible(progress.held.text).rstrip("\n"), flush=True)
    return exit_code(run)


def _read_stdin() -> str:
    if sys.stdin.isatty():
        return ""
    # A parent that leaves its own pipe open would otherwise look like a hang.
    is_file = stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    if sys.platform != "win32" and not is_file and not select.select([sys.stdin], [], [], _STDIN_PATIENCE)[0]:
        print("Waiting for stdin to end. If nothing is piped, add </dev/null.", file=sys.stderr, flush=True)
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(data) > MAX_STDIN_BYTES:
        raise UsageError("More than 2 MB was piped in", fix="Save it to a file, and name the file in the prompt.")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip()


class _JsonLines(Observer):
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


class _Progress(Progress):
    """Adds scripts' live output, and says of each run how it ended."""

    def __init__(self, streaming: bool, secrets: list[str]) -> None:
        super().__init__(sys.stdout if streaming else None, sys.stderr, secrets)
        self.held: Message | None = None
        """The main agent's latest message. If anything follows, it was not the answer."""
        self._speaker: Message | None = None
        self._streaming = streaming
        self._in_output = False
        self._told: set[tuple[str, str]] = set()

    def event(self, event: ag.BaseEvent) -> None:
        if isinstance(event, ag.CustomEvent) and event.name == TOOL_OUTPUT_EVENT:
            for line in visible(event.value["delta"]).splitlines(keepends=True):
                sys.stderr.write(line if self._in_output else f"  │ {line}")
                self._in_output = not line.endswith("\n")
            sys.stderr.flush()
        elif isinstance(event, ag.CustomEvent) and event.name == SCRIPT_EVENT:
            fields = dict(event.value["event"])
            kind, message = fields.pop("kind", "event"), fields.pop("message", "")
            self._say(f"  {one_line(f'{kind}: {message} {to_json(fields) if fields else str()}', 200)}")

    def changed(self, item: Item | None) -> None:
        if isinstance(item, ToolCall):
            self._run(item)
            return
        if isinstance(item, Message) and isinstance(item.body, dict):
            if self._first(item, "end"):
                tally = item.body
                self._say(f"changed {count(tally['count'], 'file')}: +{tally['added']} -{tally['removed']}")
            return
        if item is not None:
            self._end_output()
        # Joining a message's text for each delta would cost its square, so that stops once it has some.
        own = isinstance(item, Message) and item.role == "assistant" and item.owner is None
        if own and isinstance(item, Message) and (item is self._speaker or item.text):
            self._speaker = item
            if item is not self.held:
                self._release()
            self.held = None if self._streaming else item
        super().changed(item)

    def _run(self, call: ToolCall) -> None:
        if call.status == "streaming":
            return
        indent = "  " * call.depth
        if self._first(call, "start"):
            self._release()
            code = (call.args or {}).get("code")
            whole = scrub(code if isinstance(code, str) else call.arguments, self._secrets)
            self._say(f"{indent}{one_line(call.name)}: {gist(whole)}")
        if call.question is not None and self._first(call, "asked"):
            shown = (call.args or {}).get("code") or ""
            self._say(visible(f"{call.question.message}\n\n{shown}".rstrip(), strict=True))
        if call.result_text is not None and self._first(call, "end"):
            result = parse_json(call.result_text, {})
            ending = result.get("error") or (
                "timed out" if result.get("timed_out") else f"exit {result.get('returncode')}"
            )
            self._say(f"{indent}  {one_line(ending, 300)}" + (f" ({result['run_id']})" if "run_id" in result else ""))

    def _first(self, item: Item, moment: str) -> bool:
        first = (item.id, moment) not in self._told
        self._told.add((item.id, moment))
        return first

    def _release(self) -> None:
        held, self.held = self.held, None
        if held:
            self._say(visible(held.text).strip())

    def _say(self, line: str) -> None:
        self.end_line()
        self._end_output()
        print(scrub(line, self._secrets), file=sys.stderr, flush=True)

    def _end_output(self) -> None:
        if self._in_output:
            print(file=sys.stderr)
        self._in_output = False
