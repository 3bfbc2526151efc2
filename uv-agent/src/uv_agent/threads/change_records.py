"""The records of what scripts changed, and of undoing it. docs/formats-uv-agent.md describes them."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from uv_agent.threads.entry import Entry


class FileState(BaseModel):
    mode: int
    """As `stat` gives it: the kind and the permissions."""
    blob: str
    """The content's id in the snapshot store."""


class FileChange(BaseModel):
    """One file before and after. A side is None where there was no file."""

    # An alias is the field's key in stored threads.
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    path: str
    old: FileState | None = None
    new: FileState | None = None
    shared: bool = False
    """Some of the change may be the user's."""
    moved_in: bool = Field(default=False, validation_alias="brought", serialization_alias="brought")
    """`new` was moved in from where snapshots do not reach, so it may be the only copy."""


class Changes(Entry):
    """What one script did to the workspace."""

    type: Literal["changes"] = "changes"
    turn: str
    files: list[FileChange]


class FileTally(BaseModel):
    path: str
    status: Literal["created", "edited", "deleted", "renamed"]
    source: str | None = None
    added: int | None = None
    """None for a binary file."""
    removed: int | None = None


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
