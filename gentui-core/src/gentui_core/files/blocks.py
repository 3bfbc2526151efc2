"""The files in data: AG-UI's content parts, and the like blocks of MCP and of model providers."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote, unquote

from gentui_core.files.data_urls import Contents, DataUrlScanner, file_of_url
from gentui_core.files.file import File, clean_name, clean_type
from gentui_core.protocol.wire import parse_json, to_json

_KINDS = ("image", "audio", "video", "document", "file", "binary")
_TYPE_KEYS = ("mimeType", "mime_type", "media_type")
_NAME_KEYS = ("filename", "fileName", "file_name", "name", "title")
# A text with none of these holds no file, and is not parsed.
_SIGNS_OF_A_FILE = ("mimeType", "mime_type", "media_type", "data:")


def file_of_part(part: dict[str, Any]) -> File:
    """Return the file of an AG-UI content part that is not text."""
    source = _object(part.get("source"))
    value = str(source.get("value") or "")
    name = _first_text(_object(part.get("metadata")), _NAME_KEYS)
    mime_type = clean_type(source.get("mimeType"))
    if source.get("type") == "data":
        return file_of_url(value, name) or File(clean_name(name, mime_type), mime_type, value)
    if source.get("type") == "url":
        if embedded := file_of_url(value, name):
            return embedded
        name = name or name_in_url(value)
    elif source.get("provider"):
        value = f"{source['provider']}: {value}"
    return File(clean_name(name, mime_type or str(part.get("type"))), mime_type, location=value)


def name_in_url(url: str) -> str:
    """Return the last part of a URL's path."""
    path = url.partition("#")[0].partition("?")[0]
    return unquote(path.rstrip("/").rpartition("/")[2])


def contents_of_text(text: str) -> Contents:
    """Find the files in a text that may be JSON. Each leaves its label in the place of its data."""
    files: list[File] = []
    named = _name_all_files(text, files)
    return Contents(named, tuple(files))


def with_files_named(value: Any) -> Any:
    """Return text or data with each file's label in the place of its data. Without files, it is `value` itself."""
    return _name_all_files(value, [])


def _name_all_files(value: Any, files: list[File]) -> Any:
    try:
        named = _name_files(value, files)
    except RecursionError:
        # The depth of JSON has a limit, but not that of JSON inside its strings.
        files.clear()
    return named if files else value


def _name_files(value: Any, files: list[File]) -> Any:
    """Return a copy of `value` with labels for the data of its files, and add those files to `files`."""
    if isinstance(value, str):
        return _name_files_in_text(value, files)
    if isinstance(value, list):
        return [_name_files(item, files) for item in value]
    if not isinstance(value, dict):
        return value
    return _name_block(value, files) or {key: _name_files(item, files) for key, item in value.items()}


def _name_files_in_text(text: str, files: list[File]) -> str:
    if not any(sign in text for sign in _SIGNS_OF_A_FILE):
        return text
    value = parse_json(text)
    if not isinstance(value, dict | list | str):
        contents = DataUrlScanner().scan(text)
        files += contents.files
        return contents.text
    known = len(files)
    named = _name_files(value, files)
    return to_json(named) if len(files) > known else text


def _name_block(block: dict[str, Any], files: list[File]) -> dict[str, Any] | None:
    """If a block holds a file, add that to `files`, and return the block with a label for its data."""
    # AG-UI and Anthropic keep the data under `source`, and an MCP resource keeps it under `resource`.
    holder_key = next((key for key in ("source", "resource") if isinstance(block.get(key), dict)), None)
    holder = block if holder_key is None else block[holder_key]
    mime_type = clean_type(_first_text(holder, _TYPE_KEYS))
    data_key = _data_key(block, holder)
    if not mime_type or data_key is None:
        return None
    data = holder[data_key]
    name = _first_text(_object(block.get("metadata")), _NAME_KEYS) or _first_text(block, _NAME_KEYS)
    name = clean_name(name or name_in_url(_first_text(holder, ("uri",))), mime_type)
    if data_key == "text":
        files.append(File(name, mime_type, quote(data, errors="replace"), is_base64=False))
        # It can be read where it is.
        return block
    files.append(file_of_url(data, name) or File(name, mime_type, data))
    named = {**holder, data_key: files[-1].label}
    return named if holder_key is None else {**block, holder_key: named}


def _data_key(block: dict[str, Any], holder: dict[str, Any]) -> str | None:
    """Return the key of `holder` that has a file's data. A common word counts only in a block of a file's kind."""
    keys = ["blob", "base64"]
    if block.get("type") == "resource":
        keys.append("text")
    if block.get("type") in _KINDS and holder.get("type") != "text":
        keys.append("data")
    if holder.get("type") == "data":
        keys.append("value")
    return next((key for key in keys if isinstance(holder.get(key), str)), None)


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _first_text(block: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        value = block.get(key)
        if isinstance(value, str) and value:
            return value
    return ""
