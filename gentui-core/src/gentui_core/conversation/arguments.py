"""The arguments of a tool call that is started more than once."""

from __future__ import annotations

from gentui_core.protocol.wire import parse_json


class ReopenedArguments:
    """AG-UI says that the arguments of a reopened call append. Real backends also reopen one to repeat or correct it.

    So the pieces are joined whenever that makes a JSON object. Until then, a piece that starts afresh stands alone.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        """The best reading so far."""
        self._joined = text

    def add(self, piece: str) -> None:
        if not piece:
            return
        joined = self._joined + piece
        if _is_object(joined):
            self.text = joined
        elif _is_object(self._joined):
            self.text = joined = piece
        elif _is_object(self.text + piece):
            self.text = joined = self.text + piece
        elif _is_object(piece) or piece.startswith(self.text):
            self.text = piece
        elif _is_object(self.text):
            self.text = joined
        else:
            self.text += piece
        self._joined = joined


def _is_object(text: str) -> bool:
    return text.rstrip().endswith("}") and isinstance(parse_json(text), dict)
