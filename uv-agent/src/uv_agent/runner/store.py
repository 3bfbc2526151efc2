"""A project's saved scripts and run logs."""

from __future__ import annotations

import contextlib
import os
import time
from collections import deque
from pathlib import Path
from typing import Any

from gentui_core.jsonl import private_folder, read_jsonl
from gentui_core.process import Capture
from uv_agent.paths import SHORT_RUN_ID_CHARACTERS, is_id, newest_first, timestamp, write_private
from uv_agent.runner.script import BadCall, Script, gist

_EVENTS_READ = 200


class RunStore:
    def __init__(self, project: Path) -> None:
        self._scripts = project / "scripts"
        self._runs = project / "runs"
        self._outputs = project / "outputs"

    def save_script(self, script: Script, keep: int) -> Path:
        """Save a script, or mark it as just used, and drop the least recently used beyond `keep`."""
        path = private_folder(self._scripts) / f"{script.id}.py"
        write_private(path, script.code.encode())
        now = time.time_ns()  # The file system's own clock ticks too slowly to order quick runs.
        os.utime(path, ns=(now, now))
        for old, _ in newest_first(self._scripts, "scr_*.py")[keep:]:
            if old != path:
                old.unlink(missing_ok=True)
        return path

    def script_code(self, script_id: str) -> str:
        if is_id("scr", script_id):
            with contextlib.suppress(FileNotFoundError):
                return (self._scripts / f"{script_id}.py").read_bytes().decode(errors="replace")
        raise BadCall(f"No saved script has the id {script_id!r}. Old ones are dropped: pass its run_id, or the code.")

    def saved_scripts(self, limit: int = 32) -> list[dict[str, Any]]:
        """Describe the saved scripts, the most recently used first."""
        summaries = []
        for path, used in newest_first(self._scripts, "scr_*.py")[: max(limit, 0)]:
            with contextlib.suppress(BadCall):
                summary = gist(self.script_code(path.stem))
                summaries.append(
                    {"script_id": path.stem, "path": str(path), "last_used_at": timestamp(used), "summary": summary}
                )
        return summaries

    def log_path(self, run_id: str) -> Path:
        return self._runs / f"{run_id}.jsonl"

    def output_path(self, run_id: str, stream: str) -> Path:
        """Return the file for a stream that is too long for the model, who can read the missing lines there."""
        return self._outputs / f"{run_id}.{stream}.txt"

    def past_script(self, run_id: str) -> Script:
        """Return the script that a run ran. Its log holds the code, so this outlives the saved script."""
        if is_id("run", run_id):
            with contextlib.suppress(FileNotFoundError, StopIteration, KeyError):
                start = next(read_jsonl(self._log_by_start(run_id)))
                return Script(start["code"], tuple(start["uv_args"]), tuple(start["script_args"]), start["timeout_s"])
            raise BadCall(f"No run has the id {run_id!r}. If its log has been pruned, pass the code.")
        raise BadCall(f"No run has the id {run_id!r}.")

    def _log_by_start(self, run_id: str) -> Path:
        """Find a run's log by its whole id, or by the short one that the model is given. Raises BadCall."""
        if len(run_id) != SHORT_RUN_ID_CHARACTERS or self.log_path(run_id).exists():
            return self.log_path(run_id)
        matches = list(self._runs.glob(f"{run_id}*.jsonl"))
        if len(matches) > 1:
            raise BadCall(f"Several runs have ids that start with {run_id}. Pass the code.")
        return matches[0] if matches else self.log_path(run_id)

    def read_log(self, run_id: str, limit: int) -> dict[str, Any]:
        """Merge a log's first and last line, with `limit` characters of each stream and the newest `events`."""
        facts: dict[str, Any] = {"code": ""}
        streams = {"stdout": Capture(limit), "stderr": Capture(limit)}
        events: deque[Any] = deque(maxlen=_EVENTS_READ)
        with contextlib.suppress(FileNotFoundError):
            for line in read_jsonl(self.log_path(run_id)):
                if line.get("type") == "output":
                    streams[line["stream"]].add(line["text"])
                elif line.get("type") == "event":
                    events.append(line["event"])
                else:
                    facts |= line
        return {**facts, "events": list(events), "stdout": streams["stdout"].text, "stderr": streams["stderr"].text}
