"""The parts of a card, for parts.js."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from gentui.export.cards import Code, Data, Output, Part, Plan, Remark
from gentui.export.page.text import code_text, terminal_text
from gentui.reading.results import Bare, Object, Value, data_in, key_text, read_result, summary_of, table_of, text_of
from gentui.reading.results.values import Field, size_of
from gentui_core.contract import Chart, Misfit, Table, as_text
from gentui_core.errors import UsageError
from gentui_core.files.file import File
from gentui_core.text import file_size, visible

# Past this, a result is shown as it came, without being read.
_LONGEST_READ = 1_000_000
# What lies deeper in a tree is shown as text.
_DEEPEST_BRANCH = 20
_LARGEST_IMAGE = 5_000_000
_LARGEST_TEXT_FILE = 1_000_000
# A file's own first bytes say whether it is a picture. None of these formats can hold a script.
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def describe_parts(parts: Iterable[Part]) -> list[dict[str, Any]]:
    return [_part(part) for part in parts]


def describe_file(file: File | str) -> dict[str, Any]:
    """Return a file's label, with its picture or its text. An SVG or a web page is text like any other."""
    if isinstance(file, str):
        return {"label": file}
    label = " · ".join([file.name, *file.facts])
    if file.size is None:
        return {"label": label}
    try:
        data = file.read()
    except UsageError:
        return {"label": f"{label} · damaged"}
    if kind := _image_type(data):
        if len(data) > _LARGEST_IMAGE:
            return {"label": f"{label} · left out, as it is over {file_size(_LARGEST_IMAGE)}"}
        return {"label": label, "image": f"data:image/{kind};base64,{base64.b64encode(data).decode()}"}
    if len(data) <= _LARGEST_TEXT_FILE and (text := _text_of_file(data)) is not None:
        return {"label": label, "text": text}
    return {"label": f"{label} · not included"}


def _image_type(data: bytes) -> str | None:
    kind = next((kind for start, kind in _IMAGE_TYPES.items() if data.startswith(start)), None)
    return None if kind == "webp" and data[8:12] != b"WEBP" else kind


def _text_of_file(data: bytes) -> str | None:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def _part(part: Part) -> dict[str, Any]:
    match part:
        case Data(is_minor=True):
            return {"type": "minor", "label": part.label, "text": part.text}
        case Data():
            return _data(part)
        case Code():
            text = code_text(visible(part.text, strict=part.strict), part.language)
            return {"type": "code", "label": part.label, "text": text}
        case Output():
            kind = "minor" if part.is_minor else "output"
            return {"type": kind, "label": part.label, "text": terminal_text(part.text.rstrip("\n"))}
        case Remark():
            return {"type": "remark", "text": part.text}
        case Plan():
            return {"type": "plan", "tasks": [[task.status, task.content] for task in part.tasks]}
        case Table():
            rows = [[as_text(cell) for cell in row] for row in part.rows]
            return {"type": "table", "columns": part.columns, "rows": rows}
        case Chart():
            return _chart(part)


def _chart(chart: Chart) -> dict[str, Any]:
    from gentui.export.page.charts import describe_chart

    try:
        return describe_chart(chart)
    except Misfit as misfit:
        return {"type": "remark", "text": f"The chart cannot be drawn: {misfit}."}


@lru_cache(16)
def _data(part: Data) -> dict[str, Any]:
    """Return arguments or a result as text, a table or a tree. The attempts at a test often repeat them."""
    described: dict[str, Any] = {"type": "data", "label": part.label}
    if len(part.text) > _LONGEST_READ:
        return {**described, "value": part.text}
    result = read_result(part.text)
    if table := table_of(result.value):
        if table.beside:
            described["beside"] = _fields(table.beside, 0)
        described["table"] = {
            "name": "" if table.name is None else key_text(table.name),
            "columns": [key_text(column) for column in table.columns],
            "rows": [[text_of(row[key]) if key in row else "" for key in table.columns] for row in table.rows],
        }
    elif isinstance(result.value, str):
        described["value"] = _text(result.value) or "(empty)"
    else:
        described["value"] = _node(result.value, 0)
    if result.beside:
        described["envelope"] = _fields(result.beside, 0)
    if result.wrappers:
        described["about"] = f"from {', '.join(result.notes)}"
    return described


def _node(value: Value, depth: int) -> Any:
    """Return a string as its text, and any other value as an object that `valueView` draws."""
    if depth > _DEEPEST_BRANCH:
        return text_of(value)
    inner = data_in(value)
    if inner is not None and size_of(inner.value):
        branch = _node(inner.value, depth)
        return {**branch, "summary": f"a string that holds {branch['summary']}"}
    if isinstance(value, Object) and value.fields:
        return {"summary": summary_of(value), "fields": _fields(value.fields, depth), "named": bool(value.name)}
    if isinstance(value, list) and value:
        items = [[str(index), _node(item, depth + 1)] for index, item in enumerate(value)]
        return {"summary": summary_of(value), "fields": items}
    if isinstance(value, str):
        return _text(text_of(value))
    return {"bare": value.text if isinstance(value, Bare) else text_of(value)}


def _fields(fields: Iterable[Field], depth: int) -> list[list[Any]]:
    return [[key_text(key), _node(value, depth + 1)] for key, value in fields]


def _text(text: str) -> Any:
    styled = terminal_text(text)
    return styled if isinstance(styled, str) else {"output": styled}
