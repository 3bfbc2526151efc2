"""The observers of one thread, and what happens when one of them raises."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gentui_core.conversation.run import Observer


@dataclass(frozen=True)
class ObserverError:
    title: str
    exception: Exception


class Observers:
    """Calls each observer in turn.

    What one raises is kept in `error` to be reported later, since raising it would leave a record half applied.
    """

    def __init__(self) -> None:
        self.error: ObserverError | None = None
        """The first that has not been reported yet."""
        self._members: list[Observer] = []
        self._last_reported = ""

    def add(self, observer: Observer) -> Callable[[], None]:
        """Add an observer, and return a function that removes it. Either may be called from an observer."""
        self._members = [*self._members, observer]

        def remove() -> None:
            self._members = [other for other in self._members if other is not observer]

        return remove

    def tell(self, method: Literal["record", "request", "event", "warning", "changed"], value: object) -> None:
        for observer in self._members:
            try:
                getattr(observer, method)(value)
            except Exception as exception:
                if self.error is None:
                    title = f"{type(observer).__name__}.{method} failed with {type(exception).__name__}"
                    self.error = ObserverError(title, exception)

    def mark_reported(self) -> bool:
        """Note that `error` has been reported. Returns False if the same failure was reported last time too."""
        assert self.error is not None
        is_new = self.error.title != self._last_reported
        self._last_reported = self.error.title
        return is_new

    def clear_error(self) -> None:
        self.error = None
