"""/export: the thread as a web page or as Markdown, with each script, its output, and each turn's diff."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from gentui.background import in_background
from gentui.export.entries import Activity, Entry, ThreadCopy
from gentui.export.files import destination_for
from gentui_core.conversation.items import Question
from gentui_core.errors import GentuiError
from uv_agent.english import in_english
from uv_agent.providers.charges import prices_for
from uv_agent.threads.views import CHANGES_ACTIVITY
from uv_agent.tui.approval import display_approval
from uv_agent.tui.context import Context
from uv_agent.undo import diff
from uv_agent.undo.ledger import Ledger

if TYPE_CHECKING:
    from uv_agent.engine.engine import Engine

_DIFF_CHARACTERS = 400_000


async def export(context: Context, name: str) -> None:
    say = context.app.say
    destination = destination_for(name, time.strftime("uv-agent-%Y%m%d-%H%M%S"), say)
    await in_background(lambda: import_module("gentui.export.document"))
    from gentui.export.document import Document
    from gentui.export.snapshot import copy_thread
    from uv_agent.tui.commands.export_cards import read_card

    agent = context.agent
    thread_id = agent.session.thread_id
    prices = prices_for(agent.engine.config.settings.models.values())
    thread = await copy_thread(agent.session, prices, asked=_as_asked)
    thread = await in_background(partial(_with_diffs, thread, agent.engine, thread_id))
    document = Document("uv-agent", [thread], agent.engine.config.secrets(), read_card=read_card)
    if document.is_long:
        context.app.notify(say("Exporting…"))
    await document.write(destination, say)
    context.app.notify(say("Wrote {}.", destination.path))


def _as_asked(question: Question) -> tuple[str, str]:
    """Return a question as the app asks it, but in English, like the rest of an export."""
    shown = display_approval(in_english, question)
    return shown.message, shown.arguments


def _with_diffs(thread: ThreadCopy, engine: Engine, thread_id: str) -> ThreadCopy:
    if not engine.threads.exists(thread_id):
        return thread
    ledger = Ledger(engine.threads.read(thread_id).records)
    return replace(thread, entries=[_with_diff(entry, engine, ledger) for entry in thread.entries])


def _with_diff(entry: Entry, engine: Engine, ledger: Ledger) -> Entry:
    """Add the `diff` to the data of a turn's changes, or else a `note` that says why there is none."""
    if not isinstance(entry, Activity) or entry.name != CHANGES_ACTIVITY or entry.data["turn"] not in ledger.turns:
        return entry
    try:
        patch = diff.patch(engine.snapshots.objects, ledger.turns[entry.data["turn"]].files)
    except GentuiError as error:
        return replace(entry, data={**entry.data, "note": f"The diff cannot be made. {error.title}."})
    if len(patch) <= _DIFF_CHARACTERS:
        return replace(entry, data={**entry.data, "diff": patch})
    # A cut inside a line could leave half of a credential, which would not be recognised.
    whole_lines = patch[:_DIFF_CHARACTERS].rpartition("\n")[0]
    return replace(entry, data={**entry.data, "diff": whole_lines, "note": "The rest of the diff is left out."})
