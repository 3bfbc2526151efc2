"""JSON Patch that leaves the old document whole, and copies only what lies on the way to a change."""

from __future__ import annotations

from copy import copy
from typing import Any

from jsonpatch import JsonPatchException, apply_patch
from jsonpointer import JsonPointer, JsonPointerException

from gentui_core.protocol.wire import MAX_DEPTH, depth, to_json

# Each `copy` can double a document, so a few short operations could fill the memory.
MAX_COPIED_CHARACTERS = 1_000_000


class PatchFailed(Exception):
    """A patch does not apply to its document. The message says why."""


class Patcher:
    """Applies the patches of one response. Old and new documents share their parts, so neither may be changed."""

    def __init__(self) -> None:
        self._copied = 0

    def apply(self, document: Any, patch: list[dict[str, Any]]) -> Any:
        """Return the patched document. Raises PatchFailed."""
        try:
            for operation in patch:
                document = self._apply_operation(document, operation)
        except (JsonPatchException, JsonPointerException, TypeError, LookupError) as error:
            raise PatchFailed(str(error)) from None
        return document

    def _apply_operation(self, document: Any, operation: dict[str, Any]) -> Any:
        if operation["op"] == "copy":
            return self._copy(document, operation.get("from", ""), operation["path"])
        if operation["op"] == "move":
            return _move(document, operation.get("from", ""), operation["path"])
        return _change(document, operation)

    def _copy(self, document: Any, source: str, path: str) -> Any:
        if self._copied > MAX_COPIED_CHARACTERS:
            raise PatchFailed(f"this run's patches have already copied over {MAX_COPIED_CHARACTERS:,} characters")
        value = _value_at(document, source)
        self._copied += len(to_json(value))
        return _change(document, {"op": "add", "path": path, "value": value})


def _move(document: Any, source: str, path: str) -> Any:
    value = _value_at(document, source)
    if source == path:
        return document
    if path.startswith(f"{source}/"):
        raise PatchFailed(f"{source} cannot move into itself")
    document = _change(document, {"op": "remove", "path": source})
    return _change(document, {"op": "add", "path": path, "value": value})


def _value_at(document: Any, path: str) -> Any:
    value = JsonPointer(path).resolve(document)
    # For the "-" behind a list's last item, jsonpointer returns a marker of its own.
    if not isinstance(value, dict | list | str | int | float | None):
        raise PatchFailed(f"there is nothing at {path}")
    return value


def _change(document: Any, operation: dict[str, Any]) -> Any:
    """Apply one operation to a new document, in which only the lists and objects along its path are copies."""
    pointer = JsonPointer(operation["path"])
    if len(pointer.parts) + depth(operation.get("value")) > MAX_DEPTH:
        raise PatchFailed(f"the result would be nested more than {MAX_DEPTH} levels deep")
    document = copy(document)
    holder = document
    for part in pointer.parts[:-1]:
        key = pointer.get_part(holder, part)
        if isinstance(holder, dict) and key not in holder:
            raise PatchFailed(f"{operation['path']} leads through {part}, which is not there")
        holder[key] = copy(holder[key])
        holder = holder[key]
    return apply_patch(document, [operation], in_place=True)
