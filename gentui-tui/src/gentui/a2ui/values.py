"""Works out bindings and function calls through `a2ui-core`, within limits, and notes which data each one reads."""

from __future__ import annotations

from typing import Any

from a2ui.core import A2uiError, DataContext

from gentui.a2ui import limits
from gentui.a2ui.patterns import Patterns
from gentui_core.contract import as_number, as_text
from gentui_core.protocol.wire import to_json

_OLD_SPELLINGS = ({"path"}, {"call", "args"}, {"call", "args", "returnType"})


class OverLimit(BaseException):
    """A surface has used up a limit. The library swallows any Exception that a function raises, and would go on."""


class Evaluation:
    """One pass over a surface, or over the part of it that a key has changed."""

    def __init__(self) -> None:
        self.patterns = Patterns()
        self.reads: set[str] = set()
        """The paths that have been read since `begin`."""
        self.errors: list[str] = []
        """Why functions have failed since `begin`."""
        self.read_nothing = False
        """Whether a path had no value since `begin`. A function that then fails has only been called too early."""
        self._characters = 0
        self._calls = 0
        self._calls_before = 0

    def begin(self) -> None:
        """Start on another component."""
        self.reads = set()
        self.errors = []
        self.read_nothing = False
        self._calls_before = self._calls

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > limits.MAX_CALLS:
            raise OverLimit(f"The surface calls functions more than {limits.MAX_CALLS:,} times.")
        if self._calls - self._calls_before > limits.MAX_CALLS_IN_ONE_VALUE:
            raise OverLimit(f"One component calls functions more than {limits.MAX_CALLS_IN_ONE_VALUE} times.")

    def count_characters(self, value: Any) -> None:
        if isinstance(value, str):
            self._characters += len(value)
        elif isinstance(value, dict | list):
            self._characters += len(to_json(value))
        self._characters += 1
        if self._characters > limits.MAX_CHARACTERS:
            raise OverLimit(f"The surface has more than {limits.MAX_CHARACTERS:,} characters of text and data.")


class Scope(DataContext):
    """The data as one component sees it: in a template, a path with no leading slash is the item's."""

    def __init__(self, surface: Any, path: str, evaluation: Evaluation) -> None:
        super().__init__(surface, path)
        self.evaluation = evaluation

    def path_of(self, value: Any) -> str | None:
        """Return the absolute path that a value is bound to, if it is a binding."""
        if not isinstance(value, dict) or "componentId" in value:
            return None
        path = value.get("@path" if self.at_least_v10 else "path")
        return self.absolute(path) if isinstance(path, str) else None

    def absolute(self, path: str) -> str:
        """Return the one spelling of a path by which readers and writers find each other."""
        return "/" + "/".join(step for step in self.resolve_path(path).split("/") if step)

    def read(self, path: str) -> Any:
        self.evaluation.reads.add(path)
        try:
            value = self.data_model.get(path)
        except A2uiError as error:
            self.evaluation.errors.append(str(error))
            return None
        if value is None or value == "":
            self.evaluation.read_nothing = True
        return value

    def link_in(self, action: Any) -> str:
        """Return the address that an action opens, if it is a call of `openUrl`."""
        call = action.get("functionCall") if isinstance(action, dict) else None
        if not isinstance(call, dict) or call.get("call", call.get("@call")) != "openUrl":
            return ""
        args = self.resolve_dynamic_value(call.get("args"))
        return as_text(args.get("url")) if isinstance(args, dict) else ""

    def resolve_dynamic_value(self, value: Any, peek: bool = True, abort_signal: Any = None) -> Any:
        path = self.path_of(value)
        if path is not None:
            value = self.read(path)
        if path is not None or not isinstance(value, dict | list):
            self.evaluation.count_characters(value)
            return value
        self.evaluation.count_characters(None)
        if self.at_least_v10 and isinstance(value, dict) and set(value) in _OLD_SPELLINGS:
            self.evaluation.errors.append('In 1.0, a binding has "@path" and a call has "@call", each with its @')
        if isinstance(value, dict) and ("call" in value or "@call" in value):
            self.evaluation.count_call()
            if value.get("@call") == "@index" and self.index is not None:
                return self.index + self._offset_in(value.get("args"))
        try:
            return super().resolve_dynamic_value(value, peek, abort_signal)
        except A2uiError as error:
            self.evaluation.errors.append(str(error))
            return None

    def _offset_in(self, args: Any) -> int:
        """Return the offset of `@index`, which is worked out here: the library takes 2 ms to check each call of it."""
        offset = self.resolve_dynamic_value(args.get("offset")) if isinstance(args, dict) else None
        return int(as_number(offset) or 0)
