"""JSON that patches change, such as a thread's state, at a cost that does not grow with its size.

Whoever has read a value may keep it, so the first patch after a reading copies what lies on its path. The patches
after that change those copies in place, until the value is read again.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gentui_core.protocol.patch import CopyLimit, Draft

Patch = list[dict[str, Any]]

# After this many patches the value is read, which bounds the patches that are kept, and the work of repeating them.
_LONGEST_CHAIN = 1000


class Version:
    """What a Document held at one moment. Keeping one costs nothing, since its value is made only if it is read."""

    __slots__ = ("_before", "_patch", "_value")

    def __init__(self, value: Any = None, *, before: Version | None = None, patch: Patch | None = None) -> None:
        """Give either the `value`, or the version `before` and the `patch` that was applied to that."""
        self._value = value
        self._before = before
        self._patch = patch or []

    @property
    def value(self) -> Any:
        patches = []
        version = self
        while version._before is not None:
            patches.append(version._patch)
            version = version._before
        if patches:
            draft = _new_draft(version.value)
            for patch in reversed(patches):
                draft.apply(patch)
            self.settle(draft.value)
        return self._value

    def settle(self, value: Any) -> None:
        """Take the value that the patches lead to, and let them go."""
        self._value = value
        self._before = None
        self._patch = []

    def is_same(self, other: Version) -> bool:
        """Whether both stand for the very same object."""
        both_are_made = self._before is None and other._before is None
        return self is other or (both_are_made and self._value is other._value)


class Document:
    """A JSON value, and the `version` that stands for it."""

    def __init__(self, value: Any) -> None:
        self.version = Version(value)
        self._draft: Draft | None = None
        self._chain_length = 0

    @property
    def current(self) -> Any:
        """The value, for a look. The next patch may change it in place."""
        return self.version.value if self._draft is None else self._draft.value

    def read(self) -> Any:
        """Return the value. No later patch will change that object, nor anything in it."""
        if self._chain_length:
            self.version.settle(self.current)
        self.go_back_to(self.version)
        return self.version.value

    def read_member(self, name: str) -> Any:
        """Return one member as `read` returns the whole, or None if there is none. `name` has no `/` or `~`."""
        current = self.current
        if not isinstance(current, dict) or name not in current:
            return None
        if self._draft is not None and isinstance(current[name], dict | list):
            return self._draft.hand_out(f"/{name}")
        return current[name]

    def apply(self, patch: Patch, limit: CopyLimit) -> None:
        """Apply all of a patch, or else none of it and raise PatchFailed. The patch is kept, so do not change it."""
        if not patch:
            return
        if self._chain_length >= _LONGEST_CHAIN:
            self.read()
        if self._draft is None:
            self._draft = _new_draft(self.version.value)
        changes_before = self._draft.changes
        try:
            self._draft.apply(patch, limit)
        except Exception:
            if self._draft.changes != changes_before:
                self.go_back_to(self.version)
            raise
        self.version = Version(before=self.version, patch=patch)
        self._chain_length += 1

    def go_back_to(self, version: Version) -> None:
        self.version = version
        self._draft = None
        self._chain_length = 0


def _new_draft(original: Any) -> Draft:
    # The app's prompt needs a Document, and does not wait for jsonpatch.
    from gentui_core.protocol.patch import Draft

    return Draft(original)
