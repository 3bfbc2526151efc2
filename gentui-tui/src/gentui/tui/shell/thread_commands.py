"""The commands that move between threads: /threads, /edit and /branch."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.background import in_background, quick_hand_over
from gentui.tui.chat.command_line import parse_edit
from gentui.tui.shell.context import Context
from gentui_core.attachments import Attachment, attachments_in, check_total_size, summary_of, text_in
from gentui_core.conversation.conversation import message_key
from gentui_core.conversation.items import Item
from gentui_core.errors import UsageError

if TYPE_CHECKING:
    from gentui.thread_list import SavedThread
    from gentui.tui.kit.picker import Choice

_DEEPEST_INDENT = 6


async def pick_thread(context: Context, query: str) -> None:
    from gentui.thread_list import searched_text
    from gentui.tui.kit.picker import Picker

    await context.view.chat.started()
    store = context.storage.threads
    with quick_hand_over:
        saved = await in_background(store.saved)
    if not saved:
        raise UsageError("No thread is saved for this target", fix="A thread is saved from its first message on.")

    def delete(path: Path) -> bool:
        try:
            delete_its_files = store.delete(path)
        except UsageError as refusal:
            context.app.refuse(refusal)
            return False
        # Quitting waits for this kind of thread, so no file is left behind.
        context.app.call_safely("/threads", asyncio.to_thread, delete_its_files)
        return True

    choices = [_thread_choice(thread, is_open=store.is_open(thread.path)) for thread in saved]
    path = await context.app.push_screen_wait(
        Picker(context.side.titled("Threads"), choices, query=query, delete=delete, read_keywords=searched_text)
    )
    if path is not None:
        await context.storage.open(path)


def _thread_choice(thread: SavedThread, *, is_open: bool) -> Choice:
    from gentui.tui.kit.picker import Choice

    details = [time.strftime("%Y-%m-%d %H:%M", time.localtime(thread.changed))]
    if thread.origin is not None:
        details.insert(0, f"at message {thread.origin.message}")
    if is_open:
        details.insert(0, "open")
    prefix = "  " * min(thread.depth - 1, _DEEPEST_INDENT) + "└ " if thread.depth else ""
    return Choice(thread.title, thread.path, " · ".join(details), prefix=prefix)


def edit(context: Context, argument: str) -> None:
    if not argument:
        _pick_message(context)
        return
    request = parse_edit(argument)
    if request is None:
        raise UsageError("Give the message's number", fix="Like this: /edit 2, or /edit 2 NEW TEXT. /edit lists them.")
    if not request.text:
        begin_editing(context, request.number)
        return
    original = context.view.chat.log.message(request.number)
    added = context.prompt.tray.attachments()
    # A file that is given again may have changed, and takes the place of the old one.
    replaced = {attachment.name for attachment in added}
    kept = [attachment for attachment in attachments_in(original.content) if attachment.name not in replaced]
    send_edited(context, request.number, request.text, [*kept, *added])
    context.prompt.empty_after_sending()


def begin_editing(context: Context, number: int) -> None:
    """Put one of the user's messages in the prompt, with its files."""
    content = context.view.chat.log.message(number).content
    context.prompt.begin_editing(number, text_in(content), attachments_in(content))
    context.view.go_home()


def edit_item(context: Context, item: Item | None) -> bool:
    """Begin to edit an item of the transcript. Returns False if it is none of the user's messages."""
    by_key = context.view.transcript.conversation.by_key
    for number, message in enumerate(context.view.chat.log.sent, 1):
        if item is not None and by_key.get(message_key("user", message.id)) is item:
            begin_editing(context, number)
            return True
    return False


def send_edited(context: Context, number: int, text: str, attachments: Sequence[Attachment]) -> None:
    """Send a message in place of an earlier one, on a new branch."""
    check_total_size(attachments)
    if context.comparing is None:
        context.app.call_safely("/edit", context.storage.edit, number, text, attachments)
    else:
        context.comparing.edit(context, number, text, attachments)


async def next_branch(context: Context, _: str) -> None:
    session = await context.view.chat.started()
    if session.busy:
        raise UsageError("The agent is still working", fix="Wait for it, or stop it, before you go to another branch.")
    if context.prompt.editing is not None:
        raise UsageError("You are editing a message", fix="Send it, or press Esc, before you go to another branch.")
    context.app.clear_notifications()
    context.app.notify(await context.storage.open_next_branch(), timeout=2)


def _pick_message(context: Context) -> None:
    from gentui.tui.kit.picker import Choice, Picker

    log = context.view.chat.log
    log.message(1)
    digits = len(str(len(log.sent)))
    choices = []
    for number, message in enumerate(log.sent, 1):
        choices.append(
            Choice(summary_of(message.content), number, keywords=str(number), prefix=f"{number:>{digits}}  ")
        )

    def chosen(number: int | None) -> None:
        if number is not None:
            context.app.call_safely("/edit", begin_editing, context, number)

    context.app.push_screen(Picker("Edit a message", choices, start=len(choices) - 1), chosen)
