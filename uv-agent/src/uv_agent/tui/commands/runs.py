"""/runs and /scripts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from gentui.background import in_background
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain
from gentui.tui.kit.markdown.code import code_lines
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import to_json
from uv_agent.runner.script import BadCall
from uv_agent.tui.agent import ScriptRun
from uv_agent.tui.cards import ending_of, event_line, summary_of
from uv_agent.tui.commands.threads import local_time
from uv_agent.tui.context import Context
from uv_agent.tui.panels import FullPicker, Page, heading, table
from uv_agent.tui.welcome import short_path

_OUTPUT_CHARACTERS = 100_000


async def show_runs(context: Context, _: str) -> None:
    runs = list(context.agent.runs.values())[::-1]
    if not runs:
        raise UsageError(context.app.say("No script has run since uv-agent started."))
    run: ScriptRun | None = runs[0]
    while run is not None:
        log = await in_background(partial(context.agent.engine.runs.read_log, run.run_id, _OUTPUT_CHARACTERS))
        page = Page(
            context.app.say("Run"),
            partial(_draw_run, context, run, log),
            context.app.say("other runs") * (len(runs) > 1),
        )
        if not await context.app.push_screen_wait(page):
            return
        choices = [
            Choice(summary_of(each.call), each, ending_of(each.call, context.app)[1], each.run_id) for each in runs
        ]
        run = await context.app.push_screen_wait(FullPicker(context.app.say("Runs"), choices))


def _draw_run(context: Context, run: ScriptRun, log: dict[str, Any], width: int, ink: Ink) -> Sequence[Line]:
    say = context.app.say
    facts = [
        (
            say("outcome"),
            ending_of(run.call, context.app)[1] + (f" · {log['seconds']:g} s" if "seconds" in log else ""),
        ),
        ("id", f"{run.script_id} · {run.run_id}"),
        *((key, to_json(log[key])) for key in ("script_args", "uv_args") if log.get(key)),
        (say("log"), short_path(context.agent.engine.runs.log_path(run.run_id))),
    ]
    lines = [
        *table(facts, width, ink),
        *heading(say("Script")),
        *code_lines(log["code"].rstrip(), "python", width, ink),
    ]
    if log["events"]:
        lines += [*heading(say("Events")), *(event_line(event, width, ink) for event in log["events"])]
    for stream in ("stdout", "stderr"):
        if text := log[stream].rstrip():
            lines += [*heading(stream), *plain(text, width)]
    return lines


async def show_scripts(context: Context, query: str) -> None:
    engine, row = context.agent.engine, 0
    scripts = await in_background(lambda: engine.runs.saved_scripts(engine.config.settings.runner.max_saved_scripts))
    if not scripts:
        raise UsageError(context.app.say("This folder has no saved scripts yet."))
    choices = [Choice(s["summary"], s, f"{s['script_id']} · {local_time(s['last_used_at'])[5:]}") for s in scripts]
    while script := await context.app.push_screen_wait(
        FullPicker(context.app.say("Scripts"), choices, query=query, start=row)
    ):
        try:
            code = engine.runs.script_code(script["script_id"]).rstrip()
        except BadCall:
            raise UsageError(context.app.say("That script has made way for newer ones.")) from None
        await context.app.push_screen_wait(Page(script["script_id"], partial(code_lines, code, "python")))
        query, row = "", scripts.index(script)
