import asyncio
import os
import queue
import subprocess
from importlib.metadata import entry_points
from pathlib import Path

from gentui_core import Answer, Message, Target, ToolCall
from gentui_core.headless import take_turn
from tests.support.terminal import GENTUI


def connect(address, **options):
    (entry,) = entry_points(group="gentui.targets", name="python")
    return entry.load()(Target(address=str(address), **options))


def gentui(*arguments, **options):
    return subprocess.run([GENTUI, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


class Notes(queue.Queue):
    """What a target has said outside its runs, with what its agent has printed."""

    async def next(self, containing):
        """Skip to a note with this text. A save may be seen half-written first."""
        while containing not in (note := await asyncio.to_thread(self.get, timeout=60)):
            pass
        return note


def shown(session, role="assistant"):
    """The main agent's messages in the newest turn. One that was dropped is caught here."""
    items = [item for item in session.conversation.items if item.turn == session.conversation.turn]
    messages = [item for item in items if isinstance(item, Message) and item.role == role and item.owner is None]
    assert not [message.dropped for message in messages if message.dropped]
    return [message.text.strip() for message in messages]


def calls(session):
    return [item for item in session.conversation.items if isinstance(item, ToolCall) and not item.hidden]


def cards(session):
    return [(call.name, call.status) for call in calls(session)]


async def say(session, text, answer=None):
    """Take a turn that must succeed, and return its one reply. `answer` is a decision for every question."""
    run = await take_turn(session, text, lambda question: answer and Answer(answer))
    assert run.status == "success", run.error
    assert shown(session, "user") == [text]
    (reply,) = shown(session)
    return reply


async def eventually(condition):
    """Wait for something that another process does, and that sends us no event."""
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def fingerprint(folder):
    """Every file under a folder, with its size and time."""
    files = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            status = os.lstat(os.path.join(parent, name))
            files[os.path.join(parent, name)] = (status.st_size, status.st_mtime_ns)
    return files
