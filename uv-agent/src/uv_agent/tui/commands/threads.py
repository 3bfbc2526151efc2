"""/new, /clear and /threads."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from gentui.background import in_background
from gentui.tui.kit.picker import Choice
from gentui_core.errors import UsageError
from uv_agent.tui.panels import FullPicker

if TYPE_CHECKING:
    from uv_agent.tui.app import AgentApp


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")


def new(app: AgentApp, title: str) -> None:
    app.agent.require_idle()
    app.agent.new_thread(title)


async def pick(app: AgentApp, query: str) -> None:
    agent, choices = app.agent, []
    for thread in await in_background(agent.engine.threads.list):
        mark = f"{app.say('open now')} · " * (thread.id == agent.session.thread_id)
        choices.append(Choice(thread.title or thread.id, thread.id, mark + local_time(thread.updated_at), thread.id))
    if not choices:
        raise UsageError(app.say("This folder has no threads yet."))
    if thread_id := await app.push_screen_wait(FullPicker(app, app.say("Threads"), choices, query=query)):
        agent.require_idle()
        with app.occupied():
            await agent.open_thread(thread_id)
