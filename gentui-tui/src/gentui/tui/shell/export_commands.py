"""/export and /export_md."""

from __future__ import annotations

import time
from importlib import import_module
from typing import TYPE_CHECKING

from gentui.background import in_background
from gentui.tui.shell.context import Context
from gentui_core.spans.prices import Prices

if TYPE_CHECKING:
    from gentui.export.files import Destination


async def export(context: Context, name: str) -> None:
    from gentui.export.files import destination_for

    await _write(context, destination_for(name, _default_stem()))


async def export_markdown(context: Context, name: str) -> None:
    from gentui.export.files import markdown_destination

    await _write(context, markdown_destination(name, _default_stem()))


def _default_stem() -> str:
    return time.strftime("gentui-%Y%m%d-%H%M%S")


async def _write(context: Context, destination: Destination) -> None:
    side = context.side
    session = await side.chat.started()
    await in_background(lambda: import_module("gentui.export.document"))
    from gentui.export.document import Document
    from gentui.export.snapshot import copy_thread

    launch = side.launch
    target = launch.replay.target if launch.replay else side.connection.label
    of_the_agent = launch.hosted.client.secrets if launch.hosted else []
    inputs = [*side.chat.log.records, dict(session.forwarded_props), dict(session.context)]
    thread = await copy_thread(session, Prices(side.config.prices), prompts=side.config.trace)
    document = Document(target, [thread], [*launch.secrets, *of_the_agent, *session.entered_secrets], inputs)
    if document.is_long:
        context.app.notify("Exporting…")
    await document.write(destination)
    context.app.notify(f"Wrote {destination.path}.")
