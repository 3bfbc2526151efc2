"""/new, /clear and /threads."""

from __future__ import annotations

from datetime import datetime

from gentui.background import in_background
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.tui.context import Context
from uv_agent.tui.panels import FullPicker


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")


def new(context: Context, title: str) -> None:
    context.agent.new_thread(title)


async def pick(context: Context, query: str) -> None:
    agent, choices = context.agent, []
    for thread in await in_background(agent.engine.threads.list):
        mark = f"{context.app.say('open now')} · " * (thread.id == agent.session.thread_id)
        choices.append(Choice(thread.title or thread.id, thread.id, mark + local_time(thread.updated_at), thread.id))
    if not choices:
        raise UsageError(context.app.say("This folder has no threads yet."))
    if thread_id := await context.app.push_screen_wait(FullPicker(context.app.say("Threads"), choices, query=query)):
        agent.require_idle()
        context.composer.remember(await agent.open_thread(thread_id))
