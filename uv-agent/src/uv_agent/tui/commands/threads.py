"""/new, /clear, /threads and /compact."""

from __future__ import annotations

from gentui.background import in_background, quick_hand_over
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import local_time
from uv_agent.tui.panels import FullPicker


def new(context: Context, title: str) -> None:
    context.agent.new_thread(title)


def compact(context: Context, focus: str) -> None:
    agent = context.agent
    agent.require_no_turn()
    if not agent.engine.threads.exists(agent.session.thread_id):
        raise UsageError(context.app.say("There is too little to summarise."))
    agent.compact(focus)
    context.view.transcript.follow()


async def pick(context: Context, query: str) -> None:
    """List the folder's threads, and open the one that the user chooses."""
    agent = context.agent
    say = context.app.say
    with quick_hand_over:
        threads = await in_background(agent.engine.threads.list)
    choices = []
    for thread in threads:
        detail = local_time(thread.updated_at)
        if thread.id == agent.session.thread_id:
            detail = f"{say('open now')} · {detail}"
        choices.append(Choice(thread.title or thread.id, thread.id, detail, keywords=thread.id))
    if not choices:
        raise UsageError(say("This folder has no threads yet."))
    thread_id = await context.app.push_screen_wait(FullPicker(say("Threads"), choices, query=query))
    if thread_id is None:
        return
    agent.require_idle()
    messages = await agent.open_thread(thread_id)
    context.composer.remember(messages)
