"""Putting the tool calls of a Chat Completions reply together from their pieces."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gentui_core.contract import as_text
from gentui_core.models.reply import Call, Json, ReplyReader
from gentui_core.protocol.wire import parse_json

# Gemini refuses a call that comes back without its signature, which it puts under either key.
_SIGNATURE_KEYS = ("extra_content", "thought_signature")


def signature_in(holder: Json) -> Json:
    """Return the entries of a call or a message that hold its signature."""
    return {key: holder[key] for key in _SIGNATURE_KEYS if holder.get(key)}


@dataclass
class _Draft:
    """What has come of one call."""

    provider_id: str | None
    index: int | None
    name: str = ""
    arguments: list[Any] = field(default_factory=list)
    signature: Json = field(default_factory=dict)
    call: Call | None = None
    """The reader's call, once it has started."""

    def extend_name(self, piece: str) -> None:
        """Add to the name. Servers send it in pieces, or repeat all of it so far."""
        if piece.startswith(self.name):
            self.name = piece
        else:
            self.name += piece

    def has_whole_arguments(self) -> bool:
        return isinstance(parse_json("".join(map(as_text, self.arguments))), dict)


class ChatCalls:
    """Passes calls on to a reader, in their order.

    A call starts only when it has a name and its arguments have begun. Until then more of the name may come, and a
    listener cannot be told of a new one.
    """

    def __init__(self, reader: ReplyReader) -> None:
        self._reader = reader
        self._drafts: list[_Draft] = []

    def read_piece(self, piece: Json) -> None:
        """Read a streamed piece, which continues a call or begins one."""
        draft = self._continued_draft(piece) or self._new_draft(piece)
        self._extend(draft, piece)
        if draft.call is None and draft.name and draft.arguments:
            self._start_up_to(draft)

    def read_whole(self, piece: Json) -> None:
        draft = self._new_draft(piece)
        self._extend(draft, piece)
        self._start(draft)

    def start_the_rest(self) -> None:
        """Start the calls that were held back, now that no more of them will come."""
        for draft in self._drafts:
            self._start(draft)

    def signatures(self) -> dict[str, Json]:
        """Return each call's signature, by our id for the call."""
        return {draft.call.id: draft.signature for draft in self._drafts if draft.call}

    def _new_draft(self, piece: Json) -> _Draft:
        self._drafts.append(_Draft(piece.get("id"), piece.get("index")))
        return self._drafts[-1]

    def _continued_draft(self, piece: Json) -> _Draft | None:
        """Find the call that a piece continues, if any.

        Servers leave out `index`, or give parallel calls the same one, so the id counts for more.
        """
        provider_id = piece.get("id")
        index = piece.get("index")
        function = _function(piece)
        name = function.get("name")
        same_id = [draft for draft in self._drafts if not provider_id or draft.provider_id == provider_id]
        same_index = [draft for draft in same_id if index is None or draft.index == index]
        if same_index:
            draft = same_index[-1]
        elif same_id and not name:
            draft = same_id[-1]
        else:
            return self._draft_without_id(index)
        # With nothing else to go by, a name and new arguments after whole ones begin another call.
        if not provider_id and name and draft.name and function.get("arguments") and draft.has_whole_arguments():
            return None
        return draft

    def _draft_without_id(self, index: int | None) -> _Draft | None:
        """Find a call at `index` that is still waiting for its id, which can come as late as its name."""
        for draft in self._drafts:
            if index is not None and draft.index == index and not draft.provider_id and draft.call is None:
                return draft
        return None

    def _extend(self, draft: _Draft, piece: Json) -> None:
        function = _function(piece)
        draft.provider_id = draft.provider_id or piece.get("id")
        draft.signature |= signature_in(piece)
        if draft.call is None:
            draft.extend_name(function.get("name") or "")
        if arguments := function.get("arguments"):
            draft.arguments.append(arguments)
            if draft.call is not None:
                self._reader.add_arguments(draft.call, arguments)

    def _start_up_to(self, last: _Draft) -> None:
        """Start a call and those before it, unless one of those has no name yet."""
        for draft in self._drafts:
            if not draft.name:
                return
            self._start(draft)
            if draft is last:
                return

    def _start(self, draft: _Draft) -> None:
        if draft.call is None:
            draft.call = self._reader.add_call(draft.provider_id, draft.name)
            for arguments in draft.arguments:
                self._reader.add_arguments(draft.call, arguments)


def _function(piece: Json) -> Json:
    return piece.get("function") or {}
