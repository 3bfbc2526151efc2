"""JSON Patch that leaves the original whole, and copies each list or object on the way to a change only once."""

from __future__ import annotations

from copy import copy
from typing import Any, NamedTuple

from jsonpatch import JsonPatchException, apply_patch
from jsonpointer import JsonPointer, JsonPointerException

from gentui_core.protocol.wire import MAX_DEPTH, depth, to_json

# Each `copy` can double a document, so a few short operations could fill the memory.
MAX_COPIED_CHARACTERS = 1_000_000


class PatchFailed(Exception):
    """A patch does not apply to its document. The message says why."""


class CopyLimit:
    """Counts what the `copy` operations of one response have copied."""

    def __init__(self) -> None:
        self._copied = 0

    def add(self, value: Any) -> None:
        """Count a value that is about to be copied. Raises PatchFailed if the limit has been passed."""
        if self._copied > MAX_COPIED_CHARACTERS:
            raise PatchFailed(f"this run's patches have already copied over {MAX_COPIED_CHARACTERS:,} characters")
        self._copied += len(to_json(value))


class _Copy(NamedTuple):
    """A list or an object that a Draft has made, and so may change."""

    value: Any
    inner: dict[int, _Copy]
    """The copies among its members, by their `id`."""


class Draft:
    """A value that patches change. It shares with the original whatever they have not reached."""

    def __init__(self, original: Any) -> None:
        self.value = original
        self.changes = 0
        """How many changes have been made to `value`."""
        self._copies: dict[int, _Copy] = {}
        """Holds `value`, once that is a copy."""

    def apply(self, patch: list[dict[str, Any]], limit: CopyLimit | None = None) -> None:
        """Raises PatchFailed, and then the operations before the one that failed have been applied."""
        try:
            for operation in patch:
                self._apply_operation(operation, limit)
        except (JsonPatchException, JsonPointerException, TypeError, LookupError) as error:
            raise PatchFailed(str(error)) from None

    def hand_out(self, path: str) -> Any:
        """Return the part at `path`. No later patch will change that object."""
        pointer = JsonPointer(path)
        part = pointer.resolve(self.value)
        # For the "-" behind a list's last item, jsonpointer returns a marker of its own.
        if not isinstance(part, dict | list | str | int | float | None):
            raise PatchFailed(f"there is nothing at {path}")
        copies = self._copies
        holder = self.value
        for step in pointer.parts:
            if id(holder) not in copies:
                return part
            copies = copies[id(holder)].inner
            holder = pointer.walk(holder, step)
        copies.pop(id(part), None)
        return part

    def _apply_operation(self, operation: dict[str, Any], limit: CopyLimit | None) -> None:
        if operation["op"] == "copy":
            value = self.hand_out(operation.get("from", ""))
            if limit is not None:
                limit.add(value)
            self._change({"op": "add", "path": operation["path"], "value": value})
        elif operation["op"] == "move":
            self._move(operation.get("from", ""), operation["path"])
        else:
            self._change(operation)

    def _move(self, source: str, path: str) -> None:
        value = self.hand_out(source)
        if source == path:
            return
        if path.startswith(f"{source}/"):
            raise PatchFailed(f"{source} cannot move into itself")
        self._change({"op": "remove", "path": source})
        self._change({"op": "add", "path": path, "value": value})

    def _change(self, operation: dict[str, Any]) -> None:
        """Apply one operation, after making sure that the lists and objects along its path are copies."""
        pointer = JsonPointer(operation["path"])
        if len(pointer.parts) + depth(operation.get("value")) > MAX_DEPTH:
            raise PatchFailed(f"the result would be nested more than {MAX_DEPTH} levels deep")
        holder = _copy_of(self.value, self._copies)
        self.value = holder.value
        for part in pointer.parts[:-1]:
            key = pointer.get_part(holder.value, part)
            if isinstance(holder.value, dict) and key not in holder.value:
                raise PatchFailed(f"{operation['path']} leads through {part}, which is not there")
            member = _copy_of(holder.value[key], holder.inner)
            holder.value[key] = member.value
            holder = member
        self.value = apply_patch(self.value, [operation], in_place=True)
        if operation["op"] != "test":
            self.changes += 1


def _copy_of(value: Any, copies: dict[int, _Copy]) -> _Copy:
    """Return `value` if it is one of `copies`, and else add a copy of it to them."""
    found = copies.get(id(value))
    if found is None:
        found = _Copy(copy(value), {})
        copies[id(found.value)] = found
    return found
