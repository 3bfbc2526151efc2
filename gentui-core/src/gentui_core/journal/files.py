"""How a journal holds attached files: each once, with a short reference wherever it is repeated."""

from __future__ import annotations

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from gentui_core.attachments import file_parts, name_of
from gentui_core.conversation.records import Received, Request
from gentui_core.conversation.shared_files import SharedFrame, file_sources, split_at
from gentui_core.jsonl import lines_with, private_folder
from gentui_core.redact import scrub

FILES_FOLDER = "files"
"""Where, beside them, saved threads keep the files that they share."""

_PREFIX = "gentui-file:"
_ID_LENGTH = 32
_REFERENCE = re.compile(f"{_PREFIX}([0-9a-f]{{{_ID_LENGTH}}})")


class StoredFile(NamedTuple):
    id: str
    data: bytes

    def to_line(self, t: float) -> dict[str, Any]:
        return {"kind": "file", "t": t, "id": self.id, "data": base64.b64encode(self.data).decode("ascii")}

    def write_to(self, folder: Path) -> None:
        """Put the file in `folder`, unless it is there. Raises OSError."""
        from tempfile import NamedTemporaryFile

        path = private_folder(folder) / self.id
        if path.is_file():
            return
        with NamedTemporaryFile(dir=folder, delete=False) as partial:
            try:
                partial.write(self.data)
                partial.close()
                Path(partial.name).replace(path)
            finally:
                Path(partial.name).unlink(missing_ok=True)


class FileWriter:
    """Replaces the files in records by references."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}
        """By the file in base64."""

    def new_files(self, request: Request, secrets: Sequence[str]) -> list[StoredFile]:
        """Note the files of a request, and return those that no earlier one had."""
        found = []
        for source in file_sources(request):
            if source["value"] in self._ids:
                continue
            data = _data_to_store(source, secrets)
            if data is not None:
                found.append(StoredFile(sha256(data).hexdigest()[:_ID_LENGTH], data))
                self._ids[source["value"]] = found[-1].id
        return found

    def shorten_request(self, request: Request) -> Request:
        if not self._ids:
            return request
        shortened = replace(request, messages=deepcopy(request.messages))
        for source in file_sources(shortened):
            if source["value"] in self._ids:
                source["value"] = _PREFIX + self._ids[source["value"]]
        return shortened

    def shorten_frame(self, text: str) -> str | None:
        """Return a frame with references in place of its files, or None if it is to be stored as it is."""
        if not self._ids or _PREFIX in text:
            return None
        pieces = split_at(text, self._ids)
        if len(pieces) == 1:
            return None
        for index in range(1, len(pieces), 2):
            pieces[index] = _PREFIX + self._ids[pieces[index]]
        return "".join(pieces)


def _data_to_store(source: dict[str, Any], secrets: Sequence[str]) -> bytes | None:
    """Return a file's bytes, with the secrets taken out of a text. None if it is not base64."""
    try:
        data = base64.b64decode(source["value"], validate=True)
    except ValueError:
        return None
    return without_secrets(data, source["mimeType"], secrets)


def without_secrets(data: bytes, mime_type: str, secrets: Sequence[str]) -> bytes:
    """Take the secrets out of a text file. Any other stays as it is."""
    if not mime_type.startswith("text/"):
        return data
    return scrub(data.decode(errors="surrogateescape"), secrets).encode(errors="surrogateescape")


def file_ids_in(journal: Path) -> set[str]:
    """Return the ids of the files that a journal refers to. Raises OSError."""
    with journal.open("rb") as file:
        lines = lines_with(_PREFIX.encode(), file)
        return {id for line in lines for id in _REFERENCE.findall(line.decode(errors="replace"))}


def delete_unused_files(folder: Path, ids: set[str]) -> None:
    """Delete those of these files that no saved thread in `folder` has. This may have to read all the threads."""
    unused = set(ids)
    for journal in folder.glob("*.jsonl"):
        if unused:
            with suppress(FileNotFoundError):
                unused -= file_ids_in(journal)
    for id in unused:
        (folder / FILES_FOLDER / id).unlink(missing_ok=True)


class FileReader:
    """Puts the files back in the records of the journal at `path`."""

    def __init__(self, path: Path) -> None:
        self._folder = path.parent / FILES_FOLDER
        self._values: dict[str, str | None] = {}
        """Each file in base64 by its id, or None for one that is missing."""

    def take_line(self, line: dict[str, Any]) -> None:
        """Keep the file of a `file` line. Raises ValueError if it holds none."""
        id = line.get("id")
        value = line.get("data")
        if not isinstance(id, str) or not isinstance(value, str):
            raise ValueError("not a file")
        base64.b64decode(value, validate=True)
        self._values[id] = value

    def fill_request(self, request: Request) -> list[str]:
        """Put the files in a request, and return the names of the missing ones. A line of text stands for each."""
        missing = []
        for wire in request.messages:
            for part in file_parts(wire.get("content") or ""):
                reference = _REFERENCE.fullmatch(part["source"]["value"])
                if reference is None:
                    continue
                value = self._value_of(reference[1])
                if value is not None:
                    part["source"]["value"] = value
                    continue
                missing.append(name_of(part))
                part.clear()
                part.update(type="text", text=f"[{missing[-1]} is missing]")
        return missing

    def fill_frame(self, frame: Received) -> Received:
        # The pattern has one group, so `split` leaves the ids at the odd indexes.
        pieces = _REFERENCE.split(frame.data)
        for index in range(1, len(pieces), 2):
            pieces[index] = self._value_of(pieces[index]) or ""
        return SharedFrame(frame.t, pieces)

    def _value_of(self, id: str) -> str | None:
        if id not in self._values:
            try:
                self._values[id] = base64.b64encode((self._folder / id).read_bytes()).decode("ascii")
            except OSError:
                self._values[id] = None
        return self._values[id]
