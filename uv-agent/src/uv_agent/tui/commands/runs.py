"""/runs and /scripts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gentui.background import in_background
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import BLANK, Line, plain
from gentui.tui.kit.draw.terminal import terminal_lines
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import to_json
from uv_agent.runner.script import BadCall
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import local_time, short_path
from uv_agent.tui.language import Say
from uv_agent.tui.panels import FullPicker, Page, RawOutput, Rows, heading, table
from uv_agent.tui.run_card import ending_of, event_line, summary_of
from uv_agent.tui.script_runs import ScriptRun, runs_since_start

_OUTPUT_CHARACTERS = 100_000


async def show_runs(context: Context, _: str) -> None:
    """Show the newest run from its log. Tab leads to a list of the others."""
    app = context.app
    say = app.say
    store = context.agent.engine.runs
    runs = list(reversed(runs_since_start(context.agent.runs)))
    if not runs:
        raise UsageError(say("No script has run since uv-agent started."))
    more = say("other runs") if len(runs) > 1 else ""
    run: ScriptRun | None = runs[0]
    while run is not None:
        log = await in_background(partial(store.read_log, run.run_id, _OUTPUT_CHARACTERS))
        draw = partial(_draw_run, say, run, log, store.log_path(run.run_id))
        output = log["stdout"] + log["stderr"]
        raw = RawOutput(partial(draw, raw=True), output) if output else None
        wants_more = await app.push_screen_wait(Page(say("Run"), draw, more, raw))
        if not wants_more:
            return
        choices = [_run_choice(say, each) for each in runs]
        run = await app.push_screen_wait(FullPicker(say("Runs"), choices))


async def show_scripts(context: Context, query: str) -> None:
    """List the saved scripts, and show each that the user chooses, until they close the list."""
    app = context.app
    say = app.say
    engine = context.agent.engine
    limit = engine.config.settings.runner.max_saved_scripts
    scripts = await in_background(partial(engine.runs.saved_scripts, limit))
    if not scripts:
        raise UsageError(say("This folder has no saved scripts yet."))
    choices = [_script_choice(script) for script in scripts]
    row = 0
    while True:
        script = await app.push_screen_wait(FullPicker(say("Scripts"), choices, query=query, start=row))
        if script is None:
            return
        try:
            code = engine.runs.script_code(script["script_id"]).rstrip()
        except BadCall:
            raise UsageError(say("That script was dropped to make room for newer ones.")) from None
        await app.push_screen_wait(Page(script["script_id"], partial(code_lines, code, "python")))
        query = ""
        row = scripts.index(script)


def _run_choice(say: Say, run: ScriptRun) -> Choice:
    return Choice(summary_of(run.call), run, ending_of(run.call, say).words, keywords=run.run_id)


def _script_choice(script: dict[str, Any]) -> Choice:
    last_used = local_time(script["last_used_at"], with_year=False)
    return Choice(script["summary"], script, f"{script['script_id']} · {last_used}")


def _draw_run(
    say: Say, run: ScriptRun, log: dict[str, Any], log_path: Path, width: int, ink: Ink, *, raw: bool = False
) -> Sequence[Line]:
    lines = table(_run_rows(say, run, log, log_path), width, ink)
    if "run_id" not in log:
        return [*lines, BLANK, *plain(say("This run's log was pruned or lost."), width, ink.warning)]
    lines += heading(say("Script"))
    lines += code_lines(log["code"].rstrip(), "python", width, ink)
    if log["events"]:
        lines += heading(say("Events"))
        lines += [event_line(event, width, ink, say) for event in log["events"]]
    for stream in ("stdout", "stderr"):
        text = log[stream]
        if raw and text:
            lines += heading(stream)
            lines += plain(text, width, strict=True)
        elif text.strip():
            lines += heading(stream)
            lines += terminal_lines(text, width, ink)
    return lines


def _run_rows(say: Say, run: ScriptRun, log: dict[str, Any], log_path: Path) -> Rows:
    outcome = ending_of(run.call, say).words
    if "seconds" in log:
        outcome += " · " + say("{} s", f"{log['seconds']:g}")
    rows = [(say("title"), summary_of(run.call)), (say("outcome"), outcome), ("id", f"{run.script_id} · {run.run_id}")]
    for key in ("script_args", "uv_args"):
        if log.get(key):
            rows.append((key, to_json(log[key])))
    rows.append((say("log"), short_path(log_path)))
    return rows
