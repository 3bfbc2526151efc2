"""The user of a test, as far as surfaces go: reads them after each run, fills them in and presses."""

from __future__ import annotations

from typing import NamedTuple

from gentui.a2ui import has_library
from gentui.background import in_background
from gentui.suite.checks.matching import as_json
from gentui.suite.model import CaseTurn, Fill, Target
from gentui.suite.plan import Plan
from gentui.suite.surfaces import using
from gentui.suite.surfaces.faults import Fault, unchecked_fault
from gentui.suite.surfaces.screen import OpenSurface, Screen, Shown
from gentui.suite.surfaces.targets import Control, Refusal, buttons_of, fields_of, find
from gentui_core import Session
from gentui_core.a2ui.action import Press


class StepFailed(Exception):
    """A turn could not fill or press something, so nothing was sent."""

    def __init__(self, key: str, target: Target, happened: str) -> None:
        super().__init__(happened)
        self.key = key
        self.line = target.line
        self.expected = f"{as_json(target.name)} can be {'pressed' if key == 'press' else 'filled in'}"


class Seen(NamedTuple):
    shown: list[Shown]
    faults: list[Fault]


class SurfaceUser:
    """Does its work in a thread, and between runs, so that it adds nothing to any agent's time."""

    def __init__(self, session: Session, plan: Plan) -> None:
        self._session = session
        self._plan = plan
        self._screen = Screen()

    @property
    def surfaces(self) -> list[OpenSurface]:
        return self._screen.surfaces

    async def read_changes(self) -> Seen:
        """Read the surfaces that the agent has sent or changed since the last call."""
        if not self._session.conversation.surfaces.by_id and not self.surfaces:
            return Seen([], [])
        if not has_library():
            return Seen([], [unchecked_fault()])
        return await in_background(self._read_changes)

    async def read_all(self) -> list[Shown]:
        return await in_background(lambda: [surface.shown() for surface in self.surfaces])

    async def use(self, turn: CaseTurn) -> Press | None:
        """Fill and press as the turn says, and return what is to be sent, if anything. Raises StepFailed."""
        return await in_background(lambda: self._use(turn))

    def _read_changes(self) -> Seen:
        changed = self._screen.update(self._session.conversation)
        self._note_passwords_to_come()
        return Seen([surface.shown() for surface in changed], [fault for each in changed for fault in each.faults])

    def _note_passwords_to_come(self) -> None:
        """Learn which of the test's values are for fields that hide their text. It may fail before it fills them."""
        fields = [field for field in fields_of(self.surfaces) if field.node.is_obscured]
        for fill in self._plan.case.fills if fields else ():
            try:
                self._note_password(find(fill.target.name, fields, "field"), fill)
            except Refusal:
                continue

    def _note_password(self, field: Control, fill: Fill) -> None:
        if field.node.is_obscured:
            self._plan.add_passwords(fill.texts)

    def _use(self, turn: CaseTurn) -> Press | None:
        for fill in turn.fills:
            try:
                field = self._find(fill.target, fields_of(self.surfaces), "field")
                self._note_password(field, fill)
                using.fill(field, fill.value)
            except Refusal as refusal:
                raise StepFailed("fill", fill.target, str(refusal)) from None
        if turn.press is None:
            return None
        try:
            return using.press(self._find(turn.press, buttons_of(self.surfaces), "button"))
        except Refusal as refusal:
            raise StepFailed("press", turn.press, str(refusal)) from None

    def _find(self, target: Target, controls: list[Control], noun: str) -> Control:
        if not self.surfaces:
            raise Refusal("there is no surface: the agent has sent none, or has deleted it")
        return find(target.name, controls, noun)
