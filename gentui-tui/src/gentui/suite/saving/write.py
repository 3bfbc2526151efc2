"""Adds to a suite's file. Its text is added to, not dumped again, so that comments and layout stay."""

from __future__ import annotations

import re
import shutil
import textwrap
from pathlib import Path
from typing import Any

import yaml

from gentui.suite.nodes import Document
from gentui.suite.spelling import KEYWORDS
from gentui_core import UsageError
from gentui_core.protocol.wire import new_id

_BOM = "\ufeff"
_NO_LINE_WRAP = 2**30
_STARTS_WITH_LETTER = re.compile(r"[^\W\d]")


class _Dumper(yaml.SafeDumper):
    """Writes YAML as a person would: lists are indented, and there are no aliases."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Quote every text that could be misread. PyYAML leaves some of them bare, such as 1e3 and nO."""
        can_be_bare = _STARTS_WITH_LETTER.match(text) and text.isprintable() and text.lower() not in KEYWORDS
        if can_be_bare:
            style = None
        elif "\\" in text and text.isprintable():
            # In double quotes, each backslash of a pattern would be doubled.
            style = "'"
        else:
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def to_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NO_LINE_WRAP)


def has_content(text: str) -> bool:
    """Say whether a file's text is more than blank lines and comments."""
    lines = [line.strip() for line in text.removeprefix(_BOM).splitlines()]
    return any(line and not line.startswith("#") for line in lines)


def append_yaml(text: str, added: str) -> str:
    """Return `text` with `added` after it, on a new line and with the same kind of line ends."""
    if text.removeprefix(_BOM) and not text.endswith("\n"):
        added = f"\n{added}"
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return text + added


def insert_test(text: str, path: Path, test: str) -> str:
    """Return the text of the valid suite at `path`, with `test`, an item of a YAML list, after its last test."""
    root = Document(text, path).root
    assert root is not None
    fields = {key.value.lower(): value for key, value in root.value}
    tests = fields["tests"]
    if not isinstance(tests, yaml.SequenceNode) or tests.flow_style:
        fix = "Start each of its tests with a dash on a new line, or save to another file."
        raise UsageError(f"Cannot add to the tests of {path}", fix=fix)
    end = tests.end_mark.index
    if end < len(text):
        # The list's end is marked at whatever follows it. The test goes before the start of that line.
        end -= tests.end_mark.column
    added = textwrap.indent(test, " " * tests.start_mark.column)
    return append_yaml(text[:end], added) + text[end:]


def replace_file(path: Path, data: bytes) -> None:
    """Write `data` to `path` by way of a temporary file, so that a full disk or a crash leaves the old one whole."""
    real = path.resolve()
    temporary = real.with_name(f".{new_id()}.tmp")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_bytes(data)
            if real.exists():
                # This fails for a file that is read-only, which a rename would get past.
                real.open("ab").close()
                shutil.copymode(real, temporary)
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        fix = "Choose a place that you can write to."
        raise UsageError(f"Cannot write {path}", error.strerror or "", fix) from None
