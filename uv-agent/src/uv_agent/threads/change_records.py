"""The records of what scripts changed, and of undoing it. docs/uv-agent/formats.md describes them."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_serializer

from uv_agent.threads.entry import Entry

GapKind = Literal[
    "too_large",
    "over_limit",
    "unreadable",
    "special",
    "dependencies",
    "too_many",
    "repository",
    "head",
    "ref",
    "index",
    "unrecorded",
    "more",
]


class FileState(BaseModel):
    mode: int
    """As `stat` gives it: the kind and the permissions."""
    blob: str
    """The content's id in the snapshot store. It is empty for a folder."""


class FileChange(BaseModel):
    """One file or folder before and after. A side is None where there was none."""

    # An alias is the field's key in stored threads.
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    path: str
    old: FileState | None = None
    new: FileState | None = None
    shared: bool = False
    """Some of the change may be the user's."""
    moved_in: bool = Field(default=False, validation_alias="brought", serialization_alias="brought")
    """`new` was moved in from where snapshots do not reach, so it may be the only copy."""
    private: bool = Field(default=False, exclude_if=lambda private: not private)
    """Git ignores the file, or it is a copy of such a one. It may hold secrets, so its content is never shown."""

    @field_serializer("old", "new", when_used="json-unless-none")
    def _without_private_id(self, state: FileState) -> dict[str, Any]:
        """Keep a private file's id out of events, since a guess at a short secret could be checked against it.

        A thread's file is written from Python values, and so keeps the id.
        """
        return {"mode": state.mode, "blob": "" if self.private else state.blob}


class Gap(BaseModel):
    """A change that undo cannot take back."""

    kind: GapKind
    path: str = ""
    """A file, a folder with a slash at the end, or a ref."""
    old: str | None = None
    """What it was before, in words that are only compared, but for a ref's. None where there was none."""
    new: str | None = None


class Changes(Entry):
    """What one script did to the workspace."""

    type: Literal["changes"] = "changes"
    turn: str
    files: list[FileChange]
    folders: list[FileChange] | None = None
    """Those that were made, removed or given other permissions. None if that was not recorded."""
    gaps: list[Gap] | None = None


class FileTally(BaseModel):
    path: str
    status: Literal["created", "edited", "deleted", "renamed"]
    source: str | None = None
    added: int | None = None
    """None for a binary file, and for a private one."""
    removed: int | None = None
    private: bool = Field(default=False, exclude_if=lambda private: not private)


class Tally(Entry):
    """What a whole turn did to the workspace, for people to read. `files` holds the first of `count`."""

    type: Literal["tally"] = "tally"
    turn: str
    files: list[FileTally]
    count: int
    added: int
    removed: int


class Reversal(Entry):
    """An undo or a redo of one turn's changes."""

    type: Literal["undo", "redo"]
    turn: str
    files: list[FileChange]
    """What the reversal itself did."""
    folders: list[FileChange] | None = None
