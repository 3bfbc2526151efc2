"""The arguments of a tool call that is started more than once."""

from __future__ import annotations

from gentui_core.protocol.wire import parse_json


class ReopenedArguments:
    """Works out a call's arguments from the pieces that came each time it was started.

    AG-UI says that the arguments of a reopened call append. Real backends also reopen one to repeat or correct it.
    So the pieces are joined whenever that makes a JSON object. Until then, a piece that starts afresh stands alone.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        """The best reading so far."""
        self._joined = text
        """The pieces end to end, as AG-UI reads them, since the last one that replaced them."""

    def add(self, piece: str) -> None:
        if not piece:
            return
        joined = self._joined + piece
        if _is_object(joined):
            # The piece completes all that came before.
            self.text = joined
        elif _is_object(self._joined):
            # The arguments were whole already, so the piece begins new ones.
            self.text = piece
            joined = piece
        elif _is_object(self.text + piece):
            # The piece completes one that had started afresh.
            self.text += piece
            joined = self.text
        elif _is_object(piece) or piece.startswith(self.text):
            # The piece starts afresh, though a later one may show that it was meant to append.
            self.text = piece
        elif _is_object(self.text):
            # More has followed a piece that looked whole, so that one was meant to append.
            self.text = joined
        else:
            self.text += piece
        self._joined = joined


def _is_object(text: str) -> bool:
    return text.rstrip().endswith("}") and isinstance(parse_json(text), dict)
