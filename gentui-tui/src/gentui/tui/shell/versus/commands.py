"""What the slash commands do differently in a comparison. The others act on the active side."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from gentui.comparison.sending import failed_run
from gentui.config.sides import secret_names, without_secrets
from gentui.inputs import context_from, json_or_file
from gentui.plugins import Command
from gentui.tui.shell import input_commands, thread_commands
from gentui.tui.shell.commands import BUILT_IN
from gentui.tui.shell.context import Context
from gentui.tui.shell.side import Side
from gentui_core.errors import UsageError
from gentui_core.text import one_line


class BothSides:
    """The commands that act on both sides, or that need a live one.

    `after_opening` is called when one of them has opened an earlier thread.
    """

    def __init__(self, sides: Sequence[Side], *, after_opening: Callable[[], None]) -> None:
        self._sides = sides
        self._after_opening = after_opening

    def commands(self) -> dict[str, Command]:
        runs = {
            "new": self._new_thread,
            "clear": self._new_thread,
            "reload": self._reload,
            "threads": self._pick_thread,
            "edit": self._edit,
            "branch": self._next_branch,
            "state": self._edit_state,
            "context": self._edit_context,
            "props": self._edit_props,
            "reasoning": self._toggle_reasoning,
            "raw": self._toggle_raw,
        }
        commands = {name: replace(BUILT_IN[name], run=run) for name, run in runs.items()}
        commands["retry"] = Command("retry", "send the last message again, to a, b or both", self._retry)
        return commands

    def live(self, context: Context) -> list[Context]:
        """Return a Context for each side that is no recording, the active one first. Raises UsageError if none is."""
        sides = sorted(self._sides, key=lambda side: side is not context.side)
        contexts = [replace(context, side=side) for side in sides if not side.chat.read_only]
        if not contexts:
            raise UsageError("Both sides are recordings", fix="This command needs a live agent on one side.")
        return contexts

    def _new_thread(self, context: Context, _: str) -> None:
        for each in self.live(context):
            BUILT_IN["new"].run(each, "")

    async def _retry(self, context: Context, argument: str) -> None:
        """Retry where the user says. Otherwise a side that has done well is left alone while the other has not."""
        live = [each.side for each in self.live(context)]
        if argument:
            sides = [side for side in live if argument.lower() in (side.letter.lower(), "both")]
        else:
            sides = [side for side in live if failed_run(side.chat)] or live
        if not sides:
            raise UsageError(f"There is no live side {one_line(argument)}", fix="Write /retry a, b or both.")
        for side in sides:
            with _refusal_shown(context, side):
                await side.chat.retry()
        if not argument and sides != live:
            context.app.notify(f"Only {sides[0].letter} is retried. Use /retry both to retry both sides.")

    def _reload(self, context: Context, _: str) -> None:
        hosted = [side for side in self._sides if side.launch.hosted is not None]
        # With none, the active side says why it cannot be reloaded.
        for side in hosted or [context.side]:
            side.connection.reload()

    async def _pick_thread(self, context: Context, query: str) -> None:
        active = self.live(context)[0]
        session = await active.side.chat.started()
        left = session.conversation
        await thread_commands.pick_thread(active, query)
        if session.conversation is not left:
            self._after_opening()

    def _edit(self, context: Context, argument: str) -> None:
        thread_commands.edit(self.live(context)[0], argument)

    async def _next_branch(self, context: Context, _: str) -> None:
        sides = [side for side in self._sides if not side.chat.read_only]
        await self.live(context)[0].side.chat.started()
        _require_idle(sides, "Wait for it, or stop it, before you go to another branch.")
        context.app.clear_notifications()
        for side in sides:
            with _refusal_shown(context, side):
                context.app.notify(f"{side.letter}: {await side.storage.open_next_branch()}", timeout=2)
        self._after_opening()

    def _edit_state(self, context: Context, argument: str) -> None:
        live = self.live(context)
        if not argument:
            input_commands.edit_state(live[0], "")
            return
        _require_idle([each.side for each in live], "The state can be changed between runs.")
        state = json_or_file(argument, "The state")
        for each in live:
            each.session.set_state(state)
        context.app.notify("The state is set.")

    def _edit_props(self, context: Context, argument: str) -> None:
        first, *others = self.live(context)
        input_commands.edit_props(first, argument)
        for other in others if argument else ():
            props = first.session.forwarded_props
            other.session.forwarded_props = without_secrets(props, other.session.forwarded_props)
            _say_what_is_kept(first, props)

    def _edit_context(self, context: Context, argument: str) -> None:
        first, *others = self.live(context)
        input_commands.edit_context(first, argument)
        for other in others if argument else ():
            own = other.session.context
            if argument.startswith(("{", "@")):
                given = first.session.context
                other.session.context = without_secrets(given, own)
            else:
                given = context_from([argument])
                other.session.context = without_secrets(input_commands.with_entry(own, argument), own)
            _say_what_is_kept(first, given)

    def _toggle_reasoning(self, context: Context, _: str) -> None:
        BUILT_IN["reasoning"].run(context, "")
        for side in self._sides:
            side.view.settings.show_reasoning = context.view.settings.show_reasoning
            side.view.request_paint()

    def _toggle_raw(self, context: Context, _: str) -> None:
        BUILT_IN["raw"].run(context, "")
        for side in self._sides:
            side.view.show_raw_replies(context.view.settings.raw_replies)


@contextmanager
def _refusal_shown(context: Context, side: Side) -> Iterator[None]:
    """Show one side's refusal with its letter, and go on."""
    try:
        yield
    except UsageError as refusal:
        context.app.refuse(UsageError(f"{side.letter}: {refusal.title}", refusal.detail, refusal.fix))


def _require_idle(sides: Sequence[Side], fix: str) -> None:
    for side in sides:
        if side.chat.busy:
            raise UsageError(f"{side.letter} is still working", fix=fix)


def _say_what_is_kept(context: Context, given: Any) -> None:
    if names := secret_names(given):
        context.app.notify(
            f"Only {context.side.letter} gets what looks like a credential: {one_line(', '.join(names))}."
        )
