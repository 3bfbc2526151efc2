"""One run of one script."""

from __future__ import annotations

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from gentui_core.jsonl import JsonlWriter
from gentui_core.process import Capture, ProcessResult, Stream
from gentui_core.redact import scrub
from uv_agent.config.load import Config
from uv_agent.paths import new_id, timestamp
from uv_agent.runner.channel import Handler, open_channel
from uv_agent.runner.commands import RunningCommands
from uv_agent.runner.environments import Environment
from uv_agent.runner.install import environments_for, prepare_one
from uv_agent.runner.output import STREAMS, LiveOutput, StreamRecorder
from uv_agent.runner.script import Script
from uv_agent.runner.store import RunStore
from uv_agent.sandbox.confinement import Confinement

LOG_VERSION = 1
_EVENTS_FOR_MODEL = 20
_EVENT_CHARACTERS = 2000
_EVENT_KIND_CHARACTERS = 100
_LOGGED_EVENT_CHARACTERS = 16_000_000
# uv or the runner changes these for a script. The runtime puts them back for the commands that the script runs.
_RESTORED_VARIABLES = ("PATH", "VIRTUAL_ENV", "UV_RUN_RECURSION_DEPTH", "UV_ISOLATED")


class Run:
    """Installs what a script needs, runs it, and logs it.

    `result()` is good however `execute` ends, so that a stopped run still reports what it printed.
    """

    def __init__(
        self,
        script: Script,
        store: RunStore,
        config: Config,
        workspace: Path,
        output_limit: int,
        confinement: Confinement,
    ) -> None:
        self.id = new_id("run")
        self.script = script
        self._store = store
        self._config = config
        self._workspace = workspace
        self._output_limit = output_limit
        self._secrets = config.secrets()
        self._confinement = confinement
        self._streams: dict[Stream, StreamRecorder] = {}
        self._events: deque[Any] = deque(maxlen=_EVENTS_FOR_MODEL)
        self._event_characters = 0
        self._status: dict[str, Any] = {"returncode": None, "timed_out": False, "interrupted": False}

    async def execute(
        self,
        *,
        thread_id: str,
        depth: int,
        on_output: Callable[[str], None],
        on_install: Callable[[list[str] | None], None],
        on_event: Callable[[dict[str, Any]], None],
        handle: Handler,
    ) -> None:
        """Install what the script needs, and run it. `handle` answers its calls to the host, other than events."""
        started = time.monotonic()
        live = LiveOutput(on_output)
        commands = RunningCommands(live, self._secrets)
        with closing(JsonlWriter(self._store.log_path(self.id))) as log:
            log.write(self._opening_record(thread_id))
            for name in STREAMS:
                whole = self._store.output_path(self.id, name)
                self._streams[name] = StreamRecorder(name, self._output_limit, self._secrets, log, live, whole)

            async def answer(method: str, params: dict[str, Any]) -> Any:
                if method in commands.METHODS:
                    return commands.handle(method, params)
                live.flush()  # What the script printed before this call shows before it.
                if method != "emit_event":
                    return await handle(method, params)
                self._record_event(params["event"], log, on_event)
                return None

            try:
                await self._install_and_run(self._script_environment(depth), answer, live, on_install)
            except asyncio.CancelledError:
                self._status["interrupted"] = True
                raise
            finally:
                commands.record_unfinished(self._streams)
                for stream in self._streams.values():
                    stream.end()
                live.flush()
                log.write({"type": "end", **self._status, "seconds": round(time.monotonic() - started, 3)})

    def result(self) -> dict[str, Any]:
        """Return how the run ended and what it printed."""
        stdout = self._captured("stdout")
        stderr = self._captured("stderr")
        result = {
            "script_id": self.script.id,
            "run_id": self.id,
            **self._status,
            "truncated": bool(stdout.omitted or stderr.omitted),
            "stdout": stdout.text,
            "stderr": stderr.text,
        }
        if self._events:
            result["events"] = list(self._events)
        if self._confinement.seems_to_have_refused(result):
            result["sandbox_denied"] = True
        result["log"] = str(self._store.log_path(self.id))
        return result

    def excerpts(self) -> dict[str, str] | None:
        """Return the model's text for each stream that `result()` cuts, or None if it cuts none."""
        cut = {name: stream for name, stream in self._streams.items() if stream.capture.omitted}
        return {name: stream.excerpt.text for name, stream in cut.items()} or None

    def _captured(self, name: Stream) -> Capture:
        if name not in self._streams:  # The run failed before it began.
            return Capture(0)
        return self._streams[name].capture

    async def _install_and_run(
        self, env: dict[str, str], answer: Handler, live: LiveOutput, on_install: Callable[[list[str] | None], None]
    ) -> None:
        runtime_dependency = self._config.settings.runner.runtime_dependency
        choices = environments_for(self.script, runtime_dependency, self._workspace, self._confinement)
        dependencies = choices[0].to_install()
        if dependencies:
            on_install(dependencies)
        try:
            # uv's progress is for the user; the model needs it only when the install fails.
            prepared = await prepare_one(choices, env, lambda _, text: live.add(scrub(text, self._secrets)))
        finally:
            if dependencies:
                on_install(None)
        path = self._store.save_script(self.script, self._config.settings.runner.max_saved_scripts)
        if isinstance(prepared, Environment):
            result = await self._run_in(prepared, path, env, answer)
        else:
            result = prepared
            report = f"The script did not run, because uv could not build its environment:\n{result.stderr}"
            self._streams["stderr"].add_on_new_line(report)
        self._status.update(returncode=result.returncode, timed_out=result.timed_out)

    async def _run_in(
        self, environment: Environment, path: Path, env: dict[str, str], answer: Handler
    ) -> ProcessResult:
        async with open_channel(answer, self._confinement.socket_folder) as address:
            return await self._confinement.run(
                environment.command(path, self.script.script_args),
                cwd=self._workspace,
                env={**environment.variables(env), "UV_AGENT_CHANNEL": address},
                timeout=self.script.timeout_s,
                on_output=lambda name, text: self._streams[name].add(text),
            )

    def _record_event(self, event: Any, log: JsonlWriter, on_event: Callable[[dict[str, Any]], None]) -> None:
        """Keep a script's event for the model. Until the run has emitted too much, also log it and show it."""
        text = scrub(json.dumps(event, ensure_ascii=False), self._secrets)
        whole = json.loads(text)
        short = whole
        if len(text) > _EVENT_CHARACTERS:
            short = {"kind": str(whole.get("kind"))[:_EVENT_KIND_CHARACTERS], "truncated": text[:_EVENT_CHARACTERS]}
        self._events.append(short)
        self._event_characters += len(text)
        if self._event_characters <= _LOGGED_EVENT_CHARACTERS:
            log.write({"type": "event", "event": whole})
            on_event(short)

    def _script_environment(self, depth: int) -> dict[str, str]:
        """Return the script's environment variables: the host's without its keys, and those that the runtime reads."""
        env = self._config.script_variables()
        users_own = {name: env.get(name) for name in _RESTORED_VARIABLES}
        env.pop("UV_ISOLATED", None)  # It would make uv pass over the script's environment.
        return {
            **env,
            "UV_AGENT_USER_ENV": json.dumps(users_own),
            "UV_AGENT_WORKSPACE": str(self._workspace),
            "UV_AGENT_DEPTH": str(depth + 1),
        }

    def _opening_record(self, thread_id: str) -> dict[str, Any]:
        return {
            "type": "run",
            "version": LOG_VERSION,
            "run_id": self.id,
            "script_id": self.script.id,
            "thread_id": thread_id,
            "at": timestamp(),
            "cwd": str(self._workspace),
            "code": self.script.code,
            "uv_args": self.script.uv_args,
            "script_args": self.script.script_args,
            "timeout_s": self.script.timeout_s,
        }
