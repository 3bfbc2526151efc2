"""Imports that the prompt does not wait for. Both functions are meant for a background thread."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module

PAUSE_SECONDS = 0.15
"""The pause between the two. An import slows the app, and a message that was typed early is sent and drawn now."""


def import_for_first_message() -> None:
    """Import what sending a message and showing its reply need."""
    import_module("gentui_core.conversation.session")
    import_module("gentui.threads")
    import_module("gentui.tui.chat.trace.figures")
    import_module("gentui.tui.chat.transcript.factory")
    import_module("gentui.tui.shell.plugin_host")
    import_module("gentui.tui.shell.submit")


def import_for_rich_replies() -> None:
    """Import what the first code block, question and chart need. They would otherwise stall the stream."""
    from gentui.reading.code import lexer_for

    lexer_for("python")
    import_module("gentui.tui.chat.questions.panel")
    # If this fails, so will the chart, and its card says why.
    with suppress(ImportError, OSError):
        import_module("gentui.tui.widgets.chart")
        import_module("plotext")
