"""The /files command."""

from __future__ import annotations

from gentui.tui.shell.context import Context
from gentui_core.conversation.items import Item, Message, ToolCall
from gentui_core.errors import UsageError
from gentui_core.files.contents import contents_of


async def files(context: Context, query: str) -> None:
    """List the conversation's files, newest first, and save the one that is chosen."""
    from gentui.tui.chat.transcript.file_actions import save_file
    from gentui.tui.kit.picker import Choice, Picker

    choices = []
    for item in reversed(context.view.transcript.conversation.items):
        for file in contents_of(item).files:
            choices.append(Choice(file.name, file, " · ".join([*file.facts, f"from {_sender(item)}"])))
    if not choices:
        raise UsageError(
            "This conversation has no files", fix="The agent can send files, and you can add one with /attach."
        )
    chosen = await context.app.push_screen_wait(Picker("Save a file", choices, query=query))
    if chosen is not None:
        await save_file(context.app, chosen)


def _sender(item: Item) -> str:
    if isinstance(item, ToolCall):
        return item.name or "a tool"
    is_from_user = isinstance(item, Message) and item.role == "user"
    return "you" if is_from_user else "the agent"
