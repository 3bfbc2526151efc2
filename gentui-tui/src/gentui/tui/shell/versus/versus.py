"""Joins the parts of a comparison: the two sides, their queues, the line of figures and the keys."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from textual import events
from textual.widget import Widget

from gentui.comparison.sending import Comparison, failed_run
from gentui.comparison.turns import Pairing
from gentui.plugins import Command
from gentui.tui.chat.prompt import Prompt
from gentui.tui.kit.app import SafeApp
from gentui.tui.shell.context import COMPARISON_COMMANDS, Context
from gentui.tui.shell.key_hints import PALETTE_HINT, key_hints
from gentui.tui.shell.side import Side
from gentui.tui.shell.status import Keys, StatusLine
from gentui.tui.shell.versus.commands import BothSides
from gentui.tui.shell.versus.recordings import Recordings
from gentui.tui.shell.versus.summary import SummaryLine, summary_of_pair
from gentui.tui.shell.versus.tab import SideTab
from gentui.tui.shell.versus.view import VersusView
from gentui.tui.shell.welcome import Welcome
from gentui_core.attachments import Attachment
from gentui_core.conversation.chat import QueuedMessage
from gentui_core.errors import UsageError

_ROOM_FOR_KEYS = 58
_RECORDED_GREETING = (
    "This side is a recording. It shows one more turn for each message that you send, and runs nothing."
)
_WHOLE_RECORDING_GREETING = "This side is a recording. Nothing is sent or run."
_OUT_OF_STEP = "The two threads do not have the same messages. /threads opens another, and /new starts both afresh."

COMMAND_HELP = COMPARISON_COMMANDS


class Versus:
    """What the app has only with two sides. `below` is the prompt and what stands around it."""

    def __init__(
        self,
        app: SafeApp,
        sides: Sequence[Side],
        prompt: Prompt,
        status: StatusLine,
        below: Sequence[Widget],
        shortcut: Callable[[events.Key], bool],
    ) -> None:
        self._app = app
        self._sides = sides
        self._live = [side for side in sides if not side.chat.read_only]
        self._prompt = prompt
        self._status = status
        status.room_for_keys = _ROOM_FOR_KEYS
        self.comparison = Comparison([side.chat for side in self._live], self._give_back, self._request_paint)
        self._pairing = Pairing(sides[0].chat, sides[1].chat)
        self._recordings = Recordings(sides, prompt)
        self._summary = SummaryLine()
        self._tabs = [self._new_tab(*sides), self._new_tab(*reversed(sides))]
        for side in sides:
            side.build_view(
                home=prompt, below=[], banner=self._banner(side), after_paint=self._paint, shortcut=shortcut
            )
        self.view = VersusView(
            sides,
            self._tabs,
            [self._summary, *below],
            on_switch=self._carry_editing_over,
            show_diff=partial(app.call_safely, "/diff", self._show_diff, ""),
        )
        self._both_sides = BothSides(sides, after_opening=self._warn_if_out_of_step)
        self.commands: Mapping[str, Command] = {
            **self._both_sides.commands(),
            "diff": Command("diff", COMMAND_HELP["diff"], self._diff),
            "side": Command("side", COMMAND_HELP["side"], lambda context, _: self.view.activate(self.view.other)),
        }

    @property
    def active(self) -> Side:
        return self.view.active

    def start(self) -> None:
        """Begin to show the recordings, and say if two reopened threads do not belong together."""
        self._recordings.start(self._app)
        if self._is_out_of_step():
            for side in self._live:
                assert side.chat.session is not None
                side.chat.session.conversation.notice(_OUT_OF_STEP, "warning")

    def send(self, text: str, attachments: Sequence[Attachment]) -> None:
        if self.comparison.all_are_asking:
            raise UsageError("Answer the agent first", fix="Tab goes to the question. Your text is kept.")
        self.comparison.send(text, attachments=attachments)

    def submit_text(self, text: str, props: Mapping[str, Any] | None) -> None:
        """Send a plugin's message, or say why that cannot be done."""
        if not isinstance(text, str):
            raise TypeError(f"A message is text, not {type(text).__name__}")
        try:
            self.comparison.send(text, props)
        except UsageError as refusal:
            self._app.refuse(refusal)

    def edit(self, context: Context, number: int, text: str, attachments: Sequence[Attachment]) -> None:
        """Branch at the active side's message `number`, and at the same message on the other side."""
        first, *others = (each.side for each in self._both_sides.live(context))
        numbers = {first: number}
        for other in others:
            counterpart = self._counterpart(first, number)
            if counterpart is not None:
                numbers[other] = counterpart
            elif self.comparison.waiting(other.chat):
                fix = "Edit it once that side has caught up, or edit an earlier one."
                raise UsageError(f"{other.letter} has not been sent message {number} yet", fix=fix)
            else:
                self._app.notify(f"Only {first.letter} has this message, so only {first.letter} branches.")
        for side, own_number in numbers.items():
            self._app.call_safely("/edit", side.storage.edit, own_number, text, attachments)

    def _is_out_of_step(self) -> bool:
        """Whether one live side's thread has a message that the other's lacks."""
        return len(self._live) == 2 and any(None in pair for pair in self._pairing.pairs())

    def _warn_if_out_of_step(self) -> None:
        if self._is_out_of_step():
            self._app.notify(_OUT_OF_STEP, severity="warning")

    def _counterpart(self, side: Side, number: int) -> int | None:
        """Return the number that one side's message has on the other side, if it is there."""
        for pair in self._pairing.pairs():
            own, other = pair if side is self._sides[0] else reversed(pair)
            if own is not None and own.number == number:
                return None if other is None else other.number
        return None

    def _carry_editing_over(self, side: Side) -> None:
        """Keep the message that is being edited the same one when `side` becomes active."""
        prompt = self._prompt
        if prompt.editing is None or len(self._live) < 2:
            return
        counterpart = self._counterpart(self.active, prompt.editing)
        if counterpart is None:
            prompt.put_back([prompt.text])
            prompt.end_editing()
            self._app.notify(f"{side.letter} does not have that message, so your text would be sent as a new one.")
        else:
            prompt.editing = counterpart

    def _diff(self, context: Context, argument: str) -> None:
        self._show_diff(argument)

    def _show_diff(self, argument: str) -> None:
        from gentui.tui.shell.versus.diff_dialog import DiffDialog

        pairs = self._pairing.pairs()
        if not pairs:
            raise UsageError("There is nothing to compare yet", fix="Send a message first.")
        if argument:
            chosen = next((pair for pair in pairs if str(pair.message.number) == argument.lstrip("#")), None)
        else:
            chosen = self._pairing.newest_that_is_over() or pairs[-1]
        if chosen is None:
            raise UsageError("There is no such turn", fix=f"Give a number from 1 to {pairs[-1].message.number}.")
        self._app.push_screen(DiffDialog(self._sides, self._pairing, pairs.index(chosen)))

    def _give_back(self, messages: list[QueuedMessage]) -> None:
        self._prompt.tray.add(file for message in messages for file in message.attachments)
        self._prompt.put_back([message.text for message in messages])

    def _new_tab(self, side: Side, other: Side) -> SideTab:
        assert side.launch.role is not None and other.launch.role is not None
        return SideTab(side.letter, side.launch.role.name, other.launch.role.name, lambda: self.view.activate(side))

    def _banner(self, side: Side) -> Welcome:
        if side.chat.read_only:
            greeting = _RECORDED_GREETING if self._live else _WHOLE_RECORDING_GREETING
            config = replace(side.config, logo=False, welcome=greeting)
        else:
            config = replace(side.config, logo=False)
        return Welcome(config, side.config.shown_address)

    def _request_paint(self) -> None:
        self.active.view.request_paint()

    def _paint(self) -> None:
        """Bring all that the two views share up to date. Either view's paint calls this."""
        for side, tab in zip(self._sides, self._tabs, strict=True):
            status = side.status()
            tab.update(status)
            tab.mark(is_active=side is self.active, queue_note=self._queue_note(side))
            if side is self.active:
                self._status.update(replace(status, side=side.letter, keys=self._key_hints()))
        waiting = [self.comparison.waiting(side.chat) for side in self._live if not side.chat.loading]
        self._prompt.show_queued(min(waiting, default=0))
        self._recordings.offer_next_message()
        if not any(side.chat.loading for side in self._sides):
            pair = self._pairing.newest_that_is_over()
            self._summary.show(None if pair is None else summary_of_pair(self._sides, pair))

    def _queue_note(self, side: Side) -> str:
        waiting = self.comparison.waiting(side.chat)
        if not waiting:
            return ""
        return f"+{waiting} held" if self.comparison.is_holding(side.chat) else f"+{waiting}"

    def _key_hints(self) -> Keys:
        view = self.active.view
        usual = key_hints(view)
        if self._app.has_dialog:
            return usual
        other_side = ("^o", f"side {self.view.other.letter}")
        if self._app.focused is not view.home:
            return *usual[:3], other_side, *usual[3:]
        if not self._live:
            return other_side, ("^r", "diff"), PALETTE_HINT, ("^d", "inspect"), ("^q", "quit")
        first = []
        if self.view.asking is not None:
            first.append(("tab", f"answer {self.view.asking.letter}"))
        if any(side.chat.busy for side in self._live):
            first.append(("esc", "stop"))
        elif any(self._can_be_retried(side) for side in self._live):
            first.append(("/retry", "send again"))
        return *(first or usual[:1]), other_side, ("^r", "diff"), *usual[1:]

    def _can_be_retried(self, side: Side) -> bool:
        """Whether a side has failed, or was stopped with messages still to come."""
        run = failed_run(side.chat)
        return run is not None and (run.status == "error" or self.comparison.waiting(side.chat) > 0)
